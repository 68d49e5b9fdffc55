/* A block is encoded in three stages, of which only the second is serial:
 *
 * 1. The model turns samples into a string of symbols, each a context and a decision.
 * 2. The MQ coder turns that into the bits of a code value, for many blocks side by side if it can.
 * 3. Those bits are cut into segments and stuffed, which also finds where passes end.
 *
 * Carries are settled before stuffing, so a stuffed bit is always zero. */
#ifndef JK_CLASSIC_ENCODER_STAGES_H
#define JK_CLASSIC_ENCODER_STAGES_H

#include "block/classic_encoder/classic_encoder.h"
#include "block/classic_encoder/code_bits.h"

enum {
    SYMBOLS_SLACK = 256, /* the model writes this far past its last symbol */
    MODEL_ROOM = 256 << 10,
};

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
