"""The drop-in's programs cannot pass limits, so the environment does."""

import os
import subprocess
from functools import partial

import pytest
from library import openjpeg
from library.capped import apply_caps
from library.operations import OPERATIONS
from library.pathologies import PATHOLOGIES
from library.shapes import blank


def test_the_environment_sets_the_limits(ours):
    (ours.folder / "in.j2k").write_bytes(blank(32))
    command = "opj_decompress", "-i", "in.j2k", "-o", "out.pgm"
    refusal = ours.attempt(*command, JET2K_LIMITS="pixels=1023")
    assert refusal.returncode == 1
    assert '1024 pixels; the "pixels" limit is 1023' in refusal.stdout + refusal.stderr
    ours.run(*command, JET2K_LIMITS="pixels=1024")


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", [name for name in PATHOLOGIES if not name.startswith("JPEG")])
def test_reading_a_header_costs_little(ours, name):
    pathology = PATHOLOGIES[name]
    data = pathology.make()
    path = ours.folder / ("in.j2k" if data.startswith(openjpeg.START) else "in.jp2")
    path.write_bytes(data)
    caps = partial(apply_caps, megabytes=400, seconds=2)
    environment = os.environ | ours.environment
    result = subprocess.run(["opj_dump", "-i", path], env=environment, capture_output=True, preexec_fn=caps)
    if result.returncode:
        assert pathology.refused_by == OPERATIONS and b"limit is" in result.stdout + result.stderr
    else:
        assert b"component 0: 8 unsigned bits" in result.stdout
