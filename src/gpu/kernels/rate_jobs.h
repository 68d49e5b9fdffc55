/* The jobs of rate control's kernels. Shared by the hosts and the devices. */
#ifndef JK_RATE_JOBS_H
#define JK_RATE_JOBS_H

#include "gpu/kernels/draft.h"
#include "rate/choices.h"

/* A lane for each block. */
typedef struct BlockWalk {
    uint32_t first_warp, unused;
    DeviceDraft draft;
} BlockWalk;

typedef struct BandsJob {
    BlockWalk walk;
    uint64_t by_band; /* uint32_t planes in the replies, or float weights in the upload */
} BandsJob;

typedef struct ListedPass {
    uint32_t bin, amount;
} ListedPass;

typedef struct HistogramJob {
    BlockWalk walk;
    Scope scope;
    Histogram histogram;
    uint32_t listed_passes, unused;
    uint64_t
        sums; /* in the replies: so many ListedPasses for each block or, if none, a uint64_t for each bin */
} HistogramJob;

typedef struct CutJob {
    BlockWalk walk;
    Scope scope;
    Cut cut;
} CutJob;

enum { OFFERS_AT_ONCE = 8 * WARP_LANES };

/* Many warps make the offers, and one takes them. */
typedef struct FillJob {
    BlockWalk walk;
    Fill fill;
    uint32_t layers;
    uint64_t layer_slopes; /* in the upload */
    uint64_t offers;       /* in the scratch, by block, up to a multiple of OFFERS_AT_ONCE */
} FillJob;

#endif
