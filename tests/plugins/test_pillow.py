import io

import jet2k
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageFile, Jpeg2KImagePlugin

from .pictures import noise, peak_error, photo, psnr

pytestmark = pytest.mark.filterwarnings("ignore:.*TNsot", "ignore:a box is malformed")
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
MODES = ["L", "LA", "RGB", "RGBA", "CMYK", "I;16"]


@pytest.fixture(autouse=True)
def plugin(monkeypatch):
    """Only for these tests: others in the process use Pillow's own plugin as an oracle."""
    Image.init()
    for registry in "OPEN", "SAVE", "EXTENSION":
        monkeypatch.setattr(Image, registry, getattr(Image, registry).copy())
    from jet2k import pillow

    pillow.register()


def picture(mode):
    return Image.frombytes(mode, (30, 20), noise(30 * 20 * 4).tobytes())


def saved(image, **options):
    file = io.BytesIO()
    image.save(file, "JPEG2000", **options)
    return file.getvalue()


def ours(file):
    image = Image.open(io.BytesIO(file))
    assert type(image).__module__.startswith("jet2k.")
    return image


def theirs(file):
    return Jpeg2KImagePlugin.Jpeg2KImageFile(io.BytesIO(file))


def assert_same(first, second):
    assert (first.mode, first.size) == (second.mode, second.size)
    assert peak_error(first, second) == 0


@pytest.mark.parametrize("options", [{}, {"ht": True}, {"signed": True}], ids=str)
@pytest.mark.parametrize("mode", MODES)
def test_modes_round_trip_and_pillow_agrees(mode, options):
    file = saved(picture(mode), **options)
    assert_same(ours(file), picture(mode))
    assert_same(theirs(file), picture(mode))


@pytest.mark.parametrize("no_jp2", [False, True])
@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "I;16"])
def test_files_that_pillow_wrote(mode, no_jp2):
    image, file = picture(mode), io.BytesIO()
    image.encoderinfo = {"no_jp2": no_jp2}
    Jpeg2KImagePlugin._save(image, file, "")
    assert_same(ours(file.getvalue()), image)


def test_big_endian_and_ycbcr_are_saved():
    assert peak_error(ours(saved(picture("I;16B"))), picture("I;16B")) == 0
    ycbcr = Image.fromarray(photo()).convert("YCbCr")
    file = saved(ycbcr)
    assert jet2k.info(file).colour == "YCbCr"
    assert peak_error(jet2k.decode(file, view="components"), ycbcr) == 0


@pytest.mark.parametrize(("dtype", "bits"), [("u1", 4), ("i1", 8), ("u2", 12), ("i2", 12), ("i2", 16)])
def test_depths_are_scaled_as_pillow_does(dtype, bits):
    file = jet2k.encode(noise((20, 30), dtype, bits), format="jp2", bits=bits)
    assert_same(ours(file), theirs(file))


def test_deep_colour_is_rounded_and_white_stays_white():
    samples = noise((20, 30, 3), "u2")
    assert peak_error(ours(jet2k.encode(samples)), np.minimum((samples.astype(int) + 128) >> 8, 255)) == 0


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("wild/geo_palette.jp2", "P", {}),
        ("wild/ht_kakadu_420_tiles.jph", "RGB", {"ycbcr": True}),
        ("wild/pdf_palette_4bit.jp2", "P", {}),
        ("wild/pdf_lab.jp2", "RGB", {"view": "rgb"}),
        ("wild/pdf_cmyk.jp2", "CMYK", {}),
        ("wild/sycc420_odd_size.jp2", "RGB", {}),
        ("wild/wsi_style_ycbcr422.j2k", "RGB", {"ycbcr": True}),
    ],
)
def test_everyday_colour(name, mode, options, data_folder):
    with Image.open(data_folder / name) as image:
        assert image.mode == mode
        colours = image.convert("RGB") if mode == "P" else image
        assert peak_error(colours, jet2k.decode(data_folder / name, **options)) == 0


def test_a_shallow_palette_keeps_its_indexes_and_reaches_white():
    def box(kind, *contents):
        return (8 + sum(map(len, contents))).to_bytes(4) + kind + b"".join(contents)

    indexes = noise((20, 30), bits=1)
    header = [
        box(b"ihdr", (20).to_bytes(4), (30).to_bytes(4), bytes([0, 1, 0, 7, 0, 0])),
        box(b"colr", bytes([1, 0, 0]), (16).to_bytes(4)),
        box(b"pclr", bytes([0, 2, 3, 3, 3, 3]), bytes([1, 2, 3, 15, 15, 15])),
        box(b"cmap", *(bytes([0, 0, 1, column]) for column in range(3))),
    ]
    start = saved(picture("L"))[:32]  # the signature and the file type
    image = ours(start + box(b"jp2h", *header) + box(b"jp2c", jet2k.encode(indexes, format="j2k", bits=1)))
    assert image.mode == "P" and image.draft(None, (1, 1)) is None
    assert peak_error(image, indexes) == 0
    assert image.getpalette()[:6] == [17, 34, 51, 255, 255, 255]


def test_alpha_that_is_shallow_or_premultiplied():
    samples = np.array([[[40, 1], [0, 0]]], np.uint8)
    assert list(ours(jet2k.encode(samples, bits=[8, 1])).tobytes()) == [40, 255, 0, 0]
    samples = np.array([[[40, 51]]], np.uint8)
    assert list(ours(jet2k.encode(samples, premultiplied=True)).tobytes()) == [200, 51]


def test_too_many_channels_are_named():
    with pytest.raises(OSError, match="no mode for 5 channels"):
        ours(jet2k.encode(noise((4, 4, 5))))


@pytest.mark.parametrize(
    ("suffix", "container", "coder"),
    [
        (".jp2", "JP2", "classic"),
        (".J2K", "codestream", "classic"),
        (".jph", "JPH", "HT"),
        (".jhc", "codestream", "HT"),
    ],
)
def test_the_name_chooses_the_format(suffix, container, coder, tmp_path):
    path = tmp_path / f"picture{suffix}"
    picture("RGB").save(path)
    assert (jet2k.info(path).container, jet2k.info(path).coder) == (container, coder)
    with Image.open(path) as image:
        assert_same(image, picture("RGB"))


def test_coding_options():
    options = {"tile_size": (64, 32), "num_resolutions": 3, "codeblock_size": (16, 32), "progression": "CPRL"}
    file = saved(
        Image.fromarray(photo()),
        **options,
        precinct_size=(32, 32),
        mct=0,
        plt=True,
        offset=(0, 0),
        tile_offset=[0, 0],
    )
    info = jet2k.info(file)
    assert (info.tile_size, info.levels, info.block_size, info.progression) == ((64, 32), 2, (16, 32), "CPRL")
    assert info.precincts and not info.component_transform and b"\xff\x58" in file
    assert peak_error(theirs(file), photo()) == 0


def test_lossy_options():
    image = Image.fromarray(photo())
    assert photo().size / 25 < len(saved(image, quality_layers=[20])) <= photo().size / 20
    assert (
        40 <= psnr(ours(saved(image, quality_mode="dB", quality_layers=[40], irreversible=True)), image) < 41
    )
    assert not jet2k.info(saved(image, irreversible=True)).reversible
    assert psnr(ours(saved(image, irreversible=True)), image) > 50
    assert len(saved(image, ht=True, quality=30)) < len(saved(image, ht=True, quality=90))


def test_lossy_with_the_reversible_wavelet():
    file = saved(Image.fromarray(photo()), quality_layers=[20], irreversible=False)
    assert jet2k.info(file).reversible and photo().size / 25 < len(file) <= photo().size / 20


def test_layers_in_decibels():
    file = saved(Image.fromarray(photo()), quality_mode="dB", quality_layers=[30, 40, 0])
    assert 30 <= psnr(jet2k.decode(file, layers=1), photo()) < 31
    assert 40 <= psnr(jet2k.decode(file, layers=2), photo()) < 41
    np.testing.assert_array_equal(ours(file), photo())


def test_layers():
    file = saved(Image.fromarray(photo()), quality_layers=[30, 10, 0])
    first = ours(file)
    first.layers = 1
    assert peak_error(ours(file), photo()) == 0 < peak_error(first, photo())
    assert peak_error(first, jet2k.decode(file, layers=1)) == 0


@pytest.mark.parametrize(
    ("mode", "options", "cause"),
    [
        ("P", {}, "mode P"),
        ("F", {}, "mode F"),
        ("RGB", {"offset": (3, 3)}, "offset"),
        ("RGB", {"cinema_mode": "cinema2k-24"}, "cinema_mode"),
        ("RGB", {"quality_layers": [20], "irreversible": False, "ht": True}, "reversible"),
        ("RGB", {"quality_layers": [20], "quality_mode": "bits"}, "quality_mode"),
        ("RGB", {"quality_layers": [20, 10], "ht": True}, "layers"),
        ("RGB", {"exif": b"Exif"}, "exif"),
        ("RGB", {"no_jp2": True, "dpi": (72, 72)}, "dpi"),
        ("CMYK", {"no_jp2": True}, "CMYK"),
    ],
)
def test_what_cannot_be_honoured(mode, options, cause, tmp_path):
    with pytest.raises((OSError, ValueError), match=cause):
        picture(mode).save(tmp_path / "picture.jp2", **options)
    assert not list(tmp_path.iterdir())


def test_profile_dpi_and_comment_are_kept():
    file = saved(picture("RGB"), icc_profile=SRGB, dpi=(300, 150), comment="Grüße")
    again = saved(ours(file))
    for image in ours(file), ours(again), theirs(again):
        assert image.info["dpi"] == pytest.approx((300, 150), rel=1e-4)
        assert image.info["comment"].decode() == "Grüße"
    assert ours(again).info["icc_profile"] == SRGB
    assert "icc_profile" not in ours(saved(ours(file).convert("L"))).info
    with pytest.warns(UserWarning, match="dpi and icc_profile"):
        saved(ours(file), no_jp2=True)


def test_odd_info_from_other_formats_does_not_stop_a_save():
    image = picture("RGB")
    image.info.update(comment=b"camera\0", dpi=(0, 0), icc_profile=None)
    assert ours(saved(image)).info == {"comment": b"camera"}
    image.info.update(comment=b"\1\0\2", dpi=None)
    with pytest.warns(UserWarning, match="comment is binary"):
        assert ours(saved(image)).info == {}


def test_reduce_draft_and_thumbnail():
    file = saved(Image.fromarray(photo(61, 93)), dpi=(200, 200))
    image = ours(file)
    image.reduce = 2
    image.load()
    assert peak_error(image, jet2k.decode(file, reduce=2)) == 0
    assert image.info["dpi"] == pytest.approx((50, 50), rel=1e-4)
    assert ours(file).reduce(2).size == (47, 31)

    image = ours(file)
    assert image.draft(None, (30, 20)) == ("RGB", (0, 0, 46.5, 30.5))
    assert image.size == (47, 31) and peak_error(image, jet2k.decode(file, reduce=1)) == 0
    image = ours(file)
    image.thumbnail((9, 9))
    assert image.size == (9, 6)
    assert psnr(image, Image.fromarray(photo(61, 93)).resize((9, 6))) > 25

    image = ours(file)
    image.reduce = 9
    with pytest.raises(OSError, match="levels"):
        image.load()


def test_a_cut_file_loads_only_by_choice(monkeypatch):
    file = saved(Image.fromarray(photo()))[:4000]
    with pytest.raises(OSError, match="cut short"):
        ours(file).load()
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    with pytest.warns(jet2k.PartialWarning):
        assert psnr(ours(file), photo()) > 30
