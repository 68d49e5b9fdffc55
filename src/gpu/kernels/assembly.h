/* Puts the parts of a file in their places, which the host has worked out. */
#ifndef JK_KERNELS_ASSEMBLY_H
#define JK_KERNELS_ASSEMBLY_H

#include "gpu/kernels/packet_headers.h"

/* At any alignment. It reads whole words of a buffer of our own, and writes only `size` bytes. */
INLINE void copy_bytes(Warp w, GLOBAL uint8_t *to, GLOBAL const uint8_t *buffer, uint64_t from, uint32_t size)
{
    const uint32_t misfit = (0 - (uint32_t)(uint64_t)to) % 4, head = MIN(misfit, size);
    const uint32_t words = (size - head) / 4, shift = (uint32_t)(from + head) % 4 * 8;
    const uint32_t odd_byte = w.lane < head ? w.lane : w.lane + 4 * words;
    if (odd_byte < size) to[odd_byte] = buffer[from + odd_byte];
    GLOBAL const uint32_t *source = (GLOBAL const uint32_t *)buffer + (from + head) / 4;
    for (uint32_t i = w.lane; i < words; i += WARP_LANES)
        ((GLOBAL uint32_t *)(to + head))[i] =
            shift ? source[i] >> shift | source[i + 1] << (32 - shift) : source[i];
}

INLINE void put_marker(Warp w, GLOBAL uint8_t *to, uint32_t size, uint64_t bytes)
{
    if (w.lane < size) to[w.lane] = (uint8_t)(bytes >> 8 * (size - 1 - w.lane));
}

INLINE void place_headers(Warp w, LOCAL HeaderShared *shared)
{
    const AssemblyJob job = JOBS_OF(w, AssemblyJob)[find_job(w, sizeof(AssemblyJob))];
    const uint32_t packet = w.index - job.first_warp;
    const PacketPlace place = ((GLOBAL const PacketPlace *)(w.upload + job.places))[packet];
    GLOBAL uint8_t *end = w.surface + (job.file + (int64_t)place.body - job.eph_size);
    StuffedHeader header = {end - place.header_size, 0, place.header_size, 0, 0, 0};
    put_marker(w, header.bytes - job.sop_size, job.sop_size, job.sop | (place.sequence & 0xFFFF));
    put_marker(w, end, job.eph_size, job.eph);
    make_header(w, shared, job.draft, job.packets, packet, &header);
}

INLINE void place_bodies(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    const AssemblyJob job = JOBS_OF(w, AssemblyJob)[find_job(w, sizeof(AssemblyJob))];
    const BlockView view = view_of_block(w, job.draft, w.index - job.first_warp);
    GLOBAL const PacketPlace *places = (GLOBAL const PacketPlace *)(w.upload + job.places);
    GLOBAL const PlacedAddition *placed = additions_of(w, job.packets, w.index - job.first_warp);
    for (uint64_t from = view.block->coded; placed->addition.layer != NO_LAYER; placed++) {
        const uint32_t size = size_of_addition(view, placed->addition);
        copy_bytes(w, w.surface + (job.file + (int64_t)(places[placed->packet].body + placed->offset)),
                   w.work, from, size);
        from += size;
    }
}

INLINE void place_markers(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    const MarkersJob job = JOBS_OF(w, MarkersJob)[find_job(w, sizeof(MarkersJob))];
    const uint32_t first = (w.index - job.first_warp) * MARKERS_WARP_BYTES;
    copy_bytes(w, w.surface + (job.to + first), w.upload, job.from + first,
               MIN(job.size - first, (uint32_t)MARKERS_WARP_BYTES));
}

#endif
