"""The standard's conformance files and everyday files from many encoders, each by its manifest."""

import hashlib
import lzma
import re
import subprocess

import numpy as np
import pytest
from PIL import Image

from . import openjpeg
from .api import Failure, Status, View, Warn
from .checks import UNFINISHED_END_MARKERS, assert_near, assert_same, refused


def read_reference(path):
    header, _, body = lzma.decompress(path.read_bytes()).partition(b"\n")
    bits, width, height = map(int, re.findall(rb"\d+", header))
    dtype = f">{'i' if b'-' in header else 'u'}{1 if bits <= 8 else 2}"
    return np.frombuffer(body, dtype).reshape(height, width)


def sample_hash(planes):
    digest = hashlib.sha256()
    for plane in planes:
        digest.update(np.ascontiguousarray(plane, "<i4"))
    return digest.hexdigest()


def describe(channels):
    return " ".join(f"{c.width}x{c.height}:{'s' if c.is_signed else 'u'}{c.bits}" for c in channels)


@pytest.fixture
def render(decode, context, build_folder, tmp_path):
    """8-bit sRGB. The library applies no ICC profile, so files that have one go through the command line."""

    def render_file(path):
        decoded = decode(path, view=View.RGB)
        if not context.open(path).info.icc_profile_size:
            return [np.rint(plane * (255 / (2**decoded.shape.bits - 1))) for plane in decoded.planes]
        output = tmp_path / "srgb.png"
        subprocess.run([build_folder / "cli" / "jet2k", "decode", path, output, "--srgb"], check=True)
        with Image.open(output) as picture:
            return np.moveaxis(np.asarray(picture.convert("RGB")), 2, 0)

    return render_file


@pytest.mark.manifest("conformance/manifest.tsv")
def test_conformance(rows, data_folder, decode, render):
    folder, kind = data_folder / "conformance", rows[0]["reference_of"]
    path = folder / rows[0]["file"]
    if kind == "rendered":
        planes = render(path)
    else:
        decoded = decode(path, reduce=int(rows[0]["reduce"]))
        assert decoded.status == Status.OK, decoded.message
        planes = [plane[:128, :128] >> 4 for plane in decoded.planes] if kind == "class0" else decoded.planes
    for row in rows:
        plane, reference = planes[int(row["component"])], read_reference(folder / row["reference"])
        assert_near([plane], [reference], int(row["peak"]), f"component {row['component']}")
        if row["mse"] != "-":
            assert np.mean(np.square(plane.astype(float) - reference)) <= float(row["mse"])


@pytest.mark.manifest("conformance/jp2_components.tsv")
def test_components_of_conformance_jp2(rows, data_folder, decode):
    decoded = decode(data_folder / "conformance" / rows[0]["file"])
    assert decoded.status == Status.OK
    assert sample_hash(decoded.planes) == rows[0]["sha256_samples"]


@pytest.mark.manifest("wild/manifest.tsv")
def test_wild(rows, data_folder, decode, context):
    (row,) = rows
    path = data_folder / "wild" / row["file"]
    if row["expect"] == "part2":
        with refused(Status.ERROR_UNSUPPORTED, "Part 2"):
            context.decode(path)
        return
    with context.open(path) as image:
        assert describe(image.channels(view=View.COMPONENTS)) == row["components"]
        if row["expect"] == "truncated" and row["file"] not in UNFINISHED_END_MARKERS:
            try:
                assert image.decode().status == Status.PARTIAL
            except Failure as failure:
                assert failure.status == Status.ERROR_DAMAGED
            return
        assert image.decode().status == Status.OK, "the picture that the boxes describe"
    decoded = decode(path)
    assert decoded.status == Status.OK, decoded.message
    if "no-EOC" in row["coding"]:
        assert decoded.warnings & (Warn.NO_END_MARKER | Warn.TRAILING_BYTES)
    if row["expect"] == "exact":
        assert sample_hash(decoded.planes) == row["sha256_samples"]
    elif row["expect"] == "near":
        peak = int(row["peak_vs_openjpeg"]) + openjpeg.allowance(decoded.shape.bits)
        assert_near(decoded.planes, openjpeg.decode(path.read_bytes()), peak)
    else:
        mended = context.decode(path.read_bytes() + UNFINISHED_END_MARKERS[path.name], view=View.COMPONENTS)
        assert mended.warnings == decoded.warnings ^ Warn.NO_END_MARKER
        assert_same(decoded.planes, mended.planes)
