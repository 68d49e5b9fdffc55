/* What the stand-ins for nvJPEG2000's decoder and encoder share. */
#ifndef JK_NVJPEG2K_SUPPORT_H
#define JK_NVJPEG2K_SUPPORT_H

#include <jet2k.h>
#include <stdlib.h>

#include "standin.h"
#pragma GCC visibility push(default)
#include <nvjpeg2k.h>
#pragma GCC visibility pop

#define CREATE(handle) \
    ((*(handle) = calloc(1, sizeof **(handle))) ? NVJPEG2K_STATUS_SUCCESS : NVJPEG2K_STATUS_ALLOCATOR_FAILURE)

static inline nvjpeg2kStatus_t destroy(void *handle)
{
    free(handle);
    return NVJPEG2K_STATUS_SUCCESS;
}

static inline nvjpeg2kStatus_t create_context(jet2k_context **context)
{
    jet2k_status status = jet2k_context_create(&(jet2k_context_options){.threads = 1}, context, NULL);
    return status ? NVJPEG2K_STATUS_ALLOCATOR_FAILURE : NVJPEG2K_STATUS_SUCCESS;
}

static inline jet2k_surface interleaved(const nvjpeg2kImage_t *image, void *data, uint32_t height)
{
    static const jet2k_sample_type types[] = {[NVJPEG2K_UINT8] = JET2K_SAMPLE_U8,
                                              [NVJPEG2K_UINT16] = JET2K_SAMPLE_U16,
                                              [NVJPEG2K_INT16] = JET2K_SAMPLE_I16};
    size_t pitch = image->pitch_in_bytes[0];
    return (jet2k_surface){data, pitch * height, types[image->pixel_type], .row_pitch = pitch};
}

#endif
