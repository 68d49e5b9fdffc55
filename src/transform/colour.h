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

/* Scales a level to one of the result, in the top bits of 64. It spares a division, and rounding twice. */
typedef struct Weight {
    uint64_t whole;
    uint32_t fraction[2]; /* the higher first */
} Weight;

typedef struct ColourRule {
    uint32_t steps;
    int32_t bits[4], result_bits;
    float lab_scale[3], lab_bias[3]; /* from values to (L* + 16) / 116, a* / 500 and -b* / 200 */
    Weight ink_weights[3];           /* for the product of what a colour and black leave */
    Weight luma_weights[3];
} ColourRule;

INLINE uint64_t full_scale(int bits) { return ((uint64_t)1 << bits) - 1; }

INLINE uint64_t uncentred(int32_t value, int bits)
{
    int32_t middle = 1 << (bits - 1);
    return (uint32_t)(CLAMP(value, -middle, middle - 1) + middle);
}

/* Results of 16 bits and fewer have precision enough without the fraction. */
INLINE uint64_t weighted(uint64_t level, Weight weight, int result_bits)
{
    uint64_t product = level * weight.whole, high = level >> 32;
    if (LIKELY(result_bits <= 16)) return product;
    return product + high * weight.fraction[0] + (high * weight.fraction[1] >> 32) +
           (low_bits(level, 32) * weight.fraction[0] >> 32);
}

INLINE int32_t nearest_centred(uint64_t weighted_level, int bits)
{
    const uint64_t middle = (uint64_t)1 << 63;
    return (int32_t)((int64_t)(weighted_level + (middle >> bits) - middle) >> (64 - bits));
}

/* As if the inks were ideal. */
INLINE void rgb_from_cmyk(GLOBAL const ColourRule *rule, PRIVATE int32_t *values)
{
    const int bits = rule->result_bits;
    uint64_t light = uncentred(~values[3], rule->bits[3]);
    unrolled_for (int c = 0; c < 3; c++) {
        uint64_t left = uncentred(~values[c], rule->bits[c]) * light;
        values[c] = nearest_centred(weighted(left, rule->ink_weights[c], bits), bits);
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

/* Under D50, adapted by the Bradford transform. The results are yet to be rounded. */
INLINE void srgb_from_lab(GLOBAL const ColourRule *rule, PRIVATE const int32_t *values, PRIVATE float *rgb)
{
    float lab[3], middle = (float)(1 << (rule->result_bits - 1));
    unrolled_for (int c = 0; c < 3; c++) lab[c] = (float)values[c] * rule->lab_scale[c] + rule->lab_bias[c];
    float x = 0.96422f * linear_from_lab(lab[0] + lab[1]), y = linear_from_lab(lab[0]),
          z = 0.82521f * linear_from_lab(lab[0] + lab[2]);
    float light[3] = {3.1338561f * x - 1.6168667f * y - 0.4906146f * z,
                      -0.9787684f * x + 1.9161415f * y + 0.0334540f * z,
                      0.0719453f * x - 0.2289914f * y + 1.4052427f * z};
    unrolled_for (int c = 0; c < 3; c++) rgb[c] = srgb_from_linear(light[c]) * (2 * middle - 1) - middle;
}

/* Of a colour on its way to gray. */
INLINE int bits_before_gray(GLOBAL const ColourRule *rule, int c)
{
    return rule->steps & (CONVERT_CMYK | CONVERT_LAB) ? rule->result_bits : rule->bits[c];
}

/* Takes some or all of the rule's steps, but passes over CONVERT_YCBCR. */
INLINE void convert_colour(GLOBAL const ColourRule *rule, uint32_t steps, PRIVATE int32_t *values)
{
    if (steps & CONVERT_INVERT_CMY)
        unrolled_for (int c = 0; c < 3; c++) values[c] = ~values[c];
    if (steps & CONVERT_CMYK) rgb_from_cmyk(rule, values);
    if (steps & CONVERT_LAB) {
        float rgb[3];
        srgb_from_lab(rule, values, rgb);
        unrolled_for (int c = 0; c < 3; c++) values[c] = nearest_integer(rgb[c]);
    }
    if (!(steps & CONVERT_TO_GRAY)) return;
    uint64_t luma = 0;
    unrolled_for (int c = 0; c < 3; c++)
        luma += weighted(uncentred(values[c], bits_before_gray(rule, c)), rule->luma_weights[c],
                         rule->result_bits);
    values[0] = nearest_centred(luma, rule->result_bits);
}

#endif
