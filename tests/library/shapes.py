"""Files that are put together from bare headers and empty packets, so that they can declare anything."""

from struct import pack

from .writer import boxes, segment
from .writer.settings import PROGRESSIONS
from .writer.stream import COD, EOC, QCD, SIZ, SOC, SOD, SOT

COM = 0xFF64


def pair(value):
    return value if isinstance(value, tuple) else (value, value)


def coding(layers=1, levels=0, block_log2=6, precincts=b"", order="LRCP"):
    fields = (
        bool(precincts),
        PROGRESSIONS.index(order),
        layers,
        0,
        levels,
        block_log2 - 2,
        block_log2 - 2,
        0,
        1,
    )
    return segment(COD, pack(">BBHBBBBBB", *fields) + precincts)


def header(side, tile=None, components=1, levels=0, steps=((1, 1),), **style):
    """A side may be a width and a height. The components take their subsampling from `steps` in turn."""
    grid = *pair(side), 0, 0, *pair(tile or side), 0, 0
    depths = b"".join(bytes([7, *steps[c % len(steps)]]) for c in range(components))
    return (
        SOC
        + segment(SIZ, pack(">H8IH", 0, *grid, components) + depths)
        + coding(levels=levels, **style)
        + segment(QCD, b"\x40" + b"\x48" * (3 * levels + 1))
    )


def tile_part(packets, tile=0, markers=b"", index=0, count=1):
    size = 14 + len(markers) + len(packets)
    return SOT + pack(">HHIBB", 10, tile, size, index, count) + markers + SOD + packets


def blank(*arguments, tiles=1, markers=b"", packets=b"", **fields):
    """A sound file. Its tiles all have the same packets, and leave out the rest."""
    parts = b"".join(tile_part(packets, tile) for tile in range(tiles))
    return header(*arguments, **fields) + markers + parts + EOC


def wrapped(codestream, header_boxes=b"", others=b""):
    opening = boxes.box(b"jP  ", b"\r\n\x87\n") + boxes.box(b"ftyp", b"jp2 \0\0\0\0jp2 ")
    return opening + boxes.box(b"jp2h", header_boxes) + others + boxes.box(b"jp2c", codestream)


def nested(depth, contents=b""):
    """The contents lie within so many boxes."""
    return (
        b"".join(pack(">I4s", 8 * left + len(contents), b"asoc") for left in range(depth, 0, -1)) + contents
    )
