/* The forward wavelet, as the mirror of wavelet.h: a lane walks down a pair of columns, and lifts across by
 * shuffles. The first level also reads samples and transforms colours, and every level quantises. */
#ifndef JK_KERNELS_ANALYSIS_H
#define JK_KERNELS_ANALYSIS_H

#include "analysis/arithmetic.h"
#include "gpu/kernels/analysis_jobs.h"
#include "gpu/kernels/wavelet.h"

INLINE int32_t load_sample(Warp w, GLOBAL const SourceRows *source, SourceFormat format, uint32_t x,
                           uint32_t y)
{
    GLOBAL const uint8_t *at =
        w.surface + (source->first + (int64_t)(y * source->pitch + (uint64_t)x * format.stride));
    int32_t sample = (int32_t)load_integer(at, 0, (int)format.sample_size);
    return format.is_signed ? sample : (int32_t)low_bits((uint32_t)sample, 8 * format.sample_size);
}

/* One that is out of range counts as zero, so that every bound on the coefficients holds. */
INLINE int32_t load_centred(Warp w, GLOBAL const AnalysisJob *job, int c, uint32_t x, uint32_t y)
{
    SampleRange range = job->sources[c].range;
    int32_t sample = load_sample(w, &job->sources[c], job->format, x, y);
    if (sample >= range.low + range.offset && sample <= range.high + range.offset)
        return sample - range.offset;
    GLOBAL StraySample *stray = (GLOBAL StraySample *)(w.replies + job->stray);
    if (global_add(&stray->count, 0) || global_add(&stray->count, 1)) return 0;
    stray->channel = job->sources[c].channel, stray->value = sample;
    stray->x = job->origin_x + x, stray->y = job->origin_y + y;
    return 0;
}

INLINE void load_pixel(Warp w, GLOBAL const AnalysisJob *job, uint32_t x, uint32_t y, bool of_samples,
                       int channels, CoefficientType type, PRIVATE Value *pixel)
{
    if (!of_samples) {
        pixel[0] =
            load_coefficient(w.work + ((uint64_t)job->sources[0].first + y * job->sources[0].pitch), x, type);
        return;
    }
    unrolled_for (int c = 0; c < channels; c++)
        pixel[c] = value_of_sample(type, load_centred(w, job, c, x, y));
    if (channels == 3) transform_components(type, (int)job->bits, pixel);
}

INLINE void analyse_across(Warp w, PRIVATE Value *pair, bool one_column, CoefficientType type)
{
    Value low = pair[0], high = pair[1];
    unrolled_for (int step = 0; step < lifting_steps(type); step += 2) {
        high = analysed(type, step, high, low, shuffle_value(w, low, w.lane + 1, type));
        low = analysed(type, step + 1, low, shuffle_value(w, high, w.lane - 1, type), high);
    }
    if (one_column)
        analyse_lone_sample(type, pair);
    else
        pair[0] = low, pair[1] = high;
}

/* `x` and `y` are the value's place among the level's interleaved bands. */
INLINE void put_analysed(Warp w, GLOBAL const AnalysisJob *job, int c, int32_t x, int32_t y, int orientation,
                         CoefficientType type, Value value)
{
    if (x < job->left || x > job->right || y < job->top || y > job->bottom) return;
    GLOBAL const AnalysedBands *bands = &job->bands[c];
    uint32_t column = (uint32_t)(x - job->left) >> job->lifts, row = (uint32_t)(y - job->top) >> job->lifts;
    GLOBAL uint8_t *to = w.work + (bands->first[orientation] + (uint64_t)row * bands->pitch[orientation]);
    if (orientation == BAND_LL && !job->quantises_low) {
        store_coefficient(to, column, type, value);
        return;
    }
    int64_t whole = type == COEFFICIENT_F32 ? quantised(value.real, bands->scale[orientation])
                                            : signed_value(type, value.integer);
    store_integer(to, column, job->quantised_size == 4 ? 4 : 8, whole);
}

typedef struct Descent {
    int32_t x;                    /* of the lane's even column */
    int32_t first_pair, end_pair; /* of rows */
    uint32_t columns[2];          /* in the input, after mirroring */
    bool gives;
} Descent;

INLINE uint32_t input_index(int32_t at, int32_t first, int32_t last)
{
    return (uint32_t)((int32_t)mirrored_place(at, first, last) - first);
}

INLINE Descent start_descent(Warp w, GLOBAL const AnalysisJob *job, CoefficientType type)
{
    uint32_t index = w.index - job->first_warp;
    int32_t lag = lifting_steps(type) / 2, lane = (int32_t)w.lane;
    Descent descent;
    descent.x = 2 * ((int32_t)(index % job->warps_across * warp_column_pairs(type)) + lane - lag);
    descent.first_pair = (int32_t)(index / job->warps_across * job->warp_row_pairs);
    descent.end_pair = MIN(descent.first_pair + (int32_t)job->warp_row_pairs, job->bottom / 2 + 1);
    unrolled_for (int i = 0; i < 2; i++)
        descent.columns[i] = input_index(descent.x + i, job->left, job->right);
    descent.gives = lane >= lag && lane < WARP_LANES - lag;
    return descent;
}

INLINE void analyse_as(Warp w, GLOBAL const AnalysisJob *job, bool of_samples, int channels,
                       CoefficientType type)
{
    const Descent descent = start_descent(w, job, type);
    const bool lifts = !of_samples || job->lifts;
    const int32_t steps = lifts ? lifting_steps(type) : 0, ahead = lifts ? steps - 1 : 0;
    History histories[3];
    unrolled_for (int c = 0; c < channels; c++) clear_history(&histories[c]);
    for (int32_t k = descent.first_pair - steps; k < descent.end_pair; k++) {
        Value pixels[4][3];
        unrolled_for (int i = 0; i < 4; i++)
            load_pixel(w, job, descent.columns[i % 2],
                       input_index(2 * k + ahead + i / 2, job->top, job->bottom), of_samples, channels, type,
                       pixels[i]);
        unrolled_for (int c = 0; c < channels; c++) {
            Square square;
            unrolled_for (int i = 0; i < 2; i++) {
                Value pair[2] = {pixels[i][c], pixels[2 + i][c]};
                if (lifts) analyse_next_pair(type, pair, histories[c].of_column[i], job->top == job->bottom);
                square.at[0][i] = pair[0], square.at[1][i] = pair[1];
            }
            if (k < descent.first_pair) continue;
            unrolled_for (int r = 0; r < 2; r++)
                if (lifts) analyse_across(w, square.at[r], job->left == job->right, type);
            unrolled_for (int i = 0; i < 4; i++)
                if (descent.gives)
                    put_analysed(w, job, c, descent.x + i % 2, 2 * k + i / 2, lifts ? i : (int)BAND_LL, type,
                                 square.at[i / 2][i % 2]);
        }
    }
}

INLINE void analyse_any_type(Warp w, bool of_samples, int channels)
{
    GLOBAL const AnalysisJob *job = JOBS_OF(w, AnalysisJob) + find_job(w, sizeof(AnalysisJob));
    switch (job->type) {
    case COEFFICIENT_F32: analyse_as(w, job, of_samples, channels, COEFFICIENT_F32); break;
    case COEFFICIENT_I32: analyse_as(w, job, of_samples, channels, COEFFICIENT_I32); break;
    default: analyse_as(w, job, of_samples, channels, COEFFICIENT_I64);
    }
}

INLINE void analyse_colours(Warp w, LOCAL NoShared *shared) { (void)shared, analyse_any_type(w, true, 3); }
INLINE void analyse_samples(Warp w, LOCAL NoShared *shared) { (void)shared, analyse_any_type(w, true, 1); }
INLINE void analyse_level(Warp w, LOCAL NoShared *shared) { (void)shared, analyse_any_type(w, false, 1); }

#endif
