/* What each instruction set provides to the HT encoder. */
#ifndef JK_HT_ENCODER_KERNELS_H
#define JK_HT_ENCODER_KERNELS_H

#include "block/ht_encoder/codes.h"
#include "block/ht_encoder/ht_encoder.h"

struct HtEncoderKernels {
    void (*initialise)(void); /* may be NULL */
    size_t (*encode)(const BlockSamples *block, uint8_t *out, int *planes, void *scratch);
    size_t (*refine)(const BlockSamples *halves, int passes, bool causal, uint8_t *out, void *scratch);
};

/* Serves every block, so vector kernels leave the deepest to it. */
size_t jk_ht_encode_scalar(const BlockSamples *block, uint8_t *out, int *planes, void *scratch);

#endif
