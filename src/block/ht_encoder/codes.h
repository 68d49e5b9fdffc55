/* The codes of the cleanup pass, from the encoder's side. All bits are in the order sent, lowest first. */
#ifndef JK_HT_ENCODER_CODES_H
#define JK_HT_ENCODER_CODES_H

#include "base/common.h"
#include "block/ht/codes.h"

/* A quad's CxtVLC entry: the codeword in the low byte, then e_k and the codeword's length. */
enum { CODEWORD_KNOWN_SHIFT = 8, CODEWORD_LENGTH_SHIFT = 12 };

/* `at_bound` is the samples whose exponent is U, or none if u is 0. */
static inline unsigned codeword_index(bool first_row, unsigned context, unsigned at_bound, unsigned rho)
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
    _Alignas(CACHE_LINE) uint16_t codewords[2 << 11];
    uint8_t prefix[U_CODES], prefix_length[U_CODES], suffix[U_CODES], suffix_length[U_CODES];
    MelRun mel[MEL_TABLE_RUNS];
} EncoderCodes;

extern EncoderCodes jk_ht_encoder_codes __attribute__((visibility("hidden")));
void jk_ht_build_encoder_codes(void);

#endif
