/* The primitives of portable.h that compilers cannot turn into good code for baseline x86-64. */
#ifndef JK_SIMD_SSE2_H
#define JK_SIMD_SSE2_H

#include <emmintrin.h>

#ifdef __FMA__

INLINE VecF32 fused(VecF32 a, VecF32 b, VecF32 c) { return fused_by_lane(a, b, c); }

#else

static NOINLINE __attribute__((cold, unused)) VecF32 fused_slowly(VecF32 a, VecF32 b, VecF32 c)
{
    return fused_by_lane(a, b, c);
}

INLINE __m128d upper_doubles(VecF32 x) { return _mm_cvtps_pd((VecF32)_mm_shuffle_epi32((Vec)x, 0xEE)); }

/* In doubles the product is exact, and rounding the sum twice can go wrong only if it lands halfway between
 * two floats. Subnormals, whose halfway points lie elsewhere, are flushed to zero in the kernels' float mode.
 */
INLINE VecF32 fused(VecF32 a, VecF32 b, VecF32 c)
{
    enum { DROPPED_BITS = (1 << 29) - 1, HALFWAY = 1 << 28 };
    const __m128d lower = _mm_cvtps_pd(a) * _mm_cvtps_pd(b) + _mm_cvtps_pd(c),
                  upper = upper_doubles(a) * upper_doubles(b) + upper_doubles(c);
    const VecI32 low_words = (VecI32)even_lanes((Vec)lower, (Vec)upper, 4);
    if (UNLIKELY(_mm_movemask_ps((VecF32)((low_words & DROPPED_BITS) == HALFWAY))))
        return fused_slowly(a, b, c);
    return _mm_movelh_ps(_mm_cvtpd_ps(lower), _mm_cvtpd_ps(upper));
}

#endif

INLINE Vec add16_saturated(Vec a, Vec b) { return _mm_adds_epi16(a, b); }
INLINE Vec narrow(Vec a, Vec b, int size)
{
    return size == 2 ? _mm_packs_epi16(a, b) : _mm_packs_epi32(a, b);
}
INLINE Vec round_to_int(VecF32 x) { return _mm_cvtps_epi32(_mm_min_ps(x, splat_float(0x1p30f))); }

#endif
