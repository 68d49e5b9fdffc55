#include "app/in_out.h"
#include "commands/commands.h"
#include "commands/compare.h"
#include "commands/metadata.h"
#include "commands/settings.h"

#include <math.h>

/* Small enough to be in the second-level cache when the codec takes it. */
enum { BYTES_PER_PUSH = 256 << 10 };

/* ---- From the file to the codec's terms ---- */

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
    if (reader->job->options->bits || !reader_drop_stated_depth(reader))
        job_fail(reader->job, "%s", report->message);
}

static bool push_picture(Reader *reader, jet2k_encoder *encoder)
{
    const jet2k_shape *shape = &reader->shape;
    uint32_t batch = (uint32_t)(BYTES_PER_PUSH / bytes_per_row(shape) + 1);
    jet2k_plane *planes = allocated(calloc(shape->channel_count, sizeof *planes));
    Bytes rows = {0};
    bool ok = reserve(reader, &rows, batch, bytes_per_row(shape));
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
    unreserve(reader, &rows);
    free(planes);
    return ok;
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
        jet2k_encoder_finish(encoder, &(jet2k_output){.write = output_write_coded, .user = output}, &report);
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
    if (is_bare(settings.format)) warn_of_bare_codestream(job, &reader->shape, &reader->metadata);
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

static ExitCode run_encode(const Options *options, jet2k_context *context)
{
    ExitCode code = check_settings(options);
    if (code != EXIT_DONE) return code;
    if (options->given & OPTION_RANGE(SIGNED, SUBSAMPLE) && !GIVEN(options, RAW))
        return usage_error(options->command,
                           "--signed, --planar and --subsample describe the input of --raw");
    if (!check_device(options, context)) return EXIT_FAILED;
    Batch batch = {
        .options = options, .context = context, .kind = GIVEN(options, RAW) ? &raw_input : &picture_input};
    return in_out_run(&batch, coded_extension(options), encode_file, "encoded");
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
        "Block styles: " BLOCK_STYLES ".\n"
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
