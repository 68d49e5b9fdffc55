"""Usage: python -m fuzzing.seeds LIBRARY FOLDER

Writes a folder of inputs for each fuzzer. Our encoder makes the files, and the tests' own writer adds the
syntax that it never writes.
"""

import random
import sys
from pathlib import Path

from cli.pictures import WIDE_RGB, georeferenced
from cli.test_recode_boxes import GML, in_gml_box
from library import generate, jpeg
from library.api import Context, ffi
from library.encoding import Format, encode, is_ht
from library.generate_options import random_job
from library.recoding import recode
from library.test_jpeg_headers import exif
from library.writer import Channel, Stream, boxes

CHOICE_BYTES = 128
LARGEST_FILE = 6000
RESOLUTION = boxes.resolution(b"resc", (3, 1, 2), (7, 2, 1))


def encoded_files(context):
    for seed in range(70):
        job, _ = random_job(context, seed)
        data = job.encode(context)
        yield data
        if not is_ht(job.options.format) and not job.options.region_of_interest.width:
            yield recode(context, data, format=Format.JHC, keep_layers=seed % 2)
    # Enough blocks of the usual shapes to fill lanes.
    for format in Format.JHC, Format.J2K:
        for block in (64, 64), (32, 32), (128, 16), (8, 8):
            yield encode(context, generate.picture((260, 130)), format=format, block=block, size=1200)
            flat = generate.picture((140, 70), [Channel(1)] * 3, "sparse")
            yield encode(context, flat, format=format, block=block, levels=2)
    for block in (64, 64), (16, 16):
        classic = encode(context, generate.picture((130, 100), 3), format=Format.J2K, block=block, size=2500)
        yield recode(context, classic, format=Format.JHC)


def written_files():
    for seed in range(30):
        features = {name: seed % n == 0 for name, n in (("roi", 5), ("placeholders", 3), ("refined", 2))}
        precision = 12 if seed % 4 == 1 else None
        yield bytes(
            generate.random_stream(seed, (19, 14), precision=precision, sets=1 + seed % 2, **features)
        )


def boxed_files():
    def wrapped(channels, *header):
        return boxes.wrap(Stream(generate.picture((11, 9), channels, origin=(3, 2))), *header)

    srgb = boxes.colour(boxes.SRGB)
    yield wrapped([Channel(), *[Channel(step=(2, 2))] * 2], boxes.colour(boxes.SYCC))
    yield wrapped([Channel(12)] * 5, boxes.colour(boxes.CMYK))
    yield wrapped(3, boxes.colour(boxes.LAB))
    yield wrapped(3, boxes.icc_profile(WIDE_RGB))
    yield wrapped(4, srgb, boxes.definitions((3, 0, 1), (1, 0, 2), (2, 0, 3), (0, 2, 0)))
    yield wrapped(1, boxes.colour(boxes.GRAY), boxes.box(b"res ", RESOLUTION))
    palette = boxes.palette([(1, 2, 3)] * 4, [Channel(5), Channel(), Channel(17)])
    yield wrapped([Channel(2), Channel()], srgb, palette, boxes.mapping((0, 0), (0, 1), (0, 2), (1, None)))
    yield wrapped(3, srgb) + in_gml_box(GML.format("11 9", "1000.5,2e3", "10 1", "-2 -20"))
    grouped = boxes.box(b"jplh", boxes.box(b"cgrp", srgb), boxes.box(b"res ", RESOLUTION))
    yield (
        wrapped(3, srgb)
        + boxes.box(b"rreq", bytes(9))
        + grouped
        + boxes.box(b"uinf", boxes.box(b"url ", b"x"))
    )
    for layout in {}, {"byteorder": ">", "bigtiff": True}:
        tags = {33550: (1, 2, 0), 33922: (0, 0, 0, 5, 7, 0), 34264: tuple(range(16)), 50844: tuple(range(92))}
        yield wrapped(3, srgb) + georeferenced(tags, 2, **layout)[0]


def jpeg_files():
    for arguments in "", "-progressive", "-grayscale", "-rgb", "-sample 2x1 -restart 1", "-arithmetic":
        yield jpeg.cjpeg(arguments, 35, 21)
    yield jpeg.adobe_cmyk(jpeg.picture(20, 17, 4), "YCCK")
    yield jpeg.edited(
        jpeg.cjpeg("", 9, 9), [exif("<", 2), *jpeg.profile_segments(WIDE_RGB, 300)], [jpeg.APP0]
    )


PICTURES = [
    b"P1\n# comment\n3 2\n010\n1 1 0\n",
    b"P2 2 2 1000 1 20 300 1000\n",
    b"P3 1 2 255 1 2 3 4 5 6",
    b"P4 9 2\nabcd",
    b"P5 2 2 65535\nabcdefgh",
    b"P6 2 1 255\nabcdef",
    b"P7\nWIDTH 2\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\nabcdefgh",
    b"PG ML +8 2 2\nabcd",
    b"PG LM - 12 2 1\nabcd",
    b"PG ML 20 1 2\nabcdefgh",
]


def seeds(context):
    """Maps each fuzzer to its inputs."""
    rng = random.Random(0)

    def with_choices(files):
        def choice(density):
            return rng.randrange(256) if rng.random() < density else 0

        return [
            bytes(choice(density) for _ in range(CHOICE_BYTES)) + data
            for data in files
            for density in (0.1, 0.8)
        ]

    every_file = *encoded_files(context), *written_files(), *boxed_files(), *jpeg_files()
    files = [data for data in every_file if len(data) <= LARGEST_FILE]
    small = [data for data in files if len(data) <= LARGEST_FILE // 3]
    return {
        **{name: with_choices(files) for name in ("inspect", "decode", "window", "changing", "dropin")},
        # Most choices pass by the code that rewrites boxes.
        "recode": with_choices([*files, *[*boxed_files()] * 12]),
        "batch": with_choices(b"NEXT".join(rng.sample(small, rng.randint(2, 3))) for _ in range(50)),
        "encode": with_choices(rng.randbytes(rng.randrange(200)) for _ in range(60)),
        "gpu": with_choices(small[::2]),
        "pictures": with_choices(PICTURES),
    }


def write_seeds(library, folder):
    with Context(ffi.dlopen(str(library)), threads=1) as context:
        for name, inputs in seeds(context).items():
            (folder / name).mkdir(parents=True, exist_ok=True)
            for number, data in enumerate(inputs):
                (folder / name / f"seed-{number:03}").write_bytes(data)


if __name__ == "__main__":
    write_seeds(*map(Path, sys.argv[1:]))
