/* What rate control does with one rated block, on the CPU and on a device. */
#ifndef JK_RATE_CHOICES_H
#define JK_RATE_CHOICES_H

#include "rate/hull.h"

enum { ALL_COMPONENTS = -1 };

/* Some of the blocks. */
typedef struct Scope {
    int32_t component;
    uint32_t end_resolution;
} Scope;

INLINE bool is_in_scope(Scope scope, int32_t component, uint32_t resolution)
{
    return scope.component == ALL_COMPONENTS ||
           (component == scope.component && resolution < scope.end_resolution);
}

/* ---- Sums by slope. They are whole numbers, so their order does not matter. */

enum { DISTORTION_UNITS = 1 << 29 };

/* Of the included passes' bytes or, if `scale` is set, of all passes' distortion. There is a bin for each
 * slope from `least`, and the outer ones take all that lies beyond. */
typedef struct Histogram {
    uint32_t least, bins;
    float scale, most; /* no pass counts for more than `most`, which is about twice DISTORTION_UNITS */
} Histogram;

INLINE uint32_t bin_of(Histogram histogram, uint32_t slope)
{
    return MIN(MAX(slope, histogram.least) - histogram.least, histogram.bins - 1);
}

INLINE unsigned summed_passes(Histogram histogram, GLOBAL const DraftBlock *block)
{
    return histogram.scale > 0 ? block->passes : block->included_passes;
}

INLINE uint32_t amount_of_pass(Histogram histogram, GLOBAL const Truncation *cuts, unsigned pass)
{
    if (histogram.scale > 0)
        return (uint32_t)nearest_integer(MIN(cuts[pass].distortion, histogram.most) * histogram.scale);
    return cuts[pass].end - (pass ? cuts[pass - 1].end : 0);
}

/* ---- Cutting */

typedef struct Cut {
    uint32_t slope;
    uint32_t is_afresh; /* else what was cut before stays cut */
} Cut;

INLINE void cut_block(GLOBAL uint8_t *work, GLOBAL DraftBlock *block, Cut cut)
{
    unsigned passes = passes_down_to(work, block, cut.slope);
    if (cut.is_afresh || passes < block->included_passes) block->included_passes = (uint8_t)passes;
}

/* ---- Filling. Each block offers a layer its next hull segment. The bar falls from the layer's slope in
 * steps, and at each, every offer that reaches it is taken if it seems to fit, in the order of the blocks. */

enum { FILL_STEP = SLOPES_PER_OCTAVE / 8, FILL_STEPS = 32, HEADER_BYTES = 2, FIRST_HEADER_BYTES = 5 };

typedef struct Fill {
    uint32_t layer, slope, room;
} Fill;

/* The cost is under 2^16 for any block, and the slope is 0 if there is nothing to offer. */
typedef struct Offer {
    uint16_t slope, cost;
} Offer;

/* The least slope that a step takes, or 0 if filling is over. */
INLINE uint32_t bar_of_step(Fill fill, uint32_t step)
{
    const uint32_t fall = (step + 1) * FILL_STEP;
    return step < FILL_STEPS && fill.room > HEADER_BYTES && fill.slope > fall ? fill.slope - fall : 0;
}

INLINE bool is_worth_taking(Offer offer, uint32_t bar, uint32_t room)
{
    return offer.slope >= bar && offer.cost <= room;
}

INLINE unsigned end_of_segment(GLOBAL uint8_t *work, GLOBAL const DraftBlock *block, unsigned first)
{
    GLOBAL const Truncation *cuts = truncations_of(work, block);
    unsigned end = first + 1;
    while (end < block->passes && cuts[end].slope == cuts[first].slope) end++;
    return end;
}

/* The last layer includes more passes; an earlier one promotes those that are included. */
INLINE Offer offer_of(GLOBAL uint8_t *work, GLOBAL const DraftBlock *block, Layers layers, Fill fill)
{
    Offer offer = {0, 0};
    const unsigned have = passes_in_layers(work, block, layers, fill.layer + 1);
    if (have == (fill.layer + 1 == layers.count ? block->passes : block->included_passes)) return offer;
    const uint32_t bytes =
        size_of_passes(work, block, end_of_segment(work, block, have)) - size_of_passes(work, block, have);
    const bool is_first = have == passes_in_layers(work, block, layers, fill.layer);
    offer.slope = (uint16_t)truncations_of(work, block)[have].slope;
    offer.cost = (uint16_t)(bytes + (uint32_t)(is_first ? FIRST_HEADER_BYTES : HEADER_BYTES));
    return offer;
}

INLINE void take_offer(GLOBAL uint8_t *work, GLOBAL DraftBlock *block, Layers layers, Fill fill)
{
    unsigned have = passes_in_layers(work, block, layers, fill.layer + 1);
    const unsigned end = end_of_segment(work, block, have);
    if (fill.layer + 1 == layers.count)
        block->included_passes = (uint8_t)end;
    else
        while (have < end) truncations_of(work, block)[have++].slope = fill.slope;
}

#endif
