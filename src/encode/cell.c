/* Transforms one cell, and hands its blocks on while they are in cache. */
#include "encode/pyramid.h"

#include <stdlib.h>

typedef struct CellRun {
    const Encoder *encoder;
    const Pyramid *pyramid;
    const Tier *tier, *coarser; /* the second is NULL on the last */
    Rect pairs;
    bool writes_ring; /* LL goes straight to the coarser tier */
    Analysis job;
} CellRun;

static uint8_t *ring_row(const Pyramid *pyramid, const Tier *tier, int channel, int64_t y)
{
    return tier->ring +
           (size_t)((y - tier->origin) % tier->capacity * pyramid->channel_count + channel) * tier->pitch;
}

/* The rows of a ring start at the finer tier's first pair, which may be one before the LL band. */
static size_t ring_column(const Pyramid *pyramid, const Tier *tier, int64_t x)
{
    return (size_t)((x - tier[-1].pairs.x0) * coefficient_size(pyramid->type));
}

static void list_rows(const CellRun *run, int channel, const uint8_t **list)
{
    const Pyramid *pyramid = run->pyramid;
    const Tier *tier = run->tier;
    const Input *input = &run->encoder->input;
    const Raster *raster = &input->rasters[pyramid->first_component + (uint32_t)channel];
    bool first = tier == pyramid->tiers;
    const uint8_t *base =
        first ? raster_at(raster, input->packing.stride, tier->rect.x0, raster->rect.y0)
              : ring_row(pyramid, tier, channel, tier->origin) + ring_column(pyramid, tier, tier->rect.x0);
    size_t pitch = first ? raster->pitch : tier->pitch * (size_t)pyramid->channel_count;
    int64_t capacity = first ? input->capacity : tier->capacity;
    Rect rows = rows_read(pyramid, run->pairs);
    int64_t origin = first ? raster->rect.y0 : tier->origin;
    int64_t lap = origin + (MAX(rows.y0, tier->rect.y0) - origin) / capacity * capacity;
    for (int64_t y = rows.y0; y < rows.y1; y++) {
        int64_t index = mirrored_place(y, tier->rect.y0, tier->rect.y1 - 1) - lap;
        *list++ = base + (size_t)(index < 0          ? index + capacity
                                  : index < capacity ? index
                                                     : index - capacity) *
                             pitch;
    }
}

static void describe_job(CellRun *run)
{
    const Pyramid *pyramid = run->pyramid;
    const Tier *tier = run->tier;
    const Input *input = &run->encoder->input;
    Analysis *job = &run->job;
    size_t columns = (size_t)rect_width(run->pairs) + KERNEL_OVERRUN;
    *job = (Analysis){.channel_count = pyramid->channel_count,
                      .type = pyramid->type,
                      .stride = (size_t)coefficient_size(pyramid->type),
                      .first_column = tier->rect.x0,
                      .end_column = tier->rect.x1,
                      .first_pair = run->pairs.x0,
                      .pairs = rect_width(run->pairs),
                      .row_pairs = (int)rect_height(run->pairs),
                      .one_row = rect_height(tier->rect) == 1,
                      .band_pitch = align_up(columns * (size_t)tier->quantised_size, CACHE_LINE) | CACHE_LINE,
                      .low_pitch = align_up(columns * (size_t)coefficient_size(pyramid->type), CACHE_LINE),
                      .quantised_size = tier->quantised_size,
                      .quantises_low = tier->resolution <= 1};
    if (job->quantises_low) job->low_pitch = job->band_pitch;
    /* What the kernel writes beyond a cell that is cut short at its start would land on the next. */
    run->writes_ring =
        run->coarser && (job->pairs % KERNEL_OVERRUN == 0 || run->pairs.x1 == tier->pairs.x1) &&
        (job->row_pairs % 2 == 0 || (run->pairs.y1 == tier->pairs.y1 && run->pairs.y0 % 2 == 0));
    if (run->writes_ring) job->low_pitch = run->coarser->pitch * (size_t)pyramid->channel_count;
    if (tier != pyramid->tiers) return;
    job->sample_size = input->packing.sample_size, job->stride = input->packing.stride;
    job->signed_type = input->signed_type, job->transform = pyramid->transform;
    job->interleaved =
        input->packing.interleaved && (uint32_t)pyramid->channel_count == run->encoder->needs.channel_count;
}

static jet2k_status place_channels(CellRun *run, EncodeWorker *worker)
{
    const Pyramid *pyramid = run->pyramid;
    Analysis *job = &run->job;
    size_t rows = (size_t)job->row_pairs + 1, band_size = rows * job->band_pitch;
    size_t low_size = run->writes_ring ? 0 : rows * job->low_pitch;
    size_t list_size =
        align_up((size_t)rect_height(rows_read(pyramid, run->pairs)) * sizeof(uint8_t *), CACHE_LINE);
    size_t size = (size_t)job->channel_count * (list_size + low_size + 3 * band_size) + SAMPLES_SLACK;
    uint8_t *space = jk_scratch(&worker->cell, &run->encoder->engine->memory, size, &worker->report);
    if (!space) return failure_of(&worker->report);
    for (int c = 0; c < job->channel_count; c++) {
        AnalysedChannel *channel = &job->channels[c];
        const jet2k_channel *component =
            &run->encoder->draft.codestream.components[pyramid->first_component + (uint32_t)c];
        channel->bits = component->bits, channel->is_signed = component->is_signed;
        memcpy(channel->scale, run->tier->scales[c], sizeof channel->scale);
        list_rows(run, c, (const uint8_t **)space);
        channel->rows = (const uint8_t *const *)space;
        channel->bands[BAND_LL] = space += list_size;
        space += low_size;
        for (int o = BAND_HL; o <= BAND_HH; o++, space += band_size) channel->bands[o] = space;
        if (run->writes_ring)
            channel->bands[BAND_LL] = ring_row(pyramid, run->coarser, c, run->pairs.y0) +
                                      ring_column(pyramid, run->coarser, run->pairs.x0);
    }
    return JET2K_OK;
}

static void copy_low_band(const CellRun *run, int channel)
{
    const uint8_t *from = run->job.channels[channel].bands[BAND_LL];
    for (int64_t y = run->pairs.y0; y < run->pairs.y1; y++, from += run->job.low_pitch)
        memcpy(ring_row(run->pyramid, run->coarser, channel, y) +
                   ring_column(run->pyramid, run->coarser, run->pairs.x0),
               from, (size_t)(run->job.pairs * coefficient_size(run->job.type)));
}

/* Few blocks of a deep picture need 64 bits, and the coders' vectors take the others. */
static void narrow_if_possible(BlockSamples *block)
{
    uint8_t *first = (uint8_t *)block->samples, *end = first + (size_t)block->height * block->pitch;
    const int width = block->width;
    uint64_t magnitudes = 0;
    for (const uint8_t *row = first; row < end; row += block->pitch)
        for (int x = 0; x < width; x++) magnitudes |= (uint64_t)llabs(load_integer(row, x, 8));
    if (magnitudes > INT32_MAX) return;
    for (uint8_t *row = first; row < end; row += block->pitch)
        for (size_t x = 0; x < (size_t)width; x++) {
            int64_t wide;
            memcpy(&wide, row + x * sizeof wide, sizeof wide);
            memcpy(row + x * sizeof(int32_t), &(int32_t){(int32_t)wide}, sizeof(int32_t));
        }
    block->sample_size = sizeof(int32_t);
}

static jet2k_status take_band(Encoder *encoder, EncodeWorker *worker, const CellRun *run,
                              const DraftBand *band, int channel)
{
    const Analysis *job = &run->job;
    Raster raster = {job->channels[channel].bands[band->orientation], job->band_pitch, run->pairs};
    Rect cells = rect_cells(rect_intersection(run->pairs, band->rect), band->resolution->block_log2_width,
                            band->resolution->block_log2_height);
    for (int64_t y = cells.y0; y < cells.y1; y++)
        for (int64_t x = cells.x0; x < cells.x1; x++) {
            DraftBlock *block = block_at(band, x, y);
            Rect rect = block_rect(band, x, y);
            BlockSamples samples = {raster_at(&raster, (size_t)job->quantised_size, rect.x0, rect.y0),
                                    (uint32_t)job->band_pitch, block->width, block->height,
                                    (uint8_t)job->quantised_size};
            if (samples.sample_size == sizeof(int64_t)) narrow_if_possible(&samples);
            TRY(jk_take_block(encoder, worker, block, &samples));
        }
    return JET2K_OK;
}

/* The kernel says only that there is one among those that it read. */
static jet2k_status name_stray_sample(const CellRun *run, jet2k_report *report)
{
    const Input *input = &run->encoder->input;
    Rect rows = rect_intersection(rows_read(run->pyramid, run->pairs), run->tier->rect);
    for (int c = 0; c < run->job.channel_count; c++) {
        uint32_t index = run->pyramid->first_component + (uint32_t)c;
        const AnalysedChannel *channel = &run->job.channels[c];
        SampleRange range = sample_range(channel->bits, channel->is_signed);
        for (int64_t y = rows.y0; y < rows.y1; y++)
            for (int64_t x = run->tier->rect.x0; x < run->tier->rect.x1; x++) {
                int64_t value = input_sample(input, input_at(input, index, x, y), input->packing.sample_size);
                if (value - range.offset < range.low || value - range.offset > range.high)
                    return jk_refuse_sample(run->encoder, value, x, y, index, report);
            }
    }
    return FAIL(report, JET2K_ERROR_ARGUMENT, "the samples changed while they were being encoded");
}

jet2k_status jk_run_cell(Encoder *encoder, EncodeWorker *worker, const Cell *cell)
{
    const Pyramid *pyramid = cell->pyramid;
    const Tier *tier = &pyramid->tiers[cell->tier];
    const AnalysisKernels *kernels = encoder->engine->analysis;
    CellRun run = {encoder, pyramid, tier, cell->tier + 1 < pyramid->tier_count ? tier + 1 : NULL,
                   .pairs = cell_pairs(tier, cell->x, cell->y)};
    enter_stage(&worker->watch, TIME_ANALYSIS);
    describe_job(&run);
    TRY(place_channels(&run, worker));
    if (!(pyramid->lifts ? kernels->analyse : kernels->convert)(&run.job))
        return name_stray_sample(&run, &worker->report);
    for (int c = 0; c < pyramid->channel_count && run.coarser && !run.writes_ring; c++)
        copy_low_band(&run, c);
    for (int c = 0; c < pyramid->channel_count; c++) {
        const Resolution *resolutions =
            pyramid->tile->tile->resolutions[pyramid->first_component + (uint32_t)c];
        if (run.job.quantises_low)
            TRY(take_band(encoder, worker, &run, bands_of(pyramid->tile, resolutions), c));
        for (int b = 0; b < 3 && pyramid->lifts; b++)
            TRY(take_band(encoder, worker, &run, &bands_of(pyramid->tile, &resolutions[tier->resolution])[b],
                          c));
    }
    return JET2K_OK;
}
