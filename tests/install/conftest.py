import pytest

from . import run


@pytest.fixture(scope="session")
def prefix(build_folder, tmp_path_factory):
    """Installed in one place and then moved, as packagers do."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", build_folder, "--prefix", folder / "staged")
    return (folder / "staged").rename(folder / "moved")


@pytest.fixture(scope="session")
def libraries(prefix):
    (library,) = prefix.rglob("libjet2k.so")
    return library.parent
