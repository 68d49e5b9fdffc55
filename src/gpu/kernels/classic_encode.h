/* The kernels of the classic block encoder, which classic_encode_jobs.h lists. */
#ifndef JK_KERNELS_CLASSIC_ENCODE_H
#define JK_KERNELS_CLASSIC_ENCODE_H

#include "gpu/kernels/classic_encode_model.h"
#include "gpu/kernels/classic_encode_mq.h"
#include "gpu/kernels/classic_encode_stuffing.h"
#include "gpu/kernels/tables.h"

typedef struct CodingItem {
    GLOBAL const CodingJob *job;
    GLOBAL DraftBlock *block;
    GLOBAL const DeviceBand *band;
    uint64_t record;
} CodingItem;

/* The launch's blocks are numbered across its pictures. */
INLINE CodingItem coding_item(Warp w, uint32_t number)
{
    w.index = number;
    GLOBAL const CodingJob *job = JOBS_OF(w, CodingJob) + find_job(w, sizeof(CodingJob));
    GLOBAL DraftBlock *block = blocks_of(w, job->draft) + (number - job->first_warp);
    CodingItem item = {job, block, band_of(w, job->draft, block),
                       job->records + (uint64_t)(number - job->first_warp) * sizeof(TokenRecord)};
    return item;
}

INLINE GLOBAL TokenRecord *record_at(Warp w, uint64_t place)
{
    return (GLOBAL TokenRecord *)(w.scratch + place);
}

INLINE GLOBAL CodingReply *reply_of(Warp w, GLOBAL const CodingJob *job)
{
    return (GLOBAL CodingReply *)(w.replies + job->reply);
}

INLINE void size_classic(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    if (lane_job(w) >= w.launch.argument) return;
    const CodingItem item = coding_item(w, lane_job(w));
    keep_passes(item.block, item.job->skipped);
    item.block->size = 0;
    add_to_sum((GLOBAL WideSum *)(w.replies + item.job->reply),
               lay_out_tokens(item.block, item.band->style, item.job->measured).units);
}

/* Sixteen to an octave, the longest first. */
INLINE uint32_t class_of_length(uint32_t chunks)
{
    return LENGTH_CLASSES - 1 - ((bits_of_float((float)(chunks + 1)) - bits_of_float(1.0F)) >> 19);
}

INLINE void model_classic(Warp w, LOCAL ModelShared *shared)
{
    const CodingItem item = coding_item(w, w.index);
    TokenRecord record = {
        0, 0, 0, 0, LENGTH_CLASSES - 1, 0, item.band->style, item.block->passes, item.job->measured, 0, 0};
    if (record.passes) {
        const TokenLayout layout = lay_out_tokens(item.block, record.style, record.measured);
        const uint32_t unit = w.lane ? 0 : global_add(&reply_of(w, item.job)->claimed_units, layout.units);
        const uint64_t room = item.job->rooms + (uint64_t)warp_shuffle(w, unit, 0) * ROOM_UNIT;
        record.code = room + layout.code, record.raw = room + layout.raw, record.stops = room + layout.stops;

        BlockModel model = start_model(w, shared, item.block, item.band, record.measured, w.scratch + room);
        TokenWriter writer = {shared->stage,
                              (GLOBAL TokenStride *)(w.scratch + (record.code + code_lead(record.passes))),
                              (GLOBAL uint32_t *)(w.scratch + record.raw),
                              0,
                              0,
                              0};
        model.writer = writer;
        record.stop_count =
            (uint8_t)model_passes(w, &model, item.job, item.block, (GLOBAL Stop *)(w.scratch + record.stops));
        record.length_class = class_of_length(model.writer.chunks);
    }
    if (w.lane) return;
    record.rank = global_add(&reply_of(w, JOBS_OF(w, CodingJob))->of_class[record.length_class], 1);
    *record_at(w, item.record) = record;
}

typedef struct OrderShared {
    uint32_t class_starts[LENGTH_CLASSES];
} OrderShared;

INLINE void order_classic(Warp w, LOCAL OrderShared *shared)
{
    const uint32_t each = LENGTH_CLASSES / WARP_LANES, first = w.lane * each;
    GLOBAL const uint32_t *counts = reply_of(w, JOBS_OF(w, CodingJob))->of_class;
    uint32_t sum = 0;
    for (uint32_t i = first; i < first + each; i++) sum += counts[i];
    uint32_t start = warp_scan(w, sum) - sum;
    for (uint32_t i = first; i < first + each; i++) shared->class_starts[i] = start, start += counts[i];
    warp_sync();
    if (lane_job(w) >= w.launch.argument) return;
    const uint64_t own = coding_item(w, lane_job(w)).record;
    const uint32_t number = shared->class_starts[record_at(w, own)->length_class] + record_at(w, own)->rank;
    record_at(w, coding_item(w, number).record)->in_order = own;
}

INLINE void code_classic(Warp w, LOCAL CoderShared *shared)
{
    for (uint32_t i = w.lane; i < sizeof(EncodingTables) / 4; i += WARP_LANES)
        ((LOCAL uint32_t *)&shared->tables)[i] =
            ((GLOBAL const uint32_t *)&TABLES_OF(w)->classic_encoding)[i];
    warp_sync();
    const uint64_t own = coding_item(w, MIN(lane_job(w), w.launch.argument - 1)).record;
    TokenRecord record = *record_at(w, record_at(w, own)->in_order);
    if (lane_job(w) >= w.launch.argument) record.passes = 0;
    code_tokens(w, shared, record);
}

INLINE void stuff_classic(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    const CodingItem item = coding_item(w, w.index);
    const TokenRecord record = *record_at(w, item.record);
    GLOBAL const uint32_t *code = (GLOBAL const uint32_t *)(w.scratch + (record.code + CODE_MARGIN));
    GLOBAL const Stop *stops = (GLOBAL const Stop *)(w.scratch + record.stops);
    SegmentStuffer stuffer = {
        w,
        code,
        (GLOBAL const uint32_t *)(w.scratch + record.raw),
        code,
        w.work + item.block->coded,
        item.block,
        0,
        0,
        classic_coded_room((uint32_t)item.block->width * item.block->height, item.band->most_planes),
        false};
    write_segments(&stuffer, stops, stops + record.stop_count, record.style);
    if (w.lane) return;
    item.block->size = MIN(stuffer.size, stuffer.room);
    add_to_sum(&reply_of(w, item.job)->bytes, stuffer.size);
    if (stuffer.size > stuffer.room) global_add(&reply_of(w, item.job)->overflows, 1);
}

#endif
