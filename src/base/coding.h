/* The vocabulary that the format, the plan and the kernels share. */
#ifndef JK_CODING_H
#define JK_CODING_H

#include "base/dialect.h"

typedef enum { BAND_LL, BAND_HL, BAND_LH, BAND_HH } Orientation;

/* The code-block style bits of the COD marker. */
enum {
    STYLE_BYPASS = 0x01,
    STYLE_RESET = 0x02,
    STYLE_TERMINATE_ALL = 0x04,
    STYLE_CAUSAL = 0x08,
    STYLE_PREDICTABLE = 0x10,
    STYLE_SEGMENTATION_SYMBOLS = 0x20,
    STYLE_HT = 0x40,
    STYLE_MIXED = 0x80,
};

enum {
    MAX_BLOCK_SIDE = 1024,
    MAX_BLOCK_AREA = 4096,
    MAX_PLANES = 60,       /* so that magnitudes, their half bit and their sign fit in 64 bits */
    FIRST_BYPASS_PASS = 10 /* the propagation pass of a block's fifth plane */
};

/* Whether a classic block's pass (0 is its first cleanup) is the last of a codeword segment. */
INLINE bool classic_pass_ends_segment(unsigned style, unsigned pass)
{
    if (style & STYLE_TERMINATE_ALL) return true;
    return (style & STYLE_BYPASS) && pass + 1 >= FIRST_BYPASS_PASS && pass % 3 != 1;
}

/* How wavelet coefficients are held: integers for the 5/3, in the narrowest type that is proven to hold
 * them, and float for the 9/7. */
typedef enum { COEFFICIENT_I16, COEFFICIENT_I32, COEFFICIENT_F32, COEFFICIENT_I64 } CoefficientType;

INLINE int coefficient_size(CoefficientType type)
{
    return type == COEFFICIENT_I16 ? 2 : type == COEFFICIENT_I64 ? 8 : 4;
}

#endif
