/* From each lane's bit-planes to rows of coefficients. Lanes hand slabs of their blocks, a stripe high and a
 * warp wide, through shared memory to the whole warp, which writes them with a column in each lane. */
#ifndef JK_KERNELS_CLASSIC_OUTPUT_H
#define JK_KERNELS_CLASSIC_OUTPUT_H

#include "gpu/kernels/classic_patches.h"
#include "gpu/kernels/coefficients.h"

enum { SLAB_PATCHES = WARP_LANES / PATCH_WIDTH };

/* A slab is a word that says whose it is and where, then rows of a word for each patch: the signs, and the
 * bit-planes of the halves from the highest. Its odd size spreads the lanes over the banks. */
enum { SLAB_SIGNS = 1, SLAB_PLANES = SLAB_SIGNS + SLAB_PATCHES };
INLINE uint32_t slab_size(uint32_t planes) { return SLAB_PLANES + (planes + 1) * SLAB_PATCHES; }

/* Only `passes` of the block's were decoded, which reach the same planes or fewer. */
INLINE void fill_slab(LOCAL uint32_t *slab, PRIVATE const PatchGrid *grid, uint32_t x, uint32_t y,
                      uint32_t passes, uint32_t planes)
{
    uint32_t decoded = (uint32_t)planes_reached(MAX(passes, 1U));
    GLOBAL const uint32_t *patches[SLAB_PATCHES];
    unrolled_for (uint32_t i = 0; i < SLAB_PATCHES; i++)
        patches[i] = patch_at(grid, MIN(x + i * PATCH_WIDTH, grid->width - 1), y);

    LOCAL uint32_t *row = slab + SLAB_PLANES;
    for (uint32_t plane = 0; plane <= planes; plane++)
        unrolled_for (uint32_t i = 0; i < SLAB_PATCHES; i++)
            row[plane * SLAB_PATCHES + i] = plane < decoded ? PATCH_WORD(patches[i], WORD_PLANES + plane) : 0;

    /* After a last pass of propagation, the midpoints of the samples that it did not visit are a plane
     * higher.
     */
    bool ends_unrefined = passes && PASS_TYPE(passes - 1) == PASS_PROPAGATION;
    row += (decoded - 1) * SLAB_PATCHES;
    unrolled_for (uint32_t i = 0; i < SLAB_PATCHES; i++) {
        uint32_t significant = PATCH_WORD(patches[i], WORD_SIGNIFICANT);
        uint32_t coarse = ends_unrefined ? ~PATCH_WORD(patches[i], WORD_VISITED) : 0;
        slab[SLAB_SIGNS + i] = PATCH_WORD(patches[i], WORD_NEGATIVE);
        row[i] |= significant & coarse;
        row[SLAB_PATCHES + i] = significant & ~coarse;
    }
}

INLINE void write_slab(Warp w, LOCAL const uint32_t *slab)
{
    uint32_t x = (slab[0] & 0x3FF) + w.lane, y = slab[0] >> 10 & 0x3FF;
    DeviceBlock block = JOBS_OF(w, DeviceBlock)[w.index * WARP_LANES + (slab[0] >> 20)];
    LOCAL const uint32_t *words = slab + w.lane / PATCH_WIDTH;
    uint32_t shift = 28 - w.lane % PATCH_WIDTH * 4, signs = words[SLAB_SIGNS] >> shift;

    /* Up to eight planes at a time, with a byte for each row. */
    uint64_t halves[4] = {0, 0, 0, 0};
    words += SLAB_PLANES;
    for (uint32_t left = (uint32_t)planes_reached(block.passes) + 1; left;) {
        uint32_t bytes = 0;
        do {
            bytes = 2 * bytes + ((*words >> shift & 0xF) * 0x204081 & 0x01010101);
            words += SLAB_PATCHES;
        } while (--left % 8);
        unrolled_for (int row = 0; row < 4; row++)
            halves[row] = halves[row] << 8 | (bytes >> 8 * (3 - row) & 0xFF);
    }
    unrolled_for (uint32_t row = 0; row < 4; row++)
        put_sample(w, &block, x, y + row, halves[row], signs & 8U >> row);
}

/* `block` is the lane's, and wants no samples if it has none. `room` is the words of `stage`. */
INLINE void write_classic_blocks(Warp w, PRIVATE const DeviceBlock *block, PRIVATE const PatchGrid *grid,
                                 uint32_t passes, uint32_t most_planes, LOCAL uint32_t *stage, uint32_t room)
{
    const uint32_t size = slab_size(most_planes), slots = room / size,
                   left = block->x0 / PATCH_WIDTH * PATCH_WIDTH;
    uint32_t x = left, y = block->y0 & ~3U, waiting;
    while ((waiting = warp_ballot(w, y < block->y1))) {
        uint32_t slot = (uint32_t)count_ones32(waiting & ((1U << w.lane) - 1));
        warp_sync();
        if (y < block->y1 && slot < slots) {
            stage[slot * size] = w.lane << 20 | y << 10 | x;
            fill_slab(stage + slot * size, grid, x, y, passes, (uint32_t)planes_reached(block->passes));
            x += WARP_LANES;
            if (x >= block->x1) x = left, y += 4;
        }
        warp_sync();
        for (slot = 0; slot < MIN((uint32_t)count_ones32(waiting), slots); slot++)
            write_slab(w, stage + slot * size);
    }
}

#endif
