/* Byte lanes on NEON. Include simd/lanes.h instead. */

INLINE Vec lanes_constant(int x) { return splat8(x); }

typedef Vec Where;

INLINE Vec lanes_merge(Vec bits, Vec set, Vec clear) { return (Vec)vbslq_u8(U8(bits), U8(set), U8(clear)); }
INLINE Vec lanes_pick(Vec mask, Vec set, Vec clear) { return lanes_merge(mask, set, clear); }
INLINE Vec lanes_negative(Vec v) { return (Vec)vcltzq_s8(S8(v)); }
INLINE Vec lanes_not_negative(Vec v) { return (Vec)vcgezq_s8(S8(v)); }
INLINE Vec lanes_by_sign(Vec v, Vec negative, Vec other)
{
    return lanes_pick(lanes_negative(v), negative, other);
}

/* No instruction collects a bit from each byte. Four are much cheaper: one narrowing shift. */
INLINE uint64_t lanes_flags(Vec mask) { return vget_lane_u64((uint64x1_t)vshrn_n_u16(U16(mask), 4), 0); }

INLINE uint64_t lanes_signs(Vec v)
{
    uint8x16_t bits = U8(lanes_negative(v) & splat64(0x8040201008040201));
    unrolled_for (int i = 0; i < 3; i++) bits = vpaddq_u8(bits, bits);
    return vgetq_lane_u16(U16(bits), 0);
}

INLINE uint64_t lanes_pair_maxima(Vec v) { return vgetq_lane_u64(U64(vpmaxq_u8(U8(v), U8(v))), 0); }
INLINE bool lanes_any_negative(Vec v) { return lanes_pair_maxima(v) & 0x8080808080808080; }
INLINE bool lanes_any(Vec v) { return lanes_pair_maxima(v); }

INLINE Where where_equal(Vec a, Vec b) { return (Vec)vceqq_u8(U8(a), U8(b)); }
INLINE Where where_bit(Vec v, Vec bit) { return (Vec)vtstq_u8(U8(v), U8(bit)); }
INLINE bool where_any(Where where) { return lanes_flags(where); }
INLINE int where_count(Where where) { return -vaddvq_s8(S8(where)); }
INLINE Vec where_pick(Where where, Vec chosen, Vec other) { return lanes_pick(where, chosen, other); }
INLINE Vec where_keep(Where where, Vec v) { return where & v; }
INLINE Vec where_add(Where where, Vec v, Vec addend) { return add8(v, where & addend); }

INLINE Vec lanes_table16(const void *entries) { return load(entries); }
INLINE Vec lanes_table8(const void *entries) { return (Vec)vcombine_u8(load_half(entries), vdup_n_u8(0)); }
INLINE Vec lanes_lookup16(Vec table, Vec index) { return pick_bytes(&table, 1, (VecU8)index); }

typedef struct {
    uint8x16x3_t entries;
} Table48;

INLINE Table48 lanes_table48(const uint8_t *entries) { return (Table48){vld1q_u8_x3(entries)}; }
INLINE Vec lanes_lookup48(const Table48 *table, Vec index)
{
    return (Vec)vqtbl3q_u8(table->entries, U8(index & splat8(63)));
}

INLINE Vec lanes_interleave(Vec even, Vec odd, int size, int half)
{
    if (size == 8) return (Vec)(half ? vzip2q_u64(U64(even), U64(odd)) : vzip1q_u64(U64(even), U64(odd)));
    return half ? UNSIGNED_LANES(vzip2q, size, even, odd) : UNSIGNED_LANES(vzip1q, size, even, odd);
}

INLINE Vec lanes_pack(const Vec *halves) { return (Vec)vuzp1q_u8(U8(halves[0]), U8(halves[1])); }
INLINE Vec lanes_pack_signs(const Vec *halves) { return (Vec)vuzp2q_u8(U8(halves[0]), U8(halves[1])); }
INLINE Vec lanes_min_words(Vec a, Vec b) { return (Vec)vminq_u16(U16(a), U16(b)); }

/* A shift reads only the low byte of each lane's count, and goes right if that is negative. */
INLINE Vec lanes_shift_count(Vec counts, int half) { return lanes_interleave(counts, counts, 1, half); }
INLINE Vec lanes_shift(Vec words, Vec count) { return (Vec)vshlq_u16(U16(words), S16(count)); }
INLINE Vec lanes_shifted_out(Vec words, Vec count) { return lanes_shift(words, sub8(count, splat8(16))); }
INLINE Vec lanes_shift_in(Vec words, Vec below, Vec count)
{
    return lanes_shift(words, count) | lanes_shifted_out(below, count);
}
