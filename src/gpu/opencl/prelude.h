/* The dialect of gpu/kernels/warp.h in OpenCL C 1.2. It follows opening.h. */
#define JK_DEVICE

#define int8_t char
#define int16_t short
#define int32_t int
#define int64_t long
#define uint8_t uchar
#define uint16_t ushort
#define uint32_t uint
#define uint64_t ulong

#define unrolled_for _Pragma("unroll") for
#define GLOBAL __global
#define LOCAL __local
#define PRIVATE __private

INLINE int bit_length(uint64_t x) { return 64 - (int)clz(x); }
INLINE int bit_length32(uint32_t x) { return 32 - (int)clz(x); }
INLINE int count_ones32(uint32_t x) { return (int)popcount(x); }
INLINE float multiply_add(float a, float b, float c) { return fma(a, b, c); }
INLINE int32_t nearest_integer(float x) { return convert_int_rte(x); }
INLINE uint32_t bits_of_float(float x) { return as_uint(x); }
INLINE float float_of_bits(uint32_t bits) { return as_float(bits); }

#include "gpu/kernels/launch.h"

typedef struct Warp {
    uint32_t lane, index;
    Launch launch;
    GLOBAL const uint8_t *tables, *upload;
    GLOBAL uint8_t *work, *surface, *scratch, *replies;
    LOCAL uint32_t *slots;
} Warp;

INLINE uint32_t warp_shuffle(Warp w, uint32_t value, uint32_t from)
{
    return lanes_shuffle(w.slots, w.lane, value, from);
}
INLINE uint32_t warp_ballot(Warp w, bool vote) { return lanes_ballot(w.slots, w.lane, vote); }
INLINE uint32_t warp_scan(Warp w, uint32_t value) { return lanes_scan(w.slots, w.lane, value); }
INLINE uint32_t warp_max(Warp w, uint32_t value) { return lanes_max(w.slots, w.lane, value); }
INLINE void warp_sync(void) { barrier(CLK_LOCAL_MEM_FENCE); }
INLINE void warp_sync_global(void) { barrier(CLK_GLOBAL_MEM_FENCE); }

INLINE void local_or(LOCAL uint32_t *word, uint32_t bits) { atomic_or(word, bits); }
INLINE uint32_t local_add(LOCAL uint32_t *word, uint32_t value) { return atomic_add(word, value); }
INLINE uint32_t global_add(GLOBAL uint32_t *word, uint32_t value) { return atomic_add(word, value); }
INLINE void global_or(GLOBAL uint32_t *word, uint32_t bits) { atomic_or(word, bits); }
INLINE void global_max(GLOBAL uint32_t *word, uint32_t value) { atomic_max(word, value); }

#define ENTRY(name, Shared)                                                                       \
    __kernel __attribute__((reqd_work_group_size(WARP_LANES, 1, 1))) WARP_WIDTH void k_##name(    \
        GLOBAL const uint8_t *tables, GLOBAL const uint8_t *upload, GLOBAL uint8_t *work,         \
        GLOBAL uint8_t *surface, GLOBAL uint8_t *scratch, GLOBAL uint8_t *replies, Launch launch) \
    {                                                                                             \
        LOCAL Shared shared;                                                                      \
        LOCAL uint32_t slots[WARP_LANES];                                                         \
        Warp w = {(uint32_t)THIS_LANE,                                                            \
                  (uint32_t)get_group_id(0),                                                      \
                  launch,                                                                         \
                  tables,                                                                         \
                  upload,                                                                         \
                  work,                                                                           \
                  surface,                                                                        \
                  scratch,                                                                        \
                  replies,                                                                        \
                  slots};                                                                         \
        name(w, &shared);                                                                         \
    }
