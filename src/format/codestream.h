/* A codestream's main header. It does not change once it is read. */
#ifndef JK_CODESTREAM_H
#define JK_CODESTREAM_H

#include "base/limits.h"
#include "base/rect.h"
#include "format/parameters.h"

enum { MAX_TILES = 65535, MAX_BITS = 31 };

typedef struct Codestream {
    const Source *source;
    Arena arena;
    const Limits *limits;          /* of one that is read */
    uint64_t first_tile_part, end; /* offsets in the source */
    uint32_t capabilities;
    Rect canvas; /* the picture on the reference grid */
    int64_t tile_x0, tile_y0, tile_width, tile_height;
    uint32_t tiles_across, tiles_down;
    jet2k_channel *components;
    Parameters parameters;
    bool declares_mixed_coders, declares_several_sets;
    Notes notes; /* CRG */
    ARRAY_OF(jet2k_comment) comments;
    Series tile_part_lengths; /* TLM */
    Bytes packed_headers;     /* PPM */
} Codestream;

/* Reads the codestream between two offsets. Free it whether or not that succeeds. */
jet2k_status jk_read_main_header(Codestream *codestream, Reader *reader, const Limits *limits, uint64_t start,
                                 uint64_t end, jet2k_report *report);
void jk_codestream_free(Codestream *codestream);

/* Adds a copy. */
jet2k_status jk_add_comment(Codestream *codestream, jet2k_comment comment, jet2k_report *report);

static inline uint32_t tile_count(const Codestream *codestream)
{
    return codestream->tiles_across * codestream->tiles_down;
}

/* As far as the main header's first component tells. */
static inline bool uses_ht(const Codestream *codestream)
{
    return codestream->parameters.components->style->block_style & STYLE_HT;
}

/* As the SIZ marker and the header boxes give it. */
static inline unsigned depth_byte(const jet2k_channel *component)
{
    return (unsigned)component->is_signed << 7 | (component->bits - 1u);
}

/* On the reference grid. */
static inline Rect tile_rect(const Codestream *codestream, int64_t column, int64_t row)
{
    int64_t x = codestream->tile_x0 + column * codestream->tile_width;
    int64_t y = codestream->tile_y0 + row * codestream->tile_height;
    Rect whole = {x, y, x + codestream->tile_width, y + codestream->tile_height};
    return rect_intersection(whole, codestream->canvas);
}

/* A size that no tile exceeds, at the origin. */
static inline Rect largest_tile(const Codestream *codestream)
{
    return (Rect){0, 0, MIN(codestream->tile_width, rect_width(codestream->canvas)),
                  MIN(codestream->tile_height, rect_height(codestream->canvas))};
}

static inline Rect indexed_tile_rect(const Codestream *codestream, uint32_t index)
{
    return tile_rect(codestream, index % codestream->tiles_across, index / codestream->tiles_across);
}

static inline bool same_sampling(const jet2k_channel *a, const jet2k_channel *b)
{
    return a->step_x == b->step_x && a->step_y == b->step_y;
}

/* The samples that a component has in a part of the reference grid. */
static inline Rect component_rect(const Codestream *codestream, uint32_t component, Rect grid)
{
    const jet2k_channel *c = &codestream->components[component];
    return rect_subsampled(grid, c->step_x, c->step_y);
}

/* The transform needs three components of one size that share a wavelet. */
bool jk_component_transform_applies(const Codestream *codestream, const Parameters *parameters);

#endif
