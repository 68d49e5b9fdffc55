/* The kernels, and what every launch of one is told. Shared by the hosts and the devices. */
#ifndef JK_LAUNCH_H
#define JK_LAUNCH_H

#include "base/dialect.h"

enum { WARP_LANES = 32 };

/* X(name, the type of one warp's shared memory) */
#define KERNELS(X)                   \
    X(clear_gaps, NoShared)          \
    X(ht_records, RecordsShared)     \
    X(ht_refine, RefineShared)       \
    X(ht_samples, SamplesShared)     \
    X(classic_blocks, ClassicShared) \
    X(place_blocks, NoShared)        \
    X(lift_level, NoShared)          \
    X(lift_and_store, NoShared)      \
    X(render_pixels, NoShared)

typedef struct Launch {
    uint32_t jobs; /* where they start in the upload */
    uint32_t job_count, warp_count;
    uint32_t argument;
} Launch;

#endif
