/* Feeds the rows of one level's bands, from the top down, into a ring of row buffers. */
#ifndef JK_BAND_READER_H
#define JK_BAND_READER_H

#include "cpu/run.h"

/* What one task's readers and stages have in common. */
typedef struct TaskContext {
    Worker *worker;
    Run *run;
    Request *request;
    CoefficientType type;
} TaskContext;

/* Band row y of each orientation is at bands[orientation] + (y % capacity) * pitch, from column `origin`. */
typedef struct RowRing {
    uint8_t *bands[4];
    size_t pitch;
    int64_t origin, capacity; /* a power of two, and at least 2 */
} RowRing;

typedef struct BandReader {
    const Level *level; /* NULL if nothing is needed of it */
    int64_t x0, x1;     /* the columns that its blocks cover */
    int64_t y0, y1;     /* the rows that are needed */
    size_t most_cursors;
    const BlockRow *row; /* the open one, or NULL */
    int64_t row_index;
    HtCursor *cursors;
    int cursor_count;
    int64_t cursor_y;
    bool has_buffers;
} BandReader;

/* Sets it up to give `need` of a level's bands, but for its `cursors`. */
INLINE void shape_reader(BandReader *reader, const Level *level, Rect need)
{
    reader->level = NULL, reader->row = NULL, reader->most_cursors = 0;
    reader->x0 = INT64_MAX, reader->x1 = 0;
    if (rect_is_empty(need)) return;
    Rect bands = level->index ? rect_cells(level->rect, 1, 1) : level->rect;
    size_t per_block = ceil_div((size_t)1 << level->block_log2_width, CURSOR_COLUMNS);
    reader->level = level;
    reader->x0 = MAX(level->cells.x0 << level->block_log2_width, bands.x0);
    reader->x1 = MIN(level->cells.x1 << level->block_log2_width, bands.x1);
    reader->y0 = need.y0, reader->y1 = need.y1;
    reader->most_cursors = (level->index ? 3 : 1) * (size_t)rect_width(level->cells) * per_block;
}

/* Writes those of rows y0 to y1 that are needed. They follow the rows of the last call, y0 is even, and they
 * do not wrap around the ring. Up to CURSOR_COLUMNS zeros may follow column x1. */
void jk_read_bands(const TaskContext *task, BandReader *reader, const RowRing *ring, int64_t y0, int64_t y1);

/* Lets go of the open block row. */
void jk_close_block_row(const TaskContext *task, BandReader *reader);

#endif
