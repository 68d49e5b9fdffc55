/* Finds where a block's segments end and where they can be cut, as they are stuffed. Shared with the devices.
 *
 * The segments of a block follow one another in its code value. Each starts with the bit that is the top of
 * C at first, which is always zero and is not sent, and ends with the 16 bits of the last C.
 *
 * The includer defines a SegmentStuffer, with `position`, `size` and `after_ff`, and these:
 *
 *     choose_string(stuffer, raw)         the raw bits, or the code value
 *     string_bits(stuffer, position)      at least 57 of them, at the top
 *     stuff_until(stuffer, end)           writes the fewest bytes that take the bits up to `end`
 *     set_pass_end(stuffer, pass, end) */
#ifndef JK_CLASSIC_ENCODER_CUTS_H
#define JK_CLASSIC_ENCODER_CUTS_H

#include "block/classic_encoder/symbols.h"

/* A decoder reads ones past the end, so the code value must be sent up to the first bit in which it differs
 * from the top of the interval. */
INLINE int32_t shortest_prefix(PRIVATE const SegmentStuffer *stuffer, Stop stop)
{
    const int32_t window = 56;
    int32_t end = (int32_t)stop.position;
    uint64_t value = string_bits(stuffer, end - window) >> (64 - window);
    uint64_t top = value + (uint16_t)(stop.top - value);
    while (top >> window) {
        end -= window;
        value = string_bits(stuffer, end - window) >> (64 - window);
        top = value + 1;
    }
    return end + 1 - bit_length(value ^ top);
}

/* Sets the ends of the segment that starts with `stop`, and returns its last stop. */
INLINE GLOBAL const Stop *write_segment(PRIVATE SegmentStuffer *stuffer, GLOBAL const Stop *stop,
                                        unsigned style)
{
    GLOBAL const Stop *last = stop;
    while (!last->ends_segment) last++;
    const bool raw = last->raw;
    const int32_t flushed = (int32_t)last->position - (raw ? 0 : REGISTER_BITS - 1);

    for (; stop <= last; stop++) {
        int32_t needed = raw ? (int32_t)stop->position : shortest_prefix(stuffer, *stop);
        bool whole = style & STYLE_PREDICTABLE && stop == last;
        stuff_until(stuffer, whole ? flushed : MIN(needed, flushed));
        if (whole && raw && stuffer->after_ff) stuff_until(stuffer, flushed + 1);
        set_pass_end(stuffer, stop->pass, stuffer->size - stuffer->after_ff);
    }
    stuffer->size -= stuffer->after_ff;
    stuffer->after_ff = false;
    return last;
}

INLINE void write_segments(PRIVATE SegmentStuffer *stuffer, GLOBAL const Stop *stop, GLOBAL const Stop *end,
                           unsigned style)
{
    for (uint32_t code_position = 1, raw_position = 0; stop < end; stop++) {
        choose_string(stuffer, stop->raw);
        stuffer->position = (int32_t)(stop->raw ? raw_position : code_position);
        stop = write_segment(stuffer, stop, style);
        if (stop->raw)
            raw_position = stop->position + raw_padding_bits(stop->position);
        else
            code_position = stop->position + 1;
    }
}

#endif
