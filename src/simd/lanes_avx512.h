/* Byte lanes on AVX-512. A "mask" is a vector whose bytes are 0 or 0xFF. Include simd/lanes.h instead. */
#include <immintrin.h>

/* splat8 for the constants of a loop that has more of them than registers. Hiding the value makes gcc keep it
 * on the stack; it would otherwise broadcast it from a general register at every use. */
INLINE Vec lanes_constant(int x)
{
    Vec v = splat8(x);
    __asm__("" : "+v"(v));
    return v;
}

/* ---- Choosing lanes ---- */

/* A set of lanes, in the form that predicates an instruction. */
typedef __mmask64 Where;

/* Each lane of `bit` has exactly one bit set. */
INLINE Where where_bit(Vec v, Vec bit) { return _mm512_test_epi8_mask(v, bit); }
INLINE Where where_equal(Vec a, Vec b) { return _mm512_cmpeq_epi8_mask(a, b); }
INLINE bool where_any(Where where) { return !_kortestz_mask64_u8(where, where); }
INLINE int where_count(Where where) { return __builtin_popcountll(where); }
INLINE Vec where_pick(Where where, Vec chosen, Vec other)
{
    return _mm512_mask_blend_epi8(where, other, chosen);
}
INLINE Vec where_keep(Where where, Vec v) { return _mm512_maskz_mov_epi8(where, v); }
INLINE Vec where_add(Where where, Vec v, Vec addend) { return _mm512_mask_add_epi8(v, where, v, addend); }

/* Bit by bit. */
INLINE Vec lanes_merge(Vec bits, Vec set, Vec clear)
{
    return _mm512_ternarylogic_epi32(bits, set, clear, 0xCA);
}
/* The same for a mask. */
INLINE Vec lanes_pick(Vec mask, Vec set, Vec clear) { return lanes_merge(mask, set, clear); }

/* The mask of the lanes whose top bit is clear. A shuffle is much quicker than a comparison. */
INLINE Vec lanes_not_negative(Vec v) { return _mm512_shuffle_epi8(lanes_constant(-1), v); }
INLINE Vec lanes_by_sign(Vec v, Vec negative, Vec other)
{
    return lanes_pick(lanes_not_negative(v), other, negative);
}

/* The top bit of each lane. */
INLINE uint64_t lanes_signs(Vec v) { return _mm512_movepi8_mask(v); }
/* Some bits for each lane of a mask, as cheaply as may be. */
INLINE uint64_t lanes_flags(Vec mask) { return lanes_signs(mask); }
INLINE bool lanes_any_negative(Vec v) { return where_any(_mm512_movepi8_mask(v)); }
INLINE bool lanes_any(Vec v) { return where_any(_mm512_test_epi8_mask(v, v)); }

/* ---- Tables ---- */

INLINE Vec lanes_table16(const void *entries) { return _mm512_broadcast_i32x4(_mm_loadu_si128(entries)); }
/* Indices are under 16. */
INLINE Vec lanes_lookup16(Vec table, Vec index) { return _mm512_shuffle_epi8(table, index); }

typedef struct {
    Vec entries;
} Table48;

INLINE Table48 lanes_table48(const uint8_t *entries)
{
    return (Table48){load_masked(UINT64_MAX >> 16, entries)};
}
/* The top two bits of an index are ignored. */
INLINE Vec lanes_lookup48(const Table48 *table, Vec index)
{
    return _mm512_permutexvar_epi8(index, table->entries);
}

/* ---- Words: two vectors of them, halves 0 and 1, stand for one vector of bytes ---- */

/* Interleaves one half of the `size`-byte elements within each 16 bytes. */
INLINE Vec lanes_interleave(Vec even, Vec odd, int size, int half)
{
    switch (size) {
    case 1: return half ? _mm512_unpackhi_epi8(even, odd) : _mm512_unpacklo_epi8(even, odd);
    case 2: return half ? _mm512_unpackhi_epi16(even, odd) : _mm512_unpacklo_epi16(even, odd);
    case 4: return half ? _mm512_unpackhi_epi32(even, odd) : _mm512_unpacklo_epi32(even, odd);
    default: return half ? _mm512_unpackhi_epi64(even, odd) : _mm512_unpacklo_epi64(even, odd);
    }
}

/* Back to bytes, from words that fit a signed byte; and from any, of which only the signs are kept. */
INLINE Vec lanes_pack(const Vec *halves) { return _mm512_packs_epi16(halves[0], halves[1]); }
INLINE Vec lanes_pack_signs(const Vec *halves) { return lanes_pack(halves); }
INLINE Vec lanes_min_words(Vec a, Vec b) { return _mm512_min_epu16(a, b); }

/* Turns one half of a byte vector of counts, 0 to 15, into what the two shifts take. */
INLINE Vec lanes_shift_count(Vec counts, int half) { return lanes_interleave(counts, zeros(), 1, half); }
INLINE Vec lanes_shift(Vec words, Vec count) { return _mm512_sllv_epi16(words, count); }
/* Shifts left, and fills with the top of `below`. */
INLINE Vec lanes_shift_in(Vec words, Vec below, Vec count) { return _mm512_shldv_epi16(words, below, count); }
