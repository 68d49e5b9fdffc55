/* Uncompressed strips of the stored values, written straight from the codec's rows. */
#include "picture/format.h"
#include "picture/tiff_file.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum { BYTES_PER_STRIP = 1 << 20 };

typedef struct Writer {
    TIFF *tiff;
    size_t bytes_per_row;
    uint32_t rows_per_strip, next_row;
} Writer;

static bool needs_big_tiff(const Picture *picture)
{
    enum { ROOM_FOR_TAGS = 1 << 20 };
    const Metadata *metadata = &picture->metadata;
    size_t tags = ROOM_FOR_TAGS + metadata->icc_profile_size + metadata->xmp.size + metadata->geotiff.size;
    return picture->shape.size + tags > UINT32_MAX;
}

static int photometric_of(const Picture *picture)
{
    switch (picture->shape.colour) {
    case JET2K_COLOUR_CMYK: return PHOTOMETRIC_SEPARATED;
    case JET2K_COLOUR_LAB: return picture->metadata.icc_profile ? PHOTOMETRIC_ICCLAB : PHOTOMETRIC_ITULAB;
    default: return colour_channel_count(&picture->shape) == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK;
    }
}

/* ITU Lab states the L*, a* and b* that the lowest and the highest sample stand for. */
static void set_lab_ranges(TIFF *tiff, const Picture *picture)
{
    double highest = ldexp(1, 8 * (int)jet2k_sample_size(picture->shape.type)) - 1;
    float ends[3][2];
    for (int i = 0; i < 3; i++) {
        double step = picture->metadata.lab_range[i] / (ldexp(1, picture->channels[i].bits) - 1);
        ends[i][0] = (float)(-step * picture->metadata.lab_offset[i]);
        ends[i][1] = (float)(step * (highest - picture->metadata.lab_offset[i]));
    }
    libtiff.SetField(tiff, TIFFTAG_DECODE, (int)(sizeof ends / sizeof(float)), ends);
}

static void set_extra_samples(TIFF *tiff, const jet2k_shape *shape)
{
    uint32_t count = shape->channel_count - colour_channel_count(shape);
    if (!count) return;
    uint16_t *kinds = allocated(calloc(count, sizeof *kinds)); /* EXTRASAMPLE_UNSPECIFIED */
    if (shape->has_alpha) kinds[0] = shape->premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
    libtiff.SetField(tiff, TIFFTAG_EXTRASAMPLES, count, kinds);
    free(kinds);
}

/* Few readers take packed depths, so a channel that does not fill its samples states its range instead. */
static void set_sample_ranges(TIFF *tiff, const Picture *picture)
{
    const jet2k_shape *shape = &picture->shape;
    if (all_channels_have(picture, 8 * (unsigned)jet2k_sample_size(shape->type))) return;
    if (!shape->is_signed && shape->bits <= 16)
        libtiff.SetField(tiff, TIFFTAG_MAXSAMPLEVALUE, (1 << shape->bits) - 1);
    double *lowest = allocated(calloc(shape->channel_count, 2 * sizeof *lowest));
    double *highest = lowest + shape->channel_count;
    for (uint32_t i = 0; i < shape->channel_count; i++) {
        const jet2k_channel *channel = &picture->channels[i];
        lowest[i] = channel->is_signed ? -ldexp(1, channel->bits - 1) : 0;
        highest[i] = lowest[i] + ldexp(1, channel->bits) - 1;
    }
    libtiff.SetField(tiff, TIFFTAG_PERSAMPLE, PERSAMPLE_MULTI);
    libtiff.SetField(tiff, TIFFTAG_SMINSAMPLEVALUE, lowest);
    libtiff.SetField(tiff, TIFFTAG_SMAXSAMPLEVALUE, highest);
    libtiff.SetField(tiff, TIFFTAG_PERSAMPLE, PERSAMPLE_MERGED);
    free(lowest);
}

static bool fits_rational(double value) { return value >= 1.0 / INT32_MAX && value <= INT32_MAX; }

static void set_metadata(TIFF *tiff, const Picture *picture)
{
    const Metadata *metadata = &picture->metadata;
    if (metadata->icc_profile)
        libtiff.SetField(tiff, TIFFTAG_ICCPROFILE, (uint32_t)metadata->icc_profile_size,
                         metadata->icc_profile);
    if (metadata->xmp.size)
        libtiff.SetField(tiff, TIFFTAG_XMLPACKET, (uint32_t)metadata->xmp.size, metadata->xmp.data);
    if (metadata->geotiff.data && !tiff_set_georeferencing(picture->job, tiff, metadata))
        job_warn(picture->job, "the GeoJP2 box has no georeferencing that can be read, and is left out");

    double x = metadata->pixels_per_metre_x * METRES_PER_INCH,
           y = metadata->pixels_per_metre_y * METRES_PER_INCH;
    if (fits_rational(x) && fits_rational(y)) {
        libtiff.SetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
        libtiff.SetField(tiff, TIFFTAG_XRESOLUTION, x);
        libtiff.SetField(tiff, TIFFTAG_YRESOLUTION, y);
    } else if (x > 0) {
        job_warn(picture->job, "TIFF cannot hold a resolution of %g by %g pixels per inch", x, y);
    }
}

static void set_tags(const Writer *writer, const Picture *picture)
{
    const jet2k_shape *shape = &picture->shape;
    TIFF *tiff = writer->tiff;
    libtiff.SetField(tiff, TIFFTAG_IMAGEWIDTH, shape->width);
    libtiff.SetField(tiff, TIFFTAG_IMAGELENGTH, shape->height);
    libtiff.SetField(tiff, TIFFTAG_SAMPLESPERPIXEL, shape->channel_count);
    libtiff.SetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * (int)jet2k_sample_size(shape->type));
    libtiff.SetField(tiff, TIFFTAG_SAMPLEFORMAT, shape->is_signed ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT);
    libtiff.SetField(tiff, TIFFTAG_PHOTOMETRIC, photometric_of(picture));
    libtiff.SetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    libtiff.SetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    libtiff.SetField(tiff, TIFFTAG_ROWSPERSTRIP, writer->rows_per_strip);
    if (photometric_of(picture) == PHOTOMETRIC_ITULAB) set_lab_ranges(tiff, picture);
    set_extra_samples(tiff, shape);
    set_sample_ranges(tiff, picture);
    set_metadata(tiff, picture);
}

/* TIFFWriteRawStrip appends when it is given the same strip again, so rows need not be gathered first. */
static bool write_rows(void *user, uint32_t plane, void *samples, uint32_t row_count)
{
    (void)plane;
    Writer *writer = user;
    for (uint8_t *bytes = samples; row_count;) {
        uint32_t room = writer->rows_per_strip - writer->next_row % writer->rows_per_strip;
        uint32_t rows = row_count < room ? row_count : room;
        tmsize_t size = (tmsize_t)(rows * writer->bytes_per_row);
        if (libtiff.WriteRawStrip(writer->tiff, writer->next_row / writer->rows_per_strip, bytes, size) !=
            size)
            return false;
        bytes += size;
        writer->next_row += rows;
        row_count -= rows;
    }
    return true;
}

bool write_tiff(const Picture *picture, Output *output)
{
    TiffFile file = {picture->job, output->file};
    Writer writer = {.bytes_per_row = bytes_per_row(&picture->shape)};
    writer.rows_per_strip = (uint32_t)((BYTES_PER_STRIP - 1) / writer.bytes_per_row + 1);
    writer.tiff = tiff_open(&file, needs_big_tiff(picture) ? "w8" : "w");
    bool ok = writer.tiff;
    if (ok) {
        set_tags(&writer, picture);
        ok = !*file.message && picture->stream(picture, write_rows, &writer) && libtiff.Flush(writer.tiff);
        libtiff.Close(writer.tiff);
    }
    errno = file.write_error;
    if (errno) return output_fail(output);
    return ok || job_fail(picture->job, "cannot write TIFF: %s", file.message);
}
