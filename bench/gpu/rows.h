/* Markdown tables of named rows of numbers. */
#ifndef BENCH_GPU_ROWS_H
#define BENCH_GPU_ROWS_H

#include <stdio.h>

enum { MOST_CELLS = 16 };

typedef struct {
    size_t count;
    const char *headings[MOST_CELLS];
    double cells[MOST_CELLS]; /* one that is not positive is left blank */
} Row;

static inline void add_cell(Row *row, const char *heading, double value)
{
    row->headings[row->count] = heading;
    row->cells[row->count++] = value;
}

typedef struct {
    FILE *out;
    size_t count;
} Rows;

/* The first row gives the headings. */
void print_row(Rows *rows, const char *name, const Row *row);

#endif
