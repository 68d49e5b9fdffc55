#include "block/classic_encoder/kernels.h"
#include "simd/lanes.h"

const ClassicEncoderKernels FOR_THIS_ISA(jk_classic_encoder_kernels) = {
    .model = FOR_THIS_ISA(jk_classic_model),
#if HAVE_LANES
    .code_in_lanes = FOR_THIS_ISA(jk_classic_code_in_lanes),
#endif
    .code_alone = FOR_THIS_ISA(jk_classic_code_alone),
};
