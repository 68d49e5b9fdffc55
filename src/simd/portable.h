/* The primitives in plain C, for any machine. A `size` is the bytes in a lane, and always a constant. */
#ifndef JK_SIMD_PORTABLE_H
#define JK_SIMD_PORTABLE_H

#include <math.h>

#ifdef __clang__
#define PICK_LANES(type, a, b, ...) (Vec) __builtin_shufflevector((type)(a), (type)(b), __VA_ARGS__)
#else
#define PICK_LANES(type, a, b, ...) (Vec) __builtin_shuffle((type)(a), (type)(b), (type){__VA_ARGS__})
#endif

/* The last lane of a, then all but the last of b. Sizes 2 and 4. */
INLINE Vec slide(Vec a, Vec b, int size)
{
    if (size == 2)
        return PICK_LANES(VecI16, a, zeros(), 7, 8, 8, 8, 8, 8, 8, 8) |
               PICK_LANES(VecI16, zeros(), b, 7, 8, 9, 10, 11, 12, 13, 14);
    return PICK_LANES(VecI32, a, b, 3, 4, 5, 6);
}

/* The lanes of a and b in turn. */
INLINE void zip(Vec a, Vec b, int size, Vec out[2])
{
    if (size == 1) {
        out[0] = PICK_LANES(VecI8, a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        out[1] = PICK_LANES(VecI8, a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    } else if (size == 2) {
        out[0] = PICK_LANES(VecI16, a, b, 0, 8, 1, 9, 2, 10, 3, 11);
        out[1] = PICK_LANES(VecI16, a, b, 4, 12, 5, 13, 6, 14, 7, 15);
    } else {
        out[0] = PICK_LANES(VecI32, a, b, 0, 4, 1, 5);
        out[1] = PICK_LANES(VecI32, a, b, 2, 6, 3, 7);
    }
}

/* Those of a, then those of b. */
INLINE Vec even_lanes(Vec a, Vec b, int size)
{
    if (size == 4) return PICK_LANES(VecI32, a, b, 0, 2, 4, 6);
    if (size == 2) return PICK_LANES(VecI16, a, b, 0, 2, 4, 6, 8, 10, 12, 14);
    return PICK_LANES(VecI8, a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
}

/* The lanes of three vectors in turn. Sizes 1, 2 and 4. With n lanes in each, that triples every position
 * modulo 3n - 1, which is to divide it by n; putting the even lanes before the odd ones divides it by two. */
INLINE void zip3(const Vec in[3], int size, Vec out[3])
{
    Vec a = in[0], b = in[1], c = in[2];
    const int rounds = size == 1 ? 4 : size == 2 ? 3 : 2;
    unrolled_for (int i = 0; i < rounds; i++) {
        out[0] = even_lanes(a, b, size);
        out[1] = even_lanes(c, (Vec)((VecU64)a >> 8 * size), size);
        out[2] = even_lanes((Vec)((VecU64)b >> 8 * size), (Vec)((VecU64)c >> 8 * size), size);
        a = out[0], b = out[1], c = out[2];
    }
}

INLINE Vec blend_bits(Vec mask, Vec set, Vec clear) { return (mask & set) | (~mask & clear); }

INLINE Vec signed_less(Vec a, Vec b, int size)
{
    if (size == 1) return (Vec)((VecI8)a < (VecI8)b);
    return size == 2 ? (Vec)((VecI16)a < (VecI16)b) : (Vec)((VecI32)a < (VecI32)b);
}

/* Signed. Sizes 1, 2 and 4. */
INLINE Vec clamp_lanes(Vec x, Vec low, Vec high, int size)
{
    x = blend_bits(signed_less(x, low, size), low, x);
    return blend_bits(signed_less(high, x, size), high, x);
}

/* a * b + c, rounded once. */
static inline VecF32 fused_by_lane(VecF32 a, VecF32 b, VecF32 c)
{
    unrolled_for (int i = 0; i < 4; i++) c[i] = fmaf(a[i], b[i], c[i]);
    return c;
}

#ifdef __SSE2__
#include "simd/sse2.h"
#else

INLINE VecF32 fused(VecF32 a, VecF32 b, VecF32 c) { return fused_by_lane(a, b, c); }

INLINE Vec add16_saturated(Vec a, Vec b)
{
    Vec sum = add16(a, b), overflow = (Vec)((VecI16)((sum ^ a) & (sum ^ b)) >> 15);
    return blend_bits(overflow, (Vec)((VecI16)a >> 15) ^ splat16(INT16_MAX), sum);
}

/* Signed lanes of half the size, saturated: those of a, then those of b. Sizes 2 and 4. */
INLINE Vec narrow(Vec a, Vec b, int size)
{
    Vec low = size == 2 ? splat16(INT8_MIN) : splat32(INT16_MIN);
    a = clamp_lanes(a, low, ~low, size), b = clamp_lanes(b, low, ~low, size);
    return even_lanes(a, b, size / 2);
}

/* To the nearest, ties to even. Beyond +-2^30 the result only keeps its sign and is no smaller. */
INLINE Vec round_to_int(VecF32 x)
{
    VecF32 limit = splat_float(0x1p30f), whole_from = splat_float(0x1p23f);
    Vec sign = (Vec)x & splat32(INT32_MIN);
    VecF32 size = (VecF32)((Vec)x ^ sign);
    size = (VecF32)blend_bits((Vec)(size < limit), (Vec)size, (Vec)limit);
    Vec rounded = blend_bits((Vec)(size < whole_from), (Vec)(size + whole_from - whole_from), (Vec)size);
    return (Vec) __builtin_convertvector((VecF32)(rounded | sign), VecI32);
}

#endif

/* (x + 2) >> 2 */
INLINE Vec rounded_quarter16(Vec x) { return (Vec)((VecI16)add16(x, splat16(2)) >> 2); }

INLINE Vec narrow32_to_8(const Vec v[4]) { return narrow(narrow(v[0], v[1], 4), narrow(v[2], v[3], 4), 2); }

/* Half a vector of int16 from memory, as int32. */
INLINE Vec load_widened(const void *p)
{
    Vec half = {(long long)load_le64(p)}, twice[2];
    zip(half, half, 2, twice);
    return (Vec)((VecI32)twice[0] >> 16);
}

/* Fewer bytes than a vector. */
INLINE void store_first(void *p, Vec v, size_t bytes) { memcpy(p, &v, bytes); }

/* The even lanes of two vectors in memory, and their odd lanes. Sizes 2 and 4. */
INLINE void load_unzipped(const uint8_t *p, int size, Vec out[2])
{
    Vec a = load(p), b = load(p + VECTOR_BYTES);
    if (size == 2) {
        out[0] = PICK_LANES(VecI16, a, b, 0, 2, 4, 6, 8, 10, 12, 14);
        out[1] = PICK_LANES(VecI16, a, b, 1, 3, 5, 7, 9, 11, 13, 15);
    } else {
        out[0] = PICK_LANES(VecI32, a, b, 0, 2, 4, 6);
        out[1] = PICK_LANES(VecI32, a, b, 1, 3, 5, 7);
    }
}

/* Lane i takes the `width` bytes at p + i * stride, and zeros above them. Nothing is read past the last
 * lane's bytes. Sizes 2 and 4; all three are constants, and the stride is at most 4 * size. */
INLINE Vec load_spaced(const uint8_t *p, int stride, int width, int size)
{
    if (stride == width && width == size) return load(p);
    Vec v = zeros(), twice[2];
    if (stride == width) {
        memcpy(&v, p, (size_t)(VECTOR_BYTES / size * width));
        unrolled_for (int n = width; n < size; n *= 2) zip(v, zeros(), n, twice), v = twice[0];
        return v;
    }
    const int lanes = 8 / size;
    uint64_t low = 0, high = 0;
    for (int i = lanes - 1; i >= 0; i--) {
        uint32_t a = 0, b = 0;
        memcpy(&a, p + i * stride, (size_t)width), memcpy(&b, p + (lanes + i) * stride, (size_t)width);
        low = low << 8 * size | a, high = high << 8 * size | b;
    }
    return (Vec)(VecU64){low, high};
}

/* Likewise, but a 32-bit lane takes three bytes and has the middle one twice. */
INLINE Vec load_spaced_abbc(const uint8_t *p, int stride)
{
    return load_spaced(p, stride, 2, 4) | (Vec)((VecU32)load_spaced(p + 1, stride, 2, 4) << 16);
}

/* Adds neighbouring products of unsigned bytes and signed weights. The sums must fit. */
INLINE Vec dot_bytes(Vec x, Vec weights)
{
    return (Vec)((VecI16)(x & splat16(0xFF)) * ((VecI16)((VecU16)weights << 8) >> 8) +
                 (VecI16)((VecU16)x >> 8) * ((VecI16)weights >> 8));
}

/* The same for signed 16-bit lanes. */
INLINE Vec dot_words(Vec x, Vec weights)
{
    return (Vec)(((VecI32)((VecU32)x << 16) >> 16) * ((VecI32)((VecU32)weights << 16) >> 16) +
                 ((VecI32)x >> 16) * ((VecI32)weights >> 16));
}

/* Towards zero. From 2^31 on the result is arbitrary. */
INLINE Vec truncate_to_int(VecF32 x)
{
    Vec fits = (Vec)((VecF32)((Vec)x & splat32(INT32_MAX)) < splat_float(0x1p31f));
    return (Vec) __builtin_convertvector((VecF32)((Vec)x & fits), VecI32);
}

/* What truncation removes from a value between 0 and 2^31. */
INLINE VecF32 fraction_of(VecF32 x)
{
    return x - __builtin_convertvector((VecI32)truncate_to_int(x), VecF32);
}

/* Like narrow, for values that fit. */
INLINE Vec truncate32_to_16(Vec a, Vec b) { return PICK_LANES(VecI16, a, b, 0, 2, 4, 6, 8, 10, 12, 14); }

/* Half a vector of int16 to memory, from int32 values that fit. */
INLINE void store_narrowed(void *p, Vec v) { store_first(p, truncate32_to_16(v, v), VECTOR_BYTES / 2); }

/* Sizes 2 and 4. */
INLINE Vec absolute_lanes(Vec x, int size)
{
    Vec negative = signed_less(x, zeros(), size);
    return size == 2 ? sub16(x ^ negative, negative) : sub32(x ^ negative, negative);
}

/* Adds one to each byte of `counts` where the signed byte of x is above that of `limit`. */
INLINE Vec count_bytes_above(Vec counts, Vec x, Vec limit) { return sub8(counts, signed_less(limit, x, 1)); }

/* The sum of the unsigned bytes in each 64-bit lane. */
INLINE Vec sum_bytes(Vec x)
{
    VecU64 words = (VecU64)(((VecU16)x >> 8) + ((VecU16)x & 0xFF));
    return (Vec)(words * 0x0001000100010001 >> 48);
}

#endif
