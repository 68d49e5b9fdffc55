"""Decodes the tiles of a slide's TIFF page as one batch.

Usage: python slide_tiles.py SLIDE.svs PAGE OUT.tif
"""

import sys
from collections.abc import Sequence
from typing import Any

import jet2k
import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, PHOTOMETRIC, PLANARCONFIG


def decode_tiles(page: tifffile.TiffPage, indices: Sequence[int]) -> NDArray[Any]:
    """Gives (N, H, W, 3) in RGB. Tiles count in raster order, and one that the scanner left out is white."""
    if not page.is_tiled or page.planarconfig != PLANARCONFIG.CONTIG or page.dtype != np.uint8:
        raise ValueError(f"page {page.index} does not have interleaved 8-bit tiles")
    stored = [place for place, index in enumerate(indices) if page.databytecounts[index]]
    segments: Any = page.parent.filehandle.read_segments(
        [page.dataoffsets[indices[place]] for place in stored],
        [page.databytecounts[indices[place]] for place in stored],
        sort=False,
    )
    # A tile has no boxes, so only the TIFF knows its colour. Aperio tells it by the compression.
    ycbcr = page.compression == COMPRESSION.APERIO_JP2000_YCBC or page.photometric == PHOTOMETRIC.YCBCR
    tiles = np.full((len(indices), page.tilelength, page.tilewidth, 3), 255, np.uint8)
    if stored:
        sources = [data for data, _ in segments]
        tiles[stored] = jet2k.decode_batch(sources, view="rgb", ycbcr=ycbcr, tables=page.jpegtables)
    return tiles


def decode_page(page: tifffile.TiffPage) -> NDArray[Any]:
    tiles = decode_tiles(page, range(len(page.dataoffsets)))
    down, across = page.chunked[:2]
    grid = tiles.reshape(down, across, *tiles.shape[1:]).swapaxes(1, 2)
    return grid.reshape(down * page.tilelength, -1, 3)[: page.imagelength, : page.imagewidth]


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    with tifffile.TiffFile(sys.argv[1]) as slide:
        tifffile.imwrite(sys.argv[3], decode_page(slide.pages[int(sys.argv[2])].aspage()), mode="x")
