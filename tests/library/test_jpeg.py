"""JPEG through the same calls: samples, windows, views, surfaces and batches."""

import random

import imagecodecs
import numpy as np
import pytest

from . import jpeg
from .api import CANARY, Batch, Buffer, Failure, Layout, Sample, Status, View
from .checks import assert_exact, assert_near, assert_same, crop, refused
from .gpu import Backend, planar_bytes
from .jpeg import cjpeg, djpeg, planes_of
from .test_batches import thumbnail

SAMPLINGS = ["1x1", "2x1", "1x2", "2x2", "4x1", "4x2", "2x4", "3x2", "2x2,2x1,1x2", "1x1,2x2,1x1"]
KINDS = [f"-sample {sampling}" for sampling in SAMPLINGS] + [
    "-progressive",
    "-progressive -sample 2x1",
    "-arithmetic",
    "-arithmetic -progressive",
    "-restart 3B",
    "-grayscale",
    "-grayscale -sample 2x2",
    "-rgb",
]
VIEW_FILES = {
    "ycbcr": lambda: cjpeg(),
    "ycbcr444": lambda: cjpeg("-sample 1x1"),
    "rgb": lambda: cjpeg("-rgb"),
    "gray": lambda: cjpeg("-grayscale"),
    "ycck": lambda: jpeg.adobe_cmyk(jpeg.picture(channels=4), "YCCK"),
}


def streamed(image, **options):
    bands = []
    image.decode_rows(bands.append, **options)
    planes = []
    for plane in zip(*bands, strict=True):
        assert [first for first, _ in plane] == list(np.cumsum([0] + [len(rows) for _, rows in plane])[:-1])
        planes.append(np.concatenate([rows for _, rows in plane if len(rows)]))
    count = image.shape(**{k: v for k, v in options.items() if k not in ("sample", "layout")}).channel_count
    return planes if len(planes) == count else planes_of(planes[0].reshape(len(planes[0]), -1, count))


def check_regions(image, count, reductions=4):
    width, height, rng = image.info.width, image.info.height, random.Random(1)
    for reduce in range(reductions):
        for view in View.PICTURE, View.COMPONENTS:
            whole = image.decode(view=view, reduce=reduce).planes
            steps = [(channel.step_x, channel.step_y) for channel in image.channels(view=view)]
            for _ in range(count):
                x, y = rng.randrange(width), rng.randrange(height)
                widths = 1, 9, rng.randrange(width) + 1, width
                region = x, y, min(rng.choice(widths), width - x), rng.randrange(height - y) + 1
                expected = crop(whole, steps, (0, 0), region, reduce)
                if any(plane.size for plane in expected):
                    found = image.decode(view=view, reduce=reduce, region=region)
                    assert_same(found.planes, expected, (view, reduce, region))


@pytest.mark.parametrize("kind", KINDS)
def test_the_picture_is_libjpeg_s_at_every_reduction(context, kind):
    for data in cjpeg(kind), cjpeg(kind, 1, 1):
        for reduce in range(4):
            assert_exact(
                context.decode(data, reduce=reduce, strict=True), djpeg(data, f"-scale 1/{1 << reduce}")
            )


@pytest.mark.parametrize("kind", KINDS)
def test_a_region_is_the_crop_of_the_whole(context, kind):
    with context.open(cjpeg(kind, 211, 141)) as image:
        check_regions(image, 25)


@pytest.mark.parametrize("sampling", ["1x1", "2x2"])
def test_a_region_of_smoothed_blocks_is_the_crop_too(context, sampling):
    data = cjpeg(f"-progressive -sample {sampling}", 211, 141)
    with context.open(data[: jpeg.scan_offsets(data)[1]] + jpeg.EOI) as image:
        check_regions(image, 25)


@pytest.mark.parametrize("size", [(96, 64), (83, 61)])
@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_components_are_the_stored_planes(context, sampling, size):
    """Without colour conversion or smooth upsampling, libjpeg repeats them."""
    data = cjpeg(f"-rgb -sample {sampling}", *size)
    with context.open(data) as image:
        steps = [(channel.step_x, channel.step_y) for channel in image.channels(view=View.COMPONENTS)]
        planes = [plane[::y, ::x] for plane, (x, y) in zip(djpeg(data, "-nosmooth"), steps, strict=True)]
        for layout in Layout:
            assert_exact(image.decode(view=View.COMPONENTS, layout=layout), planes)
        assert_same(streamed(image, view=View.COMPONENTS, layout=Layout.PLANAR), planes)
        for reduce in (1, 2, 3) if size == (96, 64) else ():
            means = [
                plane.reshape(-1, y, plane.shape[1] // x, x).mean(axis=(1, 3))
                for plane, (x, y) in zip(djpeg(data, f"-nosmooth -scale 1/{1 << reduce}"), steps, strict=True)
            ]
            assert_near(image.decode(view=View.COMPONENTS, reduce=reduce).planes, means, 0.5, reduce)


def expected_views(name, data, picture):
    colours = np.array(picture, np.float64)
    if name == "ycck":
        colours = np.rint((255 - colours[:3]) * (255 - colours[3]) / 255)
    rgb = list(colours) * (3 // len(colours))
    gray = (
        djpeg(data, "-grayscale")
        if name.startswith("ycbcr")
        else [np.dot(np.dstack(rgb), [0.299, 0.587, 0.114])]
    )
    return {View.GRAY: gray, View.RGB: rgb, View.RGBA: [*rgb, np.full_like(rgb[0], 255)]}


@pytest.mark.parametrize("name", VIEW_FILES)
def test_views(context, name):
    data = VIEW_FILES[name]()
    for view, expected in expected_views(name, data, context.decode(data).planes).items():
        assert_near(context.decode(data, view=view).planes, expected, 0.5001, view)


@pytest.mark.parametrize("view", View)
@pytest.mark.parametrize("name", VIEW_FILES)
def test_every_selection_type_and_layout_has_the_same_samples(contexts, name, view):
    data = VIEW_FILES[name]()
    whole = contexts[0].decode(data, view=view).planes
    selections = [None, [0], [1], [3], [2, 1, 0], [2, 1, 0, 3], [0, 0, 0], [0, 1], [2, 0, 1, 1, 2]]
    for index, chosen in enumerate(c for c in selections if max(c or [0]) < len(whole)):
        expected = [whole[i] for i in chosen] if chosen else whole
        for context in contexts if not chosen else [contexts[index % len(contexts)]]:
            with context.open(data) as image:
                for sample in Sample.U8, Sample.U16, Sample.I16, Sample.I32:
                    for layout in Layout:
                        options = {"sample": sample, "layout": layout, "view": view, "components": chosen}
                        assert_same(image.decode(**options).planes, expected, options)
                        assert_same(streamed(image, **options), expected, options)


@pytest.mark.parametrize("reduce", [0, 1])
@pytest.mark.parametrize("view", [View.PICTURE, View.COMPONENTS])
def test_many_bands(context, view, reduce):
    with context.open(cjpeg("-sample 3x2", 701, 403)) as image:
        options = {"view": view, "reduce": reduce, "region": (0, 7, 701, 391)}
        expected = image.decode(**options).planes
        assert_same(streamed(image, **options), expected)
        assert_same(image.decode(Sample.I32, Layout.PLANAR, **options).planes, expected)
        calls = []
        with refused(Status.ERROR_CANCELLED):
            image.decode_rows(lambda planes: not calls.append(planes), **options)
        assert len(calls) == 1


@pytest.mark.parametrize("width", [83, 96])
@pytest.mark.parametrize(("view", "layout"), [(v, layout) for v in (0, 1, 4) for layout in Layout])
def test_padding_is_left_alone(context, view, layout, width):
    with context.open(cjpeg("-sample 1x1", width)) as image:
        planes = np.array(image.decode(view=view).planes)
        rows = planes.reshape(-1, width) if layout else planes.transpose(1, 2, 0).reshape(61, -1)
        pitch = rows.shape[1] + 13
        buffer = Buffer(len(rows) * pitch)
        image.decode_into({**buffer.fields, "layout": layout, "row_pitch": pitch}, view=view)
    buffer.check_margins()
    padded = np.pad(rows, ((0, 0), (0, 13)), constant_values=CANARY)
    assert np.array_equal(buffer.bytes.reshape(-1, pitch), padded)


@pytest.mark.parametrize("space", ["CMYK", "YCCK"])
def test_adobe_inks_come_out_as_ink(context, space):
    inks = jpeg.picture(channels=4)
    data = jpeg.adobe_cmyk(inks, space)
    stored = imagecodecs.jpeg8_decode(data, outcolorspace="CMYK")
    assert_exact(context.decode(data), planes_of(255 - stored))
    assert np.abs(255 - stored.astype(int) - inks).mean() < 16
    if space == "CMYK":  # without Adobe's segment, as in TIFF, nothing is inverted
        assert_exact(context.decode(jpeg.edited(data, remove=[jpeg.APP0 + 14])), planes_of(stored))


def test_limits_of_a_request(context):
    with context.open(cjpeg()) as image:
        with refused(Status.ERROR_ARGUMENT, "for JPEG the limit is 3"):
            image.decode(reduce=4)
        with refused(Status.ERROR_ARGUMENT, "int8 cannot hold"):
            image.decode(Sample.I8)
        assert image.tile_region(0) == (0, 0, 83, 61)


def open_or_skip(context, data, name):
    try:
        return context.open(data)
    except Failure as failure:
        assert failure.status == Status.ERROR_UNSUPPORTED
        assert f"{name} JPEG needs libjpeg-turbo 3" in failure.message
        pytest.skip(failure.message)


@pytest.mark.parametrize("channels", [1, 3])
def test_twelve_bits(context, channels):
    data = bytes(imagecodecs.jpeg8_encode(jpeg.picture(channels=channels, bits=12), 90, bitspersample=12))
    with open_or_skip(context, data, "12-bit") as image:
        expected = planes_of(imagecodecs.jpeg8_decode(data))
        assert_exact(image.decode(), expected)
        rgba = [*expected * (3 // channels), np.full((61, 83), 4095)]
        assert_exact(image.decode(Sample.I32, Layout.PLANAR, view=View.RGBA), rgba)
        luma = planes_of(imagecodecs.jpeg8_decode(data, outcolorspace="GRAYSCALE"))
        assert_same(image.decode(layout=Layout.PLANAR, view=View.COMPONENTS).planes[:1], luma)
        check_regions(image, 10)


@pytest.mark.parametrize(("channels", "bits"), [(1, 8), (3, 8), (1, 5), (1, 12), (3, 14), (1, 16)])
def test_lossless(context, channels, bits):
    pixels = jpeg.picture(channels=channels, bits=bits)
    space = "RGB" if channels == 3 else "GRAYSCALE"
    data = bytes(imagecodecs.jpeg8_encode(pixels, lossless=True, bitspersample=bits, outcolorspace=space))
    with open_or_skip(context, data, "lossless") as image:
        for view in View.PICTURE, View.COMPONENTS:
            for layout in Layout:
                assert_exact(image.decode(view=view, layout=layout), planes_of(pixels))
        assert image.inspect()[1].lossless
        check_regions(image, 10, reductions=1)
        with refused(Status.ERROR_ARGUMENT, "for lossless JPEG the limit is 0"):
            image.decode(reduce=1)
    middle = len(data) // 2
    damaged = context.decode(data[:middle] + bytes(range(200)) + data[middle + 200 : -100])
    assert damaged.status == Status.PARTIAL and np.max(damaged.planes) < 1 << bits


def test_a_mixed_batch_and_its_rows(new_context, monkeypatch, printed_rows, context):
    files = [cjpeg("", 48, 40, seed) if seed % 2 else thumbnail(seed) for seed in range(10)]
    files[5] = files[5][:100]
    expected = [None if i == 5 else context.decode(data).planes for i, data in enumerate(files)]
    monkeypatch.setenv("J2K_PROFILE_STAGES", "1")
    with new_context(threads=3) as profiled, profiled.open(files[1]) as opened:
        batch = Batch(profiled, [(opened if i == 1 else data, {}) for i, data in enumerate(files)])
        status, tensor = batch.decode_tensor((40, 48, 3), Sample.U8, Layout.PLANAR)
    assert status == Status.ERROR_DAMAGED
    for planes, place, report in zip(expected, tensor, batch.reports(), strict=True):
        assert report.status == (Status.OK if planes else Status.ERROR_DAMAGED)
        assert np.array_equal(place, planes) if planes else not place.any()
    j2k_row, jpeg_row = (row for _, row in printed_rows())
    assert (j2k_row["codec"], j2k_row["output_count"], "jpeg_us" in j2k_row) == ("j2k", 5, False)
    assert (jpeg_row["codec"], jpeg_row["output_count"], "idwt_us" in jpeg_row) == ("jpeg", 4, False)
    assert 0 < jpeg_row["jpeg_us"] <= jpeg_row["stage_sum_us"]


def test_a_surface_on_a_device_gets_an_upload(gpu, new_gpu, monkeypatch, printed_rows):
    """nvJPEG, which another test may have loaded, takes neither of these JPEG files."""
    files = [cjpeg("-arithmetic", 48, 40), thumbnail(0), cjpeg("-progressive", 48, 40)]
    expected = [planar_bytes(gpu.decode(data)) for data in files]
    monkeypatch.setenv("J2K_GPU_ROUTE_PROFILE", "1")
    with new_gpu(threads=2) as context:
        batch = Batch(context, [(data, {}) for data in files])
        status, places = context.tensor(batch, (40, 48, 3), Sample.U8, Layout.PLANAR, 40 * 48 * 3)
        with refused(Status.ERROR_UNSUPPORTED, "back end cannot decode JPEG"):
            context.decode(files[0], backend=gpu.backend)
    assert (status, [place.tobytes() for place in places]) == (Status.OK, expected)
    first, *uploads, last = [(row["codec"], row["decision"], row["reason"]) for _, row in printed_rows()]
    assert (first, last) == (("j2k", "device", "device_surface"), ("jpeg", "refused", "no_jpeg_decoder"))
    assert [row[:2] for row in uploads] == [("jpeg", "upload")] * 2
    assert all((reason == "jpeg_on_cpu") == (gpu.backend != Backend.CUDA) for *_, reason in uploads)


def test_real_files_from_memory_a_path_and_a_callback(context, data_folder):
    paths = sorted((data_folder / "images" / "jpeg").glob("*.jpg"))
    assert paths
    for path in paths:
        data = path.read_bytes()
        expected = djpeg(data)
        for source in data, path, jpeg.Callback(data):
            assert_exact(context.decode(source, strict=True), expected)
