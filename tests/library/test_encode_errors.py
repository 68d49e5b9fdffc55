"""What cannot be encoded is refused with its cause, and leaves the context fit for use."""

import math
import random

import numpy as np
import pytest

from . import generate
from .api import CANARY, DTYPES, Colour, Failure, Layout, Sample, Status, call, ffi
from .checks import refused
from .encoding import (
    BARE,
    Allocated,
    Buffered,
    CalledBack,
    Division,
    Encoder,
    Format,
    Job,
    Progression,
    Surface,
    Switch,
    encode,
    sample_types,
)
from .writer import Channel

CLASSIC = {"format": Format.J2K}


@pytest.mark.parametrize("seed", range(120))
def test_one_sample_out_of_range(contexts, seed):
    rng = random.Random(seed)
    channel = Channel(rng.choice([1, 5, 7, 8, 10, 12, 15, 16, 20, 31]), rng.random() < 0.5)
    channels = [channel] * rng.choice([1, 2, 3, 4]) + [Channel(16, True)] * (rng.random() < 0.2)
    source = generate.picture((rng.randint(1, 150), rng.randint(1, 90)), channels, seed=seed)
    value = rng.choice([channel.low - 1, min(channel.high + 1, 2**31 - 1) if channel.bits < 31 else -(2**31)])
    plane = source.planes[rng.randrange(channels.count(channel) if channel != Channel(16, True) else 1)]
    plane.flat[rng.choice([0, -1, rng.randrange(plane.size)])] = value
    holding = [
        type
        for type in sample_types(channels)
        if np.iinfo(DTYPES[type]).min <= value <= np.iinfo(DTYPES[type]).max
    ]
    job = Job(
        source,
        format=rng.choice(BARE),
        **rng.choice([{}, {}, {"qstep": 0.01}, {"size": 5000}, {"levels": 0}]),
    )
    for context in contexts:
        output = CalledBack()
        with refused(Status.ERROR_ARGUMENT, "outside the range"):
            rng.choice([job.encode, job.push])(
                context, output=output, sample=rng.choice(holding), layout=rng.choice(list(Layout))
            )
        assert not output.pieces


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"format": 4}, "format"),
        ({"preset": 4}, "preset"),
        ({"frame_rate": 24}, "frame rate"),
        ({"quality": 101}, "quality"),
        ({"quality": 50, "size": 9000}, "only one"),
        *[
            ({name: value}, cause)
            for value in (-1, math.nan)
            for name, cause in [
                ("qstep", "qstep"),
                ("psnr", "PSNR"),
                ("ratio", "ratio"),
                ("bpp", "bits per pixel"),
            ]
        ],
        ({"qstep": 2}, "qstep"),
        ({"psnr": math.inf}, "PSNR"),
        ({"ratio": math.inf}, "bytes"),
        ({"tile": (16, 0)}, "tile"),
        ({"tile": (1, 1)}, "65535"),
        *[({"block": block}, "blocks") for block in [(64, 0), (2, 64), (48, 48), (128, 64), (2048, 4)]],
        ({"levels": 33}, "levels"),
        ({"progression": 5}, "progression"),
        *[({"precincts": [size]}, "precincts") for size in [(0, 0), (1, 1), (100, 64), (65536, 64)]],
        ({"precincts": [(64, 64)] * 3, "levels": 1}, "precinct"),
        ({"precinct_count": 1}, "precincts"),
        ({"packet_lengths": 3}, "switch"),
        ({"component_transform": Switch.ON}, "three channels"),
        ({"block_style": 1}, "classic"),
        ({"block_style": 64, **CLASSIC}, "style"),
        ({"tile_parts": 8}, "tile-parts"),
        (
            {"tile_parts": Division.RESOLUTION, "progression": Progression.LRCP, "layers": 60, **CLASSIC},
            "255",
        ),
        ({"layers": 2}, "classic"),
        ({"layers": 65536, **CLASSIC}, "layers"),
        ({"layers": 3, "layer_ratios": [10, 20], **CLASSIC}, "fall"),
        ({"layers": 2, "layer_ratios": [math.nan], **CLASSIC}, "ratios"),
        ({"layers": 2, "layer_ratios": [5], "ratio": 10, **CLASSIC}, "larger"),
        ({"region_of_interest": (290, 0, 11, 5)}, "outside"),
        ({"region_of_interest": (5, 5, 0, 5)}, "empty"),
        ({"region_of_interest": (2**32 - 1, 0, 2, 2)}, "outside"),
        ({"region_of_interest": (0, 0, 2, 2), "psnr": 40, **CLASSIC}, "PSNR"),
        ({"region_of_interest": (0, 0, 2, 2), "ratio": 10}, "classic"),
        ({"comment": b"x" * 65532}, "comment"),
    ],
    ids=lambda value: str(value)[:60],
)
def test_bad_options(context, options, cause):
    with refused(Status.ERROR_ARGUMENT, cause):
        encode(context, generate.picture((300, 220), content="lowest"), **options)


@pytest.mark.parametrize(
    ("about", "cause"),
    [
        ({"width": 0}, "width"),
        ({"height": 38}, "too small"),
        ({"channel_count": 0}, "channels"),
        ({"channel_count": 16385}, "16384"),
        ({"bits": 0}, "1 to 31"),
        ({"bits": 32}, "1 to 31"),
        ({"colour": 9}, "colour"),
        ({"colour": Colour.RGB}, "3 channels"),
        ({"has_alpha": True}, "alpha"),
        ({"icc_profile": b"short"}, "ICC"),
        ({"icc_profile": bytes(12) + b"mntrRGB XYZ " + bytes(200), "colour": Colour.GRAY}, "ICC"),
        ({"pixels_per_metre_x": 100}, "resolution"),
        ({"metadata": [(b"jp2c", b"x")]}, "jp2c"),
        ({"metadata": [(b"xm", b"x")]}, "four characters"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_pictures(context, about, cause):
    with refused(Status.ERROR_ARGUMENT, cause):
        encode(context, generate.picture(), about)


@pytest.mark.parametrize("format", BARE)
def test_too_deep_for_a_region_of_interest(context, format):
    source = generate.picture(channels=[Channel(31)], content="noise")
    with refused(Status.ERROR_ARGUMENT, "too deep"):
        encode(context, source, format=format, region_of_interest=(0, 0, 8, 8))


def test_a_type_that_cannot_hold_the_channels(context):
    with refused(Status.ERROR_ARGUMENT, "cannot hold"):
        Job(generate.picture(channels=[Channel(12)])).encode(context, sample=Sample.U8)


@pytest.mark.parametrize("missing", range(4))
def test_null_arguments(context, missing):
    job, output = Job(generate.picture()), Allocated()
    surface = Surface(job.source)
    given = [context.handle, job.picture, surface.pointer, output.pointer]
    given[missing] = ffi.NULL
    with refused(Status.ERROR_ARGUMENT, "NULL"):
        call(context.lib.jet2k_encode, *given[:3], job.options, given[3])


def test_a_small_buffer_learns_the_size_and_is_untouched(context):
    job = Job(generate.picture())
    size = len(job.encode(context))
    output = Buffered(size - 1)
    with refused(Status.ERROR_ARGUMENT, f"needs {size}"):
        job.encode(context, output)
    assert output.pointer.size == size and (output.buffer.whole == CANARY).all()


@pytest.mark.parametrize("format", BARE)
@pytest.mark.parametrize("most_calls", [0, 1])
def test_a_failing_callback_is_not_called_again(context, format, most_calls):
    job, output = Job(generate.picture((900, 800), content="noise"), format=format), CalledBack(most_calls)
    with refused(Status.ERROR_IO, "writ"):
        job.encode(context, output)
    assert len(output.pieces) == most_calls + 1
    assert job.encode(context).startswith(b"".join(output.pieces))


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda encoder: encoder.finish(), "only 20 of"),
        (lambda encoder: encoder.push((0, 20)), "40 rows"),
        (lambda encoder: encoder.push((20, 30), sample=Sample.I32), "differ"),
        (lambda encoder: encoder.push((20, 30), layout=Layout.PLANAR), "differ"),
        (lambda encoder: (encoder.push((20, 37)), encoder.finish(), encoder.finish()), "finished"),
    ],
    ids=["too few rows", "too many rows", "another type", "another layout", "finished twice"],
)
def test_an_encoder_repeats_its_failure(context, misuse, cause):
    with Encoder(context, Job(generate.picture(channels=3))) as encoder:
        encoder.push((0, 20))
        for attempt in misuse, lambda encoder: encoder.push((20, 37)), Encoder.finish:
            with refused(Status.ERROR_ARGUMENT, cause):
                attempt(encoder)


def test_an_encoder_outlives_its_options_and_context(new_context, context):
    def job():
        about = {"metadata": [(b"xml ", b"<a/>")]}
        options = {"layers": 2, "layer_ratios": [5], "precincts": [(16, 16)], "comment": b"kept"}
        return Job(generate.picture(), about, format=Format.JP2, **options)

    with new_context(threads=2) as own:
        given = job()
        encoder = Encoder(own, given)
    for memory in given.picture, given.options, *given.kept:
        ffi.buffer(memory)[:] = bytes(len(ffi.buffer(memory)))
    encoder.push((0, 37))
    assert encoder.finish() == job().encode(context)


@pytest.mark.parametrize("format", BARE)
def test_any_memory_limit_gives_the_file_or_names_the_limit(new_context, context, format):
    job = Job(generate.picture((500, 400), 3), format=format, ratio=5)
    expected, outcomes = job.encode(context), set()
    for limit in (int(2 ** (exponent / 2)) for exponent in range(32, 53)):
        try:
            assert job.encode(new_context(threads=2, memory_limit=limit)) == expected
            outcomes.add(Status.OK)
        except Failure as failure:
            assert "limit" in failure.message
            outcomes.add(failure.status)
    assert outcomes == {Status.OK, Status.ERROR_LIMIT}
