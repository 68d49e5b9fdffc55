/* An output that appears whole or not at all. A pipe or a device cannot, and is written in place. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "app/job.h"
#include "app/temporary.h"

typedef struct Output {
    Job *job;
    FILE *file;
    char *name;   /* as the user knows it */
    char *target; /* what the temporary file becomes */
    Temporary temporary;
    FILE *stream; /* where `file` is copied at the end, if it stands in for something that cannot seek */
} Output;

/* Whether `path` is written in place. */
bool output_is_stream(const char *path);

/* Call outputs_close whatever the result. An Output must not move while it is open. */
bool output_open(Output *output, Job *job, const char *path, bool must_seek);
bool output_write(Output *output, const void *data, size_t size);
/* The same as a jet2k_write_callback. */
int output_write_coded(void *output, const void *data, size_t size);
bool output_print(Output *output, const char *format, ...) PRINTF_LIKE(2);
/* Fails the job with the reason in errno. Returns false. */
bool output_fail(const Output *output);

/* Gives the files their names, unless the job has failed. The first gets its name last, so that it vouches
 * for the rest when a run resumes. Zeroed outputs are ignored. */
void outputs_close(Job *job, Output *outputs, size_t count);

#endif
