"""Every truncation point of two small files, through every operation and on every instruction set."""

from functools import cache

import pytest

from . import generate, openjpeg
from .api import Failure, Status, View
from .checks import assert_same, refused
from .encoding import Format
from .gpu import outcome
from .recoding import recode_reported
from .shapes import wrapped
from .writer import Coding, Stream, Style, boxes
from .writer.stream import SOD, SOT


@cache
def small_file(coder):
    """With boxes, two tiles, layers, several tile-parts for each tile, and every marker for packets."""
    picture = generate.picture((12, 8), 3, tile_size=(8, 8))
    if coder == "classic":
        options = "-n 2 -b 4,4 -t 8,8 -r 2,1 -TP R -SOP -EPH -TLM -PLT"
        return wrapped(openjpeg.encode(picture.planes, options), boxes.colour(boxes.SRGB))
    coding = Coding(1, block=(4, 4), sets=2, refined=True)
    style = Style(coding, transform=True, layers=2, parts=2, start_markers=True, end_markers=True)
    return boxes.wrap(Stream(picture, style, lengths="TLM PLT"), boxes.colour(boxes.SRGB))


def check_cut(contexts, data, expected):
    decoded = [context.decode(data, view=View.COMPONENTS) for context in contexts]
    for context, found in zip(contexts, decoded, strict=True):
        assert found.status == expected and (found.status or found.warnings)
        assert_same(found.planes, decoded[0].planes, context)
        with context.open(data) as image:
            assert image.inspect()[0].status == expected
            with refused(Status.ERROR_DAMAGED):
                image.decode(strict=True)
            recoded = [recode_reported(context, image, format=format) for format in (Format.JP2, Format.JPH)]
        assert [result.status for result in recoded] == [expected] * 2
    for result in recoded:
        assert_same(context.decode(result.data, view=View.COMPONENTS, strict=True).planes, found.planes)


@pytest.mark.parametrize("coder", ["classic", "ht"])
def test_every_truncation_point_gives_a_clean_result(contexts, coder):
    data = small_file(coder)
    assert data.count(SOT + b"\0\x0a") >= 4 and data.count(SOD) >= 4
    main_header_size = data.index(SOT + b"\0\x0a") + len(SOT)
    for size in range(main_header_size):
        failure = outcome(contexts[0].open, data[:size])
        assert isinstance(failure, Failure), size
        assert failure.status == (Status.ERROR_DAMAGED if size else Status.ERROR_FORMAT), size
    for size in range(main_header_size, len(data)):
        lacks_only_its_end_marker = size >= len(data) - 2
        check_cut(contexts, data[:size], Status.OK if lacks_only_its_end_marker else Status.PARTIAL)
