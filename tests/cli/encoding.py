"""Picture files for `encode`, and ways to look at what it writes."""

import io
import json

import numpy as np
import png
import tifffile


def noise(channels=3, bits=8, signed=False, size=(45, 37)):
    """With both extremes, in the smallest type."""
    lowest = -(1 << bits - 1) if signed else 0
    highest = lowest + (1 << bits) - 1
    pixels = np.random.default_rng(bits).integers(lowest, highest + 1, (size[1], size[0], channels))
    pixels.flat[0], pixels.flat[-1] = lowest, highest
    return pixels.astype(f"<{'i' if signed else 'u'}{1 if bits <= 8 else 2 if bits <= 16 else 4}")


def scene(size=(200, 150)):
    """RGB that is smooth enough for lossy coding to have something to keep."""
    y, x = np.mgrid[: size[1], : size[0]]
    waves = np.dstack([np.sin(x / (9 + c)) * np.cos(y / 7) for c in range(3)])
    return (112 + 100 * waves + noise(3, 5, size=size)).astype(np.uint8)


def pnm_of(pixels, bits=8):
    height, width, channels = pixels.shape
    header = f"P{5 if channels == 1 else 6}\n{width} {height}\n{(1 << bits) - 1}\n"
    return header.encode() + pixels.astype(">u2" if bits > 8 else "u1").tobytes()


def png_of(pixels, before=(), after=(), **options):
    """`before` and `after` are chunks to put around the samples."""
    height, width, channels = pixels.shape
    options = {"greyscale": channels < 3 and "palette" not in options, "alpha": channels % 2 == 0} | options
    plain, file = io.BytesIO(), io.BytesIO()
    png.Writer(width, height, **options).write(plain, pixels.reshape(height, -1).tolist())
    header, *middle, end = png.Reader(bytes=plain.getvalue()).chunks()
    png.write_chunks(file, [header, *before, *middle, *after, end])
    return file.getvalue()


def tiff_of(pixels, **options):
    if pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    elif options.setdefault("planarconfig", "contig") == "separate":
        pixels = np.moveaxis(pixels, 2, 0)
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, **{"photometric": "minisblack", "metadata": None} | options)
    return file.getvalue()


def facts(jet2k, name="out.jph"):
    return json.loads(jet2k("info", name, "--json"))


def depths(jet2k, name="out.jph"):
    return [-c["bits"] if c["signed"] else c["bits"] for c in facts(jet2k, name)["components"]]


def decoded(jet2k, name="out.jph", *arguments):
    return np.atleast_3d(tifffile.imread(io.BytesIO(jet2k("decode", name, "-", "--to", "tif", *arguments))))


def assert_exact(jet2k, contents, expected, *arguments, name="out.jph", says="verified: exact"):
    jet2k.encode(contents, name, "--verify", *arguments, says=says)
    assert len(jet2k.messages.splitlines()) == 1 + (says != "verified: exact"), jet2k.messages
    assert np.array_equal(decoded(jet2k, name), expected)
