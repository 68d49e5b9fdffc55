/* The primitives of portable.h for AVX-512. */
#ifndef JK_SIMD_AVX512_H
#define JK_SIMD_AVX512_H

#include <immintrin.h>

/* Index vectors are computed from this, at compile time. */
INLINE VecU8 byte_positions(void)
{
    return (VecU8)((VecU64){0, 8, 16, 24, 32, 40, 48, 56} * 0x0101010101010101 + 0x0706050403020100);
}

INLINE Vec slide(Vec a, Vec b, int size)
{
    if (size == 4) return _mm512_alignr_epi32(b, a, 15);
    return _mm512_permutex2var_epi8(a, (Vec)(byte_positions() + 62), b);
}

INLINE void zip(Vec a, Vec b, int size, Vec out[2])
{
    const uint8_t n = (uint8_t)size;
    VecU8 lane = byte_positions() / n, from = lane / 2 * n + lane % 2 * 64 + byte_positions() % n;
    out[0] = _mm512_permutex2var_epi8(a, (Vec)from, b);
    out[1] = _mm512_permutex2var_epi8(a, (Vec)(from + 32), b);
}

INLINE void zip3(const Vec in[3], int size, Vec out[3])
{
    const uint8_t n = (uint8_t)size;
    UNROLL for (int i = 0; i < 3; i++)
    {
        VecU8 at = byte_positions() + (uint8_t)(64 * i), source = at / n % 3, from = at / n / 3 * n + at % n;
        Vec two = _mm512_permutex2var_epi8(in[0], (Vec)(from + source % 2 * 64), in[1]);
        VecU8 third = (VecU8)(source == 2);
        out[i] =
            _mm512_permutex2var_epi8(two, (Vec)((third & (from + 64)) | (~third & byte_positions())), in[2]);
    }
}

INLINE Vec clamp_lanes(Vec x, Vec low, Vec high, int size)
{
    if (size == 1) return _mm512_min_epi8(_mm512_max_epi8(x, low), high);
    if (size == 2) return _mm512_min_epi16(_mm512_max_epi16(x, low), high);
    return _mm512_min_epi32(_mm512_max_epi32(x, low), high);
}

INLINE Vec add16_saturated(Vec a, Vec b) { return _mm512_adds_epi16(a, b); }
INLINE Vec rounded_quarter16(Vec x) { return _mm512_mulhrs_epi16(x, splat16(1 << 13)); }

INLINE Vec narrow(Vec a, Vec b, int size)
{
    Vec packed = size == 2 ? _mm512_packs_epi16(a, b) : _mm512_packs_epi32(a, b);
    return _mm512_permutexvar_epi64((Vec){0, 2, 4, 6, 1, 3, 5, 7}, packed);
}

INLINE Vec narrow32_to_8(const Vec v[4])
{
    Vec packed = _mm512_packs_epi16(_mm512_packs_epi32(v[0], v[1]), _mm512_packs_epi32(v[2], v[3]));
    return _mm512_permutexvar_epi32((Vec)(VecI32){0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15},
                                    packed);
}

INLINE Vec load_widened(const void *p) { return _mm512_cvtepi16_epi32(_mm256_loadu_si256(p)); }

INLINE void store_first(void *p, Vec v, size_t bytes)
{
    _mm512_mask_storeu_epi8(p, _bzhi_u64(~0ull, (unsigned)bytes), v);
}

INLINE VecF32 fused(VecF32 a, VecF32 b, VecF32 c) { return _mm512_fmadd_ps(a, b, c); }
INLINE Vec round_to_int(VecF32 x) { return _mm512_cvtps_epi32(_mm512_min_ps(x, splat_float(0x1p30f))); }

#endif
