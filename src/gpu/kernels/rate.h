/* Rate control's walks over the blocks. */
#ifndef JK_KERNELS_RATE_H
#define JK_KERNELS_RATE_H

#include "gpu/kernels/rate_jobs.h"

INLINE void find_planes(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    PlanesJob job = JOBS_OF(w, PlanesJob)[find_job(w, sizeof(PlanesJob))];
    uint32_t index = lane_job(w) - job.first_warp * WARP_LANES;
    if (index >= job.draft.block_count) return;
    GLOBAL const DraftBlock *block = blocks_of(w, job.draft) + index;
    global_max((GLOBAL uint32_t *)(w.replies + job.planes) + block->band, block->planes);
}

#endif
