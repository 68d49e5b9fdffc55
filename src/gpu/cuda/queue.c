/* A queue is a CUDA stream that does not wait for the legacy default one. */
#include <stdlib.h>

#include "gpu/cuda/api.h"

enum { SCHEDULERS_PER_MULTIPROCESSOR = 4 };

typedef struct CudaQueue {
    Queue base;
    CUstream stream;
    CUevent followed;
} CudaQueue;

CUstream jk_cuda_stream(const Queue *queue) { return ((const CudaQueue *)queue)->stream; }
static const CudaDevice *device_of(const Queue *queue) { return (const CudaDevice *)queue->device; }

/* Whether to go on, and then call leave_context. */
static bool enter_queue(Queue *queue)
{
    return !has_failed(queue) && !jk_enter_cuda_context(queue->device, &queue->failure);
}

#define ATTEMPT(queue, name, ...) (void)(has_failed(queue) || CUDA(&(queue)->failure, name, __VA_ARGS__))

jet2k_status jk_cuda_open_queue(Device *device, Queue **opened, jet2k_report *report)
{
    CudaQueue *own = calloc(1, sizeof *own);
    REQUIRE(own, report, JET2K_ERROR_MEMORY, "out of memory for a CUDA stream");
    Queue *queue = &own->base;
    queue->device = device;
    if (enter_queue(queue)) {
        ATTEMPT(queue, cuStreamCreate, &own->stream, CU_STREAM_NON_BLOCKING);
        ATTEMPT(queue, cuEventCreate, &own->followed, CU_EVENT_DISABLE_TIMING);
        leave_context();
    }
    jet2k_status status = jk_end_wait(queue, report);
    if (status)
        jk_cuda_close_queue(queue);
    else
        *opened = queue;
    return status;
}

void jk_cuda_close_queue(Queue *queue)
{
    CudaQueue *own = (CudaQueue *)queue;
    if (!jk_enter_cuda_context(queue->device, &(jet2k_report){0})) {
        for (size_t i = 0; i < queue->mark_capacity; i++)
            if (queue->marks[i].event) jk_cuda.cuEventDestroy(queue->marks[i].event);
        if (own->followed) jk_cuda.cuEventDestroy(own->followed);
        if (own->stream) jk_cuda.cuStreamDestroy(own->stream);
        leave_context();
    }
    free(queue->marks);
    free(own);
}

void jk_cuda_follow(Queue *queue, void *stream)
{
    if (!enter_queue(queue)) return;
    CUevent event = ((CudaQueue *)queue)->followed;
    jk_check_cuda(jk_cuda.cuEventRecord(event, stream), "cuEventRecord on the surface's stream",
                  &queue->failure);
    ATTEMPT(queue, cuStreamWaitEvent, jk_cuda_stream(queue), event, 0);
    leave_context();
}

static void copy_rectangle(Queue *queue, const Copy *copy, bool is_upload)
{
    CUDA_MEMCPY2D rows = {.WidthInBytes = copy->row_size, .Height = copy->rows};
    CUdeviceptr address = address_of(copy->memory) + copy->offset;
    if (is_upload) {
        rows.srcMemoryType = CU_MEMORYTYPE_HOST, rows.srcHost = copy->host, rows.srcPitch = copy->host_pitch;
        rows.dstMemoryType = CU_MEMORYTYPE_DEVICE, rows.dstDevice = address,
        rows.dstPitch = copy->device_pitch;
    } else {
        rows.srcMemoryType = CU_MEMORYTYPE_DEVICE, rows.srcDevice = address,
        rows.srcPitch = copy->device_pitch;
        rows.dstMemoryType = CU_MEMORYTYPE_HOST, rows.dstHost = copy->host, rows.dstPitch = copy->host_pitch;
    }
    ATTEMPT(queue, cuMemcpy2DAsync, &rows, jk_cuda_stream(queue));
}

static void copy_row(Queue *queue, const Copy *copy, uint64_t row, uint64_t size, bool is_upload)
{
    CUdeviceptr address = address_of(copy->memory) + copy->offset + row * copy->device_pitch;
    uint8_t *host = (uint8_t *)copy->host + row * copy->host_pitch;
    if (is_upload)
        ATTEMPT(queue, cuMemcpyHtoDAsync, address, host, size, jk_cuda_stream(queue));
    else
        ATTEMPT(queue, cuMemcpyDtoHAsync, host, address, size, jk_cuda_stream(queue));
}

static void copy_rows(Queue *queue, const Copy *copy, bool is_upload)
{
    if (!enter_queue(queue)) return;
    uint64_t pitch = MAX(copy->device_pitch, copy->host_pitch);
    if (copy->rows == 1 || pitch == copy->row_size)
        copy_row(queue, copy, 0, copy->rows * copy->row_size, is_upload);
    else if (pitch <= (uint64_t)device_of(queue)->largest_pitch)
        copy_rectangle(queue, copy, is_upload);
    else
        for (uint64_t row = 0; row < copy->rows; row++) copy_row(queue, copy, row, copy->row_size, is_upload);
    leave_context();
}

void jk_cuda_upload(Queue *queue, const Copy *copy) { copy_rows(queue, copy, true); }
void jk_cuda_download(Queue *queue, const Copy *copy) { copy_rows(queue, copy, false); }

void jk_cuda_zero(Queue *queue, void *memory, uint64_t offset, uint64_t size)
{
    if (!size || !enter_queue(queue)) return;
    ATTEMPT(queue, cuMemsetD8Async, address_of(memory) + offset, 0, size, jk_cuda_stream(queue));
    leave_context();
}

void jk_cuda_launch(Queue *queue, Kernel kernel, const Bindings *bindings, const Launch *launch)
{
    if (!launch->warp_count || !enter_queue(queue)) return;
    const CudaDevice *device = device_of(queue);
    /* Few warps go in smaller blocks, so that they spread over the whole device. */
    uint32_t schedulers = device->base.facts.multiprocessors * SCHEDULERS_PER_MULTIPROCESSOR;
    uint32_t warps =
        MIN(ceil_div(launch->warp_count, schedulers), (uint32_t)device->most_threads[kernel] / WARP_LANES);
    Bindings bound = *bindings;
    Launch told = *launch;
    void *arguments[] = {&bound.tables,  &bound.upload,  &bound.work, &bound.surface,
                         &bound.scratch, &bound.replies, &told};
    ATTEMPT(queue, cuLaunchKernel, device->kernels[kernel], ceil_div(launch->warp_count, warps), 1, 1,
            warps * WARP_LANES, 1, 1, 0, jk_cuda_stream(queue), arguments, NULL);
    leave_context();
}

void jk_cuda_mark(Queue *queue, Figure stage)
{
    Mark *mark = jk_add_mark(queue, stage);
    if (!mark || !enter_queue(queue)) return;
    CUevent event = mark->event;
    if (!event) ATTEMPT(queue, cuEventCreate, &event, CU_EVENT_DEFAULT);
    if (!has_failed(queue)) mark->event = event;
    ATTEMPT(queue, cuEventRecord, event, jk_cuda_stream(queue));
    leave_context();
}

jet2k_status jk_cuda_wait(Queue *queue, Figures *figures, jet2k_report *report)
{
    if (queue->mark_count) jk_cuda_mark(queue, TIME_IDLE);
    jet2k_report later, *failure = has_failed(queue) ? &later : &queue->failure;
    if (!jk_enter_cuda_context(queue->device, failure)) {
        CUDA(failure, cuStreamSynchronize, jk_cuda_stream(queue));
        for (size_t i = 1; i < queue->mark_count && !has_failed(queue); i++) {
            const Mark *start = &queue->marks[i - 1];
            float milliseconds;
            if (!CUDA(failure, cuEventElapsedTime, &milliseconds, start->event, queue->marks[i].event))
                figures->of[start->stage] += (uint64_t)(MAX(milliseconds, 0) * 1e6);
        }
        leave_context();
    }
    return jk_end_wait(queue, report);
}
