/* The RateOps of the CPU. */
#include "rate/walks.h"

#include "base/cancel.h"

static jet2k_status find_planes(Draft *draft, jet2k_report *report)
{
    (void)report;
    for (DraftBand *band = draft->bands; band < draft->bands + draft->band_count; band++) {
        band->planes = 0;
        for (size_t i = 0; i < rect_area(band->cells); i++)
            band->planes = MAX(band->planes, band->blocks[i].planes);
    }
    return JET2K_OK;
}

/* Each block was rated by the thread that coded it, while it was in the cache. */
static jet2k_status rate_blocks(Draft *draft, jet2k_report *report)
{
    (void)draft, (void)report;
    return JET2K_OK;
}

static bool has_block(const Draft *draft, Scope scope, const DraftBlock *block)
{
    const Resolution *resolution = draft->bands[block->band].resolution;
    return is_in_scope(scope, resolution->component, resolution->index);
}

static uint64_t *sum_by_slope(Draft *draft, Scope scope, Histogram histogram, jet2k_report *report)
{
    if (check_cancel(report)) return NULL;
    uint64_t *sums = new_zero_sums(draft, histogram, report);
    if (!sums) return NULL;
    for (const DraftBlock *block = draft->blocks; block < draft->blocks + draft->block_count; block++) {
        if (!has_block(draft, scope, block)) continue;
        const Truncation *cuts = truncations_of(NULL, block);
        for (unsigned p = 0; p < summed_passes(histogram, block); p++)
            sums[bin_of(histogram, cuts[p].slope)] += amount_of_pass(histogram, cuts, p);
    }
    return sums;
}

static void cut_blocks(Draft *draft, Scope scope, Cut cut)
{
    for (DraftBlock *block = draft->blocks; block < draft->blocks + draft->block_count; block++)
        if (has_block(draft, scope, block)) cut_block(NULL, block, cut);
}

static void fill_layer(Draft *draft, Fill fill)
{
    const Layers layers = layers_of(draft);
    for (uint32_t step = 0, bar; (bar = bar_of_step(fill, step)); step++)
        for (DraftBlock *block = draft->blocks; block < draft->blocks + draft->block_count; block++) {
            Offer offer = offer_of(NULL, block, layers, fill);
            if (!is_worth_taking(offer, bar, fill.room)) continue;
            fill.room -= offer.cost;
            take_offer(NULL, block, layers, fill);
        }
}

const RateOps jk_cpu_rate_ops = {find_planes, rate_blocks, sum_by_slope, cut_blocks, fill_layer};
