/* What rate control asks of all the blocks, wherever they are. */
#ifndef JK_RATE_WALKS_H
#define JK_RATE_WALKS_H

#include "format/draft.h"
#include "rate/choices.h"

/* Only those that give an answer wait for a device. */
typedef struct RateOps {
    jet2k_status (*find_planes)(Draft *draft, jet2k_report *report);
    jet2k_status (*rate_blocks)(Draft *draft, jet2k_report *report);
    /* A sum for each bin, which the caller releases; or NULL. The bands' planes must have been found. */
    uint64_t *(*sum_by_slope)(Draft *draft, Scope scope, Histogram histogram, jet2k_report *report);
    void (*cut_blocks)(Draft *draft, Scope scope, Cut cut);
    /* The draft's `layer_slopes` must stay as they are until the packets are formed. */
    void (*fill_layer)(Draft *draft, Fill fill);
} RateOps;

extern const RateOps jk_cpu_rate_ops;

static inline uint64_t *new_zero_sums(const Draft *draft, Histogram histogram, jet2k_report *report)
{
    uint64_t *sums = jk_allocate(draft_memory(draft), histogram.bins * sizeof *sums, report);
    return sums ? memset(sums, 0, histogram.bins * sizeof *sums) : NULL;
}

#endif
