"""Profile rows, the same figures through the API, and the Chrome trace."""

import json
import time
from collections import defaultdict
from itertools import pairwise

import pytest

from . import generate, large
from .api import Batch, Layout, Sample, Status, ffi
from .checks import refused
from .encoding import Format, Job
from .writer import Stream

TIMES = "parse", "plan", "ht_cleanup", "ht_refine", "classic_tier1", "dequant", "idwt", "store"


@pytest.fixture
def profile_rows(new_context, monkeypatch, printed_rows):
    """Does some work in a fresh context, and returns the rows that it printed as (kind, fields)."""

    def run(setting, work, **options):
        monkeypatch.setenv("J2K_PROFILE_STAGES", setting)
        with new_context(threads=1, **options) as context:
            work(context)
        return printed_rows()

    return run


def decode_both(context):
    context.decode(large.large_file("ht"))
    context.decode(large.large_file("classic"))


@pytest.mark.parametrize("setting", ["", "0", "off", "2", "yes please"])
def test_other_settings_print_nothing(profile_rows, setting):
    assert profile_rows(setting, decode_both) == []


@pytest.mark.parametrize("setting", ["1", "true", "Yes", "ON"])
def test_a_row_for_each_call(profile_rows, setting):
    (kind, ht), (_, classic) = profile_rows(setting, decode_both)
    assert kind == "j2k_profile"
    for row in ht, classic:
        assert (row["codec"], row["op"], row["path"]) == ("j2k", "decode", "cpu")
        assert sum(row[f"{name}_us"] for name in TIMES) <= row["stage_sum_us"] <= row["total_us"]
        # Parsing includes the opening, which came before the call.
        assert 0 < row["idwt_us"] < row["stage_sum_us"] - row["parse_us"] <= row["wall_total_us"] + 1
    assert ht["ht_cleanup_us"] > 0 == ht["classic_tier1_us"] == ht["classic_block_count"]
    assert classic["classic_tier1_us"] > 0 == classic["ht_cleanup_us"] == classic["ht_block_count"]
    assert ht["block_count"] == ht["ht_block_count"] > 0
    assert classic["block_count"] == classic["classic_block_count"] > 0


def test_summary_and_api_agree(profile_rows):
    taken = {}

    def work(context):
        decode_both(context)
        taken.update(context.take_profile())

    ((kind, summary),) = profile_rows("Summary", work, profile=True)
    assert (kind, summary["op"], summary["count"]) == ("j2k_profile_summary", "decode", 2)
    assert summary["total_us_avg"] == summary["total_us_sum"] // 2 > 0
    assert "block_count_avg" not in summary
    sums = {key.removesuffix("_sum"): value for key, value in summary.items() if key.endswith("_sum")}
    assert sums == {name: taken[name] for name in sums}


def test_a_row_for_a_batch(profile_rows):
    def work(context):
        batch = Batch(context, [(bytes(Stream(generate.picture())), {})] * 2 + [(b"not a picture", {})])
        batch.decode_tensor((37, 45, 1), Sample.U8, Layout.PLANAR)

    ((_, row),) = profile_rows("1", work)
    assert (row["op"], row["request_count"], row["output_count"], row["outcome"]) == ("batch", 3, 2, "mixed")
    assert row["elapsed_us"] > 0
    assert (row["fmt"], row["backend"]) == ("Gray8", "cpu")


@pytest.mark.parametrize(
    ("format", "coder", "other"),
    [(Format.JHC, "ht_encode_us", "classic_tier1_us"), (Format.J2K, "classic_tier1_us", "ht_encode_us")],
)
def test_a_row_for_each_encoding(profile_rows, format, coder, other):
    source, sizes = generate.picture((512, 512), 3), []

    def work(context):
        sizes.append(len(Job(source, format=format).encode(context)))
        sizes.append(len(Job(source, format=format, ratio=20).push(context, [100, 300])))
        with refused(Status.ERROR_ARGUMENT):
            Job(source, format=format, levels=33).encode(context)

    whole, pushed, failed = (row for _, row in profile_rows("1", work))
    assert (failed["op"], failed["outcome"]) == ("encode", "error")
    for row, size in zip((whole, pushed), sizes, strict=True):
        assert (row["op"], row["outcome"], row["backend"]) == ("encode", "ok", "cpu")
        assert (row["input_bytes"], row["codestream_bytes"]) == (3 * 512 * 512, size)
        assert row["block_count"] == 3 * (3 * (16 + 4 + 1 + 1 + 1) + 1)
        assert min(row[coder], row["dwt_us"], row["packetize_us"]) > 0 == row[other]
        assert row[coder] + row["dwt_us"] < row["stage_sum_us"] <= row["wall_total_us"] + 1
    assert pushed["copy_rows_us"] > 0 == whole["copy_rows_us"] and pushed["rate_us"] > 0


@pytest.mark.parametrize("threads", [1, 3])
def test_figures_are_counted_and_cleared(new_context, threads):
    stream = Stream(generate.picture((300, 520)))
    blocks = [block for band in stream.tiles[0].components[0].bands for block in band.blocks]
    context, start = new_context(threads=threads, profile=True), time.monotonic()
    for _ in range(2):
        context.decode(bytes(stream))
    elapsed_us = 1e6 * (time.monotonic() - start)
    count = context.lib.jet2k_take_profile(context.handle, ffi.NULL, 0)
    figures = context.take_profile()
    assert len(figures) == count
    assert figures["block_count"] == 2 * len(blocks)
    assert figures["payload_bytes"] == 2 * sum(len(p.data) for block in blocks for p in block.passes)
    assert 0 < figures["wall_total_us"] <= elapsed_us
    assert set(context.take_profile().values()) == {0}


def test_no_figures_unless_asked_for(context):
    decode_both(context)
    assert context.take_profile() == {}


def test_chrome_trace(new_context, monkeypatch, tmp_path):
    path, start = tmp_path / "trace.json", time.monotonic()
    monkeypatch.setenv("J2K_TRACE", str(path))
    with new_context(threads=2) as context:
        for _ in range(5):
            decode_both(context)
    elapsed_us = 1e6 * (time.monotonic() - start)
    timelines = defaultdict(list)
    for event in json.loads(path.read_text())["traceEvents"]:
        assert event["ph"] == "X" and event["name"] and event["pid"] > 0 and 0 <= event["dur"] <= elapsed_us
        begin, duration = round(1000 * event["ts"]), round(1000 * event["dur"])
        timelines[event["tid"]].append((begin, begin + duration))
    assert len(timelines) == 2
    for spans in timelines.values():
        # Viewers need the spans of one thread to follow or to contain each other.
        spans.sort(key=lambda span: (span[0], -span[1]))
        assert all(later[0] >= earlier[1] or later[1] <= earlier[1] for earlier, later in pairwise(spans))
