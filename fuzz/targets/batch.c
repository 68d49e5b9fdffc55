/* Files with "NEXT" between them. In a batch, each must fare as it does alone, whatever its neighbours are.
 */
#include "support/canvas.h"

enum { MOST_FILES = 4, MOST_ITEMS = 6 };

typedef struct Batch {
    jet2k_context *context;
    File files[MOST_FILES];
    jet2k_image *images[MOST_FILES];
    uint32_t file_count, count;
    jet2k_batch_item items[MOST_ITEMS];
    Request requests[MOST_ITEMS];
    Canvas alone[MOST_ITEMS], together[MOST_ITEMS];
} Batch;

static void open_files(Batch *batch, const uint8_t *data, const uint8_t *end)
{
    for (;;) {
        const uint8_t *next = memmem(data, (size_t)(end - data), "NEXT", 4);
        size_t size = (size_t)((next ? next : end) - data);
        File *file = &batch->files[batch->file_count];
        *file = (File){copy_of(data, size), size};
        batch->images[batch->file_count] = open_image(batch->context, file);
        if (++batch->file_count == MOST_FILES || !next) return;
        data = next + 4;
    }
}

static void add_item(Batch *batch, uint32_t i)
{
    jet2k_image *image = batch->images[i % batch->file_count];
    jet2k_batch_item *item = &batch->items[i];
    if (image && maybe())
        item->image = image;
    else
        item->source = choose_source(&batch->files[i % batch->file_count]);
    if (!image) {
        batch->alone[i].report.status = JET2K_ERROR_FORMAT;
        return;
    }
    choose_request(&batch->requests[i], jet2k_get_info(image));
    item->options = batch->requests[i].options;
    if (canvas_create_for(&batch->together[i], image, &item->options))
        item->surface = batch->together[i].surface;
    image = open_image(batch->context, &batch->files[i % batch->file_count]);
    decode(&batch->alone[i], image, &item->options);
    jet2k_close(image);
}

static void expect_first_status(jet2k_status status, const Batch *batch)
{
    jet2k_status first = JET2K_OK;
    for (const jet2k_batch_item *item = batch->items; item < batch->items + batch->count; item++)
        if (checked(item->report.status, &item->report) && !first) first = item->report.status;
    EXPECT(status == first, "the batch has status %d, and its first failure %d", status, first);
}

static void decode_into_surfaces(Batch *batch)
{
    expect_first_status(jet2k_decode_batch(batch->context, batch->items, batch->count), batch);
    for (uint32_t i = 0; i < batch->count; i++) {
        batch->together[i].report = batch->items[i].report;
        check_canvas(&batch->together[i]);
        /* An opened image may know of damage that another item's request has found. */
        if (!batch->items[i].image || !batch->together[i].report.status)
            expect_same_result(&batch->alone[i], &batch->together[i]);
    }
}

/* The tensor has the shape of the first item. */
static void decode_into_tensor(Batch *batch)
{
    const Canvas *first = batch->alone;
    jet2k_tensor tensor = {.width = first->channels->width,
                           .height = first->channels->height,
                           .channel_count = first->channel_count,
                           .type = JET2K_SAMPLE_I32,
                           .layout = JET2K_PLANAR};
    size_t area = (size_t)tensor.width * tensor.height, samples = area * tensor.channel_count;
    if (!samples || samples > MOST_SAMPLES) return;
    tensor.size = batch->count * samples * sizeof(int32_t);
    tensor.data = memset(allocate(tensor.size), 1, tensor.size);
    expect_first_status(jet2k_decode_tensor(batch->context, batch->items, batch->count, &tensor), batch);
    for (uint32_t i = 0; i < batch->count; i++) {
        jet2k_status status = batch->items[i].report.status;
        const int32_t *found = (const int32_t *)tensor.data + i * samples;
        for (uint32_t k = 0; k < samples && status > JET2K_PARTIAL; k++)
            EXPECT(!found[k], "a failed item's place is not zero");
        for (uint32_t k = 0; k < samples && !status && !batch->alone[i].report.status; k++)
            EXPECT(found[k] ==
                       canvas_get(&batch->alone[i], k / area, k % tensor.width, k % area / tensor.width),
                   "the tensor differs in item %u", i);
    }
    free(tensor.data);
}

void fuzz(const uint8_t *data, size_t size)
{
    Batch batch = {choose_context()};
    open_files(&batch, data, data + size);
    batch.count = batch.file_count + choose(MOST_ITEMS - MOST_FILES + 1);
    for (uint32_t i = 0; i < batch.count; i++) add_item(&batch, i);
    (batch.alone->channels && rarely() ? decode_into_tensor : decode_into_surfaces)(&batch);
    for (uint32_t i = 0; i < batch.count; i++) canvas_free(&batch.alone[i]), canvas_free(&batch.together[i]);
    for (uint32_t i = 0; i < batch.file_count; i++)
        jet2k_close(batch.images[i]), free((void *)batch.files[i].data);
    jet2k_context_destroy(batch.context);
}
