"""Classic (MQ-coded) files from OpenJPEG's encoder, against the source or OpenJPEG's decoder."""

import pytest

from . import generate, openjpeg
from .api import Status
from .checks import assert_exact, assert_near
from .writer import Channel
from .writer.settings import PROGRESSIONS


def assert_as_openjpeg(decode, data, irreversible, **options):
    decoded = decode(data, strict=True, **options)
    assert decoded.status == Status.OK
    peak = 1 + openjpeg.allowance(decoded.shape.bits) if irreversible else 0
    assert_near(decoded.planes, openjpeg.decode(data, **options), peak, options)


@pytest.mark.parametrize("style", range(64))
def test_every_block_style(decode, style):
    # Enough blocks to fill the lanes, and enough bit-planes to reach the bypass passes.
    planes = generate.picture((131, 99), [Channel(12)], seed=style).planes
    data = openjpeg.encode(planes, f"-M {style} -b 16,16 -n 3 -r 20,4,2,1", bits=12)
    assert_exact(decode(data), planes)
    assert_as_openjpeg(decode, data, False, layers=1 + style % 3)
    # And too few, for the scalar decoder.
    corner = [planes[0][:37, :43]]
    assert_exact(decode(openjpeg.encode(corner, f"-M {style} -n 1", bits=12)), corner)


@pytest.mark.parametrize("block", generate.BLOCKS, ids=str)
def test_every_block_shape(decode, block):
    planes = generate.picture((3 * block[0] + 1, 3 * block[1] + 2)).planes
    assert_exact(decode(openjpeg.encode(planes, "-n 1 -b {},{}".format(*block))), planes)


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("bits", [1, 2, 8, 12, 13, 14, 15, 16])
def test_extremes(decode, bits, signed):
    for content in "blocky", "sparse", "lowest":
        planes = generate.picture((140, 70), [Channel(bits, signed)], content).planes
        assert_exact(decode(openjpeg.encode(planes, "-b 16,16 -n 4", bits, signed)), planes)


@pytest.mark.parametrize("irreversible", [False, True])
@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("progression", PROGRESSIONS)
def test_layers_and_reductions(decode, progression, bits, irreversible):
    planes = generate.picture((200, 150), [Channel(bits)] * 3).planes
    layout = "-n 4 -t 128,96 -d 5,3 -c [64,64],[32,32] -b 32,32 -SOP -EPH -TP R -PLT -TLM"
    data = openjpeg.encode(planes, f"{layout} -p {progression} -r 60,20,5" + " -I" * irreversible, bits)
    for reduce, layers in (0, 0), (0, 1), (1, 2), (3, 0):
        assert_as_openjpeg(decode, data, irreversible, reduce=reduce, layers=layers)


def test_subsampled_components(decode):
    steps = [(1, 1), (2, 2), (2, 2)]
    planes = generate.picture((96, 64), [Channel(step=step) for step in steps]).planes
    assert_exact(decode(openjpeg.encode(planes, "-mct 0", steps=steps)), planes)


@pytest.mark.parametrize("style", [32, 34])
def test_segmentation_symbols_lost_to_rate_control_are_no_damage(decode, style):
    """OpenJPEG cuts blocks at estimated lengths, which can be too short for the last symbol."""
    for seed in range(8, 28):
        planes = generate.picture((128, 128), seed=seed).planes
        assert_as_openjpeg(decode, openjpeg.encode(planes, f"-M {style} -b 8,8 -n 3 -r 4"), False)
