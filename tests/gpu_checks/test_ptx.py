"""What nvcc made of the kernels. Spills need no test here: with -Werror they fail the build."""

import os
import re
from pathlib import Path

import pytest

LAUNCH = Path(__file__).resolve().parents[2] / "src" / "gpu" / "kernels" / "launch.h"
# Without a rounding mode, ptxas may fuse an addition with a multiplication.
EXACT = re.compile(r"(add|sub|mul|fma)\.rn\.f32|(abs|cvt|ld|max|min|mov|neg|selp|setp|st)\.(?!.*(ftz|f64)).*")


@pytest.fixture(scope="module")
def programs(build_folder):
    files = list(build_folder.glob("src/gpu/cuda/kept/*.ptx"))
    if not files:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the CUDA back end was not built")
    return [file.read_text() for file in files]


def test_each_kernel_has_an_entry(programs):
    names = set(re.findall(r"\bX\((\w+), \w+\)", LAUNCH.read_text()))
    assert names
    for program in programs:
        assert set(re.findall(r"\.entry k_(\w+)\(", program)) == names


def test_floats_are_rounded_as_the_source_says(programs):
    for program in programs:
        operations = set(re.findall(r"\b[a-z][\w.]*\.f(?:32|64)[\w.]*", program))
        assert {"add.rn.f32", "mul.rn.f32", "fma.rn.f32"} <= operations
        assert not [operation for operation in operations if not EXACT.fullmatch(operation)]
