/* The decoding calls of nvJPEG2000 that bench/gpu makes, on our CPU decoder, to rehearse it with no card. */
#include "nvjpeg2k_support.h"

struct nvjpeg2kHandle {
    jet2k_context *context;
};

/* The samples wait here for the stream, so a state that is reused too early gives the wrong picture. */
struct nvjpeg2kDecodeState {
    void *samples;
};

struct nvjpeg2kStream {
    jet2k_image *image;
};

struct nvjpeg2kDecodeParams {
    nvjpeg2kImageFormat_t format;
};

nvjpeg2kStatus_t nvjpeg2kCreateSimple(nvjpeg2kHandle_t *handle)
{
    return CREATE(handle) ? NVJPEG2K_STATUS_ALLOCATOR_FAILURE : create_context(&(*handle)->context);
}

nvjpeg2kStatus_t nvjpeg2kDestroy(nvjpeg2kHandle_t handle)
{
    jet2k_context_destroy(handle->context);
    return destroy(handle);
}

nvjpeg2kStatus_t nvjpeg2kDecodeStateCreate(nvjpeg2kHandle_t handle, nvjpeg2kDecodeState_t *state)
{
    return handle ? CREATE(state) : NVJPEG2K_STATUS_NOT_INITIALIZED;
}

nvjpeg2kStatus_t nvjpeg2kDecodeStateDestroy(nvjpeg2kDecodeState_t state)
{
    free(state->samples);
    return destroy(state);
}

nvjpeg2kStatus_t nvjpeg2kStreamCreate(nvjpeg2kStream_t *stream) { return CREATE(stream); }

nvjpeg2kStatus_t nvjpeg2kStreamDestroy(nvjpeg2kStream_t stream)
{
    jet2k_close(stream->image);
    return destroy(stream);
}

nvjpeg2kStatus_t nvjpeg2kDecodeParamsCreate(nvjpeg2kDecodeParams_t *params) { return CREATE(params); }
nvjpeg2kStatus_t nvjpeg2kDecodeParamsDestroy(nvjpeg2kDecodeParams_t params) { return destroy(params); }

nvjpeg2kStatus_t nvjpeg2kDecodeParamsSetOutputFormat(nvjpeg2kDecodeParams_t params,
                                                     nvjpeg2kImageFormat_t format)
{
    params->format = format;
    return NVJPEG2K_STATUS_SUCCESS;
}

nvjpeg2kStatus_t nvjpeg2kStreamParse(nvjpeg2kHandle_t handle, const unsigned char *data, size_t length,
                                     int save_metadata, int save_stream, nvjpeg2kStream_t stream)
{
    if (save_metadata || save_stream) return NVJPEG2K_STATUS_INVALID_PARAMETER;
    jet2k_close(stream->image);
    stream->image = NULL;
    jet2k_status status = jet2k_open(handle->context, &(jet2k_source){data, length}, &stream->image, NULL);
    return status ? NVJPEG2K_STATUS_BAD_JPEG : NVJPEG2K_STATUS_SUCCESS;
}

nvjpeg2kStatus_t nvjpeg2kDecodeImage(nvjpeg2kHandle_t handle, nvjpeg2kDecodeState_t state,
                                     nvjpeg2kStream_t parsed, nvjpeg2kDecodeParams_t params,
                                     nvjpeg2kImage_t *output, cudaStream_t stream)
{
    const jet2k_info *info = jet2k_get_info(parsed->image);
    if (!handle || params->format != NVJPEG2K_FORMAT_INTERLEAVED ||
        output->num_components != info->component_count)
        return NVJPEG2K_STATUS_INVALID_PARAMETER;
    size_t size = output->pitch_in_bytes[0] * info->components[0].height;
    void *samples = realloc(state->samples, size);
    if (!samples) return NVJPEG2K_STATUS_ALLOCATOR_FAILURE;
    state->samples = samples;
    jet2k_surface surface = interleaved(output, samples, info->components[0].height);
    bool failed =
        jet2k_decode(parsed->image, &(jet2k_decode_options){.view = JET2K_VIEW_COMPONENTS}, &surface, NULL) ||
        cuMemcpyHtoDAsync((uintptr_t)output->pixel_data[0], samples, size, stream);
    return failed ? NVJPEG2K_STATUS_EXECUTION_FAILED : NVJPEG2K_STATUS_SUCCESS;
}
