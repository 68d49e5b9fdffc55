#include "block/classic/contexts.h"

/* ENTRY(i) for the hexadecimal numbers that start with the digits `p`. */
#define EACH_16(ENTRY, p)                                                                                   \
    ENTRY(p##0), ENTRY(p##1), ENTRY(p##2), ENTRY(p##3), ENTRY(p##4), ENTRY(p##5), ENTRY(p##6), ENTRY(p##7), \
        ENTRY(p##8), ENTRY(p##9), ENTRY(p##A), ENTRY(p##B), ENTRY(p##C), ENTRY(p##D), ENTRY(p##E),          \
        ENTRY(p##F)
#define EACH_256(ENTRY, p)                                                                      \
    EACH_16(ENTRY, p##0), EACH_16(ENTRY, p##1), EACH_16(ENTRY, p##2), EACH_16(ENTRY, p##3),     \
        EACH_16(ENTRY, p##4), EACH_16(ENTRY, p##5), EACH_16(ENTRY, p##6), EACH_16(ENTRY, p##7), \
        EACH_16(ENTRY, p##8), EACH_16(ENTRY, p##9), EACH_16(ENTRY, p##A), EACH_16(ENTRY, p##B), \
        EACH_16(ENTRY, p##C), EACH_16(ENTRY, p##D), EACH_16(ENTRY, p##E), EACH_16(ENTRY, p##F)

#define BIT(i, n) ((i) >> (n)&1)
#define HORIZONTAL(i) (BIT(i, 3) + BIT(i, 5))
#define VERTICAL(i) (BIT(i, 1) + BIT(i, 7))
#define DIAGONAL(i) (BIT(i, 0) + BIT(i, 2) + BIT(i, 6) + BIT(i, 8))

/* T.800 table D.1. `along` counts the neighbours in the direction that the band was low-pass filtered. */
#define DIRECTED(along, across, diagonal)                 \
    ((along) == 2 ? 8                                     \
     : (along)    ? ((across) ? 7 : 5 + ((diagonal) > 0)) \
     : (across)   ? 2 + (across)                          \
                  : MIN(diagonal, 2))
#define UNDIRECTED(straight, diagonal) \
    ((diagonal) > 2 ? 8 : (diagonal) == 2 ? 6 + ((straight) > 0) : 3 * (diagonal) + MIN(straight, 2))
#define ZERO_LH(i) DIRECTED(HORIZONTAL(i), VERTICAL(i), DIAGONAL(i))
#define ZERO_HL(i) DIRECTED(VERTICAL(i), HORIZONTAL(i), DIAGONAL(i))
#define ZERO_HH(i) UNDIRECTED(HORIZONTAL(i) + VERTICAL(i), DIAGONAL(i))

const uint8_t jk_classic_zero_contexts[4][512] = {
    [BAND_LL] = {EACH_256(ZERO_LH, 0x0), EACH_256(ZERO_LH, 0x1)},
    [BAND_HL] = {EACH_256(ZERO_HL, 0x0), EACH_256(ZERO_HL, 0x1)},
    [BAND_LH] = {EACH_256(ZERO_LH, 0x0), EACH_256(ZERO_LH, 0x1)},
    [BAND_HH] = {EACH_256(ZERO_HH, 0x0), EACH_256(ZERO_HH, 0x1)},
};

/* Tables D.2 and D.3. */
#define SIGN_AT(i, n) (BIT(i, (n) + 1) * (1 - 2 * BIT(i, n)))
#define LEANING(i, m, n) ((SIGN_AT(i, m) + SIGN_AT(i, n) > 0) - (SIGN_AT(i, m) + SIGN_AT(i, n) < 0))
#define FOLD(x) ((x) < 0 ? 1 - 2 * (x) : 2 * (x))
#define SIGN(i) FOLD(3 * LEANING(i, 2, 4) + LEANING(i, 0, 6))

const uint8_t jk_classic_sign_contexts[256] = {EACH_256(SIGN, 0x0)};
