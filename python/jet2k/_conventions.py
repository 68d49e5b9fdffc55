"""Conventions of OpenJPEG that users of both pydicom and Pillow rely on."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from ._info import Info

MOST_DECIBELS = 140


def has_subsampled_chroma(info: Info) -> bool:
    """Such a codestream is taken as YCbCr, even where boxes call it RGB."""
    areas = [component.step_x * component.step_y for component in info.components]
    return len(areas) == 3 and areas[0] < areas[1] == areas[2]


def layered_goal(ratios: Sequence[float], psnrs: Sequence[float]) -> dict[str, Any]:
    """A list of quality layers as keywords of `encode`.

    A layer keeps everything, and so is the last, at a ratio of at most 1, at 0 dB, or past `MOST_DECIBELS`.
    """
    if psnrs:
        name, given, lossy = (
            "psnr",
            psnrs,
            list(takewhile(lambda psnr: psnr and psnr <= MOST_DECIBELS, psnrs)),
        )
    else:
        name, given, lossy = "ratio", ratios, list(takewhile(lambda ratio: ratio > 1, ratios))
    return {name: lossy if len(lossy) == len(given) else [*lossy, "lossless"]} if lossy else {}


def keeps_everything(goal: dict[str, Any]) -> bool:
    return all(isinstance(value, list) and value[-1:] == ["lossless"] for value in goal.values())


def step_of_one_level(bits: int) -> float:
    """The `qstep` of the 9/7 when it keeps everything."""
    return 0.5 ** min(bits, 24)
