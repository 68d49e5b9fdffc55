/* Estimates, in nanoseconds, of how long blocks take to decode. Only their ratios matter. */
#ifndef JK_CLASSIC_COST_H
#define JK_CLASSIC_COST_H

#include "block/classic/kernels.h"

/* Sums over the blocks of a group. Start with clear_estimate. */
typedef struct {
    float scalar;
    uint32_t swept; /* the sample positions that lanes walk, over all planes */
    int planes;
    struct {
        uint16_t width, height;
    } extent[MAX_PLANES + 1]; /* by plane, from 1 for the lowest, up to `planes` */
} Estimate;

static inline void clear_estimate(Estimate *estimate)
{
    estimate->scalar = 0, estimate->swept = 0, estimate->planes = 0;
}

static inline uint32_t swept_area(uint32_t width, uint32_t height)
{
    return width * (uint32_t)align_up(height, 4);
}

static inline void add_to_estimate(Estimate *estimate, const CodedBlock *block)
{
    float area = (float)(block->width * block->height), passes = block->passes;
    estimate->scalar += 60 + 70 * (float)block->size + passes * (20 + 0.1f * area) + 0.1f * area;

    int planes = classic_coded_planes(block);
    while (estimate->planes < planes)
        memset(&estimate->extent[++estimate->planes], 0, sizeof *estimate->extent);
    for (int plane = planes; plane > 0; plane--) {
        uint16_t *width = &estimate->extent[plane].width, *height = &estimate->extent[plane].height;
        if (block->width <= *width && block->height <= *height) break; /* lower planes are no smaller */
        estimate->swept -= swept_area(*width, *height);
        *width = MAX(*width, block->width);
        *height = MAX(*height, block->height);
        estimate->swept += swept_area(*width, *height);
    }
}

/* A step serves every lane that has a decision at that sample. So a few sparse blocks cost what their
 * decisions do, and ever more of them approach the cost of a step at every sample. */
static inline float lanes_cost(const ClassicKernels *kernels, const Estimate *estimate)
{
    float swept = (float)estimate->swept, apart = 2.0f * estimate->scalar,
          saturated = kernels->plane_cost * swept;
    float room = (float)swept_area(estimate->extent[1].width, estimate->extent[1].height);
    return 1000 + 8 * room + 3 * swept + apart * saturated / (apart + saturated);
}

static inline bool lanes_are_faster(const ClassicKernels *kernels, const Estimate *estimate)
{
    return kernels->lanes && lanes_cost(kernels, estimate) < estimate->scalar;
}

static inline float best_cost(const ClassicKernels *kernels, const Estimate *estimate)
{
    return kernels->lanes ? MIN(lanes_cost(kernels, estimate), estimate->scalar) : estimate->scalar;
}

#endif
