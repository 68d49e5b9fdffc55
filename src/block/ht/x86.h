/* What the AVX2 and AVX-512 kernels of the HT decoder say alike. */
#ifndef JK_HT_X86_H
#define JK_HT_X86_H

#include "block/ht/stages.h"

#include <immintrin.h>

#ifdef JK_ISA_AVX512
#define X86(operation) _mm512_##operation
#else
#define X86(operation) _mm256_##operation
#endif

/* GCC builds a vector of equal integers in a general register and moves it over, again at each use in a long
 * loop, which takes a tenth of these kernels' time. Floats it simply loads. */
INLINE Vec constant64(uint64_t bits)
{
    double same_bits;
    memcpy(&same_bits, &bits, sizeof bits);
    __typeof__(X86(set1_pd)(0)) vector = X86(set1_pd)(same_bits);
    __asm__("" : "+v"(vector));
    return (Vec)vector;
}

INLINE Vec constant8(int x) { return constant64(EACH_BYTE((uint8_t)x)); }
INLINE Vec constant16(int x) { return constant64(0x0001000100010001U * (uint16_t)x); }
INLINE Vec constant32(int x) { return constant64(0x0000000100000001U * (uint32_t)x); }

/* 0, 1, 2 and so on. Small lookup tables are written as expressions of this, which compilers fold. */
INLINE VecU8 byte_numbers(void)
{
#ifdef JK_ISA_AVX512
    const VecU64 qwords = {0, 1, 2, 3, 4, 5, 6, 7};
#else
    const VecU64 qwords = {0, 1, 2, 3};
#endif
    return (VecU8)(qwords * EACH_BYTE(8) + 0x0706050403020100);
}

/* The index that each byte of a table for lookup_nibble answers to. */
INLINE VecU8 nibble_numbers(void) { return byte_numbers() & 15; }

/* Uses the low four bits of each index, but gives 0 if the top bit is set. */
INLINE Vec lookup_nibble(VecU8 table, Vec index) { return X86(shuffle_epi8)((Vec)table, index); }

/* Keeps the compiler from forwarding a store to a load: through memory is faster than from lane to lane. */
#define THROUGH_MEMORY(object) __asm__("" : "+m"(object))

/* Transposes the n x n matrix (16 of bytes, or 8 of words) in each 128 bits of n vectors. */
INLINE void transpose_in_lanes(Vec *rows, int n)
{
    unrolled_for (int span = 1; span < n; span *= 2) {
        Vec mixed[16];
        unrolled_for (int i = 0; i < n / 2; i++) {
            Vec a = rows[i], b = rows[i + n / 2];
            mixed[2 * i] = n == 16 ? X86(unpacklo_epi8)(a, b) : X86(unpacklo_epi16)(a, b);
            mixed[2 * i + 1] = n == 16 ? X86(unpackhi_epi8)(a, b) : X86(unpackhi_epi16)(a, b);
        }
        unrolled_for (int i = 0; i < n; i++) rows[i] = mixed[i];
    }
}

#endif
