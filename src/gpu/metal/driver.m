/* Memory and queues on a Metal device. Buffers are shared with the host, which therefore does the copying
 * itself, whenever the queue's kernels are not running. */
#include "gpu/metal/host.h"

#include <os/signpost.h>
#include <stdlib.h>

/* Each command buffer has a Mark. Downloads are put off, so that the host can go on while the kernels run. */
typedef struct MetalQueue {
    Queue base;
    id<MTLCommandQueue> commands;
    id<MTLComputeCommandEncoder> encoder; /* of the last command buffer, until that is committed */
    NSMutableData *downloads;             /* of Download */
    Figure stage;
    Figures times;
} MetalQueue;

typedef struct Download {
    Copy copy;
    Figure stage;
} Download;

/* ---- Memory */

static jet2k_status allocate(Device *device, uint64_t size, void **memory, jet2k_report *report)
{
    id<MTLDevice> gpu = ((MetalDevice *)device)->gpu;
    @autoreleasepool {
        *memory = size > device->facts.largest_buffer
                      ? nil
                      : [gpu newBufferWithLength:MAX(size, 1) options:MTLResourceStorageModeShared];
    }
    REQUIRE(*memory, report, JET2K_ERROR_MEMORY, "Metal could not allocate %llu bytes on %s",
            (unsigned long long)size, device->facts.name);
    return JET2K_OK;
}

static void release(Device *device, void *memory)
{
    (void)device;
    @autoreleasepool {
        [(id<MTLBuffer>)memory release];
    }
}

static jet2k_status pin(Device *device, uint64_t size, Pinned **pinned, jet2k_report *report)
{
    (void)device;
    *pinned = malloc(saturating_sum(CACHE_LINE, size));
    REQUIRE(*pinned, report, JET2K_ERROR_MEMORY, "out of memory for %llu bytes to copy to or from a device",
            (unsigned long long)size);
    (*pinned)->data = (uint8_t *)*pinned + CACHE_LINE;
    return JET2K_OK;
}

static void unpin(Device *device, Pinned *pinned)
{
    (void)device;
    free(pinned);
}

static uint8_t *contents_of(void *memory)
{
    @autoreleasepool {
        return [(id<MTLBuffer>)memory contents];
    }
}

/* ---- Keeping the order */

static void charge(MetalQueue *queue, Figure stage, uint64_t nanoseconds)
{
    if (stage != NO_STAGE) queue->times.of[stage] += nanoseconds;
}

static void copy_rows(MetalQueue *queue, const Copy *copy, bool is_upload, Figure stage)
{
    uint64_t start = jk_now();
    uint8_t *first = contents_of(copy->memory) + copy->offset;
    for (uint64_t y = 0; y < copy->rows; y++) {
        uint8_t *there = first + y * copy->device_pitch, *here = (uint8_t *)copy->host + y * copy->host_pitch;
        memcpy(is_upload ? there : here, is_upload ? here : there, copy->row_size);
    }
    charge(queue, stage, jk_now() - start);
}

static void flush(Queue *base)
{
    MetalQueue *queue = (MetalQueue *)base;
    if (!queue->encoder) return;
    @autoreleasepool {
        [queue->encoder endEncoding];
        [queue->encoder release];
        queue->encoder = nil;
        [(id<MTLCommandBuffer>)base->marks[base->mark_count - 1].event commit];
    }
}

static void await(Queue *queue, id<MTLCommandBuffer> buffer, const char *whose)
{
    [buffer waitUntilCompleted];
    if ([buffer status] == MTLCommandBufferStatusCompleted || has_failed(queue)) return;
    NSError *error = [buffer error];
    bool lacks_memory = [error code] == (NSInteger)MTLCommandBufferErrorOutOfMemory;
    jk_describe(&queue->failure, lacks_memory ? JET2K_ERROR_MEMORY : JET2K_ERROR_DEVICE,
                "Metal could not finish %s work: %s", whose, text_of(error));
}

/* Completes all that is queued. Returns whether it went well. */
static bool settle(MetalQueue *queue)
{
    Queue *base = &queue->base;
    flush(base);
    @autoreleasepool {
        for (size_t i = 0; i < base->mark_count; i++) {
            id<MTLCommandBuffer> buffer = base->marks[i].event;
            if (!buffer) continue;
            await(base, buffer, "its");
            double seconds = [buffer GPUEndTime] - [buffer GPUStartTime];
            if (seconds > 0) charge(queue, base->marks[i].stage, (uint64_t)(seconds * 1e9));
            [buffer release];
            base->marks[i].event = NULL;
        }
        base->mark_count = 0;
        const Download *downloads = [queue->downloads bytes];
        for (size_t i = 0; i < [queue->downloads length] / sizeof *downloads && !has_failed(base); i++)
            copy_rows(queue, &downloads[i].copy, false, downloads[i].stage);
        [queue->downloads setLength:0];
    }
    return !has_failed(base);
}

/* ---- Queues */

static void close_queue(Queue *base)
{
    MetalQueue *queue = (MetalQueue *)base;
    settle(queue);
    @autoreleasepool {
        [queue->downloads release];
        [queue->commands release];
    }
    free(base->marks);
    free(queue);
}

static jet2k_status open_queue(Device *device, Queue **opened, jet2k_report *report)
{
    MetalQueue *queue = calloc(1, sizeof *queue);
    REQUIRE(queue, report, JET2K_ERROR_MEMORY, "out of memory for a Metal queue");
    queue->base.device = device;
    queue->stage = NO_STAGE;
    @autoreleasepool {
        queue->commands = [((MetalDevice *)device)->gpu newCommandQueue];
        queue->downloads = [NSMutableData new];
    }
    if (!queue->commands || !queue->downloads) {
        close_queue(&queue->base);
        return FAIL(report, JET2K_ERROR_DEVICE, "Metal could not make a queue");
    }
    *opened = &queue->base;
    return JET2K_OK;
}

/* Waits on the host, since that is who copies. */
static void follow(Queue *queue, void *stream)
{
    if (!stream || has_failed(queue)) return;
    @autoreleasepool {
        id<MTLCommandBuffer> last = [(id<MTLCommandQueue>)stream commandBuffer];
        [last commit];
        await(queue, last, "the stream's");
    }
}

static void upload(Queue *base, const Copy *copy)
{
    MetalQueue *queue = (MetalQueue *)base;
    if (settle(queue)) copy_rows(queue, copy, true, queue->stage);
}

static void download(Queue *base, const Copy *copy)
{
    MetalQueue *queue = (MetalQueue *)base;
    Download later = {*copy, queue->stage};
    [queue->downloads appendBytes:&later length:sizeof later];
}

static void zero(Queue *base, void *memory, uint64_t offset, uint64_t size)
{
    MetalQueue *queue = (MetalQueue *)base;
    if (!settle(queue)) return;
    uint64_t start = jk_now();
    memset(contents_of(memory) + offset, 0, size);
    charge(queue, queue->stage, jk_now() - start);
}

static bool start_encoding(MetalQueue *queue)
{
    Mark *mark = jk_add_mark(&queue->base, queue->stage);
    if (!mark) return false;
    id<MTLCommandBuffer> buffer = [queue->commands commandBuffer];
    queue->encoder = [[buffer computeCommandEncoder] retain];
    if (queue->encoder)
        mark->event = [buffer retain];
    else
        jk_describe(&queue->base.failure, JET2K_ERROR_DEVICE, "Metal could not make a command buffer");
    return queue->encoder != nil;
}

/* An encoder runs its kernels in turn, and Metal orders command buffers by the work buffer that they share.
 */
static void launch_kernel(Queue *base, Kernel kernel, const Bindings *bindings, const Launch *launch)
{
    MetalQueue *queue = (MetalQueue *)base;
    const MetalDevice *device = (MetalDevice *)base->device;
    if ([queue->downloads length]) settle(queue);
    if (has_failed(base) || !launch->warp_count) return;
    @autoreleasepool {
        if (!queue->encoder && !start_encoding(queue)) return;
        [queue->encoder setComputePipelineState:device->pipelines[kernel]];
        id<MTLBuffer> buffers[] = {bindings->tables,  bindings->upload,  bindings->work,
                                   bindings->surface, bindings->scratch, bindings->replies};
        for (size_t i = 0; i < COUNT_OF(buffers); i++)
            [queue->encoder setBuffer:buffers[i] ? buffers[i] : device->unused offset:0 atIndex:i];
        [queue->encoder setBytes:launch length:sizeof *launch atIndex:COUNT_OF(buffers)];
        [queue->encoder dispatchThreadgroups:MTLSizeMake(launch->warp_count, 1, 1)
                       threadsPerThreadgroup:MTLSizeMake(WARP_LANES, 1, 1)];
    }
}

/* Only whole command buffers are timed. */
static void mark_stage(Queue *base, Figure stage)
{
    MetalQueue *queue = (MetalQueue *)base;
    if (stage != queue->stage) flush(base);
    queue->stage = stage;
}

static jet2k_status wait_for_queue(Queue *base, Figures *figures, jet2k_report *report)
{
    MetalQueue *queue = (MetalQueue *)base;
    settle(queue);
    if (figures) jk_add_figures(figures, &queue->times);
    queue->times = (Figures){0};
    queue->stage = NO_STAGE;
    return jk_end_wait(base, report);
}

/* ---- Ranges, for Instruments */

static os_log_t points_of_interest;
static _Thread_local uint8_t range_depth;

static void make_log(void)
{
    points_of_interest = os_log_create("jet2k", OS_LOG_CATEGORY_POINTS_OF_INTEREST);
}

/* Ranges that are open at once need different ones. */
static os_signpost_id_t range_id(void)
{
    return (os_signpost_id_t)(uintptr_t)&range_depth << 8 | range_depth;
}

static void begin_range(Queue *queue, const char *name)
{
    (void)queue;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_log);
    range_depth++;
    os_signpost_interval_begin(points_of_interest, range_id(), "jet2k", "%{public}s", name);
}

static void end_range(Queue *queue)
{
    (void)queue;
    os_signpost_interval_end(points_of_interest, range_id(), "jet2k");
    range_depth--;
}

const Driver jk_metal_driver = {
    .count = jk_metal_count,
    .describe = jk_metal_describe,
    .locate = jk_metal_locate,
    .open = jk_metal_open,
    .close = jk_metal_close,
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
    .mark = mark_stage,
    .flush = flush,
    .wait = wait_for_queue,
    .begin_range = begin_range,
    .end_range = end_range,
};
