/* Where to cut classic blocks: for the least distortion at a size, and for the layers on the way there. */
#ifndef JK_TRUNCATION_H
#define JK_TRUNCATION_H

#include "rate/walks.h"

/* Does rate_block for all the blocks that have just been coded. */
static inline jet2k_status jk_rate_blocks(Draft *draft, jet2k_report *report)
{
    return draft->rate_ops->rate_blocks(draft, report);
}

/* An estimate of the bits that a block takes down to each plane is added to bits[plane]. */
void jk_estimate_bits(const uint16_t *counts, int planes, uint32_t samples, uint64_t bits[MAX_PLANES]);

/* How many of the last passes, counted from the cleanup of plane 0, a budget of `bytes` will not reach. */
unsigned jk_passes_beyond(const uint64_t bits[MAX_PLANES], double bytes);

typedef struct Budget {
    uint64_t file_size;      /* or 0 */
    uint64_t component_size; /* or 0; for each component's packets below `end_resolution` */
    uint32_t end_resolution;
    const double *layer_sizes; /* or NULL; of the file up to each layer but the last */
    bool has_layer_slopes;     /* the draft's are settled already */
    uint32_t least_data;       /* that `file_size` is raised to leave beside the headers */
} Budget;

/* These need the bands' `planes`. */

/* Includes the fewest passes that leave no more distortion than `spare` beyond that of all of them. */
jet2k_status jk_truncate_to_distortion(Draft *draft, double spare, uint32_t *slope, jet2k_report *report);

/* Includes the passes down to a slope, whatever was cut before. */
void jk_truncate_to_slope(Draft *draft, uint32_t slope);

/* Cuts the included passes down to the budget, spreads them over the layers, and forms the packets. */
jet2k_status jk_truncate_to_size(Draft *draft, const Budget *budget, jet2k_report *report);

/* The failure when even the headers exceed a cap. */
jet2k_status jk_refuse_cap(const Draft *draft, uint64_t cap, jet2k_report *report);

#endif
