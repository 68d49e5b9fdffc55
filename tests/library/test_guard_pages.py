"""No call touches a byte beside the caller's buffers, or writes to its input, on any instruction set.

A fault here ends the process. Each result is compared with that from ordinary memory."""

import os
import random
import signal
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest

from . import generate, jpeg
from .api import CANARY, DTYPES, Batch, Failure, Layout, Sample, Status, View, call, ffi
from .checks import assert_same, refused
from .encoding import Encoder, Format, Job, sample_types
from .guards import Guarded, GuardedOutput, GuardedSurface, Side, guarded_input
from .recoding import recode, recode_reported
from .writer import Channel, Coding, Stream, Style, boxes
from .writer.settings import shrink, within

SEED = os.environ.get("JET2K_TEST_SEED", "")
# Past two vectors of bytes, and around the ends of the patches that rows are stored in.
WIDTHS = [*range(1, 132), 255, 256, 257, 511, 513]
ARRANGEMENTS = list(product([*Layout, None], [False, True]))
DEPTHS = [Channel(bits, signed) for bits in (1, 7, 8, 12, 16, 24, 31) for signed in (False, True)]


@pytest.fixture(scope="module")
def each_isa(contexts):
    return contexts[:-1]


@pytest.fixture
def rng(request):
    return random.Random(request.node.name + SEED)


@pytest.mark.parametrize(("side", "offset"), [(Side.START, -1), (Side.END, 10), (Side.END, 0)])
def test_the_guards_work(side, offset):
    """The last case writes to an input."""
    data = ffi.from_buffer(guarded_input(side, bytes(10)))
    if not (child := os.fork()):
        signal.signal(signal.SIGSEGV, signal.SIG_DFL)
        if offset:
            ffi.cast("char *", data)[offset]
        else:
            data[0] = b"x"
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGSEGV


# ---- Samples


def check_decoding(contexts, rng, data, sample=None, **options):
    """Into an arrangement that is drawn, as is the type unless it is given."""
    with contexts[0].open(data) as image:
        decoded = image.decode(**options)
        sample = sample or rng.choice(
            sample_types([Channel(c.bits, c.is_signed) for c in image.channels(**options)])
        )
    expected, arrangement = decoded.planes, (sample, *rng.choice(ARRANGEMENTS))
    if decoded.shape.subsampled and arrangement[1] is not None:  # even if its planes are of one size
        arrangement = sample, Layout.PLANAR
    for side in Side:
        source = guarded_input(side, data)
        surface = GuardedSurface(side, [plane.shape for plane in expected], *arrangement)
        for context in contexts:
            surface.fill([~plane for plane in expected])
            with context.open(source) as image:
                image.call("decode", surface.pointer, **options)
            assert_same(surface.planes, expected, (context, side, arrangement, options))


def check_encoding(contexts, rng, job, sample):
    """Into a buffer of just the file's size. Returns the file."""
    expected, arrangement = job.encode(contexts[0]), (sample, *rng.choice(ARRANGEMENTS))
    for side in Side:
        surface = GuardedSurface.holding(side, job.source.planes, *arrangement)
        output = GuardedOutput(side, len(expected))
        for context in contexts:
            output.memory.runs[:] = CANARY
            arguments = job.picture, surface.pointer, job.options, output.pointer
            call(context.lib.jet2k_encode, context.handle, *arguments)
            assert output.take() == expected, (context, side, arrangement)
    return expected


def noise(rng, size, channels):
    origin = rng.choice([(0, 0), (0, 0), (rng.randrange(4), rng.randrange(4))])
    return generate.picture(size, channels, "noise", origin, rng.getrandbits(32))


def random_job(rng, picture):
    lossy = {"qstep": 1 / 16} if rng.random() < 0.4 and picture.channels[0].bits <= 24 else {}
    return Job(picture, format=Format.JHC, levels=rng.choice([0, 1, 1, 2]), **lossy)


@pytest.mark.parametrize(("sample", "count"), [*product(DTYPES, range(1, 6)), (Sample.U16, 9)])
def test_every_width_in_and_out(each_isa, rng, sample, count):
    depths = [channel for channel in DEPTHS if sample in sample_types([channel])]
    for width in WIDTHS:
        picture = noise(rng, (width, rng.choice([1, 2, 3, 5])), [rng.choice(depths)] * count)
        data = check_encoding(each_isa, rng, random_job(rng, picture), sample)
        check_decoding(each_isa, rng, data, sample=sample)


def random_channels(rng):
    depth, step = rng.choice(DEPTHS[2:10]), rng.choice([(1, 1), (2, 1), (2, 2), (3, 4)])
    return [depth, *[replace(depth, step=step)] * rng.choice([0, 2, 3])]


def test_tiles_subsampling_and_searches(contexts, rng):
    goals = (
        {},
        {"quality": 50},
        {"psnr": 30},
        {"bpp": 30},
        {"tile": (37, 50)},
        {"tile": (64, 64), "quality": 80},
    )
    for goal, format, _ in product(goals, [Format.JPH, Format.J2K], range(3)):
        picture = noise(rng, (rng.randint(40, 140), rng.randint(9, 80)), random_channels(rng))
        job = Job(picture, format=format, **goal)
        data = check_encoding(contexts, rng, job, rng.choice(sample_types(picture.channels)))
        check_decoding(contexts, rng, data, view=View.COMPONENTS)


def test_pushed_rows(each_isa, rng):
    for width in WIDTHS[3::3]:
        picture = noise(rng, (width, rng.choice([9, 9, 150])), random_channels(rng))
        job, (x0, y0, x1, y1) = random_job(rng, picture), picture.area
        expected = job.encode(each_isa[0])
        arrangement = rng.choice(sample_types(picture.channels)), *rng.choice(ARRANGEMENTS)
        cuts = [y0, *sorted(rng.sample(range(y0 + 1, y1), 2)), y1]
        for context, side in product(each_isa, Side):
            with Encoder(context, job) as encoder:
                for top, bottom in pairwise(cuts):
                    planes = [
                        plane[within(shrink((x0, top, x1, bottom), *c.step), shrink(picture.area, *c.step))]
                        for plane, c in zip(picture.planes, picture.channels, strict=True)
                    ]
                    rows = GuardedSurface.holding(side, planes, *arrangement)
                    call(context.lib.jet2k_encoder_push, encoder.handle, rows.pointer, bottom - top)
                assert encoder.finish(GuardedOutput(side, len(expected))) == expected


def boxed(channels, *contents):
    return boxes.wrap(Stream(generate.picture((140, 8), channels, tile_size=(100, 8))), *contents)


VIEWED = {
    "gray": lambda: boxed(1, boxes.colour(boxes.GRAY)),
    "deep rgba": lambda: boxed([Channel(16)] * 4, boxes.colour(boxes.SRGB)),
    "lossy rgb": lambda: bytes(
        Stream(generate.picture((140, 8), 3), Style(Coding(precision=7), transform=True))
    ),
    "4:2:0": lambda: boxed([Channel(), *[Channel(step=(2, 2))] * 2], boxes.colour(boxes.SYCC)),
    "palette": lambda: boxed(
        [Channel(4)],
        boxes.colour(boxes.SRGB),
        boxes.palette(np.arange(48).reshape(16, 3), [Channel()] * 3),
        boxes.mapping((0, 0), (0, 1), (0, 2)),
    ),
    "jpeg 4:2:0": lambda: jpeg.cjpeg("", 140, 8),
    "jpeg 4:2:2": lambda: jpeg.cjpeg("-sample 2x1", 140, 8),
    "jpeg 4:4:4": lambda: jpeg.cjpeg("-sample 1x1", 140, 8),
    "jpeg gray": lambda: jpeg.cjpeg("-grayscale", 140, 8),
    "jpeg ycck": lambda: jpeg.adobe_cmyk(jpeg.picture(140, 8, 4), "YCCK"),
}


@pytest.mark.parametrize("name", VIEWED)
def test_windows_and_views(each_isa, rng, name):
    data = VIEWED[name]()
    for width in range(1, 141):
        region = rng.choice([0, rng.randint(0, 140 - width), 140 - width]), rng.randrange(4), width, 5
        options = {
            "region": region,
            "view": rng.choice(list(View)),
            "reduce": int(width > 4 and rng.random() < 0.2),
        }
        if rng.random() < 0.1:
            options["components"] = [0] * rng.randint(1, 5)
        check_decoding(each_isa, rng, data, **options)


def test_whole_jpegs_of_every_width(each_isa, rng):
    """libjpeg has vector code of its own, and may write straight to the surface."""
    for width, kind in product(range(1, 70), ["", "-sample 1x1", "-sample 2x1", "-grayscale"]):
        data = jpeg.with_size(jpeg.cjpeg(kind, 72, 17), width, rng.randint(1, 17))
        check_decoding(each_isa, rng, data, view=rng.choice(list(View)), sample=Sample.U8)


@pytest.mark.parametrize("layout", Layout)
def test_tensors(each_isa, rng, layout):
    """The item in the middle fails, and is filled with zeros."""
    for width in WIDTHS[::4]:
        count, sample = rng.randint(1, 5), rng.choice([Sample.U8, Sample.U16, Sample.I32])
        picture = generate.picture((width, 3), count, "noise")
        data = Job(picture).encode(each_isa[0])
        item = np.array(picture.planes) if layout == Layout.PLANAR else np.dstack(picture.planes)
        expected = np.array([item, 0 * item, item], DTYPES[sample]).tobytes()
        shape = {"width": width, "height": 3, "channel_count": count, "type": sample, "layout": layout}
        for context, side in product(each_isa, Side):
            memory = Guarded(side, len(expected))
            batch = Batch(context, [(guarded_input(side, file), {}) for file in (data, data[:9], data)])
            tensor = ffi.new("jet2k_tensor *", {**memory.fields, **shape})
            assert context.lib.jet2k_decode_tensor(context.handle, batch.items, 3, tensor)
            assert memory.runs.tobytes() == expected


# ---- Files


def outcome(context, source):
    try:
        with context.open(source) as image:
            decoded = image.decode(view=View.COMPONENTS)
            other = Format.J2K if image.info.coder else Format.JHC
            recoded = recode_reported(context, image, format=other)
            return decoded.status, [plane.tobytes() for plane in decoded.planes], recoded.data
    except Failure as failure:
        return failure.status


def check_input(contexts, data, tables=b""):
    expected = outcome(contexts[0], (data, tables))
    for side in Side:
        source = guarded_input(side, data), guarded_input(side, tables)
        for context in contexts:
            assert outcome(context, source) == expected, (context, side, len(data))
    return expected


FILES = {
    "ht": lambda context, picture: Job(picture, format=Format.JHC, levels=0).encode(context),
    "ht in many blocks": lambda context, picture: Job(picture, block=(4, 4), levels=1).encode(context),
    "ht refinement": lambda _, picture: bytes(
        Stream(picture, Style(Coding(0, (16, 8), refined=True, sets=2)))
    ),
    "classic": lambda context, picture: Job(picture, format=Format.J2K, levels=0).encode(context),
    "classic in many blocks": lambda context, picture: Job(
        picture, format=Format.JP2, block=(4, 4), levels=1, block_style=63
    ).encode(context),
    "jpeg": lambda *_: jpeg.cjpeg("", 35, 20),
    "progressive jpeg": lambda *_: jpeg.cjpeg("-progressive -restart 1", 35, 20),
}


@pytest.mark.parametrize("name", FILES)
def test_files_that_end_anywhere(each_isa, name):
    """Blocks are read in place unless they lie near an end, so the end also moves away from the last."""
    data = FILES[name](each_isa[0], generate.picture((40, 24)))
    for size in sorted({*range(0, len(data), 13), *range(len(data) - 20, len(data))}):
        check_input(each_isa, data[:size])
    for extra in 0, *range(58, 66):
        assert check_input(each_isa, data + b"\xff" * extra)[0] == Status.OK


def test_shared_jpeg_tables(each_isa):
    data, kinds = jpeg.cjpeg(), [jpeg.DQT, jpeg.DHT]
    tables = jpeg.SOI + b"".join(segment for segment in jpeg.split(data)[0] if segment[1] in kinds) + jpeg.EOI
    strip = jpeg.edited(data, remove=kinds)
    assert check_input(each_isa, strip, tables)[0] == Status.OK
    for size in range(1, len(tables), 29):
        check_input(each_isa, strip, tables[:size])


@pytest.mark.parametrize("format", Format, ids=lambda format: format.name)
@pytest.mark.parametrize("name", ["pixels", "ht refinement", "classic in many blocks", "jpeg"])
def test_an_output_of_the_files_size_or_a_byte_less(each_isa, name, format):
    picture = generate.picture((40, 24))
    source = FILES[name](each_isa[0], picture) if name in FILES else None

    def write(context, side, output=None):
        if source:
            return recode(context, guarded_input(side, source), output, format=format)
        return Job(picture, format=format).encode(context, output)

    expected = write(each_isa[0], Side.END)
    for context, side in product(each_isa, Side):
        assert write(context, side, GuardedOutput(side, len(expected))) == expected
        short = GuardedOutput(side, len(expected) - 1)
        short.memory.make_read_only()
        with refused(Status.ERROR_ARGUMENT, f"needs {len(expected)}"):
            write(context, side, short)
