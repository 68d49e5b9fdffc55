"""Each format gives back the stored samples, or refuses."""

import os
import re
import subprocess
import zlib

import numpy as np
import png
import pytest
from library.generate import picture
from library.writer import Channel, Stream, Style, boxes
from PIL import Image

from .pictures import WIDE_RGB, assert_pixels, blank, pixels_of, png_chunks, read_png, stream_of, tiff_tags

RGBA = boxes.colour(boxes.SRGB), boxes.definitions((0, 0, 1), (1, 0, 2), (2, 0, 3), (3, 1, 0))
GRAY_ALPHA = boxes.colour(boxes.GRAY), boxes.definitions((0, 0, 1), (1, 1, 0))


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize(
    ("name", "channels"),
    [(name, count) for name in ("a.png", "a.tif", "a.TIFF", "a.pnm", "a.pam") for count in (1, 3)]
    + [("a.pgm", 1), ("a.ppm", 3), ("a.pam", 7), ("a.tif", 2), ("a.tif", 7)],
)
def test_samples_come_back(jet2k, name, channels, bits):
    stream = stream_of([Channel(bits)] * channels, content="noise")
    assert_pixels(jet2k.decode(stream, name), pixels_of(stream))
    assert jet2k.files() == [name, "in.jph"]


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.ppm"])
@pytest.mark.parametrize(
    "encode", [["opj_compress", "-o", "in.jp2"], ["ojph_compress", "-reversible", "true", "-o", "in.j2c"]]
)
def test_pictures_from_peers_that_span_many_strips(jet2k, encode, name):
    source = np.dstack(picture((701, 1103), 3).planes).astype(np.uint8)
    Image.fromarray(source).save(jet2k.folder / "source.ppm")
    subprocess.run([*encode, "-i", "source.ppm"], cwd=jet2k.folder, check=True, capture_output=True)
    jet2k("decode", encode[-1], name)
    with Image.open(jet2k.folder / name) as decoded:
        assert np.array_equal(decoded, source)


@pytest.mark.parametrize(
    "depths", [[bits] for bits in range(1, 17)] + [[4] * 3, [5, 6, 5, 1], [13, 1]], ids=str
)
def test_png_scales_odd_depths_and_gives_them_back(jet2k, depths):
    stream = stream_of([Channel(bits) for bits in depths], content="noise")
    header = {4: RGBA, 2: GRAY_ALPHA}.get(len(depths))
    path = jet2k.decode(boxes.wrap(stream, *header) if header else stream, "a.png")
    chunks, source, depths = png_chunks(path), pixels_of(stream), np.array(depths)
    stored = chunks[b"IHDR"][8]
    assert list(chunks.get(b"sBIT", [stored])) == list(depths)
    assert np.array_equal(read_png(path) >> stored - depths, source)
    assert_pixels(path, source * (2**stored - 1) / (2**depths - 1), peak=0.999)


@pytest.mark.parametrize("name", ["a.png", "a.pgm", "a.pam"])
@pytest.mark.parametrize("channel", [Channel(12, True), Channel(17)], ids=["signed", "deep"])
def test_signed_or_deep_samples_suggest_tiff(jet2k, name, channel):
    jet2k.decode(stream_of([channel]), name, code=1, says="-bit samples: write TIFF")
    assert jet2k.files() == ["in.jph"]


@pytest.mark.parametrize(("name", "channels"), [("a.pgm", 3), ("a.ppm", 4), ("a.pnm", 2), ("a.png", 5)])
def test_channels_are_never_dropped(jet2k, name, channels):
    jet2k.decode(stream_of(channels), name, code=1, says=f"cannot hold {channels} channels")
    assert jet2k.files() == ["in.jph"]


def test_png_says_when_it_makes_a_channel_alpha(jet2k):
    stream = stream_of(4)
    file = boxes.wrap(stream, boxes.colour(boxes.SRGB), boxes.definitions((0, 0, 1), (1, 0, 2), (2, 0, 3)))
    path = jet2k.decode(file, "a.png", says="as RGB and alpha")
    assert_pixels(path, pixels_of(stream))


@pytest.mark.parametrize("bits", [3, 8, 12, 16])
def test_gray_fills_a_ppm(jet2k, bits):
    stream = stream_of([Channel(bits)], content="noise")
    path = jet2k.decode(stream, "a.ppm")
    assert path.read_bytes().startswith(b"P6\n45 37\n%d\n" % (2**bits - 1))
    assert_pixels(path, pixels_of(stream).repeat(3, 2))


def test_pam_names_alpha_and_brings_depths_together(jet2k):
    stream = stream_of([Channel(5)] * 3 + [Channel(1)], content="noise")
    path = jet2k.decode(boxes.wrap(stream, *RGBA), "a.pam", says="scaled to 5 bits")
    assert b"\nDEPTH 4\nMAXVAL 31\nTUPLTYPE RGB_ALPHA\n" in path.read_bytes()
    assert_pixels(path, pixels_of(stream) * [1, 1, 1, 31])


@pytest.mark.parametrize(
    ("channels", "dtype"),
    [
        ([Channel(1)], "uint8"),
        ([Channel(7, True)] * 3, "int8"),
        ([Channel(12)] * 3, "uint16"),
        ([Channel(8), Channel(8, True)], "int16"),
        ([Channel(31)], "uint32"),
        ([Channel(1, True), Channel(8), Channel(23)], "int32"),
    ],
)
def test_tiff_and_raw_hold_any_sample(jet2k, channels, dtype):
    stream = stream_of(channels, content="noise")
    path = jet2k.decode(stream, "a.tif")
    assert_pixels(path, pixels_of(stream))
    tags = tiff_tags(path)
    ranges = (tags[name] for name in ("SMinSampleValue", "SMaxSampleValue"))
    lows, highs = (list(ends if isinstance(ends, bytes) else np.ravel(ends)) for ends in ranges)
    assert (lows, highs) == ([c.low for c in channels], [c.high for c in channels])

    raw = jet2k.decode(stream, "a.raw", says=f"interleaved little-endian {dtype}\n")
    assert raw.read_bytes() == pixels_of(stream).astype(np.dtype(dtype).newbyteorder("<")).tobytes()


def test_pgx_holds_each_component_as_stored(jet2k):
    channels = [Channel(8), Channel(12, True, (2, 1)), Channel(20, False, (2, 3)), Channel(4, True)]
    stream = stream_of(channels, content="noise")
    jet2k.decode(boxes.wrap(stream, boxes.colour(boxes.SYCC)), "a.pgx")
    headers = [b"+8 45 37", b"-12 23 37", b"+20 23 13", b"-4 45 37"]
    for index, dtype in enumerate(["u1", ">i2", ">u4", "i1"]):
        expected = b"PG ML %s\n" % headers[index] + stream.picture.planes[index].astype(dtype).tobytes()
        assert (jet2k.folder / f"a_{index}.pgx").read_bytes() == expected

    jet2k("decode", "in.jph", "b.pgx", "--components", "3,1")
    assert jet2k.files()[4:] == ["b_1.pgx", "b_3.pgx", "in.jph"]
    piped = jet2k("decode", "in.jph", "-", "--to", "pgx", "--components", "3")
    assert piped == (jet2k.folder / "a_3.pgx").read_bytes() == (jet2k.folder / "b_3.pgx").read_bytes()
    jet2k("decode", "in.jph", "-", "--to", "pgx", code=1, says="a file for each of 4 components")


@pytest.mark.parametrize("content", ["noise", "flat"])
@pytest.mark.parametrize("size", [(511, 512), (511, 1024), (1, 131073), (1500, 1600)], ids=str)
def test_png_is_the_same_on_any_number_of_threads(jet2k, size, content):
    """The rows fill one piece of the zlib stream, two, just over one, and more than there are threads."""
    source = np.random.default_rng(1).integers(0, 256 if content == "noise" else 1, size[::-1], np.uint8)
    Image.fromarray(source).save(jet2k.folder / "in.pgm")
    jet2k("encode", "in.pgm", "in.jph")
    one, *others = (jet2k("decode", "in.jph", "-", "--to", "png", "--threads", count) for count in (1, 3, 20))
    assert others == [one, one]
    path = jet2k.put("a.png", one)
    stream = b"".join(data for name, data in png.Reader(bytes=one).chunks() if name == b"IDAT")
    assert len(zlib.decompress(stream)) == source.size + size[1]
    assert_pixels(path, source[..., None])


def test_png_stops_its_threads_when_the_disk_is_full(jet2k):
    noise = np.random.default_rng(1).bytes(1500 * 1600)
    jet2k.encode(b"P5 1500 1600 255\n" + noise, "in.jph")
    jet2k("decode", "in.jph", "/dev/full", "--to", "png", "--threads", 4, code=1, says="No space left")


def test_png_is_about_as_small_as_with_libpngs_defaults(jet2k):
    source = Image.fromarray(np.dstack(picture((701, 500), 3).planes).astype(np.uint8))
    source.save(jet2k.folder / "in.png")
    jet2k("encode", "in.png", "in.jph")
    assert len(jet2k("decode", "in.jph", "-", "--to", "png")) < 1.1 * (jet2k.folder / "in.png").stat().st_size


@pytest.mark.parametrize(
    ("library", "arguments"),
    [
        ("isal", "decode in.jph b.png"),
        ("tiff", "decode in.jph b.tif"),
        ("tiff", "encode a.tif b.jph"),
        ("lcms2", "decode in.jph b.ppm --srgb"),
        ("lcms2", "encode a.tif b.jph"),
    ],
)
def test_a_library_is_loaded_only_by_files_that_need_it(jet2k, library, arguments):
    name = re.search(rb"lib%s\.so\.\d+" % library.encode(), jet2k.program.read_bytes())[0].decode()
    broken = {"env": os.environ | {"LD_LIBRARY_PATH": str(jet2k.put(f"lib/{name}", b"").parent)}}
    jet2k.decode(stream_of(), "a.ppm", **broken)
    jet2k.decode(boxes.wrap(stream_of(), boxes.icc_profile(WIDE_RGB)), "a.tif")
    jet2k(*arguments.split(), code=1, says="cannot load a library that it needs: ", **broken)
    assert name in jet2k.messages
    assert jet2k.files() == ["a.ppm", "a.tif", "in.jph", f"lib/{name}"]


def test_png_may_be_wider_than_libpng_allows_by_default(jet2k):
    assert_pixels(jet2k.decode(blank(1_000_001, 1), "a.png"), np.full((1, 1_000_001, 1), 128))


@pytest.mark.parametrize(
    ("arguments", "options", "window"),
    [
        ("--reduce 2", {"reduce": 2}, np.s_[:]),
        ("--layers 1", {"layers": 1}, np.s_[:]),
        ("--region 3,5,20,9", {}, np.s_[5:14, 3:23]),
        ("--region 3,5,20,9 --reduce 1", {"reduce": 1}, np.s_[3:7, 2:12]),
        ("--tile 5", {}, np.s_[16:32, 32:]),
        ("--components 2,0", {}, np.s_[..., [2, 0]]),
        ("--threads 1 --backend cpu --strict", {}, np.s_[:]),
    ],
)
def test_options_choose_what_is_decoded(jet2k, arguments, options, window):
    stream = Stream(picture(channels=3, tile_size=(16, 16)), Style(layers=3))
    assert_pixels(jet2k.decode(stream, "a.tif", *arguments.split()), pixels_of(stream, **options)[window])


@pytest.mark.parametrize("arguments", ["--reduce 3", "--region 40,0,6,1", "--tile 1", "--components 3"])
def test_a_request_beyond_the_file_fails(jet2k, arguments):
    jet2k.decode(stream_of(), "a.tif", *arguments.split(), code=1, says="jet2k: in.jph: ")
    assert jet2k.files() == ["in.jph"]
