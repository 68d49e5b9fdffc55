/* Seeded random numbers for the tests. JET2K_TEST_SEED chooses another sequence. */
#ifndef JK_TESTS_RANDOM_H
#define JK_TESTS_RANDOM_H

#include "base/common.h"

#include <stdlib.h>

static uint64_t random_state;

/* Serves as a cmocka setup function. */
static inline int seed_random(void **state)
{
    (void)state;
    const char *seed = getenv("JET2K_TEST_SEED");
    random_state = seed ? strtoull(seed, NULL, 0) : 1;
    return 0;
}

/* For the longest loops, which take twenty times as long under an emulator. */
static inline int rounds(int natively)
{
#ifdef EMULATED
    return natively / 3;
#else
    return natively;
#endif
}

static inline uint64_t random_bits(void)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (random_state ^ random_state >> 32) * 0x9E3779B97F4A7C15U;
}

static inline int random_between(int low, int high)
{
    return low + (int)((random_bits() >> 32) % (high - low + 1));
}

static inline void fill_with_noise(uint8_t *bytes, size_t size)
{
    uint64_t noise = random_bits();
    for (size_t i = 0; i + sizeof noise <= size; i += sizeof noise, noise *= 0x9E3779B97F4A7C15U)
        memcpy(bytes + i, &noise, sizeof noise);
    memset(bytes + size - size % sizeof noise, (int)(noise >> 56), size % sizeof noise);
}

/* Aligned to a cache line, and of exactly this size. */
static inline void *noisy_buffer(size_t size)
{
    void *buffer = NULL;
    if (posix_memalign(&buffer, CACHE_LINE, size)) abort();
    fill_with_noise(buffer, size);
    return buffer;
}

#endif
