#include "app/console.h"
#include "app/in_out.h"
#include "commands/commands.h"
#include "commands/compare.h"
#include "commands/metadata.h"

#include <math.h>
#include <strings.h>

#define TARGET_NAMES "jph, jhc, jp2, j2k or j2c"
#define LOSSY_OPTIONS OPTION_RANGE(QUALITY, BPP)

/* Small enough to be in the second-level cache when the codec takes it. */
enum { BYTES_PER_PUSH = 256 << 10 };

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

/* ---- From the options and the file to the codec's terms ---- */

static jet2k_switch switch_of(bool on, bool off) { return on ? JET2K_ON : off ? JET2K_OFF : JET2K_AUTO; }

static jet2k_encode_options settings_of(const Job *job)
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

static bool is_lossless(const jet2k_encode_options *settings)
{
    return !settings->quality && !settings->size &&
           settings->qstep + settings->psnr + settings->ratio + settings->bpp == 0 &&
           settings->preset != JET2K_PRESET_CINEMA_2K && settings->preset != JET2K_PRESET_CINEMA_4K;
}

static uint32_t nearest_whole(double value) { return (uint32_t)fmin(fmax(round(value), 0), UINT32_MAX); }

static jet2k_picture picture_of(const Reader *reader, const Boxes *boxes)
{
    const jet2k_shape *shape = &reader->shape;
    const Metadata *metadata = &reader->metadata;
    jet2k_picture picture = {
        .width = shape->width,
        .height = shape->height,
        .channel_count = shape->channel_count,
        .channels = reader->channels,
        .colour = shape->colour,
        .has_alpha = shape->has_alpha,
        .premultiplied = shape->premultiplied,
        .icc_profile = metadata->icc_profile,
        .icc_profile_size = metadata->icc_profile_size,
        .pixels_per_metre_x = metadata->pixels_per_metre_x,
        .pixels_per_metre_y = metadata->pixels_per_metre_y,
        .metadata_count = boxes->count,
        .metadata = boxes->items,
    };
    for (int i = 0; i < 3 && shape->colour == JET2K_COLOUR_LAB; i++) {
        picture.lab_range[i] = nearest_whole(reader->lab[i].step * (ldexp(1, reader->channels[i].bits) - 1));
        picture.lab_offset[i] = nearest_whole(reader->lab[i].offset);
    }
    return picture;
}

/* ---- Rows ---- */

/* Reads the planes' share of the picture's rows from `top` to `bottom`, one plane after another. */
static bool read_batch(Reader *reader, uint32_t top, uint32_t bottom, uint8_t *samples, jet2k_plane *planes)
{
    for (uint32_t i = 0; i < reader_plane_count(reader); i++) {
        uint32_t step = reader->channels[i].step_y, first = divide_up(top, step),
                 count = divide_up(bottom, step) - first;
        planes[i] = (jet2k_plane){.data = samples, .size = count * reader_row_size(reader, i)};
        if (count && !reader->read(reader, i, first, count, samples)) return false;
        samples += planes[i].size;
    }
    return true;
}

/* If only the file states the depth, that is the file's mistake, and no reason to refuse it. */
static void handle_sample_out_of_range(Reader *reader, const jet2k_report *report)
{
    uint32_t given = reader->job->options->bits;
    if (given || !reader_drop_stated_depth(reader))
        job_fail(reader->job, "%s (%u bits)", report->message, given ? given : reader->shape.bits);
}

static bool push_picture(Reader *reader, jet2k_encoder *encoder)
{
    const jet2k_shape *shape = &reader->shape;
    uint32_t batch = (uint32_t)(BYTES_PER_PUSH / bytes_per_row(shape) + 1);
    jet2k_plane *planes = allocated(calloc(shape->channel_count, sizeof *planes));
    Bytes rows = {0};
    bool ok = reserve(reader->job, &rows, batch, bytes_per_row(shape));
    jet2k_surface surface = {.type = shape->type};
    if (reader->layout == JET2K_PLANAR)
        surface.planes = planes;
    else
        surface.data = rows.data, surface.size = rows.size;

    jet2k_report report = {0};
    for (uint32_t top = 0, count; ok && top < shape->height; top += count) {
        count = shape->height - top < batch ? shape->height - top : batch;
        ok = read_batch(reader, top, top + count, rows.data, planes) &&
             jet2k_encoder_push(encoder, &surface, count, &report) == JET2K_OK;
    }
    if (report.status == JET2K_ERROR_ARGUMENT)
        handle_sample_out_of_range(reader, &report);
    else
        job_accept(reader->job, &report);
    free(rows.data);
    free(planes);
    return ok;
}

static int write_bytes(void *output, const void *data, size_t size)
{
    return !output_write(output, data, size);
}

static void try_to_encode(Reader *reader, const jet2k_encode_options *settings, Output *output)
{
    Job *job = reader->job;
    Boxes boxes = boxes_of(&reader->metadata);
    jet2k_picture picture = picture_of(reader, &boxes);
    jet2k_encoder *encoder;
    jet2k_report report;
    if (jet2k_encoder_create(job->context, &picture, settings, &encoder, &report) == JET2K_OK &&
        push_picture(reader, encoder))
        jet2k_encoder_finish(encoder, &(jet2k_output){.write = write_bytes, .user = output}, &report);
    job_accept(job, &report);
    jet2k_encoder_destroy(encoder);
    boxes_free(&boxes);
}

static void encode_picture(Reader *reader, Output *output)
{
    Job *job = reader->job;
    jet2k_encode_options settings = settings_of(job);
    do {
        reader->revised = false;
        try_to_encode(reader, &settings, output);
        if (job->outcome == OUTCOME_FAILED) return;
    } while (reader->revised);
    if (settings.format == JET2K_FORMAT_JHC || settings.format == JET2K_FORMAT_J2K)
        warn_of_bare_codestream(job, &reader->shape, &reader->metadata);
    if (GIVEN(job->options, VERIFY)) compare_with_input(output, reader, is_lossless(&settings));
}

static void encode_file(Job *job)
{
    if (skip_if_done(job, job->output)) return;
    Reader reader;
    Output output = {0};
    if (reader_open(&reader, job) && output_open(&output, job, job->output, GIVEN(job->options, VERIFY)))
        encode_picture(&reader, &output);
    outputs_close(job, &output, 1);
    reader_close(&reader);
}

/* ---- The command ---- */

static ExitCode check_usage(const Options *options)
{
    const Command *command = options->command;
    const Target *target = target_of(options);
    ExitCode code = in_out_check(options);
    if (code != EXIT_DONE) return code;
    if (!target) return unknown_output_format(options, TARGET_NAMES);
    if (GIVEN(options, HT) && target->format_with_ht != JET2K_FORMAT_JPH &&
        target->format_with_ht != JET2K_FORMAT_JHC)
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
    if (options->given & OPTION_RANGE(SIGNED, SUBSAMPLE) && !GIVEN(options, RAW))
        return usage_error(command, "--signed, --planar and --subsample describe the input of --raw");
    return EXIT_DONE;
}

static ExitCode run_encode(const Options *options, jet2k_context *context)
{
    ExitCode code = check_usage(options);
    if (code != EXIT_DONE) return code;
    if (!check_device(options, context)) return EXIT_FAILED;
    Batch batch = {
        .options = options, .context = context, .kind = GIVEN(options, RAW) ? &raw_input : &picture_input};
    return in_out_run(&batch, target_of(options)->extension, encode_file, "encoded");
}

const Command encode_command = {
    .name = "encode",
    .operands = "IN OUT",
    .summary = "Encode a picture file as JPEG 2000 or HTJ2K, losslessly by default",
    .details =
        "IN is PNG, TIFF, PNM, PAM, PGX or, with --raw, bare samples. NAME.pgx may stand for\n"
        "NAME_0.pgx, NAME_1.pgx, ... Alpha, ICC profile, resolution, XMP and GeoTIFF tags are kept.\n\n"
        "Formats, chosen by the name of OUT or by --to:\n"
        "  jph, jhc     HTJ2K, the faster: with boxes for metadata, or a bare codestream\n"
        "  jp2, j2k     classic JPEG 2000, the smaller and more widely read: likewise\n"
        "  j2c          a bare codestream, classic unless --ht\n\n"
        "Block styles: bypass, reset, terminate-all, causal, predictable, segmentation-symbols.\n"
        "HT takes only causal.\n\n"
        "IN or OUT may be - for a standard stream. If IN is a folder, all pictures below it are\n"
        "encoded into the folder OUT, skipping outputs that exist.\n\n"
        "Examples:\n"
        "  jet2k encode scan.tif scan.jph --verify\n"
        "  jet2k encode photo.png photo.jp2 --size 300k\n"
        "  jet2k encode ct.raw ct.jhc --raw 512x512x1 --bits 16 --signed --preset dicom-rpcl\n"
        "  jet2k encode masters/ access/ --to jp2 --ratio 80,40,20 --tile 1024x1024\n\n"
        "Exit status: 0 success, 1 failure, 2 wrong usage.\n",
    .min_operands = 2,
    .max_operands = 2,
    .options = OPTION_RANGE(TO, FRAME_RATE) | OPTION(YCBCR) | OPTION(FORCE) | OPTION(PROFILE),
    .run = run_encode,
};
