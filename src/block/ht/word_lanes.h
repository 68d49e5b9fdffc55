/* Primitives for a kernel that gives each 16-bit lane its own block. */
#ifndef JK_HT_WORD_LANES_H
#define JK_HT_WORD_LANES_H

#include "block/ht/stages.h"
#ifndef JK_ISA_PORTABLE
#include "simd/bytes.h"
#endif

/* A piece is 16 bytes of a vector. Eight vectors have one for each lane, which a transposition exchanges for
 * that lane's word in each of them. */
enum { WORD_LANES = VECTOR_BYTES / 2, PIECE_BYTES = 16, PIECE_WORDS = 8 };

INLINE uint8_t *piece_of(void *vectors, unsigned lane)
{
    return (uint8_t *)vectors + lane % PIECE_WORDS * VECTOR_BYTES + lane / PIECE_WORDS * PIECE_BYTES;
}

INLINE void transpose_pieces(VecU16 *vectors)
{
    Vec rows[PIECE_WORDS];
    unrolled_for (int i = 0; i < PIECE_WORDS; i++) rows[i] = (Vec)vectors[i];
#ifdef JK_ISA_PORTABLE
    unrolled_for (int span = 1; span < PIECE_WORDS; span *= 2) {
        Vec mixed[PIECE_WORDS];
        unrolled_for (int i = 0; i < PIECE_WORDS / 2; i++)
            zip(rows[i], rows[i + PIECE_WORDS / 2], 2, mixed + 2 * i);
        memcpy(rows, mixed, sizeof rows);
    }
#else
    transpose_in_lanes(rows, PIECE_WORDS);
#endif
    unrolled_for (int i = 0; i < PIECE_WORDS; i++) vectors[i] = (VecU16)rows[i];
}

#ifdef JK_ISA_PORTABLE

INLINE VecU16 each_word(int x) { return (VecU16)splat16(x); }
INLINE bool any_lane(VecU16 x) { return ((Vec)x)[0] | ((Vec)x)[1]; }

INLINE VecU16 count_ones16(VecU16 x)
{
    x -= x >> 1 & 0x5555;
    x = (x & 0x3333) + (x >> 2 & 0x3333);
    return ((x + (x >> 4)) & 0x0F0F) * 0x0101 >> 8;
}

#else

INLINE VecU16 each_word(int x) { return (VecU16)constant16(x); }
INLINE bool any_lane(VecU16 x) { return any_bit((Vec)x); }

#endif

#ifdef JK_ISA_AVX512

INLINE VecU16 pick_by_bit(VecU16 x, VecU16 bit, VecU16 if_set, VecU16 if_clear)
{
    return (VecU16)_mm512_mask_blend_epi16(_mm512_test_epi16_mask((Vec)x, (Vec)bit), (Vec)if_clear,
                                           (Vec)if_set);
}

INLINE VecU16 double_unless(VecU16 x, VecU16 bit, VecU16 value)
{
    return (VecU16)_mm512_mask_add_epi16((Vec)value, _mm512_testn_epi16_mask((Vec)x, (Vec)bit), (Vec)value,
                                         (Vec)value);
}

INLINE VecU16 funnel_right(VecU16 low, VecU16 high, VecU16 count)
{
    return (VecU16)_mm512_shrdv_epi16((Vec)low, (Vec)high, (Vec)count);
}

#else

INLINE VecU16 pick_by_bit(VecU16 x, VecU16 bit, VecU16 if_set, VecU16 if_clear)
{
    VecU16 clear = (VecU16)((x & bit) == 0);
    return (if_clear & clear) | (if_set & ~clear);
}

/* Doubles `value` where x lacks the bit. */
INLINE VecU16 double_unless(VecU16 x, VecU16 bit, VecU16 value)
{
    return value + (value & (VecU16)((x & bit) == 0));
}

/* Shifts by `count` modulo 16, and fills from `high`. */
INLINE VecU16 funnel_right(VecU16 low, VecU16 high, VecU16 count)
{
#ifdef JK_ISA_NEON /* which shifts words */
    return low >> (count & 15) | high << 1 << (~count & 15);
#else
    VecU32 even = (((VecU32)low & 0xFFFF) | (VecU32)high << 16) >> ((VecU32)count & 15);
    VecU32 odd = ((VecU32)low >> 16 | ((VecU32)high & 0xFFFF0000)) >> ((VecU32)count >> 16 & 15);
    return (VecU16)((even & 0xFFFF) | odd << 16);
#endif
}

#endif

#endif
