#include "jpeg/as_picture.h"

#include "encode/settings.h"
#include "jpeg/decoder.h"
#include "jpeg/remnants.h"
#include "transform/colour.h"

enum { UUID_SIZE = 16 };

/* The UUID boxes in which other tools look for these segments. */
static const struct {
    char segment[5], uuid[UUID_SIZE + 1];
    bool continues; /* in further segments of its type */
} carried[] = {
    {"Exif", "JpgTiffExif->JP2"},
    {"XMP ", "\xBE\x7A\xCF\xCB\x97\xA9\x42\xE8\x9C\x71\x99\x94\x91\xE3\xAF\xAC"},
    {"8BIM", "\x2C\x4C\x01\x00\x85\x04\x40\xB9\xA0\x3E\x56\x21\x48\xD6\xDF\xEB", true},
};

static jet2k_status carry_segments(jet2k_metadata *box, size_t kind, const File *file, Arena *arena,
                                   jet2k_report *report)
{
    const jet2k_box *first = jk_find_jpeg_segment(&file->boxes, carried[kind].segment);
    const jet2k_box *end =
        carried[kind].continues ? file->boxes.list.items + file->boxes.list.count : first + 1;
    size_t size = UUID_SIZE;
    for (const jet2k_box *segment = first; segment < end; segment++)
        if (!strcmp(segment->type, first->type)) size += segment->size;
    uint8_t *next;
    ARENA_NEW(next, arena, size, report);
    *box = (jet2k_metadata){"uuid", memcpy(next, carried[kind].uuid, UUID_SIZE), size};
    next += UUID_SIZE;
    for (const jet2k_box *segment = first; segment < end; segment++) {
        if (strcmp(segment->type, first->type) != 0) continue;
        TRY(jk_source_read(&file->source, segment->offset, next, segment->size, report));
        next += segment->size;
    }
    return JET2K_OK;
}

typedef struct Carrying {
    const File *file;
    jet2k_picture *picture;
    bool has_all_comments;
    const jet2k_box *firsts[COUNT_OF(carried)]; /* or NULL */
} Carrying;

/* It may also have a thumbnail, or give the shape of pixels without their size. */
static bool is_plain_jfif(Segment jfif)
{
    enum { NAME_AND_VERSION = 7, PLAIN_SIZE = 14 };
    if (jfif.left != PLAIN_SIZE) return false;
    const uint8_t *unit = jfif.next + NAME_AND_VERSION;
    return *unit || load_be16(unit + 1) == load_be16(unit + 3);
}

static bool is_carried(const void *user, const jet2k_box *listed, Segment contents)
{
    const Carrying *carrying = user;
    if (!listed) return carrying->has_all_comments;
    for (size_t kind = 0; kind < COUNT_OF(carried); kind++)
        if (is_type(listed, carried[kind].segment))
            return carried[kind].continues || listed == carrying->firsts[kind];
    if (is_type(listed, "JFIF")) return is_plain_jfif(contents);
    return is_type(listed, "Adob") || (is_type(listed, "ICC ") && carrying->picture->icc_profile);
}

static jet2k_status carry_metadata(Carrying *carrying, const jet2k_encode_options *options, Arena *arena,
                                   jet2k_report *report)
{
    jet2k_picture *picture = carrying->picture;
    jet2k_metadata *boxes, remnants = {0};
    ARENA_NEW(boxes, arena, COUNT_OF(carried) + 1, report);
    picture->metadata = boxes;
    for (size_t kind = 0; kind < COUNT_OF(carried); kind++) {
        carrying->firsts[kind] = jk_find_jpeg_segment(&carrying->file->boxes, carried[kind].segment);
        if (carrying->firsts[kind])
            TRY(carry_segments(&boxes[picture->metadata_count++], kind, carrying->file, arena, report));
    }
    TRY(jk_gather_jpeg_remnants(&remnants, carrying->file, is_carried, carrying, arena, report));
    if (!remnants.size) return JET2K_OK;
    /* A video after the picture could take all the bytes that were meant for it. */
    if (options->size || options->ratio > 0 || options->bpp > 0)
        report->warnings |= JET2K_WARNING_METADATA_LEFT_OUT;
    else
        boxes[picture->metadata_count++] = remnants;
    return JET2K_OK;
}

/* One to a line, and then the caller's. What is not text has no place in a comment of text. */
static jet2k_status join_comments(const char **comment, Carrying *carrying, Arena *arena,
                                  jet2k_report *report)
{
    enum { LONGEST = UINT16_MAX - 4 };
    const Codestream *codestream = &carrying->file->codestream;
    if (!codestream->comments.count) return JET2K_OK;
    size_t given = *comment ? strlen(*comment) : 0, used = 0;
    char *text;
    ARENA_NEW(text, arena, MIN(codestream->source->size, LONGEST) + given + 1, report);
    for (size_t i = 0; i < codestream->comments.count; i++) {
        jet2k_comment next = codestream->comments.items[i];
        while (next.size && !next.data[next.size - 1]) next.size--;
        if (!next.size) continue;
        if (memchr(next.data, 0, next.size) || used + next.size + 1 + given > LONGEST) {
            carrying->has_all_comments = false;
            continue;
        }
        memcpy(text + used, next.data, next.size);
        used += next.size, text[used++] = '\n';
    }
    if (given) memcpy(text + used, *comment, given);
    text[given || !used ? used + given : used - 1] = '\0';
    *comment = text;
    return JET2K_OK;
}

static jet2k_status choose_colour(jet2k_picture *picture, const File *file, bool told_ycbcr,
                                  jet2k_report *report)
{
    const Boxes *boxes = &file->boxes;
    REQUIRE_ARGUMENT(!told_ycbcr || picture->channel_count == 3, report,
                     "YCbCr needs three components, and the JPEG file has %u", picture->channel_count);
    picture->colour = told_ycbcr ? JET2K_COLOUR_YCBCR : boxes->colour;
    picture->inverted_ycck = file->jpeg->ycck;
    jet2k_colour device = picture->colour               ? device_colour(picture->colour)
                          : picture->channel_count == 3 ? JET2K_COLOUR_RGB
                                                        : JET2K_COLOUR_GRAY;
    if (boxes->icc_profile && jk_profile_colour(boxes->icc_profile) == device)
        picture->icc_profile = boxes->icc_profile, picture->icc_profile_size = boxes->icc_profile_size;
    return JET2K_OK;
}

/* Without boxes, readers take one channel for gray, and three of one size for RGB. */
static jet2k_status check_bare(const jet2k_picture *picture, jet2k_report *report)
{
    REQUIRE_ARGUMENT(!picture->inverted_ycck, report,
                     "a bare codestream cannot say that this JPEG file is YCCK; write JPH or JP2");
    bool subsampled = false;
    for (uint32_t c = 1; c < picture->channel_count; c++)
        subsampled |= !same_sampling(&picture->channels[c], picture->channels);
    if (subsampled || picture->colour == JET2K_COLOUR_YCBCR || picture->colour == JET2K_COLOUR_CMYK)
        report->warnings |= JET2K_WARNING_COLOUR_UNMARKED;
    if (picture->icc_profile || picture->metadata_count || picture->pixels_per_metre_x > 0)
        report->warnings |= JET2K_WARNING_METADATA_LEFT_OUT;
    return JET2K_OK;
}

/* A JPEG has no layers to drop, so the most that are `wanted` are made. HT can only have one. */
static jet2k_status choose_layers(jet2k_encode_options *options, uint32_t wanted, jet2k_report *report)
{
    if (!wanted) return JET2K_OK;
    REQUIRE_ARGUMENT(options->layers <= 1 || options->layers == wanted, report,
                     "%u layers are listed, but %u are asked for", options->layers, wanted);
    if (options->layers <= 1 && !format_is_ht(options->format))
        options->layers = wanted, options->layer_ratios = options->layer_psnrs = NULL;
    return JET2K_OK;
}

jet2k_status jk_describe_jpeg_picture(jet2k_encode_item *item, const File *file,
                                      const jet2k_recode_options *options, Arena *arena, jet2k_report *report)
{
    const Codestream *codestream = &file->codestream;
    const Rect canvas = rect_reduced(codestream->canvas, options->reduce);
    const double scale = 1u << options->reduce;
    jet2k_picture *picture = &item->picture;
    *picture = (jet2k_picture){(uint32_t)canvas.x1,
                               (uint32_t)canvas.y1,
                               codestream->parameters.component_count,
                               codestream->components->bits,
                               .channels = codestream->components,
                               .centred_subsampling = true,
                               .pixels_per_metre_x = file->boxes.pixels_per_metre_x / scale,
                               .pixels_per_metre_y = file->boxes.pixels_per_metre_y / scale};
    item->options = options->file;
    TRY(choose_layers(&item->options, options->layers, report));
    TRY(choose_colour(picture, file, options->ycbcr, report));
    Carrying carrying = {file, picture, true};
    TRY(join_comments(&item->options.comment, &carrying, arena, report));
    TRY(carry_metadata(&carrying, &options->file, arena, report));
    return format_has_boxes(options->file.format) ? JET2K_OK : check_bare(picture, report);
}

void jk_invert_jpeg_samples(const File *file, void *samples, size_t size)
{
    const uint64_t ones = jpeg_sample_size(file) == 1 ? 0x0101010101010101 : 0x0001000100010001;
    const uint64_t mask = ones * full_scale(file->codestream.components->bits);
    uint8_t *bytes = samples;
    for (; size >= sizeof mask; bytes += sizeof mask, size -= sizeof mask) {
        uint64_t word;
        memcpy(&word, bytes, sizeof word);
        word ^= mask;
        memcpy(bytes, &word, sizeof word);
    }
    for (size_t i = 0; i < size; i++) bytes[i] ^= ((const uint8_t *)&mask)[i];
}
