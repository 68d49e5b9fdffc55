/* A plain classic block encoder, written from T.800 annexes C and D alone, to give decoders known answers. */
#ifndef TESTS_CLASSIC_ENCODER_H
#define TESTS_CLASSIC_ENCODER_H

#include "block/block.h"

/* Codes `coefficients` (row by row, magnitudes under 2^planes) with the shape, planes, passes, style and
 * orientation of `block`, and sets its size and segment_count. `data` holds classic_encoded_bound bytes and
 * `segment_lengths` one entry for each pass. `expected` gets what a decoder must give, as DecodedBlock
 * defines it. Segments are as short as they can be, given that a decoder is fed 0xFF past their end. */
void classic_encode(CodedBlock *block, const int64_t *coefficients, uint8_t *data, uint32_t *segment_lengths,
                    int64_t *expected);

static inline size_t classic_encoded_bound(const CodedBlock *block)
{
    return block->passes * (6 * (size_t)block->width * block->height + 16);
}

#endif
