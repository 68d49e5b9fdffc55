/* Where a strip's samples go: straight to the caller's surface, or through buffers of the strip's own. */
#include "cpu/run.h"

jet2k_status jk_open_strip(const Strip *strip, StripRun *state, Memory *memory, jet2k_report *report)
{
    const Request *request = strip->request;
    if (!request_is_staged(request)) {
        state->targets = state->channels = request->rasters;
        return JET2K_OK;
    }
    uint32_t plane_count = request->rendered ? request->target_count : 0;
    uint32_t channel_count = request->sink ? request->view.shape.channel_count : 0;
    Arena *arena = &state->storage;
    Raster *planes, *channels;
    arena->memory = memory;
    ARENA_NEW(planes, arena, plane_count + channel_count, report);
    ARENA_NEW(state->rows, arena, channel_count, report);
    channels = planes + plane_count;
    for (uint32_t i = 0; i < plane_count; i++)
        planes[i].rect = jk_target_rect(request, &request->targets[i], strip->grid);
    for (uint32_t i = 0; i < channel_count; i++) channels[i].rect = channel_rect(request, i, strip->grid);
    if (request->rendered)
        TRY(jk_allocate_rasters(planes, plane_count, request->target_packing, arena, report));
    if (request->sink) TRY(jk_allocate_rasters(channels, channel_count, request->packing, arena, report));
    state->channels = request->sink ? channels : request->rasters;
    state->targets = request->rendered ? planes : state->channels;
    return JET2K_OK;
}

void jk_deliver_strip(const Strip *strip, const StripRun *state)
{
    Request *request = strip->request;
    if (jk_request_stops(request)) return;
    uint32_t count = raster_count(request->packing, request->view.shape.channel_count);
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
