"""A slide of 200,000 x 100,000 pixels, under the default limits and a cap on memory and time."""

import numpy as np
import pytest

from .api import Status, ffi
from .capped import run_capped
from .checks import assert_exact, refused
from .shapes import header, tile_part
from .writer import segment
from .writer.stream import EOC, PLT, TLM

WIDTH, HEIGHT, LEVELS = 200_000, 100_000, 8
NO_BLOCKS = b"\x80"  # unlike an empty packet, it makes a reader keep track of the precinct's blocks


def numbered(marker, entries, size, prefix=b""):
    starts = range(0, len(entries), size)
    return b"".join(
        segment(marker, bytes([i]) + prefix + entries[at : at + size]) for i, at in enumerate(starts)
    )


def slide(tile, precinct_log2, lengths):
    """Gray, in RPCL, with every packet."""
    width, height = tile or WIDTH, tile or HEIGHT
    parts = []
    for y in range(0, HEIGHT, height):
        for x in range(0, WIDTH, width):
            size = min(width, WIDTH - x), min(height, HEIGHT - y)
            cells = (1 << precinct_log2 + level for level in range(LEVELS + 1))
            count = 3 * sum(-(-size[0] // cell) * -(-size[1] // cell) for cell in cells)
            parts.append(
                tile_part(NO_BLOCKS * count, len(parts), numbered(PLT, b"\1" * count, 60_000) * lengths)
            )
    listed = numbered(TLM, b"".join(len(part).to_bytes(4, "big") for part in parts), 60_000, b"\x40")
    precincts = bytes([0x11 * precinct_log2]) * (LEVELS + 1)
    main = header((WIDTH, HEIGHT), tile, 3, LEVELS, precincts=precincts, order="RPCL")
    return main + listed * lengths + b"".join(parts) + EOC


@pytest.mark.unsanitized
@pytest.mark.parametrize("lengths", [False, True], ids=["plain", "TLM PLT"])
@pytest.mark.parametrize(
    ("tile", "precinct_log2"), [(1024, 15), (None, 9), (None, 15)], ids=["tiles", "precincts", "neither"]
)
def test_a_slide_opens_and_streams(new_context, tile, precinct_log2, lengths):
    data = slide(tile, precinct_log2, lengths)
    rows = []

    def take_some_rows(_user, plane, _count):
        samples = np.frombuffer(ffi.buffer(plane.data, plane.row_pitch * plane.row_count), np.uint8)
        rows.append((plane.first_row, plane.row_count, plane.row_pitch, samples.min(), samples.max()))
        return len(rows) == 2

    def read():
        callback = ffi.callback("jet2k_rows_callback", take_some_rows, error=1)
        with new_context(threads=1).open(data) as image:
            assert_exact(image.decode(region=(199_000, 99_500, 1000, 500)), [np.full((500, 1000), 128)] * 3)
            assert_exact(image.decode(reduce=LEVELS), [np.full((391, 782), 128)] * 3)
            with refused(Status.ERROR_CANCELLED, "row callback"):
                image.call("decode_rows", ffi.new("jet2k_sink *", {"write": callback}))
        assert [first for first, *_ in rows] == [0, rows[0][1]]
        assert {row[2:] for row in rows} == {(3 * WIDTH, 128, 128)}

    run_capped(read, megabytes=1000, seconds=15)
