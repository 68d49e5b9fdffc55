"""The Zarr 3 codec "jet2k", for an array's `serializer`."""

import asyncio
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from zarr.abc.codec import ArrayBytesCodec
from zarr.core.array_spec import ArraySpec
from zarr.core.buffer import Buffer, NDBuffer
from zarr.core.common import JSON, parse_named_configuration
from zarr.registry import register_codec

from ._chunks import ChunkCoding

NAME = "jet2k"


class Jet2k(ChunkCoding, ArrayBytesCodec):
    """Codes each integer chunk as one codestream; see `ChunkCoding` for the keywords."""

    is_fixed_size = False

    @classmethod
    def from_dict(cls, data: dict[str, JSON]) -> "Jet2k":
        configuration: Any = parse_named_configuration(data, NAME, require_configuration=False)[1]
        return cls(**configuration or {})

    def to_dict(self) -> dict[str, JSON]:
        return {"name": NAME, "configuration": self._configuration()}

    def evolve_from_array_spec(self, array_spec: ArraySpec) -> "Jet2k":
        self._check_type(array_spec.dtype.to_native_dtype())
        return self

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        raise NotImplementedError("the size of a compressed chunk depends on its contents")

    async def encode(
        self, chunks_and_specs: Iterable[tuple[NDBuffer | None, ArraySpec]]
    ) -> Iterable[Buffer | None]:
        batch = list(chunks_and_specs)
        arrays = [chunk.as_numpy_array() for chunk, _ in batch if chunk is not None]
        encoded = iter(await asyncio.to_thread(self._encode_chunks, arrays))
        return [
            None if chunk is None else spec.prototype.buffer.from_bytes(next(encoded))
            for chunk, spec in batch
        ]

    async def decode(
        self, chunks_and_specs: Iterable[tuple[Buffer | None, ArraySpec]]
    ) -> Iterable[NDBuffer | None]:
        batch = list(chunks_and_specs)
        sources = [chunk.as_numpy_array().data for chunk, _ in batch if chunk is not None]
        decoded = iter(await asyncio.to_thread(self._decode_chunks, sources))
        return [None if chunk is None else _as_specified(next(decoded), spec) for chunk, spec in batch]


def _as_specified(chunk: NDArray[Any], spec: ArraySpec) -> NDBuffer:
    """imagecodecs drops axes of length 1, and makes channels of a short first axis."""
    long_axes = tuple(length for length in spec.shape if length != 1)
    if chunk.ndim == 3 and chunk.squeeze().shape != long_axes:
        chunk = np.moveaxis(chunk, -1, 0)
    typed = chunk.astype(spec.dtype.to_native_dtype(), copy=False)
    if chunk.squeeze().shape != long_axes or not (typed is chunk or np.array_equal(typed, chunk)):
        raise ValueError(f"a chunk holds {chunk.dtype} {chunk.shape}, not {typed.dtype} {spec.shape}")
    return spec.prototype.nd_buffer.from_numpy_array(typed.reshape(spec.shape))


register_codec(NAME, Jet2k)
