/* Working memory: counted against a limit, and kept for the next call, which then takes no page faults.
 * A function that returns NULL has said why in its report. */
#ifndef JK_MEMORY_H
#define JK_MEMORY_H

#include "base/monitor.h"
#include "base/report.h"

enum { SIZE_CLASSES = 2 * 64 };

typedef struct Memory {
    Monitor monitor;
    _Atomic uint64_t limit; /* it may be changed at any time */
    uint64_t in_use, spare_bytes;
    struct Allocation *spare[SIZE_CLASSES];
    uint8_t *nursery; /* where the first allocations are cut from, in huge pages */
    size_t nursery_used;
} Memory;

void jk_memory_init(Memory *memory, uint64_t limit);
void jk_memory_destroy(Memory *memory);
void jk_memory_after_fork(Memory *memory);

/* Aligned to a cache line, and not cleared. */
void *jk_allocate(Memory *memory, uint64_t size, jet2k_report *report);
void jk_release(Memory *memory, void *data);

/* Many small allocations that end together. */
typedef struct Arena {
    Memory *memory;
    void *newest_chunk;
    uint8_t *next, *end;
    uint64_t size;
} Arena;

void *jk_arena_grow(Arena *arena, uint64_t size, jet2k_report *report);
void jk_arena_free(Arena *arena);

/* Aligned to 8 bytes, and not cleared. */
static inline void *arena_take(Arena *arena, uint64_t size, jet2k_report *report)
{
    if (UNLIKELY(size >= (uintptr_t)arena->end - (uintptr_t)arena->next))
        return jk_arena_grow(arena, size, report);
    void *data = arena->next;
    arena->next += align_up(size, 8);
    return data;
}

static inline void *arena_zeroed(Arena *arena, uint64_t count, size_t item_size, jet2k_report *report)
{
    void *data = arena_take(arena, saturating_product(count, item_size), report);
    return data ? memset(data, 0, count * item_size) : NULL;
}

/* Points `pointer` at `count` cleared items, or returns from the calling function. */
#define ARENA_NEW(pointer, arena, count, report)                                        \
    do {                                                                                \
        (pointer) = arena_zeroed(arena, count, sizeof(__typeof__(*(pointer))), report); \
        if (UNLIKELY(!(pointer))) return failure_of(report);                            \
    } while (0)

/* An array that moves as it grows. Zeroed, it is empty; jk_release frees its items. */
#define ARRAY_OF(type)          \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

void *jk_array_grow(Memory *memory, void *items, size_t count, size_t more, size_t item_size,
                    size_t *capacity, jet2k_report *report);

/* Makes room for `more` items, or returns from the calling function. */
#define ARRAY_RESERVE(array, more, memory, report)                                                      \
    do {                                                                                                \
        if (UNLIKELY(!(array).items || (array).capacity - (array).count < (size_t)(more))) {            \
            void *grown = jk_array_grow(memory, (array).items, (array).count, more,                     \
                                        sizeof(__typeof__(*(array).items)), &(array).capacity, report); \
            if (!grown) return failure_of(report);                                                      \
            (array).items = grown;                                                                      \
        }                                                                                               \
    } while (0)

typedef ARRAY_OF(uint8_t) Bytes;

/* Space for one use at a time, whose contents do not survive the next request. */
typedef struct Scratch {
    void *data;
    uint64_t capacity;
} Scratch;

void *jk_scratch(Scratch *scratch, Memory *memory, uint64_t size, jet2k_report *report);

#endif
