/* Decodes one group of blocks, as far as can be done ahead of the wavelet. */
#include "base/cancel.h"
#include "cpu/run.h"

static const BlockJob *job_in(const Run *run, const Group *group, int lane)
{
    return &run->plan.jobs.items[run->plan.order[group->first + (uint32_t)lane]];
}

/* Gives each block that needs one a buffer from `space` on, if that is not NULL. Returns their size. */
static size_t lay_out_buffers(const Run *run, const Group *group, const CodedBlock *blocks, uint8_t *space,
                              DecodedBlock *out)
{
    size_t size = 0;
    for (int lane = 0; lane < group->count; lane++) {
        const CodedBlock *block = &blocks[lane];
        DecodedBlock buffer = {0};
        if (job_in(run, group, lane)->route != ROUTE_HT_CURSORS) {
            int sample_size = decoded_sample_size(group->is_classic ? classic_coded_planes(block)
                                                                    : ht_decoded_planes(block));
            buffer.sample_size = (uint8_t)sample_size;
            buffer.pitch =
                group->is_classic ? jk_classic_pitch(block, sample_size) : jk_ht_pitch(block, sample_size);
            buffer.samples = space ? space + size : NULL;
            size += align_up((size_t)buffer.pitch * block->height + DECODED_BLOCK_SLACK, CACHE_LINE);
        }
        if (space) out[lane] = buffer;
    }
    return size;
}

static jet2k_status decode(Worker *worker, const Run *run, const Group *group, GroupResult **out,
                           jet2k_report *report)
{
    Engine *engine = worker->engine;
    CodedBlock blocks[GROUP_BLOCKS];
    int count = group->count;
    TRY(check_cancel(report));
    TRY(jk_fetch_group(&worker->fetcher, &run->plan, group, blocks, report));
    enter_stage(&worker->watch, group->is_classic ? TIME_CLASSIC : TIME_HT_CLEANUP);

    size_t header = align_up(sizeof(GroupResult), CACHE_LINE);
    size_t buffers = lay_out_buffers(run, group, blocks, NULL, NULL);
    size_t prepared = group->is_classic ? 0 : jk_ht_storage_size(blocks, count);
    size_t refinement = group->is_classic ? 0 : jk_ht_refinement_size(blocks, count);
    size_t scratch_size = group->is_classic ? jk_classic_scratch_size(engine->classic, blocks, count)
                                            : jk_ht_scratch_size(blocks, count);
    void *scratch = jk_scratch(&worker->decoder, &engine->memory, scratch_size, report);
    uint8_t *storage =
        scratch ? jk_allocate(&engine->memory, header + buffers + prepared + refinement, report) : NULL;
    if (!storage) return failure_of(report);
    GroupResult *result = *out = (GroupResult *)storage;
    lay_out_buffers(run, group, blocks, storage + header, result->decoded);

    if (group->is_classic) {
        jk_classic_decode(engine->classic, blocks, count, result->decoded, scratch);
    } else {
        jk_ht_prepare(engine->ht, blocks, count, result->prepared, storage + header + buffers, scratch);
        enter_stage(&worker->watch, TIME_HT_REFINE);
        jk_ht_refine(engine->ht, blocks, count, result->prepared, storage + header + buffers + prepared,
                     scratch);
        if (buffers) jk_ht_decode(engine->ht, result->prepared, count, result->decoded, scratch);
    }
    uint64_t *figures = worker->watch.figures.of;
    figures[COUNT_DISPATCHES]++;
    figures[group->is_classic ? COUNT_CLASSIC_BLOCKS : COUNT_HT_BLOCKS] += (uint64_t)count;
    for (int lane = 0; lane < count; lane++) {
        figures[COUNT_PAYLOAD_BYTES] += blocks[lane].size;
        if (result->decoded[lane].damaged || (!group->is_classic && result->prepared[lane].damaged))
            jk_report_damaged_block(job_in(run, group, lane)->request);
    }
    return JET2K_OK;
}

GroupResult *jk_decode_group(Worker *worker, const Run *run, const Group *group)
{
    uint64_t span = begin_span(&worker->engine->trace);
    Figure stage = enter_stage(&worker->watch, TIME_READ);
    GroupResult *result = NULL;
    jet2k_report report;
    clear_report(&report);
    if (decode(worker, run, group, &result, &report))
        for (int lane = 0; lane < group->count; lane++)
            jk_tell_request(job_in(run, group, lane)->request, &report);
    enter_stage(&worker->watch, stage);
    end_span(&worker->engine->trace, group->is_classic ? "classic blocks" : "HT blocks", span);
    return result;
}
