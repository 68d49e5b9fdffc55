/* One row of a table: some files, decoded on one thread by a peer and by each of our instruction sets. */
#ifndef BENCH_VERSUS_H
#define BENCH_VERSUS_H

#include "input.h"
#include "table.h"

typedef struct {
    const char *name;
    Input *inputs;
    size_t count;       /* several make one batch for us, and one call each for the peer */
    int64_t lossy_peak; /* the difference that a 9/7 file allows */
    bool damaged;       /* decoders may then give different pictures */
} Case;

Table versus_table(const Bench *bench, const char *title, const Peer *peer);

/* Compares the outputs first. A wrong one is reported, sets `bench->wrong`, and is not timed. */
void versus(Bench *bench, Table *table, const Peer *peer, const Case *files);

#endif
