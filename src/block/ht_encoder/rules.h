/* The choices of the cleanup pass, for the scalar coder and for a device. */
#ifndef JK_HT_ENCODER_RULES_H
#define JK_HT_ENCODER_RULES_H

#include "block/ht_encoder/codes.h"

/* ---- Quads. A word holds a number for each of the four samples, a byte each. */

enum { EACH_SAMPLE = 0x01010101 };

/* 2 mu - 1, or 0. Its bit length is the sample's exponent. */
INLINE uint64_t odd_magnitude(uint64_t magnitude) { return 2 * magnitude - (magnitude != 0); }

/* What a significant sample gives MagSgn. */
INLINE uint64_t magsgn_value(uint64_t odd, bool negative) { return odd - !negative; }

INLINE uint32_t samples_reaching(uint32_t exponents, unsigned least)
{
    return (exponents + (128 - least) * EACH_SAMPLE) >> 7 & EACH_SAMPLE;
}

/* Between a bit in each byte and four bits in a row. */
INLINE unsigned pattern_of_samples(uint32_t samples) { return samples * 0x10204080 >> 28; }
INLINE uint32_t samples_of_pattern(unsigned pattern) { return pattern * 0x00204081 & EACH_SAMPLE; }

INLINE unsigned quad_significance(uint32_t exponents)
{
    return pattern_of_samples(samples_reaching(exponents, 1));
}

typedef struct QuadNeighbours {
    bool first_row;
    unsigned context;
    unsigned above; /* the largest exponent */
} QuadNeighbours;

INLINE QuadNeighbours first_row_neighbours(unsigned left_rho)
{
    QuadNeighbours around = {true, (left_rho & 1) | left_rho >> 1, 0};
    return around;
}

/* From the larger exponent of each two samples above. */
INLINE QuadNeighbours later_row_neighbours(unsigned left_rho, unsigned west, unsigned east)
{
    QuadNeighbours around = {
        false, (unsigned)(west != 0) | (unsigned)(left_rho > 3) << 1 | (unsigned)(east != 0) << 2,
        MAX(west, east)};
    return around;
}

typedef struct QuadCode {
    unsigned entry, bound, residual; /* of CxtVLC, U and u */
    uint32_t lengths;                /* in MagSgn */
} QuadCode;

/* `top` is the largest of the exponents. An empty quad with no context has an empty codeword. */
INLINE QuadCode choose_quad_code(GLOBAL const EncoderCodes *codes, uint32_t exponents, unsigned top,
                                 QuadNeighbours around)
{
    const unsigned rho = quad_significance(exponents), several = rho & (rho - 1);
    const unsigned kappa = MAX(around.above & (0U - (several != 0)), 2U) - 1, bound = MAX(top, kappa);
    const unsigned at_bound = pattern_of_samples(samples_reaching(exponents, MAX(top, kappa + 1)));
    const unsigned entry = codes->codewords[codeword_index(around.first_row, around.context, at_bound, rho)];
    QuadCode code = {entry, bound, bound - kappa,
                     samples_reaching(exponents, 1) * bound -
                         samples_of_pattern(entry >> CODEWORD_KNOWN_SHIFT & 15)};
    return code;
}

INLINE unsigned sample_length(QuadCode code, int n) { return code.lengths >> 8 * n & 0xFF; }
INLINE unsigned quad_length(QuadCode code) { return code.lengths * EACH_SAMPLE >> 24; }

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
