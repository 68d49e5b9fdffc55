/* Classic blocks: one in each lane, since MQ decoding is serial inside a block. */
#ifndef JK_KERNELS_CLASSIC_H
#define JK_KERNELS_CLASSIC_H

#include "gpu/kernels/classic_output.h"
#include "gpu/kernels/classic_passes.h"
#include "gpu/kernels/tables.h"

/* After decoding, all of it is the stage of the output. */
typedef struct ClassicShared {
    ContextTables tables;
    uint32_t contexts[CLASSIC_CONTEXTS * WARP_LANES];
} ClassicShared;

INLINE void copy_context_tables(Warp w, LOCAL ContextTables *tables)
{
    GLOBAL const uint64_t *from = (GLOBAL const uint64_t *)&TABLES_OF(w)->classic.contexts;
    for (uint32_t i = w.lane; i < sizeof(ContextTables) / 8; i += WARP_LANES)
        ((LOCAL uint64_t *)tables)[i] = from[i];
    warp_sync();
}

/* Returns how many of `passes` had all their bytes, and tells of damage only if all did. */
INLINE uint32_t decode_classic_passes(Warp w, PRIVATE ClassicLane *lane, PRIVATE const DeviceBlock *block,
                                      uint32_t passes, uint32_t doubtful_passes)
{
    const uint32_t lengths_end = block->data + 4 * block->segment_count;
    uint32_t length_at = block->data, segment_end = lengths_end;
    bool is_damaged = false;
    clear_patches(&lane->grid);
    for (uint32_t pass = 0; pass < passes; pass++) {
        bool raw = pass_is_raw(block->style, pass);
        if (pass == 0 || block->style & STYLE_RESET)
            for (uint32_t i = 0; i < CLASSIC_CONTEXTS; i++)
                *lane_context(lane, i) = TABLES_OF(w)->classic.fresh[i];
        if (pass_starts_segment(block->style, pass)) {
            uint32_t start = segment_end;
            if (length_at < lengths_end) segment_end += *(GLOBAL const uint32_t *)(w.upload + length_at);
            length_at += 4;
            lane->mq = mq_start(w.upload, start, segment_end);
        }
        decode_classic_pass(lane, pass, raw);
        if (pass + doubtful_passes >= passes && mq_is_in_last_piece(lane->mq, raw)) return pass;
        if (PASS_TYPE(pass) == PASS_CLEANUP && block->style & STYLE_SEGMENTATION_SYMBOLS) {
            mq_top_up(&lane->mq);
            is_damaged |= mq_decide_uniform(&lane->mq, 4) != SEGMENTATION_SYMBOL &&
                          (pass + 1 < passes || last_symbol_is_whole(block->style, block->planes, passes));
        }
    }
    if (is_damaged) report_damage(w, block);
    return passes;
}

/* Passes that read past the end of a file would give noise, so such a block is decoded again without them.
 * Returns the passes that are left. */
INLINE uint32_t decode_classic_block(Warp w, PRIVATE ClassicLane *lane, PRIVATE const DeviceBlock *block)
{
    for (uint32_t passes = block->passes, doubtful_passes = block->doubtful_passes;; doubtful_passes = 0) {
        uint32_t whole = decode_classic_passes(w, lane, block, passes, doubtful_passes);
        if (whole == passes) return passes;
        passes = whole;
    }
}

INLINE void classic_blocks(Warp w, LOCAL ClassicShared *shared)
{
    copy_context_tables(w, &shared->tables);
    DeviceBlock block = JOBS_OF(w, DeviceBlock)[MIN(lane_job(w), w.launch.job_count - 1)];
    if (lane_job(w) >= w.launch.job_count) block.passes = 0, block.y1 = 0;
    uint32_t most_planes = (uint32_t)planes_reached(warp_max(w, block.passes));

    ClassicLane lane;
    lane.mq = mq_start(w.upload, 0, 0);
    lane.grid.words = (GLOBAL uint32_t *)(w.work + block.scratch) + w.lane;
    lane.grid.patch_pitch = (WORD_PLANES + most_planes) * WARP_LANES;
    lane.grid.stripe_pitch = patches_across(block.width) * lane.grid.patch_pitch;
    lane.grid.width = block.width, lane.grid.height = block.height;
    lane.grid.is_causal = block.style & STYLE_CAUSAL;
    lane.tables = &shared->tables;
    lane.zero_contexts = shared->tables.zero[block.orientation];
    lane.contexts = shared->contexts + w.lane;

    uint32_t passes = decode_classic_block(w, &lane, &block);
    write_classic_blocks(w, &block, &lane.grid, passes, most_planes, (LOCAL uint32_t *)shared,
                         sizeof(ClassicShared) / 4);
}

#endif
