/* The blocks of the tiles that get new packets. */
#ifndef JK_RECODE_BLOCKS_H
#define JK_RECODE_BLOCKS_H

#include "plan/fetch.h"
#include "recode/tiles.h"

/* Goes with the plan's job of the same index. */
typedef struct Destination {
    Recoding *recoding;
    DraftBlock *block;
    const Contribution *newest;       /* in the source, of those that count */
    const Contribution *placeholders; /* there too, and before all those */
    uint8_t style;                    /* of the result */
    uint8_t zero_planes;              /* in the source */
    uint16_t band_planes;
    bool layered; /* the result's tile has several layers */
} Destination;

/* Blocks of any tiles and files, which are recoded together. */
typedef struct Wave {
    Plan plan;
    ARRAY_OF(Destination) destinations;
} Wave;

/* jobs.c: adds a row of a band's cells. Damage goes to the pair's report, and so does a failure. */
jet2k_status jk_add_block_row(Wave *wave, TilePair *pair, const DraftBand *band, int64_t y);

typedef struct RecodingWorker {
    Fetcher fetcher;
    Scratch coders[2];
    Bytes headers;
    Stopwatch watch;
    unsigned slot;
} RecodingWorker;

/* groups.c: damage and failures go to the blocks' requests. */
void jk_recode_group(Engine *engine, RecodingWorker *worker, const Wave *wave, const Group *group);

/* A block of the result's coder. Its first pass has the index `first_pass` among the source's, which count
 * from the first plane that the source does not skip. */
typedef struct FinishedBlock {
    const uint8_t *data;
    const uint32_t *ends; /* by pass */
    int first_pass, passes;
} FinishedBlock;

/* passes.c: puts it in the draft, with each pass in the layer that the source had it in. */
jet2k_status jk_keep_block(const Destination *to, unsigned slot, FinishedBlock block, jet2k_report *report);

/* Lets the draft tell the layers of the pair's tile apart. It is for one thread, unlike the next. */
jet2k_status jk_number_layers(const TilePair *pair, jet2k_report *report);
/* Makes the packet headers, once all the tile's blocks are kept. */
jet2k_status jk_finish_tile(const TilePair *pair, RecodingWorker *worker, jet2k_report *report);

#endif
