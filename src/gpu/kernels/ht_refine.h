#include "gpu/kernels/coefficients.h"
typedef NoShared RefineShared;
INLINE void ht_refine(Warp w, LOCAL RefineShared *shared) { (void)w, (void)shared; }
