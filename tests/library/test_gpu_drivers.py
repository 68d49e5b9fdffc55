"""Memory, streams and contexts that the caller got from the driver."""

import threading
from contextlib import ExitStack

import pytest

from . import drivers
from .api import Batch, Buffer, Layout, Status, ffi
from .checks import refused
from .drivers import Driver, address
from .gpu import Backend, planar_bytes
from .test_batches import thumbnail

SIZE, FILL = 48 * 40 * 3, 7
NULL = drivers.ffi.NULL


def fetch(read):
    data = bytearray(2 * SIZE)
    read(drivers.ffi.from_buffer(data))
    return bytes(data)


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack.callback


@pytest.fixture
def own_cuda(standin, new_cuda, cleanup):
    """Gives memory on the second device, whose context is current."""
    with new_cuda() as gpu:
        gpu.check()  # which initialises the driver
    standin.call("cuCtxPushCurrent_v2", standin.get("cuDevicePrimaryCtxRetain", "void *", 1))
    cleanup(standin.call, "cuDevicePrimaryCtxRelease_v2", 1)
    cleanup(standin.get, "cuCtxPopCurrent_v2", "void *")
    memory = standin.get("cuMemAlloc_v2", "uint64_t", 2 * SIZE)
    cleanup(standin.call, "cuMemFree_v2", memory)
    return memory


@pytest.mark.parametrize("own_stream", [False, True])
@pytest.mark.parametrize("backend", [Backend.AUTO, Backend.CUDA, Backend.CPU])
def test_cuda_work_follows_the_stream(standin, new_cuda, own_cuda, cleanup, backend, own_stream):
    """The stand-in puts the fill off for as long as nothing waits for it."""
    stream = standin.get("cuStreamCreate", "void *", drivers.CU_STREAM_NON_BLOCKING) if own_stream else NULL
    if own_stream:
        cleanup(standin.call, "cuStreamDestroy_v2", stream)
    surface = {"data": address(own_cuda + SIZE), "size": SIZE, "layout": Layout.PLANAR}
    surface.update(residency=Backend.CUDA, stream=address(stream))
    with new_cuda() as gpu, gpu.open(thumbnail(0)) as image:
        for _ in range(2):  # the first opens the device, which may wait for everything
            standin.call("cuMemsetD8Async", own_cuda, FILL, 2 * SIZE, stream)
            assert image.decode_into(surface, backend=backend).status == Status.OK
            standin.call("cuStreamSynchronize", stream)
            found = fetch(lambda to: standin.call("cuMemcpyDtoH_v2", to, own_cuda, 2 * SIZE))
            assert found == bytes([FILL]) * SIZE + planar_bytes(image.decode())


@pytest.mark.parametrize("backend", [Backend.CUDA, Backend.CPU])
def test_each_item_follows_its_own_stream(standin, new_cuda, own_cuda, cleanup, backend):
    streams = [standin.get("cuStreamCreate", "void *", drivers.CU_STREAM_NON_BLOCKING) for _ in range(2)]
    surfaces = []
    for index, stream in enumerate(streams):
        cleanup(standin.call, "cuStreamDestroy_v2", stream)
        place = {"data": address(own_cuda + index * SIZE), "size": SIZE, "stream": address(stream)}
        surfaces.append({**place, "layout": Layout.PLANAR, "residency": Backend.CUDA})
    with new_cuda() as gpu:
        batch = Batch(gpu, [(thumbnail(0), {"backend": backend})] * 2)
        assert batch.decode(surfaces) == Status.OK
        for index, stream in enumerate(streams):
            standin.call("cuMemsetD8Async", own_cuda + index * SIZE, FILL, SIZE, stream)
        assert batch.decode(surfaces) == Status.OK
        for stream in streams:
            standin.call("cuStreamSynchronize", stream)
        found = fetch(lambda to: standin.call("cuMemcpyDtoH_v2", to, own_cuda, 2 * SIZE))
        assert found == 2 * planar_bytes(gpu.decode(thumbnail(0)))


def test_cuda_surfaces_are_located(new_cuda, own_cuda):
    with new_cuda() as gpu, gpu.open(thumbnail(0)) as image, gpu.buffer(SIZE) as first_device:
        with refused(Status.ERROR_ARGUMENT, "host memory"):
            image.decode_into({**Buffer(SIZE).fields, "residency": Backend.CUDA})
        planes = [{"data": data, "size": SIZE} for data in (*[address(own_cuda)] * 2, first_device.data)]
        with refused(Status.ERROR_ARGUMENT, "not all on the same device"):
            image.decode_into({"planes": ffi.new("jet2k_plane[]", planes), "residency": Backend.CUDA})

        # The last two are judged by what the first has shown of their allocation.
        places = [{"data": address(own_cuda + offset), "size": SIZE} for offset in (0, SIZE, SIZE + 1)]
        batch = Batch(gpu, [(image, {})] * 4)
        batch.decode([first_device.fields, *({**place, "residency": Backend.CUDA} for place in places)])
        assert [report.status for report in batch.reports()] == [Status.OK] * 3 + [Status.ERROR_ARGUMENT]
        assert f"has only {SIZE - 1}" in batch.reports()[3].message


@pytest.mark.parametrize("gpu_name", ["opencl"], indirect=True)
@pytest.mark.parametrize("backend", [Backend.AUTO, Backend.CPU])
def test_the_callers_own_opencl_context_and_queue(gpu, cleanup, backend):
    cl, platforms, devices = Driver("libOpenCL.so.1"), *(drivers.ffi.new("void *[1]") for _ in range(2))
    cl.call("clGetPlatformIDs", 1, platforms, NULL)
    cl.call("clGetDeviceIDs", platforms[0], drivers.CL_DEVICE_TYPE_ALL, 1, devices, NULL)
    context = cl.create("clCreateContext", NULL, 1, devices, NULL, NULL)
    cleanup(cl.call, "clReleaseContext", context)
    queue = cl.create("clCreateCommandQueue", context, devices[0], 0)
    cleanup(cl.call, "clReleaseCommandQueue", queue)
    memory = cl.create("clCreateBuffer", context, drivers.CL_MEM_READ_WRITE, 2 * SIZE, NULL)
    cleanup(cl.call, "clReleaseMemObject", memory)
    gate = cl.create("clCreateUserEvent", context)
    cleanup(cl.call, "clReleaseEvent", gate)

    surface = {"data": address(memory), "size": 2 * SIZE, "offset": SIZE, "layout": Layout.PLANAR}
    surface.update(residency=Backend.OPENCL, stream=address(queue))
    with gpu.open(thumbnail(0)) as image, gpu.buffer(SIZE) as ours:
        assert image.decode_into(surface, backend=backend).status == Status.OK
        with refused(Status.ERROR_ARGUMENT, "different contexts"):
            image.decode_into({**ours.fields, "stream": address(queue)}, backend=backend)

        read_only = cl.create("clCreateBuffer", context, drivers.CL_MEM_READ_ONLY, 2 * SIZE, NULL)
        cleanup(cl.call, "clReleaseMemObject", read_only)
        with refused(Status.ERROR_ARGUMENT, "CL_MEM_READ_ONLY"):
            image.decode_into({**surface, "data": address(read_only)}, backend=backend)

        # A fill that is held up for longer than decoding takes must still come first.
        cl.call("clEnqueueFillBuffer", queue, memory, bytes([FILL]), 1, 0, 2 * SIZE, 1, [gate], NULL)
        opener = threading.Timer(0.2, cl.call, ("clSetUserEventStatus", gate, drivers.CL_COMPLETE))
        opener.start()
        assert image.decode_into(surface, backend=backend).status == Status.OK
        opener.join()
        found = fetch(
            lambda to: cl.call("clEnqueueReadBuffer", queue, memory, 1, 0, 2 * SIZE, to, 0, NULL, NULL)
        )
        assert found == bytes([FILL]) * SIZE + planar_bytes(image.decode())
