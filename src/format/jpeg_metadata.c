/* The application segments of a JPEG file. */
#include "format/jpeg_header.h"

#define SIGNATURE(text) text, sizeof(text) - 1

static const struct {
    char type[5];
    uint8_t application;
    const char *signature;
    size_t length;
} known_segments[] = {
    {"JFIF", 0, SIGNATURE("JFIF\0")},
    {"Exif", 1, SIGNATURE("Exif\0\0")},
    {"XMP ", 1, SIGNATURE("http://ns.adobe.com/xap/1.0/\0")},
    {"XMP+", 1, SIGNATURE("http://ns.adobe.com/xmp/extension/\0")},
    {"ICC ", 2, SIGNATURE("ICC_PROFILE\0")},
    {"MPF ", 2, SIGNATURE("MPF\0")},
    {"8BIM", 13, SIGNATURE("Photoshop 3.0\0")},
    {"Adob", 14, SIGNATURE("Adobe")},
};

const jet2k_box *jk_find_jpeg_segment(const Boxes *boxes, const char *type)
{
    for (size_t i = 0; i < boxes->list.count; i++)
        if (is_type(&boxes->list.items[i], type)) return &boxes->list.items[i];
    return NULL;
}

typedef enum { UNIT_INCH = 1, UNIT_CENTIMETRE } Unit;

/* The first segment that gives one counts. */
static void set_resolution(Boxes *boxes, uint32_t unit, double x, double y)
{
    if (boxes->pixels_per_metre_x > 0 || (unit != UNIT_INCH && unit != UNIT_CENTIMETRE) || x <= 0 || y <= 0)
        return;
    double metres = unit == UNIT_INCH ? 0.0254 : 0.01;
    boxes->pixels_per_metre_x = x / metres, boxes->pixels_per_metre_y = y / metres;
}

static void read_jfif(Boxes *boxes, Segment *jfif)
{
    take(jfif, 2);
    uint32_t unit = take(jfif, 1), x = take(jfif, 2), y = take(jfif, 2);
    set_resolution(boxes, unit, x, y);
}

/* Exif is a TIFF file, in either byte order. Outside it, all is zero. */
static uint32_t exif_number(const Segment *exif, uint64_t offset, unsigned size)
{
    uint32_t value = 0;
    for (unsigned i = 0; i < size && offset + size <= exif->left; i++)
        value = value << 8 | exif->next[offset + (exif->next[0] == 'M' ? i : size - 1 - i)];
    return value;
}

static void read_exif(Boxes *boxes, const Segment *exif)
{
    enum { X_RESOLUTION = 282, Y_RESOLUTION, RESOLUTION_UNIT = 296, ENTRY_SIZE = 12, VALUE = 8 };
    double resolution[2] = {0, 0};
    uint32_t unit = UNIT_INCH;
    uint64_t directory = exif_number(exif, 4, 4), first = directory + 2;
    uint64_t end = MIN(first + ENTRY_SIZE * exif_number(exif, directory, 2), exif->left);
    for (uint64_t entry = first; entry < end; entry += ENTRY_SIZE) {
        uint32_t tag = exif_number(exif, entry, 2);
        if (tag == RESOLUTION_UNIT) unit = exif_number(exif, entry + VALUE, 2) - 1;
        if (tag != X_RESOLUTION && tag != Y_RESOLUTION) continue;
        uint64_t fraction = exif_number(exif, entry + VALUE, 4);
        uint32_t divisor = exif_number(exif, fraction + 4, 4);
        if (divisor) resolution[tag - X_RESOLUTION] = (double)exif_number(exif, fraction, 4) / divisor;
    }
    set_resolution(boxes, unit, resolution[0], resolution[1]);
}

static void read_adobe(JpegHeader *header, Segment *adobe)
{
    take(adobe, 2), take(adobe, 4);
    uint32_t transform = take(adobe, 1);
    if (!adobe->overrun) header->adobe = (AdobeTransform)MIN(ADOBE_PLAIN + transform, ADOBE_UNKNOWN);
}

jet2k_status jk_read_jpeg_application(JpegHeader *header, Boxes *boxes, Segment *segment, uint64_t offset,
                                      jet2k_report *report)
{
    uint32_t application = segment->marker & 15;
    jet2k_box box = {{'A', 'P', 'P', "0123456789ABCDEF"[application]}, 0, offset, segment->left};
    for (size_t i = 0; i < COUNT_OF(known_segments); i++) {
        size_t length = known_segments[i].length;
        if (known_segments[i].application != application || segment->left < length ||
            memcmp(segment->next, known_segments[i].signature, length) != 0)
            continue;
        segment->next += length, segment->left -= length;
        box.offset += length, box.size -= length;
        memcpy(box.type, known_segments[i].type, sizeof box.type);
        break;
    }
    ARRAY_RESERVE(boxes->list, 1, boxes->arena.memory, report);
    boxes->list.items[boxes->list.count++] = box;
    if (is_type(&box, "JFIF")) read_jfif(boxes, segment);
    if (is_type(&box, "Exif")) read_exif(boxes, segment);
    if (is_type(&box, "Adob")) read_adobe(header, segment);
    return JET2K_OK;
}

/* Each part of a profile starts with its number, from 1, and the count of parts. */
jet2k_status jk_join_jpeg_profile(Boxes *boxes, const Source *source, jet2k_report *report)
{
    enum { NUMBERING = 2 };
    if (!jk_find_jpeg_segment(boxes, "ICC ")) return JET2K_OK;
    const jet2k_box *parts[UINT8_MAX + 1] = {0};
    uint8_t numbering[NUMBERING] = {0};
    size_t count = 0, size = 0;
    for (const jet2k_box *box = boxes->list.items; box < boxes->list.items + boxes->list.count; box++) {
        if (!is_type(box, "ICC ") || box->size < NUMBERING) continue;
        TRY(jk_source_read(source, box->offset, numbering, NUMBERING, report));
        parts[numbering[0]] = box;
    }
    while (count < numbering[1] && parts[count + 1]) size += parts[++count]->size - NUMBERING;
    if (count < numbering[1] || size < ICC_HEADER_SIZE) {
        report->warnings |= JET2K_WARNING_JPEG_MARKERS;
        return JET2K_OK;
    }
    uint8_t *next;
    ARENA_NEW(next, &boxes->arena, size, report);
    boxes->icc_profile = next, boxes->icc_profile_size = size;
    for (size_t i = 1; i <= count; next += parts[i++]->size - NUMBERING)
        TRY(jk_source_read(source, parts[i]->offset + NUMBERING, next, parts[i]->size - NUMBERING, report));
    return JET2K_OK;
}
