#include "commands/metadata.h"

#include "app/input.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { UUID_SIZE = 16, MAX_METADATA_SIZE = 64 << 20 };

static const uint8_t xmp_uuid[UUID_SIZE] = {0xBE, 0x7A, 0xCF, 0xCB, 0x97, 0xA9, 0x42, 0xE8,
                                            0x9C, 0x71, 0x99, 0x94, 0x91, 0xE3, 0xAF, 0xAC};
static const uint8_t geojp2_uuid[UUID_SIZE] = {0xB1, 0x4B, 0xF8, 0xBD, 0x08, 0x3D, 0x4B, 0x43,
                                               0xA5, 0xAE, 0x8C, 0xD7, 0xD5, 0xA6, 0xCE, 0x03};

/* Boxes that hold something of the user's, as opposed to the picture or the file's structure. */
static const struct {
    const char *type, *description;
} user_boxes[] = {
    {"xml ", "XML"},          {"asoc", "association (such as GML)"}, {"uuid", "UUID"}, {"uinf", "UUID info"},
    {"lbl ", "label"},        {"jp2i", "intellectual property"},     {"Exif", "Exif"}, {"XMP ", "second XMP"},
    {"XMP+", "extended XMP"}, {"8BIM", "Photoshop (such as IPTC)"},
};

static void warn_unless_held(const Picture *picture, const Format *format, Trait trait, const char *what)
{
    if (!(format->traits & trait))
        job_warn(picture->job, "%s cannot hold the %s; TIFF can", format->name, what);
}

/* Where the first sample lies, in the file's pixels from its corner. Edges round up on the reference grid. */
static double first_sample(uint32_t origin, uint32_t start, double step)
{
    return ceil(((double)origin + start) / step) * step - origin;
}

static jet2k_placement placement_of(const Picture *picture, const jet2k_info *info,
                                    const jet2k_decode_options *request)
{
    double step_x = ldexp(picture->channels[0].step_x, (int)request->reduce);
    double step_y = ldexp(picture->channels[0].step_y, (int)request->reduce);
    return (jet2k_placement){first_sample(info->origin_x, request->region.x, step_x),
                             first_sample(info->origin_y, request->region.y, step_y), step_x, step_y};
}

static bool gather_bytes(Bytes *place, const jet2k_image *image, uint64_t offset, size_t size)
{
    if (place->data) return false;
    Bytes contents = {allocated(calloc(size + 1, 1)), size};
    if (jet2k_read_bytes(image, offset, contents.data, size, NULL)) {
        free(contents.data);
        return false;
    }
    *place = contents;
    return true;
}

/* Returns whether the box is of a known kind, and the first such. */
static bool gather_box(Metadata *metadata, const jet2k_image *image, const jet2k_box *box)
{
    if (!strcmp(box->type, "XMP ") && box->size <= MAX_METADATA_SIZE)
        return gather_bytes(&metadata->xmp, image, box->offset, box->size);
    uint8_t uuid[UUID_SIZE];
    if (strcmp(box->type, "uuid") != 0 || box->size <= UUID_SIZE || box->size > MAX_METADATA_SIZE ||
        jet2k_read_bytes(image, box->offset, uuid, UUID_SIZE, NULL))
        return false;
    Bytes *place = memcmp(uuid, xmp_uuid, UUID_SIZE) == 0      ? &metadata->xmp
                   : memcmp(uuid, geojp2_uuid, UUID_SIZE) == 0 ? &metadata->geotiff
                                                               : NULL;
    return place && gather_bytes(place, image, box->offset + UUID_SIZE, box->size - UUID_SIZE);
}

/* Takes the XMP and the georeferencing, and warns that `destination` will lack the user's other boxes. */
static void gather_boxes(Metadata *metadata, const Job *job, const jet2k_image *image,
                         const char *destination)
{
    const jet2k_info *info = jet2k_get_info(image);
    static const char *const nouns[2][2] = {{"box", "boxes"}, {"segment", "segments"}};
    for (size_t kind = 0; kind < COUNT_OF(user_boxes); kind++) {
        uint32_t left_out = 0;
        for (uint32_t i = 0; i < info->box_count; i++) {
            const jet2k_box *box = &info->boxes[i];
            if (box->depth > 0 || strcmp(box->type, user_boxes[kind].type) != 0) continue;
            left_out += !gather_box(metadata, image, box);
        }
        if (left_out)
            job_warn(job, "%s has no place for %u %s %s", destination, left_out, user_boxes[kind].description,
                     nouns[info->container == JET2K_CONTAINER_JPEG][left_out > 1]);
    }
}

void metadata_gather(Picture *picture, const Format *format, const jet2k_image *image,
                     const jet2k_decode_options *request)
{
    const jet2k_info *info = jet2k_get_info(image);
    Metadata *metadata = &picture->metadata;
    jet2k_placement placement = placement_of(picture, info, request);
    metadata->pixels_per_metre_x = info->pixels_per_metre_x / placement.step_x;
    metadata->pixels_per_metre_y = info->pixels_per_metre_y / placement.step_y;

    metadata->lab_range = info->lab_range;
    metadata->lab_offset = info->lab_offset;
    if (picture->shape.icc_applies) {
        metadata->icc_profile = info->icc_profile;
        metadata->icc_profile_size = info->icc_profile_size;
    } else if (info->icc_profile) {
        job_warn(picture->job, "the ICC profile does not describe the channels written, and is left out");
    }

    gather_boxes(metadata, picture->job, image, format->name);
    jet2k_report report;
    if (metadata->geotiff.data &&
        jet2k_move_geojp2(metadata->geotiff.data, metadata->geotiff.size, &placement, &report)) {
        job_warn(picture->job, "%s, and is left out", report.message);
        free(metadata->geotiff.data);
        metadata->geotiff = (Bytes){0};
    }

    if (info->pixels_per_metre_x > 0) warn_unless_held(picture, format, HOLDS_METADATA, "resolution");
    if (metadata->xmp.data) warn_unless_held(picture, format, HOLDS_METADATA, "XMP metadata");
    if (metadata->geotiff.data) warn_unless_held(picture, format, HOLDS_GEOREFERENCING, "georeferencing");
}

bool has_unmarked_chroma(const jet2k_info *info)
{
    const jet2k_channel *planes = info->components;
    return info->container == JET2K_CONTAINER_NONE && info->component_count >= 3 &&
           (planes[1].step_x > planes[0].step_x || planes[1].step_y > planes[0].step_y);
}

static void add_uuid_box(Boxes *boxes, const uint8_t *uuid, Bytes contents)
{
    if (!contents.data) return;
    uint8_t *data = allocated(malloc(UUID_SIZE + contents.size));
    memcpy(data, uuid, UUID_SIZE);
    memcpy(data + UUID_SIZE, contents.data, contents.size);
    boxes->items[boxes->count++] = (jet2k_metadata){"uuid", data, UUID_SIZE + contents.size};
}

Boxes boxes_of(const Metadata *metadata)
{
    Boxes boxes = {0};
    add_uuid_box(&boxes, geojp2_uuid, metadata->geotiff);
    add_uuid_box(&boxes, xmp_uuid, metadata->xmp);
    return boxes;
}

void boxes_free(Boxes *boxes)
{
    for (uint32_t i = 0; i < boxes->count; i++) free((void *)boxes->items[i].data);
}

static void warn_of_loss(const Job *job, const char *ability)
{
    job_warn(job, "a bare codestream cannot %s; JP2 and JPH can", ability);
}

void warn_of_bare_codestream(const Job *job, const jet2k_shape *shape, const Metadata *metadata)
{
    const char *losses[] = {
        shape->has_alpha ? "say that a channel is alpha" : NULL,
        shape->colour == JET2K_COLOUR_CMYK ? "say that the colours are CMYK" : NULL,
        shape->colour == JET2K_COLOUR_LAB ? "say that the colours are Lab" : NULL,
        shape->colour == JET2K_COLOUR_YCBCR && !GIVEN(job->options, YCBCR) ? "say that the colours are YCbCr"
                                                                           : NULL,
        metadata->icc_profile ? "hold the ICC profile" : NULL,
        metadata->pixels_per_metre_x > 0 ? "hold the resolution" : NULL,
        metadata->xmp.data ? "hold the XMP metadata" : NULL,
        metadata->geotiff.data ? "hold the georeferencing" : NULL,
    };
    for (size_t i = 0; i < COUNT_OF(losses); i++)
        if (losses[i]) warn_of_loss(job, losses[i]);
}

/* Whether a channel definition box (cdef) gives a colour to a channel other than that of its number. */
static bool reorders_colours(const jet2k_info *info)
{
    for (uint32_t i = 0; i < info->channel_meaning_count; i++) {
        const jet2k_channel_meaning *m = &info->channel_meanings[i];
        if (m->type == 0 && m->colour && m->colour != UINT16_MAX && m->colour != m->channel + 1) return true;
    }
    return false;
}

void warn_of_unwrapping(Job *job, jet2k_image *image)
{
    const jet2k_info *info = jet2k_get_info(image);
    if (info->container == JET2K_CONTAINER_NONE) return;
    Metadata metadata = {.icc_profile = info->icc_profile, .pixels_per_metre_x = info->pixels_per_metre_x};
    jet2k_shape shape = {0};
    get_shape_if_any(job, image, &shape);
    shape.colour = info->colour;
    gather_boxes(&metadata, job, image, "a bare codestream");
    warn_of_bare_codestream(job, &shape, &metadata);
    metadata_free(&metadata);

    if (info->palette_entries) warn_of_loss(job, "hold the palette");
    if (reorders_colours(info)) warn_of_loss(job, "say in which order the colours are");
    uint32_t codestreams = 0;
    for (uint32_t i = 0; i < info->box_count; i++) codestreams += strcmp(info->boxes[i].type, "jp2c") == 0;
    if (codestreams > 1) warn_of_loss(job, "hold the further codestreams");
}
