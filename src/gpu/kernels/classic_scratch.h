/* The work memory of classic_blocks, which the host lays out. */
#ifndef JK_CLASSIC_SCRATCH_H
#define JK_CLASSIC_SCRATCH_H

#include "gpu/kernels/block_jobs.h"

/* The blocks of one warp share their scratch: each has the same `scratch`, and this much lies there. */
INLINE uint32_t classic_scratch_size(GLOBAL const DeviceBlock *blocks, uint32_t count)
{
    return count * blocks->width;
}

INLINE uint32_t classic_sort_key(GLOBAL const DeviceBlock *block, uint32_t coded_size)
{
    return (uint32_t)block->passes << 24 | coded_size;
}

#endif
