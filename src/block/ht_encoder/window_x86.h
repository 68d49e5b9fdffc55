/* The steps of window_portable.h, 64 bytes at a time. */
#ifndef JK_HT_ENCODER_WINDOW_X86_H
#define JK_HT_ENCODER_WINDOW_X86_H

#include "block/ht_encoder/x86.h"

enum { WINDOW_BYTES = 64, FLAG_BITS = 1 };

typedef struct Window {
    uint64_t full, high;
} Window;

INLINE Window copy_window(const uint8_t *raw, size_t at, uint8_t *out, unsigned ignored)
{
    Window window = {0};
    unrolled_for (int i = 0; i < WINDOW_BYTES; i += VECTOR_BYTES) {
        Vec low = load(raw + at / 64 * 8 + i), high = load(raw + at / 64 * 8 + i + 8);
#ifdef JK_ISA_AVX512
        Vec x = _mm512_shrdv_epi64(low, high, splat64(at));
#else
        Vec shift = splat64(at % 64), x = _mm256_srlv_epi64(low, shift) | _mm256_sllv_epi64(high, 64 - shift);
#endif
        store(out + i, x);
        window.full |= equal_lanes(x | splat8((int)ignored), ~zeros()) << i;
        if (ignored) window.high |= above_lanes(x, 0x8F) << i;
    }
    return window;
}

INLINE void mirror_bits(uint8_t *bytes)
{
#ifdef JK_ISA_AVX512
    store(bytes, _mm512_gf2p8affine_epi64_epi8(load(bytes), splat64(0x8040201008040201), 0));
#else
    VecU8 n = nibble_numbers(), mirrored = (n & 1) << 3 | (n & 2) << 1 | (n & 4) >> 1 | n >> 3;
    unrolled_for (int i = 0; i < WINDOW_BYTES; i += VECTOR_BYTES) {
        VecU8 x = (VecU8)load(bytes + i);
        store(bytes + i,
              lookup_nibble(mirrored << 4, (Vec)(x & 15)) | lookup_nibble(mirrored, (Vec)(x >> 4)));
    }
#endif
}

INLINE void copy_reversed(const uint8_t *end, uint8_t *out)
{
#ifdef JK_ISA_AVX512
    store(out, lookup64(end - WINDOW_BYTES, (Vec)(63 - byte_numbers())));
#else
    unrolled_for (int i = 0; i < WINDOW_BYTES; i += VECTOR_BYTES) {
        Vec halves_reversed = _mm256_shuffle_epi8(load(end - i - VECTOR_BYTES), (Vec)(15 - nibble_numbers()));
        store(out + i, _mm256_permute4x64_epi64(halves_reversed, 0x4E));
    }
#endif
}

#endif
