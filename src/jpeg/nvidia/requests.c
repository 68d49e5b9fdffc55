/* Offers each job to the hardware decoder, and then to the one that runs as kernels. */
#include "base/cancel.h"
#include "jpeg/nvidia/state.h"

enum { MOST_COPIED_BYTES = 256 << 20 };

typedef struct Run {
    Engine *engine;
    Gpu *gpu;
    unsigned threads;
    Job *jobs, **chosen;
    size_t count;
    Session *session;
    Queue *queue;
    Figures figures;
} Run;

static const char *const unit_names[UNIT_COUNT] = {"nvjpeg_hardware", "nvjpeg_hybrid"};

static void settle(Job *job, const char *reason, const jet2k_report *report)
{
    *job->verdict = (JpegVerdict){true, reason};
    job->data = NULL;
    jk_tell_request(job->request, report);
}

/* A batch does not say which file it failed on, and may need too much memory, so it is tried in halves. */
// NOLINTNEXTLINE(misc-no-recursion)
static void run_in_parts(Run *run, Job **jobs, size_t count)
{
    jet2k_report report = {0};
    jet2k_status status =
        jk_run_nvjpeg_batch(run->session, run->queue, jobs, count, run->threads, &run->figures, &report);
    if (status && count > 1) {
        run_in_parts(run, jobs, count / 2);
        run_in_parts(run, jobs + count / 2, count - count / 2);
    } else if (status == JET2K_ERROR_UNSUPPORTED) {
        jobs[0]->verdict->reason = "nvjpeg_failed", jobs[0]->data = NULL;
    } else {
        for (size_t i = 0; i < count; i++) {
            report.warnings = jobs[i]->warnings;
            run->figures.of[COUNT_UPLOADED_BYTES] += jobs[i]->size;
            settle(jobs[i], unit_names[run->session->unit], &report);
        }
    }
}

/* Threads that come here together each run the test, which does no harm. */
static jet2k_status choose_job(Run *run, Job *job, size_t *count, jet2k_report *report)
{
    const JobKind kind = job->kind;
    atomic_uchar *known =
        &run->gpu->nvjpeg->answers[run->session->unit][kind.sampling][kind.format][kind.cropped];
    Answer answer = jk_nvjpeg_takes(run->session, job) ? *known : REFUSED;
    if (answer == UNTESTED) {
        CancelScope shield; /* a test that is cut short would look like a wrong answer */
        jk_enter_cancel_scope(&shield, NULL);
        jet2k_status status =
            jk_test_nvjpeg(run->engine, run->gpu, run->session, run->queue, kind, &answer, report);
        jk_leave_cancel_scope(&shield);
        TRY(status);
        *known = answer;
    }
    if (answer == RIGHT)
        run->chosen[(*count)++] = job;
    else
        job->verdict->reason = answer == WRONG ? "nvjpeg_wrong_answer" : "nvjpeg_unsupported";
    return JET2K_OK;
}

static jet2k_status run_batches(Run *run, jet2k_report *report)
{
    for (nvjpegOutputFormat_t format = 0; format < (nvjpegOutputFormat_t)FORMAT_COUNT; format++)
        for (int cropped = false; cropped <= true; cropped++) {
            size_t count = 0;
            for (Job *job = run->jobs; job < run->jobs + run->count; job++)
                if (job->data && job->kind.format == format && job->kind.cropped == cropped)
                    TRY(choose_job(run, job, &count, report));
            if (!count) continue;
            TRY(check_cancel(report));
            run_in_parts(run, run->chosen, count);
        }
    return JET2K_OK;
}

static bool has_waiting_jobs(const Run *run)
{
    for (size_t i = 0; i < run->count; i++)
        if (run->jobs[i].data) return true;
    return false;
}

static void run_units(Run *run, jet2k_report *report)
{
    if (!has_waiting_jobs(run)) return;
    Workspace *workspace = jk_borrow_workspace(run->gpu, report);
    if (!workspace) return;
    run->queue = workspace->queue;
    /* The runtime API, which nvJPEG uses, works in the context that is current. */
    if (!jk_enter_cuda_context(run->gpu->device, report)) {
        for (Unit unit = 0; unit < UNIT_COUNT && !report->status && has_waiting_jobs(run); unit++) {
            if (jk_borrow_nvjpeg_session(run->gpu, unit, &run->session, report) || !run->session) continue;
            run_batches(run, report);
            jk_return_nvjpeg_session(run->gpu, run->session);
        }
        leave_context();
    }
    jk_return_workspace(run->gpu, workspace);
}

static void prepare_job(void *argument, unsigned slot, size_t index)
{
    (void)slot;
    Job *job = (Job *)argument + index;
    if (!jk_request_stops(job->request)) jk_prepare_nvjpeg_job(job);
    if (job->data) job->verdict->reason = "nvjpeg_unsupported";
}

static size_t count_affordable(const Memory *memory, const Request *requests, size_t most)
{
    size_t count = 0;
    for (uint64_t bytes = 0; count < most && bytes <= MIN(MOST_COPIED_BYTES, memory->limit / 8); count++)
        if (!requests[count].failed) bytes += jk_nvjpeg_copy_size(&requests[count]);
    return count;
}

size_t jk_run_jpeg_requests_on_gpu(Engine *engine, Gpu *gpu, Request *requests, size_t count,
                                   unsigned threads, Figures *figures,
                                   JpegVerdict verdicts[MOST_JPEGS_TOGETHER])
{
    Memory *memory = &engine->memory;
    count = count_affordable(memory, requests, MIN(count, MOST_JPEGS_TOGETHER));
    const bool is_loaded = jk_load_nvjpeg();
    for (size_t i = 0; i < count; i++) verdicts[i] = (JpegVerdict){false, is_loaded ? NULL : "no_nvjpeg"};
    if (!is_loaded) return count;

    jet2k_report report = {0};
    Job *jobs = jk_allocate(memory, count * (sizeof(Job) + sizeof(Job *)), &report);
    for (size_t i = 0; !jobs && i < count; i++) jk_tell_request(&requests[i], &report);
    if (!jobs) return count;
    uint64_t start = figures ? jk_now() : 0, span = begin_span(&engine->trace);
    Run run = {engine, gpu, threads, jobs, (Job **)(jobs + count), count};
    for (size_t i = 0; i < count; i++) jobs[i] = (Job){&requests[i], &verdicts[i]};
    jk_parallel_for(&engine->pool, threads, count, prepare_job, jobs);
    run_units(&run, &report);
    for (Job *job = jobs; job < jobs + count; job++) {
        if (job->data && report.status) settle(job, "nvjpeg_failed", &report);
        jk_release(memory, job->copy);
    }
    jk_release(memory, jobs);
    end_span(&engine->trace, "nvjpeg", span);
    if (figures) run.figures.of[TIME_JPEG] = jk_now() - start, jk_add_figures(figures, &run.figures);
    return count;
}
