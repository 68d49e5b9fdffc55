/* What rate control asks of all the blocks, wherever they are. */
#ifndef JK_RATE_WALKS_H
#define JK_RATE_WALKS_H

#include "format/draft.h"

typedef struct RateOps {
    jet2k_status (*find_planes)(Draft *draft, jet2k_report *report);
} RateOps;

extern const RateOps jk_cpu_rate_ops;

#endif
