#include "base/monitor.h"

#include <time.h>

enum { LOCK_SPINS = 200, WAIT_SPIN_NS = 100000 };

static void relax(void)
{
#if defined __x86_64__
    __builtin_ia32_pause();
#elif defined __aarch64__
    __asm__ volatile("isb"); /* "yield" takes no time on cores that run one thread */
#endif
}

uint64_t jk_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void jk_monitor_init(Monitor *monitor)
{
    *monitor = (Monitor){.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
}

void jk_monitor_destroy(Monitor *monitor)
{
    pthread_cond_destroy(&monitor->changed);
    pthread_mutex_destroy(&monitor->mutex);
}

void jk_lock(Monitor *monitor)
{
    for (int i = 0; i < LOCK_SPINS; i++) {
        if (pthread_mutex_trylock(&monitor->mutex) == 0) return;
        relax();
    }
    pthread_mutex_lock(&monitor->mutex);
}

void jk_unlock(Monitor *monitor) { pthread_mutex_unlock(&monitor->mutex); }

/* Returns the count of changes that it began with. */
static unsigned spin_for_change(Monitor *monitor)
{
    unsigned seen = monitor->changes;
    jk_unlock(monitor);
    for (uint64_t deadline = jk_now() + WAIT_SPIN_NS; monitor->changes == seen && jk_now() < deadline;)
        relax();
    jk_lock(monitor);
    return seen;
}

void jk_wait(Monitor *monitor)
{
    unsigned seen = spin_for_change(monitor);
    monitor->sleepers++;
    while (monitor->changes == seen) pthread_cond_wait(&monitor->changed, &monitor->mutex);
    monitor->sleepers--;
}

void jk_wait_at_most(Monitor *monitor, uint32_t nanoseconds)
{
    enum { SECOND = 1000000000 };
    unsigned seen = spin_for_change(monitor);
    if (monitor->changes != seen) return;
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_nsec += nanoseconds;
    end.tv_sec += end.tv_nsec / SECOND, end.tv_nsec %= SECOND;
    monitor->sleepers++;
    pthread_cond_timedwait(&monitor->changed, &monitor->mutex, &end);
    monitor->sleepers--;
}

void jk_notify(Monitor *monitor)
{
    monitor->changes++;
    if (monitor->sleepers) pthread_cond_broadcast(&monitor->changed);
}
