/* Temporary files that do not outlive the program, however it is asked to stop. */
#ifndef CLI_TEMPORARY_H
#define CLI_TEMPORARY_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

typedef struct Temporary {
    char *path; /* NULL when there is no file */
    struct Temporary *next, **link;
    bool took_new_name;
} Temporary;

/* Call before any thread starts. Also turns the signals for a closed pipe and a size limit into errors. */
bool guard_temporaries(void);

/* Creates a file in the folder of `neighbour`. Returns its descriptor, or -1 with errno set. */
int temporary_create(Temporary *temporary, const char *neighbour, mode_t mode);
void temporary_remove(Temporary *temporary);
/* Whether a file of this name is one, as a killed run leaves behind. */
bool is_temporary_name(const char *name);

/* A signal waits while these are held, so that a set of files gets its names together. */
void hold_temporaries(void);
void release_temporaries(void);
/* These three only while they are held. A swap is a rename that can be undone until the temporary is removed.
 */
bool temporary_rename(Temporary *temporary, const char *path);
bool temporary_swap(Temporary *temporary, const char *path);
void temporary_swap_back(Temporary *temporary, const char *path);

/* A file without a name in spool_folder(), to write and read back. NULL with errno set on failure. */
FILE *spool_create(void);
const char *spool_folder(void);
/* Copies what is left of `from`. On failure, ferror tells which side it was. */
bool copy_stream(FILE *from, FILE *to);

#endif
