#include "block/classic/streams.h"

typedef struct {
    uint8_t *out;
    uint64_t pending; /* the bits of the unfinished byte, at the top */
    unsigned count;
} BitWriter;

/* Appends the top `count` bits, at most 56. The others are zero. */
INLINE void append(BitWriter *writer, uint64_t bits, unsigned count)
{
    writer->pending |= bits >> writer->count;
    uint64_t big_endian = __builtin_bswap64(writer->pending);
    memcpy(writer->out, &big_endian, sizeof big_endian);
    count += writer->count;
    writer->out += count / 8;
    writer->pending <<= count & 56;
    writer->count = count % 8;
}

/* The lowest set bit is the top bit of the first 0xFF among seven bytes. */
INLINE uint64_t find_ff(uint64_t bytes) { return (~bytes - 0x0101010101010101) & bytes & 0x0080808080808080; }

/* A set stuffed bit is a carry out of the 0xFF before it, whose ones end the output so far. */
INLINE void carry(BitWriter *writer, const uint8_t *start)
{
    writer->pending = 0;
    for (uint8_t *byte = writer->out; byte > start && ++*--byte == 0;) {
    }
}

uint8_t *jk_classic_unstuff_next(Segments *segments, uint8_t *stream)
{
    const CodedBlock *block = segments->block;
    uint32_t length = segments->index < block->segment_count ? block->segment_lengths[segments->index++] : 0;
    const uint8_t *in = segments->data, *end = in + MIN(length, readable_size(block));
    segments->data += length;

    BitWriter writer = {stream, 0, 0};
    while (in < end) {
        uint64_t bytes = load_le64(in);
        if (LIKELY(end - in > 7 && !find_ff(bytes))) {
            append(&writer, __builtin_bswap64(bytes) & ~(uint64_t)0xFF, 56);
            in += 7;
            continue;
        }
        /* Take the bytes up to the last one or the first 0xFF, whichever comes sooner. */
        unsigned last = 8 * (unsigned)MIN(end - in, 7) - 8;
        bytes = (bytes & ~(UINT64_MAX << last)) | (uint64_t)0xFF << last;
        unsigned bits = (unsigned)__builtin_ctzll(find_ff(bytes)) + 1;
        append(&writer, load_be64(in) & ~(UINT64_MAX >> bits), bits);
        in += bits / 8;
        if (in == end || *in > 0x8F) break; /* a marker ends the segment */
        if (*in & 0x80) carry(&writer, stream);
        append(&writer, (uint64_t)*in++ << 57, 7);
    }
    *writer.out++ = (uint8_t)(writer.pending >> 56 | 0xFFu >> writer.count);
    memset(writer.out, 0xFF, STREAM_TAIL);
    return writer.out;
}
