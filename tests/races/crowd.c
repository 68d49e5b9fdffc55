#include "races.h"

#include "api/objects.h"

Digest digest_of(const void *data, size_t size)
{
    Digest digest = size;
    for (size_t at = 0; at < size; at += sizeof digest) {
        uint64_t word = 0;
        memcpy(&word, (const uint8_t *)data + at, MIN(sizeof word, size - at));
        digest = (digest ^ digest >> 32 ^ word) * 0x9E3779B97F4A7C15U;
    }
    return digest | 1;
}

typedef struct Caller {
    Crowd *crowd;
    void *subject;
    unsigned index;
    pthread_barrier_t *start;
    pthread_t thread;
} Caller;

static void *run_jobs(void *argument)
{
    const Caller *caller = argument;
    Crowd *crowd = caller->crowd;
    pthread_barrier_wait(caller->start);
    for (unsigned turn = 0; turn < crowd->each; turn++) {
        unsigned number = (caller->index * crowd->count / CALLERS + turn) % crowd->count;
        crowd->results[caller->index][turn] = (Result){number, crowd->job(caller->subject, number)};
    }
    return NULL;
}

void run_crowd(Crowd *crowd, void *subject)
{
    Caller callers[CALLERS];
    pthread_barrier_t start;
    assert_in_range(crowd->count, 1, MOST_JOBS);
    assert_false(pthread_barrier_init(&start, NULL, CALLERS));
    for (unsigned i = 0; i < CALLERS; i++) {
        callers[i] = (Caller){crowd, subject, i, &start};
        assert_false(pthread_create(&callers[i].thread, NULL, run_jobs, &callers[i]));
    }
    for (unsigned i = 0; i < CALLERS; i++) pthread_join(callers[i].thread, NULL);
    pthread_barrier_destroy(&start);
}

void assert_crowd_agrees(const Crowd *crowd, void *subject)
{
    Digest alone[MOST_JOBS];
    for (unsigned number = 0; number < crowd->count; number++)
        if (!(alone[number] = crowd->job(subject, number))) fail_msg("job %u fails alone", number);
    for (unsigned caller = 0; caller < CALLERS; caller++)
        for (unsigned turn = 0; turn < crowd->each; turn++) {
            const Result result = crowd->results[caller][turn];
            if (result.digest != alone[result.number])
                fail_msg("job %u %s in a crowd", result.number, result.digest ? "differs" : "fails");
        }
}

jet2k_context *new_context(uint32_t threads, uint64_t memory_limit)
{
    jet2k_context *context;
    const jet2k_context_options options = {threads, .profile = true, .memory_limit = memory_limit};
    assert_int_equal(jet2k_context_create(&options, &context, NULL), JET2K_OK);
    return context;
}

#ifdef __SANITIZE_THREAD__
static const Monitor *unseen;

void expose_races(jet2k_context *context)
{
    Memory *memory = context ? &context->engine.memory : NULL;
    unseen = memory ? &memory->monitor : NULL;
    if (memory) memory->spare_bytes = memory->nursery_used = SIZE_MAX / 2; /* both are full */
}

typedef void Annotation(const char *file, int line);
Annotation AnnotateIgnoreSyncBegin, AnnotateIgnoreSyncEnd, AnnotateIgnoreWritesBegin, AnnotateIgnoreWritesEnd;
void __real_jk_lock(Monitor *monitor), __real_jk_unlock(Monitor *monitor);

void __wrap_jk_lock(Monitor *monitor)
{
    if (monitor == unseen) AnnotateIgnoreSyncBegin("", 0), AnnotateIgnoreWritesBegin("", 0);
    __real_jk_lock(monitor);
}

void __wrap_jk_unlock(Monitor *monitor)
{
    __real_jk_unlock(monitor);
    if (monitor == unseen) AnnotateIgnoreSyncEnd("", 0), AnnotateIgnoreWritesEnd("", 0);
}
#else
void expose_races(jet2k_context *context) { (void)context; }
#endif
