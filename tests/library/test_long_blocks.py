"""Code-blocks with far more bytes than their samples use, and than a fuzzer's whole input has."""

import random

import pytest

from . import generate
from .api import Status
from .checks import assert_exact, assert_same, refused
from .encoding import Format
from .recoding import recode_reported
from .shapes import header, tile_part
from .writer import Coding, Stream, Style, ht
from .writer.bits import high_first, pack_terminated
from .writer.packets import count_bits
from .writer.stream import EOC

SIDE, PASSES, USED = 16, 22, 1000
# Past 16 bits as bytes and as bits, and up to what recoding can copy.
PADDINGS = 0, 8200, 66_000, 0, 500_000, 0


def classic_file(paddings):
    """A row of blocks of random codes, each in a precinct of its own."""
    packets = b""
    for seed, padding in enumerate(paddings):
        data = random.Random(seed).randbytes(USED).replace(b"\xff", b"\0") + bytes(padding)
        bits = "111" + count_bits(PASSES) + "1" * 17 + "0" + high_first(len(data), 24)
        packets += pack_terminated(bits, 1) + data
    return header((SIDE * len(paddings), SIDE), precincts=b"\x44") + tile_part(packets) + EOC


def assert_recodes(context, data, expected):
    for format in Format.J2K, Format.JHC:
        assert_exact(context.decode(recode_reported(context, data, format=format).data), expected)


@pytest.mark.parametrize("repeats", [1, 4])
def test_classic_blocks(context, decode, gpu, repeats):
    expected = decode(classic_file([0] * len(PADDINGS) * repeats)).planes
    data = classic_file(PADDINGS * repeats)
    assert_exact(decode(data), expected)
    assert_exact(gpu.decode(data), expected)
    assert_recodes(context, data, expected)


@pytest.mark.parametrize("refined", [False, True])
def test_ht_blocks(context, decode, gpu, monkeypatch, refined):
    cleanup, refinement, paddings = ht.cleanup, ht.magnitude_refinement, random.Random(1)

    def long_cleanup(*arguments):
        data = cleanup(*arguments)
        end = len(data) - (data[-1] << 4 | data[-2] & 15)
        return data[:end] + b"\xff\x7f" * (paddings.choice(PADDINGS) // 4) + data[end:]

    monkeypatch.setattr(ht, "cleanup", long_cleanup)
    monkeypatch.setattr(
        ht, "magnitude_refinement", lambda m: bytes(paddings.choice(PADDINGS) // 2) + refinement(m)
    )
    stream = Stream(generate.picture((80, 64)), Style(Coding(levels=0, block=(16, 16), refined=refined)))
    data, expected = bytes(stream), stream.expected()
    assert_exact(decode(data), expected)
    assert_exact(gpu.decode(data), expected)
    assert_recodes(context, data, expected)


def test_the_longest_blocks(context, decode):
    longest = (1 << 20) - USED
    assert_same(decode(classic_file([longest] * 2)).planes, decode(classic_file([0] * 2)).planes)
    with refused(Status.ERROR_DAMAGED, "impossibly many bytes"):
        context.decode(classic_file([longest + 1]))
