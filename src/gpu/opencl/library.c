/* The driver's calls and errors. */
#include "gpu/opencl/opencl.h"

#ifdef __APPLE__
#define LIBRARY "/System/Library/Frameworks/OpenCL.framework/OpenCL"
#else
#define LIBRARY "libOpenCL.so.1"
#endif

OpenclCalls jk_opencl;

jet2k_status jk_opencl_load_library(jet2k_report *report)
{
    static const char *const names[] = {OPENCL_CALLS(NAME_SYMBOL)};
    return jk_load_symbols(LIBRARY, names, COUNT_OF(names), &jk_opencl, report);
}

void jk_opencl_describe_error(cl_int error, const char *action, jet2k_report *report)
{
    jet2k_status status = JET2K_ERROR_DEVICE;
    const char *cause = "the driver refused";
    switch (error) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE: status = JET2K_ERROR_MEMORY, cause = "out of device memory"; break;
    case CL_OUT_OF_HOST_MEMORY: status = JET2K_ERROR_MEMORY, cause = "out of host memory"; break;
    case CL_OUT_OF_RESOURCES: cause = "the device failed or is out of resources"; break;
    case CL_DEVICE_NOT_AVAILABLE: cause = "the device is not available"; break;
    case CL_COMPILER_NOT_AVAILABLE: cause = "the driver has no compiler"; break;
    case CL_INVALID_MEM_OBJECT: cause = "the memory is not a valid cl_mem"; break;
    case CL_INVALID_COMMAND_QUEUE: cause = "the queue is not valid, or its device was lost"; break;
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: cause = "an earlier command failed"; break;
    }
    jk_describe(report, status, "OpenCL could not %s: %s (error %d)", action, cause, error);
}

uint64_t jk_opencl_number(cl_device_id device, cl_device_info property)
{
    uint64_t number = 0;
    return jk_opencl.clGetDeviceInfo(device, property, sizeof number, &number, NULL) ? 0 : number;
}

void *jk_opencl_handle(cl_device_id device, cl_device_info property)
{
    void *handle = NULL;
    return jk_opencl.clGetDeviceInfo(device, property, sizeof handle, &handle, NULL) ? NULL : handle;
}
