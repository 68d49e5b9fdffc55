/* Copies a block into coding order, without what lies around it. */
#ifndef JK_HT_ENCODER_SAMPLES_H
#define JK_HT_ENCODER_SAMPLES_H

#include "block/ht_encoder/steps.h"

typedef struct Layout {
    unsigned quad_columns;
    unsigned row_shift, row_quads; /* with padding, so at least a pair; and its logarithm */
    unsigned quads;                /* with padding */
} Layout;

INLINE Layout layout_of(const BlockSamples *block)
{
    unsigned columns = (block->width + 1U) / 2, shift = bit_length((columns - 1) | 1);
    return (Layout){columns, shift, 1U << shift, (block->height + 1U) / 2 << shift};
}

/* The magnitudes that samples of 1, 2 or 4 bytes stay under. A byte of 127 may have been saturated. */
INLINE uint32_t magnitude_limit(int size) { return size == 1 ? 127 : 1U << (8 * size - 2); }

/* Saturates to words. Those from 32 bits come in the order of a pack. */
INLINE Vec load_words(const uint8_t *row, int source_size)
{
    return source_size == 2 ? load(row) : pack(load(row), load(row + VECTOR_BYTES), 4);
}

/* Interleaves two rows into one vector of bytes, or two of larger samples. */
INLINE void load_quads(const uint8_t *top, const uint8_t *bottom, int source_size, int size, Vec quads[2])
{
    if (size == 4) {
        zip(source_size == 2 ? load_widened(top) : load(top),
            source_size == 2 ? load_widened(bottom) : load(bottom), 4, quads);
        return;
    }
    Vec a = load_words(top, source_size), b = load_words(bottom, source_size);
    if (size == 1) {
        VecU8 n = nibble_numbers();
        Vec mixed = lanes_lookup16(pack(a, b, 2), (Vec)(n / 2 + n % 2 * 8));
        quads[0] = source_size == 2 ? mixed : packed_in_order(mixed);
    } else if (source_size == 2) {
        zip(a, b, 2, quads);
    } else {
        unrolled_for (int half = 0; half < 2; half++) quads[half] = lanes_interleave(a, b, 2, half);
    }
}

/* 2 (|x| - 1) + sign is the larger of 2 x - 2 and -2 x - 1. */
INLINE Vec stored_form(Vec x, int size)
{
    if (size == 1) return x;
    Vec twice = add_lanes(x, x, size);
    return max_signed(subtract_lanes(twice, constant(2, size), size), ~twice, size);
}

/* An OR has the bit length of the maximum, but would take the bytes 64 and 63 for a saturated one. */
INLINE Vec take_magnitudes(Vec largest, Vec x, int size)
{
    if (size == 1) return max8(largest, absolute8(x));
    return largest | absolute_lanes(x, size);
}

INLINE uint32_t or_of_lanes(Vec x, int size)
{
    uint64_t all = 0;
    unrolled_for (int i = 0; i < VECTOR_BYTES / 8; i++) all |= (uint64_t)x[i];
    unrolled_for (int bits = 32; bits >= 8 * size; bits /= 2)
        all = (all | all >> bits) & (((uint64_t)1 << bits) - 1);
    return (uint32_t)all;
}

enum { TOO_LARGE = -1, MOST_STRIPS = 2 };

INLINE int strip_columns(int size) { return VECTOR_BYTES / MAX(size, 2); }

/* Copies `count` strips side by side, from column `x` down. The stores of a block that is narrower than a
 * strip overlap. Returns false as soon as bytes prove too small. */
INLINE bool copy_strips(const BlockSamples *block, int x, int count, int source_size, int size, uint8_t *out,
                        size_t out_pitch, Vec *largest)
{
    static const Vec zero_row[2 * MOST_STRIPS];
    const int vectors = size == 1 ? 1 : 2, strip_bytes = strip_columns(size) * source_size;
    const size_t pitch = block->pitch;
    const uint8_t *top = (const uint8_t *)block->samples + (x < block->width ? x * source_size : 0);
    Vec inside[2 * MOST_STRIPS];
    unrolled_for (int i = 0; i < count * vectors; i++)
        inside[i] = first_bytes(MAX(2 * size * (block->width - x) - i * VECTOR_BYTES, 0));
    for (int rows = block->height;; rows -= 2, top += 2 * pitch, out += out_pitch) {
        const uint8_t *bottom = LIKELY(rows > 1) ? top + pitch : (const uint8_t *)zero_row;
        unrolled_for (int strip = 0; strip < count; strip++) {
            Vec quads[2];
            load_quads(top + strip * strip_bytes, bottom + strip * strip_bytes, source_size, size, quads);
            unrolled_for (int i = 0; i < vectors; i++) {
                Vec kept = quads[i] & inside[strip * vectors + i];
                store(out + (strip * vectors + i) * VECTOR_BYTES, stored_form(kept, size));
                *largest = take_magnitudes(*largest, kept, size);
            }
        }
        if (size == 1 && any_above(*largest, (int)magnitude_limit(1) - 1)) return false;
        if (rows <= 2) return true;
    }
}

/* Returns the bit length of the largest magnitude, or TOO_LARGE for this size. */
INLINE int copy_samples(const BlockSamples *block, Layout layout, int source_size, int size, Vec *samples)
{
    const int columns = 2 * (int)layout.row_quads, wide = size == 4 ? 1 : MOST_STRIPS;
    const size_t out_pitch = (size_t)2 * size * columns;
    Vec largest = zeros();
    if (columns < wide * strip_columns(size)) {
        if (!copy_strips(block, 0, 1, source_size, size, (uint8_t *)samples, out_pitch, &largest))
            return TOO_LARGE;
    } else {
        for (int x = 0; x < columns; x += wide * strip_columns(size))
            if (!copy_strips(block, x, wide, source_size, size, (uint8_t *)samples + 2 * size * x, out_pitch,
                             &largest))
                return TOO_LARGE;
    }
    uint8_t *end = (uint8_t *)samples + (size_t)4 * size * layout.quads;
    unrolled_for (int i = 0; i < 4 * size; i++) store(end + i * VECTOR_BYTES, size == 1 ? zeros() : ~zeros());
    uint32_t all = or_of_lanes(largest, size);
    return size > 1 && all >= magnitude_limit(size) ? TOO_LARGE : bit_length(all);
}

#endif
