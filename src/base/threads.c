#include "base/threads.h"

#include "base/cancel.h"

#include <signal.h>

#ifdef __OPTIMIZE__
enum { STACK_SIZE = 1 << 20 }; /* some C libraries give only 128 KB */
#else
enum { STACK_SIZE = 8 << 20 }; /* unoptimised, an AVX-512 kernel has a frame of 1.4 MB */
#endif

static Invitation *open_invitation(const ThreadPool *pool)
{
    Invitation *invitation = pool->invitations;
    while (invitation && !invitation->places) invitation = invitation->next;
    return invitation;
}

static void *serve(void *argument)
{
    ThreadPool *pool = argument;
    jk_lock(&pool->monitor);
    while (!pool->stopping) {
        Invitation *invitation = open_invitation(pool);
        if (!invitation) {
            jk_wait(&pool->monitor);
            continue;
        }
        invitation->places--;
        invitation->guests++;
        jk_unlock(&pool->monitor);
        CancelScope scope;
        jk_follow_call(&scope, invitation->call);
        invitation->work(invitation->argument);
        jk_leave_cancel_scope(&scope);
        jk_lock(&pool->monitor);
        if (--invitation->guests == 0) jk_notify(&pool->monitor);
    }
    jk_unlock(&pool->monitor);
    return NULL;
}

/* The program's signal handlers should run on the program's threads, so ours block every signal. */
static void start_threads(ThreadPool *pool, unsigned wanted)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes)) return;
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    while (pool->started < wanted && !pthread_create(&pool->threads[pool->started], &attributes, serve, pool))
        pool->started++;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
}

void jk_pool_init(ThreadPool *pool, unsigned capacity)
{
    jk_monitor_init(&pool->monitor);
    pool->invitations = NULL;
    pool->capacity = capacity;
    pool->started = 0;
    pool->stopping = false;
}

void jk_pool_destroy(ThreadPool *pool)
{
    jk_lock(&pool->monitor);
    pool->stopping = true;
    jk_notify(&pool->monitor);
    jk_unlock(&pool->monitor);
    for (unsigned i = 0; i < pool->started; i++) pthread_join(pool->threads[i], NULL);
    jk_monitor_destroy(&pool->monitor);
}

void jk_pool_invite(ThreadPool *pool, Invitation *invitation)
{
    invitation->call = jk_cancellable_call();
    jk_lock(&pool->monitor);
    Invitation **last = &pool->invitations;
    unsigned wanted = invitation->places;
    for (; *last; last = &(*last)->next) wanted += (*last)->places + (*last)->guests;
    *last = invitation;
    wanted = MIN(wanted, pool->capacity);
    if (pool->started < wanted) start_threads(pool, wanted);
    jk_notify(&pool->monitor);
    jk_unlock(&pool->monitor);
}

void jk_pool_dismiss(ThreadPool *pool, Invitation *invitation)
{
    jk_lock(&pool->monitor);
    Invitation **link = &pool->invitations;
    while (*link != invitation) link = &(*link)->next;
    *link = invitation->next;
    while (invitation->guests) jk_wait_and_ask(&pool->monitor);
    jk_unlock(&pool->monitor);
}

typedef struct Loop {
    ItemFunction *run;
    void *argument;
    size_t count;
    atomic_size_t next;
    atomic_uint slots;
} Loop;

static void take_items(Loop *loop, unsigned slot)
{
    for (size_t index; (index = loop->next++) < loop->count;) loop->run(loop->argument, slot, index);
}

static void join_loop(void *argument)
{
    Loop *loop = argument;
    take_items(loop, ++loop->slots);
}

void jk_parallel_for(ThreadPool *pool, unsigned threads, size_t count, ItemFunction *run, void *argument)
{
    Loop loop = {run, argument, .count = count};
    threads = (unsigned)MIN(threads, count);
    Invitation invitation = {join_loop, &loop, .places = threads - 1};
    if (threads > 1) jk_pool_invite(pool, &invitation);
    take_items(&loop, 0);
    if (threads > 1) jk_pool_dismiss(pool, &invitation);
}
