/* A plain HT block encoder, a bit at a time, that gives the decoder's tests their input. */
#ifndef JK_TESTS_HT_ENCODER_H
#define JK_TESTS_HT_ENCODER_H

#include "block/block.h"

enum { HT_LONGEST_BLOCK = 48 << 10 };

typedef struct HtEncoded {
    uint8_t data[HT_LONGEST_BLOCK];
    uint32_t lengths[2];            /* cleanup, refinement */
    int64_t halves[MAX_BLOCK_AREA]; /* what a DecodedBlock must hold */
} HtEncoded;

/* With more than one pass, the lowest bit of each magnitude is left to the refinement passes. */
void ht_encode_block(HtEncoded *out, const int64_t *samples, int width, int height, int passes, bool causal);

#endif
