"""Conventions of OpenJPEG that users of both pydicom and Pillow rely on."""

from collections.abc import Sequence
from typing import Any

from ._info import Info


def has_subsampled_chroma(info: Info) -> bool:
    """Such a codestream is taken as YCbCr, even where boxes call it RGB."""
    areas = [component.step_x * component.step_y for component in info.components]
    return len(areas) == 3 and areas[0] < areas[1] == areas[2]


def layered_goal(ratios: Sequence[float], psnrs: Sequence[float]) -> dict[str, Any]:
    """A list of quality layers as keywords of `encode`. A ratio of at most 1, or 0 dB, keeps everything."""
    if any(psnrs):
        return {"psnr": [psnr or "lossless" for psnr in psnrs]}
    if any(ratio > 1 for ratio in ratios):
        return {"ratio": [ratio if ratio > 1 else "lossless" for ratio in ratios]}
    return {}
