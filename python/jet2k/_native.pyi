from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, final

from numpy.typing import NDArray

from ._errors import Report

_Keywords: TypeAlias = Mapping[str, object]
_Address: TypeAlias = int | NDArray[Any]
# As in jet2k_surface: data (or planes of data, size and row pitch), size, type and layout. Then, if wanted:
# row pitch, plane pitch, offset, residency and stream.
_Data: TypeAlias = _Address | list[tuple[_Address, int, int]]
_Surface: TypeAlias = tuple[_Data, int, int, int] | tuple[_Data, int, int, int, int, int, int, str, int]
# Height, width, channels, sample type, and the size of each plane if they differ.
_Shape: TypeAlias = tuple[int, int, int, int, tuple[tuple[int, int], ...]]
_Channel: TypeAlias = tuple[int, int, int, bool, int, int]

version: str

@final
class Image:
    def __new__(
        cls,
        source: str | bytes | memoryview | Callable[[int, int], bytes],
        tables: bytes | memoryview | None,
        size: int = 0,
        /,
    ) -> Image: ...
    def describe(self) -> dict[str, Any]: ...
    # These need `describe` to have opened the image.
    def picture(self, options: _Keywords, /) -> tuple[tuple[_Channel, ...], int, str, bool, bool, bool]: ...
    def inspect(self) -> tuple[Report | None, tuple[bool, bool, int, int, int, int, int]]: ...
    def read(self, offset: int, size: int, /) -> bytes: ...

@final
class Buffer:
    def __new__(cls, backend: str, device: int, size: int, /) -> Buffer: ...
    def address(self) -> int: ...
    def read_into(self, target: NDArray[Any], /) -> None: ...

# A shape holds only where there is no report.
def measure(images: list[Image], options: list[_Keywords], /) -> tuple[tuple[Report | None, _Shape], ...]: ...
def decode(
    images: list[Image], options: list[_Keywords], surfaces: list[_Surface], /
) -> tuple[Report | None, ...]: ...
def encode(
    jobs: list[tuple[_Keywords, _Surface, _Keywords]], /
) -> tuple[tuple[Report | None, bytes], ...]: ...
def recode(image: Image, options: _Keywords, /) -> tuple[Report | None, bytes]: ...
def count_devices(backend: str, /) -> int: ...
def check_device(backend: str, device: int, /) -> tuple[str, int, str | None]: ...
def export_dlpack(
    owner: object,
    address: int,
    device: tuple[int, int],
    shape: tuple[int, ...],
    type_code: int,
    bits: int,
    versioned: bool,
    /,
) -> object: ...

# Data, offset, shape, strides (or none), type code, bits, lanes, and whether writes reach the producer.
def read_dlpack(
    capsule: object, /
) -> tuple[int, int, tuple[int, ...], tuple[int, ...], int, int, int, bool]: ...
def set_limits(limits: str, /) -> None: ...
def warning_text(bit: int, /) -> str: ...
