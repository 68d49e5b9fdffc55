/* NVIDIA's decoder, loaded at run time. It takes one picture a call, so threads and streams share a batch. */
#ifndef BENCH_GPU_PEER_NVJPEG2K_H
#define BENCH_GPU_PEER_NVJPEG2K_H

#include "batch.h"

typedef struct Nvjpeg2k Nvjpeg2k;

/* Each thread feeds two streams in turn, so that it parses while the card decodes. */
Nvjpeg2k *nvjpeg2k_create(size_t threads);
void nvjpeg2k_free(Nvjpeg2k *peer);

/* Parses and decodes each item into the batch's device memory. Says why if it fails. */
bool nvjpeg2k_decode(Nvjpeg2k *peer, const Batch *batch);

#endif
