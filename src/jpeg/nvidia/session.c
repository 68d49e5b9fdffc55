#include <stdlib.h>

#include "jpeg/nvidia/state.h"

static jet2k_status start_session(Session *session, jet2k_report *report)
{
    /* By default it repeats chroma, which libjpeg interpolates, and passes over some damage. */
    const unsigned flags = (NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION) | (NVJPEG_FLAGS_BITSTREAM_STRICT);
    nvjpegBackend_t backend =
        session->unit == UNIT_HARDWARE ? NVJPEG_BACKEND_HARDWARE : NVJPEG_BACKEND_GPU_HYBRID;
    nvjpegHandle_t handle;
    nvjpegJpegState_t state;
    nvjpegJpegStream_t header;
    TRY(NVJPEG(report, nvjpegCreateEx, backend, NULL, NULL, flags, &handle));
    session->handle = handle;
    TRY(NVJPEG(report, nvjpegJpegStateCreate, handle, &state));
    session->state = state;
    TRY(NVJPEG(report, nvjpegJpegStreamCreate, handle, &header));
    session->header = header;
    return JET2K_OK;
}

jet2k_status jk_open_nvjpeg_session(Session **opened, Unit unit, jet2k_report *report)
{
    Session *session = calloc(1, sizeof *session);
    REQUIRE(session, report, JET2K_ERROR_MEMORY, "cannot allocate a session of nvJPEG");
    session->unit = unit;
    jet2k_status status = start_session(session, report);
    if (status)
        jk_close_nvjpeg_session(session);
    else
        *opened = session;
    return status;
}

void jk_close_nvjpeg_session(Session *session)
{
    for (size_t i = 0; i < MOST_JPEGS_TOGETHER && session->regions[i]; i++)
        jk_nvjpeg.nvjpegDecodeParamsDestroy(session->regions[i]);
    if (session->header) jk_nvjpeg.nvjpegJpegStreamDestroy(session->header);
    if (session->state) jk_nvjpeg.nvjpegJpegStateDestroy(session->state);
    if (session->handle) jk_nvjpeg.nvjpegDestroy(session->handle);
    free(session);
}

static jet2k_status set_region(Session *session, size_t place, const Job *job, jet2k_report *report)
{
    nvjpegDecodeParams_t region = session->regions[place];
    if (!region) TRY(NVJPEG(report, nvjpegDecodeParamsCreate, session->handle, &region));
    session->regions[place] = region;
    Rect window = job->request->window;
    TRY(NVJPEG(report, nvjpegDecodeParamsSetOutputFormat, region, job->kind.format));
    return NVJPEG(report, nvjpegDecodeParamsSetROI, region, (int)window.x0, (int)window.y0,
                  (int)rect_width(window), (int)rect_height(window));
}

bool jk_nvjpeg_takes(Session *session, const Job *job)
{
    int refuses = 1; /* its `is_supported` is 0 for yes */
    if (jk_nvjpeg.nvjpegJpegStreamParseHeader(session->handle, job->data, job->size, session->header))
        return false;
    if (!job->kind.cropped)
        return !jk_nvjpeg.nvjpegDecodeBatchedSupported(session->handle, session->header, &refuses) &&
               !refuses;
    return !set_region(session, 0, job, &(jet2k_report){0}) &&
           !jk_nvjpeg.nvjpegDecodeBatchedSupportedEx(session->handle, session->header, session->regions[0],
                                                     &refuses) &&
           !refuses;
}

static nvjpegImage_t image_of(const Request *request)
{
    nvjpegImage_t image = {0};
    for (uint32_t c = 0; c < raster_count(request->packing, request->view.shape.channel_count); c++)
        image.channel[c] = request->rasters[c].data, image.pitch[c] = request->rasters[c].pitch;
    return image;
}

static jet2k_status submit(Session *session, Queue *queue, Job *const *jobs, size_t count, unsigned threads,
                           jet2k_report *report)
{
    const JobKind kind = jobs[0]->kind;
    for (size_t i = 0; i < count; i++) {
        session->data[i] = jobs[i]->data, session->sizes[i] = jobs[i]->size;
        session->images[i] = image_of(jobs[i]->request);
        if (kind.cropped) TRY(set_region(session, i, jobs[i], report));
    }
    TRY(NVJPEG(report, nvjpegDecodeBatchedInitialize, session->handle, session->state, (int)count,
               (int)threads, kind.format));
    if (kind.cropped)
        return NVJPEG(report, nvjpegDecodeBatchedEx, session->handle, session->state, session->data,
                      session->sizes, session->images, session->regions, jk_cuda_stream(queue));
    return NVJPEG(report, nvjpegDecodeBatched, session->handle, session->state, session->data, session->sizes,
                  session->images, jk_cuda_stream(queue));
}

jet2k_status jk_run_nvjpeg_batch(Session *session, Queue *queue, Job *const *jobs, size_t count,
                                 unsigned threads, Figures *figures, jet2k_report *report)
{
    for (size_t i = 0; i < count; i++) {
        void *stream = jobs[i]->request->on_device->stream;
        if (!i || stream != jobs[i - 1]->request->on_device->stream) jk_cuda_follow(queue, stream);
    }
    /* Nothing promises that the hardware decoder, which is no kernel, waits for the stream. */
    if (session->unit == UNIT_HARDWARE || has_failed(queue)) TRY(jk_cuda_wait(queue, figures, report));
    jet2k_report submission = {0};
    queue->device->driver->begin_range(queue, "nvjpeg");
    submit(session, queue, jobs, count, threads, &submission);
    queue->device->driver->end_range(queue);
    TRY(jk_cuda_wait(queue, figures, report));
    jk_merge_report(report, &submission);
    return submission.status;
}
