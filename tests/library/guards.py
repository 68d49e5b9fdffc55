"""Memory that lies flush against a page that may not be touched, so that one stray byte ends the process."""

import mmap
from enum import Enum

import numpy as np

from .api import CANARY, DTYPES, Layout, ffi

PAGE, PROT_NONE = mmap.PAGESIZE, 0
Side = Enum("Side", "START END")

ffi.cdef("int mprotect(void *, size_t, int);")
mprotect = ffi.dlopen(None).mprotect


class Guarded:
    """`count` runs of `size` bytes, `pitch` apart, each with a guard page on that side."""

    def __init__(self, side, size, count=1):
        room = max(-(-size // PAGE), 1) * PAGE
        self.pitch, self.count = room + PAGE, count
        self.mapping = mmap.mmap(-1, PAGE + count * self.pitch, mmap.MAP_PRIVATE)
        self.pages = ffi.from_buffer(self.mapping)
        first = PAGE + (room - size if side == Side.END else 0)
        self.runs = np.ndarray((count, size), np.uint8, self.mapping, first, (self.pitch, 1))
        self.fields = {"data": self.pages + first, "size": (count - 1) * self.pitch + size}
        self.runs[:] = CANARY
        for index in range(count + 1):
            self.protect(index * self.pitch, PAGE, PROT_NONE)

    def protect(self, start, size, access):
        assert not mprotect(self.pages + start, size, access)

    def make_read_only(self):
        for index in range(self.count):
            self.protect(PAGE + index * self.pitch, self.pitch - PAGE, mmap.PROT_READ)


def guarded_input(side, data):
    memory = Guarded(side, len(data))
    memory.runs[0] = np.frombuffer(data, np.uint8)
    memory.make_read_only()
    return memoryview(memory.runs[0])


class GuardedOutput:
    def __init__(self, side, capacity):
        self.memory = Guarded(side, capacity)
        self.pointer = ffi.new("jet2k_output *", {"data": self.memory.fields["data"], "capacity": capacity})

    def take(self):
        return self.memory.runs[0, : self.pointer.size].tobytes()


class GuardedSurface:
    """Room for planes of these shapes. A layout of None gives each plane memory of its own.

    With `by_row`, each row has its guard, so that not even padding may be touched."""

    def __init__(self, side, shapes, sample, layout, by_row=False):
        self.memories, dtype = [], DTYPES[sample]

        def place(height, width):
            count, size = (height, width) if by_row and height else (1, height * width)
            memory = Guarded(side, size * dtype.itemsize, count)
            self.memories.append(memory)
            rows = memory.runs.view(dtype).reshape(height, width)
            return rows, {**memory.fields, "row_pitch": memory.pitch * by_row}

        (height, width), count = shapes[0], len(shapes)
        if layout is None:
            self.planes, each = zip(*(place(*shape) for shape in shapes), strict=True)
            self.described = ffi.new("jet2k_plane[]", each)
            fields = {"planes": self.described}
        elif len(set(shapes)) > 1:
            by_row, sizes = False, [rows * columns for rows, columns in shapes]
            (samples,), fields = place(1, sum(sizes))
            self.planes = list(map(np.reshape, np.split(samples, np.cumsum(sizes)[:-1]), shapes))
        elif layout == Layout.PLANAR:
            rows, fields = place(count * height, width)
            self.planes = [rows[index * height :][:height] for index in range(count)]
        else:
            rows, fields = place(height, count * width)
            self.planes = [rows[:, index::count] for index in range(count)]
        self.pointer = ffi.new("jet2k_surface *", {**fields, "type": sample, "layout": layout or 0})

    def fill(self, planes):
        for own, plane in zip(self.planes, planes, strict=True):
            own[:] = plane

    @classmethod
    def holding(cls, side, planes, *arrangement):
        """It is read-only."""
        surface = cls(side, [plane.shape for plane in planes], *arrangement)
        surface.fill(planes)
        for memory in surface.memories:
            memory.make_read_only()
        return surface
