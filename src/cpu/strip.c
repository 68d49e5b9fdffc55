/* Where a strip's samples go: straight to the caller's surface, or through buffers of the strip's own. */
#include "cpu/run.h"

/* The planes that rendering reads. Returns their size; `rasters` may be NULL. */
static uint64_t pack_targets(const Strip *strip, uint8_t *data, Raster *rasters)
{
    const Request *request = strip->request;
    size_t stride = request->target_packing.stride;
    uint64_t size = 0;
    for (uint32_t i = 0; i < request->target_count; i++) {
        Rect rect = jk_target_rect(request, &request->targets[i], strip->grid);
        if (rasters) rasters[i] = (Raster){data + size, (size_t)rect_width(rect) * stride, rect};
        size = saturating_sum(size, saturating_product(rect_area(rect), stride));
    }
    return saturating_sum(size, KERNEL_OVERRUN * stride);
}

jet2k_status jk_open_strip(const Strip *strip, StripRun *state, Memory *memory, jet2k_report *report)
{
    const Request *request = strip->request;
    if (!request_is_staged(request)) {
        state->targets = state->channels = request->rasters;
        return JET2K_OK;
    }
    size_t targets = request->rendered ? request->target_count : 0;
    size_t channels = request->sink ? request->view.shape.channel_count : 0;
    size_t header =
        align_up((targets + channels) * sizeof(Raster) + channels * sizeof(jet2k_rows), CACHE_LINE);
    uint64_t pixels = request->sink ? jk_pack_channels(request, strip->grid, NULL, NULL) : 0;
    uint64_t planes = request->rendered ? pack_targets(strip, NULL, NULL) : 0;
    uint64_t size = saturating_sum(saturating_sum(pixels, planes), header + CACHE_LINE);
    uint8_t *storage = jk_allocate(memory, size, report);
    if (!storage) return failure_of(report);

    Raster *rasters = (Raster *)storage;
    state->storage = storage, state->size = size;
    state->rows = (jet2k_rows *)(rasters + targets + channels);
    state->channels = request->sink ? rasters + targets : request->rasters;
    state->targets = request->rendered ? rasters : state->channels;
    if (request->sink) jk_pack_channels(request, strip->grid, storage + header, state->channels);
    if (request->rendered)
        pack_targets(strip, storage + header + align_up(pixels, CACHE_LINE), state->targets);
    return JET2K_OK;
}

void jk_deliver_strip(const Strip *strip, const StripRun *state)
{
    Request *request = strip->request;
    if (request->failed) return;
    uint32_t count = request->packing.interleaved ? 1 : request->view.shape.channel_count;
    bool has_rows = false;
    for (uint32_t i = 0; i < count; i++) {
        const Raster *raster = &state->channels[i];
        int64_t first_row = raster->rect.y0 - channel_rect(request, i, request->window).y0;
        state->rows[i] = (jet2k_rows){raster->data, raster->pitch, (uint32_t)first_row,
                                      (uint32_t)rect_height(raster->rect)};
        has_rows |= rect_height(raster->rect) > 0;
    }
    if (has_rows && request->sink->write(request->sink->user, state->rows, count))
        jk_tell_request(request, &(jet2k_report){JET2K_ERROR_CANCELLED, 0, "the row callback asked to stop"});
}
