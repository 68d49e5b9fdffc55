#include "block/ht_encoder/codes.h"
#include "block/ht_encoder/kernels.h"

#include <pthread.h>

const HtEncoderKernels jk_ht_encoder_kernels_portable = {.encode = jk_ht_encode_scalar};
const HtEncoderKernels jk_ht_encoder_kernels_avx2 = {.encode = jk_ht_encode_scalar};
const HtEncoderKernels jk_ht_encoder_kernels_avx512 = {.encode = jk_ht_encode_scalar};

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
