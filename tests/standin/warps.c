#include <sys/mman.h>
#include <xmmintrin.h>

#include "fibers.h"

enum { STACK_SIZE = 1 << 20, PAGE = 4096, STAGGER = 320 /* over the cache's sets */ };

RunningWarp warp;
Index blockIdx, blockDim;

static Fiber lanes[WARP_LANES], launcher;
static const Grid *running;

/* Between warps, the first lane waits for the launcher and the others are in their last meeting. */
__attribute__((noreturn)) static void run_lane(void)
{
    for (;;) {
        uint8_t *const *buffers = running->buffers;
        running->kernel->entry(buffers[0], buffers[1], buffers[2], buffers[3], buffers[4], buffers[5],
                               running->launch);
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
    warp.shared = malloc(grid->kernel->shared_size);
    if (!warp.shared) abort();
    running = grid;
    const unsigned host_mode = _mm_getcsr();
    _mm_setcsr(_MM_MASK_MASK); /* a card keeps subnormal floats, which the library's threads flush */
    blockDim.x = grid->threads;
    for (uint32_t block = 0; block < grid->blocks; block++) {
        blockIdx.x = reverses_lanes ? grid->blocks - 1 - block : block;
        for (warp.first_thread = 0; warp.first_thread < grid->threads; warp.first_thread += WARP_LANES) {
            memset(warp.shared, JUNK, grid->kernel->shared_size);
            switch_fiber(&launcher, warp.current = warp.first);
        }
    }
    _mm_setcsr(host_mode);
    free(warp.shared);
    running = NULL;
}
