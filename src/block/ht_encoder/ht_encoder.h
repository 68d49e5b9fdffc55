/* The HT block encoder of T.814: one cleanup pass that carries every plane of the samples, and SigProp and
 * MagRef for blocks that are recoded. */
#ifndef JK_HT_ENCODER_H
#define JK_HT_ENCODER_H

#include "block/block.h"

typedef struct HtEncoderKernels HtEncoderKernels;
extern const HtEncoderKernels jk_ht_encoder_kernels_portable, jk_ht_encoder_kernels_avx2,
    jk_ht_encoder_kernels_avx512, jk_ht_encoder_kernels_neon;

/* Builds the kernels' lookup tables on the first call. Required before any other call; thread-safe. */
void jk_ht_encoder_initialise(const HtEncoderKernels *kernels);

/* The room that any block needs at `out`, and in its scratch. */
enum { HT_ENCODED_ROOM = 40 << 10, HT_ENCODER_SCRATCH = 128 << 10 };

/* Returns the segment's size, and in *planes the bit length of the largest magnitude. Both are 0 for a block
 * of zeros. Every instruction set gives the same bytes. Scratch is aligned to a cache line and holds
 * anything. */
size_t jk_ht_encode(const HtEncoderKernels *kernels, const BlockSamples *block, uint8_t *out, int *planes,
                    void *scratch);

/* Writes the refinement segment of a block of 2 or 3 passes, and returns its size, which is never 0. The
 * samples are those of a DecodedBlock that these passes, or a classic block's, can give. */
size_t jk_ht_encode_refinement(const HtEncoderKernels *kernels, const BlockSamples *halves, int passes,
                               bool causal, uint8_t *out, void *scratch);

#endif
