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

/* ---- Neighbourhoods */

/* One word of a patch, and of those above and below it. */
typedef struct PatchStack {
    uint32_t above, own, below;
} PatchStack;

/* One word of a patch with all that surrounds it. The sides are columns of a frame. */
typedef struct Surroundings {
    uint32_t left, right;
    PatchStack stack;
} Surroundings;

INLINE uint32_t samples_above(PatchStack stack)
{
    return (stack.above << 3 & PATCH_TOP_ROW) | (stack.own >> 1 & ~PATCH_TOP_ROW);
}

INLINE uint32_t samples_below(PatchStack stack)
{
    return (stack.own << 1 & ~PATCH_BOTTOM_ROW) | (stack.below >> 3 & PATCH_BOTTOM_ROW);
}

INLINE uint32_t frame_column(PatchStack stack, int column)
{
    int shift = 4 * (PATCH_WIDTH - 1 - column);
    return (stack.above >> shift & 1) << 5 | (stack.own >> shift & 0xF) << 1 |
           (stack.below >> (shift + 3) & 1);
}

INLINE uint32_t rows_beside(uint32_t column) { return (column | column >> 1 | column >> 2) & 0xF; }

/* The samples of the patch that have a neighbour. */
INLINE uint32_t patch_neighbours(Surroundings around)
{
    uint32_t vertical = samples_above(around.stack) | samples_below(around.stack),
             near = vertical | around.stack.own;
    return vertical | near << 4 | near >> 4 | rows_beside(around.left) << 28 | rows_beside(around.right);
}

/* Four columns of four rows each, at the pitch of a frame. */
INLINE uint32_t spread_columns(uint32_t bits)
{
    bits += (bits & 0xFF00) * 15;
    return bits + (bits & 0xF00F0) * 3;
}

INLINE uint64_t frame_of(Surroundings around)
{
    uint32_t above = samples_above(around.stack), below = samples_below(around.stack);
    uint32_t first =
        around.left << 4 * FRAME_ROWS | spread_columns(above >> 16) << 2 | spread_columns(below >> 16);
    uint32_t second = spread_columns(above & 0xFFFF) << 2 | spread_columns(below & 0xFFFF);
    return (uint64_t)first << 5 * FRAME_ROWS | second << FRAME_ROWS | around.right;
}

/* ---- Walking */

typedef struct PatchWords {
    PatchStack significant, negative;
    uint32_t visited, refined, bits;
} PatchWords;

/* Words are loaded a whole patch before they are first used. What a pass does not use is never loaded. */
typedef struct StripeWalk {
    GLOBAL uint32_t *patch;
    Surroundings significant, negative;
    uint32_t visited, refined, bits;
    PatchWords next, fetched;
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

/* Stands before the stripe's first patch. */
INLINE StripeWalk start_stripe(PRIVATE const PatchGrid *grid, uint32_t y, uint32_t plane, PassType type)
{
    Surroundings nothing = {0, 0, {0, 0, 0}};
    StripeWalk walk = {grid->words,
                       nothing,
                       nothing,
                       0,
                       0,
                       0,
                       load_patch(grid, 0, y, plane, type),
                       load_patch(grid, PATCH_WIDTH, y, plane, type)};
    return walk;
}

INLINE Surroundings surroundings_of(PatchStack left, PatchStack stack, PatchStack right)
{
    Surroundings around = {frame_column(left, PATCH_WIDTH - 1), frame_column(right, 0), stack};
    return around;
}

INLINE void step_to_patch(PRIVATE StripeWalk *walk, PRIVATE const PatchGrid *grid, uint32_t x, uint32_t y,
                          uint32_t plane, PassType type)
{
    PatchWords here = walk->next, right = walk->fetched;
    walk->patch = patch_at(grid, x, y);
    walk->significant = surroundings_of(walk->significant.stack, here.significant, right.significant);
    walk->negative = surroundings_of(walk->negative.stack, here.negative, right.negative);
    walk->visited = here.visited, walk->refined = here.refined, walk->bits = here.bits;
    walk->next = right;
    walk->fetched = load_patch(grid, x + 2 * PATCH_WIDTH, y, plane, type);
}

#endif
