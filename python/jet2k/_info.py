"""What a file is."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._errors import OK, PARTIAL, DamagedError, LimitError, UnsupportedError, error_of
from ._reports import warning_texts
from ._sources import Bytes, Source, image_of, resolve
from ._surfaces import DTYPES


class Channel(NamedTuple):
    """A component of the codestream, or a channel of the picture. The steps are its subsampling."""

    width: int
    height: int
    bits: int
    signed: bool
    step_x: int
    step_y: int


class Box(NamedTuple):
    """A box, or an application segment of JPEG. `offset` and `size` are those of its contents."""

    type: str
    depth: int
    offset: int
    size: int


@dataclass(frozen=True)
class Picture:
    """What `decode` gives, once the boxes are applied."""

    channels: tuple[Channel, ...]
    dtype: np.dtype[Any]
    colour: str
    alpha: bool
    premultiplied: bool
    icc_applies: bool

    @property
    def shape(self) -> tuple[int, ...]:
        first, count = self.channels[0], len(self.channels)
        return (first.height, first.width) if count == 1 else (first.height, first.width, count)

    @property
    def bits(self) -> int:
        """Of the deepest channel."""
        return max(channel.bits for channel in self.channels)

    @property
    def signed(self) -> bool:
        return any(channel.signed for channel in self.channels)


@dataclass(frozen=True)
class Structure:
    """What only a walk through every packet header can tell. `damage` is None for a whole file."""

    lossless: bool
    plt: bool
    tile_parts: int
    packets: int
    classic_blocks: int
    ht_blocks: int
    scans: int
    warnings: tuple[str, ...]
    damage: str | None


@dataclass(frozen=True)
class Info:
    """A file's boxes and main header. Pairs are (x, y). Coding settings are those of the first component.

    `picture` is None if the file cannot be decoded whole, and `structure` unless it was asked for.
    """

    width: int
    height: int
    origin: tuple[int, int]
    components: tuple[Channel, ...]
    picture: Picture | None
    container: str
    colour: str
    icc_profile: bytes | None = field(repr=False)
    lab_range: tuple[int, int, int]
    lab_offset: tuple[int, int, int]
    palette_entries: int
    pixels_per_metre: tuple[float, float] | None
    boxes: tuple[Box, ...]
    comments: tuple[str | bytes, ...]
    coder: str
    reversible: bool
    component_transform: bool
    precincts: bool
    sop: bool
    eph: bool
    tlm: bool
    capabilities: int
    block_style: int
    block_size: tuple[int, int]
    levels: int
    layers: int
    progression: str
    tile_size: tuple[int, int]
    tiles: tuple[int, int]
    file_size: int
    progressive: bool
    restart_interval: int
    structure: Structure | None


def picture_of(image: _native.Image, options: dict[str, Any]) -> Picture:
    channels, kind, *colour = image.picture(options)
    return Picture(tuple(map(Channel._make, channels)), DTYPES[kind], *colour)  # type: ignore[arg-type]


def _structure_of(image: _native.Image) -> Structure:
    report, counts = image.inspect()
    status, bits, message, _ = report or (OK, 0, "", None)
    if report and status not in (OK, PARTIAL):
        raise error_of(report)
    return Structure(*counts, warning_texts(bits), message or None)


def info_of(image: _native.Image, inspect: bool = False) -> Info:
    fields = image.describe()
    fields["components"] = tuple(map(Channel._make, fields["components"]))
    fields["boxes"] = tuple(map(Box._make, fields["boxes"]))
    try:
        picture = picture_of(image, {})
    except (DamagedError, LimitError, UnsupportedError):
        picture = None
    return Info(**fields, picture=picture, structure=_structure_of(image) if inspect else None)


def info(source: Source, *, inspect: bool = False, tables: Bytes | None = None) -> Info:
    """Describes a file from its headers, and decodes nothing.

    `inspect` also parses every packet, for `Info.structure`: whether the file is lossless, and whole.
    """
    return info_of(image_of(resolve(source, inspect), tables), inspect)
