/* Packet headers and bodies on the CPU. A precinct's headers are made together, from the same tag trees. */
#include "base/cancel.h"
#include "format/draft.h"
#include "format/packet_code.h"

enum { HEADER_BYTES_BETWEEN_LOOKS = 4096 };

struct HeaderWriter {
    uint8_t *next;
    uint64_t pending;
    unsigned count, room; /* bits: pending, and that the next byte holds */
};

INLINE void put_header_bits(HeaderWriter *writer, unsigned count, uint32_t value)
{
    writer->pending = writer->pending << count | value;
    for (writer->count += count; writer->count >= writer->room;) {
        writer->count -= writer->room;
        unsigned byte = (unsigned)(writer->pending >> writer->count) & ((1u << writer->room) - 1);
        *writer->next++ = (uint8_t)byte;
        writer->room = byte == 0xFF ? 7 : 8;
    }
}

/* The blocks of one band in a precinct. */
typedef struct Grid {
    const DraftBand *band;
    Rect cells;
    TreeShape shape;
    TagTrees trees;
} Grid;

typedef struct PrecinctWriter {
    Layers layers;
    int grid_count;
    Grid grids[3];
    Addition *additions, *end; /* the next of each block */
} PrecinctWriter;

static Layers layers_of_tile(const Draft *draft, const DraftTile *tile)
{
    return (Layers){draft->layer_slopes, tile->tile->parameters.layers};
}

static BlockView view_of_row(const Grid *grid, uint32_t y)
{
    return (BlockView){NULL, block_at(grid->band, grid->cells.x0, grid->cells.y0 + y),
                       grid->band->resolution->block_style};
}

static void plant_trees(PrecinctWriter *precinct, const Grid *grid, int band_planes)
{
    const TagTrees trees = grid->trees;
    for (uint32_t y = 0, leaf = 0; y < trees.rows; y++) {
        BlockView view = view_of_row(grid, y);
        for (uint32_t x = 0; x < trees.columns; x++, view.block++) {
            Addition first = *precinct->end++ = first_addition(view, precinct->layers);
            plant_leaf(trees, leaf++, view, first.layer, band_planes);
        }
    }
    for (unsigned level = 1; level <= grid->shape.root; level++)
        for (uint32_t y = 0; y < trees.rows; y += 1u << level)
            for (uint32_t x = 0; x < trees.columns; x += 1u << level) plant_parent(trees, level, x, y);
}

static jet2k_status open_precinct(PrecinctWriter *precinct, const Draft *draft, Scratch *scratch,
                                  const DraftTile *tile, const Packet *packet, jet2k_report *report)
{
    uint32_t node_counts[3] = {0};
    size_t nodes = 0;
    precinct->layers = layers_of_tile(draft, tile);
    precinct->grid_count = band_count(packet->resolution);
    for (int b = 0; b < precinct->grid_count; b++) {
        Grid *grid = &precinct->grids[b];
        grid->band = &bands_of(tile, packet->resolution)[b];
        grid->cells = precinct_blocks(packet->resolution, b, packet->x, packet->y);
        grid->trees = (TagTrees){&grid->shape, NULL, (uint32_t)rect_width(grid->cells),
                                 (uint32_t)rect_height(grid->cells)};
        nodes += node_counts[b] = shape_tree(&grid->shape, grid->trees.columns, grid->trees.rows);
    }
    TreeNode *node =
        jk_scratch(scratch, draft_memory(draft), nodes * (sizeof *node + sizeof(Addition)), report);
    if (!node) return failure_of(report);
    precinct->additions = precinct->end = (Addition *)(node + nodes);
    for (int b = 0; b < precinct->grid_count; node += node_counts[b++]) {
        Grid *grid = &precinct->grids[b];
        grid->trees.nodes = node;
        plant_trees(precinct, grid, planes_by(&tile->tile->parameters, grid->band));
    }
    return JET2K_OK;
}

/* The most that a layer's header can take, or 0 if it adds nothing. */
static size_t header_bound(const PrecinctWriter *precinct, uint32_t layer)
{
    size_t added = 0;
    for (const Addition *next = precinct->additions; next < precinct->end; next++)
        if (next->layer == layer) added += 64 + 5 * (size_t)(next->end_pass - next->first_pass);
    return added ? added + (size_t)(precinct->end - precinct->additions) * (4 + layer / 2) : 0;
}

/* Returns the size of the body. */
static uint64_t put_blocks(HeaderWriter *header, const PrecinctWriter *precinct, LayerSpan span)
{
    HeaderWriter writer = *header;
    Addition *next = precinct->additions;
    uint64_t size = 0;
    for (const Grid *grid = precinct->grids; grid < precinct->grids + precinct->grid_count; grid++) {
        const TagTrees trees = grid->trees;
        for (uint32_t y = 0; y < trees.rows; y++) {
            BlockView view = view_of_row(grid, y);
            for (uint32_t x = 0; x < trees.columns; x++, view.block++, next++) {
                put_block_header(&writer, trees, x, y, span, view, *next);
                if (next->layer != span.last) continue;
                size += size_of_addition(view, *next);
                *next = next_addition(view, precinct->layers, *next);
            }
        }
    }
    *header = writer;
    return size;
}

/* Those of all the layers of a packet's precinct. */
static jet2k_status write_headers(const Draft *draft, const DraftTile *tile, const Packet *packet,
                                  Bytes *headers, Scratch *scratch, jet2k_report *report)
{
    PrecinctWriter precinct;
    TRY(open_precinct(&precinct, draft, scratch, tile, packet, report));
    PacketSpan *out = packet_of(tile, packet);
    for (LayerSpan span = {0}; span.last < precinct.layers.count; span.last++, out++) {
        size_t bound = header_bound(&precinct, span.last);
        ARRAY_RESERVE(*headers, bound + 2, draft_memory(draft), report);
        HeaderWriter writer = {headers->items + headers->count, .room = 8};
        *out = (PacketSpan){.header = headers->count};
        put_header_bits(&writer, 1, bound > 0);
        if (bound) out->body_size = put_blocks(&writer, &precinct, span), span.first = span.last + 1;
        if (writer.count || writer.room == 7) put_header_bits(&writer, writer.room - writer.count, 0);
        headers->count = (size_t)(writer.next - headers->items);
        out->header_size = (uint32_t)(headers->count - out->header);
        TRY(check_cancel_every(HEADER_BYTES_BETWEEN_LOOKS, out->header, out->header_size, report));
    }
    return JET2K_OK;
}

jet2k_status jk_size_tile_packets(const Draft *draft, const DraftTile *tile, Bytes *headers, Scratch *scratch,
                                  jet2k_report *report)
{
    for (size_t i = 0; i < tile->packet_count; i++)
        if (tile->order[i].layer == 0)
            TRY(write_headers(draft, tile, &tile->order[i], headers, scratch, report));
    return JET2K_OK;
}

jet2k_status jk_size_packets(Draft *draft, jet2k_report *report)
{
    DraftTile *end = draft->tiles + tile_count(&draft->codestream);
    draft->packet_headers.count = 0;
    for (const DraftTile *tile = draft->tiles; tile < end; tile++)
        if (tile->bands)
            TRY(jk_size_tile_packets(draft, tile, &draft->packet_headers, &draft->scratch, report));
    for (DraftTile *tile = draft->tiles; tile < end; tile++)
        if (tile->bands) tile->headers = draft->packet_headers.items;
    return JET2K_OK;
}

static void write_body(const Draft *draft, const DraftTile *tile, const Packet *packet, Writer *writer)
{
    const Layers layers = layers_of_tile(draft, tile);
    for (int b = 0; b < band_count(packet->resolution); b++) {
        const DraftBand *band = &bands_of(tile, packet->resolution)[b];
        Rect cells = precinct_blocks(packet->resolution, b, packet->x, packet->y);
        for (int64_t y = cells.y0; y < cells.y1; y++)
            for (int64_t x = cells.x0; x < cells.x1; x++) {
                const DraftBlock *block = block_at(band, x, y);
                uint32_t start =
                    size_of_passes(NULL, block, passes_in_layers(NULL, block, layers, packet->layer));
                uint32_t end =
                    size_of_passes(NULL, block, passes_in_layers(NULL, block, layers, packet->layer + 1));
                jk_put_spooled(writer, &draft->coded, block->coded + start, end - start);
            }
    }
}

static void write_header(const DraftTile *tile, const PacketSpan *packet, Writer *writer)
{
    if (!packet->header_size)
        put(writer, 1, 0);
    else if (tile->headers)
        jk_put_bytes(writer, tile->headers + packet->header, packet->header_size);
    else
        jk_put_copied(writer, packet->header, packet->header_size);
}

void jk_write_packets(const Draft *draft, const DraftPart *part, Writer *writer)
{
    const DraftTile *tile = part->tile;
    const Parameters *parameters = &tile->tile->parameters;
    for (size_t i = part->first; i < part->end && !writer->status; i++) {
        const PacketSpan *packet = packet_of(tile, &tile->order[i]);
        if (parameters->start_of_packet_markers) put(writer, SOP_SIZE, sop_segment(i));
        write_header(tile, packet, writer);
        if (parameters->end_of_header_markers) put(writer, EPH_SIZE, MARKER_EPH);
        if (!tile->bands)
            jk_put_copied(writer, packet->body, packet->body_size);
        else if (packet->body_size)
            write_body(draft, tile, &tile->order[i], writer);
    }
}
