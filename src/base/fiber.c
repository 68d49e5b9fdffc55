#ifdef __APPLE__
#define _XOPEN_SOURCE 700
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
#endif

#include "base/fiber.h"

#include <ucontext.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define __sanitizer_start_switch_fiber(saved, bottom, size) ((void)(saved))
#define __sanitizer_finish_switch_fiber(saved, bottom, size) ((void)(saved))
#define ASAN_UNPOISON_MEMORY_REGION(start, size)
#endif

enum { FIBER_SIZE = 96 << 10 };

typedef struct Side {
    ucontext_t context;
    const void *stack;
    size_t stack_size;
} Side;

/* It lies above its stack, which grows away from it. */
struct Fiber {
    Side inside, outside;
    void (*run)(void *argument);
    void *argument;
    bool has_ended;
};

/* Not swapcontext, at which AddressSanitizer prints a warning. */
static NOINLINE void switch_sides(Side *from, Side *to)
{
    volatile bool is_back = false;
    void *saved = NULL;
    __sanitizer_start_switch_fiber(&saved, to->stack, to->stack_size);
    getcontext(&from->context);
    if (!is_back) is_back = true, setcontext(&to->context);
    __sanitizer_finish_switch_fiber(saved, &to->stack, &to->stack_size);
}

/* A context's arguments are ints. */
static void start(unsigned high, unsigned low)
{
    Fiber *fiber = (Fiber *)((uintptr_t)high << 32 | low); // NOLINT(performance-no-int-to-ptr)
    __sanitizer_finish_switch_fiber(NULL, &fiber->outside.stack, &fiber->outside.stack_size);
    fiber->run(fiber->argument);
    fiber->has_ended = true;
    __sanitizer_start_switch_fiber(NULL, fiber->outside.stack, fiber->outside.stack_size);
    setcontext(&fiber->outside.context);
}

Fiber *jk_new_fiber(void (*run)(void *argument), void *argument, Memory *memory, jet2k_report *report)
{
    uint8_t *stack = jk_allocate(memory, FIBER_SIZE, report);
    if (!stack) return NULL;
    size_t stack_size = FIBER_SIZE - align_up(sizeof(Fiber), CACHE_LINE);
    Fiber *fiber = (Fiber *)(stack + stack_size);
    *fiber = (Fiber){{.stack = stack, .stack_size = stack_size}, .run = run, .argument = argument};
    getcontext(&fiber->inside.context);
    fiber->inside.context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = stack_size};
    fiber->inside.context.uc_link = NULL;
    makecontext(&fiber->inside.context, (void (*)(void))start, 2, (unsigned)((uintptr_t)fiber >> 32),
                (unsigned)(uintptr_t)fiber);
    return fiber;
}

void jk_free_fiber(Fiber *fiber, Memory *memory)
{

    ASAN_UNPOISON_MEMORY_REGION(fiber->inside.stack, fiber->inside.stack_size);
    jk_release(memory, (void *)fiber->inside.stack);
}

bool jk_resume_fiber(Fiber *fiber)
{
    switch_sides(&fiber->outside, &fiber->inside);
    return !fiber->has_ended;
}

void jk_pause_fiber(Fiber *fiber) { switch_sides(&fiber->inside, &fiber->outside); }
