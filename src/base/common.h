/* Small helpers that every folder uses. */
#ifndef JK_COMMON_H
#define JK_COMMON_H

#include "base/dialect.h"

#include <stddef.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define NOINLINE __attribute__((noinline))

enum { CACHE_LINE = 64 };

static inline uint64_t ceil_div(uint64_t x, uint64_t divisor) { return (x + divisor - 1) / divisor; }
static inline uint64_t ceil_shift(uint64_t x, unsigned n) { return (x + ((uint64_t)1 << n) - 1) >> n; }
static inline size_t align_up(size_t x, size_t power_of_two)
{
    return (x + power_of_two - 1) & -power_of_two;
}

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
