#include "gpu/kernels/coefficients.h"
INLINE void render_pixels(Warp w, LOCAL NoShared *shared) { (void)w, (void)shared; }
