/* Samples in memory, and the checks on memory that a caller describes. */
#ifndef JK_SURFACE_H
#define JK_SURFACE_H

#include "base/memory.h"
#include "base/rect.h"

/* Memory for the samples of `rect`. */
typedef struct Raster {
    uint8_t *data;
    size_t pitch;
    Rect rect;
} Raster;

/* How a set of rasters holds its samples. */
typedef struct Packing {
    int sample_size;
    bool interleaved;
    size_t stride;
} Packing;

static inline uint32_t raster_count(Packing packing, uint32_t channels)
{
    return packing.interleaved ? 1 : channels;
}

static inline uint8_t *raster_at(const Raster *raster, size_t stride, int64_t x, int64_t y)
{
    return raster->data + (size_t)(y - raster->rect.y0) * raster->pitch +
           (size_t)(x - raster->rect.x0) * stride;
}

/* What some channels need of a sample type, and of a layout. */
typedef struct SampleNeeds {
    uint32_t channel_count;
    uint32_t bits, signed_bits; /* of the deepest: as it is, and with a sign */
    bool is_signed, subsampled;
} SampleNeeds;

static inline void need_samples(SampleNeeds *needs, uint32_t bits, bool is_signed)
{
    needs->channel_count++;
    needs->bits = MAX(needs->bits, bits);
    needs->signed_bits = MAX(needs->signed_bits, bits + !is_signed);
    needs->is_signed |= is_signed;
}

static inline bool is_signed_type(jet2k_sample_type type)
{
    return type != JET2K_SAMPLE_U8 && type != JET2K_SAMPLE_U16;
}

jet2k_sample_type jk_smallest_type(const SampleNeeds *needs);

jet2k_status jk_choose_packing(Packing *packing, const SampleNeeds *needs, jet2k_sample_type type,
                               jet2k_layout layout, jet2k_report *report);

static inline jet2k_layout surface_layout(const jet2k_surface *surface)
{
    return surface->planes ? JET2K_PLANAR : surface->layout;
}

static inline bool names_a_gpu(jet2k_backend backend) { return backend > JET2K_BACKEND_CPU; }

static inline bool is_on_device(const jet2k_surface *surface) { return names_a_gpu(surface->residency); }

/* On a device, a raster's `data` is this handle plus its offset, and no address. */
static inline uint8_t *memory_of_channel(const jet2k_surface *surface, uint32_t channel)
{
    return surface->planes ? surface->planes[channel].data : surface->data;
}

/* These two give memory to rasters that have their rects. The first checks the caller's. */
jet2k_status jk_bind_rasters(Raster *rasters, uint32_t count, Packing packing, const jet2k_surface *surface,
                             jet2k_report *report);
/* Rows have no padding, and a vector kernel may read past the last. */
jet2k_status jk_allocate_rasters(Raster *rasters, uint32_t count, Packing packing, Arena *arena,
                                 jet2k_report *report);

#endif
