#include "gpu/kernels/coefficients.h"
typedef NoShared RecordsShared;
INLINE void ht_records(Warp w, LOCAL RecordsShared *shared) { (void)w, (void)shared; }
