#include "format/draft.h"

#include "base/cancel.h"

#include <inttypes.h>

enum { MOST_BLOCKS = 1 << 28, CODED_BUDGET = 8 << 20, PACKETS_BETWEEN_LOOKS = 4096 };

void jk_open_draft(Draft *draft, Memory *memory, bool streams)
{
    draft->codestream.arena.memory = memory;
    jk_spool_init(&draft->coded, memory, MIN(streams ? CODED_BUDGET : UINT64_MAX, memory->limit / 8));
}

jet2k_status jk_order_packets(DraftTile *draft_tile, jet2k_report *report)
{
    Tile *tile = draft_tile->tile;
    const size_t most = tile->precinct_count * tile->parameters.layers;
    ARENA_NEW(draft_tile->packets, &tile->arena, most, report);
    ARENA_NEW(draft_tile->order, &tile->arena, most, report);
    TRY(jk_start_packet_order(tile, report));
    size_t count = 0;
    while (count < most && jk_next_packet(tile, &draft_tile->order[count]))
        TRY(check_cancel_every(PACKETS_BETWEEN_LOOKS, count++, 1, report));
    draft_tile->packet_count = count;
    return JET2K_OK;
}

/* Cleared bands, of which the first `count` are in use. */
typedef struct BandList {
    DraftBand *bands;
    size_t count, block_count;
} BandList;

static jet2k_status add_bands(BandList *list, DraftTile *draft_tile, jet2k_report *report)
{
    Tile *tile = draft_tile->tile;
    ARENA_NEW(draft_tile->bands, &tile->arena, tile->resolution_count, report);
    for (size_t i = 0; i < tile->resolution_count; i++) {
        const Resolution *resolution = &tile->resolutions[0][i];
        draft_tile->bands[i] = list->bands + list->count;
        for (int b = 0; b < band_count(resolution); b++) {
            DraftBand *band = &list->bands[list->count++];
            band->resolution = resolution;
            band->orientation = (uint8_t)band_orientation(resolution, b);
            band->index = (uint8_t)band_index(resolution->index, band->orientation);
            band->rect = band_rect(resolution, b);
            band->cells = rect_cells(band->rect, resolution->block_log2_width, resolution->block_log2_height);
            list->block_count = saturating_sum(list->block_count, rect_area(band->cells));
        }
    }
    REQUIRE(list->block_count <= MOST_BLOCKS, report, JET2K_ERROR_LIMIT,
            "this picture makes more code-blocks than the limit of %d", MOST_BLOCKS);
    return JET2K_OK;
}

static jet2k_status add_blocks(const BandList *list, Arena *arena, jet2k_report *report)
{
    DraftBlock *block = arena_take(arena, list->block_count * sizeof *block, report);
    if (!block) return failure_of(report);
    for (uint32_t i = 0; i < list->count; i++) {
        DraftBand *band = &list->bands[i];
        band->blocks = block;
        for (int64_t y = band->cells.y0; y < band->cells.y1; y++)
            for (int64_t x = band->cells.x0; x < band->cells.x1; x++) {
                Rect rect = block_rect(band, x, y);
                *block++ = (DraftBlock){
                    .band = i, .width = (uint16_t)rect_width(rect), .height = (uint16_t)rect_height(rect)};
            }
    }
    return JET2K_OK;
}

jet2k_status jk_add_own_blocks(DraftTile *draft_tile, jet2k_report *report)
{
    Tile *tile = draft_tile->tile;
    BandList list = {0};
    ARENA_NEW(list.bands, &tile->arena,
              3 * tile->resolution_count - 2 * (size_t)tile->parameters.component_count, report);
    TRY(add_bands(&list, draft_tile, report));
    return add_blocks(&list, &tile->arena, report);
}

jet2k_status jk_lay_out_draft(Draft *draft, uint64_t other_bytes, jet2k_report *report)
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
    BandList list = {.bands = draft->bands};
    for (uint32_t i = 0; i < tile_count(codestream); i++) {
        DraftTile *tile = &draft->tiles[i];
        TRY(check_cancel(report));
        TRY(jk_new_tile(&tile->tile, codestream, i, report));
        TRY(jk_lay_out_tile(tile->tile, report));
        TRY(add_bands(&list, tile, report));
        packets = saturating_sum(packets, declared_packets(tile->tile));
    }
    /* Before the records of packets and blocks are made, which takes long if they are many. */
    const uint64_t records = saturating_sum(saturating_product(packets, sizeof(PacketSpan) + sizeof(Packet)),
                                            list.block_count * sizeof(DraftBlock));
    TRY(jk_check_limit(&(Limits){{[LIMIT_MEMORY] = draft_memory(draft)->limit}}, LIMIT_MEMORY,
                       "the picture's rows, packets and blocks need", saturating_sum(records, other_bytes),
                       report));
    for (uint32_t i = 0; i < tile_count(codestream); i++) TRY(jk_order_packets(&draft->tiles[i], report));
    TRY(add_blocks(&list, &codestream->arena, report));
    draft->blocks = draft->bands->blocks;
    draft->band_count = list.count, draft->block_count = list.block_count;
    return JET2K_OK;
}

void jk_free_draft(Draft *draft)
{
    for (uint32_t i = 0; draft->tiles && i < tile_count(&draft->codestream); i++)
        jk_close_tile(draft->tiles[i].tile);
    void *arrays[] = {draft->boxes.items, draft->trailing_boxes.items, draft->packet_headers.items,
                      draft->parts.items, draft->scratch.data};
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
