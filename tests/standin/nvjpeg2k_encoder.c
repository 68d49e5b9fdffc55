/* The encoding calls of nvJPEG2000 that bench/gpu makes, on our CPU encoder, with its documented limits. */
#include "nvjpeg2k_support.h"

#include <string.h>

struct nvjpeg2kEncoder {
    jet2k_context *context;
};

/* Holds one file, so a state that is reused too early gives the wrong picture. */
struct nvjpeg2kEncodeState {
    jet2k_output file;
};

struct nvjpeg2kEncodeParams {
    jet2k_picture picture;
    jet2k_encode_options options;
    nvjpeg2kImageFormat_t format;
    bool irreversible;
};

nvjpeg2kStatus_t nvjpeg2kEncoderCreateSimple(nvjpeg2kEncoder_t *encoder)
{
    return CREATE(encoder) ? NVJPEG2K_STATUS_ALLOCATOR_FAILURE : create_context(&(*encoder)->context);
}

nvjpeg2kStatus_t nvjpeg2kEncoderDestroy(nvjpeg2kEncoder_t encoder)
{
    jet2k_context_destroy(encoder->context);
    return destroy(encoder);
}

nvjpeg2kStatus_t nvjpeg2kEncodeStateCreate(nvjpeg2kEncoder_t encoder, nvjpeg2kEncodeState_t *state)
{
    return encoder ? CREATE(state) : NVJPEG2K_STATUS_NOT_INITIALIZED;
}

nvjpeg2kStatus_t nvjpeg2kEncodeStateDestroy(nvjpeg2kEncodeState_t state)
{
    free(state->file.data);
    return destroy(state);
}

nvjpeg2kStatus_t nvjpeg2kEncodeParamsCreate(nvjpeg2kEncodeParams_t *params) { return CREATE(params); }
nvjpeg2kStatus_t nvjpeg2kEncodeParamsDestroy(nvjpeg2kEncodeParams_t params) { return destroy(params); }

static bool is_block_side(uint32_t side) { return side == 32 || side == 64; }

nvjpeg2kStatus_t nvjpeg2kEncodeParamsSetEncodeConfig(nvjpeg2kEncodeParams_t params,
                                                     nvjpeg2kEncodeConfig_t *config)
{
    bool is_ht = config->rsiz == NVJPEG2K_RSIZ_HT;
    if (config->encode_modes != (is_ht ? NVJPEG2K_MODE_HT : 0) || config->num_layers != 1 ||
        !is_block_side(config->code_block_w) || !is_block_side(config->code_block_h) ||
        config->num_resolutions > config->image_width || config->num_resolutions > config->image_height)
        return NVJPEG2K_STATUS_INVALID_PARAMETER;
    nvjpeg2kImageComponentInfo_t first = *config->image_comp_info;
    params->picture = (jet2k_picture){first.component_width, first.component_height, config->num_components,
                                      first.precision, first.sgn};
    params->options = (jet2k_encode_options){is_ht ? JET2K_FORMAT_JPH : JET2K_FORMAT_JP2,
                                             .block = {config->code_block_w, config->code_block_h},
                                             .has_levels = true,
                                             .has_progression = true,
                                             .levels = config->num_resolutions - 1,
                                             .progression = (jet2k_progression)config->prog_order,
                                             .component_transform = config->mct_mode ? JET2K_ON : JET2K_OFF,
                                             .backend = JET2K_BACKEND_CPU};
    params->irreversible = config->irreversible;
    return NVJPEG2K_STATUS_SUCCESS;
}

nvjpeg2kStatus_t nvjpeg2kEncodeParamsSpecifyQuality(nvjpeg2kEncodeParams_t params, nvjpeg2kQualityType_t type,
                                                    double value)
{
    bool is_step = type == NVJPEG2K_QUALITY_TYPE_QUANTIZATION_STEP;
    bool is_psnr = type == NVJPEG2K_QUALITY_TYPE_TARGET_PSNR && params->options.format == JET2K_FORMAT_JP2;
    if (!params->irreversible || value < 0 || !(is_step || is_psnr)) return NVJPEG2K_STATUS_INVALID_PARAMETER;
    params->options.qstep = is_step ? value / (1U << params->picture.bits) : 0;
    params->options.psnr = is_psnr ? value : 0;
    return NVJPEG2K_STATUS_SUCCESS;
}

nvjpeg2kStatus_t nvjpeg2kEncodeParamsSetInputFormat(nvjpeg2kEncodeParams_t params,
                                                    nvjpeg2kImageFormat_t format)
{
    params->format = format;
    return NVJPEG2K_STATUS_SUCCESS;
}

nvjpeg2kStatus_t nvjpeg2kEncode(nvjpeg2kEncoder_t encoder, nvjpeg2kEncodeState_t state,
                                nvjpeg2kEncodeParams_t params, const nvjpeg2kImage_t *input,
                                cudaStream_t stream)
{
    if (params->format != NVJPEG2K_FORMAT_INTERLEAVED ||
        input->num_components != params->picture.channel_count)
        return NVJPEG2K_STATUS_INVALID_PARAMETER;
    free(state->file.data);
    state->file = (jet2k_output){0};
    uint32_t height = params->picture.height;
    jet2k_surface surface = interleaved(input, malloc(input->pitch_in_bytes[0] * height), height);
    bool failed =
        !surface.data ||
        cuMemcpyDtoHAsync(surface.data, (uintptr_t)input->pixel_data[0], surface.size, stream) ||
        cuStreamSynchronize(stream) ||
        jet2k_encode(encoder->context, &params->picture, &surface, &params->options, &state->file, NULL);
    free(surface.data);
    return failed ? NVJPEG2K_STATUS_EXECUTION_FAILED : NVJPEG2K_STATUS_SUCCESS;
}

nvjpeg2kStatus_t nvjpeg2kEncodeRetrieveBitstream(nvjpeg2kEncoder_t encoder, nvjpeg2kEncodeState_t state,
                                                 unsigned char *data, size_t *length, cudaStream_t stream)
{
    if (!encoder || !state->file.data || (data && *length < state->file.size))
        return NVJPEG2K_STATUS_INVALID_PARAMETER;
    *length = state->file.size;
    if (data) memcpy(data, state->file.data, *length);
    return cuStreamSynchronize(stream) ? NVJPEG2K_STATUS_EXECUTION_FAILED : NVJPEG2K_STATUS_SUCCESS;
}
