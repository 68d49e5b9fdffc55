/* SigProp and MagRef: a block in each lane. They need only the records, so they run before MagSgn and leave
 * their bits for it. A word is four columns of a stripe: a byte for each, with row n in bit n. */
#ifndef JK_KERNELS_HT_REFINE_H
#define JK_KERNELS_HT_REFINE_H

#include "gpu/kernels/ht_bits.h"

typedef NoShared RefineShared;

enum { TOP_ROW = 0x01010101, ALL_ROWS = 0x0F0F0F0F };

typedef struct RefinedBlock {
    GLOBAL const uint32_t *records;
    GLOBAL uint32_t *coded;
    uint32_t pitch, width, height; /* the first in words */
    bool causal;
} RefinedBlock;

/* What the cleanup pass made significant in rows y and y + 1. */
INLINE uint32_t significant_pair(PRIVATE const RefinedBlock *block, uint32_t word, uint32_t y)
{
    uint32_t states = y < block->height ? block->records[y / 2 * block->pitch + word] : 0;
    states = (states | states >> 1) & 0x00550055;
    states = (states | states >> 1) & 0x00330033;
    return (states | states << 4) & 0x03030303;
}

typedef struct Columns {
    uint32_t significant;
    uint32_t near; /* significant, or next to something in its own column that is */
} Columns;

INLINE Columns load_columns(PRIVATE const RefinedBlock *block, uint32_t word, uint32_t y)
{
    Columns columns = {0, 0};
    if (word >= block->pitch) return columns;
    uint32_t own = significant_pair(block, word, y) | significant_pair(block, word, y + 2) << 2;
    uint32_t near = own | own << 1 | own >> 1;
    if (y)
        near |= (significant_pair(block, word, y - 2) >> 1 |
                 block->coded[(y / 4 - 1) * block->pitch + word] >> 3) &
                TOP_ROW;
    if (!block->causal) near |= (significant_pair(block, word, y + 4) & TOP_ROW) << 3;
    columns.significant = own, columns.near = near & ALL_ROWS;
    return columns;
}

/* Reads a bit for each of `samples`, and returns those whose bit is set. */
INLINE uint32_t read_for_each(PRIVATE LaneBits *bits, uint32_t samples, bool backward)
{
    uint32_t ones = 0, count = (uint32_t)count_ones32(samples);
    fill_lane_bits(bits, count, backward);
    for (uint32_t window = (uint32_t)bits->window; samples; samples &= samples - 1, window >>= 1)
        ones |= window & 1 ? samples & -samples : 0;
    drop_lane_bits(bits, count);
    return ones;
}

/* Returns the new samples, and in *reached their later neighbours. */
INLINE uint32_t propagate(PRIVATE LaneBits *bits, uint32_t members, uint32_t vacant,
                          PRIVATE uint64_t *reached)
{
    uint32_t found = 0;
    *reached = 0;
    fill_lane_bits(bits, 16, false);
    while (members) {
        uint32_t sample = members & -members;
        uint64_t later = bits->window & 1 ? later_neighbours(sample) : 0;
        found |= later ? sample : 0, *reached |= later;
        members = (members ^ sample) | ((uint32_t)later & vacant);
        drop_lane_bits(bits, 1);
    }
    return found;
}

INLINE void ht_refine(Warp w, LOCAL RefineShared *shared)
{
    (void)shared;
    if (lane_job(w) >= w.launch.job_count) return;
    DeviceBlock job = JOBS_OF(w, DeviceBlock)[lane_job(w)];
    if (job.passes == 1) return;
    HtSegments segments = find_ht_segments(w, &job);
    GLOBAL const uint8_t *data = segments.data + segments.cleanup_size;
    LaneBits sigprop = open_lane_bits(data, segments.refinement_size, false);
    LaneBits magref = open_lane_bits(data, segments.refinement_size, true);
    GLOBAL uint32_t *records = (GLOBAL uint32_t *)(w.work + job.scratch);
    RefinedBlock block = {records,
                          records + ht_records_size(job.width, job.height) / 4,
                          ht_record_pitch(job.width) / 4,
                          job.width,
                          job.height,
                          (job.style & STYLE_CAUSAL) != 0};

    for (uint32_t y = 0; y < block.height; y += 4) {
        uint32_t rows = (uint32_t)low_bits(0xF, MIN(block.height - y, 4U)) * TOP_ROW, near_before = 0;
        uint64_t reached = 0;
        Columns next = load_columns(&block, 0, y);
        for (uint32_t word = 0; word < block.pitch; word++) {
            Columns own = next;
            next = load_columns(&block, word + 1, y);
            uint32_t inside = (uint32_t)low_bits(rows, 8 * MIN(block.width - 4 * word, 4U));
            uint32_t vacant = inside & ~own.significant;
            uint32_t near = own.near | own.near << 8 | own.near >> 8 | near_before >> 24 | next.near << 24;
            uint32_t coded =
                propagate(&sigprop, (near | (uint32_t)(reached >> 32)) & vacant, vacant, &reached);
            coded |= read_for_each(&sigprop, coded, false) << REFINED_SIGN_SHIFT;
            if (job.passes > 2) coded |= read_for_each(&magref, own.significant & inside, true);
            block.coded[y / 4 * block.pitch + word] = coded;
            near_before = own.near;
        }
    }
}

#endif
