/* Small helpers that every folder uses. */
#ifndef JK_COMMON_H
#define JK_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(x, low, high) MIN(MAX(x, low), high)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)

/* For functions whose constant arguments select a variant, and loops that must vanish with them. */
#define INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#ifdef __clang__ /* its plain pragma unrolls in part before inlining, which leaves vectors in memory */
#define unrolled_for _Pragma("clang loop unroll(full)") for
#else
#define unrolled_for _Pragma("GCC unroll 32") for
#endif

enum { CACHE_LINE = 64 };

static inline uint64_t ceil_div(uint64_t x, uint64_t divisor) { return (x + divisor - 1) / divisor; }
static inline uint64_t ceil_shift(uint64_t x, unsigned n) { return (x + ((uint64_t)1 << n) - 1) >> n; }
static inline size_t align_up(size_t x, size_t power_of_two)
{
    return (x + power_of_two - 1) & -power_of_two;
}

/* 0 for 0. */
static inline int bit_length(uint64_t x) { return x ? 64 - __builtin_clzll(x) : 0; }

/* Saturates, so that an overflowing size fails the allocation or the limit that it is tested against. */
static inline uint64_t saturating_product(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline uint64_t saturating_sum(uint64_t a, uint64_t b) { return a + b < a ? UINT64_MAX : a + b; }

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the kernels assume a little-endian machine");
_Static_assert(sizeof(size_t) == 8, "sizes and file offsets are assumed to share 64 bits");

static inline uint64_t load_le64(const void *p)
{
    uint64_t value;
    memcpy(&value, p, sizeof value);
    return value;
}

static inline uint64_t load_be64(const void *p) { return __builtin_bswap64(load_le64(p)); }
static inline uint32_t load_be16(const uint8_t *p) { return (uint32_t)p[0] << 8 | p[1]; }
static inline uint32_t load_be32(const uint8_t *p) { return load_be16(p) << 16 | load_be16(p + 2); }

/* Signed integers of 1, 2, 4 or 8 bytes, for the scalar code that serves every width. */
INLINE int64_t load_integer(const void *array, ptrdiff_t i, int size)
{
    switch (size) {
    case 1: return ((const int8_t *)array)[i];
    case 2: return ((const int16_t *)array)[i];
    case 4: return ((const int32_t *)array)[i];
    default: return ((const int64_t *)array)[i];
    }
}

INLINE void store_integer(void *array, ptrdiff_t i, int size, int64_t value)
{
    switch (size) {
    case 1: ((int8_t *)array)[i] = (int8_t)value; break;
    case 2: ((int16_t *)array)[i] = (int16_t)value; break;
    case 4: ((int32_t *)array)[i] = (int32_t)value; break;
    default: ((int64_t *)array)[i] = value;
    }
}

#endif
