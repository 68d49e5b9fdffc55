/* MEL and VLC, which are serial: a block in each lane, decoded to the records of block/ht/codes.h. */
#ifndef JK_KERNELS_HT_RECORDS_H
#define JK_KERNELS_HT_RECORDS_H

#include "block/ht/quad_pairs.h"
#include "gpu/kernels/ht_bits.h"

/* A bit of corner_between for each corner above the row. A lane has a column, and so a bank, to itself. */
typedef struct RecordsShared {
    uint32_t corners[MAX_BLOCK_SIDE / 2 / 32 + 2][WARP_LANES];
} RecordsShared;

typedef struct RecordReader {
    Mel mel;
    LaneBits vlc;
    uint32_t all_records, last_records; /* of the row: ORed together, and of its last pair */
} RecordReader;

INLINE void read_record_row(Warp w, LOCAL RecordsShared *shared, PRIVATE RecordReader *reader, bool first_row,
                            uint32_t quads, GLOBAL uint32_t *records)
{
    uint64_t above = 0;
    uint32_t below = 0, left = 0, x = 0;
    reader->all_records = 0;
    for (; x < quads; x += 2, above >>= 2) {
        if (!first_row && x % 32 == 0)
            above = shared->corners[x / 32][w.lane] | (uint64_t)shared->corners[x / 32 + 1][w.lane] << 32;
        uint32_t near = (uint32_t)above;
        fill_lane_bits(&reader->vlc, LONGEST_PAIR_BITS, true);
        QuadPair pair = read_quad_pair(&TABLES_OF(w)->ht, &reader->mel, reader->vlc.window, first_row,
                                       (near & 1) | (near & 2) << 1 | context_after(left),
                                       (near >> 1 & 1) | (near & 4), x + 1 < quads);
        drop_lane_bits(&reader->vlc, pair.vlc_bits);
        records[x / 2] = reader->last_records = pair.records;
        reader->all_records |= pair.records;
        below |= (corner_between(left, pair.first) + 2U * corner_between(pair.first, pair.second)) << x % 32;
        left = pair.second;
        if (x % 32 == 30) shared->corners[x / 32][w.lane] = below, below = 0;
    }
    shared->corners[x / 32][w.lane] = below | (uint32_t)corner_between(left, 0) << x % 32;
    shared->corners[x / 32 + 1][w.lane] = 0;
}

INLINE void ht_records(Warp w, LOCAL RecordsShared *shared)
{
    if (lane_job(w) >= w.launch.job_count) return;
    DeviceBlock block = JOBS_OF(w, DeviceBlock)[lane_job(w)];
    HtSegments segments = find_ht_segments(w, &block);
    GLOBAL uint32_t *records = (GLOBAL uint32_t *)(w.work + block.scratch);
    if (!segments.suffix_size) {
        for (uint32_t i = 0; i < ht_records_size(block.width, block.height) / 4; i++) records[i] = 0;
        report_damage(w, &block);
        return;
    }

    /* The suffix's last byte only holds its length. */
    GLOBAL const uint8_t *suffix = segments.data + (segments.cleanup_size - segments.suffix_size);
    RecordReader reader = {open_mel(suffix, segments.suffix_size - 1),
                           open_lane_bits(suffix, segments.suffix_size - 1, true), 0, 0};
    reader.vlc.upcoming |= LENGTH_NIBBLE;
    fill_lane_bits(&reader.vlc, LENGTH_NIBBLE_BITS, true);
    drop_lane_bits(&reader.vlc, LENGTH_NIBBLE_BITS);

    uint32_t quads = (block.width + 1U) / 2, last_column = 0;
    for (uint32_t y = 0; y < block.height; y += 2, records += ht_record_pitch(block.width) / 4) {
        read_record_row(w, shared, &reader, y == 0, quads, records);
        last_column |= reader.last_records >> (quads % 2 ? 0 : 16);
    }
    uint32_t last_row = reader.all_records | reader.all_records >> 16;
    if ((block.width % 2 && (last_column & STATE_RIGHT_COLUMN)) ||
        (block.height % 2 && (last_row & STATE_BOTTOM_ROW)))
        report_damage(w, &block);
}

#endif
