/* The input of the kernels that decode MEL and VLC for a block in each lane. */
#ifndef JK_HT_LANES_H
#define JK_HT_LANES_H

#include "block/ht/unstuff_vectors.h"

enum {
    STEP_QUADS = RECORD_STEP / 2,
    MOST_QUAD_COLUMNS = MAX_BLOCK_SIDE / 2,
    /* Stuffed bytes. A quad takes at most 15 bits, and a pair of bytes holds at least 15. */
    VLC_LONGEST = MAX_BLOCK_AREA / 2 + 2,
    /* An odd number of cache lines each, so that the lanes fall in different sets. */
    VLC_SLOT = 35 * CACHE_LINE,
    MEL_SLOT = 7 * CACHE_LINE,
    MEL_LONGEST = MEL_SLOT - UNSTUFFED_SLACK,
};
_Static_assert(VLC_LONGEST + UNSTUFFED_SLACK <= VLC_SLOT, "a slot holds any stream");

/* A lane's position is held at the end of its stream, so damage cannot lead it astray. A lane that has
 * finished its block, or has none, goes on to make records that nobody reads. */
typedef struct LaneInput {
    uint8_t vlc[GROUP_BLOCKS][VLC_SLOT], mel[GROUP_BLOCKS][MEL_SLOT];
    uint16_t vlc_end[GROUP_BLOCKS], mel_end[GROUP_BLOCKS]; /* in bits */
    uint16_t quad_columns[GROUP_BLOCKS];
} LaneInput;

/* A run of MEL events takes at most one and a half bits each, and the first row has an extra one a pair. */
INLINE size_t longest_mel(const Cleanup *block)
{
    size_t events = (size_t)block->quad_columns * (2 * block->quad_rows + 1) / 2;
    return MIN(events * 3 / 14 + 3, MEL_LONGEST);
}

INLINE void prefetch_suffix(const Cleanup *block)
{
    for (size_t at = 0; at < block->suffix_size; at += CACHE_LINE)
        __builtin_prefetch(block->data + block->magsgn_size + at);
}

/* Fills whole sets of `lanes`. */
INLINE void unstuff_lanes(LaneInput *input, const Cleanup *blocks, int count, int lanes)
{
    enum { PREFETCH_BLOCKS = 4 };
    for (int i = 0; i < MIN(count, PREFETCH_BLOCKS); i++) prefetch_suffix(&blocks[i]);
    for (int i = 0; i < count; i++) {
        if (i + PREFETCH_BLOCKS < count) prefetch_suffix(&blocks[i + PREFETCH_BLOCKS]);
        const uint8_t *suffix = blocks[i].data + blocks[i].magsgn_size;
        size_t size = blocks[i].suffix_size, mel_size = MIN(size, longest_mel(&blocks[i]));
        input->vlc_end[i] =
            unstuff_backward(input->vlc[i], suffix + size, MIN(size, VLC_LONGEST), LENGTH_NIBBLE);
        input->mel_end[i] = unstuff_steps(input->mel[i], suffix, mel_size, 0xFF, true, LENGTH_NIBBLE);
        input->quad_columns[i] = blocks[i].quad_columns;
    }
    for (int i = count; i % lanes; i++) {
        memset(input->vlc[i], 0, UNSTUFFED_FILL);
        memset(input->mel[i], 0, UNSTUFFED_FILL);
        input->vlc_end[i] = input->mel_end[i] = input->quad_columns[i] = 0;
    }
}

/* Drops from the end the blocks that have no quad row y. */
INLINE int blocks_left(const Cleanup *blocks, int count, int y)
{
    while (count && blocks[count - 1].quad_rows <= y) count--;
    return count;
}

#endif
