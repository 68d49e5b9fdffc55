/* OpenJPEG's image struct and the geometry of its components. */
#ifndef DROPIN_IMAGE_H
#define DROPIN_IMAGE_H

#include "codec.h"

/* On the reference grid, at full resolution. */
typedef struct Area {
    uint32_t x0, y0, x1, y1;
} Area;

static inline uint32_t divide_up(uint64_t value, uint64_t step)
{
    return (uint32_t)((value + step - 1) / step);
}

/* The samples that a component has between two lines of the grid. */
static inline uint32_t samples_between(uint32_t start, uint32_t end, uint32_t step, uint32_t reduce)
{
    return divide_up(end, (uint64_t)step << reduce) - divide_up(start, (uint64_t)step << reduce);
}

static inline size_t sample_count(const opj_image_comp_t *component)
{
    return (size_t)component->w * component->h;
}

/* Of a sample in the calls that take or give one tile as bytes. */
static inline jet2k_sample_type packed_type(uint32_t bits, bool is_signed)
{
    if (bits > 16) return JET2K_SAMPLE_I32;
    if (bits > 8) return is_signed ? JET2K_SAMPLE_I16 : JET2K_SAMPLE_U16;
    return is_signed ? JET2K_SAMPLE_I8 : JET2K_SAMPLE_U8;
}

static inline size_t packed_size(const jet2k_channel *c)
{
    return jet2k_sample_size(packed_type(c->bits, c->is_signed));
}

static inline size_t samples_in(const jet2k_channel *c, Area area, uint32_t reduce)
{
    return (size_t)samples_between(area.x0, area.x1, c->step_x, reduce) *
           samples_between(area.y0, area.y1, c->step_y, reduce);
}

/* Exact up to UINT32_MAX, which is all that those calls can take. */
uint64_t packed_tile_size(const jet2k_channel *channels, uint32_t count, Area tile, uint32_t reduce);

/* That of all the channels if they have the same, or else JET2K_SAMPLE_I32. */
jet2k_sample_type common_packed_type(const jet2k_channel *channels, uint32_t count);

void free_samples(opj_image_t *image);

#endif
