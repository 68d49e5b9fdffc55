/* Conditions, orders and bits of bytes, with AVX2. Include simd/bytes.h instead. */
#define X86(operation) _mm256_##operation
#include "simd/bytes_x86.h"

/* ---- Conditions. A `condition` is a vector of bytes below 128 ---- */

/* These four give flags. */
INLINE uint64_t flagged_bytes(Vec mask) { return lanes_signs(mask); }
INLINE uint64_t equal_lanes(Vec a, Vec b) { return lanes_signs(where_equal(a, b)); }
INLINE uint64_t above_lanes(Vec a, int limit)
{
    return lanes_signs(limit < 128 ? _mm256_adds_epu8(a, constant8(127 - limit))
                                   : excess8(a, constant8(limit - 127)));
}
INLINE uint64_t nonzero_lanes(Vec condition) { return lanes_signs(_mm256_cmpgt_epi8(condition, zeros())); }

INLINE bool any_bit(Vec x) { return lanes_any(x); }
INLINE bool any_above(Vec a, int limit) { return above_lanes(a, limit); }
/* For bytes below 128, and the same limit in each. */
INLINE bool exceeds_anywhere(Vec a, Vec limit) { return lanes_signs(_mm256_cmpgt_epi8(a, limit)); }

INLINE Vec keep_if(Vec condition, Vec x) { return _mm256_sign_epi8(x, condition); }
INLINE Vec add_if(Vec condition, Vec sum, int n) { return add8(sum, keep_if(condition, constant8(n))); }
INLINE Vec add_if_equal(Vec a, Vec b, Vec sum, int n) { return add8(sum, where_equal(a, b) & constant8(n)); }

/* For each 64-bit lane, `start` plus the number of flagged bytes in the lanes before it. */
INLINE Vec count_before_lanes(uint32_t flagged, unsigned start)
{
    unsigned counts = __builtin_popcount(flagged << 24) << 8 | __builtin_popcount(flagged << 16) << 16 |
                      __builtin_popcount(flagged << 8) << 24;
    return _mm256_cvtepu8_epi64(_mm_cvtsi32_si128((int)(counts + start * 0x01010101)));
}

/* ---- Order ---- */

/* Undoes the interleaving of a pack's two inputs. With two pieces, it also readies a vector for
 * lanes_interleave to keep its order. */
INLINE Vec packed_in_order(Vec x) { return _mm256_permute4x64_epi64(x, 0xD8); }

/* Rotates by one 64-bit lane. */
INLINE Vec following_lanes(Vec v) { return _mm256_permute4x64_epi64(v, 0x39); }

INLINE Vec backward_bytes(Vec v)
{
    return _mm256_permute4x64_epi64(_mm256_shuffle_epi8(v, (Vec)(15 - nibble_numbers())), 0x4E);
}

/* ---- Bits ---- */

/* Those of each byte. */
INLINE Vec backward_bits(Vec v)
{
    const VecU8 n = nibble_numbers(), turned = n >> 3 | (n >> 1 & 2) | (n << 1 & 4) | (n << 3 & 8);
    return lookup_nibble(turned << 4, v & splat8(15)) | lookup_nibble(turned, (Vec)((VecU8)v >> 4));
}

INLINE VecU16 count_ones16(VecU16 x)
{
    const VecU8 n = nibble_numbers(), ones = n - n / 2 - n / 4 - n / 8;
    Vec low = lookup_nibble(ones, (Vec)x & constant8(15)),
        high = lookup_nibble(ones, (Vec)(x >> 4) & constant8(15));
    return (VecU16)pair_sums8(add8(low, high));
}

/* Shifts 64-bit lanes right by `count` modulo 64, and fills them from `high`. */
INLINE Vec funnel_qwords_right(Vec low, Vec high, size_t count)
{
    Vec shift = splat64(count % 64);
    return shift_qwords_right(low, shift) | shift_qwords_left(high, 64 - shift);
}
