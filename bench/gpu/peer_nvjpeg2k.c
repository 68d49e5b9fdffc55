#include "peer_nvjpeg2k.h"

#include "gpu/cuda/api.h"

#include <nvjpeg2k.h>
#include <stdatomic.h>
#include <stdio.h>

#include "bench.h"

enum { LANES_PER_THREAD = 2, MOST_COMPONENTS = 4 };

/* clang-format off */
#define PEER_CALLS(X)                                                                                           \
    X(nvjpeg2kCreateSimple) X(nvjpeg2kDestroy) X(nvjpeg2kDecodeStateCreate) X(nvjpeg2kDecodeStateDestroy)       \
    X(nvjpeg2kStreamCreate) X(nvjpeg2kStreamDestroy) X(nvjpeg2kStreamParse) X(nvjpeg2kDecodeParamsCreate)       \
    X(nvjpeg2kDecodeParamsDestroy) X(nvjpeg2kDecodeParamsSetOutputFormat) X(nvjpeg2kDecodeImage)
/* clang-format on */

static struct {
    PEER_CALLS(DECLARE_SYMBOL)
} calls;

typedef struct {
    CUstream stream;
    nvjpeg2kDecodeState_t state;
    nvjpeg2kStream_t parsed;
    nvjpeg2kDecodeParams_t params;
} Lane;

typedef struct {
    Nvjpeg2k *peer;
    size_t index;
    pthread_t thread;
    Lane lanes[LANES_PER_THREAD];
} Worker;

struct Nvjpeg2k {
    CUcontext context;
    nvjpeg2kHandle_t handle;
    const Batch *batch;
    _Atomic int failure; /* an nvjpeg2kStatus_t */
    size_t worker_count;
    Worker workers[];
};

static void require(int status, const char *name)
{
    if (status) die("%s failed with status %d", name, status);
}
#define MUST(table, name, ...) require((table).name(__VA_ARGS__), #name)

Nvjpeg2k *nvjpeg2k_create(size_t threads)
{
    static const char *const names[] = {PEER_CALLS(NAME_SYMBOL)};
    jet2k_report report;
    if (jk_load_cuda(&report) || jk_load_symbols("libnvjpeg2k.so.0", names, COUNT_OF(names), &calls, &report))
        die("%s", report.message);
    Nvjpeg2k *peer = allocate(sizeof *peer + threads * sizeof *peer->workers);
    MUST(jk_cuda, cuDevicePrimaryCtxRetain, &peer->context, 0);
    MUST(jk_cuda, cuCtxPushCurrent, peer->context);
    MUST(calls, nvjpeg2kCreateSimple, &peer->handle);
    peer->worker_count = threads;
    for (size_t i = 0; i < threads; i++) {
        Worker *worker = &peer->workers[i];
        *worker = (Worker){peer, i};
        for (Lane *lane = worker->lanes; lane < worker->lanes + LANES_PER_THREAD; lane++) {
            MUST(jk_cuda, cuStreamCreate, &lane->stream, CU_STREAM_NON_BLOCKING);
            MUST(calls, nvjpeg2kDecodeStateCreate, peer->handle, &lane->state);
            MUST(calls, nvjpeg2kStreamCreate, &lane->parsed);
            MUST(calls, nvjpeg2kDecodeParamsCreate, &lane->params);
            MUST(calls, nvjpeg2kDecodeParamsSetOutputFormat, lane->params, NVJPEG2K_FORMAT_INTERLEAVED);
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
            calls.nvjpeg2kDecodeParamsDestroy(lane->params);
            calls.nvjpeg2kStreamDestroy(lane->parsed);
            calls.nvjpeg2kDecodeStateDestroy(lane->state);
            jk_cuda.cuStreamDestroy(lane->stream);
        }
    calls.nvjpeg2kDestroy(peer->handle);
    leave_context();
    jk_cuda.cuDevicePrimaryCtxRelease(0);
    free(peer);
}

static nvjpeg2kStatus_t queue_item(const Nvjpeg2k *peer, const Lane *lane, size_t item)
{
    const Coded *coded = coded_of(peer->batch, item);
    const jet2k_shape *shape = &coded->expected.shape;
    if (shape->subsampled || shape->channel_count > MOST_COMPONENTS || shape->type == JET2K_SAMPLE_I8 ||
        shape->type == JET2K_SAMPLE_I32)
        return NVJPEG2K_STATUS_JPEG_NOT_SUPPORTED;
    void *data[MOST_COMPONENTS] = {(uint8_t *)jet2k_buffer_data(peer->batch->device) +
                                   peer->batch->offsets[item]};
    size_t pitches[MOST_COMPONENTS] = {shape->size / shape->height};
    nvjpeg2kImageType_t type = shape->type == JET2K_SAMPLE_U8 ? NVJPEG2K_UINT8
                               : shape->is_signed             ? NVJPEG2K_INT16
                                                              : NVJPEG2K_UINT16;
    nvjpeg2kImage_t output = {data, pitches, type, shape->channel_count};
    nvjpeg2kStatus_t status =
        calls.nvjpeg2kStreamParse(peer->handle, coded->file.data, coded->file.size, 0, 0, lane->parsed);
    return status ? status
                  : calls.nvjpeg2kDecodeImage(peer->handle, lane->state, lane->parsed, lane->params, &output,
                                              lane->stream);
}

/* A lane gets the same items in every run, so that its buffers stop growing after the first. */
static void *work(void *argument)
{
    Worker *worker = argument;
    Nvjpeg2k *peer = worker->peer;
    MUST(jk_cuda, cuCtxPushCurrent, peer->context);
    for (size_t item = worker->index, turn = 0; item < peer->batch->count && !peer->failure;
         item += peer->worker_count, turn++) {
        const Lane *lane = &worker->lanes[turn % LANES_PER_THREAD];
        MUST(jk_cuda, cuStreamSynchronize, lane->stream);
        nvjpeg2kStatus_t status = queue_item(peer, lane, item);
        if (status) peer->failure = status;
    }
    for (int i = 0; i < LANES_PER_THREAD; i++) MUST(jk_cuda, cuStreamSynchronize, worker->lanes[i].stream);
    leave_context();
    return NULL;
}

bool nvjpeg2k_decode(Nvjpeg2k *peer, const Batch *batch)
{
    peer->batch = batch, peer->failure = 0;
    size_t threads = MIN(peer->worker_count, batch->count);
    for (size_t i = 1; i < threads; i++)
        require(pthread_create(&peer->workers[i].thread, NULL, work, &peer->workers[i]), "pthread_create");
    work(peer->workers);
    for (size_t i = 1; i < threads; i++) pthread_join(peer->workers[i].thread, NULL);
    if (peer->failure) printf("nvJPEG2000 refuses %s with status %d\n", batch->files->name, peer->failure);
    return !peer->failure;
}
