#include "api/objects.h"

/* Items are opened this many at a time, well within the usual limit on open files. */
enum { ITEMS_AT_ONCE = 256 };

static uint64_t tensor_item_size(const jet2k_tensor *tensor)
{
    return saturating_product(saturating_product(tensor->width, tensor->height),
                              tensor->channel_count * jet2k_sample_size(tensor->type));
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
    size_t size = tensor_item_size(tensor);
    return jk_bind_surface(request, &(jet2k_surface){(uint8_t *)tensor->data + index * size, size,
                                                     tensor->type, .layout = tensor->layout});
}

typedef struct Batch {
    jet2k_context *context;
    jet2k_batch_item *items;
    const jet2k_tensor *tensor; /* or NULL */
    Request *requests;
    jet2k_image *opened[ITEMS_AT_ONCE];
} Batch;

static jet2k_status start_item(Batch *batch, Call *call, size_t index)
{
    jet2k_batch_item *item = &batch->items[index];
    Request *request = &batch->requests[index % ITEMS_AT_ONCE];
    jet2k_image **opened = &batch->opened[index % ITEMS_AT_ONCE];
    jk_start_request(request, &batch->context->engine.memory);
    *opened = NULL;
    if (item->image) {
        REQUIRE_ARGUMENT(item->image->context == batch->context, &request->report,
                         "the image was opened with another context");
        count_opening(call, item->image);
    } else {
        TRY(jet2k_open(batch->context, &item->source, opened, &request->report));
    }
    TRY(jk_request_window(request, item->image ? item->image : *opened, &item->options));
    return batch->tensor ? bind_tensor(request, batch->tensor, index)
                         : jk_bind_surface(request, &item->surface);
}

static void run_items(Batch *batch, size_t first, size_t count)
{
    Call call;
    jk_begin_call(&call, batch->context);
    for (size_t i = 0; i < count; i++) start_item(batch, &call, first + i);
    jk_complete_call(&call, OPERATION_BATCH, batch->requests, count, batch->items->options.threads);
    for (size_t i = 0; i < count; i++) {
        jet2k_status status = jk_finish_request(&batch->requests[i], &batch->items[first + i].report);
        jet2k_close(batch->opened[i]);
        size_t size = batch->tensor && is_error(status) ? tensor_item_size(batch->tensor) : 0;
        if (size) memset((uint8_t *)batch->tensor->data + (first + i) * size, 0, size);
    }
}

/* A failure here is every item's. */
static jet2k_status start_batch(Batch *batch, size_t count, bool to_tensor, jet2k_report *report)
{
    const jet2k_tensor *tensor = batch->tensor;
    REQUIRE_ARGUMENT(batch->context, report, "the context is NULL");
    if (to_tensor) {
        REQUIRE_ARGUMENT(tensor && tensor->data && tensor_item_size(tensor), report,
                         "the tensor needs memory, a size and a sample type");
        REQUIRE_ARGUMENT(saturating_product(count, tensor_item_size(tensor)) <= tensor->size, report,
                         "the tensor's %zu bytes are too few for %zu items", tensor->size, count);
    }
    jk_enter_context(batch->context);
    batch->requests =
        jk_allocate(&batch->context->engine.memory, MIN(count, ITEMS_AT_ONCE) * sizeof(Request), report);
    return batch->requests ? JET2K_OK : failure_of(report);
}

static jet2k_status run_batch(jet2k_context *context, jet2k_batch_item *items, size_t count,
                              const jet2k_tensor *tensor, bool to_tensor)
{
    if (!count || !items) return count ? JET2K_ERROR_ARGUMENT : JET2K_OK;
    Batch batch = {context, items, .tensor = tensor};
    jet2k_report report = {0};
    if (start_batch(&batch, count, to_tensor, &report)) {
        for (size_t i = 0; i < count; i++) items[i].report = report;
        return report.status;
    }
    for (size_t first = 0; first < count; first += ITEMS_AT_ONCE)
        run_items(&batch, first, MIN(count - first, ITEMS_AT_ONCE));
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
