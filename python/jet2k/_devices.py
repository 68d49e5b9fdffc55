"""GPUs, and results that stay on them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import ArgumentError, DeviceError

DLPACK_CPU = 1
DLPACK_DEVICES = {"cuda": 2, "opencl": 4, "metal": 8}
DLPACK_KINDS = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}


@dataclass(frozen=True)
class Device:
    """A GPU; or, with an `index` of None, a back end that has none. `memory` is in bytes."""

    backend: str
    index: int | None
    name: str | None
    memory: int | None
    reason: str | None

    @property
    def usable(self) -> bool:
        """If not, `reason` says why."""
        return self.reason is None


def devices(backend: str | None = None) -> list[Device]:
    """Opens and tests each GPU, or those of one back end. A child of fork() then cannot use them."""
    found = []
    for name in [backend] if backend else DLPACK_DEVICES:
        try:
            count = _native.count_devices(name)
        except DeviceError as error:
            found.append(Device(name, None, None, None, str(error)))
        else:
            found += [Device(name, index, *_native.check_device(name, index)) for index in range(count)]
    return found


def parse_device(device: object) -> tuple[str, int]:
    """Takes "cuda", "cuda:1", a `Device`, or what prints as such a name, as PyTorch's devices do."""
    text = f"{device.backend}:{device.index or 0}" if isinstance(device, Device) else str(device)
    backend, colon, index = text.partition(":")
    if backend not in (*DLPACK_DEVICES, "cpu") or (colon and not (index.isdecimal() and len(index) < 10)):
        raise ArgumentError(f"device: expected a name such as 'cuda', 'opencl:1' or 'cpu', not {device!r}")
    return backend, int(index or 0)


class DeviceArray:
    """Decoded samples in a GPU's memory, in C order.

    `torch.from_dlpack`, `cupy.asarray` and their like share it without a copy. It is complete when a call
    returns it, so no stream has anything to wait for.
    """

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any], backend: str, index: int) -> None:
        self.shape, self.dtype, self.ndim = shape, dtype, len(shape)
        self.device = f"{backend}:{index}"
        self._buffer = _native.Buffer(backend, index, math.prod(shape) * dtype.itemsize)
        self._dlpack_device = DLPACK_DEVICES[backend], index

    def __repr__(self) -> str:
        return f"<jet2k.DeviceArray {self.shape} {self.dtype} on {self.device}>"

    def numpy(self) -> NDArray[Any]:
        """A copy in host memory."""
        array = np.empty(self.shape, self.dtype)
        self._buffer.read_into(array)
        return array

    def __array__(self, dtype: object = None, copy: bool | None = None) -> NDArray[Any]:
        raise TypeError(f"the array is on {self.device}: its numpy() makes a copy in host memory")

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._dlpack_device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        target = tuple(dl_device or self._dlpack_device)
        if target == (DLPACK_CPU, 0) and copy is not False:
            host = self.numpy()
            return host.__dlpack__(max_version=max_version) if max_version else host.__dlpack__()
        if target != self._dlpack_device or copy:
            raise BufferError(f"an array on {self.device} is either shared there or copied to the host")
        return _native.export_dlpack(
            self._buffer,
            self._buffer.address(),
            self._dlpack_device,
            self.shape,
            DLPACK_KINDS[self.dtype.kind],
            8 * self.dtype.itemsize,
            max_version is not None and max_version[0] >= 1,
        )

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if not self.device.startswith("cuda"):
            raise AttributeError(f"an array on {self.device} has no __cuda_array_interface__")
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.str,
            "data": (self._buffer.address(), False),
            "strides": None,
            "stream": None,
        }
