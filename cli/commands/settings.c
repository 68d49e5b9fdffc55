#include "commands/settings.h"

#include "app/in_out.h"

#include <strings.h>

#define TARGET_NAMES "jph, jhc, jp2, j2k or j2c"
#define LOSSY_OPTIONS OPTION_RANGE(QUALITY, BPP)

typedef struct Target {
    const char *extension;
    jet2k_format format, format_with_ht;
} Target;

/* NULL if the options name none. */
static const Target *target_of(const Options *options)
{
    static const Target targets[] = {
        {".jph", JET2K_FORMAT_JPH, JET2K_FORMAT_JPH}, {".jhc", JET2K_FORMAT_JHC, JET2K_FORMAT_JHC},
        {".jp2", JET2K_FORMAT_JP2, JET2K_FORMAT_JP2}, {".j2k", JET2K_FORMAT_J2K, JET2K_FORMAT_J2K},
        {".j2c", JET2K_FORMAT_J2K, JET2K_FORMAT_JHC},
    };
    for (const Target *target = targets; target < targets + COUNT_OF(targets); target++)
        if (strcasecmp(output_format_name(options), target->extension + 1) == 0) return target;
    return NULL;
}

const char *coded_extension(const Options *options) { return target_of(options)->extension; }

static jet2k_switch switch_of(bool on, bool off) { return on ? JET2K_ON : off ? JET2K_OFF : JET2K_AUTO; }

jet2k_encode_options settings_of(const Job *job)
{
    const Options *options = job->options;
    const Target *target = target_of(options);
    jet2k_encode_options settings = options->encode;
    settings.format = GIVEN(options, HT) ? target->format_with_ht : target->format;
    settings.backend = options->backend, settings.device = options->device;
    const double *ratios = options->ratios.items;
    if (ratios) settings.ratio = ratios[options->ratios.count - 1];
    if (options->ratios.count > 1) {
        settings.layers = options->ratios.count;
        settings.layer_ratios = ratios;
    }
    settings.has_levels = GIVEN(options, LEVELS);
    settings.has_progression = GIVEN(options, PROGRESSION);
    settings.precinct_count = options->precincts.count;
    settings.precincts = options->precincts.items;
    settings.tile_part_lengths = switch_of(GIVEN(options, TLM), GIVEN(options, NO_TLM));
    settings.packet_lengths = switch_of(GIVEN(options, PLT), GIVEN(options, NO_PLT));
    settings.component_transform = switch_of(false, GIVEN(options, NO_MCT));
    settings.start_of_packet_markers = GIVEN(options, SOP);
    settings.end_of_header_markers = GIVEN(options, EPH);
    settings.comment = options->comment;
    settings.threads = job->threads;
    return settings;
}

bool is_lossless(const jet2k_encode_options *settings)
{
    return !settings->quality && !settings->size &&
           settings->qstep + settings->psnr + settings->ratio + settings->bpp == 0 &&
           settings->preset != JET2K_PRESET_CINEMA_2K && settings->preset != JET2K_PRESET_CINEMA_4K;
}

ExitCode check_settings(const Options *options)
{
    const Command *command = options->command;
    const Target *target = target_of(options);
    ExitCode code = in_out_check(options);
    if (code != EXIT_DONE) return code;
    if (!target) return unknown_output_format(options, TARGET_NAMES);
    if (GIVEN(options, HT) && !is_ht(target->format_with_ht))
        return usage_error(command, "a %s file has classic blocks: for HT, write .jph, .jhc or .j2c",
                           target->extension);
    if (__builtin_popcountll(options->given & LOSSY_OPTIONS) > 1)
        return usage_error(command, "give only one of --quality, --qstep, --psnr, --size, --ratio and --bpp");
    if (options->ratios.count > 1 && GIVEN(options, LAYER_COUNT) &&
        options->encode.layers != options->ratios.count)
        return usage_error(command, "--ratio lists %u layers, but --layers asks for %u",
                           options->ratios.count, options->encode.layers);
    if (GIVEN(options, TLM) && GIVEN(options, NO_TLM))
        return usage_error(command, "give --tlm or --no-tlm, not both");
    if (GIVEN(options, PLT) && GIVEN(options, NO_PLT))
        return usage_error(command, "give --plt or --no-plt, not both");
    return EXIT_DONE;
}
