#include "api/objects.h"
#include "encode/encoder.h"

struct jet2k_encoder {
    Encoder encoder;
    jet2k_context *context;
    jet2k_report verdict; /* a failure, once there has been one */
    bool finished;
    uint64_t wall_ns;
};

/* What every call does around its work. Rate control must round the same way whatever the caller has set. */
typedef struct Visit {
    uint64_t start, span;
    uint32_t float_mode;
} Visit;

static Visit begin_visit(jet2k_context *context)
{
    jk_enter_context(context);
    return (Visit){profiler_is_on(&context->profiler) ? jk_now() : 0, begin_span(&context->engine.trace),
                   jk_enter_float_mode()};
}

static jet2k_status end_visit(jet2k_encoder *encoder, Visit visit, jet2k_report *report)
{
    jk_leave_float_mode(visit.float_mode);
    end_span(&encoder->context->engine.trace, "encode", visit.span);
    if (visit.start) encoder->wall_ns += jk_now() - visit.start;
    if (report) *report = encoder->verdict;
    return encoder->verdict.status;
}

static jet2k_status open_encoder(jet2k_encoder *encoder, jet2k_context *context, const jet2k_picture *picture,
                                 const jet2k_encode_options *options, uint32_t threads, bool streams)
{
    static const jet2k_encode_options defaults;
    encoder->context = context, encoder->finished = false, encoder->wall_ns = 0;
    clear_report(&encoder->verdict);
    return jk_open_encoder(&encoder->encoder, &context->engine, threads_for(context, threads),
                           profiler_is_on(&context->profiler), streams, picture,
                           options ? options : &defaults, &encoder->verdict);
}

static void close_encoder(jet2k_encoder *encoder)
{
    Profiler *profiler = &encoder->context->profiler;
    Figures figures = {.of[TIME_WALL] = encoder->wall_ns};
    jk_close_encoder(&encoder->encoder, &figures);
    bool succeeded = encoder->finished && !encoder->verdict.status;
    if (profiler_is_on(profiler))
        jk_profiler_record(profiler,
                           (Labels){OPERATION_ENCODE, .outcome = succeeded ? OUTCOME_OK : OUTCOME_ERROR},
                           &figures);
}

static jet2k_status encode(jet2k_context *context, const jet2k_picture *picture, const jet2k_surface *surface,
                           const jet2k_encode_options *options, uint32_t threads, jet2k_output *output,
                           jet2k_report *report)
{
    if (!context || !picture || !surface || !output) return refuse_null(report);
    jet2k_encoder encoder;
    Visit visit = begin_visit(context);
    output->size = 0;
    if (!open_encoder(&encoder, context, picture, options, threads, false) &&
        !jk_encode_surface(&encoder.encoder, surface, &encoder.verdict))
        encoder.finished = !jk_finish_encoding(&encoder.encoder, output, &encoder.verdict);
    jet2k_status status = end_visit(&encoder, visit, report);
    close_encoder(&encoder);
    return status;
}

jet2k_status jet2k_encode(jet2k_context *context, const jet2k_picture *picture, const jet2k_surface *surface,
                          const jet2k_encode_options *options, jet2k_output *output, jet2k_report *report)
{
    return encode(context, picture, surface, options, options ? options->threads : 0, output, report);
}

/* ---- Row by row */

jet2k_status jet2k_encoder_create(jet2k_context *context, const jet2k_picture *picture,
                                  const jet2k_encode_options *options, jet2k_encoder **created,
                                  jet2k_report *report)
{
    if (created) *created = NULL;
    if (!context || !picture || !created) return refuse_null(report);
    jet2k_report own;
    report = begin_report(report, &own);
    jk_enter_context(context);
    jet2k_encoder *encoder = jk_allocate(&context->engine.memory, sizeof *encoder, report);
    if (!encoder) return failure_of(report);
    context->references++;
    Visit visit = begin_visit(context);
    open_encoder(encoder, context, picture, options, options ? options->threads : 0, true);
    if (end_visit(encoder, visit, report))
        jet2k_encoder_destroy(encoder);
    else
        *created = encoder;
    return report->status;
}

static jet2k_status check_open(jet2k_encoder *encoder)
{
    TRY(encoder->verdict.status);
    REQUIRE_ARGUMENT(!encoder->finished, &encoder->verdict, "the encoder has finished");
    return JET2K_OK;
}

jet2k_status jet2k_encoder_push(jet2k_encoder *encoder, const jet2k_surface *rows, uint32_t row_count,
                                jet2k_report *report)
{
    if (!encoder || !rows) return refuse_null(report);
    Visit visit = begin_visit(encoder->context);
    if (!check_open(encoder)) jk_encode_rows(&encoder->encoder, rows, row_count, &encoder->verdict);
    return end_visit(encoder, visit, report);
}

jet2k_status jet2k_encoder_finish(jet2k_encoder *encoder, jet2k_output *output, jet2k_report *report)
{
    if (!encoder || !output) return refuse_null(report);
    Visit visit = begin_visit(encoder->context);
    output->size = 0;
    if (!check_open(encoder))
        encoder->finished = !jk_finish_encoding(&encoder->encoder, output, &encoder->verdict);
    return end_visit(encoder, visit, report);
}

void jet2k_encoder_destroy(jet2k_encoder *encoder)
{
    if (!encoder) return;
    jet2k_context *context = encoder->context;
    jk_enter_context(context);
    close_encoder(encoder);
    jk_release(&context->engine.memory, encoder);
    jet2k_context_destroy(context);
}

/* ---- Batches */

typedef struct Batch {
    jet2k_context *context;
    jet2k_encode_item *items;
    uint32_t threads_each;
} Batch;

static void encode_item(void *argument, unsigned slot, size_t index)
{
    (void)slot;
    const Batch *batch = argument;
    jet2k_encode_item *item = &batch->items[index];
    encode(batch->context, &item->picture, &item->surface, &item->options, batch->threads_each, &item->output,
           &item->report);
}

jet2k_status jet2k_encode_batch(jet2k_context *context, jet2k_encode_item *items, size_t count)
{
    if (!count || !items) return count ? JET2K_ERROR_ARGUMENT : JET2K_OK;
    uint32_t threads = context ? threads_for(context, items->options.threads) : 1;
    if (context) jk_enter_context(context);
    Batch batch = {context, items, (uint32_t)MAX(threads / count, 1)};
    jk_parallel_for(context ? &context->engine.pool : NULL, threads, count, encode_item, &batch);
    for (size_t i = 0; i < count; i++) TRY(items[i].report.status);
    return JET2K_OK;
}
