"""Encoding and recoding."""

from typing import Any, Unpack

import numpy as np

from . import _native
from ._errors import ArgumentError
from ._foreign import on_device
from ._options import EncodeOptions, PictureOptions, RecodeOptions
from ._reports import check, warn
from ._samples import describe
from ._sources import Bytes, Source, image_of, resolve
from ._surfaces import is_planar

_PICTURE_KEYWORDS = PictureOptions.__optional_keys__
_IN_BOXES = "icc_profile", "pixels_per_metre", "metadata"
_LAYER_GOALS = {"ratio": "layer_ratios", "psnr": "layer_psnrs"}
_LAYER_KEYWORDS = {*_LAYER_GOALS, *_LAYER_GOALS.values()}


def _with_layer_goals(options: dict[str, Any]) -> dict[str, Any]:
    """The library takes the last of a list of ratios or PSNRs apart from the others."""
    for name, earlier_name in _LAYER_GOALS.items():
        if earlier_name in options:  # its length would go unchecked against `layers`
            raise TypeError(f"got an unexpected keyword argument {earlier_name!r}")
        goals: Any = options.get(name)
        if isinstance(goals, str) or not hasattr(goals, "__len__") or not np.size(goals):
            continue
        *earlier, last = np.ravel(np.array(goals, object))
        count = len(earlier) + 1
        if options.get("layers") not in (None, count):
            raise ArgumentError(f"{name} lists {count} layers, but layers asks for {options['layers']}")
        options = {**options, earlier_name: earlier or None, name: None if last == "lossless" else last}
    return options


def _split(options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """What the samples mean, and how they are coded."""
    if not _LAYER_KEYWORDS.isdisjoint(options):
        options = _with_layer_goals(options)
    meaning = {}
    for name in _PICTURE_KEYWORDS.intersection(options):
        value = meaning[name] = options.pop(name)
        if name in _IN_BOXES and value is not None and str(options.get("format")).lower() in ("jhc", "j2k"):
            warn(f"a bare codestream has no place for {name}")
    return meaning, options


def encode(array: Any, *, layout: str = "HWC", **options: Unpack[EncodeOptions]) -> bytes:
    """Encodes an array of (H, W) or (H, W, C), or a list of planes. The default is lossless HTJ2K.

    Any strides, byte order and integer or bool type will do. An array on a GPU is encoded there.

    Args:
        format: "jph" (the default) or, as a bare codestream, "jhc" are HT. "jp2" and "j2k" are classic.
        layout: "CHW" for an array of (C, H, W).
        bits, signed: The samples' depth and sign, for all channels or for each. By default those of a type
            of 8 or 16 bits; for a wider one, the least that holds its values. Nothing is scaled.
        subsampling: (x, y) steps for each plane; by default the least that give the planes' sizes.
        quality: Lossy, from 1 to 100 like JPEG's.
        qstep: Lossy, with this base step as a fraction of the samples' range.
        psnr: Lossy, with at least this many dB. A rising list gives a layer each, and its last may be
            "lossless".
        size, ratio, bpp: Lossy, with a hard cap on the file. A falling list of ratios gives a layer each,
            and its last may be "lossless".
        reversible: Meet a PSNR or a cap with the 5/3 wavelet, not the 9/7. Classic only.
        layers: Quality layers, each doubling the size. Classic only.
        roi: (x, y, width, height) to code before all else.
        colour: "gray", "RGB", "YCbCr", "CMYK" or "Lab". By default it follows the number of channels.
        alpha, premultiplied: The channel after the colour channels is opacity. Without `colour`, that is
            the default for an array of two or four channels.
        icc_profile, pixels_per_metre, lab_range, lab_offset: As in `Info`.
        metadata: Boxes to add, as pairs of type and contents.
        tile, block: A side, or (width, height).
        precincts: Such sizes from the finest resolution down; the last repeats.
        levels: Wavelet levels.
        progression: "LRCP", "RLCP", "RPCL", "PCRL" or "CPRL".
        tile_parts: Any of "resolution", "component" and "layer".
        block_style: Any of "bypass", "reset", "terminate-all", "causal", "predictable" and
            "segmentation-symbols".
        tlm, plt, sop, eph, mct: Turn those markers, or the component transform, on or off.
        comment: Latin-1 text for the codestream.
        preset, frame_rate: "dicom-rpcl"; or "cinema-2k" or "cinema-4k", at 24 or 48.
        threads, cancel, backend, device: As for `decode`; `device` is a number.
    """
    meaning, coding = _split(options)
    picture, surface, _alive = describe(array, layout != "HWC" and is_planar(layout), meaning)
    ((report, file),) = _native.encode([(picture, surface, coding)])
    if report:
        check(report)
    return file


def encode_batch(arrays: Any, *, layout: str = "NHWC", **options: Unpack[EncodeOptions]) -> list[bytes]:
    """Encodes each of several arrays, or each item of one, as `encode` would; small ones go faster so.

    `layout` is "NHWC" or "NCHW". The first item that fails raises its error.
    """
    stack = on_device(arrays)
    if stack is not None:
        arrays = [stack[index] for index in range(stack.shape[0])]
    planar, (meaning, coding) = is_planar(layout, "N"), _split(options)
    described = [describe(array, planar, meaning) for array in arrays]
    results = _native.encode([(picture, surface, coding) for picture, surface, _ in described])
    for index, (report, _) in enumerate(results):
        if report:
            check(report, index=index)
    return [file for _, file in results]


def recode(
    source: Source, *, partial: bool = False, tables: Bytes | None = None, **options: Unpack[RecodeOptions]
) -> bytes:
    """Rewrites a JPEG 2000 file as HT or classic, with the same samples; or encodes a JPEG's own planes.

    For JPEG, the keywords of `encode` on coding apply. For JPEG 2000, only `format` (by default "jph"),
    `progression`, `tile_parts`, `tlm`, `plt`, `sop`, `eph`, `comment`, `threads` and `cancel` do. And:

    Args:
        layers, reduce: Keep only the first layers, or make that many of a JPEG; drop the finest resolutions.
        keep_layers: Keep the quality layers through a change of coder, which otherwise leaves one.
        drop_packet_markers: Leave out the source's SOP and EPH markers.
        ycbcr: A bare codestream is YCbCr, and its new boxes are to say so.
        partial: For a damaged file, warn and give a sound file of what its bytes allow.
        tables: As for `decode`.
    """
    report, file = _native.recode(image_of(resolve(source, True), tables), _with_layer_goals({**options}))
    if report:
        check(report, partial)
    return file
