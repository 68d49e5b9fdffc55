#include "block/ht_encoder/codes.h"
#include "block/ht_encoder/kernels.h"

#include <pthread.h>

void jk_ht_encoder_initialise(const HtEncoderKernels *kernels)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, jk_ht_build_encoder_codes);
    if (kernels->initialise) kernels->initialise();
}

size_t jk_ht_encode(const HtEncoderKernels *kernels, const BlockSamples *block, uint8_t *out, int *planes,
                    void *scratch)
{
    return kernels->encode(block, out, planes, scratch);
}

size_t jk_ht_encode_refinement(const HtEncoderKernels *kernels, const BlockSamples *halves, int passes,
                               bool causal, uint8_t *out, void *scratch)
{
    return kernels->refine(halves, passes, causal, out, scratch);
}
