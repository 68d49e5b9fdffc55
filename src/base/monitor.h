/* A lock with one condition. Both spin briefly before they sleep: a whole decode may take less time than
 * waking a thread does. */
#ifndef JK_MONITOR_H
#define JK_MONITOR_H

#include "base/common.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Monitor {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    atomic_uint changes;
    unsigned sleepers;
} Monitor;

void jk_monitor_init(Monitor *monitor);
void jk_monitor_destroy(Monitor *monitor);
void jk_lock(Monitor *monitor);
void jk_unlock(Monitor *monitor);

/* Both need the lock. Waiting releases it until the next notification. */
void jk_wait(Monitor *monitor);
void jk_notify(Monitor *monitor);
/* The same wait, which also ends after less than a second. */
void jk_wait_at_most(Monitor *monitor, uint32_t nanoseconds);

/* Monotonic nanoseconds. */
uint64_t jk_now(void);

#endif
