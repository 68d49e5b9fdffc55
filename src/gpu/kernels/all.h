/* All device code. It follows a prelude. */
#include "gpu/kernels/assembly.h"
#include "gpu/kernels/classic.h"
#include "gpu/kernels/classic_encode.h"
#include "gpu/kernels/ht_encode.h"
#include "gpu/kernels/ht_records.h"
#include "gpu/kernels/ht_refine.h"
#include "gpu/kernels/ht_samples.h"
#include "gpu/kernels/measures.h"
#include "gpu/kernels/place.h"
#include "gpu/kernels/rate.h"
#include "gpu/kernels/render.h"
#include "gpu/kernels/wavelet.h"

KERNELS(ENTRY)
