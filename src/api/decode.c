#include "api/objects.h"

jet2k_status jk_request_window(Request *request, jet2k_image *image, const jet2k_decode_options *options)
{
    static const jet2k_decode_options defaults;
    jk_enter_image(image);
    request->report.warnings |= image->warnings;
    return jk_choose_window(request, &image->file, &image->picture, options ? options : &defaults);
}

void jk_begin_call(Call *call, jet2k_context *context)
{
    jk_enter_context(context);
    *call = (Call){context, profiler_is_on(&context->profiler) ? jk_now() : 0,
                   .span = begin_span(&context->engine.trace)};
}

static Outcome outcome_of(const Request *request)
{
    return request->failed ? OUTCOME_ERROR : request->report.status ? OUTCOME_PARTIAL : OUTCOME_OK;
}

void jk_complete_call(Call *call, Operation operation, Request *requests, size_t count, uint32_t threads)
{
    jet2k_context *context = call->context;
    uint64_t *figures = call->figures.of;
    for (size_t i = 0; i < count; i++) requests[i].failed = is_error(requests[i].report.status);
    if (call->start) figures[TIME_PARSE] += jk_now() - call->start;
    jk_run_requests(&context->engine, requests, count, threads_for(context, threads),
                    call->start ? &call->figures : NULL);
    end_span(&context->engine.trace, operation == OPERATION_BATCH ? "batch" : "decode", call->span);
    if (!call->start) return;

    Labels labels = {operation, outcome_of(requests), FORM_OTHER};
    for (size_t i = 0; i < count; i++) {
        if (outcome_of(&requests[i]) != outcome_of(requests)) labels.outcome = OUTCOME_MIXED;
        if (requests[i].failed) continue;
        Form form = operation == OPERATION_BATCH
                        ? form_of(requests[i].view.shape.channel_count, requests[i].packing.sample_size)
                        : FORM_OTHER;
        labels.form = !figures[COUNT_OUTPUTS]++ || form == labels.form ? form : FORM_MIXED;
    }
    figures[COUNT_REQUESTS] = count;
    figures[TIME_WALL] += jk_now() - call->start;
    jk_profiler_record(&context->profiler, labels, &call->figures);
}

/* To the surface, or else to the sink. */
static jet2k_status decode(jet2k_image *image, const jet2k_decode_options *options,
                           const jet2k_surface *surface, const jet2k_sink *sink, jet2k_report *report)
{
    if (!image || !(surface || sink)) return refuse_null(report);
    Call call;
    Request request;
    jk_begin_call(&call, image->context);
    count_opening(&call, image);
    jk_start_request(&request, &image->context->engine.memory);
    if (!jk_request_window(&request, image, options))
        (void)(surface ? jk_bind_surface(&request, surface) : jk_bind_sink(&request, sink));
    jk_complete_call(&call, OPERATION_DECODE, &request, 1, options ? options->threads : 0);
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
