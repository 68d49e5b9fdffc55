/* What some blocks add up to at every slope. One walk over them answers all questions until they change. */
#ifndef JK_RATE_CURVE_H
#define JK_RATE_CURVE_H

#include "rate/walks.h"

typedef struct CurvePoint {
    uint32_t bin;
    uint64_t sum; /* of that bin and all steeper ones */
} CurvePoint;

/* Set the first two, and leave the rest zero. */
typedef struct Curve {
    Draft *draft;
    Scope scope;
    bool is_traced; /* clear it if the scope changes, or the blocks do by other means than jk_cut_at */
    Histogram histogram;
    ARRAY_OF(CurvePoint) points; /* the bins that are not empty, the steepest first */
    uint64_t included;           /* what cuts have left of the last */
} Curve;

void jk_free_curve(Curve *curve);

/* The steepest slope whose cut loses less distortion than `spare`, of all that is coded. */
jet2k_status jk_slope_for_loss(Curve *curve, double spare, uint32_t *slope, jet2k_report *report);

/* The calls below need this first. It does nothing if the curve is traced. */
jet2k_status jk_trace_bytes(Curve *curve, jet2k_report *report);
/* Of the included passes. */
double jk_bytes_at(const Curve *curve, uint32_t slope);
/* The least slope that leaves at most so many; STEEPEST if they are negative. */
uint32_t jk_slope_for_bytes(const Curve *curve, double most);
void jk_cut_at(Curve *curve, uint32_t slope);

#endif
