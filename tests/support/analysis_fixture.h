/* What the tests of the analysis kernels share. */
#ifndef JK_TESTS_ANALYSIS_FIXTURE_H
#define JK_TESTS_ANALYSIS_FIXTURE_H

#include "analysis/plain.h"
#include "random.h"
#include "simd/isa.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const AnalysisKernels plain_kernels = {jk_analyse_plain, jk_convert_plain, jk_count_planes_plain,
                                              jk_requantise_plain, jk_requantisation_error_plain};
enum { PLAIN };
static const AnalysisKernels *const all_kernels[1 + ISA_COUNT] = {&plain_kernels,
                                                                  EACH_ISA(jk_analysis_kernels)};

/* How many of those this CPU runs. */
static inline int kernel_count(void)
{
    Isa isa = ISA_PORTABLE;
    while (isa < ISA_COUNT && jk_isa_usable(isa)) isa++;
    return 1 + (int)isa;
}

static inline bool one_in(int n) { return random_between(1, n) == 1; }

static inline int64_t wide_between(int64_t low, int64_t high)
{
    return low + (int64_t)((random_bits() >> 16) % (uint64_t)(high - low + 1));
}

static void *buffers[1024];
static size_t buffer_count;

static inline void *pooled_buffer(size_t size)
{
    assert_true(buffer_count < COUNT_OF(buffers));
    return buffers[buffer_count++] = noisy_buffer(size);
}

static inline void free_buffers_from(size_t first)
{
    while (buffer_count > first) free(buffers[--buffer_count]);
}

#endif
