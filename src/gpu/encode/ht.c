/* The HtOps of a device. */
#include "block/ht_encoder/codes.h"
#include "gpu/encode/steps.h"
#include "gpu/kernels/ht_encode_jobs.h"

/* No exponent is above the planes plus one, so no sample takes more bits of MagSgn. A stuffed byte follows a
 * whole one, so two bytes hold at least 15 bits; each stream may end in two more, and Scup adds two. */
uint32_t jk_ht_room_on_device(const DraftBlock *block, const DeviceBand *band)
{
    enum { ENDS = 3 * 2 + 2 };
    uint32_t quads = (block->width + 1U) / 2 * ((block->height + 1U) / 2);
    uint32_t bits = (uint32_t)block->width * block->height * (band->most_planes + 1U) +
                    quads * (MOST_QUAD_VLC_BITS + MOST_QUAD_MEL_BITS);
    return bits * 2 / 15 + ENDS;
}

static void queue_job(const Draft *draft, Kernel kernel, Figure time, const HtJob *job, uint64_t warps)
{
    jk_queue(draft->on_device, (Errand){kernel, time}, job, sizeof *job, warps);
    jk_queue_barrier(draft->on_device);
}

static jet2k_status code_kept(Encoder *encoder, jet2k_report *report)
{
    (void)report;
    const Draft *draft = &encoder->draft;
    bool deep = draft->block_count && draft->blocks->sample_size == 8;
    queue_job(draft, deep ? KERNEL_ht_encode_deep : KERNEL_ht_encode, TIME_HT_ENCODE,
              &(HtJob){.task = HT_AS_KEPT, .draft = draft->on_device->draft}, draft->block_count);
    return JET2K_OK;
}

static HtJob job_at_factors(const Draft *draft, HtTask task, const float *factors)
{
    return (HtJob){0, task, draft->on_device->draft,
                   jk_send(draft->on_device, factors, draft->band_count * sizeof *factors)};
}

/* Coding needs no answer, and shares the round of whatever asks for one next. */
static jet2k_status try_blocks(Encoder *encoder, Trial *trial, jet2k_report *report)
{
    const Draft *draft = &encoder->draft;
    const TrialKind kind = trial->scope.kind;
    HtJob job = job_at_factors(draft, HT_TRIAL, trial->factors);
    job.scope = trial->scope;
    if (kind == TRIAL_CODING) {
        queue_job(draft, KERNEL_ht_encode, TIME_HT_ENCODE, &job, draft->block_count);
        return JET2K_OK;
    }
    job.reply = jk_claim_reply(draft->on_device, draft->band_count * sizeof(WideSum));
    if (kind == TRIAL_RESPONSE)
        queue_job(draft, KERNEL_ht_responses, TIME_RATE, &job, ceil_div(draft->block_count, WARP_LANES));
    else
        queue_job(draft, kind == TRIAL_SIZE ? KERNEL_ht_encode : KERNEL_ht_errors, TIME_RATE, &job,
                  draft->block_count);
    TRY(jk_await(draft->on_device, report));
    const WideSum *sums = jk_reply(draft->on_device, job.reply);
    for (size_t i = 0; i < draft->band_count; i++) trial->sums[i] = (uint64_t)value_of_sum(&sums[i]);
    return JET2K_OK;
}

/* Most walks end within a few hundred blocks, so only the rest wait for a second round. */
static jet2k_status coarsen(Encoder *encoder, const float *factors, Coarsening *walk, jet2k_report *report)
{
    enum { FIRST_VISITS = 512 };
    const Draft *draft = &encoder->draft;
    for (size_t left = draft->block_count, most = MAX(left / 16, FIRST_VISITS); left && walk->excess;
         most = left) {
        HtJob job = job_at_factors(draft, HT_CANDIDATES, factors);
        job.visit_count = (uint32_t)MIN(left, most);
        job.walk = *walk;
        job.reply = jk_claim_reply(draft->on_device, sizeof *walk);
        job.candidates = jk_claim_scratch(draft->on_device, job.visit_count * sizeof(uint32_t));
        queue_job(draft, KERNEL_ht_encode, TIME_RATE, &job, job.visit_count);
        queue_job(draft, KERNEL_ht_choose, TIME_RATE, &job, 1);
        job.task = HT_CHOSEN;
        queue_job(draft, KERNEL_ht_encode, TIME_HT_ENCODE, &job, job.visit_count);
        TRY(jk_await(draft->on_device, report));
        *walk = *(const Coarsening *)jk_reply(draft->on_device, job.reply);
        left -= job.visit_count;
    }
    return JET2K_OK;
}

const HtOps jk_device_ht_ops = {code_kept, try_blocks, coarsen};
