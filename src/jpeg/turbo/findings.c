/* Turns what libjpeg notices into statuses and warnings. */
#include "base/cancel.h"
#include "jpeg/turbo/state.h"

/* Each scan may cost a pass over the picture, for a few bytes. Real files have about ten. */
enum { MOST_SCANS = 256 };

void jk_abandon_jpeg(JpegDecoder *decoder) { longjmp(decoder->escape, 1); }

void jk_abandon_jpeg_if_cancelled(JpegDecoder *decoder)
{
    if (check_cancel(&decoder->failure)) jk_abandon_jpeg(decoder);
}

void jk_note_jpeg_damage(JpegDecoder *decoder, const char *cause)
{
    if (decoder->report->status) return;
    if (decoder->ran_out)
        jk_describe(decoder->report, JET2K_PARTIAL, "the JPEG file is cut short or damaged (%s)", cause);
    else
        jk_describe(decoder->report, JET2K_PARTIAL, "the JPEG data is damaged (%s)", cause);
}

static jet2k_status status_of_error(int code)
{
    switch (code) {
    case JERR_OUT_OF_MEMORY: return JET2K_ERROR_MEMORY;
    case JERR_BAD_PRECISION:
    case JERR_IMAGE_TOO_BIG:
    case JERR_NOT_COMPILED:
    case JERR_NOTIMPL: return JET2K_ERROR_UNSUPPORTED;
    default: return JET2K_ERROR_DAMAGED;
    }
}

static void fail(j_common_ptr jpeg)
{
    JpegDecoder *decoder = decoder_of(jpeg);
    char text[JMSG_LENGTH_MAX];
    int code = decoder->errors.msg_code;
    decoder->errors.format_message(jpeg, text);
    jk_describe(&decoder->failure, status_of_error(code), "%s: %s%s",
                decoder->in_tables ? "the shared JPEG tables" : "JPEG", text,
                code == JERR_NO_QUANT_TABLE ? "; a tile from a TIFF file needs its shared tables" : "");
    jk_abandon_jpeg(decoder);
}

/* After damage, a scan often finishes before its bytes do. Padding is short, or repeats itself. */
static bool skipped_only_padding(JpegDecoder *decoder)
{
    enum { LONGEST_ODD_PADDING = 8 };
    uint8_t last[LONGEST_ODD_PADDING];
    if (decoder->errors.msg_parm.i[0] <= LONGEST_ODD_PADDING) return true;
    /* This also looks like a file that was made at its full size, and never filled. */
    if (decoder->ran_out) return false;
    if (jk_source_read(decoder->reader.source, bytes_taken(decoder) - sizeof last - 1, last, sizeof last,
                       &decoder->failure))
        jk_abandon_jpeg(decoder);
    return !memcmp(last, last + 2, sizeof last - 2);
}

static void warn(j_common_ptr jpeg, int level)
{
    JpegDecoder *decoder = decoder_of(jpeg);
    int code = decoder->errors.msg_code;
    /* The header was judged when the file was opened. */
    if (level >= 0 || !decoder->jpeg.input_scan_number || decoder->report->status) return;
    if (code == JWRN_NOT_SEQUENTIAL || code == JWRN_JFIF_MAJOR ||
        (code == JWRN_EXTRANEOUS_DATA && skipped_only_padding(decoder))) {
        decoder->report->warnings |= JET2K_WARNING_JPEG_MARKERS;
    } else if (code != JWRN_ADOBE_XFORM) {
        char text[JMSG_LENGTH_MAX];
        decoder->errors.format_message(jpeg, text);
        jk_note_jpeg_damage(decoder, text);
    }
}

/* The scans pass over each sample about four times in real files. */
static jet2k_status check_scans(const File *file, int scans, jet2k_report *report)
{
    enum { PASSES_ALLOWED = 8 };
    REQUIRE(scans <= MOST_SCANS, report, JET2K_ERROR_LIMIT, "the JPEG file has more than %d scans",
            MOST_SCANS);
    const uint32_t passes = (uint32_t)scans / file->codestream.parameters.component_count;
    REQUIRE(passes <= PASSES_ALLOWED ||
                !is_out_of_proportion(&file->source, passes * jpeg_sample_count(&file->codestream)),
            report, JET2K_ERROR_LIMIT,
            "the JPEG file has more than %d scans, which is the limit for so large a picture in so few bytes",
            scans - 1);
    return JET2K_OK;
}

/* Called before each row of blocks is read, and before the markers between two scans. */
static void follow_scans(j_common_ptr jpeg)
{
    JpegDecoder *decoder = decoder_of(jpeg);
    jk_abandon_jpeg_if_cancelled(decoder);
    decoder->sound_end = bytes_taken(decoder) - (decoder->jpeg.unread_marker && !decoder->ran_out ? 2 : 0);
    for (int i = 0; i < decoder->jpeg.comps_in_scan; i++)
        decoder->scanned[decoder->jpeg.cur_comp_info[i]->component_index] = true;
    if (check_scans(decoder->job.file, decoder->jpeg.input_scan_number, &decoder->failure))
        jk_abandon_jpeg(decoder);
}

/* Called before each few rows are given. */
static void follow_rows(j_common_ptr jpeg)
{
    enum { PIXELS_BETWEEN_LOOKS = 64 << 10 };
    JpegDecoder *decoder = decoder_of(jpeg);
    uint64_t pixels = (uint64_t)decoder->jpeg.output_scanline * decoder->jpeg.image_width
                      << decoder->job.reduce;
    if (pixels - decoder->pixels_at_last_look < PIXELS_BETWEEN_LOOKS) return;
    decoder->pixels_at_last_look = pixels;
    jk_abandon_jpeg_if_cancelled(decoder);
}

void jk_watch_jpeg(JpegDecoder *decoder)
{
    decoder->jpeg.err = jpeg_std_error(&decoder->errors);
    decoder->errors.error_exit = fail, decoder->errors.emit_message = warn;
    decoder->scan_progress.progress_monitor = follow_scans;
    decoder->row_progress.progress_monitor = follow_rows;
}

/* With its end marker, a progressive file may leave out its last scans: the encoder chose that. */
void jk_check_jpeg_scans(JpegDecoder *decoder)
{
    const struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    bool missing = false;
    for (int c = 0; c < jpeg->num_components; c++) {
        missing |= !decoder->scanned[c];
        for (int k = 0; k < DCTSIZE2 && jpeg->coef_bits && decoder->ran_out; k++)
            missing |= jpeg->coef_bits[c][k] != 0;
    }
    if (missing) jk_note_jpeg_damage(decoder, "scans are missing");
}

void jk_check_jpeg_end(JpegDecoder *decoder)
{
    const File *file = decoder->job.file;
    /* Arithmetic coding reads zeros past the end of any scan, so nothing else tells that one is cut. */
    if (decoder->ran_out && file->jpeg->arithmetic) jk_note_jpeg_damage(decoder, "it has no end marker");
    if (decoder->ran_out && !decoder->report->status)
        decoder->report->warnings |= JET2K_WARNING_NO_END_MARKER;
    if (bytes_taken(decoder) < decoder->end && !expects_trailing_bytes(&file->boxes))
        decoder->report->warnings |= JET2K_WARNING_TRAILING_BYTES;
}
