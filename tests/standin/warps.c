#include <sys/mman.h>

#include "fibers.h"
#include "gpu/cuda/prelude.h"
#include "warps.h"

/* Each warp's shared memory is an allocation of its own, so that ASan sees past its ends. */
static void *shared_memory;
#undef DECLARE_SHARED
#define DECLARE_SHARED(Shared, shared, slot) \
    Shared *shared = shared_memory /* NOLINT(bugprone-macro-parentheses) */
#undef unrolled_for
#define unrolled_for for

#include "gpu/kernels/all.h"

enum { STACK_SIZE = 1 << 20, PAGE = 4096, STAGGER = 320 /* over the cache's sets */ };

static Fiber lanes[WARP_LANES], launcher;
static const Grid *running;

#define LIST_KERNEL(name, Shared) {"k_" #name, k_##name, sizeof(Shared), MOST_WARPS(Shared) * WARP_LANES},

struct CUfunc_st *find_kernel(const char *name)
{
    static struct CUfunc_st kernels[] = {KERNELS(LIST_KERNEL)};
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++)
        if (!strcmp(name, kernels[i].name)) return &kernels[i];
    return NULL;
}

/* Between warps, the first lane waits for the launcher and the others are in their last meeting. */
__attribute__((noreturn)) static void run_lane(void)
{
    for (;;) {
        uint8_t *const *buffers = running->buffers;
        running->kernel->entry(buffers[0], buffers[1], buffers[2], buffers[3], running->launch);
        meet(0, "the kernel's end");
        if (warp.current == warp.first) switch_fiber(warp.current, &launcher);
    }
}

__attribute__((constructor)) static void make_fibers(void)
{
    for (uint32_t i = 0; i < WARP_LANES; i++) {
        char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (stack == MAP_FAILED || mprotect(stack, PAGE, PROT_NONE)) abort();
        void *return_address = stack + STACK_SIZE - i * STAGGER - sizeof(void *);
        lanes[i] = (Fiber){(void *)run_lane, return_address, NULL, &lanes[(i + 1) % WARP_LANES]};
    }
    warp.first = lanes;
}

void run_grid(const Grid *grid, bool reverses_lanes)
{
    for (uint32_t i = 0; i < WARP_LANES; i++) lanes[i].lane = reverses_lanes ? WARP_LANES - 1 - i : i;
    shared_memory = malloc(grid->kernel->shared_size);
    if (!shared_memory) abort();
    running = grid;
    blockDim.x = grid->threads;
    for (uint32_t block = 0; block < grid->blocks; block++) {
        blockIdx.x = reverses_lanes ? grid->blocks - 1 - block : block;
        for (warp.first_thread = 0; warp.first_thread < grid->threads; warp.first_thread += WARP_LANES) {
            memset(shared_memory, JUNK, grid->kernel->shared_size);
            switch_fiber(&launcher, warp.current = warp.first);
        }
    }
    free(shared_memory);
    running = NULL;
}
