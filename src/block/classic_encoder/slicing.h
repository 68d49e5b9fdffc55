/* Cuts a block's samples into slices: one of signs, and one for each bit-plane. */
#ifndef JK_CLASSIC_ENCODER_SLICING_H
#define JK_CLASSIC_ENCODER_SLICING_H

#include "block/classic_encoder/patches.h"

enum { VECTOR_COLUMNS = VECTOR_BYTES / 4, PREFETCH_ROWS = 8 };

/* Bits outside the block are left with any value. */
typedef struct {
    uint64_t *negative, *planes; /* the highest plane comes first */
    ptrdiff_t pitch;
    int count; /* of the planes that are wanted */
} SampleSlices;

/* The signs of a piece of a row, and 32 bits of its magnitudes from plane `top` - 1 down. */
INLINE VecU32 load_magnitudes(const uint8_t *row, int size, int top, VecU32 *negative)
{
    if (size == 8) {
        VecU32 magnitudes = {0};
        for (int i = 0; i < VECTOR_COLUMNS; i++) {
            uint64_t value = load_le64(row + 8 * i), sign = -(value >> 63);
            (*negative)[i] = (uint32_t)sign;
            magnitudes[i] = (uint32_t)(((value ^ sign) - sign) << (64 - top) >> 32);
        }
        return magnitudes;
    }
    VecI32 values = (VecI32)(size == 2 ? load_widened(row) : load(row));
    *negative = (VecU32)(values >> 31);
    return (((VecU32)values ^ *negative) - *negative) << (32 - top);
}

/* The top bytes of four rows, in coding order. */
INLINE Vec stack_top_bytes(const VecU32 *rows)
{
    return (Vec)(rows[0] >> 24 | (rows[1] >> 16 & 0xFF00) | (rows[2] >> 8 & 0xFF0000) |
                 (rows[3] & 0xFF000000));
}

INLINE void store_top_bits(uint64_t *slice, size_t piece, Vec v)
{
    uint64_t bits = top_bits(v);
    memcpy((uint8_t *)slice + piece * (VECTOR_BYTES / 8), &bits, VECTOR_BYTES / 8);
}

/* Makes up to 32 slices, from the one `first` below the highest. */
INLINE void slice_planes(const ClassicJob *job, SampleSlices slices, int first, int size)
{
    const BlockSamples in = job->in;
    const int top = job->planes - first, count = MIN(slices.count - first, 32);
    size_t piece = 0;
    for (int y = 0; y < in.height; y += 4) {
        const uint8_t *rows[4];
        unrolled_for (int r = 0; r < 4; r++)
            rows[r] = (const uint8_t *)in.samples + (size_t)MIN(y + r, in.height - 1) * in.pitch;
        size_t ahead = y + PREFETCH_ROWS + 4 <= in.height ? (size_t)PREFETCH_ROWS * in.pitch : 0;

        for (size_t x = 0; x < align_up(in.width, PATCH_COLUMNS); x += VECTOR_COLUMNS, piece++) {
            VecU32 magnitudes[4], negative[4] = {0};
            unrolled_for (int r = 0; r < 4; r++) {
                __builtin_prefetch(rows[r] + x * size + ahead);
                magnitudes[r] = load_magnitudes(rows[r] + x * size, size, top, &negative[r]);
            }
            store_top_bits(slices.negative, piece, stack_top_bytes(negative));

            /* Eight at a time, so up to seven slices are written beyond those wanted. */
            uint64_t *plane = slices.planes + first * slices.pitch;
            for (int done = 0; done < count; done += 8) {
                Vec bytes = stack_top_bytes(magnitudes);
                unrolled_for (int k = 0; k < 8; k++) {
                    store_top_bits(plane, piece, bytes);
                    bytes = add8(bytes, bytes);
                    plane += slices.pitch;
                }
                unrolled_for (int r = 0; r < 4; r++) magnitudes[r] <<= 8;
            }
        }
    }
}

static NOINLINE void slice_samples(const ClassicJob *job, SampleSlices slices)
{
    if (job->in.sample_size == 2)
        slice_planes(job, slices, 0, 2);
    else if (job->in.sample_size == 4)
        slice_planes(job, slices, 0, 4);
    else
        for (int first = 0; first < slices.count; first += 32) slice_planes(job, slices, first, 8);
}

#endif
