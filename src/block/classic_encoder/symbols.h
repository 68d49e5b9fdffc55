/* What the model of a classic block hands to its coders, on the CPU and on a device. */
#ifndef JK_CLASSIC_ENCODER_SYMBOLS_H
#define JK_CLASSIC_ENCODER_SYMBOLS_H

#include "block/classic/passes.h"

/* On the CPU a symbol is a byte: the decision in the top bit, over the context. The numbers suit word logic.
 */
enum {
    NO_SYMBOL = 0,
    CONTEXT_ZERO = 1, /* plus 4 * (label / 3) + label % 3, for the labels of T.800 table D.1 */
    CONTEXT_RUN = 4,
    CONTEXT_UNIFORM = 8,
    CONTEXT_REFINEMENT = 13,
    CONTEXT_SIGN = CONTEXT_REFINEMENT + REFINEMENT_CONTEXTS,
    CONTEXT_COUNT = CONTEXT_SIGN + SIGN_CONTEXTS,
    CONTEXT_BITS = 5,
    DECISION = 0x80,
};

INLINE int starting_state(int context)
{
    if (context == CONTEXT_UNIFORM) return MQ_UNIFORM;
    return context == CONTEXT_ZERO ? (int)MQ_START_ISOLATED : context == CONTEXT_RUN ? (int)MQ_START_RUN : 0;
}

/* What a pass codes. A sample has up to two symbols: its own, which is a zero-coding or a refinement symbol,
 * and then its sign. In a cleanup, a column starts with up to three more, which take the bits of its first
 * three rows: a run symbol, and the position of the sample that ends the run. */
typedef enum {
    OWN_PRESENT,
    OWN_DECISION,
    OWN_PLUS_1, /* to the first context of its kind */
    OWN_PLUS_2,
    OWN_PLUS_4,
    OWN_PLUS_8,
    SIGN_PRESENT,
    SIGN_DECISION,
    SIGN_PLUS_1,
    SIGN_PLUS_2,
    SIGN_PLUS_4,
    HEAD_PRESENT,
    HEAD_DECISION,
    SYMBOL_SLICES
} SymbolSlice;

INLINE int own_base(PassType type) { return type == PASS_REFINEMENT ? CONTEXT_REFINEMENT : CONTEXT_ZERO; }
INLINE int own_context_bits(PassType type) { return type == PASS_REFINEMENT ? 2 : 4; }

enum {
    CHUNK = 32,      /* lanes take this many symbols between looks at their blocks */
    CODE_MARGIN = 8, /* bytes that are touched on both sides of a string of bits */
    MQ_START_INTERVAL = 0x8000,
    REGISTER_BITS = 16,
};

enum { GAIN_FRACTION_BITS = 12 };

/* ---- Stops ---- */

/* The end of a pass at which something must be noted, flushed or reset. */
typedef struct Stop {
    uint32_t symbols;  /* the CPU's, since the stop before; NO_SYMBOL then fills their last chunk. 0 if raw */
    uint32_t position; /* in the raw bits, or in the code value just past the coder's registers */
    uint16_t top;      /* of the interval: C + A, which wraps */
    uint8_t pass, raw, ends_segment;
} Stop;

INLINE bool pass_is_flushed(unsigned style, unsigned passes, unsigned pass)
{
    return pass + 1 == passes || classic_pass_ends_segment(style, pass);
}

INLINE bool pass_has_stop(unsigned style, unsigned passes, bool measured, unsigned pass)
{
    return measured || style & STYLE_RESET || pass_is_flushed(style, passes, pass);
}

/* The bits that end a segment. C's top bit followed by ones lies in the interval; T.800 D.4.2 wants C itself.
 */
INLINE uint32_t flushed_register(uint32_t c, unsigned style)
{
    return style & STYLE_PREDICTABLE ? c : c | 0x7FFF;
}

/* Zeros and ones in turn follow each segment in the raw bits, to fill its last byte and reach a whole word.
 */
INLINE uint32_t raw_padding_bits(uint32_t end) { return 8 + (0 - end - 8) % CHUNK; }

/* ---- Room ---- */

/* A decision shifts out more than seven bits only as an LPS in one of the last states, and the two MPS that
 * win back what it loses shift out one each. So a symbol never makes more than a byte, even when stuffed:
 * the code value can overwrite the symbols, if it starts far enough ahead for the flushes. */
enum { FLUSH_BYTES = 3 };

INLINE uint32_t code_lead(uint32_t passes)
{
    return (2 * CODE_MARGIN + FLUSH_BYTES * passes + CHUNK - 1) / CHUNK * CHUNK;
}

/* A sample has a decision in each plane and a sign. A run costs two more when it ends, once in a column. */
INLINE uint32_t most_symbols(uint32_t area, uint32_t passes)
{
    return area * (uint32_t)(planes_reached(passes) + 1) + area / 2 + 4 * passes;
}

INLINE uint32_t raw_room(unsigned style, uint32_t area, uint32_t passes)
{
    return style & STYLE_BYPASS ? most_symbols(area, passes) / 8 + 5 * passes + 3 * CODE_MARGIN : 0;
}

#endif
