/* Markdown tables of times and ratios, with a group of columns for each instruction set. */
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include "bench.h"

enum { MAX_FIGURES = 3 };

typedef struct {
    double log_sum, worst;
    unsigned count;
} Summary;

typedef struct {
    const Bench *bench;
    const char *title;
    const char *baseline;             /* the heading over the times that ours are compared with */
    bool baseline_is_ours;            /* so each instruction set has its own */
    bool ratio_is_cost;               /* our time over the baseline's, rather than the reverse */
    const char *figures[MAX_FIGURES]; /* headings of further columns, which are not summarised */
    bool started;
    Summary all[MAX_INSTRUCTION_SETS], large[MAX_INSTRUCTION_SETS];
} Table;

typedef struct {
    const char *name;
    double samples;
    double baseline[MAX_INSTRUCTION_SETS], ours[MAX_INSTRUCTION_SETS]; /* seconds; 0: not measured */
    double figures[MAX_FIGURES];                                       /* NAN: none */
    const char *note;
} Row;

/* A table with no rows prints nothing. */
void table_add(Table *table, const Row *row);
void table_finish(const Table *table);

#endif
