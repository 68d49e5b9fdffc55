import imagecodecs
import jet2k
import jet2k.pydicom
import jet2k.pylibjpeg
import numpy as np
import openjpeg
import pydicom
import pytest
from pydicom import encaps, uid
from pydicom.pixels import convert_color_space, get_decoder, pixel_array

from .dicom import BUNDLED, BUNDLED_FILES, dataset_for, encapsulated
from .pictures import noise, peak_error, photo, psnr

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*TNsot")
HT_SYNTAXES = [uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K]


@pytest.fixture
def through_pylibjpeg(monkeypatch):
    """Gives pydicom's pylibjpeg plugin one package's entry points, whatever is installed."""

    def choose(package):
        decoders = {syntax: {"": package.decode_pixel_data} for syntax in uid.JPEG2000TransferSyntaxes}
        encoders = dict.fromkeys(uid.JPEG2000TransferSyntaxes, package.encode_pixel_data)
        monkeypatch.setattr("pydicom.pixels.decoders.pylibjpeg._DECODERS", decoders)
        monkeypatch.setattr("pydicom.pixels.encoders.pylibjpeg._ENCODERS", encoders)
        return "pylibjpeg"

    return choose


@pytest.fixture(params=["jet2k", "pylibjpeg"])
def plugin(request, through_pylibjpeg):
    through_pylibjpeg(jet2k.pylibjpeg)
    return request.param


def assert_pixels(dataset, plugin, expected):
    np.testing.assert_array_equal(pixel_array(dataset, decoding_plugin=plugin), expected, strict=True)


def first_frame(dataset):
    return next(encaps.generate_frames(dataset.PixelData, number_of_frames=dataset.get("NumberOfFrames", 1)))


@pytest.mark.parametrize("name", BUNDLED_FILES)
def test_bundled_files_match_openjpeg(name, plugin, through_pylibjpeg):
    dataset = pydicom.dcmread(BUNDLED / name)
    ours = pixel_array(dataset, decoding_plugin=plugin)
    theirs = pixel_array(dataset, decoding_plugin=through_pylibjpeg(openjpeg))
    assert ours.dtype == theirs.dtype
    assert peak_error(ours, theirs) <= (0 if jet2k.info(first_frame(dataset)).reversible else 1)


def test_bundled_file_with_a_broken_header_names_the_cause():
    with pytest.raises(RuntimeError, match="tiles are declared"):
        pixel_array(BUNDLED / "JPEG2000-embedded-sequence-delimiter.dcm", decoding_plugin="jet2k")


@pytest.mark.parametrize("syntax", [uid.JPEG2000Lossless, uid.JPEG2000, *HT_SYNTAXES])
def test_frames_of_every_syntax_with_and_without_padding(syntax, plugin):
    frames = noise((8, 20, 30), np.int16)
    codestreams = [jet2k.encode(frame, format="jhc" if syntax in HT_SYNTAXES else "j2k") for frame in frames]
    assert {len(codestream) % 2 for codestream in codestreams} == {0, 1}
    dataset = encapsulated(frames[0], codestreams, syntax)
    assert_pixels(dataset, plugin, frames)
    np.testing.assert_array_equal(pixel_array(dataset, index=5, decoding_plugin=plugin), frames[5])


@pytest.mark.parametrize("bits", [8, 13, 16])
@pytest.mark.parametrize(("declared", "coded"), ["iu", "ui"])
def test_sign_that_disagrees(declared, coded, bits, plugin):
    pixels = noise((20, 30), f"{declared}2", bits)
    same_bits = pixels.view(f"{coded}2") << 16 - bits >> 16 - bits
    dataset = encapsulated(pixels, [jet2k.encode(same_bits, format="j2k", bits=bits)], BitsStored=bits)
    assert_pixels(dataset, plugin, pixels)


@pytest.mark.parametrize(
    ("dtype", "stored", "coded"),
    [("u2", 16, 8), ("i2", 16, 7), ("u2", 12, 16), ("u1", 8, 16), ("u4", 24, 24)],
)
def test_depth_that_disagrees(dtype, stored, coded, plugin):
    pixels = noise((2, 20, 30), dtype, min(stored, coded))
    codestreams = [
        jet2k.encode(frame.astype("i4" if "i" in dtype else "u4"), format="j2k", bits=coded)
        for frame in pixels
    ]
    assert_pixels(encapsulated(pixels[0], codestreams, BitsStored=stored), plugin, pixels)


def test_one_bit(plugin):
    mask = noise((3, 11, 13), bits=1)
    codestreams = [jet2k.encode(frame, format="j2k", bits=1) for frame in mask]
    assert_pixels(encapsulated(mask[0], codestreams, BitsAllocated=1, BitsStored=1), plugin, mask)


@pytest.mark.parametrize("planar", [0, 1])
@pytest.mark.parametrize("format", ["j2k", "jp2"])
@pytest.mark.parametrize(
    ("label", "transform"), [("RGB", False), ("RGB", True), ("YBR_RCT", True), ("YBR_RCT", False)]
)
def test_rgb(label, transform, format, planar, plugin):
    codestream = jet2k.encode(photo(), format=format, mct=transform)
    dataset = encapsulated(
        photo(), [codestream] * 2, PhotometricInterpretation=label, PlanarConfiguration=planar
    )
    assert_pixels(dataset, plugin, np.stack([photo()] * 2))


def test_ybr_full_is_converted_once(plugin):
    ycbcr = convert_color_space(photo(), "RGB", "YBR_FULL")
    codestream = jet2k.encode(ycbcr, format="j2k", mct=False)
    dataset = encapsulated(ycbcr, [codestream], PhotometricInterpretation="YBR_FULL")
    assert_pixels(dataset, plugin, convert_color_space(ycbcr, "YBR_FULL", "RGB"))
    np.testing.assert_array_equal(pixel_array(dataset, raw=True, decoding_plugin=plugin), ycbcr)


def test_component_transform_outranks_ybr_full(plugin):
    dataset = encapsulated(
        photo(), [jet2k.encode(photo(), format="j2k")] * 2, PhotometricInterpretation="YBR_FULL"
    )
    # pylibjpeg's interface forces a trip through 8-bit YCbCr.
    assert peak_error(pixel_array(dataset, decoding_plugin=plugin), [photo()] * 2) <= (plugin == "pylibjpeg")


@pytest.mark.parametrize("format", ["j2k", "jp2"])
@pytest.mark.parametrize("label", ["YBR_FULL_422", "YBR_FULL", "YBR_ICT", "RGB"])
def test_subsampled_chroma(label, format, plugin, encode_422):
    codestream, rgb = encode_422(photo(), format)
    dataset = encapsulated(rgb, [codestream] * 2, PhotometricInterpretation=label)
    assert peak_error(pixel_array(dataset, decoding_plugin=plugin), [rgb] * 2) <= 1


def test_buffers_and_decompression_keep_the_data_sets_container():
    pixels = noise((20, 30), np.int16, 8)
    dataset = encapsulated(pixels, [jet2k.encode(pixels, format="j2k", bits=8)])
    buffer, properties = get_decoder(uid.JPEG2000Lossless).as_buffer(dataset, decoding_plugin="jet2k")
    assert (bytes(buffer), properties["bits_allocated"]) == (pixels.tobytes(), 16)
    dataset.decompress(decoding_plugin="jet2k")
    assert_pixels(dataset, "", pixels)


def test_pylibjpegs_first_interface():
    dataset = pydicom.dcmread(BUNDLED / "MR_small_jp2klossless.dcm")
    expected = openjpeg.decode_pixel_data(first_frame(dataset))
    for arguments in [(dataset,), ()]:
        decoded = jet2k.pylibjpeg.decode_pixel_data(first_frame(dataset), *arguments)
        np.testing.assert_array_equal(decoded, expected, strict=True)


@pytest.mark.parametrize(
    ("attributes", "length", "cause"),
    [
        ({"Rows": 30, "Columns": 20}, None, "has 30 columns, 20 rows"),
        ({"BitsAllocated": 8, "BitsStored": 8}, None, "do not fit"),
        ({}, 600, "cut short|ends|truncated"),
    ],
)
def test_frames_that_cannot_come_out_right(attributes, length, cause, plugin):
    pixels = noise((20, 30), np.uint16)
    dataset = encapsulated(pixels, [jet2k.encode(pixels, format="j2k")[:length]], **attributes)
    with pytest.raises(RuntimeError, match=cause):
        pixel_array(dataset, decoding_plugin=plugin)


@pytest.mark.parametrize(
    ("shape", "dtype", "bits", "label"),
    [
        ((20, 30), "u2", 7, "MONOCHROME1"),
        ((20, 30), "i2", 12, "MONOCHROME2"),
        ((20, 30), "i4", 20, "MONOCHROME2"),
        ((20, 30), "u4", 20, "MONOCHROME2"),
        ((20, 30, 3), "u1", 8, "RGB"),
        ((20, 30, 3), "u1", 8, "YBR_FULL"),
        ((20, 30, 3), "u2", 16, "YBR_RCT"),
    ],
)
def test_lossless_encoding_is_read_by_openjpeg(shape, dtype, bits, label, plugin, through_pylibjpeg):
    frames = noise((2, *shape), dtype, bits)
    dataset = dataset_for(frames[0], NumberOfFrames=2, BitsStored=bits, PhotometricInterpretation=label)
    dataset.compress(uid.JPEG2000Lossless, frames, encoding_plugin=plugin)
    assert jet2k.info(first_frame(dataset)).component_transform == (label == "YBR_RCT")
    decoded = pixel_array(dataset, raw=True, decoding_plugin=through_pylibjpeg(openjpeg))
    np.testing.assert_array_equal(decoded, frames, strict=True)


def test_encoding_extends_a_sign_but_drops_no_bits(plugin):
    pixels = noise((20, 30), np.int16, 12)
    dataset = dataset_for(pixels, BitsStored=12, PixelData=(pixels & 0xFFF | 0x4000).tobytes())
    with pytest.raises(RuntimeError, match="12"):
        dataset.compress(uid.JPEG2000Lossless, encoding_plugin=plugin)
    dataset.PixelData = (pixels & 0xFFF).tobytes()
    dataset.compress(uid.JPEG2000Lossless, encoding_plugin=plugin)
    assert_pixels(dataset, plugin, pixels)


@pytest.mark.parametrize("array", [None, photo()], ids=["pixel data", "array"])
def test_encoding_planar_configuration(array, through_pylibjpeg):
    dataset = dataset_for(photo(), PlanarConfiguration=1, PixelData=photo().transpose(2, 0, 1).tobytes())
    with pytest.raises(RuntimeError, match="Planar Configuration 1"):
        dataset.compress(uid.JPEG2000Lossless, array, encoding_plugin=through_pylibjpeg(jet2k.pylibjpeg))
    dataset.compress(uid.JPEG2000Lossless, array, encoding_plugin="jet2k")
    np.testing.assert_array_equal(imagecodecs.jpeg2k_decode(first_frame(dataset)), photo())


def test_lossy_encoding_meets_its_goal(plugin):
    dataset = dataset_for(photo(), PhotometricInterpretation="YBR_ICT")
    dataset.compress(uid.JPEG2000, photo(), encoding_plugin=plugin, j2k_cr=[40, 20])
    assert photo().size / 25 < len(first_frame(dataset)) <= photo().size / 20 + 1
    assert jet2k.info(first_frame(dataset)).layers == 2
    dataset.compress(uid.JPEG2000, photo(), encoding_plugin=plugin, j2k_psnr=[42])
    assert 42 <= psnr(pixel_array(dataset, decoding_plugin=plugin), photo()) < 43


@pytest.mark.parametrize("name", ["j2k_psnr", "signal_noise_ratios"])
def test_layers_in_decibels(plugin, name):
    dataset = dataset_for(photo(), PhotometricInterpretation="YBR_ICT")
    dataset.compress(uid.JPEG2000, photo(), encoding_plugin=plugin, **{name: [30, 42]})
    assert 30 <= psnr(jet2k.decode(first_frame(dataset).rstrip(b"\0"), layers=1), photo()) < 31
    assert 42 <= psnr(pixel_array(dataset, decoding_plugin=plugin), photo()) < 43


@pytest.mark.parametrize(
    ("goal", "layers"),
    [({"j2k_psnr": [200]}, 1), ({"j2k_psnr": [30, 200, 300]}, 2), ({"j2k_cr": [5, 1, 1]}, 2)],
)
def test_a_layer_that_keeps_everything(plugin, goal, layers):
    dataset = dataset_for(photo())
    dataset.compress(uid.JPEG2000, photo(), encoding_plugin=plugin, **goal)
    assert jet2k.info(first_frame(dataset)).layers == layers
    assert_pixels(dataset, plugin, photo())

    dataset = dataset_for(photo(), PhotometricInterpretation="YBR_ICT")
    dataset.compress(uid.JPEG2000, photo(), encoding_plugin=plugin, **goal)
    info = jet2k.info(first_frame(dataset))
    assert (info.layers, info.component_transform, info.reversible) == (layers, True, False)
    assert psnr(pixel_array(dataset, decoding_plugin=plugin), photo()) > 50


def test_ratios_by_the_name_that_pylibjpeg_has(plugin):
    dataset = dataset_for(photo(), PhotometricInterpretation="YBR_ICT")
    dataset.compress(uid.JPEG2000, photo(), encoding_plugin=plugin, compression_ratios=[20])
    assert photo().size / 25 < len(first_frame(dataset)) <= photo().size / 20 + 1


@pytest.mark.parametrize(
    ("syntax", "options", "cause"),
    [
        (uid.JPEG2000, {}, "exactly one"),
        (uid.JPEG2000, {"j2k_cr": [5], "j2k_psnr": [40]}, "exactly one"),
        (uid.JPEG2000, {"j2k_psnr": [40, 30]}, "rise"),
    ],
)
def test_goals_that_cannot_be_honoured(syntax, options, cause):
    with pytest.raises(RuntimeError, match=cause):
        dataset_for(photo()).compress(syntax, photo(), encoding_plugin="jet2k", **options)
