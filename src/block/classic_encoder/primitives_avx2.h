/* The primitives of primitives_avx512.h for AVX2. Include patches.h instead. */

INLINE uint64_t top_bits(Vec v) { return (uint32_t)_mm256_movemask_epi8(v); }
INLINE uint64_t occupied(Patches v) { return _mm256_movemask_pd((__m256d)(v == 0)) ^ 15; }

INLINE Patches count_bits(Patches v)
{
    const Vec counts =
        (Vec)(Patches){0x0302020102010100, 0x0403030203020201, 0x0302020102010100, 0x0403030203020201};
    Vec low = _mm256_shuffle_epi8(counts, (Vec)v & splat8(15));
    return (Patches)_mm256_sad_epu8(add8(low, _mm256_shuffle_epi8(counts, (Vec)(v >> 4) & splat8(15))),
                                    zeros());
}

/* Stores one 64-bit word of `v`, with each piece shuffled by the 16 bytes of `order`. */
INLINE void store_picked(uint8_t *out, Vec v, int word, const void *order)
{
    __m128i piece = _mm_shuffle_epi8(word / 2 ? _mm256_extracti128_si256(v, 1) : _mm256_castsi256_si128(v),
                                     _mm_load_si128(order));
    if (word % 2)
        _mm_storeh_pi((__m64 *)out, (__m128)piece);
    else
        _mm_storeu_si64(out, piece);
}

INLINE Vec load_pieces(const uint8_t *const *strings, int offset)
{
    return _mm256_loadu2_m128i((const void *)(strings[16] + offset), (const void *)(strings[0] + offset));
}
