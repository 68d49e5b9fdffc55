#include "batch.h"

#include "check.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { OUTPUT_ALIGNMENT = 256, MOST_COMPLAINTS = 3 };

const Route routes[ROUTE_COUNT] = {
    [CPU_TO_HOST] = {"CPU>host", JET2K_BACKEND_CPU, JET2K_BACKEND_CPU, ""},
    [CPU_TO_DEVICE] = {"CPU>card", JET2K_BACKEND_CPU, JET2K_BACKEND_CUDA, ""},
    [CUDA_TO_HOST] = {"CUDA>host", JET2K_BACKEND_CUDA, JET2K_BACKEND_CPU, ""},
    [CUDA_TO_DEVICE] = {"CUDA", JET2K_BACKEND_CUDA, JET2K_BACKEND_CUDA, ""},
    [HYBRID_TO_DEVICE] = {"hybrid", JET2K_BACKEND_CUDA, JET2K_BACKEND_CUDA, "cpu"},
    [AUTO_TO_DEVICE] = {"auto", JET2K_BACKEND_AUTO, JET2K_BACKEND_CUDA, ""},
};

jet2k_context *create_context_for(const Route *route, bool profile)
{
    jet2k_context *context;
    jet2k_report report;
    setenv("JET2K_GPU_BLOCKS", route->blocks, true);
    if (jet2k_context_create(&(jet2k_context_options){.profile = profile}, &context, &report))
        die("%s", report.message);
    return context;
}

bool coded_prepare(Coded *coded, jet2k_context *context)
{
    jet2k_source source = source_of(coded->file);
    jet2k_image *image = NULL;
    jet2k_report report;
    coded->expected = (Picture){0};
    bool works = jet2k_open(context, &source, &image, &report) <= JET2K_PARTIAL &&
                 picture_create(&coded->expected, image, &coded->options, &report) <= JET2K_PARTIAL;
    if (works) {
        jet2k_surface surface = picture_surface(&coded->expected);
        works = jet2k_decode(image, &coded->options, &surface, &report) <= JET2K_PARTIAL;
        coded->is_damaged |= report.status == JET2K_PARTIAL;
        coded->reversible = jet2k_get_info(image)->reversible;
    }
    jet2k_close(image);
    if (works) return true;
    printf("Left out %s: %s\n", coded->name, report.message);
    coded_free(coded);
    return false;
}

bool coded_load(Coded *coded, jet2k_context *context, const char *path)
{
    *coded = (Coded){.file = load_file(path), .options.view = JET2K_VIEW_COMPONENTS};
    snprintf(coded->name, sizeof coded->name, "%s", basename(path));
    return coded_prepare(coded, context);
}

void coded_free(Coded *coded)
{
    free((void *)coded->file.data);
    picture_free(&coded->expected);
}

Batch batch_create(jet2k_context *context, const Coded *files, size_t file_count, size_t count)
{
    Batch batch = {files, file_count, count, .items = allocate(count * sizeof *batch.items),
                   .offsets = allocate(count * sizeof *batch.offsets)};
    for (size_t i = 0; i < count; i++) {
        const Coded *coded = coded_of(&batch, i);
        batch.items[i] = (jet2k_batch_item){
            .source = source_of(coded->file), coded->options, picture_surface(&coded->expected)};
        batch.offsets[i] = batch.size;
        batch.size += align_up(coded->expected.shape.size, OUTPUT_ALIGNMENT);
        batch.samples += picture_samples(&coded->expected);
    }
    batch.host = allocate(batch.size);
    jet2k_report report;
    if (jet2k_buffer_create(context, JET2K_BACKEND_CUDA, 0, MAX(batch.size, 1), &batch.device, &report))
        die("%s", report.message);
    return batch;
}

void batch_free(Batch *batch)
{
    free(batch->items);
    free(batch->offsets);
    free(batch->host);
    jet2k_buffer_destroy(batch->device);
}

jet2k_status batch_decode(Batch *batch, jet2k_context *context, const Route *route)
{
    uint8_t *output = route->residency == JET2K_BACKEND_CUDA ? jet2k_buffer_data(batch->device) : batch->host;
    for (size_t i = 0; i < batch->count; i++) {
        batch->items[i].options.backend = route->backend;
        batch->items[i].surface.residency = route->residency;
        batch->items[i].surface.data = output + batch->offsets[i];
    }
    return jet2k_decode_batch(context, batch->items, batch->count);
}

void batch_clear(const Batch *batch)
{
    jet2k_report report;
    memset(batch->host, 0x55, batch->size);
    if (jet2k_buffer_write(batch->device, 0, batch->host, batch->size, &report)) die("%s", report.message);
}

bool batch_is_right(const Batch *batch, jet2k_backend residency, int64_t lossy_peak, const char *decoder)
{
    jet2k_report report;
    if (residency == JET2K_BACKEND_CUDA &&
        jet2k_buffer_read(batch->device, 0, batch->host, batch->size, &report))
        die("%s", report.message);
    size_t wrong = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const Coded *coded = coded_of(batch, i);
        Picture found = coded->expected;
        found.data = batch->host + batch->offsets[i];
        if (coded->is_damaged || !memcmp(found.data, coded->expected.data, found.shape.size)) continue;
        int64_t peak = picture_peak_difference(&found, &coded->expected);
        if (peak > (coded->reversible ? 0 : lossy_peak) && wrong++ < MOST_COMPLAINTS)
            printf("WRONG: %s, item %zu of %zu, by %s: off by up to %" PRId64 "\n", coded->name, i + 1,
                   batch->count, decoder, peak);
    }
    return !wrong;
}

bool batch_check(Batch *batch, jet2k_context *context, const Route *route)
{
    batch_clear(batch);
    batch_decode(batch, context, route);
    for (size_t i = 0; i < batch->count; i++) {
        const Coded *coded = coded_of(batch, i);
        const jet2k_report *report = &batch->items[i].report;
        if (coded->is_damaged ? report->status != JET2K_ERROR_DEVICE : !report->status) continue;
        printf("FAILED: %s, item %zu of %zu, by %s: %s\n", coded->name, i + 1, batch->count, route->name,
               report->message);
        return false;
    }
    return batch_is_right(batch, route->residency, 0, route->name);
}
