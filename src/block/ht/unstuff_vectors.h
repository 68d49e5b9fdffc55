/* Unstuffing a vector at a time. Each 64-bit lane closes its own gaps, and then the lanes are shifted
 * together. Nothing branches on the data unless one lane has two stuffed bits, or vectors are so narrow that
 * most have none. */
#ifndef JK_HT_UNSTUFF_VECTORS_H
#define JK_HT_UNSTUFF_VECTORS_H

#include "block/ht/stages.h"
#include "simd/bytes.h"

/* The last byte only looks ahead, to finish the byte that the next step starts in. */
enum { UNSTUFF_STEP = VECTOR_BYTES - 1 };

enum { PREFETCH_DISTANCE = 2048 };

/* Each lane of `bits` is short by one for each of its bytes that is `flagged`. */
INLINE size_t append_lanes(uint8_t *out, size_t position, Vec bits, uint64_t flagged)
{
    Vec down = count_before_lanes(flagged, -position % 8), spilled = shift_qwords_left(bits, 64 - down);
    store(out + ceil_div(position, 8), shift_qwords_right(bits, down) | following_lanes(spilled));
    return position + 8 * UNSTUFF_STEP - count_ones(low_bits(flagged, UNSTUFF_STEP * FLAG_BITS));
}

/* Appends a step of `bytes`, less `bit` of those that are `stuffed`, and returns the position after it. */
INLINE size_t append_step(uint8_t *out, size_t position, Vec bytes, Vec stuffed, int bit)
{
    if (VECTOR_BYTES == 16 && LIKELY(!lanes_flags(stuffed))) return append_lanes(out, position, bytes, 0);
    VecU64 bits = (VecU64)bytes, gaps = (VecU64)(stuffed & splat8(bit));
    do {
        VecU64 below = (gaps - 1) & ~gaps;
        bits = (bits & below) | (bits >> 1 & ~below);
        gaps = (gaps & (gaps - 1)) >> 1;
    } while (UNLIKELY(any_bit((Vec)gaps)));
    return append_lanes(out, position, (Vec)bits, flagged_bytes(stuffed));
}

/* The steps have gone `excess` bytes past the stream's end. */
INLINE size_t finish_steps(uint8_t *out, size_t position, size_t excess, uint8_t fill)
{
    position -= 8 * excess;
    memset(out + ceil_div(position, 8), fill, UNSTUFFED_FILL);
    return position;
}

/* MEL is read from the highest bit of each byte down, so its bytes are turned around. The bits of `forced`
 * count as set in the last byte. */
INLINE size_t unstuff_steps(uint8_t *out, const uint8_t *in, size_t size, uint8_t fill, bool mel,
                            unsigned forced)
{
    size_t position = 0, i = 0;
    const Vec all = constant8(-1);
    for (Vec started = ~first_bytes(1); i < size; i += UNSTUFF_STEP, started = all) {
        if (!mel) __builtin_prefetch(in + i + PREFETCH_DISTANCE); /* blocks mostly follow each other */
        Vec bytes = load(in + i), stuffed = (Vec)((VecU8)load(in + i - 1) == 0xFF) & started;
        if (size - i <= VECTOR_BYTES) {
            Vec inside = first_bytes(size - i);
            if (mel) bytes |= splat8((int)forced) & ~first_bytes(size - i - 1);
            bytes = (bytes & inside) | (splat8(fill) & ~inside);
            stuffed &= inside;
        }
        position = append_step(out, position, mel ? backward_bits(bytes) : bytes, stuffed, mel ? 0x01 : 0x80);
    }
    return finish_steps(out, position, i - size, fill);
}

INLINE size_t unstuff_forward(uint8_t *out, const uint8_t *in, size_t size, uint8_t fill)
{
    return unstuff_steps(out, in, size, fill, false, 0);
}

INLINE size_t unstuff_backward(uint8_t *out, const uint8_t *end, size_t size, unsigned forced)
{
    size_t position = 0, i = 0;
    Vec patch = {forced}, patch_before = {forced << 8 | 0xFF};
    for (; i < size; i += UNSTUFF_STEP, patch = patch_before = zeros()) {
        const uint8_t *from = end - i - VECTOR_BYTES;
        Vec bytes = (backward_bytes(load(from)) | patch) & first_bytes(size - i);
        Vec before = backward_bytes(load(from + 1)) | patch_before;
        Vec stuffed = (Vec)(((VecU8)before > 0x8F) & ((VecU8)(bytes | splat8(0x80)) == 0xFF));
        position = append_step(out, position, bytes, stuffed, 0x80);
    }
    return finish_steps(out, position, i - size, 0);
}

#endif
