#include "app/output.h"

#include "app/console.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool output_fail(const Output *output)
{
    const char *reason = write_error_text(errno);
    if (output->stream && (!output->file || ferror(output->file)))
        return job_fail(output->job, "cannot prepare %s in %s: %s", output->name, spool_folder(), reason);
    return job_fail(output->job, "cannot write %s: %s", output->name, reason);
}

/* The open descriptor that `path` stands for, or -1. To replace the file behind one would cut off whoever
 * opened it. */
static int descriptor_named(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) return STDOUT_FILENO;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        size_t length = strlen(folders[i]);
        if (strncmp(path, folders[i], length) != 0 || !isdigit((uint8_t)path[length])) continue;
        char *end;
        long descriptor = strtol(path + length, &end, 10);
        if (!*end) return (int)descriptor;
    }
    return -1;
}

bool output_is_stream(const char *path)
{
    struct stat status;
    return descriptor_named(path) >= 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

static bool open_stream(Output *output, const char *path, int descriptor, bool must_seek)
{
    output->file = descriptor >= 0 ? fdopen(dup(descriptor), "wb") : fopen(path, "wb");
    if (!output->file) return output_fail(output);
    if (isatty(fileno(output->file)))
        return job_fail(output->job, "%s is a terminal: redirect it, or name a file", output->name);
    if (!must_seek) return true;
    output->stream = output->file;
    output->file = spool_create();
    return output->file || output_fail(output);
}

/* A failure shows when the file is created. */
static void make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, 0777);
        *slash = '/';
    }
}

/* A private file stays private. Only root may give a file away, and some file systems have no owners. */
static void inherit_permissions(int descriptor, const struct stat *old)
{
    bool same_group =
        fchown(descriptor, old->st_uid, old->st_gid) == 0 || fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    fchmod(descriptor, old->st_mode & (same_group ? 0777 : 0707));
}

static bool open_temporary(Output *output, const char *path, const struct stat *old)
{
    if (old && access(path, W_OK) != 0) return output_fail(output);
    output->target = old ? realpath(path, NULL) : strdup(path); /* a symbolic link keeps pointing at it */
    if (!output->target) return output_fail(output);
    if (output->job->in_folder) make_parents(output->target);
    int descriptor = temporary_create(&output->temporary, output->target, old ? 0600 : 0666);
    if (descriptor < 0) return output_fail(output);
    if (old) inherit_permissions(descriptor, old);
    output->file = allocated(fdopen(descriptor, "wb"));
    return true;
}

bool output_open(Output *output, Job *job, const char *path, bool must_seek)
{
    *output = (Output){.job = job, .name = text_format("%s", strcmp(path, "-") ? path : "standard output")};
    int descriptor = descriptor_named(path);
    struct stat old;
    bool exists = (descriptor >= 0 ? fstat(descriptor, &old) : stat(path, &old)) == 0;
    if (exists && S_ISREG(old.st_mode) && old.st_dev == job->input_id.device &&
        old.st_ino == job->input_id.inode)
        return job_fail(job, "%s is the same file as the input", output->name);
    if (output_is_stream(path)) return open_stream(output, path, descriptor, must_seek);
    return open_temporary(output, path, exists ? &old : NULL);
}

bool output_write(Output *output, const void *data, size_t size)
{
    if (output->job->outcome == OUTCOME_FAILED) return false;
    return !size || fwrite(data, 1, size, output->file) == size || output_fail(output);
}

int output_write_coded(void *output, const void *data, size_t size)
{
    return !output_write(output, data, size);
}

bool output_print(Output *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vfprintf(output->file, format, arguments);
    va_end(arguments);
    return length >= 0 || output_fail(output);
}

static void close_files(Output *output)
{
    if (output->stream && output->job->outcome != OUTCOME_FAILED &&
        (fseeko(output->file, 0, SEEK_SET) != 0 || !copy_stream(output->file, output->stream)))
        output_fail(output);
    FILE *files[] = {output->file, output->stream};
    output->file = output->stream = NULL;
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i] && fclose(files[i]) != 0) output_fail(output);
}

/* Returns the output that could not get its name, if there is one. The others then give theirs back. */
static const Output *name_files(Output *outputs, size_t count)
{
    for (size_t i = count; i-- > 0;) {
        Temporary *temporary = &outputs[i].temporary;
        if (!temporary->path || (i ? temporary_swap : temporary_rename)(temporary, outputs[i].target))
            continue;
        int error = errno;
        for (size_t k = i + 1; k < count; k++) temporary_swap_back(&outputs[k].temporary, outputs[k].target);
        errno = error;
        return &outputs[i];
    }
    return NULL;
}

void outputs_close(Job *job, Output *outputs, size_t count)
{
    for (size_t i = 0; i < count; i++) close_files(&outputs[i]);

    hold_temporaries();
    const Output *unnamed = job->outcome == OUTCOME_FAILED ? NULL : name_files(outputs, count);
    release_temporaries();
    if (unnamed) output_fail(unnamed);

    for (size_t i = 0; i < count; i++) {
        temporary_remove(&outputs[i].temporary);
        free(outputs[i].name);
        free(outputs[i].target);
    }
}
