/* What the back ends have in common. */
#ifndef JK_DRIVER_SUPPORT_H
#define JK_DRIVER_SUPPORT_H

#include <pthread.h>

#include "gpu/device.h"

/* For a list X(function) of a driver's calls: the members of a table, and their names. A name may be a macro
 * for a versioned one. */
#define DECLARE_SYMBOL(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define QUOTE_SYMBOL(name) #name
#define NAME_SYMBOL(name) QUOTE_SYMBOL(name),

/* Fills a table of `count` function pointers. The library stays loaded, since drivers leave threads behind.
 */
jet2k_status jk_load_symbols(const char *library, const char *const *names, size_t count, void *table,
                             jet2k_report *report);

/* A driver is loaded once in a process, and its state does not survive fork(). */
typedef struct Loader {
    jet2k_status (*load)(jet2k_report *report);
    pthread_mutex_t lock;
    _Atomic int process;
    bool is_loaded;
} Loader;
#define LOADER(load)                    \
    {                                   \
        load, PTHREAD_MUTEX_INITIALIZER \
    }

/* Calls `load` until it has succeeded once. Fails in the child of a process where it has. */
jet2k_status jk_load_once(Loader *loader, jet2k_report *report);

static inline const char *entry_name(Kernel kernel)
{
#define NAME_ENTRY(name, Shared) "k_" #name,
    static const char *const names[] = {KERNELS(NAME_ENTRY)};
    return names[kernel];
}

static inline bool has_failed(const Queue *queue) { return queue->failure.status != JET2K_OK; }

/* Gives the queue's failure, if any, to `report`, and forgets it and the marks. */
jet2k_status jk_end_wait(Queue *queue, jet2k_report *report);

/* For a back end that marks every command: the stage of those that are not timed. */
#define NO_STAGE FIGURE_COUNT

/* The event is NULL, or what an earlier mark left in that place. Returns NULL if the queue has failed.
 * Closing a queue frees `marks`. */
Mark *jk_add_mark(Queue *queue, Figure stage);

#endif
