"""Small files whose headers ask for work out of all proportion to their bytes."""

import time
from contextlib import contextmanager
from struct import pack

import numpy as np
import pytest

from . import jpeg
from .api import Status, View, call, ffi
from .capped import run_capped
from .checks import assert_exact, refused
from .operations import OPERATIONS, status_of
from .pathologies import PATHOLOGIES, progressions
from .recoding import recode
from .shapes import blank, coding, header, tile_part
from .writer import segment
from .writer.stream import EOC, POC, QCD


@contextmanager
def within_seconds(seconds):
    start = time.process_time()
    yield
    assert time.process_time() - start < seconds


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", PATHOLOGIES)
def test_no_operation_costs_much(new_context, name):
    pathology = PATHOLOGIES[name]
    data = pathology.make()

    def try_each_operation():
        context = new_context(threads=1)
        for operation in OPERATIONS:
            expected = Status.ERROR_LIMIT if operation in pathology.refused_by else pathology.status
            assert status_of(operation, context, data) == expected, operation.__name__

    run_capped(try_each_operation, megabytes=800, seconds=10)


def test_the_last_of_repeated_markers_counts(context):
    data = blank(8, markers=coding(levels=3) + coding(levels=1) + segment(QCD, b"\x60" + b"\x48" * 4))
    with context.open(data) as image:
        found = ffi.new("jet2k_coding *")
        call(context.lib.jet2k_get_coding, image.handle, 0, found)
        assert (found.levels, found.guard_bits) == (1, 3)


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


def test_progressions_in_a_damaged_header_count_for_nothing(context):
    changes = progressions(7000, 16384)
    parts = tile_part(b"", markers=segment(POC, changes[4:13]), count=2)
    parts += tile_part(b"", markers=changes * 4 + b"\0\0", index=1, count=2)
    with context.open(header(1, components=16384, levels=5) + parts + EOC) as image, within_seconds(1):
        assert image.inspect()[0].status == Status.PARTIAL


def test_a_jpeg_whose_exif_segments_follow_thousands_of_others(context):
    segments = [jpeg.segment(0xE5, b"")] * 32_000 + [jpeg.segment(0xE1, b"Exif\0\0")] * 32_000
    data = jpeg.edited(jpeg.cjpeg(), segments)
    with within_seconds(1):
        assert recode(context, data).count(b"Exif\0\0") == 32_000 - 1


def test_remembered_tiles_leave_room_under_the_memory_limit(new_context):
    parts = b"".join(tile_part(b"\0", tile) for tile in range(40 * 40))
    with new_context(threads=1, memory_limit=2 << 20).open(header(320, tile=8) + parts + EOC) as image:
        assert image.inspect()[0].status == Status.OK
        assert_exact(image.decode(region=(311, 311, 2, 2)), [np.full((2, 2), 128)])
