"""Small files whose headers ask for work out of all proportion to their bytes."""

import time
from contextlib import contextmanager
from struct import pack

import numpy as np

from .api import Status, View
from .checks import assert_exact, refused
from .writer import segment
from .writer.stream import COD, EOC, POC, QCD, SIZ, SOC, SOD, SOT, TLM


def header(side, tile=None, components=1, layers=1, levels=0, block_log2=6, precincts=b""):
    grid = side, side, 0, 0, tile or side, tile or side, 0, 0
    style = pack(">BBHBBBBBB", bool(precincts), 0, layers, 0, levels, block_log2 - 2, block_log2 - 2, 0, 1)
    return (
        SOC
        + segment(SIZ, pack(">H8IH", 0, *grid, components) + b"\7\1\1" * components)
        + segment(COD, style + precincts)
        + segment(QCD, b"\x40" + b"\x48" * (3 * levels + 1))
    )


def tile_part(packets, tile=0):
    return SOT + pack(">HHIBB", 10, tile, 14 + len(packets), 0, 1) + SOD + packets


@contextmanager
def within_seconds(seconds):
    start = time.process_time()
    yield
    assert time.process_time() - start < seconds


def test_packets_that_leave_out_a_million_blocks_each(context):
    data = header(4096, layers=3000, block_log2=2) + tile_part(b"\x80" * 3000) + EOC
    with within_seconds(2):
        assert_exact(context.decode(data, region=(0, 0, 8, 8)), [np.full((8, 8), 128)])


def test_a_few_packets_for_hundreds_of_millions_of_blocks(context):
    with refused(Status.ERROR_LIMIT, "blocks"):
        context.decode(header(65536, block_log2=2) + tile_part(b"\x80" * 4) + EOC, region=(0, 0, 8, 8))


def test_a_thumbnail_of_tiles_with_a_million_precincts_each(context):
    data = header(2048 * 20, tile=2048, levels=11, precincts=b"\x11" * 12) + tile_part(b"") + EOC
    with refused(Status.ERROR_LIMIT, "precincts"):
        context.decode(data, reduce=11)


def test_tiles_with_half_a_million_resolutions_each(context):
    data = header(12, tile=1, components=16384, levels=32) + tile_part(b"") + EOC
    with refused(Status.ERROR_LIMIT, "precincts"):
        context.decode(data, view=View.COMPONENTS, components=[0])


def test_thousands_of_progressions_over_thousands_of_components(context):
    changes = segment(POC, pack(">BHHBHB", 0, 0, 0, 33, 16384, 0) * 7000)
    data = header(1, components=16384, levels=5) + changes + tile_part(b"\0") + EOC
    with refused(Status.ERROR_LIMIT, "progressions"):
        context.decode(data, view=View.COMPONENTS, components=[0])


def test_many_numbered_segments_out_of_order(context):
    lengths = segment(TLM, b"\2\0") + segment(TLM, b"\1\0") * 100_000
    with within_seconds(2):
        assert context.decode(header(8) + lengths + tile_part(b"\0") + EOC).status == Status.OK


def test_remembered_tiles_leave_room_under_the_memory_limit(new_context):
    parts = b"".join(tile_part(b"\0", tile) for tile in range(40 * 40))
    with new_context(threads=1, memory_limit=2 << 20).open(header(320, tile=8) + parts + EOC) as image:
        assert image.inspect()[0].status == Status.OK
        assert_exact(image.decode(region=(311, 311, 2, 2)), [np.full((2, 2), 128)])
