/* The ClassicOps of the CPU: the blocks that wait are coded in groups of like cost. */
#include "base/sort.h"
#include "encode/encoder.h"

_Static_assert(COUNT_CODED_SAMPLES + CLASSIC_COUNTERS == FIGURE_COUNT, "each counter has a figure");

typedef struct Coding {
    const uint64_t *order; /* the cost above the block's index, falling */
    size_t count, group_size;
    ClassicCoding how;
} Coding;

static ClassicJob job_for(const Encoder *encoder, const DraftBlock *block, ClassicCoding how)
{
    const DraftBand *band = &encoder->draft.bands[block->band];
    return (ClassicJob){{.width = block->width, .height = block->height},
                        band->orientation,
                        band->resolution->block_style,
                        block->planes,
                        block->passes,
                        how.exact,
                        how.measured};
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
        else if (pass_is_flushed(job->style, block->passes, p))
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
        jobs[i] = job_for(encoder, block, coding->how);
        if (coding->how.counted) jobs[i].counts = worker->watch.figures.of + COUNT_CODED_SAMPLES;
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

static jet2k_status code_blocks(Encoder *encoder, ClassicCoding how, uint64_t *bytes, jet2k_report *report)
{
    Draft *draft = &encoder->draft;
    size_t waiting = encoder->waiting_count;
    uint64_t *order = jk_scratch(&draft->scratch, draft_memory(draft), 2 * waiting * sizeof *order, report);
    if (!order) return failure_of(report);
    Coding coding = {order, .how = how};
    for (size_t i = 0; i < waiting; i++) {
        DraftBlock *block = &draft->blocks[encoder->waiting.items[i]];
        keep_passes(block, how.skipped);
        block->truncations = 0;
        ClassicJob job = job_for(encoder, block, how);
        if (block->passes)
            order[coding.count++] = (uint64_t)classic_job_cost(&job) << 32 | encoder->waiting.items[i];
    }
    jk_sort_falling(order, order + waiting, coding.count, 32);
    coding.group_size = CLAMP(ceil_div(coding.count, encoder->threads), GROUP_BLOCKS / 4, GROUP_BLOCKS);
    TRY(jk_run_steps(encoder, "classic blocks", ceil_div(coding.count, coding.group_size), code_group,
                     &coding, report));
    *bytes = 0;
    for (size_t i = 0; i < coding.count; i++) *bytes += draft->blocks[(uint32_t)order[i]].size;
    if (encoder->keeps_all) return JET2K_OK;
    encoder->waiting_count = encoder->waiting_samples = 0;
    jk_spool_clear(&encoder->kept);
    for (unsigned i = 0; i < encoder->threads; i++) encoder->workers[i].kept = (SpoolWriter){0};
    return JET2K_OK;
}

const ClassicOps jk_cpu_classic_ops = {code_blocks};
