/* The bits of a packet header: most significant first, with only seven in the byte after 0xFF. */
#ifndef JK_HEADER_BITS_H
#define JK_HEADER_BITS_H

#include "base/source.h"

/* Where the bytes come from. Past `end`, or once a read has failed, they are zeros. */
typedef struct HeaderBytes {
    Reader *reader;
    jet2k_report *report;
    uint64_t position, end;
    uint64_t marker_end;  /* of the first marker code that was read, or 0 */
    uint32_t short_bytes; /* bit i: whether the byte at position - i holds seven bits */
    bool failed;
} HeaderBytes;

/* Small enough to stay in registers. */
typedef struct HeaderBits {
    uint64_t window;
    unsigned count;
    HeaderBytes *bytes;
} HeaderBits;

static NOINLINE HeaderBits refill_slowly(HeaderBits bits)
{
    HeaderBytes *from = bits.bytes;
    for (; bits.count <= 56; from->position++) {
        const uint8_t *next = NULL;
        if (from->position < from->end && !from->failed) {
            next = peek(from->reader, from->position, 1, from->report);
            from->failed = !next;
        }
        uint64_t byte = next ? *next : 0, width = 8 - (from->short_bytes & 1);
        if (width == 7 && byte >= 0x90 && !from->marker_end) from->marker_end = from->position + 1;
        bits.window |= byte << (64 - width) >> bits.count;
        bits.count += (unsigned)width;
        from->short_bytes = from->short_bytes << 1 | (byte == 0xFF);
    }
    return bits;
}

/* Leaves at least 32 bits in the window. */
INLINE void refill(HeaderBits *bits)
{
    if (bits->count >= 32) return;
    HeaderBytes *from = bits->bytes;
    const Reader *reader = from->reader;
    if (LIKELY(from->position >= reader->start && from->position + 4 <= MIN(from->end, reader->end))) {
        uint32_t word = load_be32(reader->bytes + (from->position - reader->start));
        if (LIKELY(!(((~word - 0x01010101) & word & 0x80808080) | (from->short_bytes & 1)))) {
            bits->window |= (uint64_t)word << (32 - bits->count);
            bits->count += 32;
            from->position += 4, from->short_bytes <<= 4;
            return;
        }
    }
    *bits = refill_slowly(*bits);
}

INLINE void drop_bits(HeaderBits *bits, unsigned count) { bits->window <<= count, bits->count -= count; }

/* Up to 32. */
INLINE uint32_t read_bits(HeaderBits *bits, unsigned count)
{
    refill(bits);
    uint32_t value = (uint32_t)(bits->window >> 1 >> (63 - count));
    drop_bits(bits, count);
    return value;
}

/* Counts bits equal to `bit`, and takes the other bit that ends them unless there are `most` first. */
INLINE uint32_t read_run(HeaderBits *bits, bool bit, uint32_t most)
{
    for (uint32_t total = 0;;) {
        refill(bits);
        uint32_t room = MIN(most - total, 31);
        uint32_t run = (uint32_t)__builtin_clzll((bit ? ~bits->window : bits->window) | 1ull << (63 - room));
        drop_bits(bits, run + (run < room));
        total += run;
        if (LIKELY(run < 31)) return total;
    }
}

/* Gives back the bytes that were read ahead. A header that ends in 0xFF owns the next byte too. */
INLINE void finish_header(HeaderBits *bits)
{
    HeaderBytes *from = bits->bytes;
    for (unsigned width; bits->count >= (width = 8 - (from->short_bytes >> 1 & 1)); bits->count -= width)
        from->position--, from->short_bytes >>= 1;
    from->position += from->short_bytes & 1;
}

#endif
