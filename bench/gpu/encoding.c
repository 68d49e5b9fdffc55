/* The routes from samples to files. */
#include "batch.h"
#include "check.h"

enum { SPARE_BYTES = 4096 };

static void prepare(Batch *batch, jet2k_context *context)
{
    size_t *capacities = allocate(batch->count * sizeof *capacities);
    batch->encodings = allocate(batch->count * sizeof *batch->encodings);
    for (size_t i = 0; i < batch->count; i++) {
        const Coded *coded = coded_of(batch, i);
        capacities[i] = 2 * coded->file.size + SPARE_BYTES; /* the peer's file goes here too */
        batch->encodings[i] = (jet2k_encode_item){describe(coded->original),
                                                  picture_surface(coded->original),
                                                  coded->recipe,
                                                  {.capacity = capacities[i]}};
        memcpy(mirror_at(&batch->samples, ON_HOST, i), coded->original->data, coded->original->shape.size);
    }
    mirror_upload(&batch->samples);
    batch->outputs = mirror_create(context, capacities, batch->count);
}

static jet2k_status run(Batch *batch, jet2k_context *context, const Route *route)
{
    for (size_t i = 0; i < batch->count; i++) {
        jet2k_encode_item *item = &batch->encodings[i];
        item->options.backend = route->backend;
        item->surface.residency = route->input;
        item->surface.data = mirror_at(&batch->samples, route->input, i);
        item->output.residency = route->output;
        item->output.data = mirror_at(&batch->outputs, route->output, i);
    }
    return jet2k_encode_batch(context, batch->encodings, batch->count);
}

static bool check(Batch *batch, jet2k_context *context, const Route *route)
{
    mirror_clear(&batch->outputs);
    run(batch, context, route);
    mirror_fetch(&batch->outputs, route->output);
    size_t wrong = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const jet2k_encode_item *item = &batch->encodings[i];
        Bytes expected = coded_of(batch, i)->file;
        Bytes found = {mirror_at(&batch->outputs, ON_HOST, i), item->output.size};
        size_t same = 0;
        while (same < MIN(expected.size, found.size) && found.data[same] == expected.data[same]) same++;
        if (item->report.status)
            complain(batch, i, route->name, &wrong, "%s", item->report.message);
        else if (same < MAX(expected.size, found.size))
            complain(batch, i, route->name, &wrong, "%zu bytes for the CPU's %zu, which differ from byte %zu",
                     found.size, expected.size, same);
    }
    return !wrong;
}

const Direction encoding = {
    "Encoding",
    true,
    .routes =
        {
            {"CPU", JET2K_BACKEND_CPU, ON_HOST, ON_HOST, TIMED},
            {"CPU, on card", JET2K_BACKEND_CPU, ON_CARD, ON_CARD},
            {"host>host", JET2K_BACKEND_CUDA, ON_HOST, ON_HOST, TIMED},
            {"host>card", JET2K_BACKEND_CUDA, ON_HOST, ON_CARD},
            {"card>host", JET2K_BACKEND_CUDA, ON_CARD, ON_HOST, TIMED | PROFILED | RATED},
            {"card>card", JET2K_BACKEND_CUDA, ON_CARD, ON_CARD, TIMED},
        },
    .stages =
        {
            {"host", " plan_us copy_rows_us "},
            {"upload", " h2d_us "},
            {"wavelet", " dwt_us quantize_us "},
            {"blocks", " ht_encode_us classic_tier1_us "},
            {"rate", " rate_us "},
            {"packets", " packetize_us "},
            {"download", " output_d2h_us "},
            {"launches", " dispatch_count "},
        },
    prepare,
    run,
    check,
};
