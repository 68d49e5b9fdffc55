/* Starts and flushes codeword segments, and stuffs them. */
#include "block/classic_encoder/stages.h"

/* ---- Stops ---- */

static void reset_contexts(BlockWork *block)
{
    unrolled_for (int i = 0; i < CONTEXT_COUNT; i++) block->contexts[i] = (uint8_t)starting_state(i);
}

static void start_segment(BlockWork *block)
{
    block->a = MQ_START_INTERVAL;
    block->c = 0;
}

void jk_classic_start_coder(BlockWork *block)
{
    reset_contexts(block);
    start_segment(block);
    block->stop = block->stops;
    block->pause = block->next + block->stop->symbols;
}

bool jk_classic_pass_stop(BlockWork *block)
{
    Stop *stop = block->stop;
    stop->position = (uint32_t)block->code.length + REGISTER_BITS;
    stop->top = (uint16_t)(block->c + block->a);
    if (stop->ends_segment) {
        append_code_bits(&block->code, flushed_register(block->c, block->style), REGISTER_BITS);
        start_segment(block);
    }

    block->next = block->pause + (-stop->symbols & (CHUNK - 1));
    do stop++;
    while (stop < block->stops_end && stop->raw);
    block->stop = stop;
    if (block_is_coded(block)) return false;
    block->pause = block->next + stop->symbols;

    if (block->style & STYLE_RESET) reset_contexts(block);
    return block->style & STYLE_RESET;
}

/* ---- Bytes ---- */

typedef struct {
    const BlockWork *block;
    const uint8_t *bits;
    uint8_t *out;
    int64_t position;
    uint32_t size;
    bool after_ff;
} SegmentStuffer;

INLINE void choose_string(SegmentStuffer *stuffer, bool raw)
{
    stuffer->bits = raw ? stuffer->block->raw.start : stuffer->block->code.start;
}

INLINE uint64_t string_bits(const SegmentStuffer *stuffer, int32_t position)
{
    return code_bits_at(stuffer->bits, position);
}

INLINE void set_pass_end(const SegmentStuffer *stuffer, unsigned pass, uint32_t end)
{
    stuffer->block->passes[pass].end = end;
}

static void stuff_until(SegmentStuffer *stuffer, int64_t end)
{
    SegmentStuffer s = *stuffer;
    while (s.position < end) {
        uint64_t word = code_bits_at(s.bits, s.position) >> s.after_ff;
        store_big_endian(s.out + s.size, word);
        /* The lowest set bit is in the first 0xFF among seven bytes. */
        uint64_t bytes = __builtin_bswap64(word);
        uint64_t ff = (~bytes - 0x0101010101010101) & bytes & 0x0080808080808080;
        s.position -= s.after_ff;
        if (LIKELY(!ff && end - s.position >= 56)) {
            s.size += 7;
            s.position += 56;
            s.after_ff = false;
            continue;
        }
        int64_t count = MIN(__builtin_ctzll(ff | (uint64_t)1 << 55) / 8 + 1, (end - s.position + 7) / 8);
        s.size += (uint32_t)count;
        s.position += 8 * count;
        s.after_ff = (uint8_t)(bytes >> (8 * count - 8)) == 0xFF;
    }
    *stuffer = s;
}

#include "block/classic_encoder/cuts.h"

uint32_t jk_classic_write_segments(const BlockWork *block, uint8_t *out)
{
    SegmentStuffer stuffer = {block, .out = out};
    write_segments(&stuffer, block->stops, block->stops_end, block->style);
    return stuffer.size;
}
