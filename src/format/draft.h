/* A codestream that is being made: its headers and its coded blocks, not yet in packets. */
#ifndef JK_DRAFT_H
#define JK_DRAFT_H

#include "format/draft_block.h"
#include "format/packet_order.h"
#include "format/writer.h"

typedef struct DraftBand {
    const Resolution *resolution;
    Rect rect, cells;
    DraftBlock *blocks;         /* by cell */
    Rect interest;              /* the samples that the region of interest takes */
    uint8_t orientation, index; /* the second as the QCD marker counts */
    uint8_t planes;             /* of its deepest block, as jk_find_planes last saw it */
} DraftBand;

static inline DraftBlock *block_at(const DraftBand *band, int64_t x, int64_t y)
{
    return band->blocks + (y - band->cells.y0) * rect_width(band->cells) + (x - band->cells.x0);
}

static inline Rect block_rect(const DraftBand *band, int64_t x, int64_t y)
{
    const Resolution *resolution = band->resolution;
    return rect_intersection(cell_rect(x, y, resolution->block_log2_width, resolution->block_log2_height),
                             band->rect);
}

typedef struct DraftPacket {
    uint64_t header, body_size; /* the first is a place in the draft's packet headers */
    uint32_t header_size;
} DraftPacket;

typedef struct DraftTile {
    Tile *tile;
    DraftBand **bands;    /* by the tile's resolutions, in a row */
    DraftPacket *packets; /* by precinct and layer */
    Packet *order;
    size_t packet_count;
} DraftTile;

typedef struct DraftPart {
    const DraftTile *tile;
    size_t first, end; /* in the tile's order */
    uint32_t size;
    uint8_t index, count;
} DraftPart;

typedef struct Draft {
    Codestream codestream;
    Bytes boxes; /* those before the codestream's; none if it is bare */
    bool tile_part_lengths, packet_lengths;
    uint32_t divisions;

    DraftTile *tiles;
    DraftBand *bands;
    DraftBlock *blocks;
    size_t band_count, block_count;
    uint32_t *layer_slopes; /* the least that each layer takes; the last layer takes all that is included */
    const struct RateOps *rate_ops;
    Spool coded;
    struct DevicePicture *on_device; /* if it is set, `blocks` is only how they began */
    /* Fills in the tiles' `packets`, wherever the blocks are. */
    jet2k_status (*size_packets)(struct Draft *draft, jet2k_report *report);

    /* What jk_form_packets makes. */
    Bytes packet_headers;
    ARRAY_OF(DraftPart) parts;
    uint64_t packets_size, codestream_size, file_size;
    Scratch scratch;
} Draft;

static inline Memory *draft_memory(const Draft *draft) { return draft->codestream.arena.memory; }

static inline DraftBand *bands_of(const DraftTile *tile, const Resolution *resolution)
{
    return tile->bands[resolution - tile->tile->resolutions[0]];
}

static inline DraftPacket *packet_of(const DraftTile *tile, const Packet *packet)
{
    size_t precinct = (size_t)(precinct_at(packet->resolution, packet->x, packet->y) -
                               tile->tile->resolutions[0]->precincts);
    return &tile->packets[precinct * tile->tile->parameters.layers + packet->layer];
}

/* The bytes of an SOP marker segment, as a number. */
static inline uint64_t sop_segment(size_t index)
{
    return (uint64_t)MARKER_SOP << 32 | (SOP_SIZE - 2) << 16 | (uint16_t)index;
}

/* Of the packet at a place in the tile's order. */
static inline uint64_t packet_size(const Draft *draft, const DraftTile *tile, size_t index)
{
    const Parameters *parameters = &draft->codestream.parameters;
    const DraftPacket *packet = packet_of(tile, &tile->order[index]);
    return (parameters->start_of_packet_markers ? SOP_SIZE : 0) + packet->header_size +
           (parameters->end_of_header_markers ? EPH_SIZE : 0) + packet->body_size;
}

static inline int finer_levels(const Draft *draft, const DraftBlock *block)
{
    return draft->codestream.parameters.components->style->levels -
           draft->bands[block->band].resolution->index;
}

/* Mb, as the main header gives it. */
static inline int declared_planes(const Draft *draft, const DraftBand *band)
{
    const Resolution *resolution = band->resolution;
    return band_quantiser(&draft->codestream.parameters.components[resolution->component], resolution->index,
                          band->orientation)
        .planes;
}

static inline Layers layers_of(const Draft *draft)
{
    return (Layers){draft->layer_slopes, draft->codestream.parameters.layers};
}

/* draft.c: makes the tiles, bands and empty blocks that the codestream's parameters call for. */
jet2k_status jk_lay_out_draft(Draft *draft, jet2k_report *report);
void jk_free_draft(Draft *draft);
double jk_sample_count(const Draft *draft);

/* packet_writer.c: the CPU's `size_packets`, which keeps the headers, and its PacketsWriter. */
jet2k_status jk_size_packets(Draft *draft, jet2k_report *report);
typedef void PacketsWriter(const Draft *draft, const DraftPart *part, Writer *writer);
PacketsWriter jk_write_packets;

/* codestream_writer.c: packets, tile-parts and the file's size, from the blocks as they now are; then the
 * file. */
jet2k_status jk_form_packets(Draft *draft, jet2k_report *report);
void jk_write_file(const Draft *draft, Writer *writer, PacketsWriter *write_packets);

/* marker_writer.c */
enum { PARTS_IN_A_TLM = (UINT16_MAX - 4) / 6, MOST_LISTED_TILE_PARTS = 256 * PARTS_IN_A_TLM };
void jk_write_main_header(const Draft *draft, Writer *writer);

/* box_writer.c: the boxes before the codestream's. `picture->colour` is set, if only by a guess. */
void jk_write_boxes(const Codestream *codestream, const jet2k_picture *picture, bool guessed_colour,
                    Writer *writer);
void jk_write_box_header(Writer *writer, const char *type, uint64_t contents_size);

#endif
