/* What a wave queues, in order. */
#include "gpu/decode/wave.h"

jet2k_status jk_list_jobs(Wave *wave)
{
    for (int list = 0; list < LIST_COUNT; list++) {
        for (size_t i = 0; i < wave->shares.count; i++)
            TRY(jk_join_jobs(&wave->lists[list], &wave->shares.items[i]->lists[list], wave_memory(wave),
                             &wave->report));
        wave->list_offset[list] = (uint32_t)claim(&wave->upload_size, wave->lists[list].jobs.count);
    }
    return JET2K_OK;
}

static jet2k_status reserve_memory(Wave *wave)
{
    Gpu *gpu = wave->decoding->gpu;
    Workspace *workspace = wave->workspace = jk_borrow_workspace(gpu, &wave->report);
    if (!workspace) return failure_of(&wave->report);
    TRY(jk_reserve_pinned(gpu, &workspace->sent, wave->upload_size, &wave->report));
    TRY(jk_reserve_pinned(gpu, &workspace->received, status_size(wave) + wave->surface_size, &wave->report));
    TRY(jk_reserve_on_device(gpu, &workspace->upload, wave->upload_size, &wave->report));
    TRY(jk_reserve_on_device(gpu, &workspace->work, wave->work_size, &wave->report));
    return jk_reserve_on_device(gpu, &workspace->replies, wave->surface_size, &wave->report);
}

static void stage_jobs(const Wave *wave)
{
    uint8_t *sent = wave->workspace->sent.memory->data;
    for (int list = 0; list < LIST_COUNT; list++) {
        const Bytes *jobs = &wave->lists[list].jobs;
        if (jobs->count) memcpy(sent + wave->list_offset[list], jobs->items, jobs->count);
    }
    for (size_t i = 0; i < wave->shares.count; i++)
        for (size_t p = 0; p < wave->shares.items[i]->palettes.count; p++) {
            const PaletteUpload *palette = &wave->shares.items[i]->palettes.items[p];
            memcpy(sent + palette->offset, palette->entries, palette->size);
        }
}

static void launch_blocks(const Wave *wave, const Launcher *launcher, BlockKind kind, Step step,
                          uint32_t per_warp)
{
    uint32_t count = wave->block_count[kind];
    jk_launch(launcher, step, NULL,
              (Launch){wave->block_offset[kind], count, (uint32_t)ceil_div(count, per_warp)});
}

static void launch_list(const Wave *wave, const Launcher *launcher, int list, Step step)
{
    jk_launch_jobs(launcher, step, &wave->lists[list], wave->list_offset[list]);
}

static void fill_bands(const Wave *wave, const Launcher *launcher)
{
    const Step gaps = {KERNEL_clear_gaps, TIME_DEQUANTISE, COUNT_DEQUANTISE_DISPATCHES},
               records = {KERNEL_ht_records, TIME_HT_CLEANUP, COUNT_HT_CLEANUP_DISPATCHES},
               refine = {KERNEL_ht_refine, TIME_HT_REFINE, COUNT_HT_REFINE_DISPATCHES},
               samples = {KERNEL_ht_samples, TIME_HT_CLEANUP, COUNT_HT_CLEANUP_DISPATCHES},
               classic = {KERNEL_classic_blocks, TIME_CLASSIC, COUNT_CLASSIC_DISPATCHES},
               decoded = {KERNEL_place_blocks, TIME_DEQUANTISE, COUNT_DEQUANTISE_DISPATCHES};
    launch_list(wave, launcher, LIST_GAPS, gaps);
    launch_blocks(wave, launcher, BLOCKS_HT, records, WARP_LANES);
    if (wave->has_refinement) launch_blocks(wave, launcher, BLOCKS_HT, refine, WARP_LANES);
    launch_blocks(wave, launcher, BLOCKS_HT, samples, 1);
    launch_blocks(wave, launcher, BLOCKS_CLASSIC, wave->classic_on_cpu ? decoded : classic,
                  wave->classic_on_cpu ? 1 : WARP_LANES);
}

/* Only the last kernels touch the caller's memory, so the others run beside the caller's own work. */
static void follow_callers(const Wave *wave)
{
    const jet2k_surface *followed = NULL;
    for (size_t i = 0; i < wave->shares.count; i++)
        for (size_t p = 0; p < wave->shares.items[i]->piece_count; p++) {
            const jet2k_surface *surface = wave->shares.items[i]->pieces[p].request->on_device;
            if (!surface || (followed && followed->stream == surface->stream)) continue;
            driver_of(wave->workspace)->follow(wave->workspace->queue, (followed = surface)->stream);
        }
}

static void make_samples(const Wave *wave, const Launcher *launcher)
{
    const Step lift = {KERNEL_lift_level, TIME_WAVELET, COUNT_WAVELET_DISPATCHES},
               store = {KERNEL_lift_and_store, TIME_STORE, COUNT_STORE_DISPATCHES},
               render = {KERNEL_render_pixels, TIME_RENDER, COUNT_RENDER_DISPATCHES};
    for (int list = LIST_LIFT; list < LIST_STORE_PLANES; list++) launch_list(wave, launcher, list, lift);
    const JobList *planes = &wave->lists[LIST_STORE_PLANES];
    if (planes->runs.count)
        jk_launch(launcher, store, wave->workspace->work.memory,
                  (Launch){wave->list_offset[LIST_STORE_PLANES], planes->runs.items->job_count,
                           (uint32_t)planes->runs.items->warp_count});
    jk_mark_stage(launcher, TIME_IDLE);
    follow_callers(wave);
    launch_list(wave, launcher, LIST_STORE, store);
    launch_list(wave, launcher, LIST_RENDER, render);
}

static Copy whole(void *memory, void *host, uint64_t size)
{
    return (Copy){memory, .host = host, .row_size = size, .rows = 1};
}

jet2k_status jk_queue_wave(Wave *wave)
{
    TRY(reserve_memory(wave));
    Workspace *workspace = wave->workspace;
    const Driver *driver = driver_of(workspace);
    Queue *queue = workspace->queue;
    driver->begin_range(queue, "jet2k: stage a wave");
    stage_jobs(wave);
    jet2k_status status = jk_stage_blocks(wave);
    driver->end_range(queue);
    TRY(status);

    const Launcher launcher = {workspace, wave->decoding->gpu->tables, wave->decoding->figures};
    uint8_t *received = workspace->received.memory->data;
    Copy statuses = whole(workspace->work.memory, received, status_size(wave)),
         samples = whole(workspace->replies.memory, received + status_size(wave), wave->surface_size);
    wave->is_queued = true;
    driver->begin_range(queue, "jet2k: decode a wave");
    jk_send_upload(&launcher, wave->upload_size);
    driver->zero(queue, statuses.memory, 0, statuses.row_size);
    fill_bands(wave, &launcher);
    make_samples(wave, &launcher);
    jk_mark_stage(&launcher, TIME_STATUS_DOWNLOAD);
    driver->download(queue, &statuses);
    if (samples.row_size) jk_mark_stage(&launcher, TIME_OUTPUT_DOWNLOAD), driver->download(queue, &samples);
    driver->flush(queue);
    driver->end_range(queue);
    return JET2K_OK;
}
