/* Byte lanes on AVX2. Include simd/lanes.h instead. */
#include <immintrin.h>

INLINE Vec lanes_constant(int x)
{
    Vec v = splat8(x);
    __asm__("" : "+x"(v));
    return v;
}

typedef Vec Where;

INLINE Vec lanes_merge(Vec bits, Vec set, Vec clear) { return (bits & set) | (~bits & clear); }
INLINE Vec lanes_pick(Vec mask, Vec set, Vec clear) { return _mm256_blendv_epi8(clear, set, mask); }
INLINE Vec lanes_not_negative(Vec v) { return _mm256_cmpgt_epi8(v, splat8(-1)); }
INLINE Vec lanes_by_sign(Vec v, Vec negative, Vec other) { return lanes_pick(v, negative, other); }
INLINE uint64_t lanes_signs(Vec v) { return (uint32_t)_mm256_movemask_epi8(v); }
INLINE uint64_t lanes_flags(Vec mask) { return lanes_signs(mask); }
INLINE bool lanes_any_negative(Vec v) { return lanes_signs(v) != 0; }
INLINE bool lanes_any(Vec v) { return !_mm256_testz_si256(v, v); }

INLINE Where where_equal(Vec a, Vec b) { return _mm256_cmpeq_epi8(a, b); }
INLINE Where where_bit(Vec v, Vec bit) { return where_equal(v & bit, bit); }
INLINE bool where_any(Where where) { return lanes_any_negative(where); }
INLINE int where_count(Where where) { return __builtin_popcountll(lanes_signs(where)); }
INLINE Vec where_pick(Where where, Vec chosen, Vec other) { return lanes_pick(where, chosen, other); }
INLINE Vec where_keep(Where where, Vec v) { return where & v; }
INLINE Vec where_add(Where where, Vec v, Vec addend) { return add8(v, where & addend); }

INLINE Vec lanes_table16(const void *entries)
{
    return _mm256_broadcastsi128_si256(_mm_loadu_si128(entries));
}
/* For indices under 8. */
INLINE Vec lanes_table8(const void *entries) { return splat64(load_le64(entries)); }
INLINE Vec lanes_lookup16(Vec table, Vec index) { return _mm256_shuffle_epi8(table, index); }

/* Each third is XORed with the one before it. An index reads zero from the thirds after its own. */
typedef struct {
    Vec thirds[3];
} Table48;

INLINE Table48 lanes_table48(const uint8_t *entries)
{
    Vec first = lanes_table16(entries), second = lanes_table16(entries + 16);
    return (Table48){{first, first ^ second, second ^ lanes_table16(entries + 32)}};
}

INLINE Vec lanes_lookup48(const Table48 *table, Vec index)
{
    index &= lanes_constant(63);
    return lanes_lookup16(table->thirds[0], index) ^
           lanes_lookup16(table->thirds[1], sub8(index, lanes_constant(16))) ^
           lanes_lookup16(table->thirds[2], sub8(index, lanes_constant(32)));
}

INLINE Vec lanes_interleave(Vec even, Vec odd, int size, int half)
{
    switch (size) {
    case 1: return half ? _mm256_unpackhi_epi8(even, odd) : _mm256_unpacklo_epi8(even, odd);
    case 2: return half ? _mm256_unpackhi_epi16(even, odd) : _mm256_unpacklo_epi16(even, odd);
    case 4: return half ? _mm256_unpackhi_epi32(even, odd) : _mm256_unpacklo_epi32(even, odd);
    default: return half ? _mm256_unpackhi_epi64(even, odd) : _mm256_unpacklo_epi64(even, odd);
    }
}

INLINE Vec lanes_pack(const Vec *halves) { return _mm256_packs_epi16(halves[0], halves[1]); }
INLINE Vec lanes_pack_signs(const Vec *halves) { return lanes_pack(halves); }
INLINE Vec lanes_min_words(Vec a, Vec b) { return _mm256_min_epu16(a, b); }

/* Words have no variable shift, so they are multiplied by a power of two. */
INLINE Vec lanes_shift_count(Vec counts, int half)
{
    static const uint8_t powers[24] = {[8] = 1, 2, 4, 8, 16, 32, 64, 128};
    return lanes_interleave(lanes_lookup16(lanes_table16(powers + 8), counts),
                            lanes_lookup16(lanes_table16(powers), counts), 1, half);
}

INLINE Vec lanes_shift(Vec words, Vec count) { return _mm256_mullo_epi16(words, count); }
INLINE Vec lanes_shifted_out(Vec words, Vec count) { return _mm256_mulhi_epu16(words, count); }
INLINE Vec lanes_shift_in(Vec words, Vec below, Vec count)
{
    return lanes_shift(words, count) | lanes_shifted_out(below, count);
}
