/* A job's input, made seekable whatever it is: a file, standard input, a FIFO or a device. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include "app/job.h"

#include <stdio.h>

typedef struct InputKind {
    const char *name;
    const char *const *extensions; /* ends with NULL */
    /* False only if the first bytes rule the kind out. */
    bool (*may_be)(jet2k_context *context, const jet2k_source *source);
} InputKind;

extern const InputKind jpeg2000_input;

typedef struct Input {
    jet2k_source source; /* points back here, so an Input must not move */
    Job *job;
    const char *name; /* in messages */
    FILE *file;
    uint64_t start; /* standard input need not be at the start of its file */
    uint8_t *memory;
} Input;

/* Call input_close whatever the result. */
bool input_open(Input *input, Job *job, const char *path, const InputKind *kind);
void input_close(Input *input);
/* A read that fails also fails the job, so no reader can take that for damage or an end, and carry on. */
bool input_read(const Input *input, uint64_t offset, void *buffer, size_t size);
/* Makes an Input that has only its job and name into part of an open file. */
void input_use_file(Input *input, FILE *file, off_t start, off_t end);
/* For readers that want stdio. The caller closes it, before the input. */
FILE *input_stream(const Input *input);

/* Opens the job's input as JPEG 2000 or JPEG for as long as `use` runs. */
void with_image(Job *job, void (*use)(Job *job, jet2k_image *image));
/* For a job that can do without the shape, since a damaged file may have none. Lack of memory fails it. */
bool get_shape_if_any(Job *job, jet2k_image *image, jet2k_shape *shape);

#endif
