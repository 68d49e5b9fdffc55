#undef _FORTIFY_SOURCE /* its longjmp refuses to change stacks */
#ifdef __APPLE__
#define _XOPEN_SOURCE 700
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
#endif

#include "base/fiber.h"

#include "base/cancel.h"

#include <setjmp.h>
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
    const ucontext_t *start; /* until it has run */
    jmp_buf place;
    const void *stack;
    size_t stack_size;
} Side;

/* It lies above its stack, which grows away from it. */
struct Fiber {
    Side inside, outside;
    ucontext_t context;
    void (*run)(void *argument);
    void *argument;
    bool has_ended;
};

/* A context only starts a fiber. Jumps do the rest, since switching contexts takes system calls. */
static NOINLINE void switch_sides(Side *from, Side *to)
{
    void *saved = NULL;
    __sanitizer_start_switch_fiber(&saved, to->stack, to->stack_size);
    from->start = NULL;
    if (!_setjmp(from->place)) {
        if (to->start) setcontext(to->start);
        _longjmp(to->place, 1);
    }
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
    _longjmp(fiber->outside.place, 1);
}

Fiber *jk_new_fiber(void (*run)(void *argument), void *argument, Memory *memory, jet2k_report *report)
{
    uint8_t *stack = jk_allocate(memory, FIBER_SIZE, report);
    if (!stack) return NULL;
    size_t stack_size = FIBER_SIZE - align_up(sizeof(Fiber), CACHE_LINE);
    Fiber *fiber = (Fiber *)(stack + stack_size);
    *fiber = (Fiber){
        {&fiber->context, .stack = stack, .stack_size = stack_size}, .run = run, .argument = argument};
    getcontext(&fiber->context);
    fiber->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = stack_size};
    fiber->context.uc_link = NULL;
    makecontext(&fiber->context, (void (*)(void))start, 2, (unsigned)((uintptr_t)fiber >> 32),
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
    CancelScope scope; /* the user's callback must not run on so small a stack */
    jk_follow_call(&scope, jk_cancellable_call());
    switch_sides(&fiber->outside, &fiber->inside);
    jk_leave_cancel_scope(&scope);
    return !fiber->has_ended;
}

void jk_pause_fiber(Fiber *fiber) { switch_sides(&fiber->inside, &fiber->outside); }
