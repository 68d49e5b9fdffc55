/* The routes from files to samples. */
#include "batch.h"
#include "check.h"

#include <inttypes.h>

static void prepare(Batch *batch, jet2k_context *context)
{
    (void)context;
    batch->decodings = allocate(batch->count * sizeof *batch->decodings);
    for (size_t i = 0; i < batch->count; i++) {
        const Coded *coded = coded_of(batch, i);
        batch->decodings[i] = (jet2k_batch_item){
            .source = source_of(coded->file), coded->options, picture_surface(&coded->expected)};
    }
}

/* Opens, decodes and closes each item. */
static jet2k_status run(Batch *batch, jet2k_context *context, const Route *route)
{
    for (size_t i = 0; i < batch->count; i++) {
        jet2k_batch_item *item = &batch->decodings[i];
        item->options.backend = route->backend;
        item->surface.residency = route->output;
        item->surface.data = mirror_at(&batch->samples, route->output, i);
    }
    return jet2k_decode_batch(context, batch->decodings, batch->count);
}

bool samples_are_right(const Batch *batch, jet2k_backend residency, int64_t lossy_peak, const char *decoder)
{
    mirror_fetch(&batch->samples, residency);
    size_t wrong = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const Coded *coded = coded_of(batch, i);
        Picture found = coded->expected;
        found.data = mirror_at(&batch->samples, ON_HOST, i);
        if (coded->is_damaged || !memcmp(found.data, coded->expected.data, found.shape.size)) continue;
        int64_t peak = picture_peak_difference(&found, &coded->expected);
        if (peak > (coded->reversible ? 0 : lossy_peak))
            complain(batch, i, decoder, &wrong, "off by up to %" PRId64, peak);
    }
    return !wrong;
}

static bool check(Batch *batch, jet2k_context *context, const Route *route)
{
    mirror_clear(&batch->samples);
    run(batch, context, route);
    size_t failed = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const jet2k_report *report = &batch->decodings[i].report;
        if (coded_of(batch, i)->is_damaged ? report->status == JET2K_ERROR_DEVICE
                                           : report->status != JET2K_OK)
            complain(batch, i, route->name, &failed, "%s", report->message);
    }
    return !failed && samples_are_right(batch, route->output, 0, route->name);
}

const Direction decoding = {
    "Decoding",
    .routes =
        {
            {"CPU>host", JET2K_BACKEND_CPU, ON_HOST, ON_HOST, TIMED},
            {"CPU>card", JET2K_BACKEND_CPU, ON_HOST, ON_CARD, TIMED},
            {"CUDA>host", JET2K_BACKEND_CUDA, ON_HOST, ON_HOST, TIMED},
            {"CUDA", JET2K_BACKEND_CUDA, ON_HOST, ON_CARD, TIMED | PROFILED | RATED},
            {"hybrid", JET2K_BACKEND_CUDA, ON_HOST, ON_CARD, TIMED | PROFILED | CLASSIC_ONLY, "cpu"},
            {"auto", JET2K_BACKEND_AUTO, ON_HOST, ON_CARD, TIMED | RATED | CLASSIC_ONLY},
        },
    .stages =
        {
            {"host", " parse_us plan_us read_us flatten_us "},
            {"upload", " h2d_us "},
            {"blocks", " ht_cleanup_us ht_refine_us classic_tier1_us dequant_us "},
            {"wavelet", " idwt_us "},
            {"store", " store_us render_us "},
            {"download", " status_d2h_us output_d2h_us "},
            {"launches", " dispatch_count "},
        },
    prepare,
    run,
    check,
};
