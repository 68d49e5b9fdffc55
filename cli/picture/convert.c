#include "picture/convert.h"

#include "picture/lcms_library.h"
#include "picture/samples.h"

#include <stdlib.h>

enum { CHUNK = 1024 }; /* pixels whose planes stay in the first-level cache */

typedef uint16_t Plane[CHUNK];

typedef struct Stream {
    const Conversion *conversion;
    RowConsumer consume;
    void *user;
    Bytes rows;
} Stream;

static void divide_by_alpha(uint16_t *plane, const uint16_t *alpha, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (alpha[i])
            plane[i] = plane[i] >= alpha[i]
                           ? UINT16_MAX
                           : (uint16_t)((plane[i] * (uint32_t)UINT16_MAX + alpha[i] / 2) / alpha[i]);
}

static void convert_chunk(const Conversion *conversion, const uint8_t *in, uint8_t *out, uint32_t count)
{
    const jet2k_shape *from = &conversion->source->shape, *to = &conversion->result.shape;
    Plane planes[MAX_CONVERTED_CHANNELS], rendered[3];
    uint32_t colours = colour_channel_count(from), new_colours = colour_channel_count(to);
    for (uint32_t c = 0; c < colours + from->has_alpha; c++)
        normalise(planes[c], in + c * jet2k_sample_size(from->type), count, from->channel_count, from->type,
                  &conversion->source->channels[c]);
    for (uint32_t c = 0; c < colours && from->premultiplied; c++)
        divide_by_alpha(planes[c], planes[colours], count);
    if (conversion->transform)
        lcms.DoTransformLineStride(conversion->transform, planes, rendered, count, 1, 0, 0, sizeof(Plane),
                                   sizeof(Plane));
    for (uint32_t c = 0; c < to->channel_count; c++) {
        const uint16_t *plane = c == new_colours        ? planes[colours]
                                : conversion->transform ? rendered[c]
                                                        : planes[colours == 1 ? 0 : c];
        denormalise(plane, out + c * jet2k_sample_size(to->type), count, to->channel_count, to->bits);
    }
}

static bool convert_rows(void *user, uint32_t plane, void *samples, uint32_t row_count)
{
    Stream *stream = user;
    const Conversion *conversion = stream->conversion;
    const jet2k_shape *from = &conversion->source->shape, *to = &conversion->result.shape;
    size_t size = bytes_per_row(to) * row_count;
    if (size > stream->rows.size) {
        free(stream->rows.data);
        stream->rows = (Bytes){malloc(size), size};
        if (!stream->rows.data)
            return job_fail(conversion->result.job, "out of memory for %u rows", row_count);
    }

    size_t pixels = (size_t)to->width * row_count;
    size_t in_size = bytes_per_row(from) / from->width, out_size = bytes_per_row(to) / to->width;
    for (size_t i = 0; i < pixels; i += CHUNK) {
        const uint8_t *in = (const uint8_t *)samples + i * in_size;
        uint8_t *out = stream->rows.data + i * out_size;
        uint32_t count = pixels - i < CHUNK ? (uint32_t)(pixels - i) : CHUNK;
        if (conversion->transform_is_direct)
            lcms.DoTransform(conversion->transform, in, out, count);
        else
            convert_chunk(conversion, in, out, count);
    }
    return stream->consume(stream->user, plane, stream->rows.data, row_count);
}

static bool stream_converted(const Picture *picture, RowConsumer consume, void *user)
{
    Stream stream = {.conversion = picture->source, .consume = consume, .user = user};
    const Picture *source = stream.conversion->source;
    bool ok = source->stream(source, convert_rows, &stream);
    free(stream.rows.data);
    return ok;
}

/* By default lcms2 interpolates in a coarse table, which misses by many levels near black and at the edge of
 * the gamut. It has an accurate short cut for 8-bit RGB, and CMYK profiles are tables to begin with. */
static cmsUInt32Number accuracy_flags(uint32_t colours, bool direct)
{
    if (colours == 1) return cmsFLAGS_GRIDPOINTS(255);
    return colours == 3 && !direct ? cmsFLAGS_NOOPTIMIZE : 0;
}

static cmsHTRANSFORM transform_to_srgb(const Conversion *conversion, cmsHPROFILE profile)
{
    const jet2k_shape *shape = &conversion->source->shape;
    bool direct = conversion->transform_is_direct;
    cmsUInt32Number from = lcms.FormatterForColorspaceOfProfile(profile, direct ? 1 : 2, false);
    if (T_CHANNELS(from) != colour_channel_count(shape)) return NULL;
    cmsUInt32Number layout = direct ? EXTRA_SH(shape->has_alpha) : PLANAR_SH(1);
    cmsUInt32Number flags =
        cmsFLAGS_BLACKPOINTCOMPENSATION | cmsFLAGS_COPY_ALPHA | accuracy_flags(T_CHANNELS(from), direct);
    cmsHPROFILE srgb = allocated(lcms.Create_sRGBProfile());
    cmsHTRANSFORM transform =
        lcms.CreateTransform(profile, from | layout, srgb, (direct ? TYPE_RGB_8 : TYPE_RGB_16) | layout,
                             INTENT_RELATIVE_COLORIMETRIC, flags);
    lcms.CloseProfile(srgb);
    return transform;
}

static bool apply_profile(Conversion *conversion)
{
    if (!load_lcms(conversion->result.job)) return false;
    Metadata *metadata = &conversion->result.metadata;
    conversion->transform_is_direct =
        has_only_bytes(conversion->source) && !conversion->source->shape.premultiplied;
    cmsHPROFILE profile =
        lcms.OpenProfileFromMem(metadata->icc_profile, (cmsUInt32Number)metadata->icc_profile_size);
    if (profile) {
        conversion->transform = transform_to_srgb(conversion, profile);
        lcms.CloseProfile(profile);
    }
    metadata->icc_profile = NULL;
    metadata->icc_profile_size = 0;
    metadata->is_srgb = true;
    return conversion->transform ||
           job_fail(conversion->result.job,
                    "the ICC profile is damaged, or of a kind that cannot be applied; "
                    "TIFF without --srgb keeps the stored values");
}

bool conversion_check(Job *job, const jet2k_shape *shape)
{
    uint32_t extra = extra_channel_count(shape);
    return !extra || job_fail(job,
                              "converting the colours would lose %u further channel%s: "
                              "choose with --components, or write TIFF without --srgb",
                              extra, plural(extra));
}

bool conversion_open(Conversion *conversion, const Picture *source, Target target)
{
    *conversion = (Conversion){.result = *source, .source = source};
    Picture *result = &conversion->result;
    result->channels = conversion->channels;
    result->stream = stream_converted;
    result->source = conversion;

    jet2k_shape *shape = &result->shape;
    shape->channel_count = target.colour_channels + shape->has_alpha;
    shape->bits = target.bits;
    shape->type = target.bits <= 8 ? JET2K_SAMPLE_U8 : JET2K_SAMPLE_U16;
    shape->size = bytes_per_row(shape) * shape->height;
    shape->is_signed = shape->premultiplied = false;
    if (target.colour_channels == 3) shape->colour = JET2K_COLOUR_RGB;
    for (uint32_t i = 0; i < shape->channel_count; i++)
        conversion->channels[i] =
            (jet2k_channel){shape->width, shape->height, (uint8_t)target.bits, false, 1, 1};

    if (!conversion_check(source->job, &source->shape)) return false;
    return !target.apply_profile || !source->metadata.icc_profile || apply_profile(conversion);
}

void conversion_close(Conversion *conversion)
{
    if (conversion->transform) lcms.DeleteTransform(conversion->transform);
}
