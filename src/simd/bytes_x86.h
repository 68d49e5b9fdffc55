/* What AVX2 and AVX-512 say alike, given X86 for the prefix of their intrinsics. Include simd/bytes.h
 * instead. */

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

/* Unsigned. An excess is a difference that stops at 0. */
INLINE Vec max8(Vec a, Vec b) { return X86(max_epu8)(a, b); }
INLINE Vec min8(Vec a, Vec b) { return X86(min_epu8)(a, b); }
INLINE Vec excess8(Vec a, Vec b) { return X86(subs_epu8)(a, b); }
INLINE Vec excess16(Vec a, Vec b) { return X86(subs_epu16)(a, b); }

INLINE Vec absolute8(Vec x) { return X86(abs_epi8)(x); }
/* Sizes 2 and 4, like the next. */
INLINE Vec max_signed(Vec a, Vec b, int size)
{
    return size == 2 ? X86(max_epi16)(a, b) : X86(max_epi32)(a, b);
}
/* narrow, within each piece. */
INLINE Vec pack(Vec a, Vec b, int size)
{
    return size == 2 ? X86(packs_epi16)(a, b) : X86(packs_epi32)(a, b);
}

/* Add the lanes of each pair, into a lane twice as wide. Words must be under 2^15. */
INLINE Vec pair_sums8(Vec x) { return X86(maddubs_epi16)(x, constant8(1)); }
INLINE Vec pair_sums16(Vec x) { return X86(madd_epi16)(x, constant16(1)); }

/* By up to 64 bits. */
INLINE Vec shift_qwords_left(Vec x, Vec counts) { return X86(sllv_epi64)(x, counts); }
INLINE Vec shift_qwords_right(Vec x, Vec counts) { return X86(srlv_epi64)(x, counts); }

/* Flags are a word with a bit for each byte of a vector, this far apart. */
enum { FLAG_BITS = 1 };
/* Closes the gaps between them. */
INLINE uint64_t packed_flags(uint64_t flags) { return flags; }
