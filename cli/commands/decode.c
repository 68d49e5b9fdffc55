#include "app/in_out.h"
#include "commands/commands.h"
#include "commands/metadata.h"
#include "picture/convert.h"

#include <stdlib.h>

typedef struct Decoder {
    jet2k_image *image;
    jet2k_decode_options request;
    RowConsumer consume;
    void *user;
} Decoder;

/* NULL if the options name none. */
static const Format *output_format(const Options *options)
{
    return format_named(output_format_name(options));
}

/* ---- The codec as a source of rows ---- */

static int pass_rows(void *user, const jet2k_rows *planes, uint32_t plane_count)
{
    const Decoder *decoder = user;
    for (uint32_t i = 0; i < plane_count; i++)
        if (has_samples(&planes[i]) &&
            !decoder->consume(decoder->user, i, planes[i].data, planes[i].row_count))
            return 1;
    return 0;
}

static bool stream_decoded(const Picture *picture, RowConsumer consume, void *user)
{
    Decoder *decoder = picture->source;
    decoder->consume = consume;
    decoder->user = user;
    bool planar = decoder->request.view == JET2K_VIEW_COMPONENTS;
    jet2k_sink sink = {
        .write = pass_rows, .user = decoder, .layout = planar ? JET2K_PLANAR : JET2K_INTERLEAVED};
    jet2k_report report;
    return jet2k_decode_rows(decoder->image, &decoder->request, &sink, &report) != JET2K_ERROR_CANCELLED &&
           job_accept(picture->job, &report);
}

/* ---- Choosing the view and the conversion ---- */

static bool needs_rgb(const Options *options, const Format *format, const jet2k_shape *shape)
{
    if (GIVEN(options, SRGB)) return true;
    if (shape->colour == JET2K_COLOUR_CMYK) return !(format->traits & HOLDS_CMYK);
    if (shape->colour == JET2K_COLOUR_LAB) return !(format->traits & HOLDS_LAB);
    return shape->channel_count == 1 && !format_holds_channels(format, 1);
}

static bool get_shape(Job *job, Decoder *decoder, jet2k_shape *shape)
{
    jet2k_report report;
    jet2k_get_shape(decoder->image, &decoder->request, shape, &report);
    return job_accept(job, &report);
}

/* Without a profile, the codec knows best how CMYK and Lab become RGB. */
static bool leaves_rgb_to_codec(const Options *options, const Format *format, const jet2k_shape *shape)
{
    bool is_cmyk_or_lab = shape->colour == JET2K_COLOUR_CMYK || shape->colour == JET2K_COLOUR_LAB;
    return is_cmyk_or_lab && !shape->icc_applies && needs_rgb(options, format, shape);
}

static bool choose_request(Job *job, const Format *format, Decoder *decoder, jet2k_shape *shape)
{
    const Options *options = job->options;
    jet2k_decode_options *request = &decoder->request;
    *request = (jet2k_decode_options){
        .region = options->region,
        .reduce = options->reduce,
        .layers = options->layers,
        .view = format->traits & FILE_PER_COMPONENT ? JET2K_VIEW_COMPONENTS : JET2K_VIEW_PICTURE,
        .component_count = options->components.count,
        .components = options->components.items,
        .ycbcr = GIVEN(options, YCBCR),
        .strict = GIVEN(options, STRICT),
        .threads = job->threads,
        .backend = options->backend,
        .device = options->device,
    };
    jet2k_report report;
    if (GIVEN(options, TILE) &&
        jet2k_get_tile_region(decoder->image, options->tile, &request->region, &report))
        return job_accept(job, &report);
    if (!get_shape(job, decoder, shape)) return false;
    if (!leaves_rgb_to_codec(options, format, shape)) return true;
    if (!conversion_check(job, shape)) return false;
    request->view = shape->has_alpha ? JET2K_VIEW_RGBA : JET2K_VIEW_RGB;
    request->component_count = 0;
    request->components = NULL;
    return get_shape(job, decoder, shape);
}

/* Returns false if the picture goes to the format as it is. */
static bool choose_target(const Format *format, const Picture *picture, Target *target)
{
    const jet2k_shape *shape = &picture->shape;
    if (GIVEN(picture->job->options, SRGB)) {
        *target = (Target){.colour_channels = 3, .bits = 8, .apply_profile = true};
        bool is_srgb = colour_channel_count(shape) == 3 && has_only_bytes(picture) && !shape->premultiplied &&
                       !shape->icc_applies && !extra_channel_count(shape);
        return !is_srgb;
    }
    if (shape->is_signed || shape->bits > 16) return false; /* formats that need a conversion refuse these */
    bool to_rgb = needs_rgb(picture->job->options, format, shape);
    *target = (Target){.colour_channels = to_rgb ? 3 : colour_channel_count(shape),
                       .bits = shape->bits,
                       .apply_profile = to_rgb && shape->channel_count > 1};
    return to_rgb || (shape->premultiplied && !(format->traits & HOLDS_PREMULTIPLIED));
}

/* ---- Writing ---- */

/* With a file for each component, OUT.pgx stands for OUT_0.pgx, OUT_1.pgx, ..., by the component's number. */
static char *output_path(const Job *job, const Format *format, uint32_t index)
{
    const uint32_t *chosen = job->options->components.items;
    if (!(format->traits & FILE_PER_COMPONENT) || output_is_stream(job->output))
        return text_format("%s", job->output);
    return path_numbered(job->output, chosen ? chosen[index] : index);
}

static void write_picture(const Format *format, const Picture *picture)
{
    Job *job = picture->job;
    uint32_t count = format->traits & FILE_PER_COMPONENT ? picture->shape.channel_count : 1;
    if (!format_check(format, picture)) return;
    if (count > 1 && output_is_stream(job->output)) {
        job_fail(job,
                 "%s needs a file for each of %u components: name a file, or choose one with --components",
                 format->name, count);
        return;
    }
    if (picture->metadata.icc_profile && !(format->traits & HOLDS_METADATA))
        job_warn(job, "%s cannot hold the ICC profile; TIFF can, and --srgb applies it", format->name);

    Output *outputs = allocated(calloc(count, sizeof *outputs));
    bool opened = true;
    for (uint32_t i = 0; i < count && opened; i++) {
        char *path = output_path(job, format, i);
        opened = output_open(&outputs[i], job, path, format->traits & MUST_SEEK);
        free(path);
    }
    if (opened) format->write(picture, outputs);
    outputs_close(job, outputs, count);
    free(outputs);
}

static void convert_and_write(const Format *format, const Picture *picture)
{
    Target target;
    if (!choose_target(format, picture, &target)) {
        write_picture(format, picture);
        return;
    }
    Conversion conversion;
    if (conversion_open(&conversion, picture, target)) write_picture(format, &conversion.result);
    conversion_close(&conversion);
}

static void warn_of_unmarked_chroma(const Job *job, const jet2k_info *info,
                                    const jet2k_decode_options *request)
{
    if (has_unmarked_chroma(info) && !request->ycbcr && request->view != JET2K_VIEW_COMPONENTS &&
        !request->component_count)
        job_warn(
            job,
            "subsampled components are usually YCbCr, but are written as they are; --ycbcr makes them RGB");
}

static void decode_image(Job *job, jet2k_image *image)
{
    const Format *format = output_format(job->options);
    Decoder decoder = {.image = image};
    Picture picture = {.job = job, .stream = stream_decoded, .source = &decoder};
    if (!choose_request(job, format, &decoder, &picture.shape)) return;

    jet2k_channel *channels = allocated(calloc(picture.shape.channel_count, sizeof *channels));
    jet2k_report report;
    jet2k_get_channels(image, &decoder.request, channels, &report);
    if (job_accept(job, &report)) {
        picture.channels = channels;
        picture.metadata.is_srgb = GIVEN(job->options, SRGB);
        warn_of_unmarked_chroma(job, jet2k_get_info(image), &decoder.request);
        metadata_gather(&picture, format, image, &decoder.request);
        convert_and_write(format, &picture);
        metadata_free(&picture.metadata);
    }
    free(channels);
}

static void decode_file(Job *job)
{
    char *first_output = output_path(job, output_format(job->options), 0);
    if (!skip_if_done(job, first_output)) with_image(job, decode_image);
    free(first_output);
}

/* ---- The command ---- */

static ExitCode check_usage(const Options *options)
{
    const Command *command = options->command;
    const Format *format = output_format(options);
    ExitCode code = in_out_check(options);
    if (code != EXIT_DONE) return code;
    if (!format) return unknown_output_format(options, FORMAT_NAMES);
    if (GIVEN(options, TILE) && GIVEN(options, REGION))
        return usage_error(command, "give --tile or --region, not both");
    if ((GIVEN(options, SRGB) || GIVEN(options, YCBCR)) && format->traits & FILE_PER_COMPONENT)
        return usage_error(command,
                           "%s holds the components as they are stored, so --srgb and --ycbcr do not apply",
                           format->name);
    if (GIVEN(options, SRGB) && !format_holds_channels(format, 3))
        return usage_error(command, "--srgb gives RGB, which %s cannot hold", format->name);
    return EXIT_DONE;
}

static ExitCode run_decode(const Options *options, jet2k_context *context)
{
    ExitCode code = check_usage(options);
    if (code != EXIT_DONE) return code;
    if (!check_device(options, context)) return EXIT_FAILED;
    Batch batch = {.options = options, .context = context, .kind = &jpeg2000_input};
    return in_out_run(&batch, output_format(options)->extension, decode_file, "decoded");
}

const Command decode_command = {
    .name = "decode",
    .operands = "IN OUT",
    .summary = "Decode JPEG 2000, HTJ2K or JPEG to a picture file",
    .details = "Formats, chosen by the name of OUT or by --to:\n"
               "  png          1 to 4 channels of up to 16 bits; odd depths are scaled, with sBIT\n"
               "  tif, tiff    any picture: the stored values, uncompressed\n"
               "  pgm, ppm     gray, RGB, of up to 16 bits; pnm is whichever fits\n"
               "  pam          any number of channels of up to 16 bits\n"
               "  pgx          the codestream's own components, as OUT_0.pgx, OUT_1.pgx, ...\n"
               "  raw          no header; interleaved, little-endian, 1, 2 or 4 bytes a sample\n\n"
               "IN or OUT may be - for a standard stream. If IN is a folder, all JPEG 2000 and JPEG\n"
               "files below it are decoded into the folder OUT. Outputs that exist there are skipped,\n"
               "so a run that was interrupted resumes.\n\n"
               "Examples:\n"
               "  jet2k decode photo.jph photo.png\n"
               "  jet2k decode map.jp2 detail.tif --region 4096,2048,1024,1024 --reduce 1\n"
               "  jet2k decode scans/ previews/ --to png --reduce 3 --srgb\n\n"
               "Exit status: 0 success, 1 failure, 2 wrong usage, 3 a partial picture from a damaged file.\n",
    .min_operands = 2,
    .max_operands = 2,
    .options = OPTION(TO) | OPTION(REDUCE) | OPTION(REGION) | OPTION(TILE) | OPTION(LAYERS) |
               OPTION(COMPONENTS) | OPTION(SRGB) | OPTION(YCBCR) | OPTION(STRICT) | OPTION(FORCE) |
               OPTION(PROFILE),
    .run = run_decode,
};
