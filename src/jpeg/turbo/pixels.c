/* Interleaved rows of a window. */
#include "jpeg/turbo/state.h"

#if HAS_DEEP_AND_LOSSLESS
static JDIMENSION read_scanlines(j_decompress_ptr jpeg, void *rows, JDIMENSION count)
{
    return jpeg->data_precision <= 8    ? jpeg_read_scanlines(jpeg, rows, count)
           : jpeg->data_precision <= 12 ? jpeg12_read_scanlines(jpeg, rows, count)
                                        : jpeg16_read_scanlines(jpeg, rows, count);
}
#define FOR_DEPTH(jpeg, name) ((jpeg)->data_precision > 8 ? jpeg12_##name : jpeg_##name)
#else
#define read_scanlines jpeg_read_scanlines
#define FOR_DEPTH(jpeg, name) jpeg_##name
#endif

static size_t pixel_size(const JpegDecoder *decoder)
{
    return (size_t)decoder->jpeg.output_components * (size_t)decoder->sample_size;
}

/* libjpeg 2.1 gives wrong samples if it crops or skips in reduced chroma that it must still upsample twofold.
 */
static bool can_pass_over_samples(const JpegDecoder *decoder)
{
    const struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    bool coarse = MAX(jpeg->max_h_samp_factor, jpeg->max_v_samp_factor) > 2;
    return !decoder->job.file->jpeg->lossless && !(coarse && decoder->job.reduce);
}

/* Where libjpeg crops, it upsamples and smooths as at the picture's edge, so a margin is decoded too. */
static void crop_columns(JpegDecoder *decoder)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    const JpegJob *job = &decoder->job;
    enum { UPSAMPLING_MARGIN = 8, SMOOTHED_BLOCKS = 2 };
    int64_t margin = UPSAMPLING_MARGIN;
    if (jpeg->progressive_mode)
        margin += SMOOTHED_BLOCKS * jpeg->max_h_samp_factor * (DCTSIZE >> job->reduce);
    JDIMENSION first = (JDIMENSION)MAX(job->window.x0 - margin, 0);
    JDIMENSION width = (JDIMENSION)MIN(job->window.x1 + margin, jpeg->output_width) - first;
    FOR_DEPTH(jpeg, crop_scanline)(jpeg, &first, &width);
    decoder->first_column = first;
}

void jk_start_jpeg_pixels(JpegDecoder *decoder)
{
    if (can_pass_over_samples(decoder)) crop_columns(decoder);
    decoder->spare_pitch = align_up(decoder->jpeg.output_width * pixel_size(decoder), CACHE_LINE);
    decoder->spare_rows = jk_take_for_jpeg(decoder, decoder->spare_pitch * MAX_SAMP_FACTOR);
}

/* A damaged lossless file can give any 16 bits, so those beyond the depth are dropped too. */
static void invert_and_mask(uint8_t *row, size_t size, uint64_t inverted, uint64_t mask)
{
    for (; size >= sizeof mask; row += sizeof mask, size -= sizeof mask) {
        uint64_t samples = (load_le64(row) ^ inverted) & mask;
        memcpy(row, &samples, sizeof samples);
    }
    for (size_t i = 0; i < size; i++) row[i] = (uint8_t)((row[i] ^ inverted) & mask >> 8 * i);
}

void jk_read_jpeg_rows(JpegDecoder *decoder, uint8_t *first, size_t pitch, int64_t count)
{
    const JpegHeader *header = decoder->job.file->jpeg;
    int bits = decoder->jpeg.data_precision;
    bool inverts = decoder->job.output == JPEG_INKS && header->inverted;
    bool corrects = inverts || (header->lossless && bits % 8);
    uint64_t mask = low_bits(UINT64_MAX, (unsigned)bits) * (UINT64_MAX / (bits > 8 ? UINT16_MAX : UINT8_MAX));
    for (int64_t done = 0; done < count;) {
        JSAMPROW rows[MAX_SAMP_FACTOR];
        JDIMENSION wanted = (JDIMENSION)MIN(count - done, MAX_SAMP_FACTOR);
        for (JDIMENSION i = 0; i < wanted; i++) rows[i] = first + (size_t)(done + i) * pitch;
        JDIMENSION given = read_scanlines(&decoder->jpeg, rows, wanted);
        if (!given) ERREXIT(&decoder->jpeg, JERR_CANT_SUSPEND);
        for (JDIMENSION i = 0; i < MIN(given, wanted) && corrects; i++)
            invert_and_mask(rows[i], decoder->jpeg.output_width * pixel_size(decoder),
                            inverts ? UINT64_MAX : 0, mask);
        done += given;
    }
}

void jk_skip_jpeg_rows(JpegDecoder *decoder, int64_t next_row)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    int64_t count = next_row - jpeg->output_scanline;
    if (count > 0 && can_pass_over_samples(decoder))
        FOR_DEPTH(jpeg, skip_scanlines)(jpeg, (JDIMENSION)count);
    else
        jk_read_jpeg_rows(decoder, decoder->spare_rows, 0, count);
}

static void read_pixels(JpegDecoder *decoder, const Raster *pixels)
{
    Rect rect = pixels->rect;
    jk_skip_jpeg_rows(decoder, rect.y0);
    if (rect_width(rect) == decoder->jpeg.output_width) {
        jk_read_jpeg_rows(decoder, pixels->data, pixels->pitch, rect_height(rect));
        return;
    }
    size_t size = pixel_size(decoder);
    const uint8_t *wanted = decoder->spare_rows + (size_t)(rect.x0 - decoder->first_column) * size;
    for (int64_t y = rect.y0, count; y < rect.y1; y += count) {
        count = MIN(rect.y1 - y, MAX_SAMP_FACTOR);
        jk_read_jpeg_rows(decoder, decoder->spare_rows, decoder->spare_pitch, count);
        for (int64_t i = 0; i < count; i++)
            memcpy(raster_at(pixels, size, rect.x0, y + i), wanted + (size_t)i * decoder->spare_pitch,
                   (size_t)rect_width(rect) * size);
    }
}

jet2k_status jk_read_jpeg_pixels(JpegDecoder *decoder, const Raster *pixels)
{
    CATCH_FAILURE(decoder);
    read_pixels(decoder, pixels);
    return JET2K_OK;
}
