#include "app/console.h"
#include "app/in_out.h"
#include "commands/commands.h"
#include "commands/compare.h"
#include "commands/metadata.h"
#include "commands/settings.h"

#include <stdatomic.h>
#include <string.h>

/* Once, and before the work, while a long run can still be stopped. */
static void tell_of_growth(const Job *job, const jet2k_info *info, const jet2k_recode_options *request)
{
    static atomic_flag told = ATOMIC_FLAG_INIT;
    if (info->container == JET2K_CONTAINER_JPEG && !info->reversible && is_lossless(&request->file) &&
        !GIVEN(job->options, QUIET) && !atomic_flag_test_and_set(&told))
        print_message("lossless output is three to five times larger than a JPEG; --quality makes it lossy");
}

static void tell_of_merged_layers(const Job *job, const jet2k_info *info, const jet2k_recode_options *request)
{
    uint32_t layers = request->layers && request->layers < info->layers ? request->layers : info->layers;
    jet2k_coder coder = is_ht(request->file.format) ? JET2K_CODER_HT : JET2K_CODER_CLASSIC;
    if (layers > 1 && coder != info->coder && !request->keep_layers && !GIVEN(job->options, QUIET))
        print_message("%s: %u quality layers became one; --keep-layers keeps them", job_name(job), layers);
}

static bool is_adobe_cmyk(const jet2k_info *info)
{
    bool is_adobe = false;
    for (uint32_t i = 0; i < info->box_count; i++) is_adobe |= strcmp(info->boxes[i].type, "Adob") == 0;
    return is_adobe && info->container == JET2K_CONTAINER_JPEG && info->colour == JET2K_COLOUR_CMYK;
}

/* Without an `output`, the result is the file that an earlier run has left. */
static void verify(Job *job, jet2k_image *image, Output *output)
{
    jet2k_encode_options settings = settings_of(job);
    jet2k_decode_options as_recoded = {
        .reduce = job->options->reduce, .layers = job->options->layers, .threads = job->threads};
    Reader reader;
    if (reader_open_components(&reader, job, image, &as_recoded)) {
        reader.stores_light = is_adobe_cmyk(jet2k_get_info(image));
        if (output)
            compare_with_input(output, &reader, is_lossless(&settings));
        else
            compare_source_with_input(&(jet2k_source){.path = job->output}, &reader, is_lossless(&settings));
    }
    reader_close(&reader);
}

static void write_recoded(Output *output, jet2k_image *image)
{
    Job *job = output->job;
    const Options *options = job->options;
    const jet2k_info *info = jet2k_get_info(image);
    jet2k_recode_options request = {.file = settings_of(job),
                                    .keep_layers = GIVEN(options, KEEP_LAYERS),
                                    .drop_packet_markers = GIVEN(options, NO_PACKET_MARKERS),
                                    .ycbcr = GIVEN(options, YCBCR),
                                    .layers = options->layers,
                                    .reduce = options->reduce};
    tell_of_growth(job, info, &request);
    jet2k_report report;
    jet2k_recode(image, &request, &(jet2k_output){.write = output_write_coded, .user = output}, &report);
    if (!job_accept(job, &report)) return;
    tell_of_merged_layers(job, info, &request);
    if (is_bare(request.file.format) && info->container != JET2K_CONTAINER_JPEG)
        warn_of_unwrapping(job, image);
    else if (has_unmarked_chroma(info) && !request.ycbcr)
        job_warn(job,
                 "subsampled components are usually YCbCr, but are marked as RGB; --ycbcr marks them so");
    if (GIVEN(options, VERIFY)) verify(job, image, output);
}

static void recode_image(Job *job, jet2k_image *image)
{
    Output output;
    if (output_open(&output, job, job->output, GIVEN(job->options, VERIFY))) write_recoded(&output, image);
    outputs_close(job, &output, 1);
}

/* Originals get deleted on the word of --verify, so it covers what is skipped too. */
static void verify_earlier_result(Job *job, jet2k_image *image) { verify(job, image, NULL); }

static void recode_file(Job *job)
{
    if (!skip_if_done(job, job->output))
        with_image(job, recode_image);
    else if (GIVEN(job->options, VERIFY))
        with_image(job, verify_earlier_result);
}

static ExitCode run_recode(const Options *options, jet2k_context *context)
{
    ExitCode code = check_settings(options);
    if (code != EXIT_DONE) return code;
    if (!check_device(options, context)) return EXIT_FAILED;
    Batch batch = {.options = options, .context = context, .kind = &jpeg2000_input};
    return in_out_run(&batch, coded_extension(options), recode_file, "recoded");
}

const Command recode_command = {
    .name = "recode",
    .operands = "IN OUT",
    .summary = "Turn JPEG 2000 or JPEG into HTJ2K, or back to classic, with no further loss",
    .details = "From JPEG 2000, every decoded sample stays the same, and so do the geometry and the boxes.\n"
               "A change of coder leaves one quality layer unless --keep-layers is given; few decoders read\n"
               "layered HT. To the same coder, only the packets are rewritten. --layers and --reduce drop\n"
               "layers and resolutions. The progression, the markers, --tile-parts and --comment may be\n"
               "changed; the other options of 'encode' are for JPEG alone.\n\n"
               "From JPEG, lossless output is three to five times larger than the JPEG.\n\n"
               "Formats, chosen by the name of OUT or by --to:\n"
               "  jph, jhc     HTJ2K: with boxes for metadata, or a bare codestream\n"
               "  jp2, j2k     classic JPEG 2000: likewise\n"
               "  j2c          a bare codestream, classic unless --ht\n\n"
               "Block styles: " BLOCK_STYLES ".\n\n"
               "IN or OUT may be - for a standard stream. If IN is a folder, all such files below it are\n"
               "recoded into the folder OUT, skipping outputs that exist; --verify checks those too.\n\n"
               "Examples:\n"
               "  jet2k recode archive/ fast/ --to jph --verify\n"
               "  jet2k recode map.jp2 served.jp2 --progression RPCL --tlm --plt\n"
               "  jet2k recode master.jp2 access.jp2 --layers 3 --reduce 1\n"
               "  jet2k recode photo.jpg photo.jph --quality 90\n\n"
               "Exit status: 0 success, 1 failure, 2 wrong usage, 3 a partial picture from a damaged file.\n",
    .min_operands = 2,
    .max_operands = 2,
    .options = OPTION_RANGE(TO, VERIFY) | OPTION_RANGE(TILE_SIZE, PROGRESSION) |
               OPTION_RANGE(BLOCK_STYLE, PRESET) | OPTION(REDUCE) | OPTION(LAYERS) | OPTION(KEEP_LAYERS) |
               OPTION(NO_PACKET_MARKERS) | OPTION(YCBCR) | OPTION(FORCE) | OPTION(PROFILE),
    .run = run_recode,
};
