"""The binding of the calls for devices, and comparisons with the CPU."""

import numpy as np

from .api import CANARY, MARGIN, Context, Failure, Handle, call, enumeration, ffi
from .checks import assert_same

Backend = enumeration("backend")


class DeviceBuffer(Handle):
    """As Buffer, on a device. `fields` describes a surface that starts after the first margin."""

    def __init__(self, context, backend, size, device=0):
        self.lib, self.size, handle = context.lib, size + 2 * MARGIN, ffi.new("jet2k_buffer **")
        call(self.lib.jet2k_buffer_create, context.handle, backend, device, self.size, handle)
        self.handle = ffi.gc(handle[0], self.lib.jet2k_buffer_destroy)
        self.data = self.lib.jet2k_buffer_data(self.handle)
        self.fields = {"data": self.data, "size": MARGIN + size, "offset": MARGIN, "residency": backend}
        try:
            self.write(np.full(self.size, CANARY, np.uint8))
        except Failure:
            self.close()
            raise

    def write(self, data, offset=0):
        call(self.lib.jet2k_buffer_write, self.handle, offset, ffi.from_buffer(data), len(data))

    def read(self, offset, size):
        data = np.empty(size, np.uint8)
        call(self.lib.jet2k_buffer_read, self.handle, offset, ffi.from_buffer(data), size)
        return data

    @property
    def whole(self):
        return self.read(0, self.size)

    @property
    def bytes(self):
        whole = self.whole
        assert (whole[:MARGIN] == CANARY).all() and (whole[-MARGIN:] == CANARY).all()
        return whole[MARGIN:-MARGIN]


def outcome(function, *arguments, **options):
    """What it returns, or else its Failure."""
    try:
        return function(*arguments, **options)
    except Failure as failure:
        return failure


def seeds(gpu, count):
    return range(count if gpu.backend == Backend.CUDA else count // 3)


def planar_bytes(decoded):
    return b"".join(plane.tobytes() for plane in decoded.planes)


class Gpu(Context):
    """A context, and the back end under test."""

    def __init__(self, lib, backend, **fields):
        super().__init__(lib, **fields)
        self.backend = backend

    def buffer(self, size, device=0):
        return DeviceBuffer(self, self.backend, size, device)

    def check(self, device=0):
        info = ffi.new("jet2k_device_info *")
        call(self.lib.jet2k_check_device, self.handle, self.backend, device, info)
        return info

    def assert_as_on_cpu(self, source, **options):
        """Decodes to the host on both, and returns the CPU's outcome."""
        expected = outcome(self.decode, source, **options)
        found = outcome(self.decode, source, backend=self.backend, **options)
        assert found.status == expected.status, (found.message, expected.message, options)
        if not isinstance(expected, Failure):
            assert found.warnings == expected.warnings
            assert_same(found.planes, expected.planes, options)
        return expected

    def tensor(self, batch, shape, sample, layout, item_size):
        """`shape` is (H, W, C). Returns the status, and a row of bytes for each item."""
        count = len(batch.items)
        with self.buffer(count * item_size) as buffer:
            sizes = dict(zip(("height", "width", "channel_count"), shape, strict=True))
            fields = {"data": buffer.data, "size": count * item_size, "type": sample, "layout": layout}
            tensor = ffi.new("jet2k_tensor *", {**fields, **sizes, "residency": self.backend})
            status = self.lib.jet2k_decode_tensor(self.handle, batch.items, count, tensor)
            whole = buffer.whole
        assert (whole[count * item_size :] == CANARY).all()
        return status, whole[: count * item_size].reshape(count, item_size)
