/* The dialect of gpu/kernels/warp.h in Metal's language. It follows opening.h. A threadgroup is one SIMD
 * group, so that a warp may have all of its memory. Apple's compiler has never seen this file. */
#define JK_DEVICE

#define INLINE static inline __attribute__((always_inline))
#define unrolled_for _Pragma("clang loop unroll(full)") for
#define GLOBAL device
#define LOCAL threadgroup
#define PRIVATE thread

INLINE int bit_length32(uint32_t x) { return 32 - (int)metal::clz(x); }
/* By halves, since some of Metal's integer functions are missing for 64 bits. */
INLINE int bit_length(uint64_t x)
{
    return x >> 32 ? 32 + bit_length32((uint32_t)(x >> 32)) : bit_length32((uint32_t)x);
}
INLINE int count_ones32(uint32_t x) { return (int)metal::popcount(x); }
INLINE float multiply_add(float a, float b, float c) { return metal::fma(a, b, c); }
INLINE int32_t nearest_integer(float x) { return (int32_t)metal::rint(x); }
INLINE uint32_t bits_of_float(float x) { return as_type<uint32_t>(x); }
INLINE float float_of_bits(uint32_t bits) { return as_type<float>(bits); }

#include "gpu/kernels/launch.h"

typedef struct Warp {
    uint32_t lane, index;
    Launch launch;
    GLOBAL const uint8_t *tables;
    GLOBAL const uint8_t *upload;
    GLOBAL uint8_t *work;
    GLOBAL uint8_t *surface;
    GLOBAL uint8_t *scratch;
    GLOBAL uint8_t *replies;
} Warp;

INLINE uint32_t warp_shuffle(Warp, uint32_t value, uint32_t from)
{
    return metal::simd_shuffle(value, (uint16_t)from);
}
INLINE uint32_t warp_ballot(Warp, bool vote)
{
    return (uint32_t)(metal::simd_vote::vote_t)metal::simd_ballot(vote);
}
INLINE uint32_t warp_scan(Warp, uint32_t value) { return metal::simd_prefix_inclusive_sum(value); }
INLINE uint32_t warp_max(Warp, uint32_t value) { return metal::simd_max(value); }
INLINE void warp_sync() { metal::simdgroup_barrier(metal::mem_flags::mem_threadgroup); }
INLINE void warp_sync_global() { metal::simdgroup_barrier(metal::mem_flags::mem_device); }

#define ATOMIC(operation, space, word, value)                                             \
    metal::atomic_fetch_##operation##_explicit((space metal::atomic_uint *)(word), value, \
                                               metal::memory_order_relaxed)

INLINE void local_or(LOCAL uint32_t *word, uint32_t bits) { ATOMIC(or, LOCAL, word, bits); }
INLINE uint32_t local_add(LOCAL uint32_t *word, uint32_t value) { return ATOMIC(add, LOCAL, word, value); }
INLINE uint32_t global_add(GLOBAL uint32_t *word, uint32_t value) { return ATOMIC(add, GLOBAL, word, value); }
INLINE void global_or(GLOBAL uint32_t *word, uint32_t bits) { ATOMIC(or, GLOBAL, word, bits); }
INLINE void global_max(GLOBAL uint32_t *word, uint32_t value) { ATOMIC(max, GLOBAL, word, value); }

#define ENTRY(name, Shared)                                                                              \
    static_assert(sizeof(Shared) <= 32768, "too much threadgroup memory");                               \
    kernel void k_##name(GLOBAL const uint8_t *tables [[buffer(0)]],                                     \
                         GLOBAL const uint8_t *upload [[buffer(1)]], GLOBAL uint8_t *work [[buffer(2)]], \
                         GLOBAL uint8_t *surface [[buffer(3)]], GLOBAL uint8_t *scratch [[buffer(4)]],   \
                         GLOBAL uint8_t *replies [[buffer(5)]], constant Launch &launch [[buffer(6)]],   \
                         uint32_t index [[threadgroup_position_in_grid]],                                \
                         uint32_t lane [[thread_index_in_simdgroup]])                                    \
    {                                                                                                    \
        LOCAL Shared shared;                                                                             \
        Warp w = {lane, index, launch, tables, upload, work, surface, scratch, replies};                 \
        name(w, &shared);                                                                                \
    }
