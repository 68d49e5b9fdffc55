"""Files for reading.c, which fails each allocation, thread start, read and write of each exercise in turn."""

import subprocess

import numpy as np
import pytest
from cli.encoding import noise, pnm_of, scene
from cli.pictures import WIDE_RGB, georeferenced
from library import jpeg
from library.generate import picture
from library.writer import Channel, Coding, Stream, Style, boxes

SIZE = 40, 28
TILED = picture(SIZE, 3, tile_size=(24, 28))


def stream(source=None, style=None, **layout):
    return Stream(source or picture(SIZE, 3), style or Style(Coding(levels=1), transform=True), **layout)


def with_boxes():
    indices = stream(picture(SIZE, [Channel(4)]), Style())
    palette = boxes.palette(np.arange(48).reshape(16, 3), [Channel()] * 3)
    order = boxes.mapping((0, 0), (0, 1), (0, 2)), boxes.definitions((0, 0, 3), (1, 0, 2), (2, 0, 1))
    resolution = boxes.box(b"res ", boxes.resolution(b"resc", (3, 1, 3), (3, 1, 3)))
    after = georeferenced({33550: (2, 2, 0), 33922: (0, 0, 0, 5, 5, 0)}, 1)[0] + boxes.box(
        b"xml ", bytes(5000)
    )
    return boxes.wrap(indices, boxes.icc_profile(WIDE_RGB), palette, *order, resolution) + after


def encoded(arguments, pixels=None):
    def encode(program):
        command = program, "encode", "-", "-", *arguments.split()
        return subprocess.check_output(command, input=pnm_of(scene(SIZE) if pixels is None else pixels))

    return encode


def cut(make):
    def shortened(program):
        data = bytes(make(program))
        return data[: len(data) * 3 // 4]

    return shortened


JPEG_METADATA = [
    *jpeg.profile_segments(WIDE_RGB, 200),
    jpeg.segment(jpeg.APP0 + 1, b"http://ns.adobe.com/xap/1.0/\0<x/>"),
    jpeg.segment(jpeg.APP0 + 9, b"a maker's own"),
    jpeg.segment(jpeg.COM, b"a comment"),
]
LAYERED = encoded("--to jp2 --levels 2 --ratio 8,3")
CASES = {
    "ht": (
        lambda _: stream(),
        "inspect first_decode window rows batch tensor to_ht to_classic cuda to_cuda cuda_rows",
    ),
    "first use of a device": (lambda _: stream(), "first_cuda"),
    "classic": (LAYERED, "decode batch to_ht to_layered_ht to_classic recode_batch cuda"),
    "classic cut short": (cut(LAYERED), "decode to_ht to_classic cuda"),
    "refined": (
        lambda _: stream(
            style=Style(Coding(levels=1, refined=True, precision=9, roi=True, placeholders=True), layers=2)
        ),
        "decode to_classic to_layered_classic",
    ),
    "palette": (lambda _: with_boxes(), "inspect decode rows to_smaller cuda"),
    "4:2:0": (
        lambda _: boxes.wrap(
            stream(
                picture(SIZE, [Channel(), *[Channel(step=(2, 2))] * 2], tile_size=(24, 28)),
                Style(Coding(levels=1)),
            ),
            boxes.colour(boxes.SYCC),
        ),
        "decode rows",
    ),
    "lengths": (
        lambda _: stream(TILED, Style(Coding(levels=1), parts=2, layers=2), lengths="TLM PLT"),
        "inspect window batch to_ht",
    ),
    "PPM": (lambda _: stream(TILED, packed="PPM"), "decode to_ht"),
    "PPT and POC": (
        lambda _: stream(
            TILED,
            Style(Coding(levels=1), changes=((0, 0, 1, 1, 3, "RPCL"), (0, 0, 1, 2, 3, "CPRL"))),
            packed="PPT",
        ),
        "decode to_ht",
    ),
    "large and cut short": (cut(encoded("--to jph", noise(size=(512, 512)))), "long_rows to_spilled_ht"),
    "JPEG": (
        lambda _: jpeg.edited(jpeg.cjpeg("", *SIZE), JPEG_METADATA),
        "inspect decode window rows batch to_ht recode_batch",
    ),
    "progressive JPEG cut short": (cut(lambda _: jpeg.cjpeg("-progressive", *SIZE)), "decode to_ht"),
}


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=pytest.mark.unsanitized) if "device" in name else name for name in CASES],
)
def test_each_fault_in_turn(build_folder, tmp_path, leak_checking, name):
    make, exercises = CASES[name]
    (tmp_path / "file").write_bytes(bytes(make(build_folder / "cli" / "jet2k")))
    command = build_folder / "tests" / "faults" / "faults_reading", tmp_path / "file", *exercises.split()
    result = subprocess.run(
        command,
        env=leak_checking | {"JET2K_GPU_BLOCKS": "cpu" if "cut short" in name else "device"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    print(result.stdout)
    assert result.returncode == 0
