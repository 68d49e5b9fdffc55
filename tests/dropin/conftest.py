import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from conftest import skip_unless_in_ci
from library import openjpeg
from library.writer import Stream


@dataclass
class Library:
    """Runs programs on one libopenjp2, in a folder of its own."""

    folder: Path
    environment: dict
    is_dropin: bool

    def attempt(self, *command, **variables):
        environment = {**os.environ, **self.environment, **variables}
        options = {"cwd": self.folder, "capture_output": True, "text": True, "errors": "replace"}
        return subprocess.run(list(map(str, command)), env=environment, timeout=60, **options)

    def run(self, *command, work="decode", **variables):
        """Profile rows prove which library did the work."""
        result = self.attempt(*command, J2K_PROFILE_STAGES="1", **variables)
        assert result.returncode == 0, result.stderr
        assert (f"j2k_profile codec=j2k op={work}" in result.stderr) == self.is_dropin, result.stderr
        return result


@pytest.fixture(scope="session")
def dropin_folder(build_folder):
    folder = build_folder / "compat" / "openjpeg"
    if not (folder / "libopenjp2.so.7").exists():
        skip_unless_in_ci("the drop-in is not built: it needs the headers of OpenJPEG 2.5")
    return folder


@pytest.fixture
def real(tmp_path):
    (tmp_path / "real").mkdir()
    return Library(tmp_path / "real", {"LD_PRELOAD": ""}, is_dropin=False)


@pytest.fixture
def ours(tmp_path, dropin_folder):
    (tmp_path / "ours").mkdir()
    return Library(tmp_path / "ours", {"LD_LIBRARY_PATH": str(dropin_folder)}, is_dropin=True)


@pytest.fixture
def take_steps(build_folder, tmp_path):
    """Runs steps.c, which is also where a sanitized build of the drop-in is checked for leaks."""

    def run(library, data, steps, succeeds=True):
        path = tmp_path / ("in.j2k" if data.startswith(openjpeg.START) else "in.jp2")
        path.write_bytes(data)
        command = build_folder / "tests" / "openjpeg_steps", path, "samples", *steps.split()
        leaks = f"{os.environ.get('ASAN_OPTIONS', '')}:detect_leaks={int(library.is_dropin)}"
        result = (library.run if succeeds else library.attempt)(*command, ASAN_OPTIONS=leaks)
        assert result.returncode == (not succeeds), result.stderr
        result.samples = np.fromfile(library.folder / "samples", np.int32)
        return result

    return run


@pytest.fixture
def classic(build_folder):
    """A codestream of any picture, which opj_compress cannot make."""

    def recode(picture):
        command = build_folder / "cli" / "jet2k", "recode", "-", "-", "--to", "j2k"
        return subprocess.check_output(command, input=bytes(Stream(picture)))

    return recode
