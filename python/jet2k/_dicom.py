"""DICOM frames, for the pydicom and pylibjpeg plugins. `options` are those of pydicom's runners.

pydicom loads pylibjpeg's entry points while it is itself being imported, so this must not import it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

import jet2k

from ._conventions import has_subsampled_chroma, keeps_everything, layered_goal, step_of_one_level

END_OF_CODESTREAM = b"\xff\xd9"
LOSSLESS_SYNTAX = "1.2.840.10008.1.2.4.90"
YCBCR_LABELS = ("YBR_FULL", "YBR_FULL_422")
TRANSFORM_LABELS = ("YBR_RCT", "YBR_ICT")


def container_bits(bits: int) -> int:
    return max(8, 1 << (bits - 1).bit_length())


def without_padding(frame: bytes) -> bytes:
    """DICOM pads a frame to an even length, which is no irregularity to warn of."""
    return frame[:-1] if frame[-3:-1] == END_OF_CODESTREAM else frame


def decode_frame(frame: bytes, options: Mapping[str, Any]) -> tuple[NDArray[Any], bool]:
    """Gives the stored values as (H, W) or (H, W, C), and whether they are RGB.

    The codestream outranks the data set. pydicom relabels the data set as RGB after the first frame, so
    the later ones must come out the same under that label.
    """
    frame = without_padding(frame)
    info = jet2k.info(frame)
    declared = options["columns"], options["rows"], options["samples_per_pixel"]
    is_colour = declared[2] == 3
    labelled_ycbcr = options["photometric_interpretation"] in YCBCR_LABELS
    convert = has_subsampled_chroma(info) and not labelled_ycbcr
    # One sample is an index into the data set's own palette, whatever the boxes say.
    samples = jet2k.decode(frame, view="picture" if is_colour else "components", ycbcr=convert)

    height, width, channels = np.atleast_3d(samples).shape
    if (width, height, channels) != declared:
        raise ValueError(
            f"the frame has {width} columns, {height} rows and {channels} samples per pixel, "
            "but the data set declares {}, {} and {}".format(*declared)
        )
    room = container_bits(max(options["bits_allocated"], options["bits_stored"]))
    if samples.itemsize * 8 > room and (samples.min() < -(1 << room - 1) or samples.max() >= 1 << room):
        raise ValueError(f"the frame's values do not fit the data set's {room} Bits Allocated")
    return samples, is_colour and (not labelled_ycbcr or info.component_transform or info.colour == "YCbCr")


def frame_bytes(samples: NDArray[Any], bits: int, planar: bool) -> bytearray:
    """Little-endian, in the container for that many bits."""
    if planar:
        samples = np.moveaxis(np.atleast_3d(samples), -1, 0)
    stored = np.ascontiguousarray(samples, dtype=f"<u{container_bits(bits) // 8}")
    return bytearray(stored.data)


def is_planar(options: Mapping[str, Any]) -> bool:
    return bool(options["samples_per_pixel"] > 1 and options.get("planar_configuration"))


def encode_frame(frame: bytes, options: Mapping[str, Any], planar: bool) -> bytes:
    bits, signed = options["bits_stored"], options["pixel_representation"]
    samples = np.frombuffer(frame, f"<{'i' if signed else 'u'}{container_bits(bits) // 8}")
    if signed and bits < container_bits(bits):
        # Writers may leave the bits above the sign clear. Anything else there is refused, not dropped.
        sign = 1 << bits - 1
        samples = np.where(samples >> bits == 0, (samples ^ sign) - sign, samples)
    rows, columns, channels = options["rows"], options["columns"], options["samples_per_pixel"]
    if planar:
        samples = np.moveaxis(samples.reshape(channels, rows, columns), 0, -1)
    return jet2k.encode(
        samples.reshape(rows, columns, channels),
        format="j2k",
        bits=bits,
        mct=options["photometric_interpretation"] in TRANSFORM_LABELS,
        **_goal(options),
    )


def _goal(options: Mapping[str, Any]) -> dict[str, Any]:
    # pydicom also takes these by the names that pylibjpeg has for them.
    ratios = options.get("compression_ratios") or options.get("j2k_cr") or []
    psnrs = options.get("signal_noise_ratios") or options.get("j2k_psnr") or []
    if options["transfer_syntax_uid"] == LOSSLESS_SYNTAX:
        if ratios or psnrs:
            raise ValueError("j2k_cr and j2k_psnr are lossy, but the transfer syntax is lossless")
        return {}
    if bool(ratios) == bool(psnrs):
        raise ValueError("the lossy transfer syntax needs exactly one of j2k_cr and j2k_psnr")
    goal = layered_goal(ratios, psnrs)
    if options["photometric_interpretation"] == "YBR_ICT" and keeps_everything(goal):
        goal["qstep"] = step_of_one_level(options["bits_stored"])  # the label rules out the 5/3 and its RCT
    return goal
