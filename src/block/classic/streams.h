/* Codeword segments as plain bit strings, which a decoder can read many bytes at a time. */
#ifndef JK_CLASSIC_STREAMS_H
#define JK_CLASSIC_STREAMS_H

#include "block/block.h"
#include "block/classic/passes.h"

enum { STREAM_TAIL = 8 }; /* bytes of ones that follow an unstuffed segment */

/* A block's segments that have not been read yet. */
typedef struct {
    const CodedBlock *block;
    const uint8_t *data;
    unsigned index;
} Segments;

static inline Segments first_segment(const CodedBlock *block) { return (Segments){block, block->data, 0}; }

/* No segment can be read further than this, whatever its length: a pass makes at most ten decisions for four
 * samples, and a byte holds at least seven bits. */
static inline uint32_t readable_size(const CodedBlock *block)
{
    return MIN(block->size, block->passes * (6u * block->width * block->height + 16));
}

/* The room that any one of the block's segments needs. */
static inline size_t stream_capacity(const CodedBlock *block)
{
    return readable_size(block) + 1 + STREAM_TAIL;
}

/* Writes the next segment without its stuffed bits, and returns the start of its tail. */
uint8_t *jk_classic_unstuff_next(Segments *segments, uint8_t *stream);

#endif
