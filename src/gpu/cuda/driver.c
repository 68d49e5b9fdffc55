/* CUDA devices and their memory. */

/* NVTX defines itself in its header, by default as weak symbols that the static library would show. */
#define __NVTX_LINKONCE_H__
#define NVTX_LINKONCE_DEFINE_GLOBAL static
#define NVTX_LINKONCE_FWDDECL_GLOBAL static
#define NVTX_LINKONCE_DEFINE_FUNCTION static
#define NVTX_LINKONCE_FWDDECL_FUNCTION static
#define NVTX_SUPPORT_STATIC_INJECTION_LIBRARY 0
#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>

#include "gpu/cuda/api.h"

enum { OLDEST_CAPABILITY = 75 };

extern const char jk_cuda_fatbin[];

static jet2k_status count_devices(uint32_t *count, jet2k_report *report)
{
    int found;
    TRY(jk_load_cuda(report));
    TRY(CUDA(report, cuDeviceGetCount, &found));
    *count = (uint32_t)found;
    return JET2K_OK;
}

static jet2k_status find_device(uint32_t index, CUdevice *handle, DeviceFacts *facts, jet2k_report *report)
{
    uint32_t count;
    TRY(count_devices(&count, report));
    REQUIRE(index < count, report, JET2K_ERROR_DEVICE, "there is no CUDA device %u: the driver has %u", index,
            count);
    size_t memory;
    int multiprocessors;
    TRY(CUDA(report, cuDeviceGet, handle, (int)index));
    TRY(CUDA(report, cuDeviceGetName, facts->name, sizeof facts->name - 1, *handle));
    facts->name[sizeof facts->name - 1] = '\0';
    TRY(CUDA(report, cuDeviceTotalMem, &memory, *handle));
    TRY(CUDA(report, cuDeviceGetAttribute, &multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
             *handle));
    facts->memory = facts->largest_buffer = memory;
    facts->multiprocessors = (uint32_t)multiprocessors;
    return JET2K_OK;
}

static jet2k_status describe(uint32_t index, DeviceFacts *facts, jet2k_report *report)
{
    return find_device(index, &(CUdevice){0}, facts, report);
}

/* A kernel that touched another context's memory would ruin the primary context for the whole process. */
static jet2k_status require_primary(CUcontext context, int ordinal, jet2k_report *report)
{
    CUdevice handle;
    CUcontext primary;
    TRY(CUDA(report, cuDeviceGet, &handle, ordinal));
    TRY(CUDA(report, cuDevicePrimaryCtxRetain, &primary, handle));
    jk_cuda.cuDevicePrimaryCtxRelease(handle);
    REQUIRE_ARGUMENT(context == primary, report,
                     "the surface's memory belongs to a CUDA context other than its device's primary one");
    return JET2K_OK;
}

static jet2k_status locate(void *memory, Whereabouts *found, jet2k_report *report)
{
    TRY(jk_load_cuda(report));
    unsigned type = 0, is_managed = 0;
    int ordinal = 0;
    CUcontext context = NULL; /* memory from a pool or a mapping has none */
    CUdeviceptr start = 0;
    size_t size = 0;
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_CONTEXT,
                                   CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *answers[] = {&type, &is_managed, &ordinal, &context, &start, &size};
    TRY(CUDA(report, cuPointerGetAttributes, COUNT_OF(asked), asked, answers, address_of(memory)));
    REQUIRE_ARGUMENT(type == CU_MEMORYTYPE_DEVICE || is_managed, report,
                     "the surface's residency is CUDA, but its data is host memory, or has been freed");
    if (context && !is_managed) TRY(require_primary(context, ordinal, report));
    *found = (Whereabouts){(uint32_t)MAX(ordinal, 0), NULL, start + size - address_of(memory)};
    return JET2K_OK;
}

static jet2k_status require_capability(const CudaDevice *device, jet2k_report *report)
{
    int major, minor;
    TRY(CUDA(report, cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
             device->handle));
    TRY(CUDA(report, cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
             device->handle));
    REQUIRE(major * 10 + minor >= OLDEST_CAPABILITY, report, JET2K_ERROR_DEVICE,
            "%s has compute capability %d.%d, and the kernels need 7.5", device->base.facts.name, major,
            minor);
    return JET2K_OK;
}

static jet2k_status load_kernels(CudaDevice *device, jet2k_report *report)
{
    CUmodule module;
    TRY(CUDA(report, cuModuleLoadData, &module, jk_cuda_fatbin));
    device->module = module;
    for (int i = 0; i < KERNEL_COUNT; i++) {
        TRY(CUDA(report, cuModuleGetFunction, &device->kernels[i], module, entry_name(i)));
        TRY(CUDA(report, cuFuncGetAttribute, &device->most_threads[i],
                 CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, device->kernels[i]));
    }
    return JET2K_OK;
}

static jet2k_status start_device(CudaDevice *device, jet2k_report *report)
{
    TRY(find_device(device->base.index, &device->handle, &device->base.facts, report));
    TRY(require_capability(device, report));
    TRY(CUDA(report, cuDeviceGetAttribute, &device->largest_pitch, CU_DEVICE_ATTRIBUTE_MAX_PITCH,
             device->handle));
    CUcontext context;
    TRY(CUDA(report, cuDevicePrimaryCtxRetain, &context, device->handle));
    device->context = context;
    TRY(jk_enter_cuda_context(&device->base, report));
    jet2k_status status = load_kernels(device, report);
    leave_context();
    return status;
}

static void close_device(Device *base)
{
    CudaDevice *device = (CudaDevice *)base;
    if (device->context && !jk_enter_cuda_context(base, &(jet2k_report){0})) {
        if (device->module) jk_cuda.cuModuleUnload(device->module);
        leave_context();
        jk_cuda.cuDevicePrimaryCtxRelease(device->handle);
    }
    free(device);
}

static jet2k_status open_device(uint32_t index, void *owner, Device **opened, jet2k_report *report)
{
    (void)owner;
    CudaDevice *device = calloc(1, sizeof *device);
    REQUIRE(device, report, JET2K_ERROR_MEMORY, "out of memory for a CUDA device");
    device->base = (Device){&jk_cuda_driver, index};
    jet2k_status status = start_device(device, report);
    if (status)
        close_device(&device->base);
    else
        *opened = &device->base;
    return status;
}

static jet2k_status allocate(Device *device, uint64_t size, void **memory, jet2k_report *report)
{
    CUdeviceptr address;
    TRY(jk_enter_cuda_context(device, report));
    jet2k_status status = CUDA(report, cuMemAlloc, &address, MAX(size, 1));
    leave_context();
    if (!status) memcpy(memory, &address, sizeof *memory);
    return status;
}

static void release(Device *device, void *memory)
{
    if (!memory || jk_enter_cuda_context(device, &(jet2k_report){0})) return;
    jk_cuda.cuMemFree(address_of(memory));
    leave_context();
}

static jet2k_status pin(Device *device, uint64_t size, Pinned **made, jet2k_report *report)
{
    Pinned *pinned = malloc(sizeof *pinned);
    REQUIRE(pinned, report, JET2K_ERROR_MEMORY, "out of memory for a pinned buffer");
    void *data = NULL;
    jet2k_status status = jk_enter_cuda_context(device, report);
    if (!status) {
        status = CUDA(report, cuMemHostAlloc, &data, MAX(size, 1), 0);
        leave_context();
    }
    if (status) {
        free(pinned);
        return status;
    }
    pinned->data = data;
    *made = pinned;
    return JET2K_OK;
}

static void unpin(Device *device, Pinned *pinned)
{
    if (pinned && !jk_enter_cuda_context(device, &(jet2k_report){0})) {
        jk_cuda.cuMemFreeHost(pinned->data);
        leave_context();
    }
    free(pinned);
}

static void flush(Queue *queue) { (void)queue; /* the driver submits work as it is queued */ }

static void begin_range(Queue *queue, const char *name)
{
    (void)queue;
    nvtxRangePushA(name);
}

static void end_range(Queue *queue)
{
    (void)queue;
    nvtxRangePop();
}

const Driver jk_cuda_driver = {
    .has_flat_addresses = true,
    .count = count_devices,
    .describe = describe,
    .locate = locate,
    .open = open_device,
    .close = close_device,
    .allocate = allocate,
    .release = release,
    .pin = pin,
    .unpin = unpin,
    .open_queue = jk_cuda_open_queue,
    .close_queue = jk_cuda_close_queue,
    .follow = jk_cuda_follow,
    .upload = jk_cuda_upload,
    .download = jk_cuda_download,
    .zero = jk_cuda_zero,
    .launch = jk_cuda_launch,
    .mark = jk_cuda_mark,
    .flush = flush,
    .wait = jk_cuda_wait,
    .begin_range = begin_range,
    .end_range = end_range,
};
