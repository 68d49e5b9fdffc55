#include "block/classic/kernels.h"
#include "simd/lanes.h"

extern const ClassicDecoder FOR_THIS_ISA(jk_classic_scalar), FOR_THIS_ISA(jk_classic_lanes);

const ClassicKernels FOR_THIS_ISA(jk_classic_kernels) = {
    .scalar = &FOR_THIS_ISA(jk_classic_scalar),
#if HAVE_LANES
    .lanes = &FOR_THIS_ISA(jk_classic_lanes),
    .group_blocks = LANES,
    .step_cost = LANES == 64 ? 1.0f : 1.25f,
#else
    .group_blocks = 16,
#endif
};
