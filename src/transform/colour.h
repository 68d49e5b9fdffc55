/* Palettes and the rarer colour conversions, for one pixel of values that are centred on zero. They use only
 * integers and exactly rounded floats, so that the CPU and all devices agree. */
#ifndef JK_COLOUR_H
#define JK_COLOUR_H

#include "transform/arithmetic.h"

typedef struct PaletteRule {
    int32_t entry_count;
    int32_t index_offset, entry_offset; /* from centred values to stored ones */
} PaletteRule;

INLINE int32_t palette_value(GLOBAL const int32_t *entries, PaletteRule rule, int32_t index)
{
    return entries[CLAMP(index + rule.index_offset, 0, rule.entry_count - 1)] - rule.entry_offset;
}

/* Applied in this order. */
enum { CONVERT_YCBCR = 1, CONVERT_INVERT_CMY = 2, CONVERT_CMYK = 4, CONVERT_LAB = 8, CONVERT_TO_GRAY = 16 };

typedef struct ColourRule {
    uint32_t steps;
    int32_t bits[4], result_bits;
    float lab_scale[3], lab_bias[3]; /* from values to (L* + 16) / 116, a* / 500 and -b* / 200 */
} ColourRule;

INLINE uint64_t full_scale(int bits) { return ((uint64_t)1 << bits) - 1; }

INLINE uint64_t uncentred(int32_t value, int bits)
{
    int32_t middle = 1 << (bits - 1);
    return (uint64_t)(CLAMP(value, -middle, middle - 1) + middle);
}

INLINE int32_t centred(uint64_t level, int bits) { return (int32_t)level - (1 << (bits - 1)); }

/* level * factor / (2^bits - 1), rounded. Levels of 16 bits and fewer are spared a long division. */
INLINE uint64_t scaled_level(uint64_t level, uint64_t factor, int bits)
{
    uint64_t full = full_scale(bits), product = level * factor + full / 2;
    return product >> 32 ? product / full : (uint32_t)product / (uint32_t)full;
}

INLINE uint64_t level_at_depth(int32_t value, int bits, int depth)
{
    uint64_t level = uncentred(value, bits);
    return bits == depth ? level : scaled_level(level, full_scale(depth), bits);
}

/* As if the inks were ideal. */
INLINE void rgb_from_cmyk(GLOBAL const ColourRule *rule, PRIVATE int32_t *values)
{
    uint64_t light = uncentred(~values[3], rule->bits[3]);
    unrolled_for (int c = 0; c < 3; c++) {
        uint64_t level = level_at_depth(~values[c], rule->bits[c], rule->result_bits);
        values[c] = centred(scaled_level(level, light, rule->bits[3]), rule->result_bits);
    }
}

INLINE float linear_from_lab(float root)
{
    const float far = 1e6f; /* whatever a file declares, its cube must stay finite */
    root = CLAMP(root, -far, far);
    return root > 0.206896552f ? root * root * root : (root - 0.137931034f) * 0.128418549f;
}

/* x^(5/12) is x times the seventh power of x^(-1/12), which Newton's method finds without dividing. */
INLINE float srgb_from_linear(float light)
{
    if (light <= 0.0031308f) return 12.92f * MAX(light, 0.0f);
    light = MIN(light, 1.0f);
    float root = float_of_bits(0x44C46D3A - bits_of_float(light) / 12), cube = root * root * root;
    unrolled_for (int i = 0; i < 4; i++) {
        float sixth = cube * cube;
        root += root * 0.083333333f * (1.0f - light * sixth * sixth);
        cube = root * root * root;
    }
    return 1.055f * (light * root * cube * cube) - 0.055f;
}

/* Under D50, adapted by the Bradford transform. */
INLINE void srgb_from_lab(GLOBAL const ColourRule *rule, PRIVATE int32_t *values)
{
    float lab[3], middle = (float)(1 << (rule->result_bits - 1));
    unrolled_for (int c = 0; c < 3; c++) lab[c] = (float)values[c] * rule->lab_scale[c] + rule->lab_bias[c];
    float x = 0.96422f * linear_from_lab(lab[0] + lab[1]), y = linear_from_lab(lab[0]),
          z = 0.82521f * linear_from_lab(lab[0] + lab[2]);
    float light[3] = {3.1338561f * x - 1.6168667f * y - 0.4906146f * z,
                      -0.9787684f * x + 1.9161415f * y + 0.0334540f * z,
                      0.0719453f * x - 0.2289914f * y + 1.4052427f * z};
    unrolled_for (int c = 0; c < 3; c++)
        values[c] = nearest_integer(srgb_from_linear(light[c]) * (2 * middle - 1) - middle);
}

/* All steps but CONVERT_YCBCR. Gray is BT.601 luma. */
INLINE void convert_colour(GLOBAL const ColourRule *rule, PRIVATE int32_t *values)
{
    if (rule->steps & CONVERT_INVERT_CMY)
        unrolled_for (int c = 0; c < 3; c++) values[c] = ~values[c];
    if (rule->steps & CONVERT_CMYK) rgb_from_cmyk(rule, values);
    if (rule->steps & CONVERT_LAB) srgb_from_lab(rule, values);
    if (!(rule->steps & CONVERT_TO_GRAY)) return;
    uint64_t levels[3];
    unrolled_for (int c = 0; c < 3; c++) {
        int bits = rule->steps & (CONVERT_CMYK | CONVERT_LAB) ? rule->result_bits : rule->bits[c];
        levels[c] = level_at_depth(values[c], bits, rule->result_bits);
    }
    values[0] =
        centred((299 * levels[0] + 587 * levels[1] + 114 * levels[2] + 500) / 1000, rule->result_bits);
}

#endif
