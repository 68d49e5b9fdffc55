"""Whatever is encoded without loss comes back exactly, through our decoder and the peers'."""

import random

import numpy as np
import pytest

from . import generate, large, openjpeg, openjph
from .api import Failure, Status
from .checks import assert_same
from .encoding import BARE, Division, Format, Progression, Switch, encode, is_ht
from .generate_options import (
    OPENJPEG_BITS,
    openjpeg_reads,
    random_options,
    random_region,
    random_size,
    random_source,
    tile_areas,
)
from .markers import Markers
from .writer import Channel, Picture
from .writer.settings import size_of


@pytest.fixture
def round_trip(context, read_back):
    def check(source, **options):
        data = encode(context, source, **options)
        what = f"{source.area[2:]} {source.channels} {options}"
        assert_same(read_back(data), source.planes, what)
        if openjpeg_reads(source, options):
            assert_same(openjpeg.decode(data), source.planes, f"OpenJPEG: {what}")
        return data

    return check


def assert_options_are_honoured(markers, options):
    found = {
        "tile": markers.tile,
        "block": markers.block,
        "levels": markers.levels,
        "layers": markers.layers,
        "progression": markers.progression,
        "block_style": markers.style & 0x3F,
        "precincts": markers.precincts[: len(options.get("precincts", ()))],
        "comment": markers.main.get("COM", [b""])[0][2:],
    }
    assert {name: found[name] for name in found if name in options} == {
        name: options[name] for name in found if name in options
    }
    assert markers.start_markers == options.get("start_of_packet_markers", False)
    assert markers.end_markers == options.get("end_of_header_markers", False)
    assert ("TLM" in markers.main) == (options.get("tile_part_lengths") == Switch.ON)
    assert any("PLT" in part.segments for part in markers.parts) == (
        options.get("packet_lengths") == Switch.ON
    )
    assert not (markers.transform and options.get("component_transform") == Switch.OFF)
    assert bool(markers.style & 0x40) == ("CAP" in markers.main) == is_ht(options["format"])
    assert markers.reversible


@pytest.mark.parametrize("seed", range(400))
def test_random_pictures_and_options(round_trip, context, seed):
    rng = random.Random(seed)
    source = random_source(rng, rng.choice([range(1, 32), range(1, 17), range(1, OPENJPEG_BITS + 1)]))
    options = random_options(rng, source)
    data = round_trip(source, **options)
    assert_options_are_honoured(Markers(data), options)
    with context.open(data) as image:
        assert image.inspect()[1].lossless
        components = image.info.components[0 : image.info.component_count]
        assert [Channel(c.bits, c.is_signed, (c.step_x, c.step_y)) for c in components] == source.channels


@pytest.mark.parametrize("seed", range(30))
def test_pictures_of_many_blocks(round_trip, seed):
    rng = random.Random(seed)
    source = random_source(rng, size=(rng.randint(100, 500), rng.randint(100, 500)))
    options = random_options(rng, source)
    options.pop("precincts", None)  # tiny ones only make this slow
    round_trip(source, **options)


@pytest.mark.parametrize("seed", range(60))
def test_openjph_reads_it(context, seed):
    rng = random.Random(seed)
    bits, step = rng.randint(1, 16), rng.choice([(1, 1), (1, 1), (2, 1), (2, 2)])
    channels = [Channel(bits), *[Channel(bits, step=step)] * rng.choice([0, 2])]
    source = generate.picture(random_size(rng, 150), channels, rng.choice(generate.CONTENTS), seed=seed)
    options = random_options(rng, source, Format.JHC)
    # Version 0.9 misreads EPH markers and levels that have no samples; 0.31 reads both.
    side = min(min(size_of(area)) for area in tile_areas(source, options)) // max(step)
    levels = min(options.get("levels", 5), max(side.bit_length() - 1, 0))
    options.update(
        levels=levels, precincts=options.get("precincts", [])[: levels + 1], end_of_header_markers=False
    )
    assert_same(openjph.decode(encode(context, source, **options), source), source.planes, options)


@pytest.mark.parametrize("format", BARE)
@pytest.mark.parametrize("bits", range(1, 32))
def test_extremes_of_every_depth(round_trip, format, bits):
    for seed, content in enumerate(generate.CONTENTS[1:]):
        channels = [Channel(bits, signed=bool((seed + bits) % 2))] * (3 if seed < 3 else 1)
        round_trip(generate.picture((67, 35), channels, content, seed=bits), format=format)


def worst_case(side, levels):
    """Signs that follow the filter of one coefficient, which drives it to its largest."""
    taps = np.array([-1, 2, -1.0])
    for _ in range(levels - 1):
        taps = np.convolve(np.kron(taps, [1, 0])[:-1], [-1, 2, 6, 2, -1])
    first = 3 * 2 ** (levels - 1) - len(taps) // 2 + 2**levels
    signs = np.pad(np.sign(taps), (first, side - first - len(taps)))
    return np.outer(signs, signs) > 0


@pytest.mark.parametrize("format", BARE)
@pytest.mark.parametrize("bits", [1, 2, 8, 10, 11, 12, 13, 14, 16, 24, 27, 28, 31])
def test_the_largest_coefficients(round_trip, format, bits):
    for levels in 1, 3, 5:
        high = worst_case(160, levels) * Channel(bits).high
        for planes in [high], [high, Channel(bits).high - high, high]:
            round_trip(Picture.of(planes, [Channel(bits)] * len(planes)), format=format)


@pytest.mark.parametrize("format", list(Format))
def test_every_tiny_size_with_default_options(round_trip, format):
    for size in np.ndindex(6, 6):
        round_trip(generate.picture((size[0] + 1, size[1] + 1), 1 + sum(size) % 4, "noise"), format=format)


@pytest.mark.parametrize("format", BARE)
@pytest.mark.parametrize(
    ("size", "tile"),
    [
        ((119, 101), (39, 53)),
        ((13, 11), (1, 1)),
        ((40, 9), (3, 2)),
        ((20000, 1), (20000, 1)),
        ((1, 20000), (1, 20000)),
    ],
    ids=str,
)
def test_narrow_tiles_and_pictures(round_trip, format, size, tile):
    round_trip(generate.picture(size, 3, "noise"), format=format, tile=tile, levels=5)


@pytest.mark.parametrize("format", BARE)
def test_many_channels(round_trip, format):
    channels = [Channel(1 + c % 16, c % 3 == 0) for c in range(300)]  # past 256, indices take two bytes
    round_trip(generate.picture((9, 7), channels, "noise"), format=format)


@pytest.mark.parametrize("style", range(64))
def test_every_block_style(round_trip, style):
    source = generate.picture((70, 45), [Channel(12)], ("photo", "noise")[style.bit_count() % 2], seed=style)
    for layers in 1, 6:
        round_trip(source, format=Format.J2K, block_style=style, layers=layers, block=(32, 16))


@pytest.mark.parametrize("seed", range(60))
def test_region_of_interest_costs_no_sample(round_trip, seed):
    rng = random.Random(seed)
    source = random_source(rng, rng.choice([range(1, 11), range(1, 17)]))
    options = random_options(rng, source)
    data = round_trip(source, region_of_interest=random_region(rng, source.area[2:]), **options)
    assert len(Markers(data).main["RGN"]) == len(source.channels)


@pytest.mark.parametrize("format", BARE)
@pytest.mark.parametrize("bits", range(22, 32))
def test_a_deep_region_of_interest_is_exact_or_refused(round_trip, format, bits):
    """The shift doubles the bit-planes, and a packet header can count at most 164 passes of a block."""
    source = generate.picture((16, 16), [Channel(bits)], "checkers")
    try:
        round_trip(source, format=format, region_of_interest=(0, 0, 8, 8))
    except Failure as failure:
        assert bits > 24 and failure.status == Status.ERROR_ARGUMENT and "too deep" in failure.message


@pytest.mark.parametrize(
    ("progression", "division", "parts"),
    [
        (Progression.RPCL, Division.RESOLUTION, 4),
        (Progression.CPRL, Division.COMPONENT, 3),
        (Progression.LRCP, Division.LAYER, 2),
        (Progression.LRCP, Division.RESOLUTION, 8),
        (Progression.LRCP, Division.COMPONENT, 24),
        (Progression.RLCP, Division.RESOLUTION | Division.LAYER, 8),
    ],
)
def test_tile_parts_and_packet_markers(round_trip, progression, division, parts):
    options = {"tile": (32, 64), "levels": 3, "layers": 2, "progression": progression, "tile_parts": division}
    marked = {"start_of_packet_markers": True, "end_of_header_markers": True, "packet_lengths": Switch.ON}
    markers = Markers(round_trip(generate.picture((64, 64), 3), format=Format.J2K, **options, **marked))
    assert [part.tile for part in markers.parts] == [0] * parts + [1] * parts
    for part in markers.parts:
        assert len(part.packet_lengths) == part.body.count(b"\xff\x92") == 24 // parts
        assert all(part.body.startswith(b"\xff\x91", at) for at in np.cumsum([0, *part.packet_lengths[:-1]]))


@pytest.mark.parametrize("format", BARE)
def test_large_pictures_get_precincts_and_length_markers(context, read_back, format):
    def gray(height):
        plane = np.zeros((height, 4096), np.uint8)
        plane[2000:2100, 3000:3100] = generate.samples((100, 100))
        return Picture.of([plane])

    def index_of(data):
        markers = Markers(data)
        return bool(markers.precincts), "TLM" in markers.main, "PLT" in markers.parts[0].segments

    source = gray(4097)
    data = encode(context, source, format=format)
    assert index_of(data) == (True, True, True)
    assert_same(read_back(data, region=(2900, 1900, 300, 300)), [source.planes[0][1900:2200, 2900:3200]])
    assert index_of(encode(context, gray(4096), format=format)) == (False, False, False)
    off = {"tile_part_lengths": Switch.OFF, "packet_lengths": Switch.OFF}
    assert index_of(encode(context, source, format=format, **off)) == (True, False, False)


@pytest.mark.parametrize("name", ["photo_kodim05", "pathology_he", "document_page_gray"])
def test_no_larger_than_the_peers(context, natural, name):
    source = natural(name, 512)
    theirs = large.encode_ht(source.planes, "-reversible true"), openjpeg.encode(source.planes)
    for format, file in zip(BARE, theirs, strict=True):
        assert len(encode(context, source, format=format)) <= 1.005 * len(file)


@pytest.mark.parametrize("width", [1, 3])
def test_a_narrow_picture_takes_memory_in_proportion(new_context, read_back, width):
    source = generate.picture((width, 300_000), content="noise")
    assert_same(read_back(encode(new_context(threads=2, memory_limit=32 << 20), source)), source.planes)
