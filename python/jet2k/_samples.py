"""What is to be encoded: an array's surface, and its channels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ._errors import ArgumentError, ArgumentTypeError
from ._foreign import DeviceView, from_dlpack, on_device
from ._surfaces import (
    SAMPLE_TYPES,
    Strided,
    by_row_column_channel,
    required_surface,
    surface_of,
    surface_of_planes,
)

if TYPE_CHECKING:
    from ._native import _Surface

MOST_BITS = 31

# The picture's keywords, its surface, and the views that keep that alive.
Description: TypeAlias = tuple[dict[str, Any], "_Surface", list[Strided]]
_remembered: dict[object, tuple[dict[str, Any], Any]] = {}


def _view_of(array: Any) -> Strided:
    view = array if type(array) in (np.ndarray, DeviceView) else on_device(array)
    if view is None:
        only_dlpack = hasattr(array, "__dlpack__") and not hasattr(array, "__array__")
        view = from_dlpack(array) if only_dlpack else np.asarray(array)
    if view.dtype.kind not in "iub":
        advice = ": scale and round them, and use astype" if view.dtype.kind == "f" else ""
        raise ArgumentTypeError(f"samples must be integers or bool, not {view.dtype}{advice}")
    if view.ndim not in (2, 3) or 0 in view.shape:
        raise ArgumentError(f"an array must be (H, W) or (H, W, C), and not empty; this is {view.shape}")
    return view


def _natural_depth(view: Strided, signed: object) -> tuple[int, bool]:
    """Bits and sign: those of a narrow type; for a wide one, the fewest that hold its values."""
    dtype = view.dtype
    if dtype.kind == "b":
        return 1, False
    if dtype.itemsize <= 2 or not isinstance(view, np.ndarray):
        return min(8 * dtype.itemsize, MOST_BITS), dtype.kind == "i"
    least, most = int(view.min()), int(view.max())
    bits = max(most, ~least, 0).bit_length() + (least < 0 or bool(np.any(np.asarray(signed))))
    if bits > MOST_BITS:
        raise ArgumentError(f"samples from {least} to {most} need {bits} bits, and the most is {MOST_BITS}")
    return max(bits, 1), least < 0


def _per_channel(name: str, given: Any, defaults: Sequence[Any]) -> Sequence[Any]:
    if given is None:
        return defaults
    if not hasattr(given, "__len__"):
        return [given] * len(defaults)
    if len(given) != len(defaults):
        raise ArgumentError(f"{name}: expected one for each of {len(defaults)} channels, not {given!r}")
    return list(given)


def _type_for(views: list[Strided], bits: Sequence[int], signs: Sequence[bool]) -> np.dtype[Any]:
    """One that the library takes, and that holds both the arrays' values and the channels' range."""
    dtypes = [view.dtype for view in views]
    for depth, signed in set(zip(bits, signs, strict=True)):
        if depth in range(1, MOST_BITS + 1):
            # Where an unsigned range fits the signed type, the negative number keeps that type.
            negative = signed or views[0].dtype.kind == "i"
            dtypes.append(
                np.min_scalar_type(-(1 << int(depth) - bool(signed)) if negative else 1 << int(depth) - 1)
            )
    dtype = np.result_type(*dtypes)
    return dtype if dtype in SAMPLE_TYPES else np.dtype(np.int32)


def _takeable(view: Strided, dtype: np.dtype[Any], planar: bool) -> Strided:
    if not isinstance(view, np.ndarray):
        return replace(view, dtype=np.dtype(np.uint8)) if view.dtype.kind == "b" else view
    if view.dtype == np.uint32:  # its values are known to fit
        view = view.view(np.int32)
    return view if view.dtype == dtype and surface_of(view, planar) else view.astype(dtype, order="C")


def _steps_of(planes: list[Strided], width: int, height: int, given: Any) -> Sequence[tuple[int, int]]:
    guessed = [(-(-width // plane.shape[1]), -(-height // plane.shape[0])) for plane in planes]
    steps = _per_channel("subsampling", given, guessed)
    for plane, (x, y) in zip(planes, steps, strict=True):
        if min(x, y) < 1 or plane.shape != (-(-height // y), -(-width // x)):
            raise ArgumentError(f"a plane of {plane.shape} is not {height, width} subsampled by {x}x{y}")
    return steps


def _describe_anew(array: Any, planar: bool, meaning: dict[str, Any]) -> Description:
    given = {name: value for name, value in meaning.items() if value is not None}
    bits, signed, subsampling = (given.pop(name, None) for name in ("bits", "signed", "subsampling"))
    separate = isinstance(array, list | tuple) and array and len(getattr(array[0], "shape", ())) == 2
    views = [_view_of(part) for part in (array if separate else [array])]
    if separate and any(view.ndim != 2 for view in views):
        raise ArgumentError("each of a list of planes must be (H, W)")
    depths = [_natural_depth(view, signed) for view in views]
    if separate:
        height, width = (max(view.shape[axis] for view in views) for axis in (0, 1))
        steps = _steps_of(views, width, height, subsampling)
    elif subsampling is not None:
        raise ArgumentError("subsampling describes a list of planes")
    else:
        height, width, count = by_row_column_channel(views[0].shape, planar)
        depths, steps = depths * count, [(1, 1)] * count
    bits = _per_channel("bits", bits, [depth for depth, _ in depths])
    signed = _per_channel("signed", signed, [sign for _, sign in depths])

    dtype = _type_for(views, bits, signed)
    views = [_takeable(view, dtype, planar) for view in views]
    surface = surface_of_planes(views) if separate else required_surface(views[0], planar)
    channels = tuple(zip(bits, signed, steps, strict=True))
    alpha = len(channels) in (2, 4) and "colour" not in given and not separate
    return {"width": width, "height": height, "channels": channels, "alpha": alpha, **given}, surface, views


def describe(array: Any, planar: bool, meaning: dict[str, Any]) -> Description:
    """Describing takes a fifth as long as encoding a tile, so what depends on no sample is remembered."""
    only_bits = not meaning or (len(meaning) == 1 and type(meaning.get("bits")) is int)
    if not (only_bits and type(array) is np.ndarray and array.itemsize <= 2 and array.flags.aligned):
        return _describe_anew(array, planar, meaning)
    key = array.shape, array.strides, array.dtype, planar, meaning.get("bits")
    if known := _remembered.get(key):
        same_layout: Any = array, *known[1]
        return known[0], same_layout, []
    picture, surface, views = _describe_anew(array, planar, meaning)
    if views[0] is array:
        if len(_remembered) >= 256:
            _remembered.clear()
        _remembered[key] = picture, surface[1:]
    return picture, surface, views
