#include "block/classic/kernels.h"
#include "simd/simd.h"

extern const ClassicDecoder FOR_THIS_ISA(jk_classic_scalar);

const ClassicKernels FOR_THIS_ISA(jk_classic_kernels) = {&FOR_THIS_ISA(jk_classic_scalar), NULL};
