"""Other libraries' arrays, by DLPack or __cuda_array_interface__."""

import math
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._devices import DLPACK_CPU, DLPACK_DEVICES, DLPACK_KINDS
from ._errors import ArgumentError, ArgumentTypeError

_CUDA_PINNED, _CUDA_MANAGED = 3, 13
_RESIDENCIES = {number: name for name, number in DLPACK_DEVICES.items()} | {
    DLPACK_CPU: "cpu",
    _CUDA_PINNED: "cpu",
    _CUDA_MANAGED: "cuda",
}
_KINDS = {code: kind for kind, code in DLPACK_KINDS.items()}
_LEGACY_STREAM = 1


@dataclass(frozen=True)
class DeviceView:
    """Samples on a device, with as much of an ndarray's interface as making a surface takes."""

    owner: object
    residency: str
    address: int
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]
    writeable: bool
    stream: int = 0  # whose queued work comes first

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __getitem__(self, index: int) -> "DeviceView":
        offset = self.offset + index * self.strides[0]
        return replace(self, offset=offset, shape=self.shape[1:], strides=self.strides[1:])


def _c_strides(shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) * dtype.itemsize for axis in range(len(shape)))


def from_dlpack(array: Any) -> DeviceView | NDArray[Any]:
    device_type = int(array.__dlpack_device__()[0])
    if device_type not in _RESIDENCIES:
        raise ArgumentTypeError(f"the array is on DLPack's device type {device_type}, which has no back end")
    residency = _RESIDENCIES[device_type]
    # The producer makes the legacy stream wait for its work, and ours follows that stream.
    stream = _LEGACY_STREAM if residency == "cuda" else None
    try:
        capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # from before version 1
        capsule = array.__dlpack__(stream=stream)
    address, offset, shape, steps, code, bits, lanes, writeable = _native.read_dlpack(capsule)
    if code not in _KINDS or lanes != 1 or bits % 8:
        raise ArgumentTypeError(f"samples must be integers, not DLPack's type {code} of {lanes}x{bits} bits")
    dtype = np.dtype(f"{_KINDS[code]}{bits // 8}")
    strides = tuple(step * dtype.itemsize for step in steps) or _c_strides(shape, dtype)
    if residency != "cpu":
        return DeviceView(capsule, residency, address, offset, shape, strides, dtype, writeable)
    # numpy.from_dlpack would make an unversioned array read-only.
    data = address + offset, not writeable
    interface = {"version": 3, "shape": shape, "strides": strides, "typestr": dtype.str, "data": data}
    return np.asarray(SimpleNamespace(__array_interface__=interface, capsule=capsule))


def on_device(array: Any) -> DeviceView | NDArray[Any] | None:
    """None for host memory. DLPack comes first, since some producers name no stream in the other."""
    if hasattr(array, "__dlpack_device__"):
        return None if array.__dlpack_device__()[0] == DLPACK_CPU else from_dlpack(array)
    interface = getattr(array, "__cuda_array_interface__", None)
    if interface is None:
        return None
    if interface.get("stream") == 0:
        raise ArgumentError("__cuda_array_interface__ forbids stream 0: it is 1 for the legacy default")
    if interface.get("mask") is not None:
        raise ArgumentError("a masked array has samples without a value")
    shape, dtype = tuple(interface["shape"]), np.dtype(interface["typestr"])
    strides = tuple(interface.get("strides") or _c_strides(shape, dtype))
    address, read_only = interface["data"]
    stream = interface.get("stream") or 0
    return DeviceView(array, "cuda", address, 0, shape, strides, dtype, not read_only, stream)
