"""Surfaces, batches and tensors in a device's memory, filled by the device or by the CPU."""

import random
import resource
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest

from . import generate, large
from .api import CANARY, DTYPES, MARGIN, Batch, Buffer, Failure, Layout, Sample, Status, View, ffi
from .checks import assert_same, refused
from .gpu import Backend, outcome, planar_bytes
from .test_batches import thumbnail
from .test_surfaces import HEIGHT, WIDTH, YCBCR_420, assert_holds_only, coded
from .writer import Channel


@pytest.fixture(params=["named", "auto", "cpu"])
def backend(request, gpu):
    return {"named": gpu.backend, "auto": Backend.AUTO, "cpu": Backend.CPU}[request.param]


def test_buffers(gpu, new_gpu):
    with new_gpu() as context:
        buffer = context.buffer(1000)
    data = bytes(range(200))
    buffer.write(data, 301)  # it keeps its context alive
    assert buffer.read(300, 202).tobytes() == bytes([CANARY]) + data + bytes([CANARY])
    assert buffer.read(buffer.size, 0).size == 0
    for offset in buffer.size - 199, 2**64 - 100:
        with refused(Status.ERROR_ARGUMENT, "past the end"):
            buffer.write(data, offset)
        with refused(Status.ERROR_ARGUMENT, "past the end"):
            buffer.read(offset, 200)
    buffer.close()
    with refused(Status.ERROR_MEMORY):
        gpu.buffer(2**50)
    with refused(Status.ERROR_ARGUMENT, "empty"):
        gpu.buffer(-2 * MARGIN)


@pytest.mark.parametrize("place", ["host", "device", "uploaded"])
@pytest.mark.parametrize(
    ("channel", "count", "precision"),
    [
        (Channel(7), 1, None),
        (Channel(8), 3, None),
        (Channel(8), 3, 9),
        (Channel(8), 4, 9),
        (Channel(8, True), 2, None),
        (Channel(15), 5, 9),
        (Channel(16, True), 3, None),
    ],
)
def test_every_type_layout_and_pitch(gpu, place, channel, count, precision):
    image = gpu.open(coded((channel,) * count, precision))
    planes = np.array(image.decode(Sample.I32, Layout.PLANAR).planes)
    for (sample, dtype), layout, padding in product(DTYPES.items(), Layout, (0, 3)):
        if channel.low < np.iinfo(dtype).min or np.iinfo(dtype).max < channel.high:
            continue
        size, planar = dtype.itemsize, layout == Layout.PLANAR
        pixel = size if planar else size * count
        row = WIDTH * pixel + padding * size
        plane = HEIGHT * row + 5 * padding * size if planar else size
        skipped = padding * size
        extent = skipped + (count - 1) * plane + (HEIGHT - 1) * row + (WIDTH - 1) * pixel + size
        buffer = Buffer(extent) if place == "host" else gpu.buffer(extent)
        surface = {**buffer.fields, "type": sample, "layout": layout}
        if padding:
            surface.update(
                row_pitch=row, plane_pitch=plane * planar, offset=surface.get("offset", 0) + skipped
            )
        report = image.decode_into(surface, backend=Backend.CPU if place == "uploaded" else gpu.backend)
        assert report.status == Status.OK
        assert_holds_only(buffer, dtype, [(planes, skipped, (plane, row, pixel))])


@pytest.mark.parametrize(
    ("channels", "options"),
    [
        (YCBCR_420, {"view": View.COMPONENTS}),
        (YCBCR_420, {"view": View.COMPONENTS, "region": (1, 1, 1, 9)}),  # the chroma has no samples
        (YCBCR_420, {"view": View.RGBA, "ycbcr": True}),
        ((Channel(),) * 3, {}),
    ],
)
def test_an_allocation_for_each_plane(gpu, backend, channels, options):
    with gpu.open(coded(channels)) as image:
        planes = image.decode(**options).planes
        pitches = [2 * (plane.shape[1] + 3 * index) for index, plane in enumerate(planes)]
        buffers = [gpu.buffer(len(plane) * pitch) for plane, pitch in zip(planes, pitches, strict=True)]
        fields = [
            {"data": buffer.data, "size": len(plane) * pitch, "row_pitch": pitch} if plane.size else {}
            for buffer, plane, pitch in zip(buffers, planes, pitches, strict=True)
        ]
        surface = {"planes": ffi.new("jet2k_plane[]", fields), "type": Sample.U16, "residency": gpu.backend}
        assert image.decode_into(surface, backend=backend, **options).status == Status.OK
    for buffer, plane, pitch in zip(buffers, planes, pitches, strict=True):
        expected = np.full(buffer.size, CANARY, np.uint8)
        np.ndarray(plane.shape, "u2", expected, 0, (pitch, 2))[:] = plane
        assert_same([buffer.whole[None]], [expected[None]])


def test_a_bad_surface_is_refused_untouched(gpu, backend):
    size, other = 3 * WIDTH * HEIGHT, Backend.OPENCL if gpu.backend == Backend.CUDA else Backend.CUDA
    with gpu.open(coded((Channel(),) * 3)) as image, gpu.buffer(size) as buffer:
        for change, cause in [
            ({"size": buffer.size + 1}, "allocation on the device has only"),
            ({"offset": MARGIN + 1}, "too small"),
            ({"offset": 2**64 - 1}, "too small"),
            ({"data": ffi.NULL}, "no memory"),
            ({"residency": 9}, "unknown residency 9"),
        ]:
            with refused(Status.ERROR_ARGUMENT, cause):
                image.decode_into({**buffer.fields, **change}, backend=backend)
        with refused(Status.ERROR_ARGUMENT, f"{other.name}, but the surface is in {gpu.backend.name}"):
            image.decode_into(buffer.fields, backend=other)
        assert (buffer.whole == CANARY).all()


def unlike_requests(rng):
    windows = {}, {"reduce": 1}, {"region": (7, 9, 20, 11)}, {"components": [0]}, {"view": View.RGBA}
    requests = [(thumbnail(seed), rng.choice(windows)) for seed in range(16)]
    requests += [(large.large_file(name), {"reduce": 3}) for name in large.RECIPES]
    requests += [(bytes(generate.random_stream(seed)), {"view": View.COMPONENTS}) for seed in range(12)]
    requests += [(thumbnail(0)[:-200], {}), (thumbnail(1)[:-200], {"strict": True}), (b"not a picture", {})]
    rng.shuffle(requests)
    return requests


@pytest.mark.parametrize("routes", ["named", "auto", "cpu", "to the host", "mixed"])
def test_each_item_is_as_if_decoded_alone(gpu, routes):
    rng = random.Random(1)
    requests = unlike_requests(rng)
    results = [outcome(gpu.decode, data, **options) for data, options in requests]
    choices = {  # the back end, and whether the surface is on the device
        "named": (gpu.backend, True),
        "auto": (Backend.AUTO, True),
        "cpu": (Backend.CPU, True),
        "to the host": (gpu.backend, False),
        "no device": (Backend.AUTO, False),
    }
    chosen = [choices.get(routes) or rng.choice(list(choices.values())) for _ in requests]
    sizes = [64 if isinstance(result, Failure) else result.shape.size for result in results]
    buffers = [(gpu.buffer if on else Buffer)(size) for size, (_, on) in zip(sizes, chosen, strict=True)]
    batch = Batch(gpu, [(d, {**o, "backend": b}) for (d, o), (b, _) in zip(requests, chosen, strict=True)])
    status = batch.decode([{**buffer.fields, "layout": Layout.PLANAR} for buffer in buffers])
    assert status == next(result.status for result in results if result.status)
    for report, buffer, result in zip(batch.reports(), buffers, results, strict=True):
        assert (report.status, report.message) == (result.status, result.message)
        if not isinstance(result, Failure):
            assert report.warnings == result.warnings
            assert buffer.bytes.tobytes() == planar_bytes(result)


@pytest.mark.parametrize(("sample", "layout"), [(Sample.U8, Layout.INTERLEAVED), (Sample.I16, Layout.PLANAR)])
def test_tensor(gpu, backend, sample, layout):
    requests = [(thumbnail(seed), {}) for seed in range(12)]
    requests[0] = requests[5] = requests[6] = b"not a picture", {}
    requests[3] = thumbnail(3, (96, 80)), {"reduce": 1}
    requests[8] = thumbnail(9, (40, 48)), {}
    requests[11] = thumbnail(11)[:-99], {"strict": True}
    on_cpu = Batch(gpu, requests)
    _, expected = on_cpu.decode_tensor((40, 48, 3), sample, layout)
    expected = expected if layout == Layout.PLANAR else expected.transpose(0, 2, 3, 1)
    batch = Batch(gpu, [(data, {**options, "backend": backend}) for data, options in requests])
    status, found = gpu.tensor(batch, (40, 48, 3), sample, layout, expected[0].nbytes)
    assert (status, batch.reports()) == (Status.ERROR_FORMAT, on_cpu.reports())
    assert found.tobytes() == expected.tobytes()


def test_a_tensor_larger_than_its_allocation_is_refused_untouched(gpu):
    batch = Batch(gpu, [(thumbnail(0), {}), (b"not a picture", {})])
    with gpu.buffer(40 * 48 * 3) as buffer:
        fields = {"data": buffer.data, "size": 2 * buffer.size, "residency": gpu.backend}
        status, _ = batch.decode_tensor((40, 48, 3), Sample.U8, Layout.PLANAR, **fields)
        assert status == Status.ERROR_ARGUMENT and "has only" in batch.reports()[0].message
        assert (buffer.whole == CANARY).all()


def test_launches_do_not_grow_with_the_batch(new_gpu):
    files = [thumbnail(seed, (8, 8)) for seed in range(4)]

    def launches(count):
        batch = Batch(gpu, [(files[i % 4], {"backend": gpu.backend}) for i in range(count)])
        status, found = gpu.tensor(batch, (8, 8, 3), Sample.U8, Layout.PLANAR, 192)
        assert status == Status.OK and found.tobytes() == expected * (count // 4)
        return gpu.take_profile()["dispatch_count"]

    with new_gpu(profile=True) as gpu:
        expected = b"".join(planar_bytes(gpu.decode(data)) for data in files)
        gpu.take_profile()
        assert 0 < launches(4) == launches(40) == launches(1200)


def test_a_batch_keeps_few_files_open(gpu, tmp_path):
    path = tmp_path / "tile.jhc"
    path.write_bytes(thumbnail(0, (8, 8)))
    batch, limits = Batch(gpu, [(path, {})] * 700), resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (400, limits[1]))
    try:
        status, found = gpu.tensor(batch, (8, 8, 3), Sample.U8, Layout.PLANAR, 192)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert status == Status.OK and found.tobytes() == planar_bytes(gpu.decode(path)) * 700


def test_the_cpu_uploads_a_batch_larger_than_its_memory(new_gpu):
    data, count = large.large_file("ht lossy gray"), 60
    with new_gpu(memory_limit=16 << 20, threads=1) as gpu:
        expected = planar_bytes(gpu.decode(data))
        assert count * len(expected) > 16 << 20
        batch = Batch(gpu, [(data, {"backend": Backend.CPU})] * count)
        status, found = gpu.tensor(batch, (*large.SIZE[::-1], 1), Sample.U8, Layout.PLANAR, len(expected))
    assert status == Status.OK and found.tobytes() == expected * count


def test_threads_share_a_context_from_its_first_use(new_gpu):
    def work(seed):
        expected = planar_bytes(gpu.decode(files[seed]))
        with gpu.open(files[seed]) as image, gpu.buffer(len(expected)) as buffer:
            backend = (gpu.backend, Backend.AUTO, Backend.CPU)[seed % 3]
            image.decode_into({**buffer.fields, "layout": Layout.PLANAR}, backend=backend)
            assert buffer.bytes.tobytes() == expected
        gpu.assert_as_on_cpu(files[seed])

    files = [thumbnail(seed) for seed in range(16)]
    with new_gpu(threads=3) as gpu, ThreadPoolExecutor(4) as pool:
        list(pool.map(work, list(range(16)) * 2))
