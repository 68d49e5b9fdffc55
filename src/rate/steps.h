/* Quantiser steps, and what an error in a band costs in the picture. */
#ifndef JK_STEPS_H
#define JK_STEPS_H

#include "rate/walks.h"

enum { MOST_LOSSY_EXPONENT = 29 }; /* so that quantised values fit 32 bits */

/* The steps of a base step `qstep` give every band the same share of the squared error. A `quality` from 1 to
 * 100 takes its place, and spends less where the eye sees less. */
typedef struct StepRule {
    double qstep;
    uint32_t quality;
    int kept_levels; /* the finest ones, whose steps stay as they are */
    bool ycbcr;      /* the first three components are, with no component transform */
} StepRule;

/* Sets every component's steps; those of the 5/3 are only exponents. They are complete once jk_fit_planes has
 * seen the blocks. */
void jk_set_steps(Codestream *codestream, StepRule rule);

/* Sets the bands' `planes`. */
static inline jet2k_status jk_find_planes(Draft *draft, jet2k_report *report)
{
    return draft->rate_ops->find_planes(draft, report);
}

typedef struct GuardBits {
    unsigned least, most;
} GuardBits;

/* Gives each band the planes that its deepest block needs. */
jet2k_status jk_fit_planes(Draft *draft, GuardBits guard, jet2k_report *report);

/* As a fraction of the band's nominal range. */
static inline double relative_step(uint16_t step)
{
    return (double)(2048 + (step & 0x7FF)) / (double)(2048ull << (step >> 11));
}

static inline uint16_t step_of(const Codestream *codestream, const DraftBand *band)
{
    return codestream->parameters.components[band->resolution->component].quantisation->steps[band->index];
}

/* The squared error, summed over the picture in units of its samples' range, of one step's error in a band.
 */
double jk_step_weight(const Codestream *codestream, const DraftBand *band);

/* The same for a unit of a classic pass's gain at plane 0. It is at least 2^-84, and no distortion overflows
 * a float. */
float jk_gain_weight(const Codestream *codestream, const DraftBand *band);

#endif
