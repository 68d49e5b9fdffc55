/* What the kept blocks would be at other steps, and the HtOps of the CPU. Sums are whole numbers, so their
 * order does not matter. */
#include "base/cancel.h"
#include "encode/encoder.h"

#include <math.h>

enum { BLOCKS_IN_A_STEP = 16 };

/* Makes a kept block the input of `job`. *spare is room for its output. */
static jet2k_status load_input(Encoder *encoder, EncodeWorker *worker, const DraftBlock *block,
                               Requantisation *job, uint8_t **spare)
{
    enter_stage(&worker->watch, TIME_QUANTISE);
    uint8_t *buffer = jk_scratch(&worker->samples, &encoder->engine->memory, 2 * (size_t)BLOCK_BUFFER_SIZE,
                                 &worker->report);
    if (!buffer) return failure_of(&worker->report);
    *spare = buffer + BLOCK_BUFFER_SIZE;
    return jk_load_block(encoder, block, buffer, &job->in, &worker->report);
}

/* Codes one kept block at 2^shift times the step of `factor`. */
static jet2k_status code_at_step(Encoder *encoder, EncodeWorker *worker, DraftBlock *block, float factor,
                                 int shift)
{
    Requantisation job = {.factor = factor * power_of_two(-shift)};
    record_ht_coding(block, 0, 0, shift);
    if (block_vanishes(block, job.factor)) return JET2K_OK;
    uint8_t *spare;
    TRY(load_input(encoder, worker, block, &job, &spare));
    job.out = spare;
    encoder->engine->analysis->requantise(&job);
    job.in.samples = spare;
    return jk_code_ht_block(encoder, worker, block, &job.in);
}

static TrialSlice choose_slice(const Draft *draft, const Trial *trial, size_t index)
{
    const DraftBlock *block = &draft->blocks[index];
    return choose_trial_slice(trial->scope, block, (uint32_t)index, (uint32_t)draft->block_count,
                              (uint32_t)finer_levels(draft, block), trial->factors[block->band]);
}

/* The blocks were kept in another order, and are no longer in cache. Inlined, or gcc drops it as having no
 * effect. */
INLINE void prefetch_slice(const Encoder *encoder, const DraftBlock *block, TrialSlice slice)
{
    const uint8_t *bytes = slice.rows ? spool_bytes(&encoder->kept, block->kept) : NULL;
    size_t pitch = (size_t)block->width * block->sample_size, start = (size_t)slice.first_row * pitch;
    for (size_t at = 0; bytes && at < (size_t)slice.rows * pitch; at += CACHE_LINE)
        __builtin_prefetch(bytes + start + at, 0, 2);
}

static jet2k_status try_block(Encoder *encoder, EncodeWorker *worker, const Trial *trial, DraftBlock *block,
                              TrialSlice slice, uint64_t *sum)
{
    const Engine *engine = encoder->engine;
    Requantisation job = {.factor = trial->factors[block->band]};
    if (trial->scope.kind == TRIAL_CODING)
        return finer_levels(&encoder->draft, block) < (int)trial->scope.kept_levels
                   ? JET2K_OK
                   : code_at_step(encoder, worker, block, job.factor, 0);
    if (!slice.rows) return JET2K_OK;
    uint8_t *spare;
    TRY(load_input(encoder, worker, block, &job, &spare));
    job.in.samples = (const uint8_t *)job.in.samples + (size_t)slice.first_row * job.in.pitch;
    job.in.height = (uint16_t)slice.rows;
    if (trial->scope.kind == TRIAL_ERROR) {
        *sum += represented_error(slice, engine->analysis->requantisation_error(&job));
        return JET2K_OK;
    }
    job.out = spare;
    engine->analysis->requantise(&job);
    job.in.samples = spare;
    enter_stage(&worker->watch, TIME_RATE);
    int planes;
    uint8_t *scratch = jk_scratch(&worker->coder, &encoder->engine->memory,
                                  HT_ENCODER_SCRATCH + HT_ENCODED_ROOM, &worker->report);
    if (!scratch) return failure_of(&worker->report);
    size_t size = jk_ht_encode(engine->ht_encoder, &job.in, scratch + HT_ENCODER_SCRATCH, &planes, scratch);
    *sum += represented_size(slice, block->height, (uint32_t)size);
    return JET2K_OK;
}

static jet2k_status try_some_blocks(Encoder *encoder, EncodeWorker *worker, void *argument, size_t index)
{
    const Trial *trial = argument;
    DraftBlock *blocks = encoder->draft.blocks;
    size_t first = index * BLOCKS_IN_A_STEP, end = MIN(first + BLOCKS_IN_A_STEP, encoder->draft.block_count);
    uint64_t sum = 0;
    TrialSlice slices[BLOCKS_IN_A_STEP];
    for (size_t i = first; i < end; i++) slices[i - first] = choose_slice(&encoder->draft, trial, i);
    for (size_t i = first, ahead = first; i < end; i++) {
        for (; ahead < MIN(i + (trial->scope.sampled ? 5 : 2), end); ahead++)
            prefetch_slice(encoder, &blocks[ahead], slices[ahead - first]);
        TRY(try_block(encoder, worker, trial, &blocks[i], slices[i - first], &sum));
        if (!sum || (i + 1 < end && blocks[i + 1].band == blocks[i].band)) continue;
        __atomic_fetch_add(&trial->sums[blocks[i].band], sum, __ATOMIC_RELAXED);
        sum = 0;
    }
    return JET2K_OK;
}

static jet2k_status try_blocks(Encoder *encoder, Trial *trial, jet2k_report *report)
{
    const Draft *draft = &encoder->draft;
    const TrialScope scope = trial->scope;
    if (scope.kind == TRIAL_RESPONSE) {
        for (const DraftBlock *block = draft->blocks; block < draft->blocks + draft->block_count; block++)
            trial->sums[block->band] += block_response(block);
        return JET2K_OK;
    }
    if (scope.kind == TRIAL_CODING && !scope.kept_levels) jk_discard_coding(encoder);
    return jk_run_steps(encoder, scope.kind == TRIAL_CODING ? "HT blocks" : "trial",
                        ceil_div(draft->block_count, BLOCKS_IN_A_STEP), try_some_blocks, trial, report);
}

static jet2k_status code_kept(Encoder *encoder, jet2k_report *report)
{
    return encoder->keeps_all ? jk_visit_kept_blocks(encoder, "HT blocks", jk_code_ht_block, report)
                              : JET2K_OK;
}

static jet2k_status coarsen(Encoder *encoder, const float *factors, Coarsening *walk, jet2k_report *report)
{
    const Draft *draft = &encoder->draft;
    for (size_t i = 0; i < draft->block_count && walk->excess; i++, walk->visits++) {
        DraftBlock *block = &draft->blocks[visited_block(walk->visits, (uint32_t)draft->block_count)];
        const uint32_t before = block->size;
        if (!may_coarsen(*walk, before)) continue;
        TRY(check_cancel(report));
        if (code_at_step(encoder, encoder->workers, block, factors[block->band], block->shift + 1)) {
            jk_merge_report(report, &encoder->workers->report);
            return failure_of(report);
        }
        count_coarsened(walk, before, block->size);
    }
    return JET2K_OK;
}

const HtOps jk_cpu_ht_ops = {code_kept, try_blocks, coarsen};

jet2k_status jk_prepare_trials(Encoder *encoder, Trial *trial, jet2k_report *report)
{
    Draft *draft = &encoder->draft;
    ARENA_NEW(trial->factors, &draft->codestream.arena, draft->band_count, report);
    ARENA_NEW(trial->weights, &draft->codestream.arena, draft->band_count, report);
    ARENA_NEW(trial->sums, &draft->codestream.arena, draft->band_count, report);
    return JET2K_OK;
}

jet2k_status jk_run_trial(Encoder *encoder, Trial *trial, double *result, jet2k_report *report)
{
    const size_t bands = encoder->draft.band_count;
    memset(trial->sums, 0, bands * sizeof *trial->sums);
    TRY(encoder->ht_ops->try_blocks(encoder, trial, report));
    *result = 0;
    for (size_t i = 0; i < bands; i++)
        *result += (double)trial->sums[i] *
                   (trial->scope.kind == TRIAL_ERROR ? ldexp(trial->weights[i], -ERROR_FRACTION_BITS) : 1);
    return JET2K_OK;
}
