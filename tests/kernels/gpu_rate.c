/* Rate control on invented blocks, which are deeper, larger and more numerous than a test's pictures give. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "rate/curve.h"
#include "support/backends.h"
#include "support/device_draft.h"
#include "support/random.h"

#include <math.h>

/* ---- Hulls ---- */

static void invent_passes(DraftBlock *block, Truncation *cuts, int planes, int length_bits)
{
    block->planes = random_between(0, planes);
    block->passes = block->included_passes = block->planes ? random_between(1, 3 * block->planes - 2) : 0;
    block->truncations = (uintptr_t)cuts;
    for (uint32_t pass = 0, end = 0; pass < block->passes; pass++) {
        end += random_between(0, 1 << random_between(0, length_bits));
        cuts[pass] = (Truncation){end, 0, (float)random_between(-9, 1 << random_between(0, 24))};
    }
}

static void slopes_are_the_tops_of_quotients(void **state)
{
    (void)state;
    for (int i = 0; i < 100000; i++) {
        float distortion = ldexpf((float)random_between(1, 1 << 24), random_between(-84, 90));
        uint32_t bytes = random_between(1, 1 << random_between(0, 16));
        uint32_t exact = bits_of_float(distortion / (float)bytes) >> SLOPE_SHIFT;
        assert_in_range(slope_of(distortion, bytes), exact - 1, exact);
    }
    assert_int_equal(slope_of(0, 0), 0);
    assert_true(slope_of(1, 0) > slope_of(1000, 1));
    assert_int_equal(slope_of(0x1p120f, 0), STEEPEST - 1);
}

/* The hull's slope at a pass: the least, over the starts before it, of the steepest chord past it. */
static uint32_t slope_by_definition(const DraftBlock *block, unsigned pass)
{
    const Truncation *cuts = truncations_of(NULL, block);
    uint32_t least = STEEPEST;
    for (unsigned first = 0; first <= pass; first++) {
        uint32_t most = 0;
        double removed = 0;
        for (unsigned last = first; last < block->passes; last++) {
            removed += cuts[last].distortion;
            uint32_t slope = slope_of((float)removed, cuts[last].end - size_of_passes(NULL, block, first));
            if (last >= pass) most = MAX(most, slope);
        }
        least = MIN(least, most);
    }
    return least;
}

static void passes_get_the_slopes_of_the_convex_hull(void **state)
{
    (void)state;
    for (int i = 0; i < 500; i++) {
        DraftBlock block = {0};
        Truncation cuts[3 * PLANES];
        invent_passes(&block, cuts, i % 50 ? 12 : PLANES, 8);
        for (unsigned p = 0; p < block.passes; p++) cuts[p].end += p + 1; /* a free pass has no true slope */
        rate_block(NULL, &block, ldexpf(1.37f, random_between(-84, -20)));
        for (unsigned p = 0; p < block.passes; p++) {
            assert_true(!p || cuts[p].slope <= cuts[p - 1].slope);
            assert_in_range(cuts[p].slope - slope_by_definition(&block, p) + 1, 0, 2);
        }
    }
}

/* ---- A device against the CPU ---- */

typedef struct {
    uint64_t digest; /* of every curve */
    uint64_t largest_bin, filled[3];
} Findings;

typedef struct {
    DeviceEncoder e;
    Findings findings;
} Run;

static void note_curve(const Curve *curve, Findings *findings)
{
    const CurvePoint *points = curve->points.items;
    for (size_t i = 0; !report.status && i < curve->points.count; i++) {
        findings->digest = (findings->digest * 1000003 + points[i].bin) * 1000003 + points[i].sum;
        findings->largest_bin = MAX(findings->largest_bin, points[i].sum - (i ? points[i - 1].sum : 0));
    }
}

static jet2k_status trace_again(Curve *curve, Findings *findings)
{
    curve->is_traced = false;
    TRY(jk_trace_bytes(curve, &report));
    note_curve(curve, findings);
    return JET2K_OK;
}

static jet2k_status cut_and_fill(Curve *curve, Findings *findings)
{
    Draft *draft = curve->draft;
    uint32_t slope, *slopes = draft->layer_slopes;
    TRY(jk_find_planes(draft, &report));
    for (int octave = -60; octave <= 60; octave += 30) {
        TRY(jk_slope_for_loss(curve, ldexp(1, octave), &slope, &report));
        note_curve(curve, findings);
    }
    TRY(trace_again(curve, findings));
    const double total = jk_bytes_at(curve, 0);
    for (int layer = 0; layer < 3; layer++)
        slopes[layer] = jk_slope_for_bytes(curve, total * (layer + 1) / 4);
    jk_cut_at(curve, slopes[2]);
    for (uint32_t layer = 0; layer < 3; layer++) {
        const double before = jk_bytes_at(curve, layer < 2 ? slopes[layer] : 0);
        draft->rate_ops->fill_layer(draft, (Fill){layer, slopes[layer], (uint32_t)(total / 100) >> layer});
        TRY(trace_again(curve, findings));
        findings->filled[layer] = (uint64_t)(jk_bytes_at(curve, layer < 2 ? slopes[layer] : 0) - before);
    }
    curve->scope = (Scope){1, 2};
    TRY(trace_again(curve, findings));
    jk_cut_at(curve, slopes[0]);
    curve->scope = (Scope){ALL_COMPONENTS};
    TRY(trace_again(curve, findings));
    TRY(jk_truncate_to_distortion(draft, 1e-3, &(uint32_t){0}, &report));
    return trace_again(curve, findings);
}

static void exercise(Run *run)
{
    Curve curve = {&run->e.encoder.draft, {ALL_COMPONENTS}};
    run->findings = (Findings){0};
    cut_and_fill(&curve, &run->findings);
    jk_free_curve(&curve);
}

static void exercise_on_device(void *argument)
{
    Run *run = argument;
    Draft *draft = &run->e.encoder.draft;
    draft->rate_ops = &jk_device_rate_ops;
    store_draft(&run->e);
    if (!jk_rate_blocks(draft, &report)) exercise(run);
}

static Findings assert_same_choices(jet2k_size size, int planes, int length_bits)
{
    static Run run;
    const jet2k_picture picture = {size.width, size.height, 2, 24};
    const jet2k_encode_options options = {JET2K_FORMAT_J2K, .layers = 3, .block = {4, 4}};
    Draft *draft = &run.e.encoder.draft;
    assert_int_equal(
        jk_open_encoder(&run.e.encoder, &context->engine, 1, false, false, &picture, &options, &report), 0);
    for (DraftBlock *block = draft->blocks; block < draft->blocks + draft->block_count; block++)
        invent_passes(block, arena_zeroed(&draft->codestream.arena, 3 * planes, sizeof(Truncation), &report),
                      planes, length_bits);
    run_rounds(&run.e, exercise_on_device);
    const Findings found = run.findings;

    draft->rate_ops = &jk_cpu_rate_ops;
    for (DraftBlock *block = draft->blocks; block < draft->blocks + draft->block_count; block++)
        rate_block(NULL, block, jk_gain_weight(&draft->codestream, &draft->bands[block->band]));
    exercise(&run);
    assert_string_equal(report.message, "");
    assert_memory_equal(&found, &run.findings, sizeof found);
    jk_close_encoder(&run.e.encoder, &(Figures){0});
    return found;
}

static void few_blocks_of_any_depth(void **state)
{
    (void)state;
    for (int i = 0; i < 12; i++)
        assert_same_choices((jet2k_size){random_between(1, 50), random_between(1, 50)},
                            random_between(1, PLANES), random_between(0, 8));
}

static void thousands_of_blocks(void **state)
{
    (void)state;
    const Findings found = assert_same_choices((jet2k_size){200, 130}, 6, 7);
    assert_true(found.largest_bin > UINT32_MAX);
    for (int layer = 0; layer < 3; layer++) assert_in_range(found.filled[layer], 100, 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(slopes_are_the_tops_of_quotients, seed_random),
        cmocka_unit_test_setup(passes_get_the_slopes_of_the_convex_hull, seed_random),
        cmocka_unit_test_setup(few_blocks_of_any_depth, seed_random),
        cmocka_unit_test_setup(thousands_of_blocks, seed_random),
    };
    return run_on_each_backend(tests, COUNT_OF(tests), &driver, open_device, close_device);
}
