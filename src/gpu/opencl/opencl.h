/* What the files of the OpenCL back end share. */
#ifndef JK_OPENCL_H
#define JK_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 120
#ifdef __APPLE__
#define CL_SILENCE_DEPRECATION
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#include "gpu/driver_support.h"

#define OPENCL_CALLS(X)                         \
    X(clBuildProgram)                           \
    X(clCreateBuffer)                           \
    X(clCreateCommandQueue)                     \
    X(clCreateContext)                          \
    X(clCreateKernel)                           \
    X(clCreateProgramWithSource)                \
    X(clEnqueueBarrierWithWaitList)             \
    X(clEnqueueFillBuffer)                      \
    X(clEnqueueMapBuffer)                       \
    X(clEnqueueMarkerWithWaitList)              \
    X(clEnqueueNDRangeKernel)                   \
    X(clEnqueueReadBuffer)                      \
    X(clEnqueueReadBufferRect)                  \
    X(clEnqueueUnmapMemObject)                  \
    X(clEnqueueWriteBuffer)                     \
    X(clEnqueueWriteBufferRect)                 \
    X(clFinish)                                 \
    X(clFlush)                                  \
    X(clGetCommandQueueInfo)                    \
    X(clGetContextInfo)                         \
    X(clGetDeviceIDs)                           \
    X(clGetDeviceInfo)                          \
    X(clGetEventInfo)                           \
    X(clGetEventProfilingInfo)                  \
    X(clGetExtensionFunctionAddressForPlatform) \
    X(clGetMemObjectInfo)                       \
    X(clGetPlatformIDs)                         \
    X(clGetPlatformInfo)                        \
    X(clGetProgramBuildInfo)                    \
    X(clReleaseCommandQueue)                    \
    X(clReleaseContext)                         \
    X(clReleaseEvent)                           \
    X(clReleaseKernel)                          \
    X(clReleaseMemObject)                       \
    X(clReleaseProgram)                         \
    X(clRetainContext)                          \
    X(clSetKernelArg)

typedef struct OpenclCalls {
    OPENCL_CALLS(DECLARE_SYMBOL)
} OpenclCalls;

/* ---- library.c */

extern OpenclCalls jk_opencl;
jet2k_status jk_opencl_load_library(jet2k_report *report);

/* `action` completes "OpenCL could not". */
void jk_opencl_describe_error(cl_int error, const char *action, jet2k_report *report);

static inline jet2k_status checked(cl_int error, const char *action, jet2k_report *report)
{
    if (!error) return JET2K_OK;
    jk_opencl_describe_error(error, action, report);
    return failure_of(report);
}

/* These are 0 if the driver does not know the property. A number may be 32 or 64 bits wide. */
uint64_t jk_opencl_number(cl_device_id device, cl_device_info property);
void *jk_opencl_handle(cl_device_id device, cl_device_info property);

/* ---- devices.c */

jet2k_status jk_opencl_count(uint32_t *count, jet2k_report *report);
jet2k_status jk_opencl_describe(uint32_t index, DeviceFacts *facts, jet2k_report *report);
jet2k_status jk_opencl_locate(void *memory, Whereabouts *found, jet2k_report *report);
/* With a context, the device is its first, which may be a part of device `index`. */
jet2k_status jk_opencl_find_device(uint32_t index, cl_context context, cl_device_id *device,
                                   jet2k_report *report);

/* ---- program.c */

jet2k_status jk_opencl_build(cl_context context, cl_device_id device, cl_program *program,
                             jet2k_report *report);
jet2k_status jk_opencl_make_kernel(cl_program program, Kernel kernel, cl_kernel *made, jet2k_report *report);

#endif
