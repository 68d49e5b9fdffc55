/* A build without nvJPEG's header leaves every request to the CPU. */
#include "jpeg/on_gpu.h"

#ifndef JK_HAVE_NVJPEG
size_t jk_run_jpeg_requests_on_gpu(Engine *engine, Gpu *gpu, Request *requests, size_t count,
                                   unsigned threads, Figures *figures,
                                   JpegVerdict verdicts[MOST_JPEGS_TOGETHER])
{
    (void)engine, (void)gpu, (void)requests, (void)threads, (void)figures;
    count = MIN(count, MOST_JPEGS_TOGETHER);
    for (size_t i = 0; i < count; i++) verdicts[i] = (JpegVerdict){false, "nvjpeg_not_built"};
    return count;
}

void jk_close_nvjpeg(Gpu *gpu) { (void)gpu; }
#endif
