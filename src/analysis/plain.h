/* The plain kernels, and the arithmetic that the vector ones share with them. */
#ifndef JK_ANALYSIS_PLAIN_H
#define JK_ANALYSIS_PLAIN_H

#include "analysis/analysis.h"

bool jk_analyse_plain(const Analysis *job);
bool jk_convert_plain(const Analysis *job);
int jk_count_planes_plain(const BlockSamples *block, uint16_t *counts);
void jk_requantise_plain(const Requantisation *job);
uint64_t jk_requantisation_error_plain(const Requantisation *job);

enum { MAX_LIFTING_STEPS = 4 };

INLINE float analysis_weight(int step) { return -lifting_weight(3 - step); }

/* The ICT works on R - G and B - G, and its results are ICT_UNIT times too large. Up to WHOLE_ICT_BITS its
 * weights are whole numbers and nothing is rounded, so integer instructions give the same floats. */
enum { ICT_UNIT = 1 << 16, WHOLE_ICT_BITS = 8 };

typedef struct IctWeights {
    float y_from_red, y_from_blue, cb_from_red, cr_from_blue;
} IctWeights;

INLINE IctWeights ict_weights(int bits)
{
    if (bits <= WHOLE_ICT_BITS) return (IctWeights){19595, 7471, -11058, -5329};
    return (IctWeights){0.299f * ICT_UNIT, 0.114f * ICT_UNIT, -0.1687359f * ICT_UNIT, -0.0813124f * ICT_UNIT};
}

/* The column whose sample stands at `column`, counted from the level's first. */
static inline int64_t mirrored_column(const Analysis *job, int64_t column)
{
    return mirrored_place(column, job->first_column, job->end_column - 1) - job->first_column;
}

#endif
