#include "picture.h"

#include "bench.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

jet2k_status picture_create(Picture *picture, jet2k_image *image, const jet2k_decode_options *options,
                            jet2k_report *report)
{
    jet2k_status status = jet2k_get_shape(image, options, &picture->shape, report);
    if (status > JET2K_PARTIAL) return status;
    picture->channels = allocate(picture->shape.channel_count * sizeof *picture->channels);
    picture->data = allocate(picture->shape.size);
    return jet2k_get_channels(image, options, picture->channels, report);
}

Picture picture_like(const Picture *model)
{
    size_t channels_size = model->shape.channel_count * sizeof *model->channels;
    return (Picture){model->shape, memcpy(allocate(channels_size), model->channels, channels_size),
                     allocate(model->shape.size)};
}

void picture_free(Picture *picture)
{
    free(picture->channels);
    free(picture->data);
}

void picture_clear(const Picture *picture) { memset(picture->data, 0x55, picture->shape.size); }

jet2k_surface picture_surface(const Picture *picture)
{
    return (jet2k_surface){.data = picture->data,
                           .size = picture->shape.size,
                           .layout = picture->shape.subsampled ? JET2K_PLANAR : JET2K_INTERLEAVED};
}

size_t picture_samples(const Picture *picture)
{
    return picture->shape.size / jet2k_sample_size(picture->shape.type);
}

bool picture_is_rgb(const Picture *picture)
{
    uint32_t count = picture->shape.channel_count;
    return (count == 3 || count == 4) && !picture->shape.subsampled;
}

jet2k_picture picture_description(const Picture *picture)
{
    const jet2k_shape *shape = &picture->shape;
    return (jet2k_picture){shape->width, shape->height,    shape->channel_count,
                           shape->bits,  shape->is_signed, shape->subsampled ? picture->channels : NULL};
}

static int64_t difference_at(const Picture *a, const Picture *b, size_t i)
{
    return (int64_t)sample_at(a->data, a->shape.type, i) - sample_at(b->data, b->shape.type, i);
}

int64_t picture_peak_difference(const Picture *a, const Picture *b)
{
    int64_t peak = 0;
    for (size_t i = 0, count = picture_samples(a); i < count; i++) {
        int64_t difference = llabs(difference_at(a, b, i));
        if (difference > peak) peak = difference;
    }
    return peak;
}

double picture_psnr(const Picture *a, const Picture *b)
{
    double squares = 0, peak = ldexp(1, (int)a->shape.bits) - 1;
    size_t count = picture_samples(a);
    for (size_t i = 0; i < count; i++) {
        double difference = (double)difference_at(a, b, i);
        squares += difference * difference;
    }
    return 10 * log10(peak * peak * (double)count / squares);
}
