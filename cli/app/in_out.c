#include "app/in_out.h"

#include "app/console.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

ExitCode in_out_check(const Options *options)
{
    const Command *command = options->command;
    const char *in = options->operands[0], *out = options->operands[1];
    if (!*in || !*out) return usage_error(command, "IN and OUT cannot be empty");
    if (!is_folder(in))
        return is_folder(out) && (strcmp(in, "-") == 0 || access(in, F_OK) == 0)
                   ? usage_error(command, "%s is a folder, but IN is not: name the output file", out)
                   : EXIT_DONE;
    if (strcmp(out, "-") == 0 || (access(out, F_OK) == 0 && !is_folder(out)))
        return usage_error(command, "%s is a folder, so OUT must be one too", in);
    return options->to ? EXIT_DONE : usage_error(command, "a folder needs --to FORMAT");
}

const char *output_format_name(const Options *options)
{
    const char *extension = path_extension(options->operands[1]);
    return options->to ? options->to : extension + (*extension == '.');
}

ExitCode unknown_output_format(const Options *options, const char *names)
{
    if (options->to) return usage_error(options->command, "--to takes %s, not '%s'", names, options->to);
    return usage_error(
        options->command,
        "the name '%s' tells no format that this command writes: its extension, or --to, must be %s",
        options->operands[1], names);
}

/* Only an extension of the kind is replaced, so that scan.001 and scan.002 stay two files. */
static char *mirrored_path(const Batch *batch, const char *relative, const char *out, const char *extension)
{
    relative += strspn(relative, "/");
    size_t length = strlen(relative);
    if (is_named_as(batch->kind, relative)) length -= strlen(path_extension(relative));
    const char *separator = out[strlen(out) - 1] == '/' ? "" : "/";
    return text_format("%s%s%.*s%s", out, separator, (int)length, relative, extension);
}

static int compare_outputs(const void *a, const void *b)
{
    return strcmp(((const Job *)a)->output, ((const Job *)b)->output);
}

static int compare_input_ids(const void *a, const void *b)
{
    FileId first = ((const Job *)a)->input_id, second = ((const Job *)b)->input_id;
    if (first.device != second.device) return first.device < second.device ? -1 : 1;
    return (first.inode > second.inode) - (first.inode < second.inode);
}

/* Names each clash, and returns how many there are. Reorders `jobs`. */
static size_t report_clashes(Job *jobs, size_t count)
{
    size_t clashes = 0;
    qsort(jobs, count, sizeof *jobs, compare_outputs);
    for (size_t i = 1; i < count; i++) {
        if (compare_outputs(&jobs[i - 1], &jobs[i]) != 0) continue;
        print_message("%s and %s would both become %s", jobs[i - 1].input, jobs[i].input, jobs[i].output);
        clashes++;
    }
    qsort(jobs, count, sizeof *jobs, compare_input_ids);
    for (size_t i = 0; i < count; i++) {
        struct stat status;
        if (stat(jobs[i].output, &status) != 0) continue;
        Job key = {.input_id = {status.st_dev, status.st_ino}};
        const Job *victim = bsearch(&key, jobs, count, sizeof *jobs, compare_input_ids);
        if (!victim) continue;
        print_message("the output of %s would replace the input %s", jobs[i].input, victim->input);
        clashes++;
    }
    return clashes;
}

static bool replaces_its_input(const Job *job)
{
    struct stat status;
    return stat(job->output, &status) == 0 && status.st_dev == job->input_id.device &&
           status.st_ino == job->input_id.inode;
}

/* Among its own inputs, a run that resumes finds the outputs of the last. `sorted` is in order of output. */
static bool is_earlier_output(const Job *job, const Job *sorted, size_t count)
{
    if (!job->in_folder || GIVEN(job->options, FORCE) || !replaces_its_input(job)) return false;
    const Job *found = bsearch(job, sorted, count, sizeof *sorted, compare_outputs);
    return (found > sorted && !compare_outputs(found - 1, job)) ||
           (found + 1 < sorted + count && !compare_outputs(found + 1, job));
}

static size_t copy_jobs_in_folder(const Batch *batch, Job *copies)
{
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++)
        if (batch->jobs[i].in_folder) copies[count++] = batch->jobs[i];
    return count;
}

static void drop_earlier_outputs(Batch *batch, Job *copies)
{
    size_t count = copy_jobs_in_folder(batch, copies), kept = 0;
    qsort(copies, count, sizeof *copies, compare_outputs);
    for (size_t i = 0; i < batch->count; i++) {
        Job job = batch->jobs[i];
        if (!is_earlier_output(&job, copies, count))
            batch->jobs[i] = batch->jobs[kept], batch->jobs[kept++] = job;
    }
    while (batch->count > kept) job_free(&batch->jobs[--batch->count]);
}

static bool name_outputs_in_folder(Batch *batch, const char *in, const char *out, const char *extension)
{
    for (size_t i = 0; i < batch->count; i++) {
        Job *job = &batch->jobs[i];
        if (job->in_folder) job->output = mirrored_path(batch, job->input + strlen(in), out, extension);
    }
    Job *copies = allocated(calloc(batch->count + 1, sizeof *copies));
    drop_earlier_outputs(batch, copies);
    size_t clashes = report_clashes(copies, copy_jobs_in_folder(batch, copies));
    free(copies);
    if (clashes) print_message("nothing was written: rename those files, or move them apart");
    return !clashes;
}

ExitCode in_out_run(Batch *batch, const char *extension, void (*work)(Job *job), const char *done)
{
    const char *in = batch->options->operands[0], *out = batch->options->operands[1];
    batch_add(batch, in);
    if (!batch->has_folder) batch->jobs[0].output = text_format("%s", out);
    ExitCode code = EXIT_FAILED;
    if (!batch->has_folder || name_outputs_in_folder(batch, in, out, extension)) {
        batch_run(batch, work);
        for (size_t i = 0; i < batch->count; i++) job_print_cause(&batch->jobs[i]);
        batch_print_summary(batch, done);
        code = batch_exit_code(batch);
    }
    batch_free(batch);
    return code;
}

bool skip_if_done(Job *job, const char *output)
{
    struct stat status;
    bool skip = job->in_folder && !GIVEN(job->options, FORCE) && stat(output, &status) == 0 &&
                S_ISREG(status.st_mode);
    if (skip) job->outcome = OUTCOME_SKIPPED;
    return skip;
}
