/* The primitives of bytes_x86.h and bytes_avx2.h for NEON. Include simd/bytes.h instead. */

INLINE Vec constant64(uint64_t bits) { return splat64(bits); }

INLINE Vec max8(Vec a, Vec b) { return (Vec)vmaxq_u8(U8(a), U8(b)); }
INLINE Vec min8(Vec a, Vec b) { return (Vec)vminq_u8(U8(a), U8(b)); }
INLINE Vec excess8(Vec a, Vec b) { return (Vec)vqsubq_u8(U8(a), U8(b)); }
INLINE Vec excess16(Vec a, Vec b) { return (Vec)vqsubq_u16(U16(a), U16(b)); }

INLINE Vec absolute8(Vec x) { return (Vec)vabsq_s8(S8(x)); }
INLINE Vec max_signed(Vec a, Vec b, int size) { return SIGNED_LANES(vmaxq, size, a, b); }
INLINE Vec pack(Vec a, Vec b, int size) { return narrow(a, b, size); }

INLINE Vec pair_sums8(Vec x) { return (Vec)vpaddlq_u8(U8(x)); }
INLINE Vec pair_sums16(Vec x) { return (Vec)vpaddlq_u16(U16(x)); }

/* A shift reads only the low byte of each lane's count, and goes right if that is negative. */
INLINE Vec rightward(Vec counts) { return sub8(zeros(), counts); }
INLINE Vec shift_qwords_left(Vec x, Vec counts) { return (Vec)vshlq_u64(U64(x), S64(counts)); }
INLINE Vec shift_qwords_right(Vec x, Vec counts) { return shift_qwords_left(x, rightward(counts)); }

/* ---- Conditions ---- */

enum { FLAG_BITS = 4 };

INLINE uint64_t packed_flags(uint64_t flags)
{
    flags = (flags | flags >> 3) & 0x0303030303030303;
    flags = (flags | flags >> 6) & 0x000F000F000F000F;
    return flags * 0x0001001001001000 >> 48;
}

INLINE Vec nonzero_bytes(Vec x) { return (Vec)vtstq_u8(U8(x), U8(x)); }

INLINE uint64_t flagged_bytes(Vec mask) { return lanes_flags(mask) & EACH_BYTE(0x11); }
INLINE uint64_t equal_lanes(Vec a, Vec b) { return flagged_bytes(where_equal(a, b)); }
INLINE uint64_t above_lanes(Vec a, int limit) { return flagged_bytes((Vec)((VecU8)a > (uint8_t)limit)); }
INLINE uint64_t nonzero_lanes(Vec condition) { return flagged_bytes(nonzero_bytes(condition)); }

INLINE bool any_bit(Vec x) { return lanes_any(x); }
INLINE bool any_above(Vec a, int limit) { return vmaxvq_u8(U8(a)) > limit; }
INLINE bool exceeds_anywhere(Vec a, Vec limit) { return any_above(a, (uint8_t)((VecU32)limit)[0]); }

INLINE Vec keep_if(Vec condition, Vec x) { return nonzero_bytes(condition) & x; }
INLINE Vec add_if(Vec condition, Vec sum, int n)
{
    return where_add(nonzero_bytes(condition), sum, splat8(n));
}
INLINE Vec add_if_equal(Vec a, Vec b, Vec sum, int n) { return where_add(where_equal(a, b), sum, splat8(n)); }

INLINE Vec count_before_lanes(uint64_t flagged, unsigned start)
{
    return (Vec){start, start + ((uint32_t)flagged * 0x11111111 >> 28)};
}

/* ---- Order ---- */

INLINE Vec packed_in_order(Vec x) { return x; }
INLINE Vec following_lanes(Vec v) { return (Vec)vextq_u64(U64(v), U64(v), 1); }
INLINE Vec backward_bytes(Vec v) { return pick_bytes(&v, 1, 15 - byte_positions()); }

/* ---- Bits ---- */

INLINE Vec backward_bits(Vec v) { return (Vec)vrbitq_u8(U8(v)); }
INLINE VecU16 count_ones16(VecU16 x) { return (VecU16)pair_sums8((Vec)vcntq_u8(U8(x))); }
INLINE Vec funnel_qwords_right(Vec low, Vec high, size_t count)
{
    Vec shift = splat8(-(int)(count % 64));
    return shift_qwords_left(low, shift) | shift_qwords_left(high, add8(shift, splat8(64)));
}
