/* The RateOps of a device. */
#include "gpu/encode/steps.h"
#include "gpu/kernels/rate_jobs.h"

static jet2k_status find_planes(Draft *draft, jet2k_report *report)
{
    DevicePicture *picture = draft->on_device;
    PlanesJob job = {0, 0, picture->draft, jk_claim_reply(picture, draft->band_count * sizeof(uint32_t))};
    jk_queue(picture, (Errand){KERNEL_find_planes, TIME_RATE}, &job, sizeof job,
             ceil_div(draft->block_count, WARP_LANES));
    TRY(jk_await(picture, report));
    const uint32_t *planes = jk_reply(picture, job.planes);
    for (size_t i = 0; i < draft->band_count; i++) draft->bands[i].planes = (uint8_t)planes[i];
    return JET2K_OK;
}

const RateOps jk_device_rate_ops = {find_planes};
