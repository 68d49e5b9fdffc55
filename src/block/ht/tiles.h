/* SigProp and MagRef scan a block in tiles of four columns of a stripe. A bitmap of a tile is a word, with a
 * nibble for each column, so its bits are in the order of the scan. Every word of a vector is one here. */
#ifndef JK_HT_TILES_H
#define JK_HT_TILES_H

#include "simd/bits.h"

enum { STRIPE_ROWS = 4, TILE_COLUMNS = 4, TILE_SAMPLES = 16, TILE_TOP = 0x1111, TILE_BOTTOM = 0x8888 };

INLINE VecU16 tile_moved_down(VecU16 tile) { return tile << 1 & (uint16_t)~TILE_TOP; }
INLINE VecU16 tile_moved_up(VecU16 tile) { return tile >> 1 & (uint16_t)~TILE_BOTTOM; }
INLINE VecU16 tile_moved_right(VecU16 left, VecU16 tile) { return tile << 4 | left >> 12; }
INLINE VecU16 tile_moved_left(VecU16 tile, VecU16 right) { return tile >> 4 | right << 12; }

/* These spread samples to their neighbours, and keep them. */
INLINE VecU16 spread_vertically(VecU16 above, VecU16 tile, VecU16 below)
{
    return tile | tile_moved_down(tile) | tile_moved_up(tile) | (above & TILE_BOTTOM) >> 3 |
           (below & TILE_TOP) << 3;
}

INLINE VecU16 spread_sideways(VecU16 left, VecU16 tile, VecU16 right)
{
    return tile | tile_moved_right(left, tile) | tile_moved_left(tile, right);
}

/* The neighbours that samples have in the next column of their stripe. */
INLINE VecU16 next_column_neighbours(VecU16 left, VecU16 tile)
{
    return spread_vertically((VecU16){0}, tile_moved_right(left, tile), (VecU16){0});
}

/* Exchanges the bits of `mask` with those `distance` above them. */
INLINE VecU64 swap_bits(VecU64 bits, uint64_t mask, int distance)
{
    VecU64 differing = (bits ^ bits >> distance) & mask;
    return bits ^ differing ^ differing << distance;
}

#endif
