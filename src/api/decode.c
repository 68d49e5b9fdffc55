#include "api/objects.h"

static const jet2k_decode_options defaults;

jet2k_status jk_request_window(Request *request, jet2k_image *image, const jet2k_decode_options *options)
{
    jk_enter_image(image);
    request->report.warnings |= image->warnings;
    TRY(check_cancel(&request->report));
    return jk_choose_window(request, &image->file, &image->picture, options ? options : &defaults);
}

/* To the surface, or else to the sink. */
static jet2k_status decode(jet2k_image *image, const jet2k_decode_options *options,
                           const jet2k_surface *surface, const jet2k_sink *sink, jet2k_report *report)
{
    if (!image || !(surface || sink)) return refuse_null(report);
    Call call;
    Request request;
    Router router = {0};
    options = options ? options : &defaults;
    Routing route = jk_choose_route(image->context, options->backend, options->device,
                                    surface ? surface->residency : JET2K_BACKEND_CPU);
    jk_route_file(&route, &image->file);
    CancelScope scope;
    jk_enter_cancel_scope(&scope, &options->cancel);
    jk_begin_call(&call, image->context);
    count_opening(&call, image);
    jk_start_request(&request, &image->context->engine.memory);
    if (!jk_request_window(&request, image, options))
        (void)(surface ? jk_bind_surface(&request, surface) : jk_bind_sink(&request, sink));
    jk_complete_call(&call, OPERATION_DECODE, &router, &request, &route, 1, options->threads);
    if (scope.requested) jk_request_stops(&request); /* even if the other threads have just finished */
    jk_leave_cancel_scope(&scope);
    return jk_finish_request(&request, report);
}

jet2k_status jet2k_decode(jet2k_image *image, const jet2k_decode_options *options,
                          const jet2k_surface *surface, jet2k_report *report)
{
    return decode(image, options, surface, NULL, report);
}

jet2k_status jet2k_decode_rows(jet2k_image *image, const jet2k_decode_options *options,
                               const jet2k_sink *sink, jet2k_report *report)
{
    return decode(image, options, NULL, sink, report);
}

/* Damage that still allows a picture is for the decoding call to report. */
static jet2k_status describe(jet2k_image *image, const jet2k_decode_options *options, jet2k_shape *shape,
                             jet2k_channel *channels, jet2k_report *report)
{
    if (!image || !(shape || channels)) return refuse_null(report);
    Request request;
    CancelScope scope;
    jk_enter_cancel_scope(&scope, options ? &options->cancel : NULL);
    jk_enter_context(image->context);
    jk_start_request(&request, &image->context->engine.memory);
    if (!jk_request_window(&request, image, options)) {
        request.report.status = JET2K_OK, request.report.message[0] = '\0';
        if (shape) *shape = request.view.shape;
        for (uint32_t i = 0; channels && i < request.view.shape.channel_count; i++) {
            const ViewChannel *c = &request.view.channels[i];
            Rect rect = channel_rect(&request, i, request.window);
            channels[i] = (jet2k_channel){(uint32_t)rect_width(rect),
                                          (uint32_t)rect_height(rect),
                                          c->from.bits,
                                          c->from.is_signed,
                                          c->step_x,
                                          c->step_y};
        }
    }
    jk_leave_cancel_scope(&scope);
    return jk_finish_request(&request, report);
}

jet2k_status jet2k_get_shape(jet2k_image *image, const jet2k_decode_options *options, jet2k_shape *shape,
                             jet2k_report *report)
{
    return describe(image, options, shape, NULL, report);
}

jet2k_status jet2k_get_channels(jet2k_image *image, const jet2k_decode_options *options,
                                jet2k_channel *channels, jet2k_report *report)
{
    return describe(image, options, NULL, channels, report);
}
