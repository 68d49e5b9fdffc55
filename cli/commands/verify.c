#include "app/batch.h"
#include "app/console.h"
#include "commands/commands.h"

#include <limits.h>
#include <stdlib.h>

static int discard_rows(void *user, const jet2k_rows *planes, uint32_t plane_count)
{
    (void)user, (void)planes, (void)plane_count;
    return 0;
}

static void fail_as_irregular(Job *job, uint32_t warnings)
{
    char *causes = NULL;
    for (uint32_t rest = warnings; rest; rest &= rest - 1) {
        char *longer = text_format("%s%s%s", causes ? causes : "", causes ? "; " : "",
                                   jet2k_warning_text((jet2k_warning)(rest & -rest)));
        free(causes);
        causes = longer;
    }
    job->warnings = warnings;
    job_fail(job, "%s", causes);
    free(causes);
}

/* A strict decode would stop at the first irregularity, and never find out whether samples are lost. */
static void verify_image(Job *job, jet2k_image *image)
{
    jet2k_decode_options request = {.view = JET2K_VIEW_COMPONENTS,
                                    .threads = job->threads,
                                    .backend = job->options->backend,
                                    .device = job->options->device};
    jet2k_sink sink = {.write = discard_rows, .layout = JET2K_PLANAR};
    jet2k_report report;
    jet2k_inspect(image, NULL, NULL, &report);
    uint32_t warnings = report.warnings;
    /* The boxes must describe a picture; but that may leave components out, so those are what is decoded. */
    if (report.status || jet2k_get_shape(image, NULL, &(jet2k_shape){0}, &report) ||
        jet2k_decode_rows(image, &request, &sink, &report)) {
        job->status = report.status;
        job_fail(job, "%s", report.message);
        return;
    }
    report.warnings |= warnings;
    if (report.warnings & ~(uint32_t)JET2K_WARNING_COLOUR_SPACE) /* which is no fault of syntax */
        fail_as_irregular(job, report.warnings);
    else
        job_accept(job, &report);
}

static const char *verdict(const Job *job)
{
    if (job->status == JET2K_PARTIAL || job->status == JET2K_ERROR_DAMAGED) return "DAMAGED (samples lost)";
    return job->status == JET2K_OK && job->warnings ? "IRREGULAR (no sample lost)" : "FAILED";
}

static void verify_file(Job *job) { with_image(job, verify_image); }

static ExitCode run_verify(const Options *options, jet2k_context *context)
{
    if (!check_device(options, context)) return EXIT_FAILED;
    Batch batch = {.options = options, .context = context, .kind = &jpeg2000_input};
    for (int i = 0; i < options->operand_count; i++) batch_add(&batch, options->operands[i]);
    batch_run(&batch, verify_file);
    for (size_t i = 0; i < batch.count && !GIVEN(options, QUIET); i++)
        if (!batch.jobs[i].cause) print_line("%s: ok", job_name(&batch.jobs[i]));
    for (size_t i = 0; i < batch.count; i++) {
        const Job *job = &batch.jobs[i];
        if (job->cause) print_line("%s: %s: %s", job_name(job), verdict(job), job->cause);
    }
    batch_print_summary(&batch, "ok");
    ExitCode code = batch_exit_code(&batch);
    batch_free(&batch);
    return code;
}

const Command verify_command = {
    .name = "verify",
    .operands = "FILE...",
    .summary = "Decode, write nothing, and say which files are damaged or irregular",
    .details = "A FILE may be a folder, or - for standard input. Files that fail are listed last,\n"
               "each with its cause; --quiet lists only those.\n\n"
               "  DAMAGED      samples are lost\n"
               "  IRREGULAR    the file breaks the standard, but every sample is there\n"
               "  FAILED       it could not be checked: unreadable, or not JPEG 2000 or JPEG\n\n"
               "Neither format has a checksum, so changed bytes that still decode cannot be found.\n\n"
               "Exit status: 0 if every file is sound, 1 if not, 2 for wrong usage.\n",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .options = OPTION(PROFILE),
    .run = run_verify,
};
