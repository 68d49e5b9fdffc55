"""Assertions that several tests share."""

import math
from contextlib import contextmanager

import numpy as np
import pytest
from jpylyzer import boxvalidator

from .api import Failure, Status
from .writer.settings import shrink, within

# The test data's manifest calls these truncated, but they hold every byte that their packet headers announce.
# This is all that they lack.
UNFINISHED_END_MARKERS = {"truncated_last_byte.jp2": b"\xd9", "truncated_ecw_rgb16.jp2": b"\xff\xd9"}


def assert_near(actual, expected, peak, what=""):
    assert [plane.shape for plane in actual] == [plane.shape for plane in expected], what
    for index, (got, wanted) in enumerate(zip(actual, expected, strict=True)):
        if np.array_equal(got, wanted):
            continue
        error = np.abs(np.subtract(got, wanted, dtype=np.float64))
        wrong = error > peak
        if wrong.any():
            y, x = np.unravel_index(wrong.argmax(), wrong.shape)
            raise AssertionError(
                f"channel {index}: {wrong.sum()} of {wrong.size} samples are wrong, by up to {error.max()}; "
                f"first at x={x} y={y}: {got[y, x]} instead of {wanted[y, x]}; {what}"
            )


def assert_same(actual, expected, what=""):
    assert_near(actual, expected, 0, what)


def assert_exact(decoded, expected, warnings=0):
    assert (decoded.status, decoded.warnings) == (Status.OK, warnings), decoded.message
    assert_same(decoded.planes, expected)


def psnr(planes, picture, window=...):
    """Over all channels, each against its own peak."""
    errors = [
        (np.subtract(got, wanted, dtype=np.float64)[window] / (channel.high - channel.low)).ravel()
        for got, wanted, channel in zip(planes, picture.planes, picture.channels, strict=True)
    ]
    mean_square = np.mean(np.square(np.concatenate(errors)))
    return -10 * math.log10(mean_square) if mean_square else math.inf


@contextmanager
def refused(status, cause=""):
    """The block must fail with this status, and a message that matches `cause`."""
    with pytest.raises(Failure, match=f"(?i)^{status.name}: .*({cause})"):
        yield


def failed_checks(data, format):
    """The names of the rules that the file breaks, by jpylyzer."""
    options = {"validationFormat": format.name.lower(), "verboseFlag": False}
    options.update(nullxmlFlag=False, packetmarkersFlag=False)
    result = boxvalidator.BoxValidator(options, "JP2", data).validate()
    failed = [test.tag for test in result.tests.iter() if test.text is False]
    assert result.isValid == (not failed)
    return failed


def crop(planes, steps, origin, region, reduce=0):
    """The part of a whole picture's planes that a region covers. Every edge rounds up on its own grid."""
    x, y, width, height = region
    window = origin[0] + x, origin[1] + y, origin[0] + x + width, origin[1] + y + height
    grids = [[step << reduce for step in pair] for pair in steps]
    return [
        plane[within(shrink(window, *grid), shrink(2 * origin, *grid))]
        for plane, grid in zip(planes, grids, strict=True)
    ]
