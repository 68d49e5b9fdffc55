/* A warp for each packet's header. 32 blocks at a time put their bits in a window of shared memory, which is
 * stuffed 32 bytes at a time. A header is made once for its size and again in its place, and never kept. */
#ifndef JK_KERNELS_PACKET_HEADERS_H
#define JK_KERNELS_PACKET_HEADERS_H

#include "format/packet_code.h"
#include "gpu/kernels/packet_trees.h"

enum { HEADER_WINDOW_WORDS = 64, HEADER_WINDOW_BITS = 32 * HEADER_WINDOW_WORDS };

typedef struct HeaderShared {
    uint32_t window[HEADER_WINDOW_WORDS + 2]; /* highest bit first; the last byte's padding may run over */
    TreeShape shapes[PRECINCT_GRIDS];
} HeaderShared;

/* One lane's. Bits that fall outside the window are dropped, and positions before it wrap around. */
struct HeaderWriter {
    LOCAL uint32_t *window;
    bool only_counts;
    uint32_t position;
    uint64_t latest;
};

INLINE void put_header_bits(PRIVATE HeaderWriter *writer, unsigned count, uint32_t value)
{
    writer->position += count;
    writer->latest = writer->latest << count | value;
    if (writer->only_counts || !value) return;
    const uint32_t last = writer->position - 1, word = last / 32;
    const uint64_t aligned = (uint64_t)value << (31 - last % 32);
    if (word < HEADER_WINDOW_WORDS) local_or(&writer->window[word], (uint32_t)aligned);
    if (word - 1 < HEADER_WINDOW_WORDS && aligned >> 32)
        local_or(&writer->window[word - 1], (uint32_t)(aligned >> 32));
}

/* ---- Stuffing */

/* The same in every lane. */
typedef struct StuffedHeader {
    GLOBAL uint8_t *bytes;
    uint32_t size, capacity; /* bytes past the capacity are only counted */
    uint32_t next, end;      /* in the window: the next byte's first bit, and the end of all bits */
    uint32_t after_ff;       /* the next byte then starts a bit early, and that bit is cleared */
} StuffedHeader;

/* Takes the bytes that end by `limit`. Each step assumes no 0xFF, and is right up to the first. */
INLINE void stuff_header(Warp w, LOCAL const uint32_t *window, PRIVATE StuffedHeader *header, uint32_t limit)
{
    warp_sync();
    while (header->next + 8 <= limit) {
        uint32_t count = MIN((limit - header->next) / 8, (uint32_t)WARP_LANES), byte = 0;
        if (w.lane < count) {
            uint32_t first = header->next + 8 * w.lane;
            uint64_t pair = (uint64_t)window[first / 32] << 32 | window[first / 32 + 1];
            byte = (uint32_t)(pair >> (56 - first % 32)) & (w.lane == 0 && header->after_ff ? 0x7F : 0xFF);
        }
        const uint32_t full = warp_ballot(w, byte == 0xFF);
        if (full) count = (uint32_t)bit_length32(full ^ (full - 1));
        if (w.lane < count && header->size + w.lane < header->capacity)
            header->bytes[header->size + w.lane] = (uint8_t)byte;
        header->after_ff = full != 0;
        header->size += count, header->next += 8 * count - header->after_ff;
    }
}

INLINE void start_window(Warp w, LOCAL uint32_t *window, uint32_t first_word)
{
    warp_sync();
    for (uint32_t i = w.lane; i < HEADER_WINDOW_WORDS + 2; i += WARP_LANES) window[i] = i ? 0 : first_word;
    warp_sync();
}

/* ---- Blocks */

/* Adds the bits of a block from each lane that has one. Most are short, and are worked out only once. */
INLINE void put_block_headers(Warp w, LOCAL uint32_t *window, PRIVATE StuffedHeader *header, TagTrees trees,
                              LayerSpan span, GridBlock block, Addition next, bool has_block)
{
    enum { SLIDE = HEADER_WINDOW_BITS - 32 };
    HeaderWriter counter = {window, true, 0, 0};
    if (has_block) put_block_header(&counter, trees, block.x, block.y, span, block.view, next);
    const uint32_t count = counter.position, through = warp_scan(w, count);
    uint32_t first = header->end + through - count;
    header->end += warp_shuffle(w, through, WARP_LANES - 1);
    for (;; first -= SLIDE, header->next -= SLIDE, header->end -= SLIDE) {
        HeaderWriter writer = {window, false, first, 0};
        if (count <= 64) {
            put_header_bits(&writer, count - MIN(count, 32u), (uint32_t)(counter.latest >> 32));
            put_header_bits(&writer, MIN(count, 32u), (uint32_t)counter.latest);
        } else if ((int32_t)first < HEADER_WINDOW_BITS && (int32_t)(first + count) > 0) {
            put_block_header(&writer, trees, block.x, block.y, span, block.view, next);
        }
        if (header->end <= HEADER_WINDOW_BITS) break;
        stuff_header(w, window, header, HEADER_WINDOW_BITS);
        start_window(w, window, window[HEADER_WINDOW_WORDS - 1]);
    }
}

INLINE bool is_filled(Warp w, DevicePackets packets, uint32_t packet)
{
    return *filled_word(w, packets, packet) >> packet % 32 & 1;
}

/* Returns the size of the body. With no capacity, it tells the additions where they lie in that. */
INLINE uint64_t make_header(Warp w, LOCAL HeaderShared *shared, DeviceDraft draft, DevicePackets packets,
                            uint32_t packet, PRIVATE StuffedHeader *header)
{
    if (!is_filled(w, packets, packet)) {
        if (w.lane == 0 && header->capacity) *header->bytes = 0;
        header->size = 1;
        return 0;
    }
    LayerSpan span = {packet % packets.layers, packet % packets.layers};
    while (span.first && !is_filled(w, packets, packet - (span.last - span.first) - 1)) span.first--;
    start_window(w, shared->window, 1u << 31);
    header->end = 1;
    uint64_t body_size = 0;
    for (uint32_t g = 0; g < PRECINCT_GRIDS; g++) {
        const OpenGrid grid =
            open_grid(w, draft, packets, packet / packets.layers * PRECINCT_GRIDS + g, &shared->shapes[g]);
        const uint32_t leaves = grid.trees.columns * grid.trees.rows;
        for (uint32_t first = 0; first < leaves; first += WARP_LANES) {
            const bool has_block = first + w.lane < leaves;
            GridBlock block = block_at_leaf(w, draft, packets, grid, has_block ? first + w.lane : first);
            while (block.placed->addition.layer < span.last) block.placed++;
            const Addition next = block.placed->addition;
            put_block_headers(w, shared->window, header, grid.trees, span, block, next, has_block);
            if (header->capacity) continue;
            const bool adds = has_block && next.layer == span.last;
            const uint32_t size = adds ? size_of_addition(block.view, next) : 0, through = warp_scan(w, size);
            if (adds) block.placed->offset = (uint32_t)body_size + through - size;
            body_size += warp_shuffle(w, through, WARP_LANES - 1);
        }
    }
    stuff_header(w, shared->window, header, header->end + 7);
    return body_size;
}

INLINE void size_packets(Warp w, LOCAL HeaderShared *shared)
{
    const SizingJob job = JOBS_OF(w, SizingJob)[find_job(w, sizeof(SizingJob))];
    const uint32_t packet = w.index - job.first_warp;
    StuffedHeader header = {w.work, 0, 0, 0, 0, 0};
    const uint64_t body_size = make_header(w, shared, job.draft, job.packets, packet, &header);
    const PacketSizes sizes = {header.size, body_size >> 32 ? ~0u : (uint32_t)body_size};
    if (w.lane == 0) ((GLOBAL PacketSizes *)(w.replies + job.sizes))[packet] = sizes;
}

#endif
