"""Small files that declare, or repeat, far more than any real file does."""

from collections.abc import Callable
from dataclasses import dataclass
from struct import pack

from . import jpeg
from .api import Status
from .operations import OPERATIONS, RECODING, WHOLE, first_rows, inspect
from .shapes import COM, blank, coding, header, nested, tile_part, wrapped
from .writer import boxes, segment
from .writer.stream import EOC, PLT, POC, PPM, PPT, QCD, TLM

MOST_TILES = {"side": (257, 255), "tile": 1, "tiles": 65535}
ODD_STEPS = (251, 241), (239, 233), (229, 227), (255, 1), (1, 255), (1, 1)
LABEL = boxes.box(b"lbl ", b"x")


@dataclass
class Pathology:
    """How to make it, the operations that refuse it as over a limit, and how the others end."""

    make: Callable[[], bytes]
    refused_by: tuple = ()
    status: Status = Status.OK


def progressions(count, components):
    change = pack(">BHHBHB" if components > 256 else ">BBHBBB", 0, 0, 0, 33, components, 3)
    return segment(POC, change * 7000) * (count // 7000)


def many_tile_parts(count, markers=b""):
    parts = b"".join(tile_part(b"\0", 0, markers, index % 255, 0) for index in range(count))
    return header(8, layers=65535) + parts + EOC


def mapped(channels, palette=b"\0\1\1\7\x80"):
    """The box of a palette, and a mapping that passes it by."""
    return boxes.box(b"pclr", palette) + boxes.box(b"cmap", bytes(4 * channels))


def with_scans(side, count):
    """A gray progressive JPEG whose refinement scans each pass over every block for a few bytes."""
    table = bytes([1] + [0] * 15)
    blocks = (side // 8) ** 2

    def scan(first, last, bits, data):
        return jpeg.segment(jpeg.SOS, bytes([1, 1, 0, first, last, bits])) + data

    runs = bytes(2 * -(-blocks // 2**14))  # each says that 2^14 blocks have no more
    return (
        jpeg.SOI
        + jpeg.segment(jpeg.DQT, b"\0" + b"\1" * 64)
        + jpeg.segment(0xC2, pack(">BHHB", 8, side, side, 1) + b"\1\x11\0")
        + jpeg.segment(jpeg.DHT, b"\0" + table + b"\0" + b"\x10" + table + b"\xe0")
        + scan(0, 0, 0, bytes(blocks // 8))
        + scan(1, 63, 1, runs)
        + scan(1, 63, 0x10, runs) * count
        + jpeg.EOI
    )


PATHOLOGIES = {
    "most tiles": Pathology(lambda: blank(**MOST_TILES)),
    "most tiles, absent": Pathology(lambda: blank(**MOST_TILES | {"tiles": 1}), status=Status.PARTIAL),
    "most tiles and levels": Pathology(lambda: blank(**MOST_TILES, levels=32), RECODING),
    "most tiles, components and levels": Pathology(
        lambda: blank(**MOST_TILES, components=16384, levels=32), OPERATIONS
    ),
    "most tiles in a row": Pathology(
        lambda: blank((65535, 1 << 21), (1, 1 << 21), tiles=65535, block_log2=2), RECODING
    ),
    "tiles with no samples": Pathology(
        lambda: blank((1, 65535), 1, components=16384, steps=[(255, 255)]), WHOLE + RECODING, Status.PARTIAL
    ),
    "components and levels": Pathology(lambda: blank(4, components=2048, levels=32)),
    "millions of precincts": Pathology(lambda: blank(2048, precincts=b"\0"), RECODING),
    "a billion precincts": Pathology(lambda: blank(32768, precincts=b"\0"), OPERATIONS),
    "most layers": Pathology(lambda: blank(64, layers=65535, levels=3, packets=bytes(4 * 65535))),
    "most layers and precincts": Pathology(lambda: blank(128, layers=65535, precincts=b"\0"), RECODING),
    "blocks in most layers": Pathology(
        lambda: blank(4096, layers=65535, block_log2=2, packets=b"\x80" * 65535), RECODING
    ),
    "progressions": Pathology(
        lambda: blank(8, components=3, levels=32, markers=progressions(140_000, 3), packets=b"\0")
    ),
    "progressions in most tiles": Pathology(
        lambda: blank(**MOST_TILES, markers=progressions(7000, 1), packets=b"\0"),
        (inspect, *WHOLE, *RECODING),
    ),
    "positions on a vast grid": Pathology(
        lambda: blank(
            (1 << 12, 1 << 25), components=6, levels=12, steps=ODD_STEPS, order="PCRL", packets=bytes(99)
        ),
        RECODING,
    ),
    "positions in tiny steps": Pathology(
        lambda: blank(
            999,
            components=6,
            levels=2,
            steps=ODD_STEPS,
            order="RPCL",
            precincts=b"\0\x11\x11",
            packets=bytes(400_000),
        )
    ),
    "tile-parts": Pathology(lambda: many_tile_parts(65535)),
    "tile-parts with PLT": Pathology(lambda: many_tile_parts(50_000, segment(PLT, b"\0\1"))),
    "PPT markers": Pathology(
        lambda: header(8, layers=65535) + tile_part(b"", 0, segment(PPT, b"\0\0") * 65535) + EOC
    ),
    "PPM markers": Pathology(lambda: blank(8, markers=segment(PPM, b"\0\0") * 150_000)),
    "TLM markers": Pathology(
        lambda: blank(8, markers=segment(TLM, b"\2\0") + segment(TLM, b"\1\0") * 150_000)
    ),
    "comments": Pathology(lambda: blank(8, markers=segment(COM, b"\0\1") * 150_000)),
    "repeated defaults": Pathology(
        lambda: blank(1, components=16384, markers=coding() * 100_000 + segment(QCD, b"\x40\x48") * 300_000)
    ),
    "boxes": Pathology(lambda: wrapped(blank(8), others=boxes.box(b"free") * 200_000), RECODING),
    "header boxes": Pathology(lambda: wrapped(blank(8), others=boxes.box(b"jp2h") * 65_000)),
    "boxes nested in many places": Pathology(lambda: wrapped(blank(8), others=nested(16, LABEL) * 3800)),
    "boxes nested deeply": Pathology(lambda: wrapped(blank(8), others=nested(100_000, LABEL)), OPERATIONS),
    "largest palette": Pathology(
        lambda: wrapped(blank(8), boxes.box(b"pclr", b"\x10\0\xff", b"\7" * 255, bytes(255 << 12)))
    ),
    "channel map": Pathology(lambda: wrapped(blank(16, 1, tiles=256, levels=32), mapped(16384))),
    "longest channel map": Pathology(lambda: wrapped(blank(8), mapped(65535)), OPERATIONS),
    "channel definitions": Pathology(
        lambda: wrapped(blank(1, components=16384), boxes.definitions(*[(16383, 1, 0)] * 65535))
    ),
    "one pixel wide": Pathology(lambda: blank((1, 2**32 - 1), levels=5, block_log2=2), RECODING),
    "one pixel high": Pathology(
        lambda: blank((2**32 - 1, 1), levels=5, block_log2=2), (first_rows, *RECODING)
    ),
    "JPEG scans": Pathology(lambda: with_scans(64, 10_000), OPERATIONS),
    "JPEG scans over a large picture": Pathology(lambda: with_scans(4096, 250), OPERATIONS),
    "JPEG segments": Pathology(
        lambda: jpeg.edited(with_scans(64, 1), [jpeg.segment(jpeg.COM, b"")] * 200_000), OPERATIONS
    ),
}
# These have billions of samples, so to decode them all is a long job by right.
ENDLESS = {"most tiles in a row", "positions on a vast grid", "one pixel wide"}
