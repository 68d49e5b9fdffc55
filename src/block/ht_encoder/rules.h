/* The choices of the cleanup pass, for the scalar coder and for a device. */
#ifndef JK_HT_ENCODER_RULES_H
#define JK_HT_ENCODER_RULES_H

#include "block/ht_encoder/codes.h"

/* ---- Quads */

/* A significant sample's bits in MagSgn. */
INLINE uint64_t magsgn_value(uint64_t magnitude, bool negative) { return 2 * magnitude - 2 + negative; }

/* From a quad's four exponents. */
INLINE unsigned quad_significance(PRIVATE const unsigned *e)
{
    return MIN(e[0], 1U) | MIN(e[1], 1U) << 1 | MIN(e[2], 1U) << 2 | MIN(e[3], 1U) << 3;
}

typedef struct QuadNeighbours {
    bool first_row;
    unsigned left_rho;
    unsigned west, east; /* the larger exponent of each two samples above, or 0 in the first row */
} QuadNeighbours;

INLINE unsigned quad_context(QuadNeighbours around)
{
    if (around.first_row) return (around.left_rho & 1) | around.left_rho >> 1;
    return MIN(around.west, 1U) | (unsigned)(around.left_rho > 3) << 1 | MIN(around.east, 1U) << 2;
}

typedef struct QuadCode {
    unsigned entry, bound, residual; /* of CxtVLC, U and u */
} QuadCode;

/* An empty quad with no context has an empty codeword. */
INLINE QuadCode choose_quad_code(GLOBAL const EncoderCodes *codes, PRIVATE const unsigned *e,
                                 QuadNeighbours around)
{
    unsigned rho = quad_significance(e), several = rho & (rho - 1);
    unsigned kappa = MAX(MAX(around.west, around.east) & (0U - (several != 0)), 2U) - 1;
    unsigned top = MAX(MAX(e[0], e[1]), MAX(e[2], e[3])), bound = MAX(top, kappa), at_bound = 0;
    unrolled_for (int n = 0; n < 4; n++) at_bound |= (unsigned)(e[n] == MAX(top, kappa + 1)) << n;
    QuadCode code = {codes->codewords[codeword_index(around.first_row, quad_context(around), at_bound, rho)],
                     bound, bound - kappa};
    return code;
}

/* How many bits sample `n` has in MagSgn. */
INLINE unsigned sample_length(QuadCode code, unsigned rho, int n)
{
    return (code.bound - (code.entry >> (CODEWORD_KNOWN_SHIFT + n) & 1)) & (0U - (rho >> n & 1));
}

/* Where both quads of a pair in the first row have a residual, this is a MEL event. */
INLINE bool pair_is_large(unsigned a, unsigned b) { return a > 2 && b > 2; }

/* The U-VLC of a pair of quads, as bits << 8 | length. */
INLINE uint32_t pair_code(GLOBAL const EncoderCodes *codes, unsigned a, unsigned b, bool has_event)
{
    if (has_event && pair_is_large(a, b))
        a -= 2, b -= 2;
    else if (has_event && a > 2)
        b += U_ONE_BIT;
    return codes->pairs[a * U_CODES + b];
}

/* ---- MEL */

/* The ones that come before a run is short enough for the table. */
INLINE unsigned whole_mel_runs(unsigned zeros)
{
    return zeros < MEL_TABLE_RUNS ? 0 : (zeros - MEL_TABLE_RUNS) / MEL_LONGEST_RUN + 1;
}

/* The last run is rounded up to whole ones. */
INLINE unsigned closing_mel_ones(int state, int zeros)
{
    int ones = 0;
    for (; zeros > 0 && state < MEL_LAST_STATE; ones++) zeros -= 1 << mel_exponent(state++);
    return (unsigned)(ones + (zeros + MEL_LONGEST_RUN - 1) / MEL_LONGEST_RUN);
}

/* ---- The ends of the streams. `spare` bits of a last byte are unused. */

/* Decoders read ones past the end of MagSgn, so its last byte is filled with them. */
INLINE unsigned filled_magsgn_byte(unsigned before, unsigned last, unsigned spare)
{
    return last | (0xFF00U >> spare & 0xFF) >> (before == 0xFF);
}

/* Nor do they need a byte that is then all ones, or the empty one that follows it. */
INLINE unsigned dropped_magsgn_bytes(unsigned before, unsigned filled, unsigned spare)
{
    return before == 0xFF && spare == 7 ? 2 : filled == 0xFF;
}

INLINE bool may_share_a_byte(unsigned last_mel, unsigned mel_spare, unsigned last_vlc, unsigned vlc_spare)
{
    unsigned both = last_mel | last_vlc;
    bool agree = !((both ^ last_mel) >> mel_spare | ((both ^ last_vlc) & 0xFFU >> vlc_spare));
    return mel_spare && vlc_spare && agree && both != 0xFF;
}

#endif
