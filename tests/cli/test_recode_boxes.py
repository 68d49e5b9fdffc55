"""What recoding makes of a file's boxes."""

import io
import re
from struct import pack, unpack

import numpy as np
import pytest
import tifffile
from library.checks import failed_checks
from library.encoding import Format
from library.writer import Channel, boxes
from library.writer.boxes import box

from .encoding import decoded, facts
from .pictures import GEOJP2, WIDE_RGB, black_ink_profile, georeferenced, stream_of

SRGB = boxes.colour(boxes.SRGB)
GML = """<?xml version="1.0"?><!-- <gml:RectifiedGrid> -->
<gml:FeatureCollection><gml:RectifiedGrid dimension="2">
<gml:limits><gml:GridEnvelope><gml:low>1 1</gml:low><gml:high>{}</gml:high></gml:GridEnvelope></gml:limits>
<gml:origin><gml:Point srsName="urn:ogc:def:crs:EPSG::32631"><gml:coordinates>{}</gml:coordinates></gml:Point>
</gml:origin><gml:offsetVector> {}</gml:offsetVector><offsetVector a="b">{}
</offsetVector></gml:RectifiedGrid></gml:FeatureCollection>"""


def recode(jet2k, contents, name, *options, **expectations):
    jet2k.put("in", contents)
    jet2k("recode", "in", name, *options, **expectations)
    return (jet2k.folder / name).read_bytes()


def listed(jet2k, file):
    """(type, contents) of each box; the contents are left out for those that hold boxes or a codestream."""
    found = facts(jet2k, jet2k.put("listed", file))["boxes"]
    hollow = "jp2h", "res ", "jp2c"
    return [(b["type"], b"" if b["type"] in hollow else file[b["offset"] :][: b["size"]]) for b in found]


def in_gml_box(xml):
    root = box(b"asoc", box(b"lbl ", b"gml.root-instance"), box(b"xml ", xml.encode()))
    return box(b"asoc", box(b"lbl ", b"gml.data"), root)


def test_all_boxes_stay_in_their_places_there_and_back(jet2k):
    stream = stream_of(1)
    header = (
        boxes.icc_profile(WIDE_RGB),
        boxes.palette([[i, 255 - i, i // 2] for i in range(256)], [Channel()] * 3),
        boxes.mapping((0, 0), (0, 1), (0, 2)),
        boxes.definitions((0, 0, 3), (1, 0, 2), (2, 0, 1)),
        box(b"res ", boxes.resolution(b"resd", (30000, 254, 2), (15000, 254, 2))),
        box(b"mine", b"in the header"),
    )
    before = box(b"xml ", b"<a/>") + box(b"free") + in_gml_box(GML) + box(b"uuid", GEOJP2, b"not looked at")
    after = boxes.long_box_header(b"long", 3) + b"abc" + b"\0\0\0\0last runs to the end"
    source = boxes.preamble(stream.picture, *header) + before + box(b"jp2c", bytes(stream)) + after
    expected = listed(jet2k, source)
    classic = recode(jet2k, source, "out.jp2")
    assert listed(jet2k, classic) == [expected[0], ("ftyp", b"jp2 \0\0\0\0jp2 "), *expected[2:]]
    assert listed(jet2k, recode(jet2k, classic, "out.jph")) == expected
    assert failed_checks(classic, Format.JP2) == []


@pytest.mark.parametrize(
    ("channels", "colours", "brands", "methods"),
    [
        (3, [boxes.icc_profile(WIDE_RGB, 3)], b"jp2 jp2 ", [2]),
        (4, [boxes.icc_profile(black_ink_profile(), 3)], b"jpx jpx ", [3]),
        (4, [boxes.colour(boxes.CMYK)], b"jpx jpx ", [1]),
        (3, [box(b"colr", pack(">3B3HB", 5, 0, 0, 9, 16, 0, 128))], b"jpx jpx ", [5]),
        (3, [boxes.icc_profile(WIDE_RGB), boxes.colour(21)], b"jpx jpx jp2 ", [2, 1]),
        (3, [], b"jp2 jp2 ", [1]),
    ],
    ids=["simple profile", "lookup tables", "CMYK", "H.273", "two", "none"],
)
def test_the_colour_decides_the_classic_brand(jet2k, channels, colours, brands, methods):
    classic = recode(jet2k, boxes.wrap(stream_of(channels), *colours), "out.jp2")
    assert np.array_equal(decoded(jet2k, "out.jp2"), decoded(jet2k, "in"))
    found, is_jpx = listed(jet2k, classic), brands.startswith(b"jpx")
    assert found[1] == ("ftyp", brands[:4] + bytes(4) + brands[4:])
    assert (found[2][0] == "rreq") == is_jpx
    written = [contents for kind, contents in found if kind == "colr"]
    assert [contents[:3] for contents in written] == [bytes([method, 0, is_jpx]) for method in methods]
    assert not colours or [contents[3:] for contents in written] == [colour[11:] for colour in colours]
    assert is_jpx or failed_checks(classic, Format.JP2) == []

    back = recode(jet2k, classic, "out.jph")
    assert [kind for kind, _ in listed(jet2k, back)][:3] == ["jP  ", "ftyp", "jp2h"]
    assert set(failed_checks(back, Format.JPH)) <= {"enumCSIsValid"}  # JPH has no way to say CMYK or ROMM


def test_a_channel_type_of_jph_alone(jet2k):
    source = boxes.wrap(stream_of(2), boxes.colour(boxes.GRAY), boxes.definitions((0, 0, 1), (1, 3, 7)))
    classic = recode(jet2k, source, "out.jp2", says="left out")
    assert dict(listed(jet2k, classic))["cdef"] == pack(">7H", 2, 0, 0, 1, 1, 65535, 65535)
    assert listed(jet2k, recode(jet2k, source, "out.jph")) == listed(jet2k, source)


@pytest.mark.parametrize(("colours", "says"), [((1, 2, 3), None), ((3, 2, 1), "in which order")])
def test_unwrapping_warns_if_the_boxes_reorder_the_colours(jet2k, colours, says):
    meanings = boxes.definitions(*((channel, 0, colour) for channel, colour in enumerate(colours)))
    recode(jet2k, boxes.wrap(stream_of(3), SRGB, meanings), "out.jhc", says=says)


def test_claims_of_a_profile_go_with_the_profile(jet2k):
    def requirements(feature):
        return pack(">3BHHBHBH", 1, 0xC0, 0x80, 2, feature, 0x80, 67, 0x40, 0)

    stream = stream_of(tile_size=(32, 32))
    codestream = bytearray(recode(jet2k, bytes(stream), "out.j2k"))
    codestream[7] = 1  # profile 0, which has rules for tile-parts
    opening = box(b"ftyp", b"jpx \0\0\0\0jp2 J2P0jpx ") + box(b"rreq", requirements(3))
    source = boxes.preamble(stream.picture, SRGB).replace(box(b"ftyp", b"jph \0\0\0\0jph "), opening)
    found = dict(
        listed(jet2k, recode(jet2k, source + box(b"jp2c", codestream), "out.jp2", "--tile-parts=resolution"))
    )
    assert facts(jet2k, "out.jp2")["capabilities"] == 0
    assert (found["ftyp"], found["rreq"]) == (b"jpx \0\0\0\0jp2 jpx ", requirements(5))


@pytest.mark.parametrize("name", ["out.jph", "out.jp2"])
@pytest.mark.parametrize(
    "channels",
    [1, 2, 3, 4, 6, [Channel(12, True), Channel(5)], [Channel(), *[Channel(step=(2, 2))] * 2, Channel()]],
    ids=str,
)
def test_a_wrapped_codestream_is_the_same_picture(jet2k, channels, name):
    wrapped = recode(jet2k, bytes(stream_of(channels, origin=(3, 8))), name, "-q")
    assert failed_checks(wrapped, Format[name[-3:].upper()]) == []
    assert facts(jet2k, name)["picture"] == facts(jet2k, "in")["picture"]
    assert jet2k("decode", name, "-", "--to=raw", "-q") == jet2k("decode", "in", "-", "--to=raw", "-q")


def test_a_slide_tile_is_marked_as_ycbcr_on_request(jet2k):
    tile = bytes(stream_of([Channel(), *[Channel(step=(2, 1))] * 2]))
    recode(jet2k, tile, "rgb.jph", says="--ycbcr marks them")
    recode(jet2k, tile, "out.jph", "--ycbcr")
    assert facts(jet2k)["colour"] == "YCbCr"
    assert np.array_equal(decoded(jet2k), decoded(jet2k, "in", "--ycbcr"))
    recode(jet2k, boxes.wrap(stream_of()), "out.jph", "--ycbcr")
    assert facts(jet2k)["colour"] == "YCbCr"
    jet2k("recode", "rgb.jph", "out.jp2", "--ycbcr", code=1, says="do not say YCbCr")
    recode(jet2k, bytes(stream_of(1)), "out.jph", "--ycbcr", code=1, says="three colour channels")


@pytest.mark.parametrize("irregular", [boxes.definitions((7, 0, 1)), boxes.colour(99)], ids=["cdef", "colr"])
def test_an_irregular_box_is_copied_and_passes_verification(jet2k, irregular):
    source = boxes.wrap(stream_of(), irregular)
    assert irregular[11:] in recode(jet2k, source, "out.jp2", "--verify", says="verified: exact")
    assert "warning" in jet2k.messages


XML = box(b"xml ", b"<precious/>")


@pytest.mark.parametrize("name", ["out.jp2", "out.jph"])
@pytest.mark.parametrize(
    ("in_header", "error", "after", "kept"),
    [
        (b"", None, XML, [XML]),
        (b"", 5000, XML, [XML]),
        (b"", 0, XML[:-2], [XML[:-2]]),
        (b"", 0, XML + XML[:-2], [XML[:-2]]),
        (XML[:-2], 0, b"", [XML[:-2]]),
        (b"", 0, bytes(99), []),
        (b"", -9, b"", []),
    ],
    ids=["open length", "too long", "cut", "second cut", "cut in the header", "padding", "too short"],
)
def test_bytes_outside_the_boxes_are_kept(jet2k, name, in_header, error, after, kept):
    stream = stream_of(3)
    length = 0 if error is None else 8 + len(bytes(stream)) + error
    source = boxes.preamble(stream.picture, SRGB, in_header) + pack(">I4s", length, b"jp2c") + bytes(stream)
    result = recode(jet2k, source + after, name, "--verify", "--quiet")
    found = [contents for kind, contents in listed(jet2k, result) if kind == "uuid"]
    assert found == [b"Jp2Remnants->JP2" + stray for stray in kept]
    jet2k("decode", name, "out.ppm", "--strict", "--quiet")


def test_bytes_after_a_bare_codestream_are_kept(jet2k):
    frame = bytes(stream_of(3))
    result = recode(jet2k, frame + frame, "out.jp2", says="bytes follow")
    assert listed(jet2k, result)[-1] == ("uuid", b"Jp2Remnants->JP2" + frame)


def test_a_missing_header_box_is_made(jet2k):
    source = box(b"jP  ", b"\r\n\x87\n") + box(b"xml ", b"<a/>") + box(b"jp2c", bytes(stream_of()))
    mended = recode(jet2k, source, "out.jph")
    assert failed_checks(mended, Format.JPH) == []
    assert ("xml ", b"<a/>") in listed(jet2k, mended)


def test_boxes_with_offsets_and_further_codestreams(jet2k):
    source = boxes.wrap(stream_of(), SRGB)
    plain = recode(jet2k, source, "out.jp2")
    assert recode(jet2k, source + box(b"iptr", bytes(16)) + box(b"cidx"), "out.jp2", says="an index") == plain
    further = box(b"jp2c", bytes(stream_of(1)))
    assert recode(jet2k, source + further, "out.jp2", says="only the first codestream") == plain + further
    recode(jet2k, source + further, "out.jp2", "--reduce=1", code=1, says="cannot be reduced")
    recode(jet2k, source + box(b"ftbl", box(b"flst", bytes(16))), "out.jp2", code=1, says="ftbl box")
    recode(jet2k, source + box(b"free") * 65536, "out.jp2", code=1, says="more boxes")


def test_size_and_resolutions_are_reduced(jet2k):
    resolutions = (
        boxes.resolution(b"resc", (60000, 254, 2), (65535, 65533, 3)),
        boxes.resolution(b"resd", (72, 1, 0), (9, 1, 1)),
    )
    reduced = recode(
        jet2k, boxes.wrap(stream_of(origin=(3, 6)), SRGB, box(b"res ", *resolutions)), "out.jp2", "--reduce=2"
    )
    assert failed_checks(reduced, Format.JP2) == []
    found = dict(listed(jet2k, reduced))
    assert unpack(">II", found["ihdr"][:8]) == (9, 11)
    for kind, expected in ("resc", (150 / 0.0254, 250 * 65535 / 65533)), ("resd", (18, 22.5)):
        yn, yd, xn, xd, ye, xe = unpack(">4H2b", found[kind])
        assert (yn / yd * 10**ye, xn / xd * 10**xe) == pytest.approx(expected, rel=2**-16)


# With its origin at (3, 6), the reduced picture starts at pixel (1, 2), and each pixel covers four by four.
def reduced_with(jet2k, more, **expectations):
    source = boxes.wrap(stream_of(origin=(3, 6)), SRGB) + more
    return listed(jet2k, recode(jet2k, source, "out.jp2", "--reduce=2", **expectations))


@pytest.mark.parametrize("layout", [{}, {"byteorder": ">"}, {"bigtiff": True}], ids=str)
@pytest.mark.parametrize(("raster_type", "x", "y"), [(1, 1, 2), (2, 2.5, 3.5)], ids=["area", "point"])
def test_geojp2_stays_true(jet2k, layout, raster_type, x, y):
    def moved(tags):
        contents = reduced_with(jet2k, georeferenced(tags, raster_type, **layout)[0])[-1][1]
        with tifffile.TiffFile(io.BytesIO(contents[16:])) as tiff:
            return [np.array(tiff.pages[0].tags[code].value) for code in tags]

    scale, (i, j, _, east, north, _) = moved({33550: (10, 20, 0), 33922: (0, 0, 0, 5000, 7000, 0)})
    assert list(scale) == [40, 80, 0]
    assert (east - i * scale[0], north + j * scale[1]) == (5000 + 10 * x, 7000 - 20 * y)

    (points,) = moved({33922: (x, y, 0, 1, 2, 3, x + 8, y + 12, 0, 4, 5, 6)})
    assert list(points.flat) == [0, 0, 0, 1, 2, 3, 2, 3, 0, 4, 5, 6]

    matrix = np.array([[3, 1, 0, 5000], [2, -4, 0, 7000], [0, 0, 0, 0], [0, 0, 0, 1]])
    (changed,) = moved({34264: tuple(matrix.flat)})
    assert np.array_equal(changed.reshape(4, 4) @ [2, 3, 0, 1], matrix @ [x + 8, y + 12, 0, 1])

    (model,) = moved({50844: (0, 0, 19.5, 22.5, 1, 2, 3, 18, 22, *range(83))})
    assert list(model) == [0, 0, 4, 5, 1, 2, 3, 4.5, 5.5, *range(83)]


def test_the_gml_grid_stays_true(jet2k):
    found = reduced_with(jet2k, in_gml_box(GML.format("45 37", "1000.5,2e3", "10 1", "-2 -20")))
    # The first pixel's centre was at (2.5, 3.5), counting from the centre of the source's first.
    assert found[-1] == ("xml ", GML.format("11 9", "1018.5,1932.5", "40 4", "-8 -80").encode())
    assert [kind for kind, _ in found[-5:]] == ["asoc", "lbl ", "asoc", "lbl ", "xml "]


@pytest.mark.parametrize(
    ("more", "says"),
    [
        (in_gml_box(GML.format("45 37", "1 2", "10", "0 1")), "georeferencing"),
        (in_gml_box(GML.format("45 37", "1 2", "nan 0", "0 1")), "georeferencing"),
        (in_gml_box(re.sub("RectifiedGrid", "ReferenceableGridByArray", GML)), "georeferencing"),
        (box(b"uuid", GEOJP2, b"II*\0\xff\xff\xff\x7f"), "georeferencing"),
        (box(b"uuid", bytes.fromhex("96a9f1f1dc98402da7aed68e34451809"), b"MSIG"), "georeferencing"),
        (box(b"asoc", box(b"roid", bytes(20)), box(b"lbl ", b"a face")), "no longer be true"),
    ],
    ids=["short vector", "no number", "other grid", "broken GeoJP2", "world file", "region"],
)
def test_what_cannot_be_reduced_is_left_out_with_a_warning(jet2k, more, says):
    kept = box(b"xml ", b"<low>1 1</low>") + box(b"uuid", bytes(20))
    assert reduced_with(jet2k, more + kept, says=says)[-3:] == [
        ("jp2c", b""),
        ("xml ", b"<low>1 1</low>"),
        ("uuid", bytes(20)),
    ]
