#include "gpu/jobs.h"

/* Numbers the warps of a run's jobs on from those of the run before it, if that has the same surface. */
static jet2k_status append_run(JobList *list, const uint8_t *jobs, JobRun run, Memory *memory,
                               jet2k_report *report)
{
    size_t size = (size_t)run.job_count * list->job_size;
    ARRAY_RESERVE(list->jobs, size, memory, report);
    ARRAY_RESERVE(list->runs, 1, memory, report);
    if (!list->runs.count || list->runs.items[list->runs.count - 1].surface != run.surface)
        list->runs.items[list->runs.count++] = (JobRun){run.surface};
    JobRun *last = &list->runs.items[list->runs.count - 1];
    uint8_t *copy = memcpy(list->jobs.items + list->jobs.count, jobs, size);
    for (size_t at = 0; at < size; at += list->job_size)
        *(uint32_t *)(copy + at) += (uint32_t)last->warp_count;
    list->jobs.count += size;
    last->job_count += run.job_count, last->warp_count += run.warp_count;
    return JET2K_OK;
}

jet2k_status jk_add_job(JobList *list, const void *job, uint32_t size, uint64_t warps, void *surface,
                        Memory *memory, jet2k_report *report)
{
    list->job_size = size;
    return warps ? append_run(list, job, (JobRun){surface, 1, warps}, memory, report) : JET2K_OK;
}

jet2k_status jk_join_jobs(JobList *to, JobList *from, Memory *memory, jet2k_report *report)
{
    const uint8_t *jobs = from->jobs.items;
    for (size_t i = 0; i < from->runs.count;
         jobs += (size_t)from->runs.items[i++].job_count * from->job_size) {
        to->job_size = from->job_size;
        TRY(append_run(to, jobs, from->runs.items[i], memory, report));
    }
    jk_free_jobs(from, memory);
    return JET2K_OK;
}

void jk_free_jobs(JobList *list, Memory *memory)
{
    jk_release(memory, list->jobs.items);
    jk_release(memory, list->runs.items);
    *list = (JobList){0};
}

void jk_mark_stage(const Launcher *launcher, Figure stage)
{
    if (launcher->figures) driver_of(launcher->workspace)->mark(launcher->workspace->queue, stage);
}

void jk_send_upload(const Launcher *launcher, uint64_t size)
{
    const Workspace *workspace = launcher->workspace;
    jk_mark_stage(launcher, TIME_UPLOAD);
    driver_of(workspace)->upload(
        workspace->queue,
        &(Copy){workspace->upload.memory, .host = workspace->sent.memory->data, .row_size = size, .rows = 1});
    if (launcher->figures) launcher->figures->of[COUNT_UPLOADED_BYTES] += size;
}

jet2k_status jk_finish_launches(const Launcher *launcher, jet2k_report *report)
{
    Figures times = {0};
    jet2k_status status = driver_of(launcher->workspace)->wait(launcher->workspace->queue, &times, report);
    times.of[TIME_IDLE] = 0; /* the device's own, while it followed a caller's stream */
    if (launcher->figures) jk_add_figures(launcher->figures, &times);
    return status;
}

void jk_launch(const Launcher *launcher, Step step, void *surface, Launch launch)
{
    const Workspace *workspace = launcher->workspace;
    if (!launch.warp_count) return;
    Bindings bindings = {launcher->tables,          workspace->upload.memory,
                         workspace->work.memory,    surface ? surface : workspace->replies.memory,
                         workspace->scratch.memory, workspace->replies.memory};
    jk_mark_stage(launcher, step.time);
    driver_of(workspace)->launch(workspace->queue, step.kernel, &bindings, &launch);
    if (!launcher->figures) return;
    launcher->figures->of[COUNT_DISPATCHES]++;
    launcher->figures->of[step.dispatches] += step.dispatches != COUNT_DISPATCHES;
}

void jk_launch_jobs(const Launcher *launcher, Step step, const JobList *list, uint32_t offset)
{
    for (size_t i = 0; i < list->runs.count; i++) {
        const JobRun *run = &list->runs.items[i];
        Launch launch = {offset, run->job_count, (uint32_t)run->warp_count};
        if (step.by_lanes)
            launch.argument = launch.warp_count,
            launch.warp_count = (uint32_t)ceil_div(run->warp_count, WARP_LANES);
        jk_launch(launcher, step, run->surface, launch);
        offset += run->job_count * list->job_size;
    }
}
