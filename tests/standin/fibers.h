/* The CUDA prelude, on CUDA's built-ins in C. Each lane of a warp is a fiber, which runs until it must meet
 * the others. */
#ifndef JK_STANDIN_FIBERS_H
#define JK_STANDIN_FIBERS_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define __CUDA_ARCH__ 750 /* whose prelude is the longer one */
#define __device__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(threads, blocks)

typedef struct Fiber {
    void *resume, *stack_pointer, *frame_pointer;
    struct Fiber *next;
    uint32_t lane;
} Fiber;

typedef struct Meeting {
    uint32_t values[32], votes;
} Meeting;

typedef struct RunningWarp {
    Fiber *first, *current;
    const char *site;
    uint32_t turn, first_thread;
    Meeting meetings[2]; /* the first lane reaches the next while the last has yet to read this one */
    void *shared;
} RunningWarp;

typedef struct Index {
    uint32_t x;
} Index;

extern __attribute__((visibility("hidden"))) RunningWarp warp;
extern __attribute__((visibility("hidden"))) Index blockIdx, blockDim;
#define threadIdx ((Index){warp.first_thread + warp.current->lane})

/* Inline, so that only live registers are saved, and each site's jump is predicted by itself. */
static __forceinline__ void switch_fiber(Fiber *from, Fiber *to)
{
    __asm__ volatile("lea 1f(%%rip), %%rax; mov %%rax, (%0); mov %%rsp, 8(%0); mov %%rbp, 16(%0)\n"
                     "mov 8(%1), %%rsp; mov 16(%1), %%rbp; jmp *(%1)\n1:"
                     : "+D"(from), "+S"(to)
                     :
                     : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
                       "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9",
                       "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "memory", "cc");
}

__attribute__((cold, noinline, noreturn)) static void abort_warp(const char *fault, const char *site)
{
    (void)fprintf(stderr, "%s: lane %u is at %s, and lane %u at %s\n", fault, warp.current->lane, site,
                  warp.first->lane, warp.site);
    abort();
}

#ifdef __SANITIZE_ADDRESS__ /* checking the meetings would take most of the time */
#define MEETS __attribute__((no_sanitize("address", "undefined"), noinline))
#else
#define MEETS __forceinline__
#endif

/* Returns when every lane has brought its value to the same site. */
static MEETS Meeting *meet(uint32_t value, const char *site)
{
    Fiber *self = warp.current;
    if (self == warp.first) {
        warp.site = site;
        warp.meetings[warp.turn ^= 1].votes = 0;
    } else if (warp.site != site) {
        abort_warp("a warp diverged", site);
    }
    Meeting *meeting = &warp.meetings[warp.turn];
    meeting->values[self->lane] = value;
    meeting->votes |= value << self->lane;
    switch_fiber(self, warp.current = self->next);
    return meeting;
}

static __forceinline__ uint32_t shuffle(uint32_t value, uint32_t from, const char *site)
{
    if (from >= 32) abort_warp("a shuffle names no lane", site);
    return meet(value, site)->values[from];
}

static __forceinline__ uint32_t lane_below(uint32_t distance)
{
    uint32_t lane = warp.current->lane;
    return lane < distance ? lane : lane - distance;
}

#define QUOTE(text) #text
#define SITE_AT(line) __FILE__ ":" QUOTE(line)
#define SITE SITE_AT(__LINE__)

#define __shfl_sync(mask, value, from) shuffle(value, from, SITE)
#define __shfl_up_sync(mask, value, distance) shuffle(value, lane_below(distance), SITE)
#define __shfl_xor_sync(mask, value, bits) shuffle(value, warp.current->lane ^ (bits), SITE)
#define __ballot_sync(mask, vote) (meet(vote, SITE)->votes)
#define __syncwarp() ((void)meet(0, SITE))

static __forceinline__ void atomicOr(uint32_t *word, uint32_t bits) { *word |= bits; }
static __forceinline__ void atomicMax(uint32_t *word, uint32_t value)
{
    *word = value > *word ? value : *word;
}
static __forceinline__ uint32_t atomicAdd(uint32_t *word, uint32_t value) { return (*word += value) - value; }

static __forceinline__ int __clz(int x) { return x ? __builtin_clz(x) : 32; }
static __forceinline__ int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
#define __popc __builtin_popcount
#define __fmaf_rn __builtin_fmaf

/* It saturates, and takes NaN to 0. */
static __forceinline__ int32_t __float2int_rn(float x)
{
    if (__builtin_fabsf(x) < 0x1p31F) return (int32_t)__builtin_lrintf(x);
    return x > 0 ? INT32_MAX : x < 0 ? INT32_MIN : 0;
}

typedef union Word {
    float real;
    uint32_t bits;
} Word;
#define __float_as_uint(x) ((Word){.real = (x)}.bits)
#define __uint_as_float(x) ((Word){.bits = (x)}.real)

#include "gpu/cuda/prelude.h"
#include "warps.h"

/* Each warp's shared memory is an allocation of its own, so that ASan sees past its ends. */
#undef DECLARE_SHARED
#define DECLARE_SHARED(Shared, name, slot)                           \
    Shared *name = warp.shared /* NOLINT(bugprone-macro-parentheses) \
                                */
#undef unrolled_for
#define unrolled_for for

#define DESCRIBE_KERNEL(name, Shared) {"k_" #name, k_##name, sizeof(Shared), MOST_WARPS(Shared) * WARP_LANES},

#endif
