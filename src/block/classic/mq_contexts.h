/* The MQ coder's states as words, and how they follow each other. */
#ifndef JK_CLASSIC_MQ_CONTEXTS_H
#define JK_CLASSIC_MQ_CONTEXTS_H

#include "block/classic/mq.h"

#include <stdint.h>

/* A context: state << 17 | MPS << 16 | Qe, so that a decision can start without a table lookup. */
typedef uint32_t Context;

#define NAME_QE(state, qe, after_mps, after_lps, swap) QE_OF_##state = (qe),
enum { MQ_STATES(NAME_QE) };
#define CONTEXT(state, mps) ((state) << 17 | (mps) << 16 | QE_OF_##state)

#define SUCCESSORS(state, qe, after_mps, after_lps, swap) \
    {CONTEXT(after_mps, 0), CONTEXT(after_lps, (swap))},  \
        {CONTEXT(after_mps, 1), CONTEXT(after_lps, 1 - (swap))},
static const struct {
    Context after_mps, after_lps;
} successors[2 * MQ_STATE_COUNT] = {MQ_STATES(SUCCESSORS)};

#define FRESH_CONTEXT(state, qe, after_mps, after_lps, swap) CONTEXT(state, 0),
static const Context fresh_context[MQ_STATE_COUNT] = {MQ_STATES(FRESH_CONTEXT)};

#endif
