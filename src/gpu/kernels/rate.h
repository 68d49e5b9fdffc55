/* Rate control's walks over the blocks. */
#ifndef JK_KERNELS_RATE_H
#define JK_KERNELS_RATE_H

#include "gpu/kernels/rate_jobs.h"

INLINE uint32_t walked_index(Warp w, BlockWalk walk) { return lane_job(w) - walk.first_warp * WARP_LANES; }
INLINE bool lane_has_block(Warp w, BlockWalk walk) { return walked_index(w, walk) < walk.draft.block_count; }

INLINE GLOBAL DraftBlock *walked_block(Warp w, BlockWalk walk)
{
    return blocks_of(w, walk.draft) + walked_index(w, walk);
}

INLINE bool lane_is_in_scope(Warp w, BlockWalk walk, Scope scope)
{
    if (!lane_has_block(w, walk)) return false;
    GLOBAL const DeviceBand *band = band_of(w, walk.draft, walked_block(w, walk));
    return is_in_scope(scope, band->component, band->resolution);
}

INLINE void rate_blocks(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    BandsJob job = JOBS_OF(w, BandsJob)[find_job(w, sizeof(BandsJob))];
    if (!lane_has_block(w, job.walk)) return;
    GLOBAL const DraftBlock *block = walked_block(w, job.walk);
    rate_block(w.work, block, ((GLOBAL const float *)(w.upload + job.by_band))[block->band]);
}

INLINE void find_planes(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    BandsJob job = JOBS_OF(w, BandsJob)[find_job(w, sizeof(BandsJob))];
    if (!lane_has_block(w, job.walk)) return;
    GLOBAL const DraftBlock *block = walked_block(w, job.walk);
    global_max((GLOBAL uint32_t *)(w.replies + job.by_band) + block->band, block->planes);
}

INLINE void sum_by_slope(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    HistogramJob job = JOBS_OF(w, HistogramJob)[find_job(w, sizeof(HistogramJob))];
    if (!lane_is_in_scope(w, job.walk, job.scope)) return;
    GLOBAL const DraftBlock *block = walked_block(w, job.walk);
    GLOBAL const Truncation *cuts = truncations_of(w.work, block);
    GLOBAL ListedPass *list =
        (GLOBAL ListedPass *)(w.replies + job.sums) + (uint64_t)walked_index(w, job.walk) * job.listed_passes;
    for (unsigned p = 0, passes = summed_passes(job.histogram, block); p < passes; p++) {
        const ListedPass pass = {bin_of(job.histogram, cuts[p].slope),
                                 amount_of_pass(job.histogram, cuts, p)};
        GLOBAL uint32_t *words = (GLOBAL uint32_t *)(w.replies + job.sums) + 2 * (uint64_t)pass.bin;
        if (job.listed_passes)
            list[p] = pass;
        else if (pass.amount && global_add(words, pass.amount) > ~pass.amount)
            global_add(words + 1, 1);
    }
}

INLINE void cut_blocks(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    CutJob job = JOBS_OF(w, CutJob)[find_job(w, sizeof(CutJob))];
    if (lane_is_in_scope(w, job.walk, job.scope)) cut_block(w.work, walked_block(w, job.walk), job.cut);
}

/* ---- Filling. The choice is serial, so the one warp that makes it reads only the offers until it takes one.
 */

INLINE Layers layers_to_fill(Warp w, FillJob job)
{
    Layers layers = {(GLOBAL const uint32_t *)(w.upload + job.layer_slopes), job.layers};
    return layers;
}

INLINE GLOBAL Offer *offers_of(Warp w, FillJob job) { return (GLOBAL Offer *)(w.scratch + job.offers); }

INLINE void make_offers(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    FillJob job = JOBS_OF(w, FillJob)[find_job(w, sizeof(FillJob))];
    Offer offer = {0, 0};
    if (lane_has_block(w, job.walk))
        offer = offer_of(w.work, walked_block(w, job.walk), layers_to_fill(w, job), job.fill);
    offers_of(w, job)[walked_index(w, job.walk)] = offer;
}

/* Of one block in each lane, in order. Gives the room that is left. A block always meets the same lane. */
INLINE uint32_t take_from_lanes(Warp w, FillJob job, uint32_t index, uint32_t bar)
{
    const Offer offer = offers_of(w, job)[index];
    uint32_t room = job.fill.room;
    bool is_taken = false;
    for (uint32_t next = 0, lanes;
         (lanes = warp_ballot(w, w.lane >= next && is_worth_taking(offer, bar, room))) != 0;) {
        next = (uint32_t)bit_length32(lanes & (0 - lanes));
        room -= warp_shuffle(w, offer.cost, next - 1);
        is_taken = is_taken || w.lane == next - 1;
    }
    if (is_taken) {
        GLOBAL DraftBlock *block = blocks_of(w, job.walk.draft) + index;
        take_offer(w.work, block, layers_to_fill(w, job), job.fill);
        offers_of(w, job)[index] = offer_of(w.work, block, layers_to_fill(w, job), job.fill);
    }
    return room;
}

INLINE void take_offers(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    FillJob job = JOBS_OF(w, FillJob)[find_job(w, sizeof(FillJob))];
    for (uint32_t step = 0, bar; (bar = bar_of_step(job.fill, step)) != 0; step++)
        for (uint32_t first = 0; first < job.walk.draft.block_count; first += OFFERS_AT_ONCE) {
            GLOBAL const Offer *offers = offers_of(w, job) + first + w.lane;
            uint32_t wanted = 0;
            unrolled_for (uint32_t i = 0; i < OFFERS_AT_ONCE; i += WARP_LANES)
                wanted |= (uint32_t)is_worth_taking(offers[i], bar, job.fill.room);
            if (!warp_ballot(w, wanted != 0)) continue;
            for (uint32_t i = 0; i < OFFERS_AT_ONCE; i += WARP_LANES)
                job.fill.room = take_from_lanes(w, job, first + i + w.lane, bar);
        }
}

#endif
