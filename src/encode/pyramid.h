/* The forward wavelet of some channels of one tile. Each level is cut into cells that keep no state, and
 * hands its LL band to the next through a ring of rows. */
#ifndef JK_PYRAMID_H
#define JK_PYRAMID_H

#include "encode/encoder.h"

typedef struct Tier {
    Rect rect;                                   /* of its input */
    Rect pairs, cells;                           /* with no wavelet levels, `pairs` are single samples */
    uint8_t resolution, log2_width, log2_height; /* the last two of a cell, in pairs */
    int quantised_size;
    float scales[MAX_ANALYSED_CHANNELS][4];
    int64_t next_row, done_row; /* of cells: the first not yet in a wave, and the first not finished */

    /* Its input, on all but the first. Row y of channel c is number ((y - origin) % capacity) * channels + c.
     */
    uint8_t *ring;
    size_t pitch;
    int64_t origin, capacity;
} Tier;

typedef struct Pyramid {
    struct Pyramid *next;
    Arena arena;
    const DraftTile *tile;
    uint32_t first_component;
    int channel_count, tier_count;
    bool transform, lifts;
    CoefficientType type;
    Tier tiers[]; /* from the finest */
} Pyramid;

typedef struct Cell {
    Pyramid *pyramid;
    int tier;
    int64_t x, y;
} Cell;

/* A cell is a whole number of blocks, and wide enough for its margins to cost little. */
enum { LEAST_CELL_LOG2_WIDTH = 8, LEAST_CELL_LOG2_HEIGHT = 6 };

/* Takes as many channels from `component` on as can be read together. `rows_per_wave` are rows of cells; with
 * none, it has no rings. */
jet2k_status jk_make_pyramid(Pyramid **made, const Encoder *encoder, const DraftTile *tile,
                             uint32_t component, int64_t rows_per_wave, jet2k_report *report);

static inline Rect cell_pairs(const Tier *tier, int64_t x, int64_t y)
{
    return rect_intersection(cell_rect(x, y, tier->log2_width, tier->log2_height), tier->pairs);
}

/* The rows that some pairs read, before mirroring. */
static inline Rect rows_read(const Pyramid *pyramid, Rect pairs)
{
    int steps = lifting_steps(pyramid->type);
    return pyramid->lifts ? (Rect){0, 2 * pairs.y0 - steps, 0, 2 * pairs.y1 + steps} : pairs;
}

jet2k_status jk_run_cell(Encoder *encoder, EncodeWorker *worker, const Cell *cell);

#endif
