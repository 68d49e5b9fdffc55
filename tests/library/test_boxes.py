"""The picture that the boxes describe, through each view."""

from struct import pack

import numpy as np
import pytest
from PIL import ImageCms

from . import generate
from .api import Coder, Colour, Container, Sample, Status, View, Warn, ffi
from .checks import assert_exact, assert_near, assert_same, crop, refused
from .writer import Channel, Coding, Stream, Style, boxes, segment
from .writer.boxes import CMYK, GRAY, LAB, SRGB, SYCC, box, colour, definitions, mapping, palette, wrap
from .writer.settings import shrink
from .writer.transforms import correlate

LUMA = 0.299, 0.587, 0.114
D50 = 0.96422, 1, 0.82521
SRGB_FROM_XYZ_D50 = [
    [3.1338561, -1.6168667, -0.4906146],
    [-0.9787684, 1.9161415, 0.0334540],
    [0.0719453, -0.2289914, 1.4052427],
]


def noise(channels):
    stream = Stream(generate.picture((71, 9), channels, "noise"))
    return stream, stream.picture.planes


def assert_rounded(decoded, expected):
    """Half a level, and what the constants lose by having few digits."""
    assert (decoded.status, decoded.warnings) == (Status.OK, 0)
    assert_near(decoded.planes, list(expected), 0.5 + 2.0 ** (decoded.shape.bits - 14))


def replicate(plane, step, area):
    """Each point of the reference grid takes the sample at or before it, or else the first."""
    x0, y0, *_ = shrink(area, *step)
    xs = np.maximum(np.arange(area[0], area[2]) // step[0] - x0, 0)
    ys = np.maximum(np.arange(area[1], area[3]) // step[1] - y0, 0)
    return plane[np.ix_(ys, xs)]


def rgb_from_ycbcr(planes, bits):
    luma, blue, red = (plane.astype(float) for plane in planes)
    return np.clip(correlate(luma, blue - 2 ** (bits - 1), red - 2 ** (bits - 1)), 0, 2**bits - 1)


@pytest.mark.parametrize("bits", [5, 8, 12, 16])
@pytest.mark.parametrize("alpha", [None, 1, 2], ids=["opaque", "alpha", "premultiplied"])
@pytest.mark.parametrize("colours", [1, 3])
def test_views_of_gray_and_rgb(decode, colours, alpha, bits):
    stream, planes = noise([Channel(bits)] * (colours + bool(alpha)))
    header = [colour(GRAY if colours == 1 else SRGB)]
    if alpha:
        header.append(definitions(*((c, 0, c + 1) for c in range(colours)), (colours, alpha, 0)))
    data = wrap(stream, *header)
    decoded = decode(data, View.PICTURE)
    assert_exact(decoded, planes)
    assert decoded.shape.colour == (Colour.GRAY if colours == 1 else Colour.RGB)
    assert (decoded.shape.has_alpha, decoded.shape.premultiplied) == (bool(alpha), alpha == 2)
    rgb = planes[:colours] * (3 // colours)
    opacity = planes[-1] if alpha else np.full_like(planes[0], 2**bits - 1)
    assert_exact(decode(data, View.RGB), rgb)
    assert_exact(decode(data, View.RGBA), [*rgb, opacity])
    assert_exact(decode(data, View.RGBA, components=[3, 2]), [opacity, rgb[2]])
    assert_rounded(decode(data, View.GRAY), [np.tensordot(LUMA, rgb, 1)])


def test_channel_order(decode):
    stream, planes = noise([Channel(1), Channel(), Channel(12), Channel(), Channel()])
    order = definitions((4, 0, 2), (0, 1, 0), (1, 0, 3), (2, 65535, 65535), (3, 0, 1))
    data = wrap(stream, colour(SRGB), order)
    assert_exact(decode(data, View.COMPONENTS), planes)
    assert_exact(decode(data, View.PICTURE), [planes[i] for i in (3, 4, 1, 0, 2)])
    assert_exact(decode(data, View.RGBA), [planes[i] for i in (3, 4, 1, 0)])
    assert_exact(decode(data, View.PICTURE, components=[3, 0]), [planes[0], planes[3]])


@pytest.mark.parametrize(
    ("bits", "columns"),
    [
        (1, [Channel()] * 3),
        (8, [Channel()] * 3),
        (4, [Channel(5), Channel(6), Channel(5)]),
        (10, [Channel(16)] * 3),
        (3, [Channel(20), Channel(12), Channel(31)]),
    ],
)
def test_palette(decode, bits, columns):
    stream, (indices, alpha) = noise([Channel(bits), Channel()])
    table = generate.picture((2**bits, 1), columns, "noise").planes
    data = wrap(
        stream,
        colour(SRGB),
        palette(np.concatenate(table).T, columns),
        mapping((1, None), (0, 2), (0, 0), (0, 1)),
        definitions((0, 1, 0), (1, 0, 3), (2, 0, 1), (3, 0, 2)),
    )
    rgb = [column[0][indices] for column in table]
    assert_exact(decode(data, View.COMPONENTS), [indices, alpha])
    assert_exact(decode(data, View.PICTURE), [*rgb, alpha])
    assert_exact(decode(data, View.RGB, region=(3, 2, 60, 5)), [plane[2:7, 3:63] for plane in rgb])


@pytest.mark.parametrize(
    ("declared_bits", "columns"), [(4, (0, 1, 2)), (8, (0, None, None))], ids=["depth", "mapping"]
)
def test_a_miswritten_palette_gives_its_colours(context, declared_bits, columns):
    stream, (indices,) = noise([Channel(4)])
    table = np.arange(48).reshape(16, 3) * 5
    header = palette(table, [Channel(declared_bits)] * 3), mapping(*((0, column) for column in columns))
    decoded = context.decode(wrap(stream, colour(SRGB), *header))
    assert_exact(decoded, [column[indices] for column in table.T], Warn.BOXES)


def test_index_beyond_a_short_palette_takes_its_last_entry(context):
    stream, (indices,) = noise(1)
    data = wrap(stream, colour(GRAY), palette([[9], [7], [200]], [Channel()]), mapping((0, 0)))
    assert_same(context.decode(data).planes, [np.array([9, 7, 200])[np.minimum(indices, 2)]])


@pytest.mark.parametrize("bits", [8, 10, 16])
@pytest.mark.parametrize("tile_size", [None, (13, 9)], ids=str)
@pytest.mark.parametrize("origin", [(0, 0), (3, 5), (6, 1)], ids=str)
@pytest.mark.parametrize("step", [(1, 1), (2, 1), (2, 2), (4, 3)], ids=str)
def test_ycbcr(decode, step, origin, tile_size, bits):
    channels = [Channel(bits), Channel(bits, step=step), Channel(bits, step=step)]
    stream = Stream(generate.picture((37, 23), channels, "noise", origin, tile_size=tile_size))
    data, region = wrap(stream, colour(SYCC)), (5, 3, 20, 14)
    for source in data, bytes(stream):
        native = decode(source, View.COMPONENTS)
        assert_exact(native, stream.picture.planes)
        assert native.shape.subsampled == (step != (1, 1))
    for reduce in 0, 1:
        area = shrink(stream.picture.area, 1 << reduce)
        planes = [replicate(p, c.step, area) for p, c in zip(stream.expected(reduce), channels, strict=True)]
        rgb = rgb_from_ycbcr(planes, bits)
        decoded = decode(data, View.PICTURE, reduce=reduce)
        assert_rounded(decoded, rgb)
        assert decoded.shape.colour == Colour.RGB
        assert_exact(decode(bytes(stream), View.PICTURE, reduce=reduce, ycbcr=True), decoded.planes)
        assert_exact(decode(wrap(stream, colour(SRGB)), View.PICTURE, reduce=reduce), planes)
        window = decode(data, View.RGB, reduce=reduce, region=region)
        assert_exact(window, crop(decoded.planes, [(1, 1)] * 3, origin, region, reduce))


def test_ycbcr_in_another_order_with_alpha(decode):
    stream, (red, alpha, luma, blue) = noise(4)
    data = wrap(stream, colour(SYCC), definitions((0, 0, 3), (1, 1, 0), (2, 0, 1), (3, 0, 2)))
    assert_rounded(decode(data, View.RGBA), [*rgb_from_ycbcr([luma, blue, red], 8), alpha])


@pytest.mark.parametrize("bits", [8, 16])
def test_cmyk(decode, bits):
    stream, planes = noise([Channel(bits)] * 4)
    data, top = wrap(stream, colour(CMYK), brand=b"jpx "), 2**bits - 1
    decoded = decode(data, View.PICTURE)
    assert_exact(decoded, planes)
    assert (decoded.shape.colour, decoded.shape.has_alpha) == (Colour.CMYK, False)
    rgb = [(top - ink) * (top - planes[3]) / top for ink in planes[:3]]
    assert_rounded(decode(data, View.RGBA), [*rgb, np.full_like(planes[0], top)])


DEPTHS = [(bits,) * 4 for bits in (1, 8, 16, 17, 31)] + [
    (5, 6, 5, 8),
    (1, 8, 16, 5),
    (31, 3, 12, 17),
    (1, 1, 30, 1),
]


def assert_nearest(decoded, fractions):
    """The slack lets a tie go either way."""
    top = 2**decoded.shape.bits - 1
    assert_near(decoded.planes, [top * fraction for fraction in fractions], 0.5001)


@pytest.mark.parametrize("depths", DEPTHS, ids=str)
def test_cmyk_and_gray_are_rounded_once_at_any_depths(decode, depths):
    def fractions_in(count, space):
        stream, planes = noise([Channel(bits) for bits in depths[:count]])
        fractions = [plane / (2**bits - 1) for plane, bits in zip(planes, depths, strict=False)]
        return wrap(stream, colour(space), brand=b"jpx "), fractions

    data, (*inks, black) = fractions_in(4, CMYK)
    assert_nearest(decode(data, View.RGB), [(1 - ink) * (1 - black) for ink in inks])
    data, rgb = fractions_in(3, SRGB)
    assert_nearest(decode(data, View.GRAY), [np.tensordot(LUMA, rgb, 1)])


def srgb_from_lab(lightness, a, b):
    roots = (lightness + 16) / 116 + np.array([a / 500, 0 * a, -b / 200])
    xyz = np.where(roots > 6 / 29, roots**3, (roots - 4 / 29) * 108 / 841) * np.reshape(D50, (3, 1, 1))
    linear = np.clip(np.tensordot(SRGB_FROM_XYZ_D50, xyz, 1), 0, 1)
    return np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)


@pytest.mark.parametrize("depths", [depths[:3] for depths in DEPTHS], ids=str)
def test_lab_is_right_to_16_bits_at_any_depths(decode, depths):
    stream, planes = noise([Channel(bits) for bits in depths])
    ranges, offsets = (100, 255, 255), (0, 1 << depths[1] - 1, 1 << depths[2] - 1)
    encoding = pack(">6I4s", *np.transpose([ranges, offsets]).flat, b"\0D50")
    decoded = decode(wrap(stream, colour(LAB, encoding), brand=b"jpx "), View.RGB)
    srgb = srgb_from_lab(*((planes[i] - offsets[i]) * ranges[i] / (2 ** depths[i] - 1) for i in range(3)))
    top = 2 ** max(depths) - 1
    assert_near(decoded.planes, list(top * srgb), 0.5 + top / 2**16)


@pytest.mark.parametrize("encoding", [None, (100, 0, 255, 128, 255, 128)], ids=str)
def test_lab(decode, context, encoding):
    stream, planes = noise(3)
    data = wrap(stream, colour(LAB, pack(">6I4s", *encoding, b"\0D50") if encoding else b""), brand=b"jpx ")
    encoding = encoding or (100, 0, 170, 128, 200, 96)
    with context.open(data) as image:
        assert (*image.info.lab_range, *image.info.lab_offset) == encoding[::2] + encoding[1::2]
        assert image.shape().colour == Colour.LAB
        assert_exact(image.decode(), planes)
    lightness, a, b = ((planes[i] - encoding[2 * i + 1]) * encoding[2 * i] / 255 for i in range(3))
    srgb = srgb_from_lab(lightness, a, b)
    # Published matrices differ in the fourth digit, which the steep start of the curve magnifies.
    assert_near(decode(data, View.RGB).planes, list(np.rint(255 * srgb)), 1)


@pytest.mark.parametrize(("method", "brand"), [(2, b"jp2 "), (3, b"jpx "), (3, b"jph ")])
def test_icc_profile_is_handed_over_and_not_applied(context, method, brand):
    stream, planes = noise(3)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    with context.open(wrap(stream, boxes.icc_profile(profile, method), brand=brand)) as image:
        assert ffi.buffer(image.info.icc_profile, image.info.icc_profile_size)[:] == profile
        assert image.info.colour == Colour.RGB
        assert_exact(image.decode(), planes)
        applies = {view: image.shape(view=view).icc_applies for view in (View.PICTURE, View.RGBA, View.GRAY)}
    assert applies == {View.PICTURE: True, View.RGBA: True, View.GRAY: False}


@pytest.mark.parametrize("kinds", [[], [b"resc"], [b"resd"], [b"resd", b"resc"]], ids=str)
def test_resolution(context, kinds):
    fields = {b"resc": ((300, 254, 4), (5, 2, 3)), b"resd": ((72, 1, -1), (1, 4, 0))}
    resolutions = box(b"res ", *(boxes.resolution(kind, *fields[kind]) for kind in kinds)) * bool(kinds)
    with context.open(wrap(noise(1)[0], colour(GRAY), resolutions)) as image:
        found = image.info.pixels_per_metre_y, image.info.pixels_per_metre_x
    assert found == pytest.approx((3e6 / 254, 2500) if b"resc" in kinds else (7.2, 0.25) if kinds else (0, 0))


def test_unknown_colour_space_is_a_warning(decode):
    stream, planes = noise(3)
    assert_exact(decode(wrap(stream, colour(999)), View.PICTURE), planes, Warn.COLOUR_SPACE)


def test_the_first_colour_box_that_we_know_counts(context):
    data = wrap(noise(3)[0], box(b"colr", bytes([4, 0, 0]), bytes(16)), colour(SYCC), colour(SRGB))
    with context.open(data) as image:
        assert image.info.colour == Colour.YCBCR


@pytest.mark.parametrize(
    "header",
    [
        [definitions((0, 0, 1), (1, 0, 2), (7, 0, 3))],
        [palette([[1]], [Channel()]), mapping((9, 0), (1, None), (2, None))],
        [palette([[1]], [Channel()]), mapping((0, 4), (1, None), (2, None))],
        [box(b"pclr", pack(">HB", 1000, 1), b"\7"), mapping((0, 0), (1, None), (2, None))],
        [box(b"cdef", b"\xff")],
    ],
)
def test_broken_boxes_are_reported_and_spare_the_components(context, header):
    stream, planes = noise(3)
    with context.open(wrap(stream, colour(SRGB), *header)) as image:
        assert_exact(image.decode(view=View.COMPONENTS), planes, Warn.BOXES)
        with refused(Status.ERROR_DAMAGED):
            image.decode(strict=True)


@pytest.mark.parametrize("length", ["long", "open", "followed"])
def test_forms_of_the_codestream_box(decode, length):
    stream, planes = noise(1)
    body = bytes(stream)
    codestream = {
        "long": boxes.long_box_header(b"jp2c", len(body)) + body,
        "open": b"\0\0\0\0jp2c" + body,
        "followed": box(b"jp2c", body) + box(b"xml ", b"<a/>") + box(b"jp2c", body[:60]),
    }[length]
    assert_exact(decode(boxes.preamble(stream.picture, colour(GRAY)) + codestream, strict=True), planes)


@pytest.mark.parametrize("container", ["JP2", "JPH", "JPX"])
def test_info_and_structure(context, container):
    channels = [Channel(12, True), Channel(3, step=(2, 3))]
    picture = generate.picture((50, 40), channels, origin=(9, 6), tile_size=(32, 20), tile_origin=(3, 1))
    style = Style(Coding(3, (32, 8), causal=True), {1: Coding(2)}, layers=4, progression="PCRL", parts=2)
    stream = Stream(picture, style, lengths="TLM PLT")
    stream.segments += [segment(0xFF64, b"\0\1caf\xe9"), segment(0xFF64, b"\0\0\0\1")]
    data = wrap(stream, colour(GRAY), brand=container.lower().encode() + b" ") + box(b"xml ", b"<a/>")
    expected = {
        "width": 50,
        "height": 40,
        "origin_x": 9,
        "origin_y": 6,
        "component_count": 2,
        "container": Container[container],
        "colour": Colour.GRAY,
        "coder": Coder.HT,
        "reversible": True,
        "component_transform": False,
        "tile_part_lengths": True,
        "capabilities": 0x4000,
        "layers": 4,
        "block_style": 0x48,
        "block_width": 32,
        "block_height": 8,
        "levels": 2,
        "progression": 3,
        "tile_width": 32,
        "tile_height": 20,
        "tiles_across": 2,
        "tiles_down": 3,
        "file_size": len(data),
    }
    with context.open(data) as image:
        info = image.info
        assert {name: getattr(info, name) for name in expected} == expected
        components = info.components[0:2]
        assert [Channel(c.bits, c.is_signed, (c.step_x, c.step_y)) for c in components] == channels
        assert [(c.height, c.width) for c in components] == [plane.shape for plane in picture.planes]
        comments = [(ffi.buffer(c.data, c.size)[:], c.is_text) for c in info.comments[0 : info.comment_count]]
        assert comments == [(b"caf\xe9", True), (b"\0\1", False)]
        found = {
            ffi.string(b.type): (b.depth, data[b.offset :][: b.size]) for b in info.boxes[0 : info.box_count]
        }
        assert list(found) == [b"jP  ", b"ftyp", b"jp2h", b"ihdr", b"bpcc", b"colr", b"jp2c", b"xml "]
        assert (found[b"bpcc"], found[b"xml "]) == ((1, b"\x8b\x02"), (0, b"<a/>"))
        report, structure = image.inspect()
        assert image.shape().type == Sample.I16
    blocks = [b for tile in stream.tiles for c in tile.components for band in c.bands for b in band.blocks]
    assert (report.status, report.warnings) == (Status.OK, 0)
    assert (structure.tile_parts, structure.packets) == (12, sum(len(part.packets) for part in stream.parts))
    assert (structure.classic_blocks, structure.ht_blocks) == (0, sum(bool(block.passes) for block in blocks))
    assert structure.packet_lengths and structure.lossless


@pytest.mark.parametrize("coding", [Coding(refined=True), Coding(precision=16)])
def test_lossy_files_are_not_called_lossless(context, coding):
    _, structure = context.open(bytes(Stream(generate.picture(), Style(coding)))).inspect()
    assert not structure.lossless


def test_the_codestream_is_found_after_any_number_of_boxes(decode):
    stream, planes = noise(1)
    labels = box(b"asoc", box(b"lbl ", b"x") * 70_000)
    data = boxes.preamble(stream.picture, colour(GRAY), brand=b"jpx ") + labels + box(b"jp2c", bytes(stream))
    assert_exact(decode(data, View.PICTURE), planes)


def test_a_profile_that_was_passed_over_does_not_apply(decode):
    stream, planes = noise(3)
    profile = boxes.icc_profile(bytes(16) + b"3CLR" + bytes(108), method=3)
    decoded = decode(wrap(stream, profile, colour(SRGB), brand=b"jpx "), View.PICTURE)
    assert_exact(decoded, planes)
    assert (decoded.shape.colour, decoded.shape.icc_applies) == (Colour.RGB, False)
