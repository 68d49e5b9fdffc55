#include "format/draft.h"

#include <inttypes.h>

enum { MOST_PACKETS = 1 << 26, MOST_BLOCKS = 1 << 28 };

static jet2k_status order_packets(DraftTile *draft_tile, uint64_t *total, jet2k_report *report)
{
    Tile *tile = draft_tile->tile;
    draft_tile->packet_count = tile->precinct_count * tile->parameters.layers;
    *total += draft_tile->packet_count;
    REQUIRE(*total <= MOST_PACKETS, report, JET2K_ERROR_LIMIT,
            "these tiles, precincts and layers make more packets than the limit of %d", MOST_PACKETS);
    ARENA_NEW(draft_tile->packets, &tile->arena, draft_tile->packet_count, report);
    ARENA_NEW(draft_tile->order, &tile->arena, draft_tile->packet_count, report);
    TRY(jk_start_packet_order(tile, report));
    for (size_t i = 0; i < draft_tile->packet_count; i++) jk_next_packet(tile, &draft_tile->order[i]);
    return JET2K_OK;
}

static jet2k_status add_bands(Draft *draft, DraftTile *draft_tile, jet2k_report *report)
{
    Tile *tile = draft_tile->tile;
    ARENA_NEW(draft_tile->bands, &tile->arena, tile->resolution_count, report);
    for (size_t i = 0; i < tile->resolution_count; i++) {
        const Resolution *resolution = &tile->resolutions[0][i];
        draft_tile->bands[i] = draft->bands + draft->band_count;
        for (int b = 0; b < band_count(resolution); b++) {
            DraftBand *band = &draft->bands[draft->band_count++];
            band->resolution = resolution;
            band->orientation = (uint8_t)band_orientation(resolution, b);
            band->index = (uint8_t)band_index(resolution->index, band->orientation);
            band->rect = band_rect(resolution, b);
            band->cells = rect_cells(band->rect, resolution->block_log2_width, resolution->block_log2_height);
            draft->block_count = saturating_sum(draft->block_count, rect_area(band->cells));
        }
    }
    REQUIRE(draft->block_count <= MOST_BLOCKS, report, JET2K_ERROR_LIMIT,
            "this picture makes more code-blocks than the limit of %d", MOST_BLOCKS);
    return JET2K_OK;
}

static void add_blocks(Draft *draft)
{
    DraftBlock *block = draft->blocks;
    for (uint32_t i = 0; i < draft->band_count; i++) {
        DraftBand *band = &draft->bands[i];
        band->blocks = block;
        for (int64_t y = band->cells.y0; y < band->cells.y1; y++)
            for (int64_t x = band->cells.x0; x < band->cells.x1; x++) {
                Rect rect = block_rect(band, x, y);
                *block++ = (DraftBlock){
                    .band = i, .width = (uint16_t)rect_width(rect), .height = (uint16_t)rect_height(rect)};
            }
    }
}

jet2k_status jk_lay_out_draft(Draft *draft, jet2k_report *report)
{
    Codestream *codestream = &draft->codestream;
    const Parameters *parameters = &codestream->parameters;
    uint64_t bands = (uint64_t)tile_count(codestream) * parameters->component_count *
                     (3u * parameters->components->style->levels + 1),
             packets = 0;
    REQUIRE(bands <= MOST_BLOCKS, report, JET2K_ERROR_LIMIT,
            "these tiles, channels and levels make %" PRIu64 " bands; the limit is %d", bands, MOST_BLOCKS);
    draft->size_packets = jk_size_packets;
    ARENA_NEW(draft->layer_slopes, &codestream->arena, parameters->layers, report);
    ARENA_NEW(draft->bands, &codestream->arena, bands, report);
    ARENA_NEW(draft->tiles, &codestream->arena, tile_count(codestream), report);
    for (uint32_t i = 0; i < tile_count(codestream); i++) {
        DraftTile *tile = &draft->tiles[i];
        TRY(jk_new_tile(&tile->tile, codestream, i, report));
        TRY(jk_lay_out_tile(tile->tile, report));
        TRY(add_bands(draft, tile, report));
        TRY(order_packets(tile, &packets, report));
    }
    draft->blocks = arena_take(&codestream->arena, draft->block_count * sizeof *draft->blocks, report);
    if (!draft->blocks) return failure_of(report);
    add_blocks(draft);
    return JET2K_OK;
}

void jk_free_draft(Draft *draft)
{
    for (uint32_t i = 0; draft->tiles && i < tile_count(&draft->codestream); i++)
        jk_close_tile(draft->tiles[i].tile);
    void *arrays[] = {draft->boxes.items, draft->packet_headers.items, draft->parts.items,
                      draft->scratch.data};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) jk_release(draft_memory(draft), arrays[i]);
    jk_spool_destroy(&draft->coded);
    jk_codestream_free(&draft->codestream);
}

double jk_sample_count(const Draft *draft)
{
    double samples = 0;
    for (size_t i = 0; i < draft->band_count; i++) samples += (double)rect_area(draft->bands[i].rect);
    return samples;
}
