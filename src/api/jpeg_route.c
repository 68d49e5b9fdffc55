/* JPEG for surfaces on a CUDA device: nvJPEG does what it can, and the CPU decodes and uploads the rest. */
#include "api/objects.h"
#include "jpeg/on_gpu.h"

void jk_run_jpeg_requests_for_cuda(Engine *engine, const Routing *route, Request *requests, Routing *routes,
                                   size_t count, unsigned threads, Figures *figures)
{
    JpegVerdict verdicts[MOST_JPEGS_TOGETHER];
    for (size_t taken; count; requests += taken, routes += taken, count -= taken) {
        taken = jk_run_jpeg_requests_on_gpu(engine, route->gpu, requests, count, threads, figures, verdicts);
        for (size_t i = 0; i < taken; i++) {
            if (!routes[i].reason || routes[i].refused) continue;
            routes[i].reason = verdicts[i].reason;
            /* So that the CPU passes over it, and still shares the others among its threads. */
            if (verdicts[i].on_device) routes[i].path = JET2K_BACKEND_CUDA, requests[i].failed = true;
        }
        jk_run_requests_and_upload(engine, route, requests, taken, threads, figures);
        for (size_t i = 0; i < taken; i++)
            if (verdicts[i].on_device) requests[i].failed = is_error(requests[i].report.status);
    }
}
