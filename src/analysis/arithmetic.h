/* What becomes of one sample on its way to a block, on the CPU and on a device. */
#ifndef JK_ANALYSIS_ARITHMETIC_H
#define JK_ANALYSIS_ARITHMETIC_H

#include "transform/arithmetic.h"

/* ---- Colour */

/* The ICT works on R - G and B - G, and its results are ICT_UNIT times too large. Up to WHOLE_ICT_BITS its
 * weights are whole numbers and nothing is rounded, so integer instructions give the same floats. */
enum { ICT_UNIT = 1 << 16, WHOLE_ICT_BITS = 8 };

typedef struct IctWeights {
    float y_from_red, y_from_blue, cb_from_red, cr_from_blue;
} IctWeights;

INLINE IctWeights ict_weights(int bits)
{
    const float unit = (float)ICT_UNIT;
    IctWeights whole = {19595, 7471, -11058, -5329};
    IctWeights exact = {0.299f * unit, 0.114f * unit, -0.1687359f * unit, -0.0813124f * unit};
    return bits <= WHOLE_ICT_BITS ? whole : exact;
}

INLINE Value value_of_sample(CoefficientType type, int32_t centred_sample)
{
    return type == COEFFICIENT_F32 ? real_value((float)centred_sample)
                                   : integer_value((uint64_t)(int64_t)centred_sample);
}

/* RCT or ICT, on three values of this depth. */
INLINE void transform_components(CoefficientType type, int bits, PRIVATE Value *v)
{
    if (type != COEFFICIENT_F32) {
        uint64_t g = v[1].integer, cb = v[2].integer - g, cr = v[0].integer - g;
        v[0].integer = g + floor_shift(type, cb + cr, 2), v[1].integer = cb, v[2].integer = cr;
        return;
    }
    const IctWeights weights = ict_weights(bits);
    const float unit = (float)ICT_UNIT, g = v[1].real, r = v[0].real - g, b = v[2].real - g;
    v[0].real = multiply_add(r, weights.y_from_red, multiply_add(b, weights.y_from_blue, g * unit));
    v[1].real = multiply_add(r, weights.cb_from_red, b * (unit * 0.5f));
    v[2].real = multiply_add(b, weights.cr_from_blue, r * (unit * 0.5f));
}

/* ---- The wavelet */

INLINE float analysis_weight(int step) { return -lifting_weight(3 - step); }

/* Even steps update a high-pass sample `x` from its neighbours, and odd steps a low-pass one. */
INLINE Value analysed(CoefficientType type, int step, Value x, Value a, Value b)
{
    if (type == COEFFICIENT_F32)
        return real_value(multiply_add(a.real + b.real, analysis_weight(step), x.real));
    uint64_t sum = a.integer + b.integer;
    return integer_value(step ? x.integer + floor_shift(type, sum + 2, 2)
                              : x.integer - floor_shift(type, sum, 1));
}

/* A line of one sample, which mirroring has repeated everywhere, is not lifted. */
INLINE void analyse_lone_sample(CoefficientType type, PRIVATE Value *pair)
{
    pair[0] = pair[1];
    if (type != COEFFICIENT_F32) pair[1].integer *= 2;
}

/* Takes the samples at positions steps - 1 and steps, and gives the low one at 0 and the high one at 1. */
INLINE void analyse_next_pair(CoefficientType type, PRIVATE Value *pair, PRIVATE Value *history, bool is_lone)
{
    if (is_lone) {
        analyse_lone_sample(type, pair);
        return;
    }
    Value x = pair[0], b = pair[1];
    unrolled_for (int t = 0; t < lifting_steps(type); t++) {
        Value a = history[t];
        pair[1] = history[t] = b;
        pair[0] = b = analysed(type, t, x, a, b);
        x = a;
    }
}

/* ---- Quantisation */

/* Too large only if a sample is out of range. */
INLINE int32_t quantised(float coefficient, float scale)
{
    const float limit = 2147483648.0f, scaled = coefficient * scale;
    return scaled > -limit && scaled < limit ? (int32_t)scaled : 0;
}

/* A magnitude m, taken as m + 1/2, in steps that are coarser by 1 / factor. */
INLINE float in_new_steps(uint32_t magnitude, float factor)
{
    return multiply_add((float)magnitude, factor, factor * 0.5f);
}

enum { ERROR_FRACTION_BITS = 20 };

/* Adding this rounds a square to the error's unit, and leaves that in the low bits of the float. */
#define ERROR_ROUNDER ((float)(1 << (23 - ERROR_FRACTION_BITS)))

/* The squared error after midpoint reconstruction, in 2^-ERROR_FRACTION_BITS of the new step's square. */
INLINE uint32_t requantisation_loss(uint32_t magnitude, float factor)
{
    const float steps = in_new_steps(magnitude, factor);
    const float error = steps < 1 ? steps : steps - (float)(uint32_t)steps - 0.5f;
    return bits_of_float(multiply_add(error, error, ERROR_ROUNDER)) - bits_of_float(ERROR_ROUNDER);
}

/* An estimate of the bits that a block takes down to a plane. `count` of its samples are significant by then,
 * and have `further` bits below their first. Each costs its place among the others, its sign and those. */
INLINE uint32_t estimated_bits(uint32_t samples, uint32_t count, uint32_t further)
{
    uint32_t sparseness = (uint32_t)bit_length32(samples * samples / count / count) - 1;
    return count * (6 + 3 * sparseness) / 8 + count + further * 3 / 2;
}

#endif
