/* MEL and VLC for one block at a time, in scalar code. */
#include "block/ht/stages.h"

typedef struct Mel {
    const uint8_t *next, *last;
    uint32_t window; /* its low `bits` bits are unread */
    int bits, state;
    bool stuffed;
    int run; /* 2 * (decoded events left - 1), plus 1 if the last of them is a one */
} Mel;

INLINE void decode_run(Mel *mel)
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
    mel->state = CLAMP(mel->state + 2 * full - 1, 0, MEL_LAST_STATE);
}

/* Takes an event if it is `needed`, and says whether that was a zero. */
INLINE bool take_zero(Mel *mel, bool needed)
{
    bool zero = needed & (mel->run != 1);
    mel->run -= 2 * needed;
    if (mel->run < 0) decode_run(mel);
    return zero;
}

INLINE unsigned read_codeword(Mel *mel, bool first_row, unsigned context, uint64_t bits)
{
    unsigned entry = jk_ht_codes.codewords[!first_row][context << 7 | (bits & 127)];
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
INLINE unsigned read_residuals(UMode mode, uint64_t bits, unsigned u[2])
{
    const UPrefixes *prefixes = &jk_ht_codes.prefixes[mode][bits & 63];
    unsigned used = prefixes->bits_with_suffixes;
    unsigned suffix[2] = {bits >> prefixes->bits & prefixes->suffix_mask[0],
                          bits >> prefixes->bits >> prefixes->first_suffix_bits & prefixes->suffix_mask[1]};
    unrolled_for (int i = 0; i < 2; i++) {
        u[i] = prefixes->base[i] + suffix[i];
        if (UNLIKELY(suffix[i] >= U_FIRST_EXTENDED_SUFFIX)) {
            u[i] = MIN(u[i] + 4 * (unsigned)(bits >> used & 15), RECORD_LARGEST_U);
            used += 4;
        }
    }
    return used;
}

/* `corners` holds corner_between for the row above, and is replaced with this row's. */
INLINE size_t read_row(Mel *mel, const uint8_t *vlc, size_t position, bool first_row, int quads,
                       uint8_t *restrict corners, uint8_t *restrict records)
{
    unsigned left = 0;
    for (int x = 0; x < quads; x += 2, corners += 2, records += 4) {
        unsigned above[2] = {0, 0}, second = 0, u[2];
        if (!first_row) above[0] = corners[0] | corners[1] << 2, above[1] = corners[1] | corners[2] << 2;
        if (!first_row && !(above[0] | above[1] | context_after(left)) && mel->run >= 4 && x + 1 < quads) {
            mel->run -= 4; /* two empty quads, within a run */
            memset(records, 0, 4);
            corners[0] = corners[1] = left = 0;
            continue;
        }
        uint64_t bits = bits_at(vlc, position);
        unsigned first = read_codeword(mel, first_row, above[0] | context_after(left), bits);
        bits >>= length_of(first);
        if (LIKELY(x + 1 < quads))
            second = read_codeword(mel, first_row, above[1] | context_after(first), bits);
        bits >>= length_of(second);

        UMode mode = u_off_of(first) + 2 * u_off_of(second);
        if (first_row && mode == U_BOTH) mode = take_zero(mel, true) ? U_BOTH_NOT_LARGE : U_BOTH_LARGE;
        position += length_of(first) + length_of(second) + read_residuals(mode, bits, u);

        uint32_t pair =
            (first & ENTRY_RECORD) + ((u[0] + 1) << 8) + ((second & ENTRY_RECORD) << 16) + ((u[1] + 1) << 24);
        memcpy(records, &pair, sizeof pair);
        corners[0] = corner_between(left, first);
        corners[1] = corner_between(first, second);
        left = second;
    }
    corners[0] = corner_between(left, 0);
    return position;
}

void jk_ht_scalar_records(const Cleanup *block, uint8_t *records, size_t pitch, uint8_t *scratch)
{
    enum { LONGEST_QUAD_BYTES = 3 };
    const uint8_t *suffix = block->data + block->magsgn_size, *end = suffix + block->suffix_size;
    uint8_t corners[MAX_BLOCK_SIDE / 2 + 1];
    int quads = block->quad_columns, quad_rows = block->quad_rows;

    /* With a row's worth of zeros after the bits, the position needs checking only between rows. */
    size_t vlc_bits = jk_ht_unstuff_backward(scratch, end, block->suffix_size, LENGTH_NIBBLE);
    memset(scratch + ceil_div(vlc_bits, 8) + UNSTUFFED_FILL, 0, (size_t)quads * LONGEST_QUAD_BYTES);
    Mel mel = {.next = suffix, .last = end - 1};
    decode_run(&mel);

    size_t position = read_row(&mel, scratch, LENGTH_NIBBLE_BITS, true, quads, corners, records);
    for (int y = 1; y < quad_rows; y++)
        position =
            read_row(&mel, scratch, MIN(position, vlc_bits), false, quads, corners, records + y * pitch);
}
