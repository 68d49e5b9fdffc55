/* The vector kernels of the instruction set being compiled, and what they share. */
#ifndef JK_ANALYSIS_VECTOR_KERNELS_H
#define JK_ANALYSIS_VECTOR_KERNELS_H

#include "analysis/plain.h"
#include "simd/lanewise.h"

bool FOR_THIS_ISA(jk_analyse)(const Analysis *job);
bool FOR_THIS_ISA(jk_convert)(const Analysis *job);

/* Kernels work on a patch of rows that stays in L1. A row holds a strip of the cell and what lifting reads on
 * both sides; an odd number of cache lines keeps rows out of each other's sets. */
enum { STRIP_BYTES = 1024, PATCH_LEAD = 2 * CACHE_LINE, PATCH_PITCH = PATCH_LEAD + STRIP_BYTES + CACHE_LINE };

/* Some rows and columns of the channels that must be read together: the three of a transform, or one. */
typedef struct SampleArea {
    const Analysis *job;
    int first_channel, channels;
    int first_row, rows;
    int64_t first_column; /* counted from the level's first */
    int columns;
    ptrdiff_t ahead; /* bytes from each sample to one that is worth prefetching */
} SampleArea;

INLINE int channels_read_together(const Analysis *job, int c)
{
    return job->sample_size && job->transform && !c ? 3 : 1;
}

/* Any samples to coefficients, in patch rows from `out`, the channels `channel_pitch` apart. Returns false if
 * a sample is out of range. */
bool FOR_THIS_ISA(jk_stage_samples)(const SampleArea *area, uint8_t *out, size_t channel_pitch);

INLINE bool has_vector_form(const Analysis *job)
{
    bool fits = job->type != COEFFICIENT_I64;
    for (int c = 0; c < job->channel_count && job->sample_size; c++) fits &= job->channels[c].bits <= 32;
    return fits;
}

/* The valid samples that a container can hold are always a power of two in number. So one subtraction, which
 * wraps as the container does, serves all signs and leaves high bits set exactly in those out of range. */
typedef struct ValidSamples {
    uint32_t lowest, lowest_centred, valid_bits;
} ValidSamples;

INLINE ValidSamples sample_range(const Analysis *job, int c)
{
    const AnalysedChannel *channel = &job->channels[c];
    const int64_t half = (int64_t)1 << (channel->bits - 1), shift = channel->is_signed ? 0 : half,
                  values = (int64_t)1 << 8 * job->sample_size, least = job->signed_type ? -values / 2 : 0,
                  lowest = MAX(shift - half, least), end = MIN(shift + half, least + values);
    return (ValidSamples){(uint32_t)(lowest & (values - 1)), (uint32_t)(lowest - shift),
                          (uint32_t)(end - lowest - 1)};
}

typedef struct SampleReader {
    Vec lowest, lowest_centred, seen;
} SampleReader;

INLINE int reading_size(CoefficientType type, int sample_size)
{
    return MAX(coefficient_size(type), sample_size);
}

INLINE SampleReader sample_reader(ValidSamples range, CoefficientType type, int sample_size)
{
    const int size = reading_size(type, sample_size);
    return (SampleReader){splat((int)range.lowest, size), splat((int)range.lowest_centred, size), zeros()};
}

INLINE bool all_in_range(const SampleReader *reader, ValidSamples range, CoefficientType type,
                         int sample_size)
{
    return !(merged_lanes(reader->seen, reading_size(type, sample_size)) & ~range.valid_bits);
}

INLINE Vec read_centred(SampleReader *reader, const uint8_t *p, int stride, int sample_size, int size)
{
    Vec v = load_spaced(p, stride, sample_size, size);
    v = sample_size == 1 ? sub8(v, reader->lowest) : subtract_lanes(v, reader->lowest, sample_size);
    reader->seen |= v;
    return add_lanes(v, reader->lowest_centred, size);
}

/* A vector of coefficients from samples. */
INLINE Vec read_samples(SampleReader *reader, const uint8_t *p, int stride, int sample_size,
                        CoefficientType type)
{
    const int size = reading_size(type, sample_size);
    Vec v = read_centred(reader, p, stride, sample_size, size);
    if (size > coefficient_size(type))
        return narrow(v, read_centred(reader, p + VECTOR_BYTES / 4 * stride, stride, sample_size, size), 4);
    return type == COEFFICIENT_F32 ? (Vec)to_float(v) : v;
}

INLINE Vec quantise(Vec coefficients, VecF32 scale) { return truncate_to_int((VecF32)coefficients * scale); }

INLINE void prefetch_bytes(const uint8_t *p, int bytes)
{
    unrolled_for (int at = 0; at < bytes; at += CACHE_LINE) __builtin_prefetch(p + at);
}

#endif
