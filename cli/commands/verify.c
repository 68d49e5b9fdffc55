#include "app/batch.h"
#include "app/console.h"
#include "commands/commands.h"

#include <limits.h>

static int discard_rows(void *user, const jet2k_rows *planes, uint32_t plane_count)
{
    (void)user, (void)planes, (void)plane_count;
    return 0;
}

static void verify_image(Job *job, const Input *input, jet2k_image *image)
{
    (void)input;
    jet2k_decode_options request = {.strict = true, .threads = job->threads};
    jet2k_report report;
    /* Missing data is the news; a strict decode would stop at the first irregularity that comes with it. */
    if (jet2k_inspect(image, NULL, &report) != JET2K_OK) {
        job_fail(job, "%s", report.message);
        return;
    }
    /* The boxes must describe a picture; but that may leave components out, so those are what is decoded. */
    if (jet2k_get_shape(image, &request, &(jet2k_shape){0}, &report) == JET2K_OK) {
        request.view = JET2K_VIEW_COMPONENTS;
        jet2k_decode_rows(image, &request, &(jet2k_sink){.write = discard_rows, .layout = JET2K_PLANAR},
                          &report);
    }
    job_accept(job, &report);
}

static void verify_file(Job *job) { with_image(job, verify_image); }

static ExitCode run_verify(const Options *options, jet2k_context *context)
{
    Batch batch = {.options = options, .context = context, .kind = &jpeg2000_input};
    for (int i = 0; i < options->operand_count; i++) batch_add(&batch, options->operands[i]);
    batch_run(&batch, verify_file);
    for (size_t i = 0; i < batch.count && !GIVEN(options, QUIET); i++)
        if (!batch.jobs[i].cause) print_line("%s: ok", job_name(&batch.jobs[i]));
    for (size_t i = 0; i < batch.count; i++)
        if (batch.jobs[i].cause) print_line("%s: FAILED: %s", job_name(&batch.jobs[i]), batch.jobs[i].cause);
    batch_print_summary(&batch, "ok");
    ExitCode code = batch_exit_code(&batch);
    batch_free(&batch);
    return code;
}

const Command verify_command = {
    .name = "verify",
    .operands = "FILE...",
    .summary = "Decode strictly, write nothing, and say which files are damaged",
    .details = "A FILE may be a folder, or - for standard input. Files that fail are listed last,\n"
               "each with its cause; --quiet lists only those.\n\n"
               "JPEG 2000 has no checksum, so changed bytes that still decode cannot be found.\n\n"
               "Exit status: 0 if every file is sound, 1 if not, 2 for wrong usage.\n",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .options = OPTION(PROFILE),
    .run = run_verify,
};
