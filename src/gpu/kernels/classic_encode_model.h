/* The context model of a classic block, in a warp. Each lane takes every 32nd patch. */
#ifndef JK_CLASSIC_ENCODE_MODEL_H
#define JK_CLASSIC_ENCODE_MODEL_H

#include "gpu/kernels/classic_encode_tokens.h"

/* Slices whose neighbours are read have a border of a stripe and a patch between them, and at both ends. The
 * tallest block has the most patches, and the widest has half as many. */
enum {
    MOST_PATCHES = MAX_BLOCK_SIDE / 4,
    WIDEST_BORDER = MAX_BLOCK_SIDE / PATCH_COLUMNS + 1,
    BORDERED_WORDS = WIDEST_BORDER + 3 * (MOST_PATCHES + 2),
};

typedef struct ModelShared {
    TokenStride stage[STAGE_STRIDES];
    uint32_t bordered[BORDERED_WORDS], marks[MOST_PATCHES];
} ModelShared;

typedef struct BlockModel {
    uint32_t width, height, across, patches;
    uint32_t stripe_factor; /* divides by `across` */
    uint32_t style;
    Orientation orientation;
    bool measured;

    LOCAL PatchWord *negative;
    LOCAL PatchWord *significant; /* before this plane; from its refinement on, after it */
    LOCAL PatchWord *propagated;  /* significant after its propagation pass */
    LOCAL PatchWord *marks;       /* if propagated: refined before. If not: left to the cleanup */
    GLOBAL PatchWord *bits;       /* this plane; the lower ones follow. A lane reads only what it wrote */
    TokenWriter writer;
} BlockModel;

INLINE uint32_t stripe_of(PRIVATE const BlockModel *model, uint32_t i)
{
    return i * model->stripe_factor >> 16;
}
INLINE uint32_t place_in_stripe(PRIVATE const BlockModel *model, uint32_t i)
{
    return i - stripe_of(model, i) * model->across;
}

INLINE Place place_of(PRIVATE const BlockModel *model, uint32_t i)
{
    const uint32_t x = place_in_stripe(model, i);
    Place place = {x ? ~0U : 0, x + 1 < model->across ? ~0U : 0,
                   model->style & STYLE_CAUSAL ? 0 : BOTTOM_SAMPLES, (int)model->across};
    return place;
}

INLINE Patches samples_inside(PRIVATE const BlockModel *model, uint32_t i)
{
    int rows = CLAMP((int)model->height - 4 * (int)stripe_of(model, i), 0, 4);
    int missing = MAX((int)((place_in_stripe(model, i) + 1) * PATCH_COLUMNS - model->width), 0);
    return TOP_SAMPLES * ((1U << rows) - 1) >> 4 * missing;
}

/* ---- Slices ---- */

/* Sets 32 bits of a patch's magnitudes, from plane `top` - 1 down, and returns their signs. */
INLINE Patches load_magnitudes(PRIVATE uint32_t *magnitudes, GLOBAL const uint8_t *first, uint32_t pitch,
                               Patches inside, int size, int top)
{
    Patches negative = 0;
    unrolled_for (int k = 4 * PATCH_COLUMNS - 1; k >= 0; k--) {
        GLOBAL const uint8_t *row = first + (uint64_t)(k % 4) * pitch;
        if (size == 4) {
            int32_t sample = inside >> k & 1 ? ((GLOBAL const int32_t *)row)[k / 4] : 0;
            negative = negative << 1 | (uint32_t)sample >> 31;
            magnitudes[k] = (uint32_t)(sample < 0 ? -sample : sample) << (32 - top);
        } else {
            int64_t sample = inside >> k & 1 ? ((GLOBAL const int64_t *)row)[k / 4] : 0;
            negative = negative << 1 | (sample < 0);
            magnitudes[k] = (uint32_t)((uint64_t)(sample < 0 ? -sample : sample) << (64 - top) >> 32);
        }
    }
    return negative;
}

INLINE void slice_patch(Warp w, PRIVATE const BlockModel *model, GLOBAL const DraftBlock *block,
                        uint32_t pitch, uint32_t i)
{
    const int planes = block->planes, wanted = sliced_planes(planes, block->passes, model->measured);
    const uint32_t size = block->sample_size;
    const Patches inside = samples_inside(model, i);
    const uint32_t x = place_in_stripe(model, i) * PATCH_COLUMNS, y = inside ? 4 * stripe_of(model, i) : 0;
    GLOBAL const uint8_t *first = w.work + (block->kept + (uint64_t)y * pitch + (uint64_t)x * size);
    for (int done = 0; done < wanted; done += 32) {
        uint32_t words[32];
        model->negative[i] = size == 4 ? load_magnitudes(words, first, pitch, inside, 4, planes)
                                       : load_magnitudes(words, first, pitch, inside, 8, planes - done);
        transpose_bits(words, 32);
        if (!done) model->significant[i] = words[31];
        unrolled_for (int k = 0; k < 32; k++)
            if (done + k < wanted) model->bits[(uint32_t)(done + k) * model->patches + i] = words[31 - k];
    }
    model->marks[i] = inside;
}

/* Leaves it ready for the first cleanup. */
INLINE BlockModel start_model(Warp w, LOCAL ModelShared *shared, GLOBAL const DraftBlock *block,
                              GLOBAL const DeviceBand *band, bool measured, GLOBAL uint8_t *room)
{
    BlockModel model;
    model.width = block->width, model.height = block->height;
    model.across = patches_in_stripe(model.width);
    model.patches = patches_in_block(model.width, model.height);
    model.stripe_factor = 0xFFFF / model.across + 1;
    model.style = band->style, model.orientation = (Orientation)band->orientation, model.measured = measured;

    const uint32_t border = model.across + 1, pitch = model.patches + border;
    model.negative = shared->bordered + border;
    model.significant = model.negative + pitch;
    model.propagated = model.significant + pitch;
    model.marks = shared->marks;
    model.bits = (GLOBAL PatchWord *)room;
    for (uint32_t i = w.lane; i < border + 3 * pitch; i += WARP_LANES) shared->bordered[i] = 0;
    warp_sync();
    for (uint32_t i = w.lane; i < model.patches; i += WARP_LANES)
        slice_patch(w, &model, block, band->pitch, i);
    return model;
}

/* ---- Passes ---- */

/* Chains lead only to later patches, so those of earlier rounds are settled. */
INLINE void find_propagated(Warp w, PRIVATE const BlockModel *model, PRIVATE const Place *place, uint32_t i,
                            Patches set)
{
    Patches reached = start_chains(place, model->significant + i, set);
    model->propagated[i] = reached;
    warp_sync();
    for (bool spreads = warp_ballot(w, (set & ~reached) != 0); spreads;) {
        Patches further = follow_chains(place, model->propagated + i, set);
        spreads = warp_ballot(w, further != reached);
        warp_sync();
        model->propagated[i] = reached = further;
        warp_sync();
    }
}

/* Moves the patch's state on, and returns the samples that the pass takes. */
INLINE Patches take_members(PRIVATE const BlockModel *model, uint32_t i, Neighbours neighbours, Patches bits,
                            PassType type)
{
    const Patches marks = model->marks[i], significant = model->significant[i];
    if (type == PASS_REFINEMENT) {
        model->marks[i] = marks | significant;
        model->significant[i] = significant | bits;
        return significant;
    }
    if (type == PASS_CLEANUP) {
        model->marks[i] = marks & model->propagated[i];
        return marks & ~model->propagated[i];
    }
    const Patches open = samples_inside(model, i) & ~significant, members = open & any_neighbour(neighbours);
    model->marks[i] = marks | (open & ~members);
    return members;
}

/* Returns the lane's part of the tally, if the block is measured. */
INLINE Tally model_pass(Warp w, PRIVATE BlockModel *model, PassType type, uint32_t plane, bool raw)
{
    LOCAL const PatchWord *before = type == PASS_PROPAGATION ? model->significant : model->propagated;
    LOCAL const PatchWord *after = type == PASS_CLEANUP ? model->significant : model->propagated;
    Tally tally = 0;
    warp_sync();
    for (uint32_t first = 0; first < model->patches; first += WARP_LANES) {
        const uint32_t i = first + w.lane;
        const Place place = place_of(model, i);
        const Patches bits = model->bits[i], again = model->marks[i];
        if (type == PASS_PROPAGATION) find_propagated(w, model, &place, i, bits);
        const Neighbours neighbours = neighbours_in_pass(&place, before + i, after + i);
        const Patches members = take_members(model, i, neighbours, bits, type);
        if (!warp_ballot(w, members != 0)) continue;

        PatchWord symbols[SYMBOL_SLICES] = {0};
        if (type == PASS_PROPAGATION)
            set_propagation_symbols(symbols, neighbours, members, bits, model->orientation);
        else if (type == PASS_REFINEMENT)
            set_refinement_symbols(symbols, neighbours, members, bits, again);
        else
            set_cleanup_symbols(symbols, neighbours, members, bits, model->orientation);
        if (type != PASS_REFINEMENT) set_signs(symbols, &place, neighbours, model->negative + i, raw);
        if (model->measured)
            tally += tally_patches(type == PASS_REFINEMENT ? members : members & bits, model->bits + i,
                                   (int)model->patches, MIN((int)plane, (int)GAIN_PLANES));
        write_tokens(w, &model->writer, symbols, type, raw);
    }
    if (type != PASS_CLEANUP) return tally;
    if (model->style & STYLE_SEGMENTATION_SYMBOLS) write_segmentation_symbol(w, &model->writer);
    model->bits += model->patches;
    return tally;
}

/* ---- Blocks ---- */

INLINE uint32_t tokens_written(PRIVATE const TokenWriter *writer)
{
    return (writer->chunks + writer->raw_chunks) * CHUNK + writer->staged;
}

INLINE void count_pass(Warp w, PRIVATE const BlockModel *model, GLOBAL WideSum *counts, uint32_t passes,
                       uint32_t pass, uint32_t symbols)
{
    if (w.lane < CLASSIC_COUNTERS)
        add_to_sum(counts + w.lane, count_of_pass(w.lane, model->style, passes, pass, symbols));
    if (pass + 1 < passes) return;
    LOCAL const PatchWord *significant =
        PASS_TYPE(pass) == PASS_CLEANUP ? model->significant : model->propagated;
    for (uint32_t i = w.lane; i < model->patches; i += WARP_LANES)
        add_to_sum(counts + COUNTED_SIGNIFICANT, count_bits(significant[i]));
    if (w.lane == 0) add_to_sum(counts + COUNTED_SAMPLES, (uint64_t)model->width * model->height);
}

/* Returns the number of stops. */
INLINE uint32_t model_passes(Warp w, PRIVATE BlockModel *model, GLOBAL const CodingJob *job,
                             GLOBAL const DraftBlock *block, GLOBAL Stop *stops)
{
    const uint32_t passes = block->passes, planes = block->planes;
    uint32_t stop_count = 0;
    for (uint32_t pass = 0; pass < passes; pass++) {
        const PassType type = PASS_TYPE(pass);
        const bool raw = pass_is_raw(model->style, pass);
        const uint32_t plane = planes - 1 - (pass + 2) / 3, start = tokens_written(&model->writer);
        const Tally tally = model_pass(w, model, type, plane, raw);
        /* A gain is linear in its tally. */
        uint32_t gain =
            model->measured ? warp_scan(w, (uint32_t)tallied_gain(tally, type, plane, job->exact)) : 0;
        Truncation truncation = {0, 0, (float)(int32_t)gain};
        if (w.lane == WARP_LANES - 1 && block->truncations) truncations_of(w.work, block)[pass] = truncation;
        if (job->counted)
            count_pass(w, model, ((GLOBAL CodingReply *)(w.replies + job->reply))->counts, passes, pass,
                       tokens_written(&model->writer) - start);

        if (!pass_has_stop(model->style, passes, model->measured, pass)) continue;
        Stop stop = {0,   model->writer.raw_chunks * CHUNK + model->writer.staged,
                     0,   (uint8_t)pass,
                     raw, pass_is_flushed(model->style, passes, pass)};
        if (w.lane == 0) stops[stop_count] = stop;
        stop_count++;
        if (!raw || stop.ends_segment) fill_chunk(w, &model->writer, raw);
    }
    return stop_count;
}

#endif
