/* The kernels one sample at a time. */
#include "transform/transform.h"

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

/* Channels `first` and on, of which there are three under the transform and else one. */
INLINE void store(const Store *job, CoefficientType type, int sample_size, int first, int count)
{
    const size_t width = (size_t)job->width, stride = job->stride;
    StoredChannel channels[3];
    unrolled_for (int c = 0; c < count; c++) channels[c] = job->channels[first + c];
    for (size_t y = 0; y < (size_t)job->rows; y++)
        for (size_t x = 0; x < width; x++) {
            Value v[3];
            unrolled_for (int c = 0; c < count; c++)
                v[c] = load_value(channels[c].in + y * channels[c].in_pitch, (int64_t)x, type);
            if (count == 3) invert_component_transform(type, v);
            unrolled_for (int c = 0; c < count; c++) {
                const StoredChannel *to = &channels[c];
                int64_t value = rounded_value(type, v[c]);
                if (to->out)
                    store_integer(to->out + y * to->out_pitch + x * stride, 0, sample_size,
                                  CLAMP(value, to->low, to->high) + to->offset);
            }
        }
}

INLINE void store_channels(const Store *job, CoefficientType type)
{
    if (job->transform) store(job, type, job->sample_size, 0, 3);
    for (int c = job->transform ? 3 : 0; c < job->channel_count; c++) switch (job->sample_size) {
        case 1: store(job, type, 1, c, 1); break;
        case 2: store(job, type, 2, c, 1); break;
        default: store(job, type, 4, c, 1);
        }
}

void jk_store_plain(const Store *job, CoefficientType type)
{
    switch (type) {
    case COEFFICIENT_I16: store_channels(job, COEFFICIENT_I16); break;
    case COEFFICIENT_I32: store_channels(job, COEFFICIENT_I32); break;
    case COEFFICIENT_F32: store_channels(job, COEFFICIENT_F32); break;
    case COEFFICIENT_I64: store_channels(job, COEFFICIENT_I64); break;
    }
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
