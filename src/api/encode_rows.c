/* Rows as they arrive. For a device, they are collected on the host until the picture is whole. */
#include "api/encoding.h"

struct jet2k_encoder {
    DeviceEncoder state;
    jet2k_encode_item item; /* its report holds a failure, once there has been one */
    jet2k_context *context;
    Routing route;
    bool finished;
    Figures figures;
    CancelScope scope; /* of the call that is running */
};

static Visit begin_call(jet2k_encoder *encoder)
{
    jk_enter_cancel_scope(&encoder->scope,
                          encoder->item.report.status ? NULL : &encoder->item.options.cancel);
    return begin_visit(encoder->context);
}

static jet2k_status give_verdict(jet2k_encoder *encoder, Visit visit, jet2k_report *report)
{
    jk_leave_cancel_scope(&encoder->scope);
    end_visit(encoder->context, visit, &encoder->figures);
    if (report) *report = encoder->item.report;
    return encoder->item.report.status;
}

jet2k_status jet2k_encoder_create(jet2k_context *context, const jet2k_picture *picture,
                                  const jet2k_encode_options *options, jet2k_encoder **created,
                                  jet2k_report *report)
{
    if (created) *created = NULL;
    if (!context || !picture || !created) return refuse_null(report);
    jet2k_report own;
    report = begin_report(report, &own);
    TRY(check_picture_limits(context, picture, report));
    jk_enter_context(context);
    jet2k_encoder *encoder = jk_allocate(&context->engine.memory, sizeof *encoder, report);
    if (!encoder) return failure_of(report);
    context->references++;
    *encoder = (jet2k_encoder){.item.picture = *picture, .context = context};
    jet2k_encode_item *item = &encoder->item;
    if (options) item->options = *options;
    Visit visit = begin_call(encoder);
    if (!jk_open_encoder(&encoder->state.encoder, &context->engine,
                         threads_for(context, item->options.threads), profiler_is_on(&context->profiler),
                         true, picture, &item->options, &item->report))
        jk_route_encoding(&(Router){0}, context, item, &encoder->route);
    encoder->state.encoder.input.is_collected = names_a_gpu(encoder->route.path);
    if (give_verdict(encoder, visit, report))
        jet2k_encoder_destroy(encoder);
    else
        *created = encoder;
    return report->status;
}

static jet2k_status check_open(jet2k_encoder *encoder, jet2k_backend residency)
{
    jet2k_report *report = &encoder->item.report;
    TRY(report->status);
    REQUIRE_ARGUMENT(!encoder->finished, report, "the encoder has finished");
    REQUIRE_ARGUMENT(
        !names_a_gpu(residency), report,
        "an encoder of pushed rows takes only host memory; use jet2k_encode for memory on a device");
    return check_cancel(report);
}

jet2k_status jet2k_encoder_push(jet2k_encoder *encoder, const jet2k_surface *rows, uint32_t row_count,
                                jet2k_report *report)
{
    if (!encoder || !rows) return refuse_null(report);
    Visit visit = begin_call(encoder);
    if (!check_open(encoder, rows->residency))
        jk_encode_rows(&encoder->state.encoder, rows, row_count, &encoder->item.report);
    return give_verdict(encoder, visit, report);
}

static jet2k_status finish(jet2k_encoder *encoder, jet2k_output *output, bool profiling)
{
    jet2k_encode_item *item = &encoder->item;
    TRY(check_open(encoder, output->residency));
    if (!names_a_gpu(encoder->route.path))
        return jk_finish_encoding(&encoder->state.encoder, output, &item->report);
    TRY(jk_check_all_rows(&encoder->state.encoder, &item->report));
    /* After a fork, the route's device is the parent's. */
    TRY(jk_find_driver(encoder->route.path, &(const Driver *){NULL}, &item->report));
    item->output = *output, encoder->state.item = item;
    jk_finish_on_gpu(&encoder->state, encoder->route.gpu, profiling ? &encoder->figures : NULL);
    *output = item->output;
    return item->report.status;
}

jet2k_status jet2k_encoder_finish(jet2k_encoder *encoder, jet2k_output *output, jet2k_report *report)
{
    if (!encoder || !output) return refuse_null(report);
    Visit visit = begin_call(encoder);
    output->size = 0;
    if (!finish(encoder, output, visit.start)) encoder->finished = true;
    return give_verdict(encoder, visit, report);
}

void jet2k_encoder_destroy(jet2k_encoder *encoder)
{
    if (!encoder) return;
    jet2k_context *context = encoder->context;
    jk_enter_context(context);
    jk_close_encoder(&encoder->state.encoder, &encoder->figures);
    jk_record_encoding(context, &encoder->route,
                       encoder->finished && !encoder->item.report.status ? OUTCOME_OK : OUTCOME_ERROR,
                       &encoder->figures);
    jk_release(&context->engine.memory, encoder);
    jet2k_context_destroy(context);
}
