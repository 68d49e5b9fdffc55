/* Unstuffing in scalar code: seven bytes a step where none can be stuffed, else one. */
#ifndef JK_HT_UNSTUFF_PORTABLE_H
#define JK_HT_UNSTUFF_PORTABLE_H

#include "block/ht/stages.h"

typedef struct BitWriter {
    uint8_t *out;
    size_t position;
    uint64_t partial; /* the bits of the last, unfinished byte */
} BitWriter;

INLINE void put_bits(BitWriter *writer, uint64_t bits, unsigned count)
{
    unsigned used = writer->position % 8;
    uint64_t word = writer->partial | low_bits(bits, count) << used;
    memcpy(writer->out + writer->position / 8, &word, sizeof word);
    writer->partial = word >> ((used + count) & ~7U);
    writer->position += count;
}

INLINE size_t finish(BitWriter *writer, uint8_t fill)
{
    size_t bits = writer->position;
    put_bits(writer, fill, 8);
    memset(writer->out + ceil_div(bits, 8), fill, UNSTUFFED_FILL);
    return bits;
}

INLINE bool has_full_byte(uint64_t x) { return (~x - EACH_BYTE(1)) & x & EACH_BYTE(0x80); }

INLINE size_t unstuff_forward(uint8_t *out, const uint8_t *in, size_t size, uint8_t fill)
{
    BitWriter writer = {out, 0, 0};
    bool stuffed = false;
    for (size_t i = 0; i < size;) {
        if (size - i >= 8 && !stuffed && !has_full_byte(load_le64(in + i))) {
            put_bits(&writer, load_le64(in + i), 56);
            i += 7;
        } else {
            put_bits(&writer, in[i], 8 - stuffed);
            stuffed = in[i++] == 0xFF;
        }
    }
    return finish(&writer, fill);
}

INLINE size_t unstuff_backward(uint8_t *out, const uint8_t *end, size_t size, unsigned forced)
{
    BitWriter writer = {out, 0, 0};
    unsigned before = 0xFF;
    for (size_t i = 0; i < size; forced = 0) {
        uint64_t next = load_be64(end - i - 8) | forced;
        if (size - i >= 8 && !has_full_byte(next | EACH_BYTE(0x80))) {
            put_bits(&writer, next, 56);
            before = next >> 48 & 0xFF;
            i += 7;
        } else {
            put_bits(&writer, next, 8 - is_stuffed_backward(before, (uint32_t)next));
            before = next & 0xFF;
            i++;
        }
    }
    return finish(&writer, 0);
}

#endif
