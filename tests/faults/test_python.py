"""The Python package when memory runs out. tests/python/test_sources.py has its failing reads."""

import subprocess
import sys

import pytest
from cli.encoding import noise

SCRIPT = """
import resource, sys
import numpy as np
import jet2k

pixels = np.random.default_rng(0).integers(0, 256, (600, 600, 3), np.uint8)
file = open(sys.argv[2], "rb").read()
call = {
    "decode": lambda: jet2k.decode(file).tobytes(),
    "encode": lambda: jet2k.encode(pixels),
    "recode": lambda: jet2k.recode(file, format="jp2"),
}[sys.argv[1]]
limits, results, errors = resource.getrlimit(resource.RLIMIT_AS), [], 0
for room in range(0, 64 << 20, 1 << 18):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + room, limits[1]))
    try:
        results.append(call())
        break
    except MemoryError:
        errors += 1
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)
assert errors and results == [call()], errors
"""


@pytest.mark.unsanitized
@pytest.mark.parametrize("call", ["decode", "encode", "recode"])
def test_a_call_raises_memory_error_until_there_is_room(tmp_path, call):
    jet2k = pytest.importorskip("jet2k")
    (tmp_path / "file").write_bytes(jet2k.encode(noise(size=(600, 600))))
    subprocess.run([sys.executable, "-c", SCRIPT, call, tmp_path / "file"], check=True)
