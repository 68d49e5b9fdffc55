/* The kernels between samples and quantised blocks: the mirror of transform/. Each has a plain version, which
 * is the oracle of the vector ones and serves what they leave. All give the same results, bit for bit. */
#ifndef JK_ANALYSIS_H
#define JK_ANALYSIS_H

#include "analysis/arithmetic.h"
#include "block/block.h"
#include "transform/transform.h"

enum { MAX_ANALYSED_CHANNELS = 4 };

/* One channel of a cell. */
typedef struct AnalysedChannel {
    /* Where column `first_column` is, in each row from `steps` before the cell's first to `steps` after its
     * last, so 2 * (row_pairs + steps) in all. The caller mirrors the picture's top and bottom in this list.
     */
    const uint8_t *const *rows;
    uint8_t bits; /* of samples */
    bool is_signed;
    /* Where the cell's first pair goes, by orientation. Every band gets all the cell's rows and columns, also
     * those that lie outside it. With any value, it may get more: up to a multiple of KERNEL_OVERRUN columns,
     * and to an even number of rows. */
    uint8_t *bands[4];
    /* For the 9/7. A quantised value is the coefficient times this, rounded towards zero. The caller has
     * multiplied in jk_analysis_gain. */
    float scale[4];
} AnalysedChannel;

/* A cell is a rectangle of one level of the wavelet, in pairs of rows and columns that start at even
 * coordinates. It reads a margin around itself and keeps no state, so cells can run in any order.
 *
 * The first level reads the caller's samples: it checks their range, removes the level shift and applies the
 * component transform. Nothing may be read there but the rows' own bytes, from the first sample of the first
 * channel to the last of the last. Later levels read the LL band of the one before, in rows with a margin of
 * KERNEL_OVERRUN values that can be read, and hold anything, on both sides. */
typedef struct Analysis {
    AnalysedChannel channels[MAX_ANALYSED_CHANNELS];
    int channel_count;
    CoefficientType type; /* see jk_reversible_type */

    int sample_size;  /* 1, 2 or 4; 0 when the rows hold coefficients */
    bool signed_type; /* of the samples' container */
    bool transform;   /* RCT or ICT on the first three channels, which have the same depth */
    bool interleaved; /* the channels' samples are adjacent, in this order, and fill the stride */
    size_t stride;    /* bytes from one of a channel's samples to the next */

    int64_t first_column, end_column; /* of the whole level; the kernel mirrors them */
    int64_t first_pair, pairs;        /* the cell's columns, which may overhang those by one */
    int row_pairs;
    bool one_row; /* the level has a single row; like a single column, it is not lifted (5/3: high is doubled)
                   */

    size_t band_pitch, low_pitch; /* of quantised rows, and of LL's when it is not quantised */
    int quantised_size;           /* 2 or 4 for the 9/7, and large enough; the coefficient size for the 5/3 */
    bool quantises_low;           /* on the last level; otherwise LL stays in the coefficient type */
} Analysis;

/* The narrowest type in which the 5/3 kernels cannot overflow, for any number of levels. `bits` includes the
 * one that the RCT adds. */
CoefficientType jk_reversible_type(int bits);

/* The 9/7 kernels leave their results unnormalised. This gives the factor that one direction of one level
 * lacks to agree with T.800, for a `length` of samples. LL is passed on as it is, so factors accumulate. */
double jk_analysis_gain(int64_t length, bool high);
/* The same for the first level's conversion of samples to floats. It may depend on the
 * depth and the transform, but not on the container or the layout. */
double jk_conversion_gain(int bits, bool transformed);

/* What a block would be at a coarser step: each magnitude m becomes floor((m + 1/2) * factor). */
typedef struct Requantisation {
    BlockSamples in; /* of size 2 or 4 */
    float factor;    /* at most 1/2 */
    void *out;       /* in the same sample size and pitch, with the same slack; NULL to only measure */
} Requantisation;

typedef struct AnalysisKernels {
    /* Returns false if a sample is outside its channel's range; the results are then meaningless. */
    bool (*analyse)(const Analysis *job);
    /* For a picture with no wavelet levels: `pairs` and `row_pairs` then count single columns and rows,
     * `rows` has no margin, and only bands[BAND_LL] is written, quantised. */
    bool (*convert)(const Analysis *job);

    /* The bit length of the largest magnitude. If `counts` is not NULL, counts[p] becomes the number of
     * magnitudes of at least 2^p, for every p below that. */
    int (*count_planes)(const BlockSamples *block, uint16_t *counts);
    void (*requantise)(const Requantisation *job);
    /* The squared error that requantising leaves after midpoint reconstruction, taking each magnitude as
     * m + 1/2, in 2^-ERROR_FRACTION_BITS of the square of the new step. */
    uint64_t (*requantisation_error)(const Requantisation *job);
} AnalysisKernels;

extern const AnalysisKernels jk_analysis_kernels_portable, jk_analysis_kernels_avx2,
    jk_analysis_kernels_avx512, jk_analysis_kernels_neon;

#endif
