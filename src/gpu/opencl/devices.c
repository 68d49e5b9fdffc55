/* Numbers the devices of all platforms, GPUs first. */
#include "gpu/opencl/opencl.h"

#include <stdio.h>

enum { MOST_PLATFORMS = 32, MOST_DEVICES = 256, NO_PLATFORM_FOUND = -1001 };

static cl_device_id devices[MOST_DEVICES];
static uint32_t device_count;

/* A platform that fails must not hide the others. */
static void add_devices(cl_platform_id platform, bool gpus)
{
    cl_device_id own[MOST_DEVICES];
    cl_uint count;
    if (jk_opencl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, own, &count)) return;
    for (cl_uint i = 0; i < MIN(count, MOST_DEVICES) && device_count < MOST_DEVICES; i++)
        if (gpus == !!(jk_opencl_number(own[i], CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU))
            devices[device_count++] = own[i];
}

static jet2k_status list_devices(jet2k_report *report)
{
    TRY(jk_opencl_load_library(report));
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    cl_int error = jk_opencl.clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    if (error != NO_PLATFORM_FOUND) TRY(checked(error, "list its platforms", report));
    REQUIRE(count, report, JET2K_ERROR_DEVICE, "no OpenCL platform is installed");
    for (int gpus = 1; gpus >= 0; gpus--)
        for (cl_uint i = 0; i < MIN(count, MOST_PLATFORMS); i++) add_devices(platforms[i], gpus);
    REQUIRE(device_count, report, JET2K_ERROR_DEVICE, "no OpenCL platform has a device");
    return JET2K_OK;
}

static Loader loader = LOADER(list_devices);

jet2k_status jk_opencl_count(uint32_t *count, jet2k_report *report)
{
    TRY(jk_load_once(&loader, report));
    *count = device_count;
    return JET2K_OK;
}

static jet2k_status first_device_of(cl_context context, cl_device_id *device, jet2k_report *report)
{
    cl_device_id own[MOST_DEVICES];
    TRY(checked(jk_opencl.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof own, own, NULL),
                "find the context's device", report));
    *device = own[0];
    return JET2K_OK;
}

jet2k_status jk_opencl_find_device(uint32_t index, cl_context context, cl_device_id *device,
                                   jet2k_report *report)
{
    TRY(jk_load_once(&loader, report));
    REQUIRE(index < device_count, report, JET2K_ERROR_DEVICE, "there is no OpenCL device %u, only %u", index,
            device_count);
    *device = devices[index];
    return context ? first_device_of(context, device, report) : JET2K_OK;
}

jet2k_status jk_opencl_describe(uint32_t index, DeviceFacts *facts, jet2k_report *report)
{
    cl_device_id device;
    TRY(jk_opencl_find_device(index, NULL, &device, report));
    char name[1024];
    TRY(checked(jk_opencl.clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "name the device",
                report));
    *facts =
        (DeviceFacts){.memory = jk_opencl_number(device, CL_DEVICE_GLOBAL_MEM_SIZE),
                      .largest_buffer = jk_opencl_number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                      .multiprocessors = (uint32_t)jk_opencl_number(device, CL_DEVICE_MAX_COMPUTE_UNITS)};
    (void)snprintf(facts->name, sizeof facts->name, "%.*s", (int)sizeof facts->name - 1, name);
    return JET2K_OK;
}

jet2k_status jk_opencl_locate(void *memory, Whereabouts *found, jet2k_report *report)
{
    TRY(jk_load_once(&loader, report));
    cl_mem_object_type type;
    cl_mem_flags flags;
    cl_context context;
    size_t size;
    cl_int error = jk_opencl.clGetMemObjectInfo(memory, CL_MEM_TYPE, sizeof type, &type, NULL);
    if (!error) error = jk_opencl.clGetMemObjectInfo(memory, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    if (!error) error = jk_opencl.clGetMemObjectInfo(memory, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    if (!error) error = jk_opencl.clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof size, &size, NULL);
    TRY(checked(error, "inspect the surface", report));
    REQUIRE_ARGUMENT(type == CL_MEM_OBJECT_BUFFER, report, "the cl_mem is an image or a pipe, not a buffer");
    REQUIRE_ARGUMENT(!(flags & CL_MEM_READ_ONLY), report, "the cl_mem was made with CL_MEM_READ_ONLY");

    cl_device_id device;
    TRY(first_device_of(context, &device, report));
    for (; device; device = jk_opencl_handle(device, CL_DEVICE_PARENT_DEVICE))
        for (uint32_t i = 0; i < device_count; i++)
            if (devices[i] == device) {
                *found = (Whereabouts){i, context, size};
                return JET2K_OK;
            }
    return FAIL(report, JET2K_ERROR_DEVICE, "the cl_mem is on a device that no OpenCL platform lists");
}
