/* Unstuffing a vector at a time. Each 64-bit lane closes its own gaps, and then the lanes are shifted
 * together. Nothing branches on the data unless one lane has two stuffed bits. */
#ifndef JK_HT_UNSTUFF_X86_H
#define JK_HT_UNSTUFF_X86_H

#include "block/ht/x86.h"

/* The last lane only looks ahead, to finish the byte that the next step starts in. */
enum { UNSTUFF_STEP = VECTOR_BYTES - 8 };

enum { PREFETCH_DISTANCE = 2048 };

#ifdef JK_ISA_AVX512

INLINE uint64_t flagged_bytes(Vec flags)
{
    uint64_t flagged = _mm512_movepi8_mask(flags);
    __asm__("" : "+r"(flagged)); /* or Clang 14 broadcasts it a byte at a time */
    return flagged;
}
INLINE bool any_bit_left(Vec v) { return _mm512_test_epi64_mask(v, v); }
INLINE Vec following_lanes(Vec v) { return _mm512_alignr_epi64(v, v, 1); }
INLINE Vec backward_bytes(Vec v) { return _mm512_permutexvar_epi8((Vec)~byte_numbers(), v); }
INLINE Vec backward_bits(Vec v) { return _mm512_gf2p8affine_epi64_epi8(v, splat64(0x8040201008040201), 0); }

/* For each lane, `start` plus the number of flagged bytes in the lanes before it. */
INLINE Vec count_before_lanes(uint64_t flagged, unsigned start)
{
    const VecU64 lanes = {0, 1, 2, 3, 4, 5, 6, 7}, earlier = (((VecU64){0} + 1) << 8 * lanes) - 1;
    return _mm512_popcnt_epi64((Vec)(earlier & flagged)) + start;
}

#else

INLINE uint64_t flagged_bytes(Vec flags) { return (uint32_t)_mm256_movemask_epi8(flags); }
INLINE bool any_bit_left(Vec v) { return !_mm256_testz_si256(v, v); }
INLINE Vec following_lanes(Vec v) { return _mm256_permute4x64_epi64(v, 0x39); }

INLINE Vec backward_bytes(Vec v)
{
    return _mm256_permute4x64_epi64(_mm256_shuffle_epi8(v, (Vec)(15 - nibble_numbers())), 0x4E);
}

INLINE Vec backward_bits(Vec v)
{
    const VecU8 n = nibble_numbers(), turned = n >> 3 | (n >> 1 & 2) | (n << 1 & 4) | (n << 3 & 8);
    return lookup_nibble(turned << 4, v & splat8(15)) | lookup_nibble(turned, (Vec)((VecU8)v >> 4));
}

INLINE Vec count_before_lanes(uint32_t flagged, unsigned start)
{
    unsigned counts = __builtin_popcount(flagged << 24) << 8 | __builtin_popcount(flagged << 16) << 16 |
                      __builtin_popcount(flagged << 8) << 24;
    return _mm256_cvtepu8_epi64(_mm_cvtsi32_si128((int)(counts + start * 0x01010101)));
}

#endif

/* Appends a step of `bytes`, less `bit` of those that are `stuffed`, and returns the position after it. */
INLINE size_t append_step(uint8_t *out, size_t position, Vec bytes, Vec stuffed, int bit)
{
    VecU64 bits = (VecU64)bytes, gaps = (VecU64)(stuffed & splat8(bit));
    do {
        VecU64 below = (gaps - 1) & ~gaps;
        bits = (bits & below) | (bits >> 1 & ~below);
        gaps = (gaps & (gaps - 1)) >> 1;
    } while (UNLIKELY(any_bit_left((Vec)gaps)));

    uint64_t flagged = flagged_bytes(stuffed);
    Vec down = count_before_lanes(flagged, -position % 8), spilled = X86(sllv_epi64)((Vec)bits, 64 - down);
    store(out + ceil_div(position, 8), X86(srlv_epi64)((Vec)bits, down) | following_lanes(spilled));
    return position + 8 * UNSTUFF_STEP - __builtin_popcountll(low_bits(flagged, UNSTUFF_STEP));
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
