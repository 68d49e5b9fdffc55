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
    Rect need;
    const BlockRow *row; /* the open one, or NULL */
    int64_t row_index;
    HtCursor *cursors;
    int cursor_count;
    int64_t cursor_y;
    bool has_buffers;
} BandReader;

/* The columns that its blocks cover, for the rows that it needs. */
Rect jk_reader_extent(const BandReader *reader);
size_t jk_reader_cursor_count(const BandReader *reader);

/* Writes those of rows y0 to y1 that are needed. They follow the rows of the last call, y0 is even, and they
 * do not wrap around the ring. Up to CURSOR_COLUMNS zeros may follow the extent. */
void jk_read_bands(const TaskContext *task, BandReader *reader, const RowRing *ring, int64_t y0, int64_t y1);

/* Lets go of the open block row. */
void jk_close_block_row(const TaskContext *task, BandReader *reader);

#endif
