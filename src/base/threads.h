/* A pool of threads that callers invite to join them in a function. */
#ifndef JK_THREADS_H
#define JK_THREADS_H

#include "base/monitor.h"

enum { MAX_THREADS = 1024 };

typedef struct Invitation {
    void (*work)(void *argument);
    void *argument;
    unsigned places, guests;
    struct Invitation *next;
    struct CancelScope *call; /* that the guests work for */
} Invitation;

typedef struct ThreadPool {
    Monitor monitor;
    Invitation *invitations;
    unsigned capacity, started;
    bool stopping;
    pthread_t threads[MAX_THREADS];
} ThreadPool;

/* The CPUs that affinity and the container's quota allow. */
unsigned jk_usable_cpus(void);
/* The quota alone, from a list like /proc/self/cgroup and a folder like /sys/fs/cgroup. Linux only. */
unsigned jk_cgroup_cpus(const char *membership_path, const char *mount_path);

/* Starts no thread. After fork(), it also gives the child a working pool. */
void jk_pool_init(ThreadPool *pool, unsigned capacity);
void jk_pool_destroy(ThreadPool *pool);

/* Up to `places` threads will call `work`. There may be none, so the caller must be able to finish alone. */
void jk_pool_invite(ThreadPool *pool, Invitation *invitation);
/* Withdraws the invitation, and waits for those that came to return. */
void jk_pool_dismiss(ThreadPool *pool, Invitation *invitation);

/* Calls `run` for each index below `count`, on up to `threads` threads that have the slots from 0 up. */
typedef void ItemFunction(void *argument, unsigned slot, size_t index);
void jk_parallel_for(ThreadPool *pool, unsigned threads, size_t count, ItemFunction *run, void *argument);

#endif
