"""What J2K_PROFILE_CLASSIC counts in classic blocks."""

import numpy as np
import pytest

from . import generate
from .encoding import BlockStyle, Format, Job
from .writer import Channel, Picture

SYMBOLS = "mq_propagation", "mq_refinement", "mq_cleanup", "raw_propagation", "raw_refinement"
COUNTERS = "sample", "significant", "pass", "segment", "token", *SYMBOLS


def counters_in(figures):
    return {name: figures[key] for name in COUNTERS if (key := f"classic_{name}_count") in figures}


@pytest.fixture
def count(monkeypatch):
    monkeypatch.setenv("J2K_PROFILE_CLASSIC", "1")

    def encode_in(new, picture, **options):
        with new(threads=2, profile=True) as context:
            Job(picture, format=Format.J2K, **options).encode(context)
            return counters_in(context.take_profile())

    return encode_in


def one_block(coefficients):
    return Picture.of([coefficients], [Channel(8, True)])


@pytest.mark.parametrize(("style", "segments", "raw_planes"), [(0, 1, 0), (BlockStyle.BYPASS, 7, 3)])
def test_a_full_block(count, new_context, style, segments, raw_planes):
    """Seven planes. The first cleanup has a decision and a sign for each sample, and one run that ends."""
    counts = count(new_context, one_block(np.full((20, 30), 100)), levels=0, block_style=style)
    assert counts == {
        "sample": 600,
        "significant": 600,
        "pass": 19,
        "segment": segments,
        "token": 8 * 600 + 2,
        "mq_propagation": 0,
        "mq_refinement": (6 - raw_planes) * 600,
        "mq_cleanup": 2 * 600 + 2,
        "raw_propagation": 0,
        "raw_refinement": raw_planes * 600,
    }


def test_a_lone_peak(count, new_context):
    """Each of six propagation passes takes its eight neighbours."""
    coefficients = np.zeros((20, 30), int)
    coefficients[9, 9] = -100
    counts = count(new_context, one_block(coefficients), levels=0, block_style=BlockStyle.BYPASS)
    assert (counts["sample"], counts["significant"]) == (600, 1)
    assert (counts["mq_propagation"], counts["raw_propagation"]) == (3 * 8, 3 * 8)
    assert counts["token"] == sum(counts[name] for name in SYMBOLS)


@pytest.mark.parametrize(
    "options",
    [{}, {"ratio": 12}, {"psnr": 35}, {"block_style": BlockStyle.BYPASS | BlockStyle.SEGMENTATION_SYMBOLS}],
    ids=str,
)
def test_a_device_counts_the_same(count, new_context, new_gpu, gpu, options):
    picture = generate.picture((150, 90), 3)
    expected = count(new_context, picture, **options)
    assert 0 < expected["significant"] < expected["sample"]
    assert count(new_gpu, picture, backend=gpu.backend, **options) == expected


@pytest.mark.parametrize(("setting", "shown"), [("on", COUNTERS), ("0", ())])
def test_they_are_shown_only_on_request(new_context, monkeypatch, printed_rows, setting, shown):
    monkeypatch.setenv("J2K_PROFILE_STAGES", "1")
    monkeypatch.setenv("J2K_PROFILE_CLASSIC", setting)
    with new_context(profile=True) as context:
        Job(generate.picture(), format=Format.J2K).encode(context)
        taken = counters_in(context.take_profile())
    ((_, row),) = printed_rows()
    assert counters_in(row) == taken and tuple(taken) == shown
