"""Valid codestreams from our own writer, which must come back exactly."""

import random

import numpy as np
import pytest

from . import generate, openjpeg
from .api import Status, View
from .checks import assert_exact, assert_near, assert_same
from .writer import Channel, Coding, Stream, Style
from .writer.settings import PROGRESSIONS

FEATURES = {
    "plain": {},
    "deep": {"depths": range(27, 32)},
    "near_16_bits": {"depths": range(11, 18)},
    "roi": {"roi": True, "depths": range(1, 17), "sets": 3},
    "placeholders": {"placeholders": True, "layers": 6},
    "refined": {"refined": True},
    "sets": {"sets": 4, "refined": True, "placeholders": True, "layers": 5},
    "irreversible": {"precision": 18, "depths": range(1, 17)},
    "irreversible_sets": {"precision": 12, "depths": range(1, 17), "sets": 3, "refined": True},
}


def assert_as_written(decode, stream, reduce=0, layers=0):
    expected = stream.expected(reduce, layers)
    decoded = decode(bytes(stream), reduce=reduce, layers=layers, strict=True)
    assert (decoded.status, decoded.warnings) == (Status.OK, 0)
    # Rounding, and a few dozen units in the last place of a float32.
    irreversible = stream.main.style.coding.precision is not None
    peak = 0.5 + 2.0 ** (decoded.shape.bits - 18) if irreversible else 0
    assert_near(decoded.planes, expected, peak, f"reduce={reduce} layers={layers}")


@pytest.fixture
def round_trip(decode):
    def check(picture, coding=None, **fields):
        stream = Stream(picture, Style(coding or Coding(), **fields))
        assert_exact(decode(bytes(stream), strict=True), picture.planes)

    return check


@pytest.mark.parametrize("coding", [Coding(), Coding(refined=True, causal=True), Coding(precision=9)])
@pytest.mark.parametrize("progression", PROGRESSIONS)
def test_the_writer_agrees_with_openjpeg(coding, progression):
    picture = generate.picture((70, 50), 3, origin=(5, 2), tile_size=(40, 32))
    stream = Stream(picture, Style(coding, transform=True, progression=progression, parts=2))
    peak = 0.5 + openjpeg.allowance(8) if coding.precision else 0
    assert_near(openjpeg.decode(bytes(stream)), stream.expected(), peak)


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("feature", FEATURES)
def test_random_codestreams(decode, feature, seed):
    stream = generate.random_stream(f"{feature} {seed}", **FEATURES[feature])
    if not {"refined", "precision"} & set(FEATURES[feature]):
        assert_same(stream.expected(), stream.picture.planes)
    assert_as_written(decode, stream)
    rng = random.Random(seed)
    reduce, layers = rng.randint(0, stream.levels), rng.randint(1, FEATURES[feature].get("layers", 3))
    if all(plane.size for plane in stream.expected(reduce)):
        assert_as_written(decode, stream, reduce, layers)


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("bits", range(1, 32))
def test_extremes_of_every_depth(round_trip, bits, signed):
    for index, content in enumerate(["blocky", "checkers", "lowest", "highest"]):
        picture = generate.picture((19, 14), [Channel(bits, signed)] * 3, content, seed=bits)
        round_trip(picture, Coding(levels=3, tight=(bits + index) % 2), transform=index != 1)


@pytest.mark.parametrize("tight", [False, True])
@pytest.mark.parametrize("content", ["blocky", "noise"])
@pytest.mark.parametrize("bits", [12, 13, 14, 15, 16, 28, 29, 30, 31])
def test_lifting_does_not_overflow_in_whole_vectors(round_trip, bits, content, tight):
    picture = generate.picture((136, 24), [Channel(bits)] * 3, content, seed=bits)
    round_trip(picture, Coding(block=(16, 8), tight=tight), transform=not tight)


@pytest.mark.parametrize("precision", [None, 10])
@pytest.mark.parametrize("origin", [(0, 0), (1, 0), (2, 1), (3, 7)], ids=str)
def test_smallest_sizes(decode, origin, precision):
    for width, height in np.ndindex(5, 5):
        picture = generate.picture((width + 1, height + 1), 1, "noise", origin)
        assert_as_written(decode, Stream(picture, Style(Coding(levels=3, precision=precision))))


@pytest.mark.parametrize("tile_size", [(1, 1), (1, 16), (16, 1), (2, 3)], ids=str)
def test_tiles_as_small_as_a_sample(round_trip, tile_size):
    channels = [Channel()] * 3 + [Channel(step=(2, 3))]
    picture = generate.picture((7, 6), channels, "noise", (3, 5), tile_size=tile_size, tile_origin=(3, 5))
    round_trip(picture, transform=True)


@pytest.mark.parametrize("progression", PROGRESSIONS)
def test_far_corner_of_the_reference_grid(round_trip, progression):
    origin = (2**32 - 41, 2**32 - 31)
    channels = [Channel(), Channel(step=(3, 2))]
    picture = generate.picture((40, 30), channels, origin=origin, tile_size=(27, 19), tile_origin=origin)
    round_trip(picture, Coding(precincts=((2, 2), (3, 3), (15, 4))), progression=progression)


def test_largest_subsampling(round_trip):
    round_trip(generate.picture((600, 9), [Channel(step=(255, 1)), Channel(step=(7, 255))], "noise"))


@pytest.mark.parametrize("levels", range(33))
def test_every_number_of_levels(decode, levels):
    picture = generate.picture((33, 21), origin=(0, 0) if levels % 2 else (7, 3))
    stream = Stream(picture, Style(Coding(levels), progression=PROGRESSIONS[levels % 5]))
    assert_exact(decode(bytes(stream)), picture.planes)
    if levels % 2 or levels == 32:
        stream = Stream(generate.picture((33, 21)), Style(Coding(levels)))
        assert_as_written(decode, stream, reduce=levels)


@pytest.mark.parametrize("progression", PROGRESSIONS)
def test_tiny_precincts(round_trip, progression):
    picture = generate.picture((17, 13), [Channel(), Channel(step=(2, 1))], "noise", (3, 1))
    round_trip(picture, Coding(precincts=((0, 0), (1, 1), (1, 2))), progression=progression, layers=2)


@pytest.mark.parametrize("block", generate.BLOCKS, ids=str)
def test_every_block_shape(decode, block):
    picture = generate.picture((2 * block[0] + 3, 2 * block[1] + 1), [Channel(10)])
    for refined in False, True:
        assert_as_written(decode, Stream(picture, Style(Coding(0, block, refined=refined))))


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("content", ["photo", "sparse"])
def test_refinement_of_many_blocks(decode, content, causal):
    coding = Coding(levels=1, block=(16, 16), causal=causal, refined=True)
    assert_as_written(decode, Stream(generate.picture((150, 130), 1, content), Style(coding)))


@pytest.mark.parametrize("count", [256, 257, 16384])
def test_many_components(context, count):
    """From 257 on, COC, QCC, RGN and POC give a component two bytes."""
    picture = generate.picture((2, 1), count, "noise")
    changes = (0, count - 2, 1, 33, count, "CPRL"), (0, 0, 1, 33, count - 2, "RPCL")
    style = Style(Coding(0), {count - 1: Coding(1, roi=True)}, transform=True, changes=changes)
    with context.open(bytes(Stream(picture, style))) as image:
        assert image.info.component_count == count
        assert_exact(image.decode(view=View.COMPONENTS), picture.planes)


def test_most_layers_and_tile_parts(round_trip):
    round_trip(generate.picture((9, 8)), Coding(0, (4, 4), sets=3), layers=65535, parts=255)


def test_more_tiles_than_a_byte_can_number(decode):
    picture = generate.picture((40, 30), tile_size=(2, 2))
    stream = Stream(picture, Style(Coding(1), parts=2), shuffle=True, lengths="TLM PLT")
    assert_exact(decode(bytes(stream)), picture.planes)
