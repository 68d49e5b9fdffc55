#include "app/batch.h"

#include "app/temporary.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

bool is_folder(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static Job *add_job(Batch *batch, const char *path, const struct stat *status)
{
    if (batch->count == batch->capacity) {
        batch->capacity = 2 * batch->capacity + 1;
        batch->jobs = allocated(reallocarray(batch->jobs, batch->capacity, sizeof *batch->jobs));
    }
    Job *job = &batch->jobs[batch->count++];
    *job = (Job){.input = text_format("%s", path), .options = batch->options, .context = batch->context};
    if (status) {
        job->input_id = (FileId){status->st_dev, status->st_ino};
        job->input_size = (uint64_t)status->st_size;
    }
    return job;
}

bool is_named_as(const InputKind *kind, const char *path)
{
    for (const char *const *extension = kind->extensions; *extension; extension++)
        if (strcasecmp(path_extension(path), *extension) == 0) return true;
    return false;
}

/* A file whose name promises the kind counts whatever its bytes are: if they are not, it has to fail rather
 * than be passed over. The exception is the resource forks that macOS leaves beside files on foreign disks.
 */
static bool is_wanted(const Batch *batch, const FTSENT *entry)
{
    bool promised = is_named_as(batch->kind, entry->fts_name) && strncmp(entry->fts_name, "._", 2) != 0;
    if (entry->fts_info == FTS_SLNONE) return promised;
    return entry->fts_info == FTS_F &&
           (promised || batch->kind->may_be(batch->context, &(jet2k_source){.path = entry->fts_path}));
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void add_unreadable(Batch *batch, const char *path, int error)
{
    job_fail(add_job(batch, path, NULL), "cannot read it: %s", strerror(error));
}

static void add_folder(Batch *batch, const char *path)
{
    batch->has_folder = true;
    FTS *walk = allocated(fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL, compare_names));
    for (const FTSENT *entry; (errno = 0, entry = fts_read(walk));) {
        switch (entry->fts_info) {
        case FTS_D:
        case FTS_DP:
        case FTS_DC: break;
        case FTS_DNR:
        case FTS_ERR:
        case FTS_NS: add_unreadable(batch, entry->fts_path, entry->fts_errno); break;
        default:
            if (is_temporary_name(entry->fts_name)) break;
            if (is_wanted(batch, entry))
                add_job(batch, entry->fts_path, entry->fts_statp)->in_folder = true;
            else
                batch->other_files++;
        }
    }
    if (errno) add_unreadable(batch, path, errno);
    fts_close(walk);
}

void batch_add(Batch *batch, const char *path)
{
    struct stat status;
    if (is_folder(path))
        add_folder(batch, path);
    else
        add_job(batch, path, stat(path, &status) == 0 ? &status : NULL);
}

void batch_free(Batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) job_free(&batch->jobs[i]);
    free(batch->jobs);
}
