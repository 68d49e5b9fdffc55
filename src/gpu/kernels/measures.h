/* The encoder's small passes over coefficients and samples. */
#ifndef JK_KERNELS_MEASURES_H
#define JK_KERNELS_MEASURES_H

#include "gpu/kernels/analysis.h"
#include "gpu/kernels/copy_job.h"

INLINE void copy_words(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    CopyJob job = JOBS_OF(w, CopyJob)[find_job(w, sizeof(CopyJob))];
    GLOBAL const uint8_t *from = w.surface + job.from;
    GLOBAL uint8_t *to = w.work + job.to;
    uint64_t first = (uint64_t)(w.index - job.first_warp) * COPY_WARP_WORDS;
    for (uint64_t i = first + w.lane; i < MIN(first + COPY_WARP_WORDS, job.size / 4); i += WARP_LANES)
        ((GLOBAL uint32_t *)to)[i] = ((GLOBAL const uint32_t *)from)[i];
    if (!first && w.lane < job.size % 4) to[job.size - 1 - w.lane] = from[job.size - 1 - w.lane];
}

typedef struct CountShared {
    uint32_t of_length[2 * WARP_LANES];
} CountShared;

INLINE void add_estimates(Warp w, LOCAL const CountShared *shared, GLOBAL WideSum *bits, uint32_t planes,
                          uint32_t area)
{
    for (uint32_t plane = w.lane; plane < planes; plane += WARP_LANES) {
        uint32_t count = 0, further = 0;
        for (uint32_t length = planes; length > plane; length--)
            further += count, count += shared->of_length[length];
        add_to_sum(&bits[plane], estimated_bits(area, count, further));
    }
}

INLINE void count_planes(Warp w, LOCAL CountShared *shared)
{
    CountJob job = JOBS_OF(w, CountJob)[find_job(w, sizeof(CountJob))];
    GLOBAL DraftBlock *block = blocks_of(w, job.draft) + (w.index - job.first_warp);
    const uint32_t pitch = band_of(w, job.draft, block)->pitch, width = block->width, height = block->height;
    const uint64_t kept = block->kept;
    const int size = block->sample_size;
    shared->of_length[w.lane] = shared->of_length[WARP_LANES + w.lane] = 0;
    warp_sync();
    uint32_t planes = 0;
    for (uint32_t y = 0; y < height; y++)
        for (uint32_t x = w.lane; x < width; x += WARP_LANES) {
            int64_t sample = kept_sample(w, kept, pitch, size, x, y);
            uint32_t length = (uint32_t)bit_length((uint64_t)(sample < 0 ? -sample : sample));
            planes = MAX(planes, length);
            if (job.estimates && length) local_add(&shared->of_length[length], 1);
        }
    planes = warp_max(w, planes);
    warp_sync();
    if (w.lane == 0) block->planes = block->kept_planes = (uint8_t)planes;
    if (job.estimates)
        add_estimates(w, shared, (GLOBAL WideSum *)(w.replies + job.bits), planes, width * height);
}

INLINE void shift_interest(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    ShiftJob job = JOBS_OF(w, ShiftJob)[find_job(w, sizeof(ShiftJob))];
    uint32_t first = (w.index - job.first_warp) * WARP_ROWS;
    for (uint32_t y = first; y < MIN(first + WARP_ROWS, job.height); y++)
        for (uint32_t x = w.lane; x < job.width; x += WARP_LANES)
            ((GLOBAL uint64_t *)(w.work + (job.first + (uint64_t)y * job.pitch)))[x] <<= job.shift;
}

INLINE void sum_squares(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    GLOBAL const SquaresJob *job = JOBS_OF(w, SquaresJob) + find_job(w, sizeof(SquaresJob));
    GLOBAL WideSum *total = (GLOBAL WideSum *)(w.replies + job->sum);
    uint32_t first = (w.index - job->first_warp) * WARP_ROWS;
    uint64_t sum = 0;
    for (uint32_t y = first; y < MIN(first + WARP_ROWS, job->height); y++)
        for (uint32_t x = w.lane; x < job->width; x += WARP_LANES) {
            int64_t error = kept_sample(w, job->decoded + (uint64_t)y * job->width * 4, 0, 4, x, 0) -
                            load_sample(w, &job->source, job->format, x, y);
            sum += (uint64_t)(error * error);
            if (sum >> 59) add_to_sum(total, sum), sum = 0;
        }
    sum = warp_sum(w, sum);
    if (w.lane == 0) add_to_sum(total, sum);
}

#endif
