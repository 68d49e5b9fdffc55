/* Classic blocks: one in each lane. */
#ifndef JK_KERNELS_CLASSIC_H
#define JK_KERNELS_CLASSIC_H

#include "gpu/kernels/coefficients.h"

typedef NoShared ClassicShared;
INLINE void classic_blocks(Warp w, LOCAL ClassicShared *shared) { (void)w, (void)shared; }

#endif
