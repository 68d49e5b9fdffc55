/* Estimates, in nanoseconds, of how long blocks take to decode. Only their ratios matter.
 * The constants were fitted on Zen 5 to groups from real pictures, and the mean error is about a tenth. */
#ifndef JK_CLASSIC_COST_H
#define JK_CLASSIC_COST_H

#include "block/classic/kernels.h"

#include <float.h>

/* Sums over the blocks of a group. Start with clear_estimate. */
typedef struct {
    float count, bytes;
    float visits;   /* samples times passes */
    uint32_t swept; /* the sample positions that lanes walk, over all planes */
    int planes;
    struct {
        uint16_t width, height;
    } extent[MAX_PLANES + 1]; /* by plane, from 1 for the lowest, up to `planes` */
} Estimate;

static inline void clear_estimate(Estimate *estimate) { memset(estimate, 0, offsetof(Estimate, extent)); }

static inline uint32_t swept_area(uint32_t width, uint32_t height)
{
    return width * (uint32_t)align_up(height, 4);
}

static inline void add_to_estimate(Estimate *estimate, const CodedBlock *block)
{
    estimate->count++;
    estimate->bytes += (float)block->size;
    estimate->visits += (float)(block->width * block->height * block->passes);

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

static inline float scalar_cost(const Estimate *estimate)
{
    return 16 * estimate->count + 54 * estimate->bytes + 0.2f * estimate->visits;
}

/* A step serves every lane that has a decision at that sample. So a few sparse blocks cost what their
 * decisions do, and ever more of them approach the cost of a step at every sample. */
static inline float lanes_cost(const ClassicKernels *kernels, const Estimate *estimate)
{
    /* Scratch follows the rectangle that covers all blocks, which a wide and a tall one make huge. */
    if (swept_area(estimate->extent[1].width, estimate->extent[1].height) > 4 * MAX_BLOCK_AREA)
        return FLT_MAX;
    float swept = (float)estimate->swept, apart = 150 * estimate->bytes, saturated = 43 * swept;
    float steps = 3 * swept + apart * saturated / (apart + saturated);
    return 800 + 10 * estimate->count + kernels->step_cost * steps;
}

static inline bool lanes_are_faster(const ClassicKernels *kernels, const Estimate *estimate)
{
    return kernels->lanes && lanes_cost(kernels, estimate) < scalar_cost(estimate);
}

static inline float best_cost(const ClassicKernels *kernels, const Estimate *estimate)
{
    float scalar = scalar_cost(estimate), lanes = kernels->lanes ? lanes_cost(kernels, estimate) : scalar;
    return MIN(lanes, scalar);
}

#endif
