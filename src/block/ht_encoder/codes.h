/* The codes of the cleanup pass, from the encoder's side. All bits are in the order sent, lowest first. */
#ifndef JK_HT_ENCODER_CODES_H
#define JK_HT_ENCODER_CODES_H

#include "base/coding.h"
#include "block/ht/codes.h"

/* A block is part of one whose sides are powers of two, so odd sides add no quads to this. */
enum { MOST_QUADS = MAX_BLOCK_AREA / 4 };

/* VLC has a codeword, a prefix, a suffix and an extension. MEL has up to three events for two quads, and a
 * one costs little only where zeros have raised the state: at most three bits for two events, and one to
 * close. */
enum { MOST_QUAD_VLC_BITS = 7 + 3 + 5 + 4, MOST_QUAD_MEL_BITS = 3 };

/* VLC starts with the place of Scup's low nibble. */
enum { VLC_START = 15, VLC_START_BITS = 4 };

/* A quad's CxtVLC entry: the codeword in the low byte, then e_k and the codeword's length. */
enum { CODEWORD_KNOWN_SHIFT = 8, CODEWORD_LENGTH_SHIFT = 12 };

/* `at_bound` is the samples whose exponent is U, or none if u is 0. */
INLINE unsigned codeword_index(bool first_row, unsigned context, unsigned at_bound, unsigned rho)
{
    return (unsigned)!first_row << 11 | context << 8 | at_bound << 4 | rho;
}

/* Residuals are below U_ONE_BIT + 1, and U_ONE_BIT + u stands for the first row's one-bit code of u. */
enum { U_ONE_BIT = 61, U_CODES = 64, U_FIRST_EXTENDED = 5 + U_FIRST_EXTENDED_SUFFIX, U_EXTENSION_BITS = 4 };

/* Any run this long takes MEL to its last state, in which each further MEL_LONGEST_RUN zeros cost a 1. */
enum { MEL_LONGEST_RUN = 32, MEL_TABLE_RUNS = 3 * MEL_LONGEST_RUN };

/* The code of a run of zero events and the one event that ends it, by the state that it starts from. */
typedef struct MelRun {
    uint32_t codes[MEL_LAST_STATE + 1]; /* bits << 8 | length */
    uint64_t next_states;               /* in nibbles, all shifted left by 2; shifts are quicker than loads */
} MelRun;

typedef struct EncoderCodes {
    uint16_t codewords[2 << 11];
    uint8_t prefix[U_CODES], prefix_length[U_CODES], suffix[U_CODES], suffix_length[U_CODES];
    MelRun mel[MEL_TABLE_RUNS];
    uint32_t pairs[U_CODES * U_CODES]; /* the residuals of two quads, as bits << 8 | length */
} EncoderCodes;

#ifndef JK_DEVICE
extern EncoderCodes jk_ht_encoder_codes __attribute__((visibility("hidden")));
void jk_ht_build_encoder_codes(void);
#endif

#endif
