/* A picture that is being encoded, as it lies in a device's work buffer. Shared by the hosts and the devices.
 * Places are offsets in bytes. Every job of the encoder starts with the first of the warps that it takes. */
#ifndef JK_KERNELS_DRAFT_H
#define JK_KERNELS_DRAFT_H

#include "format/draft_block.h"

/* Goes with the DraftBand of the same index. Its quantised coefficients are signed integers of the blocks'
 * sample_size, 4 or 8, and a block's first is at its `kept`. */
typedef struct DeviceBand {
    uint64_t first; /* its first coefficient */
    uint32_t pitch;
    uint32_t first_block, columns; /* its blocks are in raster order */
    uint16_t component;
    uint8_t orientation, style, resolution, finer_levels;
    uint8_t most_planes; /* that any of its blocks can have; it sizes their room at `coded` */
    uint8_t unused[5];
} DeviceBand;

/* A classic block has room for 3 * most_planes Truncations at `truncations`, if they are needed at all. */
typedef struct DeviceDraft {
    uint64_t blocks, bands; /* arrays of DraftBlock and DeviceBand */
    uint32_t block_count, band_count;
} DeviceDraft;

/* A sum that many warps add to, as 32-bit words from the lowest. */
typedef struct WideSum {
    uint32_t words[4];
} WideSum;

#ifdef JK_DEVICE
#include "gpu/kernels/warp.h"

INLINE GLOBAL DraftBlock *blocks_of(Warp w, DeviceDraft draft)
{
    return (GLOBAL DraftBlock *)(w.work + draft.blocks);
}

INLINE GLOBAL const DeviceBand *band_of(Warp w, DeviceDraft draft, GLOBAL const DraftBlock *block)
{
    return (GLOBAL const DeviceBand *)(w.work + draft.bands) + block->band;
}

INLINE int64_t kept_sample(Warp w, uint64_t kept, uint32_t pitch, int sample_size, uint32_t x, uint32_t y)
{
    GLOBAL const uint8_t *row = w.work + (kept + (uint64_t)y * pitch);
    return sample_size == 4 ? ((GLOBAL const int32_t *)row)[x] : ((GLOBAL const int64_t *)row)[x];
}

INLINE void add_to_sum(GLOBAL WideSum *sum, uint64_t value)
{
    for (int i = 0; i < 4 && value; i++) {
        uint32_t low = (uint32_t)value;
        value = (value >> 32) + (global_add(&sum->words[i], low) > ~low);
    }
}

/* In every lane. The values are under 2^59. */
INLINE uint64_t warp_sum(Warp w, uint64_t value)
{
    uint64_t sum = 0;
    for (uint32_t shift = 0; shift < 64 && warp_ballot(w, value >> shift != 0); shift += 24)
        sum += (uint64_t)warp_shuffle(w, warp_scan(w, (uint32_t)(value >> shift) & 0xFFFFFF), WARP_LANES - 1)
               << shift;
    return sum;
}
#else
static inline __uint128_t value_of_sum(const WideSum *sum)
{
    __uint128_t value = 0;
    for (int i = 4; i--;) value = value << 32 | sum->words[i];
    return value;
}
#endif

#endif
