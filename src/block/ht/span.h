/* The unit of MagSgn decoding: as much of one block's quad row as a vector of bytes has columns. */
#ifndef JK_HT_SPAN_H
#define JK_HT_SPAN_H

#include "block/ht/stages.h"

#ifdef JK_ISA_AVX2
enum { SPAN_COLUMNS = 32 };
#else
enum { SPAN_COLUMNS = 64 };
#endif

typedef struct Span {
    const uint8_t *records, *magsgn;
    uint8_t *kappas;                  /* of the row above, to be replaced */
    unsigned kappa_left, kappa_right; /* of the columns beside the span, or 0 */
    uint8_t *out;
    size_t pitch;
    size_t position; /* in `magsgn` */
    float half_step;
    int columns;
} Span;

/* What a kernel returns, in place of the position after the span, if a U is too large for it. */
static const size_t OUT_OF_RANGE = SIZE_MAX;

#endif
