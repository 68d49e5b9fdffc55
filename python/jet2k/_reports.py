"""The library's reports become exceptions and warnings."""

import inspect
import warnings

from . import _native
from ._errors import OK, PARTIAL, Jet2kWarning, PartialWarning, Report, about_item, error_of


def warning_texts(bits: int) -> tuple[str, ...]:
    return tuple(_native.warning_text(1 << bit) for bit in range(bits.bit_length()) if bits >> bit & 1)


def warn(message: str, category: type[Warning] = Jet2kWarning) -> None:
    """Blames the first caller outside the package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def check(report: Report, partial: bool = False, index: int | None = None) -> None:
    status, bits, message, _ = report
    if status == PARTIAL and partial:
        warn(about_item(index, message), PartialWarning)
    elif status != OK:
        raise error_of(report, index)
    for text in warning_texts(bits):
        warn(about_item(index, text))
