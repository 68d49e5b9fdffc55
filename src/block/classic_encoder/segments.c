/* Starts and flushes codeword segments, finds where they can be cut, and stuffs them.
 *
 * The segments of a block follow one another in its code value. Each starts with the bit that is the top of
 * C at first, which is always zero and is not sent, and ends with the 16 bits of the last C. */
#include "block/classic_encoder/stages.h"

enum { REGISTER_BITS = 16 };

/* ---- Stops ---- */

static void reset_contexts(BlockWork *block)
{
    memset(block->contexts, 0, sizeof block->contexts);
    block->contexts[CONTEXT_ZERO] = MQ_START_ISOLATED;
    block->contexts[CONTEXT_RUN] = MQ_START_RUN;
    block->contexts[CONTEXT_UNIFORM] = MQ_UNIFORM;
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
        /* C's top bit followed by ones lies in the interval. T.800 D.4.2 wants C itself. */
        unsigned ones = block->style & STYLE_PREDICTABLE ? 0 : 0x7FFF;
        append_code_bits(&block->code, block->c | ones, REGISTER_BITS);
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
    const uint8_t *bits;
    int64_t position;
    uint8_t *out;
    bool after_ff;
} Stuffer;

/* Writes the fewest bytes that take the bits up to `end`. */
static void stuff_until(Stuffer *stuffer, int64_t end)
{
    Stuffer s = *stuffer;
    while (s.position < end) {
        uint64_t word = code_bits_at(s.bits, s.position) >> s.after_ff;
        store_big_endian(s.out, word);
        /* The lowest set bit is in the first 0xFF among seven bytes. */
        uint64_t bytes = __builtin_bswap64(word);
        uint64_t ff = (~bytes - 0x0101010101010101) & bytes & 0x0080808080808080;
        s.position -= s.after_ff;
        if (LIKELY(!ff && end - s.position >= 56)) {
            s.out += 7;
            s.position += 56;
            s.after_ff = false;
            continue;
        }
        int64_t count = MIN(__builtin_ctzll(ff | (uint64_t)1 << 55) / 8 + 1, (end - s.position + 7) / 8);
        s.out += count;
        s.position += 8 * count;
        s.after_ff = (uint8_t)(bytes >> (8 * count - 8)) == 0xFF;
    }
    *stuffer = s;
}

/* A decoder reads ones past the end, so the code value must be sent up to the first bit in which it differs
 * from the top of the interval. */
static int64_t shortest_prefix(const uint8_t *bits, const Stop *stop)
{
    enum { WINDOW = 56 };
    int64_t end = stop->position;
    uint64_t value = code_bits_at(bits, end - WINDOW) >> (64 - WINDOW);
    uint64_t top = value + (uint16_t)(stop->top - value);
    while (top >> WINDOW) {
        end -= WINDOW;
        value = code_bits_at(bits, end - WINDOW) >> (64 - WINDOW);
        top = value + 1;
    }
    return end + 1 - bit_length(value ^ top);
}

/* Sets the ends of the segment that starts with `stop`, and returns its last stop. */
static const Stop *write_segment(const BlockWork *block, const Stop *stop, Stuffer *stuffer,
                                 const uint8_t *data)
{
    const Stop *last = stop;
    while (!last->ends_segment) last++;
    bool predictable = block->style & STYLE_PREDICTABLE;
    int64_t flushed = last->raw ? last->position : (int64_t)last->position - (REGISTER_BITS - 1);

    for (; stop <= last; stop++) {
        int64_t needed = stop->raw ? stop->position : MIN(shortest_prefix(stuffer->bits, stop), flushed);
        bool whole = predictable && stop == last;
        stuff_until(stuffer, whole ? flushed : needed);
        if (whole && stop->raw && stuffer->after_ff) stuff_until(stuffer, flushed + 1);
        block->passes[stop->pass].end = (uint32_t)(stuffer->out - data) - stuffer->after_ff;
    }
    stuffer->out -= stuffer->after_ff;
    return last;
}

uint32_t jk_classic_write_segments(const BlockWork *block, uint8_t *out)
{
    int64_t code_position = 1, raw_position = 0;
    Stuffer stuffer = {.out = out};
    for (const Stop *stop = block->stops; stop < block->stops_end; stop++) {
        stuffer = stop->raw ? (Stuffer){block->raw.start, raw_position, stuffer.out, false}
                            : (Stuffer){block->code.start, code_position, stuffer.out, false};
        stop = write_segment(block, stop, &stuffer, out);
        if (stop->raw)
            raw_position = stop->position + RAW_PADDING_BITS;
        else
            code_position = stop->position + 1;
    }
    return (uint32_t)(stuffer.out - out);
}
