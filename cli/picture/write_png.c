/* libpng writes the chunks. Its own compression, by zlib, would take many times as long as the codec. */
#include "picture/deflater.h"
#include "picture/format.h"
#include "picture/png_memory.h"
#include "picture/samples.h"

#include <math.h>
#include <png.h>
#include <string.h>

typedef struct Writer {
    const Picture *picture;
    Output *output;
    png_structp png;
    png_infop info;
    unsigned depth;
    size_t row_size;           /* as stored */
    uint8_t *above, *filtered; /* a row each; the latter starts with its filter's number */
    Deflater *deflater;
} Writer;

/* libpng leaves by longjmp, so every function here that calls it sets a place to land. None may jump across
 * the codec. */
static void on_error(png_structp png, const char *message)
{
    job_fail(png_get_error_ptr(png), "cannot write PNG: %s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message)
{
    job_warn(png_get_error_ptr(png), "PNG: %s", message);
}

static void write_bytes(png_structp png, png_bytep data, size_t size)
{
    if (!output_write(png_get_io_ptr(png), data, size)) png_longjmp(png, 1);
}

static void flush_nothing(png_structp png) { (void)png; }

static unsigned stored_depth(const jet2k_shape *shape)
{
    if (shape->channel_count == 1 && (shape->bits == 1 || shape->bits == 2 || shape->bits == 4))
        return shape->bits;
    return shape->bits <= 8 ? 8 : 16;
}

static void set_significant_bits(const Writer *writer)
{
    const jet2k_channel *channels = writer->picture->channels;
    uint32_t count = writer->picture->shape.channel_count;
    if (all_channels_have(writer->picture, writer->depth)) return;
    png_color_8 bits = {.gray = channels[0].bits, .red = channels[0].bits, .alpha = channels[count - 1].bits};
    if (count >= 3) {
        bits.green = channels[1].bits;
        bits.blue = channels[2].bits;
    }
    png_set_sBIT(writer->png, writer->info, &bits);
}

static bool fits_phys(double pixels_per_metre)
{
    return pixels_per_metre >= 1 && pixels_per_metre <= PNG_UINT_31_MAX;
}

static void set_metadata(const Writer *writer)
{
    const Metadata *metadata = &writer->picture->metadata;
    png_structp png = writer->png;
    if (metadata->is_srgb) png_set_sRGB(png, writer->info, PNG_sRGB_INTENT_PERCEPTUAL);
    if (metadata->icc_profile) {
        /* A profile that libpng rejects must not cost the picture; a well-known old sRGB one is no fault. */
        png_set_benign_errors(png, 1);
        png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
        png_set_iCCP(png, writer->info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, metadata->icc_profile,
                     (png_uint_32)metadata->icc_profile_size);
        if (!png_get_valid(png, writer->info, PNG_INFO_iCCP))
            job_warn(writer->picture->job, "PNG cannot hold this ICC profile; TIFF can");
    }

    double x = metadata->pixels_per_metre_x, y = metadata->pixels_per_metre_y;
    if (fits_phys(x) && fits_phys(y))
        png_set_pHYs(png, writer->info, (png_uint_32)lround(x), (png_uint_32)lround(y), PNG_RESOLUTION_METER);
    else if (x > 0)
        job_warn(writer->picture->job, "PNG cannot hold a resolution of %g by %g pixels per metre", x, y);

    if (metadata->xmp.data) {
        png_text text = {
            .compression = PNG_ITXT_COMPRESSION_NONE, .key = PNG_XMP_KEY, .text = (char *)metadata->xmp.data};
        png_set_text(png, writer->info, &text, 1);
    }
}

static bool write_header(const Writer *writer)
{
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                       PNG_COLOR_TYPE_RGB_ALPHA};
    const jet2k_shape *shape = &writer->picture->shape;
    png_structp png = writer->png;
    if (setjmp(png_jmpbuf(png))) return false;
    png_set_write_fn(png, writer->output, write_bytes, flush_nothing);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, writer->info, shape->width, shape->height, (int)writer->depth,
                 colour_types[shape->channel_count - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE,
                 PNG_FILTER_TYPE_BASE);
    set_significant_bits(writer);
    set_metadata(writer);
    png_write_info(png, writer->info);
    return true;
}

static bool write_chunk(const Writer *writer, const char *type, const uint8_t *data, size_t size)
{
    if (setjmp(png_jmpbuf(writer->png))) return false;
    png_write_chunk(writer->png, (png_const_bytep)type, data, size);
    return true;
}

static bool write_deflated(void *writer, const uint8_t *data, size_t size)
{
    return write_chunk(writer, "IDAT", data, size);
}

static bool write_rows(void *user, uint32_t plane, void *samples, uint32_t row_count)
{
    (void)plane;
    const Writer *writer = user;
    const jet2k_shape *shape = &writer->picture->shape;
    size_t size = jet2k_sample_size(shape->type);
    const uint8_t *above = writer->above;
    for (uint32_t y = 0; y < row_count; y++) {
        uint8_t *row = (uint8_t *)samples + y * bytes_per_row(shape);
        deepen_rows(writer->picture, row, 1, writer->depth);
        make_big_endian(row, samples_per_row(shape), size, size);
        if (writer->depth < 8) pack_samples(row, shape->width, writer->depth);
        subtract_paeth(writer->filtered + 1, row, above, writer->row_size, size * shape->channel_count);
        if (!deflater_write(writer->deflater, writer->filtered, 1 + writer->row_size)) return false;
        above = row;
    }
    memmove(writer->above, above, writer->row_size);
    return true;
}

static bool write_samples(Writer *writer)
{
    const Picture *picture = writer->picture;
    writer->row_size = (samples_per_row(&picture->shape) * writer->depth + 7) / 8;
    writer->above = calloc(2 * writer->row_size + 1, 1);
    if (!writer->above)
        return job_fail(picture->job, "out of memory for rows of %zu bytes", writer->row_size);
    writer->filtered = writer->above + writer->row_size;
    writer->filtered[0] = PNG_FILTER_VALUE_PAETH;
    writer->deflater = deflater_create(picture->job, write_deflated, writer);
    bool ok =
        writer->deflater && picture->stream(picture, write_rows, writer) && deflater_finish(writer->deflater);
    deflater_destroy(writer->deflater);
    free(writer->above);
    return ok;
}

/* PNG gives channels their meaning by their number. */
static void warn_of_new_meaning(const Picture *picture)
{
    static const char *const meanings[] = {"gray", "gray and alpha", "RGB", "RGB and alpha"};
    const jet2k_shape *shape = &picture->shape;
    if (extra_channel_count(shape))
        job_warn(picture->job, "PNG stores %u channels as %s, which the file does not say they are",
                 shape->channel_count, meanings[shape->channel_count - 1]);
}

bool write_png(const Picture *picture, Output *output)
{
    warn_of_new_meaning(picture);
    Writer writer = {picture, output, .depth = stored_depth(&picture->shape)};
    writer.png = allocated(png_create_write_struct_2(PNG_LIBPNG_VER_STRING, picture->job, on_error,
                                                     on_warning, picture->job, allocate_for_png, NULL));
    writer.info = allocated(png_create_info_struct(writer.png));
    bool ok = write_header(&writer) && write_samples(&writer) && write_chunk(&writer, "IEND", NULL, 0);
    png_destroy_write_struct(&writer.png, &writer.info);
    return ok;
}
