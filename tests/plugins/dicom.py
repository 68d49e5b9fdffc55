from pathlib import Path

import pydicom
from pydicom import encaps, uid

# By path, since pydicom's own lookup may download.
BUNDLED = Path(pydicom.__file__).parent / "data" / "test_files"
BUNDLED_FILES = [
    "693_J2KI.dcm",
    "GDCMJ2K_TextGBR.dcm",
    "J2K_pixelrep_mismatch.dcm",
    "JPEG2000.dcm",
    "MR_small_jp2klossless.dcm",
    "SC_rgb_gdcm_KY.dcm",
    "examples_jpeg2k.dcm",
]


def dataset_for(frame, syntax=uid.ExplicitVRLittleEndian, **attributes):
    dataset = pydicom.Dataset()
    dataset.file_meta = pydicom.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.SOPClassUID, dataset.SOPInstanceUID = uid.SecondaryCaptureImageStorage, uid.generate_uid()
    dataset.Rows, dataset.Columns = frame.shape[:2]
    dataset.SamplesPerPixel, dataset.PhotometricInterpretation = 1, "MONOCHROME2"
    if frame.ndim == 3:
        dataset.SamplesPerPixel, dataset.PhotometricInterpretation, dataset.PlanarConfiguration = 3, "RGB", 0
    dataset.BitsAllocated = dataset.BitsStored = frame.itemsize * 8
    dataset.PixelRepresentation = int(frame.dtype.kind == "i")
    dataset.update(attributes)
    dataset.HighBit = dataset.BitsStored - 1
    return dataset


def encapsulated(frame, codestreams, syntax=uid.JPEG2000Lossless, **attributes):
    """A data set that describes `frame`, but for the attributes given."""
    dataset = dataset_for(frame, syntax, NumberOfFrames=len(codestreams), **attributes)
    dataset.add_new("PixelData", "OB", encaps.encapsulate(codestreams))
    return dataset
