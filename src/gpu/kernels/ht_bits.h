/* The stuffed bit streams of HT blocks, as one lane reads them. */
#ifndef JK_KERNELS_HT_BITS_H
#define JK_KERNELS_HT_BITS_H

#include "gpu/kernels/coefficients.h"
#include "gpu/kernels/tables.h"

typedef struct HtSegments {
    GLOBAL const uint8_t *data;
    uint32_t cleanup_size, refinement_size;
    uint32_t suffix_size; /* 0 if the cleanup segment is malformed */
} HtSegments;

INLINE HtSegments find_ht_segments(Warp w, PRIVATE const DeviceBlock *block)
{
    GLOBAL const uint32_t *lengths = (GLOBAL const uint32_t *)(w.upload + block->data);
    HtSegments segments = {(GLOBAL const uint8_t *)(lengths + block->segment_count), lengths[0], 0, 0};
    if (block->segment_count > 1) segments.refinement_size = lengths[1];
    segments.suffix_size = cleanup_suffix_size(segments.data, segments.cleanup_size);
    return segments;
}

/* Gives zeros past the end. A byte is loaded one step ahead, so that nothing waits for it. */
typedef struct LaneBits {
    GLOBAL const uint8_t *next;
    uint32_t bytes_left, upcoming, before;
    uint64_t window;
    uint32_t count;
} LaneBits;

INLINE void load_upcoming(PRIVATE LaneBits *bits, bool backward)
{
    bits->upcoming = 0;
    if (!bits->bytes_left) return;
    bits->bytes_left--;
    bits->upcoming = backward ? *--bits->next : *bits->next++;
}

/* VLC and MagRef run backward, and SigProp forward. */
INLINE LaneBits open_lane_bits(GLOBAL const uint8_t *first, uint32_t size, bool backward)
{
    LaneBits bits = {backward ? first + size : first, size, 0, backward ? 0xFFU : 0, 0, 0};
    load_upcoming(&bits, backward);
    return bits;
}

INLINE void fill_lane_bits(PRIVATE LaneBits *bits, uint32_t wanted, bool backward)
{
    while (bits->count < wanted) {
        uint32_t byte = bits->upcoming;
        uint32_t size = 8 - (backward ? is_stuffed_backward(bits->before, byte) : bits->before == 0xFF);
        load_upcoming(bits, backward);
        bits->window |= low_bits(byte, size) << bits->count;
        bits->count += size, bits->before = byte;
    }
}

INLINE void drop_lane_bits(PRIVATE LaneBits *bits, uint32_t count)
{
    bits->window >>= count, bits->count -= count;
}

#endif
