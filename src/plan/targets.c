/* Which components a request decodes, and which of their samples. */
#include "plan/request.h"

#include "transform/transform.h"

static Target target_for(const Request *request, uint32_t component, SampleRange range,
                         const ViewChannel *channel)
{
    const jet2k_channel *c = &request->file->codestream.components[component];
    return (Target){component, range, c->step_x / channel->step_x, c->step_y / channel->step_y};
}

/* The store kernels interleave up to four channels, and leave transformed components in their order. */
static bool stores_quickly(const Request *request)
{
    const View *view = &request->view;
    uint32_t count = view->shape.channel_count;
    if (!request->packing.interleaved || count == 1) return true;
    if (count > MAX_STORED_CHANNELS) return false;
    if (!request->file->codestream.parameters.component_transform) return true;
    bool in_order = count >= 3, untransformed = true;
    for (uint32_t i = 0; i < count; i++) {
        in_order &= i >= 3 || view->channels[i].from.component == i;
        untransformed &= view->channels[i].from.component >= 3;
    }
    return in_order || untransformed;
}

static jet2k_status add_plane(Request *request, uint32_t component, jet2k_report *report)
{
    uint32_t *index = &request->target_of_component[component];
    if (*index < request->target_count && request->targets[*index].component == component) return JET2K_OK;
    const Codestream *codestream = &request->file->codestream;
    Rect whole = component_rect(codestream, component, rect_reduced(codestream->canvas, request->reduce));
    REQUIRE_ARGUMENT(
        !rect_is_empty(whole), report,
        "component %u shrinks to nothing at this size, so there is no picture; ask for the components",
        component);
    unsigned bits = codestream->components[component].bits;
    *index = request->target_count++;
    request->targets[*index] =
        target_for(request, component, sample_range(bits, true), request->view.channels);
    if (bits > 16) request->target_packing = (Packing){4, false, 4};
    return JET2K_OK;
}

static jet2k_status choose_planes(Request *request, jet2k_report *report)
{
    const View *view = &request->view;
    request->target_count = 0;
    request->target_packing = (Packing){2, false, 2};
    ARENA_NEW(request->target_of_component, &request->arena,
              request->file->codestream.parameters.component_count, report);
    for (uint32_t i = 0; i < view->converted_count; i++)
        TRY(add_plane(request, view->picture->channels[i].component, report));
    for (uint32_t i = 0; i < view->shape.channel_count; i++)
        TRY(add_plane(request, view->channels[i].from.component, report));
    return JET2K_OK;
}

jet2k_status jk_choose_targets(Request *request)
{
    if (request->file->jpeg) return JET2K_OK;
    const View *view = &request->view;
    request->target_count = view->shape.channel_count;
    request->target_packing = request->packing;
    /* A mapping box may name one component thousands of times, and planes are decoded only once. */
    bool maps_many = view->kind == JET2K_VIEW_PICTURE && request->file->boxes.palette &&
                     request->target_count > MAX_STORED_CHANNELS;
    request->rendered = view->conversions || maps_many || !stores_quickly(request);
    ARENA_NEW(request->targets, &request->arena, request->target_count + view->converted_count,
              &request->report);
    for (uint32_t i = 0; i < request->target_count; i++) {
        const ViewChannel *channel = &view->channels[i];
        Target *target = &request->targets[i];
        *target = target_for(request, channel->from.component, view_channel_range(channel), channel);
        request->rendered |= channel->from.palette || target->ratio_x > 1 || target->ratio_y > 1;
    }
    return request->rendered ? choose_planes(request, &request->report) : JET2K_OK;
}

Rect jk_target_rect(const Request *request, const Target *target, Rect grid)
{
    const Codestream *codestream = &request->file->codestream;
    if (target->ratio_x == 1 && target->ratio_y == 1)
        return component_rect(codestream, target->component, grid);
    Rect pixels = channel_rect(request, 0, grid);
    if (rect_is_empty(pixels)) return (Rect){0};
    /* A pixel repeats the sample at or before it, or at the picture's edge the first. */
    Rect whole =
        component_rect(codestream, target->component, rect_reduced(codestream->canvas, request->reduce));
    return (Rect){MAX(pixels.x0 / target->ratio_x, whole.x0), MAX(pixels.y0 / target->ratio_y, whole.y0),
                  MAX((pixels.x1 - 1) / target->ratio_x, whole.x0) + 1,
                  MAX((pixels.y1 - 1) / target->ratio_y, whole.y0) + 1};
}

Rect jk_tiles_needed(const Request *request, Rect grid)
{
    const Codestream *c = &request->file->codestream;
    Rect spanned = {0}; /* the samples' places on the full reference grid */
    for (const Target *target = request->targets; target < request->targets + request->target_count;
         target++) {
        Rect r = jk_target_rect(request, target, grid);
        if (rect_is_empty(r)) continue;
        int64_t step_x = (int64_t)c->components[target->component].step_x << request->reduce;
        int64_t step_y = (int64_t)c->components[target->component].step_y << request->reduce;
        Rect places = {r.x0 * step_x, r.y0 * step_y, (r.x1 - 1) * step_x + 1, (r.y1 - 1) * step_y + 1};
        spanned = rect_union(spanned, places);
    }
    if (rect_is_empty(spanned)) return spanned;
    return (Rect){(spanned.x0 - c->tile_x0) / c->tile_width, (spanned.y0 - c->tile_y0) / c->tile_height,
                  divide_up(spanned.x1 - c->tile_x0, c->tile_width),
                  divide_up(spanned.y1 - c->tile_y0, c->tile_height)};
}
