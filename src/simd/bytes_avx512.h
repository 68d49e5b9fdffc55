/* The primitives of bytes_avx2.h for AVX-512, and those of its own kernels. Include simd/bytes.h instead. */
#define X86(operation) _mm512_##operation
#include "simd/bytes_x86.h"

INLINE uint64_t flagged_bytes(Vec mask)
{
    uint64_t flagged = lanes_signs(mask);
    __asm__("" : "+r"(flagged)); /* or Clang 14 broadcasts it a byte at a time */
    return flagged;
}
INLINE uint64_t equal_lanes(Vec a, Vec b) { return where_equal(a, b); }
INLINE uint64_t above_lanes(Vec a, int limit) { return _mm512_cmpgt_epu8_mask(a, constant8(limit)); }
INLINE uint64_t nonzero_lanes(Vec condition) { return _mm512_test_epi8_mask(condition, condition); }

INLINE bool any_bit(Vec x) { return _mm512_test_epi32_mask(x, x); }
INLINE bool any_above(Vec a, int limit) { return above_lanes(a, limit); }
INLINE bool exceeds_anywhere(Vec a, Vec limit) { return _mm512_cmpgt_epu8_mask(a, limit); }

INLINE Vec keep_if(Vec condition, Vec x) { return where_keep(nonzero_lanes(condition), x); }
INLINE Vec add_if(Vec condition, Vec sum, int n)
{
    return where_add(nonzero_lanes(condition), sum, constant8(n));
}
INLINE Vec add_if_equal(Vec a, Vec b, Vec sum, int n)
{
    return where_add(where_equal(a, b), sum, constant8(n));
}

INLINE Vec count_before_lanes(uint64_t flagged, unsigned start)
{
    const VecU64 lanes = {0, 1, 2, 3, 4, 5, 6, 7}, earlier = (((VecU64){0} + 1) << 8 * lanes) - 1;
    return _mm512_popcnt_epi64((Vec)(earlier & flagged)) + start;
}

INLINE Vec packed_in_order(Vec x) { return _mm512_permutexvar_epi64((Vec){0, 2, 4, 6, 1, 3, 5, 7}, x); }
INLINE Vec following_lanes(Vec v) { return _mm512_alignr_epi64(v, v, 1); }
INLINE Vec backward_bytes(Vec v) { return _mm512_permutexvar_epi8((Vec)~byte_positions(), v); }

INLINE Vec backward_bits(Vec v) { return _mm512_gf2p8affine_epi64_epi8(v, splat64(0x8040201008040201), 0); }
INLINE VecU16 count_ones16(VecU16 x) { return (VecU16)_mm512_popcnt_epi16((Vec)x); }
INLINE Vec funnel_qwords_right(Vec low, Vec high, size_t count)
{
    return _mm512_shrdv_epi64(low, high, splat64(count));
}

/* The lanes after those kept hold anything.  */
INLINE Vec compress8(uint64_t keep, Vec x) { return _mm512_mask_compress_epi8(x, keep, x); }
INLINE Vec compress64(uint8_t keep, Vec x) { return _mm512_mask_compress_epi64(x, keep, x); }

INLINE Vec lookup64(const void *table, Vec index) { return _mm512_permutexvar_epi8(index, load(table)); }
INLINE Vec lookup128(const void *table, Vec index)
{
    return _mm512_permutex2var_epi8(load(table), index, load((const uint8_t *)table + 64));
}
