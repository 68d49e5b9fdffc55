/* Whole files, one or many. */
#include "api/encoding.h"
#include "recode/recoding.h"

/* Small files are recoded together, so that their blocks fill lanes. */
enum { MOST_TOGETHER = 16, MOST_BYTES_TOGETHER = 1 << 20 };

typedef struct Bunch {
    jet2k_context *context;
    Call call;
    Stopwatch watch;
    jet2k_recode_item *items;
    size_t count;
    Recoding *recodings;
    jet2k_image *opened[MOST_TOGETHER]; /* from an item's `source` */
    Routing routes[MOST_TOGETHER];
} Bunch;

/* The work is the CPU's, but the output may be on a device. */
static jet2k_status route_output(jet2k_context *context, const jet2k_recode_item *item, Routing *route,
                                 jet2k_report *report)
{
    const jet2k_output *output = &item->output;
    const jet2k_surface file = {output->data, output->capacity, .residency = output->residency};
    *route = jk_choose_route(context, JET2K_BACKEND_CPU, item->options.file.device, output->residency);
    TRY(check_device_output(output, report));
    return needs_a_gpu(route) ? jk_open_route(&(Router){0}, context, route, &file, 1, report) : JET2K_OK;
}

static jet2k_status find_image(Bunch *bunch, size_t index, jet2k_image **image)
{
    jet2k_recode_item *item = &bunch->items[index];
    TRY(check_cancel(&item->report));
    if (!item->image) TRY(jet2k_open(bunch->context, &item->source, &bunch->opened[index], &item->report));
    *image = item->image ? item->image : bunch->opened[index];
    REQUIRE_ARGUMENT((*image)->context == bunch->context, &item->report,
                     "the image was opened with another context");
    return JET2K_OK;
}

static jet2k_status open_item(Bunch *bunch, size_t index, jet2k_image *image)
{
    jet2k_recode_item *item = &bunch->items[index];
    Recoding *recoding = &bunch->recodings[index];
    jet2k_report *report = &recoding->request.report;
    jk_merge_report(report, &item->report);
    if (!image || report->status) return failure_of(report);
    TRY(route_output(bunch->context, item, &bunch->routes[index], report));
    if (item->image) count_opening(&bunch->call, image);
    const jet2k_decode_options window = {
        .reduce = item->options.reduce, .layers = item->options.layers, .view = JET2K_VIEW_COMPONENTS};
    TRY(jk_request_window(&recoding->request, image, &window));
    return jk_open_recoding(recoding, image->info.coder);
}

static jet2k_status write_item(Bunch *bunch, size_t index)
{
    Recoding *recoding = &bunch->recodings[index];
    jet2k_output *output = &bunch->items[index].output, file = {0};
    const bool uploads = names_a_gpu(output->residency);
    TRY(jk_write_recoding(recoding, uploads ? &file : output));
    bunch->watch.figures.of[COUNT_CODESTREAM_BYTES] += recoding->draft.codestream_size;
    return uploads ? jk_upload_file(bunch->routes[index].gpu, &file, output, &bunch->watch,
                                    &recoding->request.report)
                   : JET2K_OK;
}

static Outcome outcome_of(const jet2k_recode_item *item)
{
    return is_error(item->report.status) ? OUTCOME_ERROR : item->report.status ? OUTCOME_PARTIAL : OUTCOME_OK;
}

static void record_bunch(Bunch *bunch)
{
    Call *call = &bunch->call;
    end_span(&bunch->context->engine.trace, "recode", call->span);
    if (!call->start) return;
    enter_stage(&bunch->watch, TIME_IDLE);
    jk_add_figures(&call->figures, &bunch->watch.figures);
    call->figures.of[TIME_WALL] = jk_now() - call->start;
    call->figures.of[COUNT_REQUESTS] = bunch->count;
    Labels labels = {OPERATION_RECODE, outcome_of(bunch->items), .residency = bunch->routes->residency,
                     .processing = processing_of(bunch->routes, false)};
    for (size_t i = 1; i < bunch->count; i++)
        if (outcome_of(&bunch->items[i]) != outcome_of(bunch->items)) labels.outcome = OUTCOME_MIXED;
    jk_profiler_record(&bunch->context->profiler, labels, &call->figures);
}

/* Takes some of the first items, and returns how many. `recodings` has room for them all. */
static size_t recode_bunch(jet2k_context *context, jet2k_recode_item *items, Recoding *recodings, size_t most,
                           uint32_t threads)
{
    Bunch bunch = {context, .items = items, .recodings = recodings};
    jk_begin_call(&bunch.call, context);
    start_stopwatch(&bunch.watch, bunch.call.start, TIME_PARSE);
    for (uint64_t bytes = 0; bunch.count < most && bytes < MOST_BYTES_TOGETHER; bunch.count++) {
        jet2k_recode_item *item = &items[bunch.count];
        if (item->output.residency != items->output.residency) break;
        jet2k_image *image = NULL;
        /* A JPEG file goes alone, so it waits if others have come before it. */
        if (!find_image(&bunch, bunch.count, &image) && image->file.jpeg) {
            if (!bunch.count) jk_recode_jpeg(image, item, threads);
            jet2k_close(bunch.opened[bunch.count]);
            if (!bunch.count) return 1;
            break;
        }
        Request *request = &recodings[bunch.count].request;
        jk_start_recoding(&recodings[bunch.count], &context->engine.memory, &item->options,
                          item->output.write);
        request->failed = open_item(&bunch, bunch.count, image) != JET2K_OK;
        if (!request->failed) bytes += request->file->source.size;
    }
    jk_recode_tiles(&context->engine, recodings, bunch.count, threads, &bunch.watch);
    enter_stage(&bunch.watch, TIME_PACKETISE);
    for (size_t i = 0; i < bunch.count; i++) {
        if (!recodings[i].request.failed) write_item(&bunch, i);
        jk_close_recoding(&recodings[i], &items[i].report);
        jet2k_close(bunch.opened[i]);
    }
    record_bunch(&bunch);
    return bunch.count;
}

typedef struct Batch {
    jet2k_context *context;
    jet2k_recode_item *items;
    size_t count, share; /* the second: the items that a thread takes at once */
    uint32_t threads_each;
} Batch;

static void recode_share(void *argument, unsigned slot, size_t index)
{
    (void)slot;
    const Batch *batch = argument;
    Memory *memory = &batch->context->engine.memory;
    jet2k_recode_item *items = batch->items + index * batch->share;
    const size_t count = MIN(batch->share, batch->count - index * batch->share);
    jet2k_report report;
    clear_report(&report);
    Recoding *recodings = jk_allocate(memory, count * sizeof *recodings, &report);
    for (size_t i = 0; i < count; i++) items[i].report = report, items[i].output.size = 0;
    for (size_t done = 0; recodings && done < count;)
        done += recode_bunch(batch->context, items + done, recodings, count - done, batch->threads_each);
    jk_release(memory, recodings);
}

jet2k_status jet2k_recode_batch(jet2k_context *context, jet2k_recode_item *items, size_t count)
{
    enum { SHARES_FOR_ANOTHER_THREAD = 4 };
    if (!count || !items) return count ? JET2K_ERROR_ARGUMENT : JET2K_OK;
    for (size_t i = 0; !context && i < count; i++) refuse_null(&items[i].report), items[i].output.size = 0;
    if (!context) return JET2K_ERROR_ARGUMENT;
    jk_enter_context(context);
    const uint32_t threads = threads_for(context, items->options.file.threads);
    const size_t share = CLAMP(count / (1 + SHARES_FOR_ANOTHER_THREAD * (threads - 1)), 1, MOST_TOGETHER);
    Batch batch = {context, items, count, share, (uint32_t)MAX(threads / count, 1)};
    CancelScope scope;
    jk_enter_cancel_scope(&scope, &items->options.file.cancel);
    jk_parallel_for(&context->engine.pool, threads, ceil_div(count, share), recode_share, &batch);
    jk_recode_remaining_jpegs(context, items, count, threads);
    jk_leave_cancel_scope(&scope);
    for (size_t i = 0; i < count; i++) TRY(items[i].report.status);
    return JET2K_OK;
}

jet2k_status jet2k_recode(jet2k_image *image, const jet2k_recode_options *options, jet2k_output *output,
                          jet2k_report *report)
{
    if (!image || !output) return refuse_null(report);
    jet2k_recode_item item = {image, .output = *output};
    if (options) item.options = *options;
    jet2k_recode_batch(image->context, &item, 1);
    *output = item.output;
    if (report) *report = item.report;
    return item.report.status;
}
