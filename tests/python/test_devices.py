"""CUDA here is the stand-in driver, and OpenCL is whatever the machine has."""

import gc
from types import SimpleNamespace

import jet2k
import numpy as np
import pytest
from jet2k import _native
from library.drivers import CU_STREAM_NON_BLOCKING, Standin, ffi

from .pictures import assert_same, noise

RGB = noise((20, 24, 3), "u2")
FILE = jet2k.encode(RGB)


@pytest.fixture(scope="module")
def standin(standin_path):
    """Once it is loaded, the library finds it by its name."""
    return Standin(standin_path)


@pytest.fixture
def gpu(request, gpu_name):
    if gpu_name == "cuda":
        request.getfixturevalue("standin")
    return gpu_name


def through_interface(array, **changes):
    return SimpleNamespace(__cuda_array_interface__=array.__cuda_array_interface__ | changes, owner=array)


def test_devices(standin):
    first, second = jet2k.devices("cuda")
    assert first.usable and first.name and first.memory and (second.backend, second.index) == ("cuda", 1)
    assert jet2k.decode(FILE, device=second).__dlpack_device__() == (2, 1)
    assert {device.backend for device in jet2k.devices()} == {"cuda", "opencl", "metal"}
    with pytest.raises(jet2k.DeviceError):
        jet2k.decode(FILE, device="cuda:7")


def test_work_on_a_device_with_results_on_the_host(gpu):
    assert_same(jet2k.decode(FILE, backend=gpu, device=0), RGB)
    assert jet2k.encode(RGB, backend=gpu) == FILE


def test_results_stay_on_the_device_and_encode_there(gpu):
    array = jet2k.decode(FILE, device=gpu)
    assert (array.shape, array.dtype, array.device) == (RGB.shape, RGB.dtype, f"{gpu}:0")
    assert hasattr(array, "__cuda_array_interface__") == (gpu == "cuda")
    assert_same(array.numpy(), RGB)
    assert_same(np.from_dlpack(array, device="cpu"), RGB)
    assert jet2k.encode(array) == FILE
    assert jet2k.decode(jet2k.encode(RGB // 2), out=array) is array
    assert_same(array.numpy(), RGB // 2)
    with pytest.raises(TypeError, match="numpy"):
        np.asarray(array)
    with pytest.raises(BufferError):
        np.from_dlpack(array, device="cpu", copy=False)


def test_batches_and_planes_on_a_device(gpu):
    files = [FILE, jet2k.encode(RGB // 3)]
    stack = jet2k.decode_batch(files, device=gpu, layout="NCHW")
    assert_same(stack.numpy(), np.stack([RGB, RGB // 3]).transpose(0, 3, 1, 2))
    assert jet2k.encode_batch(stack, layout="NCHW") == files
    file = jet2k.encode([noise((16, 16)), noise((8, 8)), noise((8, 8), seed=1)])
    assert jet2k.encode(jet2k.decode(file, view="components", device=gpu)) == file


@pytest.mark.parametrize("versioned", [False, True])
def test_numpy_reads_our_capsules(versioned):
    """NumPy takes only host memory, so that stands in for a device's."""
    owner = RGB.astype("i2")
    capsule = _native.export_dlpack(owner, owner.ctypes.data, (1, 0), owner.shape, 0, 16, versioned)
    taken = np.from_dlpack(SimpleNamespace(__dlpack__=lambda **_: capsule))
    assert np.shares_memory(taken, owner)
    assert_same(taken, owner)


@pytest.mark.parametrize("versioned", [False, True])
def test_we_write_through_numpys_capsules(versioned):
    whole = np.zeros((30, 30, 3), "u2")
    window = whole[2:22, 3:27]
    export = window.__dlpack__ if versioned else lambda stream: window.__dlpack__()
    jet2k.decode(FILE, out=SimpleNamespace(__dlpack__=export, __dlpack_device__=window.__dlpack_device__))
    assert_same(window, RGB)
    assert whole.sum() == RGB.sum()


@pytest.mark.parametrize(("version", "name"), [(None, '"dltensor"'), ((1, 1), '"dltensor_versioned"')])
def test_a_capsule_keeps_the_memory_alive(standin, version, name):
    jet2k.decode(FILE, device="cuda")
    gc.collect()
    before = standin["live_allocations"]
    capsule = jet2k.decode(FILE, device="cuda").__dlpack__(stream=2, max_version=version)
    assert name in repr(capsule) and standin["live_allocations"] == before + 1
    del capsule
    assert standin["live_allocations"] == before


def test_a_dlpack_producer_is_told_our_stream(standin):
    array, streams = jet2k.decode(FILE, device="cuda"), []

    def export(stream):
        streams.append(stream)
        return array.__dlpack__()

    assert jet2k.encode(SimpleNamespace(__dlpack__=export, __dlpack_device__=lambda: (2, 0))) == FILE
    assert streams == [1]


@pytest.mark.parametrize("kind", ["legacy", "per thread", "own"])
def test_work_follows_the_stream_of_the_interface(standin, kind):
    """The stand-in puts a fill off for as long as nothing waits for it."""
    array = jet2k.decode(FILE, device="cuda")
    jet2k.encode(array)  # the first time, it may wait for everything
    assert array.__cuda_array_interface__["stream"] is None
    standin.call("cuCtxPushCurrent_v2", standin.get("cuDevicePrimaryCtxRetain", "void *", 0))
    own = standin.get("cuStreamCreate", "void *", CU_STREAM_NON_BLOCKING)
    stream = {"legacy": 1, "per thread": 2, "own": int(ffi.cast("uintptr_t", own))}[kind]
    address, _ = array.__cuda_array_interface__["data"]
    try:
        standin.call("cuMemsetD8Async", address, 7, RGB.nbytes, ffi.cast("void *", stream))
        file = jet2k.encode(through_interface(array, stream=stream))
    finally:
        standin.call("cuStreamDestroy_v2", own)
        standin.get("cuCtxPopCurrent_v2", "void *")
        standin.call("cuDevicePrimaryCtxRelease_v2", 0)
    assert_same(jet2k.decode(file), np.full_like(RGB, 0x0707))


def test_strides_and_faults_of_the_interface(standin):
    array = jet2k.decode(FILE, device="cuda")
    address, _ = array.__cuda_array_interface__["data"]
    window = through_interface(array, shape=(10, 9, 3), strides=RGB[::2].strides, data=(address + 6, True))
    assert jet2k.encode(window) == jet2k.encode(RGB[::2, 1:10])
    for words, changes in {
        "stream 0": {"stream": 0},
        "strides": {"shape": (20, 12, 3), "strides": RGB[:, ::2].strides},
        "float16": {"typestr": "<f2"},
    }.items():
        with pytest.raises(jet2k.ArgumentError, match=words):
            jet2k.encode(through_interface(array, **changes))
    with pytest.raises(jet2k.ArgumentError, match="read-only"):
        jet2k.decode(FILE, out=through_interface(array, data=(address, True)))
