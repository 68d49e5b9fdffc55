"""Every way of reading a file, for tests that put one file through them all. Each returns a status."""

from .api import Batch, Buffer, Failure, Layout, Status, View, ffi
from .encoding import Format
from .recoding import recode_reported

LARGEST_OUTPUT = 4 << 20


def status_of(operation, context, data, **options):
    try:
        with context.open(data) as image:
            return operation(context, image, **options)
    except Failure as failure:
        return failure.status


def inspect(_context, image):
    return image.inspect()[0].status


def decode(_context, image, **options):
    """Of the top left corner, if the whole would be too large."""
    if (size := image.shape(**options).size) > LARGEST_OUTPUT:
        options["region"] = 0, 0, min(image.info.width, 512), min(image.info.height, 512)
        size = image.shape(**options).size
    buffer = Buffer(size)
    report = image.decode_into({**buffer.fields, "layout": Layout.PLANAR}, **options)
    buffer.check_margins()
    return report.status


def window(context, image, **options):
    return decode(context, image, region=(0, 0, 1, 1), **options)


def thumbnail(context, image):
    return decode(context, image, reduce=image.info.levels, view=View.COMPONENTS)


def first_rows(_context, image):
    """Rows are taken until there has been much output."""
    left = [LARGEST_OUTPUT]

    def write(_user, planes, count):
        left[0] -= count * planes.row_pitch * planes.row_count
        return left[0] < 0

    callback = ffi.callback("jet2k_rows_callback", write, error=1)
    try:
        return image.call("decode_rows", ffi.new("jet2k_sink *", {"write": callback})).status
    except Failure as failure:
        return Status.OK if left[0] < 0 and failure.status == Status.ERROR_CANCELLED else failure.status


def batch(context, image):
    options = {"region": (0, 0, 1, 1)}
    buffers = [Buffer(image.shape(**options).size) for _ in range(2)]
    return Status(Batch(context, [(image, options)] * 2).decode([buffer.fields for buffer in buffers]))


def to_classic(context, image):
    return recode_reported(context, image, format=Format.JP2).status


def to_ht(context, image):
    return recode_reported(context, image, format=Format.JPH, keep_layers=not image.info.progressive).status


WHOLE = decode, thumbnail, first_rows
RECODING = to_classic, to_ht
OPERATIONS = inspect, *WHOLE, window, batch, *RECODING
