/* A shared library that is loaded when a job first needs it. Together, those that few files need take longer
 * to load than a small picture takes to code. */
#ifndef CLI_LIBRARY_H
#define CLI_LIBRARY_H

#include "app/job.h"

typedef struct Library {
    const char *file;
    const char *const *names; /* of its calls; ends with NULL */
    void *calls;              /* a struct with a pointer for each of them, in that order */
    void (*prepare)(void);    /* runs once after loading; may be NULL */
    bool is_loaded;
} Library;

/* Fills `calls`, or fails the job. */
bool library_load(Library *library, Job *job);

#endif
