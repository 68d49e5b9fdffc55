/* Coefficients to samples, one vector of each channel's samples at a time. */
#include "transform/vector_kernels.h"

/* What selects a variant of the loop. */
typedef struct Variant {
    CoefficientType type;
    int sample_size, channels;
    bool transform;
} Variant;

/* The bytes in a lane once the coefficients are loaded. */
INLINE int lane_size(Variant is) { return CLAMP(coefficient_size(is.type), is.sample_size, 4); }

/* Each channel is the luma plus a term that cannot overflow, so saturating that sum is exact after clamping.
 */
INLINE void inverse_rct(Vec v[3], int size)
{
    Vec y = v[0], quarter = shift_lanes_right(floor_mean(v[1], v[2], size), 1, size);
    Vec terms[3] = {v[2], zeros(), v[1]};
    unrolled_for (int c = 0; c < 3; c++) {
        Vec term = subtract_lanes(terms[c], quarter, size);
        v[c] = size == 2 ? add16_saturated(y, term) : add32(y, term);
    }
}

/* 64-bit coefficients, saturated to 32 bits after the transform. */
INLINE void load_deep(Variant is, const uint8_t *const *in, size_t x, Vec *v)
{
    VecU64 wide[MAX_STORED_CHANNELS][2];
    unrolled_for (size_t h = 0; h < 2; h++) {
        unrolled_for (int c = 0; c < is.channels; c++)
            wide[c][h] = (VecU64)load(in[c] + 8 * x + h * VECTOR_BYTES);
        if (!is.transform) continue;
        const VecU64 cb = wide[1][h], cr = wide[2][h], green = wide[0][h] - (VecU64)((Vec)(cb + cr) >> 2);
        wide[0][h] = green + cr, wide[1][h] = green, wide[2][h] = green + cb;
    }
    unrolled_for (int c = 0; c < is.channels; c++) {
        Vec halves[2];
        load_unzipped((const uint8_t *)wide[c], 4, halves);
        const VecI32 low = (VecI32)halves[0], high = (VecI32)halves[1], fits = high == low >> 31;
        v[c] = (Vec)((fits & low) | (~fits & (high >> 31 ^ INT32_MAX)));
    }
}

INLINE void load_integers(Variant is, const uint8_t *const *in, size_t x, Vec *v)
{
    const int size = coefficient_size(is.type);
    if (is.type == COEFFICIENT_I64) {
        load_deep(is, in, x, v);
        return;
    }
    unrolled_for (int c = 0; c < is.channels; c++)
        v[c] = size < lane_size(is) ? load_widened(in[c] + x * (size_t)size) : load(in[c] + x * (size_t)size);
    if (is.type != COEFFICIENT_F32) {
        if (is.transform) inverse_rct(v, lane_size(is));
        return;
    }
    if (is.transform) inverse_ict((VecF32)v[0], (VecF32)v[1], (VecF32)v[2], v);
    unrolled_for (int c = is.transform ? 3 : 0; c < is.channels; c++) v[c] = round_to_int((VecF32)v[c]);
}

/* Signed and saturated, which loses nothing: the samples' range fits their size. */
INLINE void load_narrowed(Variant is, const uint8_t *const *in, size_t x, Vec *v)
{
    const int parts = lane_size(is) / is.sample_size;
    Vec wide[MAX_STORED_CHANNELS][4];
    unrolled_for (int i = 0; i < parts; i++) {
        load_integers(is, in, x + (size_t)(i * VECTOR_BYTES / lane_size(is)), v);
        unrolled_for (int c = 0; c < is.channels; c++) wide[c][i] = v[c];
    }
    if (parts == 1) return;
    unrolled_for (int c = 0; c < is.channels; c++)
        v[c] = parts == 4 ? narrow32_to_8(wide[c]) : narrow(wide[c][0], wide[c][1], lane_size(is));
}

INLINE void interleave(Variant is, const Vec *v, Vec *out)
{
    if (is.channels == 2) zip(v[0], v[1], is.sample_size, out);
    if (is.channels == 3) zip3(v, is.sample_size, out);
    if (is.channels == 4) {
        Vec even[2], odd[2];
        zip(v[0], v[2], is.sample_size, even), zip(v[1], v[3], is.sample_size, odd);
        zip(even[0], odd[0], is.sample_size, out), zip(even[1], odd[1], is.sample_size, out + 2);
    }
}

/* Stores the first `bytes` of some vectors, or all of them if they are known to be `whole`. Output is seldom
 * in the cache, so it also asks for what lies `ahead`, where the next job will most likely write. */
INLINE void store_vectors(uint8_t *out, size_t ahead, const Vec *v, int count, size_t bytes, bool whole)
{
    unrolled_for (size_t at = 0; at < (size_t)count * VECTOR_BYTES; at += CACHE_LINE)
        if (whole || at < bytes) prefetch_at(out, ahead + at);
    unrolled_for (size_t i = 0; i < (size_t)count; i++) {
        if (whole || (i + 1) * VECTOR_BYTES <= bytes)
            store(out + i * VECTOR_BYTES, v[i]);
        else if (i * VECTOR_BYTES < bytes)
            store_first(out + i * VECTOR_BYTES, v[i], bytes - i * VECTOR_BYTES);
    }
}

typedef struct Row {
    const uint8_t *in[MAX_STORED_CHANNELS];
    uint8_t *out[MAX_STORED_CHANNELS];
    Vec low[MAX_STORED_CHANNELS], high[MAX_STORED_CHANNELS], offset[MAX_STORED_CHANNELS];
    size_t width, ahead;
    bool interleaved;
} Row;

INLINE void store_samples(Variant is, const Row *row, size_t x, bool whole)
{
    const size_t at = x * (size_t)is.sample_size, bytes = (row->width - x) * (size_t)is.sample_size;
    Vec v[MAX_STORED_CHANNELS], mixed[MAX_STORED_CHANNELS];
    load_narrowed(is, row->in, x, v);
    unrolled_for (int c = 0; c < is.channels; c++)
        v[c] = add_lanes(clamp_lanes(v[c], row->low[c], row->high[c], is.sample_size), row->offset[c],
                         is.sample_size);
    if (is.channels > 1 && row->interleaved) {
        interleave(is, v, mixed);
        store_vectors(row->out[0] + at * (size_t)is.channels, row->ahead, mixed, is.channels,
                      bytes * (size_t)is.channels, whole);
        return;
    }
    unrolled_for (int c = 0; c < is.channels; c++)
        if (row->out[c]) store_vectors(row->out[c] + at, row->ahead, &v[c], 1, bytes, whole);
}

INLINE void store_rows(const Store *job, Variant is)
{
    const size_t step = (size_t)(VECTOR_BYTES / is.sample_size);
    Row row;
    row.ahead = (size_t)job->rows * job->channels[0].out_pitch;
    row.width = (size_t)job->width, row.interleaved = job->interleaved && job->channels[0].out;
    unrolled_for (int c = 0; c < is.channels; c++) {
        row.low[c] = splat(job->channels[c].low, is.sample_size);
        row.high[c] = splat(job->channels[c].high, is.sample_size);
        row.offset[c] = splat(job->channels[c].offset, is.sample_size);
    }
    for (size_t y = 0; y < (size_t)job->rows; y++) {
        unrolled_for (int c = 0; c < is.channels; c++) {
            const StoredChannel *channel = &job->channels[c];
            row.in[c] = channel->in + y * channel->in_pitch;
            row.out[c] = channel->out ? channel->out + y * channel->out_pitch : NULL;
        }
        size_t x = 0;
        for (; x + step <= row.width; x += step) store_samples(is, &row, x, true);
        if (x < row.width) store_samples(is, &row, x, false);
    }
}

INLINE void store_any_channels(const Store *job, CoefficientType type, int sample_size)
{
    switch (job->channel_count + (job->transform ? MAX_STORED_CHANNELS : 0)) {
    case 1: store_rows(job, (Variant){type, sample_size, 1, false}); break;
    case 2: store_rows(job, (Variant){type, sample_size, 2, false}); break;
    case 3: store_rows(job, (Variant){type, sample_size, 3, false}); break;
    case 4: store_rows(job, (Variant){type, sample_size, 4, false}); break;
    case 3 + MAX_STORED_CHANNELS: store_rows(job, (Variant){type, sample_size, 3, true}); break;
    default: store_rows(job, (Variant){type, sample_size, 4, true});
    }
}

#define STORE_FUNCTION(type, sample_size)                         \
    static void store_##type##_##sample_size(const Store *job)    \
    {                                                             \
        store_any_channels(job, COEFFICIENT_##type, sample_size); \
    }
#define STORE_FUNCTIONS(type) STORE_FUNCTION(type, 1) STORE_FUNCTION(type, 2) STORE_FUNCTION(type, 4)
STORE_FUNCTIONS(I16)
STORE_FUNCTIONS(I32)
STORE_FUNCTIONS(F32)
STORE_FUNCTIONS(I64)

void FOR_THIS_ISA(jk_store)(const Store *job, CoefficientType type)
{
    static void (*const functions[][3])(const Store *) = {
        [COEFFICIENT_I16] = {store_I16_1, store_I16_2, store_I16_4},
        [COEFFICIENT_I32] = {store_I32_1, store_I32_2, store_I32_4},
        [COEFFICIENT_F32] = {store_F32_1, store_F32_2, store_F32_4},
        [COEFFICIENT_I64] = {store_I64_1, store_I64_2, store_I64_4},
    };
    if (!job->interleaved && job->stride != (size_t)job->sample_size)
        jk_store_plain(job, type);
    else
        functions[type][job->sample_size / 2](job);
}
