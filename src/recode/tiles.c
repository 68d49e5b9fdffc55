#include "recode/tiles.h"

#include "format/block_coding.h"
#include "recode/headers.h"

/* Unlike decoding, this keeps records of every tile to the end, and visits each block in each layer. So it
 * counts them before they are made, and twice over. */
static uint64_t bookkeeping_of(const Recoding *recoding, const Tile *tile)
{
    enum { WEIGHT = 2, FOR_A_RESOLUTION = 640, FOR_A_PRECINCT = 32, FOR_A_BLOCK = 64 };
    const uint64_t layers = MIN(tile->parameters.layers, recoding->request.layers);
    const uint64_t made_layers = recoding->merges_layers ? 1 : layers;
    uint64_t blocks = 0;
    for (const Resolution *r = tile->resolutions[0]; r < tile->resolutions[0] + tile->resolution_count; r++)
        for (int b = 0; b < band_count(r); b++)
            blocks += MIN(rect_area(rect_cells(band_rect(r, b), r->block_log2_width, r->block_log2_height)),
                          UINT32_MAX);
    return WEIGHT *
           (ordering_bookkeeping(&tile->parameters) + tile->resolution_count * FOR_A_RESOLUTION +
            tile->precinct_count * (FOR_A_PRECINCT + made_layers * (sizeof(PacketSpan) + sizeof(Packet))) +
            MIN(blocks, UINT32_MAX) * (FOR_A_BLOCK + made_layers));
}

static jet2k_status lay_out_result(TilePair *pair, uint32_t index, jet2k_report *report)
{
    DraftTile *result = pair->result;
    TRY(jk_count_packets(pair->source, &pair->recoding->packets, report));
    const uint64_t bytes = bookkeeping_of(pair->recoding, pair->source);
    TRY(jk_check_bookkeeping(pair->source->codestream,
                             atomic_fetch_add(&pair->recoding->bookkeeping, bytes) + bytes, report));
    TRY(jk_new_tile(&result->tile, &pair->recoding->draft.codestream, index, report));
    TRY(jk_rewrite_tile_header(pair->recoding, pair->source, result->tile, report));
    TRY(jk_lay_out_tile(result->tile, report));
    return jk_order_packets(result, report);
}

static bool has_right_coder(const Recoding *recoding, const Parameters *parameters)
{
    const unsigned wanted = recoding->to_ht ? STYLE_HT : 0;
    for (uint32_t c = 0; c < parameters->component_count; c++)
        if ((parameters->components[c].style->block_style & (STYLE_HT | STYLE_MIXED)) != wanted) return false;
    return true;
}

static jet2k_status read_packets(TilePair *pair, Reader *reader, jet2k_report *report)
{
    const Recoding *recoding = pair->recoding;
    const Tile *result = pair->result->tile;
    const uint32_t layers = result->parameters.layers;
    Tile *source = pair->source;
    TRY(jk_add_precincts(source, report));
    source->lists_placeholders = !recoding->merges_layers;
    /* Recoded blocks may call for a guard bit, which copied packet headers would not count. */
    source->placed_layers =
        !recoding->changes_coder && has_right_coder(recoding, &source->parameters) ? layers : 0;
    for (const Resolution *r = result->resolutions[0]; r < result->resolutions[0] + result->resolution_count;
         r++) {
        Resolution *from = &source->resolutions[r->component][r->index];
        from->places = pair->result->packets + r->first_precinct * layers;
        want_precincts(source, from, from->precinct_cells);
    }
    return jk_read_packets(source, recoding->request.layers, reader, report);
}

/* The file's own records of its tiles may lack what is wanted here, so the tile is read anew. */
static jet2k_status read_source(TilePair *pair, Reader *reader, jet2k_report *report)
{
    Recoding *recoding = pair->recoding;
    const File *file = recoding->request.file;
    const uint32_t index = (uint32_t)(pair->result - recoding->draft.tiles);
    for (bool trust_lengths = true;; trust_lengths = false) {
        TRY(jk_new_tile(&pair->source, &file->codestream, source_tile_index(recoding, index), report));
        TRY(jk_read_tile_headers(pair->source, &file->scanned, trust_lengths, reader, report));
        TRY(lay_out_result(pair, index, report));
        TRY(read_packets(pair, reader, report));
        if (!pair->source->lengths_misled) return jk_check_leftover(pair->source, reader, report);
        /* The result is laid out again too, since the source may have changed by the next reading. */
        recoding->packets -= declared_packets(pair->source);
        recoding->bookkeeping -= bookkeeping_of(recoding, pair->source);
        jk_close_tile(pair->source), jk_close_tile(pair->result->tile);
        pair->source = NULL, *pair->result = (DraftTile){0};
    }
}

static bool has_impossible_block(const TilePair *pair, const Resolution *resolution)
{
    const ComponentParameters *component = &pair->source->parameters.components[resolution->component];
    for (int b = 0; b < band_count(resolution); b++) {
        const int planes =
            band_quantiser(component, resolution->index, band_orientation(resolution, b)).planes;
        const Rect cells =
            rect_cells(band_rect(resolution, b), resolution->block_log2_width, resolution->block_log2_height);
        for (int64_t y = cells.y0; y < cells.y1; y++)
            for (int64_t x = cells.x0; x < cells.x1; x++)
                if (coding_in_grid(find_grid(resolution, b, x, y), x, y, planes,
                                   pair->recoding->request.layers)
                        .impossible)
                    return true;
    }
    return false;
}

/* A packet depends only on the earlier layers of its own precinct, so order, markers and dropped layers or
 * resolutions change none of its bytes. */
static bool keeps_its_packets(const TilePair *pair)
{
    const Tile *result = pair->result->tile;
    if (!pair->source->placed_layers || pair->source->findings.status) return false;
    for (size_t i = 0; i < result->resolution_count; i++)
        if (has_impossible_block(pair, source_resolution(pair, &result->resolutions[0][i]))) return false;
    return true;
}

jet2k_status jk_read_tile_pair(TilePair *pair)
{
    File *file = pair->recoding->request.file;
    Reader reader = open_reader(&file->source, file->memory);
    jet2k_status status = read_source(pair, &reader, &pair->report);
    close_reader(&reader);
    TRY(status);
    Tile *source = pair->source;
    jk_merge_report(&pair->report, &source->findings);
    if (source->packet_lengths.count) pair->recoding->had_packet_lengths = true;
    if (!keeps_its_packets(pair)) return jk_add_own_blocks(pair->result, &pair->report);
    pair->result->tile->packed_headers = source->packed_headers;
    pair->result->headers = source->packed_headers.items;
    source->packed_headers = (Bytes){0};
    jk_close_tile(source);
    pair->source = NULL;
    return JET2K_OK;
}
