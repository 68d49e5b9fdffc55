"""Chunks of any rank and integer type as pictures, for the Zarr and numcodecs codecs.

A chunk is one standard codestream. Its comment holds the type, order and shape that the picture does not.
"""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

import jet2k

MOST_CHANNELS = 4
DESCRIPTION = re.compile(r"numpy ([<>|][biu][1248]) ([CF])((?: \d+)*)")


@dataclass(frozen=True, kw_only=True)
class ChunkCoding:
    """The codecs' configuration. Lossless unless `quality`, `qstep`, `ratio` or `psnr` is set.

    Those, `format` and `bits` are as for `jet2k.encode`. With `planar`, a chunk's first axis is its channels.
    """

    format: str = "jhc"
    bits: int | None = None
    quality: int | None = None
    qstep: float | None = None
    ratio: float | None = None
    psnr: float | None = None
    planar: bool = False

    def __post_init__(self) -> None:
        if self.format not in ("jhc", "j2k"):
            raise ValueError(f'a chunk\'s format is "jhc" (HT) or "j2k" (classic), not {self.format!r}')
        if len(self._goals()) > 1:
            raise ValueError(f"only one goal can be set, not {' and '.join(self._goals())}")

    def _goals(self) -> list[str]:
        return [name for name in ("quality", "qstep", "ratio", "psnr") if getattr(self, name) is not None]

    def _configuration(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def _check_type(self, dtype: np.dtype[Any]) -> None:
        if dtype.kind not in "biu":
            raise TypeError(f"JPEG 2000 holds integers, not {dtype}")
        if (dtype.kind == "b" or dtype.itemsize > 2) and (self._goals() or self.bits):
            raise ValueError(f"lossy coding and `bits` need integers of 8 or 16 bits, not {dtype}")

    def _encode_chunks(self, chunks: Sequence[NDArray[Any]]) -> list[bytes]:
        encoded: list[bytes] = []
        for description, group in groupby(chunks, _describe):
            alike = list(group)
            self._check_type(alike[0].dtype)
            options = self._configuration()
            del options["planar"]
            if alike[0].itemsize > 2:
                options["mct"] = False
            encoded += jet2k.encode_batch(list(map(self._to_picture, alike)), comment=description, **options)
        return encoded

    def _decode_chunks(self, sources: Sequence[Any]) -> list[NDArray[Any]]:
        pictures = jet2k.decode_batch(sources, view="components")
        return [self._to_chunk(*pair) for pair in zip(pictures, sources, strict=True)]

    def _to_picture(self, chunk: NDArray[Any]) -> NDArray[Any]:
        if self.planar and chunk.squeeze().ndim > 2:
            chunk = np.moveaxis(chunk.squeeze(), 0, -1)
        *_, width, channels = 1, 1, *chunk.squeeze().shape
        if chunk.squeeze().ndim < 3 or (channels > MOST_CHANNELS and not self.planar):
            width, channels = channels, 1
        picture = chunk.reshape(-1, width, channels)
        if picture.itemsize <= 2:
            return picture.astype(f"{picture.dtype.kind.replace('b', 'u')}{picture.itemsize}", copy=False)
        # Samples have at most 31 bits, so each 16-bit word is a channel.
        words = np.ascontiguousarray(picture, picture.dtype.newbyteorder("<"))
        return words.view(f"<{picture.dtype.kind}2")

    def _to_chunk(self, picture: NDArray[Any], source: Any) -> NDArray[Any]:
        comments = jet2k.info(source).comments
        matches = (DESCRIPTION.fullmatch(comment) for comment in comments if isinstance(comment, str))
        description = next(filter(None, matches), None)
        if description is None:
            return (
                np.ascontiguousarray(np.moveaxis(picture, -1, 0))
                if self.planar and picture.ndim > 2
                else picture
            )
        dtype, shape = np.dtype(description[1]), tuple(map(int, description[3].split()))
        if dtype.itemsize > 2:
            picture = picture.astype(picture.dtype.newbyteorder("<"), copy=False).view(
                dtype.newbyteorder("<")
            )
        if self.planar and picture.ndim > 2:
            picture = np.moveaxis(picture, -1, 0)
        return np.asarray(picture.reshape(shape), dtype, order="F" if description[2] == "F" else "C")


def _describe(chunk: NDArray[Any]) -> str:
    order = "F" if np.isfortran(chunk) else "C"
    return " ".join(map(str, ("numpy", chunk.dtype.str, order, *chunk.shape)))
