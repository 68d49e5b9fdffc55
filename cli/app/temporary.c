#include "app/temporary.h"

#include "app/text.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Temporary *temporaries;
static sigset_t stop_signals;

void hold_temporaries(void) { pthread_mutex_lock(&lock); }
void release_temporaries(void) { pthread_mutex_unlock(&lock); }

/* Keeps the lock, so that no thread makes another file before the program ends. */
static void remove_all(void)
{
    hold_temporaries();
    for (const Temporary *temporary = temporaries; temporary; temporary = temporary->next)
        unlink(temporary->path);
}

/* A thread, since a handler could not take the lock. */
static void *await_signal(void *unused)
{
    int number;
    sigwait(&stop_signals, &number);
    remove_all();
    pthread_sigmask(SIG_UNBLOCK, &stop_signals, NULL);
    raise(number);
    return unused;
}

bool guard_temporaries(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigemptyset(&stop_signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        sigaction(numbers[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) sigaddset(&stop_signals, numbers[i]); /* as under nohup */
    }
    pthread_sigmask(SIG_BLOCK, &stop_signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    atexit(remove_all);

    pthread_t thread;
    errno = pthread_create(&thread, NULL, await_signal, NULL);
    return errno == 0 && pthread_detach(thread) == 0;
}

/* Unlike mkstemp, open() lets the umask and the folder's default ACL decide the permissions. */
int temporary_create(Temporary *temporary, const char *neighbour, mode_t mode)
{
    static atomic_uint serial;
    const char *slash = strrchr(neighbour, '/');
    int folder_length = slash ? (int)(slash + 1 - neighbour) : 0;
    for (;;) {
        char *path = text_format("%.*s.jet2k-%d-%u.tmp", folder_length, neighbour, (int)getpid(), serial++);
        hold_temporaries();
        int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL, mode);
        if (descriptor >= 0) {
            *temporary = (Temporary){path, temporaries, &temporaries};
            if (temporaries) temporaries->link = &temporary->next;
            temporaries = temporary;
        } else {
            free(path);
        }
        release_temporaries();
        if (descriptor >= 0 || errno != EEXIST) return descriptor;
    }
}

bool is_temporary_name(const char *name) { return fnmatch(".jet2k-[0-9]*-[0-9]*.tmp", name, 0) == 0; }

static void forget(Temporary *temporary)
{
    *temporary->link = temporary->next;
    if (temporary->next) temporary->next->link = temporary->link;
    free(temporary->path);
    temporary->path = NULL;
}

bool temporary_rename(Temporary *temporary, const char *path)
{
    if (rename(temporary->path, path) != 0) return false;
    forget(temporary);
    return true;
}

static bool exchange(const Temporary *temporary, const char *path)
{
    return renameat2(AT_FDCWD, temporary->path, AT_FDCWD, path, RENAME_EXCHANGE) == 0;
}

/* On a file system that cannot exchange, the old file is replaced for good. */
bool temporary_swap(Temporary *temporary, const char *path)
{
    if (exchange(temporary, path)) return true;
    temporary->took_new_name = access(path, F_OK) != 0;
    return temporary_rename(temporary, path);
}

void temporary_swap_back(Temporary *temporary, const char *path)
{
    if (temporary->path)
        exchange(temporary, path);
    else if (temporary->took_new_name)
        unlink(path);
}

void temporary_remove(Temporary *temporary)
{
    if (!temporary->path) return;
    hold_temporaries();
    unlink(temporary->path);
    forget(temporary);
    release_temporaries();
}

const char *spool_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

FILE *spool_create(void)
{
    Temporary temporary = {0};
    char *neighbour = text_format("%s/", spool_folder());
    int descriptor = temporary_create(&temporary, neighbour, 0600);
    free(neighbour);
    temporary_remove(&temporary);
    return descriptor < 0 ? NULL : allocated(fdopen(descriptor, "w+b"));
}

bool copy_stream(FILE *from, FILE *to)
{
    char buffer[1 << 16];
    for (size_t size; (size = fread(buffer, 1, sizeof buffer, from)) > 0;)
        if (fwrite(buffer, 1, size, to) != size) return false;
    return !ferror(from) && fflush(to) == 0;
}
