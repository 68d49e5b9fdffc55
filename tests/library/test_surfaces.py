"""Where samples go: the caller's buffers, and rows to a callback."""

import threading
from functools import cache
from itertools import product

import numpy as np
import pytest

from . import generate, large
from .api import CANARY, DTYPES, Buffer, Layout, Sample, Status, View, ffi
from .checks import assert_same, refused
from .writer import Channel, Coding, Stream, Style

WIDTH, HEIGHT = 135, 11
YCBCR_420 = (Channel(), *[Channel(step=(2, 2))] * 2)


@cache
def coded(channels, precision=None, size=(WIDTH, HEIGHT)):
    picture = generate.picture(size, list(channels), "noise", tile_size=(100, 200))
    transform = channels[:3] == channels[:1] * 3
    return bytes(Stream(picture, Style(Coding(precision=precision), transform=transform)))


def assert_holds_only(buffer, dtype, placed):
    """`placed` has the (samples, offset, strides) that the buffer must hold. All else must be untouched."""
    expected = Buffer(buffer.bytes.size)
    for samples, offset, strides in placed:
        np.ndarray(samples.shape, dtype, expected.bytes, offset, strides)[:] = samples
    assert_same([buffer.whole[None]], [expected.whole[None]], "bytes, with the margin")


@pytest.mark.parametrize("precision", [None, 9])
@pytest.mark.parametrize("count", [1, 2, 3, 4, 5])
@pytest.mark.parametrize(
    "channel", [Channel(7), Channel(8), Channel(8, True), Channel(15), Channel(16, True)]
)
def test_every_type_layout_and_pitch(contexts, channel, count, precision):
    images = [context.open(coded((channel,) * count, precision)) for context in contexts]
    planes = np.array(images[0].decode(Sample.I32, Layout.PLANAR).planes)
    for image, (sample, dtype), layout, padding in product(images, DTYPES.items(), Layout, (0, 3)):
        size, planar = dtype.itemsize, layout == Layout.PLANAR
        pixel = size if planar else size * count
        row = WIDTH * pixel + padding * size
        plane = HEIGHT * row + 5 * padding * size if planar else size
        # No room after the last sample, not even for its row's padding.
        buffer = Buffer((count - 1) * plane + (HEIGHT - 1) * row + (WIDTH - 1) * pixel + size)
        surface = {**buffer.fields, "type": sample, "layout": layout}
        if padding:
            surface.update(row_pitch=row, plane_pitch=plane * planar)
        if np.iinfo(dtype).min <= channel.low and channel.high <= np.iinfo(dtype).max:
            assert image.decode_into(surface).status == Status.OK
            assert_holds_only(buffer, dtype, [(planes, 0, (plane, row, pixel))])
        else:
            with refused(Status.ERROR_ARGUMENT, "type|hold"):
                image.decode_into(surface)
            assert_holds_only(buffer, dtype, [])


@pytest.mark.parametrize("view", [View.COMPONENTS, View.RGBA])
@pytest.mark.parametrize("sample", [Sample.U8, Sample.U16, Sample.I32])
def test_a_buffer_for_each_plane(context, sample, view):
    dtype = DTYPES[sample]
    with context.open(coded(YCBCR_420)) as image:
        planes = image.decode(view=view, ycbcr=True).planes
        pitches = [(plane.shape[1] + 3 * index) * dtype.itemsize for index, plane in enumerate(planes)]
        buffers = [Buffer(len(plane) * pitch) for plane, pitch in zip(planes, pitches, strict=True)]
        fields = [{**buffer.fields, "row_pitch": pitches[i] * bool(i)} for i, buffer in enumerate(buffers)]
        image.decode_into({"planes": ffi.new("jet2k_plane[]", fields), "type": sample}, view=view, ycbcr=True)
    for buffer, plane, pitch in zip(buffers, planes, pitches, strict=True):
        assert_holds_only(buffer, dtype, [(plane, 0, (pitch, dtype.itemsize))])


@pytest.mark.parametrize(
    "change",
    [
        lambda s: {"size": 6 * WIDTH * HEIGHT - 1},
        lambda s: {"data": ffi.NULL},
        lambda s: {"data": s["data"] + 1},
        lambda s: {"row_pitch": 6 * WIDTH - 2},
        lambda s: {"row_pitch": 6 * WIDTH + 1},
        lambda s: {"row_pitch": 2**63},
        lambda s: {"layout": Layout.PLANAR, "plane_pitch": 2 * WIDTH * HEIGHT + 1},
        lambda s: {"layout": Layout.PLANAR, "plane_pitch": 2**63},
        lambda s: {"layout": Layout.PLANAR, "plane_pitch": 2},
        lambda s: {"layout": 2},
        lambda s: {"type": 6},
    ],
)
def test_a_bad_surface_is_refused_untouched(context, change):
    buffer = Buffer(8 * WIDTH * HEIGHT)
    with refused(Status.ERROR_ARGUMENT):
        context.open(coded((Channel(12),) * 3)).decode_into({**buffer.fields, **change(buffer.fields)})
    assert (buffer.whole == CANARY).all()


def gather_rows(image, layout, **options):
    """The planes, from rows that must come in order on this thread."""
    pieces, thread = {}, threading.get_ident()

    def receive(planes):
        assert threading.get_ident() == thread
        for index, (first_row, rows) in enumerate(planes):
            if len(rows):
                assert first_row == sum(map(len, pieces.setdefault(index, [])))
                pieces[index].append(rows)

    report = image.decode_rows(receive, layout=layout, **options)
    planes, shape = [np.concatenate(pieces[index]) for index in sorted(pieces)], image.shape(**options)
    if layout == Layout.INTERLEAVED and not shape.subsampled:
        (pixels,) = planes
        planes = [pixels[:, index :: shape.channel_count] for index in range(shape.channel_count)]
    return report, planes


@pytest.mark.parametrize("name", [*large.RECIPES, "4:2:0", "cut short"])
def test_rows_equal_the_surface(contexts, name):
    if name == "4:2:0":
        data = coded(YCBCR_420, size=(21, 900))
    else:
        data = large.large_file("classic")[:50_000] if name == "cut short" else large.large_file(name)
    windows = (
        {"view": View.COMPONENTS},
        {"view": View.RGBA, "region": (3, 101, 17, 411), "ycbcr": name == "4:2:0"},
        {"view": View.COMPONENTS, "reduce": 1, "components": [0]},
    )
    for context, options in product(contexts[-2:], windows):
        with context.open(data) as image:
            decoded = image.decode(**options)
            for layout in Layout:
                report, planes = gather_rows(image, layout, **options)
                assert (report.status, report.warnings) == (decoded.status, decoded.warnings)
                assert_same(planes, decoded.planes, (context, options))


def test_rows_in_a_wider_type(context):
    received = []
    with context.open(coded((Channel(),))) as image:
        image.decode_rows(lambda planes: received.append(planes[0][1]), Sample.I32)
        assert_same([np.concatenate(received)], image.decode().planes)


@cache
def tall_file(height):
    plane = np.tile(generate.samples((256, 512)).astype("u1"), (height // 256, 1))
    return plane, large.encode_ht([plane], "-reversible true")


def test_rows_can_be_cancelled(contexts):
    plane, data = tall_file(16384)
    for context, last_call in product(contexts[-2:], (1, 3)):
        calls = []

        def receive(planes, calls=calls, last_call=last_call):
            calls.append(len(planes[0][1]))
            return len(calls) >= last_call

        with context.open(data) as image:
            with refused(Status.ERROR_CANCELLED):
                image.decode_rows(receive)
            assert len(calls) == last_call and sum(calls) < len(plane)
            assert_same(gather_rows(image, Layout.PLANAR)[1], [plane])


def test_a_row_callback_may_decode_in_the_same_context(context):
    with context.open(large.large_file("ht lossy gray")) as image:

        def receive(planes):
            ((first_row, rows),) = planes
            assert_same(image.decode(region=(0, first_row, rows.shape[1], len(rows))).planes, [rows])

        assert image.decode_rows(receive).status == Status.OK


@pytest.mark.parametrize("threads", [1, 2])
def test_memory_for_rows_follows_the_width(new_context, threads):
    counts, (plane, data) = [], tall_file(262144)
    with new_context(threads=threads, memory_limit=plane.size // 4).open(data) as image:
        image.decode_rows(lambda planes: counts.append(len(planes[0][1])))
    assert sum(counts) == len(plane)
