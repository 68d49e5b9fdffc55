/* What the commands of the form `IN OUT` share. Both are files or streams, or both are folders. */
#ifndef CLI_IN_OUT_H
#define CLI_IN_OUT_H

#include "app/batch.h"

ExitCode in_out_check(const Options *options);

/* The value of --to, or else the extension of OUT without its dot. */
const char *output_format_name(const Options *options);
/* The usage error for a name that is not among `names`. */
ExitCode unknown_output_format(const Options *options, const char *names);

/* Fills, runs, reports and frees an empty batch. The outputs of a folder mirror its tree and end in
 * `extension`; if any would replace another or an input, no work starts. */
ExitCode in_out_run(Batch *batch, const char *extension, void (*work)(Job *job), const char *done);

/* Marks a job in a folder as skipped if `output` is there from an earlier run. */
bool skip_if_done(Job *job, const char *output);

#endif
