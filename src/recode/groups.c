/* Takes one group of a wave from the source to the draft. */
#include "block/recoder/recoder.h"
#include "plan/jobs.h"
#include "recode/blocks.h"

typedef struct Lane {
    const CodedBlock *block;
    const BlockJob *job;
    const Destination *to;
} Lane;

typedef struct GroupRun {
    Recoders coders;
    Memory *memory;
    RecodingWorker *worker;
    bool is_classic; /* the source */
} GroupRun;

static void keep(const GroupRun *run, const Lane *lane, FinishedBlock block)
{
    jet2k_report report;
    clear_report(&report);
    if (jk_keep_block(lane->to, run->worker->slot, block, &report))
        jk_tell_request(lane->job->request, &report);
}

/* Among the source's passes. */
static int ht_cleanup_pass(const Lane *lane) { return 3 * (lane->block->planes - 1 - lane->to->zero_planes); }

static void copy_block(const GroupRun *run, const Lane *lane)
{
    uint32_t ends[UINT8_MAX + 1] = {0}, end = lane->block->size;
    const Contribution *c = lane->to->newest;
    const int first_pass = run->is_classic || lane->to->layered ? 0 : ht_cleanup_pass(lane);
    const int end_pass = run->is_classic ? lane->block->passes : (int)last_pass(c) + 1;
    for (unsigned i = 0; c && i < lane->job->range_count; i++, end -= c->length, c = c->older)
        for (int pass = c->first_pass; pass <= (int)last_pass(c); pass++) ends[pass] = end;
    ends[end_pass - 1] =
        lane->block->size; /* as for decoding, even if the header gave them to later passes */
    keep(run, lane, (FinishedBlock){lane->block->data, ends + first_pass, first_pass, end_pass - first_pass});
}

static bool run_coders(const GroupRun *run, const RecodingJob *job, Scratch *scratch, RecodedBlock *out,
                       jet2k_report *report)
{
    void *space = jk_scratch(scratch, run->memory, jk_recoder_scratch_size(&run->coders, job), report);
    if (space) jk_recode_blocks(&run->coders, job, out, space);
    return space;
}

/* `end_pass` is where the source's passes end. */
static void keep_recoded(const GroupRun *run, const Lane *lane, const RecodedBlock *out, int end_pass)
{
    jet2k_report report;
    clear_report(&report);
    if (out->damaged) jk_report_damaged_block(lane->job->request);
    if (out->too_deep && check_depth(MAX_PLANES + 1, &report)) jk_tell_request(lane->job->request, &report);
    keep(run, lane,
         (FinishedBlock){out->data, out->ends, end_pass - out->dropped_passes - out->passes, out->passes});
}

static RecodingJob job_for(const Destination *to, const CodedBlock *blocks, int count)
{
    return (RecodingJob){blocks, count, to->style & STYLE_HT, to->style, to->layered};
}

/* Only decoding tells which passes of a block that is cut short are whole. And among mixed blocks, where no
 * style may cut segments, a header that says so is not kept. */
static bool needs_mending(const Lane *lane)
{
    return lane->block->doubtful_passes ||
           (lane->block->style ^ lane->to->style) & (STYLE_BYPASS | STYLE_TERMINATE_ALL);
}

/* From classic to classic, by way of HT. */
static void mend_block(const GroupRun *run, const Lane *lane, jet2k_report *report)
{
    const uint8_t ht_style = STYLE_HT | (lane->block->style & STYLE_CAUSAL);
    RecodedBlock halfway, out;
    if (!run_coders(run, &(RecodingJob){lane->block, 1, true, .style = ht_style}, &run->worker->coders[0],
                    &halfway, report))
        return;
    if (halfway.damaged) jk_report_damaged_block(lane->job->request);
    if (!halfway.passes) return;
    const int cleanup = lane->block->passes - halfway.dropped_passes - halfway.passes;
    const uint32_t size = halfway.ends[halfway.passes - 1],
                   lengths[2] = {halfway.ends[0], size - halfway.ends[0]};
    const CodedBlock ht = {halfway.data,
                           lengths,
                           size,
                           lane->block->width,
                           lane->block->height,
                           .segment_count = lengths[1] ? 2 : 1,
                           .planes = (uint8_t)(cleanup / 3 + 1),
                           .passes = lengths[1] ? halfway.passes : 1,
                           .style = ht_style,
                           .orientation = lane->block->orientation};
    const RecodingJob back = job_for(lane->to, &ht, 1);
    if (run_coders(run, &back, &run->worker->coders[1], &out, report))
        keep_recoded(run, lane, &out, cleanup + ht.passes);
}

/* Takes those of the `waiting` lanes that can go with the first, and returns the others. */
static uint64_t recode_alike(const GroupRun *run, const Lane *lanes, uint64_t waiting, jet2k_report *report)
{
    const Destination *first = lanes[__builtin_ctzll(waiting)].to;
    const Lane *taken[GROUP_BLOCKS];
    CodedBlock blocks[GROUP_BLOCKS];
    RecodedBlock out[GROUP_BLOCKS];
    int count = 0;
    for (uint64_t left = waiting; left; left &= left - 1) {
        const Lane *lane = &lanes[__builtin_ctzll(left)];
        if (lane->to->style != first->style || (!run->is_classic && lane->to->layered != first->layered))
            continue;
        waiting &= ~(left & -left);
        taken[count] = lane, blocks[count++] = *lane->block;
    }
    const RecodingJob job = job_for(first, blocks, count);
    if (!run_coders(run, &job, &run->worker->coders[0], out, report)) return 0;
    for (int i = 0; i < count; i++)
        keep_recoded(run, taken[i], &out[i],
                     blocks[i].passes + (run->is_classic ? 0 : ht_cleanup_pass(taken[i])));
    run->worker->watch.figures.of[run->is_classic ? COUNT_CLASSIC_BLOCKS : COUNT_HT_BLOCKS] +=
        (uint64_t)count;
    return waiting;
}

static void run_lanes(const GroupRun *run, const Lane *lanes, int count, jet2k_report *report)
{
    uint64_t waiting = 0;
    for (int i = 0; i < count; i++) {
        const Lane *lane = &lanes[i];
        if (lane->job->request->failed) continue;
        run->worker->watch.figures.of[COUNT_PAYLOAD_BYTES] += lane->block->size;
        if (run->is_classic == lane->to->recoding->to_ht)
            waiting |= (uint64_t)1 << i;
        else if (run->is_classic && needs_mending(lane))
            mend_block(run, lane, report);
        else
            copy_block(run, lane);
    }
    while (waiting) waiting = recode_alike(run, lanes, waiting, report);
}

void jk_recode_group(Engine *engine, RecodingWorker *worker, const Wave *wave, const Group *group)
{
    const Plan *plan = &wave->plan;
    const GroupRun run = {{engine->ht, engine->classic, engine->ht_encoder, engine->classic_encoder},
                          &engine->memory,
                          worker,
                          group->is_classic};
    CodedBlock blocks[GROUP_BLOCKS];
    Lane lanes[GROUP_BLOCKS];
    const int count = group->count;
    for (int i = 0; i < count; i++) {
        const uint32_t index = plan->order[group->first + (uint32_t)i];
        lanes[i] = (Lane){&blocks[i], &plan->jobs.items[index], &wave->destinations.items[index]};
    }
    jet2k_report report;
    clear_report(&report);
    enter_stage(&worker->watch, TIME_READ);
    if (!jk_fetch_group(&worker->fetcher, plan, group, blocks, &report)) {
        enter_stage(&worker->watch, TIME_RECODE);
        run_lanes(&run, lanes, count, &report);
    }
    worker->watch.figures.of[COUNT_DISPATCHES]++;
    for (int i = 0; report.status && i < count; i++) jk_tell_request(lanes[i].job->request, &report);
}
