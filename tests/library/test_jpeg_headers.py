"""What a JPEG file says of itself."""

import io

import imagecodecs
import pytest
from PIL import Image

from . import jpeg
from .api import Coder, Colour, Container, Status, View, Warn, ffi
from .checks import assert_exact, refused
from .jpeg import APP0, DHT, DQT, cjpeg, djpeg, edited, segment


@pytest.mark.parametrize(
    ("kind", "coder", "progressive", "scans", "interval"),
    [
        ("", Coder.HUFFMAN, False, 1, 0),
        ("-progressive", Coder.HUFFMAN, True, 10, 0),
        ("-arithmetic -restart 5B", Coder.ARITHMETIC, False, 1, 5),
    ],
)
def test_info(context, kind, coder, progressive, scans, interval):
    with context.open(edited(cjpeg(kind), [segment(jpeg.COM, b"hello"), segment(APP0 + 11, b"x")])) as image:
        info, (report, structure) = image.info, image.inspect()
        assert (info.container, info.colour, info.coder) == (Container.JPEG, Colour.YCBCR, coder)
        assert (info.progressive, info.restart_interval, info.levels) == (progressive, interval, 3)
        assert [(c.width, c.height, c.step_x) for c in info.components[0:3]] == [
            (83, 61, 1),
            *[(42, 31, 2)] * 2,
        ]
        assert [ffi.string(box.type) for box in info.boxes[0 : info.box_count]] == [b"APPB", b"JFIF"]
        assert bytes(ffi.buffer(info.comments[0].data, info.comments[0].size)) == b"hello"
        assert (report.status, report.warnings, structure.scans, structure.lossless) == (0, 0, scans, False)


def test_a_profile_is_joined_from_its_parts(context):
    profile = imagecodecs.cms_profile("srgb")
    parts = jpeg.profile_segments(profile, 200)
    with context.open(edited(cjpeg(), parts[::-1])) as image:
        assert bytes(ffi.buffer(image.info.icc_profile, image.info.icc_profile_size)) == profile
        assert image.shape().icc_applies and not image.shape(view=View.GRAY).icc_applies
    with context.open(edited(cjpeg(), parts[1:])) as image:
        assert not image.info.icc_profile
        assert_exact(image.decode(), djpeg(cjpeg()), Warn.JPEG_MARKERS)


def exif(order, unit):
    tags = Image.Exif()
    tags.endian = order
    tags.update({282: 300, 283: 150, 296: unit})
    return segment(APP0 + 1, tags.tobytes())


def jfif(unit):
    return segment(APP0, b"JFIF\0\1\2" + bytes([unit]) + b"\x01\x2c\0\x96\0\0")


@pytest.mark.parametrize(
    ("segments", "per_metre"),
    [
        ([jfif(0)], 0),
        ([jfif(1)], 1 / 0.0254),
        ([jfif(2), exif("<", 2)], 100),
        ([jfif(0), exif("<", 2)], 1 / 0.0254),
        ([exif(">", 3)], 100),
        ([exif(">", 1)], 0),
        ([segment(APP0 + 1, exif(">", 3)[4:30])], 0),
    ],
)
def test_resolution(context, segments, per_metre):
    with context.open(edited(cjpeg(), segments, remove=[APP0])) as image:
        found = image.info.pixels_per_metre_x, image.info.pixels_per_metre_y
    assert found == pytest.approx((300 * per_metre, 150 * per_metre))


def test_a_tile_whose_markers_say_nothing(context):
    data = cjpeg("-sample 1x1")
    bare = edited(data, remove=[APP0])
    assert_exact(context.decode(bare), djpeg(data))
    renumbered = jpeg.with_frame(bare, 10, b"\0\x11\0\1\x11\1\2").replace(
        b"\3\1\0\2\x11\3", b"\3\0\0\1\x11\2", 1
    )
    assert_exact(context.decode(renumbered), context.decode(data, view=View.COMPONENTS).planes)
    assert_exact(context.decode(renumbered, ycbcr=True), djpeg(data))


def test_shared_tables(context):
    file = io.BytesIO()
    Image.fromarray(jpeg.picture()).save(file, "TIFF", compression="jpeg")
    tiff = Image.open(file)
    tables, (offset,), (size,) = (tiff.tag_v2[tag] for tag in (347, 273, 279))
    strip = file.getvalue()[offset : offset + size]
    assert_exact(context.decode((strip, tables), strict=True), jpeg.planes_of(tiff))
    with refused(Status.ERROR_DAMAGED, "needs its shared tables"):
        context.decode(strip)
    for wrong in b"nonsense", cjpeg():
        with refused(Status.ERROR_DAMAGED, "shared JPEG tables"):
            context.decode((strip, wrong))


def test_a_video_frame_needs_no_huffman_tables(context):
    assert_exact(context.decode(edited(cjpeg(), remove=[DHT])), djpeg(cjpeg()))


@pytest.mark.parametrize(
    ("at", "replacement", "status", "cause"),
    [
        (1, b"\xc5", Status.ERROR_UNSUPPORTED, "hierarchical"),
        (1, b"\xf7", Status.ERROR_UNSUPPORTED, "JPEG-LS"),
        (1, b"\xe5", Status.ERROR_DAMAGED, "no frame header"),
        (1, b"\x33", Status.ERROR_DAMAGED, "unknown marker"),
        (2, b"\0\0", Status.ERROR_DAMAGED, "length of 0"),
        (4, b"\x09", Status.ERROR_DAMAGED, "9 bits"),
        (5, b"\0\0", Status.ERROR_UNSUPPORTED, "DNL"),
        (7, b"\0\0", Status.ERROR_DAMAGED, "malformed"),
        (7, b"\xff\xff", Status.ERROR_LIMIT, "65500"),
        (11, b"\x50", Status.ERROR_DAMAGED, "sampling factors"),
        (14, b"\x31", Status.ERROR_UNSUPPORTED, "fraction"),
    ],
)
def test_frames_that_are_refused(context, at, replacement, status, cause):
    with refused(status, cause):
        context.open(jpeg.with_frame(cjpeg(), at, replacement))


def test_a_broken_table(context):
    with refused(Status.ERROR_DAMAGED, "DQT"):
        context.decode(edited(cjpeg(), [segment(DQT, b"\x0f" + bytes(64))]))
