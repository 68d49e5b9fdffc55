/* What becomes of one coefficient, on the CPU and on a device. */
#ifndef JK_ARITHMETIC_H
#define JK_ARITHMETIC_H

#include "base/coding.h"

/* The type says which member counts. Integers wrap, since the padding around a row may hold anything. */
typedef struct Value {
    uint64_t integer;
    float real;
} Value;

INLINE Value integer_value(uint64_t integer)
{
    Value value = {integer, 0};
    return value;
}

INLINE Value real_value(float real)
{
    Value value = {0, real};
    return value;
}

/* The sums of 32-bit coefficients are proven to fit, which spares a device the upper halves. */
INLINE int64_t signed_value(CoefficientType type, uint64_t x)
{
    return type == COEFFICIENT_I32 ? (int64_t)(int32_t)x : (int64_t)x;
}

INLINE uint64_t floor_shift(CoefficientType type, uint64_t x, int n)
{
    return (uint64_t)(signed_value(type, x) >> n);
}

/* ---- Dequantisation */

/* The region of interest was scaled above everything else. Its midpoint stays, even if it falls off the end.
 */
INLINE uint64_t without_roi_shift(uint64_t halves, int roi_shift)
{
    if (!roi_shift || roi_shift > MAX_PLANES || !(halves >> roi_shift >> 1)) return halves;
    return halves >> roi_shift | (uint64_t)(halves >> roi_shift << roi_shift != halves);
}

/* `halves` and `half_step` are those of the band's lowest plane. */
INLINE Value dequantised(CoefficientType type, uint64_t halves, bool negative, int roi_shift, float half_step)
{
    halves = without_roi_shift(halves, roi_shift);
    if (type != COEFFICIENT_F32) return integer_value(negative ? -(halves / 2) : halves / 2);
    float magnitude = halves >> 32 ? (float)halves : (float)(uint32_t)halves;
    return real_value((negative ? -magnitude : magnitude) * half_step);
}

/* ---- The inverse wavelet. The gains of the 9/7 are left to dequantisation. */

enum { MOST_LIFTING_STEPS = 4 };

INLINE int lifting_steps(CoefficientType type) { return type == COEFFICIENT_F32 ? 4 : 2; }

/* The 9/7 in the order of synthesis: -delta, -gamma, -beta, -alpha. */
INLINE float lifting_weight(int step)
{
    return step == 0   ? -0.443506852043971f
           : step == 1 ? -0.882911075530934f
           : step == 2 ? 0.052980118572961f
                       : 1.586134342059924f;
}

/* Even steps update a low-pass sample `x` from its neighbours, and odd steps a high-pass one. */
INLINE Value lifted(CoefficientType type, int step, Value x, Value a, Value b)
{
    if (type == COEFFICIENT_F32)
        return real_value(multiply_add(a.real + b.real, lifting_weight(step), x.real));
    uint64_t sum = a.integer + b.integer;
    return integer_value(step ? x.integer + floor_shift(type, sum, 1)
                              : x.integer - floor_shift(type, sum + 2, 2));
}

/* The place from `first` to `last` that symmetric extension repeats at `at`. */
INLINE int64_t mirrored_place(int64_t at, int64_t first, int64_t last)
{
    if (first == last) return first;
    while (at < first || at > last) at = 2 * (at < first ? first : last) - at;
    return at;
}

/* A high-pass sample that is a whole row or column. */
INLINE Value lone_high_sample(CoefficientType type, Value x)
{
    return type == COEFFICIENT_F32 ? x : integer_value((uint64_t)(signed_value(type, x.integer) / 2));
}

/* Takes a low and a high sample, at positions 0 and 1, and gives the samples at -steps and 1 - steps. Step t
 * updates position -t; `first` and `last` are the positions that have only one neighbour. */
INLINE void lift_next_pair(CoefficientType type, PRIVATE Value *pair, PRIVATE Value *history, int64_t first,
                           int64_t last)
{
    Value x = pair[0], b = pair[1];
    unrolled_for (int t = 0; t < lifting_steps(type); t++) {
        Value a = history[t];
        history[t] = b;
        b = first == last ? x : lifted(type, t, x, -t == first ? b : a, -t == last ? a : b);
        x = a;
    }
    pair[0] = x, pair[1] = first == last ? lone_high_sample(type, b) : b;
}

/* ---- Samples */

/* The inverse ICT, which is also sYCC's matrix. */
#define ICT_RED_FROM_CR 1.402f
#define ICT_GREEN_FROM_CB (-0.344136f)
#define ICT_GREEN_FROM_CR (-0.714136f)
#define ICT_BLUE_FROM_CB 1.772f

/* RCT or ICT, on three values. */
INLINE void invert_component_transform(CoefficientType type, PRIVATE Value *v)
{
    Value y = v[0], cb = v[1], cr = v[2];
    if (type == COEFFICIENT_F32) {
        v[0].real = multiply_add(cr.real, ICT_RED_FROM_CR, y.real);
        v[1].real =
            multiply_add(cr.real, ICT_GREEN_FROM_CR, multiply_add(cb.real, ICT_GREEN_FROM_CB, y.real));
        v[2].real = multiply_add(cb.real, ICT_BLUE_FROM_CB, y.real);
        return;
    }
    v[1].integer = y.integer - floor_shift(type, cb.integer + cr.integer, 2);
    v[0].integer = v[1].integer + cr.integer;
    v[2].integer = v[1].integer + cb.integer;
}

INLINE int64_t rounded_value(CoefficientType type, Value value)
{
    const float limit = 1073741824.0f;
    if (type == COEFFICIENT_F32) return nearest_integer(CLAMP(value.real, -limit, limit));
    return signed_value(type, value.integer);
}

/* A sample is clamp(value, low, high) + offset, where values are centred on zero. */
typedef struct SampleRange {
    int32_t low, high, offset;
} SampleRange;

/* Three values, centred on zero. The results are not clamped. */
INLINE void rgb_from_ycbcr(PRIVATE int32_t *values)
{
    Value v[3];
    unrolled_for (int c = 0; c < 3; c++) v[c] = real_value((float)values[c]);
    invert_component_transform(COEFFICIENT_F32, v);
    unrolled_for (int c = 0; c < 3; c++) values[c] = (int32_t)rounded_value(COEFFICIENT_F32, v[c]);
}

#endif
