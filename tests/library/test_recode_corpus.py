"""Every undamaged file of the test data, to the other coder and back."""

import re

import pytest

from . import openjpeg
from .api import Status, View, enumeration
from .checks import UNFINISHED_END_MARKERS, assert_exact, assert_near, assert_same, failed_checks, refused
from .encoding import Format
from .recoding import recode, recode_reported

Coder = enumeration("coder")

# OpenJPEG refuses HT with a region of interest (RGN), which these have.
WITH_REGION = re.compile("(p0|ds0_ht|ds0_hm)_(03|06|13|15)")
# In the region of this picture, cut short and lossy, OpenJPEG and we differ on the classic original as well.
READ_OTHERWISE = re.compile("ds0_h[tm]_06")
# Its encoder ended some layers too early, so they decode to other values than their passes have. Recoded,
# they have those of the passes.
MISCUT_LAYERS = "astro_swap_palette_lossy.jp2"
# These come back under the JPX brand, which jpylyzer does not know.
NEEDING_JPX = "file5", "file7", "jpx_brand", "pdf_cmyk", "pdf_lab"


def reading_of_openjpeg(name, image, data, recoded):
    """It also refuses HT with layers. The classic result then stands in, if it reads that as we do."""
    info = image.info
    if info.coder == Coder.CLASSIC or (info.layers == 1 and not WITH_REGION.match(name)):
        return openjpeg.decode(data)
    theirs, ours = openjpeg.decode(recoded), image.decode(view=View.COMPONENTS)
    if not READ_OTHERWISE.match(name):
        assert_near(theirs, ours.planes, 0 if info.reversible else 1 + openjpeg.allowance(ours.shape.bits))
    return theirs


def check_there_and_back(context, name, data):
    with context.open(data) as image:
        is_classic = image.info.coder == Coder.CLASSIC
        formats = [Format.JPH, Format.JP2] if is_classic else [Format.JP2, Format.JPH]
        there = recode(context, image, format=formats[0])
        results = dict(zip(formats, [there, recode(context, there, format=formats[1])], strict=True))
        original = image.decode(view=View.COMPONENTS)
        picture = image.decode() if image.info.box_count else None
        theirs = reading_of_openjpeg(name, image, data, there)
        faults = failed_checks(data, formats[1]) if image.info.box_count else []

    for format, file in results.items():
        decoded = context.decode(file, view=View.COMPONENTS)
        assert decoded.status == Status.OK, decoded.message
        assert_same(decoded.planes, original.planes, format.name)
        if picture:
            assert_same(context.decode(file).planes, picture.planes, f"the picture of the {format.name}")
        if format == Format.JP2 or not WITH_REGION.match(name):
            assert_same(openjpeg.decode(file), theirs, f"OpenJPEG's reading of the {format.name}")
        if format == Format.JPH or not name.startswith(NEEDING_JPX):
            assert set(failed_checks(file, format)) <= set(faults)


def check_layers_come_back(context, name, data):
    with context.open(data) as image:
        layers, is_classic = image.info.layers, image.info.coder == Coder.CLASSIC
        if layers == 1 or not is_classic:
            return
        there = recode(context, image, format=Format.JHC, keep_layers=True)
        back = recode(context, there, format=Format.J2K, keep_layers=True)
        for count in {layers} if name == MISCUT_LAYERS else {1, layers // 2, layers}:
            options = {"view": View.COMPONENTS, "layers": count}
            assert_same(
                context.decode(back, **options).planes, image.decode(**options).planes, f"{count} layers"
            )


@pytest.mark.manifest("conformance/manifest.tsv")
def test_conformance(rows, data_folder, context):
    name = rows[0]["file"]
    data = (data_folder / "conformance" / name).read_bytes()
    check_there_and_back(context, name, data)
    check_layers_come_back(context, name, data)


@pytest.mark.manifest("wild/manifest.tsv")
def test_wild(rows, data_folder, context):
    name, expect = rows[0]["file"], rows[0]["expect"]
    data = (data_folder / "wild" / name).read_bytes()
    if expect == "part2":
        with refused(Status.ERROR_UNSUPPORTED, "Part 2"):
            recode(context, data)
    elif expect == "truncated" and name not in UNFINISHED_END_MARKERS:
        recoded = recode_reported(context, data)
        assert recoded.status == Status.PARTIAL
        assert_exact(context.decode(recoded.data), context.decode(data).planes)
    else:
        # Without its end marker, OpenJPEG misreads the original's last block.
        data += UNFINISHED_END_MARKERS.get(name, b"")
        check_there_and_back(context, name, data)
        check_layers_come_back(context, name, data)
