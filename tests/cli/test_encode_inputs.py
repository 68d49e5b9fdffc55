"""Every kind of picture file that `encode` reads."""

import io
import os
import zlib
from functools import partial
from struct import pack

import numpy as np
import pytest
import tifffile
from library.capped import apply_caps
from PIL import Image

from .encoding import assert_exact, decoded, depths, facts, noise, png_of, pnm_of, scene, tiff_of
from .pictures import LINEAR_GRAY, WIDE_RGB, black_ink_profile, png_chunks, tiff_tags

XMP = b"<x:xmpmeta xmlns:x='adobe:ns:meta/'/>"
XMP_CHUNK = b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + XMP
GEO_TAGS = [
    (33550, "d", 3, (10, 20, 0)),
    (33922, "d", 6, (0, 0, 0, 5000.5, 7000, 0)),
    (34735, "H", 8, (1, 1, 0, 1, 1025, 0, 1, 2)),
    (34737, "s", 0, "a map|"),
]


def raw_options(pixels, bits):
    height, width, channels = pixels.shape
    return "--raw", f"{width}x{height}x{channels}", "--bits", bits, *["--signed"] * (pixels.dtype.kind == "i")


@pytest.mark.parametrize(
    ("kind", "channels", "bits"),
    [("png", 1, bits) for bits in (1, 2, 3, 4, 7, 8, 9, 15, 16)]
    + [("png", 3, 5), ("png", 3, 12), ("pgm", 1, 1), ("pgm", 1, 12), ("ppm", 3, 8), ("pam", 5, 10)]
    + [(kind, 3, bits) for kind in ("tif", "pgx") for bits in (1, 8, 12, 16, 24, 31, -4, -12, -16, -31)],
)
def test_what_decode_writes_comes_back_with_its_depth(jet2k, kind, channels, bits):
    pixels = noise(channels, abs(bits), bits < 0)
    jet2k.encode(pixels.tobytes(), "first.jp2", *raw_options(pixels, abs(bits)))
    jet2k("decode", "first.jp2", f"between.{kind}")
    jet2k("encode", f"between.{kind}", "out.jph", "--verify", says="verified: exact")
    assert depths(jet2k) == [bits] * channels
    assert jet2k("decode", "out.jph", "-", "--to", "raw", "-q") == pixels.tobytes()


# ---- PNG


@pytest.mark.parametrize("interlace", [False, True])
@pytest.mark.parametrize(("channels", "bits"), [(1, 2), (2, 8), (3, 16), (4, 8)])
def test_png(jet2k, channels, bits, interlace):
    pixels = noise(channels, bits)
    assert_exact(jet2k, png_of(pixels, bitdepth=bits, interlace=interlace), pixels)
    assert facts(jet2k)["picture"]["alpha"] == (channels % 2 == 0)


@pytest.mark.parametrize("channels", [3, 4])
def test_png_palette(jet2k, channels):
    palette, indices = noise(channels, size=(16, 1))[0], noise(1, 4)
    file = png_of(indices, bitdepth=4, palette=list(map(tuple, palette.tolist())))
    assert_exact(jet2k, file, palette[indices[..., 0]])


def test_png_transparent_gray_becomes_alpha(jet2k):
    gray = noise(1, 2)
    assert_exact(jet2k, png_of(gray, bitdepth=2, transparent=1), np.dstack([gray * 85, (gray != 1) * 255]))


@pytest.mark.parametrize("interlace", [False, True])
def test_sbit_is_ignored_if_even_the_last_sample_would_lose_a_bit(jet2k, interlace):
    pixels = noise(1, 8, size=(512, 300)).astype(np.uint16) * 257
    pixels[-1, -1] -= 1
    assert_exact(jet2k, png_of(pixels, [(b"sBIT", b"\x08")], bitdepth=16, interlace=interlace), pixels)
    assert depths(jet2k) == [16]


# ---- TIFF


@pytest.mark.parametrize(
    "options",
    [
        {"rowsperstrip": 5, "compression": "lzw", "predictor": True},
        {"tile": (16, 32), "compression": "zlib"},
        {"planarconfig": "separate", "rowsperstrip": 7, "compression": "zlib"},
        {"planarconfig": "separate", "tile": (32, 16)},
        {"bigtiff": True, "byteorder": ">"},
    ],
    ids=str,
)
@pytest.mark.parametrize(("channels", "bits"), [(3, 8), (7, -16), (2, 31)])
def test_tiff_layouts(jet2k, options, channels, bits):
    pixels = noise(channels, abs(bits), bits < 0)
    assert_exact(jet2k, tiff_of(pixels, **options), pixels)
    assert depths(jet2k) == [bits] * channels


def packed_tiff(pixels, bits, order):
    """Gray, in one strip."""
    height, width, _ = pixels.shape
    fields = pixels.astype(np.int64) >> np.arange(bits)[::-1] & 1
    rows = np.packbits(fields.reshape(height, -1), axis=1)
    data = (rows.reshape(-1, 3)[:, ::-1] if bits == 24 and order == "<" else rows).tobytes()
    tags = {256: width, 257: height, 258: bits, 262: 1, 273: 8, 279: len(data)}
    tags[339] = 2 if pixels.dtype.kind == "i" else 1
    directory = b"".join(pack(order + "HHII", tag, 4, 1, value) for tag, value in tags.items())
    header = (b"II" if order == "<" else b"MM") + pack(order + "HI", 42, 8 + len(data))
    return header + data + pack(order + "H", len(tags)) + directory + bytes(4)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("bits", [1, 3, 12, -14, 24, -27])
def test_tiff_packed_depths(jet2k, bits, order):
    pixels = noise(1, abs(bits), bits < 0)
    assert_exact(jet2k, packed_tiff(pixels, abs(bits), order), pixels)
    assert depths(jet2k) == [bits]


def test_tiff_with_one_huge_compressed_strip(jet2k):
    pixels = np.tile(noise(1, 16, size=(64, 64)), (33, 33, 1))
    assert_exact(jet2k, tiff_of(pixels, rowsperstrip=len(pixels), compression="zlib"), pixels)


def test_tiff_where_zero_is_white(jet2k):
    pixels = noise(1, 16)
    assert_exact(jet2k, tiff_of(pixels, photometric="miniswhite"), 65535 - pixels)
    assert_exact(jet2k, tiff_of(pixels > 9999, photometric="miniswhite", tile=(16, 16)), pixels <= 9999)


@pytest.mark.parametrize(("bits", "scale"), [(8, 257), (8, 256), (8, 1), (16, 1)])
def test_tiff_palette(jet2k, bits, scale):
    palette, indices = noise(3, bits, size=(256, 1))[0], noise(1)
    file = tiff_of(indices, photometric="palette", colormap=palette.T.astype(np.uint16) * scale)
    assert_exact(jet2k, file, palette[indices[..., 0]])
    assert depths(jet2k) == [bits] * 3


@pytest.mark.parametrize("kind", ["assocalpha", "unassalpha", "unspecified"])
def test_tiff_alpha(jet2k, kind):
    assert_exact(jet2k, tiff_of(noise(4), photometric="rgb", extrasamples=[kind]), noise(4))
    picture = facts(jet2k)["picture"]
    assert (picture["alpha"], picture["premultiplied"]) == (kind != "unspecified", kind == "assocalpha")


def test_tiff_lab_keeps_its_meaning(jet2k):
    red_and_gray = np.array([[[138, 81, 70], [128, 0, 0], [231, -50, 0]]]).astype(np.uint8)
    assert_exact(jet2k, tiff_of(red_and_gray, photometric="cielab"), red_and_gray ^ [0, 128, 128])
    rgb = decoded(jet2k, "out.jph", "--srgb")
    assert np.abs(rgb[0, :2] - [[255, 0, 0], [119, 119, 119]]).max() <= 2
    jet2k("decode", "out.jph", "itu.tif")
    jet2k("encode", "itu.tif", "again.jph")
    assert (jet2k.folder / "again.jph").read_bytes() == (jet2k.folder / "out.jph").read_bytes()


@pytest.mark.parametrize("layout", [{"rowsperstrip": 16}, {"tile": (32, 32)}], ids=str)
def test_tiff_with_jpeg(jet2k, layout):
    file = tiff_of(scene(), photometric="rgb", compression="jpeg", **layout)
    assert_exact(jet2k, file, tifffile.imread(io.BytesIO(file)))


@pytest.mark.parametrize("layout", [{"rowsperstrip": 16}, {"tile": (32, 32)}], ids=str)
def test_tiff_ycbcr_is_kept_if_jp2_has_its_kind(jet2k, layout):
    ycbcr = Image.fromarray(scene()).convert("YCbCr")
    options = {"photometric": "ycbcr", "subsampling": (1, 1), **layout}
    jet2k.encode(tiff_of(np.array(ycbcr), **options), "kept.jph")
    assert jet2k("decode", "kept.jph", "-", "--to=pgx", "--components=2").endswith(ycbcr.tobytes()[2::3])
    jet2k.encode(tiff_of(np.array(ycbcr), iccprofile=WIDE_RGB, **options), "rgb.jph", says="converted to RGB")
    for name in "kept.jph", "rgb.jph":
        assert np.abs(decoded(jet2k, name) - np.array(ycbcr.convert("RGB"), int)).max() <= 1


def test_a_stated_range_that_the_samples_exceed_is_ignored(jet2k):
    pixels = noise(1, 13)
    stale = [(281, "H", 1, 4095), (340, "H", 1, 0), (341, "H", 1, 4095)]
    assert_exact(jet2k, tiff_of(pixels, extratags=stale), pixels)
    assert depths(jet2k) == [16]


def test_tiff_pages_must_be_chosen_but_overviews_need_not(jet2k):
    def two_pages(kind):
        file = io.BytesIO()
        with tifffile.TiffWriter(file) as writer:
            writer.write(noise(1)[..., 0], metadata=None)
            writer.write(noise(1, 7)[::2, ::2, 0], metadata=None, subfiletype=kind)
        return file.getvalue()

    jet2k.encode(two_pages(0), "out.jph", code=1, says="it has 2 pages")
    jet2k.encode(two_pages(0), "out.jph", "--page", 2, code=1, says="no page 2")
    assert_exact(jet2k, two_pages(0), noise(1, 7)[::2, ::2], "--page", 1)
    assert_exact(jet2k, two_pages(1), noise(1))


# ---- PNM, PAM, PGX and raw


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        (b"P1 # a comment\n3 2\n01 1\n100", [[[1], [0], [0]], [[0], [1], [1]]]),
        (b"P2\n2 1\n1023\n1023\t7\n", [[[1023], [7]]]),
        (b"P3\r\n1 1\r\n255\r\n1 2 3", [[[1, 2, 3]]]),
        (b"P4\n9 1\n\x7f\x00", [[[1]] + [[0]] * 7 + [[1]]]),
        (b"P5\n#\n2 1\n255\n\n#", [[[10], [35]]]),
        (b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 2\nMAXVAL 255\nTUPLTYPE GRAYSCALE_ALPHA\nENDHDR\n\1\2", [[[1, 2]]]),
        (b"PG LM - 12 2 1\n\xfe\xff\1\0", [[[-2], [1]]]),
        (b"PG ML 4 1 1\r\n\x0f", [[[15]]]),
    ],
)
def test_plain_formats(jet2k, contents, expected):
    assert_exact(jet2k, contents, expected)


def test_what_netpbm_says_beyond_the_samples_is_warned_of(jet2k):
    assert_exact(jet2k, b"P5 1 1 100\n\x64", [[[100]]], says="white is 127 rather than 100")
    assert_exact(jet2k, pnm_of(noise()) * 2, noise(), says="further pictures")


def test_a_pgx_set_of_unlike_components(jet2k):
    files = [
        b"PG ML +8 5 3\n" + noise(1, size=(5, 3)).tobytes(),
        b"PG ML -12 3 2\n" + noise(1, 12, True, (3, 2)).astype(">i2").tobytes(),
        b"PG ML -3 5 1\n" + noise(1, 3, True, (5, 1)).tobytes(),
    ]
    for i, contents in enumerate(files):
        jet2k.put(f"in_{i}.pgx", contents)
    jet2k("encode", "in.pgx", "out.j2k", "--verify", says="verified: exact")
    jet2k("decode", "out.j2k", "back.pgx")
    assert [(jet2k.folder / f"back_{i}.pgx").read_bytes() for i in range(3)] == files


def test_raw_planes(jet2k):
    pixels = noise(3, 10)
    assert_exact(jet2k, np.moveaxis(pixels, 2, 0).tobytes(), pixels, *raw_options(pixels, 10), "--planar")


def test_raw_with_subsampled_chroma(jet2k):
    planes = [noise(1, size=(701, 301)), noise(1, 7, size=(351, 151)), noise(1, 6, size=(351, 151))]
    options = "--raw", "701x301x3", "--subsample", "2x2"
    jet2k.encode(b"".join(map(bytes, planes)), "out.jhc", *options, "--verify", says="verified: exact")
    jet2k("decode", "out.jhc", "back.pgx")
    for i, plane in enumerate(planes):
        assert (jet2k.folder / f"back_{i}.pgx").read_bytes().endswith(b"\n" + plane.tobytes())
    jet2k("decode", "out.jhc", "planes.ppm", says="--ycbcr makes them RGB")
    jet2k("encode", "in", "out.jph", *options)
    assert np.array_equal(decoded(jet2k), decoded(jet2k, "out.jhc", "--ycbcr"))


@pytest.mark.parametrize(
    ("contents", "arguments", "message"),
    [
        (b"", "", "it is not PNG, TIFF"),
        (b"\xff\xd8\xff\xe0", "", "JPEG and JPEG 2000 need 'jet2k recode'"),
        (b"GIF89a", "", "bare samples need --raw"),
        (png_of(noise())[:-99], "", "cut short"),
        (png_of(noise()).replace(b"IDAT", b"IDAT\0"), "", "PNG file is damaged"),
        (tiff_of(noise())[:-99], "", "cut short"),
        (
            tiff_of(scene(), photometric="rgb", compression="jpeg")[:-99] + b"\xff\xd9" * 50,
            "",
            "Corrupt JPEG",
        ),
        (b"II*\0\xff\xff\xff\x7f", "", "TIFF file is damaged"),
        (tiff_of(noise().astype(np.float32)), "", "floating-point"),
        (tiff_of(noise(1, 32)), "", "range of 31 unsigned bits"),
        (pnm_of(noise())[:-1], "", "36 of 37 rows"),
        (b"P5 4000000000 4000000000 255\n", "", "cut short"),
        (b"P5 0 1 255\n", "", "empty"),
        (b"P6 1 1 65536\n", "", "header is damaged"),
        (b"P2 2 1 3\n1 4", "", "'4' in row 0"),
        (b"P5 1 1 3\n\4", "", "range of 2 unsigned bits"),
        (b"PG ML +8 2\n1 ab", "", "header is damaged"),
        (pnm_of(noise(1, 13), 16), "--bits 12", "range of 12 unsigned bits"),
        (pnm_of(noise()), "--bits 12", "more than its 8-bit samples"),
        (pnm_of(noise()), "--page 1", "needs a TIFF"),
        (pnm_of(noise(1)), "--ycbcr", "three colour channels"),
        (bytes(7), "--raw 2x2x2", "it has 7 bytes, but --raw with 8 bits describes 8"),
        (b"\xf7", "--raw 1x1x1 --bits 4 --signed", "range of 4 signed bits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named_and_harms_nothing(jet2k, contents, arguments, message):
    old = jet2k.put("out.jph", b"old")
    jet2k.encode(contents, "out.jph", *arguments.split(), code=1, says=message)
    assert (jet2k.files(), old.read_bytes()) == (["in", "out.jph"], b"old")


def with_png_size(file, width, height):
    header = b"IHDR" + pack(">II", width, height) + file[24:29]
    return file[:12] + header + pack(">I", zlib.crc32(header)) + file[33:]


@pytest.mark.unsanitized
@pytest.mark.parametrize(("size", "interlace"), [((2**31 - 1, 1), False), ((30_000, 30_000), True)])
def test_a_png_that_is_far_too_short_for_its_size_takes_no_memory(jet2k, size, interlace):
    file = with_png_size(png_of(noise(4, 16), bitdepth=16, interlace=interlace), *size)
    caps = partial(apply_caps, megabytes=400, seconds=2)
    jet2k.encode(file, "out.jph", "--threads=1", code=1, says="too short for its size", preexec_fn=caps)


@pytest.mark.parametrize(
    "make",
    [
        lambda pixels: png_of(pixels, bitdepth=8, interlace=True),
        lambda pixels: tiff_of(pixels[:16, :16], tile=(4096, 4096), compression="zlib"),
        # Each plane's strip fits, and the four do not.
        lambda pixels: tiff_of(pixels, planarconfig="separate", rowsperstrip=len(pixels), compression="zlib"),
    ],
    ids=["interlaced PNG", "tiles", "planes"],
)
def test_what_is_read_at_once_counts_against_the_memory_limit(jet2k, make):
    file = make(np.zeros((16384, 256, 4), np.uint8))
    jet2k.encode(file, "out.jph", "--limit=memory=12M", code=1, says='the "memory" limit is 12000000')
    assert jet2k.files() == ["in"]
    jet2k.encode(file, "out.jph", "--limit=memory=100M")


def test_a_png_that_is_compressed_as_far_as_can_be(jet2k):
    file = io.BytesIO()
    Image.new("L", (8000, 1000)).save(file, "PNG", compress_level=9)
    assert len(file.getvalue()) < 8000
    assert facts(jet2k, jet2k.encode(file.getvalue(), "out.jph"))["width"] == 8000


def test_a_png_that_grows_wider_before_it_is_read_again(jet2k):
    """The warning says that the header has been read, and the output waits for its reader."""
    chunks = (b"gAMA", pack(">I", 100_000)), (b"paDd", bytes(100_000))
    old = png_of(np.zeros((64, 64, 1), np.uint8), before=chunks)
    source = jet2k.put("in", old)
    os.mkfifo(jet2k.folder / "out.jph")
    with jet2k.start("encode", "in", "out.jph", "--verify") as process:
        assert b"gamma" in process.stderr.readline()
        with source.open("r+b") as file:
            file.write(with_png_size(old, 4159, 64))
        assert (jet2k.folder / "out.jph").read_bytes() == b""
        assert b"has changed since it was opened" in process.stderr.read()
    assert process.returncode == 1


# ---- Metadata


@pytest.mark.parametrize("name", ["out.jp2", "out.jph"])
def test_tiff_metadata_comes_back(jet2k, name):
    tags = [*GEO_TAGS, (700, "B", len(XMP), XMP)]
    options = {"photometric": "rgb", "iccprofile": WIDE_RGB, "resolution": (300, 600), "extratags": tags}
    jet2k.encode(tiff_of(noise(), byteorder=">", **options), name)
    jet2k("decode", name, "back.tif")
    before, after = tiff_tags(jet2k.folder / "in"), tiff_tags(jet2k.folder / "back.tif")
    for key in "InterColorProfile", "XMP", *(key for key in before if key.startswith(("Model", "Geo"))):
        assert after[key] == before[key]
    assert sum(key.startswith(("Model", "Geo")) for key in after) == len(GEO_TAGS)
    assert [np.divide(*after[f"{axis}Resolution"]) for axis in "XY"] == [300, 600]

    jet2k("encode", "in", "out.j2k", says="a bare codestream cannot")
    for loss in "ICC profile", "resolution", "XMP", "georeferencing":
        assert loss in jet2k.messages


@pytest.mark.parametrize("xmp_is_last", [False, True])
def test_png_metadata_comes_back(jet2k, xmp_is_last):

    chunks = [(b"iCCP", b"p\0\0" + zlib.compress(LINEAR_GRAY, 0)), (b"pHYs", pack(">IIB", 11811, 5906, 1))]
    file = png_of(noise(2), chunks + [XMP_CHUNK] * (not xmp_is_last), [XMP_CHUNK] * xmp_is_last)
    assert_exact(jet2k, file, noise(2))
    jet2k("decode", "out.jph", "back.png")
    back = png_chunks(jet2k.folder / "back.png")
    assert zlib.decompress(back[b"iCCP"].split(b"\0", 1)[1][1:]) == LINEAR_GRAY
    assert (back[b"pHYs"], back[b"iTXt"]) == (chunks[1][1], XMP_CHUNK[1])
    jet2k("encode", "in", "out.jhc", says="cannot say that a channel is alpha")


def test_a_cmyk_profile_is_kept_under_the_jpx_brand(jet2k):
    file = tiff_of(noise(4), photometric="separated", iccprofile=black_ink_profile())
    assert_exact(jet2k, file, noise(4), name="out.jp2")
    assert [facts(jet2k, "out.jp2")[key] for key in ("container", "colour")] == ["JPX", "CMYK"]
    jet2k("decode", "out.jp2", "back.tif")
    assert tiff_tags(jet2k.folder / "back.tif")["InterColorProfile"] == black_ink_profile()


def test_a_profile_for_other_channels_does_not_cost_the_picture(jet2k):
    assert_exact(jet2k, tiff_of(noise(1), iccprofile=WIDE_RGB), noise(1), says="ICC profile")
