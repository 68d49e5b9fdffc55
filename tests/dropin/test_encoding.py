"""The same settings give files of the same structure and quality, which OpenJPEG reads."""

import math

import numpy as np
import pytest
from library import openjpeg
from library.checks import assert_same, psnr
from library.generate import picture
from library.markers import Markers
from library.writer import Channel, boxes

RGB = picture((150, 110), 3)


def compress(library, arguments, source=RGB, succeeds=True):
    height, width = source.planes[0].shape
    bits = source.channels[0].bits
    (library.folder / "in.rawl").write_bytes(np.array(source.planes, "<u2" if bits > 8 else "u1").tobytes())
    files = "-i", "in.rawl", "-o", "out.j2k", "-F", f"{width},{height},{len(source.planes)},{bits},u"
    command = "opj_compress", *files, *arguments.split()
    if not succeeds:
        return library.attempt(*command)
    library.run(*command, work="encode")
    return (library.folder / "out.j2k").read_bytes()


def structure(data):
    markers = Markers(data)
    parts = [(part.tile, part.index, sorted(part.segments)) for part in markers.parts]
    guard_bits = markers.main["QCD"][0][0] >> 5
    return markers.main["SIZ"], markers.main["COD"], "TLM" in markers.main, guard_bits, parts


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "-n 3 -b 32,16 -M 63 -SOP -EPH -mct 0 -threads 2",
        "-n 4 -t 64,48 -T 3,2 -d 9,7 -TLM -PLT",
        "-c [64,32],[32,32] -n 4 -p PCRL",
        "-r 30,10,1 -p RLCP -TP R",
        "-r 30,10,1 -p LRCP -TP C -n 3",
        "-q 30,40,0 -p CPRL -TP L -n 2",
        "-s 2,2",
    ],
)
def test_lossless_files_have_the_same_structure(real, ours, arguments):
    expected, actual = compress(real, arguments), compress(ours, arguments)
    assert structure(actual) == structure(expected)
    assert_same(openjpeg.decode(actual), RGB.planes)


@pytest.mark.parametrize(
    "arguments", ["-r 10", "-I -r 10", "-I -r 40,20,10 -t 80,64 -n 4", "-I", "-I -r 1.2"]
)
def test_rates_give_the_same_size_and_quality(real, ours, arguments):
    expected, actual = compress(real, arguments), compress(ours, arguments)
    assert structure(actual) == structure(expected)
    assert len(actual) == pytest.approx(len(expected), rel=0.03)
    for layers in range(1, arguments.count(",") // 2 * 2 + 2):
        theirs, own = (psnr(openjpeg.decode(data, layers=layers), RGB) for data in (expected, actual))
        assert own > theirs - 0.3


@pytest.mark.parametrize("wavelet", ["", "-I"])
def test_psnr_layers(ours, wavelet):
    data = compress(ours, f"-q 30,36,42 {wavelet}")
    for layers, target in enumerate([30, 36, 42], 1):
        assert psnr(openjpeg.decode(data, layers=layers), RGB) == pytest.approx(target + 0.25, abs=0.3)


def test_a_rate_beyond_the_headers_still_gives_a_picture(real, ours):
    source = picture((32, 32), 3)
    theirs, own = (psnr(openjpeg.decode(compress(one, "-r 100", source)), source) for one in (real, ours))
    assert math.inf > own > theirs - 0.3


@pytest.mark.parametrize("arguments", ["-cinema2K 24", "-cinema2K 48", "-cinema4K"])
def test_cinema(real, ours, arguments):
    source = picture((256, 128), [Channel(12)] * 3)
    expected, actual = (compress(library, arguments, source) for library in (real, ours))
    assert structure(actual)[:3] == structure(expected)[:3]
    assert len(Markers(actual).parts) == len(Markers(expected).parts)
    assert psnr(openjpeg.decode(actual), source) > 70


def test_comment_and_guard_bits(ours):
    markers = Markers(compress(ours, "-C hello -GuardBits 4"))
    assert markers.main["COM"] == [b"\0\1hello"]
    assert markers.main["QCD"][0][0] >> 5 == 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-POC T1=0,0,1,6,3,CPRL", "POC"),
        ("-ROI c=0,U=3", "ROI"),
        ("-IMF 2K", "profile 0x400"),
        ("-cinema2K 24", "12-bit"),
        ("-GuardBits 0", "GUARD_BITS"),
    ],
)
def test_refusals_name_the_cause(ours, arguments, cause):
    result = compress(ours, arguments, succeeds=False)
    assert result.returncode == 1
    assert any("jet2k" in line and cause in line for line in result.stdout.splitlines())


CHANNELS = [
    [Channel()] * 3,
    [Channel(5, True), Channel(step=(2, 2)), Channel(12, True), Channel(16), Channel(20)],
]


@pytest.mark.parametrize("steps", ["header start tiles finish", "header decode start encode finish"])
@pytest.mark.parametrize("channels", CHANNELS, ids=["alike", "mixed"])
def test_tiles_and_images_of_any_components(take_steps, classic, ours, channels, steps):
    source = picture((90, 70), channels, origin=(9, 7), tile_size=(40, 33), tile_origin=(3, 2))
    take_steps(ours, classic(source), steps)
    assert_same(openjpeg.decode((ours.folder / "copy").read_bytes()), source.planes)


PRINTER_PROFILE = bytes(12) + b"prtrRGB Lab " + bytes(range(200))
COLOURS = {
    "profile": (3, boxes.icc_profile(PRINTER_PROFILE)),
    "cmyk": (4, boxes.colour(boxes.CMYK)),
    "sycc": (3, boxes.colour(boxes.SYCC)),
    "alpha": (2, boxes.colour(boxes.GRAY), boxes.definitions((0, 0, 1), (1, 1, 0))),
    "bands": (5, boxes.colour(boxes.GRAY)),
}


@pytest.mark.parametrize("name", COLOURS)
def test_colour_comes_back_through_openjpeg(take_steps, real, ours, name):
    count, *header = COLOURS[name]
    source = picture((45, 37), count)
    codestream = openjpeg.encode(source.planes, "-n 2 -mct 0")
    data = boxes.preamble(source, *header, brand=b"jp2 ") + boxes.box(b"jp2c", codestream)
    original = take_steps(ours, data, "header decode start encode finish")
    copy = take_steps(real, (ours.folder / "copy").read_bytes(), "header decode")
    assert copy.stdout == original.stdout
    assert np.array_equal(copy.samples, original.samples)


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ("start write=1,256", "0 is next"),
        ("start write=4,256", "no tile 4"),
        ("start write=0,255", "needs 256 bytes"),
        ("start write=0,256 write=1,256 finish", "16 of the picture's 32 rows"),
        ("start finish", "nothing has been encoded"),
        ("start encode", "no samples"),
        ("decode start=100 encode", "write"),
    ],
)
def test_calls_that_cannot_make_a_file_fail(take_steps, classic, ours, steps, cause):
    data = classic(picture((32, 32), tile_size=(16, 16)))
    assert cause in take_steps(ours, data, f"header {steps}", succeeds=False).stderr
