/* The buffer that every decoder fills: interleaved, or one plane after another if subsampled. */
#ifndef BENCH_PICTURE_H
#define BENCH_PICTURE_H

#include <jet2k.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    jet2k_shape shape;
    jet2k_channel *channels;
    uint8_t *data;
} Picture;

static inline int32_t sample_at(const void *data, jet2k_sample_type type, size_t i)
{
    switch (type) {
    case JET2K_SAMPLE_U8: return ((const uint8_t *)data)[i];
    case JET2K_SAMPLE_I8: return ((const int8_t *)data)[i];
    case JET2K_SAMPLE_U16: return ((const uint16_t *)data)[i];
    case JET2K_SAMPLE_I16: return ((const int16_t *)data)[i];
    default: return ((const int32_t *)data)[i];
    }
}

/* Makes room for what `options` ask of `image`. */
jet2k_status picture_create(Picture *picture, jet2k_image *image, const jet2k_decode_options *options,
                            jet2k_report *report);
Picture picture_like(const Picture *model);
void picture_free(Picture *picture);
/* So that what one decoder wrote cannot pass for the next one's work. */
void picture_clear(const Picture *picture);

jet2k_surface picture_surface(const Picture *picture);
jet2k_picture picture_description(const Picture *picture);
bool picture_is_rgb(const Picture *picture); /* as our encoder takes it, and so transforms it */
size_t picture_samples(const Picture *picture);
int64_t picture_peak_difference(const Picture *a, const Picture *b);
double picture_psnr(const Picture *a, const Picture *b); /* in dB, over all samples */

/* For the peers, which give unclamped 32-bit rows: one row of every channel, or one row of one plane. */
void picture_store_pixels(Picture *picture, uint32_t y, const int32_t *const *rows);
void picture_store_plane_row(Picture *picture, uint32_t channel, uint32_t y, const int32_t *row);
/* And which take them: one row of one channel. */
void picture_load_row(const Picture *picture, uint32_t channel, uint32_t y, int32_t *row);

#ifdef __cplusplus
}
#endif
#endif
