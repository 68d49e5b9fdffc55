/* The primitives of portable.h for NEON, as every Armv8-A processor has it. */
#ifndef JK_SIMD_NEON_H
#define JK_SIMD_NEON_H

#include <arm_neon.h>

/* Unlike those of x86, these intrinsics take a type for each kind of lane. */
#define U8(v) ((uint8x16_t)(v))
#define S8(v) ((int8x16_t)(v))
#define U16(v) ((uint16x8_t)(v))
#define S16(v) ((int16x8_t)(v))
#define U32(v) ((uint32x4_t)(v))
#define S32(v) ((int32x4_t)(v))
#define U64(v) ((uint64x2_t)(v))
#define S64(v) ((int64x2_t)(v))
#define F32(v) ((float32x4_t)(v))

/* An operation on two vectors, with unsigned or signed lanes of 1, 2 or 4 bytes. */
#define UNSIGNED_LANES(operation, size, a, b)             \
    ((size) == 1   ? (Vec)operation##_u8(U8(a), U8(b))    \
     : (size) == 2 ? (Vec)operation##_u16(U16(a), U16(b)) \
                   : (Vec)operation##_u32(U32(a), U32(b)))
#define SIGNED_LANES(operation, size, a, b)               \
    ((size) == 1   ? (Vec)operation##_s8(S8(a), S8(b))    \
     : (size) == 2 ? (Vec)operation##_s16(S16(a), S16(b)) \
                   : (Vec)operation##_s32(S32(a), S32(b)))

/* Index vectors are computed from this, at compile time. */
INLINE VecU8 byte_positions(void) { return (VecU8)(VecU64){0x0706050403020100, 0x0F0E0D0C0B0A0908}; }

/* Picks among the bytes of up to four vectors. An index beyond them gives 0. */
INLINE Vec pick_bytes(const Vec *v, int count, VecU8 index)
{
    if (count == 1) return (Vec)vqtbl1q_u8(U8(v[0]), U8(index));
    if (count == 2) return (Vec)vqtbl2q_u8((uint8x16x2_t){{U8(v[0]), U8(v[1])}}, U8(index));
    const uint8x16x3_t three = {{U8(v[0]), U8(v[1]), U8(v[2])}};
    if (count == 3) return (Vec)vqtbl3q_u8(three, U8(index));
    const uint8x16x4_t four = {{U8(v[0]), U8(v[1]), U8(v[2]), U8(v[3])}};
    return (Vec)vqtbl4q_u8(four, U8(index));
}

INLINE Vec slide(Vec a, Vec b, int size)
{
    return size == 2 ? (Vec)vextq_u16(U16(a), U16(b), 7) : (Vec)vextq_u32(U32(a), U32(b), 3);
}

INLINE void zip(Vec a, Vec b, int size, Vec out[2])
{
    out[0] = UNSIGNED_LANES(vzip1q, size, a, b);
    out[1] = UNSIGNED_LANES(vzip2q, size, a, b);
}

INLINE void zip3(const Vec in[3], int size, Vec out[3])
{
    const uint8_t n = (uint8_t)size;
    unrolled_for (int i = 0; i < 3; i++) {
        const VecU8 at = byte_positions() + (uint8_t)(16 * i);
        out[i] = pick_bytes(in, 3, at / n % 3 * 16 + at / n / 3 * n + at % n);
    }
}

INLINE Vec clamp_lanes(Vec x, Vec low, Vec high, int size)
{
    x = SIGNED_LANES(vmaxq, size, x, low);
    return SIGNED_LANES(vminq, size, x, high);
}

INLINE Vec add16_saturated(Vec a, Vec b) { return (Vec)vqaddq_s16(S16(a), S16(b)); }
INLINE Vec floor_mean16(Vec a, Vec b) { return (Vec)vhaddq_s16(S16(a), S16(b)); }
INLINE Vec rounded_quarter16(Vec x) { return (Vec)vrshrq_n_s16(S16(x), 2); }

INLINE Vec narrow(Vec a, Vec b, int size)
{
    if (size == 2) return (Vec)vqmovn_high_s16(vqmovn_s16(S16(a)), S16(b));
    return (Vec)vqmovn_high_s32(vqmovn_s32(S32(a)), S32(b));
}

INLINE Vec narrow32_to_8(const Vec v[4]) { return narrow(narrow(v[0], v[1], 4), narrow(v[2], v[3], 4), 2); }

/* These loads take any alignment. */
INLINE uint8x8_t load_half(const void *p) { return vld1_u8(p); }
INLINE uint8x8_t load_quarter(const void *p)
{
    uint32_t bytes;
    memcpy(&bytes, p, sizeof bytes);
    return (uint8x8_t)vdup_n_u32(bytes);
}

INLINE Vec load_widened(const void *p) { return (Vec)vmovl_s16((int16x4_t)load_half(p)); }

INLINE void store_first(void *p, Vec v, size_t bytes)
{
    if (bytes & 8) vst1_u8(p, vget_low_u8(U8(v)));
    store_first_of_word((uint8_t *)p + (bytes & 8), (uint64_t)(bytes & 8 ? v[1] : v[0]), bytes);
}

INLINE VecF32 fused(VecF32 a, VecF32 b, VecF32 c) { return (VecF32)vfmaq_f32(F32(c), F32(a), F32(b)); }

/* The conversion saturates by itself. The minimum gives a NaN the result that it has on x86. */
INLINE Vec round_to_int(VecF32 x) { return (Vec)vcvtnq_s32_f32(vminnmq_f32(F32(x), vdupq_n_f32(0x1p30f))); }

INLINE void load_unzipped(const uint8_t *p, int size, Vec out[2])
{
    Vec a = load(p), b = load(p + VECTOR_BYTES);
    out[0] = UNSIGNED_LANES(vuzp1q, size, a, b);
    out[1] = UNSIGNED_LANES(vuzp2q, size, a, b);
}

/* The low bytes of lane i come from p + i * stride, as do the next ones but `repeat` bytes earlier. The last
 * load overlaps the one before, so that it ends with the last lane. */
INLINE Vec pick_spaced(const uint8_t *p, int stride, int width, int size, int repeat)
{
    const int span = (VECTOR_BYTES / size - 1) * stride + width - repeat;
    const int part = span >= 16 ? 16 : span >= 8 ? 8 : 4, parts = (span + part - 1) / part;
    const VecU8 byte = byte_positions() % (uint8_t)size, unused = (VecU8)(byte >= (uint8_t)width),
                from = byte_positions() / (uint8_t)size * (uint8_t)stride + byte - byte / 2 * (uint8_t)repeat;
    const VecU8 in_last = (VecU8)(from >= (uint8_t)((parts - 1) * part));
    const int last_at = (parts - 1) * MAX(part, 8);
    Vec v[4];
    if (part == 16) {
        unrolled_for (int i = 0; i < parts; i++) v[i] = load(p + MIN(16 * i, span - 16));
    } else {
        v[0] = (Vec)(part == 8 ? vcombine_u8(load_half(p), load_half(p + span - 8))
                               : vcombine_u8(load_quarter(p), load_quarter(p + span - 4)));
    }
    return pick_bytes(v, part == 16 ? parts : 1,
                      (from + (in_last & (uint8_t)(last_at + part - span))) | unused);
}

INLINE Vec load_spaced(const uint8_t *p, int stride, int width, int size)
{
    if (stride != width) return pick_spaced(p, stride, width, size, 0);
    if (width == size) return load(p);
    if (size == 4 && width == 1) return (Vec)vmovl_u16(vget_low_u16(vmovl_u8(load_quarter(p))));
    return size == 2 ? (Vec)vmovl_u8(load_half(p)) : (Vec)vmovl_u16((uint16x4_t)load_half(p));
}

INLINE Vec load_spaced_abbc(const uint8_t *p, int stride) { return pick_spaced(p, stride, 4, 4, 1); }

INLINE Vec dot_bytes(Vec x, Vec weights)
{
    int16x8_t even = S16((VecI16)((VecU16)weights << 8) >> 8), odd = S16((VecI16)weights >> 8);
    return (Vec)vmlaq_s16(S16(x & splat16(0xFF)) * even, S16((VecU16)x >> 8), odd);
}

INLINE Vec dot_words(Vec x, Vec weights)
{
    return (Vec)vpaddq_s32(vmull_s16(vget_low_s16(S16(x)), vget_low_s16(S16(weights))),
                           vmull_high_s16(S16(x), S16(weights)));
}

INLINE Vec truncate_to_int(VecF32 x) { return (Vec)vcvtq_s32_f32(F32(x)); }
INLINE VecF32 fraction_of(VecF32 x) { return x - (VecF32)vrndq_f32(F32(x)); }

INLINE Vec truncate32_to_16(Vec a, Vec b) { return (Vec)vuzp1q_u16(U16(a), U16(b)); }
INLINE void store_narrowed(void *p, Vec v) { vst1_u8(p, (uint8x8_t)vmovn_u32(U32(v))); }

INLINE Vec absolute_lanes(Vec x, int size)
{
    return size == 2 ? (Vec)vabsq_s16(S16(x)) : (Vec)vabsq_s32(S32(x));
}
INLINE Vec count_bytes_above(Vec counts, Vec x, Vec limit)
{
    return sub8(counts, (Vec)vcgtq_s8(S8(x), S8(limit)));
}
INLINE Vec sum_bytes(Vec x) { return (Vec)vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(U8(x)))); }

#endif
