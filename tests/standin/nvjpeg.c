/* A stand-in for the calls of nvJPEG that the library makes, on libjpeg-turbo and the stand-in driver. Its
 * inverse DCT is another than the CPU route's. The hybrid back end's samples wait in its state for the
 * stream, and the hardware's take no notice of the stream. A call outside a CUDA context aborts.
 *
 * Settings and counters, through standin.h:
 *     nvjpeg_hardware       1 (the default) if there is a hardware decoder; it takes neither regions nor
 * 4:1:1 nvjpeg_flaws          Flaw bits: the hardware's, and eight places higher the hybrid back end's
 *     nvjpeg_largest_batch  a larger one is out of memory
 *     nvjpeg_fail_call      counts down with each call that makes or decodes; at 0 it returns
 * `nvjpeg_failure` nvjpeg_batches, nvjpeg_pictures, live_nvjpeg_objects */
#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include "standin.h"
#pragma GCC visibility push(default)
#include <nvjpeg.h>
#pragma GCC visibility pop

typedef enum { REPEATS_CHROMA = 1, OVERRUNS_ROWS = 2, IGNORES_ADOBE = 4, WRITES_NOTHING = 8 } Flaw;

struct nvjpegHandle {
    bool is_hardware;
    unsigned flags;
};

typedef struct Samples {
    struct Samples *next;
    unsigned char bytes[];
} Samples;

struct nvjpegJpegState {
    int batch_size; /* 0 after a failure, until it is initialised again */
    nvjpegOutputFormat_t format;
    Samples *samples;
};

struct nvjpegJpegStream {
    bool is_411;
};

struct nvjpegDecodeParams {
    nvjpegOutputFormat_t format;
    int x, y, width, height;
};

#define CHECK(condition, status)                         \
    do {                                                 \
        if (!(condition)) return NVJPEG_STATUS_##status; \
    } while (0)

static int64_t add_to(const char *name, int64_t amount)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    int64_t value = standin_get(name) + amount;
    standin_set(name, value);
    pthread_mutex_unlock(&lock);
    return value;
}

static void require_context(void)
{
    CUcontext context;
    if (cuCtxPopCurrent(&context) || cuCtxPushCurrent(context)) abort();
}

static nvjpegStatus_t begin_call(void)
{
    require_context();
    return add_to("nvjpeg_fail_call", -1) ? NVJPEG_STATUS_SUCCESS
                                          : (nvjpegStatus_t)standin_get("nvjpeg_failure");
}

static void *create(size_t size, nvjpegStatus_t *status)
{
    *status = begin_call();
    void *object = *status ? NULL : calloc(1, size);
    if (object) add_to("live_nvjpeg_objects", 1);
    if (!object && !*status) abort();
    return object;
}

static nvjpegStatus_t destroy(void *object)
{
    require_context();
    add_to("live_nvjpeg_objects", -1);
    free(object);
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegCreateEx(nvjpegBackend_t backend, nvjpegDevAllocator_t *device,
                              nvjpegPinnedAllocator_t *pinned, unsigned flags, nvjpegHandle_t *handle)
{
    const bool is_hardware = backend == NVJPEG_BACKEND_HARDWARE;
    CHECK(!device && !pinned && (is_hardware || backend == NVJPEG_BACKEND_GPU_HYBRID), INVALID_PARAMETER);
    CHECK(!is_hardware || standin_get("nvjpeg_hardware"), ARCH_MISMATCH);
    nvjpegStatus_t status;
    if ((*handle = create(sizeof **handle, &status))) **handle = (struct nvjpegHandle){is_hardware, flags};
    return status;
}

#define DEFINE_CREATE(Kind)                                                            \
    nvjpegStatus_t nvjpeg##Kind##Create(nvjpegHandle_t handle, nvjpeg##Kind##_t *made) \
    {                                                                                  \
        nvjpegStatus_t status = NVJPEG_STATUS_NOT_INITIALIZED;                         \
        if (handle) *made = create(sizeof **made, &status);                            \
        return status;                                                                 \
    }
DEFINE_CREATE(JpegState)
DEFINE_CREATE(JpegStream)
DEFINE_CREATE(DecodeParams)

static void free_samples(nvjpegJpegState_t state)
{
    for (Samples *next; state->samples; state->samples = next) {
        next = state->samples->next;
        free(state->samples);
    }
}

nvjpegStatus_t nvjpegDestroy(nvjpegHandle_t handle) { return destroy(handle); }
nvjpegStatus_t nvjpegJpegStreamDestroy(nvjpegJpegStream_t stream) { return destroy(stream); }
nvjpegStatus_t nvjpegDecodeParamsDestroy(nvjpegDecodeParams_t params) { return destroy(params); }

nvjpegStatus_t nvjpegJpegStateDestroy(nvjpegJpegState_t state)
{
    free_samples(state);
    return destroy(state);
}

nvjpegStatus_t nvjpegDecodeParamsSetOutputFormat(nvjpegDecodeParams_t params, nvjpegOutputFormat_t format)
{
    params->format = format;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegDecodeParamsSetROI(nvjpegDecodeParams_t params, int x, int y, int width, int height)
{
    params->x = x, params->y = y, params->width = width, params->height = height;
    return NVJPEG_STATUS_SUCCESS;
}

/* ---- Decoding */

typedef struct Decoder {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    jmp_buf escape;
    unsigned flaws;
    unsigned char *pixels;
} Decoder;

static void fail(j_common_ptr jpeg) { longjmp(((Decoder *)jpeg)->escape, 1); }
static void say_nothing(j_common_ptr jpeg) { (void)jpeg; }

/* With no state, only the header. */
static bool read_file(Decoder *decoder, nvjpegHandle_t handle, nvjpegJpegState_t state,
                      const unsigned char *data, size_t size)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    jpeg->err = jpeg_std_error(&decoder->errors);
    decoder->errors.error_exit = fail, decoder->errors.output_message = say_nothing;
    decoder->flaws = (unsigned)standin_get("nvjpeg_flaws") >> (handle->is_hardware ? 0 : 8);
    if (setjmp(decoder->escape)) return false;
    jpeg_create_decompress(jpeg);
    jpeg_mem_src(jpeg, data, size);
    jpeg_read_header(jpeg, TRUE);
    if (!state) return true;
    if (decoder->flaws & IGNORES_ADOBE && jpeg->num_components == 3) jpeg->jpeg_color_space = JCS_YCbCr;
    jpeg->out_color_space = state->format == NVJPEG_OUTPUT_UNCHANGED ? jpeg->jpeg_color_space
                            : state->format == NVJPEG_OUTPUT_Y       ? JCS_GRAYSCALE
                            : state->format == NVJPEG_OUTPUT_BGR || state->format == NVJPEG_OUTPUT_BGRI
                                ? JCS_EXT_BGR
                                : JCS_RGB;
    jpeg->dct_method = JDCT_FLOAT;
    jpeg->do_fancy_upsampling = handle->flags & (NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION) &&
                                !(decoder->flaws & REPEATS_CHROMA) &&
                                state->format != NVJPEG_OUTPUT_UNCHANGED;
    jpeg_start_decompress(jpeg);
    size_t pitch = (size_t)jpeg->output_width * (size_t)jpeg->output_components;
    if (!(decoder->pixels = calloc(jpeg->output_height, pitch))) abort();
    while (jpeg->output_scanline < jpeg->output_height)
        jpeg_read_scanlines(jpeg, &(JSAMPROW){decoder->pixels + jpeg->output_scanline * pitch}, 1);
    return !decoder->errors.num_warnings || !(handle->flags & (NVJPEG_FLAGS_BITSTREAM_STRICT));
}

static bool queue_plane(const Decoder *decoder, nvjpegJpegState_t state, struct nvjpegDecodeParams region,
                        int plane, const nvjpegImage_t *image, CUstream stream)
{
    const struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    const bool is_raw = state->format == NVJPEG_OUTPUT_UNCHANGED;
    const size_t step_x =
        is_raw ? (size_t)(jpeg->max_h_samp_factor / jpeg->comp_info[plane].h_samp_factor) : 1;
    const size_t step_y =
        is_raw ? (size_t)(jpeg->max_v_samp_factor / jpeg->comp_info[plane].v_samp_factor) : 1;
    const size_t channels = state->format >= NVJPEG_OUTPUT_RGBI ? 3 : 1;
    const size_t width = ((size_t)region.width + step_x - 1) / step_x,
                 height = ((size_t)region.height + step_y - 1) / step_y;
    const size_t row_size = width * channels + !!(decoder->flaws & OVERRUNS_ROWS);
    Samples *samples = calloc(1, sizeof *samples + row_size * height);
    if (!samples) abort();
    samples->next = state->samples, state->samples = samples;
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width * channels; x++) {
            size_t pixel = ((size_t)region.y + y * step_y) * jpeg->output_width + (size_t)region.x +
                           x / channels * step_x;
            samples->bytes[y * row_size + x] =
                decoder->pixels[pixel * (size_t)jpeg->output_components + (size_t)plane + x % channels];
        }
    CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = samples->bytes,
                          .srcPitch = row_size,
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .dstDevice = (uintptr_t)image->channel[plane],
                          .dstPitch = image->pitch[plane],
                          .WidthInBytes = row_size,
                          .Height = height};
    return decoder->flaws & WRITES_NOTHING || !cuMemcpy2DAsync(&copy, stream);
}

static nvjpegStatus_t decode(nvjpegHandle_t handle, nvjpegJpegState_t state, const unsigned char *data,
                             size_t size, const nvjpegImage_t *image, nvjpegDecodeParams_t params,
                             CUstream stream)
{
    CHECK(!params || (!handle->is_hardware && params->format == state->format), INVALID_PARAMETER);
    Decoder decoder = {0};
    nvjpegStatus_t status =
        read_file(&decoder, handle, state, data, size) ? NVJPEG_STATUS_SUCCESS : NVJPEG_STATUS_BAD_JPEG;
    const struct nvjpegDecodeParams whole = {.width = (int)decoder.jpeg.image_width,
                                             (int)decoder.jpeg.image_height};
    for (int plane = 0;
         !status && plane < (state->format >= NVJPEG_OUTPUT_RGBI ? 1 : decoder.jpeg.output_components);
         plane++)
        if (!queue_plane(&decoder, state, params ? *params : whole, plane, image, stream))
            status = NVJPEG_STATUS_EXECUTION_FAILED;
    free(decoder.pixels);
    jpeg_destroy_decompress(&decoder.jpeg);
    return status;
}

nvjpegStatus_t nvjpegJpegStreamParseHeader(nvjpegHandle_t handle, const unsigned char *data, size_t size,
                                           nvjpegJpegStream_t stream)
{
    Decoder decoder = {0};
    bool is_read = read_file(&decoder, handle, NULL, data, size);
    stream->is_411 = decoder.jpeg.max_h_samp_factor == 4;
    jpeg_destroy_decompress(&decoder.jpeg);
    return is_read ? NVJPEG_STATUS_SUCCESS : NVJPEG_STATUS_BAD_JPEG;
}

/* As in the real one, 0 means that it is supported. */
nvjpegStatus_t nvjpegDecodeBatchedSupportedEx(nvjpegHandle_t handle, nvjpegJpegStream_t stream,
                                              nvjpegDecodeParams_t params, int *is_supported)
{
    *is_supported = handle->is_hardware && (stream->is_411 || params);
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegDecodeBatchedSupported(nvjpegHandle_t handle, nvjpegJpegStream_t stream,
                                            int *is_supported)
{
    return nvjpegDecodeBatchedSupportedEx(handle, stream, NULL, is_supported);
}

nvjpegStatus_t nvjpegDecodeBatchedInitialize(nvjpegHandle_t handle, nvjpegJpegState_t state, int batch_size,
                                             int threads, nvjpegOutputFormat_t format)
{
    CHECK(handle && batch_size > 0 && threads > 0, INVALID_PARAMETER);
    CHECK(batch_size <= standin_get("nvjpeg_largest_batch"), ALLOCATOR_FAILURE);
    free_samples(state);
    state->batch_size = batch_size, state->format = format;
    return begin_call();
}

nvjpegStatus_t nvjpegDecodeBatchedEx(nvjpegHandle_t handle, nvjpegJpegState_t state,
                                     const unsigned char *const *data, const size_t *sizes,
                                     nvjpegImage_t *images, nvjpegDecodeParams_t *params, cudaStream_t stream)
{
    CHECK(state->batch_size, NOT_INITIALIZED);
    CHECK(!handle->is_hardware || !cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), EXECUTION_FAILED);
    nvjpegStatus_t status = begin_call();
    for (int i = 0; i < state->batch_size && !status; i++)
        status = decode(handle, state, data[i], sizes[i], &images[i], params ? params[i] : NULL, stream);
    if (handle->is_hardware) cuStreamDestroy(stream);
    if (status) state->batch_size = 0;
    add_to("nvjpeg_batches", 1), add_to("nvjpeg_pictures", state->batch_size);
    return status;
}

nvjpegStatus_t nvjpegDecodeBatched(nvjpegHandle_t handle, nvjpegJpegState_t state,
                                   const unsigned char *const *data, const size_t *sizes,
                                   nvjpegImage_t *images, cudaStream_t stream)
{
    return nvjpegDecodeBatchedEx(handle, state, data, sizes, images, NULL, stream);
}
