"""A fast JPEG 2000 and HTJ2K codec, which also reads JPEG.

>>> data = jet2k.encode(array)  # lossless HTJ2K
>>> array = jet2k.decode(data)
>>> window = jet2k.open("slide.jph")[20000:21024, 40000:41024]
"""

from ._decode import decode, decode_batch
from ._devices import Device, DeviceArray, devices
from ._encode import encode, encode_batch, recode
from ._errors import (
    ArgumentError,
    ArgumentTypeError,
    CancelledError,
    DamagedError,
    DeviceError,
    Error,
    FileError,
    FormatError,
    Jet2kWarning,
    LimitError,
    MissingFileError,
    OutOfMemoryError,
    PartialWarning,
    UnsupportedError,
)
from ._info import Box, Channel, Info, Picture, Structure, info
from ._lazy import LazyArray, open
from ._limits import set_limits
from ._native import version as __version__
from ._options import Cancel, DecodeOptions, EncodeOptions, RecodeOptions, ViewOptions
from ._sources import Source

__all__ = [
    "ArgumentError",
    "ArgumentTypeError",
    "Box",
    "Cancel",
    "CancelledError",
    "Channel",
    "DamagedError",
    "DecodeOptions",
    "Device",
    "DeviceArray",
    "DeviceError",
    "EncodeOptions",
    "Error",
    "FileError",
    "FormatError",
    "Info",
    "Jet2kWarning",
    "LazyArray",
    "LimitError",
    "MissingFileError",
    "OutOfMemoryError",
    "PartialWarning",
    "Picture",
    "RecodeOptions",
    "Source",
    "Structure",
    "UnsupportedError",
    "ViewOptions",
    "__version__",
    "decode",
    "decode_batch",
    "devices",
    "encode",
    "encode_batch",
    "info",
    "open",
    "recode",
    "set_limits",
]
