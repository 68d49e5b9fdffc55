"""Files that break a rule but lose no sample, and files that need what we do not have."""

from struct import pack

import pytest

from . import generate, openjpeg
from .api import Sample, Status, View, Warn
from .checks import assert_exact, assert_near, assert_same, refused
from .writer import Channel, Coding, Stream, Style, boxes, segment
from .writer.stream import COD, SIZ


def tiled_stream(**fields):
    picture = generate.picture((60, 40), tile_size=(32, 24))
    style = Style(Coding(block=(8, 8), precincts=((2, 2), (3, 3), (4, 4))), layers=2, parts=3)
    return Stream(picture, style, **fields)


def set_all(items, **fields):
    for item in items:
        vars(item).update(fields)


def pad_tile(stream, padding):
    last = [packet for part in stream.parts if part.tile == 0 for packet in part.packets][-1]
    last.body += padding


IRREGULARITIES = {
    "no EOC": (Warn.NO_END_MARKER, lambda s: set_all([s], end=b"")),
    "half of EOC": (Warn.NO_END_MARKER, lambda s: set_all([s], end=b"\xff")),
    "a padding byte": (Warn.TRAILING_BYTES, lambda s: set_all([s], end=s.end + b"\0")),
    "much padding": (Warn.TRAILING_BYTES, lambda s: set_all([s], end=s.end + b"\xff\x00" * 500)),
    "a tile's odd padding": (Warn.TRAILING_BYTES, lambda s: pad_tile(s, b"abc")),
    "a tile's long padding": (Warn.TRAILING_BYTES, lambda s: pad_tile(s, bytes(500))),
    "Psot 0": (Warn.OPEN_TILE_PART_LENGTH, lambda s: set_all(s.parts[-1:], length=0)),
    "Psot 0 and no EOC": (
        Warn.OPEN_TILE_PART_LENGTH | Warn.NO_END_MARKER,
        lambda s: set_all([s, s.parts[-1]], length=0, end=b""),
    ),
    "TNsot 0": (Warn.TILE_PART_COUNT, lambda s: set_all(s.parts, count=0)),
    "TNsot too small": (Warn.TILE_PART_COUNT, lambda s: set_all(s.parts, count=2)),
    "TNsot 1": (Warn.TILE_PART_COUNT, lambda s: set_all(s.parts, count=1)),
    "TPsot repeated": (Warn.TILE_PART_INDEX, lambda s: set_all(s.parts, index=0)),
    "TPsot skips": (Warn.TILE_PART_INDEX, lambda s: set_all(s.parts[:1], index=2)),
}


@pytest.mark.parametrize("container", [False, True])
@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("name", IRREGULARITIES)
def test_irregular_syntax_is_a_warning(decode, context, name, shuffle, container):
    warnings, spoil = IRREGULARITIES[name]
    stream = tiled_stream(shuffle=shuffle)
    spoil(stream)
    data = boxes.wrap(stream, boxes.colour(boxes.GRAY)) if container else bytes(stream)
    assert_exact(decode(data), stream.picture.planes, warnings)
    with refused(Status.ERROR_DAMAGED):
        context.decode(data, strict=True)
    with context.open(data) as image:
        report, _ = image.inspect()
        assert (report.status, report.warnings) == (Status.OK, warnings)
    with context.open(data) as image:
        corner = image.decode(region=(0, 0, 20, 20))
        assert_same(corner.planes, [stream.picture.planes[0][:20, :20]])


def misplace(lengths, index):
    """Keeps the total."""
    return [*lengths[:index], lengths[index] + 1, lengths[index + 1] - 1, *lengths[index + 2 :]]


WRONG_LENGTHS = {
    "longer": lambda lengths: [length + 1 for length in lengths],
    "too few": lambda lengths: lengths[: len(lengths) // 2],
    "one misplaced": lambda lengths: misplace(lengths, len(lengths) // 2),
    "reversed": lambda lengths: lengths[::-1],
}


@pytest.mark.parametrize("marker", ["TLM", "PLT"])
@pytest.mark.parametrize("fault", WRONG_LENGTHS)
def test_wrong_length_markers_cost_no_sample(context, fault, marker):
    stream = tiled_stream(lengths=marker)
    if marker == "TLM":
        tiles, lengths = zip(*stream.part_lengths, strict=True)
        stream.part_lengths = list(zip(tiles, WRONG_LENGTHS[fault](list(lengths)), strict=False))
    for part in stream.parts:
        if len(part.packet_lengths or []) > 3:
            part.packet_lengths = WRONG_LENGTHS[fault](part.packet_lengths)
    data, (plane,) = bytes(stream), stream.picture.planes
    for x, y, width, height in [(0, 0, 60, 40), *((x, y, 4, 4) for x in (2, 26, 50) for y in (2, 18, 34))]:
        decoded = context.decode(data, region=(x, y, width, height))
        assert decoded.status == Status.OK, (x, y, decoded.message)
        assert_same(decoded.planes, [plane[y : y + height, x : x + width]], (x, y))
    with context.open(data) as image:
        report, _ = image.inspect()
        assert (report.status, report.warnings) == (Status.OK, Warn.LENGTH_MARKERS)


@pytest.mark.parametrize("lengths", ["", "TLM PLT"])
def test_tile_parts_may_leave_out_their_last_packets(decode, lengths):
    stream = Stream(generate.picture(tile_size=(32, 32)), Style(Coding(block=(8, 8), sets=3), layers=3))
    for part in stream.parts:
        part.packets = [packet for packet in part.packets if packet.coordinates["L"] < 2]
    stream.describe_lengths(lengths)
    assert_exact(decode(bytes(stream), strict=True), stream.expected(layers=2))


def test_comments_and_unknown_markers_are_skipped(decode):
    stream = tiled_stream()
    comment, registration = segment(0xFF64, b"\0\0\xff\x90\xff\xd9"), segment(0xFF63, bytes(4))
    stream.segments += [comment, registration, b"\xff\x30", segment(0xFF59, b"\0\1")]
    stream.parts[1].segments.append(comment)
    assert_exact(decode(bytes(stream)), stream.picture.planes)


@pytest.mark.parametrize("count", [1, 2])
def test_component_transform_without_three_components(decode, context, count):
    stream = Stream(generate.picture(channels=count))
    data = stream.patch(COD, 4, b"\1")
    assert_exact(decode(data), stream.picture.planes, Warn.COMPONENT_TRANSFORM)
    with refused(Status.ERROR_DAMAGED):
        context.decode(data, strict=True)


@pytest.mark.parametrize(
    "channel", [Channel(1), Channel(8), Channel(8, True), Channel(12), Channel(16, True)]
)
@pytest.mark.parametrize("count", [1, 3])
def test_overshoot_is_clamped(decode, channel, count):
    picture = generate.picture((70, 20), [channel] * count, "blocky")
    for coding in Coding(precision=3), Coding(sets=channel.bits, refined=True):
        stream = Stream(picture, Style(coding, transform=count == 3, layers=3))
        for sample in Sample.AUTO, Sample.I32:
            decoded = decode(bytes(stream), layers=2, sample=sample)
            assert_near(decoded.planes, stream.expected(layers=2), 0.5 + 2.0 ** (channel.bits - 18))
    data = openjpeg.encode(picture.planes, "-I -r 8 -n 3", channel.bits, channel.signed)
    assert_near(decode(data).planes, openjpeg.decode(data), 1 + openjpeg.allowance(channel.bits))


@pytest.mark.parametrize(
    ("channels", "sample"),
    [
        ([Channel(1)], Sample.U8),
        ([Channel(1, True)], Sample.I8),
        ([Channel(8, True)], Sample.I8),
        ([Channel(9)], Sample.U16),
        ([Channel(16), Channel(1)], Sample.U16),
        ([Channel(16, True)], Sample.I16),
        ([Channel(17)], Sample.I32),
        ([Channel(31)], Sample.I32),
        ([Channel(7), Channel(8, True)], Sample.I8),
        ([Channel(8), Channel(2, True)], Sample.I16),
        ([Channel(16), Channel(2, True)], Sample.I32),
    ],
)
@pytest.mark.parametrize("view", [View.COMPONENTS, View.PICTURE])
def test_stored_values_come_in_the_smallest_type(context, channels, sample, view):
    picture = generate.picture((9, 7), channels, "blocky")
    with context.open(bytes(Stream(picture))) as image:
        decoded = image.decode(view=view)
        assert [Channel(c.bits, c.is_signed) for c in image.channels(view=view)] == channels
    assert (decoded.shape.type, decoded.shape.bits) == (sample, max(c.bits for c in channels))
    assert decoded.shape.is_signed == any(c.signed for c in channels)
    assert_exact(decoded, picture.planes)


@pytest.mark.parametrize(
    ("marker", "flag", "name"),
    [
        (0xFF70, 0x0001, "DCO|DC offset"),
        (0xFF71, 0x0008, "VMS|visual masking"),
        (0xFF72, 0x0080, "DFS|decomposition"),
        (0xFF73, 0x0080, "ADS|decomposition"),
        (0xFF74, 0x0100, "MCT|component transform"),
        (0xFF75, 0x0100, "MCC|component transform"),
        (0xFF76, 0x0200, "NLT|non-?linear"),
        (0xFF77, 0x0100, "MCO|component transform"),
        (0xFF79, 0x0020, "ATK|kernel|wavelet"),
    ],
)
@pytest.mark.parametrize("in_tile", [False, True])
def test_part_2_tools_are_refused_by_name(context, marker, flag, name, in_tile):
    stream = Stream(generate.picture())
    (stream.parts[0] if in_tile else stream).segments.append(segment(marker, bytes(range(1, 9))))
    with refused(Status.ERROR_UNSUPPORTED, name):
        context.decode(stream.patch(SIZ, 0, pack(">H", 0xC000 | flag)))


@pytest.mark.parametrize("bits", [32, 38])
def test_deeper_samples_are_refused(context, bits):
    with refused(Status.ERROR_UNSUPPORTED, "31"):
        context.decode(Stream(generate.picture()).patch(SIZ, 36, bytes([bits - 1])))


@pytest.mark.parametrize(
    ("marker", "offset", "replacement", "cause"),
    [
        (SIZ, 2, bytes(4), "SIZ|size|width"),
        (SIZ, 18, bytes(4), "SIZ|tile"),
        (SIZ, 26, pack(">I", 1), "SIZ|tile"),
        (SIZ, 34, bytes(2), "SIZ|component"),
        (SIZ, 37, b"\0", "SIZ|sampling"),
        (COD, 1, b"\5", "COD|progression"),
        (COD, 2, bytes(2), "COD|layer"),
        (COD, 5, bytes([33]), "COD|level"),
        (COD, 5, b"\5", "QCD|quanti|step"),
        (COD, 6, b"\5\5", "COD|block"),
    ],
)
def test_impossible_header_fields_are_refused(context, marker, offset, replacement, cause):
    with refused(Status.ERROR_DAMAGED, cause):
        context.decode(Stream(generate.picture()).patch(marker, offset, replacement))


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n" + bytes(99), b"II*\0" + bytes(99), bytes(99)])
def test_other_formats_are_refused(context, data):
    with refused(Status.ERROR_FORMAT, "JPEG 2000"):
        context.open(data)
