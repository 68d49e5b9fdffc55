/* The block kernels of rate control, and this instruction set's table. */
#include "analysis/vector_kernels.h"

/* All ones in the first `count` lanes, of which there may be none or too many. */
INLINE Vec first_lanes(int count, int size)
{
    static const int64_t ramp[2 * CACHE_LINE / 8] = {-1, -1, -1, -1, -1, -1, -1, -1};
    return load((const uint8_t *)ramp + CACHE_LINE - CLAMP(count * size, 0, VECTOR_BYTES));
}

INLINE const uint8_t *sample_at(const BlockSamples *block, int y, int x, int size)
{
    return (const uint8_t *)block->samples + (size_t)y * block->pitch + (size_t)x * (size_t)size;
}

INLINE int longest_magnitude(const BlockSamples *block, int size)
{
    const int lanes = VECTOR_BYTES / size, last = (block->width - 1) / lanes * lanes;
    Vec whole = zeros(), ends = zeros();
    for (int y = 0; y < block->height; y++) {
        for (int x = 0; x < last; x += lanes)
            whole |= absolute_lanes(load(sample_at(block, y, x, size)), size);
        ends |= absolute_lanes(load(sample_at(block, y, last, size)), size);
    }
    return bit_length(merged_lanes(whole | (ends & first_lanes(block->width - last, size)), size));
}

enum { BYTE_PLANES = 7, MAX_BYTE_COUNT = 255 };

/* Counts for BYTE_PLANES planes, on magnitudes that are shifted down to the first and saturated to bytes. */
INLINE void count_from_plane(const BlockSamples *block, int plane, int size, uint16_t counts[BYTE_PLANES])
{
    Vec totals[2] = {0}; /* in 16-bit fields, four planes in each */
    for (int x = 0; x < block->width; x += VECTOR_BYTES)
        for (int top = 0; top < block->height; top += MAX_BYTE_COUNT) {
            Vec reached[BYTE_PLANES] = {0};
            for (int y = top; y < MIN(block->height, top + MAX_BYTE_COUNT); y++) {
                Vec v[4];
                unrolled_for (int i = 0; i < size; i++)
                    v[i] = shift_lanes_right(
                        absolute_lanes(load(sample_at(block, y, x, size) + i * VECTOR_BYTES), size), plane,
                        size);
                Vec bytes = size == 2 ? narrow(v[0], v[1], 2) : narrow32_to_8(v);
                unrolled_for (int p = 0; p < BYTE_PLANES; p++)
                    reached[p] = count_bytes_above(reached[p], bytes, splat8((1 << p) - 1));
            }
            unrolled_for (int p = 0; p < BYTE_PLANES; p++)
                totals[p / 4] += sum_bytes(reached[p] & first_lanes(block->width - x, 1)) << p % 4 * 16;
        }
    const uint64_t fields[2] = {sum_lanes64(totals[0]), sum_lanes64(totals[1])};
    memcpy(counts, fields, BYTE_PLANES * sizeof *counts);
}

INLINE int count_planes_of_size(const BlockSamples *block, uint16_t *counts, int size)
{
    const int planes = longest_magnitude(block, size);
    for (int p = 0; p < planes && counts; p += BYTE_PLANES) {
        uint16_t some[BYTE_PLANES];
        count_from_plane(block, p, size, some);
        for (int i = 0; i < MIN(planes - p, BYTE_PLANES); i++) counts[p + i] = some[i];
    }
    return planes;
}

static int count_planes(const BlockSamples *block, uint16_t *counts)
{
    if (block->sample_size == 8) return jk_count_planes_plain(block, counts);
    return block->sample_size == 2 ? count_planes_of_size(block, counts, 2)
                                   : count_planes_of_size(block, counts, 4);
}

enum { INTS = VECTOR_BYTES / 4 };

INLINE VecF32 load_as_float(const uint8_t *p, int size)
{
    return to_float(size == 2 ? load_widened(p) : load(p));
}

INLINE Vec requantised(const uint8_t *p, int size, float factor)
{
    const VecF32 x = load_as_float(p, size);
    const Vec half = ((Vec)x & splat32(INT32_MIN)) | (Vec)splat_float(factor * 0.5f);
    return truncate_to_int(fused(x, splat_float(factor), (VecF32)half));
}

INLINE void requantise_rows(const Requantisation *job, int size)
{
    const size_t bytes = (size_t)job->in.width * (size_t)size, pitch = job->in.pitch;
    const float factor = job->factor;
    const uint8_t *in = job->in.samples;
    uint8_t *out = job->out;
    for (int rows = job->in.height; rows; rows--, in += pitch, out += pitch)
        for (size_t at = 0; at < bytes; at += VECTOR_BYTES) {
            Vec v = requantised(in + at, size, factor);
            if (size == 2) v = narrow(v, requantised(in + at + VECTOR_BYTES / 2, size, factor), 4);
            if (at + VECTOR_BYTES <= bytes)
                store(out + at, v);
            else
                store_first(out + at, v, bytes - at);
        }
}

static void requantise(const Requantisation *job)
{
    if (job->out) job->in.sample_size == 2 ? requantise_rows(job, 2) : requantise_rows(job, 4);
}

INLINE Vec squared_error(const uint8_t *p, int size, float factor)
{
    const VecF32 magnitude = (VecF32)((Vec)load_as_float(p, size) & splat32(INT32_MAX));
    const VecF32 steps = fused(magnitude, splat_float(factor), splat_float(factor * 0.5f));
    const VecF32 error = fraction_of(steps) - (VecF32)((Vec)(steps >= 1) & (Vec)splat_float(0.5f));
    return (Vec)fused(error, error, splat_float(ERROR_ROUNDER));
}

INLINE uint64_t error_of_size(const Requantisation *job, int size)
{
    const BlockSamples *block = &job->in;
    const int last = (block->width - 1) / INTS * INTS;
    Vec whole = zeros(), ends = zeros(); /* a lane's sum is at most 2^30, once the rounders are taken out */
    for (int y = 0; y < block->height; y++) {
        for (int x = 0; x < last; x += INTS)
            whole = add32(whole, squared_error(sample_at(block, y, x, size), size, job->factor));
        ends = add32(ends, squared_error(sample_at(block, y, last, size), size, job->factor));
    }
    const VecU32 rounders = (VecU32)splat_float(ERROR_ROUNDER) * (uint32_t)block->height;
    const VecU64 sums = (VecU64)add32(sub32(whole, (Vec)(rounders * (uint32_t)(last / INTS))),
                                      sub32(ends, (Vec)rounders) & first_lanes(block->width - last, 4));
    return sum_lanes64((Vec)((sums >> 32) + (sums & UINT32_MAX)));
}

static uint64_t requantisation_error(const Requantisation *job)
{
    return job->in.sample_size == 2 ? error_of_size(job, 2) : error_of_size(job, 4);
}

const AnalysisKernels FOR_THIS_ISA(jk_analysis_kernels) = {
    FOR_THIS_ISA(jk_analyse), FOR_THIS_ISA(jk_convert), count_planes, requantise, requantisation_error,
};
