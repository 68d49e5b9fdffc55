/* Checks the caller's memory against what a request will write to it. */
#include "plan/request.h"

#include <inttypes.h>

size_t jet2k_sample_size(jet2k_sample_type type)
{
    switch (type) {
    case JET2K_SAMPLE_U8:
    case JET2K_SAMPLE_I8: return 1;
    case JET2K_SAMPLE_U16:
    case JET2K_SAMPLE_I16: return 2;
    case JET2K_SAMPLE_I32: return 4;
    default: return 0;
    }
}

static jet2k_status choose_packing(Request *request, jet2k_sample_type type, jet2k_layout layout)
{
    static const char *const names[] = {"", "u8", "i8", "u16", "i16", "i32"};
    jet2k_report *report = &request->report;
    const View *view = &request->view;
    type = type ? type : view->shape.type;
    size_t size = jet2k_sample_size(type);
    REQUIRE_ARGUMENT(size, report, "unknown sample type %d", (int)type);
    REQUIRE_ARGUMENT((unsigned)layout <= JET2K_PLANAR, report, "unknown layout %d", (int)layout);
    bool is_signed = type != JET2K_SAMPLE_U8 && type != JET2K_SAMPLE_U16;
    for (uint32_t i = 0; i < view->shape.channel_count; i++) {
        const Channel *channel = &view->channels[i].from;
        REQUIRE_ARGUMENT(is_signed >= channel->is_signed &&
                             channel->bits + is_signed - channel->is_signed <= 8 * (int)size,
                         report, "%s cannot hold the %s %u-bit samples of channel %u; use %s", names[type],
                         channel->is_signed ? "signed" : "unsigned", channel->bits, i,
                         names[view->shape.type]);
    }
    bool interleaved = layout == JET2K_INTERLEAVED && !view->shape.subsampled;
    request->packing =
        (Packing){(int)size, interleaved, size * (interleaved ? view->shape.channel_count : 1)};
    return jk_choose_targets(request);
}

static uint64_t row_size(const Request *request, Rect rect)
{
    return (uint64_t)rect_width(rect) * request->packing.stride;
}

/* Checks one plane, or the whole of an interleaved picture. */
static jet2k_status bind_plane(Request *request, uint32_t channel, const jet2k_plane *plane, uint64_t start)
{
    jet2k_report *report = &request->report;
    Rect rect = channel_rect(request, channel, request->window);
    uint64_t row = row_size(request, rect), pitch = plane->row_pitch ? plane->row_pitch : row;
    request->rasters[channel] = (Raster){NULL, pitch, rect};
    if (rect_is_empty(rect)) return JET2K_OK;
    REQUIRE_ARGUMENT(plane->data, report, "the surface has no memory");
    REQUIRE_ARGUMENT(pitch >= row, report, "the row pitch of %" PRIu64 " bytes is less than a row's %" PRIu64,
                     pitch, row);
    REQUIRE_ARGUMENT(((uintptr_t)plane->data | start | pitch) % (size_t)request->packing.sample_size == 0,
                     report, "the surface's address and pitches must be multiples of the sample size");
    uint64_t end = saturating_sum(saturating_sum(start, row),
                                  saturating_product(pitch, (uint64_t)rect_height(rect) - 1));
    REQUIRE_ARGUMENT(end <= plane->size, report,
                     "the surface is too small: it has %zu bytes and needs at least %" PRIu64, plane->size,
                     end);
    request->rasters[channel].data = (uint8_t *)plane->data + start;
    return JET2K_OK;
}

static void interleave_rasters(const Request *request, Raster *rasters)
{
    for (uint32_t i = 1; i < request->view.shape.channel_count; i++) {
        rasters[i] = rasters[i - 1];
        rasters[i].data += request->packing.sample_size;
    }
}

static jet2k_status bind_planes(Request *request, const jet2k_surface *surface, const jet2k_plane *whole)
{
    uint64_t start = 0;
    for (uint32_t i = 0; i < request->view.shape.channel_count; i++) {
        TRY(bind_plane(request, i, surface->planes ? &surface->planes[i] : whole, start));
        if (surface->planes) continue;
        const Raster *raster = &request->rasters[i];
        uint64_t size = saturating_product(raster->pitch, (uint64_t)rect_height(raster->rect));
        REQUIRE_ARGUMENT(!surface->plane_pitch || !size ||
                             surface->plane_pitch >= size - raster->pitch + row_size(request, raster->rect),
                         &request->report, "the plane pitch of %zu bytes is less than a plane",
                         surface->plane_pitch);
        start = saturating_sum(start, surface->plane_pitch ? surface->plane_pitch : size);
    }
    return JET2K_OK;
}

jet2k_status jk_bind_surface(Request *request, const jet2k_surface *surface)
{
    REQUIRE_ARGUMENT(surface, &request->report, "the surface is NULL");
    TRY(choose_packing(request, surface->type, surface->planes ? JET2K_PLANAR : surface->layout));
    ARENA_NEW(request->rasters, &request->arena, request->view.shape.channel_count, &request->report);
    jet2k_plane whole = {surface->data, surface->size, surface->row_pitch};
    if (!request->packing.interleaved) return bind_planes(request, surface, &whole);
    TRY(bind_plane(request, 0, &whole, 0));
    interleave_rasters(request, request->rasters);
    return JET2K_OK;
}

jet2k_status jk_bind_sink(Request *request, const jet2k_sink *sink)
{
    REQUIRE_ARGUMENT(sink && sink->write, &request->report, "the sink has no callback");
    request->sink = sink;
    return choose_packing(request, sink->type, sink->layout);
}

uint64_t jk_pack_channels(const Request *request, Rect grid, uint8_t *data, Raster *rasters)
{
    uint64_t size = 0;
    for (uint32_t i = 0; i < (request->packing.interleaved ? 1 : request->view.shape.channel_count); i++) {
        Rect rect = channel_rect(request, i, grid);
        if (rasters) rasters[i] = (Raster){data + size, row_size(request, rect), rect};
        size = saturating_sum(size, saturating_product(rect_area(rect), request->packing.stride));
    }
    if (rasters && request->packing.interleaved) interleave_rasters(request, rasters);
    return size;
}
