"""The keywords that several calls share. None always means the default."""

from collections.abc import Iterable, Sequence
from typing import Literal, Protocol, TypeAlias, TypedDict

from ._sources import Bytes

Backend: TypeAlias = Literal["auto", "cpu", "cuda", "opencl", "metal"]
Region: TypeAlias = Sequence[int]  # x, y, width, height
Extent: TypeAlias = int | Sequence[int]  # a side, or width and height


class Cancel(Protocol):
    """What stops a call from another thread, such as a `threading.Event`."""

    def is_set(self) -> bool: ...


class Resources(TypedDict, total=False):
    threads: int | None
    backend: Backend | None


class ViewOptions(Resources, total=False):
    """How to decode, whichever part. `jet2k.decode` explains each."""

    reduce: int | None
    layers: int | None
    components: Sequence[int] | None
    view: Literal["picture", "components", "gray", "rgb", "rgba"] | None
    ycbcr: bool | None
    strict: bool | None


class DecodeOptions(ViewOptions, total=False):
    region: Region | None
    cancel: Cancel | None


class FileOptions(Resources, total=False):
    """How a file is coded. `jet2k.encode` explains each."""

    format: str | None
    quality: int | None
    qstep: float | None
    psnr: float | Sequence[float | Literal["lossless"]] | None
    size: int | None
    ratio: float | Sequence[float | Literal["lossless"]] | None
    bpp: float | None
    reversible: bool | None
    layers: int | None
    roi: Region | None
    tile: Extent | None
    block: Extent | None
    levels: int | None
    precincts: Sequence[Extent] | None
    progression: str | None
    tile_parts: str | Iterable[str] | None
    block_style: str | Iterable[str] | None
    tlm: bool | None
    plt: bool | None
    sop: bool | None
    eph: bool | None
    mct: bool | None
    comment: str | None
    preset: Literal["dicom-rpcl", "cinema-2k", "cinema-4k"] | None
    frame_rate: int | None
    device: int | None
    cancel: Cancel | None


class PictureOptions(TypedDict, total=False):
    """What the samples mean. `jet2k.encode` explains each."""

    bits: int | Sequence[int] | None
    signed: bool | Sequence[bool] | None
    subsampling: Sequence[tuple[int, int]] | None
    colour: str | None
    alpha: bool | None
    premultiplied: bool | None
    icc_profile: Bytes | None
    pixels_per_metre: float | Sequence[float] | None
    lab_range: Sequence[int] | None
    lab_offset: Sequence[int] | None
    metadata: Sequence[tuple[str, Bytes]] | None


class EncodeOptions(FileOptions, PictureOptions, total=False):
    pass


class RecodeOptions(FileOptions, total=False):
    """`jet2k.recode` explains each."""

    reduce: int | None
    keep_layers: bool | None
    drop_packet_markers: bool | None
    ycbcr: bool | None
