/* The RateOps of a device. */
#include "gpu/encode/steps.h"
#include "gpu/kernels/rate_jobs.h"

static BlockWalk walk_of(const Draft *draft) { return (BlockWalk){.draft = draft->on_device->draft}; }

static void queue_walk(const Draft *draft, Kernel kernel, const void *job, uint32_t size)
{
    jk_queue(draft->on_device, (Errand){kernel, TIME_RATE}, job, size,
             ceil_div(draft->block_count, WARP_LANES));
    jk_queue_barrier(draft->on_device);
}

static jet2k_status find_planes(Draft *draft, jet2k_report *report)
{
    DevicePicture *picture = draft->on_device;
    BandsJob job = {walk_of(draft), jk_claim_reply(picture, draft->band_count * sizeof(uint32_t))};
    queue_walk(draft, KERNEL_find_planes, &job, sizeof job);
    TRY(jk_await(picture, report));
    const uint32_t *planes = jk_reply(picture, job.by_band);
    for (size_t i = 0; i < draft->band_count; i++) draft->bands[i].planes = (uint8_t)planes[i];
    return JET2K_OK;
}

static jet2k_status rate_blocks(Draft *draft, jet2k_report *report)
{
    DevicePicture *picture = draft->on_device;
    float *weights = jk_round_memory(picture, draft->band_count * sizeof *weights);
    if (!weights) return jk_await(picture, report);
    for (size_t i = 0; i < draft->band_count; i++)
        weights[i] = jk_gain_weight(&draft->codestream, &draft->bands[i]);
    BandsJob job = {walk_of(draft), jk_send(picture, weights, draft->band_count * sizeof *weights)};
    queue_walk(draft, KERNEL_rate_blocks, &job, sizeof job);
    return JET2K_OK;
}

/* A small picture has fewer passes than there are bins, and sends those back instead. */
static uint64_t *sum_by_slope(Draft *draft, Scope scope, Histogram histogram, jet2k_report *report)
{
    DevicePicture *picture = draft->on_device;
    uint32_t passes = 1;
    for (size_t i = 0; i < draft->band_count; i++) passes = MAX(passes, 3u * draft->bands[i].planes);
    const size_t listed = draft->block_count * passes, size = histogram.bins * sizeof(uint64_t);
    HistogramJob job = {walk_of(draft), scope, histogram, listed * sizeof(ListedPass) < size ? passes : 0,
                        .sums = jk_claim_reply(picture, MIN(listed * sizeof(ListedPass), size))};
    queue_walk(draft, KERNEL_sum_by_slope, &job, sizeof job);
    uint64_t *sums = jk_await(picture, report) ? NULL : new_zero_sums(draft, histogram, report);
    if (!sums) return NULL;
    if (!job.listed_passes) return memcpy(sums, jk_reply(picture, job.sums), size);
    const ListedPass *list = jk_reply(picture, job.sums);
    for (const ListedPass *pass = list; pass < list + listed; pass++)
        if (pass->amount) sums[pass->bin] += pass->amount;
    return sums;
}

static void cut_blocks(Draft *draft, Scope scope, Cut cut)
{
    CutJob job = {walk_of(draft), scope, cut};
    queue_walk(draft, KERNEL_cut_blocks, &job, sizeof job);
}

static void fill_layer(Draft *draft, Fill fill)
{
    DevicePicture *picture = draft->on_device;
    const uint32_t layers = draft->codestream.parameters.layers;
    const uint64_t offers = align_up(draft->block_count, OFFERS_AT_ONCE);
    FillJob job = {walk_of(draft), fill, layers,
                   jk_send(picture, draft->layer_slopes, layers * sizeof *draft->layer_slopes),
                   jk_claim_scratch(picture, offers * sizeof(Offer))};
    jk_queue(picture, (Errand){KERNEL_make_offers, TIME_RATE}, &job, sizeof job, offers / WARP_LANES);
    jk_queue(picture, (Errand){KERNEL_take_offers, TIME_RATE}, &job, sizeof job, 1);
}

const RateOps jk_device_rate_ops = {find_planes, rate_blocks, sum_by_slope, cut_blocks, fill_layer};
