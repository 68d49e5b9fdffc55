/* Operations on the bits of a word, which some instruction sets have and others must build. */
#ifndef JK_SIMD_BITS_H
#define JK_SIMD_BITS_H

#include "simd/simd.h"

#define EACH_BYTE(byte) (0x0101010101010101U * (uint64_t)(byte))

INLINE int count_ones(uint64_t bits) { return __builtin_popcountll(bits); }

#if defined __BMI2__
#include "simd/bits_x86.h"
#else

/* These two take all 64 bits as well. */
INLINE uint64_t trailing_zeros(uint64_t bits) { return bits ? __builtin_ctzll(bits) : 64; }
INLINE uint64_t first_bits(uint64_t bits, unsigned count)
{
    return count < 64 ? low_bits(bits, count) : bits;
}

#ifdef JK_ISA_NEON
#include "simd/bits_neon.h"
#else

/* Puts the low bits of `bits` in the places that `mask` has set. */
INLINE uint64_t deposit(uint64_t bits, uint64_t mask)
{
    uint64_t result = 0;
    for (; mask; mask &= mask - 1, bits >>= 1) result |= mask & -mask & -(bits & 1);
    return result;
}

/* Its inverse. */
INLINE uint64_t extract(uint64_t bits, uint64_t mask)
{
    uint64_t result = 0;
    for (int count = 0; mask; mask &= mask - 1) result |= (uint64_t) !!(bits & mask & -mask) << count++;
    return result;
}

#endif
#endif

#endif
