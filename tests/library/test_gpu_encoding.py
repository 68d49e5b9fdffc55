"""A device writes the CPU's bytes, from and to any memory."""

from contextlib import nullcontext
from itertools import count

import numpy as np
import pytest

from . import generate
from .api import Failure, Layout, Sample, Status, ffi
from .checks import refused
from .drivers import CU_STREAM_NON_BLOCKING, address
from .encoding import (
    BARE,
    Allocated,
    BlockStyle,
    Buffered,
    CalledBack,
    Encoder,
    Format,
    Job,
    OnDevice,
    Preset,
    Surface,
    Switch,
    call,
    encode_batch,
)
from .generate_options import random_cuts, random_job, random_surface
from .gpu import Backend, outcome, seeds
from .test_contexts import in_child
from .writer import Channel, Picture

GOALS = [{}, {"quality": 60}, {"ratio": 12}, {"psnr": 38}]


def on(backend, job):
    job.options.backend = backend
    return job


def assert_as_on_cpu(gpu, source, **options):
    expected = Job(source, **options).encode(gpu)
    assert Job(source, backend=gpu.backend, **options).encode(gpu) == expected, options


@pytest.mark.parametrize(
    "options",
    [
        {"layers": 3, "layer_psnrs": [26, 32], "psnr": 40},
        {"layers": 3, "layer_psnrs": [26, 32]},
        {"reversible": True, "psnr": 36},
        {"reversible": True, "ratio": 12},
        {"size": 1, "least_data": 200},
        {"ratio": 2, "finest_qstep": 1 / 16},
        {"guard_bits": 4, "profile": 2},
    ],
    ids="-".join,
)
def test_the_options_of_openjpegs_callers(gpu, options):
    assert_as_on_cpu(gpu, generate.picture((90, 70), 3), format=Format.J2K, **options)


def test_an_origin_is_refused(gpu):
    with refused(Status.ERROR_UNSUPPORTED, "origin"):
        Job(generate.picture(origin=(20, 3)), backend=gpu.backend).encode(gpu)


@pytest.mark.parametrize("share", range(4))
def test_random_pictures_and_options(gpu, share):
    for seed in seeds(gpu, 75):
        job, rng = random_job(gpu, 4 * seed + share, (100, 250) if seed % 25 == 24 else None)
        expected = job.encode(gpu)
        surface, way = random_surface(rng, job.source), rng.choice(["host", "pushed", "device", "device"])
        outputs = Allocated(), Buffered(len(expected)), CalledBack()
        if way == "pushed":
            found = on(gpu.backend, job).push(
                gpu, random_cuts(rng, job.picture.height), rng.choice(outputs), **surface
            )
        else:
            output = rng.choice([*outputs, OnDevice(gpu, len(expected) + 3)])
            backend = gpu.backend if way == "host" else rng.choice([Backend.AUTO] * 4 + [Backend.CPU])
            found = on(backend, job).encode(gpu, output, **surface, gpu=gpu if way == "device" else None)
        assert found == expected, (seed, way, surface)


@pytest.mark.parametrize("format", BARE)
@pytest.mark.parametrize("goal", GOALS, ids=str)
def test_a_photograph(gpu, natural, format, goal):
    assert_as_on_cpu(
        gpu, natural("photo_2k_truck", 500 if gpu.backend == Backend.CUDA else 130), format=format, **goal
    )


def worst_cases(channel, side=64):
    """Noise, and the extremes as noise, as a checkerboard and in blocks."""
    rng, (y, x) = np.random.default_rng(channel.bits), np.indices((side, side + 3))
    patterns = rng.integers(0, 2, x.shape), (x + y) % 2, (x // 2 + y // 2) % 2
    yield rng.integers(channel.low, channel.high + 1, (3, *x.shape))
    for pattern in patterns:
        yield np.where([pattern, 1 - pattern, pattern], channel.high, channel.low)


@pytest.mark.parametrize("bits", [1, 8, 16, 27, 28, 31])
@pytest.mark.parametrize(
    "options",
    [
        {"format": Format.JHC},
        {"format": Format.JHC, "qstep": 2**-24},
        {"format": Format.J2K},
        {"format": Format.J2K, "qstep": 2**-24},
        {"format": Format.J2K, "block_style": BlockStyle.BYPASS | BlockStyle.TERMINATE_ALL},
    ],
    ids=str,
)
def test_noise_and_extremes_overflow_nothing(gpu, bits, options):
    channel = Channel(bits, bits % 2 == 0)
    for index, planes in enumerate(worst_cases(channel, 64 if gpu.backend == Backend.CUDA else 8)):
        assert_as_on_cpu(gpu, Picture.of(planes, [channel] * 3), levels=(0, 1, 5, 2)[index], **options)


@pytest.mark.parametrize(
    ("size", "channels", "options"),
    [
        ((1, 1), 1, {"levels": 32}),
        ((9000, 1), 1, {"block": (1024, 4)}),
        ((1, 3000), 1, {"block": (4, 1024)}),
        ((2, 2), 300, {"levels": 1}),
        ((20, 20), 1, {"tile": (1, 1), "levels": 1}),
        ((40, 40), 1, {"precincts": [(2, 2)], "levels": 1}),
    ],
    ids=str,
)
def test_extreme_shapes(gpu, size, channels, options):
    for format in BARE:
        assert_as_on_cpu(gpu, generate.picture(size, channels, "noise"), format=format, **options)


def test_the_most_layers(gpu):
    assert_as_on_cpu(gpu, generate.picture((20, 20)), format=Format.J2K, layers=65535, levels=0)


def test_the_presets(gpu):
    assert_as_on_cpu(
        gpu, generate.picture((150, 90), [Channel(12)]), format=Format.JHC, preset=Preset.DICOM_RPCL
    )
    frame = generate.picture((160, 70), [Channel(12)] * 3, "noise")
    for preset in Preset.CINEMA_2K, Preset.CINEMA_4K:
        assert_as_on_cpu(gpu, frame, format=Format.J2K, preset=preset, size=9000)


@pytest.mark.parametrize("resident", [False, True])
def test_a_batch_of_unlike_items_which_fail_alone(gpu, resident):
    jobs = [random_job(gpu, 1000 + seed)[0] for seed in seeds(gpu, 60)]
    expected = [job.encode(gpu) for job in jobs]
    jobs[1] = Job(generate.picture(), quality=101)
    jobs[2] = Job(Picture.of(np.full((1, 9, 9), 16), [Channel(4)]))
    for index, job in enumerate(jobs):
        on(Backend.CPU if index % 7 == 6 else gpu.backend, job)
    outputs = [OnDevice(gpu, len(file)) if resident else CalledBack() for file in expected]
    status, results = encode_batch(gpu, jobs, outputs, gpu=gpu if resident else None)
    assert status == results[1].status == results[2].status == Status.ERROR_ARGUMENT
    assert "quality" in results[1].message and "outside the range" in results[2].message
    assert results[:1] + results[3:] == expected[:1] + expected[3:]


@pytest.mark.parametrize("value", [-1, 4096])
def test_a_stray_sample_is_named(gpu, value):
    planes = np.zeros((3, 40, 70), np.int16)
    planes[2, 33, 61] = value
    job = Job(Picture.of(planes, [Channel(12)] * 3), backend=gpu.backend, tile=(32, 32))
    with refused(Status.ERROR_ARGUMENT, f"sample {value} at 61,33 of channel 2 is outside"):
        job.encode(gpu, sample=Sample.I16)


@pytest.mark.parametrize("backend", [Backend.AUTO, Backend.CPU])
def test_outputs_that_cannot_be_used(gpu, backend):
    job = Job(generate.picture(), backend=backend)
    size = len(job.encode(gpu))
    short = OnDevice(gpu, size - 1)
    with refused(Status.ERROR_ARGUMENT, f"too small: it has {size - 1} bytes and needs {size}"):
        job.encode(gpu, short)
    assert short.pointer.size == size and len(set(short.buffer.bytes)) == 1
    short.pointer.data = ffi.NULL
    with refused(Status.ERROR_ARGUMENT, "an output on a device needs `data`"):
        job.encode(gpu, short)
    with refused(Status.ERROR_IO, "write callback failed"):
        job.encode(gpu, CalledBack(0), gpu=gpu)


def test_pushed_rows_stay_on_the_host_and_must_be_whole(gpu):
    job = Job(generate.picture((20, 10)), backend=gpu.backend)
    with Encoder(gpu, job) as encoder, refused(Status.ERROR_ARGUMENT, "only host memory"):
        encoder.push((0, 10), gpu=gpu)
    with Encoder(gpu, job) as encoder, refused(Status.ERROR_ARGUMENT, "only 4 of the picture's 10 rows"):
        encoder.push((0, 4))
        encoder.finish()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_cannot_finish_its_parents_encoder(gpu):
    def child():
        with refused(Status.ERROR_DEVICE, "fork"):
            encoder.finish()

    job = Job(generate.picture((20, 10)))
    expected = job.encode(gpu)
    with Encoder(gpu, on(gpu.backend, job)) as encoder:
        encoder.push((0, 10))
        in_child(child)
        assert encoder.finish() == expected


# ---- What only the stand-in can show


@pytest.mark.parametrize("format", BARE)
@pytest.mark.parametrize("goal", GOALS[:3], ids=str)
def test_launches_do_not_grow_with_the_batch(standin, new_cuda, format, goal):
    def traffic(items):
        jobs = [Job(generate.picture((64, 48), 3), format=format, **goal)] * items
        outputs = [Allocated() for _ in jobs]
        assert encode_batch(gpu, jobs, outputs, gpu=gpu)[0] == Status.OK
        return gpu.take_profile()["dispatch_count"]

    with new_cuda(profile=True) as gpu:
        assert 0 < traffic(1) == traffic(40)


@pytest.mark.parametrize("format", BARE)
def test_a_frame_on_the_device_stays_there(standin, new_cuda, natural, format):
    job = Job(natural("photo_2k_truck", 512), format=format, ratio=20)
    with new_cuda() as gpu:
        output, surface = OnDevice(gpu, 50000), Surface(job.source, gpu=gpu)
        for _ in range(2):  # the first has the known-answer test
            standin["downloaded_bytes"] = standin["allocations"] = 0
            call(gpu.lib.jet2k_encode, gpu.handle, job.picture, surface.pointer, job.options, output.pointer)
        assert standin["downloaded_bytes"] < 512 * 512 * 3 / 4 and standin["allocations"] == 0
        assert output.take() == job.encode(gpu)


def test_encoding_comes_after_the_callers_stream(standin, new_cuda):
    job = Job(Picture.of(np.zeros((1, 30, 40), np.uint8), [Channel()]))
    with new_cuda() as gpu:
        expected = Job(Picture.of(np.full((1, 30, 40), 7, np.uint8), [Channel()])).encode(gpu)
        output, surface = Allocated(), Surface(job.source, gpu=gpu)
        standin.call("cuCtxPushCurrent_v2", standin.get("cuDevicePrimaryCtxRetain", "void *", 0))
        stream = standin.get("cuStreamCreate", "void *", CU_STREAM_NON_BLOCKING)
        standin.call("cuMemsetD8Async", int(ffi.cast("uintptr_t", surface.pointer.data)), 7, 1200, stream)
        surface.pointer.stream = address(stream)
        call(gpu.lib.jet2k_encode, gpu.handle, job.picture, surface.pointer, job.options, output.pointer)
        standin.call("cuStreamDestroy_v2", stream)
        standin.get("cuCtxPopCurrent_v2", "void *")
        standin.call("cuDevicePrimaryCtxRelease_v2", 0)
    assert output.take() == expected


@pytest.mark.parametrize("fault", ["fail_allocation", "lose_device"])
@pytest.mark.parametrize("format", BARE)
def test_a_fault_at_each_step(standin, new_cuda, fault, format):
    """The pictures outgrow the memory that the known-answer tests have left."""
    source = generate.picture((160, 128) if fault == "fail_allocation" else (12, 9), 3)
    jobs = [Job(source, format=format, levels=1, **goal) for goal in ({}, {"psnr": 30})]
    with new_cuda(threads=1) as gpu:
        expected = [job.encode(gpu) for job in jobs]
        for turn in count(1, 1 if fault == "fail_allocation" else 7):
            with new_cuda(threads=1) if fault == "fail_allocation" else nullcontext(gpu) as used:
                Job(generate.picture((1, 1)), backend=Backend.CUDA).encode(used)
                standin[fault] = turn
                _, results = encode_batch(
                    used, [on(Backend.CUDA, job) for job in jobs], [Allocated(), Allocated()]
                )
                struck = standin[fault] == 0
                standin[fault] = standin["lost"] = 0
            for result, file in zip(results, expected, strict=True):
                assert result == file or (
                    struck and result.status in (Status.ERROR_MEMORY, Status.ERROR_DEVICE)
                )
            assert standin["queued"] == 0
            if not struck:
                break
        assert turn > 3 and results == expected


def test_a_wrong_encoder_is_refused_and_remembered(standin, new_cuda):
    job = Job(generate.picture(), backend=Backend.CUDA)
    with new_cuda() as gpu:
        gpu.check()
        for spoil in 1, 0:
            standin["spoil_kernels"] = spoil
            with refused(Status.ERROR_DEVICE, "known-answer test: its files differ"):
                job.encode(gpu)


def test_a_picture_too_large_for_the_device(standin, new_cuda):
    standin["memory"] = 2 << 20
    with new_cuda() as gpu:
        failure = outcome(Job(generate.picture((900, 700)), backend=Backend.CUDA).encode, gpu)
    assert (
        isinstance(failure, Failure)
        and failure.status == Status.ERROR_LIMIT
        and "use the CPU" in failure.message
    )


def test_pictures_that_fit_the_device_only_a_few_at_a_time(standin, new_cuda):
    jobs = [Job(generate.picture((100, 100), seed=seed)) for seed in range(30)]
    with new_cuda() as gpu:
        expected = [job.encode(gpu) for job in jobs]
        on(Backend.CUDA, jobs[0]).encode(gpu)
        standin["memory"] = 1 << 20
        found = encode_batch(gpu, [on(Backend.CUDA, job) for job in jobs], [Allocated() for _ in jobs])
    assert found == (Status.OK, expected)


def test_pictures_that_fit_the_memory_limit_only_a_few_at_a_time(standin, new_cuda):
    jobs = [Job(generate.picture((20, 20), seed=seed), format=Format.J2K, layers=1000) for seed in range(40)]
    with new_cuda(memory_limit=4 << 20) as gpu:
        expected = [job.encode(gpu) for job in jobs]
        found = encode_batch(gpu, [on(Backend.CUDA, job) for job in jobs], [Allocated() for _ in jobs])
    assert found == (Status.OK, expected)


def test_a_small_picture_sends_little_back_to_steer_its_rate(standin, new_cuda):
    job = Job(generate.picture((64, 64), 1, "noise"), format=Format.J2K, ratio=4, backend=Backend.CUDA)
    with new_cuda() as gpu:
        for _ in range(2):  # the first has the known-answer test
            standin["downloaded_bytes"] = 0
            job.encode(gpu)
        assert standin["downloaded_bytes"] < 20000


def test_a_large_file_is_handed_over_in_pieces(standin, new_cuda):
    job = Job(generate.picture((700, 500), [Channel(24)], "noise"), format=Format.JHC)
    with new_cuda(threads=3) as gpu:
        expected = job.encode(gpu)
        assert len(expected) > 1 << 20
        assert on(Backend.CUDA, job).encode(gpu, Buffered(len(expected))) == expected


def test_the_order_of_lanes_does_not_matter(standin, new_cuda):
    standin["reverse_lanes"] = 1
    with new_cuda() as gpu:
        for seed in range(30):
            job = random_job(gpu, 2000 + seed)[0]
            expected = job.encode(gpu)
            assert on(Backend.CUDA, job).encode(gpu) == expected, seed


def test_routes_and_stages_are_reported(standin, new_cuda, monkeypatch, printed_rows):
    monkeypatch.setenv("J2K_GPU_ROUTE_PROFILE", "1")
    monkeypatch.setenv("J2K_PROFILE_STAGES", "1")
    job = Job(generate.picture((40, 30), 3), component_transform=Switch.OFF)
    with new_cuda() as gpu:
        job.encode(gpu, layout=Layout.PLANAR)
        job.encode(gpu, gpu=gpu)
    host_route, host_stages, route, stages = (fields for _, fields in printed_rows())
    assert (host_route["path"], host_route["reason"], host_stages["backend"]) == ("cpu", "host_input", "cpu")
    assert (route["path"], route["reason"], route["fmt"], route["width"]) == (
        "cuda",
        "device_surface",
        "Rgb8",
        40,
    )
    assert (stages["op"], stages["backend"], stages["input_bytes"]) == ("encode", "cuda", 3600)
    assert stages["h2d_bytes"] > 0 and "h2d_us" not in host_stages and stages["dispatch_count"] > 5
