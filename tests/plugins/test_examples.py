import runpy
import sys

import imagecodecs
import jet2k
import jet2k.pydicom
import numpy as np
import pydicom
import pytest
import tifffile
from pydicom import encaps, uid
from pydicom.pixels import pixel_array

from . import EXAMPLES
from .dicom import BUNDLED, BUNDLED_FILES, encapsulated
from .pictures import noise, peak_error, photo

pytestmark = pytest.mark.filterwarnings("ignore:.*TNsot")
TILE = 32


@pytest.fixture
def run_example(monkeypatch):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(EXAMPLES / name, run_name="__main__")

    return run


@pytest.fixture
def decode_slide(run_example, tmp_path):
    """Writes 2 by 3 coded tiles as a page that ends inside the last ones, and runs the example on it."""

    def decode(tiles, **tags):
        slide, picture = tmp_path / "slide.svs", tmp_path / "picture.tif"
        tifffile.imwrite(slide, iter(tiles), shape=(60, 90, 3), dtype="u1", tile=(TILE, TILE), **tags)
        run_example("slide_tiles.py", slide, 0, picture)
        return tifffile.imread(picture)

    return decode


def cut(picture):
    return [picture[y : y + TILE, x : x + TILE] for y in (0, TILE) for x in (0, TILE, 2 * TILE)]


def join(tiles):
    return np.vstack([np.hstack(tiles[:3]), np.hstack(tiles[3:])])[:60, :90]


def test_slide_of_ycbcr_tiles_with_one_left_out(decode_slide, encode_422):
    tiles, expected = map(list, zip(*map(encode_422, cut(photo())), strict=True))
    tiles[1], expected[1] = b"", np.full_like(expected[1], 255)
    assert peak_error(decode_slide(tiles, compression=33003, photometric="rgb"), join(expected)) <= 1


def test_slide_of_rgb_tiles(decode_slide):
    tiles = [imagecodecs.jpeg2k_encode(tile, codecformat="j2k") for tile in cut(photo())]
    assert peak_error(decode_slide(tiles, compression=33005, photometric="rgb"), photo()[:60, :90]) == 0


def split_tables(jpeg):
    """Gives the tables and the rest, without application segments, as a TIFF file has them."""
    tables, header, at = b"", b"", 2
    while (marker := jpeg[at + 1]) != 0xDA:
        segment = jpeg[at : at + 2 + int.from_bytes(jpeg[at + 2 : at + 4], "big")]
        at += len(segment)
        if marker in (0xDB, 0xC4):
            tables += segment
        elif marker < 0xE0:
            header += segment
    return b"\xff\xd8" + tables + b"\xff\xd9", b"\xff\xd8" + header + jpeg[at:]


@pytest.mark.parametrize("colour", ["ycbcr", "rgb"])
def test_slide_of_jpeg_tiles_with_shared_tables(colour, decode_slide):
    whole = [
        imagecodecs.jpeg8_encode(tile, 90, outcolorspace=colour, optimize=False) for tile in cut(photo())
    ]
    tables, tiles = zip(*map(split_tables, whole), strict=True)
    assert len(set(tables)) == 1
    options = {"compression": "jpeg", "compressionargs": {"outcolorspace": colour}, "photometric": colour}
    decoded = decode_slide(tiles, jpegtables=tables[0], **options)
    assert peak_error(decoded, join([imagecodecs.jpeg8_decode(jpeg) for jpeg in whole])) == 0


@pytest.fixture
def recode_dicom(run_example, tmp_path):
    def recode(dataset):
        dataset.save_as(tmp_path / "in.dcm", enforce_file_format=True)
        run_example("dicom_to_htj2k.py", tmp_path / "in.dcm", tmp_path / "out.dcm")
        return pydicom.dcmread(tmp_path / "in.dcm"), pydicom.dcmread(tmp_path / "out.dcm")

    return recode


@pytest.mark.parametrize("name", BUNDLED_FILES)
def test_dicom_keeps_its_pixels_and_attributes(name, recode_dicom):
    before, after = recode_dicom(pydicom.dcmread(BUNDLED / name))
    lossless = before.file_meta.TransferSyntaxUID == uid.JPEG2000Lossless
    assert after.file_meta.TransferSyntaxUID == (uid.HTJ2KLossless if lossless else uid.HTJ2K)
    (frame,) = encaps.generate_frames(after.PixelData)
    assert frame.startswith(b"\xff\x4f") and jet2k.info(frame).coder == "HT"
    assert peak_error(*(pixel_array(dataset, decoding_plugin="jet2k") for dataset in (before, after))) == 0
    del before.PixelData, after.PixelData
    assert list(before) == list(after)


def test_dicom_frames_offsets_icon_and_colour_label(recode_dicom):
    frames = noise((3, 20, 30, 3))
    codestreams = [jet2k.encode(frame, format="jp2") for frame in frames]
    dataset = encapsulated(frames[0], codestreams, PlanarConfiguration=1)
    dataset.PixelData, *offsets = encaps.encapsulate_extended(codestreams)
    dataset.ExtendedOffsetTable, dataset.ExtendedOffsetTableLengths = offsets
    icon = encapsulated(noise((8, 8)), [jet2k.encode(noise((8, 8)), format="j2k")])
    icon["PixelData"].is_undefined_length = True
    dataset.IconImageSequence = [icon]

    _, after = recode_dicom(dataset)
    assert (after.PhotometricInterpretation, after.PlanarConfiguration) == ("YBR_RCT", 0)
    assert peak_error(pixel_array(after, decoding_plugin="jet2k"), frames) == 0
    (frame,) = encaps.generate_frames(after.IconImageSequence[0].PixelData)
    assert peak_error(imagecodecs.htj2k_decode(frame), noise((8, 8))) == 0


@pytest.mark.parametrize(("label", "format"), [("YBR_ICT", "j2k"), ("RGB", "jp2")])
def test_dicom_with_subsampled_chroma_is_labelled_ycbcr(label, format, recode_dicom, encode_422):
    codestream, rgb = encode_422(photo(), format)
    _, after = recode_dicom(encapsulated(rgb, [codestream], PhotometricInterpretation=label))
    assert after.PhotometricInterpretation == "YBR_FULL"
    assert peak_error(pixel_array(after, decoding_plugin="jet2k"), rgb) == 0


def test_dicom_whose_boxes_matter_is_refused(recode_dicom, data_folder):
    frame = (data_folder / "conformance" / "file2.jp2").read_bytes()  # its channels are out of order
    with pytest.raises(ValueError, match="channel order"):
        recode_dicom(encapsulated(jet2k.decode(frame), [frame]))


def test_dicom_of_another_syntax_is_refused(recode_dicom, tmp_path):
    with pytest.raises(ValueError, match="Explicit VR Little Endian, not classic"):
        recode_dicom(pydicom.dcmread(BUNDLED / "CT_small.dcm"))
    assert not (tmp_path / "out.dcm").exists()
