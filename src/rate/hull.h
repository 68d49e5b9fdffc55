/* What each pass of a classic block is worth, on the CPU and on a device. */
#ifndef JK_RATE_HULL_H
#define JK_RATE_HULL_H

#include "format/draft_block.h"

/* A slope is the top of a float: its exponent and eight more bits, which sort as the numbers do. */
enum { SLOPE_SHIFT = 15, SLOPES_PER_OCTAVE = 256, STEEPEST = 1 << 16 };

/* Devices cannot divide floats exactly, so the mantissa is divided as an integer. */
INLINE uint32_t slope_of(float distortion, uint32_t bytes)
{
    const int32_t mantissa_octaves = 127 + 31, free_octaves = 20;
    const uint32_t bits = bits_of_float(distortion), quotient = (bits << 8 | 1u << 31) / MAX(bytes, 1u);
    const int32_t octaves = (int32_t)(bits >> 23) - mantissa_octaves + (bytes ? 0 : free_octaves);
    const int32_t slope =
        (int32_t)(bits_of_float((float)quotient) >> SLOPE_SHIFT) + octaves * SLOPES_PER_OCTAVE;
    return bits ? (uint32_t)CLAMP(slope, 1, STEEPEST - 1) : 0;
}

/* Takes Truncations whose `distortion` is still the coder's gain, and the band's jk_gain_weight. Only the
 * corners of the convex hull are worth stopping at, so a pass gets the slope of its hull segment. */
INLINE void rate_block(GLOBAL uint8_t *work, GLOBAL const DraftBlock *block, float weight)
{
    GLOBAL Truncation *cuts = truncations_of(work, block);
    const uint32_t passes = block->passes, planes = block->planes;
    for (uint32_t p = 0; p < passes; p++) {
        const uint32_t plane = planes - 1 - (p + 2) / 3, end = cuts[p].end;
        const float gain = cuts[p].distortion, squared_step = float_of_bits((127 + 2 * plane) << 23);
        /* A loss is an estimate too, and its error could outweigh all the later planes of a tiny block. */
        float removed = cuts[p].distortion = gain > 0 ? gain * weight * squared_step : 0;
        uint32_t first = p, slope;
        for (;; removed += cuts[--first].distortion) {
            slope = slope_of(removed, end - (first ? cuts[first - 1].end : 0));
            if (!first || slope < cuts[first - 1].slope) break;
        }
        while (first <= p) cuts[first++].slope = slope;
    }
}

#endif
