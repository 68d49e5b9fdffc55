#include "app/batch.h"

#include "app/console.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static const double SECONDS_BETWEEN_REDRAWS = 0.1;

typedef struct Entry {
    Job *job;
    uint64_t cost;
} Entry;

typedef struct Queue {
    Batch *batch;
    void (*work)(Job *job);
    Entry *entries; /* the dearest first, so that no large file is left to run alone at the end */
    uint64_t total_cost;
    double start;

    pthread_mutex_t lock;
    size_t started, finished;
    uint64_t unfinished_cost;
    double next_redraw;
} Queue;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static bool shows_totals(const Batch *batch)
{
    return (batch->has_folder || batch->count > 1) && !GIVEN(batch->options, QUIET);
}

static int compare_costs(const void *a, const void *b)
{
    const Entry *first = a, *second = b;
    if (first->cost != second->cost) return first->cost > second->cost ? -1 : 1;
    return (first->job > second->job) - (first->job < second->job);
}

static void redraw(Queue *queue)
{
    const Batch *batch = queue->batch;
    double now = seconds_now();
    if (!shows_totals(batch) || now < queue->next_redraw) return;
    queue->next_redraw = now + SECONDS_BETWEEN_REDRAWS;
    char caption[80];
    snprintf(caption, sizeof caption, "%zu of %zu files, %zu failed, %.0f s", queue->finished, batch->count,
             batch->outcomes[OUTCOME_FAILED], now - queue->start);
    show_progress(1 - (double)queue->unfinished_cost / (double)queue->total_cost, caption);
}

/* Files scale better than threads within a file, so a job gets more than one thread only when it is that
 * large a part of what is left. */
static uint32_t share_of_threads(const Queue *queue, const Entry *entry)
{
    double part = (double)entry->cost / (double)queue->unfinished_cost;
    return (uint32_t)fmax(1, round(part * jet2k_context_threads(queue->batch->context)));
}

static void *work_through(void *argument)
{
    Queue *queue = argument;
    pthread_mutex_lock(&queue->lock);
    while (queue->started < queue->batch->count) {
        const Entry *entry = &queue->entries[queue->started++];
        Job *job = entry->job;
        job->threads = share_of_threads(queue, entry);
        redraw(queue);
        pthread_mutex_unlock(&queue->lock);

        if (job->outcome != OUTCOME_FAILED) queue->work(job);

        pthread_mutex_lock(&queue->lock);
        queue->finished++;
        queue->unfinished_cost -= entry->cost;
        queue->batch->outcomes[job->outcome]++;
    }
    redraw(queue);
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

void batch_run(Batch *batch, void (*work)(Job *job))
{
    if (!batch->count) return;
    Queue queue = {.batch = batch, .work = work, .start = seconds_now(), .lock = PTHREAD_MUTEX_INITIALIZER};
    queue.entries = allocated(calloc(batch->count, sizeof *queue.entries));
    for (size_t i = 0; i < batch->count; i++) {
        queue.entries[i] = (Entry){&batch->jobs[i], batch->jobs[i].input_size + 1};
        queue.total_cost += queue.entries[i].cost;
    }
    queue.unfinished_cost = queue.total_cost;
    qsort(queue.entries, batch->count, sizeof *queue.entries, compare_costs);

    /* This thread works too, so the batch gets done even if no other can start. */
    size_t workers = jet2k_context_threads(batch->context), started = 0;
    if (workers > batch->count) workers = batch->count;
    pthread_t *threads = allocated(calloc(workers, sizeof *threads));
    while (started + 1 < workers && pthread_create(&threads[started], NULL, work_through, &queue) == 0)
        started++;
    work_through(&queue);
    while (started) pthread_join(threads[--started], NULL);

    hide_progress();
    batch->seconds = seconds_now() - queue.start;
    free(threads);
    free(queue.entries);
}

void batch_print_summary(const Batch *batch, const char *done)
{
    static const char *const labels[OUTCOME_COUNT] = {
        [OUTCOME_SKIPPED] = "skipped as done before",
        [OUTCOME_PARTIAL] = "partial",
        [OUTCOME_FAILED] = "failed",
    };
    if (!shows_totals(batch)) return;
    char line[256];
    size_t length = (size_t)snprintf(line, sizeof line, "%zu %s", batch->outcomes[OUTCOME_DONE], done);
    for (int outcome = OUTCOME_SKIPPED; outcome < OUTCOME_COUNT; outcome++)
        if (batch->outcomes[outcome])
            length += (size_t)snprintf(line + length, sizeof line - length, ", %zu %s",
                                       batch->outcomes[outcome], labels[outcome]);
    if (batch->other_files)
        snprintf(line + length, sizeof line - length, ", %zu not %s", batch->other_files, batch->kind->name);
    print_message("%s (%.2f s)", line, batch->seconds);
}

ExitCode batch_exit_code(const Batch *batch)
{
    if (!batch->count) {
        print_message("found no %s files", batch->kind->name);
        return EXIT_FAILED;
    }
    if (batch->outcomes[OUTCOME_FAILED]) return EXIT_FAILED;
    return batch->outcomes[OUTCOME_PARTIAL] ? EXIT_PARTIAL : EXIT_DONE;
}
