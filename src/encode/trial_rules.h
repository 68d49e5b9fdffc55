/* What trials do with one block, on the CPU and on a device. */
#ifndef JK_TRIAL_RULES_H
#define JK_TRIAL_RULES_H

#include "format/draft_block.h"

typedef enum {
    TRIAL_SIZE,     /* the bytes that the blocks would take */
    TRIAL_ERROR,    /* what requantising would lose, as requantisation_error counts */
    TRIAL_RESPONSE, /* the block_response of the blocks as they are coded now */
    TRIAL_CODING    /* gives nothing but the blocks */
} TrialKind;

typedef struct TrialScope {
    uint32_t kind;
    uint32_t kept_levels; /* the finest ones, whose blocks stay as they are */
    uint32_t sampled;     /* on slices of the blocks, and scaled up */
} TrialScope;

enum {
    SLICE_ROWS = 16,
    MANY_BLOCKS = 256,
    SLICE_OVERHEAD = 3 /* bytes, to start and end */
};

#define SCATTERING_PRIME 2654435761U

INLINE float power_of_two(int exponent) { return float_of_bits((uint32_t)(127 + exponent) << 23); }

INLINE bool block_vanishes(GLOBAL const DraftBlock *block, float factor)
{
    return !block->kept_planes || factor * power_of_two(block->kept_planes) <= 1;
}

/* `planes` are those of the samples that were coded. */
INLINE void record_ht_coding(GLOBAL DraftBlock *block, uint32_t size, int planes, int shift)
{
    block->size = size;
    block->shift = (uint8_t)shift;
    block->planes = (uint8_t)(planes ? planes + shift : 0);
    block->passes = block->included_passes = planes > 0;
}

/* ---- Slices */

/* Some rows of a block, which may be none, and how many they stand for. */
typedef struct TrialSlice {
    uint32_t first_row, rows, represented_rows;
} TrialSlice;

/* When sampling, one slice stands for its block; at the fine levels of a large picture, for the next few too.
 */
INLINE TrialSlice choose_trial_slice(TrialScope scope, GLOBAL const DraftBlock *block, uint32_t index,
                                     uint32_t block_count, uint32_t finer, float factor)
{
    const uint32_t height = block->height;
    TrialSlice none = {0, 0, 0}, whole = {0, height, height};
    bool is_empty = scope.kind == TRIAL_ERROR ? !block->kept_planes : block_vanishes(block, factor);
    if (is_empty || finer < scope.kept_levels) return none;
    if (!scope.sampled || finer > 2) return whole;
    uint32_t slices = MAX(height / SLICE_ROWS, 1U), rows = height / slices;
    uint32_t every = MIN(block_count / MANY_BLOCKS >> 2 * finer, 4U) | 1;
    TrialSlice slice = {rows * ((index * SCATTERING_PRIME >> 16) % slices), rows, every * height};
    return index % every ? none : slice;
}

INLINE uint64_t represented_error(TrialSlice slice, uint64_t error)
{
    return error * slice.represented_rows / slice.rows;
}

INLINE uint32_t represented_size(TrialSlice slice, uint32_t block_height, uint32_t size)
{
    uint32_t overhead = slice.rows < block_height ? (uint32_t)SLICE_OVERHEAD : 0;
    return (size - MIN(size, overhead)) * slice.represented_rows / slice.rows;
}

/* In proportion to the bytes that halving the step adds: its size over 1.1 more than its bits a sample. */
INLINE uint64_t block_response(GLOBAL const DraftBlock *block)
{
    uint64_t size = block->size, area = (uint64_t)block->width * block->height;
    return (size * area << 12) / (80 * size + 11 * area);
}

/* ---- Coarsening: a walk over the blocks in a scattered order, which codes some without their last plane */

typedef struct Coarsening {
    uint64_t visits;            /* so far, in all walks */
    uint64_t excess, tolerance; /* bytes; the walk stops when there is no excess */
    uint64_t coarsened;         /* blocks */
} Coarsening;

INLINE uint32_t visited_block(uint64_t visit, uint32_t block_count)
{
    return (uint32_t)(visit % block_count * SCATTERING_PRIME % block_count);
}

/* Its saving should not overshoot by much. */
INLINE bool may_coarsen(Coarsening walk, uint32_t size)
{
    return size && size / 2 <= walk.excess + walk.tolerance;
}

INLINE void count_coarsened(PRIVATE Coarsening *walk, uint32_t size_before, uint32_t size)
{
    walk->excess -= MIN(walk->excess, (uint64_t)(size_before - MIN(size_before, size)));
    walk->coarsened++;
}

#endif
