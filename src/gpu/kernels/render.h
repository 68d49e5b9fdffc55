/* From planes of components to a view's channels: upsampling, palette and colour, a pixel in each lane. */
#ifndef JK_KERNELS_RENDER_H
#define JK_KERNELS_RENDER_H

#include "gpu/kernels/samples.h"

INLINE uint32_t sample_of_pixel(uint32_t pixel, int32_t phase, int32_t ratio)
{
    uint32_t at = (uint32_t)MAX((int32_t)pixel + phase, 0);
    return ratio <= 2 ? at >> (ratio - 1) : at / (uint32_t)ratio;
}

INLINE int32_t load_source(Warp w, GLOBAL const RenderSource *source, uint32_t x, uint32_t y, uint32_t size)
{
    uint32_t row = source->first + sample_of_pixel(y, source->phase_y, source->ratio_y) * source->pitch;
    int32_t value =
        (int32_t)load_integer(w.work + row, sample_of_pixel(x, source->phase_x, source->ratio_x), (int)size);
    if (!source->rule.entry_count) return value;
    return palette_value((GLOBAL const int32_t *)(w.upload + source->palette), source->rule, value);
}

INLINE void render_pixel(Warp w, GLOBAL const RenderJob *job, uint32_t x, uint32_t y)
{
    int32_t colours[4];
    unrolled_for (uint32_t c = 0; c < 4; c++)
        colours[c] =
            c < job->colour_count ? load_source(w, &job->colours[c], x, y, job->plane_sample_size) : 0;
    if (job->conversion.steps & CONVERT_YCBCR) rgb_from_ycbcr(colours);
    convert_colour(&job->conversion, job->conversion.steps, colours);
    for (uint32_t c = 0; c < job->channel_count; c++) {
        Destination to = job->channels[c];
        store_sample(w, to, x, y, job->stride, job->sample_size,
                     to.source < 0 ? load_source(w, &job->others[c], x, y, job->plane_sample_size)
                                   : one_of_four(colours, to.source));
    }
}

INLINE void render_pixels(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    GLOBAL const RenderJob *job = JOBS_OF(w, RenderJob) + find_job(w, sizeof(RenderJob));
    uint32_t across = (job->width + RENDER_WARP_COLUMNS - 1) / RENDER_WARP_COLUMNS,
             index = w.index - job->first_warp;
    uint32_t x0 = index % across * RENDER_WARP_COLUMNS, y0 = index / across * RENDER_WARP_ROWS;
    for (uint32_t y = y0; y < MIN(y0 + RENDER_WARP_ROWS, job->height); y++)
        for (uint32_t x = x0 + w.lane; x < MIN(x0 + RENDER_WARP_COLUMNS, job->width); x += WARP_LANES)
            render_pixel(w, job, x, y);
}

#endif
