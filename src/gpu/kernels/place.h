#include "gpu/kernels/coefficients.h"
INLINE void clear_gaps(Warp w, LOCAL NoShared *shared) { (void)w, (void)shared; }
INLINE void place_blocks(Warp w, LOCAL NoShared *shared) { (void)w, (void)shared; }
