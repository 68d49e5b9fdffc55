/* The kernels between decoded blocks and samples. Each has a plain version, which is the oracle of the vector
 * ones and serves what they leave: odd strides, regions of interest and the like.
 *
 * Vector kernels work in whole vectors. They may read, and unless it is said otherwise write, up to
 * KERNEL_OVERRUN samples past the end of a row. */
#ifndef JK_TRANSFORM_H
#define JK_TRANSFORM_H

#include "base/common.h"
#include "transform/colour.h"

enum { KERNEL_OVERRUN = 64, MAX_STORED_CHANNELS = 4 };

INLINE Value load_value(const uint8_t *row, int64_t i, CoefficientType type)
{
    if (type == COEFFICIENT_F32) return real_value(((const float *)row)[i]);
    return integer_value((uint64_t)load_integer(row, i, coefficient_size(type)));
}

INLINE void store_value(uint8_t *row, int64_t i, CoefficientType type, Value value)
{
    if (type == COEFFICIENT_F32)
        ((float *)row)[i] = value.real;
    else
        store_integer(row, i, coefficient_size(type), (int64_t)value.integer);
}

/* ---- Dequantisation: rows of a DecodedBlock to rows of coefficients. Nothing is written past `width`. */

typedef struct Dequantisation {
    const uint8_t *in;
    uint8_t *out;
    size_t in_pitch, out_pitch;
    int width, rows, in_size;
    int shift, roi_shift;
    float half_step; /* of the band's lowest plane */
} Dequantisation;

/* ---- The inverse wavelet, line by line.
 *
 * Band row k has two rows in memory: LL and HL, then LH and HH. It lifts across them and then down, and gives
 * output rows 2k - steps and the next.  */

typedef struct Synthesis {
    /* The first row's low half, at the first pair of output columns. Each half is read from steps / 2 samples
     * before that to as many after the last pair; the caller mirrors the picture's edges into them. */
    const uint8_t *bands;
    size_t pitch, high_half;
    uint8_t *history; /* `steps` values for each output column, carried from call to call */
    uint8_t *out;     /* NULL if only the history is wanted */
    size_t out_pitch;
    int64_t pairs;
    int rows;            /* band rows */
    int64_t top, bottom; /* the picture's first and last output row, less twice the first band row */
    bool one_column;     /* a single sample is not lifted, and neither is a single row */
    bool low_rows_only;  /* LH and HH count as zeros, and are not read */
} Synthesis;

/* ---- Storing: component transform, rounding, clamping, level shift and interleaving. It writes only the
 * samples themselves. */

typedef struct StoredChannel {
    const uint8_t *in;
    uint8_t *out; /* NULL to drop a channel that only the transform needs */
    size_t in_pitch, out_pitch;
    int32_t low, high, offset; /* the sample is clamp(value, low, high) + offset */
} StoredChannel;

typedef struct Store {
    StoredChannel channels[MAX_STORED_CHANNELS];
    int channel_count;
    bool transform;   /* RCT or ICT on the first three */
    bool interleaved; /* the channels' samples are adjacent, in this order, and fill the stride */
    int sample_size;
    size_t stride; /* bytes from one of a channel's samples to the next */
    int64_t width, rows;
} Store;

/* ---- Upsampling by repetition, to int32: out[x] = in[(x + phase) / ratio]. */

typedef struct Upsampling {
    const uint8_t *in;
    int32_t *out;
    int in_size, ratio, phase, width;
} Upsampling;

typedef struct TransformKernels {
    /* Zeros the first `bytes` of some rows, and up to a cache line more. */
    void (*clear)(uint8_t *first, size_t pitch, size_t bytes, int rows);
    void (*dequantise)(const Dequantisation *job, CoefficientType type);
    void (*synthesise)(const Synthesis *job, CoefficientType type);
    void (*store)(const Store *job, CoefficientType type);
    void (*upsample)(const Upsampling *job);
    /* In place, on values centred on zero; the results are not clamped. */
    void (*ycbcr_to_rgb)(int32_t *const rows[3], int width);
    /* In place, to the first three rows. All four are read, whether or not they count. */
    void (*convert_colours)(const ColourRule *rule, int32_t *const rows[4], int width);
} TransformKernels;

extern const TransformKernels jk_transform_kernels_portable, jk_transform_kernels_avx2,
    jk_transform_kernels_avx512, jk_transform_kernels_neon;

void jk_dequantise_plain(const Dequantisation *job, CoefficientType type);
void jk_synthesise_plain(const Synthesis *job, CoefficientType type);
void jk_store_plain(const Store *job, CoefficientType type);
void jk_upsample_plain(const Upsampling *job);
void jk_ycbcr_to_rgb_plain(int32_t *const rows[3], int width);

#endif
