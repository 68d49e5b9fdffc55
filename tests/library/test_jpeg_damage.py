"""Damaged and irregular JPEG files get the statuses of JPEG 2000."""

import random

import numpy as np
import pytest

from . import jpeg
from .api import Buffer, Failure, Layout, Status, View, Warn
from .checks import assert_exact, assert_same, refused
from .gpu import outcome
from .jpeg import APP0, EOI, cjpeg, djpeg, edited, scan_offsets, segment

KINDS = ["", "-restart 2B", "-progressive", "-arithmetic", "-arithmetic -progressive"]


@pytest.fixture(scope="module")
def separate_scans(tmp_path_factory):
    script = tmp_path_factory.mktemp("jpeg") / "scans"
    script.write_text("0; 1; 2;")
    return cjpeg(f"-scans {script}")


def assert_partial(image, **options):
    """Every sample is written, so what the memory held does not show."""
    results = []
    for fill in 0, 255:
        buffer = Buffer(image.shape(**options).size)
        buffer.bytes[:] = fill
        assert image.decode_into(buffer.fields, **options).status == Status.PARTIAL
        results.append(buffer.bytes)
    assert np.array_equal(*results)
    assert image.inspect()[0].status == Status.PARTIAL
    with refused(Status.ERROR_DAMAGED):
        image.decode(strict=True, **options)


@pytest.mark.parametrize("kind", KINDS)
def test_every_cut(context, kind):
    data = cjpeg(kind, 35, 20)
    first = scan_offsets(data)[0]
    for size in range(2, len(data) - 2):
        if size < first + 14:
            with refused(Status.ERROR_DAMAGED, "cut short"):
                context.open(data[:size])
            continue
        with context.open(data[:size]) as image:
            assert_partial(image, view=(View.PICTURE, View.COMPONENTS)[size % 2])


def test_a_cut_file_keeps_what_it_has(context):
    data = cjpeg()
    assert_same(context.decode(data[:-400]).planes, djpeg(data[:-400]))
    data = cjpeg("-progressive")
    last = scan_offsets(data)[-1]
    expected = context.decode(data[:last] + EOI, strict=True).planes  # libjpeg's versions smooth differently
    for rest in b"", data[last : last + 5], data[last : last + 7] + b"\x50\x02" + data[last + 9 :]:
        decoded = context.decode(data[:last] + rest)
        assert decoded.status == Status.PARTIAL
        assert_same(decoded.planes, expected)


def test_a_missing_component(context, separate_scans):
    assert_exact(context.decode(separate_scans, strict=True), djpeg(cjpeg()))
    with context.open(separate_scans[: scan_offsets(separate_scans)[2]] + EOI) as image:
        assert_partial(image)


@pytest.mark.parametrize("kind", ["", "-restart 2B", "-progressive"])
@pytest.mark.parametrize(
    ("change", "warnings"),
    [
        (lambda data: data[:-2], Warn.NO_END_MARKER),
        (lambda data: data[:-1], Warn.NO_END_MARKER),
        (lambda data: data + b"more", Warn.TRAILING_BYTES),
        (lambda data: data[:-2] + bytes(100) + EOI, Warn.JPEG_MARKERS),
        (lambda data: data[:20] + b"stray" + data[20:], Warn.JPEG_MARKERS),
        (lambda data: data[:20] + b"\xff\xff" + data[20:-2] + b"\xff\xff" + EOI, 0),
        (lambda data: edited(data, [segment(APP0 + 2, b"MPF\0")]) + data, 0),
    ],
)
def test_irregular_files_lose_nothing(context, kind, change, warnings):
    with context.open(change(cjpeg(kind))) as image:
        assert_exact(image.decode(), djpeg(cjpeg(kind)), warnings)
        assert image.inspect()[0].warnings == warnings
        strictly = outcome(image.decode, strict=True, region=(0, 0, 8, 8))
        assert strictly.status == (Status.ERROR_DAMAGED if warnings else Status.OK)


@pytest.mark.parametrize("kind", ["", "-restart 2B", "-progressive"])
@pytest.mark.parametrize(
    "change",
    [
        lambda before, after: before + after[150:],
        lambda before, after: before + after[:150] + after,
        lambda before, after: before + b"\xff\xc5" + after,
        lambda before, after: before + bytes(5000),
    ],
)
def test_corrupt_scans(context, kind, change):
    data = cjpeg(kind, 211, 141)
    with context.open(change(data[:-700], data[-700:])) as image:
        assert_partial(image)


@pytest.mark.parametrize("kind", KINDS)
def test_random_damage_is_safe(context, kind):
    rng, seen = random.Random(kind), set()
    for _ in range(300):
        data = bytearray(cjpeg(kind))
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(2, rng.choice([200, len(data)]))] = rng.choice([0, 255, rng.randrange(256)])
        options = {
            "view": rng.choice(list(View)),
            "reduce": rng.randrange(4),
            "layout": rng.choice(list(Layout)),
        }
        result = outcome(
            context.decode, data, region=(rng.randrange(40), rng.randrange(30), 40, 30), **options
        )
        seen.add(result.status)
        assert not isinstance(result, Failure) or result.status != Status.ERROR_MEMORY
    assert seen >= {Status.OK, Status.PARTIAL, Status.ERROR_DAMAGED}


def test_a_tiny_file_may_not_declare_a_huge_picture(context):
    with context.open(jpeg.with_size(cjpeg(), 60000, 60000)) as image:
        with refused(Status.ERROR_DAMAGED, "refusing to make"):
            image.shape()
        assert image.decode(region=(0, 0, 60000, 16)).status == Status.PARTIAL
        assert image.inspect()[0].status == Status.PARTIAL
    with refused(Status.ERROR_DAMAGED, "refusing to hold"):
        context.decode(jpeg.with_size(cjpeg("-progressive"), 30000, 30000), region=(0, 0, 8, 8))
    with context.open(jpeg.with_size(cjpeg("-arithmetic"), 60000, 60000)) as image:
        with refused(Status.ERROR_DAMAGED, "refusing to pass over"):
            image.inspect()
        with refused(Status.ERROR_DAMAGED, "refusing to pass over"):
            image.decode(region=(0, 59992, 8, 8))


def test_progressive_files_respect_the_memory_limit(new_context):
    with new_context(memory_limit=400_000) as context:
        with refused(Status.ERROR_LIMIT, "400000"):
            context.decode(cjpeg("-progressive", 701, 403))
        for _ in range(20):  # and nothing stays behind
            assert context.decode(cjpeg("", 701, 403)).status == Status.OK
            assert context.decode(cjpeg("-progressive", 211, 141)).status == Status.OK


def test_scans_are_bounded(context):
    data = cjpeg("-progressive")
    with refused(Status.ERROR_LIMIT, "more than 256 scans"):
        context.decode(data[:-2] + data[scan_offsets(data)[-1] : -2] * 300 + EOI)


@pytest.mark.parametrize("kind", ["-quality 100", "-quality 100 -progressive"])
def test_a_source_that_fails(context, kind):
    data = cjpeg(kind, 701, 403)
    with refused(Status.ERROR_IO, "callback failed"):
        context.decode(jpeg.Callback(data, len(data) - 10))


def test_a_source_that_changes(context):
    source = jpeg.Callback(cjpeg())
    with context.open(source) as image, refused(Status.ERROR_IO, "changed"):
        source.data = jpeg.with_size(source.data, 500, 61)
        image.decode()
