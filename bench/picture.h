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

/* Makes room for what `options` ask of `image`. */
jet2k_status picture_create(Picture *picture, jet2k_image *image, const jet2k_decode_options *options,
                            jet2k_report *report);
Picture picture_like(const Picture *model);
void picture_free(Picture *picture);
/* So that what one decoder wrote cannot pass for the next one's work. */
void picture_clear(const Picture *picture);

jet2k_surface picture_surface(const Picture *picture);
size_t picture_samples(const Picture *picture);
int64_t picture_peak_difference(const Picture *a, const Picture *b);
double picture_psnr(const Picture *a, const Picture *b); /* in dB, over all samples */

/* For the peers, which give unclamped 32-bit rows: one row of every channel, or one row of one plane. */
void picture_store_pixels(Picture *picture, uint32_t y, const int32_t *const *rows);
void picture_store_plane_row(Picture *picture, uint32_t channel, uint32_t y, const int32_t *row);
/* And which take them: one row of one channel of an unsigned, interleaved picture of up to 16 bits. */
void picture_load_row(const Picture *picture, uint32_t channel, uint32_t y, int32_t *row);

#ifdef __cplusplus
}
#endif
#endif
