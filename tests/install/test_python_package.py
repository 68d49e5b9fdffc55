"""pip installs the package in each of its ways, into fresh environments outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import venv
import zipfile

import pytest

from . import ROOT

pytestmark = pytest.mark.skipif(sys.version_info < (3, 11), reason="the package needs Python 3.11")


@pytest.fixture
def run(tmp_path):
    """The builds are portable and unoptimised, and share a compiler cache and their downloads."""
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "CFLAGS")}
    environment |= {
        "CCACHE_BASEDIR": str(tmp_path),
        "CCACHE_DIR": str(tmp_path / "ccache"),
        "CMAKE_ARGS": "-DJET2K_X86_KERNELS=OFF -DJET2K_CUDA=OFF -DJET2K_OPENCL=OFF",
        "CMAKE_C_COMPILER_LAUNCHER": "ccache",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_FIND_LINKS": str(tmp_path / "downloads"),
        "SKBUILD_BUILD_DIR": "build",
        "SKBUILD_CMAKE_BUILD_TYPE": "None",
        "TMPDIR": str(tmp_path),
    }
    (tmp_path / "downloads").mkdir()

    def run_in_tmp_path(*command):
        result = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    run_in_tmp_path(sys.executable, "-m", "pip", "download", "-d", "downloads", "numpy", "scikit-build-core")
    environment["PIP_NO_INDEX"] = "1"
    return run_in_tmp_path


@pytest.fixture
def repository(run, tmp_path):
    """The working tree as it is now, committed."""
    copy = tmp_path / "repository"
    for name in run("git", "-C", ROOT, "ls-files", "--cached", "--others", "--exclude-standard").splitlines():
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    git = "git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@localhost"
    for command in ("init",), ("add", "."), ("commit", "--message=All"):
        run(*git, *command)
    return copy


def test_wheel_sdist_and_git_url_each_run_the_example_and_the_command(run, repository, tmp_path):
    """One test, so that one worker has the compiler cache."""
    pip = sys.executable, "-m", "pip"
    run(sys.executable, "-m", "build", "--sdist", "--no-isolation", "--outdir", "dist", repository)
    run(*pip, "wheel", "--no-deps", "--wheel-dir", "dist", repository)
    (wheel,), (sdist,) = tmp_path.glob("dist/jet2k-*-cp311-abi3-*.whl"), tmp_path.glob("dist/*.tar.gz")
    names = set(zipfile.ZipFile(wheel).namelist())
    assert {"jet2k/py.typed", "jet2k/_native.pyi", "jet2k/_native.abi3.so"} <= names
    assert all(name.startswith("jet2k") for name in names)

    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    for way, requirement in ("wheel", wheel), ("sdist", sdist), ("git", f"git+{repository.as_uri()}"):
        venv.create(tmp_path / way, symlinks=True)
        python, command = (tmp_path / way / "bin" / name for name in ("python", "jet2k"))
        run(*pip, "--python", python, "install", "--no-compile", "--no-cache-dir", requirement)
        printed = run(python, "-c", f"{example}\nopen('{way}.jph', 'wb').write(data)\nprint(jet2k.__file__)")
        assert printed.startswith(f"(256, 512) (128, 192)\n{tmp_path / way}")
        assert run(command, "verify", f"{way}.jph").startswith(f"{way}.jph: ok")
