/* A batch of files with their samples, and the ways from either to the other. */
#ifndef BENCH_GPU_BATCH_H
#define BENCH_GPU_BATCH_H

#include "coded.h"
#include "mirror.h"

#define ON_HOST JET2K_BACKEND_CPU
#define ON_CARD JET2K_BACKEND_CUDA

typedef struct {
    const Coded *files; /* which the items take in turn */
    size_t file_count, count;
    Mirror samples;
    jet2k_batch_item *decodings;

    Mirror outputs; /* these and the rest are for encoding */
    jet2k_encode_item *encodings;
    double psnr, peer_psnr, peer_size_ratio; /* means over the files */
} Batch;

static inline const Coded *coded_of(const Batch *batch, size_t item)
{
    return &batch->files[item % batch->file_count];
}

typedef enum {
    TIMED = 1,
    PROFILED = 2,
    RATED = 4,        /* the last such route that runs is the one set against the peer */
    CLASSIC_ONLY = 8, /* for HT it would time an earlier route again */
} RouteUse;

typedef struct {
    const char *name;
    jet2k_backend backend, input, output;
    unsigned uses;
    const char *blocks; /* JET2K_GPU_BLOCKS */
} Route;

/* A column of the table of stages is the sum of these figures. */
typedef struct {
    const char *heading, *figures;
} Stage;

enum { ROUTE_COUNT = 6, MOST_STAGES = 8 };

struct Direction {
    const char *name;
    bool encodes;
    Route routes[ROUTE_COUNT]; /* the first involves no device */
    Stage stages[MOST_STAGES]; /* up to one without a heading */
    void (*prepare)(Batch *batch, jet2k_context *context);
    jet2k_status (*run)(Batch *batch, jet2k_context *context, const Route *route);
    /* Runs it, and wants exactly what the CPU gave. */
    bool (*check)(Batch *batch, jet2k_context *context, const Route *route);
};

jet2k_context *create_context_for(const Route *route, bool profile);

Batch batch_create(const struct Direction *direction, jet2k_context *context, const Coded *files,
                   size_t file_count, size_t count);
void batch_free(Batch *batch);

/* Says what is wrong with an item, unless it has done so for several already. */
__attribute__((format(printf, 5, 6))) void complain(const Batch *batch, size_t item, const char *contender,
                                                    size_t *complaints, const char *format, ...);

/* Says which samples are further from the CPU's than a 9/7 file's `lossy_peak`, and returns whether none is.
 */
bool samples_are_right(const Batch *batch, jet2k_backend residency, int64_t lossy_peak, const char *decoder);

#endif
