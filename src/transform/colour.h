/* The rarer colour conversions, in place on rows of values that are centred on zero. */
#ifndef JK_COLOUR_H
#define JK_COLOUR_H

#include "base/common.h"

/* A conversion sets the `bits` of its results to `result_bits`. */
typedef struct ColourRows {
    int32_t *values[4];
    int bits[4];
    int result_bits, width;
} ColourRows;

/* RGB to CMY, clamped. */
void jk_invert_three_colours(ColourRows *rows);
/* As if the inks were ideal. */
void jk_cmyk_to_rgb(ColourRows *rows);
/* Under D50. */
void jk_lab_to_srgb(ColourRows *rows, const uint32_t range[3], const uint32_t offset[3]);
/* BT.601 luma. */
void jk_rgb_to_gray(ColourRows *rows);

#endif
