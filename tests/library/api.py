"""A thin binding whose declarations come from jet2k.h itself."""

import re
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from os.path import commonprefix
from pathlib import Path

import cffi
import numpy as np

HEADER = (Path(__file__).resolve().parents[2] / "include" / "jet2k.h").read_text()
ffi = cffi.FFI()
ffi.cdef(re.sub(r"(?s:#ifdef __cplusplus.*?#endif)|(?m:^#.*$)|JET2K_API", "", HEADER))


def enumeration(name, base=IntEnum):
    members = ffi.typeof(f"jet2k_{name}").relements
    prefix = commonprefix(list(members)).rpartition("_")[0] + "_"
    return base(name, {key.removeprefix(prefix): value for key, value in members.items()})


Status, View, Sample, Layout = map(enumeration, ("status", "view", "sample_type", "layout"))
Colour, Container, Coder = map(enumeration, ("colour", "container", "coder"))
Warn = enumeration("warning", IntFlag)
DTYPES = {
    Sample.U8: np.dtype("u1"),
    Sample.I8: np.dtype("i1"),
    Sample.U16: np.dtype("u2"),
    Sample.I16: np.dtype("i2"),
    Sample.I32: np.dtype("i4"),
}
CANARY = 0xA5
MARGIN = 128


class Failure(Exception):
    def __init__(self, report):
        super().__init__(f"{report.status.name}: {report.message}")
        self.status, self.message = report.status, report.message


@dataclass
class Report:
    status: Status
    warnings: Warn
    message: str

    @classmethod
    def read(cls, report):
        message = ffi.string(report.message).decode("latin-1")
        assert message.isascii() and message.isprintable()
        assert bool(message) == (report.status != Status.OK), f"status {report.status} with {message!r}"
        return cls(Status(report.status), Warn(report.warnings), message)


@dataclass
class Decoded(Report):
    planes: list
    shape: object


def call(function, *arguments):
    """Calls with a report as the last argument, and raises unless there is a result."""
    raw = ffi.new("jet2k_report *", {"status": 99, "warnings": 0xFFFFFFFF, "message": b"stale"})
    assert function(*arguments, raw) == raw.status
    report = Report.read(raw)
    if report.status > Status.PARTIAL:
        raise Failure(report)
    return report


class Buffer:
    """Output memory between two margins that must stay untouched."""

    def __init__(self, size):
        self.whole = np.full(size + 2 * MARGIN, CANARY, np.uint8)
        self.bytes = self.whole[MARGIN:-MARGIN]
        self.fields = {"data": ffi.from_buffer(self.whole) + MARGIN, "size": size}

    def check_margins(self):
        assert (self.whole[:MARGIN] == CANARY).all() and (self.whole[-MARGIN:] == CANARY).all()


class Options:
    """jet2k_decode_options from keywords. It keeps the list of components alive."""

    def __init__(self, components=None, **fields):
        if components is not None:
            self.components = ffi.new("uint32_t[]", list(components))
            fields.update(components=self.components, component_count=len(components))
        self.pointer = ffi.new("jet2k_decode_options *", fields)


class Source:
    """jet2k_source from bytes, a path, or an object with `size` and `read(offset, size)`.

    A pair is one of those, and shared JPEG tables."""

    def __init__(self, source):
        source, tables = source if isinstance(source, tuple) else (source, None)
        if isinstance(source, Path):
            self.owned = ffi.new("char[]", bytes(source))
            fields = {"path": self.owned}
        elif isinstance(source, memoryview):  # in place
            self.owned = ffi.from_buffer(source)
            fields = {"data": self.owned, "size": len(source)}
        elif isinstance(source, bytes | bytearray):
            # An allocation of the exact size, so that a sanitizer sees any read past the end.
            self.owned = ffi.new("char[]", max(len(source), 1))
            ffi.memmove(self.owned, source, len(source))
            fields = {"data": self.owned, "size": len(source)}
        else:

            def read(_user, offset, buffer, size):
                data = source.read(offset, size)
                if data is None:
                    return 1
                ffi.buffer(buffer, size)[:] = data
                return 0

            self.owned = ffi.callback("jet2k_read_callback", read, error=1)
            fields = {"read": self.owned, "size": source.size}
        if tables:
            self.tables = ffi.from_buffer(tables)
            fields.update(tables=self.tables, tables_size=len(tables))
        self.pointer = ffi.new("jet2k_source *", fields)


class Handle:
    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        ffi.release(self.handle)


class Context(Handle):
    def __init__(self, lib, instruction_set=None, **fields):
        if instruction_set:
            fields["instruction_set"] = ffi.new("char[]", instruction_set.encode())
        handle = ffi.new("jet2k_context **")
        call(lib.jet2k_context_create, ffi.new("jet2k_context_options *", fields), handle)
        self.lib, self.handle = lib, ffi.gc(handle[0], lib.jet2k_context_destroy)
        self.threads = lib.jet2k_context_threads(self.handle)
        self.instruction_set = ffi.string(lib.jet2k_context_instruction_set(self.handle)).decode()

    def __repr__(self):
        return f"{self.instruction_set} on {self.threads} threads"

    def open(self, source):
        return Image(self, source)

    def decode(self, source, **options):
        with self.open(source) as image:
            return image.decode(**options)

    def take_profile(self):
        figures = ffi.new("jet2k_figure[]", 256)
        count = self.lib.jet2k_take_profile(self.handle, figures, len(figures))
        return {ffi.string(figure.name).decode(): figure.value for figure in figures[0:count]}


class Image(Handle):
    def __init__(self, context, source):
        self.lib, self.source = context.lib, Source(source)
        handle = ffi.new("jet2k_image **")
        self.opened = call(self.lib.jet2k_open, context.handle, self.source.pointer, handle)
        self.handle = ffi.gc(handle[0], self.lib.jet2k_close)
        self.info = self.lib.jet2k_get_info(self.handle)

    def call(self, name, argument, **options):
        kept = Options(**options)
        return call(getattr(self.lib, f"jet2k_{name}"), self.handle, kept.pointer, argument)

    def inspect(self):
        structure = ffi.new("jet2k_structure *")
        return call(self.lib.jet2k_inspect, self.handle, ffi.NULL, structure), structure

    def tile_region(self, index):
        region = ffi.new("jet2k_region *")
        call(self.lib.jet2k_get_tile_region, self.handle, index, region)
        return region.x, region.y, region.width, region.height

    def shape(self, **options):
        shape = ffi.new("jet2k_shape *")
        self.call("get_shape", shape, **options)
        return shape

    def channels(self, **options):
        channels = ffi.new("jet2k_channel[]", self.shape(**options).channel_count)
        self.call("get_channels", channels, **options)
        return channels

    def decode_into(self, surface, **options):
        return self.call("decode", ffi.new("jet2k_surface *", surface), **options)

    def decode(self, sample=Sample.AUTO, layout=Layout.INTERLEAVED, **options):
        shape = self.shape(**options)
        sizes = [(channel.height, channel.width) for channel in self.channels(**options)]
        counts = [height * width for height, width in sizes]
        assert shape.size == sum(counts) * DTYPES[shape.type].itemsize
        dtype = DTYPES[sample or shape.type]
        buffer = Buffer(sum(counts) * dtype.itemsize)
        report = self.decode_into({**buffer.fields, "type": sample, "layout": layout}, **options)
        buffer.check_margins()
        samples = buffer.bytes.view(dtype)
        if shape.subsampled or layout == Layout.PLANAR:
            planes = np.split(samples, np.cumsum(counts)[:-1])
        else:
            planes = samples.reshape(-1, len(sizes)).T
        planes = [plane.reshape(size) for plane, size in zip(planes, sizes, strict=True)]
        return Decoded(**vars(report), planes=planes, shape=shape)

    def decode_rows(self, receive, sample=Sample.AUTO, layout=Layout.INTERLEAVED, **options):
        """`receive` gets a (first row, array of rows) for each plane, and returns true to stop."""
        dtype = DTYPES[sample or self.shape(**options).type]
        errors = []

        def copy(rows):
            data = bytes(ffi.buffer(rows.data, rows.row_pitch * rows.row_count)) if rows.row_count else b""
            size = rows.row_count, rows.row_pitch // dtype.itemsize
            return rows.first_row, np.frombuffer(data, dtype).reshape(size)

        def write(_user, planes, count):
            return int(bool(receive([copy(rows) for rows in planes[0:count]])))

        callback = ffi.callback("jet2k_rows_callback", write, 1, lambda _, error, __: errors.append(error))
        sink = ffi.new("jet2k_sink *", {"write": callback, "type": sample, "layout": layout})
        try:
            return self.call("decode_rows", sink, **options)
        finally:
            if errors:
                raise errors[0]


class Batch:
    """Items from pairs of an Image or a source, and options."""

    def __init__(self, context, requests):
        self.context, self.items, self.kept = context, ffi.new("jet2k_batch_item[]", len(requests)), []
        for item, (source, options) in zip(self.items, requests, strict=True):
            source, options = source if isinstance(source, Image) else Source(source), Options(**options)
            self.kept += source, options
            item.options = options.pointer[0]
            if isinstance(source, Image):
                item.image = source.handle
            else:
                item.source = source.pointer[0]

    def reports(self):
        return [Report.read(item.report) for item in self.items]

    def decode(self, surfaces):
        for item, surface in zip(self.items, surfaces, strict=True):
            item.surface = surface
        return self.context.lib.jet2k_decode_batch(self.context.handle, self.items, len(self.items))

    def decode_tensor(self, shape, sample, layout, **fields):
        """`shape` is (H, W, C). Returns the status, and the tensor indexed as NCHW whatever its layout."""
        (height, width, channels), count = shape, len(self.items)
        buffer = Buffer(count * height * width * channels * DTYPES[sample].itemsize)
        described = {"width": width, "height": height, "channel_count": channels, "type": sample}
        tensor = ffi.new("jet2k_tensor *", {**buffer.fields, **described, "layout": layout, **fields})
        status = self.context.lib.jet2k_decode_tensor(self.context.handle, self.items, count, tensor)
        buffer.check_margins()
        samples = buffer.bytes.view(DTYPES[sample])
        if layout == Layout.PLANAR:
            return status, samples.reshape(count, channels, height, width)
        return status, samples.reshape(count, *shape).transpose(0, 3, 1, 2)
