/* The thread pool and the memory pool, with no codec. */
#include "races.h"

#include "base/threads.h"

#include <sched.h>

enum { ITEMS = 24, ROUNDS = 40 };

/* Nothing here is atomic, so a slot that two threads share, or a loop that returns early, is a race. */
typedef struct Sums {
    ThreadPool *pool;
    unsigned depth;
    uint64_t by_slot[POOL_THREADS + 1], visits[ITEMS];
} Sums;

static uint64_t sum_items(ThreadPool *pool, unsigned threads, size_t count, unsigned depth);

static void add_item(void *argument, unsigned slot, size_t index)
{
    Sums *sums = argument;
    sums->visits[index]++;
    sums->by_slot[slot] += 1 + index;
    if (sums->depth && index % 8 == 0) sums->by_slot[slot] += sum_items(sums->pool, 2, 5, sums->depth - 1);
    if (index % 4 == 1) sched_yield(); /* so that others come, even on one core */
}

static uint64_t sum_items(ThreadPool *pool, unsigned threads, size_t count, unsigned depth)
{
    Sums sums = {pool, depth};
    jk_parallel_for(pool, threads, count, add_item, &sums);
    uint64_t total = digest_of(sums.visits, sizeof sums.visits);
    for (unsigned slot = 0; slot < threads; slot++) total += sums.by_slot[slot];
    return total;
}

static Digest run_loops(void *pool, unsigned number)
{
    return sum_items(pool, 1 + number % (POOL_THREADS + 1), number % (ITEMS + 1), number % 3);
}

void callers_share_a_pool(void **state)
{
    (void)state;
    static ThreadPool pool, empty;
    Crowd crowd = {run_loops, MOST_JOBS, MOST_JOBS};
    jk_pool_init(&pool, POOL_THREADS), jk_pool_init(&empty, 0);
    run_crowd(&crowd, &pool);
    assert_crowd_agrees(&crowd, &empty);
    assert_int_equal(pool.started, POOL_THREADS);
    jk_pool_destroy(&pool), jk_pool_destroy(&empty);
}

static void count_guest(void *guests) { ++*(atomic_uint *)guests; }

void a_pool_ends_while_its_threads_start(void **state)
{
    (void)state;
    static ThreadPool pool;
    for (unsigned round = 0; round < ROUNDS; round++) {
        atomic_uint guests = 0;
        Invitation invitation = {count_guest, &guests, .places = POOL_THREADS};
        jk_pool_init(&pool, POOL_THREADS);
        jk_pool_invite(&pool, &invitation);
        while (guests < round % (POOL_THREADS + 1)) sched_yield();
        jk_pool_dismiss(&pool, &invitation);
        unsigned came = guests;
        jk_pool_destroy(&pool);
        assert_int_equal(guests, came);
        assert_int_equal(invitation.places, POOL_THREADS - came);
    }
}

static Digest fill_memory(void *memory, unsigned number)
{
    jet2k_report report;
    const size_t size = (size_t)200 << number % 8;
    uint8_t *data = jk_allocate(memory, size, &report);
    if (!data) return FAILED;
    memset(data, (int)number, size);
    sched_yield();
    Digest digest = digest_of(data, size);
    jk_release(memory, data);
    return digest;
}

void threads_share_working_memory(void **state)
{
    (void)state;
    Memory memory;
    Crowd crowd = {fill_memory, MOST_JOBS, MOST_JOBS};
    jk_memory_init(&memory, 1 << 20);
    run_crowd(&crowd, &memory);
    assert_crowd_agrees(&crowd, &memory);
    assert_int_equal(memory.in_use, 0);
    jk_memory_destroy(&memory);
}
