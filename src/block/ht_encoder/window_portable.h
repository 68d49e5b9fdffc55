/* The steps in which streams are stuffed and joined, eight bytes at a time. */
#ifndef JK_HT_ENCODER_WINDOW_PORTABLE_H
#define JK_HT_ENCODER_WINDOW_PORTABLE_H

#include "base/common.h"

enum { WINDOW_BYTES = 8, FLAG_BITS = 8 };

/* A flag for each byte, FLAG_BITS apart: it is all ones, and it is above 0x8F. */
typedef struct Window {
    uint64_t full, high;
} Window;

static const uint64_t EVERY_BYTE = 0x0101010101010101;

/* Copies from bit `at` of `raw`. The `ignored` bits of a byte count as ones towards `full`. */
INLINE Window copy_window(const uint8_t *raw, size_t at, uint8_t *out, unsigned ignored)
{
    uint64_t x = load_le64(raw + at / 8) >> at % 8 | load_le64(raw + at / 8 + 1) << (8 - at % 8);
    memcpy(out, &x, sizeof x);
    uint64_t low = x & 0x7F * EVERY_BYTE;
    return (Window){((x | ignored * EVERY_BYTE) & (low + EVERY_BYTE)) >> 7 & EVERY_BYTE,
                    (x & (low + 0x70 * EVERY_BYTE)) >> 7 & EVERY_BYTE};
}

/* Reverses the bits of each byte. */
INLINE void mirror_bits(uint8_t *bytes)
{
    uint64_t x = load_le64(bytes);
    x = (x & 0x55 * EVERY_BYTE) << 1 | (x >> 1 & 0x55 * EVERY_BYTE);
    x = (x & 0x33 * EVERY_BYTE) << 2 | (x >> 2 & 0x33 * EVERY_BYTE);
    x = (x & 0x0F * EVERY_BYTE) << 4 | (x >> 4 & 0x0F * EVERY_BYTE);
    memcpy(bytes, &x, sizeof x);
}

/* Copies the window that ends at `end`, last byte first. */
INLINE void copy_reversed(const uint8_t *end, uint8_t *out)
{
    uint64_t x = load_be64(end - WINDOW_BYTES);
    memcpy(out, &x, sizeof x);
}

#endif
