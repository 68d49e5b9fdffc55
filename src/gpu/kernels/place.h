/* The parts of a band that no block decoder on the device writes. */
#ifndef JK_KERNELS_PLACE_H
#define JK_KERNELS_PLACE_H

#include "gpu/kernels/coefficients.h"
#include "gpu/kernels/sample_jobs.h"

/* Rows that have blocks without data. */
INLINE void clear_gaps(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    GapJob job = JOBS_OF(w, GapJob)[find_job(w, sizeof(GapJob))];
    GLOBAL uint32_t *words = (GLOBAL uint32_t *)(w.work + job.start);
    uint32_t first = (w.index - job.first_warp) * GAP_WARP_WORDS;
    for (uint32_t i = first + w.lane; i < MIN(first + GAP_WARP_WORDS, job.words); i += WARP_LANES)
        words[i] = 0;
}

/* Blocks that the CPU has decoded: one for each warp. */
INLINE void place_blocks(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    DeviceBlock block = JOBS_OF(w, DeviceBlock)[w.index];
    GLOBAL const uint8_t *samples = w.upload + block.data;
    for (uint32_t y = block.y0; y < block.y1; y++)
        for (uint32_t x = block.x0 + w.lane; x < block.x1; x += WARP_LANES) {
            int64_t sample = load_integer(samples, y * block.width + x, block.sample_size);
            put_sample(w, &block, x, y, (uint64_t)(sample < 0 ? -sample : sample), sample < 0);
        }
}

#endif
