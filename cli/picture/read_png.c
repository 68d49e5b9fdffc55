#include "picture/png_memory.h"
#include "picture/reader.h"
#include "picture/samples.h"

#include <math.h>
#include <png.h>
#include <string.h>

enum { MAX_CHUNK_SIZE = 64 << 20 };

typedef struct Png {
    png_structp png;
    png_infop info;
    bool has_begun, is_reread;
    int passes;
    uint8_t stated_bits[4];
    Bytes whole; /* an interlaced picture, which has no finished row before its last pass */
} Png;

/* libpng leaves by longjmp, to open_png or read_stored_rows. */
static void on_error(png_structp png, const char *message)
{
    const Reader *reader = png_get_error_ptr(png);
    job_fail(reader->job, "the PNG file is %s%s",
             feof(reader->stream) ? "cut short" : "damaged: ", feof(reader->stream) ? "" : message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message)
{
    const Reader *reader = png_get_error_ptr(png);
    if (!((const Png *)reader->state)->is_reread) job_warn(reader->job, "PNG: %s", message);
}

static int on_unknown_chunk(png_structp png, png_unknown_chunkp chunk)
{
    if (memcmp(chunk->name, "acTL", 4) == 0)
        png_warning(png, "it is an animation, of which only the still picture is encoded");
    return chunk->name[0] >= 'a'; /* it may be ignored */
}

static void close_png(void *state)
{
    Png *file = state;
    png_destroy_read_struct(&file->png, &file->info, NULL);
    free(file->whole.data);
}

static void create_decoder(Reader *reader, Png *file)
{
    png_destroy_read_struct(&file->png, &file->info, NULL);
    file->png = allocated(png_create_read_struct_2(PNG_LIBPNG_VER_STRING, reader, on_error, on_warning,
                                                   reader->job, allocate_for_png, NULL));
    file->info = allocated(png_create_info_struct(file->png));
    rewind(reader->stream);
}

static bool must_expand(const Png *file)
{
    return png_get_color_type(file->png, file->info) == PNG_COLOR_TYPE_PALETTE ||
           png_get_valid(file->png, file->info, PNG_INFO_tRNS);
}

/* libpng clears rows of the declared size before it reads any. */
static void check_proportion(const Reader *reader, const Png *file)
{
    enum { BEST_DEFLATE_RATIO = 1032 };
    uint64_t most_rows =
        reader->input.source.size * BEST_DEFLATE_RATIO / png_get_rowbytes(file->png, file->info);
    if (png_get_image_height(file->png, file->info) > most_rows)
        png_error(file->png, "it is far too short for its size");
}

/* Returns the depth of the samples that rows will have. sBIT does not describe them if they are expanded. */
static unsigned read_header(Reader *reader, Png *file, bool *is_expanded)
{
    png_structp png = file->png;
    png_init_io(png, reader->stream);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_malloc_max(png, MAX_CHUNK_SIZE);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    png_set_read_user_chunk_fn(png, NULL, on_unknown_chunk);
    png_read_info(png, file->info);
    check_proportion(reader, file);

    unsigned depth = png_get_bit_depth(png, file->info);
    *is_expanded = must_expand(file);
    if (*is_expanded) png_set_expand(png);
    png_set_packing(png);
    file->passes = png_set_interlace_handling(png);
    png_read_update_info(png, file->info);
    return *is_expanded && depth < 8 ? 8 : depth;
}

/* Returns whether there is any that was not known. */
static bool get_xmp(Reader *reader, const Png *file)
{
    png_textp texts;
    int count = png_get_text(file->png, file->info, &texts, NULL);
    for (int i = 0; i < count && !reader->metadata.xmp.data; i++) {
        if (strcmp(texts[i].key, PNG_XMP_KEY) != 0 || !*texts[i].text) continue;
        reader_set_xmp(reader, texts[i].text, strlen(texts[i].text));
        return true;
    }
    return false;
}

static void get_metadata(Reader *reader, const Png *file)
{
    png_structp png = file->png;
    png_charp name;
    png_bytep profile;
    png_uint_32 size, x, y;
    int method, unit;
    double gamma;
    if (png_get_iCCP(png, file->info, &name, &method, &profile, &size))
        reader_set_icc_profile(reader, profile, size);
    else if (png_get_gAMA(png, file->info, &gamma) && fabs(gamma * 2.2 - 1) > 0.05)
        job_warn(reader->job, "its gamma of %.2f is left out, so viewers will take the samples for sRGB",
                 1 / gamma);
    if (png_get_pHYs(png, file->info, &x, &y, &unit) && unit == PNG_RESOLUTION_METER && x && y) {
        reader->metadata.pixels_per_metre_x = x;
        reader->metadata.pixels_per_metre_y = y;
    }
    get_xmp(reader, file);
}

static void get_stated_depth(Reader *reader, Png *file)
{
    png_color_8p bits;
    if (!png_get_sBIT(file->png, file->info, &bits)) return;
    bool is_gray = reader->shape.colour == JET2K_COLOUR_GRAY;
    const uint8_t gray[4] = {bits->gray, bits->alpha},
                  rgb[4] = {bits->red, bits->green, bits->blue, bits->alpha};
    memcpy(file->stated_bits, is_gray ? gray : rgb, sizeof file->stated_bits);
    for (uint32_t i = 0; i < reader->shape.channel_count; i++) {
        reader->channels[i].bits = file->stated_bits[i];
        reader->depth_is_stated |= file->stated_bits[i] != reader->shape.bits;
    }
}

static void decode_rows(Reader *reader, const Png *file, uint32_t first_row, uint32_t row_count,
                        uint8_t *rows)
{
    for (int pass = 0; pass < file->passes; pass++)
        for (uint32_t y = 0; y < row_count; y++)
            png_read_row(file->png, rows + y * bytes_per_row(&reader->shape), NULL);
    if (first_row + row_count < reader->shape.height) return;
    png_read_end(file->png, file->info);
    reader->revised |= get_xmp(reader, file); /* text may follow the samples */
}

static bool read_header_again(Reader *reader, Png *file)
{
    read_header(reader, file, &(bool){false});
    bool fits = file->passes == 1 && png_get_rowbytes(file->png, file->info) == bytes_per_row(&reader->shape);
    return fits || job_fail(reader->job, "it has changed since it was opened");
}

static bool read_stored_rows(Reader *reader, uint32_t first_row, uint32_t row_count, void *samples)
{
    Png *file = reader->state;
    size_t row_size = bytes_per_row(&reader->shape);
    if (!first_row && file->has_begun && file->passes == 1) {
        create_decoder(reader, file);
        file->is_reread = true;
    }
    if (setjmp(png_jmpbuf(file->png))) return false;
    if (!first_row && file->is_reread && !read_header_again(reader, file)) return false;
    file->has_begun = true;
    if (file->passes == 1) {
        decode_rows(reader, file, first_row, row_count, samples);
        return true;
    }
    if (!file->whole.data) {
        if (!reserve(reader, &file->whole, reader->shape.height, row_size)) return false;
        decode_rows(reader, file, 0, reader->shape.height, file->whole.data);
    }
    memcpy(samples, file->whole.data + first_row * row_size, row_count * row_size);
    return true;
}

static bool read_rows(Reader *reader, uint32_t plane, uint32_t first_row, uint32_t row_count, void *samples)
{
    (void)plane;
    const Png *file = reader->state;
    const jet2k_shape *shape = &reader->shape;
    size_t size = jet2k_sample_size(shape->type), pixels = (size_t)shape->width * row_count;
    if (!read_stored_rows(reader, first_row, row_count, samples)) return false;
    make_big_endian(samples, pixels * shape->channel_count, size, size);
    for (uint32_t i = 0; i < shape->channel_count && reader->depth_is_stated; i++)
        if (!undo_deepening((uint8_t *)samples + i * size, pixels, shape->channel_count, file->stated_bits[i],
                            shape->bits))
            reader_drop_stated_depth(reader);
    return !reader->revised;
}

static bool describe(Reader *reader, Png *file)
{
    bool is_expanded;
    unsigned bits = read_header(reader, file, &is_expanded);
    uint32_t count = png_get_channels(file->png, file->info);
    jet2k_shape shape = {.width = png_get_image_width(file->png, file->info),
                         .height = png_get_image_height(file->png, file->info),
                         .channel_count = count,
                         .bits = bits,
                         .has_alpha = count % 2 == 0,
                         .colour = count < 3 ? JET2K_COLOUR_GRAY : JET2K_COLOUR_RGB};
    if (!reader_set_shape(reader, shape)) return false;
    if (!is_expanded) get_stated_depth(reader, file);
    get_metadata(reader, file);
    return true;
}

bool open_png(Reader *reader)
{
    Png *file = reader->state = allocated(calloc(1, sizeof *file));
    reader->close = close_png;
    reader->read = read_rows;
    create_decoder(reader, file);
    if (setjmp(png_jmpbuf(file->png))) return false;
    return describe(reader, file);
}
