/* A tile's geometry, and what its packets have said so far about each code-block. Packets are read on demand,
 * so a tile is used by one thread at a time. */
#ifndef JK_TILE_H
#define JK_TILE_H

#include "format/directory.h"
#include "format/proportion.h"

/* What one packet adds to one codeword segment of a block. */
typedef struct Contribution {
    struct Contribution *older;
    union {
        uint64_t offset;
        struct Block *block; /* until the end of the packet's header gives the offset */
    };
    uint32_t length;
    uint16_t layer;
    uint8_t first_pass, passes;
} Contribution;

/* An HT block is undecided while it has only placeholder passes, and so is any block in mixed mode. */
typedef enum { CODER_UNDECIDED, CODER_HT, CODER_CLASSIC } Coder;

typedef struct Block {
    Contribution *newest;
    uint8_t length_bits; /* Lblock; 0 until a packet includes the block */
    uint8_t zero_planes, passes, coder;
    bool is_cut; /* its newest contribution has only some of its bytes */
} Block;

/* The blocks of one band that lie in one precinct. */
typedef struct BlockGrid {
    Block *blocks;
    struct TagNode *nodes;
    Contribution **placeholders;    /* by block, if they are listed: its newest such passes, or NULL */
    uint32_t x0, y0, columns, rows; /* in blocks */
} BlockGrid;

typedef struct Precinct {
    BlockGrid *grids; /* one for each band; NULL while every packet has been empty */
    struct Unread *first_unread, *last_unread;
    uint32_t layers_found;
} Precinct;

/* Where a packet's header and body are, without its markers. */
typedef struct PacketSpan {
    uint64_t header, body, body_size;
    uint32_t header_size;
    uint8_t part; /* the index of the tile-part that it was read from */
} PacketSpan;

typedef struct Resolution {
    Rect rect;
    Rect precinct_cells;
    size_t first_precinct; /* among the tile's */
    Precinct *precincts;
    PacketSpan *places; /* if not NULL, to be filled by precinct and layer, for the tile's `placed_layers` */
    Rect wanted;        /* precinct cells; see want_precincts */
    struct Resolution *next_wanted;
    uint32_t layers_ordered; /* by the progressions so far */
    uint16_t component;
    uint8_t index, block_style;
    uint8_t precinct_log2_width, precinct_log2_height, block_log2_width, block_log2_height;
} Resolution;

/* Where the walk through the progressions stands. */
typedef struct PacketOrder {
    const Volume *next_volume;
    Volume volume;
    struct OrderCursor *cursors;
    size_t cursor_count;
} PacketOrder;

/* The packets of one tile-part. */
typedef struct Body {
    struct Body *next;
    uint64_t position, end;
    uint8_t index;
} Body;

typedef struct Tile {
    Arena arena;
    const Codestream *codestream;
    uint32_t index;
    Rect rect;
    Parameters parameters;
    bool component_transform;
    Resolution **resolutions; /* [component][resolution] */
    Resolution *wanted;
    size_t resolution_count, precinct_count;
    Notes notes; /* COM */
    uint32_t placed_layers;
    bool lists_placeholders;

    PacketOrder order;
    Body *body;
    Bytes packed_headers, packet_lengths; /* PPM or PPT; PLT */
    size_t packed_position, lengths_position;
    bool uses_lengths, lengths_misled;
    bool may_end_early; /* the tile-parts are all there, so absent packets are the encoder's choice */
    bool exhausted, seen_end_of_header;
    uint64_t packet_count;
    jet2k_report findings; /* warnings, and JET2K_PARTIAL once damage is met */
} Tile;

/* A tile with the main header's parameters, and the geometry that its parameters give it. */
jet2k_status jk_new_tile(Tile **tile, const Codestream *codestream, uint32_t index, jet2k_report *report);
jet2k_status jk_lay_out_tile(Tile *tile, jet2k_report *report);
/* Applies a new tile's tile-part headers, and then lays it out. */
jet2k_status jk_read_tile_headers(Tile *tile, const Directory *directory, bool trust_lengths, Reader *reader,
                                  jet2k_report *report);
/* Reading packets needs these records too. */
jet2k_status jk_add_precincts(Tile *tile, jet2k_report *report);
void jk_close_tile(Tile *tile);

static inline uint64_t declared_packets(const Tile *tile)
{
    return saturating_product(tile->precinct_count, tile->parameters.layers);
}

/* Once every packet is read, adds what is left of the tile-parts to the findings. */
jet2k_status jk_check_leftover(Tile *tile, Reader *reader, jet2k_report *report);

/* Adds precincts to those that the next jk_read_packets must cover. */
static inline void want_precincts(Tile *tile, Resolution *resolution, Rect cells)
{
    cells = rect_intersection(cells, resolution->precinct_cells);
    if (rect_is_empty(cells)) return;
    if (rect_is_empty(resolution->wanted)) resolution->next_wanted = tile->wanted, tile->wanted = resolution;
    resolution->wanted = rect_union(resolution->wanted, cells);
}

/* Reads as few packet headers as will give the wanted precincts their first `layers` layers. Damage goes to
 * the tile's findings. After an error, or if `lengths_misled` is set, the tile can only be closed. */
jet2k_status jk_read_packets(Tile *tile, uint32_t layers, Reader *reader, jet2k_report *report);

static inline jet2k_status check_reduction(const Tile *tile, unsigned levels, uint32_t reduce,
                                           jet2k_report *report)
{
    REQUIRE_ARGUMENT(reduce <= levels, report,
                     "cannot reduce %u times: tile %u has %u wavelet levels, so the limit is %u", reduce,
                     tile->index, levels, levels);
    return JET2K_OK;
}

static inline int band_count(const Resolution *resolution) { return resolution->index ? 3 : 1; }

static inline Orientation band_orientation(const Resolution *resolution, int band)
{
    return resolution->index ? (Orientation)(BAND_HL + band) : BAND_LL;
}

/* The samples of a band that interleave to give `rect` of the resolution above. */
static inline Rect deinterleaved(Rect rect, Orientation orientation)
{
    int low_x = !(orientation & BAND_HL), low_y = !(orientation & BAND_LH);
    return (Rect){(rect.x0 + low_x) >> 1, (rect.y0 + low_y) >> 1, (rect.x1 + low_x) >> 1,
                  (rect.y1 + low_y) >> 1};
}

static inline Rect band_rect(const Resolution *resolution, int band)
{
    return resolution->index ? deinterleaved(resolution->rect, band_orientation(resolution, band))
                             : resolution->rect;
}

/* A precinct's size in the samples of its bands. */
static inline unsigned band_precinct_log2_width(const Resolution *resolution)
{
    return resolution->precinct_log2_width - (resolution->index > 0);
}

static inline unsigned band_precinct_log2_height(const Resolution *resolution)
{
    return resolution->precinct_log2_height - (resolution->index > 0);
}

/* The cells of a band's blocks that lie in one precinct. */
static inline Rect precinct_blocks(const Resolution *resolution, int band, int64_t x, int64_t y)
{
    Rect cell = cell_rect(x, y, band_precinct_log2_width(resolution), band_precinct_log2_height(resolution));
    return rect_cells(rect_intersection(cell, band_rect(resolution, band)), resolution->block_log2_width,
                      resolution->block_log2_height);
}

/* Within the resolution. */
static inline size_t precinct_index(const Resolution *resolution, int64_t x, int64_t y)
{
    const Rect *cells = &resolution->precinct_cells;
    return (size_t)((y - cells->y0) * rect_width(*cells) + (x - cells->x0));
}

static inline Precinct *precinct_at(const Resolution *resolution, int64_t x, int64_t y)
{
    return resolution->precincts + precinct_index(resolution, x, y);
}

/* For a block's cell. NULL if every packet of its precinct has been empty. */
static inline const BlockGrid *find_grid(const Resolution *resolution, int band, int64_t x, int64_t y)
{
    const Precinct *precinct =
        precinct_at(resolution, x >> (band_precinct_log2_width(resolution) - resolution->block_log2_width),
                    y >> (band_precinct_log2_height(resolution) - resolution->block_log2_height));
    return precinct->grids ? &precinct->grids[band] : NULL;
}

static inline int64_t index_in_grid(const BlockGrid *grid, int64_t x, int64_t y)
{
    return (y - grid->y0) * grid->columns + (x - grid->x0);
}

#endif
