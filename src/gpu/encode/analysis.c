/* Gives a picture's bands and blocks their places on the device, and queues the wavelet that fills them. */
#include "encode/pyramid.h"
#include "gpu/encode/steps.h"

/* ---- Places */

/* The 5/3 adds at most four bits to the samples and one for the RCT. The 9/7 stays under its nominal range.
 */
static int most_planes(const Encoder *encoder, const DraftBand *band)
{
    const Codestream *codestream = &encoder->draft.codestream;
    if (!rect_is_empty(encoder->goal.interest)) return MOST_PLANES_WITH_INTEREST;
    if (codestream->parameters.components->style->reversible)
        return codestream->components[band->resolution->component].bits + 4;
    return MAX(step_of(codestream, band) >> 11, 1) + 1;
}

static uint32_t quantised_size(const Encoder *encoder)
{
    bool reversible = encoder->draft.codestream.parameters.components->style->reversible;
    return !rect_is_empty(encoder->goal.interest) || (reversible && encoder->needs.bits + 4 >= 32) ? 8 : 4;
}

static void place_band(DeviceEncoder *e, const DraftBand *band, DeviceBand *placed)
{
    const Draft *draft = &e->encoder.draft;
    const Resolution *resolution = band->resolution;
    const bool is_ht = uses_ht(&draft->codestream);
    const int planes = most_planes(&e->encoder, band), size = (int)quantised_size(&e->encoder);
    const size_t pitch = align_up((size_t)rect_width(band->rect) * (size_t)size, 32);
    const size_t truncations =
        is_ht || !jk_needs_truncations(&e->encoder) ? 0 : 3 * (size_t)planes * sizeof(Truncation);
    *placed =
        (DeviceBand){jk_claim_work(&e->device, pitch * (size_t)rect_height(band->rect)),
                     (uint32_t)pitch,
                     (uint32_t)(band->blocks - draft->blocks),
                     (uint32_t)rect_width(band->cells),
                     resolution->component,
                     band->orientation,
                     resolution->block_style,
                     resolution->index,
                     (uint8_t)(draft->codestream.parameters.components->style->levels - resolution->index),
                     (uint8_t)planes};
    DraftBlock *block = band->blocks;
    for (int64_t y = band->cells.y0; y < band->cells.y1; y++)
        for (int64_t x = band->cells.x0; x < band->cells.x1; x++, block++) {
            Rect rect = block_rect(band, x, y);
            block->sample_size = (uint8_t)size;
            block->kept = placed->first + (uint64_t)(rect.y0 - band->rect.y0) * pitch +
                          (uint64_t)(rect.x0 - band->rect.x0) * (uint64_t)size;
            block->coded = jk_claim_work(
                &e->device, (is_ht ? jk_ht_room_on_device : jk_classic_room_on_device)(block, placed));
            if (truncations) block->truncations = jk_claim_work(&e->device, truncations);
        }
}

static jet2k_status place_draft(DeviceEncoder *e, jet2k_report *report)
{
    Draft *draft = &e->encoder.draft;
    REQUIRE(!draft->codestream.canvas.x0 && !draft->codestream.canvas.y0, report, JET2K_ERROR_UNSUPPORTED,
            "a device encodes only pictures at the origin 0, 0; use the CPU");
    REQUIRE(draft->codestream.canvas.x1 < 1 << 28 && draft->codestream.canvas.y1 < 1 << 28, report,
            JET2K_ERROR_LIMIT, "a side of the picture is over the limit of 2^28 for a device; use the CPU");
    ARENA_NEW(e->bands, &draft->codestream.arena, draft->band_count, report);
    for (size_t i = 0; i < draft->band_count; i++) place_band(e, &draft->bands[i], &e->bands[i]);
    e->device.draft =
        (DeviceDraft){jk_store(&e->device, draft->blocks, draft->block_count * sizeof(DraftBlock)),
                      jk_store(&e->device, e->bands, draft->band_count * sizeof(DeviceBand)),
                      (uint32_t)draft->block_count, (uint32_t)draft->band_count};
    if (goal_needs_source(&e->encoder.goal))
        e->decoded = jk_claim_work(&e->device, (uint64_t)jk_sample_count(draft) * sizeof(int32_t));
    return jk_prepare_packets_on_device(e, report);
}

/* ---- The wavelet */

/* Jobs are made tile by tile, and queued level by level. */
typedef struct LevelJob {
    Errand errand;
    AnalysisJob job;
    uint64_t warps;
} LevelJob;

typedef struct Analyser {
    DeviceEncoder *e;
    const DeviceSource *sources;
    uint64_t stray;
    ARRAY_OF(LevelJob) jobs;
    jet2k_report *report;
} Analyser;

/* Gives the input of the next level. */
static SourceRows place_level(const Analyser *a, const Pyramid *pyramid, const Tier *tier, int channel,
                              AnalysisJob *job, AnalysedBands *bands)
{
    const Resolution *resolutions =
        pyramid->tile->tile->resolutions[pyramid->first_component + (uint32_t)channel];
    const DraftBand *all = a->e->encoder.draft.bands,
                    *details = bands_of(pyramid->tile, &resolutions[tier->resolution]);
    for (int o = BAND_LL; o <= (pyramid->lifts ? BAND_HH : BAND_LL); o++) {
        const DeviceBand *band =
            &a->e->bands[(o ? details + o - 1 : bands_of(pyramid->tile, resolutions)) - all];
        bands->first[o] = band->first, bands->pitch[o] = band->pitch,
        bands->scale[o] = tier->scales[channel][o];
    }
    if (job->quantises_low) return (SourceRows){0};
    Rect low = deinterleaved(tier->rect, BAND_LL);
    bands->pitch[BAND_LL] =
        (uint32_t)align_up((size_t)rect_width(low) * (size_t)coefficient_size(job->type), 32);
    bands->first[BAND_LL] =
        jk_claim_work(&a->e->device, (uint64_t)bands->pitch[BAND_LL] * (uint64_t)rect_height(low));
    return (SourceRows){(int64_t)bands->first[BAND_LL], bands->pitch[BAND_LL]};
}

static jet2k_status add_level(Analyser *a, const Pyramid *pyramid, int level, int channel, int count,
                              SourceRows *inputs)
{
    const Tier *tier = &pyramid->tiers[level];
    const uint32_t component = pyramid->first_component + (uint32_t)channel;
    const int32_t left = (int32_t)(tier->rect.x0 & 1), top = (int32_t)(tier->rect.y0 & 1);
    const Rect pairs = rect_cells(tier->rect, 1, 1);
    const CoefficientType type = device_type(pyramid->type);
    AnalysisJob job = {
        .warps_across = (uint32_t)ceil_div((uint64_t)rect_width(pairs), warp_column_pairs(type)),
        .warp_row_pairs = warp_row_pairs(level),
        .left = left,
        .top = top,
        .right = left + (int32_t)rect_width(tier->rect) - 1,
        .bottom = top + (int32_t)rect_height(tier->rect) - 1,
        .type = type,
        .bits = a->e->encoder.draft.codestream.components[component].bits,
        .lifts = pyramid->lifts,
        .quantises_low = tier->resolution <= 1,
        .quantised_size = quantised_size(&a->e->encoder),
        .format = jk_source_format(a->e),
        .origin_x = (uint32_t)tier->rect.x0,
        .origin_y = (uint32_t)tier->rect.y0,
        .stray = a->stray,
    };
    for (int c = 0; c < count; c++) {
        job.sources[c] = inputs[c];
        inputs[c] = place_level(a, pyramid, tier, channel + c, &job, &job.bands[c]);
    }
    Errand errand = {level        ? KERNEL_analyse_level
                     : count == 3 ? KERNEL_analyse_colours
                                  : KERNEL_analyse_samples,
                     TIME_ANALYSIS, (uint32_t)level, level ? NULL : a->sources[component].surface};
    ARRAY_RESERVE(a->jobs, 1, pyramid->arena.memory, a->report);
    a->jobs.items[a->jobs.count++] = (LevelJob){
        errand, job, job.warps_across * ceil_div((uint64_t)rect_height(pairs), job.warp_row_pairs)};
    return JET2K_OK;
}

static jet2k_status add_channels(Analyser *a, const Pyramid *pyramid, int channel, int count)
{
    const Rect rect = pyramid->tiers->rect;
    SourceRows inputs[3];
    for (int c = 0; c < count; c++) {
        uint32_t component = pyramid->first_component + (uint32_t)(channel + c);
        const jet2k_channel *samples = &a->e->encoder.draft.codestream.components[component];
        const DeviceSource *source = &a->sources[component];

        inputs[c] = (SourceRows){source->first + rect.y0 * (int64_t)source->pitch +
                                     rect.x0 * (int64_t)a->e->encoder.input.packing.stride,
                                 source->pitch, sample_range(samples->bits, samples->is_signed), component};
    }
    TRY(add_level(a, pyramid, 0, channel, count, inputs));
    for (int level = 1; level < pyramid->tier_count; level++)
        for (int c = 0; c < count; c++) TRY(add_level(a, pyramid, level, channel + c, 1, &inputs[c]));
    return JET2K_OK;
}

/* A launch has one surface, so the planes of a colour transform are brought together if they lie in several.
 */
static const DeviceSource *reach_together(DeviceEncoder *e)
{
    const Input *input = &e->encoder.input;
    DeviceSource *sources = jk_reach_source(e);
    if (!sources || !e->encoder.draft.codestream.parameters.component_transform ||
        (sources[0].surface == sources[1].surface && sources[0].surface == sources[2].surface))
        return sources;
    const Rect rect = input->rasters->rect;
    for (DeviceSource *source = sources; source < sources + 3; source++) {
        uint64_t size = (uint64_t)(rect_height(rect) - 1) * source->pitch +
                        (uint64_t)rect_width(rect) * input->packing.stride;
        source->first = (int64_t)jk_gather(&e->device, source->surface, (uint64_t)source->first, size);
        source->surface = &jk_work_as_surface;
    }
    return sources;
}

static jet2k_status add_tile(Analyser *a, const DraftTile *tile)
{
    for (uint32_t component = 0; component < a->e->encoder.needs.channel_count && !a->report->status;) {
        Pyramid *pyramid;
        if (!jk_make_pyramid(&pyramid, &a->e->encoder, tile, component, 0, a->report)) {
            for (int c = 0, count; c < pyramid->channel_count && pyramid->tier_count && !a->report->status;
                 c += count)
                add_channels(a, pyramid, c, count = !c && pyramid->transform ? 3 : 1);
            component += (uint32_t)pyramid->channel_count;
        }
        if (pyramid) jk_arena_free(&pyramid->arena);
    }
    return a->report->status;
}

static void queue_levels(const Analyser *a)
{
    const uint32_t levels = MAX(a->e->encoder.draft.codestream.parameters.components->style->levels, 1);
    for (uint32_t pass = 0; pass <= levels; pass++)
        for (const LevelJob *job = a->jobs.items; job < a->jobs.items + a->jobs.count; job++)
            if (job->errand.pass + (job->errand.kernel != KERNEL_analyse_colours) == pass)
                jk_queue(&a->e->device, job->errand, &job->job, sizeof job->job, job->warps);
}

/* ---- What the blocks hold */

uint64_t jk_queue_counting(DeviceEncoder *e, bool estimates)
{
    CountJob job = {0, estimates, e->device.draft,
                    estimates ? jk_claim_reply(&e->device, MAX_PLANES * sizeof(WideSum)) : 0};
    jk_queue(&e->device, (Errand){KERNEL_count_planes, TIME_QUANTISE}, &job, sizeof job,
             job.draft.block_count);
    return job.bits;
}

jet2k_status jk_analyse_on_device(DeviceEncoder *e, jet2k_report *report)
{
    Encoder *encoder = &e->encoder;
    const Codestream *codestream = &encoder->draft.codestream;
    TRY(place_draft(e, report));
    Analyser a = {e, reach_together(e), jk_claim_reply(&e->device, sizeof(StraySample)), .report = report};
    for (uint32_t i = 0; a.sources && i < tile_count(codestream) && !report->status; i++)
        add_tile(&a, &encoder->draft.tiles[i]);
    if (!report->status) queue_levels(&a);
    jk_release(codestream->arena.memory, a.jobs.items);
    TRY(report->status);
    bool estimates = !uses_ht(codestream) && encoder->goal.budget.file_size;
    uint64_t bits = jk_queue_counting(e, estimates);
    TRY(jk_await(&e->device, report));

    const StraySample *stray = jk_reply(&e->device, a.stray);
    if (stray->count)
        return jk_refuse_sample(encoder, stray->value, stray->x, stray->y, stray->channel, report);
    for (int p = 0; estimates && p < MAX_PLANES; p++)
        encoder->workers->estimated_bits[p] =
            (uint64_t)value_of_sum((const WideSum *)jk_reply(&e->device, bits) + p);
    return JET2K_OK;
}
