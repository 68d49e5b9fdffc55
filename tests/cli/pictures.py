"""Inputs for the command, and readers for what it writes. Pictures are (height, width, channels)."""

import io
import re
from struct import pack
from uuid import UUID

import numpy as np
import png
import tifffile
from library.generate import picture
from library.writer import Stream, boxes

GEOJP2 = UUID("b14bf8bd-083d-4b43-a5ae-8cd7d5a6ce03").bytes


def stream_of(channels=3, size=(45, 37), **options):
    return Stream(picture(size, channels, **options))


def pixels_of(stream, **options):
    return np.dstack(stream.expected(**options)).astype(np.int64)


def blank(width, height):
    """Mid-gray at any size in a hundred bytes, since its only tile-part leaves out every packet."""
    stream = stream_of(1)
    stream.picture.area, stream.picture.tile_size = (0, 0, width, height), (width, height)
    stream.segments[0], stream.parts[0].packets = stream.size_segment(), []
    return bytes(stream)


def georeferenced(tags, raster_type, **layout):
    """A GeoJP2 box with these tags of doubles, and its keys."""
    keys = (1, 1, 0, 2, 1025, 0, 1, raster_type, 1026, 34737, 6, 0)
    tags = [(code, "d", len(values), values) for code, values in tags.items()]
    tags += [(34735, "H", 12, keys), (34737, "s", 0, "a map|")]
    tiff = io.BytesIO()
    tifffile.imwrite(tiff, np.zeros((1, 1), "u1"), extratags=tags, **layout)
    return boxes.box(b"uuid", GEOJP2, tiff.getvalue()), keys


def read_png(path):
    width, height, rows, _ = png.Reader(bytes=path.read_bytes()).read()
    return np.array(list(rows), np.int64).reshape(height, width, -1)


def png_chunks(path):
    return dict(png.Reader(bytes=path.read_bytes()).chunks())


def read_tiff(path):
    return np.atleast_3d(tifffile.imread(path))


def tiff_tags(path):
    with tifffile.TiffFile(path) as file:
        return {tag.name: tag.value for tag in file.pages[0].tags}


def read_netpbm(path):
    plain = rb"P[56]\n(\d+) (\d+)\n(\d+)\n(.*)"
    pam = rb"P7\nWIDTH (\d+)\nHEIGHT (\d+)\nDEPTH \d+\nMAXVAL (\d+)\nTUPLTYPE \w+\nENDHDR\n(.*)"
    data = path.read_bytes()
    width, height, maximum, body = re.fullmatch(pam if data[:2] == b"P7" else plain, data, re.DOTALL).groups()
    return np.frombuffer(body, ">u2" if int(maximum) > 255 else "u1").reshape(int(height), int(width), -1)


def read(path):
    return {".png": read_png, ".tif": read_tiff, ".tiff": read_tiff}.get(path.suffix.lower(), read_netpbm)(
        path
    )


def assert_pixels(path, expected, peak=0):
    actual = read(path)
    assert actual.shape == expected.shape
    error = np.abs(actual - expected.astype(float)).max()
    assert error <= peak, f"wrong by up to {error}"


# ---- ICC profiles whose effect is known by formula


def fixed_point(*values):
    return b"".join(pack(">i", round(value * 65536)) for value in values)


def profile(space, connection, tags, kind=b"scnr"):
    white = fixed_point(0.9642, 1, 0.8249)
    tags = {b"wtpt": b"XYZ \0\0\0\0" + white, **tags}
    table, body, start = pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for name, data in tags.items():
        table += pack(">4sII", name, start + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    header = pack(">I4xI4s4s4s12x4s28x", start + len(body), 0x02200000, kind, space, connection, b"acsp")
    return (header + white).ljust(128, b"\0") + table + body


LINEAR_GRAY = profile(b"GRAY", b"XYZ ", {b"kTRC": b"curv" + bytes(8)})
WIDE_GAMMA = 1.75
# From linear light to XYZ under D50.
SRGB_PRIMARIES = np.array(
    [[0.43604, 0.38511, 0.14305], [0.22248, 0.7169, 0.06061], [0.01392, 0.09707, 0.71391]]
)
WIDE_PRIMARIES = np.array([[0.7977, 0.1352, 0.0313], [0.288, 0.7119, 0.0001], [0, 0, 0.8249]])
WIDE_RGB = profile(
    b"RGB ",
    b"XYZ ",
    {b"%cXYZ" % name: b"XYZ \0\0\0\0" + fixed_point(*WIDE_PRIMARIES[:, i]) for i, name in enumerate(b"rgb")}
    | dict.fromkeys([b"rTRC", b"gTRC", b"bTRC"], pack(">4s4xIH", b"curv", 1, int(WIDE_GAMMA * 256))),
)


def black_ink_profile():
    """CMYK in which only K prints, and lightness falls in proportion to it."""
    ramp, corners = bytes(range(256)), bytes([255, 128, 128, 0, 128, 128]) * 8
    table = b"mft1" + pack(">4x3Bx", 4, 3, 2) + fixed_point(*np.eye(3).flat) + ramp * 4 + corners + ramp * 3
    return profile(b"CMYK", b"Lab ", {b"A2B0": table, b"A2B1": table})


def srgb_of_linear(light):
    return 255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
