#include "gpu/cuda/api.h"

CudaCalls jk_cuda;

static jet2k_status load(jet2k_report *report)
{
    static const char *const names[] = {CUDA_CALLS(NAME_SYMBOL)};
    TRY(jk_load_symbols("libcuda.so.1", names, COUNT_OF(names), &jk_cuda, report));
    int version;
    TRY(CUDA(report, cuDriverGetVersion, &version));
    REQUIRE(version / 1000 >= CUDA_VERSION / 1000, report, JET2K_ERROR_DEVICE,
            "the driver is too old: it is for CUDA %d.%d, and the kernels were built with CUDA %d",
            version / 1000, version % 1000 / 10, CUDA_VERSION / 1000);
    return CUDA(report, cuInit, 0);
}

jet2k_status jk_load_cuda(jet2k_report *report)
{
    static Loader loader = LOADER(load);
    return jk_load_once(&loader, report);
}

jet2k_status jk_check_cuda(CUresult result, const char *name, jet2k_report *report)
{
    if (result == CUDA_SUCCESS) return JET2K_OK;
    const char *code = NULL, *text = NULL;
    jk_cuda.cuGetErrorName(result, &code);
    jk_cuda.cuGetErrorString(result, &text);
    jet2k_status status = result == CUDA_ERROR_OUT_OF_MEMORY ? JET2K_ERROR_MEMORY : JET2K_ERROR_DEVICE;
    REQUIRE(code && text, report, status, "%s failed with CUDA error %d", name, result);
    return FAIL(report, status, "%s failed: %s (%s)", name, text, code);
}

jet2k_status jk_enter_cuda_context(const Device *device, jet2k_report *report)
{
    TRY(jk_load_cuda(report)); /* fails after fork() */
    return CUDA(report, cuCtxPushCurrent, ((const CudaDevice *)device)->context);
}
