"""The binding of the encoding calls. Pictures are those of `generate`, at the origin."""

from enum import IntFlag
from itertools import pairwise

import numpy as np

from .api import CANARY, DTYPES, Buffer, Handle, Layout, Report, Sample, call, enumeration, ffi
from .writer.settings import shrink, within

Format, Preset, Progression, Switch = map(enumeration, ("format", "preset", "progression", "switch"))
BlockStyle, Division = enumeration("block_style", IntFlag), enumeration("division", IntFlag)
BARE = [Format.JHC, Format.J2K]
BOXED = [Format.JPH, Format.JP2]
PADDING = 0x7B  # out of range for most depths, so that reading it is noticed

ffi.cdef("void free(void *);")
free = ffi.dlopen(None).free


def is_ht(format):
    return format in (Format.JPH, Format.JHC)


def sample_types(channels):
    """Those that hold every channel, the smallest first."""
    low, high = min(c.low for c in channels), max(c.high for c in channels)
    return [
        type for type, dtype in DTYPES.items() if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max
    ]


class Surface:
    """Some rows of a picture. A layout of None gives each plane memory of its own."""

    def __init__(
        self, picture, rows=None, sample=Sample.AUTO, layout=Layout.INTERLEAVED, padding=0, gpu=None
    ):
        dtype = DTYPES[sample or sample_types(picture.channels)[0]]
        x0, y0, x1, y1 = picture.area
        top, bottom = rows or (0, y1 - y0)
        area = x0, y0 + top, x1, y0 + bottom
        planes = [
            plane[within(shrink(area, *channel.step), shrink(picture.area, *channel.step))]
            for plane, channel in zip(picture.planes, picture.channels, strict=True)
        ]
        subsampled = len({channel.step for channel in picture.channels}) > 1
        self.kept = []

        def place(rows, padding):
            padded = np.pad(rows.astype(dtype), [(0, 0), (0, padding)], constant_values=PADDING)
            data = ffi.from_buffer(np.ascontiguousarray(padded))
            self.kept.append(data)
            if gpu and padded.size:
                self.kept.append(gpu.buffer(padded.nbytes))
                self.kept[-1].write(padded.tobytes())
                data = self.kept[-1].data
            pitch = padded.shape[1] * dtype.itemsize if padding else 0
            return {"data": data if padded.size else ffi.NULL, "size": padded.nbytes, "row_pitch": pitch}

        if layout is None:
            self.planes = ffi.new("jet2k_plane[]", [place(plane, padding) for plane in planes])
            fields = {"planes": self.planes}
        elif subsampled:
            fields = place(np.concatenate([plane.ravel() for plane in planes])[None], 0)
        elif layout == Layout.PLANAR:
            fields = place(np.vstack(planes), padding)
        else:
            fields = place(np.dstack(planes).reshape(-1, planes[0].shape[1] * len(planes)), padding)
        fields.update(type=sample, layout=layout or 0, residency=gpu.backend if gpu else 0)
        self.pointer = ffi.new("jet2k_surface *", fields)


class Allocated:
    """An output that the library allocates."""

    def __init__(self):
        self.pointer = ffi.new("jet2k_output *")

    def take(self):
        return ffi.buffer(ffi.gc(self.pointer.data, free), self.pointer.size)[:]


class Buffered:
    def __init__(self, capacity):
        self.buffer = Buffer(capacity)
        self.pointer = ffi.new("jet2k_output *", {"data": self.buffer.fields["data"], "capacity": capacity})

    def take(self):
        self.buffer.check_margins()
        return self.buffer.bytes[: self.pointer.size].tobytes()


class OnDevice:
    def __init__(self, gpu, capacity):
        self.buffer = gpu.buffer(capacity)
        fields = dict(self.buffer.fields)
        self.pointer = ffi.new("jet2k_output *", {"capacity": fields.pop("size"), **fields})

    def take(self):
        written, rest = np.split(self.buffer.bytes, [self.pointer.size])
        assert (rest == CANARY).all()
        return written.tobytes()


class CalledBack:
    """An output through a callback, which fails after `most_calls`."""

    def __init__(self, most_calls=None):
        self.pieces = []

        def write(_user, data, size):
            self.pieces.append(ffi.buffer(data, size)[:])
            return int(most_calls is not None and len(self.pieces) > most_calls)

        self.callback = ffi.callback("jet2k_write_callback", write, error=1)
        self.pointer = ffi.new("jet2k_output *", {"write": self.callback})

    def take(self):
        assert self.pointer.size == sum(map(len, self.pieces))
        return b"".join(self.pieces)


class Job:
    """A picture and options. `about` holds further members of jet2k_picture."""

    def __init__(self, picture, about=None, **options):
        self.source, self.kept = picture, []
        self.picture = ffi.new("jet2k_picture *", self.picture_fields(**about or {}))
        self.options = ffi.new("jet2k_encode_options *", self.option_fields(**options))

    def keep(self, type, values):
        self.kept.append(ffi.new(f"{type}[]", values))
        return self.kept[-1]

    def picture_fields(self, icc_profile=None, metadata=(), **fields):
        channels = self.source.channels
        if len(set(channels)) == 1 and channels[0].step == (1, 1):
            depth = {"bits": channels[0].bits, "is_signed": channels[0].signed}
        else:
            depth = {
                "channels": self.keep("jet2k_channel", [(0, 0, c.bits, c.signed, *c.step) for c in channels])
            }
        if icc_profile:
            fields.update(icc_profile=self.keep("char", icc_profile), icc_profile_size=len(icc_profile))
        if metadata:
            boxes = [(type, self.keep("char", data), len(data)) for type, data in metadata]
            fields.update(metadata=self.keep("jet2k_metadata", boxes), metadata_count=len(boxes))
        x0, y0, x1, y1 = self.source.area
        fields.update(origin_x=x0, origin_y=y0)
        return {"width": x1 - x0, "height": y1 - y0, "channel_count": len(channels), **depth, **fields}

    def option_fields(self, precincts=(), layer_ratios=(), layer_psnrs=(), comment=None, **fields):
        fields.update(has_levels="levels" in fields, has_progression="progression" in fields)
        if precincts:
            fields.update(precincts=self.keep("jet2k_size", list(precincts)), precinct_count=len(precincts))
        if layer_ratios:
            fields["layer_ratios"] = self.keep("double", list(layer_ratios))
        if layer_psnrs:
            fields["layer_psnrs"] = self.keep("double", list(layer_psnrs))
        if comment is not None:
            fields["comment"] = self.keep("char", comment)
        return fields

    def encode(self, context, output=None, **surface):
        output, surface = output or Allocated(), Surface(self.source, **surface)
        call(
            context.lib.jet2k_encode,
            context.handle,
            self.picture,
            surface.pointer,
            self.options,
            output.pointer,
        )
        return output.take()

    def push(self, context, cuts=(), output=None, **surface):
        """Pushes the rows between one cut and the next."""
        with Encoder(context, self) as encoder:
            for rows in pairwise([0, *cuts, self.picture.height]):
                encoder.push(rows, **surface)
            return encoder.finish(output)


class Encoder(Handle):
    def __init__(self, context, job):
        self.lib, self.source, handle = context.lib, job.source, ffi.new("jet2k_encoder **")
        call(self.lib.jet2k_encoder_create, context.handle, job.picture, job.options, handle)
        self.handle = ffi.gc(handle[0], self.lib.jet2k_encoder_destroy)

    def push(self, rows, **surface):
        surface = Surface(self.source, rows, **surface)
        call(self.lib.jet2k_encoder_push, self.handle, surface.pointer, rows[1] - rows[0])

    def finish(self, output=None):
        output = output or Allocated()
        call(self.lib.jet2k_encoder_finish, self.handle, output.pointer)
        return output.take()


def encode(context, picture, about=None, **options):
    return Job(picture, about, **options).encode(context)


def encode_batch(context, jobs, outputs, **surface):
    """Returns the call's status, and each item's file, or its report if it failed."""
    surfaces = [Surface(job.source, **surface) for job in jobs]
    parts = zip(jobs, surfaces, outputs, strict=True)
    items = ffi.new(
        "jet2k_encode_item[]", [(j.picture[0], s.pointer[0], j.options[0], o.pointer[0]) for j, s, o in parts]
    )
    status = context.lib.jet2k_encode_batch(context.handle, items, len(items))
    for item, output in zip(items, outputs, strict=True):
        output.pointer[0] = item.output
    reports = [Report.read(item.report) for item in items]
    return status, [report if report.status else o.take() for report, o in zip(reports, outputs, strict=True)]
