/* Memory for samples in a chosen type and layout, and comparisons between two such. */
#ifndef FUZZ_CANVAS_H
#define FUZZ_CANVAS_H

#include "support/fuzz.h"

enum { MOST_SAMPLES = 1 << 17, MOST_PICKS = 5 };

typedef struct Canvas {
    uint32_t channel_count, plane_count;
    jet2k_channel *channels;
    jet2k_plane *planes;
    size_t padding;
    jet2k_surface surface;
    jet2k_report report; /* of the decode */
} Canvas;

/* Takes over `channels`. */
void canvas_create(Canvas *canvas, jet2k_channel *channels, uint32_t count, jet2k_sample_type least_type);
/* False, with the reason in its report, if the request is refused or too large. */
bool canvas_create_for(Canvas *canvas, jet2k_image *image, const jet2k_decode_options *options);
/* A zeroed one is ignored. */
void canvas_free(Canvas *canvas);

int32_t canvas_get(const Canvas *canvas, uint32_t channel, uint32_t x, uint32_t y);
void canvas_set(Canvas *canvas, uint32_t channel, uint32_t x, uint32_t y, int32_t value);

/* Both create the canvas, which the caller frees whatever the result. */
jet2k_status decode(Canvas *canvas, jet2k_image *image, const jet2k_decode_options *options);
jet2k_status decode_by_rows(Canvas *canvas, jet2k_image *image, const jet2k_decode_options *options);

/* That the samples are in range, and the padding untouched. */
void check_canvas(const Canvas *canvas);
/* That a channel of `part` is what `whole` has from (left, top). */
void expect_same_channel(const Canvas *part, const Canvas *whole, uint32_t channel, uint32_t left,
                         uint32_t top);
void expect_same_samples(const Canvas *a, const Canvas *b);
/* Two routes to one request: they must agree on whether the file is sound, and if so on every sample. */
void expect_same_result(const Canvas *a, const Canvas *b);

static inline bool is_small(const jet2k_info *info, uint32_t most_samples)
{
    return (uint64_t)info->width * info->height <= most_samples / info->component_count;
}

/* It points into itself, so it must not move. */
typedef struct Request {
    jet2k_decode_options options;
    uint32_t picks[MOST_PICKS];
} Request;

/* Mostly valid, and for a large picture a small window. */
void choose_request(Request *request, const jet2k_info *info);
jet2k_region choose_region(jet2k_region within);

#endif
