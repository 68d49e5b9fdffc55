/* Operations whose lane size is a constant argument. */
#ifndef JK_SIMD_LANEWISE_H
#define JK_SIMD_LANEWISE_H

#include "simd/simd.h"

INLINE Vec splat(int x, int size) { return size == 1 ? splat8(x) : size == 2 ? splat16(x) : splat32(x); }

INLINE Vec add_lanes(Vec a, Vec b, int size)
{
    return size == 1 ? add8(a, b) : size == 2 ? add16(a, b) : add32(a, b);
}

/* The rest take sizes 2 and 4. */
INLINE Vec subtract_lanes(Vec a, Vec b, int size) { return size == 2 ? sub16(a, b) : sub32(a, b); }

INLINE Vec shift_lanes_left(Vec x, int n, int size)
{
    return size == 2 ? (Vec)((VecU16)x << n) : (Vec)((VecU32)x << n);
}

INLINE Vec shift_lanes_right(Vec x, int n, int size) /* keeping the sign */
{
    return size == 2 ? (Vec)((VecI16)x >> n) : (Vec)((VecI32)x >> n);
}

/* (a + b) >> 1. The 16-bit sum may need 17 bits, so it is never formed. */
INLINE Vec floor_mean(Vec a, Vec b, int size)
{
#ifdef JK_ISA_NEON
    if (size == 2) return floor_mean16(a, b);
#else
    if (size == 2) return add16(a & b, shift_lanes_right(a ^ b, 1, 2));
#endif
    return shift_lanes_right(add32(a, b), 1, 4);
}

INLINE VecF32 to_float(Vec x) { return __builtin_convertvector((VecI32)x, VecF32); }

/* The OR of all lanes. */
INLINE uint32_t merged_lanes(Vec x, int size)
{
    uint64_t all = 0;
    unrolled_for (int i = 0; i < VECTOR_BYTES / 8; i++) all |= (uint64_t)x[i];
    all |= all >> 32;
    return size == 2 ? (uint16_t)(all | all >> 16) : (uint32_t)all;
}

INLINE uint64_t sum_lanes64(Vec x)
{
    uint64_t sum = 0;
    unrolled_for (int i = 0; i < VECTOR_BYTES / 8; i++) sum += (uint64_t)x[i];
    return sum;
}

#endif
