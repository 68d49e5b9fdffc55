/* The lookup tables of classic_blocks, and how they are indexed. Shared by the hosts and the devices. */
#ifndef JK_CLASSIC_TABLES_H
#define JK_CLASSIC_TABLES_H

#include "block/classic/passes.h"

/* A context is Qe << 16 | the offset of its successors | MPS, so that a decision can start without a lookup.
 */
enum { SUCCESSORS_OFFSET = 0x3F8 };

/* Refinement's come last. */
enum {
    FIRST_SIGN_CONTEXT = ZERO_CONTEXTS,
    RUN_CONTEXT = FIRST_SIGN_CONTEXT + SIGN_CONTEXTS,
    FIRST_REFINEMENT_CONTEXT,
    CLASSIC_CONTEXTS = FIRST_REFINEMENT_CONTEXT + REFINEMENT_CONTEXTS
};

/* A frame holds a bit for each sample of ten columns, with the rows above and below their stripe. Bits count
 * up from the bottom right. Its upper word is a view: the three rows and columns at the top left surround a
 * sample. */
enum { FRAME_ROWS = 6, VIEW_CORNER = 13, VIEW_CENTRE = VIEW_CORNER + FRAME_ROWS + 1, NEIGHBOURHOODS = 512 };

/* Each warp copies these to its shared memory. */
typedef struct ContextTables {
    uint64_t successors[2 * MQ_STATE_COUNT]; /* the context after an MPS, and above it that after an LPS */
    uint8_t zero[4][NEIGHBOURHOODS];         /* by orientation */
    uint8_t sign[NEIGHBOURHOODS];
    uint8_t sign_flips[NEIGHBOURHOODS]; /* 1 if the decision is the opposite of the sign */
} ContextTables;

typedef struct ClassicTables {
    ContextTables contexts;
    uint32_t fresh[CLASSIC_CONTEXTS];
} ClassicTables;

/* The product moves the left column into the gap between the other two. */
INLINE uint32_t packed_neighbourhood(uint32_t view) { return view * (1U << 10 | 1U << 1) >> 23; }

INLINE uint32_t zero_context_index(uint32_t significant)
{
    return packed_neighbourhood(significant & 070707U << VIEW_CORNER);
}

/* `negative` is a bit lower than a view, which puts signs where diagonal neighbours would be. */
INLINE uint32_t sign_context_index(uint32_t significant, uint32_t negative)
{
    const uint32_t cross = 020502U << VIEW_CORNER;
    return packed_neighbourhood((significant & cross) | (negative & cross >> 1));
}

#endif
