/* The photograph against itself: on two threads, and at ten times the area. */
#include "input.h"
#include "race.h"
#include "table.h"

#include <pthread.h>
#include <stdio.h>

/* Decodes in each of a pair's runs: enough to hide the start of a thread. */
enum { PAIR_REPEATS = 4 };

/* On two free cores, a pair takes about half of one thread's time for each picture. */
static const double BUSY_SHARE = 0.7;

/* Fills in the row's times. */
typedef void Measure(Bench *bench, const Input *photograph, Row *row);

static void tabulate(Bench *bench, Table *table, Measure *measure)
{
    static const char *const coders[] = {"ht", "classic"}, *const modes[] = {"lossless", "lossy"};
    for (int i = 0; i < 4; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s-%s", coders[i / 2], modes[i % 2]);
        if (!is_selected(bench, name)) continue;
        glob_t path = find_inputs(bench, "%s/photo-%s.j2c", coders[i / 2], modes[i % 2]);
        Input photograph = input_or_die(bench, path.gl_pathv[0]);
        Row row = {.name = name};
        measure(bench, &photograph, &row);
        table_add(table, &row);
        input_free(&photograph);
        globfree(&path);
    }
    table_finish(table);
}

static void *run_repeats(void *job)
{
    for (int i = 0; i < PAIR_REPEATS; i++) run_whole(job);
    return NULL;
}

static void run_pair(void *jobs)
{
    pthread_t other;
    if (pthread_create(&other, NULL, run_repeats, (WholeJob *)jobs + 1)) die("cannot start a thread");
    run_repeats(jobs);
    pthread_join(other, NULL);
}

/* As many decodes as the pair makes, so that the best of either is equally exposed to a busy machine. */
static void run_shared(void *job)
{
    run_repeats(job);
    run_repeats(job);
}

static void measure_threads(Bench *bench, const Input *photograph, Row *row)
{
    Picture second = picture_like(&photograph->picture);
    row->samples = (double)picture_samples(&second);
    for (size_t set = 0; set < bench->context_count; set++) {
        const char *instruction_set = jet2k_context_instruction_set(bench->contexts[set]);
        WholeJob shared = {create_context(instruction_set, 2), photograph, &photograph->picture};
        WholeJob pair[] = {{bench->contexts[set], photograph, &photograph->picture},
                           {create_context(instruction_set, 1), photograph, &second}};
        check_contexts(bench, row->name, photograph, &shared.context, 1);

        Contender contenders[] = {{.run = run_pair, .job = pair},
                                  {.run = run_shared, .job = &shared},
                                  {.run = run_whole, .job = pair}};
        race(contenders, 3, CLOCK_MONOTONIC, bench->seconds);
        row->baseline[set] = contenders[0].best / (2 * PAIR_REPEATS);
        row->ours[set] = contenders[1].best / (2 * PAIR_REPEATS);
        if (row->baseline[set] > BUSY_SHARE * contenders[2].best)
            row->note = "UNRELIABLE: two cores were not free, so the pair gained little on one thread";
        jet2k_context_destroy(shared.context);
        jet2k_context_destroy(pair[1].context);
    }
    picture_free(&second);
}

void bench_threads(Bench *bench)
{
    Table table = {.bench = bench,
                   .title = "threads: wall time per picture on two threads, against a pair of independent "
                            "one-thread runs",
                   .baseline = "pair ms",
                   .baseline_is_ours = true};
    tabulate(bench, &table, measure_threads);
}

static void measure_area(Bench *bench, const Input *photograph, Row *row)
{
    glob_t path = find_inputs(bench, "huge/tenfold/%s.j2c", row->name);
    Input large = input_or_die(bench, path.gl_pathv[0]);
    check_contexts(bench, row->name, &large, bench->contexts, bench->context_count);
    row->samples = (double)picture_samples(&large.picture);
    for (size_t set = 0; set < bench->context_count; set++) {
        WholeJob jobs[] = {{bench->contexts[set], photograph, &photograph->picture},
                           {bench->contexts[set], &large, &large.picture}};
        Contender contenders[] = {{.run = run_whole, .job = &jobs[0]}, {.run = run_whole, .job = &jobs[1]}};
        race(contenders, 2, CLOCK_THREAD_CPUTIME_ID, bench->seconds);
        row->baseline[set] =
            contenders[0].best * row->samples / (double)picture_samples(&photograph->picture);
        row->ours[set] = contenders[1].best;
    }
    input_free(&large);
    globfree(&path);
}

void bench_area(Bench *bench)
{
    Table table = {
        .bench = bench,
        .title = "huge-area: ten times the photograph's area, against ten photographs (lower is better)",
        .baseline = "10 photos",
        .baseline_is_ours = true,
        .ratio_is_cost = true};
    tabulate(bench, &table, measure_area);
}
