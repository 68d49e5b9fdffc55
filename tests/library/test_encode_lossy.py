"""Steps, qualities, PSNR targets, caps, layers and regions of interest do what they say."""

import math
import random
from itertools import pairwise

import pytest

from . import generate, large, openjpeg, openjph
from .api import Status
from .checks import assert_near, assert_same, psnr, refused
from .encoding import BARE, Division, Format, Switch, encode, is_ht
from .generate_options import openjpeg_reads, random_loss, random_options, random_region, random_source
from .markers import Markers
from .writer import Channel

NATURAL = "photo_kodim05", "photo_kodim23", "pathology_he", "document_page_gray", "ct_chest_16bit"


def rises(values):
    return all(a < b for a, b in pairwise(values))


@pytest.fixture
def measure(context, read_back):
    """The size and the PSNR of a file."""

    def encode_and_compare(source, **options):
        data = encode(context, source, **options)
        return len(data), psnr(read_back(data), source)

    return encode_and_compare


@pytest.mark.parametrize("seed", range(150))
def test_openjpeg_sees_the_same_picture(context, read_back, seed):
    rng = random.Random(seed)
    source = random_source(rng, range(1, 17))
    options = random_options(rng, source, levels=range(7)) | random_loss(rng)
    data = encode(context, source, **options)
    assert not Markers(data).reversible
    planes = read_back(data)
    if openjpeg_reads(source, options):
        bits = max(channel.bits for channel in source.channels)
        assert_near(planes, openjpeg.decode(data), 1 + openjpeg.allowance(bits), options)


@pytest.mark.parametrize("seed", range(150))
def test_the_step_bounds_the_error(measure, seed):
    rng = random.Random(seed)
    source = random_source(rng, rng.choice([range(1, 17), range(1, 32)]))
    qstep = 2 ** rng.uniform(-18, -4)
    _, found = measure(source, qstep=qstep, **random_options(rng, source))
    # No coefficient is off by more than a step. The colour transform, the picture's edges and rounding to
    # whole samples can each double that.
    assert 10 ** (-found / 20) <= 8 * qstep


@pytest.mark.parametrize("levels", [0, 1, 5, 8])
@pytest.mark.parametrize("qstep", [0.1, 0.02, 0.003])
def test_qstep_is_that_of_openjph(context, read_back, qstep, levels):
    source = generate.picture((300, 280), 3)
    theirs = large.encode_ht(source.planes, f"-qstep {qstep} -num_decomps {levels}")
    for format in BARE:
        steps = Markers(encode(context, source, format=format, qstep=qstep, levels=levels)).steps
        assert steps == pytest.approx(Markers(theirs).steps, rel=2**-11)  # one unit of the mantissa
    ours = encode(context, source, format=Format.JHC, qstep=qstep, levels=levels)
    assert len(ours) <= 1.005 * len(theirs)
    assert_near(openjph.decode(ours, source), read_back(ours), 1)


@pytest.mark.parametrize("format", BARE)
@pytest.mark.parametrize(
    ("option", "values"),
    [
        ("quality", [1, 5, 20, 40, 49, 50, 51, 64, 66, 75, 85, 90, 96, 98, 100]),
        ("qstep", [0.5, 0.2, 0.1, 0.05, 0.03, 0.02, 0.01, 0.005]),
        ("bpp", [0.05, 0.1, 0.25, 0.5, 1, 2, 4]),
    ],
    ids=["quality", "qstep", "bpp"],
)
def test_more_costs_more_and_looks_better(measure, natural, format, option, values):
    source = natural("photo_kodim05", 256)
    sizes, qualities = zip(*(measure(source, format=format, **{option: v}) for v in values), strict=True)
    assert rises(sizes) and rises(qualities)


@pytest.mark.parametrize("format", BARE)
@pytest.mark.parametrize("name", NATURAL)
def test_psnr_lands_on_its_target(measure, natural, format, name):
    source = natural(name, 512)
    targets = [45, 55, 65, 80] if source.channels[0].bits == 16 else [25, 30, 35, 40, 45, 50]
    found = [measure(source, format=format, psnr=target)[1] for target in targets]
    assert found == pytest.approx(targets, abs=0.3)


@pytest.mark.parametrize("format", BARE)
@pytest.mark.parametrize(
    ("channels", "options"),
    [
        ([Channel(), *[Channel(step=(2, 2))] * 2], {}),
        ([Channel(8), Channel(12, signed=True), Channel(16)], {}),
        ([Channel(28)], {}),
        ([Channel()] * 3, {"tile": (100, 90)}),
        ([Channel()] * 4, {"levels": 0}),
    ],
    ids=["subsampled", "mixed depths", "deep", "tiles", "no levels"],
)
def test_psnr_counts_every_channel(measure, format, channels, options):
    source = generate.picture((300, 260), channels)
    assert measure(source, format=format, psnr=40, **options)[1] == pytest.approx(40, abs=0.3)


@pytest.mark.parametrize("seed", range(120))
def test_a_cap_holds_from_the_impossible_to_the_roomy(context, read_back, seed):
    rng = random.Random(seed)
    source = random_source(rng, rng.choice([range(1, 17), range(1, 32)]))
    options = random_options(rng, source)
    options.pop("layer_ratios", None)
    empty = generate.picture(source.area[2:], source.channels)
    for plane, channel in zip(empty.planes, source.channels, strict=True):
        plane[:] = channel.middle
    headers, lossless = (
        len(encode(context, empty, qstep=1, **options)),
        len(encode(context, source, **options)),
    )
    for cap in 1, headers // 2, headers - 1:
        with refused(Status.ERROR_ARGUMENT, "bytes"):
            encode(context, source, size=cap, **options)
    for room in 0, 1, rng.randint(2, 60), rng.randint(1, lossless), 4 * lossless, 1 << 40:
        data = encode(context, source, size=headers + room, **options)
        assert len(data) <= headers + room
        read_back(data)


@pytest.mark.parametrize("format", BARE)
@pytest.mark.parametrize("bits", [8, 16])
def test_a_roomy_cap_gives_a_faithful_picture(context, read_back, format, bits):
    source = generate.picture((90, 70), [Channel(bits)] * 3, "noise")
    assert_near(read_back(encode(context, source, format=format, size=1 << 30)), source.planes, 1)


@pytest.mark.parametrize("format", list(Format))
@pytest.mark.parametrize("name", NATURAL)
def test_natural_pictures_fill_the_cap(context, natural, format, name):
    source = natural(name, 512)
    raw = (
        sum(plane.size * channel.bits for plane, channel in zip(source.planes, source.channels, strict=True))
        / 8
    )
    about = {"metadata": [(b"xml ", b"<a/>" * 200)]}
    for cap, option in [
        (raw / 6, {"ratio": 6}),
        (raw / 17.5, {"ratio": 17.5, "tile": (200, 200), "packet_lengths": Switch.ON}),
        (source.planes[0].size * 0.4 / 8, {"bpp": 0.4}),
        (5000, {"size": 5000}),
        (20000, {"size": 20000, "block": (32, 32), "layers": 1 if is_ht(format) else 4}),
    ]:
        assert 0.99 * cap <= len(encode(context, source, about, format=format, **option)) <= cap, option


@pytest.mark.parametrize(
    ("format", "name", "side", "arguments"),
    [
        (Format.JHC, "photo_2k_truck", None, "-qstep 0.02"),
        (Format.JHC, "pathology_he", None, "-qstep 0.02"),
        (Format.JHC, "pathology_he", 256, "-qstep 0.02"),
        (Format.J2K, "photo_2k_truck", None, "-I -r 16"),
        (Format.J2K, "pathology_he", None, "-I -r 10"),
        (Format.J2K, "pathology_he", 256, "-I -r 10"),
    ],
)
def test_as_good_as_the_peer_at_its_size(measure, read_back, natural, format, name, side, arguments):
    source = natural(name, side)
    theirs = (large.encode_ht if format == Format.JHC else openjpeg.encode)(source.planes, arguments)
    size, quality = measure(source, format=format, size=len(theirs))
    assert 0.99 * len(theirs) <= size <= len(theirs)
    assert quality >= psnr(read_back(theirs), source) - 0.15


def layer_ends(data):
    """With a tile-part for each layer, the size of the file that would end with each."""
    lengths = [part.length for part in Markers(data).parts]
    return [len(data) - sum(lengths[i + 1 :]) for i in range(len(lengths))]


@pytest.mark.parametrize("loss", [{}, {"qstep": 0.01}, {"quality": 90}, {"psnr": 42}, {"ratio": 6}], ids=str)
@pytest.mark.parametrize("ratios", [(), (150, 70, 30, 12)], ids=["doubling", "ratios"])
def test_each_layer_improves_the_picture(context, read_back, natural, loss, ratios):
    source = natural("photo_kodim05", 384)
    options = {"layers": 5, "layer_ratios": ratios, "tile_parts": Division.LAYER, **loss}
    data = encode(context, source, format=Format.J2K, **options)
    pictures = [read_back(data, layers=count) for count in range(1, 6)]
    assert rises([psnr(planes, source) for planes in pictures])
    assert_near(openjpeg.decode(data, layers=2), pictures[1], 1 if loss else 0)
    ends = layer_ends(data)
    if ratios:
        filled = [end * ratio / (3 * 384**2) for end, ratio in zip(ends[:-1], ratios, strict=True)]
        assert all(0.97 <= share <= 1 for share in filled), filled
    else:
        assert [later / earlier for earlier, later in pairwise(ends)] == pytest.approx([2] * 4, abs=0.1)


@pytest.mark.parametrize("loss", [{}, {"qstep": 0.005}], ids=str)
def test_the_region_of_interest_comes_first(context, read_back, loss):
    source, window = generate.picture((256, 256), 3, "noise"), (slice(100, 140), slice(60, 120))
    options = {"format": Format.J2K, "region_of_interest": (60, 100, 60, 40), "layers": 2, **loss}
    data = encode(context, source, layer_ratios=[4], **options)
    first, whole = read_back(data, layers=1), read_back(data)
    assert_same([plane[window] for plane in first], [plane[window] for plane in whole])
    assert psnr(first, source) < 20 < 45 < psnr(whole, source)


@pytest.mark.parametrize("seed", range(40))
def test_the_region_of_interest_only_changes_the_order(context, read_back, seed):
    rng = random.Random(seed)
    source = random_source(rng, range(1, 17))
    options = {**random_options(rng, source), "qstep": 2 ** rng.uniform(-10, -3)}
    data = encode(context, source, region_of_interest=random_region(rng, source.area[2:]), **options)
    assert_same(read_back(data), read_back(encode(context, source, **options)), options)


def test_a_cap_is_spent_on_the_region_of_interest(context, read_back):
    source, window = generate.picture((256, 256), 1, "noise"), (slice(100, 140), slice(60, 120))
    data = encode(context, source, format=Format.J2K, region_of_interest=(60, 100, 60, 40), ratio=6)
    planes = read_back(data)
    assert len(data) <= 256**2 / 6
    assert psnr(planes, source) < 20 < 45 < psnr(planes, source, window)


def test_what_the_region_of_interest_leaves_goes_to_the_rest(measure, natural):
    """A deep block at its edge has passes whose distortions are further apart than a double resolves."""
    source = natural("ct_chest_16bit")
    _, plain = measure(source, format=Format.J2K, ratio=4)
    _, with_region = measure(source, format=Format.J2K, ratio=4, region_of_interest=(100, 100, 99, 99))
    assert with_region > plain - 6


@pytest.mark.parametrize("reversible", [False, True])
@pytest.mark.parametrize("last", [0, 46])
def test_each_layer_meets_its_psnr(context, reversible, last):
    source, targets = generate.picture((200, 160), 3), [28, 34, 40]
    options = {"layers": 4, "layer_psnrs": targets, "psnr": last, "reversible": reversible}
    data = encode(context, source, format=Format.J2K, **options)
    assert Markers(data).reversible == (reversible or not last)
    for layers, target in enumerate([*targets, last or math.inf], 1):
        assert target <= psnr(context.decode(data, layers=layers).planes, source) <= target + 0.5


def test_the_reversible_wavelet_meets_a_cap(measure):
    source = generate.picture((200, 160), 3)
    size, quality = measure(source, format=Format.J2K, size=9000, reversible=True)
    assert 8900 <= size <= 9000
    assert quality > measure(source, format=Format.J2K, size=9000)[1] - 1.5
    assert measure(source, format=Format.J2K, size=10**6, reversible=True)[1] == math.inf


def test_a_cap_below_the_headers_rises_on_request(context):
    data = encode(context, generate.picture(), format=Format.J2K, size=1, least_data=200)
    assert 150 < len(Markers(data).parts[0].body) < 220
