/* The vector kernels of the instruction set being compiled. */
#ifndef JK_VECTOR_KERNELS_H
#define JK_VECTOR_KERNELS_H

#include "simd/lanewise.h"
#include "transform/transform.h"

void FOR_THIS_ISA(jk_synthesise)(const Synthesis *job, CoefficientType type);
void FOR_THIS_ISA(jk_store)(const Store *job, CoefficientType type);
void FOR_THIS_ISA(jk_convert_colours)(const ColourRule *given, int32_t *const rows[4], int width);

enum { INTS = VECTOR_BYTES / 4 };

/* The address may lie outside any object. */
INLINE void prefetch_at(const uint8_t *base, size_t offset)
{
    __builtin_prefetch((const void *)((uintptr_t)base + offset)); // NOLINT(performance-no-int-to-ptr)
}

/* Towards zero. */
INLINE Vec halved(Vec x, int size)
{
    return shift_lanes_right(subtract_lanes(x, shift_lanes_right(x, 8 * size - 1, size), size), 1, size);
}

INLINE void inverse_ict(VecF32 y, VecF32 cb, VecF32 cr, Vec rgb[3])
{
    rgb[0] = round_to_int(fused(cr, splat_float(ICT_RED_FROM_CR), y));
    rgb[1] =
        round_to_int(fused(cr, splat_float(ICT_GREEN_FROM_CR), fused(cb, splat_float(ICT_GREEN_FROM_CB), y)));
    rgb[2] = round_to_int(fused(cb, splat_float(ICT_BLUE_FROM_CB), y));
}

#endif
