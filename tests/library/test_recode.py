"""Random files through the recoder, which must change no sample."""

import random

import pytest

from . import generate
from .api import Coder, Failure, Status, View
from .checks import assert_same
from .encoding import BARE, Division, Format, Progression, Switch, is_ht
from .generate_options import OUTERMOST, random_job
from .markers import Markers
from .recoding import recode

HT_KINDS = [
    {},
    {"refined": True},
    {"refined": True, "precision": 12, "depths": range(1, 17)},
    {"placeholders": True, "sets": 3, "refined": True, "layers": 5},
    {"placeholders": True, "sets": 2, "precision": 10, "depths": range(1, 17)},
    {"roi": True, "refined": True, "depths": range(1, 13)},
]


def written_file(seed):
    """From the tests' own writer, with its most layers and fewest levels."""
    stream = generate.random_stream(seed, **HT_KINDS[seed % len(HT_KINDS)])
    return bytes(stream), max(tile.style.layers for tile in stream.tiles), stream.levels


def encoded_file(context, seed):
    job, _ = random_job(context, seed)
    data = job.encode(context)
    markers = Markers(data)
    return data, markers.layers, markers.levels


@pytest.fixture(scope="module")
def random_file(context):
    return lambda seed: encoded_file(context, seed // 2) if seed % 2 else written_file(seed // 2)


@pytest.fixture(scope="module")
def components(context):
    return lambda data, **options: context.decode(data, view=View.COMPONENTS, **options).planes


def coder_of(context, data):
    with context.open(data) as image:
        _, structure = image.inspect()
        assert not (structure.classic_blocks if image.info.coder == Coder.HT else structure.ht_blocks)
        return image.info.coder


def reductions(components, data, levels):
    """Those that leave any samples."""
    for reduce in range(min(levels, 6) + 1):
        try:
            yield reduce, components(data, reduce=reduce)
        except Failure as failure:
            assert "shrinks to nothing" in failure.message


@pytest.mark.parametrize("seed", range(120))
def test_there_and_back_changes_no_sample(contexts, context, random_file, components, read_back, seed):
    source, _, levels = random_file(seed)
    formats = [Format.J2K, Format.JHC] if coder_of(context, source) == Coder.HT else [Format.JHC, Format.J2K]
    there = recode(context, source, format=formats[0])
    back = recode(context, there, format=formats[1])
    for data, format in zip((there, back), formats, strict=True):
        assert coder_of(context, data) == (Coder.HT if is_ht(format) else Coder.CLASSIC)
        assert Markers(data).layers == 1
    for reduce, expected in reductions(components, source, levels):
        assert_same(read_back(there, reduce=reduce), expected)
        assert_same(read_back(back, reduce=reduce), expected)
    for other in contexts[:-1]:
        assert recode(other, source, format=formats[0]) == there, other
        assert recode(other, there, format=formats[1]) == back, other


@pytest.mark.parametrize("seed", range(200, 300))
def test_kept_layers_come_back(context, random_file, components, read_back, seed):
    source, layers, _ = random_file(seed)
    if coder_of(context, source) == Coder.HT:
        source, whole = recode(context, source, format=Format.J2K, keep_layers=True), components(source)
        assert_same(read_back(source), whole)
    there = recode(context, source, format=Format.JHC, keep_layers=True)
    back = recode(context, there, format=Format.J2K, keep_layers=True)
    assert Markers(there).layers == Markers(back).layers == Markers(source).layers
    assert_same(read_back(there), components(source))
    for count in range(1, layers + 1):
        assert_same(read_back(back, layers=count), components(source, layers=count), f"{count} layers")


def random_recoding(rng, layers, levels):
    progression = rng.choice(list(Progression))
    choices = {
        "layers": rng.randint(1, layers + 1),
        "reduce": rng.randint(0, min(levels, 4)),
        "keep_layers": True,
        "progression": progression,
        "tile_part_lengths": rng.choice(list(Switch)),
        "packet_lengths": rng.choice(list(Switch)),
        "start_of_packet_markers": True,
        "end_of_header_markers": True,
        "drop_packet_markers": True,
    }
    options = {name: value for name, value in choices.items() if rng.random() < 0.4}
    if "progression" in options and rng.random() < 0.5:
        options["tile_parts"] = Division(OUTERMOST[progression])
    return {"format": rng.choice(BARE), **options}


@pytest.mark.parametrize("seed", range(300, 540))
def test_any_options_give_what_decoding_would(context, random_file, components, read_back, seed):
    source, layers, levels = random_file(seed)
    options = random_recoding(random.Random(seed), layers, levels)
    window = {name: options.get(name, 0) for name in ("reduce", "layers")}
    try:
        result = recode(context, source, **options)
    except Failure as failure:
        assert failure.status == Status.ERROR_ARGUMENT and window["reduce"]
        assert "would differ in size" in failure.message or "shrinks to nothing" in failure.message
        result = recode(context, source, **{**options, "reduce": 0})
        window["reduce"] = 0
    assert_same(read_back(result), components(source, **window), options)

    markers = Markers(result)
    assert markers.progression == options.get("progression", markers.progression)
    has_lengths = {"tile_part_lengths": "TLM" in markers.main}
    if any(part.body for part in markers.parts):
        has_lengths["packet_lengths"] = any("PLT" in part.segments for part in markers.parts)
    for name, present in has_lengths.items():
        assert not options.get(name) or present == (options[name] == Switch.ON)
    for name, present in (
        ("start_of_packet_markers", markers.start_markers),
        ("end_of_header_markers", markers.end_markers),
    ):
        if name in options or "drop_packet_markers" in options:
            assert present == (name in options)
    if coder_of(context, source) == coder_of(context, result):
        for count in range(1, window["layers"] or layers):
            expected = components(source, reduce=window["reduce"], layers=count)
            assert_same(read_back(result, layers=count), expected, f"{count} layers")
