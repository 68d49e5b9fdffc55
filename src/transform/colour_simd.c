/* The conversions of colour.h on rows, in loops of one vector that the compiler vectorises. */
#include "transform/vector_kernels.h"

INLINE void convert_lab(const ColourRule *rule, int32_t pixels[4][INTS])
{
    float levels[3][INTS];
    for (int i = 0; i < INTS; i++) {
        float rgb[3];
        srgb_from_lab(rule, (int32_t[]){pixels[0][i], pixels[1][i], pixels[2][i]}, rgb);
        unrolled_for (int c = 0; c < 3; c++) levels[c][i] = rgb[c];
    }
    /* Compilers do not vectorise nearest_integer. */
    unrolled_for (int c = 0; c < 3; c++) store(pixels[c], round_to_int((VecF32)load(levels[c])));
}

INLINE void convert_rows(const ColourRule *rule, uint32_t steps, int32_t *const rows[4], int width)
{
    for (int x = 0; x < width; x += INTS) {
        int32_t pixels[4][INTS];
        unrolled_for (int c = 0; c < 4; c++) store(pixels[c], load(rows[c] + x));
        if (steps == CONVERT_LAB) convert_lab(rule, pixels);
        for (int i = 0; i < INTS && steps != CONVERT_LAB; i++) {
            int32_t pixel[4] = {pixels[0][i], pixels[1][i], pixels[2][i], pixels[3][i]};
            convert_colour(rule, steps, pixel);
            unrolled_for (int c = 0; c < 3; c++) pixels[c][i] = pixel[c];
        }
        unrolled_for (int c = 0; c < 3; c++) store(rows[c] + x, load(pixels[c]));
    }
}

void FOR_THIS_ISA(jk_convert_colours)(const ColourRule *given, int32_t *const rows[4], int width)
{
    const ColourRule rule = *given; /* which no store can change */
    if (rule.steps & CONVERT_INVERT_CMY) convert_rows(&rule, CONVERT_INVERT_CMY, rows, width);
    if (rule.steps & CONVERT_CMYK) convert_rows(&rule, CONVERT_CMYK, rows, width);
    if (rule.steps & CONVERT_LAB) convert_rows(&rule, CONVERT_LAB, rows, width);
    if (rule.steps & CONVERT_TO_GRAY) convert_rows(&rule, CONVERT_TO_GRAY, rows, width);
}
