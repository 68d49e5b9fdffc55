#include "base/process.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int known_id; /* stays 0 if forks cannot be watched */

static void note_id(void) { known_id = getpid(); }

/* At loading, so that no fork can come in the middle, and a program's own handlers come later. */
__attribute__((constructor)) static void watch_forks(void)
{
    if (pthread_atfork(NULL, NULL, note_id) == 0) note_id();
}

int jk_process_id(void)
{
    int id = known_id;
    return id ? id : getpid();
}
