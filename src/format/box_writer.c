#include "format/box_writer.h"

#include "format/boxes.h"

typedef struct Description {
    const Codestream *codestream;
    const jet2k_picture *picture;
    Brand brand;
    bool guessed_colour;
} Description;

typedef void Contents(const Description *d, Writer *writer);

void jk_write_box_header(Writer *writer, const char *type, uint64_t contents_size)
{
    bool is_long = contents_size + 8 > UINT32_MAX;
    put(writer, 4, is_long ? 1 : contents_size + 8);
    jk_put_bytes(writer, type, 4);
    if (is_long) put(writer, 8, contents_size + 16);
}

/* A box with no contents is left out. */
static void write_box(const Description *d, const char *type, Contents *contents, Writer *writer)
{
    Writer counter = {0};
    contents(d, &counter);
    if (!counter.size) return;
    jk_write_box_header(writer, type, counter.size);
    contents(d, writer);
}

bool jk_is_restricted_profile(const uint8_t *profile, size_t size)
{
    enum { TAG_SIZE = 12 };
    if (size < ICC_HEADER_SIZE + 4) return false;
    jet2k_colour colour = jk_profile_colour(profile);
    bool device = !memcmp(profile + 12, "scnr", 4) || !memcmp(profile + 12, "mntr", 4);
    if ((colour != JET2K_COLOUR_GRAY && colour != JET2K_COLOUR_RGB) || !device ||
        memcmp(profile + 20, "XYZ ", 4) != 0)
        return false;
    const uint8_t *tag = profile + ICC_HEADER_SIZE + 4;
    for (uint32_t left = load_be32(tag - 4); left && (size_t)(tag - profile) + TAG_SIZE <= size;
         left--, tag += TAG_SIZE)
        if (!memcmp(tag, "A2B", 3)) return false;
    return true;
}

static void file_type(const Description *d, Writer *writer)
{
    const char *brand = d->brand == BRAND_JPH ? "jph " : d->brand == BRAND_JP2 ? "jp2 " : "jpx ";
    jk_put_bytes(writer, brand, 4), put(writer, 4, 0), jk_put_bytes(writer, brand, 4);
    if (d->brand == BRAND_JPX_AND_JP2) jk_put_bytes(writer, "jp2 ", 4);
}

/* One requirement, for understanding and for display alike: a Part 1 codestream. */
static void reader_requirements(const Description *d, Writer *writer)
{
    enum { MASK = 0x80 };
    if (d->brand < BRAND_JPX) return;
    put(writer, 1, 1), put(writer, 1, MASK), put(writer, 1, MASK);
    put(writer, 2, 1), put(writer, 2, PART_1_CODESTREAM), put(writer, 1, MASK), put(writer, 2, 0);
}

void jk_write_opening(Brand brand, Writer *writer)
{
    Description d = {.brand = brand};
    jk_put_bytes(writer, JP2_SIGNATURE, sizeof JP2_SIGNATURE - 1);
    write_box(&d, "ftyp", file_type, writer);
    write_box(&d, "rreq", reader_requirements, writer);
}

static bool depths_differ(const Codestream *codestream)
{
    for (uint32_t c = 1; c < codestream->parameters.component_count; c++)
        if (depth_byte(&codestream->components[c]) != depth_byte(codestream->components)) return true;
    return false;
}

static void image_header(const Description *d, Writer *writer)
{
    enum { JPEG_2000 = 7, VARIOUS_DEPTHS = 255 };
    put(writer, 4, d->picture->height), put(writer, 4, d->picture->width),
        put(writer, 2, d->picture->channel_count);
    put(writer, 1, depths_differ(d->codestream) ? VARIOUS_DEPTHS : depth_byte(d->codestream->components));
    put(writer, 1, JPEG_2000), put(writer, 1, d->guessed_colour), put(writer, 1, 0);
}

static void depths(const Description *d, Writer *writer)
{
    if (!depths_differ(d->codestream)) return;
    for (uint32_t c = 0; c < d->picture->channel_count; c++)
        put(writer, 1, depth_byte(&d->codestream->components[c]));
}

static bool jp2_allows_colour(const jet2k_picture *picture)
{
    if (picture->plain_jp2) return true;
    if (picture->icc_profile)
        return jk_is_restricted_profile(picture->icc_profile, picture->icc_profile_size);
    return picture->colour != JET2K_COLOUR_CMYK && picture->colour != JET2K_COLOUR_LAB;
}

/* No profile describes such channels, only what they are converted to. Their colour space is named first,
 * where every reader takes it, and the profile follows for those that can use both. */
static bool precedes_profile(const jet2k_picture *picture)
{
    return picture->inverted_ycck || (picture->colour == JET2K_COLOUR_YCBCR &&
                                      jk_profile_colour(picture->icc_profile) == JET2K_COLOUR_RGB);
}

/* Only JPX has a precedence and an accuracy. */
static void put_method(const Description *d, uint32_t method, bool preferred, Writer *writer)
{
    bool is_jpx = d->brand >= BRAND_JPX;
    put(writer, 1, method), put(writer, 1, is_jpx && preferred), put(writer, 1, is_jpx ? ACCURATE_COLOUR : 0);
}

static void profile(const Description *d, Writer *writer)
{
    if (!d->picture->icc_profile) return;
    put_method(d, jp2_allows_colour(d->picture) ? RESTRICTED_ICC : ANY_ICC, false, writer);
    jk_put_bytes(writer, d->picture->icc_profile, d->picture->icc_profile_size);
}

static void named_colour(const Description *d, Writer *writer)
{
    enum { D50 = 0x00443530 };
    static const uint8_t codes[] = {[JET2K_COLOUR_GRAY] = 17,
                                    [JET2K_COLOUR_RGB] = 16,
                                    [JET2K_COLOUR_YCBCR] = 18,
                                    [JET2K_COLOUR_CMYK] = 12,
                                    [JET2K_COLOUR_LAB] = 14};
    const jet2k_picture *picture = d->picture;
    if (picture->icc_profile && !precedes_profile(picture)) return;
    put_method(d, ENUMERATED, picture->icc_profile, writer);
    put(writer, 4, picture->inverted_ycck ? ENUMERATED_YCCK : codes[picture->colour]);
    if (picture->colour != JET2K_COLOUR_LAB || !picture->lab_range[0]) return;
    for (int c = 0; c < 3; c++) put(writer, 4, picture->lab_range[c]), put(writer, 4, picture->lab_offset[c]);
    put(writer, 4, D50);
}

void jk_write_colour_box(const jet2k_picture *picture, Brand brand, Writer *writer)
{
    const Description d = {.picture = picture, .brand = brand};
    write_box(&d, "colr", named_colour, writer);
    write_box(&d, "colr", profile, writer);
}

/* Adobe's YCCK is the negative of JPX's. Chroma turns about 128, so its 0 would need a ninth bit: negating
 * the samples would lose that level, and a palette leaves them as they are. */
static void negating_palette(const Description *d, Writer *writer)
{
    enum { LEVELS = 256, COLUMNS = 4 };
    if (!d->picture->inverted_ycck) return;
    put(writer, 2, LEVELS), put(writer, 1, COLUMNS);
    for (int c = 0; c < COLUMNS; c++) put(writer, 1, depth_byte(d->codestream->components));
    for (uint32_t level = 0; level < LEVELS; level++) {
        uint32_t negative = LEVELS - 1 - level, chroma = MIN(negative + 1, LEVELS - 1);
        put(writer, 1, negative), put(writer, 1, chroma), put(writer, 1, chroma), put(writer, 1, negative);
    }
}

static void palette_mapping(const Description *d, Writer *writer)
{
    enum { BY_PALETTE = 1 };
    for (uint32_t c = 0; d->picture->inverted_ycck && c < d->picture->channel_count; c++)
        put(writer, 2, c), put(writer, 1, BY_PALETTE), put(writer, 1, c);
}

/* Without this box, readers guess that an extra channel is alpha. */
static void channel_meanings(const Description *d, Writer *writer)
{
    enum { WHOLE_PICTURE = 0 };
    const jet2k_picture *picture = d->picture;
    uint32_t colours = colour_channel_count(picture->colour);
    if (picture->channel_count == colours || (picture->plain_jp2 && !picture->has_alpha)) return;
    put(writer, 2, picture->channel_count);
    for (uint32_t c = 0; c < picture->channel_count; c++) {
        bool is_alpha = c == colours && picture->has_alpha;
        uint32_t opacity = picture->premultiplied ? CHANNEL_PREMULTIPLIED_OPACITY : CHANNEL_OPACITY;
        put(writer, 2, c);
        put(writer, 2, c < colours ? CHANNEL_COLOUR : is_alpha ? opacity : CHANNEL_UNSPECIFIED);
        put(writer, 2, c < colours ? c + 1 : is_alpha ? WHOLE_PICTURE : CHANNEL_UNSPECIFIED);
    }
}

typedef struct Fraction {
    uint32_t numerator, denominator;
    int exponent; /* of ten */
} Fraction;

/* The last convergent of the continued fraction that fits 16 bits, so that whole dots per inch are exact. */
static Fraction fraction_of(double value)
{
    int exponent = 0;
    for (; value >= 100 && exponent < INT8_MAX; exponent++) value /= 10;
    for (; value < 1 && exponent > INT8_MIN; exponent--) value *= 10;
    Fraction best = {1, 0, exponent}, before = {0, 1, exponent};
    while (value <= UINT16_MAX) {
        uint32_t whole = (uint32_t)(value + 1e-6);
        Fraction next = {whole * best.numerator + before.numerator,
                         whole * best.denominator + before.denominator, exponent};
        if (next.numerator > UINT16_MAX || next.denominator > UINT16_MAX) break;
        before = best, best = next;
        if (value - whole < 1e-6) break;
        value = 1 / (value - whole);
    }
    return best;
}

void jk_write_resolution(Writer *writer, double pixels_per_metre_x, double pixels_per_metre_y)
{
    Fraction y = fraction_of(pixels_per_metre_y), x = fraction_of(pixels_per_metre_x);
    put(writer, 2, y.numerator), put(writer, 2, y.denominator), put(writer, 2, x.numerator),
        put(writer, 2, x.denominator);
    put(writer, 1, (uint8_t)y.exponent), put(writer, 1, (uint8_t)x.exponent);
}

static void capture_resolution(const Description *d, Writer *writer)
{
    if (d->picture->pixels_per_metre_x > 0)
        jk_write_resolution(writer, d->picture->pixels_per_metre_x, d->picture->pixels_per_metre_y);
}

static void resolution(const Description *d, Writer *writer)
{
    write_box(d, "resc", capture_resolution, writer);
}

static void header(const Description *d, Writer *writer)
{
    write_box(d, "ihdr", image_header, writer);
    write_box(d, "bpcc", depths, writer);
    jk_write_colour_box(d->picture, d->brand, writer);
    write_box(d, "pclr", negating_palette, writer);
    write_box(d, "cmap", palette_mapping, writer);
    write_box(d, "cdef", channel_meanings, writer);
    write_box(d, "res ", resolution, writer);
}

void jk_write_boxes(const Codestream *codestream, const jet2k_picture *picture, bool guessed_colour,
                    Writer *writer)
{
    Brand brand = uses_ht(codestream) ? BRAND_JPH : jp2_allows_colour(picture) ? BRAND_JP2 : BRAND_JPX;
    Description d = {codestream, picture, brand, guessed_colour};
    jk_write_opening(brand, writer);
    write_box(&d, "jp2h", header, writer);
    for (const jet2k_metadata *box = picture->metadata;
         box && box < picture->metadata + picture->metadata_count; box++) {
        jk_write_box_header(writer, box->type, box->size);
        jk_put_bytes(writer, box->data, box->size);
    }
}
