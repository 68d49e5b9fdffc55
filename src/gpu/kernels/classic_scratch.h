/* How the host orders the jobs of classic_blocks, and lays out their work memory. */
#ifndef JK_CLASSIC_SCRATCH_H
#define JK_CLASSIC_SCRATCH_H

#include "block/classic/passes.h"
#include "gpu/kernels/block_jobs.h"
#include "gpu/kernels/launch.h"

/* A stripe is cut into patches, whose 32 samples are the bits of a word, in coding order from the top bit. */
enum { PATCH_WIDTH = 8 };

/* A patch's words. Each lies beside the same word of the other lanes. */
enum {
    WORD_SIGNIFICANT,
    WORD_NEGATIVE,
    WORD_VISITED, /* by this plane's propagation pass */
    WORD_REFINED,
    WORD_PLANES /* the bits of the magnitudes, from the highest plane */
};

INLINE uint32_t patches_across(uint32_t width) { return (width + PATCH_WIDTH - 1) / PATCH_WIDTH; }
INLINE uint32_t patch_count(uint32_t width, uint32_t height)
{
    return patches_across(width) * ((height + 3) / 4);
}

/* A warp takes as long as its busiest lane at each patch of each pass, so its blocks should be alike. */
INLINE uint32_t classic_sort_key(GLOBAL const DeviceBlock *block, uint32_t coded_size)
{
    uint32_t area = (uint32_t)bit_length32(patch_count(block->width, block->height) - 1);
    uint32_t across = (uint32_t)bit_length32(patches_across(block->width) - 1);
    return area << 28 | across << 25 | (uint32_t)(block->style & STYLE_BYPASS) << 24 |
           (uint32_t)block->passes << 16 | MIN(coded_size, 0xFFFFU);
}

/* The blocks of one warp share their scratch: each has the same `scratch`, and this much lies there. */
INLINE uint32_t classic_scratch_size(GLOBAL const DeviceBlock *blocks, uint32_t count)
{
    uint32_t patches = 0, passes = 0;
    for (uint32_t i = 0; i < count; i++) {
        patches = MAX(patches, patch_count(blocks[i].width, blocks[i].height));
        passes = MAX(passes, (uint32_t)blocks[i].passes);
    }
    return patches * (uint32_t)(WORD_PLANES + planes_reached(passes)) * WARP_LANES * 4;
}

#endif
