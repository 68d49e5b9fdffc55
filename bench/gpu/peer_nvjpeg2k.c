#include "peer_lanes.h"

#include <stdatomic.h>
#include <stdio.h>

enum { LANES_PER_THREAD = 2 };

PeerCalls calls;

typedef struct {
    Nvjpeg2k *peer;
    size_t index;
    pthread_t thread;
    Lane lanes[LANES_PER_THREAD];
} Worker;

struct Nvjpeg2k {
    CUcontext context;
    nvjpeg2kHandle_t handle;
    const PeerTask *task;
    Batch *batch;
    _Atomic int failure; /* an nvjpeg2kStatus_t */
    size_t worker_count;
    Worker workers[];
};

Nvjpeg2k *nvjpeg2k_create(const Direction *direction, Batch *batch, size_t threads)
{
    static const char *const names[] = {PEER_CALLS(NAME_SYMBOL)};
    jet2k_report report;
    if (jk_load_cuda(&report) || jk_load_symbols("libnvjpeg2k.so.0", names, COUNT_OF(names), &calls, &report))
        die("%s", report.message);
    Nvjpeg2k *peer = allocate(sizeof *peer + threads * sizeof *peer->workers);
    MUST(jk_cuda, cuDevicePrimaryCtxRetain, &peer->context, 0);
    MUST(jk_cuda, cuCtxPushCurrent, peer->context);
    MUST(calls, nvjpeg2kCreateSimple, &peer->handle);
    peer->task = direction->encodes ? &peer_encoding : &peer_decoding;
    peer->batch = batch, peer->worker_count = threads;
    for (size_t i = 0; i < threads; i++) {
        Worker *worker = &peer->workers[i];
        *worker = (Worker){peer, i};
        for (Lane *lane = worker->lanes; lane < worker->lanes + LANES_PER_THREAD; lane++) {
            *lane = (Lane){batch, peer->handle};
            MUST(jk_cuda, cuStreamCreate, &lane->stream, CU_STREAM_NON_BLOCKING);
            peer->task->open(lane);
        }
    }
    leave_context();
    return peer;
}

void nvjpeg2k_free(Nvjpeg2k *peer)
{
    MUST(jk_cuda, cuCtxPushCurrent, peer->context);
    for (Worker *worker = peer->workers; worker < peer->workers + peer->worker_count; worker++)
        for (Lane *lane = worker->lanes; lane < worker->lanes + LANES_PER_THREAD; lane++) {
            peer->task->close(lane);
            jk_cuda.cuStreamDestroy(lane->stream);
        }
    calls.nvjpeg2kDestroy(peer->handle);
    leave_context();
    jk_cuda.cuDevicePrimaryCtxRelease(0);
    free(peer);
}

nvjpeg2kStatus_t queue_item(const PeerTask *task, const Lane *lane, size_t item)
{
    const jet2k_shape *shape = &coded_of(lane->batch, item)->expected.shape;
    if (shape->subsampled || shape->channel_count > MOST_COMPONENTS || shape->type == JET2K_SAMPLE_I8 ||
        shape->type == JET2K_SAMPLE_I32)
        return NVJPEG2K_STATUS_JPEG_NOT_SUPPORTED;
    void *data[MOST_COMPONENTS] = {mirror_at(&lane->batch->samples, ON_CARD, item)};
    size_t pitches[MOST_COMPONENTS] = {shape->size / shape->height};
    nvjpeg2kImageType_t type = shape->type == JET2K_SAMPLE_U8 ? NVJPEG2K_UINT8
                               : shape->is_signed             ? NVJPEG2K_INT16
                                                              : NVJPEG2K_UINT16;
    return task->queue(lane, &(nvjpeg2kImage_t){data, pitches, type, shape->channel_count}, item);
}

static nvjpeg2kStatus_t finish_item(const PeerTask *task, const Lane *lane, size_t item)
{
    nvjpeg2kStatus_t status = task->collect ? task->collect(lane, item) : NVJPEG2K_STATUS_SUCCESS;
    MUST(jk_cuda, cuStreamSynchronize, lane->stream);
    return status;
}

/* A lane gets the same items in every run, so that its buffers stop growing after the first. */
static void *work(void *argument)
{
    Worker *worker = argument;
    Nvjpeg2k *peer = worker->peer;
    size_t count = peer->batch->count, lag = LANES_PER_THREAD * peer->worker_count;
    MUST(jk_cuda, cuCtxPushCurrent, peer->context);
    for (size_t item = worker->index, turn = 0; item < count + lag && !peer->failure;
         item += peer->worker_count, turn++) {
        const Lane *lane = &worker->lanes[turn % LANES_PER_THREAD];
        nvjpeg2kStatus_t status = NVJPEG2K_STATUS_SUCCESS;
        if (item >= lag) status = finish_item(peer->task, lane, item - lag);
        if (!status && item < count) status = queue_item(peer->task, lane, item);
        if (status) peer->failure = status;
    }
    for (int i = 0; i < LANES_PER_THREAD && peer->failure; i++)
        MUST(jk_cuda, cuStreamSynchronize, worker->lanes[i].stream);
    leave_context();
    return NULL;
}

bool nvjpeg2k_run(Nvjpeg2k *peer)
{
    for (size_t i = 1; i < peer->worker_count; i++)
        require(pthread_create(&peer->workers[i].thread, NULL, work, &peer->workers[i]), "pthread_create");
    work(peer->workers);
    for (size_t i = 1; i < peer->worker_count; i++) pthread_join(peer->workers[i].thread, NULL);
    if (peer->failure)
        printf("nvJPEG2000 refuses %s with status %d\n", peer->batch->files->name, peer->failure);
    return !peer->failure;
}

bool nvjpeg2k_try(Nvjpeg2k *peer, jet2k_context *cpu)
{
    MUST(jk_cuda, cuCtxPushCurrent, peer->context);
    for (size_t i = 0; i < peer->worker_count * LANES_PER_THREAD && peer->task->tune && !peer->failure; i++)
        peer->failure = peer->task->tune(&peer->workers[i / LANES_PER_THREAD].lanes[i % LANES_PER_THREAD],
                                         peer->workers->lanes, cpu);
    leave_context();
    mirror_clear(peer->task == &peer_encoding ? &peer->batch->outputs : &peer->batch->samples);
    if (!nvjpeg2k_run(peer)) return false;
    peer->task->judge(peer->batch, cpu);
    return true;
}
