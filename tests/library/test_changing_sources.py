"""A source whose bytes change between two reads, as those of a file that is being rewritten do."""

from dataclasses import dataclass
from itertools import count

import numpy as np
import pytest

from .api import Status
from .checks import assert_exact, refused
from .encoding import Format
from .jpeg import Callback, cjpeg
from .recoding import recode_reported
from .shapes import COM, coding, header, tile_part
from .writer import segment
from .writer.stream import EOC, PLT, seven_bit_groups

SIDE = 128


@dataclass
class Rewritten:
    """It has the `old` bytes for so many reads, and then the `new`."""

    old: bytes
    new: bytes
    reads: int

    @property
    def size(self):
        return len(self.old)

    def read(self, offset, size):
        self.reads -= 1
        return (self.old if self.reads >= 0 else self.new)[offset : offset + size]


def read_twice(**style):
    """Its PLT marker misleads, so the tile's header is read again, and it is too long to be at hand."""
    markers = coding(**style) + segment(COM, bytes(9000)) + segment(PLT, b"\0" + seven_bit_groups(SIDE**2))
    return header(SIDE) + tile_part(bytes(SIDE**2), markers=markers) + EOC


@pytest.mark.parametrize("format", [Format.J2K, Format.JHC])
def test_a_tile_that_gains_precincts_between_two_readings(context, format):
    old, new, gray = read_twice(precincts=b"\xff"), read_twice(precincts=b"\0"), [np.full((SIDE, SIDE), 128)]
    for reads in count():
        decoded, recoded = Rewritten(old, new, reads), Rewritten(old, new, reads)
        assert np.array_equal(context.decode(decoded).planes, gray)
        assert_exact(context.decode(recode_reported(context, recoded, format=format).data), gray)
        if min(decoded.reads, recoded.reads) >= 0:
            break


@pytest.mark.parametrize("kind", ["-progressive", "-arithmetic"])
def test_a_jpeg_that_becomes_another_kind(context, kind):
    """Those kinds have limits of their own, which were not checked when it was opened."""
    old = cjpeg()
    source = Callback(old + bytes(1000))
    with context.open(source) as image, refused(Status.ERROR_IO, "changed"):
        source.data = cjpeg(kind).ljust(len(source.data), b"\0")
        image.decode()
