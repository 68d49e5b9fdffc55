/* Devices, contexts, modules and launches. */
#include <stdio.h>
#include <stdlib.h>

#include "state.h"

enum { DEEPEST_STACK = 8, MULTIPROCESSORS = 2 };

struct CUmod_st {
    CUcontext context;
};

static struct CUctx_st contexts[MOST_DEVICES] = {{0}, {1}};
static _Thread_local CUcontext stack[DEEPEST_STACK];
static _Thread_local int depth;
static bool is_initialised;

/* clang-format off */
#define ERRORS(X)                                                                                             \
    X(INVALID_VALUE, "invalid argument") X(OUT_OF_MEMORY, "out of memory") X(NOT_INITIALIZED, "not started")  \
    X(NO_DEVICE, "no CUDA-capable device is detected") X(INVALID_DEVICE, "invalid device ordinal")            \
    X(INVALID_IMAGE, "invalid image") X(INVALID_CONTEXT, "invalid device context")                            \
    X(INVALID_HANDLE, "invalid resource handle") X(NOT_FOUND, "named symbol not found")                       \
    X(NOT_READY, "device not ready") X(LAUNCH_FAILED, "unspecified launch failure")
/* clang-format on */
#define NAME_CASE(name, text)         \
    case CUDA_ERROR_##name:           \
        *found = "CUDA_ERROR_" #name; \
        return CUDA_SUCCESS;
#define TEXT_CASE(name, text) \
    case CUDA_ERROR_##name: *found = text; return CUDA_SUCCESS;

CUresult cuGetErrorName(CUresult error, const char **found)
{
    switch (error) {
        ERRORS(NAME_CASE)
    default: *found = NULL; return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cuGetErrorString(CUresult error, const char **found)
{
    switch (error) {
        ERRORS(TEXT_CASE)
    default: *found = NULL; return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cuDriverGetVersion(int *version)
{
    *version = (int)standin_get("driver_version");
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags)
{
    LOCK_UNTIL_RETURN();
    CHECK(!flags, CUDA_ERROR_INVALID_VALUE);
    CHECK(state.devices, CUDA_ERROR_NO_DEVICE);
    is_initialised = true;
    return CUDA_SUCCESS;
}

static CUresult check_device(CUdevice device)
{
    CHECK(is_initialised, CUDA_ERROR_NOT_INITIALIZED);
    return device >= 0 && device < MIN(state.devices, MOST_DEVICES) ? CUDA_SUCCESS
                                                                    : CUDA_ERROR_INVALID_DEVICE;
}

#define BEGIN_DEVICE_CALL(device) \
    LOCK_UNTIL_RETURN();          \
    PASS_ON(check_device(device))

CUresult cuDeviceGetCount(int *count)
{
    LOCK_UNTIL_RETURN();
    CHECK(is_initialised, CUDA_ERROR_NOT_INITIALIZED);
    *count = (int)MIN(state.devices, MOST_DEVICES);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    BEGIN_DEVICE_CALL(ordinal);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    BEGIN_DEVICE_CALL(device);
    (void)snprintf(name, size, "Stand-in %d", device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
    BEGIN_DEVICE_CALL(device);
    *bytes = state.memory;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    BEGIN_DEVICE_CALL(device);
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = MULTIPROCESSORS; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = (int)state.capability / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = (int)state.capability % 10; break;
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH: *value = (int)state.largest_pitch; break;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    BEGIN_DEVICE_CALL(device);
    *context = &contexts[device];
    contexts[device].retained++, state.live_contexts++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    BEGIN_DEVICE_CALL(device);
    CHECK(contexts[device].retained, CUDA_ERROR_INVALID_CONTEXT);
    contexts[device].retained--, state.live_contexts--;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    LOCK_UNTIL_RETURN();
    CHECK(context && context->retained && depth < DEEPEST_STACK, CUDA_ERROR_INVALID_CONTEXT);
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    CHECK(depth, CUDA_ERROR_INVALID_CONTEXT);
    depth--;
    if (context) *context = stack[depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    if (depth) depth--;
    return context ? cuCtxPushCurrent(context) : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    *context = depth ? stack[depth - 1] : NULL;
    return CUDA_SUCCESS;
}

CUcontext current_context(void) { return depth && stack[depth - 1]->retained ? stack[depth - 1] : NULL; }

CUresult count_call(void)
{
    CHECK(current_context(), CUDA_ERROR_INVALID_CONTEXT);
    state.calls++;
    if (state.lose_device && !--state.lose_device) state.lost = 1;
    if (!state.lost) return CUDA_SUCCESS;
    finish_all_work();
    return CUDA_ERROR_LAUNCH_FAILED;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    BEGIN_CALL();
    CHECK(!memcmp(image, "\x50\xED\x55\xBA", 4), CUDA_ERROR_INVALID_IMAGE); /* how a fatbin starts */
    CHECK(*module = malloc(sizeof **module), CUDA_ERROR_OUT_OF_MEMORY);
    (*module)->context = current_context();
    state.live_modules++;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module)
{
    BEGIN_FREEING(result);
    CHECK(module->context == current_context(), CUDA_ERROR_INVALID_HANDLE);
    free(module);
    state.live_modules--;
    return result;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    BEGIN_CALL();
    CHECK(module->context == current_context(), CUDA_ERROR_INVALID_HANDLE);
    *function = find_kernel(name);
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    BEGIN_CALL();
    CHECK(attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, CUDA_ERROR_INVALID_VALUE);
    *value = (int)function->most_threads;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                        unsigned threads, unsigned threads_y, unsigned threads_z, unsigned shared_size,
                        CUstream stream, void **arguments, void **extra)
{
    BEGIN_CALL();
    CHECK(blocks && blocks <= INT32_MAX && blocks_y * blocks_z * threads_y * threads_z == 1 && threads &&
              threads % WARP_LANES == 0 && threads <= function->most_threads && !shared_size && !extra,
          CUDA_ERROR_INVALID_VALUE);
    Work work = {.grid = {function, blocks, threads, .launch = *(const Launch *)arguments[BUFFER_COUNT]}};
    for (int i = 0; i < BUFFER_COUNT; i++) {
        CUdeviceptr address;
        memcpy(&address, arguments[i], sizeof address);
        work.grid.buffers[i] = host_address(address, 0);
        CHECK(!address || work.grid.buffers[i], CUDA_ERROR_INVALID_VALUE);
    }
    state.launches++;
    return queue_work(stream, &work);
}
