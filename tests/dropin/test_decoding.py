"""One program makes the same decoding calls on both libraries."""

import subprocess
from struct import pack

import numpy as np
import pytest
from library import openjpeg
from library.generate import picture
from library.shapes import blank
from library.writer import Channel, Coding, Stream, Style, boxes

RGB = picture((150, 110), 3)
TILED = "-t 64,48 -T 3,2 -d 16,8 -n 4 -r 20,8,1 -SOP -EPH -c [32,32] -p RPCL"


@pytest.fixture
def compare(take_steps, real, ours):
    def on_both(data, steps, peak=0):
        expected, actual = take_steps(real, data, steps), take_steps(ours, data, steps)
        assert actual.stdout == expected.stdout
        assert actual.samples.size == expected.samples.size > 0
        assert np.abs(actual.samples - expected.samples).max() <= peak
        return actual

    return on_both


@pytest.fixture(scope="module")
def tiled():
    return openjpeg.encode(RGB.planes, TILED)


def flat(planes):
    return np.concatenate([plane.ravel() for plane in planes])


def test_it_exports_what_openjpeg_does(dropin_folder):
    def exports(path):
        return subprocess.check_output(["nm", "--dynamic", "--defined-only", "--just-symbols", path]).split()

    folder = subprocess.check_output(["pkg-config", "--variable=libdir", "libopenjp2"], text=True).strip()
    assert exports(dropin_folder / "libopenjp2.so.7") == exports(f"{folder}/libopenjp2.so.7")


@pytest.mark.parametrize(
    "steps",
    [
        "header coding decode end",
        "length=4294967295 header decode",
        "seekable threads=2 header decode end",
        "seekable reduce=2 layers=2 header decode",
        "seekable header factor=1 decode",
        "seekable threads=2 reduce=1 header area=21,30,131,77 decode",
        "seekable header area=0,0,40,999 decode",
        "seekable header area=0,0,0,0 decode",
        "seekable header tile=7 tile=0 tile=7",
        "seekable header components=2,0 decode",
        "seekable header components=0,1,2 area=20,20,90,60 decode",
        "header tiles end",
        "seekable reduce=3 header area=70,10,140,60 tiles",
    ],
)
def test_the_same_calls_give_the_same(compare, tiled, steps):
    compare(tiled, steps)


def test_one_tile_gives_window_after_window(compare):
    lossy = openjpeg.encode(RGB.planes, "-I -r 10")
    compare(lossy, "seekable header coding area=0,0,64,64 decode area=64,0,150,110 decode", peak=1)


@pytest.mark.parametrize("steps", ["header decode", "header tiles", "header factor=1 area=5,3,31,22 decode"])
@pytest.mark.parametrize(
    "channels",
    [
        [Channel(), Channel(step=(2, 2)), Channel(step=(2, 1))],
        [Channel(12, True)],
        [Channel(5, True), Channel(1), Channel(16), Channel(20)],
    ],
)
def test_depths_and_subsampling(compare, classic, channels, steps):
    compare(classic(picture((45, 37), channels, origin=(3, 1))), steps)


PALETTE = boxes.palette([(i, 255 - i, 9 * i) for i in range(200)], [Channel(), Channel(), Channel(12)])
MAPPING = boxes.mapping((0, 0), (0, 1), (0, 2))
BOXES = {
    "palette": (1, boxes.colour(boxes.SRGB), PALETTE, MAPPING),
    "rotated": (3, boxes.colour(boxes.SYCC), boxes.definitions((0, 0, 2), (1, 0, 3), (2, 0, 1))),
    "alpha": (2, boxes.colour(boxes.GRAY), boxes.definitions((0, 0, 1), (1, 2, 0))),
    "alpha first": (2, boxes.colour(boxes.GRAY), boxes.definitions((1, 0, 1), (0, 1, 0))),
    "cmyk": (4, boxes.colour(boxes.CMYK)),
    "lab": (3, boxes.colour(boxes.LAB)),
    "lab with ranges": (3, boxes.colour(boxes.LAB, pack(">7I", 100, 0, 255, 128, 200, 96, 0x443530))),
    "profile": (3, boxes.icc_profile(bytes(range(200)))),
    "second colour": (3, boxes.icc_profile(bytes(200), method=3), boxes.colour(24)),
}


@pytest.mark.parametrize("steps", ["header decode", "header tile=0", "flags=1 header decode"])
@pytest.mark.parametrize("name", BOXES)
def test_boxes(compare, name, steps):
    count, *header = BOXES[name]
    source = picture((45, 37), count)
    preamble = boxes.preamble(source, *header, brand=b"jp2 ")
    compare(preamble + boxes.box(b"jp2c", openjpeg.encode(source.planes, "-n 3")), "seekable " + steps)


def test_ht_that_openjpeg_refuses(take_steps, real, ours):
    stream = Stream(picture((45, 37), 3), Style(Coding(placeholders=True), layers=3))
    take_steps(real, bytes(stream), "header decode", succeeds=False)
    assert np.array_equal(take_steps(ours, bytes(stream), "header decode").samples, flat(stream.expected()))


@pytest.mark.parametrize("threads", [1, 2])
def test_a_window_reads_a_small_part(take_steps, ours, threads):
    source = picture((512, 512), 1, "noise")
    data = openjpeg.encode(source.planes, "-t 128,128")
    result = take_steps(ours, data, f"seekable threads={threads} header area=300,300,340,340 decode bytes")
    assert np.array_equal(result.samples, source.planes[0][300:340, 300:340].ravel())
    assert int(result.stdout.split()[-1]) < len(data) / 3


@pytest.mark.parametrize("stream", ["", "seekable", "seekable threads=2 length={}"])
def test_a_file_cut_short(take_steps, compare, real, ours, tiled, stream):
    cut, stream = tiled[: len(tiled) * 2 // 3], stream.format(len(tiled))
    take_steps(real, cut, f"{stream} header decode", succeeds=False)
    assert "the data ends" in take_steps(ours, cut, f"{stream} header decode", succeeds=False).stderr
    whole = take_steps(ours, tiled, "header decode").samples.reshape(3, 110, 150)
    lenient = take_steps(ours, cut, f"{stream} strict=0 header decode")
    assert "warning: jet2k: the data ends" in lenient.stderr
    assert np.array_equal(lenient.samples.reshape(whole.shape)[:, :40], whole[:, :40])
    compare(cut, f"{stream} seekable header tile=0")


def test_a_missing_tile_is_damage(take_steps, compare, ours, tiled):
    lacking = tiled[: tiled.rindex(b"\xff\x90\x00\x0a")] + b"\xff\xd9"
    assert "tile 8" in take_steps(ours, lacking, "seekable header tile=8", succeeds=False).stderr
    compare(lacking, "seekable header tile=1")


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ("reduce=4 header", "3 wavelet levels"),
        ("header factor=4", "3 wavelet levels"),
        ("header area=500,0,600,20", "outside the picture"),
        ("header area=-1,0,60,20", "negative"),
        ("header components=3", "no component 3"),
        ("header components=1,1", "twice"),
        ("header tile=9", "no tile 9"),
    ],
)
def test_refusals(take_steps, real, ours, tiled, steps, cause):
    expected, actual = (take_steps(library, tiled, steps, succeeds=False) for library in (real, ours))
    assert actual.stdout == expected.stdout
    assert cause in actual.stderr


@pytest.mark.parametrize("steps", ["decode", "tiles"])
def test_a_file_that_a_shorter_one_with_more_components_replaces(take_steps, ours, steps):
    (ours.folder / "rewritten").write_bytes(blank((150, 110), components=9))
    old = openjpeg.encode(RGB.planes)
    result = take_steps(ours, old, f"seekable strict=0 header rewrite {steps}", succeeds=False)
    assert "the file has changed" in result.stderr
