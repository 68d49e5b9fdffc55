#include "sweep.h"

#include "api/objects.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

enum { MOST_EXERCISES = 32, MOST_DESCRIPTORS = 64 };

#ifdef UNDER_ASAN
enum { IS_SLOW = true };
#else
enum { IS_SLOW = false };
#endif

typedef struct Cause {
    FaultKind kind;
    const char *name;
    jet2k_status status;
    const char *words[2]; /* the message has one of them */
} Cause;

static const Cause causes[] = {
    {FAULT_HEAP, "malloc", JET2K_ERROR_MEMORY, {"allocate", "memory"}},
    {FAULT_POOL, "pool", JET2K_ERROR_MEMORY, {"cannot allocate"}},
    {FAULT_LIMIT, "limit", JET2K_ERROR_LIMIT, {"working memory"}},
    {FAULT_THREAD, "thread", JET2K_ERROR_MEMORY, {"cannot start a thread"}},
    {FAULT_OPEN, "open", JET2K_ERROR_IO, {"Too many open files"}},
    {FAULT_READ, "read", JET2K_ERROR_IO, {"Input/output error", "read callback failed"}},
    {FAULT_WRITE, "write", JET2K_ERROR_IO, {"No space left", "write callback failed"}},
};

static Trial expected, trial;
static char where[100];

int append_to_result(void *user, const void *data, size_t size)
{
    Result *result = user;
    if (FAULT_STRIKES(FAULT_WRITE)) return -1;
    if (size > RESULT_CAPACITY - result->size) abort();
    memcpy(result->bytes + result->size, data, size);
    result->size += size;
    return 0;
}

void keep_output(Result *result, const jet2k_output *output)
{
    if (output->data) memcpy(result->bytes, output->data, result->size = output->size);
    free(output->data);
}

static void attempt(const Exercise *exercise, Trial *own)
{
    for (int i = 0; i < MOST_ITEMS; i++) {
        Result *result = &own->results[i];
        memset(result->bytes, 0xA5, result->size);
        result->size = 0, result->report = (jet2k_report){0};
    }
    own->setting = exercise->setting;
    if (own->context || exercise->traits & OWN_CONTEXT ||
        !jet2k_context_create(&(jet2k_context_options){own->threads}, &own->context, &own->results->report))
        exercise->run(own);
    else
        for (int i = 1; i < MOST_ITEMS; i++) own->results[i].report = own->results->report;
}

static bool is_right(const Result *result, const Result *right)
{
    return result->report.status == right->report.status &&
           result->report.warnings == right->report.warnings && result->size == right->size &&
           !memcmp(result->bytes, right->bytes, right->size);
}

static bool names_cause(const Exercise *exercise, const jet2k_report *report, const Cause *cause)
{
    if (exercise->traits & OWN_CONTEXT && is_error(report->status) && *report->message) return true;
    for (size_t i = 0; i < COUNT_OF(cause->words) && cause->words[i]; i++)
        if (strstr(report->message, cause->words[i]))
            return report->status == cause->status &&
                   (cause->kind != FAULT_READ || !(exercise->traits & SPILLS) || i ||
                    strstr(report->message, "temporary file"));
    return false;
}

/* With no `cause`, nothing may fail. Returns whether something has. */
static bool check_results(const Exercise *exercise, const Cause *cause)
{
    bool failed = false;
    for (int i = 0; i < MOST_ITEMS; i++) {
        const jet2k_report *report = &trial.results[i].report;
        if (is_right(&trial.results[i], &expected.results[i])) continue;
        if (!cause || !names_cause(exercise, report, cause))
            fail_msg("%s%s: item %d is wrong, with status %d and warnings %#x: %s", cause ? "" : "after ",
                     where, i, report->status, report->warnings, report->message);
        failed = true;
    }
    return failed;
}

static void end_trial(const Exercise *exercise, Trial *own, bool keeps_context)
{
    jet2k_close(own->image);
    own->image = NULL;
    uint64_t in_use =
        own->context && !(exercise->traits & ON_DEVICE) ? own->context->engine.memory.in_use : 0;
    if (in_use) fail_msg("%s: %llu bytes are still in use", where, (unsigned long long)in_use);
    if (keeps_context) return;
    jet2k_context_destroy(own->context);
    own->context = NULL;
}

/* A thinned sweep gives each place in the code one turn: a single fault on one thread, and a lasting one on
 * several. $JET2K_EVERY_FAULT asks for all turns. */
static bool is_thinned(const Exercise *exercise, const Cause *cause)
{
    bool is_dear = IS_SLOW || exercise->traits & LONG || cause->kind == FAULT_LIMIT;
    return is_dear && cause->kind <= FAULT_LIMIT && !getenv("JET2K_EVERY_FAULT");
}

/* A large picture is read back in hundreds of like pieces. */
static unsigned next_turn(const Exercise *exercise, unsigned turn)
{
    return turn + 1 + (exercise->traits & SPILLS && !getenv("JET2K_EVERY_FAULT") ? turn / 2 : 0);
}

/* Returns how many turns ended in an error. */
static unsigned sweep(const Exercise *exercise, const Cause *cause, bool lasts)
{
    const bool is_cold = exercise->traits & COLD || cause->kind == FAULT_THREAD;
    const unsigned visits = is_thinned(exercise, cause);
    if (visits && (lasts != (trial.threads > 1) || (lasts && cause->kind == FAULT_LIMIT))) return 0;
    /* The stand-in aborts if its own allocations fail, and so does a sanitizer that is starting a thread. */
    const bool spares_libraries = exercise->traits & ON_DEVICE || (IS_SLOW && trial.threads > 1);
    unsigned errors = 0;
    end_trial(exercise, &trial, !is_cold);
    for (unsigned turn = 0;; turn = next_turn(exercise, turn)) {
        (void)snprintf(where, sizeof where, "%s %u%s, threads %u", cause->name, turn, lasts ? " on" : "",
                       trial.threads);
        arm_fault((Fault){cause->kind, turn, lasts, visits, spares_libraries});
        attempt(exercise, &trial);
        bool struck = disarm_fault();
        errors += check_results(exercise, struck ? cause : NULL);
        if (struck) attempt(exercise, &trial), check_results(exercise, NULL);
        end_trial(exercise, &trial, !is_cold);
        if (!struck) return errors;
    }
}

static int count_descriptors(void)
{
    int count = 0;
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

static void sweep_exercise(void **state)
{
    const Exercise *exercise = *state;
#ifdef STANDIN_PATH
    if (exercise->traits & ON_DEVICE) assert_non_null(dlopen(STANDIN_PATH, RTLD_NOW));
#else
    if (exercise->traits & ON_DEVICE) skip();
#endif
    const int descriptors = count_descriptors();
    spools_spill_early = exercise->traits & SPILLS;
    trial.context = NULL, trial.image = NULL;
    expected.threads = 1;
    attempt(exercise, &expected);
    end_trial(exercise, &expected, false);
    for (int i = 0; i < MOST_ITEMS; i++)
        if (is_error(expected.results[i].report.status)) fail_msg("%s", expected.results[i].report.message);
    assert_true(expected.results->size);

    const unsigned due = exercise->traits & SPILLS ? FAULT_OPEN | FAULT_READ | FAULT_WRITE : FAULT_POOL;
    unsigned kinds_met = 0, errors = 0;
    for (trial.threads = 1; trial.threads <= 3; trial.threads += 2) {
        attempt(exercise, &trial);
        for (const Cause *cause = causes; cause < causes + COUNT_OF(causes); cause++) {
            if (exercise->traits & SPILLS && !(cause->kind & due)) continue;
            unsigned more = sweep(exercise, cause, false) + sweep(exercise, cause, true);
            kinds_met |= more ? cause->kind : 0, errors += more;
            if (!trial.context) attempt(exercise, &trial);
        }
        end_trial(exercise, &trial, false);
    }
    print_message("%u errors\n", errors);

    assert_int_equal(kinds_met & due, due);
    assert_int_equal(count_descriptors(), descriptors);
}

int sweep_exercises(const Exercise *exercises, size_t count, char **names)
{
    struct CMUnitTest tests[MOST_EXERCISES];
    size_t chosen = 0, named = 0;
    while (names[named]) named++;
    for (const Exercise *exercise = exercises; exercise < exercises + count && chosen < MOST_EXERCISES;
         exercise++) {
        bool is_named = !named;
        for (size_t i = 0; i < named; i++) is_named |= !strcmp(names[i], exercise->name);
        if (is_named)
            tests[chosen++] =
                (struct CMUnitTest){exercise->name, sweep_exercise, .initial_state = (void *)exercise};
    }
    return chosen != (named ? named : count) || _cmocka_run_group_tests("faults", tests, chosen, NULL, NULL);
}
