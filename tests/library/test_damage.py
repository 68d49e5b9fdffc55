"""Files cut short, damaged bytes, and headers out of all proportion."""

import random
import time
from functools import cache
from struct import pack

import numpy as np
import pytest

from . import generate, large, openjpeg
from .api import Failure, Sample, Status, View
from .checks import assert_exact, assert_same, refused
from .writer import Channel, Coding, Stream, Style, boxes, segment
from .writer.stream import COC, SIZ

REFUSALS = Status.ERROR_FORMAT, Status.ERROR_DAMAGED, Status.ERROR_UNSUPPORTED, Status.ERROR_LIMIT


@cache
def small_files():
    rgb = generate.picture((40, 33), 3, tile_size=(24, 24))
    ycbcr = generate.picture((33, 21), [Channel(), *[Channel(step=(2, 2))] * 2], origin=(1, 3))
    style = Style(Coding(block=(8, 8), sets=3, refined=True, placeholders=True), layers=3, parts=2)
    table = (
        boxes.palette(np.arange(48).reshape(16, 3), [Channel()] * 3),
        boxes.mapping((0, 0), (0, 1), (0, 2)),
    )
    indexed = Stream(generate.picture((20, 20), [Channel(4)]), Style(Coding(roi=True)))
    return {
        "ht": bytes(Stream(rgb, Style(Coding(block=(8, 8)), transform=True))),
        "ht layers": bytes(Stream(rgb, style, shuffle=True, lengths="TLM PLT")),
        "ht PPM": bytes(Stream(rgb, Style(Coding(precision=6), start_markers=True), packed="PPM")),
        "ht PPT": bytes(Stream(ycbcr, Style(changes=((0, 0, 1, 33, 3, "PCRL"),), parts=2), packed="PPT")),
        "ht sYCC": boxes.wrap(Stream(ycbcr, Style(Coding(precision=7))), boxes.colour(boxes.SYCC)),
        "ht palette": boxes.wrap(indexed, boxes.colour(boxes.SRGB), *table),
        "classic": openjpeg.encode(rgb.planes, "-n 3 -b 8,8 -r 9,3,1"),
        "classic styles": openjpeg.encode(rgb.planes, "-n 3 -b 8,8 -I -M 63 -SOP -EPH -t 24,24 -TLM -PLT"),
    }


NAMES = ["ht", "ht layers", "ht PPM", "ht PPT", "ht sYCC", "ht palette", "classic", "classic styles"]


def attempt(context, data, **options):
    """The status, after checking that whatever came out is within its declared range."""
    try:
        with context.open(data) as image:
            if image.shape(**options).size > 1 << 20:
                options["region"] = 0, 0, min(image.info.width, 64), min(image.info.height, 64)
            decoded = image.decode(**options)
            for plane, c in zip(decoded.planes, image.channels(**options), strict=True):
                channel = Channel(c.bits, c.is_signed)
                assert ((channel.low <= plane) & (plane <= channel.high)).all()
            return decoded.status
    except Failure as failure:
        return failure.status


@pytest.mark.parametrize("name", NAMES)
def test_no_truncation_passes_for_success(contexts, name):
    data = small_files()[name]
    first_data = data.index(b"\xff\x93", data.index(b"\xff\x90\0\x0a")) + 2
    sizes = {
        *range(min(first_data, 300)),
        *range(0, len(data) - 2, 11),
        *range(len(data) - 30, len(data) - 2),
    }
    for size in sorted(sizes):
        context = contexts[size % len(contexts)]
        status = attempt(context, data[:size])
        assert status == Status.PARTIAL if size > first_data else status in (Status.PARTIAL, *REFUSALS), size
        assert attempt(context, data[:size], strict=True) in REFUSALS, size


@pytest.mark.parametrize("name", NAMES)
def test_damaged_bytes_give_a_clean_status(contexts, name):
    rng, statuses = random.Random(name), set()
    for trial in range(300):
        data = bytearray(small_files()[name])
        for _ in range(rng.choice([1, 1, 2, 10])):
            place = rng.randrange(rng.choice([200, len(data)]))
            data[place] = rng.choice([0, 0xFF, rng.randrange(256), data[place] ^ 1 << rng.randrange(8)])
        options = rng.choice([{}, {"view": View.COMPONENTS}, {"reduce": 1}, {"region": (9, 5, 7, 11)}])
        status = attempt(rng.choice(contexts), data, **options)
        assert status in (Status.OK, Status.PARTIAL, Status.ERROR_ARGUMENT, *REFUSALS), trial
        statuses.add(status)
    assert {Status.PARTIAL, Status.ERROR_DAMAGED} <= statuses


@pytest.mark.parametrize("lengths", ["", "TLM PLT"])
def test_a_cut_file_keeps_its_whole_layers(decode, lengths):
    style = Style(Coding(block=(8, 8), sets=3, refined=True), layers=4)
    stream = Stream(generate.picture(), style, lengths=lengths)
    (part,) = stream.parts
    for layers in 1, 2, 3:
        later = [p.header + p.body for p in part.packets if p.coordinates["L"] >= layers]
        decoded = decode(bytes(stream)[: -2 - len(b"".join(later))])
        assert decoded.status == Status.PARTIAL
        assert_same(decoded.planes, stream.expected(layers=layers))


@pytest.mark.parametrize("lengths", ["", "TLM PLT"])
def test_a_cut_file_keeps_its_whole_tiles(decode, context, lengths):
    stream = Stream(generate.picture((40, 48), tile_size=(40, 16)), lengths=lengths)
    (plane,) = stream.picture.planes
    for missing in 9, len(bytes(stream.parts[2])) + 2:
        data = bytes(stream)[:-missing]
        decoded = decode(data)
        assert decoded.status == Status.PARTIAL
        assert_same([decoded.planes[0][:32]], [plane[:32]])
        with context.open(data) as image:
            assert_same(image.decode(region=(0, 0, 40, 32)).planes, [plane[:32]])
            assert image.decode(region=(0, 40, 8, 8)).status == Status.PARTIAL
            assert image.inspect()[0].status == Status.PARTIAL


@pytest.mark.parametrize("name", ["classic", "classic lossy", "ht"])
def test_more_bytes_give_a_better_picture(context, name):
    data, source = large.large_file(name), generate.picture(large.SIZE, 3).planes
    cuts = [context.decode(data[: len(data) * share // 100]) for share in (1, 5, 20, 50, 80, 99)]
    assert {cut.status for cut in cuts} == {Status.PARTIAL}
    errors = [np.mean(np.square(np.subtract(cut.planes, source))) for cut in cuts]
    assert errors == sorted(set(errors), reverse=True)


@pytest.mark.parametrize("name", ["classic", "ht"])
def test_a_cut_packet_still_gives_its_whole_blocks(context, name):
    """With one band, everything is in one packet."""
    (plane,) = generate.picture((64, 256)).planes
    encode = large.RECIPES[name][0]
    data = encode([plane], "-n 1" if name == "classic" else "-num_decomps 0 -reversible true")
    decoded = context.decode(data[: len(data) * 7 // 8])
    assert decoded.status == Status.PARTIAL
    assert_same([decoded.planes[0][:192]], [plane[:192]])


@pytest.mark.parametrize("style", [0, 1, 4, 63])
def test_a_cut_classic_block_gives_its_first_passes(contexts, style):
    (plane,) = generate.picture((64, 64)).planes
    data = large.RECIPES["classic"][0]([plane], f"-n 1 -M {style}")
    errors = []
    for share in 20, 45, 70, 95:
        cuts = [context.decode(data[: len(data) * share // 100]) for context in contexts]
        for cut in cuts:
            assert cut.status == Status.PARTIAL
            assert_same(cut.planes, cuts[0].planes)
        errors.append(np.abs(cuts[0].planes[0].astype(int) - plane).max())
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] <= 1


def enlarged(side, tiles_across=1, **content):
    """A small picture's data under a header that declares a huge square."""
    stream, tile = Stream(generate.picture(**content), Style(Coding(5))), -(-side // tiles_across)
    return stream.patch(SIZ, 2, pack(">6I", side, side, 0, 0, tile, tile))


@pytest.mark.parametrize(("side", "tiles_across"), [(60_000, 1), (60_000, 200), (2**32 - 1, 200)])
def test_a_huge_damaged_picture_is_refused_at_once(new_context, side, tiles_across):
    context = new_context(pixel_limit=2**64 - 1, packet_limit=2**64 - 1)
    data = enlarged(side, tiles_across)[:-20]
    start = time.process_time()
    with context.open(data) as image:
        with refused(Status.ERROR_DAMAGED):
            image.shape()
        with refused(Status.ERROR_DAMAGED):
            image.decode_rows(lambda _: True, Sample.U8)
        assert image.decode(region=(side - 64, side - 64, 64, 64)).status == Status.PARTIAL
    assert time.process_time() - start < 2


def test_a_tile_with_billions_of_precincts_is_over_a_limit(new_context):
    context = new_context(pixel_limit=2**64 - 1, packet_limit=2**64 - 1)
    with refused(Status.ERROR_LIMIT, "precincts"):
        context.decode(enlarged(2**32 - 1), region=(0, 0, 8, 8))


def test_a_huge_blank_picture_is_valid(context):
    with context.open(enlarged(30_000, channels=[Channel(1, True)], content="highest")) as image:
        assert image.shape(strict=True).size == 30_000**2
        assert_exact(image.decode(region=(29_000, 15_000, 100, 100)), [np.zeros((100, 100))])


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", ["classic gray", "ht lossy"])
def test_any_memory_limit_gives_the_picture_or_names_itself(context, new_context, name, threads):
    data, outcomes = large.large_file(name), set()
    expected = context.decode(data).planes
    for limit in (int(1.6**power) for power in range(12, 40)):
        try:
            assert_exact(new_context(threads=threads, memory_limit=limit).decode(data), expected)
            outcomes.add(Status.OK)
        except Failure as failure:
            assert "memory" in failure.message
            outcomes.add(failure.status)
    assert outcomes == {Status.OK, Status.ERROR_LIMIT}


def test_half_a_coding_style_in_a_later_tile_part_is_not_applied(decode):
    stream = Stream(generate.picture(), Style(Coding(2, block=(8, 8), sets=2), layers=2, parts=2))
    first, second = stream.parts
    packets = first.packets + second.packets
    first.packets = [packet for packet in packets if packet.coordinates["L"] == 0]
    second.packets = packets[len(first.packets) :]
    first.segments = stream.parameters(stream.main, None)
    second.segments = [segment(COC, b"\0\1\2\1\1\x40\1")]  # announces precinct sizes, and ends
    decoded = decode(bytes(stream))
    assert decoded.status == Status.PARTIAL
    assert_same(decoded.planes, stream.expected(layers=1))


def test_a_packet_header_that_disowns_its_bytes_is_damage(context):
    stream = Stream(generate.picture())
    stream.parts[0].packets[-1].header = b"\0"
    decoded = context.decode(bytes(stream))
    assert decoded.status == Status.PARTIAL
    assert "no packet accounts for" in decoded.message
