/* Primitives for the HT kernels of every instruction set but the portable one. bytes_x86.h and bytes_avx2.h
 * document them. A "piece" is 16 bytes of a vector; on x86, shuffles and packs keep within each. */
#ifndef JK_SIMD_BYTES_H
#define JK_SIMD_BYTES_H

#include "simd/bits.h"
#include "simd/lanes.h"
#include "simd/lanewise.h"

/* Splats, for values that the compiler knows. */
INLINE Vec constant64(uint64_t bits);
INLINE Vec constant8(int x) { return constant64(EACH_BYTE((uint8_t)x)); }
INLINE Vec constant16(int x) { return constant64(0x0001000100010001U * (uint16_t)x); }
INLINE Vec constant32(int x) { return constant64(0x0000000100000001U * (uint32_t)x); }
INLINE Vec constant(int x, int size)
{
    return size == 1 ? constant8(x) : size == 2 ? constant16(x) : constant32(x);
}

/* The index that each byte of a table for lookup_nibble answers to. Small tables are written as expressions
 * of this, which compilers fold. */
INLINE VecU8 nibble_numbers(void) { return byte_positions() & 15; }

/* An index with its top bit set gives 0. Any other above 15 gives 0 or the entry of its low four bits. */
INLINE Vec lookup_nibble(VecU8 table, Vec index) { return lanes_lookup16((Vec)table, index); }

/* A table of the bit lengths of `x`, for constants. */
INLINE VecU8 bit_lengths(VecU8 x)
{
    VecU8 length = {0};
    unrolled_for (int bit = 0; bit < 8; bit++) length -= (VecU8)(x >= (uint8_t)(1 << bit));
    return length;
}

/* The low or the high byte of 2^count - 1, for counts under 16. */
INLINE Vec field_masks(Vec counts, int byte)
{
    const Vec low = splat64(0x7F3F1F0F07030100), upper = (Vec)(nibble_numbers() >= 8);
    return lookup_nibble((VecU8)(byte ? low & upper : low | upper), counts);
}

/* Transposes the n x n matrix (16 of bytes, or 8 of words) in each piece of n vectors. */
INLINE void transpose_in_lanes(Vec *rows, int n)
{
    unrolled_for (int span = 1; span < n; span *= 2) {
        Vec mixed[16];
        unrolled_for (int i = 0; i < n; i++)
            mixed[i] = lanes_interleave(rows[i / 2], rows[i / 2 + n / 2], 16 / n, i % 2);
        unrolled_for (int i = 0; i < n; i++) rows[i] = mixed[i];
    }
}

#if defined JK_ISA_AVX512
#include "simd/bytes_avx512.h"
#elif defined JK_ISA_AVX2
#include "simd/bytes_avx2.h"
#else
#include "simd/bytes_neon.h"
#endif

#endif
