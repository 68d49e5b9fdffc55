/* Files with the CPU's samples for them, and the ways of decoding a batch of them. */
#ifndef BENCH_GPU_BATCH_H
#define BENCH_GPU_BATCH_H

#include "file.h"
#include "picture.h"

typedef struct {
    char name[80];
    Bytes file;
    jet2k_decode_options options;
    bool reversible;
    bool is_damaged; /* so any samples will do, and any failure but the device's */
    Picture expected;
} Coded;

/* Takes over the file's memory, and fills in the rest. If the CPU gives no picture, it says why, frees the
 * file and returns false. */
bool coded_prepare(Coded *coded, jet2k_context *context);
bool coded_load(Coded *coded, jet2k_context *context, const char *path);
void coded_free(Coded *coded);

typedef struct {
    const char *name;
    jet2k_backend backend, residency;
    const char *blocks; /* JET2K_GPU_BLOCKS */
} Route;

typedef enum {
    CPU_TO_HOST,
    CPU_TO_DEVICE,
    CUDA_TO_HOST,
    CUDA_TO_DEVICE,
    HYBRID_TO_DEVICE,
    AUTO_TO_DEVICE,
    ROUTE_COUNT
} RouteName;
extern const Route routes[ROUTE_COUNT];

jet2k_context *create_context_for(const Route *route, bool profile);

/* The outputs lie one after another, both on the host and on the device. */
typedef struct {
    const Coded *files; /* which the items take in turn */
    size_t file_count, count, size, samples;
    jet2k_batch_item *items;
    size_t *offsets;
    uint8_t *host;
    jet2k_buffer *device;
} Batch;

static inline const Coded *coded_of(const Batch *batch, size_t item)
{
    return &batch->files[item % batch->file_count];
}

Batch batch_create(jet2k_context *context, const Coded *files, size_t file_count, size_t count);
void batch_free(Batch *batch);

/* Opens, decodes and closes each item. */
jet2k_status batch_decode(Batch *batch, jet2k_context *context, const Route *route);

/* So that what one decoder wrote cannot pass for the next one's work. */
void batch_clear(const Batch *batch);
/* Says which outputs are further from the CPU's than a 9/7 file's `lossy_peak`, and returns whether none is.
 */
bool batch_is_right(const Batch *batch, jet2k_backend residency, int64_t lossy_peak, const char *decoder);
/* Clears and decodes it, and wants exactly the CPU's samples. */
bool batch_check(Batch *batch, jet2k_context *context, const Route *route);

#endif
