/* Rows come from a band of each plane: a strip, a row of tiles, or one row of a huge strip. */
#include "picture/read_tiff.h"
#include "picture/samples.h"

#include <string.h>

enum { MAX_STRIP_IN_MEMORY = 8 << 20 };

typedef struct Band {
    Bytes rows;
    uint32_t first_row, row_count;
} Band;

typedef struct Tiff Tiff;

struct Tiff {
    TiffFile file;
    TiffPage page;
    bool (*load)(Reader *reader, Tiff *file, uint16_t plane, Band *band);
    uint32_t band_height, band_count;
    size_t row_size; /* in a band */
    Band *bands;
    Bytes scratch; /* a tile, or a band as RGBA */
    Bytes indices; /* a row of them, for a palette */
    bool has_warned;
};

static void close_tiff(void *state)
{
    Tiff *file = state;
    if (file->page.tiff) libtiff.Close(file->page.tiff);
    for (uint32_t i = 0; i < file->band_count; i++) free(file->bands[i].rows.data);
    free(file->bands);
    free(file->scratch.data);
    free(file->indices.data);
}

static bool fail_in_libtiff(Job *job, const Tiff *file)
{
    return job_fail(job, "the TIFF file is damaged or cut short: %s",
                    *file->file.message ? file->file.message : file->file.warning);
}

static size_t stored_channels(const Reader *reader, const Tiff *file)
{
    return reader->layout == JET2K_PLANAR ? 1 : file->page.samples_per_pixel;
}

static bool load_row(Reader *reader, Tiff *file, uint16_t plane, Band *band)
{
    (void)reader;
    return libtiff.ReadScanline(file->page.tiff, band->rows.data, band->first_row, plane) > 0;
}

static bool load_strip(Reader *reader, Tiff *file, uint16_t plane, Band *band)
{
    (void)reader;
    TIFF *tiff = file->page.tiff;
    tmsize_t size = (tmsize_t)(band->row_count * file->row_size);
    return libtiff.ReadEncodedStrip(tiff, libtiff.ComputeStrip(tiff, band->first_row, plane), band->rows.data,
                                    size) == size;
}

static bool load_tiles(Reader *reader, Tiff *file, uint16_t plane, Band *band)
{
    TIFF *tiff = file->page.tiff;
    uint32_t width;
    libtiff.GetField(tiff, TIFFTAG_TILEWIDTH, &width);
    size_t pitch = (size_t)libtiff.TileRowSize(tiff);
    if (!pitch || !reserve(reader, &file->scratch, file->band_height, pitch)) return false;
    if ((uint64_t)width * file->page.bits * stored_channels(reader, file) % 8 && width < reader->shape.width)
        return job_fail(reader->job, "its tiles are %u pixels wide, which TIFF does not allow", width);
    for (size_t x = 0, offset = 0; x < reader->shape.width; x += width, offset += pitch) {
        if (libtiff.ReadTile(tiff, file->scratch.data, (uint32_t)x, band->first_row, 0, plane) < 0)
            return false;
        size_t size = file->row_size - offset < pitch ? file->row_size - offset : pitch;
        for (size_t y = 0; y < band->row_count; y++)
            memcpy(band->rows.data + y * file->row_size + offset, file->scratch.data + y * pitch, size);
    }
    return true;
}

/* libtiff knows the subsampling, the coefficients and the old kind of JPEG. */
static bool load_ycbcr(Reader *reader, Tiff *file, uint16_t plane, Band *band)
{
    (void)plane;
    TIFFRGBAImage image;
    char message[1024];
    size_t width = reader->shape.width;
    if (!reserve(reader, &file->scratch, band->row_count, width * sizeof(uint32_t))) return false;
    if (!libtiff.RGBAImageBegin(&image, file->page.tiff, true, message))
        return job_fail(reader->job, "libtiff cannot read its YCbCr: %s", message);
    image.req_orientation = image.orientation;
    image.row_offset = (int)band->first_row;
    bool ok =
        libtiff.RGBAImageGet(&image, (uint32_t *)file->scratch.data, reader->shape.width, band->row_count);
    libtiff.RGBAImageEnd(&image);
    for (size_t i = 0; ok && i < width * band->row_count; i++)
        memcpy(band->rows.data + 3 * i, file->scratch.data + 4 * i, 3);
    return ok;
}

/* libtiff only warns of damaged JPEG data, and makes up the samples. */
static bool has_lost_samples(const TiffFile *file)
{
    return *file->message || strstr(file->warning, "Improper JPEG strip") ||
           strstr(file->warning, "Corrupt JPEG") || strstr(file->warning, "Premature end");
}

/* NULL if the job has failed. */
static const uint8_t *stored_row(Reader *reader, Tiff *file, uint32_t plane, uint32_t y)
{
    Band *band = &file->bands[plane];
    if (y - band->first_row >= band->row_count) {
        band->first_row = y - y % file->band_height;
        uint32_t left = reader->shape.height - band->first_row;
        band->row_count = left < file->band_height ? left : file->band_height;
        *file->file.message = *file->file.warning = 0;
        if (!reserve(reader, &band->rows, band->row_count, file->row_size) ||
            !file->load(reader, file, (uint16_t)plane, band) || has_lost_samples(&file->file)) {
            fail_in_libtiff(reader->job, file);
            return NULL;
        }
        if (*file->file.warning && !file->has_warned) job_warn(reader->job, "TIFF: %s", file->file.warning);
        file->has_warned |= *file->file.warning != 0;
        if (file->page.bits == 24) /* libtiff makes these little-endian, unlike other packed depths */
            libtiff.SwabArrayOfTriples(band->rows.data, (tmsize_t)(band->row_count * file->row_size / 3));
    }
    return band->rows.data + (y - band->first_row) * file->row_size;
}

static void unpack_row(const TiffPage *page, const uint8_t *stored, void *row, size_t count, size_t size,
                       bool is_signed)
{
    if (page->bits == 8 * size)
        memcpy(row, stored, count * size);
    else
        unpack_samples(row, count, size, stored, page->bits, is_signed);
}

static void look_up_row(const Reader *reader, const Tiff *file, const uint8_t *stored, void *row)
{
    const TiffPage *page = &file->page;
    uint16_t *indices = (uint16_t *)file->indices.data;
    size_t width = reader->shape.width, size = jet2k_sample_size(reader->shape.type);
    unpack_row(page, stored, indices, width, sizeof *indices, false);
    for (size_t c = 0, shift = page->palette_shift; c < 3; c++) {
        const uint16_t *entries = page->palette[c];
        for (size_t x = 0; x < width; x++) store_sample(row, 3 * x + c, size, entries[indices[x]] >> shift);
    }
}

/* The bits to flip so that 0 is black, and a* and b* are unsigned. */
static uint32_t flipped_bits(const Reader *reader, const TiffPage *page, uint32_t channel)
{
    if (page->photometric == PHOTOMETRIC_MINISWHITE && channel == 0)
        return reader->shape.is_signed ? UINT32_MAX : UINT32_MAX >> (32 - page->bits);
    bool is_chroma = reader->shape.colour == JET2K_COLOUR_LAB && (channel == 1 || channel == 2);
    return page->photometric == PHOTOMETRIC_CIELAB && is_chroma ? 1U << (page->bits - 1) : 0;
}

static bool read_rows(Reader *reader, uint32_t plane, uint32_t first_row, uint32_t row_count, void *samples)
{
    Tiff *file = reader->state;
    size_t row_size = reader_row_size(reader, plane), size = jet2k_sample_size(reader->shape.type);
    for (uint32_t y = 0; y < row_count; y++) {
        const uint8_t *stored = stored_row(reader, file, plane, first_row + y);
        uint8_t *row = (uint8_t *)samples + y * row_size;
        if (!stored) return false;
        if (file->page.photometric == PHOTOMETRIC_PALETTE)
            look_up_row(reader, file, stored, row);
        else
            unpack_row(&file->page, stored, row, row_size / size, size, reader->shape.is_signed);
    }
    for (uint32_t i = 0, stride = reader_channels_per_plane(reader); i < stride; i++) {
        uint32_t mask = flipped_bits(reader, &file->page, plane + i);
        if (mask)
            flip_bits((uint8_t *)samples + i * size, (size_t)reader->shape.width * row_count, stride, size,
                      mask);
    }
    return true;
}

static void choose_bands(const Reader *reader, Tiff *file)
{
    TIFF *tiff = file->page.tiff;
    file->row_size = (reader->shape.width * stored_channels(reader, file) * file->page.bits + 7) / 8;
    libtiff.GetFieldDefaulted(tiff, libtiff.IsTiled(tiff) ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
                              &file->band_height);
    file->load = file->page.photometric == PHOTOMETRIC_YCBCR ? load_ycbcr
                 : libtiff.IsTiled(tiff)                     ? load_tiles
                                                             : load_strip;
    /* A decompressor cannot leave one plane's strip for another's and come back. */
    if (file->load == load_strip && reader->layout == JET2K_INTERLEAVED &&
        libtiff.StripSize(tiff) > MAX_STRIP_IN_MEMORY) {
        file->load = load_row;
        file->band_height = 1;
    }
    file->band_count = reader_plane_count(reader);
    file->bands = allocated(calloc(file->band_count, sizeof *file->bands));
}

bool open_tiff(Reader *reader)
{
    Tiff *file = reader->state = allocated(calloc(1, sizeof *file));
    reader->close = close_tiff;
    reader->read = read_rows;
    file->file = (TiffFile){reader->job, reader->stream};
    file->page.tiff = tiff_open(&file->file, "r");
    if (!file->page.tiff) return fail_in_libtiff(reader->job, file);
    if (!describe_tiff(reader, &file->page)) return false;
    choose_bands(reader, file);
    return file->page.photometric != PHOTOMETRIC_PALETTE ||
           reserve(reader, &file->indices, 1, reader->shape.width * sizeof(uint16_t));
}
