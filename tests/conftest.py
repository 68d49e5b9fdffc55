"""Where the build and the test data are.

A test marked `@pytest.mark.manifest("wild/manifest.tsv")` runs once for each file that the table lists, and
its `rows` argument holds that file's rows.
"""

import csv
import os
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("JET2K_BUILD") or ROOT / "build").resolve()
DATA = Path(os.environ.get("JET2K_DATA") or ROOT.parent / "shared" / "data").resolve()


@pytest.fixture(scope="session")
def build_folder():
    if not BUILD.is_dir():
        pytest.fail(f"no build in {BUILD}: set JET2K_BUILD", pytrace=False)
    return BUILD


@pytest.fixture(scope="session")
def data_folder():
    if not DATA.is_dir():
        reason = f"no test data in {DATA}: set JET2K_DATA"
        if os.environ.get("CI"):
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason)
    return DATA


def pytest_configure(config):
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
