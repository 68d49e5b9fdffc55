/* The three coding passes. Lanes go from patch to patch together; inside one, each jumps straight from one of
 * its due samples to the next, through the same instructions and with nothing but registers and shared
 * memory.
 */
#ifndef JK_KERNELS_CLASSIC_PASSES_H
#define JK_KERNELS_CLASSIC_PASSES_H

#include "gpu/kernels/classic_mq.h"
#include "gpu/kernels/classic_patches.h"

typedef struct ClassicLane {
    MqDecoder mq;
    PatchGrid grid;
    LOCAL const ContextTables *tables;
    LOCAL const uint8_t *zero_contexts;
    LOCAL uint32_t *contexts; /* the lane's first; they lie WARP_LANES apart, so each lane has its own bank */
} ClassicLane;

/* In bytes, which spares nvcc a multiplication. */
INLINE LOCAL uint32_t *lane_context(PRIVATE const ClassicLane *lane, uint32_t index)
{
    return (LOCAL uint32_t *)((LOCAL uint8_t *)lane->contexts + index * (4 * WARP_LANES));
}

/* Places count from the top bit. With no samples, it is the last. */
INLINE uint32_t first_place(uint32_t samples) { return (uint32_t)(32 - bit_length32(samples | 1)); }
INLINE uint32_t sample_at(uint32_t place) { return 0x80000000U >> place; }

/* ---- Propagation and cleanup */

/* A frame slides so that its view follows the sample in hand. */
typedef struct SlidingFrame {
    uint64_t bits;
    uint32_t offset;
} SlidingFrame;

INLINE uint32_t view_of(SlidingFrame frame) { return (uint32_t)(frame.bits >> 32); }

INLINE void slide_frame(PRIVATE SlidingFrame *frame, uint32_t offset)
{
    frame->bits <<= offset - frame->offset;
    frame->offset = offset;
}

/* The search for a patch's newly significant samples. */
typedef struct PatchSearch {
    uint32_t open, due, visited, found, negative;
    uint32_t quiet;                                 /* the tops of the columns that are in run mode */
    SlidingFrame significant_frame, negative_frame; /* the latter a bit lower, for sign_context_index */

    /* The first due sample, and what its first decision needs. */
    uint32_t place;
    bool starts_run;
    uint32_t context;
    LOCAL uint32_t *context_home;
} PatchSearch;

INLINE void go_to_first_due(PRIVATE const ClassicLane *lane, PRIVATE PatchSearch *search)
{
    search->place = first_place(search->due);
    search->starts_run = search->quiet & sample_at(search->place);
    slide_frame(&search->significant_frame, search->place + search->place / 4 * (FRAME_ROWS - 4));
    uint32_t index = lane->zero_contexts[zero_context_index(view_of(search->significant_frame))];
    search->context_home = lane_context(lane, search->starts_run ? (uint32_t)RUN_CONTEXT : index);
    search->context = *search->context_home;
}

/* The neighbours of a sample that are coded after it. */
INLINE uint32_t neighbours_after(uint32_t sample)
{
    uint32_t below = sample >> 1 & ~PATCH_TOP_ROW, above = sample << 1 & ~PATCH_BOTTOM_ROW;
    return below | (above | sample | below) >> 4;
}

/* A zero or run decision, then a sign decision for the lanes that need one. The latter has no branch around
 * it, so that it fills the wait for the next sample's lookups. */
INLINE void search_one_sample(PRIVATE ClassicLane *lane, PRIVATE PatchSearch *search, PassType type, bool raw)
{
    PRIVATE MqDecoder *mq = &lane->mq;
    PRIVATE SlidingFrame *significant = &search->significant_frame, *negative = &search->negative_frame;
    const uint64_t centre = (uint64_t)1 << (32 + VIEW_CENTRE);

    slide_frame(negative, significant->offset);
    uint32_t sign_index = sign_context_index(view_of(*significant), view_of(*negative));
    LOCAL uint32_t *sign_home = lane_context(lane, lane->tables->sign[sign_index]);
    uint32_t sign_context = *sign_home, flip = lane->tables->sign_flips[sign_index];

    bool is_found = raw ? mq_read_raw(mq, true) : mq_decide(mq, lane->tables, &search->context, 0, true);
    if (!raw) *search->context_home = search->context;
    uint32_t place = search->place + (search->starts_run ? 3 : 0);
    if (search->starts_run && is_found) { /* no row has a neighbour, so the sign's context holds for any */
        uint32_t row = mq_decide_uniform(mq, 2);
        place = search->place + row;
        slide_frame(significant, significant->offset + row);
        slide_frame(negative, significant->offset);
    }
    uint32_t sample = is_found ? sample_at(place) : 0;
    uint32_t joining = type == PASS_CLEANUP ? 0 : neighbours_after(sample) & search->open;
    search->due = (search->due & (sample_at(place) - 1)) | joining;
    search->visited |= joining;
    search->found |= sample;
    search->quiet &= ~((sample >> 4) * 15); /* the next four places, which include the next column's top */
    if (is_found) significant->bits |= centre;
    go_to_first_due(lane, search);

    bool is_negative =
        raw ? mq_read_raw(mq, is_found) : mq_decide(mq, lane->tables, &sign_context, flip, is_found);
    if (!raw) *sign_home = sign_context;
    if (is_found && is_negative) search->negative |= sample, negative->bits |= centre >> 1;
}

INLINE void search_patch(PRIVATE ClassicLane *lane, PRIVATE StripeWalk *walk, uint32_t inside, uint32_t plane,
                         PassType type, bool raw)
{
    const bool cleans = type == PASS_CLEANUP;
    const uint32_t most_vacant = MQ_SPARE_BITS - MQ_MAX_SHIFT - (cleans ? 2 * MQ_UNIFORM_SHIFT : 0);
    uint32_t open = inside & ~(walk->significant.stack.own | walk->visited);
    uint32_t crowded = patch_neighbours(walk->significant);
    uint32_t due = cleans ? open : open & crowded, quiet = cleans ? open & ~crowded : 0;
    quiet &= quiet << 1;
    quiet &= quiet << 2 & PATCH_TOP_ROW;

    PatchSearch search = {open,
                          due,
                          due,
                          0,
                          walk->negative.stack.own,
                          quiet,
                          {frame_of(walk->significant), 0},
                          {frame_of(walk->negative) >> 1, 0},
                          0,
                          false,
                          0,
                          lane->contexts};
    while (search.due) {
        go_to_first_due(lane, &search);
        do search_one_sample(lane, &search, type, raw);
        while (search.due && lane->mq.vacant <= most_vacant);
        if (search.due) mq_top_up(&lane->mq);
    }
    walk->significant.stack.own |= search.found, walk->negative.stack.own = search.negative;
    if (!cleans) PATCH_WORD(walk->patch, WORD_VISITED) = search.visited;
    PATCH_WORD(walk->patch, WORD_SIGNIFICANT) = walk->significant.stack.own;
    PATCH_WORD(walk->patch, WORD_NEGATIVE) = search.negative;
    PATCH_WORD(walk->patch, WORD_PLANES + plane) = walk->bits | search.found;
}

/* ---- Refinement */

/* One context mostly follows itself here, so all three stay in registers. */
typedef struct RefinementContexts {
    uint32_t alone, crowded, again;
} RefinementContexts;

INLINE void refine_patch(PRIVATE ClassicLane *lane, PRIVATE const StripeWalk *walk,
                         PRIVATE RefinementContexts *contexts, uint32_t plane, bool raw)
{
    PRIVATE MqDecoder *mq = &lane->mq;
    uint32_t due = walk->significant.stack.own & ~walk->visited, bits = walk->bits;
    uint32_t again = walk->refined, crowded = patch_neighbours(walk->significant) & ~again;
    uint32_t alone = ~(again | crowded), next = sample_at(first_place(due));
    PATCH_WORD(walk->patch, WORD_REFINED) = due;
    while (due) {
        do {
            uint32_t sample = next;
            due ^= sample;
            next = sample_at(first_place(due));
            uint32_t context = again & sample     ? contexts->again
                               : crowded & sample ? contexts->crowded
                                                  : contexts->alone;
            if (raw ? mq_read_raw(mq, true) : mq_decide(mq, lane->tables, &context, 0, true)) bits |= sample;
            contexts->again = again & sample ? context : contexts->again;
            contexts->crowded = crowded & sample ? context : contexts->crowded;
            contexts->alone = alone & sample ? context : contexts->alone;
        } while (due && mq->vacant <= MQ_SPARE_BITS);
        if (due) mq_top_up(mq);
    }
    PATCH_WORD(walk->patch, WORD_PLANES + plane) = bits;
}

/* ---- Whole passes */

INLINE void walk_pass(PRIVATE ClassicLane *lane, uint32_t plane, PassType type, bool raw)
{
    PRIVATE const PatchGrid *grid = &lane->grid;
    LOCAL uint32_t *alone = lane_context(lane, FIRST_REFINEMENT_CONTEXT), *crowded = alone + WARP_LANES;
    LOCAL uint32_t *again = crowded + WARP_LANES;
    RefinementContexts contexts = {*alone, *crowded, *again};
    for (uint32_t y = 0; y < grid->height; y += 4) {
        StripeWalk walk = start_stripe(grid, y, plane, type);
        for (uint32_t x = 0; x < grid->width; x += PATCH_WIDTH) {
            /* A wait for one load is a wait for all, so this must come before the step starts its own. */
            mq_top_up(&lane->mq);
            step_to_patch(&walk, grid, x, y, plane, type);
            if (type == PASS_REFINEMENT)
                refine_patch(lane, &walk, &contexts, plane, raw);
            else
                search_patch(lane, &walk, patch_inside(grid, x, y), plane, type, raw);
        }
    }
    if (type == PASS_REFINEMENT)
        *alone = contexts.alone, *crowded = contexts.crowded, *again = contexts.again;
}

INLINE void decode_classic_pass(PRIVATE ClassicLane *lane, uint32_t pass, bool raw)
{
    uint32_t plane = (uint32_t)planes_reached(pass + 1) - 1;
    if (PASS_TYPE(pass) == PASS_CLEANUP)
        walk_pass(lane, plane, PASS_CLEANUP, false);
    else if (PASS_TYPE(pass) == PASS_PROPAGATION)
        raw ? walk_pass(lane, plane, PASS_PROPAGATION, true)
            : walk_pass(lane, plane, PASS_PROPAGATION, false);
    else
        raw ? walk_pass(lane, plane, PASS_REFINEMENT, true) : walk_pass(lane, plane, PASS_REFINEMENT, false);
}

#endif
