/* Cuts a call into waves, and keeps a few of them in flight. */
#include "base/cancel.h"
#include "gpu/decode/wave.h"

#include <inttypes.h>

enum {
    WAVES_IN_FLIGHT = 3, /* one being staged, one going up, and one being decoded */
    MOST_WAVE_SAMPLES = 256 << 20,
    DEVICE_BYTES_A_SAMPLE = 128, /* the waves in flight then take about a sixth of the device's memory */
    /* HT waves are short, so that the host's work and the copies overlap the kernels. Classic blocks take so
     * long in their lanes that it pays to have them all running at once. */
    LEAST_HT_WAVE_SAMPLES = 32 << 20,
    HT_WAVES_A_CALL = 8,

};

/* ---- The host's threads */

typedef struct Steps {
    Wave *wave;
    const char *name;
    Figure stage;
    WaveStep *step;
} Steps;

static void run_step(void *argument, unsigned slot, size_t index)
{
    const Steps *steps = argument;
    Decoding *decoding = steps->wave->decoding;
    HostWorker *worker = &decoding->workers[slot];
    if (worker->report.status || check_cancel(&worker->report)) return;
    uint64_t span = begin_span(&decoding->engine->trace);
    uint32_t float_mode = jk_enter_float_mode();
    if (slot && worker->watch.running) worker->watch.since = jk_now();
    enter_stage(&worker->watch, steps->stage);
    steps->step(steps->wave, worker, index);
    enter_stage(&worker->watch, TIME_IDLE);
    jk_leave_float_mode(float_mode);
    end_span(&decoding->engine->trace, steps->name, span);
}

jet2k_status jk_run_wave_steps(Wave *wave, const char *name, Figure stage, size_t count, WaveStep *step)
{
    Decoding *decoding = wave->decoding;
    Figure before = enter_stage(&decoding->workers->watch, TIME_IDLE);
    jk_parallel_for(&decoding->engine->pool, decoding->threads, count, run_step,
                    &(Steps){wave, name, stage, step});
    enter_stage(&decoding->workers->watch, before);
    for (unsigned i = 0; i < decoding->threads; i++) {
        jk_merge_report(&wave->report, &decoding->workers[i].report);
        clear_report(&decoding->workers[i].report);
    }
    return wave->report.status;
}

/* ---- Preparing a wave */

static jet2k_status cut_shares(Wave *wave, Cutter *cutter, uint64_t samples)
{
    for (uint64_t before = cutter->samples_left;
         has_more_pieces(cutter) && before - cutter->samples_left < samples;) {
        ARRAY_RESERVE(wave->shares, 1, wave_memory(wave), &wave->report);
        Share *share = jk_allocate(wave_memory(wave), sizeof *share, &wave->report);
        if (!share) return failure_of(&wave->report);
        memset(&share->piece_count, 0, sizeof *share - offsetof(Share, piece_count));
        share->plan.arena.memory = wave_memory(wave);
        wave->shares.items[wave->shares.count++] = share;
        unsigned parallelism;
        share->piece_count = jk_cut_pieces(cutter, share->pieces, &parallelism);
    }
    return JET2K_OK;
}

static jet2k_status plan_share(Wave *wave, HostWorker *worker, size_t index)
{
    Share *share = wave->shares.items[index];
    const Engine *engine = wave->decoding->engine;
    Grouping grouping = {engine->ht, engine->classic,
                         (unsigned)ceil_div(wave->decoding->threads, wave->shares.count)};
    TRY(jk_make_plan(&share->plan, share->pieces, share->piece_count, &grouping, wave_memory(wave),
                     &worker->watch, &worker->report));
    return jk_fetch_small_requests(&worker->fetcher, &share->plan, &worker->watch, &worker->report);
}

static jet2k_status lay_out_share(Wave *wave, HostWorker *worker, size_t index)
{
    return jk_lay_out_share(wave, wave->shares.items[index], &worker->report);
}

static jet2k_status lay_out_wave(Wave *wave, Cutter *cutter, uint64_t samples)
{
    BlockRoute route = wave->decoding->route;
    TRY(cut_shares(wave, cutter, samples));
    TRY(jk_run_wave_steps(wave, "parse and plan", TIME_PLAN, wave->shares.count, plan_share));
    for (size_t i = 0; i < wave->shares.count; i++) {
        wave->shares.items[i]->first_strip = wave->strip_count;
        wave->strip_count += (uint32_t)wave->shares.items[i]->plan.strips.count;
    }
    claim(&wave->work_size, status_size(wave));
    claim(&wave->upload_size, 1);
    wave->classic_on_cpu =
        route == BLOCKS_WHERE_FASTER ? jk_classic_is_faster_on_cpu(wave) : route == BLOCKS_ON_CPU;
    TRY(jk_run_wave_steps(wave, "lay out", TIME_FLATTEN, wave->shares.count, lay_out_share));
    TRY(jk_list_blocks(wave));
    return jk_list_jobs(wave);
}

static void free_wave(Wave *wave)
{
    Memory *memory = wave_memory(wave);
    for (size_t i = 0; i < wave->shares.count; i++) {
        Share *share = wave->shares.items[i];
        for (int list = 0; list < LIST_COUNT; list++) jk_free_jobs(&share->lists[list], memory);
        jk_release(memory, share->palettes.items);
        jk_free_plan(&share->plan);
        jk_release(memory, share);
    }
    for (int list = 0; list < LIST_COUNT; list++) jk_free_jobs(&wave->lists[list], memory);
    jk_release(memory, wave->shares.items);
    jk_release(memory, wave->groups.items);
    jk_release(memory, wave->classic);
    if (wave->workspace) jk_return_workspace(wave->decoding->gpu, wave->workspace);
    *wave = (Wave){wave->decoding};
}

static uint64_t largest_array(const Wave *wave)
{
    uint64_t upload = wave->upload_size, work = wave->work_size, surface = wave->surface_size;
    return MAX(upload, MAX(work, surface));
}

static jet2k_status start_wave(Wave *wave, Cutter *cutter, uint64_t samples)
{
    const DeviceFacts *facts = &wave->decoding->gpu->device->facts;
    const uint64_t limit = MIN(MIN(facts->largest_buffer, facts->memory / 4), UINT32_MAX);
    cutter->device_piece_samples = samples;
    TRY(lay_out_wave(wave, cutter, samples));
    REQUIRE(largest_array(wave) <= limit, &wave->report, JET2K_ERROR_LIMIT,
            "a few rows of the picture need a buffer of %" PRIu64
            " bytes on the device, whose limit is %" PRIu64,
            largest_array(wave), limit);
    return jk_queue_wave(wave);
}

static void finish_wave(Wave *wave)
{
    Decoding *decoding = wave->decoding;
    if (wave->is_queued) {
        Figure stage = enter_stage(&decoding->workers->watch, TIME_IDLE);
        jk_finish_launches(&(Launcher){wave->workspace, .figures = decoding->figures}, &wave->report);
        enter_stage(&decoding->workers->watch, stage);
        if (!wave->report.status) jk_deliver_wave(wave);
    }
    for (size_t i = 0; i < wave->shares.count; i++)
        for (size_t p = 0; p < wave->shares.items[i]->piece_count; p++)
            jk_tell_request(wave->shares.items[i]->pieces[p].request, &wave->report);
    free_wave(wave);
}

/* ---- The call */

static uint64_t wave_samples(const Decoding *decoding, const Cutter *cutter)
{
    uint64_t most = CLAMP(decoding->gpu->device->facts.memory / DEVICE_BYTES_A_SAMPLE, 1, MOST_WAVE_SAMPLES);
    if (cutter->request->sink) return MIN(most, LEAST_HT_WAVE_SAMPLES);
    if (!uses_ht(&cutter->request->file->codestream)) return most;
    return MIN(most, MAX(cutter->samples_left / HT_WAVES_A_CALL, LEAST_HT_WAVE_SAMPLES));
}

typedef struct Flight {
    Wave waves[WAVES_IN_FLIGHT];
    size_t started, finished;
} Flight;

static void land_waves(Flight *flight, size_t most_left)
{
    while (flight->started - flight->finished > most_left)
        finish_wave(&flight->waves[flight->finished++ % WAVES_IN_FLIGHT]);
}

/* Samples only roughly foretell a wave's memory, and others may hold most of the device's. So a wave that
 * does not fit is cut again, smaller. */
static bool run_waves(Decoding *decoding, Cutter *cutter)
{
    Flight flight;
    flight.started = flight.finished = 0;
    bool is_hybrid = false;
    for (uint64_t samples = 0; has_more_pieces(cutter);) {
        const Cutter start = *cutter;
        if (!samples) samples = wave_samples(decoding, cutter);
        land_waves(&flight, WAVES_IN_FLIGHT - 1);
        Wave *wave = &flight.waves[flight.started % WAVES_IN_FLIGHT];
        *wave = (Wave){decoding};
        jet2k_status status = start_wave(wave, cutter, samples);
        if (!status) {
            is_hybrid |= wave->classic_on_cpu && wave->block_count[BLOCKS_CLASSIC];
            flight.started++;
            continue;
        }
        land_waves(&flight, 0);
        if (samples > 1 && (status == JET2K_ERROR_MEMORY || status == JET2K_ERROR_LIMIT)) {
            samples = ceil_div(MIN(samples, start.samples_left - cutter->samples_left + 1), 4);
            *cutter = start;
            free_wave(wave);
            jk_free_spare_workspaces(decoding->gpu);
        } else {
            /* Only a limit is one picture's own failure. */
            const Request *end = status == JET2K_ERROR_LIMIT ? start.request + 1 : start.end;
            for (Request *request = start.request; request < end; request++)
                jk_tell_request(request, &wave->report);
            finish_wave(wave);
            samples = 0;
        }
        jk_pass_failed_requests(cutter);
    }
    land_waves(&flight, 0);
    return is_hybrid;
}

bool jk_run_requests_on_gpu(Engine *engine, Gpu *gpu, BlockRoute route, Request *requests, size_t count,
                            unsigned most_threads, Figures *figures)
{
    Cutter cutter;
    jk_start_cutting(&cutter, requests, count, most_threads);
    if (!has_more_pieces(&cutter)) return false;
    Decoding decoding = {engine, gpu, route, cutter.threads, .figures = figures};
    if (cutter.request->on_device && gpu->device->driver->has_flat_addresses)
        for (uint32_t c = 0; !decoding.flat_base && c < cutter.request->view.shape.channel_count; c++)
            if (cutter.request->rasters[c].data)
                decoding.flat_base = memory_of_channel(cutter.request->on_device, c);
    jet2k_report report;
    clear_report(&report);
    decoding.workers = jk_allocate(&engine->memory, decoding.threads * sizeof(HostWorker), &report);
    if (!decoding.workers) {
        for (size_t i = 0; i < count; i++) jk_tell_request(&requests[i], &report);
        return false;
    }
    for (unsigned i = 0; i < decoding.threads; i++) {
        decoding.workers[i] = (HostWorker){0};
        start_stopwatch(&decoding.workers[i].watch, figures, i ? TIME_IDLE : TIME_FLATTEN);
    }
    bool is_hybrid = run_waves(&decoding, &cutter);
    enter_stage(&decoding.workers->watch, TIME_IDLE);
    for (HostWorker *worker = decoding.workers; worker < decoding.workers + decoding.threads; worker++) {
        if (figures) jk_add_figures(figures, &worker->watch.figures);
        const Scratch *scratch[] = {&worker->fetcher.coded, &worker->fetcher.ranges, &worker->decoder,
                                    &worker->decoded};
        for (size_t i = 0; i < COUNT_OF(scratch); i++) jk_release(&engine->memory, scratch[i]->data);
    }
    jk_release(&engine->memory, decoding.workers);
    return is_hybrid;
}
