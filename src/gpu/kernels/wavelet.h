#include "gpu/kernels/coefficients.h"
INLINE void lift_level(Warp w, LOCAL NoShared *shared) { (void)w, (void)shared; }
INLINE void lift_and_store(Warp w, LOCAL NoShared *shared) { (void)w, (void)shared; }
