/* Threads and files. */
#include "fault.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

WRAPPER(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
        void *argument)
{
    return FAULT_STRIKES(FAULT_THREAD) ? errno : __real_pthread_create(thread, attributes, run, argument);
}

WRAPPER(int, open, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return FAULT_STRIKES(FAULT_OPEN) ? -1 : __real_open(path, flags, mode);
}

WRAPPER(int, mkostemp, char *pattern, int flags)
{
    return FAULT_STRIKES(FAULT_OPEN) ? -1 : __real_mkostemp(pattern, flags);
}

WRAPPER(ssize_t, pread, int descriptor, void *buffer, size_t size, off_t offset)
{
    return FAULT_STRIKES(FAULT_READ) ? -1 : __real_pread(descriptor, buffer, size, offset);
}

/* A disk that is filling up takes less than it is given. */
WRAPPER(ssize_t, pwrite, int descriptor, const void *data, size_t size, off_t offset)
{
    enum { MOST_AT_ONCE = 300000 };
    if (FAULT_STRIKES(FAULT_WRITE)) return -1;
    return __real_pwrite(descriptor, data, size < MOST_AT_ONCE ? size : MOST_AT_ONCE, offset);
}

WRAPPER(int, rename, const char *from, const char *to)
{
    return FAULT_STRIKES(FAULT_RENAME) ? -1 : __real_rename(from, to);
}

WRAPPER(int, renameat2, int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
    return FAULT_STRIKES(FAULT_RENAME) ? -1 : __real_renameat2(from_folder, from, to_folder, to, flags);
}

/* ---- Nothing can divert the system calls of stdio, so each stream is put behind one of ours. */

static ssize_t read_inner(void *inner, char *buffer, size_t size)
{
    return FAULT_STRIKES(FAULT_READ) ? -1 : read(fileno(inner), buffer, size);
}

static ssize_t write_inner(void *inner, const char *data, size_t size)
{
    ssize_t written = FAULT_STRIKES(FAULT_WRITE) ? -1 : write(fileno(inner), data, size);
    return written < 0 ? 0 : written;
}

static int seek_inner(void *inner, off64_t *offset, int whence)
{
    return (*offset = lseek(fileno(inner), *offset, whence)) < 0 ? -1 : 0;
}

static int close_inner(void *inner)
{
    bool is_written = (fcntl(fileno(inner), F_GETFL) & O_ACCMODE) != O_RDONLY;
    return fclose(inner) || (is_written && FAULT_STRIKES(FAULT_CLOSE)) ? -1 : 0;
}

static FILE *in_front_of(FILE *inner, const char *mode)
{
    cookie_io_functions_t functions = {read_inner, write_inner, seek_inner, close_inner};
    FILE *outer = inner ? fopencookie(inner, mode, functions) : NULL;
    if (outer)
        outer->_fileno = fileno(inner);
    else if (inner)
        fclose(inner);
    return outer;
}

WRAPPER(FILE *, fopen, const char *path, const char *mode)
{
    return FAULT_STRIKES(FAULT_OPEN) ? NULL : in_front_of(__real_fopen(path, mode), mode);
}

WRAPPER(FILE *, fdopen, int descriptor, const char *mode)
{
    return in_front_of(__real_fdopen(descriptor, mode), mode);
}
