/* From what a wave downloaded to its requests: damage, and samples for the host. */
#include "cpu/run.h"
#include "gpu/decode/wave.h"

static Raster received_raster(const Wave *wave, const Place *place)
{
    return (Raster){wave->workspace->received.memory->data + status_size(wave) + place->offset, place->pitch,
                    place->rect};
}

/* Each share is copied in as many slices as there are threads, since it may be one large picture. */
static jet2k_status copy_slice(Wave *wave, HostWorker *worker, size_t index)
{
    (void)worker;
    const int64_t slices = wave->decoding->threads, slice = (int64_t)index % slices;
    const Share *share = wave->shares.items[index / (size_t)slices];
    for (size_t i = 0; i < share->plan.strips.count; i++) {
        const Request *request = share->plan.strips.items[i].request;
        const size_t stride = request->packing.stride;
        if (request->failed || request->sink) continue;
        for (uint32_t c = 0; c < raster_count(request->packing, request->view.shape.channel_count); c++) {
            Raster from = received_raster(wave, &share->strips[i].channels[c]);
            int64_t x = from.rect.x0, height = from.pitch ? rect_height(from.rect) : 0;
            for (int64_t row = height * slice / slices; row < height * (slice + 1) / slices; row++)
                memcpy(raster_at(&request->rasters[c], stride, x, from.rect.y0 + row),
                       raster_at(&from, stride, x, from.rect.y0 + row), from.pitch);
        }
    }
    return JET2K_OK;
}

static jet2k_status deliver_rows(const Wave *wave, Share *share, size_t index, jet2k_report *report)
{
    const Strip *strip = &share->plan.strips.items[index];
    uint32_t count = strip->request->view.shape.channel_count;
    StripRun state = {0};
    ARENA_NEW(state.channels, &share->plan.arena, count, report);
    ARENA_NEW(state.rows, &share->plan.arena, count, report);
    for (uint32_t c = 0; c < count; c++)
        state.channels[c] = received_raster(wave, &share->strips[index].channels[c]);
    Stopwatch *watch = &wave->decoding->workers->watch;
    Figure stage = enter_stage(watch, TIME_CALLBACK);
    jk_deliver_strip(strip, &state);
    enter_stage(watch, stage);
    return JET2K_OK;
}

void jk_deliver_wave(Wave *wave)
{
    const uint8_t *received = wave->workspace->received.memory->data;
    for (size_t s = 0; s < wave->shares.count; s++) {
        Share *share = wave->shares.items[s];
        for (size_t i = 0; i < share->plan.strips.count; i++) {
            Request *request = share->plan.strips.items[i].request;
            if (*(const uint32_t *)(received + share->strips[i].status)) jk_report_damaged_block(request);
            if (request->sink && deliver_rows(wave, share, i, &wave->report)) return;
        }
    }
    if (wave->surface_size)
        jk_run_wave_steps(wave, "copy samples", TIME_OUTPUT_DOWNLOAD,
                          wave->shares.count * wave->decoding->threads, copy_slice);
}
