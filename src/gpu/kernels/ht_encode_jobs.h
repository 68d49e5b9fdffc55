/* The jobs of the kernels that code and try HT blocks. Shared by the hosts and the devices. */
#ifndef JK_HT_ENCODE_JOBS_H
#define JK_HT_ENCODE_JOBS_H

#include "encode/trial_rules.h"
#include "gpu/kernels/draft.h"

/* A walk that coarsens is serial, but only in its choices. So a device finds what each of the next blocks
 * would save, walks over those numbers in one warp, and then codes the chosen blocks. */
typedef enum { HT_AS_KEPT, HT_TRIAL, HT_CANDIDATES, HT_CHOSEN } HtTask;

/* A warp for each block, or for each visit of the walk. ht_responses takes a lane for each block, and
 * ht_choose one warp. */
typedef struct HtJob {
    uint32_t first_warp, task;
    DeviceDraft draft;
    uint64_t factors; /* in the upload, by band */
    uint64_t reply;   /* a WideSum for each band, or the Coarsening as it ends */
    TrialScope scope;

    uint32_t visit_count;
    Coarsening walk;     /* as it starts */
    uint64_t candidates; /* in the scratch, by visit: the coarser size, and then whether it is chosen */
} HtJob;

#endif
