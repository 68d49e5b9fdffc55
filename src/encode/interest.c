/* A max-shift region of interest: the coefficients that it takes are scaled above all others. */
#include "encode/encoder.h"

static void mark_bands(const DraftTile *tile, uint32_t component, Rect need)
{
    const CodingStyle *style = tile->tile->parameters.components[component].style;
    for (int r = style->levels; r >= 0; r--) {
        const Resolution *resolution = &tile->tile->resolutions[component][r];
        Level level = {.rect = resolution->rect, .index = (uint8_t)r};
        int lag = style->reversible ? 1 : 2;
        need = rect_intersection(need, level.rect);
        for (int b = 0; b < band_count(resolution); b++)
            bands_of(tile, resolution)[b].interest =
                band_needed(&level, need, lag, band_orientation(resolution, b));
        need = band_needed(&level, need, lag, BAND_LL);
    }
}

static jet2k_status count_planes(Encoder *encoder, EncodeWorker *worker, DraftBlock *block,
                                 const BlockSamples *samples)
{
    (void)worker;
    block->planes = (uint8_t)encoder->engine->analysis->count_planes(samples, NULL);
    return JET2K_OK;
}

/* The CPU shifts a block each time that it loads one. */
jet2k_status jk_count_shifted_planes(Encoder *encoder, jet2k_report *report)
{
    return jk_visit_kept_blocks(encoder, "region of interest", count_planes, report);
}

jet2k_status jk_scale_interest(Encoder *encoder, jet2k_report *report)
{
    Draft *draft = &encoder->draft;
    Codestream *codestream = &draft->codestream;
    int deepest = 0;
    TRY(jk_find_planes(draft, report));
    for (size_t i = 0; i < draft->band_count; i++) deepest = MAX(deepest, draft->bands[i].planes);
    /* One plane more than is needed, since some readers compare magnitudes with the half bit included. */
    int shift = deepest + 1, declared = deepest;
    for (const DraftBand *band = draft->bands; band < draft->bands + draft->band_count; band++)
        declared = MAX(declared, (step_of(codestream, band) >> 11) + 2);
    REQUIRE_ARGUMENT(declared + shift <= MOST_PLANES_WITH_INTEREST, report,
                     "the samples are too deep for a region of interest: it would take over %d bit-planes",
                     MOST_PLANES_WITH_INTEREST);
    for (uint32_t c = 0; c < encoder->needs.channel_count; c++) {
        codestream->parameters.components[c].roi_shift = (uint8_t)shift;
        for (uint32_t t = 0; t < tile_count(codestream); t++) {
            const jet2k_channel *channel = &codestream->components[c];
            Rect r = encoder->goal.interest, samples = component_rect(codestream, c, r);
            samples.x0 = r.x0 / channel->step_x, samples.y0 = r.y0 / channel->step_y;
            mark_bands(&draft->tiles[t], c, samples);
        }
    }
    return encoder->sample_ops->shift_interest(encoder, report);
}

void jk_shift_interest(const Draft *draft, const DraftBlock *block, BlockSamples *samples, uint8_t *buffer)
{
    const DraftBand *band = &draft->bands[block->band];
    int64_t index = block - band->blocks, columns = rect_width(band->cells);
    Rect rect = block_rect(band, band->cells.x0 + index % columns, band->cells.y0 + index / columns);
    if (rect_is_empty(rect_intersection(rect, band->interest))) return;
    int shift = draft->codestream.parameters.components[band->resolution->component].roi_shift;
    int size = MAX(block->kept_planes + shift < 32 ? 4 : 8, samples->sample_size);
    /* Backwards, since the samples may be in the buffer already, in a narrower type. */
    for (int64_t i = (int64_t)rect_area(rect); i--;) {
        bool inside = rect_contains(band->interest, rect.x0 + i % block->width, rect.y0 + i / block->width);
        int64_t value = 0;
        memcpy(&value, (const uint8_t *)samples->samples + i * samples->sample_size, samples->sample_size);
        value =
            (int64_t)((uint64_t)value << (64 - 8 * samples->sample_size)) >> (64 - 8 * samples->sample_size);
        value *= inside ? (int64_t)1 << shift : 1;
        memcpy(buffer + i * size, &value, (size_t)size);
    }
    *samples =
        (BlockSamples){buffer, (uint32_t)(block->width * size), block->width, block->height, (uint8_t)size};
}
