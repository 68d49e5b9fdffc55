/* The steps of window_portable.h, for as many bytes as a word has flags. */
#ifndef JK_HT_ENCODER_WINDOW_VECTORS_H
#define JK_HT_ENCODER_WINDOW_VECTORS_H

#include "simd/bytes.h"

enum { WINDOW_BYTES = 64 / FLAG_BITS };

typedef struct Window {
    uint64_t full, high;
} Window;

INLINE Window copy_window(const uint8_t *raw, size_t at, uint8_t *out, unsigned ignored)
{
    Window window = {0};
    unrolled_for (int i = 0; i < WINDOW_BYTES; i += VECTOR_BYTES) {
        Vec low = load(raw + at / 64 * 8 + i), high = load(raw + at / 64 * 8 + i + 8);
        Vec x = funnel_qwords_right(low, high, at);
        store(out + i, x);
        window.full |= equal_lanes(x | splat8((int)ignored), ~zeros()) << i * FLAG_BITS;
        if (ignored) window.high |= above_lanes(x, 0x8F) << i * FLAG_BITS;
    }
    return window;
}

INLINE void mirror_bits(uint8_t *bytes)
{
    unrolled_for (int i = 0; i < WINDOW_BYTES; i += VECTOR_BYTES)
        store(bytes + i, backward_bits(load(bytes + i)));
}

INLINE void copy_reversed(const uint8_t *end, uint8_t *out)
{
    unrolled_for (int i = 0; i < WINDOW_BYTES; i += VECTOR_BYTES)
        store(out + i, backward_bytes(load(end - i - VECTOR_BYTES)));
}

#endif
