/* A codestream that is being made: its headers and its coded blocks, not yet in packets. */
#ifndef JK_DRAFT_H
#define JK_DRAFT_H

#include "format/box_writer.h"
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

/* A tile without bands has packets that are copied from the writer's source; one without a header is empty.
 */
typedef struct DraftTile {
    Tile *tile;
    DraftBand **bands;      /* by the tile's resolutions, in a row */
    PacketSpan *packets;    /* by precinct and layer */
    const uint8_t *headers; /* of the packets; NULL if they are in the source too */
    Packet *order;
    size_t packet_count; /* in that order, which progression changes may cut short */
} DraftTile;

typedef struct DraftPart {
    const DraftTile *tile;
    size_t first, end; /* in the tile's order */
    uint64_t rank;     /* where it lay in the source */
    uint32_t size;
    uint8_t index, count;
} DraftPart;

typedef struct Draft {
    Codestream codestream;
    Bytes boxes, trailing_boxes; /* those before the codestream's and after it; none if it is bare */
    bool tile_part_lengths, packet_lengths;
    uint32_t divisions;
    bool keeps_parts; /* copied packets stay in their tile-parts, and those in their order */

    DraftTile *tiles;
    DraftBand *bands;
    DraftBlock *blocks;
    size_t band_count, block_count;
    uint32_t *layer_slopes; /* the least that each layer takes; the last layer takes all that is included */
    const struct RateOps *rate_ops;
    Spool coded;
    struct DevicePicture *on_device; /* if it is set, `blocks` is only how they began */
    /* Fills in the tiles' `packets`, wherever the blocks are. NULL if that is done already. */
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

static inline PacketSpan *packet_of(const DraftTile *tile, const Packet *packet)
{
    size_t precinct =
        packet->resolution->first_precinct + precinct_index(packet->resolution, packet->x, packet->y);
    return &tile->packets[precinct * tile->tile->parameters.layers + packet->layer];
}

/* The bytes of an SOP marker segment, as a number. */
static inline uint64_t sop_segment(size_t index)
{
    return (uint64_t)MARKER_SOP << 32 | (SOP_SIZE - 2) << 16 | (uint16_t)index;
}

/* Of the packet at a place in the tile's order. */
static inline uint64_t packet_size(const DraftTile *tile, size_t index)
{
    const Parameters *parameters = &tile->tile->parameters;
    const PacketSpan *packet = packet_of(tile, &tile->order[index]);
    return (parameters->start_of_packet_markers ? SOP_SIZE : 0) + MAX(packet->header_size, 1) +
           (parameters->end_of_header_markers ? EPH_SIZE : 0) + packet->body_size;
}

static inline int finer_levels(const Draft *draft, const DraftBlock *block)
{
    return draft->codestream.parameters.components->style->levels -
           draft->bands[block->band].resolution->index;
}

/* Mb. */
static inline int planes_by(const Parameters *parameters, const DraftBand *band)
{
    const Resolution *resolution = band->resolution;
    return band_quantiser(&parameters->components[resolution->component], resolution->index,
                          band->orientation)
        .planes;
}

static inline int declared_planes(const Draft *draft, const DraftBand *band)
{
    return planes_by(&draft->codestream.parameters, band);
}

static inline Layers layers_of(const Draft *draft)
{
    return (Layers){draft->layer_slopes, draft->codestream.parameters.layers};
}

/* draft.c: for a zeroed draft. If it `streams`, all but a few megabytes of what is coded go to a file. */
void jk_open_draft(Draft *draft, Memory *memory, bool streams);
/* Makes the tiles, bands and empty blocks that the codestream's parameters call for, if they fit the memory
 * limit together with `other_bytes`. */
jet2k_status jk_lay_out_draft(Draft *draft, uint64_t other_bytes, jet2k_report *report);
/* The same for one tile that is laid out, with parameters of its own: its packets, and its blocks. */
jet2k_status jk_order_packets(DraftTile *tile, jet2k_report *report);
jet2k_status jk_add_own_blocks(DraftTile *tile, jet2k_report *report);
void jk_free_draft(Draft *draft);
double jk_sample_count(const Draft *draft);

/* packet_writer.c: the CPU's `size_packets`, which keeps the headers, and its PacketsWriter. */
jet2k_status jk_size_packets(Draft *draft, jet2k_report *report);
/* The same for one tile with bands, whose headers it appends. Tiles may be on different threads. */
jet2k_status jk_size_tile_packets(const Draft *draft, const DraftTile *tile, Bytes *headers, Scratch *scratch,
                                  jet2k_report *report);
typedef void PacketsWriter(const Draft *draft, const DraftPart *part, Writer *writer);
PacketsWriter jk_write_packets;

/* codestream_writer.c: packets, tile-parts and the file's size, from the blocks as they now are; then the
 * file. */
jet2k_status jk_form_packets(Draft *draft, jet2k_report *report);
void jk_write_file(const Draft *draft, Writer *writer, PacketsWriter *write_packets);

/* output.c: has `write_file` fill any kind of output in the host's memory. */
typedef void FileWriter(void *argument, Writer *writer);
jet2k_status jk_fill_output(Draft *draft, FileWriter *write_file, void *argument, jet2k_output *output,
                            jet2k_report *report);
jet2k_status jk_check_room(const jet2k_output *output, jet2k_report *report);

/* marker_writer.c */
enum { PARTS_IN_A_TLM = (UINT16_MAX - 4) / 6, MOST_LISTED_TILE_PARTS = 256 * PARTS_IN_A_TLM };
void jk_write_main_header(const Draft *draft, Writer *writer);
/* For its first tile-part: how it differs from the main header, and its comments. */
void jk_write_tile_header(const Tile *tile, Writer *writer);

#endif
