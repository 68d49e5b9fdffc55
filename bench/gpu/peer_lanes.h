/* What nvJPEG2000's threads share with its decoding and encoding. */
#ifndef BENCH_GPU_PEER_LANES_H
#define BENCH_GPU_PEER_LANES_H

#include "gpu/cuda/api.h"
#include "peer_nvjpeg2k.h"

#include <nvjpeg2k.h>

enum { MOST_COMPONENTS = 4 };

/* clang-format off */
#define PEER_CALLS(X)                                                                                           \
    X(nvjpeg2kCreateSimple) X(nvjpeg2kDestroy) X(nvjpeg2kDecodeStateCreate) X(nvjpeg2kDecodeStateDestroy)       \
    X(nvjpeg2kStreamCreate) X(nvjpeg2kStreamDestroy) X(nvjpeg2kStreamParse) X(nvjpeg2kDecodeParamsCreate)       \
    X(nvjpeg2kDecodeParamsDestroy) X(nvjpeg2kDecodeParamsSetOutputFormat) X(nvjpeg2kDecodeImage)                \
    X(nvjpeg2kEncoderCreateSimple) X(nvjpeg2kEncoderDestroy) X(nvjpeg2kEncodeStateCreate)                       \
    X(nvjpeg2kEncodeStateDestroy) X(nvjpeg2kEncodeParamsCreate) X(nvjpeg2kEncodeParamsDestroy)                  \
    X(nvjpeg2kEncodeParamsSetEncodeConfig) X(nvjpeg2kEncodeParamsSpecifyQuality)                                \
    X(nvjpeg2kEncodeParamsSetInputFormat) X(nvjpeg2kEncode) X(nvjpeg2kEncodeRetrieveBitstream)
/* clang-format on */

typedef struct {
    PEER_CALLS(DECLARE_SYMBOL)
} PeerCalls;
extern PeerCalls calls;

static inline void require(int status, const char *name)
{
    if (status) die("%s failed with status %d", name, status);
}
#define MUST(table, name, ...) require((table).name(__VA_ARGS__), #name)

/* A stream, with what one picture at a time needs. */
typedef struct {
    Batch *batch;
    nvjpeg2kHandle_t handle; /* the same in all */
    CUstream stream;
    union {
        struct {
            nvjpeg2kDecodeState_t state;
            nvjpeg2kStream_t parsed;
            nvjpeg2kDecodeParams_t params;
        } decoder;
        struct {
            nvjpeg2kEncoder_t handle;
            nvjpeg2kEncodeState_t state;
            nvjpeg2kEncodeParams_t params;
            nvjpeg2kImageComponentInfo_t components[MOST_COMPONENTS];
            double step;
        } encoder;
    };
} Lane;

typedef struct {
    void (*open)(Lane *lane), (*close)(Lane *lane);
    /* May be NULL. Sets a lane up for the batch, like the `first` lane, which comes first. */
    nvjpeg2kStatus_t (*tune)(Lane *lane, const Lane *first, jet2k_context *cpu);
    nvjpeg2kStatus_t (*queue)(const Lane *lane, nvjpeg2kImage_t *samples, size_t item);
    nvjpeg2kStatus_t (*collect)(const Lane *lane, size_t item); /* may be NULL */
    void (*judge)(Batch *batch, jet2k_context *cpu);
} PeerTask;

extern const PeerTask peer_decoding, peer_encoding;

/* Calls the task's `queue` with the item's samples on the card. */
nvjpeg2kStatus_t queue_item(const PeerTask *task, const Lane *lane, size_t item);

#endif
