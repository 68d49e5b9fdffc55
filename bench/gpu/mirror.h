/* A place for each item of a batch, one after another, both on the host and on the device. */
#ifndef BENCH_GPU_MIRROR_H
#define BENCH_GPU_MIRROR_H

#include <jet2k.h>

typedef struct {
    size_t *offsets, size;
    uint8_t *host;
    jet2k_buffer *device;
} Mirror;

/* Takes over `sizes`, which become the offsets. */
Mirror mirror_create(jet2k_context *context, size_t *sizes, size_t count);
void mirror_free(Mirror *mirror);

uint8_t *mirror_at(const Mirror *mirror, jet2k_backend residency, size_t item);
void mirror_upload(const Mirror *mirror);
/* Brings to the host what was written to `residency`. */
void mirror_fetch(const Mirror *mirror, jet2k_backend residency);
/* So that what one contender wrote cannot pass for the next one's work. */
void mirror_clear(const Mirror *mirror);

#endif
