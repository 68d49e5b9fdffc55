import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from conftest import skip_unless_in_ci


@dataclass
class Library:
    """Runs programs on one libopenjp2, in a folder of its own."""

    folder: Path
    environment: dict

    def attempt(self, *command, **variables):
        environment = {**os.environ, **self.environment, **variables}
        options = {"cwd": self.folder, "capture_output": True, "text": True, "errors": "replace"}
        return subprocess.run(list(map(str, command)), env=environment, **options)

    def run(self, *command, work="decode", **variables):
        """Profile rows prove which library did the work."""
        result = self.attempt(*command, J2K_PROFILE_STAGES="1", **variables)
        assert result.returncode == 0, result.stderr
        assert (f"j2k_profile codec=j2k op={work}" in result.stderr) == bool(self.environment), result.stderr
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
    return Library(tmp_path / "real", {})


@pytest.fixture
def ours(tmp_path, dropin_folder):
    (tmp_path / "ours").mkdir()
    return Library(tmp_path / "ours", {"LD_LIBRARY_PATH": str(dropin_folder)})
