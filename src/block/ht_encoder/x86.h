/* Operations on byte lanes that the AVX2 and AVX-512 kernels of the HT encoder use alike. */
#ifndef JK_HT_ENCODER_X86_H
#define JK_HT_ENCODER_X86_H

#include "block/ht/x86.h"

INLINE Vec max8(Vec a, Vec b) { return X86(max_epu8)(a, b); }
INLINE Vec min8(Vec a, Vec b) { return X86(min_epu8)(a, b); }
INLINE Vec excess8(Vec a, Vec b) { return X86(subs_epu8)(a, b); }
INLINE int count_ones(uint64_t bits) { return __builtin_popcountll(bits); }

/* Add the lanes of each pair, into a lane twice as wide. */
INLINE Vec pair_sums8(Vec x) { return X86(maddubs_epi16)(x, constant8(1)); }
INLINE Vec pair_sums16(Vec x) { return X86(madd_epi16)(x, constant16(1)); }
INLINE Vec qword_sums8(Vec x) { return X86(sad_epu8)(x, zeros()); }

/* Functions named *_lanes give a bit for each byte. A `condition` is below 128. */
#ifdef JK_ISA_AVX512
INLINE uint64_t equal_lanes(Vec a, Vec b) { return _mm512_cmpeq_epi8_mask(a, b); }
INLINE uint64_t above_lanes(Vec a, int limit) { return _mm512_cmpgt_epu8_mask(a, constant8(limit)); }
INLINE uint64_t nonzero_lanes(Vec condition) { return _mm512_test_epi8_mask(condition, condition); }
INLINE bool any_bit(Vec x) { return _mm512_test_epi32_mask(x, x); }

INLINE Vec keep_if(Vec condition, Vec x) { return _mm512_maskz_mov_epi8(nonzero_lanes(condition), x); }
INLINE Vec add_if(Vec condition, Vec sum, int n)
{
    return _mm512_mask_add_epi8(sum, nonzero_lanes(condition), sum, constant8(n));
}
INLINE Vec add_if_equal(Vec a, Vec b, Vec sum, int n)
{
    return _mm512_mask_add_epi8(sum, equal_lanes(a, b), sum, constant8(n));
}

/* Undoes the interleaving of a pack's two inputs. */
INLINE Vec packed_in_order(Vec x) { return _mm512_permutexvar_epi64((Vec){0, 2, 4, 6, 1, 3, 5, 7}, x); }

/* The lanes after those kept hold anything.  */
INLINE Vec compress8(uint64_t keep, Vec x) { return _mm512_mask_compress_epi8(x, keep, x); }
INLINE Vec compress64(uint8_t keep, Vec x) { return _mm512_mask_compress_epi64(x, keep, x); }

INLINE Vec lookup64(const void *table, Vec index) { return _mm512_permutexvar_epi8(index, load(table)); }
INLINE Vec lookup128(const void *table, Vec index)
{
    return _mm512_permutex2var_epi8(load(table), index, load((const uint8_t *)table + 64));
}
#else
INLINE uint64_t top_bit_lanes(Vec x) { return (uint32_t)_mm256_movemask_epi8(x); }
INLINE uint64_t equal_lanes(Vec a, Vec b) { return top_bit_lanes(_mm256_cmpeq_epi8(a, b)); }
INLINE uint64_t above_lanes(Vec a, int limit)
{
    return top_bit_lanes(limit < 128 ? _mm256_adds_epu8(a, constant8(127 - limit))
                                     : excess8(a, constant8(limit - 127)));
}
INLINE uint64_t nonzero_lanes(Vec condition) { return top_bit_lanes(_mm256_cmpgt_epi8(condition, zeros())); }
INLINE bool any_bit(Vec x) { return !_mm256_testz_si256(x, x); }

INLINE Vec keep_if(Vec condition, Vec x) { return _mm256_sign_epi8(x, condition); }
INLINE Vec add_if(Vec condition, Vec sum, int n) { return add8(sum, keep_if(condition, constant8(n))); }
INLINE Vec add_if_equal(Vec a, Vec b, Vec sum, int n)
{
    return add8(sum, _mm256_cmpeq_epi8(a, b) & constant8(n));
}

INLINE Vec packed_in_order(Vec x) { return _mm256_permute4x64_epi64(x, 0xD8); }
#endif

#endif
