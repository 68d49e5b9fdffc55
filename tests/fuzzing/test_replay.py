import subprocess
from pathlib import Path

import pytest

from .seeds import write_seeds

FUZZ = Path(__file__).resolve().parents[2] / "fuzz"


@pytest.fixture(scope="module")
def seed_folder(build_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    write_seeds(build_folder / "src" / "libjet2k.so", folder)
    return folder


@pytest.mark.parametrize("name", sorted(source.stem for source in FUZZ.glob("targets/*.c")))
def test_seeds_and_inputs_that_once_failed(request, build_folder, seed_folder, name):
    if name == "gpu":
        request.getfixturevalue("standin_path")
    inputs = sorted([*(seed_folder / name).iterdir(), *FUZZ.glob(f"failed/{name}/*")])
    result = subprocess.run([build_folder / "fuzz" / name, *inputs], capture_output=True, text=True)
    started = result.stdout.splitlines()
    assert result.returncode == 0, f"{started[-1]}\n{result.stderr}"
    assert len(started) == len(inputs) > 0
