"""JPEG to JPEG 2000: the same planes, marked so that they make the same picture."""

import io
import time

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from . import jpeg, openjpeg
from .api import Colour, Status, View, Warn, ffi
from .checks import assert_exact, assert_near, assert_same, failed_checks, refused
from .encoding import BARE, BOXED, Buffered, CalledBack, Format, OnDevice
from .gpu import Backend
from .jpeg import APP0, COM, cjpeg, djpeg, edited, segment
from .markers import Markers
from .recoding import recode, recode_batch, recode_reported
from .test_batches import thumbnail
from .test_encode_boxes import SRGB, XMP, box_contents, for_device, with_lookup_table
from .test_jpeg import KINDS, SAMPLINGS, open_or_skip

CMYK_PROFILE = for_device(SRGB, b"prtr", b"CMYK")


def planes(context, data, **options):
    return context.decode(data, view=View.COMPONENTS, **options).planes


def cmyk(space):
    inks = jpeg.picture(channels=4)
    inks[:16, :16], inks[16:32, :16] = (0, 0, 255, 0), (255, 255, 0, 0)  # both ends of the chroma
    return jpeg.adobe_cmyk(inks, space)


@pytest.mark.parametrize("kind", KINDS)
def test_the_planes_are_kept(context, read_back, kind):
    for data in cjpeg(kind), cjpeg(kind, 1, 1), cjpeg(kind, 200, 411):
        for format in BOXED:
            assert_same(read_back(recode(context, data, format=format)), planes(context, data), format)


@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_openjpeg_finds_the_planes_that_libjpeg_does(context, sampling):
    data = cjpeg(f"-rgb -sample {sampling}")
    with context.open(data) as image:
        steps = [(channel.step_x, channel.step_y) for channel in image.channels(view=View.COMPONENTS)]
    expected = [plane[::y, ::x] for plane, (x, y) in zip(djpeg(data, "-nosmooth"), steps, strict=True)]
    assert_same(openjpeg.decode(recode(context, data)), expected)


@pytest.mark.parametrize("format", BOXED)
@pytest.mark.parametrize(
    ("kind", "colour", "transform", "centres"),
    [
        ("-grayscale", Colour.GRAY, 0, None),
        ("-rgb", Colour.RGB, 1, None),
        ("-rgb -sample 2x1", Colour.RGB, 0, "4000 0000"),
        ("-sample 1x1", Colour.YCBCR, 0, None),
        ("-sample 2x2", Colour.YCBCR, 0, "4000 4000"),
        ("-sample 4x1", Colour.YCBCR, 0, "6000 0000"),
    ],
)
def test_the_picture_is_the_same(context, format, kind, colour, transform, centres):
    """JPEG 2000's chroma is repeated, and two conversions may round apart."""
    recoded = recode_reported(context, cjpeg(kind), format=format)
    assert (recoded.warnings, failed_checks(recoded.data, format)) == (0, [])
    markers = Markers(recoded.data)
    assert markers.transform == transform
    assert markers.main.get("CRG") == (centres and [bytes(4) + bytes.fromhex(centres) * 2])
    with context.open(recoded.data) as image:
        assert image.info.colour == colour
        assert_near(image.decode().planes, djpeg(cjpeg(kind), "-nosmooth"), int(colour == Colour.YCBCR))


def test_unmarked_components_are_rgb_unless_the_caller_knows_better(context):
    data = edited(cjpeg("-sample 1x1"), remove=[APP0])
    data = data.replace(b"\x01\x11\x00\x02\x11\x01\x03", b"\x07\x11\x00\x02\x11\x01\x03", 1)
    data = data.replace(b"\xda\x00\x0c\x03\x01", b"\xda\x00\x0c\x03\x07", 1)
    assert_exact(context.decode(recode(context, data)), planes(context, data))
    assert_near(context.decode(recode(context, data, ycbcr=True)).planes, djpeg(cjpeg("-sample 1x1")), 1)
    with refused(Status.ERROR_ARGUMENT, "three components"):
        recode(context, cjpeg("-grayscale"), ycbcr=True)


@pytest.mark.parametrize("format", BOXED)
def test_cmyk_is_stored_as_ink(context, format):
    data = cmyk("CMYK")
    recoded = recode(context, data, format=format)
    assert_exact(context.decode(recoded), context.decode(data).planes)
    assert_same(openjpeg.decode(recoded), jpeg.planes_of(np.array(Image.open(io.BytesIO(data)))))
    unmarked = edited(data, remove=[APP0 + 14])
    assert_exact(context.decode(recode(context, unmarked, format=format)), context.decode(unmarked).planes)


@pytest.mark.parametrize("format", BOXED)
def test_ycck_keeps_its_planes_and_its_picture(context, read_back, format):
    assert planes(context, cmyk("YCCK"))[1].min() == 0  # which has no negative in eight bits
    assert_same(read_back(recode(context, cmyk("YCCK"), format=format)), planes(context, cmyk("YCCK")))
    whole_chroma = jpeg.adobe_cmyk(jpeg.picture(channels=4), "CMYK")
    data = edited(whole_chroma, [segment(APP0 + 14, b"Adobe\0\x64\0\0\0\0\2")], [APP0 + 14])
    assert_near(context.decode(recode(context, data, format=format)).planes, context.decode(data).planes, 1)


@pytest.mark.parametrize("format", BOXED)
@pytest.mark.parametrize(
    ("make", "profile", "colour", "methods"),
    [
        (lambda: cjpeg(), SRGB, Colour.YCBCR, [1, 2]),
        (lambda: cjpeg(), with_lookup_table(SRGB), Colour.YCBCR, [1, 3]),
        (lambda: cjpeg("-rgb"), SRGB, Colour.RGB, [2]),
        (lambda: cmyk("CMYK"), CMYK_PROFILE, Colour.CMYK, [3]),
        (lambda: cmyk("YCCK"), CMYK_PROFILE, Colour.CMYK, [1, 3]),
    ],
    ids=["ycbcr", "lookup", "rgb", "cmyk", "ycck"],
)
def test_the_profile_is_kept(context, format, make, profile, colour, methods):
    recoded = recode_reported(context, edited(make(), jpeg.profile_segments(profile, 300)), format=format)
    assert recoded.warnings == 0
    expected = context.decode(recode(context, make())).planes
    for data in recoded.data, *(recode(context, recoded.data, format=other) for other in BOXED):
        with context.open(data) as image:
            assert ffi.buffer(image.info.icc_profile, image.info.icc_profile_size)[:] == profile
            assert image.info.colour == colour and image.shape().icc_applies
            assert [box[0] for box in box_contents(image, data, b"colr")] == methods
            assert_exact(image.decode(), expected)
    if 3 not in methods:
        assert failed_checks(recoded.data, format) == []


def test_metadata_is_kept(context):
    exif = b"MM\0*\0\0\0\x08\0\0"
    segments = [
        segment(APP0, b"JFIF\0\1\1\1\x01\x2c\x00\x96\0\0"),
        segment(APP0 + 1, b"Exif\0\0" + exif),
        segment(APP0 + 1, b"http://ns.adobe.com/xap/1.0/\0" + XMP[16:]),
        *(segment(APP0 + 13, b"Photoshop 3.0\0" + part) for part in (b"8BIM one", b" two")),
        *(segment(COM, text) for text in (b"first\0", b"", b"second")),
    ]
    data = edited(cjpeg(), segments, [APP0])
    for reduce, comment, text in (0, None, b"first\nsecond"), (1, b"mine", b"first\nsecond\nmine"):
        recoded = recode_reported(context, data, reduce=reduce, comment=comment)
        assert recoded.warnings == 0 and Markers(recoded.data).main["COM"] == [b"\0\1" + text]
        with context.open(recoded.data) as image:
            resolution = image.info.pixels_per_metre_x, image.info.pixels_per_metre_y
            assert resolution == pytest.approx(np.array([300, 150]) / 0.0254 / 2**reduce)
            assert box_contents(image, recoded.data, b"uuid") == [
                b"JpgTiffExif->JP2" + exif,
                XMP,
                bytes.fromhex("2c4c0100850440b9a03e562148d6dfeb") + b"8BIM one two",
            ]


def remnants_of(context, data, **options):
    recoded = recode_reported(context, data, **options)
    assert not recoded.warnings & Warn.METADATA_LEFT_OUT
    with context.open(recoded.data) as image:
        boxes = box_contents(image, recoded.data, b"uuid")
    return [box[16:] for box in boxes if box[:16] == b"JpgRemnants->JP2"]


@pytest.mark.parametrize(
    "added",
    [
        [segment(APP0 + 5, b"private"), segment(APP0 + 11, bytes(range(256)) * 200)],
        [segment(APP0 + 1, b"http://ns.adobe.com/xmp/extension/\0more")],
        [segment(COM, b"a\0b")],
        [segment(APP0, b"JFIF\0\1\1\0\0\2\0\1\0\0")],
        [segment(APP0, b"JFIF\0\1\1\0\0\1\0\1\1\1rgb")],
        jpeg.profile_segments(SRGB, 999),
    ],
    ids=["private", "long XMP", "binary comment", "wide pixels", "thumbnail", "unfitting profile"],
)
def test_segments_without_a_place_of_their_own_are_kept(context, added):
    data = edited(cjpeg("-grayscale"), added)
    assert remnants_of(context, data) == remnants_of(context, data, quality=50) == [b"".join(added)]
    for options in {"format": Format.JHC}, {"size": 2000}:
        assert recode_reported(context, data, **options).warnings == Warn.METADATA_LEFT_OUT


@pytest.mark.parametrize("kind", ["", "-progressive", "-restart 1", "-arithmetic"])
def test_what_follows_the_scans_is_kept(context, kind):
    exif, late = segment(APP0 + 1, b"Exif\0\0" + jpeg.EOI), segment(COM, b"late") + segment(APP0 + 3, b"too")
    data, tail = edited(cjpeg(kind), [exif]), cjpeg("-grayscale") + b"ftypmp42"
    assert remnants_of(context, data) == remnants_of(context, data[:-40]) == []
    assert remnants_of(context, data + tail) == [jpeg.EOI + tail]
    assert remnants_of(context, edited(data[:-2] + late + jpeg.EOI, [exif])) == [exif + late]


@pytest.mark.parametrize("format", BARE)
def test_a_bare_codestream_says_what_it_cannot_hold(context, format):
    for data, warnings in [
        (cjpeg("-grayscale"), 0),
        (cjpeg("-rgb"), 0),
        (cjpeg("-sample 1x1"), Warn.COLOUR_UNMARKED),
        (cjpeg(), Warn.COLOUR_UNMARKED),
        (cmyk("CMYK"), Warn.COLOUR_UNMARKED),
        (edited(cjpeg("-rgb"), jpeg.profile_segments(SRGB, 999)), Warn.METADATA_LEFT_OUT),
    ]:
        assert recode_reported(context, data, format=format).warnings == warnings
    with refused(Status.ERROR_ARGUMENT, "YCCK"):
        recode(context, cmyk("YCCK"), format=format)


def test_reductions(context, read_back):
    for kind in "", "-sample 2x1 -progressive":
        for reduce in 1, 2, 3:
            found = read_back(recode(context, cjpeg(kind), reduce=reduce))
            assert_same(found, planes(context, cjpeg(kind), reduce=reduce))
    for reduce in 4, 99:
        with refused(Status.ERROR_ARGUMENT, "the limit is 3"):
            recode(context, cjpeg(), reduce=reduce)


def test_quality_weighs_ycbcr_as_it_does_the_transform_s_results(context):
    ycbcr, rgb = (Markers(recode(context, cjpeg(kind), quality=60)) for kind in ("-sample 1x1", "-rgb"))
    assert (ycbcr.transform, rgb.transform) == (0, 1) and len(rgb.main["QCC"]) == 2
    assert [steps[2:] for steps in ycbcr.main["QCC"]] == [steps[2:] for steps in rgb.main["QCC"]]


@pytest.mark.parametrize("format", BOXED)
def test_options_are_those_of_any_picture(context, read_back, format):
    data = cjpeg("", 200, 411)
    assert 4000 < len(recode(context, data, format=format, size=5000)) <= 5000
    found = read_back(recode(context, data, format=format, psnr=40))
    errors = np.concatenate(
        [np.subtract(*pair, dtype=float).ravel() for pair in zip(found, planes(context, data), strict=True)]
    )
    assert 40 <= 10 * np.log10(255**2 / np.mean(errors**2)) < 41
    tiled = recode(context, data, CalledBack(), format=format, tile=(67, 50))
    assert Markers(tiled).tile == (67, 50)
    assert_same(read_back(tiled), planes(context, data))
    with refused(Status.ERROR_ARGUMENT, "quality of 101"):
        recode(context, data, format=format, quality=101)
    with refused(Status.ERROR_ARGUMENT, "too small"):
        recode(context, data, Buffered(100), format=format)


@pytest.mark.parametrize("kind", ["", "-progressive"])
def test_a_damaged_file_gives_a_sound_one(context, read_back, kind):
    data = cjpeg(kind)[:-700]
    recoded = recode_reported(context, data)
    assert recoded.status == Status.PARTIAL and "cut short" in recoded.message
    assert_same(read_back(recoded.data), planes(context, data))
    with refused(Status.ERROR_DAMAGED, "refusing"):
        recode(context, jpeg.with_size(data, 60000, 60000))
    with refused(Status.ERROR_IO):
        recode(context, jpeg.Callback(cjpeg(kind, 900, 900), 100_000))


def test_memory_follows_the_width(new_context):
    data = cjpeg("-quality 30", 512, 16000)
    with new_context(threads=1, memory_limit=6 << 20) as small:
        assert small.decode(recode(small, data, CalledBack()), view=View.COMPONENTS).shape.size > 11 << 20


def test_the_profile_counts_no_time_twice(new_context):
    data = cjpeg("", 900, 900)
    with new_context(threads=1, profile=True) as context:
        start = time.monotonic()
        recode(context, data, format=Format.JP2)
        elapsed, figures = (time.monotonic() - start) * 1e6, context.take_profile()
    assert figures["callback_us"] == 0 < min(figures["jpeg_us"], figures["classic_tier1_us"])
    assert max(figures["total_us"], figures["wall_total_us"]) <= elapsed


@pytest.mark.parametrize(
    ("channels", "bits", "lossless"), [(3, 12, False), (4, 12, False), (1, 16, True), (3, 5, True)]
)
def test_deep_and_lossless_files(context, read_back, channels, bits, lossless):
    spaces = {"colorspace": "CMYK", "outcolorspace": "CMYK"} if channels == 4 else {}
    pixels = jpeg.picture(channels=channels, bits=bits)
    data = bytes(imagecodecs.jpeg8_encode(pixels, lossless=lossless, bitspersample=bits, **spaces))
    with open_or_skip(context, data, "lossless" if lossless else "12-bit") as image:
        expected = image.decode(view=View.PICTURE if spaces else View.COMPONENTS).planes
        assert_same(read_back(recode(context, image)), expected)


def mixed_requests():
    files = [cjpeg(), thumbnail(3), cmyk("CMYK"), b"\xff\xd8\xff", cjpeg()[:-700], thumbnail(0), cmyk("YCCK")]
    return [(data, {}) for data in files] + [
        (cjpeg("-rgb"), {"format": Format.JP2, "quality": 70, "reduce": 1})
    ]


def test_a_batch_gives_what_single_calls_do(contexts):
    requests = mixed_requests() * 3
    status, results = recode_batch(contexts[-1], requests)
    assert status == Status.ERROR_DAMAGED
    assert results == [recode_batch(contexts[0], [request])[1][0] for request in requests]
    assert [result.status for result in results[:5]] == [0, 0, 0, Status.ERROR_DAMAGED, Status.PARTIAL]


def test_a_gpu_gives_the_same_files(gpu):
    requests = mixed_requests()
    expected = recode_batch(gpu, requests)
    named = [
        (data, {**options, "backend": gpu.backend * data.startswith(jpeg.SOI)}) for data, options in requests
    ]
    assert recode_batch(gpu, named) == expected
    for backend in Backend.AUTO, Backend.CPU:
        output = OnDevice(gpu, 20000)
        with output.buffer:
            assert recode(gpu, cjpeg(), output, backend=backend) == expected[1][0].data


def test_a_batch_shares_its_launches(new_cuda, standin):
    with new_cuda(threads=1) as gpu:
        launches = []
        for count in 1, 1, 6:
            before = standin["launches"]
            assert recode_batch(gpu, [(cjpeg("", 32, 32), {"backend": Backend.CUDA})] * count)[0] == Status.OK
            launches.append(standin["launches"] - before)
        assert launches[2] == launches[1] > 0


def test_real_files(context, read_back, data_folder):
    paths = sorted((data_folder / "images" / "jpeg").glob("*.jpg"))
    _, results = recode_batch(context, [(path, {}) for path in paths])
    assert paths
    for path, result in zip(paths, results, strict=True):
        assert_same(read_back(result.data), planes(context, path), path)
