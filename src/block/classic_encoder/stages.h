/* A block is encoded in three stages, of which only the second is serial:
 *
 * 1. The model turns samples into a string of symbols, each a context and a decision.
 * 2. The MQ coder turns that into the bits of a code value, for many blocks side by side if it can.
 * 3. Those bits are cut into segments and stuffed, which also finds where passes end.
 *
 * Carries are settled before stuffing, so a stuffed bit is always zero. */
#ifndef JK_CLASSIC_ENCODER_STAGES_H
#define JK_CLASSIC_ENCODER_STAGES_H

#include "block/classic/mq.h"
#include "block/classic_encoder/classic_encoder.h"
#include "block/classic_encoder/code_bits.h"

/* A symbol is a byte: the decision in the top bit, over the context. The numbers suit word logic. */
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

enum {
    CHUNK = 32,          /* lanes take this many symbols between looks at their blocks */
    SYMBOLS_SLACK = 256, /* the model writes this far past its last symbol */
    MODEL_ROOM = 256 << 10,
    MQ_START_INTERVAL = 0x8000,
    RAW_PADDING = 0x55, /* follows each segment in the raw bits, to fill its last byte */
    RAW_PADDING_BITS = 8,
};

/* The end of a pass at which something must be noted, flushed or reset. */
typedef struct {
    uint32_t symbols;  /* since the stop before; NO_SYMBOL then fills their last chunk. 0 if raw */
    uint32_t position; /* in the raw bits, or in the code value just past the coder's registers */
    uint16_t top;      /* of the interval: C + A, which wraps */
    uint8_t pass;
    bool raw, ends_segment;
} Stop;

typedef struct {
    CodeBits code, raw;
    const uint8_t *next, *end; /* the symbols that are still to be coded */
    const uint8_t *pause;      /* the end of those before `stop` */
    Stop *stops, *stop, *stops_end;
    CodedPass *passes;
    uint16_t a, c;
    uint8_t contexts[CONTEXT_COUNT]; /* the MPS in the top bit, over the state */
    uint8_t style;
} BlockWork;

struct ClassicEncoderKernels {
    /* Writes the symbols, and sets the block's `end`, stops, raw bits and gains. */
    void (*model)(const ClassicJob *job, BlockWork *block, uint8_t *symbols, void *room);
    /* Codes blocks, given longest first, until too few are left to pay for the lanes. May be null. */
    void (*code_in_lanes)(BlockWork *const *blocks, int count);
    /* Codes what is left of a block. */
    void (*code_alone)(BlockWork *block);
};

static inline bool block_is_coded(const BlockWork *block) { return block->stop == block->stops_end; }

/* Readies a modelled block for the MQ coder. */
void jk_classic_start_coder(BlockWork *block);

/* To be called with `a`, `c` and `code` up to date when the symbols before a stop are coded. Moves on to the
 * next one, and returns whether it has reset the contexts. */
bool jk_classic_pass_stop(BlockWork *block);

/* Writes a coded block's bytes, and up to CODE_MARGIN more, and sets its passes' ends. Returns its size. */
uint32_t jk_classic_write_segments(const BlockWork *block, uint8_t *out);

#endif
