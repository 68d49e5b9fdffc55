/* The kernels one sample at a time. */
#include "transform/transform.h"

#include <math.h>

/* Integers wrap, since the padding around a row may hold anything. */
typedef union Value {
    uint64_t integer;
    float real;
} Value;

INLINE Value load_value(const uint8_t *row, int64_t i, CoefficientType type)
{
    if (type == COEFFICIENT_F32) return (Value){.real = ((const float *)row)[i]};
    return (Value){(uint64_t)load_integer(row, i, coefficient_size(type))};
}

INLINE void store_value(uint8_t *row, int64_t i, CoefficientType type, Value value)
{
    if (type == COEFFICIENT_F32)
        ((float *)row)[i] = value.real;
    else
        store_integer(row, i, coefficient_size(type), (int64_t)value.integer);
}

INLINE uint64_t floor_shift(uint64_t x, int n) { return (uint64_t)((int64_t)x >> n); }

/* ---- Dequantisation */

/* The region of interest was scaled above everything else. Its midpoint stays, even if it falls off the end.
 */
static uint64_t without_roi_shift(uint64_t halves, int roi_shift)
{
    if (!(halves >> roi_shift >> 1)) return halves;
    return halves >> roi_shift | (__builtin_ctzll(halves) < roi_shift);
}

void jk_dequantise_plain(const Dequantisation *job, CoefficientType type)
{
    for (size_t y = 0; y < (size_t)job->rows; y++)
        for (int x = 0; x < job->width; x++) {
            int64_t sample = load_integer(job->in + y * job->in_pitch, x, job->in_size);
            uint64_t halves =
                without_roi_shift((uint64_t)(sample < 0 ? -sample : sample) << job->shift, job->roi_shift);
            Value value = {sample < 0 ? -(halves / 2) : halves / 2};
            if (type == COEFFICIENT_F32)
                value.real = (sample < 0 ? -(float)halves : (float)halves) * job->half_step;
            store_value(job->out + y * job->out_pitch, x, type, value);
        }
}

/* ---- Wavelet */

INLINE Value lift(CoefficientType type, int step, Value x, Value a, Value b)
{
    if (type == COEFFICIENT_F32) return (Value){.real = fmaf(a.real + b.real, lifting_weights[step], x.real)};
    uint64_t sum = a.integer + b.integer;
    return (Value){step ? x.integer + floor_shift(sum, 1) : x.integer - floor_shift(sum + 2, 2)};
}

/* Takes a low and a high sample, at positions 0 and 1, and gives the samples at -steps and 1 - steps. Step t
 * updates position -t; `first` and `last` are the positions that have only one neighbour. */
INLINE void advance(CoefficientType type, Value pair[2], Value *history, int64_t first, int64_t last)
{
    Value x = pair[0], b = pair[1];
    for (int t = 0; t < lifting_steps(type); t++) {
        Value a = history[t];
        history[t] = b;
        b = first == last ? x : lift(type, t, x, -t == first ? b : a, -t == last ? a : b);
        x = a;
    }
    if (first == last && type != COEFFICIENT_F32) b.integer = (uint64_t)((int64_t)b.integer / 2);
    pair[0] = x, pair[1] = b;
}

INLINE void synthesise_column(const Synthesis *job, CoefficientType type, int64_t k, int64_t x, Value pair[2])
{
    const int steps = lifting_steps(type);
    Value history[4];
    for (int t = 0; t < steps; t++) history[t] = load_value(job->history, x * steps + t, type);
    advance(type, pair, history, job->top - 2 * k, job->bottom - 2 * k);
    for (int t = 0; t < steps; t++) store_value(job->history, x * steps + t, type, history[t]);
    for (int r = 0; r < 2 && job->out; r++)
        store_value(job->out + (size_t)(2 * k + r) * job->out_pitch, x, type, pair[r]);
}

INLINE void synthesise(const Synthesis *job, CoefficientType type)
{
    const int lag = lifting_steps(type) / 2;
    for (int64_t k = 0; k < job->rows; k++) {
        Value carry[2][4] = {{{0}}}, across[2][2] = {{{0}}};
        for (int64_t i = -lag; i < job->pairs + lag; i++) {
            for (int r = 0; r < (job->low_rows_only ? 1 : 2); r++) {
                const uint8_t *row = job->bands + (size_t)(2 * k + r) * job->pitch;
                across[r][0] = load_value(row, i, type),
                across[r][1] = load_value(row + job->high_half, i, type);
                advance(type, across[r], carry[r], 1, job->one_column ? 1 : 2);
            }
            for (int c = 0; c < 2 && i >= lag; c++)
                synthesise_column(job, type, k, 2 * (i - lag) + c, (Value[2]){across[0][c], across[1][c]});
        }
    }
}

void jk_synthesise_plain(const Synthesis *job, CoefficientType type)
{
    switch (type) {
    case COEFFICIENT_I16: synthesise(job, COEFFICIENT_I16); break;
    case COEFFICIENT_I32: synthesise(job, COEFFICIENT_I32); break;
    case COEFFICIENT_F32: synthesise(job, COEFFICIENT_F32); break;
    case COEFFICIENT_I64: synthesise(job, COEFFICIENT_I64); break;
    }
}

/* ---- Samples */

INLINE void inverse_transform(Value v[3], CoefficientType type)
{
    Value y = v[0], cb = v[1], cr = v[2];
    if (type == COEFFICIENT_F32) {
        v[0].real = fmaf(cr.real, ICT_RED_FROM_CR, y.real);
        v[1].real = fmaf(cr.real, ICT_GREEN_FROM_CR, fmaf(cb.real, ICT_GREEN_FROM_CB, y.real));
        v[2].real = fmaf(cb.real, ICT_BLUE_FROM_CB, y.real);
        return;
    }
    v[1].integer = y.integer - floor_shift(cb.integer + cr.integer, 2);
    v[0].integer = v[1].integer + cr.integer;
    v[2].integer = v[1].integer + cb.integer;
}

INLINE int64_t rounded(Value value, CoefficientType type)
{
    return type == COEFFICIENT_F32 ? llrintf(CLAMP(value.real, -0x1p30f, 0x1p30f)) : (int64_t)value.integer;
}

INLINE void store(const Store *job, CoefficientType type)
{
    const StoredChannel *channels = job->channels;
    for (size_t y = 0; y < (size_t)job->rows; y++)
        for (int64_t x = 0; x < job->width; x++) {
            Value v[MAX_STORED_CHANNELS] = {{0}};
            for (int c = 0; c < job->channel_count; c++)
                v[c] = load_value(channels[c].in + y * channels[c].in_pitch, x, type);
            if (job->transform) inverse_transform(v, type);
            for (int c = 0; c < job->channel_count; c++) {
                const StoredChannel *to = &channels[c];
                int64_t value = rounded(v[c], type);
                if (to->out)
                    store_integer(to->out + y * to->out_pitch + (size_t)x * job->stride, 0, job->sample_size,
                                  CLAMP(value, to->low, to->high) + to->offset);
            }
        }
}

void jk_store_plain(const Store *job, CoefficientType type)
{
    if (type == COEFFICIENT_I32)
        store(job, COEFFICIENT_I32); /* pictures with many channels come this way */
    else
        store(job, type);
}

void jk_upsample_plain(const Upsampling *job)
{
    for (int x = 0; x < job->width; x++)
        job->out[x] = (int32_t)load_integer(job->in, (x + job->phase) / job->ratio, job->in_size);
}

void jk_ycbcr_to_rgb_plain(int32_t *const rows[3], int width)
{
    for (int x = 0; x < width; x++) {
        Value v[3];
        for (int c = 0; c < 3; c++) v[c].real = (float)rows[c][x];
        inverse_transform(v, COEFFICIENT_F32);
        for (int c = 0; c < 3; c++) rows[c][x] = (int32_t)rounded(v[c], COEFFICIENT_F32);
    }
}
