/* The work on one input, and how it went. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "app/options.h"

#include <sys/types.h>

typedef enum Outcome {
    OUTCOME_DONE,
    OUTCOME_SKIPPED,
    OUTCOME_PARTIAL,
    OUTCOME_FAILED,
    OUTCOME_COUNT,
} Outcome;

typedef struct FileId {
    dev_t device;
    ino_t inode;
} FileId;

typedef struct Job {
    char *input, *output; /* "-" is a standard stream; some commands have no output */
    FileId input_id;
    uint64_t input_size;
    bool in_folder;

    const Options *options;
    jet2k_context *context;
    uint32_t threads; /* its share of the context's, once batch_run has started it; 0: all */

    _Atomic Outcome outcome;
    char *cause;         /* of a partial or failed outcome */
    jet2k_status status; /* the library's, if that is the cause */
    uint32_t warnings;   /* the library's, each told once */
} Job;

/* The input as messages name it. */
const char *job_name(const Job *job);

/* Keeps the first failure, since later ones follow from it, as do later warnings. Any thread may call it.
 * Returns false. */
bool job_fail(Job *job, const char *format, ...) PRINTF_LIKE(2);
void job_warn(const Job *job, const char *format, ...) PRINTF_LIKE(2);
/* Takes over what a library call had to say. Returns whether there is a picture to go on with. */
bool job_accept(Job *job, const jet2k_report *report);

/* Says why the job is partial or failed, if it is. */
void job_print_cause(const Job *job);
void job_free(Job *job);

#endif
