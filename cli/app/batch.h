/* All the jobs of one command: finding them, and running them in parallel. */
#ifndef CLI_BATCH_H
#define CLI_BATCH_H

#include "app/input.h"

typedef struct Batch {
    const Options *options;
    jet2k_context *context;
    const InputKind *kind;

    Job *jobs;
    size_t count, capacity;
    bool has_folder;
    size_t other_files; /* met in folders, and not of the kind */
    size_t outcomes[OUTCOME_COUNT];
    double seconds;
} Batch;

bool is_folder(const char *path);
bool is_named_as(const InputKind *kind, const char *path);

/* Adds a file, or every file of the batch's kind below a folder, in the order of their names. */
void batch_add(Batch *batch, const char *path);
void batch_free(Batch *batch);

void batch_run(Batch *batch, void (*work)(Job *job));
/* One line of totals, such as "3 decoded, 1 failed (0.20 s)", unless the command named a single file. */
void batch_print_summary(const Batch *batch, const char *done);
ExitCode batch_exit_code(const Batch *batch);

#endif
