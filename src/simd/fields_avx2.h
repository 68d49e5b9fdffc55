/* Fields of bits, with AVX2. Include simd/fields.h instead. A `size` is 1, 2 or 4. */

/* ---- Building vectors and taking them apart ---- */

INLINE Vec from_dwords(const int dwords[VECTOR_DWORDS])
{
    Vec v[8];
    unrolled_for (int i = 0; i < 8; i++) v[i] = splat32(dwords[i]);
    Vec low =
        _mm256_blend_epi32(_mm256_blend_epi32(v[0], v[1], 0x02), _mm256_blend_epi32(v[2], v[3], 0x08), 0x0C);
    Vec high =
        _mm256_blend_epi32(_mm256_blend_epi32(v[4], v[5], 0x20), _mm256_blend_epi32(v[6], v[7], 0x80), 0xC0);
    return _mm256_blend_epi32(low, high, 0xF0);
}

INLINE Vec from_pieces(const WordPiece pieces[VECTOR_PIECES])
{
    return _mm256_set_m128i((__m128i)pieces[1], (__m128i)pieces[0]);
}

INLINE void store_pieces(uint8_t *out, size_t pitch, Vec v)
{
    _mm256_storeu2_m128i((void *)(out + pitch), (void *)out, v);
}

/* Widens them to lanes of 2 or 4 bytes. */
INLINE Vec load_signed_bytes(const uint8_t *p, int size)
{
    return size == 2 ? _mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)p))
                     : _mm256_cvtepi8_epi32(_mm_loadu_si64(p));
}

/* These two give signed words as dwords: the first or the second half of them, and the even or the odd ones.
 */
INLINE Vec widen_half(Vec words, int half)
{
    return _mm256_cvtepi16_epi32(half ? _mm256_extracti128_si256(words, 1) : _mm256_castsi256_si128(words));
}
INLINE Vec widen_alternate(Vec words, int odd)
{
    return odd ? _mm256_srai_epi32(words, 16) : _mm256_madd_epi16(words, constant32(1));
}

/* The even or the odd lanes of both vectors, in the order of a pack. */
INLINE Vec alternate_lanes(Vec a, Vec b, int size, int odd)
{
    if (size == 1)
        return odd ? _mm256_packus_epi16(shift_words_right(a, 8), shift_words_right(b, 8))
                   : _mm256_packus_epi16(a & constant16(255), b & constant16(255));
    if (size == 2) return pack(widen_alternate(a, odd), widen_alternate(b, odd), 4);
    return (Vec)(odd ? _mm256_shuffle_ps((VecF32)a, (VecF32)b, 0xDD)
                     : _mm256_shuffle_ps((VecF32)a, (VecF32)b, 0x88));
}

/* The low or the high word of each dword, from `even` and `odd` in turn. */
INLINE Vec join_halves(Vec even, Vec odd, int high)
{
    return high ? _mm256_blend_epi16(_mm256_srli_epi32(even, 16), odd, 0xAA)
                : _mm256_blend_epi16(even, _mm256_slli_epi32(odd, 16), 0xAA);
}

INLINE Vec in_dword_order(Vec packed_twice)
{
    return _mm256_permutevar8x32_epi32(packed_twice, (Vec)(VecI32){0, 4, 1, 5, 2, 6, 3, 7});
}

/* Both take values that fit a byte. The first has the words of each half of `x` at the start of that half. */
INLINE Vec halves_to_bytes(Vec x) { return _mm256_packus_epi16(x, x); }
INLINE Vec dwords_to_bytes(const Vec v[4])
{
    return in_dword_order(
        _mm256_packus_epi16(_mm256_packus_epi32(v[0], v[1]), _mm256_packus_epi32(v[2], v[3])));
}

/* Leaves in vector n every fourth byte of them all, from byte n on. */
INLINE void unzip4(Vec v[4])
{
    VecU8 n = nibble_numbers();
    Vec pairs[4];
    unrolled_for (int i = 0; i < 4; i++) v[i] = _mm256_shuffle_epi8(v[i], (Vec)(n / 4 + n % 4 * 4));
    unrolled_for (int i = 0; i < 4; i++) pairs[i] = lanes_interleave(v[i & 2], v[i | 1], 4, i % 2);
    unrolled_for (int i = 0; i < 4; i++)
        v[i] = in_dword_order(lanes_interleave(pairs[i / 2], pairs[2 + i / 2], 8, i % 2));
}

/* All bytes but the first, and then a zero. */
INLINE Vec following_bytes(Vec v) { return _mm256_alignr_epi8(_mm256_permute2x128_si256(v, v, 0x81), v, 1); }

/* ---- Arithmetic ---- */

INLINE bool any_common_bit(Vec a, Vec b) { return !_mm256_testz_si256(a, b); }

/* x, 0 or -x. */
INLINE Vec times_sign(Vec x, Vec sign, int size)
{
    return size == 1   ? _mm256_sign_epi8(x, sign)
           : size == 2 ? _mm256_sign_epi16(x, sign)
                       : _mm256_sign_epi32(x, sign);
}

/* keep_if for any size. */
INLINE Vec keep_lanes_if(Vec condition, Vec x, int size) { return times_sign(x, condition, size); }

INLINE Vec negate_if_odd(Vec x, Vec bits, int size)
{
    return times_sign(x, shift_lanes_left(bits, 8 * size - 1, MAX(size, 2)) | constant(1, size), size);
}

/* (x + 1) >> 1, unsigned. */
INLINE Vec halve_upward(Vec x, int size)
{
    if (size == 4) return _mm256_srli_epi32(add32(x, constant32(1)), 1);
    return size == 1 ? _mm256_avg_epu8(x, zeros()) : _mm256_avg_epu16(x, zeros());
}

/* For dwords that fit a byte. */
INLINE Vec pair_sums32(Vec x) { return sum_bytes(x); }

INLINE Vec byte_lengths(Vec x)
{
    VecU8 n = nibble_numbers();
    return max8(lookup_nibble(bit_lengths(n), x),
                lookup_nibble(bit_lengths(n * 16), shift_words_right(x, 4) & constant8(15)));
}

/* The bit lengths of the words of a and then of b, as bytes; but 1 for 0, and 0 for a negative word. */
INLINE Vec word_lengths(Vec a, Vec b)
{
    Vec high = _mm256_packus_epi16(_mm256_srai_epi16(a, 8), _mm256_srai_epi16(b, 8));
    Vec low = _mm256_packus_epi16(a | constant16(1), b | constant16(1));
    Vec top = high | (low & where_equal(high, zeros()));
    return packed_in_order(add_if(high, byte_lengths(top), 8));
}

/* ---- Shifts of words, whose counts are held in the form that suits the instruction set ---- */

/* For lanes_shift and its kin. */
INLINE int left_count(int bits) { return 1 << bits; }
INLINE Vec two_to_the(Vec count) { return count; }
/* From words below 8. */
INLINE Vec left_counts(Vec bits)
{
    return lookup_nibble((VecU8)constant64(0x8040201008040201), bits | constant16(0x8000));
}

/* The first shift takes words below 2^15, and the second counts above 0. */
INLINE int right_count(int bits) { return 0x8000 >> bits; }
INLINE Vec shift_small_words_right(Vec words, Vec count)
{
    return _mm256_mulhi_epu16(add16(words, words), count);
}
INLINE Vec shift_words_right_some(Vec words, Vec count)
{
    return _mm256_mulhi_epu16(words, add16(count, count));
}

/* ---- Shifts of dwords, by up to 32 bits ---- */

INLINE Vec shift_dwords_left(Vec x, Vec counts) { return _mm256_sllv_epi32(x, counts); }
INLINE Vec shift_dwords_right(Vec x, Vec counts) { return _mm256_srlv_epi32(x, counts); }

/* The even or the odd words, as such counts. */
INLINE Vec dword_counts(Vec words, int odd)
{
    return odd ? _mm256_srli_epi32(words, 16) : _mm256_blend_epi16(words, zeros(), 0xAA);
}

/* ---- Fields ---- */

/* Each dword gets the 32 bits of `in` that start where its byte of `starts` says, which is within its own
 * place in a vector, or seven bits after it. Reads up to four bytes more than a vector. */
INLINE Vec dwords_at(const uint8_t *in, uint64_t starts)
{
    Vec at = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)starts));
    Vec dword = _mm256_srli_epi32(at, 5), shift = at & constant32(31);
    return _mm256_srlv_epi32(_mm256_permutevar8x32_epi32(load(in), dword), shift) |
           _mm256_sllv_epi32(_mm256_permutevar8x32_epi32(load(in + 4), dword), sub32(constant32(32), shift));
}

/* In each dword, moves the bits after as many as the low word of `counts` says to the high word. */
INLINE Vec split_dwords(Vec bits, Vec counts)
{
    return _mm256_blend_epi16(bits, _mm256_sllv_epi32(bits, excess16(constant32(16), counts)), 0xAA);
}

/* The same for words and bytes, with counts below 8. */
INLINE Vec split_words(Vec bits, Vec counts)
{
    const Vec low_bytes = constant16(0xFF);
    Vec half_factors = lookup_nibble((VecU8)splat64(0x0102040810204080), counts) & low_bytes;
    return (bits & low_bytes) | (_mm256_mullo_epi16(add16(bits, bits), half_factors) & ~low_bytes);
}

/* Each puts the upper half of a lane right after the first n bits of its lower half. Bits above a field's
 * length must be 0. join8 takes fields of under eight bits. */
INLINE Vec join8(Vec x, Vec n)
{
    return dot_bytes(lookup_nibble((VecU8)constant64(0x8040201008040201), shift_words_left(n, 8)), x);
}
INLINE Vec join16(Vec x, Vec n)
{
    return (x & constant32(0xFFFF)) | _mm256_sllv_epi32(_mm256_srli_epi32(x, 16), n & constant32(0xFFFF));
}
INLINE Vec join32(Vec x, Vec n)
{
    Vec gap = excess16(constant64(32), n);
    return _mm256_srlv_epi64(_mm256_sllv_epi32(x, gap), gap);
}

/* join8 for fields of up to eight bits: low + high * 2^n is low + high + high * (2^n - 1). */
INLINE Vec join_whole_bytes(Vec x, Vec n)
{
    Vec raised = _mm256_mullo_epi16(shift_words_right(x, 8), field_masks(n, 0) & constant16(255));
    return add16(pair_sums8(x), raised);
}
