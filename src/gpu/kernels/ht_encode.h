/* The kernels that code kept blocks as HT, and that try them at other steps. */
#ifndef JK_KERNELS_HT_ENCODE_H
#define JK_KERNELS_HT_ENCODE_H

#include "gpu/kernels/ht_cleanup.h"
#include "gpu/kernels/ht_encode_jobs.h"

INLINE GLOBAL const HtJob *find_ht_job(Warp w) { return JOBS_OF(w, HtJob) + find_job(w, sizeof(HtJob)); }

INLINE float factor_of_block(Warp w, GLOBAL const HtJob *job, GLOBAL const DraftBlock *block)
{
    return ((GLOBAL const float *)(w.upload + job->factors))[block->band];
}

INLINE TrialSlice slice_of_block(Warp w, GLOBAL const HtJob *job, uint32_t index)
{
    GLOBAL const DraftBlock *block = blocks_of(w, job->draft) + index;
    return choose_trial_slice(job->scope, block, index, job->draft.block_count,
                              band_of(w, job->draft, block)->finer_levels, factor_of_block(w, job, block));
}

INLINE CleanupInput rows_of_block(Warp w, GLOBAL const HtJob *job, GLOBAL const DraftBlock *block,
                                  uint32_t first_row, uint32_t rows)
{
    const uint32_t pitch = band_of(w, job->draft, block)->pitch;
    CleanupInput in = {w.work + (block->kept + (uint64_t)first_row * pitch), pitch, block->width, rows, 0};
    return in;
}

INLINE void add_to_band(Warp w, GLOBAL const HtJob *job, GLOBAL const DraftBlock *block, uint64_t value)
{
    add_to_sum((GLOBAL WideSum *)(w.replies + job->reply) + block->band, value);
}

INLINE GLOBAL uint32_t *candidates_of(Warp w, GLOBAL const HtJob *job)
{
    return (GLOBAL uint32_t *)(w.scratch + job->candidates);
}

/* ---- Coding */

/* What a warp codes. Every task comes down to this, so that a kernel has the coder only once. */
typedef struct HtWork {
    uint32_t block;
    TrialSlice slice; /* no rows if it would all be zeros */
    float factor;
    int shift;
    bool is_wanted, writes;
} HtWork;

INLINE HtWork find_ht_work(Warp w, GLOBAL const HtJob *job, uint32_t task)
{
    const uint32_t own = w.index - job->first_warp;
    const bool coarsens = task == HT_CANDIDATES || task == HT_CHOSEN;
    const uint32_t index = coarsens ? visited_block(job->walk.visits + own, job->draft.block_count) : own;
    GLOBAL const DraftBlock *block = blocks_of(w, job->draft) + index;
    HtWork work = {index, {0, block->height, block->height}, 0, 0, block->kept_planes != 0, true};
    if (task == HT_TRIAL) {
        work.slice = slice_of_block(w, job, index);
        work.factor = factor_of_block(w, job, block);
        work.writes = job->scope.kind == TRIAL_CODING;
        work.is_wanted = work.writes ? band_of(w, job->draft, block)->finer_levels >= job->scope.kept_levels
                                     : work.slice.rows != 0;
    } else if (coarsens) {
        /* Only the lane that will change it may read it. */
        work.shift = (int)warp_shuffle(w, w.lane ? 0 : block->shift + 1U, 0);
        work.factor = factor_of_block(w, job, block) * power_of_two(-work.shift);
        work.writes = task == HT_CHOSEN;
        work.is_wanted = work.writes ? candidates_of(w, job)[own] != 0 : may_coarsen(job->walk, block->size);
        if (block_vanishes(block, work.factor)) work.slice.rows = 0;
    }
    return work;
}

INLINE void do_ht_task(Warp w, LOCAL CleanupShared *shared, GLOBAL const HtJob *job, uint32_t task, bool deep)
{
    const HtWork work = find_ht_work(w, job, task);
    if (!work.is_wanted) return;
    GLOBAL DraftBlock *block = blocks_of(w, job->draft) + work.block;
    CleanupInput in = rows_of_block(w, job, block, work.slice.first_row, work.slice.rows);
    in.factor = work.factor;
    const HtSink sink = {w.work + block->coded, work.writes};
    const CleanupResult coded = code_cleanup_pass(w, shared, in, deep, sink);
    if (w.lane) return;
    if (work.writes)
        record_ht_coding(block, coded.size, (int)coded.planes, work.shift);
    else if (task == HT_TRIAL)
        add_to_band(w, job, block, represented_size(work.slice, block->height, coded.size));
    else
        candidates_of(w, job)[w.index - job->first_warp] = coded.size;
}

INLINE void ht_encode(Warp w, LOCAL CleanupShared *shared)
{
    GLOBAL const HtJob *job = find_ht_job(w);
    do_ht_task(w, shared, job, job->task, false);
}

INLINE void ht_encode_deep(Warp w, LOCAL CleanupShared *shared)
{
    do_ht_task(w, shared, find_ht_job(w), HT_AS_KEPT, true);
}

/* ---- Measuring */

INLINE void ht_errors(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    GLOBAL const HtJob *job = find_ht_job(w);
    GLOBAL const DraftBlock *block = blocks_of(w, job->draft) + (w.index - job->first_warp);
    const TrialSlice slice = slice_of_block(w, job, w.index - job->first_warp);
    if (!slice.rows) return;
    const CleanupInput in = rows_of_block(w, job, block, slice.first_row, slice.rows);
    const float factor = factor_of_block(w, job, block);
    uint32_t sum = 0; /* of at most 1024 errors of at most 1 */
    for (uint32_t y = 0; y < in.height; y++)
        for (uint32_t x = w.lane; x < in.width; x += WARP_LANES) {
            uint32_t sample = ((GLOBAL const uint32_t *)(in.samples + (uint64_t)y * in.pitch))[x];
            sum += requantisation_loss(magnitude_of_word(sample), factor);
        }
    const uint64_t error = warp_sum(w, sum);
    if (w.lane == 0) add_to_band(w, job, block, represented_error(slice, error));
}

INLINE void ht_responses(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    GLOBAL const HtJob *job = find_ht_job(w);
    const uint32_t index = (w.index - job->first_warp) * WARP_LANES + w.lane;
    if (index >= job->draft.block_count) return;
    GLOBAL const DraftBlock *block = blocks_of(w, job->draft) + index;
    add_to_band(w, job, block, block_response(block));
}

/* ---- The walk that coarsens, with a visit in each lane */

INLINE void ht_choose(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    GLOBAL const HtJob *job = find_ht_job(w);
    GLOBAL uint32_t *candidates = candidates_of(w, job);
    Coarsening walk = job->walk;
    uint32_t visits = job->visit_count;
    for (uint32_t first = 0; first < job->visit_count; first += WARP_LANES) {
        const uint32_t own = first + w.lane;
        uint32_t size = 0, next_lane = 0, is_chosen = 0;
        if (own < visits)
            size = blocks_of(w, job->draft)[visited_block(walk.visits + own, job->draft.block_count)].size;
        const uint32_t coarser = may_coarsen(walk, size) ? candidates[own] : 0;
        while (walk.excess) {
            uint32_t lanes = warp_ballot(w, w.lane >= next_lane && may_coarsen(walk, size));
            if (!lanes) break;
            next_lane = (uint32_t)bit_length32(lanes & (0U - lanes));
            uint32_t sizes = warp_shuffle(w, size << 16 | coarser, next_lane - 1);
            count_coarsened(&walk, sizes >> 16, sizes & 0xFFFF);
            is_chosen |= w.lane == next_lane - 1;
            if (!walk.excess) visits = first + next_lane;
        }
        if (own < job->visit_count) candidates[own] = is_chosen;
    }
    walk.visits += visits;
    if (w.lane == 0) *(GLOBAL Coarsening *)(w.replies + job->reply) = walk;
}

#endif
