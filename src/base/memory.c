#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

#if defined __has_feature
#if __has_feature(address_sanitizer)
#define SANITIZED 1
#endif
#endif
#if defined __SANITIZE_ADDRESS__ || defined SANITIZED
#include <sanitizer/asan_interface.h>
enum { ONE_CHUNK_EACH = true }; /* so that the sanitizer sees the end of every arena allocation */
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
enum { ONE_CHUNK_EACH = false };
#endif

enum {
    SMALLEST_ALLOCATION = 256,
    MOST_SPARE_BYTES = 256 << 20,
    SPARES_TO_SEARCH = 16,

    SMALLEST_CHUNK = 4 << 10,
    LARGEST_CHUNK = 1 << 20,
    HUGE_PAGE = 2 << 20,
    NURSERY_SIZE = 16 << 20,
    LARGEST_IN_NURSERY = 4 << 20,
};

/* Stands one cache line before the data. */
typedef struct Allocation {
    struct Allocation *next;
    unsigned size_class;
    bool in_nursery;
    pthread_t last_user;
} Allocation;

/* There are two classes for each power of two, and neither lends to the other: a call that is repeated finds
 * just what it left. */
static unsigned class_of(uint64_t size)
{
    uint64_t last = MAX(size, SMALLEST_ALLOCATION) - 1;
    unsigned exponent = (unsigned)bit_length(last) - 2;
    return 2 * exponent + (unsigned)(last >> exponent & 1);
}

static uint64_t class_size(unsigned size_class) { return (uint64_t)(3 + size_class % 2) << size_class / 2; }

void jk_memory_init(Memory *memory, uint64_t limit)
{
    *memory = (Memory){.limit = MIN(limit, UINT64_MAX / 4)};
    jk_monitor_init(&memory->monitor);
}

void jk_memory_destroy(Memory *memory)
{
    for (unsigned i = 0; i < SIZE_CLASSES; i++)
        for (Allocation *spare = memory->spare[i], *next; spare; spare = next) {
            next = spare->next;
            if (!spare->in_nursery) free(spare);
        }
    free(memory->nursery);
    jk_monitor_destroy(&memory->monitor);
}

void jk_memory_after_fork(Memory *memory)
{
    /* A thread that held the lock is gone, and may have left a list half changed. */
    if (pthread_mutex_trylock(&memory->monitor.mutex)) {
        memset(memory->spare, 0, sizeof memory->spare);
        memory->spare_bytes = 0;
    }
    jk_monitor_init(&memory->monitor);
}

/* What another thread used last is still in that core's cache, and slow to take over. */
static Allocation *take_spare(Memory *memory, unsigned size_class)
{
    Allocation **link = &memory->spare[size_class], **own = link;
    for (int i = 0; i < SPARES_TO_SEARCH && *own; i++, own = &(*own)->next)
        if (pthread_equal((*own)->last_user, pthread_self())) {
            link = own;
            break;
        }
    Allocation *spare = *link;
    if (spare) *link = spare->next, memory->spare_bytes -= class_size(size_class);
    return spare;
}

/* Faulting small pages in costs a first call more than its work does: twelve times what huge ones do. */
static Allocation *take_from_nursery(Memory *memory, size_t size)
{
    if (ONE_CHUNK_EACH || size > LARGEST_IN_NURSERY || memory->nursery_used + size > NURSERY_SIZE)
        return NULL;
    if (!memory->nursery) {
        memory->nursery = aligned_alloc(HUGE_PAGE, NURSERY_SIZE);
        if (!memory->nursery) return NULL;
#ifdef MADV_HUGEPAGE
        (void)madvise(memory->nursery, NURSERY_SIZE, MADV_HUGEPAGE);
#endif
    }
    memory->nursery_used += size;
    return (Allocation *)(memory->nursery + memory->nursery_used - size);
}

static void uncount(Memory *memory, uint64_t size)
{
    jk_lock(&memory->monitor);
    memory->in_use -= size;
    jk_unlock(&memory->monitor);
}

void *jk_allocate(Memory *memory, uint64_t size, jet2k_report *report)
{
    jk_lock(&memory->monitor);
    if (saturating_sum(memory->in_use, size) > memory->limit) {
        jk_unlock(&memory->monitor);
        jk_describe(report, JET2K_ERROR_LIMIT,
                    "more working memory is needed than the limit of %" PRIu64 " bytes", memory->limit);
        return NULL;
    }
    unsigned size_class = class_of(size);
    Allocation *allocation = take_spare(memory, size_class);
    size_t whole = CACHE_LINE + class_size(size_class);
    Allocation *fresh = allocation ? NULL : take_from_nursery(memory, whole);
    memory->in_use += class_size(size_class);
    jk_unlock(&memory->monitor);

    if (!allocation) {
        allocation = fresh ? fresh : aligned_alloc(CACHE_LINE, whole);
        if (allocation) *allocation = (Allocation){NULL, size_class, .in_nursery = fresh};
    }
    if (!allocation) {
        uncount(memory, class_size(size_class));
        jk_describe(report, JET2K_ERROR_MEMORY, "cannot allocate %" PRIu64 " bytes", size);
        return NULL;
    }
    uint8_t *data = (uint8_t *)allocation + CACHE_LINE;
    ASAN_POISON_MEMORY_REGION(allocation + 1, CACHE_LINE - sizeof *allocation + class_size(size_class));
    ASAN_UNPOISON_MEMORY_REGION(data, size);
    return data;
}

void jk_release(Memory *memory, void *data)
{
    if (!data) return;
    Allocation *allocation = (Allocation *)((uint8_t *)data - CACHE_LINE);
    uint64_t size = class_size(allocation->size_class);
    allocation->last_user = pthread_self();
    ASAN_POISON_MEMORY_REGION(data, size);
    jk_lock(&memory->monitor);
    memory->in_use -= size;
    bool keep = allocation->in_nursery || memory->spare_bytes + size <= MOST_SPARE_BYTES;
    if (keep) {
        allocation->next = memory->spare[allocation->size_class];
        memory->spare[allocation->size_class] = allocation;
        memory->spare_bytes += size;
    }
    jk_unlock(&memory->monitor);
    if (!keep) free(allocation);
}

/* Each chunk starts with a pointer to the one before. */
void *jk_arena_grow(Arena *arena, uint64_t size, jet2k_report *report)
{
    uint64_t needed = saturating_sum(size, sizeof(void *));
    uint64_t usual = CLAMP(arena->size / 2 & -(uint64_t)SMALLEST_CHUNK, SMALLEST_CHUNK, LARGEST_CHUNK);
    bool alone = ONE_CHUNK_EACH || needed > usual / 2;
    void **chunk = jk_allocate(arena->memory, alone ? needed : usual, report);
    if (!chunk) return NULL;
    *chunk = arena->newest_chunk;
    arena->newest_chunk = chunk;
    arena->size += alone ? needed : usual;
    if (!alone) {
        arena->next = (uint8_t *)chunk + align_up(needed, 8);
        arena->end = (uint8_t *)chunk + usual;
    }
    return chunk + 1;
}

void jk_arena_free(Arena *arena)
{
    Arena old = *arena; /* which may itself lie in a chunk */
    *arena = (Arena){.memory = old.memory};
    for (void **chunk = old.newest_chunk, **before; chunk; chunk = before) {
        before = *chunk;
        jk_release(old.memory, chunk);
    }
}

void *jk_array_grow(Memory *memory, void *items, size_t count, size_t more, size_t item_size,
                    size_t *capacity, jet2k_report *report)
{
    size_t wanted = MAX(saturating_sum(count, more), 2 * *capacity);
    wanted = MAX(wanted, SMALLEST_CHUNK / item_size);
    void *grown = jk_allocate(memory, saturating_product(wanted, item_size), report);
    if (!grown) return NULL;
    if (count) memcpy(grown, items, count * item_size);
    jk_release(memory, items);
    *capacity = wanted;
    return grown;
}

void *jk_scratch(Scratch *scratch, Memory *memory, uint64_t size, jet2k_report *report)
{
    if (scratch->data && size <= scratch->capacity && !ONE_CHUNK_EACH) return scratch->data;
    jk_release(memory, scratch->data);
    scratch->data = jk_allocate(memory, size, report);
    scratch->capacity = size;
    return scratch->data;
}
