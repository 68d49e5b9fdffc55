/* From kept classic blocks to packets. Which passes are worth coding is settled beforehand from counts of the
 * coefficients, so that the bytes depend on no thread's timing. The rest is rate-distortion optimal
 * truncation: filled up pass by pass for a size, and checked by decoding for a PSNR. */
#include "encode/encoder.h"

#include <math.h>

static bool is_measured(const Encoder *encoder)
{
    return goal_needs_search(&encoder->goal) || encoder->draft.codestream.parameters.layers > 1;
}

bool jk_needs_truncations(const Encoder *encoder)
{
    unsigned style = encoder->draft.codestream.parameters.components->style->block_style;
    return is_measured(encoder) || (style & (STYLE_BYPASS | STYLE_TERMINATE_ALL));
}

/* The 5/3's bands have no common step, so no plane is of little worth in all of them. */
static bool is_reversible(const Encoder *encoder)
{
    return encoder->draft.codestream.parameters.components->style->reversible;
}

static jet2k_status code_and_sum(Encoder *encoder, unsigned skipped, uint64_t *bytes, jet2k_report *report)
{
    ClassicCoding how = {skipped, is_reversible(encoder), is_measured(encoder),
                         encoder->engine->counts_classic};
    TRY(encoder->classic_ops->code_blocks(encoder, how, bytes, report));
    return how.measured ? jk_rate_blocks(&encoder->draft, report) : JET2K_OK;
}

jet2k_status jk_code_waiting_blocks(Encoder *encoder, unsigned skipped, jet2k_report *report)
{
    return code_and_sum(encoder, skipped, &(uint64_t){0}, report);
}

/* The best cut falls up to half a plane either side of the average one, so somewhat more is coded than will
 * stay. If the estimate was too high for that, it is corrected and all is coded again. */
static jet2k_status code_for_size(Encoder *encoder, double cap, jet2k_report *report)
{
    const double wanted = 1.5, enough = 1.15;
    uint64_t bits[MAX_PLANES] = {0};
    for (unsigned i = 0; i < encoder->threads; i++)
        for (int p = 0; p < MAX_PLANES; p++) bits[p] += encoder->workers[i].estimated_bits[p];
    double estimate = wanted * cap;
    bool may_skip = rect_is_empty(encoder->goal.interest) && !is_reversible(encoder);
    unsigned skipped = may_skip ? jk_passes_beyond(bits, estimate) : 0;
    for (;;) {
        uint64_t coded;
        TRY(code_and_sum(encoder, skipped, &coded, report));
        double bytes = (double)coded;
        if (!skipped || bytes >= enough * cap) return JET2K_OK;
        estimate *= wanted * cap / MAX(bytes, cap / 8);
        unsigned fewer = jk_passes_beyond(bits, estimate);
        skipped = MIN(fewer, skipped - 1);
        jk_discard_coding(encoder);
    }
}

/* The coarsest plane whose error is well under what is allowed, and that error. */
static jet2k_status choose_last_plane(Encoder *encoder, double allowed, int *last_plane, double *error,
                                      jet2k_report *report)
{
    Draft *draft = &encoder->draft;
    Trial trial = {.scope.kind = TRIAL_ERROR};
    TRY(jk_prepare_trials(encoder, &trial, report));
    double at_plane_0 = encoder->kept_qstep * encoder->kept_qstep * jk_sample_count(draft) / 12;
    int plane = 1;
    while (ldexp(at_plane_0, 2 * (plane - 1)) < allowed) plane++;
    for (; plane > 0; plane--) {
        for (size_t i = 0; i < draft->band_count; i++) {
            trial.factors[i] = ldexpf(1, -plane);
            trial.weights[i] = ldexp(jk_step_weight(&draft->codestream, &draft->bands[i]), 2 * plane);
        }
        TRY(jk_run_trial(encoder, &trial, error, report));
        if (*error <= 0.6 * allowed) break;
    }
    if (!plane) *error /= 4; /* the kept step cannot be measured against itself */
    *last_plane = plane;
    return JET2K_OK;
}

static jet2k_status try_distortion(Encoder *encoder, double spare, uint32_t *slope, double *error,
                                   jet2k_report *report)
{
    TRY(jk_truncate_to_distortion(&encoder->draft, spare, slope, report));
    TRY(jk_form_packets(&encoder->draft, report));
    return jk_measure_error(encoder, error, report);
}

/* Gives up as much of what is coded as the true error allows, starting from a guess. */
static jet2k_status spend_error(Encoder *encoder, double psnr, double spare, uint32_t *slope, bool *reached,
                                jet2k_report *report)
{
    const double close_enough = 0.965; /* 0.15 dB */
    double allowed = jk_allowed_error(encoder, psnr, false), aim = allowed * (1 + close_enough) / 2;
    double safe = 0, too_much = INFINITY, error = INFINITY;
    for (int i = 0; i < 8 && too_much > 0; i++) {
        TRY(try_distortion(encoder, spare, slope, &error, report));
        *(error <= allowed ? &safe : &too_much) = spare;
        if (error <= allowed && error >= close_enough * allowed) break;
        spare += aim - error;
        if (spare <= safe || spare >= too_much) spare = (safe + MIN(too_much, 2 * allowed + safe)) / 2;
    }
    if (error > allowed) TRY(try_distortion(encoder, safe, slope, &error, report));
    *reached = error <= allowed;
    return JET2K_OK;
}

static jet2k_status code_for_psnr(Encoder *encoder, uint32_t *slope, jet2k_report *report)
{
    double allowed = jk_allowed_error(encoder, encoder->goal.psnr, true), error = 0;
    int plane = 0;
    if (!is_reversible(encoder)) TRY(choose_last_plane(encoder, allowed, &plane, &error, report));
    for (bool reached = false; !reached; plane--, error /= 4) {
        if (plane < 0) return refuse_psnr(report);
        jk_discard_coding(encoder);
        TRY(jk_code_waiting_blocks(encoder, 3 * (unsigned)plane, report));
        TRY(jk_fit_planes(&encoder->draft, encoder->goal.guard, report));
        TRY(spend_error(encoder, encoder->goal.psnr, MAX(allowed - error, 0), slope, &reached, report));
    }
    return JET2K_OK;
}

/* Each layer's cut is found as if it were the file's, and then the file's own is restored. */
static jet2k_status meet_layer_psnrs(Encoder *encoder, uint32_t last_slope, jet2k_report *report)
{
    Draft *draft = &encoder->draft;
    const uint32_t last = draft->codestream.parameters.layers - 1;
    uint32_t *slopes;
    ARENA_NEW(slopes, &draft->codestream.arena, last + 1, report);
    slopes[last] = last_slope;
    for (uint32_t layer = last; layer--;) {
        const double psnr = encoder->goal.layer_psnrs[layer];
        bool reached;
        TRY(spend_error(encoder, psnr, jk_allowed_error(encoder, psnr, true), &slopes[layer], &reached,
                        report));
        if (!reached) return refuse_psnr(report);
        slopes[layer] = MAX(slopes[layer], slopes[layer + 1]);
    }
    memcpy(draft->layer_slopes, slopes, last * sizeof *slopes);
    jk_truncate_to_slope(draft, last_slope);
    return JET2K_OK;
}

jet2k_status jk_finish_classic_blocks(Encoder *encoder, jet2k_report *report)
{
    const Goal *goal = &encoder->goal;
    uint32_t slope = 0;
    if (goal->psnr > 0)
        TRY(code_for_psnr(encoder, &slope, report));
    else if (goal->budget.file_size)
        TRY(code_for_size(encoder, (double)MAX(goal->budget.file_size, goal->budget.least_data), report));
    else
        TRY(jk_code_waiting_blocks(encoder, 0, report));
    TRY(jk_fit_planes(&encoder->draft, goal->guard, report));
    if (goal->layer_psnrs) TRY(meet_layer_psnrs(encoder, slope, report));
    return jk_truncate_to_size(&encoder->draft, &goal->budget, report);
}
