/* The dialect of gpu/kernels/warp.h, for nvcc with -fmad=false. tests/standin compiles it as C. */
#ifndef JK_CUDA_PRELUDE_H
#define JK_CUDA_PRELUDE_H

#include <stdbool.h>
#include <stdint.h>

#define JK_DEVICE
#define INLINE static __device__ __forceinline__
#define unrolled_for _Pragma("unroll") for
#define GLOBAL
#define LOCAL
#define PRIVATE

#include "gpu/kernels/launch.h"

INLINE int bit_length(uint64_t x) { return 64 - __clzll((long long)x); }
INLINE int bit_length32(uint32_t x) { return 32 - __clz((int)x); }
INLINE int count_ones32(uint32_t x) { return __popc(x); }
INLINE float multiply_add(float a, float b, float c) { return __fmaf_rn(a, b, c); }
INLINE int32_t nearest_integer(float x) { return __float2int_rn(x); }
INLINE uint32_t bits_of_float(float x) { return __float_as_uint(x); }
INLINE float float_of_bits(uint32_t bits) { return __uint_as_float(bits); }

typedef struct Warp {
    uint32_t lane, index;
    Launch launch;
    const uint8_t *tables, *upload;
    uint8_t *work, *surface, *scratch, *replies;
} Warp;

/* Macros, so that the stand-in driver can name the line where a warp diverged. */
#define ALL_LANES 0xFFFFFFFFU
#define warp_shuffle(w, value, from) ((void)(w), __shfl_sync(ALL_LANES, (uint32_t)(value), (int)(from)))
#define warp_ballot(w, vote) ((void)(w), __ballot_sync(ALL_LANES, (bool)(vote)))
#define warp_sync() __syncwarp()
#define warp_sync_global() __syncwarp()

INLINE uint32_t warp_scan(Warp w, uint32_t value)
{
    for (uint32_t distance = 1; distance < WARP_LANES; distance *= 2) {
        uint32_t below = __shfl_up_sync(ALL_LANES, value, distance);
        if (w.lane >= distance) value += below;
    }
    return value;
}

INLINE uint32_t warp_max(Warp w, uint32_t value)
{
    (void)w;
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(ALL_LANES, value);
#else
    for (int distance = 1; distance < WARP_LANES; distance *= 2) {
        uint32_t other = __shfl_xor_sync(ALL_LANES, value, distance);
        value = MAX(value, other);
    }
    return value;
#endif
}

INLINE void local_or(uint32_t *word, uint32_t bits) { atomicOr(word, bits); }
INLINE uint32_t local_add(uint32_t *word, uint32_t value) { return atomicAdd(word, value); }
INLINE uint32_t global_add(uint32_t *word, uint32_t value) { return atomicAdd(word, value); }
INLINE void global_or(uint32_t *word, uint32_t bits) { atomicOr(word, bits); }
INLINE void global_max(uint32_t *word, uint32_t value) { atomicMax(word, value); }

/* Blocks stay small enough to pack a multiprocessor well. The host reads this bound, and may launch fewer. */
#define MOST_WARPS(Shared) CLAMP(16384 / sizeof(Shared), 1, 4)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DECLARE_SHARED(Shared, shared, slot)        \
    __shared__ Shared of_block[MOST_WARPS(Shared)]; \
    Shared *shared = &of_block[slot]

#ifdef __cplusplus
#define KERNEL extern "C" __global__
#else
#define KERNEL static
#endif

/* Unless told that one block is enough, ptxas spills a little to fit more. */
#define ENTRY(name, Shared)                                                                                  \
    KERNEL void __launch_bounds__(MOST_WARPS(Shared) * WARP_LANES, 1) k_##name(                              \
        const uint8_t *__restrict__ tables, const uint8_t *__restrict__ upload, uint8_t *__restrict__ work,  \
        uint8_t *surface, uint8_t *__restrict__ scratch, uint8_t *__restrict__ replies, Launch launch)       \
    {                                                                                                        \
        uint32_t slot = threadIdx.x / WARP_LANES;                                                            \
        uint32_t index = blockIdx.x * (blockDim.x / WARP_LANES) + slot;                                      \
        Warp w = {threadIdx.x % WARP_LANES, index, launch, tables, upload, work, surface, scratch, replies}; \
        DECLARE_SHARED(Shared, shared, slot);                                                                \
        if (index < launch.warp_count) name(w, shared);                                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
