"""The entry points by which pylibjpeg, and through it pydicom, finds jet2k."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import jet2k

from . import _dicom


def decode_pixel_data(
    src: bytes, ds: Any = None, version: int = 1, **options: Any
) -> NDArray[Any] | bytearray:
    """Version 1 gives an array of bytes for the data set `ds`, and version 2 takes a runner's options."""
    # Not at the top: pydicom loads this module while it is itself being imported.
    from pydicom.pixels.processing import convert_color_space
    from pydicom.pixels.utils import as_pixel_options

    if ds is None and version == 1:
        return np.frombuffer(bytearray(jet2k.decode(_dicom.without_padding(src)).data), np.uint8)
    if ds is not None:
        options = as_pixel_options(ds, **options)
    samples, is_rgb = _dicom.decode_frame(src, options)
    # This interface cannot correct the data set's attributes, so the frame is made to agree with them.
    if is_rgb and options["photometric_interpretation"] in _dicom.YCBCR_LABELS:
        samples = convert_color_space(samples, "RGB", "YBR_FULL")
    if version == 1:
        return np.frombuffer(_dicom.frame_bytes(samples, options["bits_allocated"], planar=False), np.uint8)
    bits = options.get("j2k_precision") or jet2k.info(src).components[0].bits
    return _dicom.frame_bytes(samples, bits, _dicom.is_planar(options))


def encode_pixel_data(src: bytes, **options: Any) -> bytes:
    if _dicom.is_planar(options):
        raise ValueError(
            "pylibjpeg does not tell the order of samples with Planar Configuration 1: "
            'import jet2k.pydicom and use encoding_plugin="jet2k"'
        )
    return _dicom.encode_frame(src, options, planar=False)
