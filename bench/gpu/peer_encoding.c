/* nvJPEG2000's encoder, set to make files like ours. */
#include "peer_lanes.h"

#include <math.h>
#include <stdlib.h>

enum { STEP_TRIALS = 8, MOST_TRIAL_FILES = 16 };

/* The search for a step starts here, as a fraction of the range, and reaches 32 times further either way. */
static const double FIRST_STEP = 0.02, FIRST_OCTAVES = 2.5;

static void open_lane(Lane *lane)
{
    MUST(calls, nvjpeg2kEncoderCreateSimple, &lane->encoder.handle);
    MUST(calls, nvjpeg2kEncodeStateCreate, lane->encoder.handle, &lane->encoder.state);
    MUST(calls, nvjpeg2kEncodeParamsCreate, &lane->encoder.params);
}

static void close_lane(Lane *lane)
{
    calls.nvjpeg2kEncodeParamsDestroy(lane->encoder.params);
    calls.nvjpeg2kEncodeStateDestroy(lane->encoder.state);
    calls.nvjpeg2kEncoderDestroy(lane->encoder.handle);
}

/* From the header of our first file, which the batch's others share. */
static nvjpeg2kStatus_t configure(Lane *lane, const jet2k_info *info)
{
    if (info->component_count > MOST_COMPONENTS) return NVJPEG2K_STATUS_JPEG_NOT_SUPPORTED;
    nvjpeg2kImageComponentInfo_t *components = lane->encoder.components;
    for (uint32_t i = 0; i < info->component_count; i++) {
        jet2k_channel channel = info->components[i];
        components[i] =
            (nvjpeg2kImageComponentInfo_t){channel.width, channel.height, channel.bits, channel.is_signed};
    }
    bool is_ht = info->coder == JET2K_CODER_HT;
    nvjpeg2kEncodeConfig_t config = {
        .stream_type = NVJPEG2K_STREAM_JP2,
        .color_space = info->colour == JET2K_COLOUR_RGB ? NVJPEG2K_COLORSPACE_SRGB : NVJPEG2K_COLORSPACE_GRAY,
        .rsiz = is_ht ? NVJPEG2K_RSIZ_HT : 0,
        .image_width = info->width,
        .image_height = info->height,
        .num_components = info->component_count,
        .image_comp_info = components,
        .prog_order = (nvjpeg2kProgOrder_t)info->progression,
        .num_layers = 1,
        .mct_mode = info->component_transform,
        .num_resolutions = info->levels + 1,
        .code_block_w = info->block_width,
        .code_block_h = info->block_height,
        .encode_modes = is_ht ? NVJPEG2K_MODE_HT : 0,
        .irreversible = !info->reversible,
    };
    nvjpeg2kStatus_t status = calls.nvjpeg2kEncodeParamsSetEncodeConfig(lane->encoder.params, &config);
    return status
               ? status
               : calls.nvjpeg2kEncodeParamsSetInputFormat(lane->encoder.params, NVJPEG2K_FORMAT_INTERLEAVED);
}

static nvjpeg2kStatus_t queue(const Lane *lane, nvjpeg2kImage_t *samples, size_t item)
{
    (void)item;
    return calls.nvjpeg2kEncode(lane->encoder.handle, lane->encoder.state, lane->encoder.params, samples,
                                lane->stream);
}

/* With no `data`, it waits and tells the size. */
static nvjpeg2kStatus_t retrieve(const Lane *lane, uint8_t *data, size_t *size)
{
    return calls.nvjpeg2kEncodeRetrieveBitstream(lane->encoder.handle, lane->encoder.state, data, size,
                                                 lane->stream);
}

static nvjpeg2kStatus_t collect(const Lane *lane, size_t item)
{
    jet2k_output *output = &lane->batch->encodings[item].output;
    size_t size = 0;
    nvjpeg2kStatus_t status = retrieve(lane, NULL, &size);
    output->size = size;
    size = MIN(size, output->capacity);
    return status ? status : retrieve(lane, mirror_at(&lane->batch->outputs, ON_HOST, item), &size);
}

/* It takes no size, and scales steps in its own way: so this finds the one that gives our files' size. */
static nvjpeg2kStatus_t find_step(Lane *lane)
{
    const Batch *batch = lane->batch;
    lane->encoder.step = ldexp(FIRST_STEP, (int)batch->files->original->shape.bits);
    nvjpeg2kStatus_t status = NVJPEG2K_STATUS_SUCCESS;
    for (int trial = 0; trial < STEP_TRIALS && !status; trial++) {
        size_t theirs = 0, ours = 0;
        status = calls.nvjpeg2kEncodeParamsSpecifyQuality(
            lane->encoder.params, NVJPEG2K_QUALITY_TYPE_QUANTIZATION_STEP, lane->encoder.step);
        for (size_t item = 0; item < MIN(batch->file_count, MOST_TRIAL_FILES) && !status; item++) {
            size_t size = 0;
            status = queue_item(&peer_encoding, lane, item);
            if (!status) status = retrieve(lane, NULL, &size);
            theirs += size, ours += batch->files[item].file.size;
        }
        lane->encoder.step *= exp2(ldexp(theirs > ours ? FIRST_OCTAVES : -FIRST_OCTAVES, -trial));
    }
    return status;
}

static nvjpeg2kStatus_t tune(Lane *lane, const Lane *first, jet2k_context *cpu)
{
    const Coded *coded = lane->batch->files;
    jet2k_image *image = open_or_die(cpu, source_of(coded->file));
    nvjpeg2kStatus_t status = configure(lane, jet2k_get_info(image));
    jet2k_close(image);
    if (status || coded->reversible) return status;
    /* Its only rate control is a PSNR, and only for classic blocks. */
    if (coded->recipe.ratio > 0 && coded->recipe.format == JET2K_FORMAT_JP2 && isfinite(lane->batch->psnr))
        return calls.nvjpeg2kEncodeParamsSpecifyQuality(lane->encoder.params,
                                                        NVJPEG2K_QUALITY_TYPE_TARGET_PSNR, lane->batch->psnr);
    if (lane == first) status = find_step(lane);
    return status ? status
                  : calls.nvjpeg2kEncodeParamsSpecifyQuality(
                        lane->encoder.params, NVJPEG2K_QUALITY_TYPE_QUANTIZATION_STEP, first->encoder.step);
}

/* Decodes the last copy of each picture, which is the likeliest to have met a state that was in use. */
static void judge(Batch *batch, jet2k_context *cpu)
{
    size_t wrong = 0;
    batch->peer_psnr = batch->peer_size_ratio = 0;
    for (size_t item = batch->count - batch->file_count; item < batch->count; item++) {
        const Coded *ours = coded_of(batch, item);
        size_t size = batch->encodings[item].output.size;
        Coded theirs = {"nvJPEG2000's file",
                        {memcpy(allocate(size), mirror_at(&batch->outputs, ON_HOST, item), size), size},
                        ours->options};
        double psnr = NAN;
        if (coded_prepare(&theirs, cpu)) {
            if (!theirs.is_damaged) psnr = psnr_of(ours, &theirs.expected);
            coded_free(&theirs);
        }
        if (isnan(psnr) || (ours->reversible && !isinf(psnr)))
            complain(batch, item, "nvJPEG2000", &wrong, "its file does not give the picture back");
        batch->peer_psnr += psnr / (double)batch->file_count;
        batch->peer_size_ratio += (double)size / (double)ours->file.size / (double)batch->file_count;
    }
}

const PeerTask peer_encoding = {open_lane, close_lane, tune, queue, collect, judge};
