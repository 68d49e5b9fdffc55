/* The jobs of the kernels between samples and kept blocks. Shared by the hosts and the devices. */
#ifndef JK_ANALYSIS_JOBS_H
#define JK_ANALYSIS_JOBS_H

#include "gpu/kernels/draft.h"
#include "gpu/kernels/sample_jobs.h"

/* Some samples of one channel, in the surface. */
typedef struct SourceRows {
    int64_t first;
    uint64_t pitch;
    SampleRange range;
    uint32_t channel;
} SourceRows;

typedef struct SourceFormat {
    uint32_t sample_size, stride, is_signed;
} SourceFormat;

/* The first sample that any warp finds out of its channel's range. */
typedef struct StraySample {
    uint32_t count, channel, x, y;
    int32_t value;
} StraySample;

/* Where one channel of one level goes, by orientation. */
typedef struct AnalysedBands {
    uint64_t first[4];
    uint32_t pitch[4];
    float scale[4];
} AnalysedBands;

/* One level of one channel, or of the three that are transformed together. The input is whole, and starts at
 * `left`, `top`, which are 0 or 1. */
typedef struct AnalysisJob {
    uint32_t first_warp, warps_across, warp_row_pairs;
    int32_t left, top, right, bottom;
    uint32_t type; /* a CoefficientType, but never COEFFICIENT_I16 */
    uint32_t bits;
    uint32_t lifts;                         /* else the samples are the LL band */
    uint32_t quantises_low, quantised_size; /* otherwise LL stays in the coefficient type */
    SourceFormat format;
    uint32_t origin_x, origin_y; /* of the input in its channel */
    uint64_t stray;              /* in the replies */
    SourceRows sources[3];       /* later levels read coefficients in the work buffer */
    AnalysedBands bands[3];
} AnalysisJob;

/* A warp for each block. */
typedef struct CountJob {
    uint32_t first_warp, estimates;
    DeviceDraft draft;
    uint64_t bits; /* in the replies: a WideSum for each plane */
} CountJob;

enum { WARP_ROWS = 8 };

/* A warp for every WARP_ROWS rows of 64-bit coefficients. */
typedef struct ShiftJob {
    uint32_t first_warp, width, height, pitch, shift, unused;
    uint64_t first;
} ShiftJob;

/* The same, for the squared differences between a channel and its decoded int32_t samples. */
typedef struct SquaresJob {
    uint32_t first_warp, width, height;
    SourceFormat format;
    SourceRows source;
    uint64_t decoded, sum; /* in the work buffer, and a WideSum in the replies */
} SquaresJob;

#endif
