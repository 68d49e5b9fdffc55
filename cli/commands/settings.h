/* The coded file that the options of `encode` and `recode` ask for. */
#ifndef CLI_SETTINGS_H
#define CLI_SETTINGS_H

#include "app/job.h"

/* Also checks IN and OUT. The rest may be called only if this succeeds. */
ExitCode check_settings(const Options *options);

const char *coded_extension(const Options *options);
jet2k_encode_options settings_of(const Job *job);
bool is_lossless(const jet2k_encode_options *settings);

static inline bool is_ht(jet2k_format format)
{
    return format == JET2K_FORMAT_JPH || format == JET2K_FORMAT_JHC;
}
static inline bool is_bare(jet2k_format format)
{
    return format == JET2K_FORMAT_JHC || format == JET2K_FORMAT_J2K;
}

#endif
