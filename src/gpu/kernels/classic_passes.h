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

INLINE LOCAL uint32_t *lane_context(PRIVATE const ClassicLane *lane, uint32_t index)
{
    return lane->contexts + index * WARP_LANES;
}

/* Any place will do when there are no samples. */
INLINE uint32_t first_place(uint32_t samples) { return (uint32_t)bit_length32(samples | 1) - 1; }

/* ---- Propagation and cleanup */

/* The next due sample of a patch, and what its first decision needs. */
typedef struct DueSample {
    uint32_t place;
    uint32_t significant; /* the frame around it */
    bool starts_run;
    LOCAL uint32_t *home;
    uint32_t context;
} DueSample;

INLINE uint32_t frame_around(uint64_t frame, uint32_t place)
{
    return (uint32_t)(frame >> (place + place / 4 * 2));
}

/* Sets `sample`, which is the bit at `place` or 0, by one multiply-add. */
INLINE void add_to_frame(PRIVATE SlidingFrame *frame, uint32_t sample, uint32_t place)
{
    frame->around += (uint64_t)sample * (1U << FRAME_CENTRE << place / 4 * 2);
}

/* `quiet` has the tops of the columns that are in run mode. */
INLINE DueSample look_up_sample(PRIVATE const ClassicLane *lane, uint64_t frame, uint32_t due, uint32_t quiet)
{
    DueSample sample;
    sample.place = first_place(due);
    sample.significant = frame_around(frame, sample.place);
    sample.starts_run = quiet & 1U << sample.place;
    uint32_t index = lane->zero_contexts[zero_context_index(sample.significant)];
    sample.home = lane_context(lane, sample.starts_run ? (uint32_t)RUN_CONTEXT : index);
    sample.context = *sample.home;
    return sample;
}

/* The neighbours of a sample that are coded after it. */
INLINE uint32_t neighbours_after(uint32_t sample)
{
    uint32_t below = sample >> 1 & ~PATCH_TOP_ROW, above = sample << 1 & ~PATCH_BOTTOM_ROW;
    return below | (above | sample | below) >> 4;
}

/* Finds which samples of a patch become significant. Each trip of the inner loop makes a zero or run decision
 * and then, for the lanes that need it, a sign decision, which hides the lookups for the next sample. */
INLINE void find_significant(PRIVATE ClassicLane *lane, PRIVATE StripeWalk *walk, GLOBAL uint32_t *patch,
                             uint32_t inside, uint32_t plane, PassType type, bool raw)
{
    PRIVATE MqDecoder *mq = &lane->mq;
    const bool cleans = type == PASS_CLEANUP;
    const uint32_t most_vacant = MQ_SPARE_BITS - (raw ? 0 : MQ_MAX_SHIFT + cleans * 2 * MQ_UNIFORM_SHIFT);
    uint32_t open = inside & ~(walk->here.significant.own | walk->here.visited);
    uint32_t crowded = patch_neighbours(walk->significant.around);
    uint32_t due = cleans ? open : open & crowded, quiet = cleans ? open & ~crowded : 0;
    quiet &= quiet << 1;
    quiet &= quiet << 2 & PATCH_TOP_ROW;

    uint32_t visited = due, found = 0, negative = walk->here.negative.own;
    while (due) {
        mq_top_up(mq);
        DueSample at = look_up_sample(lane, walk->significant.around, due, quiet);
        do {
            uint32_t place = at.place, around = frame_around(walk->negative.around, place);
            uint32_t sign = lane->tables->sign[sign_context_index(at.significant, around)];
            LOCAL uint32_t *sign_home = lane_context(lane, sign / 2);
            uint32_t sign_context = *sign_home;

            bool is_found = raw ? mq_read_raw(mq, true) : mq_decide(mq, lane->tables, &at.context, true);
            if (!raw) *at.home = at.context;
            /* No sample of a quiet column has a neighbour, so the sign's context holds for all four. */
            if (at.starts_run) place -= is_found ? mq_decide_uniform(mq, 2) : 3;
            uint32_t sample = is_found ? 1U << place : 0,
                     joining = cleans ? 0 : neighbours_after(sample) & open;
            due = (due & ((1U << place) - 1)) | joining;
            visited |= joining;
            found |= sample;
            quiet &= ~((sample >> 4) * 15);
            add_to_frame(&walk->significant, sample, place);
            at = look_up_sample(lane, walk->significant.around, due, quiet);

            bool is_negative = raw ? mq_read_raw(mq, is_found)
                                   : mq_decide(mq, lane->tables, &sign_context, is_found) != (bool)(sign & 1);
            if (!raw) *sign_home = sign_context;
            negative |= is_negative ? sample : 0;
            add_to_frame(&walk->negative, is_negative ? sample : 0, place);
        } while (due && mq->vacant <= most_vacant);
    }
    if (!cleans) PATCH_WORD(patch, WORD_VISITED) = visited;
    PATCH_WORD(patch, WORD_SIGNIFICANT) = walk->here.significant.own | found;
    PATCH_WORD(patch, WORD_NEGATIVE) = negative;
    PATCH_WORD(patch, WORD_PLANES + plane) = walk->here.bits | found;
}

/* ---- Refinement */

/* One context mostly follows itself here, so all three stay in registers. */
typedef struct RefinementContexts {
    uint32_t alone, crowded, again;
} RefinementContexts;

INLINE void refine_patch(PRIVATE ClassicLane *lane, PRIVATE const StripeWalk *walk, GLOBAL uint32_t *patch,
                         PRIVATE RefinementContexts *contexts, uint32_t plane, bool raw)
{
    PRIVATE MqDecoder *mq = &lane->mq;
    uint32_t due = walk->here.significant.own & ~walk->here.visited, bits = walk->here.bits;
    uint32_t again = walk->here.refined, crowded = patch_neighbours(walk->significant.around) & ~again;
    uint32_t alone = ~(again | crowded);
    PATCH_WORD(patch, WORD_REFINED) = due;
    while (due) {
        mq_top_up(mq);
        do {
            uint32_t sample = 1U << first_place(due);
            uint32_t context = again & sample     ? contexts->again
                               : crowded & sample ? contexts->crowded
                                                  : contexts->alone;
            bits |= (raw ? mq_read_raw(mq, true) : mq_decide(mq, lane->tables, &context, true)) ? sample : 0;
            contexts->again = again & sample ? context : contexts->again;
            contexts->crowded = crowded & sample ? context : contexts->crowded;
            contexts->alone = alone & sample ? context : contexts->alone;
            due ^= sample;
        } while (due && mq->vacant <= MQ_SPARE_BITS);
    }
    PATCH_WORD(patch, WORD_PLANES + plane) = bits;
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
            step_to_patch(&walk, grid, x, y, plane, type);
            if (type == PASS_REFINEMENT)
                refine_patch(lane, &walk, patch_at(grid, x, y), &contexts, plane, raw);
            else
                find_significant(lane, &walk, patch_at(grid, x, y), patch_inside(grid, x, y), plane, type,
                                 raw);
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
