/* Sessions are slow to make and hold device memory that only grows, so they are kept for later calls. */
#include <stdlib.h>

#include "jpeg/nvidia/state.h"

jet2k_status jk_borrow_nvjpeg_session(Gpu *gpu, Unit unit, Session **session, jet2k_report *report)
{
    jk_lock(&gpu->monitor);
    if (!gpu->nvjpeg) gpu->nvjpeg = calloc(1, sizeof *gpu->nvjpeg);
    NvjpegPool *pool = gpu->nvjpeg;
    *session = pool ? pool->spare[unit] : NULL;
    if (*session) pool->spare[unit] = (*session)->next;
    jk_unlock(&gpu->monitor);
    REQUIRE(pool, report, JET2K_ERROR_MEMORY, "cannot allocate nvJPEG's state");
    if (*session || pool->is_missing[unit]) return JET2K_OK;

    jet2k_report own = {0};
    jet2k_status status = jk_open_nvjpeg_session(session, unit, &own);
    /* Cards and containers without the hardware decoder say so in more ways than one. */
    if (status == JET2K_ERROR_UNSUPPORTED || (status == JET2K_ERROR_DEVICE && unit == UNIT_HARDWARE)) {
        pool->is_missing[unit] = true;
        return JET2K_OK;
    }
    jk_merge_report(report, &own);
    return status;
}

void jk_return_nvjpeg_session(Gpu *gpu, Session *session)
{
    jk_lock(&gpu->monitor);
    session->next = gpu->nvjpeg->spare[session->unit], gpu->nvjpeg->spare[session->unit] = session;
    jk_unlock(&gpu->monitor);
}

void jk_close_nvjpeg(Gpu *gpu)
{
    if (!gpu->nvjpeg) return;
    bool entered = !jk_enter_cuda_context(gpu->device, &(jet2k_report){0});
    for (Unit unit = 0; unit < UNIT_COUNT; unit++)
        for (Session *session = gpu->nvjpeg->spare[unit], *next; session; session = next) {
            next = session->next;
            jk_close_nvjpeg_session(session);
        }
    if (entered) leave_context();
    free(gpu->nvjpeg);
}
