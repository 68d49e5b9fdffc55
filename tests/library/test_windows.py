"""Any window is exactly the crop of the whole picture."""

import random

import pytest

from . import generate, large, openjpeg
from .api import Status, View
from .checks import assert_exact, assert_near, assert_same, crop, refused
from .writer import Channel, Coding, Stream, Style


def random_span(rng, size, tile_edges):
    """Often at a tile's edge or just beside it, and often very short."""
    near_edges = [edge + rng.randint(-2, 2) for edge in tile_edges]
    start = min(max(rng.choice([rng.randrange(size), rng.choice(near_edges)]), 0), size - 1)
    end = rng.choice([start + rng.randint(1, 4), rng.randint(start + 1, size), rng.choice(near_edges)])
    return start, min(max(end, start + 1), size) - start


def random_region(rng, image):
    info = image.info
    x, y, width, height = tile = image.tile_region(rng.randrange(info.tiles_across * info.tiles_down))
    if rng.random() < 0.15:
        return tile
    x, width = random_span(rng, info.width, [x, x + width])
    y, height = random_span(rng, info.height, [y, y + height])
    return x, y, width, height


def check_windows(contexts, data, levels, seed, count):
    rng, images = random.Random(seed), [context.open(data) for context in contexts]
    info = images[0].info
    origin = info.origin_x, info.origin_y
    for reduce in 0, rng.randint(0, levels), rng.randint(0, levels):
        options = {"reduce": reduce, "layers": rng.randint(0, info.layers)}
        options["view"] = rng.choice([View.COMPONENTS, View.PICTURE])
        if any(side >> reduce < 4 for side in (info.width, info.height)):
            continue
        with contexts[-2].open(data) as image:
            whole = image.decode(**options).planes
            steps = [(channel.step_x, channel.step_y) for channel in image.channels(**options)]
        for _ in range(count):
            window = {"region": random_region(rng, images[0]), **options}
            expected = crop(whole, steps, origin, window["region"], reduce)
            if rng.random() < 0.4:
                window["components"] = rng.sample(range(len(whole)), rng.randint(1, len(whole)))
                expected = [expected[index] for index in window["components"]]
            # Both a fresh image and one that remembers earlier windows.
            image = rng.choice([rng.choice(images), rng.choice(contexts).open(data)])
            if any(plane.size for plane in expected):
                decoded = image.decode(**window)
                assert (decoded.status, decoded.warnings) == (Status.OK, 0), window
                assert_same(decoded.planes, expected, window)
            else:
                with refused(Status.ERROR_ARGUMENT, "nothing"):
                    image.decode(**window)


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("precision", [None, 10])
def test_windows_of_random_ht_files(contexts, precision, seed):
    size = (200, 30) if seed % 3 == 0 else (30, 300) if seed % 3 == 1 else (90, 80)
    coding = {"levels": range(1, 5), "precision": precision, "sets": 1 + seed % 2}
    stream = generate.random_stream(f"windows {seed}", size, (8, 8, 12, 16, 24), **coding)
    check_windows(contexts, bytes(stream), stream.levels, seed, 12)


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("wavelet", ["", "-I"])
def test_windows_of_random_classic_files(contexts, wavelet, seed):
    rng = random.Random(seed)
    steps = [(1, 1), *rng.choice([[], [(1, 1)], [(2, 1)], [(2, 2)], [(3, 4)]]) * 2]
    planes = generate.picture((180, 156), [Channel(step=step) for step in steps], seed=seed).planes
    arguments = [
        f"{wavelet} -n 4 -r 40,10,2 -mct {int(steps == [(1, 1)] * 3)} -M {rng.randrange(64)}",
        f"-d {12 * rng.randrange(3)},{12 * rng.randrange(3)} -p {rng.choice(generate.PROGRESSIONS)}",
        rng.choice(["", "-t 75,61", "-t 128,128 -TP R"]),
        rng.choice(["", "-b 8,8", "-b 32,16 -c [64,32]"]),
        rng.choice(["", "-TLM -PLT"]),
    ]
    check_windows(contexts, openjpeg.encode(planes, " ".join(arguments), steps=steps), 3, seed, 12)


@pytest.mark.parametrize("name", large.RECIPES)
def test_windows_of_large_files(contexts, decode, name):
    data = large.large_file(name)
    assert_near(decode(data).planes, openjpeg.decode(data), ("lossy" in name) * (1 + openjpeg.allowance(8)))
    check_windows(contexts, data, 5, name, 15)


@pytest.fixture(scope="module")
def tiled():
    picture = generate.picture((50, 40), 2, origin=(9, 6), tile_size=(16, 20), tile_origin=(3, 1))
    return Stream(picture, Style(Coding(3), {1: Coding(2)}, parts=2), {5: Style(Coding(1))}, shuffle=True)


def test_tiles_in_any_order_any_number_of_times(context, tiled):
    picture = tiled.picture
    with context.open(bytes(tiled)) as image:
        for index in random.Random(1).choices(range(len(picture.tiles)), k=50):
            x0, y0, x1, y1 = picture.tiles[index]
            region = image.tile_region(index)
            assert region == (x0 - 9, y0 - 6, x1 - x0, y1 - y0)
            assert_exact(image.decode(region=region), crop(picture.planes, [(1, 1)] * 2, (9, 6), region))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"reduce": 4}, r"\b2\b"),
        ({"reduce": 2**32 - 1}, r"\b2\b"),
        ({"reduce": 2}, r"\b1\b"),  # one tile has fewer levels than the main header says
        ({"region": (0, 0, 1, 1), "reduce": 1}, "nothing"),
        ({"region": (1, 0, 50, 40)}, "50"),
        ({"region": (0, 40, 1, 1)}, "40"),
        ({"region": (2**32 - 1, 0, 2, 1)}, "50"),
        ({"region": (3, 3, 0, 5)}, "region"),
        ({"components": [2]}, r"\b2\b"),
        ({"view": 5}, "view"),
    ],
    ids=str,
)
def test_impossible_requests_name_the_limit(context, tiled, options, cause):
    with context.open(bytes(tiled)) as image:
        with refused(Status.ERROR_ARGUMENT, cause):
            image.decode(**options)
        assert_exact(image.decode(), tiled.picture.planes)


def test_tile_beyond_the_last(context, tiled):
    with refused(Status.ERROR_ARGUMENT, "12"):
        context.open(bytes(tiled)).tile_region(12)


def test_a_component_may_be_chosen_twice(decode, tiled):
    assert_exact(decode(bytes(tiled), components=[1, 0, 1]), [tiled.picture.planes[i] for i in (1, 0, 1)])


@pytest.mark.parametrize("name", ["classic", "ht"])
def test_a_window_decodes_few_blocks(new_context, name):
    context = new_context(profile=True)

    def blocks(**options):
        context.decode(large.large_file(name), **options)
        return context.take_profile()["block_count"]

    whole = blocks()
    assert 0 < blocks(region=(20, 20, 8, 8)) <= 3 * (1 + 3 * 5) < whole / 4
    assert blocks(reduce=1) < whole / 2
