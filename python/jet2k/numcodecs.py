"""The numcodecs codec "jet2k", which also serves Zarr format 2."""

from typing import Any

import numpy as np
from numcodecs.abc import Codec
from numcodecs.compat import ensure_contiguous_ndarray, ensure_ndarray, ndarray_copy
from numcodecs.registry import register_codec

from ._chunks import ChunkCoding


class Jet2k(ChunkCoding, Codec):  # type: ignore[misc]  # numcodecs has no types
    """Codes an integer array of any rank as one codestream; see `ChunkCoding` for the keywords."""

    codec_id = "jet2k"

    def get_config(self) -> dict[str, Any]:
        return {"id": self.codec_id, **self._configuration()}

    def encode(self, buf: Any) -> bytes:
        return self._encode_chunks([ensure_ndarray(buf)])[0]

    def decode(self, buf: Any, out: Any = None) -> Any:
        source = ensure_contiguous_ndarray(buf).view(np.uint8).data
        return ndarray_copy(self._decode_chunks([source])[0], out)


register_codec(Jet2k)
