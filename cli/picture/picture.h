/* A picture on its way to a file: what it is, and where its rows come from. */
#ifndef CLI_PICTURE_H
#define CLI_PICTURE_H

#include "app/job.h"

#include <stdlib.h>

#define METRES_PER_INCH 0.0254
#define PNG_XMP_KEY "XML:com.adobe.xmp"

typedef struct Bytes {
    uint8_t *data;
    size_t size;
} Bytes;

typedef struct Metadata {
    const uint8_t *icc_profile;
    size_t icc_profile_size;
    double pixels_per_metre_x, pixels_per_metre_y; /* 0 if unknown */
    Bytes xmp;                                     /* followed by a zero byte */
    Bytes geotiff;                                 /* the small TIFF file in a GeoJP2 box */
    const uint32_t *lab_range, *lab_offset;        /* as in jet2k_info */
    bool is_srgb;
} Metadata;

static inline void metadata_free(Metadata *metadata)
{
    free(metadata->xmp.data);
    free(metadata->geotiff.data);
}

/* Some whole rows without padding, which the consumer may change. `plane` is 0 if they are interleaved.
 * Returns false to stop, which leaves it to the caller of `stream` to fail the job. */
typedef bool (*RowConsumer)(void *user, uint32_t plane, void *samples, uint32_t row_count);

typedef struct Picture Picture;

struct Picture {
    Job *job;
    jet2k_shape shape;
    const jet2k_channel *channels;
    Metadata metadata;
    /* Hands over every row from the top down, once. Returns false if it was stopped or failed the job. */
    bool (*stream)(const Picture *picture, RowConsumer consume, void *user);
    void *source; /* for `stream` */
};

/* How many channels come before the alpha channel and any others. */
static inline uint32_t colour_channel_count(const jet2k_shape *shape)
{
    switch (shape->colour) {
    case JET2K_COLOUR_GRAY: return 1;
    case JET2K_COLOUR_CMYK: return 4;
    case JET2K_COLOUR_UNKNOWN: return shape->channel_count - shape->has_alpha >= 3 ? 3 : 1;
    default: return 3;
    }
}

/* Neither colour nor alpha. */
static inline uint32_t extra_channel_count(const jet2k_shape *shape)
{
    return shape->channel_count - colour_channel_count(shape) - shape->has_alpha;
}

static inline bool all_channels_have(const Picture *picture, unsigned bits)
{
    for (uint32_t i = 0; i < picture->shape.channel_count; i++)
        if (picture->channels[i].bits != bits) return false;
    return true;
}

static inline bool has_only_bytes(const Picture *picture)
{
    return all_channels_have(picture, 8) && !picture->shape.is_signed;
}

/* A subsampled plane may have no rows, or rows of no columns. */
static inline bool has_samples(const jet2k_rows *rows) { return rows->row_count && rows->row_pitch; }

/* Of an interleaved row. */
static inline size_t samples_per_row(const jet2k_shape *shape)
{
    return (size_t)shape->width * shape->channel_count;
}

static inline size_t bytes_per_row(const jet2k_shape *shape)
{
    return samples_per_row(shape) * jet2k_sample_size(shape->type);
}

#endif
