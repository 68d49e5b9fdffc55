#include "gpu/encode/steps.h"

jet2k_status jk_prepare_packets_on_device(DeviceEncoder *encoder, jet2k_report *report)
{
    (void)encoder, (void)report;
    return JET2K_OK;
}

jet2k_status jk_queue_assembly(DeviceEncoder *encoder, void *surface, int64_t offset, jet2k_report *report)
{
    (void)encoder, (void)surface, (void)offset;
    return FAIL(report, JET2K_ERROR_UNSUPPORTED, "no assembly on a device");
}
