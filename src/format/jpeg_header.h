/* The markers of a JPEG file, up to its first scan. They are described as boxes and a codestream of one tile,
 * so that pictures, views and windows work as for JPEG 2000. */
#ifndef JK_JPEG_HEADER_H
#define JK_JPEG_HEADER_H

#include "format/boxes.h"
#include "format/codestream.h"

enum { JPEG_MAX_COMPONENTS = 4, JPEG_MOST_REDUCTIONS = 3, JPEG_SIGNATURE_SIZE = 3 };

/* The byte after 0xFF. */
enum { JPEG_END = 0xD9, JPEG_APPLICATION = 0xE0, JPEG_COMMENT = 0xFE };

static inline bool is_jpeg_application(uint32_t marker) { return (marker & ~15u) == JPEG_APPLICATION; }

typedef enum { ADOBE_ABSENT, ADOBE_PLAIN, ADOBE_YCBCR, ADOBE_YCCK, ADOBE_UNKNOWN } AdobeTransform;

/* What has no place in the boxes or the codestream. */
typedef struct JpegHeader {
    const uint8_t *tables; /* the source's, or NULL */
    size_t tables_size;
    bool progressive, arithmetic, lossless;
    bool several_scans; /* so the whole picture is held while it is decoded */
    uint8_t point_transform;
    uint8_t ids[JPEG_MAX_COMPONENTS];
    uint8_t mcu_width, mcu_height; /* in pixels, of a DCT scan that has all the components */
    uint32_t restart_interval;
    uint64_t scan_start; /* of the first scan's codes */
    AdobeTransform adobe;
    /* Four components may be YCCK, which libjpeg makes CMYK. Adobe's CMYK, before or after that, is stored as
     * light and not as ink. */
    bool ycck, inverted;
} JpegHeader;

static inline bool starts_as_jpeg(const uint8_t *bytes, size_t size)
{
    return size >= 2 && !memcmp(bytes, "\xFF\xD8\xFF", MIN(size, JPEG_SIGNATURE_SIZE));
}

static inline uint64_t jpeg_sample_count(const Codestream *codestream)
{
    uint64_t samples = 0;
    for (uint32_t c = 0; c < codestream->parameters.component_count; c++)
        samples += rect_area(component_rect(codestream, c, codestream->canvas));
    return samples;
}

/* Moves past the next segment, and any codes before it. The end marker counts as an empty one. */
jet2k_status jk_read_jpeg_segment(Reader *reader, uint64_t *offset, Segment *segment, jet2k_report *report);

/* Free the boxes and the codestream whether or not this succeeds. */
jet2k_status jk_read_jpeg_header(JpegHeader *header, Boxes *boxes, Codestream *codestream, Reader *reader,
                                 jet2k_report *report);

/* ---- Application segments, which are listed as boxes: "Exif", "XMP ", "ICC " and so on. */

/* Lists one whose contents start at `offset`, and takes what it says of resolution and colour. */
jet2k_status jk_read_jpeg_application(JpegHeader *header, Boxes *boxes, Segment *segment, uint64_t offset,
                                      jet2k_report *report);
/* Once they are all listed. */
jet2k_status jk_join_jpeg_profile(Boxes *boxes, const Source *source, jet2k_report *report);
/* The first of its type, or NULL. Its contents start after the segment's signature. */
const jet2k_box *jk_find_jpeg_segment(const Boxes *boxes, const char *type);

/* Cameras put more pictures after the first, and say so. */
static inline bool expects_trailing_bytes(const Boxes *boxes) { return jk_find_jpeg_segment(boxes, "MPF "); }

#endif
