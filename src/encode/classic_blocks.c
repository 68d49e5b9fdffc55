/* From kept classic blocks to packets. Which passes are worth coding is settled beforehand from counts of the
 * coefficients, so that the bytes depend on no thread's timing. */
#include "base/sort.h"
#include "encode/encoder.h"

#include <math.h>

typedef struct Coding {
    const uint64_t *order; /* the cost above the block's index, falling */
    size_t count, group_size;
    bool measured;
} Coding;

static ClassicJob job_for(const Encoder *encoder, const DraftBlock *block, bool measured)
{
    const DraftBand *band = &encoder->draft.bands[block->band];
    return (ClassicJob){{.width = block->width, .height = block->height},
                        band->orientation,
                        band->resolution->block_style,
                        block->planes,
                        block->passes,
                        encoder->draft.codestream.parameters.components->style->reversible,
                        .measured = measured};
}

static jet2k_status store_result(Encoder *encoder, EncodeWorker *worker, DraftBlock *block,
                                 const ClassicJob *job)
{
    Draft *draft = &encoder->draft;
    block->size = job->coded_passes[block->passes - 1].end;
    uint8_t *to = spool_room(&draft->coded, &worker->coded, block->size, &worker->report);
    if (!to) return failure_of(&worker->report);
    memcpy(to, job->data, block->size);
    block->coded = spool_commit(&worker->coded, block->size);
    if (!jk_needs_truncations(encoder)) return JET2K_OK;
    Truncation *truncations;
    ARENA_NEW(truncations, &worker->truncations, block->passes, &worker->report);
    block->truncations = (uintptr_t)truncations;
    for (unsigned p = 0; p < block->passes; p++)
        if (job->measured)
            truncations[p] = (Truncation){job->coded_passes[p].end, 0, (float)job->coded_passes[p].gain};
        else if (p + 1 == block->passes || classic_pass_ends_segment(job->style, p))
            truncations[p].end = job->coded_passes[p].end;
    if (job->measured)
        rate_block(NULL, block, jk_gain_weight(&draft->codestream, &draft->bands[block->band]));
    return JET2K_OK;
}

static jet2k_status code_group(Encoder *encoder, EncodeWorker *worker, void *argument, size_t index)
{
    const Coding *coding = argument;
    Engine *engine = encoder->engine;
    const uint64_t *order = coding->order + index * coding->group_size;
    int count = (int)MIN(coding->count - index * coding->group_size, coding->group_size);
    enter_stage(&worker->watch, TIME_CLASSIC);
    uint8_t *buffers =
        jk_scratch(&worker->samples, &engine->memory, (size_t)count * BLOCK_BUFFER_SIZE, &worker->report);
    if (!buffers) return failure_of(&worker->report);
    ClassicJob jobs[GROUP_BLOCKS];
    for (int i = 0; i < count; i++) {
        const DraftBlock *block = &encoder->draft.blocks[(uint32_t)order[i]];
        jobs[i] = job_for(encoder, block, coding->measured);
        TRY(jk_load_block(encoder, block, buffers + (size_t)i * BLOCK_BUFFER_SIZE, &jobs[i].in,
                          &worker->report));
    }
    size_t scratch_size = jk_classic_encoder_scratch_size(engine->classic_encoder, jobs, count);
    void *scratch = jk_scratch(&worker->coder, &engine->memory, scratch_size, &worker->report);
    if (!scratch) return failure_of(&worker->report);
    jk_classic_encode(engine->classic_encoder, jobs, count, scratch);
    for (int i = 0; i < count; i++)
        TRY(store_result(encoder, worker, &encoder->draft.blocks[(uint32_t)order[i]], &jobs[i]));
    return JET2K_OK;
}

static bool is_measured(const Encoder *encoder)
{
    return goal_needs_search(&encoder->goal) || encoder->draft.codestream.parameters.layers > 1;
}

bool jk_needs_truncations(const Encoder *encoder)
{
    unsigned style = encoder->draft.codestream.parameters.components->style->block_style;
    return is_measured(encoder) || (style & (STYLE_BYPASS | STYLE_TERMINATE_ALL));
}

jet2k_status jk_code_waiting_blocks(Encoder *encoder, unsigned skipped, jet2k_report *report)
{
    Draft *draft = &encoder->draft;
    size_t waiting = encoder->waiting_count;
    uint64_t *order = jk_scratch(&draft->scratch, draft_memory(draft), 2 * waiting * sizeof *order, report);
    if (!order) return failure_of(report);
    Coding coding = {order, .measured = is_measured(encoder)};
    for (size_t i = 0; i < waiting; i++) {
        DraftBlock *block = &draft->blocks[encoder->waiting.items[i]];
        int passes = 3 * block->planes - 2 - (int)skipped;
        block->passes = block->included_passes = (uint8_t)MAX(passes, 0);
        block->truncations = 0;
        ClassicJob job = job_for(encoder, block, coding.measured);
        if (block->passes)
            order[coding.count++] = (uint64_t)classic_job_cost(&job) << 32 | encoder->waiting.items[i];
    }
    jk_sort_falling(order, order + waiting, coding.count, 32);
    coding.group_size = CLAMP(ceil_div(coding.count, encoder->threads), GROUP_BLOCKS / 4, GROUP_BLOCKS);
    TRY(jk_run_steps(encoder, "classic blocks", ceil_div(coding.count, coding.group_size), code_group,
                     &coding, report));
    if (coding.measured) TRY(jk_rate_blocks(draft, report));
    if (encoder->keeps_all) return JET2K_OK;
    encoder->waiting_count = encoder->waiting_samples = 0;
    jk_spool_clear(&encoder->kept);
    for (unsigned i = 0; i < encoder->threads; i++) encoder->workers[i].kept = (SpoolWriter){0};
    return JET2K_OK;
}

static double coded_bytes(const Draft *draft)
{
    uint64_t bytes = 0;
    for (const DraftBlock *block = draft->blocks; block < draft->blocks + draft->block_count; block++)
        bytes += block->passes ? block->size : 0;
    return (double)bytes;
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
    unsigned skipped = rect_is_empty(encoder->goal.interest) ? jk_passes_beyond(bits, estimate) : 0;
    for (;;) {
        TRY(jk_code_waiting_blocks(encoder, skipped, report));
        double bytes = coded_bytes(&encoder->draft);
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

static jet2k_status try_distortion(Encoder *encoder, double spare, double *error, jet2k_report *report)
{
    TRY(jk_truncate_to_distortion(&encoder->draft, spare, report));
    TRY(jk_form_packets(&encoder->draft, report));
    return jk_measure_error(encoder, error, report);
}

/* Gives up as much of what is coded as the true error allows, starting from a guess. */
static jet2k_status spend_error(Encoder *encoder, double spare, bool *reached, jet2k_report *report)
{
    const double close_enough = 0.965; /* 0.15 dB */
    double allowed = jk_allowed_error(encoder, false), aim = allowed * (1 + close_enough) / 2;
    double safe = 0, too_much = INFINITY, error = INFINITY;
    for (int i = 0; i < 8 && too_much > 0; i++) {
        TRY(try_distortion(encoder, spare, &error, report));
        *(error <= allowed ? &safe : &too_much) = spare;
        if (error <= allowed && error >= close_enough * allowed) break;
        spare += aim - error;
        if (spare <= safe || spare >= too_much) spare = (safe + MIN(too_much, 2 * allowed + safe)) / 2;
    }
    if (error > allowed) TRY(try_distortion(encoder, safe, &error, report));
    *reached = error <= allowed;
    return JET2K_OK;
}

static jet2k_status code_for_psnr(Encoder *encoder, jet2k_report *report)
{
    double allowed = jk_allowed_error(encoder, true), error = 0;
    int plane;
    TRY(choose_last_plane(encoder, allowed, &plane, &error, report));
    for (bool reached = false; !reached; plane--, error /= 4) {
        if (plane < 0) return refuse_psnr(report);
        jk_discard_coding(encoder);
        TRY(jk_code_waiting_blocks(encoder, 3 * (unsigned)plane, report));
        TRY(jk_fit_planes(&encoder->draft, encoder->goal.guard_bits, report));
        TRY(spend_error(encoder, MAX(allowed - error, 0), &reached, report));
    }
    return JET2K_OK;
}

jet2k_status jk_finish_classic_blocks(Encoder *encoder, jet2k_report *report)
{
    const Goal *goal = &encoder->goal;
    if (goal->psnr > 0)
        TRY(code_for_psnr(encoder, report));
    else if (goal->budget.file_size)
        TRY(code_for_size(encoder, (double)goal->budget.file_size, report));
    else
        TRY(jk_code_waiting_blocks(encoder, 0, report));
    TRY(jk_fit_planes(&encoder->draft, goal->guard_bits, report));
    return jk_truncate_to_size(&encoder->draft, &goal->budget, report);
}
