#include "gpu/encode/round.h"

#include "base/cancel.h"
#include "base/fiber.h"
#include "gpu/kernels/copy_job.h"

#include <inttypes.h>

enum { ALIGNMENT = 128, PASSES = 64 };

char jk_upload_as_surface, jk_work_as_surface, jk_replies_as_surface;

/* ---- Gathering */

static uint64_t claim(uint64_t *used, uint64_t size)
{
    uint64_t place = *used;
    *used += align_up(CLAMP(size, 1, (uint64_t)1 << 44), ALIGNMENT);
    return place;
}

uint64_t jk_claim_work(DevicePicture *picture, uint64_t size)
{
    return claim(&picture->cohort->work_size, size);
}
uint64_t jk_claim_scratch(DevicePicture *picture, uint64_t size)
{
    return claim(&picture->cohort->scratch_size, size);
}
uint64_t jk_claim_reply(DevicePicture *picture, uint64_t size)
{
    return claim(&picture->cohort->reply_size, size);
}

static jet2k_status add_sending(Cohort *cohort, Sending sending)
{
    ARRAY_RESERVE(cohort->sendings, 1, cohort->arena.memory, &cohort->report);
    if (sending.row_size) cohort->sendings.items[cohort->sendings.count++] = sending;
    return JET2K_OK;
}

uint64_t jk_send_rows(DevicePicture *picture, const void *data, uint64_t row_size, uint64_t rows,
                      uint64_t pitch)
{
    uint64_t offset = claim(&picture->cohort->upload_size, saturating_product(row_size, rows));
    add_sending(picture->cohort, (Sending){data, offset, row_size, rows, pitch});
    return offset;
}

uint64_t jk_send(DevicePicture *picture, const void *data, uint64_t size)
{
    return jk_send_rows(picture, data, size, 1, 0);
}

void *jk_round_memory(DevicePicture *picture, uint64_t size)
{
    return arena_zeroed(&picture->cohort->arena, size, 1, &picture->cohort->report);
}

static uint32_t rank_of(Errand errand) { return errand.kernel * PASSES + errand.pass; }

static jet2k_status add_job(Cohort *cohort, uint32_t epoch, Errand errand, const void *job, uint32_t size,
                            uint64_t warps)
{
    uint64_t order = (uint64_t)epoch << 32 | rank_of(errand);
    ARRAY_RESERVE(cohort->lists, 1, cohort->arena.memory, &cohort->report);
    RoundList *list = cohort->lists.items, *end = list + cohort->lists.count;
    while (list < end && list->order < order) list++;
    if (list == end || list->order != order) {
        memmove(list + 1, list, (size_t)(end - list) * sizeof *list);
        *list = (RoundList){order, errand};
        cohort->lists.count++;
    }
    return jk_add_job(&list->jobs, job, size, warps, errand.surface, cohort->arena.memory, &cohort->report);
}

void jk_queue(DevicePicture *picture, Errand errand, const void *job, uint32_t size, uint64_t warps)
{
    if (!warps) return;
    picture->epoch += rank_of(errand) < picture->least_rank;
    picture->least_rank = rank_of(errand);
    add_job(picture->cohort, picture->epoch + 1, errand, job, size, warps);
}

void jk_queue_barrier(DevicePicture *picture) { picture->least_rank++; }

uint64_t jk_gather(DevicePicture *picture, void *surface, uint64_t offset, uint64_t size)
{
    CopyJob job = {.from = offset, .to = jk_claim_work(picture, size), .size = size};
    add_job(picture->cohort, 0, (Errand){KERNEL_copy_words, TIME_UPLOAD, .surface = surface}, &job,
            sizeof job, ceil_div(size, COPY_WARP_WORDS * sizeof(uint32_t)));
    return job.to;
}

uint64_t jk_store(DevicePicture *picture, const void *data, uint64_t size)
{
    return jk_gather(picture, &jk_upload_as_surface, jk_send(picture, data, size), size);
}

static jet2k_status add_stream(Cohort *cohort, void *stream)
{
    for (size_t i = 0; i < cohort->streams.count; i++)
        if (cohort->streams.items[i] == stream) return JET2K_OK;
    ARRAY_RESERVE(cohort->streams, 1, cohort->arena.memory, &cohort->report);
    cohort->streams.items[cohort->streams.count++] = stream;
    return JET2K_OK;
}

void jk_follow(DevicePicture *picture, void *stream) { add_stream(picture->cohort, stream); }

void *jk_reach(DevicePicture *picture, void *memory, int64_t *offset)
{
    Cohort *cohort = picture->cohort;
    if (!cohort->gpu->device->driver->has_flat_addresses) return memory;
    if (!cohort->flat_base) cohort->flat_base = memory;
    *offset += (int64_t)((uintptr_t)memory - (uintptr_t)cohort->flat_base);
    return cohort->flat_base;
}

jet2k_status jk_await(DevicePicture *picture, jet2k_report *report)
{
    Figure stage = enter_stage(picture->watch, TIME_IDLE);
    jk_pause_fiber(picture->fiber);
    enter_stage(picture->watch, stage);
    picture->epoch = picture->least_rank = 0;
    jk_merge_report(report, &picture->cohort->report);
    return picture->cohort->report.status;
}

const void *jk_reply(const DevicePicture *picture, uint64_t place)
{
    return picture->cohort->workspace->received.memory->data + place;
}

void jk_call_outside(DevicePicture *picture, void (*function)(void *argument), void *argument)
{
    picture->call_outside = function, picture->outside_argument = argument;
    jk_pause_fiber(picture->fiber);
}

/* ---- Running */

static jet2k_status reserve_memory(Cohort *cohort)
{
    Gpu *gpu = cohort->gpu;
    jet2k_report *report = &cohort->report;
    const uint64_t limit = gpu->device->facts.largest_buffer;
    uint64_t largest =
        MAX(MAX(cohort->work_size, cohort->scratch_size), MAX(cohort->upload_size, cohort->reply_size));
    REQUIRE(largest <= limit, report, JET2K_ERROR_LIMIT,
            "the picture needs a buffer of %" PRIu64 " bytes on the device, whose limit is %" PRIu64
            "; use the CPU",
            largest, limit);
    REQUIRE(cohort->upload_size <= UINT32_MAX, report, JET2K_ERROR_LIMIT,
            "a picture in host memory is over the limit of 4 GB for a device; use the CPU");
    if (!cohort->workspace) cohort->workspace = jk_borrow_workspace(gpu, report);
    Workspace *workspace = cohort->workspace;
    if (!workspace) return failure_of(report);
    TRY(jk_reserve_pinned(gpu, &workspace->sent, cohort->upload_size, report));
    TRY(jk_reserve_pinned(gpu, &workspace->received, cohort->reply_size, report));
    TRY(jk_reserve_on_device(gpu, &workspace->upload, cohort->upload_size, report));
    TRY(jk_reserve_on_device(gpu, &workspace->work, cohort->work_size, report));
    TRY(jk_reserve_on_device(gpu, &workspace->scratch, cohort->scratch_size, report));
    return jk_reserve_on_device(gpu, &workspace->replies, cohort->reply_size, report);
}

/* Each thread takes a slice of every sending's rows. */
static void stage_slice(void *argument, unsigned slot, size_t slice)
{
    (void)slot;
    const Cohort *cohort = argument;
    uint8_t *sent = cohort->workspace->sent.memory->data;
    for (const Sending *s = cohort->sendings.items; s < cohort->sendings.items + cohort->sendings.count; s++)
        for (uint64_t row = s->rows * slice / cohort->threads; row < s->rows * (slice + 1) / cohort->threads;
             row++)
            memcpy(sent + s->offset + row * s->row_size, s->data + row * s->pitch, s->row_size);
}

static void stage_upload(Cohort *cohort)
{
    enum { BYTES_A_THREAD = 1 << 20 };
    uint64_t start = cohort->figures ? jk_now() : 0;
    jk_parallel_for(&cohort->engine->pool,
                    (unsigned)CLAMP(cohort->upload_size / BYTES_A_THREAD, 1, cohort->threads),
                    cohort->threads, stage_slice, cohort);
    if (start) cohort->figures->of[TIME_COPY_ROWS] += jk_now() - start;
}

static void launch_list(const Launcher *launcher, RoundList *list)
{
    for (JobRun *run = list->jobs.runs.items; run < list->jobs.runs.items + list->jobs.runs.count; run++) {
        if (run->surface == &jk_upload_as_surface) run->surface = launcher->workspace->upload.memory;
        if (run->surface == &jk_work_as_surface) run->surface = launcher->workspace->work.memory;
        if (run->surface == &jk_replies_as_surface) run->surface = NULL;
    }
    jk_launch_jobs(launcher,
                   (Step){list->errand.kernel, list->errand.time, COUNT_DISPATCHES, list->errand.by_lanes},
                   &list->jobs, (uint32_t)list->offset);
}

static jet2k_status run_round(Cohort *cohort)
{
    RoundList *lists = cohort->lists.items, *end = lists + cohort->lists.count;
    for (RoundList *list = lists; list < end; list++) {
        list->offset = claim(&cohort->upload_size, list->jobs.jobs.count);
        TRY(add_sending(cohort, (Sending){list->jobs.jobs.items, list->offset, list->jobs.jobs.count, 1, 0}));
    }
    claim(&cohort->reply_size, 1);
    TRY(reserve_memory(cohort));
    stage_upload(cohort);

    Workspace *workspace = cohort->workspace;
    const Driver *driver = driver_of(workspace);
    const Launcher launcher = {workspace, cohort->gpu->tables, cohort->figures};
    driver->begin_range(workspace->queue, "jet2k: encode a round");
    jk_send_upload(&launcher, cohort->upload_size);
    driver->zero(workspace->queue, workspace->replies.memory, 0, cohort->reply_size);
    jk_mark_stage(&launcher, TIME_IDLE);
    for (size_t i = 0; i < cohort->streams.count; i++)
        driver->follow(workspace->queue, cohort->streams.items[i]);
    for (RoundList *list = lists; list < end; list++) launch_list(&launcher, list);
    jk_mark_stage(&launcher, TIME_OUTPUT_DOWNLOAD);
    driver->download(workspace->queue,
                     &(Copy){workspace->replies.memory, .host = workspace->received.memory->data,
                             .row_size = cohort->reply_size, .rows = 1});
    jet2k_status status = jk_finish_launches(&launcher, &cohort->report);
    driver->end_range(workspace->queue);
    return status;
}

void jk_run_round(Cohort *cohort)
{
    if (!cohort->report.status && cohort->lists.count && !check_cancel(&cohort->report)) run_round(cohort);
    for (size_t i = 0; i < cohort->lists.count; i++)
        jk_free_jobs(&cohort->lists.items[i].jobs, cohort->arena.memory);
    jk_arena_free(&cohort->arena);
    cohort->lists.count = cohort->sendings.count = cohort->streams.count = 0;
    cohort->upload_size = cohort->scratch_size = cohort->reply_size = 0;
}

void jk_close_cohort(Cohort *cohort)
{
    void *arrays[] = {cohort->lists.items, cohort->sendings.items, cohort->streams.items};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) jk_release(cohort->arena.memory, arrays[i]);
    if (cohort->workspace) jk_return_workspace(cohort->gpu, cohort->workspace);
}
