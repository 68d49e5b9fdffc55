/* Cuts the requests of a call into pieces, and deals them out a plan's worth at a time. */
#ifndef JK_PIECES_H
#define JK_PIECES_H

#include "plan/plan.h"

enum { MOST_PIECES = 128 };

typedef struct Cutter {
    Request *request, *end;
    int64_t x, y; /* the next piece's corner */
    uint64_t samples_left, strip_samples;
    unsigned threads;
    /* For a device, set after the start: a piece is then one strip, of at most about this many samples. */
    uint64_t device_piece_samples;
} Cutter;

/* Uses fewer than `most_threads` if there is too little work to be worth waking them. */
void jk_start_cutting(Cutter *cutter, Request *requests, size_t count, unsigned most_threads);

static inline bool has_more_pieces(const Cutter *cutter) { return cutter->request < cutter->end; }

/* Moves on if the request in hand has failed since the last cut. */
void jk_pass_failed_requests(Cutter *cutter);

/* Returns how many it cut, and in *parallelism how many threads they will have. */
size_t jk_cut_pieces(Cutter *cutter, Piece pieces[MOST_PIECES], unsigned *parallelism);

#endif
