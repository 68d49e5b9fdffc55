/* Brings the bytes of a plan's blocks into memory. */
#ifndef JK_FETCH_H
#define JK_FETCH_H

#include "plan/plan.h"

/* One thread's buffers. */
typedef struct Fetcher {
    Scratch coded, ranges;
} Fetcher;

jet2k_status jk_fetch_small_requests(Fetcher *fetcher, Plan *plan, Stopwatch *watch, jet2k_report *report);

/* Copies the group's blocks from the plan and points them at their bytes, which last until the next call. */
jet2k_status jk_fetch_group(Fetcher *fetcher, const Plan *plan, const Group *group, CodedBlock *blocks,
                            jet2k_report *report);

#endif
