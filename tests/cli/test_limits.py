"""Limits, and files that declare far more than they hold."""

import os
from functools import partial

import pytest
from library.api import Status
from library.capped import apply_caps
from library.operations import first_rows, inspect, window
from library.pathologies import ENDLESS, PATHOLOGIES
from library.shapes import blank

CAPS = {"preexec_fn": partial(apply_caps, megabytes=1200, seconds=10)}


def test_the_option_overrides_the_environment(jet2k):
    data, options = blank(32, 16, tiles=4), {"env": {**os.environ, "JET2K_LIMITS": "pixels=1k"}}
    jet2k.decode(data, "a.pgm", code=1, says='1024 pixels; the "pixels" limit is 1000', **options)
    jet2k.decode(data, "a.pgm", "--limit=tiles=3", "--limit=pixels=2k", code=1, says='"tiles"', **options)
    jet2k.decode(data, "a.pgm", "--limit=pixel=1", code=2, says='--limit: there is no limit "pixel"')
    assert jet2k.files() == ["in.jph"]
    jet2k.decode(data, "a.pgm", "--limit=tiles=4,pixels=1024", **options)
    jet2k("encode", "a.pgm", "b.jph", "--limit=pixels=1023", code=1, says='"pixels" limit is 1023')


def run(jet2k, *arguments, **options):
    with jet2k.start(*arguments, "--threads=1", **CAPS, **options) as process:
        output = b"".join(process.communicate())
    return process.returncode, output.decode()


def names_a_limit(output):
    return "limit" in output or "more than" in output


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", PATHOLOGIES)
def test_info_and_verify_cost_little(jet2k, name):
    pathology = PATHOLOGIES[name]
    jet2k.put("in", pathology.make())
    refused = inspect in pathology.refused_by
    for options in [], ["--json"]:
        code, output = run(jet2k, "info", "in", *options)
        assert code == names_a_limit(output) == refused
    if name not in ENDLESS:
        code, output = run(jet2k, "verify", "in")
        if pathology.status == Status.PARTIAL:
            assert code == 1 and "in: DAMAGED" in output
        elif first_rows in pathology.refused_by:
            assert code == 1 and "in: FAILED" in output and names_a_limit(output)
        else:
            assert ("in: IRREGULAR" if code else "in: ok") in output


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", [name for name in PATHOLOGIES if not name.startswith("JPEG")])
def test_a_window_on_a_device_costs_little(jet2k, gpu_environment, standin_path, name):
    pathology = PATHOLOGIES[name]
    jet2k.put("in", pathology.make())
    refused = window in pathology.refused_by
    arguments = "decode", "in", "out.raw", "--region=0,0,1,1", "--backend=cuda"
    code, output = run(jet2k, *arguments, env=gpu_environment)
    assert code == (1 if refused else 3 if pathology.status == Status.PARTIAL else 0), output
    assert names_a_limit(output) == refused
