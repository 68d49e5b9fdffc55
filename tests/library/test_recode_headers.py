"""What the headers and tile-parts of a recoded file say."""

from dataclasses import replace
from struct import pack, unpack

import numpy as np
import pytest

from . import generate, large, openjpeg, openjph
from .api import Coder, Status
from .checks import assert_same, refused
from .encoding import BARE, BlockStyle, Division, Format, Preset, Progression, Switch, encode, is_ht
from .generate_options import random_job
from .markers import Markers
from .recoding import recode
from .test_proportion import header, tile_part
from .writer import Channel, Coding, Picture, Stream, Style, segment, tile
from .writer.stream import COD, EOC, QCD, SOT

COM, CRG = 0xFF64, 0xFF63
SEVERAL_SETS, REGION, HETEROGENEOUS, IRREVERSIBLE = 1 << 13, 1 << 12, 1 << 11, 1 << 5
TILED = generate.picture((64, 48), 3, tile_size=(32, 32))


def ht_capabilities(data):
    markers = Markers(data)
    parts, needs = unpack(">IH", *markers.main["CAP"])
    assert (markers.capabilities, parts) == (0x4000, 0x20000)
    return needs


@pytest.mark.parametrize("seed", range(30))
def test_without_options_a_file_of_ours_stays_as_it_is(context, seed):
    job, _ = random_job(context, seed)
    job.options.format = Format.JHC if is_ht(job.options.format) else Format.J2K
    data = job.encode(context)
    assert recode(context, data, format=job.options.format) == data


@pytest.mark.parametrize("name", large.RECIPES)
def test_peers_read_the_result(context, read_back, name):
    source = large.large_file(name)
    result = recode(context, source, format=Format.J2K if name.startswith("ht") else Format.JHC)
    assert_same(read_back(result), read_back(source))
    assert_same(openjpeg.decode(result), openjpeg.decode(source))


def test_openjph_reads_what_was_classic(context):
    picture = generate.picture((150, 130), 3)
    source = openjpeg.encode(picture.planes, "-r 20,5,1 -M 63 -POC T1=0,0,3,3,3,CPRL/T1=3,0,3,6,3,LRCP")
    result = recode(context, source, format=Format.JHC)
    assert Markers(result).style == 0x40 | BlockStyle.CAUSAL
    assert_same(openjph.decode(result, picture), openjpeg.decode(source))
    assert Markers(recode(context, result, format=Format.J2K)).style == BlockStyle.CAUSAL


@pytest.mark.parametrize(
    ("coding", "other_tile", "flags"),
    [
        (Coding(), None, 0),
        (Coding(precision=9), None, IRREVERSIBLE),
        (Coding(roi=True), None, REGION),
        (Coding(), Coding(levels=1, precision=25), HETEROGENEOUS | IRREVERSIBLE),
    ],
)
def test_capabilities_tell_what_is_used(context, coding, other_tile, flags):
    picture = replace(TILED, tile_size=TILED.tile_size if other_tile else TILED.area[2:])
    stream = Stream(picture, Style(coding), other_tile and {2: Style(other_tile)})
    classic = recode(context, bytes(stream), format=Format.J2K)
    assert Markers(classic).capabilities == 0 and "CAP" not in Markers(classic).main
    needs = ht_capabilities(recode(context, classic, format=Format.JHC))
    assert needs & ~31 == flags
    assert needs & 31 == ht_capabilities(bytes(stream)) & 31


def test_several_sets_are_declared_only_while_they_are_kept(context):
    source = bytes(Stream(generate.picture(), Style(Coding(sets=3), layers=3)))
    assert ht_capabilities(recode(context, source, format=Format.JHC, layers=2)) & SEVERAL_SETS
    classic = recode(context, source, format=Format.J2K, keep_layers=True)
    assert not ht_capabilities(recode(context, classic, format=Format.JHC, keep_layers=True)) & SEVERAL_SETS


def test_an_ht_magnitude_that_fills_its_planes_gets_a_guard_bit(context, read_back, monkeypatch):
    monkeypatch.setattr(tile, "bit_length", lambda values: int(np.abs(values).max() - 1).bit_length())
    picture = Picture.of([np.arange(64).reshape(8, 8) * 4])  # its first sample is -128 once it is centred
    source = bytes(Stream(picture, Style(Coding(levels=0, tight=True))))
    result = recode(context, source, format=Format.J2K)
    assert Markers(result).guard_bits == Markers(source).guard_bits + 1
    assert_same(read_back(result), picture.planes)
    assert_same(openjpeg.decode(result), picture.planes)


def with_a_classic_tile(context, stream):
    classic = Markers(recode(context, bytes(stream), format=Format.J2K, keep_layers=True))
    part, main = classic.parts[1], classic.main | classic.parts[1].segments
    body = segment(COD, *main["COD"]) + segment(QCD, *main["QCD"]) + b"\xff\x93" + part.body
    stream.parts[1] = SOT + pack(">HHIBB", 10, 1, 12 + len(body), 0, 1) + body
    return stream.patch(0xFF50, 4, b"\xa8")


def test_a_guard_bit_leaves_classic_tiles_as_they_decode(context, read_back, monkeypatch):
    monkeypatch.setattr(tile, "bit_length", lambda values: int(np.abs(values).max() - 1).bit_length())
    picture = Picture.of([np.hstack([np.arange(64).reshape(8, 8) * 4] * 2)], tile_size=(8, 8))
    source = with_a_classic_tile(context, Stream(picture, Style(Coding(levels=0, tight=True))))
    result = recode(context, source, format=Format.J2K, keep_layers=True)
    assert Markers(result).guard_bits == Markers(source).guard_bits + 1
    assert_same(read_back(result), picture.planes)


@pytest.mark.parametrize("format", BARE)
@pytest.mark.parametrize("keep_layers", [False, True])
def test_tiles_of_both_coders(context, read_back, format, keep_layers):
    source = with_a_classic_tile(context, Stream(TILED, Style(Coding(refined=True, sets=2), layers=2)))
    with context.open(source) as image:
        assert image.info.coder == Coder.MIXED and image.inspect()[1].classic_blocks
    result = recode(context, source, format=format, keep_layers=keep_layers)
    assert Markers(result).layers == 1 + keep_layers
    assert_same(read_back(result), read_back(source))


@pytest.mark.parametrize("format", BARE)
@pytest.mark.parametrize("keep_layers", [False, True])
def test_blocks_of_both_coders(context, read_back, data_folder, format, keep_layers):
    source = data_folder / "conformance" / "ds0_hm_15_b8.j2k"
    result = recode(context, source, format=format, keep_layers=keep_layers)
    with context.open(result) as image:
        structure = image.inspect()[1]
        assert not (structure.classic_blocks if format == Format.JHC else structure.ht_blocks)
    assert_same(read_back(result), read_back(source))


@pytest.mark.parametrize("format", BARE)
def test_comments_and_registration_are_kept(context, format):
    stream = Stream(TILED)
    stream.segments += segment(COM, b"\0\0\xff\0binary"), segment(CRG, pack(">6H", 0, 0, 32768, 6, 1, 65535))
    stream.parts[3].segments.append(segment(COM, b"\0\1of a tile"))
    markers = Markers(recode(context, bytes(stream), format=format, reduce=1, comment=b"added"))
    assert markers.main["COM"] == [b"\0\0\xff\0binary", b"\0\1added"]
    assert markers.main["CRG"] == [pack(">6H", 0, 0, 16384, 3, 0, 32767)]
    assert [part.segments.get("COM") for part in markers.parts] == [None] * 3 + [[b"\0\1of a tile"]]


def test_tile_parts_stay_in_their_order_unless_they_are_chosen(context):
    source = openjpeg.encode(TILED.planes, "-n 3 -t 32,32 -p RPCL -TP R")
    parts = sorted(Markers(source).parts, key=lambda part: part.index)
    whole = [
        SOT + pack(">HHIBB", 10, p.tile, p.length, p.index, p.count) + b"\xff\x93" + p.body for p in parts
    ]
    source = source[: source.index(SOT + b"\0\x0a")] + b"".join(whole) + EOC

    def layout(**options):
        result = recode(context, source, **{"format": Format.J2K, **options})
        return [(part.tile, part.index) for part in Markers(result).parts]

    assert recode(context, source, format=Format.J2K) == source
    assert layout(tile_part_lengths=Switch.ON, reduce=1) == [(t, r) for r in range(2) for t in range(4)]
    assert layout(progression=Progression.LRCP) == layout(format=Format.JHC) == [(t, 0) for t in range(4)]
    by_component = layout(progression=Progression.CPRL, tile_parts=Division.COMPONENT)
    assert by_component == [(t, c) for t in range(4) for c in range(3)]


@pytest.mark.parametrize("format", BARE)
def test_length_markers_are_kept_and_added_to_large_pictures(context, format):
    def lengths(source, **options):
        markers = Markers(recode(context, source, format=format, **options))
        return " ".join(name for name in ("TLM", "PLT") if name in markers.main | markers.parts[0].segments)

    for given in "", "TLM", "PLT", "TLM PLT":
        assert lengths(bytes(Stream(TILED, lengths=given))) == given
    blank = header(4097, levels=1) + tile_part(b"\0\0") + EOC
    assert lengths(blank) == "TLM PLT"
    assert lengths(blank, packet_lengths=Switch.OFF) == "TLM"
    assert lengths(blank, reduce=1) == ""


@pytest.mark.parametrize(
    ("options", "profiles"),
    [
        ({}, [1, 2, 4]),
        ({"layers": 1}, [1, 2, 4]),
        ({"packet_lengths": Switch.ON}, [1, 2]),  # a frame may outgrow its cap
        ({"tile_part_lengths": Switch.OFF}, [1, 2]),
        ({"progression": Progression.RPCL}, [1, 2]),
        ({"reduce": 1}, [2]),
        ({"format": Format.JHC}, []),
    ],
    ids=str,
)
def test_a_profile_is_kept_only_if_it_holds(context, options, profiles):
    tiled = encode(context, generate.picture((130, 20)), format=Format.J2K, tile=(128, 128))
    cinema = encode(
        context, generate.picture((64, 40), [Channel(12)] * 3), format=Format.J2K, preset=Preset.CINEMA_4K
    )
    sources = {1: tiled[:7] + b"\1" + tiled[8:], 2: tiled[:7] + b"\2" + tiled[8:], 4: cinema}
    for profile, source in sources.items():
        result = recode(context, source, **{"format": Format.J2K, **options})
        assert Markers(result).capabilities & ~0x4000 == (profile if profile in profiles else 0)


@pytest.mark.parametrize(
    ("origin", "width", "tile_width", "reduced_tiles"),
    [(0, 64, 16, 4), (0, 21, 11, 2), (0, 32, 11, 3), (15, 40, 16, 3), (1, 8, 1, 2), (0, 44, 11, None)],
)
def test_tiles_after_a_reduction(context, read_back, origin, width, tile_width, reduced_tiles):
    tiling = {"tile_size": (tile_width, 9), "tile_origin": (origin // tile_width * tile_width, 0)}
    source = bytes(Stream(generate.picture((width, 9), origin=(origin, 0), **tiling)))
    if not reduced_tiles:
        with refused(Status.ERROR_ARGUMENT, "tiles of 11x9 would differ in size"):
            recode(context, source, format=Format.JHC, reduce=1)
        return
    result = recode(context, source, format=Format.JHC, reduce=2)
    assert len(Markers(result).parts) == reduced_tiles
    assert_same(read_back(result), read_back(source, reduce=2))
