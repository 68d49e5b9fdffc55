#include "versus.h"

#include "race.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { NOTE_SIZE = 320 };

typedef struct {
    const Case *files;
    const Peer *peer;
    jet2k_context *context;
    jet2k_batch_item *items;
    bool failed;
    jet2k_report report;
} Job;

static void run_peer(void *argument)
{
    Job *job = argument;
    for (Input *input = job->files->inputs; input < job->files->inputs + job->files->count; input++)
        job->failed |= !job->peer->decode(input->codestream, 0, &input->picture);
}

static void run_ours(void *argument)
{
    Job *job = argument;
    const Case *files = job->files;
    if (files->count == 1) {
        job->failed |= !decode_whole(job->context, files->inputs, &files->inputs->picture, &job->report);
    } else if (jet2k_decode_batch(job->context, job->items, files->count)) {
        job->failed = true;
        for (size_t i = 0; i < files->count; i++)
            if (job->items[i].report.status) job->report = job->items[i].report;
    }
}

static jet2k_batch_item *make_items(const Case *files)
{
    jet2k_batch_item *items = allocate(files->count * sizeof *items);
    for (size_t i = 0; i < files->count; i++)
        items[i] = (jet2k_batch_item){.source = source_of(files->inputs[i].file),
                                      .options = {.view = JET2K_VIEW_COMPONENTS},
                                      .surface = picture_surface(&files->inputs[i].picture)};
    return items;
}

/* NULL if the peer refuses a file. */
static Picture *decode_expected(const Peer *peer, const Case *files)
{
    Picture *expected = allocate(files->count * sizeof *expected);
    for (size_t i = 0; i < files->count; i++) {
        expected[i] = picture_like(&files->inputs[i].picture);
        if (peer->decode(files->inputs[i].codestream, 0, &expected[i])) continue;
        for (size_t j = 0; j <= i; j++) picture_free(&expected[j]);
        free(expected);
        return NULL;
    }
    return expected;
}

/* Runs our job once, and says whether it deserves timing. */
static bool passes(Bench *bench, Job *job, const Picture *expected, char note[NOTE_SIZE])
{
    const Case *files = job->files;
    const char *instruction_set = jet2k_context_instruction_set(job->context);
    for (size_t i = 0; i < files->count; i++) picture_clear(&files->inputs[i].picture);
    run_ours(job);
    if (job->failed) {
        snprintf(note, NOTE_SIZE, "refused: %s", job->report.message);
        bench->wrong |= !files->damaged;
        return false;
    }
    for (size_t i = 0; expected && i < files->count; i++) {
        int64_t peak = picture_peak_difference(&files->inputs[i].picture, &expected[i]);
        if (peak <= input_tolerance(&files->inputs[i], job->peer, files->lossy_peak)) continue;
        if (files->damaged) {
            snprintf(note, NOTE_SIZE, "cut short; the pictures differ by up to %" PRId64, peak);
            continue;
        }
        snprintf(note, NOTE_SIZE, "WRONG: %s differs by %" PRId64, instruction_set, peak);
        bench->wrong = true;
        return false;
    }
    return true;
}

Table versus_table(const Bench *bench, const char *title, const Peer *peer)
{
    return (Table){.bench = bench, .title = title, .baseline = peer->time_heading};
}

void versus(Bench *bench, Table *table, const Peer *peer, const Case *files)
{
    char note[NOTE_SIZE] = "";
    Row row = {.name = files->name};
    Job jobs[1 + MAX_INSTRUCTION_SETS];
    Contender contenders[1 + MAX_INSTRUCTION_SETS];
    double *results[1 + MAX_INSTRUCTION_SETS];
    size_t count = 0;

    Picture *expected = bench->alone ? NULL : decode_expected(peer, files);
    if (expected) {
        jobs[0] = (Job){.files = files, .peer = peer};
        contenders[0] = (Contender){.run = run_peer, .job = &jobs[0]};
        results[count++] = &row.baseline[0];
    } else if (!bench->alone) {
        snprintf(note, sizeof note, "%s refuses it", peer->name);
    }
    jet2k_batch_item *items = make_items(files);
    for (size_t set = 0; set < bench->context_count; set++) {
        jobs[count] = (Job){.files = files, .peer = peer, .context = bench->contexts[set], .items = items};
        contenders[count] = (Contender){.run = run_ours, .job = &jobs[count]};
        if (passes(bench, &jobs[count], expected, note)) results[count++] = &row.ours[set];
    }

    race(contenders, count, CLOCK_THREAD_CPUTIME_ID, bench->seconds);
    for (size_t i = 0; i < count; i++) {
        if (jobs[i].failed) die("%s: a decode that had succeeded failed when repeated", files->name);
        *results[i] = contenders[i].best;
    }
    for (size_t i = 0; i < files->count; i++) {
        row.samples += (double)picture_samples(&files->inputs[i].picture);
        if (expected) picture_free(&expected[i]);
    }
    row.note = *note ? note : NULL;
    table_add(table, &row);
    free(expected);
    free(items);
}
