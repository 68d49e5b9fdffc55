/* A device encodes a cohort of pictures in rounds. Each picture runs the CPU encoder's own control flow in a
 * fiber: where the CPU would walk blocks, it queues jobs, and where it needs an answer, it pauses. When all
 * have paused, their jobs become one round: one upload, one launch for each kernel, and one download of
 * replies.
 *
 * These are the calls of a fiber. A failure is kept, and comes out of the next jk_await. */
#ifndef JK_ROUND_H
#define JK_ROUND_H

#include "format/draft.h"
#include "gpu/jobs.h"
#include "gpu/kernels/draft.h"

typedef struct DevicePicture {
    struct Cohort *cohort;
    DeviceDraft draft;

    /* The round's own. */
    struct Fiber *fiber;
    Stopwatch *watch;
    uint32_t epoch, least_rank;
    void (*call_outside)(void *argument);
    void *outside_argument;
} DevicePicture;

/* Each of these gives a place at a multiple of 128. */

/* In the work buffer, for the picture's life. Only before its first jk_await. It holds anything. */
uint64_t jk_claim_work(DevicePicture *picture, uint64_t size);
/* In the scratch buffer, for this round. It holds anything. */
uint64_t jk_claim_scratch(DevicePicture *picture, uint64_t size);
/* In the replies, for this round. It starts as zeros. */
uint64_t jk_claim_reply(DevicePicture *picture, uint64_t size);
/* In the upload, for this round. The bytes are read at the picture's next jk_await, and must last until then.
 */
uint64_t jk_send(DevicePicture *picture, const void *data, uint64_t size);
uint64_t jk_send_rows(DevicePicture *picture, const void *data, uint64_t row_size, uint64_t rows,
                      uint64_t pitch);
/* Zeroed host memory that lasts until the round is sent, or NULL. */
void *jk_round_memory(DevicePicture *picture, uint64_t size);

/* These two claim work, and fill it before any other job of the round runs. */
uint64_t jk_gather(DevicePicture *picture, void *surface, uint64_t offset, uint64_t size);
uint64_t jk_store(DevicePicture *picture, const void *data, uint64_t size);

/* Stand for the cohort's own buffers, as a job's surface. */
extern char jk_upload_as_surface, jk_work_as_surface, jk_replies_as_surface;

/* A kernel's launch in a round. Launches go in the order of KERNELS, and within a kernel by `pass`. */
typedef struct Errand {
    Kernel kernel;
    Figure time; /* where the profile counts it */
    uint32_t pass;
    void *surface; /* or NULL */
    bool by_lanes; /* as in a Step */
} Errand;

/* Copies the job. It runs after all that the picture has queued so far, except for jobs of the same kernel
 * and pass just before it, which run beside it unless jk_queue_barrier comes between. Pictures share launches
 * best when they queue in the order of launches. */
void jk_queue(DevicePicture *picture, Errand errand, const void *job, uint32_t size, uint64_t warps);
void jk_queue_barrier(DevicePicture *picture);

/* The round comes after what is queued on a surface's stream. */
void jk_follow(DevicePicture *picture, void *stream);

/* Gives a job's surface for memory of the caller's, and changes `offset` to suit. */
void *jk_reach(DevicePicture *picture, void *memory, int64_t *offset);

/* Pauses until the round has run. Its replies can be read until the next call. */
jet2k_status jk_await(DevicePicture *picture, jet2k_report *report);
const void *jk_reply(const DevicePicture *picture, uint64_t place);

/* Calls a function on the thread's own stack, as drivers and the caller's callbacks need. */
void jk_call_outside(DevicePicture *picture, void (*function)(void *argument), void *argument);

/* ---- The cohort's side */

typedef struct RoundList {
    uint64_t order; /* epoch, kernel and pass */
    Errand errand;
    JobList jobs;
    uint64_t offset;
} RoundList;

typedef struct Sending {
    const uint8_t *data;
    uint64_t offset, row_size, rows, pitch;
} Sending;

typedef struct Cohort {
    Engine *engine;
    Gpu *gpu;
    Workspace *workspace;
    unsigned threads;
    Figures *figures;    /* NULL unless profiling */
    jet2k_report report; /* a failure is every picture's */
    void *flat_base;
    uint64_t work_size;

    /* The round that is being gathered. */
    uint64_t upload_size, scratch_size, reply_size;
    Arena arena;
    ARRAY_OF(RoundList) lists;
    ARRAY_OF(Sending) sendings;
    ARRAY_OF(void *) streams;
} Cohort;

/* Runs what has been gathered, unless the cohort has failed, and starts the next round. */
void jk_run_round(Cohort *cohort);
void jk_close_cohort(Cohort *cohort);

#endif
