"""Devices that are small, wrong or failing, as the stand-in plays them. Its fixture checks for leaks."""

from itertools import count

import numpy as np
import pytest

from . import large
from .api import Batch, Failure, Layout, Sample, Status, View
from .checks import assert_same, refused
from .gpu import Backend, outcome, planar_bytes
from .test_batches import thumbnail
from .test_damage import small_files
from .test_surfaces import gather_rows

FAULTS = {"fail_allocation": Status.ERROR_MEMORY, "lose_device": Status.ERROR_DEVICE}


def to_the_host(gpu, backend):
    return planar_bytes(gpu.decode(small_files()["ht sYCC"], backend=backend))


def to_rows(gpu, backend):
    with gpu.open(small_files()["classic"]) as image:
        return np.array(gather_rows(image, Layout.PLANAR, backend=backend)[1]).tobytes()


def to_a_tensor(gpu, backend):
    """One item fails whatever the device does."""
    sources = thumbnail(0, (8, 8)), b"not a picture", thumbnail(3, (8, 8))
    batch = Batch(gpu, [(source, {"backend": backend}) for source in sources])
    _, found = gpu.tensor(batch, (8, 8, 3), Sample.U8, Layout.PLANAR, 192)
    for report in batch.reports()[::2]:
        if report.status:
            raise Failure(report)
    return found.tobytes()


WORK = {
    "host": (to_the_host, Backend.CUDA),
    "rows": (to_rows, Backend.CUDA),
    "tensor": (to_a_tensor, Backend.CUDA),
    "hybrid": (to_a_tensor, Backend.AUTO),
    "upload": (to_a_tensor, Backend.CPU),
}


def assert_survives(standin, gpu, fault, turn, work, backend, expected):
    """Returns whether the work got as far as that turn."""
    standin[fault] = turn
    found = outcome(work, gpu, backend)
    struck = standin[fault] == 0
    if isinstance(found, Failure):
        assert struck and found.status in (FAULTS[fault], Status.ERROR_DEVICE), (turn, found.message)
    else:
        assert found == expected, turn  # it may strike while memory is being freed
    assert standin["queued"] == 0
    assert gpu.decode(thumbnail(0)).status == Status.OK
    standin[fault] = standin["lost"] = 0
    assert work(gpu, backend) == expected, turn
    return struck


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_at_each_step_of_opening(standin, new_cuda, fault):
    def work(gpu, _):
        return bool(gpu.check().memory)

    before = standin.live()
    for turn in count(1):
        with new_cuda(threads=1) as gpu:
            struck = assert_survives(standin, gpu, fault, turn, work, None, True)
        assert standin.live() == before, turn
        if not struck:
            break
    assert turn > 4


@pytest.mark.parametrize("name", WORK)
def test_a_lost_device_at_each_call(standin, new_cuda, name):
    work, backend = WORK[name]
    with new_cuda(threads=1) as gpu:
        expected, turns = work(gpu, Backend.CPU), count(1)
        while assert_survives(standin, gpu, "lose_device", next(turns), work, backend, expected):
            pass
        assert next(turns) > 8


@pytest.mark.parametrize("budget", [1, 2, 3, 4, 5, 6])
@pytest.mark.parametrize("rows", [False, True])
def test_each_allocation_of_a_call_fails_in_turn(standin, new_cuda, rows, budget):
    """The picture outgrows all five arrays that the known-answer test has left."""

    def work(gpu, backend):
        with gpu.open(large.large_file("ht")) as image:
            options = {"backend": backend, "reduce": 1}
            planes = (
                gather_rows(image, Layout.PLANAR, **options)[1] if rows else image.decode(**options).planes
            )
        return np.array(planes).tobytes()

    with new_cuda(threads=2) as gpu:
        gpu.check()
        expected = work(gpu, Backend.CPU)
        struck = assert_survives(standin, gpu, "fail_allocation", budget, work, Backend.CUDA, expected)
        assert struck == (budget <= 5)


def test_a_device_that_is_lost_between_waves(standin, new_cuda):
    def work(gpu, backend):
        return planar_bytes(gpu.decode(large.large_file("ht gray tiles"), backend=backend, reduce=1))

    standin["memory"] = 3 << 20
    with new_cuda(threads=2) as gpu:
        expected = work(gpu, Backend.CPU)
        for _ in range(4):  # until each wave's memory has grown
            standin["calls"] = 0
            assert work(gpu, Backend.CUDA) == expected
        calls = standin["calls"]
        assert calls > 40
        for turn in range(1, calls, calls // 20):
            assert assert_survives(standin, gpu, "lose_device", turn, work, Backend.CUDA, expected)


def test_a_warm_context_allocates_nothing(standin, new_cuda):
    with new_cuda() as gpu:
        gpu.assert_as_on_cpu(large.large_file("ht lossy gray"))
        standin["allocations"] = 0
        gpu.assert_as_on_cpu(large.large_file("ht lossy gray"))
        assert standin["allocations"] == 0


def test_wrong_answers_are_remembered(standin, new_cuda):
    with new_cuda() as gpu:
        standin["spoil_kernels"] = 1
        with refused(
            Status.ERROR_DEVICE, r"known-answer.*\(HT, lossy HT, classic, lossy classic, HT 4:2:0\)"
        ):
            gpu.check()
        standin["spoil_kernels"] = standin["launches"] = 0
        for use in gpu.check, lambda: gpu.buffer(1), lambda: gpu.decode(thumbnail(0), backend=Backend.CUDA):
            with refused(Status.ERROR_DEVICE, "device 0 failed the known-answer"):
                use()
        assert standin["launches"] == 0
        assert_same(
            gpu.decode(thumbnail(0), backend=Backend.CUDA, device=1).planes, gpu.decode(thumbnail(0)).planes
        )


def test_a_device_is_opened_once(standin, new_cuda):
    before = standin["live_modules"]
    with new_cuda() as gpu:
        assert gpu.decode(thumbnail(0)).status == Status.OK
        assert standin["calls"] == 0
        gpu.check()
        launches = standin["launches"]
        with gpu.buffer(1):
            gpu.check()
        assert (standin["launches"], standin["live_modules"]) == (launches, before + 1)


def test_a_batch_asks_once_for_a_device_that_is_lost(standin, new_cuda):
    def calls(items):
        standin["calls"] = 0
        batch = Batch(gpu, [(thumbnail(0), {"backend": Backend.CUDA})] * items)
        _, found = batch.decode_tensor((40, 48, 3), Sample.U8, Layout.PLANAR)
        assert {report.status for report in batch.reports()} == {Status.ERROR_DEVICE} and not found.any()
        return standin["calls"]

    with new_cuda() as gpu:
        standin["lost"] = 1
        assert calls(1) == calls(50) > 0


@pytest.mark.parametrize("name", ["classic gray", "classic lossy tiles", "ht", "ht lossy"])
def test_a_small_device_works_in_many_waves(standin, new_cuda, name):
    standin["memory"] = 12 << 20
    data = large.large_file(name)
    with new_cuda(profile=True) as gpu:
        expected = gpu.assert_as_on_cpu(data)
        assert gpu.take_profile()["store_dispatch_count"] >= 3
        with gpu.open(data) as image, gpu.buffer(expected.shape.size) as buffer:
            image.decode_into({**buffer.fields, "layout": Layout.PLANAR})
            assert buffer.bytes.tobytes() == planar_bytes(expected)
            options = {"view": View.RGBA, "region": (5, 3, 301, 600)}
            found = gather_rows(image, Layout.INTERLEAVED, backend=Backend.CUDA, **options)[1]
            assert_same(found, image.decode(**options).planes)


@pytest.mark.parametrize("free", [0, 1 << 20])
def test_a_device_whose_memory_others_hold(standin, new_cuda, free):
    standin["memory"] = 256 << 20
    data = large.large_file("ht lossy gray")
    with new_cuda() as gpu:
        gpu.check()
        standin.call("cuCtxPushCurrent_v2", standin.get("cuDevicePrimaryCtxRetain", "void *", 0))
        held = standin.get("cuMemAlloc_v2", "uint64_t", 254 << 20)
        standin["memory"] = (254 << 20) + free
        if free:
            gpu.assert_as_on_cpu(data)
        else:
            with refused(Status.ERROR_MEMORY, "memory"):
                gpu.decode(data, backend=Backend.CUDA)
        standin.call("cuMemFree_v2", held)
        standin.get("cuCtxPopCurrent_v2", "void *")
        standin.call("cuDevicePrimaryCtxRelease_v2", 0)


def test_the_order_of_lanes_does_not_matter(standin, new_cuda):
    standin["reverse_lanes"] = 1
    with new_cuda() as gpu:
        for data in small_files().values():
            assert gpu.assert_as_on_cpu(data).status == Status.OK
