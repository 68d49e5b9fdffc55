/* A warm pool never asks the heap, so here a request fails by being made too large. The code that then runs
 * is the library's own. */
#include "base/spool.h"
#include "fault.h"

bool spools_spill_early;

#define SIZE_OR_TOO_MUCH(size) \
    (FAULT_STRIKES(FAULT_POOL) ? TOO_MUCH : FAULT_STRIKES(FAULT_LIMIT) ? UINT64_MAX / 2 : (size))

WRAPPER(void *, jk_allocate, Memory *memory, uint64_t size, jet2k_report *report)
{
    return __real_jk_allocate(memory, SIZE_OR_TOO_MUCH(size), report);
}

WRAPPER(void *, jk_scratch, Scratch *scratch, Memory *memory, uint64_t size, jet2k_report *report)
{
    return __real_jk_scratch(scratch, memory, SIZE_OR_TOO_MUCH(size), report);
}

/* The arena is left without room, so that each of its items comes here. Its chunks stay the smallest. */
WRAPPER(void *, jk_arena_grow, Arena *arena, uint64_t size, jet2k_report *report)
{
    uint64_t before = arena->size;
    arena->size = 0;
    void *data = __real_jk_arena_grow(arena, SIZE_OR_TOO_MUCH(size), report);
    arena->size = before + (data ? size : 0);
    arena->end = arena->next;
    return data;
}

/* And an array, so that it moves whenever it may. */
WRAPPER(void *, jk_array_grow, Memory *memory, void *items, size_t count, size_t more, size_t item_size,
        size_t *capacity, jet2k_report *report)
{
    size_t wanted = ceil_div(SIZE_OR_TOO_MUCH(more * item_size), item_size);
    void *grown = __real_jk_array_grow(memory, items, count, wanted, item_size, capacity, report);
    if (grown) *capacity = count + more;
    return grown;
}

WRAPPER(void, jk_spool_init, Spool *spool, Memory *memory, uint64_t budget)
{
    __real_jk_spool_init(spool, memory, spools_spill_early ? 0 : budget);
}
