/* The codes of the HT passes, their lookup tables, and the records that they decode to. */
#ifndef JK_HT_CODES_H
#define JK_HT_CODES_H

#include "base/dialect.h"

/* A quad's record is two bytes, so a row of records has a byte for each column. The first holds a SampleState
 * in two bits for each sample, in coding order. The second is u + 1, plus RECORD_GAMMA if several samples are
 * significant. An empty quad may be two zeros. */
typedef enum { SAMPLE_ZERO, SAMPLE_PLAIN, SAMPLE_IMPLIED_0, SAMPLE_IMPLIED_1 } SampleState;
enum {
    STATE_BOTTOM_LEFT = 0x0C,
    STATE_BOTTOM_RIGHT = 0xC0,
    STATE_RIGHT_COLUMN = 0xF0,
    STATE_BOTTOM_ROW = STATE_BOTTOM_LEFT | STATE_BOTTOM_RIGHT,
    RECORD_GAMMA = 0x80,
    RECORD_LARGEST_U = 63, /* too large for any valid block */
};

/* A decoded CxtVLC codeword. The low byte is the record's first, and the top bit is its RECORD_GAMMA. */
enum {
    ENTRY_RECORD = RECORD_GAMMA << 8 | 0xFF,
    ENTRY_CONTEXT_SHIFT = 8, /* three bits: what the quad adds to the context of the next */
    ENTRY_U_OFF_SHIFT = 11,
    ENTRY_LENGTH_SHIFT = 12, /* three bits */
};

/* Which quads of a pair have a residual. In a first row, a MEL event turns "both" into one of the last two.
 */
typedef enum { U_NEITHER, U_FIRST, U_SECOND, U_BOTH, U_BOTH_NOT_LARGE, U_BOTH_LARGE, U_MODES } UMode;

/* The U-VLC prefixes of a pair of quads. */
typedef struct UPrefixes {
    uint8_t bits, bits_with_suffixes;
    uint8_t base[2], suffix_mask[2];
    uint8_t first_suffix_bits, unused;
} UPrefixes;

typedef struct CodeTables {
    uint16_t codewords[2][8 << 7];   /* [table][context << 7 | the next 7 bits] */
    UPrefixes prefixes[U_MODES][64]; /* by the next 6 bits */
} CodeTables;

#ifndef JK_DEVICE
extern CodeTables jk_ht_codes __attribute__((visibility("hidden")));
void jk_ht_build_codes(void);
#endif

enum { MEL_LAST_STATE = 12, U_FIRST_EXTENDED_SUFFIX = 28 };

INLINE int mel_exponent(int state) { return (int)(0x5433222111000UL >> 4 * state & 15); }

INLINE int u_base(unsigned bits) { return bits & 1 ? 1 : bits & 2 ? 2 : bits & 4 ? 3 : 5; }
INLINE int u_prefix_bits(int base) { return MIN(base, 3); }
INLINE int u_suffix_bits(int base) { return base == 5 ? 5 : base == 3; }

/* Every reader sees these bits set in the last byte of the suffix, where the rest of its length is kept. */
enum { LENGTH_NIBBLE = 0x0F, LENGTH_NIBBLE_BITS = 4, LONGEST_SUFFIX = 4079 };

/* Bytes of ones that a block may read after its MagSgn bytes; the standard allows one. */
enum { MAGSGN_ONES = 8 };

/* The bytes of MEL and VLC that end a cleanup segment, or 0 if it is malformed. */
INLINE uint32_t cleanup_suffix_size(GLOBAL const uint8_t *data, uint32_t size)
{
    uint32_t suffix = size < 2 ? 0 : 16U * data[size - 1] + (data[size - 2] & LENGTH_NIBBLE);
    return suffix < 2 || suffix > MIN(size, (uint32_t)LONGEST_SUFFIX) ? 0 : suffix;
}

/* Whether a byte of VLC or MagRef holds only seven bits. */
INLINE bool is_stuffed_backward(uint32_t before, uint32_t byte)
{
    return before > 0x8F && (byte & 0x7F) == 0x7F;
}

/* Refinement keeps a byte for each column of a stripe: magnitude bits, and above them the signs of new
 * samples. */
enum { REFINED_SIGN_SHIFT = 4 };

/* The neighbours that come after these samples, and some bits outside the stripe's rows. */
INLINE uint64_t later_neighbours(uint64_t samples)
{
    return samples << 1 | samples << 7 | samples << 8 | samples << 9;
}

#endif
