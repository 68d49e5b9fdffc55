/* The three streams of a cleanup pass as the quad coders leave them, and their joining into a segment. */
#ifndef JK_HT_ENCODER_SEGMENT_H
#define JK_HT_ENCODER_SEGMENT_H

#include "block/ht_encoder/kernels.h"

enum {
    STREAM_SLACK = 256,
    STREAM_ZEROS = 64, /* bytes that must follow a stream's bits */
    MAGSGN_ROOM = MAX_BLOCK_AREA * 8 + STREAM_SLACK,
    VLC_ROOM = MOST_QUADS * 3 + STREAM_SLACK,
    MOST_MEL_EVENTS = MOST_QUADS + MAX_BLOCK_SIDE / 4, /* pairs of the first row add their own */
    MEL_ROOM = MOST_MEL_EVENTS + STREAM_SLACK,
};

/* Bits are lowest first and not yet stuffed. MEL is still its events: how many, and where the ones are. */
typedef struct Streams {
    size_t magsgn_bits, vlc_bits, mel_events, mel_one_count;
    _Alignas(CACHE_LINE) uint16_t mel_ones[MOST_MEL_EVENTS + CACHE_LINE];
    uint8_t mel[MEL_ROOM], stuffed[CACHE_LINE + VLC_ROOM]; /* working space */
    uint8_t vlc[VLC_ROOM], magsgn[MAGSGN_ROOM];
} Streams;

/* Return the segment's size. */
size_t jk_ht_write_segment_portable(Streams *streams, uint8_t *out);
size_t jk_ht_write_segment_avx2(Streams *streams, uint8_t *out);
size_t jk_ht_write_segment_avx512(Streams *streams, uint8_t *out);
size_t jk_ht_write_segment_neon(Streams *streams, uint8_t *out);

/* Appends to a stream without a branch. */
typedef struct BitWriter {
    uint8_t *next;
    uint64_t pending, used; /* under 8 bits */
} BitWriter;

enum { LONGEST_FIELD = 56 };

INLINE void put_bits(BitWriter *writer, uint64_t bits, uint64_t count)
{
    writer->pending |= bits << writer->used;
    writer->used += count;
    memcpy(writer->next, &writer->pending, sizeof writer->pending);
    writer->next += writer->used / 8;
    writer->pending >>= writer->used & 56;
    writer->used &= 7;
}

/* For fields of up to 64 bits. */
INLINE void put_long_bits(BitWriter *writer, uint64_t bits, uint64_t count)
{
    put_bits(writer, (uint32_t)bits, MIN(count, 32));
    put_bits(writer, bits >> 32, count - MIN(count, 32));
}

/* Returns the number of bits written. */
INLINE size_t close_bits(BitWriter *writer, const uint8_t *start)
{
    *writer->next = (uint8_t)writer->pending;
    memset(writer->next + 1, 0, STREAM_ZEROS);
    return 8 * (size_t)(writer->next - start) + writer->used;
}

#endif
