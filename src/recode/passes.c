/* Puts blocks into the draft, their passes into layers, and those into packets. Both coders number a block's
 * passes alike, and a block is recoded to the same pass of the same plane. To keep layers, the passes before
 * an HT block's cleanup become placeholders, and every pass stays in its layer. */
#include "plan/jobs.h"
#include "recode/blocks.h"

enum { MOST_PASSES_IN_A_PACKET = 164 };

/* The packet writer tells layers by falling slopes. */
static uint32_t slope_of_layer(uint32_t layer) { return UINT16_MAX - layer; }

jet2k_status jk_number_layers(const TilePair *pair, jet2k_report *report)
{
    Recoding *recoding = pair->recoding;
    Draft *draft = &recoding->draft;
    const uint32_t needed = pair->result->tile->parameters.layers;
    if (needed <= recoding->numbered_layers) return JET2K_OK;
    const uint32_t count = MIN(2 * needed, UINT16_MAX);
    ARENA_NEW(draft->layer_slopes, &draft->codestream.arena, count, report);
    for (uint32_t layer = 0; layer < count; layer++) draft->layer_slopes[layer] = slope_of_layer(layer);
    recoding->numbered_layers = count;
    return JET2K_OK;
}

/* Passes that come before all of the source's go with its first. */
static void choose_layers(Truncation *cuts, int passes, int first_pass, const Destination *to)
{
    const Contribution *from = to->newest, *placeholders = to->placeholders;
    for (int pass = passes; pass--;) {
        while (first_pass + pass < from->first_pass && (from->older || placeholders))
            if (from->older)
                from = from->older;
            else
                from = placeholders, placeholders = NULL;
        cuts[pass].slope = slope_of_layer(from->layer);
    }
}

static jet2k_status add_truncations(const Destination *to, Arena *arena, FinishedBlock block,
                                    int placeholders, jet2k_report *report)
{
    const int passes = placeholders + block.passes;
    Truncation *cuts;
    ARENA_NEW(cuts, arena, passes, report);
    for (int pass = 0; pass < passes; pass++)
        cuts[pass] = (Truncation){pass < placeholders ? 0 : block.ends[pass - placeholders],
                                  .slope = slope_of_layer(0)};
    if (to->layered) choose_layers(cuts, passes, block.first_pass - placeholders, to);
    to->block->truncations = (uintptr_t)cuts;
    return JET2K_OK;
}

static bool fits_packets(const DraftBlock *block)
{
    const Truncation *cuts = truncations_of(NULL, block);
    for (int pass = MOST_PASSES_IN_A_PACKET; pass < block->passes; pass++)
        if (!cuts || cuts[pass].slope == cuts[pass - MOST_PASSES_IN_A_PACKET].slope) return false;
    return true;
}

jet2k_status jk_keep_block(const Destination *to, unsigned slot, FinishedBlock block, jet2k_report *report)
{
    if (!block.passes) return JET2K_OK;
    Recoding *recoding = to->recoding;
    Outlet *outlet = &recoding->outlets[slot];
    DraftBlock *result = to->block;
    const bool is_ht = to->style & STYLE_HT;
    const int placeholders = is_ht && to->layered ? block.first_pass : 0;
    const int planes = to->band_planes - to->zero_planes - (block.first_pass - placeholders) / 3;
    if (!is_ht) TRY(check_depth(planes, report));
    if (planes > to->band_planes) recoding->needs_guard_bit = true;
    result->planes = (uint8_t)planes, result->shift = (uint8_t)(planes - 1);
    result->passes = result->included_passes = (uint8_t)(placeholders + block.passes);
    result->size = block.ends[block.passes - 1];
    const bool has_segments = is_ht ? block.passes > 1 : to->style & (STYLE_BYPASS | STYLE_TERMINATE_ALL);
    if (to->layered || has_segments)
        TRY(add_truncations(to, &outlet->truncations, block, placeholders, report));
    REQUIRE(fits_packets(result), report, JET2K_ERROR_UNSUPPORTED,
            "a block would have more passes in one layer than the %d that a packet can hold",
            MOST_PASSES_IN_A_PACKET);
    REQUIRE(result->size <= SPOOL_CHUNK, report, JET2K_ERROR_LIMIT,
            "a block has more bytes than the limit of %d", SPOOL_CHUNK);

    uint8_t *room = spool_room(&recoding->draft.coded, &outlet->coded, result->size, report);
    if (!room) return failure_of(report);
    memcpy(room, block.data, result->size);
    result->coded = spool_commit(&outlet->coded, result->size);
    return JET2K_OK;
}

jet2k_status jk_finish_tile(const TilePair *pair, RecodingWorker *worker, jet2k_report *report)
{
    DraftTile *tile = pair->result;
    Bytes *headers = &worker->headers;
    /* Until the bands have grown, some block would skip fewer planes than none. */
    if (pair->recoding->needs_guard_bit || !tile->packet_count) return JET2K_OK;
    headers->count = 0;
    TRY(jk_size_tile_packets(&pair->recoding->draft, tile, headers, &worker->coders[1], report));
    uint8_t *copy = arena_take(&tile->tile->arena, headers->count, report);
    if (!copy) return failure_of(report);
    tile->headers = memcpy(copy, headers->items, headers->count);
    return JET2K_OK;
}
