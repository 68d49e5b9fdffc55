/* A block that is being encoded. A device keeps the same records, and runs the same code on them. */
#ifndef JK_DRAFT_BLOCK_H
#define JK_DRAFT_BLOCK_H

#include "base/coding.h"

/* A place where a block can be cut. */
typedef struct Truncation {
    uint32_t end;
    uint32_t slope;   /* how much distortion a byte buys up to here; it never rises along a block */
    float distortion; /* that this pass removes */
} Truncation;

typedef struct DraftBlock {
    /* Of its bytes, and of its coefficients while they wait: spool addresses, or places in a device's work.
     */
    uint64_t coded, kept;
    /* Of its Truncations, by pass: an address, or such a place. 0 if it is one segment, all in the first
     * layer.
     */
    uint64_t truncations;
    uint32_t size, band;
    uint16_t width, height;
    uint8_t sample_size, kept_planes; /* of its kept coefficients */
    uint8_t planes;                   /* the bit length of its largest magnitude */
    uint8_t shift;                    /* HT: how many of them its first cleanup pass leaves out */
    uint8_t passes, included_passes;
} DraftBlock;

/* Of a classic block: all but the last `skipped`. */
INLINE void keep_passes(GLOBAL DraftBlock *block, unsigned skipped)
{
    block->passes = block->included_passes = (uint8_t)MAX(3 * block->planes - 2 - (int)skipped, 0);
}

/* `work` is a device's buffer, and NULL on the CPU. */
INLINE GLOBAL Truncation *truncations_of(GLOBAL uint8_t *work, GLOBAL const DraftBlock *block)
{
#ifdef JK_DEVICE
    return (GLOBAL Truncation *)(work + block->truncations);
#else
    (void)work;
    return (Truncation *)(uintptr_t)block->truncations; // NOLINT(performance-no-int-to-ptr)
#endif
}

/* The passes whose slope is at least `least`. */
INLINE unsigned passes_down_to(GLOBAL uint8_t *work, GLOBAL const DraftBlock *block, uint32_t least)
{
    unsigned passes = 0;
    while (passes < block->passes && truncations_of(work, block)[passes].slope >= least) passes++;
    return passes;
}

typedef struct Layers {
    GLOBAL const uint32_t *slopes; /* the least that each takes; the last takes all that is included */
    uint32_t count;
} Layers;

/* In the first `end` layers. */
INLINE unsigned passes_in_layers(GLOBAL uint8_t *work, GLOBAL const DraftBlock *block, Layers layers,
                                 uint32_t end)
{
    if (!end || !block->included_passes) return 0;
    if (end == layers.count || !block->truncations) return block->included_passes;
    unsigned passes = passes_down_to(work, block, layers.slopes[end - 1]);
    return MIN(passes, (unsigned)block->included_passes);
}

INLINE uint32_t size_of_passes(GLOBAL uint8_t *work, GLOBAL const DraftBlock *block, unsigned passes)
{
    return !passes ? 0 : block->truncations ? truncations_of(work, block)[passes - 1].end : block->size;
}

#endif
