/* The jobs of rate control's kernels. Shared by the hosts and the devices. */
#ifndef JK_RATE_JOBS_H
#define JK_RATE_JOBS_H

#include "gpu/kernels/draft.h"

/* A lane for each block. */
typedef struct PlanesJob {
    uint32_t first_warp, unused;
    DeviceDraft draft;
    uint64_t planes; /* in the replies: a uint32_t for each band */
} PlanesJob;

#endif
