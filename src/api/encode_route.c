/* Where a picture is encoded, and the copies that the CPU needs if its memory is on a device. */
#include "api/encoding.h"

#include <stdlib.h>

static jet2k_status open_route(Router *router, jet2k_context *context, jet2k_encode_item *item,
                               Routing *route)
{
    const jet2k_output *output = &item->output;
    const jet2k_surface file = {output->data, output->capacity, .residency = output->residency};
    jet2k_report *report = &item->report;
    TRY(check_device_output(output, report));
    TRY(jk_open_route(router, context, route, is_on_device(&item->surface) ? &item->surface : &file,
                      item->picture.channel_count, report));
    if (is_on_device(&item->surface) && is_on_device(&file)) {
        Routing of_file = jk_choose_route(context, route->requested, route->device, file.residency);
        TRY(jk_open_route(router, context, &of_file, &file, 1, report));
        REQUIRE_ARGUMENT(of_file.gpu == route->gpu, report,
                         "the surface and the output are on different devices");
    }
    return names_a_gpu(route->path) ? jk_test_encoder(context, route->gpu, report) : JET2K_OK;
}

jet2k_status jk_route_encoding(Router *router, jet2k_context *context, jet2k_encode_item *item,
                               Routing *route)
{
    const jet2k_picture *picture = &item->picture;
    jet2k_backend residency = is_on_device(&item->surface) ? item->surface.residency : item->output.residency;
    *route = jk_choose_route(context, item->options.backend, item->options.device, residency);
    route->reason = route->requested         ? "named_backend"
                    : names_a_gpu(residency) ? "device_surface"
                                             : "host_input";
    TRY(check_picture_limits(context, picture, &item->report));
    if (needs_a_gpu(route) && open_route(router, context, item, route) && !route->refused)
        route->refused = true,
        route->reason = item->report.status == JET2K_ERROR_ARGUMENT ? "wrong_surface" : "no_device";
    if (context->profiler.routes)
        jk_profiler_record_route(&context->profiler,
                                 &(Decision){route->requested, route->path, route->residency,
                                             processing_of(route, false), route->refused, route->reason,
                                             form_of(picture->channel_count, picture->bits > 16  ? 4
                                                                             : picture->bits > 8 ? 2
                                                                                                 : 1),
                                             picture->width, picture->height});
    return item->report.status;
}

void jk_record_encoding(jet2k_context *context, const Routing *route, Outcome outcome, Figures *figures)
{
    if (profiler_is_on(&context->profiler))
        jk_profiler_record(&context->profiler,
                           (Labels){OPERATION_ENCODE, outcome, .path = route->path,
                                    .residency = route->residency, .processing = processing_of(route, false)},
                           figures);
}

jet2k_status jk_encode_any_surface(Encoder *encoder, Gpu *gpu, const jet2k_surface *surface,
                                   jet2k_report *report)
{
    if (!is_on_device(surface)) return jk_encode_surface(encoder, surface, report);
    TRY(jk_bind_input(encoder, surface, report));
    Input *input = &encoder->input;
    Arena *arena = &encoder->draft.codestream.arena;
    const uint32_t count = encoder->needs.channel_count, planes = raster_count(input->packing, count);
    const Raster *on_device = input->rasters;
    Copy *copies;
    ARENA_NEW(copies, arena, planes, report);
    ARENA_NEW(input->rasters, arena, count, report);
    memcpy(input->rasters, on_device, count * sizeof *on_device);
    TRY(jk_allocate_rasters(input->rasters, count, input->packing, arena, report));
    for (uint32_t i = 0; i < planes; i++)
        copies[i] = copy_of_plane(surface, i, &on_device[i], &input->rasters[i], input->packing);
    Figure stage = enter_stage(&encoder->workers->watch, TIME_OUTPUT_DOWNLOAD);
    TRY(jk_gpu_download(gpu, surface->stream, copies, planes, report));
    enter_stage(&encoder->workers->watch, stage);
    return jk_transform_input(encoder, report);
}

jet2k_status jk_upload_file(Gpu *gpu, jet2k_output *file, jet2k_output *output, Stopwatch *watch,
                            jet2k_report *report)
{
    output->size = file->size;
    Figure stage = enter_stage(watch, TIME_UPLOAD);
    jet2k_status status = jk_check_room(output, report);
    if (!status)
        status = jk_gpu_upload(
            gpu, output->stream,
            &(Copy){output->data, output->offset, .host = file->data, .row_size = file->size, .rows = 1}, 1,
            report);
    enter_stage(watch, stage);
    free(file->data);
    return status;
}

jet2k_status jk_finish_to_any_output(Encoder *encoder, Gpu *gpu, jet2k_output *output, jet2k_report *report)
{
    if (!names_a_gpu(output->residency)) return jk_finish_encoding(encoder, output, report);
    jet2k_output file = {0};
    TRY(jk_finish_encoding(encoder, &file, report));
    return jk_upload_file(gpu, &file, output, &encoder->workers->watch, report);
}
