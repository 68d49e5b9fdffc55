"""Pillow's images and save options as a call of `encode`. Each step takes the options that it knows."""

import os
from typing import IO, Any

import numpy as np
from PIL import Image

import jet2k

from ._conventions import keeps_everything, layered_goal, step_of_one_level
from ._pillow_open import METRES_PER_INCH
from ._reports import warn

SUFFIXES = {".jph": "jph", ".jhc": "jhc", ".j2k": "j2k", ".j2c": "j2k", ".jpc": "j2k"}
COLOURS = {
    **dict.fromkeys(("L", "LA", "I;16", "I;16L", "I;16B"), "gray"),
    **dict.fromkeys(("RGB", "RGBA"), "RGB"),
    "YCbCr": "YCbCr",
    "CMYK": "CMYK",
}
ICC_SPACES = {"gray": b"GRAY", "RGB": b"RGB ", "YCbCr": b"RGB ", "CMYK": b"CMYK"}
GOALS = ("quality", "qstep", "ratio", "psnr", "size")
RENAMED = {"tile_size": "tile", "codeblock_size": "block", "progression": "progression"}
NO_OFFSET = (0, 0), [0, 0]
ONLY_DEFAULTS: dict[str, Any] = {"offset": NO_OFFSET, "tile_offset": NO_OFFSET, "cinema_mode": ["no"]}


def save(image: Image.Image, file: IO[bytes], filename: str | bytes) -> None:
    if image.mode not in COLOURS:
        raise OSError(f"cannot write mode {image.mode} as JPEG 2000")
    options = {
        name: value
        for name, value in image.encoderinfo.items()
        if value is not None and value not in ONLY_DEFAULTS.get(name, ())
    }
    samples = np.asarray(image)
    bits = samples.itemsize * 8
    if options.pop("signed", False):
        samples = (samples ^ 1 << bits - 1).astype(f"i{samples.itemsize}")
    format = _format(options, os.fsdecode(filename))
    keywords = _coding(options) | _goal(options, bits) | _meaning(options, image, format in ("jp2", "jph"))
    if options:
        raise ValueError(f"cannot save JPEG 2000 with {', '.join(options)}")
    file.write(jet2k.encode(samples, format=format, **keywords))


def _format(options: dict[str, Any], filename: str) -> str:
    named = SUFFIXES.get(os.path.splitext(filename)[1].lower(), "jp2")
    bare = options.pop("no_jp2", False) or named in ("j2k", "jhc")
    if options.pop("ht", named in ("jph", "jhc")):
        return "jhc" if bare else "jph"
    return "j2k" if bare else "jp2"


def _coding(options: dict[str, Any]) -> dict[str, Any]:
    keywords = {ours: options.pop(theirs) for theirs, ours in RENAMED.items() if theirs in options}
    keywords |= {switch: bool(options.pop(switch)) for switch in ("mct", "plt") if switch in options}
    if resolutions := options.pop("num_resolutions", 0):
        keywords["levels"] = resolutions - 1
    if precinct := options.pop("precinct_size", None):
        keywords["precincts"] = [precinct]
    return keywords


def _goal(options: dict[str, Any], bits: int) -> dict[str, Any]:
    unit, layers = options.pop("quality_mode", "rates"), options.pop("quality_layers", [])
    if unit not in ("rates", "dB"):
        raise ValueError(f'quality_mode is "rates" or "dB", not {unit!r}')
    if not isinstance(layers, list | tuple):
        raise ValueError(f"quality_layers is a list of numbers, not {layers!r}")
    goal = {name: options.pop(name) for name in GOALS if name in options}
    if goal and layers:
        raise ValueError(f"give quality_layers or {' or '.join(goal)}, not both")
    goal |= layered_goal(layers, []) if unit == "rates" else layered_goal([], layers)

    lossless = keeps_everything(goal)
    irreversible = options.pop("irreversible", not lossless)
    if not irreversible and not lossless:
        goal["reversible"] = True
    if irreversible and lossless:
        goal["qstep"] = step_of_one_level(bits)
    return goal


def _comment(options: dict[str, Any], image: Image.Image) -> str:
    """Pillow's comments are bytes, which Latin-1 carries unchanged. JPEG's often end in a NUL."""
    inherited = "comment" not in options
    comment = options.pop("comment", image.info.get("comment") or b"")
    text: str = (comment.encode() if isinstance(comment, str) else comment).decode("latin-1").rstrip("\0")
    if inherited and "\0" in text:
        warn("the image's comment is binary, and is left out")
        return ""
    return text


def _meaning(options: dict[str, Any], image: Image.Image, has_boxes: bool) -> dict[str, Any]:
    """What the options do not give comes from the image's `info`."""
    colour = COLOURS[image.mode]
    keywords: dict[str, Any] = {"colour": colour, "alpha": image.mode.endswith("A")}
    if comment := _comment(options, image):
        keywords["comment"] = comment

    kept = {}
    if all(density > 0 for density in image.info.get("dpi") or [0]):
        kept["dpi"] = image.info["dpi"]
    # `convert` leaves the former mode's profile in `info`.
    if (image.info.get("icc_profile") or b"")[16:20] == ICC_SPACES[colour]:
        kept["icc_profile"] = image.info["icc_profile"]
    if has_boxes:
        if dpi := options.pop("dpi", kept.get("dpi")):
            keywords["pixels_per_metre"] = (np.broadcast_to(dpi, 2).astype(float) / METRES_PER_INCH).tolist()
        keywords["icc_profile"] = options.pop("icc_profile", kept.get("icc_profile")) or None
    elif colour in ("CMYK", "YCbCr"):
        raise OSError(f"a bare codestream cannot say that it is {colour}")
    elif kept:
        warn(f"a bare codestream has no place for the image's {' and '.join(kept)}")
    return keywords
