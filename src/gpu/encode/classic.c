/* The ClassicOps of a device. One small round sizes the scratch, and the next codes the blocks. */
#include "gpu/encode/steps.h"
#include "gpu/kernels/classic_encode_jobs.h"

uint32_t jk_classic_room_on_device(const DraftBlock *block, const DeviceBand *band)
{
    return classic_coded_room((uint32_t)block->width * block->height, band->most_planes);
}

static void queue_for_blocks(DevicePicture *picture, Kernel kernel, bool by_lanes, const CodingJob *job)
{
    jk_queue(picture, (Errand){kernel, TIME_CLASSIC, .by_lanes = by_lanes}, job, sizeof *job,
             job->draft.block_count);
}

jet2k_status jk_code_classic_on_device(DevicePicture *picture, ClassicCoding coding, uint64_t *bytes,
                                       jet2k_report *report)
{
    CodingJob job = {.skipped = (uint8_t)MIN(coding.skipped, UINT8_MAX),
                     .exact = coding.exact,
                     .measured = coding.measured,
                     .counted = coding.counted,
                     .draft = picture->draft,
                     .reply = jk_claim_reply(picture, sizeof(WideSum))};
    queue_for_blocks(picture, KERNEL_size_classic, true, &job);
    TRY(jk_await(picture, report));

    job.rooms = jk_claim_scratch(picture, (uint64_t)value_of_sum(jk_reply(picture, job.reply)) * ROOM_UNIT);
    job.records = jk_claim_scratch(picture, job.draft.block_count * sizeof(TokenRecord));
    job.reply = jk_claim_reply(picture, sizeof(CodingReply));
    queue_for_blocks(picture, KERNEL_model_classic, false, &job);
    queue_for_blocks(picture, KERNEL_order_classic, true, &job);
    queue_for_blocks(picture, KERNEL_code_classic, true, &job);
    queue_for_blocks(picture, KERNEL_stuff_classic, false, &job);
    TRY(jk_await(picture, report));

    const CodingReply *reply = jk_reply(picture, job.reply);
    REQUIRE(!reply->overflows, report, JET2K_ERROR_LIMIT,
            "a code-block takes far more bytes than noise would, and outgrows its room on the device; use "
            "the CPU");
    *bytes = (uint64_t)value_of_sum(&reply->bytes);
    for (int i = 0; coding.counted && i < CLASSIC_COUNTERS; i++)
        picture->watch->figures.of[COUNT_CODED_SAMPLES + i] += (uint64_t)value_of_sum(&reply->counts[i]);
    return JET2K_OK;
}

static jet2k_status code_blocks(Encoder *encoder, ClassicCoding coding, uint64_t *bytes, jet2k_report *report)
{
    return jk_code_classic_on_device(encoder->draft.on_device, coding, bytes, report);
}

const ClassicOps jk_device_classic_ops = {code_blocks};
