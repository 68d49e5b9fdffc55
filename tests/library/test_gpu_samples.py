"""A GPU gives exactly the CPU's samples and statuses."""

import random
from struct import pack

import numpy as np
import pytest

from . import generate, generate_options, large, openjpeg
from .api import Failure, Layout, Sample, Status, View
from .encoding import Format, Job
from .gpu import Backend, outcome, seeds
from .test_damage import NAMES, REFUSALS, attempt, small_files
from .test_surfaces import gather_rows
from .test_syntax import FEATURES
from .test_windows import random_region
from .writer import Channel, Coding, Stream, Style, boxes

# Both back ends run on the CPU here, and PoCL slowly.
MOST_WILD_SAMPLES = {Backend.CUDA: 1_000_000, Backend.OPENCL: 300_000}


def assert_windows_as_on_cpu(gpu, data, rng, count):
    with gpu.open(data) as image:
        for _ in range(count):
            options = {
                "region": random_region(rng, image),
                "reduce": rng.choice([0, rng.randint(0, image.info.levels)]),
                "layers": rng.randint(0, image.info.layers),
                "view": rng.choice([View.COMPONENTS, View.PICTURE]),
                "layout": rng.choice(list(Layout)),
            }
            if rng.random() < 0.3:
                options["components"] = rng.choices(range(image.info.component_count), k=rng.randint(1, 3))
            gpu.assert_as_on_cpu(data, **options)


@pytest.mark.manifest("conformance/manifest.tsv")
def test_conformance(rows, data_folder, gpu):
    view = View.RGB if rows[0]["reference_of"] == "rendered" else View.COMPONENTS
    path = data_folder / "conformance" / rows[0]["file"]
    assert gpu.assert_as_on_cpu(path, view=view, reduce=int(rows[0]["reduce"])).status == Status.OK


@pytest.mark.manifest("wild/manifest.tsv")
def test_wild(rows, data_folder, gpu):
    """A large picture gives a window at its centre."""
    path, options = data_folder / "wild" / rows[0]["file"], {}
    if rows[0]["expect"] != "part2":
        with gpu.open(path) as image:
            info = image.info
            if info.width * info.height * info.component_count > MOST_WILD_SAMPLES[gpu.backend]:
                width, height = min(info.width, 150), min(info.height, 130)
                options["region"] = (info.width - width) // 2, (info.height - height) // 2, width, height
    decoded = gpu.assert_as_on_cpu(path, **options)
    assert decoded.status == Status.OK or rows[0]["expect"] in ("part2", "truncated")


@pytest.mark.parametrize("feature", FEATURES)
def test_random_ht_files(gpu, feature):
    for seed in seeds(gpu, 15):
        data = bytes(generate.random_stream(f"gpu {feature} {seed}", **FEATURES[feature]))
        assert gpu.assert_as_on_cpu(data, view=View.COMPONENTS).status == Status.OK, seed
        assert_windows_as_on_cpu(gpu, data, random.Random(seed), 3)


@pytest.mark.parametrize("lossy", [False, True])
@pytest.mark.parametrize("format", [Format.JPH, Format.JP2])
def test_random_files_of_our_encoder(gpu, format, lossy):
    for seed in seeds(gpu, 60):
        rng = random.Random(f"gpu {format} {lossy} {seed}")
        source = generate_options.random_source(rng, range(1, 25) if lossy or seed % 4 == 0 else range(1, 32))
        options = generate_options.random_options(rng, source, format)
        if lossy:
            options["qstep"] = 2 ** rng.uniform(-14, -3)
        if seed % 4 == 0:
            options["region_of_interest"] = generate_options.random_region(rng, source.area[2:])
            options.pop("layers", None), options.pop("layer_ratios", None)
        data = Job(source, **options).encode(gpu)
        assert gpu.assert_as_on_cpu(data, view=View.COMPONENTS).status == Status.OK, seed
        assert_windows_as_on_cpu(gpu, data, rng, 2)


def test_every_classic_block_style(gpu):
    source = generate.picture((70, 37), [Channel(12)], "noise")
    for style in range(64):
        data = Job(source, format=Format.J2K, block_style=style, levels=1, layers=3).encode(gpu)
        for layers in 0, 1 + style % 2:
            assert gpu.assert_as_on_cpu(data, layers=layers).status == Status.OK, style


@pytest.mark.parametrize("format", [Format.JHC, Format.J2K])
def test_every_block_shape(gpu, format):
    for block in generate.BLOCKS:
        source = generate.picture((block[0] + 3, block[1] + 1), [Channel(10)])
        data = Job(source, format=format, block=block, levels=0).encode(gpu)
        assert gpu.assert_as_on_cpu(data).status == Status.OK, block


def test_refinement_in_extreme_block_shapes(gpu):
    for index, block in enumerate([(4, 4), (4, 1024), (1024, 4), (64, 64), (128, 32), (16, 256)]):
        source = generate.picture((block[0] + 3, block[1] + 1), [Channel(10)])
        data = bytes(Stream(source, Style(Coding(0, block, refined=True, causal=index % 2))))
        assert gpu.assert_as_on_cpu(data).status == Status.OK, block


@pytest.mark.parametrize("format", [Format.JHC, Format.J2K])
def test_extremes_of_every_depth(gpu, format):
    for bits in range(1, 32):
        source = generate.picture((37, 14), [Channel(bits, bits % 3 == 0)] * 3, "blocky", seed=bits)
        assert gpu.assert_as_on_cpu(Job(source, format=format, levels=3).encode(gpu)).status == Status.OK


@pytest.mark.parametrize("precision", [None, 10])
def test_smallest_sizes_and_tiles(gpu, precision):
    style = Style(Coding(levels=3, precision=precision))
    origins = (0, 0), (1, 0), (2, 1), (3, 7)
    pictures = [generate.picture((x + 1, y + 1), 1, "noise", o) for x, y in np.ndindex(4, 4) for o in origins]
    channels = [Channel()] * 3 + [Channel(step=(2, 3))]
    for size in (1, 1), (1, 16), (16, 1), (2, 3):
        pictures.append(
            generate.picture((7, 6), channels, "noise", (3, 5), tile_size=size, tile_origin=(3, 5))
        )
    corner = 2**32 - 41, 2**32 - 31
    pictures.append(
        generate.picture((40, 30), channels, origin=corner, tile_size=(27, 19), tile_origin=corner)
    )
    for picture in pictures:
        assert gpu.assert_as_on_cpu(bytes(Stream(picture, style)), view=View.COMPONENTS).status == Status.OK


def test_many_components_and_levels(gpu):
    for picture, levels in (generate.picture((3, 2), 300, "noise"), 1), (generate.picture((33, 21)), 32):
        assert gpu.assert_as_on_cpu(bytes(Stream(picture, Style(Coding(levels))))).status == Status.OK


@pytest.mark.parametrize("name", large.RECIPES)
def test_large_files_and_their_windows(gpu, name):
    data = large.large_file(name)
    assert gpu.assert_as_on_cpu(data, reduce=int(gpu.backend == Backend.OPENCL)).status == Status.OK
    assert_windows_as_on_cpu(gpu, data, random.Random(name), len(seeds(gpu, 6)))


def test_classic_files_with_origins_and_subsampling(gpu):
    for seed in seeds(gpu, 12):
        rng = random.Random(seed)
        steps = [(1, 1), *[rng.choice([(1, 1), (2, 1), (2, 2), (3, 4)])] * 2]
        planes = generate.picture((96, 84), [Channel(step=step) for step in steps], seed=seed).planes
        arguments = f"-n 4 -r 40,10,2 -mct 0 -M {rng.randrange(64)} -d {12 * (seed % 3)},36 -t 75,61"
        data = openjpeg.encode(planes, arguments + " -I" * (seed % 2), steps=steps)
        assert gpu.assert_as_on_cpu(data, ycbcr=True).status == Status.OK
        assert_windows_as_on_cpu(gpu, data, rng, 3)


def boxed(kind, bits):
    deep = Channel(bits)
    table = np.concatenate(generate.picture((11, 1), [deep] * 3, "noise").planes).T
    lab = pack(">6I4s", 100, 0, 255, 1 << bits - 1, 255, 1 << bits - 1, b"\0D50")
    channels, *header = {
        "gray": ([deep], boxes.colour(boxes.GRAY)),
        "gray and alpha": ([deep] * 2, boxes.colour(boxes.GRAY), boxes.definitions((0, 0, 1), (1, 1, 0))),
        "reordered": (
            [deep] * 3,
            boxes.colour(boxes.SRGB),
            boxes.definitions((0, 0, 3), (1, 0, 1), (2, 0, 2)),
        ),
        "upsampled": ([deep, Channel(bits, step=(2, 1)), Channel(5, step=(3, 2))], boxes.colour(boxes.SRGB)),
        "4:4:4": ([deep] * 3, boxes.colour(boxes.SYCC)),
        "4:2:0": ([deep, *[Channel(bits, step=(2, 2))] * 2], boxes.colour(boxes.SYCC)),
        "cmyk": ([deep] * 4, boxes.colour(boxes.CMYK)),
        "lab": ([deep] * 3, boxes.colour(boxes.LAB, lab)),
        "palette": (
            [Channel(4), deep],
            boxes.colour(boxes.SRGB),
            boxes.palette(table, [deep] * 3),
            boxes.mapping((0, 2), (0, 0), (0, 1), (1, None)),
        ),
    }[kind]
    picture = generate.picture((71, 23), channels, "noise", (3, 5), tile_size=(41, 17))
    return boxes.wrap(Stream(picture), *header, brand=b"jpx ")


@pytest.mark.parametrize("bits", [8, 16, 27])
@pytest.mark.parametrize(
    "kind", ["gray", "gray and alpha", "reordered", "upsampled", "4:4:4", "4:2:0", "cmyk", "lab", "palette"]
)
def test_views(gpu, kind, bits):
    data = boxed(kind, bits)
    assert gpu.assert_as_on_cpu(data).status == Status.OK
    for view in View:
        gpu.assert_as_on_cpu(data, view=view)
        gpu.assert_as_on_cpu(data, view=view, region=(6, 3, 50, 14), reduce=1, layout=Layout.PLANAR)
    gpu.assert_as_on_cpu(data, view=View.RGBA, components=[3, 1], sample=Sample.I32)


@pytest.mark.parametrize("layout", Layout)
@pytest.mark.parametrize("name", ["ht gray tiles", "classic lossy tiles", "4:2:0"])
def test_rows(gpu, name, layout):
    data = boxed(name, 8) if name == "4:2:0" else large.large_file(name)
    window = (3, 2, 37, 20) if name == "4:2:0" else (203, 101, 67, 411)
    with gpu.open(data) as image:
        for options in {"view": View.COMPONENTS, "region": window}, {"view": View.RGBA, "reduce": 2}:
            expected = image.decode(**options)
            report, planes = gather_rows(image, layout, backend=gpu.backend, **options)
            assert report.status == Status.OK
            assert all(map(np.array_equal, planes, expected.planes)) and len(planes) == len(expected.planes)
        stopped = outcome(image.decode_rows, lambda _: True, backend=gpu.backend, region=window)
        assert isinstance(stopped, Failure) and stopped.status == Status.ERROR_CANCELLED


@pytest.mark.parametrize("name", NAMES)
def test_cut_files(gpu, name):
    data = small_files()[name]
    for share in seeds(gpu, 30):
        cut = data[: (len(data) - 3) * (share + 1) // len(seeds(gpu, 30))]
        assert gpu.assert_as_on_cpu(cut).status in (Status.PARTIAL, *REFUSALS)
        assert attempt(gpu, cut, strict=True, backend=gpu.backend) in REFUSALS


@pytest.mark.parametrize("name", NAMES)
def test_damaged_bytes_give_the_status_of_the_cpu(gpu, name):
    """The samples may differ, but stay in their range."""
    rng, statuses = random.Random(name), set()
    for trial in seeds(gpu, 150):
        data = bytearray(small_files()[name])
        for _ in range(rng.choice([1, 2, 10])):
            place = rng.randrange(rng.choice([200, len(data), len(data)]))
            data[place] = rng.choice([0, 0xFF, rng.randrange(256), data[place] ^ 1 << rng.randrange(8)])
        options = rng.choice([{}, {"view": View.COMPONENTS}, {"reduce": 1}, {"region": (9, 5, 7, 11)}])
        status = attempt(gpu, data, backend=gpu.backend, **options)
        assert status == attempt(gpu, data, **options), trial
        statuses.add(status)
    assert Status.PARTIAL in statuses


@pytest.mark.parametrize(("top", "refined"), [(0, True), (1, False)])
def test_damage_that_shows_only_below_a_window(gpu, top, refined):
    """The window is the first rows of an HT block of a kind that the plan does not shorten."""
    picture = generate.picture((16, 16), content="noise", origin=(0, top))
    whole = bytes(Stream(picture, Style(Coding(0, (32, 32), refined=refined))))
    statuses = set()
    for place in range(len(whole) - 120, len(whole) - 2, 3):
        data = bytearray(whole)
        data[place] = 0xFF * (place % 2)
        status = attempt(gpu, data, region=(0, 0, 16, 2))
        assert attempt(gpu, data, region=(0, 0, 16, 2), backend=gpu.backend) == status, place
        statuses.add(status)
    assert Status.PARTIAL in statuses


def test_upsampling_to_more_columns_than_a_kernel_counts(gpu):
    """Its one subsampled plane is small enough for any buffer."""
    picture = generate.picture((255, 1), [Channel(), Channel(step=(255, 1))])
    header = boxes.colour(boxes.GRAY), boxes.definitions((0, 0, 1), (1, 1, 0))
    data = bytearray(boxes.wrap(Stream(picture, Style(Coding(0))), *header))
    size_at = data.index(b"\xff\x4f\xff\x51") + 8
    for place in size_at, size_at + 16:  # the widths of the picture and of its tile
        data[place : place + 4] = pack(">I", 2**31 + 255)
    with gpu.open(bytes(data)) as image:
        failure = outcome(image.decode_rows, lambda _: True, backend=gpu.backend, components=[1])
    assert failure.status == Status.ERROR_LIMIT and "columns" in failure.message
