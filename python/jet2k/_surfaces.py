"""Arrays as the library's surfaces."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError
from ._foreign import DeviceView

if TYPE_CHECKING:
    from ._native import _Surface

Strided: TypeAlias = NDArray[Any] | DeviceView

DTYPES: dict[int, np.dtype[Any]] = {
    number: np.dtype(name) for number, name in enumerate(("u1", "i1", "u2", "i2", "i4"), 1)
}
SAMPLE_TYPES = {dtype: number for number, dtype in DTYPES.items()}
INTERLEAVED, PLANAR = 0, 1


def is_planar(layout: str, prefix: str = "") -> bool:
    if layout not in (prefix + "HWC", prefix + "CHW"):
        raise ArgumentError(f"layout: expected '{prefix}HWC' or '{prefix}CHW', not {layout!r}")
    return layout.endswith("CHW")


def by_row_column_channel(values: tuple[int, ...], planar: bool) -> tuple[int, ...]:
    """Puts a shape or strides in that order."""
    return (*values, 1) if len(values) == 2 else (*values[1:], values[0]) if planar else values


def surface_of(array: Strided, planar: bool) -> "_Surface | None":
    """None if the library cannot take the array as it is. It takes padded rows of pixels, or of planes."""
    sample = array.dtype.itemsize
    height, width, channels = by_row_column_channel(array.shape, planar)
    row, column, plane = by_row_column_channel(array.strides, planar)
    if (channels == 1 or plane == sample) and (width == 1 or column == channels * sample):
        layout, plane, row_size = INTERLEAVED, 0, width * channels * sample
    elif width == 1 or column == sample:
        layout, row_size = PLANAR, width * sample
    else:
        return None
    if height == 1:
        row = row_size
    plane_size = (height - 1) * row + row_size
    if array.dtype not in SAMPLE_TYPES or row < row_size or row % sample or plane % sample:
        return None
    if layout == PLANAR and plane < plane_size:
        return None
    size, kind = (channels - 1) * plane + plane_size, SAMPLE_TYPES[array.dtype]
    if isinstance(array, np.ndarray):
        return (array, size, kind, layout, row, plane, 0, "auto", 0) if array.flags.aligned else None
    size += array.offset
    return array.address, size, kind, layout, row, plane, array.offset, array.residency, array.stream


def required_surface(array: Strided, planar: bool) -> "_Surface":
    surface = surface_of(array, planar)
    if surface is None:
        raise ArgumentError(
            f"an array on a device must have rows of whole pixels or of one channel, in 8 or 16 bits or "
            f"int32; this one is {array.dtype} with shape {array.shape} and strides {array.strides}"
        )
    return surface


def surface_of_planes(planes: list[Strided]) -> "_Surface":
    surfaces: list[Any] = [required_surface(plane, False) for plane in planes]
    if len({(surface[2], *surface[7:]) for surface in surfaces}) > 1:
        raise ArgumentError("the planes must share their type, and on a device their back end and stream")
    kind, residency, stream = surfaces[0][2], surfaces[0][7], surfaces[0][8]
    ranges = []
    for data, size, _, _, row, _, offset, _, _ in surfaces:
        if offset and residency != "cuda":
            raise ArgumentError(f"a separate plane on {residency} must start where its buffer does")
        ranges.append((data + offset if offset else data, size - offset, row))
    return ranges, 0, kind, PLANAR, 0, 0, 0, residency, stream
