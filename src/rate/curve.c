#include "rate/curve.h"

#include "block/classic_encoder/classic_encoder.h"
#include "rate/steps.h"

/* No byte removes more than a whole block's energy, and hardly any less than 1/64 of a squared step. */
static Histogram span_slopes(const Draft *draft)
{
    uint32_t least = STEEPEST - 1, most = 0;
    for (const DraftBand *band = draft->bands; band < draft->bands + draft->band_count; band++) {
        if (!band->planes) continue;
        float squared_step = jk_gain_weight(&draft->codestream, band) * (1 << GAIN_FRACTION_BITS);
        uint32_t flattest = slope_of(squared_step, 64),
                 steepest =
                     slope_of(squared_step * 2 * MAX_BLOCK_AREA, 1) + 2u * band->planes * SLOPES_PER_OCTAVE;
        least = MIN(least, flattest), most = MAX(most, steepest);
    }
    return (Histogram){least, CLAMP(most, least, STEEPEST - 1) - least + 1};
}

/* A small picture fills few bins, and a device has thousands of pictures under way. */
static jet2k_status keep_points(Curve *curve, const uint64_t *sums, jet2k_report *report)
{
    enum { BINS_AT_ONCE = 64 };
    uint64_t total = curve->points.count = 0;
    for (uint32_t end = curve->histogram.bins, first; end; end = first) {
        first = end - MIN(end, BINS_AT_ONCE);
        ARRAY_RESERVE(curve->points, BINS_AT_ONCE, draft_memory(curve->draft), report);
        CurvePoint *next = curve->points.items + curve->points.count;
        /* No branch could be predicted. */
        for (uint32_t bin = end; bin-- > first; next += sums[bin] != 0)
            next->bin = bin, next->sum = total += sums[bin];
        curve->points.count = (size_t)(next - curve->points.items);
    }
    curve->included = total;
    return JET2K_OK;
}

static jet2k_status trace(Curve *curve, float scale, float most, jet2k_report *report)
{
    Draft *draft = curve->draft;
    if (!curve->histogram.bins) curve->histogram = span_slopes(draft);
    curve->histogram.scale = scale, curve->histogram.most = most;
    uint64_t *sums = draft->rate_ops->sum_by_slope(draft, curve->scope, curve->histogram, report);
    if (!sums) return failure_of(report);
    jet2k_status status = keep_points(curve, sums, report);
    jk_release(draft_memory(draft), sums);
    return status;
}

void jk_free_curve(Curve *curve) { jk_release(draft_memory(curve->draft), curve->points.items); }

static double sum_from(const Curve *curve, uint32_t bin)
{
    const CurvePoint *last = curve->points.items;
    if (!curve->points.count || last->bin < bin) return 0;
    for (size_t left = curve->points.count; left > 1; left -= left / 2)
        if (last[left / 2].bin >= bin) last += left / 2;
    return (double)MIN(last->sum, curve->included);
}

/* The first whose sum is at most `most`, or one past the empty bin that follows the steepest. */
static uint32_t find_bin(const Curve *curve, double most)
{
    uint32_t low = 0, high = curve->histogram.bins + 1;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (sum_from(curve, middle) <= most)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static uint32_t slope_of_bin(const Curve *curve, uint32_t bin)
{
    return !bin ? 0 : bin < curve->histogram.bins ? curve->histogram.least + bin : STEEPEST;
}

jet2k_status jk_slope_for_loss(Curve *curve, double spare, uint32_t *slope, jet2k_report *report)
{
    spare = CLAMP(spare, 0x1p-90, 0x1p90);
    curve->is_traced = false;
    TRY(trace(curve, (float)(DISTORTION_UNITS / spare), (float)(2 * spare), report));
    *slope = slope_of_bin(curve, find_bin(curve, sum_from(curve, 0) - DISTORTION_UNITS) - 1);
    return JET2K_OK;
}

jet2k_status jk_trace_bytes(Curve *curve, jet2k_report *report)
{
    if (!curve->is_traced) TRY(trace(curve, 0, 0, report));
    curve->is_traced = true;
    return JET2K_OK;
}

double jk_bytes_at(const Curve *curve, uint32_t slope)
{
    return sum_from(curve, bin_of(curve->histogram, slope));
}

uint32_t jk_slope_for_bytes(const Curve *curve, double most)
{
    return slope_of_bin(curve, find_bin(curve, most));
}

void jk_cut_at(Curve *curve, uint32_t slope)
{
    curve->draft->rate_ops->cut_blocks(curve->draft, curve->scope, (Cut){slope});
    curve->included = (uint64_t)jk_bytes_at(curve, slope);
}
