/* The exponents of a step's samples, from coding order into a vector for each corner of the quads. */
#ifndef JK_HT_ENCODER_EXPONENTS_H
#define JK_HT_ENCODER_EXPONENTS_H

#include "block/ht_encoder/steps.h"

#ifdef JK_ISA_AVX512
/* With i the index's low seven bits: base + the bit length of i - offset, or `at_zero` if i is 0. */
INLINE Vec lookup_length(Vec index, int offset, int base, int at_zero)
{
    VecU8 n = byte_positions(), zero = (VecU8)(n == 0);
    VecU8 low = bit_lengths(n - (uint8_t)offset) + (uint8_t)base;
    VecU8 high = bit_lengths(n + (uint8_t)(64 - offset)) + (uint8_t)base;
    return _mm512_permutex2var_epi8((Vec)((low & ~zero) | (zero & (uint8_t)at_zero)), index, (Vec)high);
}

INLINE Vec alternate_bytes(Vec a, Vec b, int odd)
{
    return _mm512_permutex2var_epi8(a, (Vec)(byte_positions() * 2 + (uint8_t)odd), b);
}

INLINE Vec byte_exponents(Vec x) { return lookup_length(_mm512_abs_epi8(x), 1, 1, 0); }

INLINE Vec word_exponents(Vec a, Vec b)
{
    Vec low = _mm512_srli_epi16(alternate_bytes(a, b, 0), 1), high = alternate_bytes(a, b, 1);
    return _mm512_maskz_max_epu8(_mm512_testn_epi8_mask(high, constant8(0x80)), lookup_length(low, 0, 1, 1),
                                 lookup_length(high, 0, 8, 0));
}

INLINE void split_corners(Vec e[4])
{
    Vec rows[2][2];
    unrolled_for (int i = 0; i < 4; i++) rows[i % 2][i / 2] = alternate_bytes(e[i & 2], e[i | 1], i % 2);
    unrolled_for (int n = 0; n < 4; n++) e[n] = alternate_bytes(rows[n % 2][0], rows[n % 2][1], n / 2);
}
#else
#include "simd/fields.h"

INLINE Vec byte_exponents(Vec x)
{
    Vec magnitude = absolute8(x);
    return byte_lengths(excess8(add8(magnitude, magnitude), constant8(1)));
}

INLINE Vec word_exponents(Vec a, Vec b) { return word_lengths(a, b); }
INLINE void split_corners(Vec e[4]) { unzip4(e); }
#endif

/* From the exponent of a float. The bit below the top one is cleared so that it cannot round up. */
INLINE Vec dword_exponents(const Vec values[4])
{
    Vec biased[4];
    unrolled_for (int i = 0; i < 4; i++) {
        VecI32 v = (VecI32)values[i];
        biased[i] = (Vec)((VecU32)to_float((Vec)((v | 1) & ~(v >> 1))) >> 23);
        biased[i] = excess16(biased[i], constant32(126));
    }
    return narrow32_to_8(biased);
}

INLINE void corner_exponents(const Vec *samples, int size, Vec e[4])
{
    unrolled_for (int i = 0; i < 4; i++, samples += size) {
        e[i] = size == 1   ? byte_exponents(samples[0])
               : size == 2 ? word_exponents(samples[0], samples[1])
                           : dword_exponents(samples);
    }
    split_corners(e);
}

#endif
