/* The inverse wavelet. A lane holds a pair of columns and walks down them: it lifts across by shuffles, and
 * down from its own history, so each coefficient is read once and nothing goes through shared memory. */
#ifndef JK_KERNELS_WAVELET_H
#define JK_KERNELS_WAVELET_H

#include "gpu/kernels/coefficients.h"
#include "gpu/kernels/samples.h"

/* Both rows of both columns. */
typedef struct Square {
    Value at[2][2];
} Square;

typedef struct Walk {
    LevelShape shape;
    int32_t x;                        /* of the lane's even column */
    int32_t first_pair, end_pair;     /* of rows */
    uint32_t low_column, high_column; /* in the bands, after mirroring */
    bool gives[2];
} Walk;

/* A lone sample stands for both of its pair. What lies beyond the stored bands reaches no wanted sample. */
INLINE uint32_t band_index(int32_t at, int32_t first, int32_t last, uint32_t stored)
{
    int32_t index = (int32_t)mirrored_place(at, first, last) >> 1;
    return (uint32_t)CLAMP(index, 0, (int32_t)stored - 1);
}

INLINE Walk start_walk(Warp w, LevelShape shape, uint32_t first_warp, CoefficientType type)
{
    uint32_t across = (w.index - first_warp) % shape.warps_across,
             down = (w.index - first_warp) / shape.warps_across;
    int32_t lag = lifting_steps(type) / 2, lane = (int32_t)w.lane;
    Walk walk;
    walk.shape = shape;
    walk.x = 2 * (shape.x0 / 2 + (int32_t)(across * warp_column_pairs(type)) + lane - lag);
    walk.first_pair = shape.y0 / 2 + (int32_t)(down * shape.warp_row_pairs);
    walk.end_pair = MIN(walk.first_pair + (int32_t)shape.warp_row_pairs, (shape.y1 + 1) / 2);
    walk.low_column = band_index(walk.x, shape.left, shape.right, shape.band_width);
    walk.high_column = band_index(walk.x + 1, shape.left, shape.right, shape.band_width);
    unrolled_for (int c = 0; c < 2; c++)
        walk.gives[c] =
            lane >= lag && lane < WARP_LANES - lag && walk.x + c >= shape.x0 && walk.x + c < shape.x1;
    return walk;
}

/* What gives the rows of pair k - lag: a row of each band, or without a wavelet the samples themselves. */
INLINE Square load_square(Warp w, PRIVATE const Walk *walk, Bands bands, int32_t k, CoefficientType type)
{
    PRIVATE const LevelShape *shape = &walk->shape;
    Square square;
    unrolled_for (int r = 0; r < 2; r++) {
        uint32_t row = band_index(2 * k + r, shape->top, shape->bottom, shape->band_height);
        uint32_t low = walk->low_column, high = walk->high_column;
        if (!bands.band_size) {
            row = (uint32_t)(CLAMP(2 * k + r - lifting_steps(type), shape->y0, shape->y1 - 1) - shape->y0);
            low = (uint32_t)(CLAMP(walk->x, shape->x0, shape->x1 - 1) - shape->x0);
            high = (uint32_t)(CLAMP(walk->x + 1, shape->x0, shape->x1 - 1) - shape->x0);
        }
        uint32_t start = bands.first + 2 * (uint32_t)r * bands.band_size + row * bands.pitch;
        square.at[r][0] = load_coefficient(w.work + start, low, type);
        square.at[r][1] = load_coefficient(w.work + (start + bands.band_size), high, type);
    }
    return square;
}

INLINE Value shuffle_value(Warp w, Value value, uint32_t from, CoefficientType type)
{
    from %= WARP_LANES;
    if (type == COEFFICIENT_F32)
        return real_value(float_of_bits(warp_shuffle(w, bits_of_float(value.real), from)));
    uint64_t low = warp_shuffle(w, (uint32_t)value.integer, from);
    if (type == COEFFICIENT_I32) return integer_value(low);
    return integer_value(low | (uint64_t)warp_shuffle(w, (uint32_t)(value.integer >> 32), from) << 32);
}

INLINE void lift_across(Warp w, PRIVATE Value *pair, bool one_column, CoefficientType type)
{
    Value low = pair[0], high = pair[1];
    unrolled_for (int step = 0; step < lifting_steps(type); step += 2) {
        low = lifted(type, step, low, shuffle_value(w, high, w.lane - 1, type), high);
        high = lifted(type, step + 1, high, low, shuffle_value(w, low, w.lane + 1, type));
    }
    pair[0] = one_column ? pair[0] : low;
    pair[1] = one_column ? lone_high_sample(type, pair[1]) : high;
}

typedef struct History {
    Value of_column[2][MOST_LIFTING_STEPS];
} History;

INLINE void clear_history(PRIVATE History *history)
{
    unrolled_for (int i = 0; i < 2 * MOST_LIFTING_STEPS; i++)
        history->of_column[i % 2][i / 2] = integer_value(0);
}

INLINE void lift_square(Warp w, PRIVATE const Walk *walk, PRIVATE Square *square, PRIVATE History *history,
                        CoefficientType type)
{
    unrolled_for (int r = 0; r < 2; r++)
        lift_across(w, square->at[r], walk->shape.left == walk->shape.right, type);
    unrolled_for (int c = 0; c < 2; c++) {
        Value pair[2] = {square->at[0][c], square->at[1][c]};
        lift_next_pair(type, pair, history->of_column[c], 1, walk->shape.top == walk->shape.bottom ? 1 : 2);
        square->at[0][c] = pair[0], square->at[1][c] = pair[1];
    }
}

INLINE bool gives_row(PRIVATE const Walk *walk, int32_t y)
{
    return y >= MAX(2 * walk->first_pair, walk->shape.y0) && y < walk->shape.y1;
}

/* ---- Any level but the last, into the next one's LL band */

INLINE void lift_level_as(Warp w, GLOBAL const LiftJob *job, CoefficientType type)
{
    Walk walk = start_walk(w, job->shape, job->first_warp, type);
    Bands bands = job->bands;
    History history;
    clear_history(&history);
    int32_t lag = lifting_steps(type) / 2;
    for (int32_t k = walk.first_pair - lag; k < walk.end_pair + lag; k++) {
        Square square = load_square(w, &walk, bands, k, type);
        lift_square(w, &walk, &square, &history, type);
        unrolled_for (int i = 0; i < 4; i++) {
            int32_t y = 2 * (k - lag) + i / 2;
            if (gives_row(&walk, y) && walk.gives[i % 2])
                store_coefficient(w.work + (job->out + (uint32_t)(y - walk.shape.y0) * job->out_pitch),
                                  (uint32_t)(walk.x + i % 2 - walk.shape.x0), type, square.at[i / 2][i % 2]);
        }
    }
}

INLINE void lift_level(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    GLOBAL const LiftJob *job = JOBS_OF(w, LiftJob) + find_job(w, sizeof(LiftJob));
    switch (job->shape.type) {
    case COEFFICIENT_F32: lift_level_as(w, job, COEFFICIENT_F32); break;
    case COEFFICIENT_I32: lift_level_as(w, job, COEFFICIENT_I32); break;
    default: lift_level_as(w, job, COEFFICIENT_I64);
    }
}

/* ---- The last level, with the component transform and the store */

/* `pixels` are the lane's four, by input. */
INLINE void store_squares(Warp w, GLOBAL const StoreJob *job, PRIVATE const Walk *walk, int32_t y,
                          PRIVATE const Square *squares, CoefficientType type)
{
    int32_t values[4][JOB_CHANNELS];
    unrolled_for (int i = 0; i < 4; i++) {
        Value pixel[JOB_CHANNELS];
        unrolled_for (int n = 0; n < JOB_CHANNELS; n++) pixel[n] = squares[n].at[i / 2][i % 2];
        if (job->transform) invert_component_transform(type, pixel);
        unrolled_for (int n = 0; n < JOB_CHANNELS; n++)
            values[i][n] = saturated(rounded_value(type, pixel[n]));
    }
    for (int c = 0; c < JOB_CHANNELS; c++) {
        Destination to = job->channels[c];
        if (to.source < 0) continue;
        unrolled_for (int i = 0; i < 4; i++)
            if (gives_row(walk, y + i / 2) && walk->gives[i % 2])
                store_sample(w, to, (uint32_t)(walk->x + i % 2 - walk->shape.x0),
                             (uint32_t)(y + i / 2 - walk->shape.y0), job->stride, job->sample_size,
                             one_of_four(values[i], to.source));
    }
}

INLINE void lift_and_store_as(Warp w, GLOBAL const StoreJob *job, CoefficientType type)
{
    Walk walk = start_walk(w, job->shape, job->first_warp, type);
    History histories[JOB_CHANNELS];
    unrolled_for (int n = 0; n < JOB_CHANNELS; n++) clear_history(&histories[n]);
    int32_t lag = lifting_steps(type) / 2, inputs = (int32_t)job->input_count;
    for (int32_t k = walk.first_pair - lag; k < walk.end_pair + lag; k++) {
        /* All loads come first, so that they are in flight together. */
        Square squares[JOB_CHANNELS];
        unrolled_for (int n = 0; n < JOB_CHANNELS; n++)
            squares[n] = n == 0 || n < inputs ? load_square(w, &walk, job->inputs[n], k, type) : squares[0];
        unrolled_for (int n = 0; n < JOB_CHANNELS; n++)
            if (n < inputs && job->inputs[n].band_size)
                lift_square(w, &walk, &squares[n], &histories[n], type);
        if (k - lag >= walk.first_pair) store_squares(w, job, &walk, 2 * (k - lag), squares, type);
    }
}

INLINE void lift_and_store(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    GLOBAL const StoreJob *job = JOBS_OF(w, StoreJob) + find_job(w, sizeof(StoreJob));
    switch (job->shape.type) {
    case COEFFICIENT_F32: lift_and_store_as(w, job, COEFFICIENT_F32); break;
    case COEFFICIENT_I32: lift_and_store_as(w, job, COEFFICIENT_I32); break;
    default: lift_and_store_as(w, job, COEFFICIENT_I64);
    }
}

#endif
