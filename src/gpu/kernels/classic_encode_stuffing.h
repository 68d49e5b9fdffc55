/* A warp stuffs a block's bits, four bytes in each lane, as far as the next 0xFF. That byte is written only
 * with the one after it, since a segment does not end in it. */
#ifndef JK_CLASSIC_ENCODE_STUFFING_H
#define JK_CLASSIC_ENCODE_STUFFING_H

#include "gpu/kernels/classic_encode_jobs.h"

/* All lanes hold the same. */
typedef struct SegmentStuffer {
    Warp w;
    GLOBAL const uint32_t *code, *raw, *words;
    GLOBAL uint8_t *out;
    GLOBAL const DraftBlock *block;
    int32_t position;
    uint32_t size, room; /* bytes past the second are counted, and not written */
    bool after_ff;
} SegmentStuffer;

INLINE void choose_string(PRIVATE SegmentStuffer *stuffer, bool raw)
{
    stuffer->words = raw ? stuffer->raw : stuffer->code;
}

INLINE uint32_t string_word(PRIVATE const SegmentStuffer *stuffer, int32_t position)
{
    GLOBAL const uint32_t *at = stuffer->words + (position >> 5);
    return (uint32_t)(((uint64_t)at[0] << 32 | at[1]) << (position & 31) >> 32);
}

INLINE uint64_t string_bits(PRIVATE const SegmentStuffer *stuffer, int32_t position)
{
    return (uint64_t)string_word(stuffer, position) << 32 | string_word(stuffer, position + 32);
}

INLINE void set_pass_end(PRIVATE const SegmentStuffer *stuffer, unsigned pass, uint32_t end)
{
    if (stuffer->w.lane == 0 && stuffer->block->truncations)
        truncations_of(stuffer->w.work, stuffer->block)[pass].end = MIN(end, stuffer->room);
}

/* How many of a word's bytes come before a 0xFF. */
INLINE uint32_t bytes_before_ff(uint32_t word)
{
    uint32_t found = ((word & 0x7F7F7F7FU) + 0x01010101U) & word & 0x80808080U;
    return (uint32_t)(32 - bit_length32(found)) / 8;
}

INLINE void stuff_until(PRIVATE SegmentStuffer *s, int32_t end)
{
    const Warp w = s->w;
    while (s->position < end) {
        s->position -= s->after_ff;
        const uint32_t wanted = MIN((uint32_t)(end - s->position + 7) / 8, 4U * WARP_LANES), own = 4 * w.lane;
        uint32_t word = own < wanted ? string_word(s, s->position + 8 * (int32_t)own) : 0;
        if (w.lane == 0 && s->after_ff) {
            word &= 0x7FFFFFFF;
            if (s->size <= s->room) s->out[s->size - 1] = 0xFF;
        }
        const uint32_t before = bytes_before_ff(word);
        const uint32_t plain =
            wanted - warp_max(w, before < 4 && own + before < wanted ? wanted - own - before : 0);
        const uint32_t stop = MIN(s->size + plain, s->room);
        unrolled_for (uint32_t k = 0; k < 4; k++)
            if (s->size + own + k < stop) s->out[s->size + own + k] = (uint8_t)(word >> (24 - 8 * k));
        s->after_ff = plain < wanted;
        s->size += plain + s->after_ff;
        s->position += 8 * (int32_t)(plain + s->after_ff);
    }
}

#include "block/classic_encoder/cuts.h"

#endif
