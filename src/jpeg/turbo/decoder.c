#include "jpeg/turbo/state.h"

#include <inttypes.h>

#define TEXT_OF(words) #words
#define EXPANDED_TEXT_OF(macro) TEXT_OF(macro)

jet2k_status jk_check_jpeg_support(const File *file, jet2k_report *report)
{
    const JpegHeader *header = file->jpeg;
    REQUIRE(HAS_DEEP_AND_LOSSLESS || (!header->lossless && jpeg_sample_size(file) == 1), report,
            JET2K_ERROR_UNSUPPORTED, "%s JPEG needs libjpeg-turbo 3 or later, and jet2k was built with %s",
            header->lossless ? "lossless" : "12-bit", EXPANDED_TEXT_OF(LIBJPEG_TURBO_VERSION));
    REQUIRE(!header->lossless || !(header->arithmetic || header->ycck), report, JET2K_ERROR_UNSUPPORTED,
            "lossless JPEG %s is not supported", header->arithmetic ? "with arithmetic coding" : "in YCCK");
    Rect canvas = file->codestream.canvas;
    REQUIRE(MAX(canvas.x1, canvas.y1) <= JPEG_MAX_DIMENSION, report, JET2K_ERROR_LIMIT,
            "the JPEG file has more than %ld pixels on a side", JPEG_MAX_DIMENSION);
    return JET2K_OK;
}

static void read_tables(JpegDecoder *decoder)
{
    const JpegHeader *header = decoder->job.file->jpeg;
    decoder->in_tables = true;
    decoder->input.next_input_byte = header->tables, decoder->input.bytes_in_buffer = header->tables_size;
    if (jpeg_read_header(&decoder->jpeg, FALSE) != JPEG_HEADER_TABLES_ONLY) {
        jk_describe(&decoder->failure, JET2K_ERROR_DAMAGED, "the shared JPEG tables hold a picture");
        jk_abandon_jpeg(decoder);
    }
    decoder->in_tables = false, decoder->input.bytes_in_buffer = 0;
}

/* The source may have changed since it was opened, and the caller's memory fits what it said then. */
static void confirm_frame(JpegDecoder *decoder)
{
    const struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    const File *file = decoder->job.file;
    const Codestream *codestream = &file->codestream;
    bool same = jpeg->image_width == codestream->canvas.x1 && jpeg->image_height == codestream->canvas.y1 &&
                jpeg->num_components == (int)codestream->parameters.component_count &&
                jpeg->data_precision == codestream->components->bits &&
                !jpeg->arith_code == !file->jpeg->arithmetic &&
                !jpeg_has_multiple_scans(&decoder->jpeg) == !file->jpeg->several_scans;
    for (int c = 0; same && c < jpeg->num_components; c++)
        same =
            jpeg->comp_info[c].h_samp_factor * codestream->components[c].step_x == jpeg->max_h_samp_factor &&
            jpeg->comp_info[c].v_samp_factor * codestream->components[c].step_y == jpeg->max_v_samp_factor;
    if (same) return;
    jk_describe(&decoder->failure, JET2K_ERROR_IO, "the JPEG file has changed since it was opened");
    jk_abandon_jpeg(decoder);
}

static void choose_output(JpegDecoder *decoder)
{
    static const J_COLOR_SPACE spaces[] = {
        [JPEG_INKS] = JCS_CMYK,   [JPEG_LUMA] = JCS_GRAYSCALE, [JPEG_RGB] = JCS_RGB,
        [JPEG_BGR] = JCS_EXT_BGR, [JPEG_RGBA] = JCS_EXT_RGBA,  [JPEG_BGRA] = JCS_EXT_BGRA};
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    const JpegJob *job = &decoder->job;
    const JpegHeader *header = job->file->jpeg;
    jpeg->out_color_space = header->lossless ? JCS_UNKNOWN : spaces[job->output];
    /* Gray is copied faster than a component of no colour. */
    if (jpeg->num_components == 1 && jpeg->out_color_space == JCS_UNKNOWN)
        jpeg->out_color_space = JCS_GRAYSCALE;
    jpeg->jpeg_color_space = jpeg->out_color_space == JCS_UNKNOWN ? JCS_UNKNOWN
                             : jpeg->num_components == 1          ? JCS_GRAYSCALE
                             : jpeg->num_components == 3          ? (job->ycbcr ? JCS_YCbCr : JCS_RGB)
                             : header->ycck                       ? JCS_YCCK
                                                                  : JCS_CMYK;
    jpeg->raw_data_out = job->output == JPEG_PLANES && !header->lossless;
    jpeg->scale_num = 1, jpeg->scale_denom = 1u << job->reduce;
}

/* Leaves any error in `failure`. */
static void start(JpegDecoder *decoder)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    const JpegHeader *header = decoder->job.file->jpeg;
    if (setjmp(decoder->escape)) return;
    jk_watch_jpeg(decoder);
    jpeg_create_decompress(jpeg);
    jk_supply_jpeg(decoder);
    if (header->tables_size) read_tables(decoder);
    jpeg_read_header(jpeg, TRUE);
    confirm_frame(decoder);
    choose_output(decoder);
    jpeg->progress = header->several_scans ? &decoder->scan_progress : NULL;
    jpeg_start_decompress(jpeg);
    jpeg->progress = &decoder->row_progress;
    if (header->several_scans) jk_check_jpeg_scans(decoder), jk_check_jpeg_end(decoder);
    (decoder->job.output == JPEG_PLANES ? jk_start_jpeg_planes : jk_start_jpeg_pixels)(decoder);
}

/* An error in a later scan leaves libjpeg unusable, so the scans before it are read again. */
static void start_with_sound_scans(JpegDecoder *decoder)
{
    jk_note_jpeg_damage(decoder, decoder->failure.message);
    clear_report(&decoder->failure);
    jpeg_destroy_decompress(&decoder->jpeg);
    jk_arena_free(&decoder->arena);
    decoder->end = decoder->sound_end;
    start(decoder);
}

jet2k_status jk_open_jpeg(JpegDecoder **opened, const JpegJob *job, jet2k_report *report)
{
    const File *file = job->file;
    *opened = NULL;
    /* An arithmetic decoder never finds that the data has run out, so nothing would stop it early. */
    REQUIRE_VALID(!(file->jpeg->several_scans || file->jpeg->arithmetic) ||
                      !is_out_of_proportion(&file->source, jpeg_sample_count(&file->codestream)),
                  report, "refusing to %s %" PRIu64 " samples for a damaged JPEG file of %" PRIu64 " bytes",
                  file->jpeg->several_scans ? "hold" : "pass over", jpeg_sample_count(&file->codestream),
                  file->source.size);
    JpegDecoder *decoder = *opened = jk_allocate(file->memory, sizeof *decoder, report);
    if (!decoder) return failure_of(report);
    *decoder = (JpegDecoder){.job = *job,
                             .report = report,
                             .arena = {file->memory},
                             .sample_size = jpeg_sample_size(file),
                             .reader = open_reader(&file->source, file->memory),
                             .end = file->source.size};
    start(decoder);
    if (decoder->failure.status == JET2K_ERROR_DAMAGED && decoder->sound_end) start_with_sound_scans(decoder);
    jk_merge_report(report, &decoder->failure);
    return decoder->failure.status;
}

void jk_close_jpeg(JpegDecoder *decoder)
{
    if (!decoder) return;
    jpeg_destroy_decompress(&decoder->jpeg);
    close_reader(&decoder->reader);
    jk_arena_free(&decoder->arena);
    jk_release(decoder->job.file->memory, decoder);
}

int64_t jk_jpeg_band_height(const JpegDecoder *decoder)
{
    int64_t block = decoder->job.file->jpeg->lossless ? 1 : DCTSIZE >> decoder->job.reduce;
    return block * decoder->jpeg.max_v_samp_factor;
}

uint32_t jk_jpeg_scan_count(const JpegDecoder *decoder) { return (uint32_t)decoder->jpeg.input_scan_number; }

/* It stops at the first damage, since a few bytes can declare millions of rows of blocks. */
static jet2k_status pass_remaining_rows(JpegDecoder *decoder)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    CATCH_FAILURE(decoder);
    while (jpeg->output_scanline < jpeg->output_height && !decoder->report->status) {
        /* Skipping to the very end would read nothing. */
        int64_t last_row = MIN(jpeg->output_scanline + 16 * MOST_BAND_ROWS, jpeg->output_height - 1);
        if (decoder->job.output == JPEG_PLANES) {
            jk_skip_jpeg_band(decoder);
        } else {
            jk_skip_jpeg_rows(decoder, last_row);
            jk_read_jpeg_rows(decoder, decoder->spare_rows, 0, 1);
        }
    }
    return JET2K_OK;
}

jet2k_status jk_finish_jpeg(JpegDecoder *decoder)
{
    if (decoder->job.file->jpeg->several_scans) return JET2K_OK;
    TRY(pass_remaining_rows(decoder));
    if (decoder->report->status) return JET2K_OK;
    if (!setjmp(decoder->escape)) {
        jpeg_finish_decompress(&decoder->jpeg);
        jk_check_jpeg_end(decoder);
    } else if (decoder->failure.status == JET2K_ERROR_DAMAGED) {
        /* The scan was whole, and what follows it is not the end marker. */
        decoder->report->warnings |= JET2K_WARNING_NO_END_MARKER | JET2K_WARNING_TRAILING_BYTES;
        if (decoder->job.file->jpeg->arithmetic) jk_note_jpeg_damage(decoder, decoder->failure.message);
    } else {
        jk_merge_report(decoder->report, &decoder->failure);
        return decoder->failure.status;
    }
    return JET2K_OK;
}
