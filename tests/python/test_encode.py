import tracemalloc

import imagecodecs
import jet2k
import numpy as np
import pytest
from PIL import Image, ImageCms

from .pictures import assert_same, noise

RGB = noise()


@pytest.mark.parametrize("format", ["jph", "jhc", "jp2", "j2k"])
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2"])
@pytest.mark.parametrize("shape", [(1, 1), (33, 47), (33, 47, 2), (20, 1, 3), (1, 20, 4), (9, 8, 7)], ids=str)
def test_round_trip(format, dtype, shape):
    array = noise(shape, dtype)
    assert_same(jet2k.decode(jet2k.encode(array, format=format)), array)


def test_a_peer_reads_a_file_that_is_written_in_place():
    array = noise((400, 400, 3))
    assert_same(imagecodecs.jpeg2k_decode(jet2k.encode(array, format="jp2")), array)


def unaligned(array):
    return np.frombuffer(b"." + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


VIEWS = {
    "window": lambda a: a[3:-9, 5:-20],
    "every other row": lambda a: a[::2],
    "every other column": lambda a: a[:, ::2],
    "upside down": lambda a: a[::-1],
    "BGR": lambda a: a[..., ::-1],
    "one channel": lambda a: a[..., 1],
    "one column": lambda a: a[:, 4:5, 0],
    "planes": lambda a: a.transpose(2, 0, 1).copy().transpose(1, 2, 0)[2:, 3:],
    "planes by line": lambda a: a.transpose(0, 2, 1).copy().transpose(0, 2, 1),
    "Fortran": np.asfortranarray,
    "broadcast": lambda a: np.broadcast_to(a[:1], a.shape),
    "big-endian": lambda a: a.astype(">u2"),
    "unaligned": unaligned,
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_any_strides_give_the_same_bytes(view):
    for seed in range(2):  # the second time, the description is remembered
        array = view(noise(dtype="u2", seed=seed))
        file = jet2k.encode(array)
        assert file == jet2k.encode(array.astype("u2", order="C"))
        assert np.array_equal(jet2k.decode(file).reshape(array.shape), array)


@pytest.mark.parametrize("name", ["window", "every other row", "planes"])
def test_strides_that_the_library_takes_are_not_copied(name):
    array = VIEWS[name](np.zeros((600, 600, 3), "u2"))
    tracemalloc.start()
    jet2k.encode(array)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 30000 < array.nbytes


@pytest.mark.parametrize(
    ("dtype", "low", "high", "bits", "decoded"),
    [
        ("i8", 0, 255, 8, "u1"),
        ("i8", -129, 5, 9, "i2"),
        ("u8", 0, 2**31 - 1, 31, "i4"),
        ("u4", 0, 2**20, 21, "i4"),
        (">u4", 0, 4095, 12, "u2"),
        ("i4", -(2**30), 2**30 - 1, 31, "i4"),
        ("i4", 0, 0, 1, "u1"),
    ],
)
def test_a_wide_type_gets_the_bits_that_its_values_need(dtype, low, high, bits, decoded):
    array = noise((20, 30), dtype, low=low, high=high)
    array[0, :2] = low, high
    file = jet2k.encode(array)
    assert jet2k.info(file).picture.bits == bits
    assert_same(jet2k.decode(file), array.astype(decoded))


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i8"])
@pytest.mark.parametrize("bits", [7, 8, 12, 16, 20])
@pytest.mark.parametrize("signed", [False, True])
def test_any_type_may_be_given_any_depth_that_holds_its_values(dtype, bits, signed):
    array = noise((9, 11), dtype, low=0, high=63)
    file = jet2k.encode(array, bits=bits, signed=signed)
    assert jet2k.info(file).components[0][2:4] == (bits, signed)
    assert np.array_equal(jet2k.decode(file), array)


def test_bool_is_one_bit_whatever_its_bytes():
    mask = noise((30, 40)) > 100
    file = jet2k.encode(np.asarray(Image.fromarray(mask)))  # Pillow's true is 255
    assert jet2k.info(file).picture.bits == 1
    assert_same(jet2k.decode(file), mask.astype("u1"))


def test_other_kinds_of_array():
    class OnlyDlpack:
        __dlpack__, __dlpack_device__ = RGB[::2].__dlpack__, RGB.__dlpack_device__

    for array in Image.fromarray(RGB[::2]), RGB[::2].tolist(), memoryview(RGB[::2]), OnlyDlpack():
        assert_same(jet2k.decode(jet2k.encode(array)), RGB[::2])
    assert jet2k.encode(RGB.transpose(2, 0, 1).copy(), layout="CHW") == jet2k.encode(RGB)


def test_subsampled_planes():
    planes = [noise((45, 71)), noise((23, 36), seed=1), noise((46, 36), seed=2)[::2]]
    file = jet2k.encode(planes)
    assert jet2k.info(file).colour == "YCbCr"
    assert jet2k.decode(file).shape == (45, 71, 3)
    for found, plane in zip(jet2k.decode(file, view="components"), planes, strict=True):
        assert_same(found, plane)
    out = [np.zeros(plane.shape, "i8") for plane in planes]
    jet2k.decode(file, view="components", out=out)
    assert all(map(np.array_equal, out, planes))


def test_planes_of_different_types():
    planes = [noise((8, 8), "u1"), noise((8, 8), "i2"), noise((8, 8), "u2")]
    assert_same(jet2k.decode(jet2k.encode(planes, format="jhc")), np.dstack(planes).astype("i4"))


def test_coding_options_reach_the_file():
    options = {"tile": (32, 16), "block": 16, "levels": 2, "precincts": [32, (16, 16)], "progression": "cprl"}
    options |= {"tlm": True, "plt": True, "sop": True, "eph": True, "mct": False, "comment": "été"}
    options |= {"block_style": ["bypass", "causal"], "tile_parts": "component", "roi": (1, 2, 9, 9)}
    file = jet2k.encode(RGB, format="jp2", ratio=[8, 4, "lossless"], **options)
    info = jet2k.info(file, inspect=True)
    assert (info.container, info.coder, info.layers, info.levels) == ("JP2", "classic", 3, 2)
    assert (info.tile_size, info.tiles, info.block_size) == ((32, 16), (3, 3), (16, 16))
    assert (info.progression, info.block_style, info.comments) == ("CPRL", 9, ("été",))
    assert info.tlm and info.sop and info.eph and info.precincts and not info.component_transform
    assert info.structure.plt and info.structure.lossless and info.structure.tile_parts == 27
    assert_same(jet2k.decode(file), RGB)
    assert not np.array_equal(jet2k.decode(file, layers=1), RGB)
    assert jet2k.info(jet2k.encode(RGB, format="jhc", preset="dicom-rpcl")).tlm


def test_lossy_options():
    for cap in {"size": 2000}, {"ratio": RGB.size / 2000}, {"bpp": 8 * 2000 * 3 / RGB.size}:
        assert 1700 < len(jet2k.encode(RGB, **cap)) <= 2000
    assert 30 <= psnr_of(jet2k.encode(RGB, psnr=30)) < 31
    assert len(jet2k.encode(RGB, quality=20)) < len(jet2k.encode(RGB, quality=90))
    assert len(jet2k.encode(RGB, qstep=0.2)) < len(jet2k.encode(RGB, qstep=0.02))


def psnr_of(file, **options):
    error = jet2k.decode(file, **options) - RGB.astype(float)
    return 10 * np.log10(255**2 / np.mean(error**2))


@pytest.mark.parametrize("reversible", [False, True])
def test_layers_by_psnr(reversible):
    file = jet2k.encode(RGB, format="jp2", psnr=np.array([25, 35]), reversible=reversible)
    assert (jet2k.info(file).layers, jet2k.info(file).reversible) == (2, reversible)
    assert 25 <= psnr_of(file, layers=1) < 26 and 35 <= psnr_of(file) < 36


def test_a_last_psnr_may_be_lossless():
    file = jet2k.encode(RGB, format="j2k", psnr=[25, "lossless"])
    assert 25 <= psnr_of(file, layers=1) < 26
    assert_same(jet2k.decode(file), RGB)


@pytest.mark.parametrize("name", ["layer_ratios", "layer_psnrs"])
def test_the_librarys_own_lists_are_no_keywords(name):
    with pytest.raises(TypeError, match=name):
        jet2k.encode(RGB, format="j2k", **{name: [20], "layers": 9})


@pytest.mark.parametrize("backend", [None, "cpu"])
def test_a_device_number_is_never_ignored(backend):
    file = jet2k.encode(RGB)
    for call, source in (jet2k.encode, RGB), (jet2k.decode, file), (jet2k.recode, file):
        with pytest.raises(jet2k.ArgumentError, match="device=0 needs the backend"):
            call(source, device=0, backend=backend)


def test_colour_and_metadata_reach_the_boxes():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    about = {"icc_profile": profile, "pixels_per_metre": (4000, 2000), "metadata": [("xml ", b"<a/>")]}
    with jet2k.open(jet2k.encode(noise((8, 8, 4)), premultiplied=True, **about)) as image:
        assert (image.info.icc_profile, image.info.pixels_per_metre) == (profile, (4000, 2000))
        assert image.picture.alpha and image.picture.premultiplied and image.picture.icc_applies
        assert [image.read_box(box) for box in image.info.boxes if box.type == "xml "] == [b"<a/>"]
    picture = jet2k.info(jet2k.encode(noise((8, 8, 4)), colour="CMYK")).picture
    assert (picture.colour, picture.alpha) == ("CMYK", False)
    with pytest.warns(jet2k.Jet2kWarning, match="no place for icc_profile"):
        jet2k.encode(RGB, format="j2k", icc_profile=profile)


@pytest.mark.parametrize(
    ("array", "options", "words"),
    [
        (RGB / 255, {}, "integers or bool, not float64"),
        (RGB[0, 0], {}, r"\(H, W\)"),
        (RGB[:0], {}, "not empty"),
        (np.full((2, 2), 2**32 + 1), {"bits": 8}, "33 bits"),
        (np.full((2, 2), 2**32 - 1, "u4"), {"signed": True}, "33 bits"),
        (RGB, {"bits": 7}, "7"),
        (RGB, {"bits": 0}, "bits: expected an integer from 1 to 31"),
        (RGB, {"bits": [8, 8]}, "each of 3 channels"),
        (-RGB.astype("i2"), {"signed": False, "bits": 15}, "15"),
        (RGB, {"size": 0}, "size: expected"),
        (RGB, {"quality": 0}, "quality: expected"),
        (RGB, {"quality": 50.5}, "quality: expected an integer"),
        (RGB, {"qstep": float("nan")}, "qstep: expected"),
        (RGB, {"ratio": []}, "ratio: expected"),
        (RGB, {"ratio": [9, 3], "layers": 3}, "2 layers"),
        (RGB, {"psnr": [30, 40], "layers": 3}, "2 layers"),
        (RGB, {"psnr": [40, 30], "format": "j2k"}, "rise"),
        (
            RGB,
            {"psnr": [30, 35, "lossless"], "ratio": [9, "lossless"], "format": "j2k"},
            "cannot be combined",
        ),
        (RGB, {"format": "png"}, "format: expected one of 'jph'"),
        (RGB, {"tile": (1, 2, 3)}, "tile: expected"),
        (RGB, {"levels": 2**32}, "levels: expected"),
        (RGB, {"comment": "a\0b"}, "comment: expected"),
        (RGB, {"metadata": [("toolong", b"")]}, "four characters"),
        (RGB, {"layout": "WHC"}, "layout"),
        ([RGB[..., 0], RGB[:40, :, 1]], {}, "subsampled"),
    ],
)
def test_bad_arguments_are_named(array, options, words):
    with pytest.raises(jet2k.ArgumentError, match=words):
        jet2k.encode(array, **options)


def test_batch():
    stack = noise((5, 300, 200, 3))
    expected = [jet2k.encode(array) for array in stack]
    assert jet2k.encode_batch(stack) == jet2k.encode_batch(iter(stack)) == expected
    assert jet2k.encode_batch(stack.transpose(0, 3, 1, 2), layout="NCHW") == expected
    assert jet2k.encode_batch([]) == []
    with pytest.raises(jet2k.ArgumentError, match="item 1") as caught:
        jet2k.encode_batch([RGB // 2, RGB], bits=7)
    assert caught.value.index == 1


def test_recode():
    array = noise((300, 200, 3))
    classic = jet2k.encode(array, format="jp2", layers=3)
    fast = jet2k.recode(classic, progression="PCRL")
    assert (jet2k.info(fast).coder, jet2k.info(fast).progression) == ("HT", "PCRL")
    assert_same(jet2k.decode(fast), array)
    smaller = jet2k.recode(classic, format="j2k", layers=2, reduce=1)
    assert_same(jet2k.decode(smaller), jet2k.decode(classic, layers=2, reduce=1))
    assert len(jet2k.recode(imagecodecs.jpeg8_encode(array), size=3000)) <= 3000
    with pytest.raises(jet2k.DamagedError):
        jet2k.recode(classic[:9000])
    with pytest.warns(jet2k.PartialWarning):
        assert jet2k.decode(jet2k.recode(classic[:9000], partial=True), strict=True).shape == array.shape
