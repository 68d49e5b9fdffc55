/* The kernels one sample at a time. */
#include "transform/transform.h"

INLINE Value load_value(const uint8_t *row, int64_t i, CoefficientType type)
{
    if (type == COEFFICIENT_F32) return real_value(((const float *)row)[i]);
    return integer_value((uint64_t)load_integer(row, i, coefficient_size(type)));
}

INLINE void store_value(uint8_t *row, int64_t i, CoefficientType type, Value value)
{
    if (type == COEFFICIENT_F32)
        ((float *)row)[i] = value.real;
    else
        store_integer(row, i, coefficient_size(type), (int64_t)value.integer);
}

/* ---- Dequantisation */

void jk_dequantise_plain(const Dequantisation *job, CoefficientType type)
{
    for (size_t y = 0; y < (size_t)job->rows; y++)
        for (int x = 0; x < job->width; x++) {
            int64_t sample = load_integer(job->in + y * job->in_pitch, x, job->in_size);
            uint64_t halves = (uint64_t)(sample < 0 ? -sample : sample) << job->shift;
            Value value = dequantised(type, halves, sample < 0, job->roi_shift, job->half_step);
            store_value(job->out + y * job->out_pitch, x, type, value);
        }
}

/* ---- Wavelet */

INLINE void synthesise_column(const Synthesis *job, CoefficientType type, int64_t k, int64_t x, Value pair[2])
{
    const int steps = lifting_steps(type);
    Value history[MOST_LIFTING_STEPS];
    for (int t = 0; t < steps; t++) history[t] = load_value(job->history, x * steps + t, type);
    lift_next_pair(type, pair, history, job->top - 2 * k, job->bottom - 2 * k);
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
                lift_next_pair(type, across[r], carry[r], 1, job->one_column ? 1 : 2);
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

INLINE void store(const Store *job, CoefficientType type)
{
    const StoredChannel *channels = job->channels;
    for (size_t y = 0; y < (size_t)job->rows; y++)
        for (int64_t x = 0; x < job->width; x++) {
            Value v[MAX_STORED_CHANNELS] = {{0}};
            for (int c = 0; c < job->channel_count; c++)
                v[c] = load_value(channels[c].in + y * channels[c].in_pitch, x, type);
            if (job->transform) invert_component_transform(type, v);
            for (int c = 0; c < job->channel_count; c++) {
                const StoredChannel *to = &channels[c];
                int64_t value = rounded_value(type, v[c]);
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
        int32_t values[3] = {rows[0][x], rows[1][x], rows[2][x]};
        rgb_from_ycbcr(values);
        for (int c = 0; c < 3; c++) rows[c][x] = values[c];
    }
}
