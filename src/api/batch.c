#include "api/objects.h"

/* How many items are open at a time. A GPU takes many, since it launches as often for one as for all. Files
 * stay well within the usual limit on descriptors. */
enum { ITEMS_AT_ONCE = 256, ITEMS_AT_ONCE_ON_GPU = 8192, MEMORY_LIMIT_PER_ITEM = 256 << 10 };

static uint64_t tensor_item_size(const jet2k_tensor *tensor)
{
    return saturating_product(saturating_product(tensor->width, tensor->height),
                              tensor->channel_count * jet2k_sample_size(tensor->type));
}

static jet2k_surface tensor_surface(const jet2k_tensor *tensor, size_t index)
{
    return (jet2k_surface){.data = tensor->data,
                           .size = tensor->size,
                           .type = tensor->type,
                           .layout = tensor->layout,
                           .offset = index * tensor_item_size(tensor),
                           .residency = tensor->residency,
                           .stream = tensor->stream};
}

static jet2k_status bind_tensor(Request *request, const jet2k_tensor *tensor, size_t index)
{
    const jet2k_shape *shape = &request->view.shape;
    REQUIRE_ARGUMENT(!shape->subsampled, &request->report, "subsampled planes do not fit a tensor");
    REQUIRE_ARGUMENT(shape->width == tensor->width && shape->height == tensor->height &&
                         shape->channel_count == tensor->channel_count,
                     &request->report, "the picture is %ux%ux%u, but the tensor takes %ux%ux%u", shape->width,
                     shape->height, shape->channel_count, tensor->width, tensor->height,
                     tensor->channel_count);
    jet2k_surface surface = tensor_surface(tensor, index);
    return jk_bind_surface(request, &surface);
}

typedef struct Batch {
    jet2k_context *context;
    jet2k_batch_item *items;
    size_t count;
    const jet2k_tensor *tensor; /* or NULL */
    Router router;

    size_t first, capacity; /* of the items that are open, each of which has one of these: */
    jet2k_image **images;
    size_t *order; /* in which they have the other two */
    Request *requests;
    Routing *routes;
} Batch;

static Routing route_of_item(const Batch *batch, const jet2k_batch_item *item)
{
    return jk_choose_route(batch->context, item->options.backend, item->options.device,
                           batch->tensor ? batch->tensor->residency : item->surface.residency);
}

static void open_item(void *argument, unsigned slot, size_t i)
{
    (void)slot;
    Batch *batch = argument;
    jet2k_batch_item *item = &batch->items[batch->first + i];
    batch->images[i] = item->image;
    clear_report(&item->report);
    if (check_cancel(&item->report)) return;
    if (!item->image)
        jet2k_open(batch->context, &item->source, &batch->images[i], &item->report);
    else if (item->image->context != batch->context)
        jk_describe(&item->report, JET2K_ERROR_ARGUMENT, "the image was opened with another context");
}

/* Neighbours of one codec run together, so the JPEG files go last. */
static void order_items(Batch *batch, size_t count)
{
    size_t *next = batch->order;
    for (int jpeg = false; jpeg <= true; jpeg++)
        for (size_t i = 0; i < count; i++)
            if ((batch->images[i] && batch->images[i]->file.jpeg) == jpeg) *next++ = i;
}

static void start_item(void *argument, unsigned slot, size_t place)
{
    (void)slot;
    Batch *batch = argument;
    size_t index = batch->first + batch->order[place];
    const jet2k_batch_item *item = &batch->items[index];
    jet2k_image *image = batch->images[batch->order[place]];
    Request *request = &batch->requests[place];
    batch->routes[place] = route_of_item(batch, item);
    if (image) jk_route_file(&batch->routes[place], &image->file);
    jk_start_request(request, &batch->context->engine.memory);
    jk_merge_report(&request->report, &item->report);
    if (item->report.status || jk_request_window(request, image, &item->options)) return;
    (void)(batch->tensor ? bind_tensor(request, batch->tensor, index)
                         : jk_bind_surface(request, &item->surface));
}

static void finish_item(void *argument, unsigned slot, size_t place)
{
    (void)slot;
    Batch *batch = argument;
    jet2k_batch_item *item = &batch->items[batch->first + batch->order[place]];
    jk_finish_request(&batch->requests[place], &item->report);
    if (!item->image) jet2k_close(batch->images[batch->order[place]]);
}

/* Runs as many of the next items as may be open together. */
static void run_items(Batch *batch)
{
    jet2k_context *context = batch->context;
    const jet2k_batch_item *items = batch->items + batch->first;
    size_t count = 0, most = MIN(batch->count - batch->first, batch->capacity), on_gpu = 0;
    Call call;
    jk_begin_call(&call, context);
    for (size_t scarce = 0; count < most && scarce < ITEMS_AT_ONCE; count++) {
        const jet2k_batch_item *item = &items[count];
        bool uses_gpu = names_a_gpu(route_of_item(batch, item).path);
        on_gpu += uses_gpu;
        scarce += !uses_gpu || (!item->image && item->source.path);
        if (item->image && item->image->context == context) count_opening(&call, item->image);
    }
    /* Opening an item is nothing beside decoding it on the CPU, but a GPU would wait for it. */
    enum { ITEMS_FOR_A_THREAD = 32 };
    uint32_t threads = batch->items->options.threads;
    unsigned openers = (unsigned)CLAMP(on_gpu / ITEMS_FOR_A_THREAD, 1, threads_for(context, threads));
    jk_parallel_for(&context->engine.pool, openers, count, open_item, batch);
    order_items(batch, count);
    jk_parallel_for(&context->engine.pool, openers, count, start_item, batch);
    jk_complete_call(&call, OPERATION_BATCH, &batch->router, batch->requests, batch->routes, count, threads);
    jk_parallel_for(&context->engine.pool, openers, count, finish_item, batch);
    batch->first += count;
}

/* A device that cannot do this has no memory to trust, so then the other items fail too. */
static jet2k_status zero_places(Batch *batch, size_t first, size_t count, jet2k_report *report)
{
    jet2k_surface surface = tensor_surface(batch->tensor, first);
    size_t size = count * tensor_item_size(batch->tensor);
    if (!is_on_device(&surface)) {
        memset((uint8_t *)surface.data + surface.offset, 0, size);
        return JET2K_OK;
    }
    Routing route = jk_choose_route(batch->context, JET2K_BACKEND_CPU, 0, surface.residency);
    TRY(jk_open_route(&batch->router, batch->context, &route, &surface, 1, report));
    return jk_gpu_zero(route.gpu, surface.stream, surface.data, surface.offset, size, report);
}

static void zero_failed_items(Batch *batch)
{
    jet2k_report report = {0};
    for (size_t first = 0, end = 0; first < batch->count && !report.status; first = ++end) {
        while (end < batch->count && is_error(batch->items[end].report.status)) end++;
        if (end > first) zero_places(batch, first, end - first, &report);
    }
    for (size_t i = 0; report.status && i < batch->count; i++)
        jk_merge_report(&batch->items[i].report, &report);
}

/* A failure here is every item's. */
static jet2k_status start_batch(Batch *batch, bool to_tensor, jet2k_report *report)
{
    size_t count = batch->count;
    const jet2k_tensor *tensor = batch->tensor;
    REQUIRE_ARGUMENT(batch->context, report, "the context is NULL");
    if (to_tensor) {
        REQUIRE_ARGUMENT(tensor && tensor->data && tensor_item_size(tensor), report,
                         "the tensor needs memory, a size and a sample type");
        REQUIRE_ARGUMENT(saturating_product(count, tensor_item_size(tensor)) <= tensor->size, report,
                         "the tensor's %zu bytes are too few for %zu items", tensor->size, count);
    }
    jk_enter_context(batch->context);
    Memory *memory = &batch->context->engine.memory;
    size_t most = ITEMS_AT_ONCE;
    for (size_t i = 0; i < count && count > ITEMS_AT_ONCE; i++)
        if (names_a_gpu(route_of_item(batch, &batch->items[i]).path)) {
            const uint64_t limit = memory->limit; /* read once, since another thread may change it */
            most = CLAMP(limit / MEMORY_LIMIT_PER_ITEM, ITEMS_AT_ONCE, ITEMS_AT_ONCE_ON_GPU);
            break;
        }
    batch->capacity = MIN(count, most);
    batch->requests = jk_allocate(
        memory, batch->capacity * (sizeof(Request) + sizeof(Routing) + sizeof(void *) + sizeof(size_t)),
        report);
    if (!batch->requests) return failure_of(report);
    batch->routes = (Routing *)(batch->requests + batch->capacity);
    batch->images = (jet2k_image **)(batch->routes + batch->capacity);
    batch->order = (size_t *)(batch->images + batch->capacity);
    return JET2K_OK;
}

static jet2k_status run_batch(jet2k_context *context, jet2k_batch_item *items, size_t count,
                              const jet2k_tensor *tensor, bool to_tensor)
{
    if (!count || !items) return count ? JET2K_ERROR_ARGUMENT : JET2K_OK;
    Batch batch = {context, items, count, .tensor = tensor};
    jet2k_report report = {0};
    if (start_batch(&batch, to_tensor, &report)) {
        for (size_t i = 0; i < count; i++) items[i].report = report;
        if (tensor && report.status != JET2K_ERROR_ARGUMENT) zero_failed_items(&batch);
        return report.status;
    }
    CancelScope scope;
    jk_enter_cancel_scope(&scope, &items->options.cancel);
    while (batch.first < count) run_items(&batch);
    jk_leave_cancel_scope(&scope);
    if (tensor) zero_failed_items(&batch);
    jk_release(&context->engine.memory, batch.requests);
    for (size_t i = 0; i < count; i++) TRY(items[i].report.status);
    return JET2K_OK;
}

jet2k_status jet2k_decode_batch(jet2k_context *context, jet2k_batch_item *items, size_t count)
{
    return run_batch(context, items, count, NULL, false);
}

jet2k_status jet2k_decode_tensor(jet2k_context *context, jet2k_batch_item *items, size_t count,
                                 const jet2k_tensor *tensor)
{
    return run_batch(context, items, count, tensor, true);
}
