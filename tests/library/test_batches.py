"""Many pictures in one call."""

import random
from functools import cache

import numpy as np
import pytest

from . import generate, large, openjpeg
from .api import DTYPES, Batch, Buffer, Failure, Layout, Sample, Status, View
from .checks import assert_same
from .writer import Coding, Stream, Style


@cache
def thumbnail(seed, size=(48, 40)):
    picture = generate.picture(size, 3, seed=seed)
    if seed % 2:
        return openjpeg.encode(picture.planes, f"-n 3 -M {seed % 64}" + " -I -r 6" * (seed % 4 == 1))
    return bytes(Stream(picture, Style(Coding(precision=seed % 4 * 4 or None), transform=True)))


def alone(context, source, options):
    try:
        return context.decode(source, **options)
    except Failure as failure:
        return failure


@pytest.mark.parametrize("opened", [False, True])
def test_each_item_is_as_if_decoded_alone(contexts, opened):
    rng = random.Random(1)
    windows = {}, {"reduce": 1}, {"region": (7, 9, 20, 11)}, {"layers": 1}, {"components": [0]}
    requests = [(thumbnail(seed), rng.choice([*windows, {"view": View.RGBA}])) for seed in range(24)]
    requests += [(large.large_file(name), rng.choice(windows)) for name in large.RECIPES]
    requests += [(bytes(generate.random_stream(seed)), {"view": View.COMPONENTS}) for seed in range(24)]
    requests += [
        (thumbnail(0)[:-200], {}),
        (thumbnail(1)[:-200], {"strict": True}),
        (thumbnail(2), {"reduce": 9}),
    ]
    requests += [] if opened else [(b"not a picture", {}), (thumbnail(3)[:30], {})]
    rng.shuffle(requests)
    results = [alone(contexts[-1], *request) for request in requests]
    sizes = [64 if isinstance(result, Failure) else result.shape.size for result in results]
    for context in contexts:
        batch = Batch(
            context, [(context.open(data) if opened else data, options) for data, options in requests]
        )
        for _ in range(2):
            buffers = [Buffer(size) for size in sizes]
            status = batch.decode([{**buffer.fields, "layout": Layout.PLANAR} for buffer in buffers])
            assert status == next(result.status for result in results if result.status)
            for report, buffer, result in zip(batch.reports(), buffers, results, strict=True):
                assert (report.status, report.message) == (result.status, result.message)
                buffer.check_margins()
                if not isinstance(result, Failure):
                    assert report.warnings == result.warnings
                    assert buffer.bytes.tobytes() == b"".join(plane.tobytes() for plane in result.planes)


def test_many_windows_of_one_image(context):
    with context.open(large.large_file("classic lossy tiles")) as image:
        corners = [(x, y) for x in range(0, 600, 83) for y in range(0, 500, 97)]
        batch = Batch(context, [(image, {"region": (x, y, 64, 48)}) for x, y in corners])
        status, tensor = batch.decode_tensor((48, 64, 3), Sample.U8, Layout.PLANAR)
        whole = np.array(image.decode().planes)
    assert status == Status.OK
    assert np.array_equal(tensor, [whole[:, y : y + 48, x : x + 64] for x, y in corners])


@pytest.mark.parametrize("layout", Layout)
@pytest.mark.parametrize("sample", [Sample.U8, Sample.U16, Sample.I16, Sample.I32])
def test_tensor(contexts, sample, layout):
    requests = [(thumbnail(seed), {}) for seed in range(20)]
    requests[3] = thumbnail(3, (96, 80)), {"reduce": 1}
    requests[4] = large.large_file("ht lossy gray"), {"region": (300, 200, 48, 40), "view": View.RGB}
    expected = [contexts[-1].decode(data, **options).planes for data, options in requests]
    failures = {
        5: (b"not a picture", {}, Status.ERROR_FORMAT),
        9: (thumbnail(9, (40, 48)), {}, Status.ERROR_ARGUMENT),
        10: (thumbnail(10), {"view": View.RGBA}, Status.ERROR_ARGUMENT),
        19: (thumbnail(19)[:-99], {"strict": True}, Status.ERROR_DAMAGED),
    }
    statuses = [Status.OK] * len(requests)
    for index, (data, options, statuses[index]) in failures.items():
        requests[index], expected[index] = (data, options), np.zeros((3, 40, 48))
    for context in contexts:
        batch = Batch(context, requests)
        status, tensor = batch.decode_tensor((40, 48, 3), sample, layout)
        assert (status, tensor.dtype) == (Status.ERROR_FORMAT, DTYPES[sample])
        assert [report.status for report in batch.reports()] == statuses
        for index, planes in enumerate(tensor):
            assert_same(planes, expected[index], f"item {index}, {context}")


@pytest.mark.parametrize(
    "fault", [{"size": 2 * 40 * 48 * 3 - 1}, {"type": Sample.AUTO}, {"width": 2**32 - 1}]
)
def test_a_bad_tensor_is_refused(context, fault):
    batch = Batch(context, [(thumbnail(0), {}), (thumbnail(1), {})])
    status, _ = batch.decode_tensor((40, 48, 3), Sample.U8, Layout.INTERLEAVED, **fault)
    assert status == batch.reports()[1].status == Status.ERROR_ARGUMENT


def test_an_empty_batch(context):
    assert Batch(context, []).decode([]) == Status.OK
