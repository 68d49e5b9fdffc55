/* Adds one block to a plan, for decoding and for recoding. */
#ifndef JK_JOBS_H
#define JK_JOBS_H

#include "format/block_coding.h"
#include "plan/plan.h"

static inline jet2k_status check_depth(int planes, jet2k_report *report)
{
    REQUIRE(planes <= MAX_PLANES, report, JET2K_ERROR_UNSUPPORTED,
            "a block has %d bit-planes; at most %d are supported", planes, MAX_PLANES);
    return JET2K_OK;
}

static inline void note_impossible_block(const Tile *tile, jet2k_report *report)
{
    if (!report->status)
        jk_describe(report, JET2K_PARTIAL, "tile %u has a block that skips more bit-planes than there are",
                    tile->index);
}

/* Fills the ranges from the newest back, and returns their total length. */
static inline uint64_t list_ranges(ByteRange *ranges, const BlockCoding *coding, CodedBlock *block,
                                   bool is_ht)
{
    uint64_t size = 0;
    const Contribution *c = coding->newest;
    for (unsigned i = coding->contributions; i--; c = c->older) {
        bool ends =
            c == coding->newest || (is_ht ? i == 0 : classic_pass_ends_segment(block->style, last_pass(c)));
        ranges[i] = (ByteRange){c->offset, c->length, ends};
        block->segment_count += ends;
        size += c->length;
    }
    return size;
}

/* Completes the job and the block from `coding`. The plan has room for both. */
INLINE jet2k_status append_job(Plan *plan, const Tile *tile, BlockJob job, CodedBlock block,
                               const BlockCoding *coding, jet2k_report *report)
{
    enum { LARGEST_BLOCK = 1 << 20 }; /* many times what 4096 samples of 60 bits can use */
    ARRAY_RESERVE(plan->ranges, coding->contributions, plan->arena.memory, report);
    block.planes = (uint8_t)coding->planes, block.passes = (uint8_t)coding->passes;
    block.doubtful_passes = (uint8_t)coding->doubtful_passes;
    uint64_t size =
        list_ranges(plan->ranges.items + plan->ranges.count, coding, &block, job.route != ROUTE_CLASSIC);
    REQUIRE_VALID(size <= LARGEST_BLOCK, report, "tile %u has a block of impossibly many bytes", tile->index);
    block.size = (uint32_t)size;
    job.first_range = (uint32_t)plan->ranges.count, job.range_count = (uint16_t)coding->contributions;
    job.shift = (uint8_t)coding->shift;
    plan->blocks.items[plan->blocks.count++] = block;
    plan->jobs.items[plan->jobs.count++] = job;
    plan->ranges.count += coding->contributions;
    return JET2K_OK;
}

#endif
