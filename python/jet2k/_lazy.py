"""A picture as an array that decodes only what is indexed."""

import math
import uuid
from functools import cached_property
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._decode import decode_image
from ._errors import ArgumentError
from ._indexing import split_index
from ._info import Box, Info, info_of, picture_of
from ._options import Cancel, ViewOptions
from ._sources import Bytes, Source, image_of, resolve

# An index with steps decodes about this much at a time.
_BAND_BYTES = 64 << 20


class _File:
    """What the levels of a picture share. It pickles as its path, or else as its bytes."""

    def __init__(self, source: Source, tables: Bytes | None) -> None:
        resolved = resolve(source, False)
        self.path = Path(resolved).absolute() if isinstance(resolved, str) else None
        self._tables = None if tables is None else bytes(tables)
        self._image: _native.Image | None = image_of(resolved, self._tables)
        self.info = info_of(self._image)
        # For Dask, since a path does not say whether the file was written again.
        self.identity = uuid.uuid4().hex

    @property
    def image(self) -> _native.Image:
        image = self._image
        if image is None:
            raise ArgumentError("the array is closed")
        return image

    def close(self) -> None:
        self._image = None

    def __reduce__(self) -> tuple[Any, ...]:
        source = self.path or self.image.read(0, self.info.file_size)
        return _File, (source, self._tables), {"identity": self.identity}


def _span(picked: range, origin: int, size: int, scale: int) -> tuple[int, int]:
    """The start and length, in full-resolution pixels, that hold exactly these samples of a reduced axis."""
    first = -(-origin // scale)
    start = (first + picked[0]) * scale - origin
    return start, min((first + picked[-1] + 1) * scale - origin, size) - start


class LazyArray:
    """A picture of (H, W) or (H, W, C), which `jet2k.open` gives. Indexing decodes only that window.

    It takes NumPy's basic indexing. Threads may share it, and it pickles as its path or its bytes.
    """

    def __init__(self, file: _File, options: dict[str, Any], partial: bool) -> None:
        self._file, self._options, self._partial = file, options, partial
        reduce, info = options.get("reduce") or 0, file.info
        self.picture = picture_of(file.image, options)
        first = self.picture.channels[0]
        if any((channel.step_x, channel.step_y) != first[4:] for channel in self.picture.channels):
            raise ArgumentError("the channels differ in size: choose components that agree, or another view")
        self.shape, self.dtype = self.picture.shape, self.picture.dtype
        self.ndim, self.size = len(self.shape), math.prod(self.shape)
        self._across = info.origin[0], info.width, first.step_x << reduce
        self._down = info.origin[1], info.height, first.step_y << reduce

    @property
    def info(self) -> Info:
        """The file's, as `jet2k.info` gives it."""
        return self._file.info

    @cached_property
    def levels(self) -> tuple["LazyArray", ...]:
        """The picture at each resolution: `levels[n]` is halved n times. They share the open file."""
        found = []
        for reduce in range(self.info.levels + 1):
            axes = ((origin, size, scale << reduce) for origin, size, scale in self._unreduced_axes())
            if any(-origin // scale == -(origin + size) // scale for origin, size, scale in axes):
                break  # a picture with an origin can shrink to nothing
            found.append(LazyArray(self._file, {**self._options, "reduce": reduce}, self._partial))
        return tuple(found)

    def _unreduced_axes(self) -> list[tuple[int, int, int]]:
        reduce = self._options.get("reduce") or 0
        return [(origin, size, scale >> reduce) for origin, size, scale in (self._across, self._down)]

    def read_box(self, box: Box) -> bytes:
        """The contents of one of `info.boxes`."""
        return self._file.image.read(box.offset, box.size)

    def _decode(
        self, rows: range, columns: range, channels: range, out: NDArray[Any] | None, cancel: Cancel | None
    ) -> NDArray[Any]:
        """All that lies between the first and the last of the rows and columns."""
        (x, width), (y, height) = _span(columns, *self._across), _span(rows, *self._down)
        options = {**self._options, "region": (x, y, width, height), "cancel": cancel}
        if len(channels) < len(self.picture.channels):
            chosen = self._options.get("components")
            options["components"] = channels if chosen is None else [chosen[index] for index in channels]
        window = decode_image(self._file.image, options, self._partial, out)
        return np.atleast_3d(window)

    def __getitem__(self, key: Any) -> Any:
        return self.read_window(key)

    def read_window(self, key: Any, *, cancel: Cancel | None = None) -> Any:
        """The same as `self[key]`, with `cancel` as for `jet2k.decode`. `numpy.s_` spells a key."""
        ranges, rest = split_index(key, self.shape)
        rows, columns, channels = (*ranges, range(1))[:3]
        result = np.empty((len(rows), len(columns), len(channels)), self.dtype)
        if result.size and rows.step == columns.step == 1:
            self._decode(rows, columns, channels, result, cancel)
        elif result.size:
            row_bytes = (columns[-1] - columns[0] + 1) * len(channels) * self.dtype.itemsize
            count = max(_BAND_BYTES // (row_bytes * rows.step), 1)
            for first in range(0, len(rows), count):
                band = slice(first, first + count)
                result[band] = self._decode(rows[band], columns, channels, None, cancel)[
                    :: rows.step, :: columns.step
                ]
        return result.reshape(result.shape[: self.ndim])[rest]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ArgumentError("a lazy array must be decoded, so copy=False is impossible")
        return np.asarray(self[...], dtype)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<jet2k.LazyArray {self.shape} {self.dtype}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return LazyArray, (self._file, self._options, self._partial)

    def __dask_tokenize__(self) -> tuple[object, ...]:
        return self._file.identity, repr(self._options), self._partial

    def close(self) -> None:
        """Closes every level, once the decodes that are under way have ended. A file object stays open."""
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def open(
    source: Source, *, partial: bool = False, tables: Bytes | None = None, **options: Unpack[ViewOptions]
) -> LazyArray:
    """Reads a file's headers, and gives an array that decodes only what is indexed.

    The keywords are those of `decode`. A buffer or a file object must not change while the array is open.
    """
    if "region" in options:
        raise TypeError("open takes no region: index the array")
    if "cancel" in options:
        raise TypeError("open takes no cancel: give it to the array's read_window")
    return LazyArray(_File(source, tables), {**options}, partial)
