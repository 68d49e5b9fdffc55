"""Recoding files that are cut short or damaged, and headers out of all proportion."""

import random
from struct import pack

import pytest

from . import openjpeg
from .api import Failure, Status, View
from .checks import assert_same, refused
from .encoding import BARE, Format
from .gpu import outcome
from .recoding import recode, recode_reported
from .shapes import blank, header, tile_part
from .test_damage import NAMES, REFUSALS, small_files
from .test_proportion import within_seconds
from .writer import segment
from .writer.stream import EOC, POC, SOD, SOT


@pytest.mark.parametrize("name", NAMES)
def test_a_cut_file_becomes_a_sound_one(context, read_back, name):
    data, rng = small_files()[name], random.Random(name)
    first_data = data.index(SOD, data.index(SOT + b"\0\x0a")) + 2
    for size in rng.sample(range(first_data, len(data) - 2), 50):
        options = {"format": rng.choice(BARE), "keep_layers": rng.random() < 0.5}
        layers = rng.choice([0, 0, 2])
        expected = context.decode(data[:size], view=View.COMPONENTS, layers=layers)
        result = recode_reported(context, data[:size], layers=layers, **options)
        assert (result.status, result.message) == (Status.PARTIAL, expected.message)
        assert_same(read_back(result.data), expected.planes, (size, options))


def test_a_cut_file_keeps_its_layers(context, read_back):
    data = small_files()["classic"][:-40]
    mended = recode_reported(context, data, format=Format.J2K).data
    for layers in 1, 2, 3:
        expected = context.decode(data, view=View.COMPONENTS, layers=layers).planes
        assert_same(read_back(mended, layers=layers), expected)
        assert_same(openjpeg.decode(mended, layers=layers), expected)


@pytest.mark.parametrize("name", NAMES)
def test_damaged_bytes_decode_as_they_did(context, name):
    rng, statuses = random.Random(name), set()
    for trial in range(120):
        data = bytearray(small_files()[name])
        for _ in range(rng.choice([1, 1, 2, 10])):
            place = rng.randrange(rng.choice([200, len(data)]))
            data[place] = rng.choice([0, 0xFF, rng.randrange(256), data[place] ^ 1 << rng.randrange(8)])
        options = {"format": rng.choice(BARE), "keep_layers": rng.random() < 0.5}
        result = outcome(recode_reported, context, data, **options)
        statuses.add(result.status)
        if isinstance(result, Failure):
            assert result.status in REFUSALS, trial
            continue
        with context.open(data) as image:
            if image.shape(view=View.COMPONENTS).size > 1 << 20:
                continue
            expected = outcome(image.decode, view=View.COMPONENTS)
        found = outcome(context.decode, result.data, view=View.COMPONENTS)
        if isinstance(expected, Failure):
            assert found.status == expected.status, (trial, expected.message)
            continue
        assert_same(found.planes, expected.planes, (trial, options, expected.message))
        assert not found.warnings, trial
        # Damage inside a block that is only copied is neither seen nor mended.
        if found.status:
            assert "data of a code-block" in found.message and expected.status == Status.PARTIAL, trial
        else:
            assert result.status == expected.status, (trial, result.message, expected.message)
    assert {Status.PARTIAL, Status.ERROR_DAMAGED} <= statuses


HOSTILE = {
    "blocks in many layers": header(4096, layers=3000, block_log2=2) + tile_part(b"\x80" * 3000),
    "blocks": header(65536, block_log2=2) + tile_part(b"\x80"),
    "precincts": header(8192, precincts=b"\x11") + tile_part(b""),
    "packets": header(512, layers=65535, precincts=b"\x44") + tile_part(b""),
    "resolutions": header(1, components=16384, levels=32) + tile_part(b""),
    "progressions": header(1, components=16384, levels=5)
    + segment(POC, pack(">BHHBHB", 0, 0, 0, 33, 16384, 0) * 7000)
    + tile_part(b"\0"),
}


@pytest.mark.parametrize("name", HOSTILE)
@pytest.mark.parametrize("format", BARE)
def test_hostile_headers_are_refused_in_little_memory(new_context, name, format):
    context = new_context(threads=2, memory_limit=256 << 20)
    with context, within_seconds(1), refused(Status.ERROR_LIMIT, "headers declare more"):
        recode(context, HOSTILE[name] + EOC, format=format, keep_layers=True)


def test_a_damaged_file_that_declares_a_huge_picture_is_refused(context):
    with refused(Status.ERROR_DAMAGED, "refusing to make"):
        recode(context, header(30000, tile=15000) + tile_part(b"\0"))


def test_packets_that_the_encoder_left_out_are_written_empty(context, read_back):
    source = header(64, layers=3, levels=2) + tile_part(b"\0") + EOC
    result = recode(context, source, format=Format.J2K)
    assert result == header(64, layers=3, levels=2) + tile_part(bytes(9)) + EOC
    assert_same(read_back(recode(context, source, format=Format.JHC)), read_back(source))


def test_a_marker_inside_a_packet_header_is_damage(context):
    """Read as bits, this second SOP would be a header. Copied, it would become a marker again."""
    sop = b"\xff\x91\0\4\0\0"
    data = blank(8, packets=sop + sop + bytes(300))
    for result in context.decode(data), recode_reported(context, data, format=Format.JHC):
        assert result.status == Status.PARTIAL and "runs into a marker" in result.message
