"""Exceptions and warnings."""

from typing import TypeAlias

# The status, the warnings' bits, the message, and what a file object raised.
Report: TypeAlias = tuple[int, int, str, BaseException | None]
OK, PARTIAL = 0, 1


class Error(Exception):
    """The base of jet2k's exceptions. `index` is that of the item of a batch that the codec failed on."""

    index: int | None = None


class ArgumentError(Error, ValueError):
    """An option or an array that is wrong, or that asks for what the picture cannot give."""


class ArgumentTypeError(ArgumentError, TypeError):
    """A source or an array of the wrong type, such as floating-point samples."""


class FormatError(Error, ValueError):
    """The input is neither JPEG 2000 nor JPEG."""


class DamagedError(Error, ValueError):
    """The file is damaged or cut short; or it is irregular, and `strict` is set."""


class UnsupportedError(Error, NotImplementedError):
    """The file is valid, but needs a tool that the message names."""


class LimitError(Error, ValueError):
    """The file is over a limit that the message names."""


class OutOfMemoryError(Error, MemoryError):
    """The host or a device has too little memory."""


class FileError(Error, OSError):
    """A file could not be read, or a temporary one written."""


class MissingFileError(FileError, FileNotFoundError):
    """There is no such file."""


class DeviceError(Error, RuntimeError):
    """The GPU that was asked for is missing or unfit, or has failed."""


class CancelledError(Error):
    """The object that was given as `cancel` is set."""


class Jet2kWarning(UserWarning):
    """A file is irregular, or something in it is left out. No sample is lost."""


class PartialWarning(Jet2kWarning):
    """The file is damaged, and under `partial` the result holds what its bytes allow."""


_ERRORS: dict[int, type[Error]] = {
    PARTIAL: DamagedError,
    2: ArgumentError,
    3: FormatError,
    4: DamagedError,
    5: UnsupportedError,
    6: LimitError,
    7: OutOfMemoryError,
    8: FileError,
    9: CancelledError,
    10: DeviceError,
}


def error_of(report: Report, index: int | None = None) -> BaseException:
    status, _, message, cause = report
    if cause is not None:
        return cause
    if status == PARTIAL:
        message += "; partial=True gives what the file still holds"
    error = _ERRORS.get(status, Error)(about_item(index, message))
    error.index = index
    return error


def about_item(index: int | None, message: str) -> str:
    return message if index is None else f"item {index}: {message}"
