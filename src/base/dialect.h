/* The C that both the CPU and the devices compile. A header that includes nothing but this one, and others
 * like it, is shared with the kernels, and keeps the rules of gpu/kernels/warp.h. */
#ifndef JK_DIALECT_H
#define JK_DIALECT_H

#ifndef JK_DEVICE /* else a prelude has defined all of these */
#include <stdbool.h>
#include <stdint.h>

/* For functions whose constant arguments select a variant, and loops that must vanish with them. */
#define INLINE static inline __attribute__((always_inline))
#if defined __clang__ && defined __SANITIZE_ADDRESS__ /* where unrolling takes minutes to compile */
#define unrolled_for for
#elif defined __clang__ /* its plain pragma unrolls in part before inlining, which leaves vectors in memory \
                         */
#define unrolled_for _Pragma("clang loop unroll(full)") for
#else
#define unrolled_for _Pragma("GCC unroll 32") for
#endif

/* Where a pointer points on a device: into a buffer, a warp's shared memory, or a lane's own variables. */
#define GLOBAL
#define LOCAL
#define PRIVATE

/* 0 for 0. */
INLINE int bit_length(uint64_t x) { return x ? 64 - __builtin_clzll(x) : 0; }
INLINE int bit_length32(uint32_t x) { return x ? 32 - __builtin_clz(x) : 0; }
INLINE int count_ones32(uint32_t x) { return __builtin_popcount(x); }

/* a * b + c, rounded once. */
INLINE float multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
/* Halves go to the even neighbour. `x` must fit. */
INLINE int32_t nearest_integer(float x) { return (int32_t)__builtin_lrintf(x); }

typedef union FloatBits {
    float real;
    uint32_t bits;
} FloatBits;
INLINE uint32_t bits_of_float(float x) { return (FloatBits){.real = x}.bits; }
INLINE float float_of_bits(uint32_t bits) { return (FloatBits){.bits = bits}.real; }
#endif

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(x, low, high) MIN(MAX(x, low), high)
#ifdef JK_DEVICE
#define LIKELY(x) (x)
#define UNLIKELY(x) (x)
#else
#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
#endif

INLINE uint64_t low_bits(uint64_t x, unsigned count) { return x & (((uint64_t)1 << count) - 1); }

/* Signed integers of 1, 2, 4 or 8 bytes, for the scalar code that serves every width. */
INLINE int64_t load_integer(GLOBAL const void *array, int64_t i, int size)
{
    switch (size) {
    case 1: return ((GLOBAL const int8_t *)array)[i];
    case 2: return ((GLOBAL const int16_t *)array)[i];
    case 4: return ((GLOBAL const int32_t *)array)[i];
    default: return ((GLOBAL const int64_t *)array)[i];
    }
}

INLINE void store_integer(GLOBAL void *array, int64_t i, int size, int64_t value)
{
    switch (size) {
    case 1: ((GLOBAL int8_t *)array)[i] = (int8_t)value; break;
    case 2: ((GLOBAL int16_t *)array)[i] = (int16_t)value; break;
    case 4: ((GLOBAL int32_t *)array)[i] = (int32_t)value; break;
    default: ((GLOBAL int64_t *)array)[i] = value;
    }
}

#endif
