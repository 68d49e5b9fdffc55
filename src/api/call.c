/* Sends a call's requests along their routes, and records what became of them. */
#include "api/objects.h"

static void start_measuring(Call *call)
{
    call->start = profiler_is_on(&call->context->profiler) ? jk_now() : 0;
    call->span = begin_span(&call->context->engine.trace);
    if (call->start) call->figures = (Figures){0};
}

void jk_begin_call(Call *call, jet2k_context *context)
{
    jk_enter_context(context);
    call->context = context, call->sink_is_ours = false;
    start_measuring(call);
}

static Outcome outcome_of(const Request *request)
{
    return request->failed ? OUTCOME_ERROR : request->report.status ? OUTCOME_PARTIAL : OUTCOME_OK;
}

static Form form_of_request(const Request *request)
{
    return form_of(request->view.shape.channel_count, request->packing.sample_size);
}

static void record_stages(Call *call, Labels labels, const Request *requests, size_t count)
{
    uint64_t *figures = call->figures.of;
    labels.outcome = outcome_of(requests), labels.form = FORM_OTHER;
    for (size_t i = 0; i < count; i++) {
        if (outcome_of(&requests[i]) != outcome_of(requests)) labels.outcome = OUTCOME_MIXED;
        if (requests[i].failed) continue;
        Form form = form_of_request(&requests[i]);
        labels.form = !figures[COUNT_OUTPUTS]++ || form == labels.form ? form : FORM_MIXED;
    }
    figures[COUNT_REQUESTS] = count;
    figures[TIME_WALL] += jk_now() - call->start;
    if (call->sink_is_ours) figures[TIME_WALL] -= figures[TIME_CALLBACK], figures[TIME_CALLBACK] = 0;
    jk_profiler_record(&call->context->profiler, labels, &call->figures);
}

static void record_route(Profiler *profiler, const Request *request, const Routing *route, bool blocks_on_cpu)
{
    bool few_blocks = blocks_on_cpu && route->blocks == BLOCKS_WHERE_FASTER && !route->refused;
    jk_profiler_record_route(profiler, &(Decision){
                                           .requested = route->requested,
                                           .path = route->path,
                                           .residency = route->residency,
                                           .processing = processing_of(route, blocks_on_cpu),
                                           .jpeg = route->jpeg,
                                           .refused = route->refused,
                                           .reason = few_blocks ? "few_blocks" : route->reason,
                                           .form = form_of_request(request),
                                           .width = request->view.shape.width,
                                           .height = request->view.shape.height,
                                       });
}

/* A batch of which nvJPEG took only a part is hybrid. */
static void label_nvjpeg(Labels *labels, const Routing *routes, size_t count)
{
    bool took = false, left = false;
    for (size_t i = 0; i < count; i++)
        if (routes[i].reason && !routes[i].refused) *(names_a_gpu(routes[i].path) ? &took : &left) = true;
    if (took)
        labels->path = JET2K_BACKEND_CUDA, labels->processing = left ? PROCESSING_HYBRID : PROCESSING_DEVICE;
}

/* `route` is that of all the requests that have not failed, and a copy. */
static void run_together(Call *call, Operation operation, const Routing *route, Request *requests,
                         Routing *routes, size_t count, uint32_t threads)
{
    jet2k_context *context = call->context;
    Engine *engine = &context->engine;
    Figures *figures = call->start ? &call->figures : NULL;
    bool blocks_on_cpu = false;
    if (!route->gpu)
        run_on_cpu(engine, route, requests, count, threads, figures);
    else if (names_a_gpu(route->path))
        blocks_on_cpu =
            jk_run_requests_on_gpu(engine, route->gpu, route->blocks, requests, count, threads, figures);
    else if (route->tries_nvjpeg)
        jk_run_jpeg_requests_for_cuda(engine, route, requests, routes, count, threads, figures);
    else
        jk_run_requests_and_upload(engine, route, requests, count, threads, figures);
    end_span(&engine->trace, operation == OPERATION_BATCH ? "batch" : "decode", call->span);

    for (size_t i = 0; context->profiler.routes && i < count; i++)
        if (routes[i].reason) record_route(&context->profiler, &requests[i], &routes[i], blocks_on_cpu);
    if (!call->start) return;
    Labels labels = {operation, .path = route->path, .residency = route->residency,
                     .processing = processing_of(route, blocks_on_cpu), .jpeg = route->jpeg};
    if (route->tries_nvjpeg) label_nvjpeg(&labels, routes, count);
    record_stages(call, labels, requests, count);
}

/* Opening a device can take seconds, which count as waiting. */
static void open_routes(Call *call, Router *router, Request *requests, Routing *routes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Request *request = &requests[i];
        request->failed = is_error(request->report.status);
        if (request->failed) routes[i].reason = NULL; /* nothing is decided */
        if (request->failed || !needs_a_gpu(&routes[i])) continue;
        uint64_t start = call->start ? jk_now() : 0;
        request->failed = jk_open_route(router, call->context, &routes[i], request->on_device,
                                        request->view.shape.channel_count, &request->report) != JET2K_OK;
        if (start) call->figures.of[TIME_IDLE] += jk_now() - start;
    }
}

void jk_complete_call(Call *call, Operation operation, Router *router, Request *requests, Routing *routes,
                      size_t count, uint32_t threads)
{
    if (call->start) call->figures.of[TIME_PARSE] += jk_now() - call->start;
    open_routes(call, router, requests, routes, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t leader = first; /* the first that has not failed, if any */
        for (; end < count && routes[end].jpeg == routes[first].jpeg; end++) {
            if (requests[end].failed) continue;
            if (requests[leader].failed) leader = end;
            if (!is_same_route(&routes[leader], &routes[end])) break;
        }
        if (first) start_measuring(call);
        const Routing route = routes[leader];
        run_together(call, operation, &route, requests + first, routes + first, end - first,
                     threads_for(call->context, threads));
    }
}
