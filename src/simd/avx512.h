/* The primitives of portable.h for AVX-512. */
#ifndef JK_SIMD_AVX512_H
#define JK_SIMD_AVX512_H

#include <immintrin.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

/* Every masked access passes its mask, of the first bytes at `p`, through this. GCC's AddressSanitizer does
 * not see such accesses, so a forbidden byte is read plainly for it. Clang's sees them. */
INLINE uint64_t checked_mask(uint64_t mask, __attribute__((unused)) const void *p)
{
#ifdef __SANITIZE_ADDRESS__
    const volatile uint8_t *forbidden = __asan_region_is_poisoned((void *)p, (size_t)bit_length(mask));
    if (forbidden) (void)*forbidden;
#endif
    return mask;
}

INLINE Vec load_masked(uint64_t mask, const void *p)
{
    return _mm512_maskz_loadu_epi8(checked_mask(mask, p), p);
}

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
    unrolled_for (int i = 0; i < 3; i++) {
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
    _mm512_mask_storeu_epi8(p, checked_mask(_bzhi_u64(~0ull, (unsigned)bytes), p), v);
}

INLINE VecF32 fused(VecF32 a, VecF32 b, VecF32 c) { return _mm512_fmadd_ps(a, b, c); }
INLINE Vec round_to_int(VecF32 x) { return _mm512_cvtps_epi32(_mm512_min_ps(x, splat_float(0x1p30f))); }

INLINE void load_unzipped(const uint8_t *p, int size, Vec out[2])
{
    const uint8_t n = (uint8_t)size;
    const VecU8 from = byte_positions() / n * n + byte_positions();
    Vec a = load(p), b = load(p + VECTOR_BYTES);
    out[0] = _mm512_permutex2var_epi8(a, (Vec)from, b);
    out[1] = _mm512_permutex2var_epi8(a, (Vec)(from + n), b);
}

/* The bytes at `from` in a span of at most two vectors, where `used`. */
INLINE Vec pick_in_span(const uint8_t *p, int span, VecU8 from, uint64_t used)
{
    if (span <= 64)
        return _mm512_maskz_permutexvar_epi8(used, (Vec)from, load_masked(~0ull >> (64 - span), p));
    from += (VecU8)(from >= 64) & (uint8_t)(128 - span);
    return _mm512_maskz_permutex2var_epi8(used, load(p), (Vec)from, load(p + span - 64));
}

/* The low bytes of lane i come from p + i * stride, as do the next ones but `repeat` bytes earlier. */
INLINE Vec pick_spaced(const uint8_t *p, int stride, int width, int size, int repeat)
{
    const int half = 32 / size * stride, span = 2 * half - stride + width - repeat;
    const uint64_t used = ~0ull / ((1u << size) - 1) * ((1u << width) - 1);
    const VecU8 byte = byte_positions() % (uint8_t)size,
                from = byte_positions() / (uint8_t)size * (uint8_t)stride + byte - byte / 2 * (uint8_t)repeat;
    if (span <= 128) return pick_in_span(p, span, from, used);
    return pick_in_span(p, span - half, from, used >> 32) |
           pick_in_span(p + half, span - half, from - (uint8_t)half, used << 32);
}

INLINE Vec load_spaced(const uint8_t *p, int stride, int width, int size)
{
    if (stride != width) return pick_spaced(p, stride, width, size, 0);
    if (width == size) return load(p);
    if (size == 4 && width == 1) return _mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)p));
    __m256i half = _mm256_loadu_si256((const void *)p);
    return size == 2 ? _mm512_cvtepu8_epi16(half) : _mm512_cvtepu16_epi32(half);
}

INLINE Vec load_spaced_abbc(const uint8_t *p, int stride) { return pick_spaced(p, stride, 4, 4, 1); }
INLINE Vec dot_bytes(Vec x, Vec weights) { return _mm512_maddubs_epi16(x, weights); }
INLINE Vec dot_words(Vec x, Vec weights) { return _mm512_madd_epi16(x, weights); }
INLINE Vec truncate_to_int(VecF32 x) { return _mm512_cvttps_epi32(x); }
INLINE VecF32 fraction_of(VecF32 x) { return _mm512_reduce_ps(x, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC); }

INLINE Vec truncate32_to_16(Vec a, Vec b)
{
    return _mm512_permutex2var_epi8(a, (Vec)(byte_positions() / 2 * 2 + byte_positions()), b);
}

INLINE void store_narrowed(void *p, Vec v) { _mm256_storeu_si256(p, _mm512_cvtepi32_epi16(v)); }

INLINE Vec absolute_lanes(Vec x, int size) { return size == 2 ? _mm512_abs_epi16(x) : _mm512_abs_epi32(x); }

INLINE Vec count_bytes_above(Vec counts, Vec x, Vec limit)
{
    return _mm512_mask_add_epi8(counts, _mm512_cmpgt_epi8_mask(x, limit), counts, splat8(1));
}

INLINE Vec sum_bytes(Vec x) { return _mm512_sad_epu8(x, zeros()); }

#endif
