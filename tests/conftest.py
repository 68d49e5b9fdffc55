"""Where the build, the test data and the GPU back ends are.

A test marked `@pytest.mark.manifest("wild/manifest.tsv")` runs once for each file that the table lists, and
its `rows` argument holds that file's rows.
"""

import csv
import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("JET2K_BUILD") or ROOT / "build").resolve()
DATA = Path(os.environ.get("JET2K_DATA") or ROOT.parent / "shared" / "data").resolve()

# The tests, and the processes that they start, import the Python package from the build.
sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [sys.path[0], os.environ.get("PYTHONPATH")]))
# The package needs Python 3.11.
collect_ignore = ["plugins"] if sys.version_info < (3, 11) else []


@pytest.fixture(scope="session")
def build_folder():
    if not BUILD.is_dir():
        pytest.fail(f"no build in {BUILD}: set JET2K_BUILD", pytrace=False)
    return BUILD


def skip_unless_in_ci(reason):
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def data_folder():
    if not DATA.is_dir():
        skip_unless_in_ci(f"no test data in {DATA}: set JET2K_DATA")
    return DATA


@pytest.fixture(scope="session")
def standin_path(build_folder):
    """A CUDA driver that runs the kernels on the CPU."""
    path = build_folder / "tests" / "standin" / "libcuda.so.1"
    if not path.exists():
        skip_unless_in_ci(f"the CUDA back end or its stand-in driver is not built: there is no {path}")
    return path


@pytest.fixture(scope="session")
def nvjpeg_path(standin_path):
    """A stand-in for nvJPEG, on that driver."""
    found = sorted(standin_path.parent.glob("libnvjpeg.so.*"))
    if not found:
        skip_unless_in_ci("nvJPEG's stand-in is not built: `make test` fetches the header that it needs")
    return found[0]


@pytest.fixture(scope="session")
def gpu_environment(build_folder):
    """For a process that is to find the stand-in."""
    folders = build_folder / "tests" / "standin", os.environ.get("LD_LIBRARY_PATH")
    return {**os.environ, "LD_LIBRARY_PATH": ":".join(map(str, filter(None, folders)))}


@pytest.fixture(scope="session", params=["cuda", "opencl"])
def gpu_name(request, build_folder, gpu_environment):
    """Only a back end that has no device is skipped: one whose device is not usable must fail the tests."""
    if request.param == "cuda":
        request.getfixturevalue("standin_path")
    command = [build_folder / "cli" / "jet2k", "devices", "--json", "--backend", request.param, "--device=99"]
    entry = json.loads(subprocess.run(command, env=gpu_environment, stdout=subprocess.PIPE).stdout)
    if entry["device"] is None:
        skip_unless_in_ci(entry["reason"])
    return request.param


def pytest_configure(config):
    config.addinivalue_line("markers", "unsanitized: measures memory, or is too slow, under the sanitizers")
    config.addinivalue_line("markers", "manifest(table): run for each file in a table of the data folder")


def pytest_generate_tests(metafunc):
    marker = metafunc.definition.get_closest_marker("manifest")
    if marker is None:
        return
    files = defaultdict(list)
    if DATA.is_dir():
        with open(DATA / marker.args[0], encoding="utf-8") as table:
            for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
                files[row["file"]].append(row)
    else:
        files["no data"] = []  # one case, so that `data_folder` can skip or fail it
    metafunc.parametrize("rows", files.values(), ids=files.keys())
