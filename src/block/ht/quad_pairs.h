/* MEL and VLC, a pair of quads at a time: the scalar code of the CPU, and a lane's work on a device. */
#ifndef JK_HT_QUAD_PAIRS_H
#define JK_HT_QUAD_PAIRS_H

#include "block/ht/codes.h"

typedef struct Mel {
    GLOBAL const uint8_t *next, *last;
    uint32_t window; /* its low `bits` bits are unread */
    int bits, state;
    bool stuffed;
    int run; /* 2 * (decoded events left - 1), plus 1 if the last of them is a one */
} Mel;

INLINE void decode_run(PRIVATE Mel *mel)
{
    if (mel->bits < 6) {
        unsigned byte =
            mel->next > mel->last ? 0xFF : *mel->next | (mel->next == mel->last ? LENGTH_NIBBLE : 0);
        int size = 8 - mel->stuffed;
        mel->window = mel->window << size | (uint32_t)low_bits(byte, size);
        mel->bits += size;
        mel->stuffed = byte == 0xFF;
        mel->next += mel->next <= mel->last;
    }
    int exponent = mel_exponent(mel->state);
    int code = (int)low_bits(mel->window >> (mel->bits - 1 - exponent), exponent + 1),
        full = code >> exponent;
    mel->run = full ? (2 << exponent) - 2 : 2 * code + 1;
    mel->bits -= full ? 1 : 1 + exponent;
    mel->state = CLAMP(mel->state + 2 * full - 1, 0, (int)MEL_LAST_STATE);
}

INLINE Mel open_mel(GLOBAL const uint8_t *suffix, uint32_t size)
{
    Mel mel = {suffix, suffix + size - 1, 0, 0, 0, false, 0};
    decode_run(&mel);
    return mel;
}

/* Takes an event if it is `needed`, and says whether that was a zero. */
INLINE bool take_zero(PRIVATE Mel *mel, bool needed)
{
    bool zero = needed & (mel->run != 1);
    mel->run -= 2 * needed;
    if (mel->run < 0) decode_run(mel);
    return zero;
}

INLINE unsigned read_codeword(GLOBAL const CodeTables *codes, PRIVATE Mel *mel, bool first_row,
                              unsigned context, uint64_t bits)
{
    unsigned entry = codes->codewords[!first_row][context << 7 | (bits & 127)];
    return entry & (take_zero(mel, !context) - 1U);
}

INLINE unsigned length_of(unsigned entry) { return entry >> ENTRY_LENGTH_SHIFT & 7; }
INLINE unsigned u_off_of(unsigned entry) { return entry >> ENTRY_U_OFF_SHIFT & 1; }
INLINE unsigned context_after(unsigned entry) { return entry >> ENTRY_CONTEXT_SHIFT & 7; }

/* Whether either sample is significant that touches the corner below and between two quads. */
INLINE bool corner_between(unsigned left, unsigned right)
{
    return (left & STATE_BOTTOM_RIGHT) | (right & STATE_BOTTOM_LEFT);
}

/* Returns the number of bits used. */
INLINE unsigned read_residuals(GLOBAL const UPrefixes *by_bits, uint64_t bits, PRIVATE unsigned *u)
{
    GLOBAL const UPrefixes *prefixes = by_bits + (bits & 63);
    unsigned used = prefixes->bits_with_suffixes, suffixes = (unsigned)bits >> prefixes->bits;
    unsigned suffix[2] = {suffixes & prefixes->suffix_mask[0],
                          suffixes >> prefixes->first_suffix_bits & prefixes->suffix_mask[1]};
    unrolled_for (int i = 0; i < 2; i++) {
        u[i] = prefixes->base[i] + suffix[i];
        if (UNLIKELY(suffix[i] >= U_FIRST_EXTENDED_SUFFIX)) {
            u[i] = MIN(u[i] + 4 * (unsigned)(bits >> used & 15), (unsigned)RECORD_LARGEST_U);
            used += 4;
        }
    }
    return used;
}

enum { LONGEST_PAIR_BITS = 38 };

typedef struct QuadPair {
    unsigned first, second; /* their entries */
    unsigned vlc_bits;      /* that they took */
    uint32_t records;
} QuadPair;

/* The contexts are what the row above gives each quad, and for the first also the quad to its left. */
INLINE QuadPair read_quad_pair(GLOBAL const CodeTables *codes, PRIVATE Mel *mel, uint64_t bits,
                               bool first_row, unsigned first_context, unsigned second_context,
                               bool has_second)
{
    unsigned first = read_codeword(codes, mel, first_row, first_context, bits), second = 0, u[2];
    bits >>= length_of(first);
    if (LIKELY(has_second))
        second = read_codeword(codes, mel, first_row, second_context | context_after(first), bits);
    bits >>= length_of(second);

    unsigned mode = u_off_of(first) + 2 * u_off_of(second);
    if (first_row && mode == U_BOTH) mode = take_zero(mel, true) ? U_BOTH_NOT_LARGE : U_BOTH_LARGE;
    unsigned used = length_of(first) + length_of(second) + read_residuals(codes->prefixes[mode], bits, u);
    QuadPair pair = {first, second, used,
                     (first & ENTRY_RECORD) + ((u[0] + 1) << 8) + ((second & ENTRY_RECORD) << 16) +
                         ((u[1] + 1) << 24)};
    return pair;
}

#endif
