/* Runs an operation again and again, with each of its allocations, thread starts, reads and writes failing in
 * turn. After each failure the same context and image must give the right result. */
#ifndef JK_TESTS_SWEEP_H
#define JK_TESTS_SWEEP_H

#include "base/common.h"
#include "fault.h"
#include "jet2k.h"

enum { MOST_ITEMS = 3, RESULT_CAPACITY = 2 << 20 };

typedef struct Result {
    jet2k_report report;
    size_t size;
    _Alignas(CACHE_LINE) uint8_t bytes[RESULT_CAPACITY];
} Result;

typedef struct Trial {
    const void *setting;
    uint32_t threads;
    jet2k_context *context;
    jet2k_image *image;         /* if the operation leaves one here, its second attempt gets it */
    Result results[MOST_ITEMS]; /* the items of a batch fail alone */
} Trial;

typedef enum Trait {
    COLD = 1,         /* every turn has a new context */
    SPILLS = 2,       /* it is large enough for a temporary file, and meets only the faults of files */
    LONG = 4,         /* it has too many turns, so each place in the code takes only its first */
    ON_DEVICE = 8,    /* the stand-in's; the context keeps memory for it */
    OWN_CONTEXT = 16, /* and its own statuses and words */
} Trait;

typedef struct Exercise {
    const char *name;
    void (*run)(Trial *trial);
    const void *setting;
    unsigned traits;
} Exercise;

/* With `names`, which ends with NULL, only those. Returns the program's exit status. */
int sweep_exercises(const Exercise *exercises, size_t count, char **names);

/* A jet2k_write_callback for a Result. It takes turns at failing. */
int append_to_result(void *user, const void *data, size_t size);

static inline jet2k_output output_to(Result *result)
{
    return (jet2k_output){.write = append_to_result, .user = result};
}

/* Takes over a file that the library has allocated. */
void keep_output(Result *result, const jet2k_output *output);

#endif
