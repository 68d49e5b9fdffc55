/* What the kept blocks would be at other steps. Sums are taken in the blocks' order, whatever the threads do.
 */
#include "encode/encoder.h"

#include <math.h>

enum {
    BLOCKS_IN_A_STEP = 16,
    SLICE_ROWS = 16,
    MANY_BLOCKS = 256,
    SLICE_OVERHEAD = 3 /* bytes, to start and end */
};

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

static bool vanishes(const DraftBlock *block, float factor)
{
    return (double)factor * (double)((uint64_t)1 << block->kept_planes) <= 1;
}

jet2k_status jk_recode_ht_block(Encoder *encoder, EncodeWorker *worker, DraftBlock *block, float factor,
                                int shift)
{
    Requantisation job = {.factor = ldexpf(factor, -shift)};
    block->shift = (uint8_t)shift;
    block->size = block->planes = block->passes = block->included_passes = 0;
    if (!block->kept_planes || vanishes(block, job.factor)) return JET2K_OK;
    uint8_t *spare;
    TRY(load_input(encoder, worker, block, &job, &spare));
    job.out = spare;
    encoder->engine->analysis->requantise(&job);
    job.in.samples = spare;
    return jk_code_ht_block(encoder, worker, block, &job.in);
}

/* Some rows of a block, and how many times their size they stand for, which may be none. */
typedef struct Slice {
    int first_row, rows;
    double share;
} Slice;

/* When sampling, one slice stands for its block; at the fine levels of a large picture, for the next few too.
 */
static Slice choose_slice(const Draft *draft, const Trial *trial, size_t index)
{
    const DraftBlock *block = &draft->blocks[index];
    int finer = finer_levels(draft, block);
    bool is_empty =
        !block->kept_planes || (trial->kind != TRIAL_ERROR && vanishes(block, trial->factors[block->band]));
    if (is_empty || finer < trial->kept_levels) return (Slice){0};
    if (!trial->sampled || finer > 2) return (Slice){0, block->height, 1};
    uint32_t scattered = (uint32_t)index * 2654435761u >> 16, slices = MAX(block->height / SLICE_ROWS, 1);
    uint32_t every = (uint32_t)CLAMP(draft->block_count / MANY_BLOCKS >> 2 * finer, 0, 4) | 1,
             rows = block->height / slices;
    if (index % every) return (Slice){0};
    return (Slice){(int)(rows * (scattered % slices)), (int)rows, (double)every * block->height / rows};
}

/* The blocks were kept in another order, and are no longer in cache. Inlined, or gcc drops it as having no
 * effect. */
INLINE void prefetch_slice(const Encoder *encoder, const DraftBlock *block, Slice slice)
{
    const uint8_t *bytes = slice.rows ? spool_bytes(&encoder->kept, block->kept) : NULL;
    size_t pitch = (size_t)block->width * block->sample_size, start = (size_t)slice.first_row * pitch;
    for (size_t at = 0; bytes && at < (size_t)slice.rows * pitch; at += CACHE_LINE)
        __builtin_prefetch(bytes + start + at, 0, 2);
}

static jet2k_status try_block(Encoder *encoder, EncodeWorker *worker, const Trial *trial, DraftBlock *block,
                              Slice slice, double *sum)
{
    const Engine *engine = encoder->engine;
    Requantisation job = {.factor = trial->factors[block->band]};
    if (trial->kind == TRIAL_CODING)
        return finer_levels(&encoder->draft, block) < trial->kept_levels
                   ? JET2K_OK
                   : jk_recode_ht_block(encoder, worker, block, job.factor, 0);
    if (!slice.rows) return JET2K_OK;
    uint8_t *spare;
    TRY(load_input(encoder, worker, block, &job, &spare));
    job.in.samples = (const uint8_t *)job.in.samples + (size_t)slice.first_row * job.in.pitch;
    job.in.height = (uint16_t)slice.rows;
    if (trial->kind == TRIAL_ERROR) {
        double error = ldexp((double)engine->analysis->requantisation_error(&job), -ERROR_FRACTION_BITS);
        *sum += slice.share * error * trial->weights[block->band];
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
    *sum += slice.share * (double)(size - MIN(size, slice.rows < block->height ? SLICE_OVERHEAD : 0));
    return JET2K_OK;
}

static jet2k_status try_blocks(Encoder *encoder, EncodeWorker *worker, void *argument, size_t index)
{
    const Trial *trial = argument;
    size_t first = index * BLOCKS_IN_A_STEP, end = MIN(first + BLOCKS_IN_A_STEP, encoder->draft.block_count);
    double sum = 0;
    Slice slices[BLOCKS_IN_A_STEP];
    for (size_t i = first; i < end; i++) slices[i - first] = choose_slice(&encoder->draft, trial, i);
    for (size_t i = first, ahead = first; i < end; i++) {
        for (; ahead < MIN(i + (trial->sampled ? 5 : 2), end); ahead++)
            prefetch_slice(encoder, &encoder->draft.blocks[ahead], slices[ahead - first]);
        TRY(try_block(encoder, worker, trial, &encoder->draft.blocks[i], slices[i - first], &sum));
    }
    trial->sums[index] = sum;
    return JET2K_OK;
}

jet2k_status jk_prepare_trials(Encoder *encoder, Trial *trial, jet2k_report *report)
{
    Draft *draft = &encoder->draft;
    ARENA_NEW(trial->factors, &draft->codestream.arena, draft->band_count, report);
    ARENA_NEW(trial->weights, &draft->codestream.arena, draft->band_count, report);
    ARENA_NEW(trial->sums, &draft->codestream.arena, ceil_div(draft->block_count, BLOCKS_IN_A_STEP), report);
    return JET2K_OK;
}

jet2k_status jk_run_trial(Encoder *encoder, Trial *trial, double *result, jet2k_report *report)
{
    size_t steps = ceil_div(encoder->draft.block_count, BLOCKS_IN_A_STEP);

    if (trial->kind == TRIAL_CODING && !trial->kept_levels) jk_discard_coding(encoder);
    TRY(jk_run_steps(encoder, trial->kind == TRIAL_CODING ? "HT blocks" : "trial", steps, try_blocks, trial,
                     report));
    *result = 0;
    for (size_t i = 0; i < steps; i++) *result += trial->sums[i];
    return JET2K_OK;
}
