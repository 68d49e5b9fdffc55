/* NVIDIA's codec, loaded at run time. It takes one picture a call, so threads and streams share a batch. */
#ifndef BENCH_GPU_PEER_NVJPEG2K_H
#define BENCH_GPU_PEER_NVJPEG2K_H

#include "batch.h"
#include "check.h"

typedef struct Nvjpeg2k Nvjpeg2k;

/* Each thread feeds two streams in turn, so that the host's work overlaps the card's. */
Nvjpeg2k *nvjpeg2k_create(const Direction *direction, Batch *batch, size_t threads);
void nvjpeg2k_free(Nvjpeg2k *peer);

/* Decodes the batch to the card, or encodes it from there to the host. Says why if it fails. */
bool nvjpeg2k_run(Nvjpeg2k *peer);
/* The first run, whose output is checked on `cpu`. Wrong output is told but timed: it is no fault of ours. */
bool nvjpeg2k_try(Nvjpeg2k *peer, jet2k_context *cpu);

#endif
