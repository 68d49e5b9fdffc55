"""Recodes a JPEG 2000 DICOM file to HTJ2K, with the same pixels.

Usage: python dicom_to_htj2k.py IN.dcm OUT.dcm
"""

import sys
import warnings

import jet2k
import numpy as np
import pydicom
from pydicom import encaps, uid

HT_SYNTAXES = {uid.JPEG2000Lossless: uid.HTJ2KLossless, uid.JPEG2000: uid.HTJ2K}


def recode_dataset(dataset: pydicom.Dataset) -> None:
    """No pixel changes, so the instance keeps its UID and its record of earlier lossy compression."""
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax not in HT_SYNTAXES:
        raise ValueError(f"the transfer syntax is {syntax.name}, not classic JPEG 2000")
    for icon in dataset.get("IconImageSequence", []):
        if icon["PixelData"].is_undefined_length:  # encapsulated, and so in the same syntax
            _recode_pixel_data(icon)
    _recode_pixel_data(dataset)
    dataset.file_meta.TransferSyntaxUID = HT_SYNTAXES[syntax]


def _recode_pixel_data(dataset: pydicom.Dataset) -> None:
    count = int(dataset.get("NumberOfFrames") or 1)
    frames = list(encaps.generate_frames(dataset.PixelData, number_of_frames=count))
    recoded = [_recode_frame(frame) for frame in frames]
    if dataset.SamplesPerPixel == 3:
        dataset.PlanarConfiguration = 0
        dataset.PhotometricInterpretation = _colour_label(
            jet2k.info(frames[0]), dataset.PhotometricInterpretation
        )
    if "ExtendedOffsetTable" in dataset:
        dataset.PixelData, dataset.ExtendedOffsetTable, dataset.ExtendedOffsetTableLengths = (
            encaps.encapsulate_extended(recoded)
        )
    else:
        dataset.PixelData = encaps.encapsulate(recoded)
    dataset.pop("EncapsulatedPixelDataValueTotalLength", None)


def _recode_frame(frame: bytes) -> bytes:
    """DICOM wants a bare codestream, so JP2 boxes go, unless they change the picture."""
    info, recoded = jet2k.info(frame), jet2k.recode(frame, format="jhc")
    ycbcr = info.colour == "YCbCr"
    if info.boxes and not np.array_equal(jet2k.decode(frame), jet2k.decode(recoded, ycbcr=ycbcr)):
        raise ValueError("a frame's JP2 boxes have a palette or a channel order that would be lost")
    return recoded


def _colour_label(info: jet2k.Info, label: str) -> str:
    if info.component_transform:
        return "YBR_RCT" if info.reversible else "YBR_ICT"
    if info.colour == "YCbCr" or info.components[1].step_x > 1:
        return label if label.startswith("YBR_FULL") else "YBR_FULL"
    return "RGB" if label in ("YBR_RCT", "YBR_ICT") else label


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    warnings.filterwarnings("ignore", "bytes follow the end marker")  # DICOM pads odd frames
    source = pydicom.dcmread(sys.argv[1])
    recode_dataset(source)
    source.save_as(sys.argv[2], enforce_file_format=True, overwrite=False)
