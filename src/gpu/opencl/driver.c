/* Memory and queues on an OpenCL device. */
#include "gpu/opencl/opencl.h"

#include <stdlib.h>

typedef struct OpenclDevice {
    Device base;
    cl_device_id id;
    cl_program program;
    cl_command_queue mapper; /* only maps pinned memory, for any thread */
} OpenclDevice;

/* Each command has a Mark, since only its event tells how it ended. */
typedef struct OpenclQueue {
    Queue base;
    cl_command_queue commands;
    cl_kernel kernels[KERNEL_COUNT]; /* its own, since they hold their arguments; made when first used */
    Figure stage;
} OpenclQueue;

typedef struct OpenclPinned {
    Pinned base;
    cl_mem buffer;
} OpenclPinned;

/* ---- Devices */

static void close_device(Device *base)
{
    OpenclDevice *device = (OpenclDevice *)base;
    if (device->mapper) jk_opencl.clReleaseCommandQueue(device->mapper);
    if (device->program) jk_opencl.clReleaseProgram(device->program);
    if (base->owner) jk_opencl.clReleaseContext(base->owner);
    free(device);
}

static jet2k_status start_device(OpenclDevice *device, cl_context context, jet2k_report *report)
{
    TRY(jk_opencl_find_device(device->base.index, context, &device->id, report));
    TRY(jk_opencl_describe(device->base.index, &device->base.facts, report));
    REQUIRE(jk_opencl_number(device->id, CL_DEVICE_ENDIAN_LITTLE), report, JET2K_ERROR_DEVICE,
            "the device is big-endian");
    cl_int error;
    if (context) {
        error = jk_opencl.clRetainContext(context);
    } else {
        cl_context_properties properties[] = {
            CL_CONTEXT_PLATFORM, (cl_context_properties)jk_opencl_handle(device->id, CL_DEVICE_PLATFORM), 0};
        context = jk_opencl.clCreateContext(properties, 1, &device->id, NULL, NULL, &error);
    }
    TRY(checked(error, "open the device", report));
    device->base.owner = context;
    device->mapper = jk_opencl.clCreateCommandQueue(context, device->id, 0, &error);
    TRY(checked(error, "make a queue", report));
    return jk_opencl_build(context, device->id, &device->program, report);
}

static jet2k_status open_device(uint32_t index, void *owner, Device **opened, jet2k_report *report)
{
    OpenclDevice *device = calloc(1, sizeof *device);
    REQUIRE(device, report, JET2K_ERROR_MEMORY, "out of memory for an OpenCL device");
    device->base = (Device){.driver = &jk_opencl_driver, .index = index};
    jet2k_status status = start_device(device, owner, report);
    if (status)
        close_device(&device->base);
    else
        *opened = &device->base;
    return status;
}

/* ---- Memory */

static jet2k_status make_buffer(Device *device, cl_mem_flags flags, uint64_t size, cl_mem *buffer,
                                jet2k_report *report)
{
    cl_int error;
    *buffer = jk_opencl.clCreateBuffer(device->owner, flags, MAX(size, 1), NULL, &error);
    REQUIRE(!error, report, JET2K_ERROR_MEMORY, "OpenCL could not allocate %llu bytes on %s (error %d)",
            (unsigned long long)size, device->facts.name, error);
    return JET2K_OK;
}

static jet2k_status allocate(Device *device, uint64_t size, void **memory, jet2k_report *report)
{
    cl_mem buffer;
    TRY(make_buffer(device, CL_MEM_READ_WRITE, size, &buffer, report));
    *memory = buffer;
    return JET2K_OK;
}

static void release(Device *device, void *memory)
{
    (void)device;
    if (memory) jk_opencl.clReleaseMemObject(memory);
}

static void unpin(Device *device, Pinned *base)
{
    OpenclPinned *pinned = (OpenclPinned *)base;
    cl_command_queue mapper = ((OpenclDevice *)device)->mapper;
    if (base->data) {
        jk_opencl.clEnqueueUnmapMemObject(mapper, pinned->buffer, base->data, 0, NULL, NULL);
        jk_opencl.clFinish(mapper);
    }
    release(device, pinned->buffer);
    free(pinned);
}

static jet2k_status pin(Device *device, uint64_t size, Pinned **made, jet2k_report *report)
{
    OpenclPinned *pinned = calloc(1, sizeof *pinned);
    REQUIRE(pinned, report, JET2K_ERROR_MEMORY, "out of memory for an OpenCL buffer");
    jet2k_status status = make_buffer(device, CL_MEM_ALLOC_HOST_PTR, size, &pinned->buffer, report);
    if (!status) {
        cl_int error;
        pinned->base.data =
            jk_opencl.clEnqueueMapBuffer(((OpenclDevice *)device)->mapper, pinned->buffer, CL_TRUE,
                                         CL_MAP_READ | CL_MAP_WRITE, 0, MAX(size, 1), 0, NULL, NULL, &error);
        status = checked(error, "pin memory", report);
    }
    if (status)
        unpin(device, &pinned->base);
    else
        *made = &pinned->base;
    return status;
}

/* ---- Queues */

static jet2k_status open_queue(Device *device, Queue **opened, jet2k_report *report)
{
    OpenclQueue *queue = calloc(1, sizeof *queue);
    REQUIRE(queue, report, JET2K_ERROR_MEMORY, "out of memory for an OpenCL queue");
    cl_int error;
    queue->commands = jk_opencl.clCreateCommandQueue(device->owner, ((OpenclDevice *)device)->id,
                                                     CL_QUEUE_PROFILING_ENABLE, &error);
    if (error) {
        free(queue);
        return checked(error, "make a queue", report);
    }
    queue->base.device = device;
    queue->stage = NO_STAGE;
    *opened = &queue->base;
    return JET2K_OK;
}

static cl_command_queue commands_of(Queue *queue) { return ((OpenclQueue *)queue)->commands; }

static void note(Queue *queue, cl_int error, const char *action)
{
    if (!has_failed(queue)) checked(error, action, &queue->failure);
}

/* Where the next command leaves its event; NULL if the queue has failed. */
static cl_event *next_event(Queue *queue)
{
    Mark *mark = jk_add_mark(queue, ((OpenclQueue *)queue)->stage);
    return mark ? (cl_event *)&mark->event : NULL;
}

static void follow(Queue *queue, void *stream)
{
    if (!stream || has_failed(queue)) return;
    cl_context context;
    note(queue, jk_opencl.clGetCommandQueueInfo(stream, CL_QUEUE_CONTEXT, sizeof context, &context, NULL),
         "inspect the surface's stream");
    if (has_failed(queue)) return;
    if (context != queue->device->owner) {
        jk_describe(&queue->failure, JET2K_ERROR_ARGUMENT,
                    "the surface's cl_command_queue and its cl_mem belong to different contexts");
        return;
    }
    cl_event reached = NULL;
    cl_int error = jk_opencl.clEnqueueMarkerWithWaitList(stream, 0, NULL, &reached);
    if (!error) error = jk_opencl.clFlush(stream);
    if (!error) error = jk_opencl.clEnqueueBarrierWithWaitList(commands_of(queue), 1, &reached, NULL);
    if (reached) jk_opencl.clReleaseEvent(reached);
    note(queue, error, "wait for the surface's stream");
}

static void transfer(Queue *queue, const Copy *copy, bool is_upload)
{
    cl_event *event = next_event(queue);
    if (!event) return;
    cl_command_queue commands = commands_of(queue);
    cl_int error;
    if (copy->rows == 1 || (copy->device_pitch == copy->row_size && copy->host_pitch == copy->row_size)) {
        size_t size = copy->rows * copy->row_size;
        error = is_upload ? jk_opencl.clEnqueueWriteBuffer(commands, copy->memory, CL_FALSE, copy->offset,
                                                           size, copy->host, 0, NULL, event)
                          : jk_opencl.clEnqueueReadBuffer(commands, copy->memory, CL_FALSE, copy->offset,
                                                          size, copy->host, 0, NULL, event);
    } else {
        const size_t corner[] = {copy->offset % copy->device_pitch, copy->offset / copy->device_pitch, 0};
        const size_t host_corner[3] = {0}, size[] = {copy->row_size, copy->rows, 1};
        error = is_upload
                    ? jk_opencl.clEnqueueWriteBufferRect(commands, copy->memory, CL_FALSE, corner,
                                                         host_corner, size, copy->device_pitch, 0,
                                                         copy->host_pitch, 0, copy->host, 0, NULL, event)
                    : jk_opencl.clEnqueueReadBufferRect(commands, copy->memory, CL_FALSE, corner, host_corner,
                                                        size, copy->device_pitch, 0, copy->host_pitch, 0,
                                                        copy->host, 0, NULL, event);
    }
    note(queue, error, is_upload ? "copy to the device" : "copy from the device");
}

static void upload(Queue *queue, const Copy *copy) { transfer(queue, copy, true); }
static void download(Queue *queue, const Copy *copy) { transfer(queue, copy, false); }

static void zero(Queue *queue, void *memory, uint64_t offset, uint64_t size)
{
    static const uint32_t zeros;
    cl_event *event = size ? next_event(queue) : NULL;
    if (!event) return;
    size_t unit = (offset | size) % sizeof zeros ? 1 : sizeof zeros;
    note(
        queue,
        jk_opencl.clEnqueueFillBuffer(commands_of(queue), memory, &zeros, unit, offset, size, 0, NULL, event),
        "clear memory");
}

static void launch_kernel(Queue *queue, Kernel which, const Bindings *bindings, const Launch *launch)
{
    cl_event *event = launch->warp_count ? next_event(queue) : NULL;
    if (!event) return;
    cl_kernel *kernel = &((OpenclQueue *)queue)->kernels[which];
    cl_program program = ((OpenclDevice *)queue->device)->program;
    if (!*kernel && jk_opencl_make_kernel(program, which, kernel, &queue->failure)) return;

    const cl_mem buffers[] = {bindings->tables,  bindings->upload,  bindings->work,
                              bindings->surface, bindings->scratch, bindings->replies};
    cl_int error = jk_opencl.clSetKernelArg(*kernel, COUNT_OF(buffers), sizeof *launch, launch);
    for (cl_uint i = 0; i < COUNT_OF(buffers) && !error; i++)
        error = jk_opencl.clSetKernelArg(*kernel, i, sizeof *buffers, &buffers[i]);
    const size_t lanes = WARP_LANES, all = lanes * launch->warp_count;
    if (!error)
        error = jk_opencl.clEnqueueNDRangeKernel(commands_of(queue), *kernel, 1, NULL, &all, &lanes, 0, NULL,
                                                 event);
    note(queue, error, "launch a kernel");
}

static void mark(Queue *queue, Figure stage) { ((OpenclQueue *)queue)->stage = stage; }

static void flush(Queue *queue) { note(queue, jk_opencl.clFlush(commands_of(queue)), "start its work"); }

static uint64_t duration_of(cl_event event)
{
    cl_ulong start, end;
    if (jk_opencl.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL) ||
        jk_opencl.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL))
        return 0;
    return end > start ? end - start : 0;
}

static jet2k_status wait_for_queue(Queue *queue, Figures *figures, jet2k_report *report)
{
    note(queue, jk_opencl.clFinish(commands_of(queue)), "finish its work");
    for (size_t i = 0; i < queue->mark_count; i++) {
        Mark *done = &queue->marks[i];
        if (!done->event) continue;
        cl_int outcome;
        cl_int error = jk_opencl.clGetEventInfo(done->event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                sizeof outcome, &outcome, NULL);
        note(queue, error ? error : MIN(outcome, 0), "finish its work");
        if (figures && done->stage != NO_STAGE) figures->of[done->stage] += duration_of(done->event);
        jk_opencl.clReleaseEvent(done->event);
        done->event = NULL;
    }
    mark(queue, NO_STAGE);
    return jk_end_wait(queue, report);
}

static void close_queue(Queue *base)
{
    OpenclQueue *queue = (OpenclQueue *)base;
    wait_for_queue(base, NULL, &(jet2k_report){0});
    for (int k = 0; k < KERNEL_COUNT; k++)
        if (queue->kernels[k]) jk_opencl.clReleaseKernel(queue->kernels[k]);
    jk_opencl.clReleaseCommandQueue(queue->commands);
    free(base->marks);
    free(queue);
}

/* OpenCL has no ranges. */
static void begin_range(Queue *queue, const char *name) { (void)queue, (void)name; }
static void end_range(Queue *queue) { (void)queue; }

const Driver jk_opencl_driver = {
    .count = jk_opencl_count,
    .describe = jk_opencl_describe,
    .locate = jk_opencl_locate,
    .open = open_device,
    .close = close_device,
    .allocate = allocate,
    .release = release,
    .pin = pin,
    .unpin = unpin,
    .open_queue = open_queue,
    .close_queue = close_queue,
    .follow = follow,
    .upload = upload,
    .download = download,
    .zero = zero,
    .launch = launch_kernel,
    .mark = mark,
    .flush = flush,
    .wait = wait_for_queue,
    .begin_range = begin_range,
    .end_range = end_range,
};
