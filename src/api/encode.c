/* Whole pictures, one or many. */
#include "api/encoding.h"

typedef struct Batch {
    jet2k_context *context;
    jet2k_encode_item *items;
    Routing *routes;
    uint32_t threads_each;
} Batch;

static void encode_on_cpu(void *argument, unsigned slot, size_t index)
{
    (void)slot;
    const Batch *batch = argument;
    jet2k_context *context = batch->context;
    jet2k_encode_item *item = &batch->items[index];
    const Routing *route = &batch->routes[index];
    if (item->report.status || names_a_gpu(route->path)) return;
    const bool profiling = profiler_is_on(&context->profiler);
    Encoder encoder;
    Figures figures = {0};
    Visit visit = begin_visit(context);
    if (!jk_open_encoder(&encoder, &context->engine, batch->threads_each, profiling, false, &item->picture,
                         &item->options, &item->report) &&
        !jk_encode_any_surface(&encoder, route->gpu, &item->surface, &item->report))
        jk_finish_to_any_output(&encoder, route->gpu, &item->output, &item->report);
    end_visit(context, visit, &figures);
    jk_close_encoder(&encoder, &figures);
    jk_record_encoding(context, route, item->report.status ? OUTCOME_ERROR : OUTCOME_OK, &figures);
}

static bool waits_for_a_gpu(const Batch *batch, size_t index)
{
    return !batch->items[index].report.status && names_a_gpu(batch->routes[index].path);
}

/* Takes the items from `first` on that share its route, up to one for another, and returns their end. */
static size_t encode_on_gpu(const Batch *batch, size_t first, size_t count, uint32_t threads,
                            jet2k_encode_item **taken)
{
    jet2k_context *context = batch->context;
    const Routing *route = &batch->routes[first];
    size_t end = first, taken_count = 0, failures = 0;
    for (; end < count && (!waits_for_a_gpu(batch, end) || is_same_route(route, &batch->routes[end])); end++)
        if (waits_for_a_gpu(batch, end)) taken[taken_count++] = &batch->items[end];
    Figures figures = {0};
    Visit visit = begin_visit(context);
    jk_encode_on_gpu(&context->engine, route->gpu, taken, taken_count, threads,
                     visit.start ? &figures : NULL);
    end_visit(context, visit, &figures);
    for (size_t i = 0; i < taken_count; i++) failures += taken[i]->report.status != JET2K_OK;
    jk_record_encoding(context, route,
                       !failures                ? OUTCOME_OK
                       : failures < taken_count ? OUTCOME_MIXED
                                                : OUTCOME_ERROR,
                       &figures);
    return end;
}

/* `routes` and `taken` have room for each item. */
static void encode_items(jet2k_context *context, jet2k_encode_item *items, size_t count, Routing *routes,
                         jet2k_encode_item **taken)
{
    const uint32_t threads = threads_for(context, items->options.threads);
    Router router = {0};
    size_t for_cpu = 0;
    CancelScope scope;
    jk_enter_cancel_scope(&scope, &items->options.cancel);
    for (size_t i = 0; i < count; i++) {
        items[i].output.size = 0;
        clear_report(&items[i].report);
        if (!jk_route_encoding(&router, context, &items[i], &routes[i]))
            for_cpu += !names_a_gpu(routes[i].path);
    }
    Batch batch = {context, items, routes, (uint32_t)MAX(threads / MAX(for_cpu, 1), 1)};
    for (size_t i = 0; i < count;)
        i = waits_for_a_gpu(&batch, i) ? encode_on_gpu(&batch, i, count, threads, taken) : i + 1;
    if (for_cpu)
        jk_parallel_for(&context->engine.pool, (unsigned)MIN(threads, for_cpu), count, encode_on_cpu, &batch);
    jk_leave_cancel_scope(&scope);
}

jet2k_status jet2k_encode(jet2k_context *context, const jet2k_picture *picture, const jet2k_surface *surface,
                          const jet2k_encode_options *options, jet2k_output *output, jet2k_report *report)
{
    if (!context || !picture || !surface || !output) return refuse_null(report);
    jet2k_encode_item item = {*picture, *surface, .output = *output}, *taken;
    if (options) item.options = *options;
    Routing route;
    jk_enter_context(context);
    encode_items(context, &item, 1, &route, &taken);
    *output = item.output;
    if (report) *report = item.report;
    return item.report.status;
}

jet2k_status jet2k_encode_batch(jet2k_context *context, jet2k_encode_item *items, size_t count)
{
    if (!count || !items) return count ? JET2K_ERROR_ARGUMENT : JET2K_OK;
    jet2k_report report = {0};
    Routing *routes = NULL;
    if (context) {
        jk_enter_context(context);
        routes = jk_allocate(&context->engine.memory,
                             saturating_product(count, sizeof *routes + sizeof items), &report);
    } else {
        refuse_null(&report);
    }
    for (size_t i = 0; !routes && i < count; i++) items[i].report = report, items[i].output.size = 0;
    if (!routes) return report.status;
    encode_items(context, items, count, routes, (jet2k_encode_item **)(routes + count));
    jk_release(&context->engine.memory, routes);
    for (size_t i = 0; i < count; i++) TRY(items[i].report.status);
    return JET2K_OK;
}
