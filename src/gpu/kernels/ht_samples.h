#include "gpu/kernels/coefficients.h"
typedef NoShared SamplesShared;
INLINE void ht_samples(Warp w, LOCAL SamplesShared *shared) { (void)w, (void)shared; }
