/* Lists of jobs on their way to a kernel. */
#ifndef JK_GPU_JOBS_H
#define JK_GPU_JOBS_H

#include "gpu/workspace.h"

/* Consecutive jobs that use one surface, and so can be one launch. */
typedef struct JobRun {
    void *surface;
    uint32_t job_count;
    uint64_t warp_count;
} JobRun;

/* Jobs of one size, each of which starts with a uint32_t for its first warp. Zeroed, it is empty. */
typedef struct JobList {
    Bytes jobs;
    ARRAY_OF(JobRun) runs;
    uint32_t job_size;
} JobList;

/* `surface` is NULL if the job has none, or has the workspace's replies. */
jet2k_status jk_add_job(JobList *list, const void *job, uint32_t size, uint64_t warps, void *surface,
                        Memory *memory, jet2k_report *report);
/* Moves all the jobs of `from` to the end of `to`. */
jet2k_status jk_join_jobs(JobList *to, JobList *from, Memory *memory, jet2k_report *report);
void jk_free_jobs(JobList *list, Memory *memory);

static inline CoefficientType device_type(CoefficientType type)
{
    return type == COEFFICIENT_I16 ? COEFFICIENT_I32 : type;
}

/* A warp of a wavelet reads a few rows twice, so tall ones cost least; but coarse levels need short ones to
 * have many. */
static inline uint32_t warp_row_pairs(int finer_levels) { return finer_levels < 2 ? 32 : 8; }

/* A kernel, and where the profile counts it. */
typedef struct Step {
    Kernel kernel;
    Figure time, dispatches;
    bool by_lanes; /* a list's jobs count lanes, not warps, and so share warps; the argument is their sum */
} Step;

/* Queues the work of one workspace. */
typedef struct Launcher {
    Workspace *workspace;
    void *tables;
    Figures *figures; /* NULL unless profiling */
} Launcher;

/* Charges the device's time from here on. */
void jk_mark_stage(const Launcher *launcher, Figure stage);
/* From `sent` to `upload`. */
void jk_send_upload(const Launcher *launcher, uint64_t size);
/* Waits for the queue. */
jet2k_status jk_finish_launches(const Launcher *launcher, jet2k_report *report);
/* Does nothing without warps. A NULL surface is the workspace's replies. */
void jk_launch(const Launcher *launcher, Step step, void *surface, Launch launch);
/* The list's bytes lie at `offset` in the upload. */
void jk_launch_jobs(const Launcher *launcher, Step step, const JobList *list, uint32_t offset);

#endif
