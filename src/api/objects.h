/* What is behind the public handles. */
#ifndef JK_OBJECTS_H
#define JK_OBJECTS_H

#include "api/route.h"
#include "base/cancel.h"
#include "jpeg/jpeg.h"

struct jet2k_context {
    atomic_uint references; /* the creator's, and one for each image, encoder and buffer */
    atomic_int process;     /* that the threads and locks belong to */
    uint32_t threads;
    Limits limits;
    BlockRoute forced_blocks;
    Devices devices;
    Profiler profiler;
    Engine engine;
};

struct jet2k_image {
    jet2k_context *context;
    atomic_int process; /* that the file's lock and borrowed tiles belong to */
    File file;
    Arena arena;
    Picture picture;
    jet2k_info info;
    uint32_t warnings;                   /* of the boxes and the main header */
    atomic_uint_least64_t unreported_ns; /* spent on parsing that no profile has counted yet */
};

/* Every call that uses a context's threads or memory starts with this. After fork(), it revives them. */
void jk_enter_context(jet2k_context *context);
/* The same for an image's tiles, once its context has been entered. */
void jk_enter_image(jet2k_image *image);

/* For a call whose option is `threads`. */
static inline uint32_t threads_for(const jet2k_context *context, uint32_t threads)
{
    return threads ? MIN(threads, context->threads) : context->threads;
}

/* Gives the place for a call's report: the caller's if there is one, cleared. */
static inline jet2k_report *begin_report(jet2k_report *given, jet2k_report *own)
{
    jet2k_report *report = given ? given : own;
    clear_report(report);
    return report;
}

static inline jet2k_status refuse_null(jet2k_report *report)
{
    jet2k_report own;
    return FAIL(begin_report(report, &own), JET2K_ERROR_ARGUMENT,
                "only the options and the report may be NULL");
}

/* As jet2k_open, under any limits. */
jet2k_status jk_open_image(jet2k_context *context, const jet2k_source *source, const Limits *limits,
                           jet2k_image **opened, jet2k_report *report);

/* Checks the window of a request that has been started. */
jet2k_status jk_request_window(Request *request, jet2k_image *image, const jet2k_decode_options *options);

/* Measures a call for the profile and the trace. */
typedef struct Call {
    jet2k_context *context;
    uint64_t start; /* 0 unless profiling */
    uint64_t span;
    Figures figures;   /* if profiling */
    bool sink_is_ours; /* so its time has a row of its own */
} Call;

void jk_begin_call(Call *call, jet2k_context *context);

/* The time that opening took goes to the first call that decodes the image. */
static inline void count_opening(Call *call, jet2k_image *image)
{
    if (call->start) call->figures.of[TIME_PARSE] += atomic_exchange(&image->unreported_ns, 0);
}

/* Runs the requests, which have all been started, each on its route, and records the call. */
void jk_complete_call(Call *call, Operation operation, Router *router, Request *requests, Routing *routes,
                      size_t count, uint32_t threads);

static inline void run_on_cpu(Engine *engine, const Routing *route, Request *requests, size_t count,
                              unsigned threads, Figures *figures)
{
    (route->jpeg ? jk_run_jpeg_requests : jk_run_requests)(engine, requests, count, threads, figures);
}

/* The same, for surfaces on the route's GPU. */
void jk_run_requests_and_upload(Engine *engine, const Routing *route, Request *requests, size_t count,
                                unsigned threads, Figures *figures);
/* And for a route that tries nvJPEG. Each of `routes` is told what became of its request. */
void jk_run_jpeg_requests_for_cuda(Engine *engine, const Routing *route, Request *requests, Routing *routes,
                                   size_t count, unsigned threads, Figures *figures);

#endif
