/* One lane's block as patches in the scratch, and the walk along a stripe of them. */
#ifndef JK_KERNELS_CLASSIC_PATCHES_H
#define JK_KERNELS_CLASSIC_PATCHES_H

#include "gpu/kernels/classic_scratch.h"
#include "gpu/kernels/classic_tables.h"

#define PATCH_TOP_ROW 0x88888888U
#define PATCH_BOTTOM_ROW 0x11111111U

typedef struct PatchGrid {
    GLOBAL uint32_t *words; /* the lane's first */
    uint32_t patch_pitch, stripe_pitch;
    uint32_t width, height;
    bool is_causal;
} PatchGrid;

/* `x` and `y` are those of any sample of the patch. */
INLINE GLOBAL uint32_t *patch_at(PRIVATE const PatchGrid *grid, uint32_t x, uint32_t y)
{
    return grid->words + (y / 4 * grid->stripe_pitch + x / PATCH_WIDTH * grid->patch_pitch);
}

#define PATCH_WORD(patch, word) (patch)[(word)*WARP_LANES]

INLINE void clear_patches(PRIVATE const PatchGrid *grid)
{
    GLOBAL uint32_t *patch = grid->words;
    for (uint32_t left = patch_count(grid->width, grid->height); left; left--, patch += grid->patch_pitch)
        unrolled_for (int word = 0; word <= WORD_PLANES; word++) PATCH_WORD(patch, word) = 0;
}

/* The samples of a patch that the block has. */
INLINE uint32_t patch_inside(PRIVATE const PatchGrid *grid, uint32_t x, uint32_t y)
{
    uint32_t rows = PATCH_BOTTOM_ROW * (0xF0U >> MIN(grid->height - y, 4U) & 0xF);
    return rows << 4 * (PATCH_WIDTH - MIN(grid->width - x, (uint32_t)PATCH_WIDTH));
}

/* ---- Between patches, with four bits for a column, and frames, with six */

INLINE uint32_t spread_four_columns(uint32_t bits)
{
    bits += (bits & 0xFF00) * 15;
    return bits + (bits & 0xF00F0) * 3;
}

INLINE uint64_t spread_columns(uint32_t bits)
{
    return (uint64_t)spread_four_columns(bits >> 16) << 4 * FRAME_ROWS | spread_four_columns(bits & 0xFFFF);
}

INLINE uint32_t gather_four_columns(uint32_t bits)
{
    bits = (bits & 0xF00F) | (bits >> 2 & 0xF00F0);
    return (bits & 0xFF) | (bits >> 4 & 0xFF00);
}

/* One word of a patch, and of those above and below it. */
typedef struct PatchStack {
    uint32_t above, own, below;
} PatchStack;

INLINE uint64_t frame_of(PatchStack stack)
{
    uint32_t upper = (stack.above << 3 & PATCH_TOP_ROW) | (stack.own >> 1 & ~PATCH_TOP_ROW);
    uint32_t lower = (stack.own << 1 & ~PATCH_BOTTOM_ROW) | (stack.below >> 3 & PATCH_BOTTOM_ROW);
    return spread_columns(upper) << 2 | spread_columns(lower);
}

/* The samples of a patch that have a neighbour in its frame, which has a column more on each side. */
INLINE uint32_t patch_neighbours(uint64_t frame)
{
    uint64_t vertical = frame << 1 | frame >> 1, near = vertical | frame;
    near = (vertical | near << FRAME_ROWS | near >> FRAME_ROWS) >> FRAME_CENTRE;
    return gather_four_columns((uint32_t)(near >> 4 * FRAME_ROWS)) << 16 |
           gather_four_columns((uint32_t)near);
}

/* ---- Walking */

typedef struct PatchWords {
    PatchStack significant, negative;
    uint32_t visited, refined, bits;
} PatchWords;

/* A frame that moves along a stripe. */
typedef struct SlidingFrame {
    uint64_t around; /* the patch, and a column on each side */
    uint64_t next;   /* the patch on its right */
} SlidingFrame;

/* Words are loaded a whole patch before they are first used. What a pass does not use is never loaded. */
typedef struct StripeWalk {
    PatchWords here, next, fetched;
    SlidingFrame significant, negative;
} StripeWalk;

INLINE PatchStack load_stack(PRIVATE const PatchGrid *grid, GLOBAL const uint32_t *word, uint32_t y)
{
    PatchStack stack = {0, *word, 0};
    if (y) stack.above = *(word - grid->stripe_pitch);
    if (y + 4 < grid->height && !grid->is_causal) stack.below = word[grid->stripe_pitch];
    return stack;
}

INLINE PatchWords load_patch(PRIVATE const PatchGrid *grid, uint32_t x, uint32_t y, uint32_t plane,
                             PassType type)
{
    PatchWords words = {{0, 0, 0}, {0, 0, 0}, 0, 0, 0};
    if (x >= grid->width) return words;
    GLOBAL const uint32_t *patch = patch_at(grid, x, y);
    words.significant = load_stack(grid, &PATCH_WORD(patch, WORD_SIGNIFICANT), y);
    words.negative = load_stack(grid, &PATCH_WORD(patch, WORD_NEGATIVE), y);
    if (type == PASS_PROPAGATION) return words;
    words.visited = PATCH_WORD(patch, WORD_VISITED);
    words.refined = PATCH_WORD(patch, WORD_REFINED);
    words.bits = PATCH_WORD(patch, WORD_PLANES + plane);
    return words;
}

INLINE void slide_frame(PRIVATE SlidingFrame *frame, PatchStack entering)
{
    const int patch_bits = PATCH_WIDTH * FRAME_ROWS;
    uint64_t next = frame_of(entering);
    frame->around = frame->around >> FRAME_ROWS << (patch_bits + FRAME_ROWS) | frame->next << FRAME_ROWS |
                    next >> (patch_bits - FRAME_ROWS);
    frame->next = next;
}

/* Stands before the stripe's first patch. */
INLINE StripeWalk start_stripe(PRIVATE const PatchGrid *grid, uint32_t y, uint32_t plane, PassType type)
{
    PatchWords first = load_patch(grid, 0, y, plane, type);
    StripeWalk walk = {first,
                       first,
                       load_patch(grid, PATCH_WIDTH, y, plane, type),
                       {0, frame_of(first.significant)},
                       {0, frame_of(first.negative)}};
    return walk;
}

INLINE void step_to_patch(PRIVATE StripeWalk *walk, PRIVATE const PatchGrid *grid, uint32_t x, uint32_t y,
                          uint32_t plane, PassType type)
{
    walk->here = walk->next, walk->next = walk->fetched;
    slide_frame(&walk->significant, walk->next.significant);
    slide_frame(&walk->negative, walk->next.negative);
    walk->fetched = load_patch(grid, x + 2 * PATCH_WIDTH, y, plane, type);
}

#endif
