"""Importing this adds the plugin "jet2k" to pydicom's JPEG 2000 and HTJ2K decoders and encoders.

>>> pixels = pydicom.pixels.pixel_array("ct.dcm", decoding_plugin="jet2k")
"""

from pydicom import uid
from pydicom.pixels.decoders.base import DecodeRunner, get_decoder
from pydicom.pixels.encoders.base import EncodeRunner, get_encoder

from . import _dicom

DECODER_DEPENDENCIES = dict.fromkeys(
    (uid.JPEG2000Lossless, uid.JPEG2000, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K), ("jet2k",)
)
ENCODER_DEPENDENCIES = dict.fromkeys((uid.JPEG2000Lossless, uid.JPEG2000), ("jet2k",))


def is_available(syntax: str) -> bool:
    return syntax in DECODER_DEPENDENCIES


def decode_frame(src: bytes, runner: DecodeRunner) -> bytearray:
    samples, is_rgb = _dicom.decode_frame(src, runner.options)
    if is_rgb:
        runner.set_option("photometric_interpretation", "RGB")
    elif runner.photometric_interpretation == "YBR_FULL_422":
        runner.set_option("photometric_interpretation", "YBR_FULL")
    runner.set_option("bits_allocated", _dicom.container_bits(runner.bits_allocated))
    runner.set_option("planar_configuration", 0)
    return _dicom.frame_bytes(samples, runner.bits_allocated, planar=False)


def encode_frame(src: bytes, runner: EncodeRunner) -> bytes:
    # pydicom interleaves an array whatever the data set says, and passes Pixel Data on as it is.
    return _dicom.encode_frame(src, runner.options, _dicom.is_planar(runner.options) and not runner.is_array)


for _syntax in DECODER_DEPENDENCIES:
    get_decoder(_syntax).add_plugin("jet2k", (__name__, "decode_frame"))
for _syntax in ENCODER_DEPENDENCIES:
    get_encoder(_syntax).add_plugin("jet2k", (__name__, "encode_frame"))
