"""NumPy's basic indexing, as a window to decode and an index into that."""

import operator
from typing import Any


def _pick(item: Any, axis: int, size: int) -> range:
    if isinstance(item, slice):
        return range(size)[item]
    if isinstance(item, bool) or getattr(item, "shape", ()) != () or not hasattr(item, "__index__"):
        raise IndexError(f"a lazy array takes integers, slices, ... and None, not {type(item).__name__}")
    index = operator.index(item)
    if not -size <= index < size:
        raise IndexError(f"index {index} is out of bounds for axis {axis} with size {size}")
    return range(index % size, index % size + 1)


def split_index(key: Any, shape: tuple[int, ...]) -> tuple[list[range], tuple[Any, ...]]:
    """A rising range for each axis, and the index that turns the array of those into the result."""
    items = list(key) if isinstance(key, tuple) else [key]
    ellipses = sum(item is Ellipsis for item in items)
    given = sum(item is not None for item in items) - ellipses
    if ellipses > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    if given > len(shape):
        raise IndexError(f"too many indices: the array has {len(shape)} axes, but {given} were indexed")

    ranges: list[range] = []
    rest: list[Any] = []
    for item in items:
        if item is Ellipsis:
            ranges += map(range, shape[len(ranges) : len(ranges) + len(shape) - given])
        if item is Ellipsis or item is None:
            rest.append(item)
            continue
        picked = _pick(item, len(ranges), shape[len(ranges)])
        direction = 1 if picked.step > 0 else -1
        ranges.append(picked[::direction])
        rest.append(slice(None, None, direction) if isinstance(item, slice) else 0)
    return [*ranges, *map(range, shape[len(ranges) :])], tuple(rest)
