/* The primitives of fields_avx2.h for NEON. Include simd/fields.h instead. */

/* ---- Building vectors and taking them apart ---- */

INLINE Vec from_dwords(const int dwords[VECTOR_DWORDS])
{
    return (Vec)(VecI32){dwords[0], dwords[1], dwords[2], dwords[3]};
}

INLINE Vec from_pieces(const WordPiece pieces[VECTOR_PIECES]) { return (Vec)pieces[0]; }
INLINE void store_pieces(uint8_t *out, __attribute__((unused)) size_t pitch, Vec v) { store(out, v); }

INLINE Vec widen_half(Vec words, int half)
{
    return (Vec)(half ? vmovl_high_s16(S16(words)) : vmovl_s16(vget_low_s16(S16(words))));
}

INLINE Vec load_signed_bytes(const uint8_t *p, int size)
{
    if (size == 2) return (Vec)vmovl_s8((int8x8_t)load_half(p));
    return widen_half((Vec)vmovl_s8((int8x8_t)load_quarter(p)), 0);
}

INLINE Vec widen_alternate(Vec words, int odd)
{
    return shift_lanes_right(odd ? words : shift_lanes_left(words, 16, 4), 16, 4);
}

INLINE Vec alternate_lanes(Vec a, Vec b, int size, int odd)
{
    return odd ? UNSIGNED_LANES(vuzp2q, size, a, b) : UNSIGNED_LANES(vuzp1q, size, a, b);
}

INLINE Vec join_halves(Vec even, Vec odd, int high)
{
    return (Vec)(high ? vtrn2q_u16(U16(even), U16(odd)) : vtrn1q_u16(U16(even), U16(odd)));
}

INLINE Vec halves_to_bytes(Vec x)
{
    return pick_bytes(&x, 1, byte_positions() % 4 * 2 + (byte_positions() & 8));
}
INLINE Vec dwords_to_bytes(const Vec v[4])
{
    return alternate_lanes(truncate32_to_16(v[0], v[1]), truncate32_to_16(v[2], v[3]), 1, 0);
}

INLINE void unzip4(Vec v[4])
{
    unrolled_for (int round = 0; round < 2; round++) {
        const Vec in[4] = {v[0], v[1], v[2], v[3]};
        unrolled_for (int i = 0; i < 4; i++)
            v[i] = alternate_lanes(in[i % 2 * 2], in[i % 2 * 2 + 1], 1, i / 2);
    }
}

INLINE Vec following_bytes(Vec v) { return (Vec)vextq_u8(U8(v), U8(zeros()), 1); }

/* ---- Arithmetic ---- */

INLINE bool any_common_bit(Vec a, Vec b) { return any_bit(a & b); }

INLINE Vec keep_lanes_if(Vec condition, Vec x, int size)
{
    return UNSIGNED_LANES(vtstq, size, condition, condition) & x;
}

INLINE Vec negate_if_odd(Vec x, Vec bits, int size)
{
    Vec negative = UNSIGNED_LANES(vtstq, size, bits, splat(1, size));
    return UNSIGNED_LANES(vsubq, size, x ^ negative, negative);
}

INLINE Vec halve_upward(Vec x, int size) { return UNSIGNED_LANES(vrhaddq, size, x, zeros()); }
INLINE Vec pair_sums32(Vec x) { return (Vec)vpaddlq_u32(U32(x)); }

INLINE Vec byte_lengths(Vec x) { return sub8(splat8(8), (Vec)vclzq_u8(U8(x))); }

INLINE Vec word_lengths(Vec a, Vec b)
{
    Vec leading = alternate_lanes((Vec)vclzq_u16(U16(a) | 1), (Vec)vclzq_u16(U16(b) | 1), 1, 0);
    return sub8(zeros(), leading) & splat8(15);
}

/* ---- Shifts ---- */

INLINE int left_count(int bits) { return bits; }
INLINE Vec two_to_the(Vec count) { return lanes_shift(splat16(1), count); }
INLINE Vec left_counts(Vec bits) { return bits; }

INLINE int right_count(int bits) { return -bits; }
INLINE Vec shift_small_words_right(Vec words, Vec count) { return lanes_shift(words, count); }
INLINE Vec shift_words_right_some(Vec words, Vec count) { return lanes_shift(words, count); }

INLINE Vec shift_dwords_left(Vec x, Vec counts) { return (Vec)vshlq_u32(U32(x), S32(counts)); }
INLINE Vec shift_dwords_right(Vec x, Vec counts) { return shift_dwords_left(x, rightward(counts)); }
INLINE Vec dword_counts(Vec words, int odd) { return odd ? (Vec)((VecU32)words >> 16) : words; }

/* ---- Fields ---- */

INLINE Vec dwords_at(const uint8_t *in, uint64_t starts)
{
    const Vec four = splat32((int)starts), low = load(in), high = load(in + 1);
    const VecU8 at = (VecU8)pick_bytes(&four, 1, byte_positions() / 4),
                bytes = (at >> 3) + byte_positions() % 4;
    const Vec to_next_byte = (Vec)(8 - (at & 7));
    return shift_dwords_left(pick_bytes(&low, 1, bytes), sub8(to_next_byte, splat8(8))) |
           shift_dwords_left(pick_bytes(&high, 1, bytes), to_next_byte);
}

INLINE Vec split_dwords(Vec bits, Vec counts)
{
    return join_halves(bits, shift_dwords_right(bits, counts), 0);
}
INLINE Vec split_words(Vec bits, Vec counts)
{
    return (Vec)vtrn1q_u8(U8(bits), U8(lanes_shift(bits, rightward(counts))));
}

INLINE Vec join8(Vec x, Vec n) { return (x & splat16(0xFF)) | lanes_shift(shift_words_right(x, 8), n); }
INLINE Vec join16(Vec x, Vec n)
{
    return (x & splat32(0xFFFF)) | shift_dwords_left((Vec)((VecU32)x >> 16), n);
}
INLINE Vec join32(Vec x, Vec n)
{
    return (x & splat64(0xFFFFFFFF)) | shift_qwords_left((Vec)((VecU64)x >> 32), n);
}
INLINE Vec join_whole_bytes(Vec x, Vec n) { return join8(x, n); }
