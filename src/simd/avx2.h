/* The primitives of portable.h for AVX2. */
#ifndef JK_SIMD_AVX2_H
#define JK_SIMD_AVX2_H

#include <immintrin.h>

/* Index vectors are computed from this, at compile time. */
INLINE VecU8 byte_positions(void)
{
    return (VecU8)((VecU64){0, 8, 16, 24} * 0x0101010101010101 + 0x0706050403020100);
}

INLINE Vec slide(Vec a, Vec b, int size)
{
    a = _mm256_permute2x128_si256(a, b, 0x21);
    return size == 2 ? _mm256_alignr_epi8(b, a, 14) : _mm256_alignr_epi8(b, a, 12);
}

INLINE void zip(Vec a, Vec b, int size, Vec out[2])
{
    Vec low, high;
    if (size == 1)
        low = _mm256_unpacklo_epi8(a, b), high = _mm256_unpackhi_epi8(a, b);
    else if (size == 2)
        low = _mm256_unpacklo_epi16(a, b), high = _mm256_unpackhi_epi16(a, b);
    else
        low = _mm256_unpacklo_epi32(a, b), high = _mm256_unpackhi_epi32(a, b);
    out[0] = _mm256_permute2x128_si256(low, high, 0x20);
    out[1] = _mm256_permute2x128_si256(low, high, 0x31);
}

INLINE void zip3(const Vec in[3], int size, Vec out[3])
{
    const uint8_t n = (uint8_t)size;
    const VecU8 positions = byte_positions() % 16;
    Vec within_halves[3];
    unrolled_for (int i = 0; i < 3; i++) {
        VecU8 at = positions + (uint8_t)(16 * i), source = at / n % 3, from = at / n / 3 * n + at % n;
        within_halves[i] = zeros();
        unrolled_for (uint8_t c = 0; c < 3; c++)
            within_halves[i] |= _mm256_shuffle_epi8(in[c], (Vec)(from | (VecU8)(source != c)));
    }
    out[0] = _mm256_permute2x128_si256(within_halves[0], within_halves[1], 0x20);
    out[1] = _mm256_blend_epi32(within_halves[2], within_halves[0], 0xF0);
    out[2] = _mm256_permute2x128_si256(within_halves[1], within_halves[2], 0x31);
}

INLINE Vec clamp_lanes(Vec x, Vec low, Vec high, int size)
{
    if (size == 1) return _mm256_min_epi8(_mm256_max_epi8(x, low), high);
    if (size == 2) return _mm256_min_epi16(_mm256_max_epi16(x, low), high);
    return _mm256_min_epi32(_mm256_max_epi32(x, low), high);
}

INLINE Vec add16_saturated(Vec a, Vec b) { return _mm256_adds_epi16(a, b); }
INLINE Vec rounded_quarter16(Vec x) { return _mm256_mulhrs_epi16(x, splat16(1 << 13)); }

INLINE Vec narrow(Vec a, Vec b, int size)
{
    return _mm256_permute4x64_epi64(size == 2 ? _mm256_packs_epi16(a, b) : _mm256_packs_epi32(a, b), 0xD8);
}

INLINE Vec narrow32_to_8(const Vec v[4])
{
    Vec packed = _mm256_packs_epi16(_mm256_packs_epi32(v[0], v[1]), _mm256_packs_epi32(v[2], v[3]));
    return _mm256_permutevar8x32_epi32(packed, (Vec)(VecI32){0, 4, 1, 5, 2, 6, 3, 7});
}

INLINE Vec load_widened(const void *p) { return _mm256_cvtepi16_epi32(_mm_loadu_si128(p)); }

/* Masked stores are slow on AMD, and have no form for bytes. */
INLINE void store_first(void *p, Vec v, size_t bytes)
{
    uint8_t *to = p;
    __m128i rest = _mm256_castsi256_si128(v);
    if (bytes & 16) _mm_storeu_si128(p, rest), to += 16, rest = _mm256_extracti128_si256(v, 1);
    if (bytes & 8) _mm_storeu_si64(to, rest), to += 8, rest = _mm_srli_si128(rest, 8);
    store_first_of_word(to, (uint64_t)_mm_cvtsi128_si64(rest), bytes);
}

INLINE VecF32 fused(VecF32 a, VecF32 b, VecF32 c) { return _mm256_fmadd_ps(a, b, c); }
INLINE Vec round_to_int(VecF32 x) { return _mm256_cvtps_epi32(_mm256_min_ps(x, splat_float(0x1p30f))); }

INLINE Vec load_halves(const void *low, const void *high) { return _mm256_loadu2_m128i(high, low); }

INLINE void load_unzipped(const uint8_t *p, int size, Vec out[2])
{
    Vec a = load_halves(p, p + 32), b = load_halves(p + 16, p + 48);
    if (size == 2) {
        const Vec apart = {0x0D0C090805040100, 0x0F0E0B0A07060302, 0x0D0C090805040100, 0x0F0E0B0A07060302};
        a = _mm256_shuffle_epi8(a, apart), b = _mm256_shuffle_epi8(b, apart);
        out[0] = _mm256_unpacklo_epi64(a, b), out[1] = _mm256_unpackhi_epi64(a, b);
    } else {
        out[0] = (Vec)_mm256_shuffle_ps((VecF32)a, (VecF32)b, 0x88);
        out[1] = (Vec)_mm256_shuffle_ps((VecF32)a, (VecF32)b, 0xDD);
    }
}

/* The low bytes of lane i come from p + i * stride, as do the next ones but `repeat` bytes earlier. */
INLINE Vec pick_spaced(const uint8_t *p, int stride, int width, int size, int repeat)
{
    const int half = 16 / size * stride, span = half - stride + width - repeat;
    const VecU8 positions = byte_positions() % 16, byte = positions % (uint8_t)size,
                unused = (VecU8)(byte >= (uint8_t)width),
                from = positions / (uint8_t)size * (uint8_t)stride + byte - byte / 2 * (uint8_t)repeat;
    if (span < 16) { /* the upper half's load ends with its last byte */
        const int n = half + span < 16 ? 8 : 16;
        const uint8_t *upper = p + half + span - n;
        const Vec v = n == 16 ? load_halves(p, upper)
                              : _mm256_blend_epi32(splat64(load_le64(p)), splat64(load_le64(upper)), 0xF0);
        return _mm256_shuffle_epi8(
            v, (Vec)((from + ((VecU8)(Vec){0, 0, -1, -1} & (uint8_t)(n - span))) | unused));
    }
    Vec v = zeros();
    unrolled_for (int part = 0; part < 4; part++) {
        const int at = MIN(16 * part, span - 16);
        const VecU8 index = (from - (uint8_t)at) | unused | (VecU8)(from / 16 != (uint8_t)part);
        if (16 * part < span) v |= _mm256_shuffle_epi8(load_halves(p + at, p + half + at), (Vec)index);
    }
    return v;
}

INLINE Vec load_spaced(const uint8_t *p, int stride, int width, int size)
{
    if (stride != width) return pick_spaced(p, stride, width, size, 0);
    if (width == size) return load(p);
    if (size == 4 && width == 1) return _mm256_cvtepu8_epi32(_mm_loadu_si64(p));
    __m128i half = _mm_loadu_si128((const void *)p);
    return size == 2 ? _mm256_cvtepu8_epi16(half) : _mm256_cvtepu16_epi32(half);
}

INLINE Vec load_spaced_abbc(const uint8_t *p, int stride) { return pick_spaced(p, stride, 4, 4, 1); }
INLINE Vec dot_bytes(Vec x, Vec weights) { return _mm256_maddubs_epi16(x, weights); }
INLINE Vec dot_words(Vec x, Vec weights) { return _mm256_madd_epi16(x, weights); }
INLINE Vec truncate_to_int(VecF32 x) { return _mm256_cvttps_epi32(x); }
INLINE VecF32 fraction_of(VecF32 x) { return x - _mm256_round_ps(x, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC); }

INLINE Vec truncate32_to_16(Vec a, Vec b) { return narrow(a, b, 4); }
INLINE void store_narrowed(void *p, Vec v) { _mm_storeu_si128(p, _mm256_castsi256_si128(narrow(v, v, 4))); }

INLINE Vec absolute_lanes(Vec x, int size) { return size == 2 ? _mm256_abs_epi16(x) : _mm256_abs_epi32(x); }
INLINE Vec count_bytes_above(Vec counts, Vec x, Vec limit)
{
    return sub8(counts, _mm256_cmpgt_epi8(x, limit));
}
INLINE Vec sum_bytes(Vec x) { return _mm256_sad_epu8(x, zeros()); }

#endif
