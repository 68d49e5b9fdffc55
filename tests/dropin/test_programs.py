"""Debian's own programs, unchanged, on both libraries."""

import shlex
import shutil

import imagecodecs
import numpy as np
import pytest
import tifffile
from conftest import skip_unless_in_ci
from library import openjpeg
from library.checks import assert_near, assert_same, psnr
from library.generate import picture
from library.writer import Channel, boxes

from . import documents

PILLOW = "/usr/bin/python3 -c 'import sys; from PIL import Image; image = Image.open(sys.argv[1]); {}'"
READERS = {
    "opj_decompress": "opj_decompress -o out.png -i {}",
    "Pillow": PILLOW.format("image.save(sys.argv[2])") + " {} out.png",
    "GDAL": "gdal_translate -if JP2OpenJPEG {} out.png",
    "ImageMagick": "convert {} out.png",
    "libvips": "vips jp2kload {} out.png",
}
# Each on a file with several tiles, or on one that is wider than GDAL's blocks.
PARTS = {
    "opj_decompress": "opj_decompress -r 1 -l 1 -d 30,10,900,60 -o out.png -i {}",
    "Pillow": PILLOW.format("image.reduce = 1; image.load(); image.save(sys.argv[2])") + " {} out.png",
    "GDAL": "gdal_translate -srcwin 100 10 1000 50 -outsize 50% 50% {} out.png",
    "libvips": "vips jp2kload {} out.png --page 1",
}
LOSSLESS_WRITERS = {
    "opj_compress": "opj_compress -i {} -o out.jp2",
    "Pillow": PILLOW.format("image.save(sys.argv[2], tile_size=(128, 64))") + " {} out.jp2",
    "GDAL": "gdal_translate -of JP2OpenJPEG -co REVERSIBLE=YES -co QUALITY=100 -co BLOCKXSIZE=128 {} out.jp2",
    "ImageMagick": "convert {} out.jp2",
    "libvips": "vips jp2ksave {} out.jp2 --lossless --tile-width 128 --tile-height 64",
}
LOSSY_WRITERS = {
    "Pillow": PILLOW.format("image.save(sys.argv[2], quality_layers=[40, 10], irreversible=True)")
    + " {} out.jp2",
    "GDAL": "gdal_translate -of JP2OpenJPEG -co QUALITY=10 {} out.jp2",
    "ImageMagick": "convert {} -define jp2:rate=10 out.jp2",
    "libvips": "vips jp2ksave {} out.jp2 --Q 40 --subsample-mode off",
}
PICTURES = {
    "rgb": [Channel()] * 3,
    "rgba": [Channel()] * 4,
    "gray16": [Channel(16)],
}


def run(library, template, path, work="decode"):
    command = [word.replace("{}", str(path)) for word in shlex.split(template)]
    if not shutil.which(command[0]):
        skip_unless_in_ci(f"{command[0]} is not installed")
    library.run(*command, work=work)


def planes_of(pixels):
    return list(np.atleast_3d(pixels).transpose(2, 0, 1))


def read(library, template, path):
    run(library, template, path)
    return planes_of(imagecodecs.png_decode((library.folder / "out.png").read_bytes()))


def jp2(source, arguments):
    count = len(source.planes)
    header = [boxes.colour(boxes.SRGB if count >= 3 else boxes.GRAY)]
    header += [boxes.definitions((0, 0, 1), (1, 0, 2), (2, 0, 3), (3, 1, 0))] * (count == 4)
    codestream = openjpeg.encode(source.planes, arguments, source.channels[0].bits)
    return boxes.preamble(source, *header, brand=b"jp2 ") + boxes.box(b"jp2c", codestream)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    codings = {"rgb": "-I -r 40,10", "rgba": "-t 256,64", "gray16": ""}
    for name, channels in PICTURES.items():
        (folder / f"{name}.jp2").write_bytes(jp2(picture((1100, 300), channels), codings[name]))
    return folder


@pytest.mark.parametrize("name", PICTURES)
@pytest.mark.parametrize("program", READERS)
def test_reading(real, ours, files, program, name):
    expected, actual = (read(library, READERS[program], files / f"{name}.jp2") for library in (real, ours))
    assert_near(actual, expected, name == "rgb")
    assert actual[0].shape == (300, 1100)


@pytest.mark.parametrize("name", ["rgb", "rgba"])
@pytest.mark.parametrize("program", PARTS)
def test_reading_a_part(real, ours, files, program, name):
    expected, actual = (read(library, PARTS[program], files / f"{name}.jp2") for library in (real, ours))
    assert_near(actual, expected, name == "rgb")
    assert actual[0].shape[1] <= 550


@pytest.mark.parametrize("boxed", [True, False], ids=["jp2", "bare"])
def test_poppler(real, ours, tmp_path, boxed):
    source = picture((150, 110), 3)
    documents.write_pdf(
        tmp_path / "page.pdf", jp2(source, "") if boxed else openjpeg.encode(source.planes), 150, 110
    )
    command = "pdftoppm -png -singlefile -r 72 {} out"
    expected, actual = (read(library, command, tmp_path / "page.pdf") for library in (real, ours))
    assert_same(actual, expected)
    assert psnr(actual, source) > 20


@pytest.mark.parametrize("ycbcr", [False, True], ids=["rgb", "ycbcr"])
def test_openslide(real, ours, tmp_path, ycbcr):
    source = picture((128, 128), 3)
    documents.write_slide(tmp_path / "slide.svs", source.planes, 64, ycbcr=ycbcr)
    command = "openslide-write-png {} 10 20 0 100 90 out.png"
    expected, actual = (read(library, command, tmp_path / "slide.svs") for library in (real, ours))
    assert_same(actual, expected)
    if not ycbcr:
        assert_same(actual[:3], [plane[20:110, 10:110] for plane in source.planes])


def write(library, template, source):
    pixels = np.dstack(source.planes).astype("u2" if source.channels[0].bits > 8 else "u1")
    (library.folder / "in.png").write_bytes(imagecodecs.png_encode(pixels.squeeze()))
    run(library, template, "in.png", "encode")
    return (library.folder / "out.jp2").read_bytes()


@pytest.mark.parametrize(
    ("program", "name"),
    # Pillow reads 16-bit PNG in a mode that it cannot write.
    [
        (program, name)
        for program in LOSSLESS_WRITERS
        for name in PICTURES
        if (program, name) != ("Pillow", "gray16")
    ],
)
def test_writing(take_steps, real, ours, program, name):
    source = picture((200, 150), PICTURES[name])
    written = [write(library, LOSSLESS_WRITERS[program], source) for library in (real, ours)]
    expected, actual = (take_steps(real, data, "seekable header decode") for data in written)
    assert actual.stdout == expected.stdout
    assert np.array_equal(actual.samples, np.ravel(source.planes))


@pytest.mark.parametrize("program", LOSSY_WRITERS)
def test_writing_with_loss(real, ours, program):
    source = picture((200, 150), 3)
    theirs, own = (write(library, LOSSY_WRITERS[program], source) for library in (real, ours))
    quality = psnr(openjpeg.decode(own), source)
    if program == "libvips":  # which asks for a PSNR
        assert quality >= 40 - 0.05
    else:
        assert len(own[own.index(openjpeg.START) :]) <= 200 * 150 * 3 / 10
        assert quality > psnr(openjpeg.decode(theirs), source) - 0.3


def test_libvips_builds_its_own_images_for_tiff(real, ours, tmp_path):
    """It rounds to YCbCr itself, so even a lossless file differs from the source."""
    source = picture((200, 150), 3)
    tifffile.imwrite(tmp_path / "in.tif", np.dstack(source.planes).astype("u1"))
    for library in real, ours:
        run(library, "vips tiffsave {} out.tif --tile --compression jp2k --lossless", "../in.tif", "encode")
    expected = read(real, "vips tiffload {} out.png", "out.tif")
    for library in real, ours:
        assert_same(read(library, "vips tiffload {} out.png", ours.folder / "out.tif"), expected)
