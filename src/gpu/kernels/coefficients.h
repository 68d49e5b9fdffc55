/* Where every block decoder ends: dequantisation into a band. */
#ifndef JK_COEFFICIENTS_H
#define JK_COEFFICIENTS_H

#include "gpu/kernels/block_jobs.h"
#include "gpu/kernels/warp.h"
#include "transform/arithmetic.h"

INLINE void report_damage(Warp w, PRIVATE const DeviceBlock *block)
{
    global_or((GLOBAL uint32_t *)(w.work + block->status), 1);
}

INLINE Value load_coefficient(GLOBAL const uint8_t *row, uint32_t x, CoefficientType type)
{
    if (type == COEFFICIENT_F32) return real_value(((GLOBAL const float *)row)[x]);
    if (type == COEFFICIENT_I64) return integer_value(((GLOBAL const uint64_t *)row)[x]);
    return integer_value((uint64_t)(int64_t)((GLOBAL const int32_t *)row)[x]);
}

INLINE void store_coefficient(GLOBAL uint8_t *row, uint32_t x, CoefficientType type, Value value)
{
    if (type == COEFFICIENT_F32)
        ((GLOBAL float *)row)[x] = value.real;
    else if (type == COEFFICIENT_I64)
        ((GLOBAL uint64_t *)row)[x] = value.integer;
    else
        ((GLOBAL uint32_t *)row)[x] = (uint32_t)value.integer;
}

/* Takes a sample of a DecodedBlock, as magnitude and sign, and drops it if it is not wanted. */
INLINE void put_sample(Warp w, PRIVATE const DeviceBlock *block, uint32_t x, uint32_t y, uint64_t halves,
                       bool negative)
{
    if (x < block->x0 || x >= block->x1 || y < block->y0 || y >= block->y1) return;
    CoefficientType type = (CoefficientType)block->type;
    store_coefficient(
        w.work + (block->out + (y - block->y0) * block->pitch), x - block->x0, type,
        dequantised(type, halves << block->shift, negative, block->roi_shift, block->half_step));
}

#endif
