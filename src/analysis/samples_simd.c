/* Samples in any layout to rows of coefficients, and pictures that have no wavelet levels. */
#include "analysis/vector_kernels.h"

enum { MAX_SPACING = 4 };

typedef struct ChannelRows {
    const uint8_t *const *rows;
    size_t offset;
    int count, columns; /* at least a vector of them */
    ValidSamples range;
    uint8_t *out;
    ptrdiff_t ahead;
} ChannelRows;

INLINE bool read_rows(const ChannelRows *in, CoefficientType type, int sample_size, int spacing)
{
    const int size = coefficient_size(type), lanes = VECTOR_BYTES / size, stride = spacing * sample_size;
    const ptrdiff_t last = in->columns - lanes; /* the last vector overlaps, so that it ends with the row */
    const ptrdiff_t ahead = in->ahead;
    SampleReader reader = sample_reader(in->range, type, sample_size);
    uint8_t *out = in->out;
    for (int y = 0; y < in->count; y++, out += PATCH_PITCH) {
        const uint8_t *row = in->rows[y] + in->offset;
        for (ptrdiff_t x = 0; x < last + lanes; x += lanes) {
            ptrdiff_t at = MIN(x, last);
            prefetch_bytes(row + at * stride + ahead, lanes * stride);
            store(out + at * size, read_samples(&reader, row + at * stride, stride, sample_size, type));
        }
    }
    return all_in_range(&reader, in->range, type, sample_size);
}

INLINE bool read_with_spacing(const ChannelRows *in, CoefficientType type, int sample_size, size_t spacing)
{
    switch (spacing) {
    case 1: return read_rows(in, type, sample_size, 1);
    case 2: return read_rows(in, type, sample_size, 2);
    case 3: return read_rows(in, type, sample_size, 3);
    default: return read_rows(in, type, sample_size, MAX_SPACING);
    }
}

INLINE bool read_with_size(const ChannelRows *in, CoefficientType type, int sample_size, size_t spacing)
{
    if (sample_size == 1) return read_with_spacing(in, type, 1, spacing);
    return sample_size == 2 ? read_with_spacing(in, type, 2, spacing)
                            : read_with_spacing(in, type, 4, spacing);
}

static NOINLINE bool read_channel(const ChannelRows *in, const Analysis *job, size_t spacing)
{
    if (job->type == COEFFICIENT_I16) return read_with_size(in, COEFFICIENT_I16, job->sample_size, spacing);
    if (job->type == COEFFICIENT_I32) return read_with_size(in, COEFFICIENT_I32, job->sample_size, spacing);
    return read_with_size(in, COEFFICIENT_F32, job->sample_size, spacing);
}

/* Repeats the last sample up to `padded`. */
INLINE void gather(uint8_t *to, const uint8_t *from, size_t stride, int count, int padded, size_t size)
{
    for (int x = 0; x < padded; x++)
        memcpy(to + (size_t)x * size, from + (size_t)MIN(x, count - 1) * stride, size);
}

/* For odd strides, and rows that are shorter than a vector. */
static bool read_through_copy(const ChannelRows *in, const Analysis *job, int lanes)
{
    uint8_t copy[2 * PATCH_PITCH];
    ChannelRows row = {(const uint8_t *[]){copy}, 0, 1, MAX(in->columns, lanes), in->range, in->out, 0};
    bool in_range = true;
    for (int y = 0; y < in->count; y++, row.out += PATCH_PITCH) {
        const uint8_t *from = in->rows[y] + in->offset;
        switch (job->sample_size) {
        case 1: gather(copy, from, job->stride, in->columns, row.columns, 1); break;
        case 2: gather(copy, from, job->stride, in->columns, row.columns, 2); break;
        default: gather(copy, from, job->stride, in->columns, row.columns, 4);
        }
        in_range &= read_channel(&row, job, 1);
    }
    return in_range;
}

INLINE void forward_transform(Vec v[3], CoefficientType type, IctWeights weights)
{
    if (type == COEFFICIENT_F32) {
        const VecF32 g = (VecF32)v[1], r = (VecF32)v[0] - g, b = (VecF32)v[2] - g;
        v[0] = (Vec)fused(r, splat_float(weights.y_from_red),
                          fused(b, splat_float(weights.y_from_blue), g * (float)ICT_UNIT));
        v[1] = (Vec)fused(r, splat_float(weights.cb_from_red), b * (ICT_UNIT * 0.5f));
        v[2] = (Vec)fused(b, splat_float(weights.cr_from_blue), r * (ICT_UNIT * 0.5f));
        return;
    }
    const int size = coefficient_size(type);
    const Vec g = v[1], r = subtract_lanes(v[0], g, size), b = subtract_lanes(v[2], g, size);
    v[0] = add_lanes(g, shift_lanes_right(add_lanes(r, b, size), 2, size), size), v[1] = b, v[2] = r;
}

INLINE void transform_rows(const SampleArea *area, uint8_t *row, size_t channel_pitch, CoefficientType type)
{
    const IctWeights weights = ict_weights(area->job->channels[0].bits);
    const int bytes = area->columns * coefficient_size(type);
    for (int rows = area->rows; rows; rows--, row += PATCH_PITCH)
        for (uint8_t *p = row; p < row + bytes; p += VECTOR_BYTES) {
            Vec v[3] = {load(p), load(p + channel_pitch), load(p + 2 * channel_pitch)};
            forward_transform(v, type, weights);
            unrolled_for (size_t c = 0; c < 3; c++) store(p + c * channel_pitch, v[c]);
        }
}

bool FOR_THIS_ISA(jk_stage_samples)(const SampleArea *area, uint8_t *out, size_t channel_pitch)
{
    const Analysis *job = area->job;
    const int lanes = VECTOR_BYTES / coefficient_size(job->type);
    const size_t spacing = job->stride / (size_t)job->sample_size;
    const bool direct =
        area->columns >= lanes && spacing - 1 < MAX_SPACING && job->stride % (size_t)job->sample_size == 0;
    bool in_range = true;
    for (int i = 0; i < area->channels; i++) {
        const int c = area->first_channel + i;
        const ChannelRows in = {job->channels[c].rows + area->first_row,
                                (size_t)area->first_column * job->stride,
                                area->rows,
                                area->columns,
                                sample_range(job, c),
                                out + (size_t)i * channel_pitch,
                                area->ahead};
        in_range &= direct ? read_channel(&in, job, spacing) : read_through_copy(&in, job, lanes);
    }
    if (area->channels == 1) return in_range;
    switch (job->type) {
    case COEFFICIENT_I16: transform_rows(area, out, channel_pitch, COEFFICIENT_I16); break;
    case COEFFICIENT_I32: transform_rows(area, out, channel_pitch, COEFFICIENT_I32); break;
    default: transform_rows(area, out, channel_pitch, COEFFICIENT_F32);
    }
    return in_range;
}

static void quantise_row(const Analysis *job, float scale, const uint8_t *in, int columns, uint8_t *out)
{
    const size_t bytes = (size_t)columns * (size_t)coefficient_size(job->type);
    for (size_t at = 0; at < bytes; at += VECTOR_BYTES) {
        Vec v = job->type == COEFFICIENT_F32 ? quantise(load(in + at), splat_float(scale)) : load(in + at);
        if (job->quantised_size < coefficient_size(job->type))
            store_narrowed(out + at / 2, v);
        else
            store(out + at, v);
    }
}

bool FOR_THIS_ISA(jk_convert)(const Analysis *job)
{
    if (!has_vector_form(job)) return jk_convert_plain(job);
    const int strip = STRIP_BYTES / coefficient_size(job->type);
    _Alignas(CACHE_LINE) uint8_t staged[3][PATCH_PITCH];
    bool in_range = true;
    for (int y = 0; y < job->row_pairs; y++)
        for (int64_t x = 0; x < job->pairs; x += strip)
            for (int c = 0; c < job->channel_count; c += channels_read_together(job, c)) {
                const SampleArea area = {job,
                                         c,
                                         channels_read_together(job, c),
                                         y,
                                         1,
                                         job->first_pair + x - job->first_column,
                                         (int)MIN(job->pairs - x, strip),
                                         0};
                in_range &= FOR_THIS_ISA(jk_stage_samples)(&area, (uint8_t *)staged, PATCH_PITCH);
                for (int i = 0; i < area.channels; i++) {
                    const AnalysedChannel *channel = &job->channels[c + i];
                    quantise_row(job, channel->scale[BAND_LL], staged[i], area.columns,
                                 channel->bands[BAND_LL] + (size_t)y * job->band_pitch +
                                     x * job->quantised_size);
                }
            }
    return in_range;
}
