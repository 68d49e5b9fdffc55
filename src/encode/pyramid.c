#include "encode/pyramid.h"

static int channels_together(const Encoder *encoder, uint32_t component)
{
    uint32_t count = encoder->needs.channel_count;
    if (encoder->input.packing.interleaved && count <= MAX_ANALYSED_CHANNELS) return (int)count;
    return component == 0 && encoder->draft.codestream.parameters.component_transform ? 3 : 1;
}

static CoefficientType choose_type(const Codestream *codestream, const Pyramid *pyramid)
{
    int bits = 0;
    for (int c = 0; c < pyramid->channel_count; c++)
        bits = MAX(bits, codestream->components[pyramid->first_component + (uint32_t)c].bits +
                             (pyramid->transform && c < 3));
    return codestream->parameters.components->style->reversible ? jk_reversible_type(bits) : COEFFICIENT_F32;
}

/* `gain` is what the tier's input lacks. The 9/7's bands never reach their nominal range: its filters amplify
 * by less than two over the nominal gain, and samples lie within half their range of zero. */
static void choose_scales(const Codestream *codestream, const Pyramid *pyramid, Tier *tier, double gain)
{
    tier->quantised_size = pyramid->type == COEFFICIENT_F32 ? 2 : coefficient_size(pyramid->type);
    for (int c = 0; c < pyramid->channel_count && pyramid->type == COEFFICIENT_F32; c++) {
        uint32_t component = pyramid->first_component + (uint32_t)c;
        int bits = codestream->components[component].bits;
        const Quantisation *q = codestream->parameters.components[component].quantisation;
        double conversion = jk_conversion_gain(bits, pyramid->transform && c < 3);
        for (Orientation o = tier->resolution > 1 ? BAND_HL : BAND_LL;
             o <= (pyramid->lifts ? BAND_HH : BAND_LL); o++) {
            double step = relative_step(q->steps[o ? band_index(tier->resolution, o) : 0]);
            double own = !pyramid->lifts ? 1
                                         : jk_analysis_gain(rect_width(tier->rect), o & BAND_HL) *
                                               jk_analysis_gain(rect_height(tier->rect), o & BAND_LH);
            tier->scales[c][o] =
                (float)(conversion * gain * own / (step * (double)(1ull << (bits + band_gain_bits(o)))));
            if (step * INT16_MAX < 1) tier->quantised_size = 4;
        }
    }
}

/* It holds what a row of cells reads, and what the finer tier adds in the meantime. */
static jet2k_status make_ring(Pyramid *pyramid, Tier *tier, int64_t rows_per_wave, jet2k_report *report)
{
    const Tier *finer = tier - 1;
    size_t size = (size_t)coefficient_size(pyramid->type), margin = KERNEL_OVERRUN * size;
    int64_t batch = (int64_t)1 << finer->log2_height;
    tier->capacity = ((int64_t)2 << tier->log2_height) + (1 + rows_per_wave) * batch;
    tier->capacity = divide_up(tier->capacity, batch) * batch;
    if (rect_height(finer->pairs) < tier->capacity)
        tier->origin = finer->pairs.y0, tier->capacity = rect_height(finer->pairs) + 1;
    /* A row's right margin is the next one's left. */
    tier->pitch = align_up((size_t)rect_width(finer->pairs) * size + margin, CACHE_LINE) | CACHE_LINE;
    uint64_t rows = (uint64_t)tier->capacity * (uint64_t)pyramid->channel_count;
    uint8_t *ring = arena_take(&pyramid->arena, rows * tier->pitch + 2 * margin + CACHE_LINE, report);
    if (!ring) return failure_of(report);
    tier->ring = ring + margin + (-(uintptr_t)ring & (CACHE_LINE - 1));
    return JET2K_OK;
}

jet2k_status jk_make_pyramid(Pyramid **made, const Encoder *encoder, const DraftTile *tile,
                             uint32_t component, int64_t rows_per_wave, jet2k_report *report)
{
    const Codestream *codestream = &encoder->draft.codestream;
    const CodingStyle *style = codestream->parameters.components->style;
    int tier_count = MAX(style->levels, 1);
    Arena arena = {.memory = codestream->arena.memory};
    Pyramid *pyramid = *made =
        arena_zeroed(&arena, 1, sizeof *pyramid + (size_t)tier_count * sizeof(Tier), report);
    if (!pyramid) return failure_of(report);
    *pyramid = (Pyramid){NULL,
                         arena,
                         tile,
                         component,
                         channels_together(encoder, component),
                         tier_count,
                         .transform = component == 0 && codestream->parameters.component_transform,
                         .lifts = style->levels};
    pyramid->type = choose_type(codestream, pyramid);
    double gain = 1;
    for (int t = 0; t < tier_count; t++) {
        Tier *tier = &pyramid->tiers[t];
        tier->resolution = (uint8_t)(style->levels - t);
        tier->rect = tile->tile->resolutions[component][tier->resolution].rect;
        tier->pairs = pyramid->lifts ? rect_cells(tier->rect, 1, 1) : tier->rect;
        tier->log2_width = MAX(style->block_log2_width, LEAST_CELL_LOG2_WIDTH);
        tier->log2_height = MAX(style->block_log2_height, LEAST_CELL_LOG2_HEIGHT);
        tier->cells = rect_cells(tier->pairs, tier->log2_width, tier->log2_height);
        tier->next_row = tier->done_row = tier->cells.y0;
        if (rect_is_empty(tier->rect)) {
            pyramid->tier_count = t;
            break;
        }
        choose_scales(codestream, pyramid, tier, gain);
        gain *= jk_analysis_gain(rect_width(tier->rect), false) *
                jk_analysis_gain(rect_height(tier->rect), false);
        if (t && rows_per_wave) TRY(make_ring(pyramid, tier, rows_per_wave, report));
    }
    return JET2K_OK;
}
