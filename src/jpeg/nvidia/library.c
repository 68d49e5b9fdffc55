#include "jpeg/nvidia/state.h"

#define LIBRARY_NAME(major) "libnvjpeg.so." QUOTE_SYMBOL(major)

NvjpegCalls jk_nvjpeg;

static jet2k_status load(jet2k_report *report)
{
    static const char *const names[] = {NVJPEG_CALLS(NAME_SYMBOL)};
    return jk_load_symbols(LIBRARY_NAME(NVJPEG_VER_MAJOR), names, COUNT_OF(names), &jk_nvjpeg, report);
}

bool jk_load_nvjpeg(void)
{
    static Loader loader = LOADER(load);
    return !jk_load_once(&loader, &(jet2k_report){0});
}

jet2k_status jk_check_nvjpeg(nvjpegStatus_t result, const char *name, jet2k_report *report)
{
    switch (result) {
    case NVJPEG_STATUS_SUCCESS: return JET2K_OK;
    case NVJPEG_STATUS_ALLOCATOR_FAILURE:
        return FAIL(report, JET2K_ERROR_MEMORY, "%s is out of memory", name);
    case NVJPEG_STATUS_NOT_INITIALIZED:
    case NVJPEG_STATUS_INTERNAL_ERROR:
        return FAIL(report, JET2K_ERROR_DEVICE, "%s failed with nvJPEG status %d", name, result);
    default: return FAIL(report, JET2K_ERROR_UNSUPPORTED, "%s refused with nvJPEG status %d", name, result);
    }
}
