/* JPEG for surfaces on a CUDA device, by nvJPEG. */
#ifndef JK_JPEG_ON_GPU_H
#define JK_JPEG_ON_GPU_H

#include "gpu/gpu.h"

typedef struct JpegVerdict {
    bool on_device;     /* the request is done or has failed there; otherwise it is the CPU's to do */
    const char *reason; /* for the route row; NULL for a request that failed before anything was decided */
} JpegVerdict;

enum { MOST_JPEGS_TOGETHER = 1024 };

/* Does what nvJPEG can of some of the first requests, and returns how many it has given a verdict. */
size_t jk_run_jpeg_requests_on_gpu(Engine *engine, Gpu *gpu, Request *requests, size_t count,
                                   unsigned threads, Figures *figures,
                                   JpegVerdict verdicts[MOST_JPEGS_TOGETHER]);

/* Comes before jk_close_gpu. */
void jk_close_nvjpeg(Gpu *gpu);

#endif
