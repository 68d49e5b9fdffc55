"""Colour spaces, alpha, and the metadata that travels with a picture."""

from struct import pack, unpack
from uuid import UUID

import numpy as np
import pytest
import tifffile
from library.writer import Channel, Picture, Stream, boxes
from PIL import Image

from .pictures import (
    GEOJP2,
    LINEAR_GRAY,
    SRGB_PRIMARIES,
    WIDE_GAMMA,
    WIDE_PRIMARIES,
    WIDE_RGB,
    assert_pixels,
    black_ink_profile,
    georeferenced,
    pixels_of,
    png_chunks,
    read,
    srgb_of_linear,
    stream_of,
    tiff_tags,
)

SRGB = boxes.colour(boxes.SRGB)
XMP = UUID("be7acfcb-97a9-42e8-9c71-999491e3afac").bytes


def alpha_after(colours, premultiplied=False):
    return boxes.definitions(*((i, 0, i + 1) for i in range(colours)), (colours, 1 + premultiplied, 0))


def row_of(*pixels):
    return Stream(Picture.of(np.array([pixels]).transpose(2, 0, 1)))


@pytest.mark.parametrize(
    "channel", [Channel(), Channel(3), Channel(12), Channel(16, True), Channel(24)], ids=str
)
@pytest.mark.parametrize("count", [1, 3])
def test_srgb_spans_eight_bits(jet2k, channel, count):
    stream = stream_of([channel] * count, content="noise")
    path = jet2k.decode(stream, "a.png", "--srgb")
    level = (pixels_of(stream) - channel.low) / (channel.high - channel.low)
    # Half a level for the rounding, and half a 16-bit level for the one before it.
    assert_pixels(path, 255 * level.repeat(3 // count, 2), peak=0.5 + 0.5 / 257)
    assert b"sRGB" in png_chunks(path)


@pytest.mark.parametrize("bits", [8, 12, 16])
@pytest.mark.parametrize("alpha", [0, 1])
@pytest.mark.parametrize(("count", "profile"), [(1, LINEAR_GRAY), (3, WIDE_RGB)], ids=["gray", "rgb"])
def test_srgb_applies_the_profile(jet2k, count, profile, alpha, bits):
    stream = stream_of([Channel(bits)] * (count + alpha), content="noise")
    file = boxes.wrap(stream, boxes.icc_profile(profile), alpha_after(count) * alpha)
    path, level = jet2k.decode(file, "a.png", "--srgb"), pixels_of(stream) / (2**bits - 1)
    matrix = np.linalg.solve(SRGB_PRIMARIES, WIDE_PRIMARIES) if count == 3 else np.ones((3, 1))
    light = level[..., :count] ** (WIDE_GAMMA if count == 3 else 1)
    colours = srgb_of_linear(np.clip(light @ matrix.T, 0, 1))
    assert_pixels(path, np.dstack([colours, 255 * level[..., count:]]), peak=1)
    assert b"iCCP" not in png_chunks(path)


def test_srgb_refuses_what_it_cannot_convert(jet2k):
    broken = WIDE_RGB.replace(b"rXYZ", b"none")
    jet2k.decode(
        boxes.wrap(stream_of(), boxes.icc_profile(broken)), "a.png", "--srgb", code=1, says="ICC profile"
    )
    bands = stream_of([Channel(16)] * 6)
    jet2k.decode(bands, "a.png", "--srgb", code=1, says="choose with --components")
    assert jet2k.files() == ["in.jph"]
    path = jet2k.decode(bands, "a.png", "--srgb", "--components", "4,3,2")
    assert_pixels(path, pixels_of(bands)[..., [4, 3, 2]] / 257, peak=0.5)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_the_profile_is_carried(jet2k, name):
    stream = stream_of()
    path = jet2k.decode(boxes.wrap(stream, boxes.icc_profile(WIDE_RGB)), name)
    assert_pixels(path, pixels_of(stream))
    with Image.open(path) as decoded:
        assert decoded.info["icc_profile"] == WIDE_RGB


def test_the_profile_outlives_dropping_alpha(jet2k):
    file = boxes.wrap(stream_of(4), boxes.icc_profile(WIDE_RGB), alpha_after(3))
    whole = read(jet2k.decode(file, "a.png", "--srgb"))
    assert_pixels(jet2k.decode(file, "a.ppm", "--srgb", "--components", "0,1,2"), whole[..., :3])


def test_a_profile_that_is_left_out_is_told(jet2k):
    file = boxes.wrap(stream_of(), boxes.icc_profile(WIDE_RGB))
    jet2k.decode(file, "a.ppm", says="PPM cannot hold the ICC profile")
    jet2k.decode(file, "a.ppm", "--quiet")
    assert b"iCCP" not in png_chunks(jet2k.decode(file, "a.png", "--components", "1", says="ICC profile"))
    odd = boxes.wrap(stream_of(), boxes.icc_profile(WIDE_RGB.replace(b"scnr", b"abst")))
    assert_pixels(jet2k.decode(odd, "a.png", says="PNG cannot hold this ICC profile"), pixels_of(stream_of()))


def test_cmyk_stays_where_the_format_can_say_so(jet2k):
    stream = row_of((0, 0, 0, 0), (255, 0, 0, 0), (0, 255, 255, 0), (0, 0, 0, 255))
    file = boxes.wrap(stream, boxes.colour(boxes.CMYK), brand=b"jpx ")
    tiff, pam = jet2k.decode(file, "a.tif"), jet2k.decode(file, "a.pam")
    assert tiff_tags(tiff)["PhotometricInterpretation"] == tifffile.PHOTOMETRIC.SEPARATED
    assert b"TUPLTYPE CMYK\n" in pam.read_bytes()
    for path in tiff, pam:
        assert_pixels(path, pixels_of(stream))
    for name in "a.png", "a.ppm":
        assert read(jet2k.decode(file, name)).tolist() == [[[255] * 3, [0, 255, 255], [255, 0, 0], [0] * 3]]


def test_cmyk_becomes_rgb_by_its_profile(jet2k):
    stream = row_of((255, 0, 0, 0), (0, 90, 0, 102), (0, 0, 0, 255))
    file = boxes.wrap(stream, boxes.icc_profile(black_ink_profile(), method=3), brand=b"jpx ")
    gray = srgb_of_linear(np.array([1, ((60 + 16) / 116) ** 3, 0]))
    assert_pixels(jet2k.decode(file, "a.png"), np.dstack([gray] * 3), peak=1)
    assert tiff_tags(jet2k.decode(file, "a.tif"))["InterColorProfile"] == black_ink_profile()


def test_lab_stays_in_tiff_and_becomes_rgb_elsewhere(jet2k):
    stream = row_of((255, 128, 96), (153, 128, 96), (0, 128, 96))
    file = boxes.wrap(stream, boxes.colour(boxes.LAB), brand=b"jpx ")
    tiff = jet2k.decode(file, "a.tif")
    assert tiff_tags(tiff)["PhotometricInterpretation"] == tifffile.PHOTOMETRIC.ITULAB
    assert_pixels(tiff, pixels_of(stream))
    gray = srgb_of_linear(np.array([1, ((60 + 16) / 116) ** 3, 0]))
    for name in "a.png", "a.ppm", "a.pam":
        assert_pixels(jet2k.decode(file, name), np.dstack([gray] * 3), peak=1)


def test_tiff_states_the_ranges_of_lab(jet2k):
    encoding = boxes.colour(boxes.LAB, pack(">6I4s", 100, 0, 255, 128, 510, 100, b"\0D50"))
    ends = tiff_tags(jet2k.decode(boxes.wrap(stream_of(), encoding, brand=b"jpx "), "a.tif"))["Decode"]
    assert list(np.divide(ends[::2], ends[1::2])) == [0, 100, -128, 127, -200, 310]


def test_ycbcr_becomes_rgb_on_request(jet2k):
    stream = row_of((100, 128, 128), (76, 85, 255))
    assert_pixels(jet2k.decode(stream, "a.ppm"), pixels_of(stream))
    assert_pixels(jet2k.decode(stream, "a.ppm", "--ycbcr"), np.array([[[100] * 3, [254, 0, 0]]]), peak=1)


def test_premultiplied_alpha(jet2k):
    stream = row_of((10, 20, 51, 51), (1, 2, 3, 255), (0, 0, 0, 0))
    file = boxes.wrap(stream, SRGB, alpha_after(3, premultiplied=True))
    tiff = jet2k.decode(file, "a.tif")
    assert_pixels(tiff, pixels_of(stream))
    assert tiff_tags(tiff)["ExtraSamples"] == (tifffile.EXTRASAMPLE.ASSOCALPHA,)
    for name in "a.png", "a.pam":
        assert read(jet2k.decode(file, name)).tolist() == [[[50, 100, 255, 51], [1, 2, 3, 255], [0] * 4]]


@pytest.mark.parametrize("reduce", [0, 2])
def test_the_resolution_stays_true(jet2k, reduce):
    resolution = boxes.box(b"res ", boxes.resolution(b"resc", (6000, 254, 3), (3000, 254, 3)))
    file, dpi = boxes.wrap(stream_of(), SRGB, resolution), np.array([300, 600]) / 2**reduce
    chunk = png_chunks(jet2k.decode(file, "a.png", "--reduce", reduce))[b"pHYs"]
    assert unpack(">IIB", chunk) == (*np.rint(dpi / 0.0254), 1)
    with Image.open(jet2k.decode(file, "a.tif", "--reduce", reduce)) as decoded:
        assert decoded.info["dpi"] == tuple(dpi)
    jet2k.decode(file, "a.ppm", says="PPM cannot hold the resolution")


def test_xmp_is_carried_and_other_boxes_are_told(jet2k):
    packet = "<x:xmpmeta xmlns:x='adobe:ns:meta/'>Café</x:xmpmeta>".encode()
    file = boxes.wrap(stream_of(), SRGB) + boxes.box(b"uuid", XMP, packet)
    assert png_chunks(jet2k.decode(file, "a.png"))[b"iTXt"] == b"XML:com.adobe.xmp" + bytes(5) + packet
    assert tiff_tags(jet2k.decode(file, "a.tif"))["XMP"] == packet
    jet2k.decode(file, "a.ppm", says="cannot hold the XMP")
    jet2k.decode(file + boxes.box(b"xml ", b"<a/>") * 2, "a.tif", says="no place for 2 XML boxes")


# The window starts at pixel (8, 4), and each of its pixels covers four by four.
@pytest.mark.parametrize(("raster_type", "x", "y"), [(1, 8, 4), (2, 9.5, 5.5)], ids=["area", "point"])
def test_georeferencing_stays_true_of_a_window(jet2k, raster_type, x, y):
    window = "--region", "5,4,30,30", "--reduce", 2
    plain = boxes.wrap(stream_of(), SRGB)
    geojp2, keys = georeferenced({33550: (10, 20, 0), 33922: (0, 0, 0, 5000, 7000, 0)}, raster_type)
    tags = tiff_tags(jet2k.decode(plain + geojp2, "a.tif", *window))
    assert (tags["GeoKeyDirectoryTag"], tags["GeoAsciiParamsTag"]) == (keys, "a map|")
    (i, j, _, east, north, _), scale = tags["ModelTiepointTag"], tags["ModelPixelScaleTag"]
    assert scale == (40, 80, 0)
    assert (east - i * scale[0], north + j * scale[1]) == (5000 + 10 * x, 7000 - 20 * y)

    matrix = np.array([[3, 1, 0, 5000], [2, -4, 0, 7000], [0, 0, 0, 0], [0, 0, 0, 1]])
    file = plain + georeferenced({34264: tuple(matrix.flat)}, raster_type)[0]
    moved = np.reshape(tiff_tags(jet2k.decode(file, "a.tif", *window))["ModelTransformationTag"], (4, 4))
    assert np.array_equal(moved @ [2, 3, 0, 1], matrix @ [x + 8, y + 12, 0, 1])
    jet2k.decode(file, "a.png", says="PNG cannot hold the georeferencing")


def test_a_damaged_geojp2_box_does_not_cost_the_picture(jet2k):
    stream = stream_of()
    file = boxes.wrap(stream, SRGB) + boxes.box(b"uuid", GEOJP2, b"II*\0\xff\xff\xff\x7f")
    assert_pixels(jet2k.decode(file, "a.tif", says="GeoJP2"), pixels_of(stream))
