"""The arrays that decoding writes to: new ones, or the caller's."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._devices import DeviceArray
from ._errors import ArgumentError, ArgumentTypeError
from ._foreign import DeviceView, from_dlpack, on_device
from ._surfaces import DTYPES, SAMPLE_TYPES, Strided, required_surface, surface_of, surface_of_planes

if TYPE_CHECKING:
    from ._native import _Shape, _Surface


def axes_of(shape: "_Shape", planar: bool) -> tuple[int, ...]:
    height, width, channels, _, _ = shape
    return (channels, height, width) if planar else (height, width) if channels == 1 else shape[:3]


def _view_of(out: Any) -> Strided:
    if isinstance(out, np.ndarray):
        return out
    if (view := on_device(out)) is not None:
        return view
    if hasattr(out, "__dlpack__"):
        return from_dlpack(out)
    try:
        return np.asarray(memoryview(out))
    except TypeError:
        raise ArgumentTypeError(f"out: expected an array, not {type(out).__name__}") from None


class Targets:
    """Collects a call's surfaces. New arrays are made on `device`, a back end and an index."""

    def __init__(self, planar: bool, device: tuple[str, int] | None) -> None:
        self.surfaces: list[_Surface] = []
        self._planar, self._device = planar, device
        self._views: list[Strided] = []  # a DLPack export lasts as long as its view
        self._detours: list[tuple[NDArray[Any], NDArray[Any]]] = []

    def _array(self, out: Any, axes: tuple[int, ...], kind: int, stacked: bool) -> tuple[Any, Strided]:
        """`out` or a new array, and a view of it that the library can write."""
        dtype = DTYPES[kind]
        if out is None:
            out = DeviceArray(axes, dtype, *self._device) if self._device else np.empty(axes, dtype)
        view = _view_of(out)
        self._views.append(view)
        is_gray = len(axes) == 2 + stacked
        if view.shape != axes and not (is_gray and view.shape == (*axes, 1)):
            raise ArgumentError(f"out has shape {view.shape}, but the result has {axes}")
        if not (view.writeable if isinstance(view, DeviceView) else view.flags.writeable):
            raise ArgumentError("out is read-only")
        if view.dtype.kind not in "iu" or not (view.dtype in SAMPLE_TYPES or np.can_cast(dtype, view.dtype)):
            raise ArgumentTypeError(f"out must have an integer type that holds {dtype}, not {view.dtype}")
        if isinstance(view, np.ndarray) and not surface_of(view[0] if stacked else view, self._planar):
            detour = np.empty(view.shape, view.dtype if view.dtype in SAMPLE_TYPES else dtype)
            self._detours.append((view, detour))
            view = detour
        return out, view

    def add(self, shape: "_Shape", out: Any) -> Any:
        """Returns what the picture will be in."""
        *_, kind, sizes = shape
        if not sizes:
            out, view = self._array(out, axes_of(shape, self._planar), kind, False)
            self.surfaces.append(required_surface(view, self._planar))
            return out
        if out is not None and not (isinstance(out, list | tuple) and len(out) == len(sizes)):
            raise ArgumentError(f"the channels are subsampled, so out must be a list of planes of {sizes}")
        given = out or [None] * len(sizes)
        made = [self._array(plane, size, kind, False) for plane, size in zip(given, sizes, strict=True)]
        self.surfaces.append(surface_of_planes([view for _, view in made]))
        return [plane for plane, _ in made]

    def add_stack(self, shape: "_Shape", count: int, out: Any) -> Any:
        out, view = self._array(out, (count, *axes_of(shape, self._planar)), shape[3], True)
        first = required_surface(view[0], self._planar)
        if isinstance(view, np.ndarray):
            self.surfaces += [(item, *first[1:]) for item in view]
        else:
            self.surfaces += [required_surface(view[index], self._planar) for index in range(count)]
        return out

    def finish(self) -> None:
        for out, detour in self._detours:
            out[...] = detour
