"""JPEG input to `info`, `decode` and `verify`."""

import json

import imagecodecs
import numpy as np
import tifffile
from library import jpeg
from library.jpeg import APP0, cjpeg, djpeg, edited, segment


def test_info(jet2k):
    jet2k.put("a.jpg", cjpeg("-progressive -restart 4B"))
    text = jet2k("info", "a.jpg").decode()
    assert "JPEG, " in text and "progressive, Huffman, in 10 scans, restart interval 4" in text
    assert "Wavelet" not in text
    facts = json.loads(jet2k("info", "a.jpg", "--json"))
    expected = {"container": "JPEG", "colour": "YCbCr", "process": "progressive", "scans": 10, "damage": None}
    assert facts.items() >= expected.items()


def test_a_pipe_and_a_reduction(jet2k):
    png = jet2k("decode", "-", "-", "--to", "png", "--reduce", 1, feed=cjpeg())
    assert np.array_equal(imagecodecs.png_decode(png), np.dstack(djpeg(cjpeg(), "-scale 1/2")))


def test_metadata_is_kept_or_named(jet2k):
    profile, xmp = imagecodecs.cms_profile("srgb"), b"<x:xmpmeta/>"
    segments = [
        segment(APP0, b"JFIF\0\1\2\1\x01\x2c\x01\x2c\0\0"),
        segment(APP0 + 1, b"Exif\0\0MM\0*\0\0\0\x08\0\0"),
        segment(APP0 + 1, b"http://ns.adobe.com/xap/1.0/\0" + xmp),
        *jpeg.profile_segments(profile, 300),
    ]
    path = jet2k.decode(edited(cjpeg(), segments, [APP0]), "a.tif", says="no place for 1 Exif segment")
    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages[0]
        assert (page.iccprofile, page.tags["XMP"].value) == (profile, xmp)
        assert np.allclose(page.get_resolution("inch"), 300)


def test_a_folder_of_both_formats(jet2k):
    jet2k.put("in/a.JPG", cjpeg())
    jet2k.put("in/unnamed", cjpeg("-grayscale"))
    jet2k.put("in/cut.jpeg", cjpeg()[:-300])
    jet2k.put("in/open.jpg", cjpeg()[:-2])
    jet2k("encode", "-", "in/b.jph", feed=imagecodecs.png_encode(jpeg.picture()))
    jet2k("decode", "in", "out", "--to", "png", code=3, says="cut short")
    assert jet2k.files("out") == ["a.png", "b.png", "cut.png", "open.png", "unnamed.png"]
    assert np.array_equal(imagecodecs.imread(jet2k.folder / "out" / "a.png"), np.dstack(djpeg(cjpeg())))
    verdicts = jet2k("verify", "in", code=1, says="3 ok").decode()
    assert "cut.jpeg: DAMAGED" in verdicts and "open.jpg: IRREGULAR" in verdicts
    jet2k("decode", "in/cut.jpeg", "strict.png", "--strict", code=1, says="cut short")
    assert not (jet2k.folder / "strict.png").exists()
