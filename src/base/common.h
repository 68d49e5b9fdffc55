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

#endif
