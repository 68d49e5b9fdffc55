/* Samples on their way into a surface. */
#ifndef JK_KERNELS_SAMPLES_H
#define JK_KERNELS_SAMPLES_H

#include "gpu/kernels/sample_jobs.h"
#include "gpu/kernels/warp.h"

/* No range is wider. */
INLINE int32_t saturated(int64_t value)
{
    return (int32_t)CLAMP(value, -(int64_t)0x7FFFFFFF - 1, (int64_t)0x7FFFFFFF);
}

/* Indexing would move the four out of registers. */
INLINE int32_t one_of_four(PRIVATE const int32_t *values, int32_t index)
{
    int32_t a = values[0], b = values[1], c = values[2], d = values[3];
    return index & 2 ? (index & 1 ? d : c) : (index & 1 ? b : a);
}

INLINE void store_sample(Warp w, Destination to, uint32_t x, uint32_t y, uint32_t stride,
                         uint32_t sample_size, int32_t value)
{
    store_integer(w.surface + (to.first + (int64_t)(y * to.pitch + (uint64_t)x * stride)), 0,
                  (int)sample_size, CLAMP(value, to.range.low, to.range.high) + to.range.offset);
}

#endif
