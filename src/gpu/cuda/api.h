/* The CUDA driver's calls, and what the files of this back end share. */
#ifndef JK_CUDA_API_H
#define JK_CUDA_API_H

#include <cuda.h>

#include "gpu/driver_support.h"

/* clang-format off */
#define CUDA_CALLS(X)                                                                                   \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName) X(cuGetErrorString)                               \
    X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceTotalMem) X(cuDeviceGetAttribute)   \
    X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) X(cuCtxPushCurrent) X(cuCtxPopCurrent)     \
    X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuFuncGetAttribute)                  \
    X(cuMemAlloc) X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost) X(cuPointerGetAttributes)             \
    X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamWaitEvent) X(cuStreamSynchronize)                    \
    X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventElapsedTime)                           \
    X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpy2DAsync) X(cuMemsetD8Async) X(cuLaunchKernel)
/* clang-format on */

typedef struct CudaCalls {
    CUDA_CALLS(DECLARE_SYMBOL)
} CudaCalls;
extern CudaCalls jk_cuda;

jet2k_status jk_load_cuda(jet2k_report *report);

/* Turns what the driver's function `name` returned into a status. */
jet2k_status jk_check_cuda(CUresult result, const char *name, jet2k_report *report);
#define CUDA(report, name, ...) jk_check_cuda(jk_cuda.name(__VA_ARGS__), #name, report)

typedef struct CudaDevice {
    Device base;
    CUdevice handle;
    CUcontext context; /* the primary one, which the CUDA runtime and so most callers use */
    CUmodule module;
    CUfunction kernels[KERNEL_COUNT];
    int most_threads[KERNEL_COUNT];
    int largest_pitch;
} CudaDevice;

/* Makes the device's context current, until leave_context if it succeeds. */
jet2k_status jk_enter_cuda_context(const Device *device, jet2k_report *report);
static inline void leave_context(void) { jk_cuda.cuCtxPopCurrent(&(CUcontext){NULL}); }

static inline CUdeviceptr address_of(const void *memory) { return (uintptr_t)memory; }

jet2k_status jk_cuda_open_queue(Device *device, Queue **opened, jet2k_report *report);
void jk_cuda_close_queue(Queue *queue);
CUstream jk_cuda_stream(const Queue *queue);
void jk_cuda_follow(Queue *queue, void *stream);
void jk_cuda_upload(Queue *queue, const Copy *copy);
void jk_cuda_download(Queue *queue, const Copy *copy);
void jk_cuda_zero(Queue *queue, void *memory, uint64_t offset, uint64_t size);
void jk_cuda_launch(Queue *queue, Kernel kernel, const Bindings *bindings, const Launch *launch);
void jk_cuda_mark(Queue *queue, Figure stage);
jet2k_status jk_cuda_wait(Queue *queue, Figures *figures, jet2k_report *report);

#endif
