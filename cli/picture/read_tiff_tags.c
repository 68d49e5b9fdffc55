#include "picture/read_tiff.h"

#include <math.h>

static uint16_t get_short(TIFF *tiff, uint32_t tag)
{
    uint16_t value = 0;
    libtiff.GetFieldDefaulted(tiff, tag, &value);
    return value;
}

/* Overviews can be made again; any other picture that is passed over would be lost. */
static bool choose_page(Job *job, TIFF *tiff)
{
    uint32_t count = 1, pictures = 1;
    for (; !libtiff.LastDirectory(tiff) && libtiff.ReadDirectory(tiff); count++) {
        uint32_t kind = 0;
        libtiff.GetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
        pictures += !(kind & FILETYPE_REDUCEDIMAGE);
    }
    if (!libtiff.LastDirectory(tiff)) job_warn(job, "the TIFF file is damaged after page %u", count - 1);
    if (pictures > 1 && !GIVEN(job->options, PAGE))
        return job_fail(job, "it has %u pages, and the output holds one: choose with --page", count);
    if (job->options->page >= count)
        return job_fail(job, "there is no page %u: the last is %u", job->options->page, count - 1);
    return libtiff.SetDirectory(tiff, (tdir_t)job->options->page) ||
           job_fail(job, "page %u is damaged", job->options->page);
}

/* Most palettes hold 8-bit colours, scaled in one of three ways. */
static bool describe_palette(Job *job, TiffPage *page, jet2k_shape *shape)
{
    if (page->samples_per_pixel != 1 || page->bits > 16 || shape->is_signed ||
        !libtiff.GetField(page->tiff, TIFFTAG_COLORMAP, &page->palette[0], &page->palette[1],
                          &page->palette[2]))
        return job_fail(job, "a TIFF palette needs one unsigned channel of up to 16 bits, and a colour map");
    bool unscaled = true, shifted = true, repeated = true;
    for (int c = 0; c < 3; c++)
        for (uint32_t i = 0; i < 1U << page->bits; i++) {
            unsigned high = page->palette[c][i] >> 8, low = page->palette[c][i] & UINT8_MAX;
            unscaled &= !high, shifted &= !low, repeated &= high == low;
        }
    page->palette_shift = shifted || repeated ? 8 : 0;
    shape->bits = unscaled || page->palette_shift ? 8 : 16;
    shape->channel_count = 3;
    return true;
}

static jet2k_colour colour_of(const TiffPage *page)
{
    switch (page->photometric) {
    case PHOTOMETRIC_MASK:
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK: return JET2K_COLOUR_GRAY;
    case PHOTOMETRIC_PALETTE:
    case PHOTOMETRIC_YCBCR:
    case PHOTOMETRIC_RGB: return JET2K_COLOUR_RGB;
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
    case PHOTOMETRIC_ITULAB: return page->samples_per_pixel < 3 ? JET2K_COLOUR_GRAY : JET2K_COLOUR_LAB;
    case PHOTOMETRIC_SEPARATED:
        return get_short(page->tiff, TIFFTAG_INKSET) == INKSET_CMYK ? JET2K_COLOUR_CMYK
                                                                    : JET2K_COLOUR_UNKNOWN;
    default: return JET2K_COLOUR_UNKNOWN;
    }
}

static void describe_alpha(const Job *job, TIFF *tiff, jet2k_shape *shape)
{
    uint16_t count = 0, *kinds = NULL;
    libtiff.GetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    for (uint32_t i = 0; i < count; i++) {
        if (kinds[i] == EXTRASAMPLE_UNSPECIFIED) continue;
        uint32_t channel = shape->channel_count - count + i;
        if (channel == colour_channel_count(shape)) {
            shape->has_alpha = true;
            shape->premultiplied = kinds[i] == EXTRASAMPLE_ASSOCALPHA;
        } else {
            job_warn(job, "channel %u is kept but not marked as alpha, since it does not follow the colours",
                     channel);
        }
    }
}

/* The depth whose whole range this is, or 0. */
static uint8_t depth_of_range(double lowest, double highest)
{
    int exponent;
    bool is_whole = frexp(highest - lowest + 1, &exponent) == 0.5 && (lowest == 0 || lowest == -highest - 1);
    return is_whole && exponent > 1 && exponent <= 32 ? (uint8_t)(exponent - 1) : 0;
}

/* Others put the extremes of the data in these tags, so they count only as write_tiff sets them. */
static void get_stated_depth(Reader *reader, TIFF *tiff)
{
    const jet2k_shape *shape = &reader->shape;
    double *lowest, *highest;
    uint16_t maximum;
    if (!shape->is_signed && shape->bits <= 16 && !libtiff.GetField(tiff, TIFFTAG_MAXSAMPLEVALUE, &maximum))
        return;
    libtiff.SetField(tiff, TIFFTAG_PERSAMPLE, PERSAMPLE_MULTI);
    bool stated = libtiff.GetField(tiff, TIFFTAG_SMINSAMPLEVALUE, &lowest) &&
                  libtiff.GetField(tiff, TIFFTAG_SMAXSAMPLEVALUE, &highest);
    for (uint32_t i = 0; i < shape->channel_count && stated; i++) {
        unsigned bits = depth_of_range(lowest[i], highest[i]);
        bool needs_sign_bit = shape->is_signed && lowest[i] == 0 && shape->type != JET2K_SAMPLE_I32;
        stated = bits && bits + needs_sign_bit <= shape->bits && (shape->is_signed || lowest[i] == 0);
    }
    for (uint32_t i = 0; i < shape->channel_count && stated; i++) {
        reader->channels[i].bits = depth_of_range(lowest[i], highest[i]);
        reader->channels[i].is_signed = lowest[i] < 0;
    }
    reader->depth_is_stated = stated;
}

static void get_lab_scales(Reader *reader, const TiffPage *page)
{
    double levels = ldexp(1, page->bits);
    uint16_t count;
    float *ends;
    if (page->photometric != PHOTOMETRIC_ITULAB) {
        reader->lab[0] = (LabScale){0, 100 / (levels - 1)};
        reader->lab[1] = reader->lab[2] = (LabScale){levels / 2, 256 / levels};
    } else if (libtiff.GetField(page->tiff, TIFFTAG_DECODE, &count, &ends) && count >= 6) {
        for (int i = 0; i < 3; i++, ends += 2) {
            double step = ((double)ends[1] - ends[0]) / (levels - 1);
            if (step > 0) reader->lab[i] = (LabScale){-ends[0] / step, step};
        }
    }
}

static void get_metadata(Reader *reader, TIFF *tiff)
{
    static const struct {
        uint32_t tag;
        const char *description;
    } left_out[] = {{42113, "GDAL's no-data value"}, {50844, "the RPC camera model"}};
    Metadata *metadata = &reader->metadata;
    uint32_t size;
    void *data;
    if (libtiff.GetField(tiff, TIFFTAG_ICCPROFILE, &size, &data) && size)
        reader_set_icc_profile(reader, allocated(data), size);
    if (libtiff.GetField(tiff, TIFFTAG_XMLPACKET, &size, &data) && size)
        reader_set_xmp(reader, allocated(data), size);
    metadata->geotiff = tiff_get_georeferencing(reader->job, tiff);

    float x, y;
    uint16_t unit = get_short(tiff, TIFFTAG_RESOLUTIONUNIT);
    if (unit != RESUNIT_NONE && libtiff.GetField(tiff, TIFFTAG_XRESOLUTION, &x) &&
        libtiff.GetField(tiff, TIFFTAG_YRESOLUTION, &y) && x > 0 && y > 0) {
        double metres = unit == RESUNIT_CENTIMETER ? 0.01 : METRES_PER_INCH;
        metadata->pixels_per_metre_x = x / metres;
        metadata->pixels_per_metre_y = y / metres;
    }
    if (get_short(tiff, TIFFTAG_ORIENTATION) != ORIENTATION_TOPLEFT)
        job_warn(reader->job, "its orientation tag is left out: the rows are encoded as they are stored");
    for (int i = 0; i < libtiff.GetTagListCount(tiff); i++)
        for (size_t k = 0; k < COUNT_OF(left_out); k++)
            if (libtiff.GetTagListEntry(tiff, i) == left_out[k].tag)
                job_warn(reader->job, "JPEG 2000 has no place for %s", left_out[k].description);
}

static bool check_samples(Job *job, const TiffPage *page)
{
    uint16_t format = get_short(page->tiff, TIFFTAG_SAMPLEFORMAT),
             compression = get_short(page->tiff, TIFFTAG_COMPRESSION);
    if (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_INT && format != SAMPLEFORMAT_VOID)
        return job_fail(job, "its samples are floating-point or complex, and JPEG 2000 holds integers");
    if (page->bits < 1 || page->bits > 32)
        return job_fail(job, "its samples have %u bits, and at most 32 can be read", page->bits);
    uint32_t slices = 1;
    if (libtiff.GetField(page->tiff, TIFFTAG_IMAGEDEPTH, &slices) && slices > 1)
        return job_fail(job, "it is a volume of %u slices, and the output holds one picture", slices);
    return libtiff.IsCODECConfigured(compression) ||
           job_fail(job, "libtiff cannot read its compression, number %u", compression);
}

/* Whether the samples are what JP2 calls sYCC, one of each for every pixel. */
static bool is_plain_sycc(TIFF *tiff)
{
    static const float full_range[] = {0, 255, 128, 255, 128, 255}, bt601[] = {0.299F, 0.587F, 0.114F};
    uint16_t step_x, step_y;
    uint32_t size;
    float *range, *weights;
    bool plain = libtiff.GetFieldDefaulted(tiff, TIFFTAG_YCBCRSUBSAMPLING, &step_x, &step_y) &&
                 step_x * step_y == 1 &&
                 libtiff.GetFieldDefaulted(tiff, TIFFTAG_REFERENCEBLACKWHITE, &range) &&
                 libtiff.GetFieldDefaulted(tiff, TIFFTAG_YCBCRCOEFFICIENTS, &weights) &&
                 !libtiff.GetField(tiff, TIFFTAG_ICCPROFILE, &size, &(void *){NULL});
    for (size_t i = 0; i < COUNT_OF(full_range) && plain; i++)
        plain = range[i] == full_range[i] && fabsf(weights[i / 2] - bt601[i / 2]) < 1e-3F;
    return plain;
}

/* Leaves the page marked as YCbCr only if it needs libtiff's general conversion to RGB. */
static bool settle_ycbcr(Job *job, TiffPage *page, bool is_planar, jet2k_colour *colour)
{
    uint16_t compression = get_short(page->tiff, TIFFTAG_COMPRESSION);
    if (page->samples_per_pixel == 1) {
        *colour = JET2K_COLOUR_GRAY;
    } else if (compression == COMPRESSION_JPEG && !is_planar) {
        libtiff.SetField(page->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    } else if (page->bits != 8 || page->samples_per_pixel != 3) {
        return job_fail(job, "libtiff reads YCbCr only as three channels of 8 bits");
    } else if (compression == COMPRESSION_OJPEG) {
        return true;
    } else if (is_plain_sycc(page->tiff)) {
        *colour = JET2K_COLOUR_YCBCR;
    } else {
        job_warn(job, "its kind of YCbCr is converted to RGB, which rounds the samples");
        return true;
    }
    page->photometric = PHOTOMETRIC_RGB; /* rows need no more work than those */
    return true;
}

bool describe_tiff(Reader *reader, TiffPage *page)
{
    Job *job = reader->job;
    TIFF *tiff = page->tiff;
    if (!choose_page(job, tiff)) return false;
    page->bits = get_short(tiff, TIFFTAG_BITSPERSAMPLE);
    page->samples_per_pixel = get_short(tiff, TIFFTAG_SAMPLESPERPIXEL);
    if (!libtiff.GetField(tiff, TIFFTAG_PHOTOMETRIC, &page->photometric))
        page->photometric = page->samples_per_pixel < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB;
    if (!check_samples(job, page)) return false;

    bool is_planar =
        page->samples_per_pixel > 1 && get_short(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    jet2k_colour colour = colour_of(page);
    if (page->photometric == PHOTOMETRIC_YCBCR && !settle_ycbcr(job, page, is_planar, &colour)) return false;
    if (is_planar && page->photometric != PHOTOMETRIC_YCBCR) reader->layout = JET2K_PLANAR;

    jet2k_shape shape = {.channel_count = page->samples_per_pixel,
                         .bits = page->bits,
                         .colour = colour,
                         .is_signed = get_short(tiff, TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_INT};
    libtiff.GetField(tiff, TIFFTAG_IMAGEWIDTH, &shape.width);
    libtiff.GetField(tiff, TIFFTAG_IMAGELENGTH, &shape.height);
    if (page->photometric == PHOTOMETRIC_PALETTE && !describe_palette(job, page, &shape)) return false;
    if (page->photometric == PHOTOMETRIC_CIELAB) shape.is_signed = false; /* a* and b* get an offset */
    if (shape.colour == JET2K_COLOUR_UNKNOWN || colour_channel_count(&shape) > shape.channel_count) {
        job_warn(job, "JPEG 2000 has no name for its colours (photometric %u), so they are marked as gray",
                 page->photometric);
        shape.colour = JET2K_COLOUR_GRAY;
    }
    describe_alpha(job, tiff, &shape);
    if (!reader_set_shape(reader, shape)) return false;

    bool keeps_values = page->photometric != PHOTOMETRIC_MINISWHITE &&
                        page->photometric != PHOTOMETRIC_PALETTE && page->photometric != PHOTOMETRIC_CIELAB &&
                        page->photometric != PHOTOMETRIC_YCBCR;
    if (keeps_values) get_stated_depth(reader, tiff);
    if (shape.colour == JET2K_COLOUR_LAB) get_lab_scales(reader, page);
    get_metadata(reader, tiff);
    return true;
}
