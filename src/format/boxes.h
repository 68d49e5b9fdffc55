/* The boxes of a JP2, JPH or JPX file. */
#ifndef JK_BOXES_H
#define JK_BOXES_H

#include "base/limits.h"
#include "format/markers.h"

#define JP2_SIGNATURE "\0\0\0\14jP  \r\n\x87\n"

/* Later ones are passed over. */
enum { MOST_LISTED_BOXES = 1 << 16 };

static inline bool is_type(const jet2k_box *box, const char *type) { return !memcmp(box->type, type, 4); }

/* Pixels per metre, from the contents of a capture or display resolution box. False if it is malformed. */
bool jk_read_resolution(Segment *contents, double *x, double *y);

/* How a colour box gives the colour space. */
enum { ENUMERATED = 1, RESTRICTED_ICC, ANY_ICC, PARAMETERISED = 5, ICC_HEADER_SIZE = 128 };
enum { ENUMERATED_YCCK = 13 };

/* The kind of device of an ICC profile, from its header. */
jet2k_colour jk_profile_colour(const uint8_t *profile);

static inline uint32_t colour_channel_count(jet2k_colour colour)
{
    return colour == JET2K_COLOUR_GRAY ? 1 : colour == JET2K_COLOUR_CMYK ? 4 : 3;
}

/* What a picture's colours are once YCbCr is converted, and so what its profile describes. */
static inline jet2k_colour device_colour(jet2k_colour colour)
{
    return colour == JET2K_COLOUR_YCBCR ? JET2K_COLOUR_RGB : colour;
}

typedef jet2k_palette_column PaletteColumn;
typedef jet2k_channel_source ChannelSource;
typedef jet2k_channel_meaning ChannelMeaning;

enum { NO_PALETTE_COLUMN = -1 };

typedef enum {
    CHANNEL_COLOUR,
    CHANNEL_OPACITY,
    CHANNEL_PREMULTIPLIED_OPACITY,
    CHANNEL_UNSPECIFIED = UINT16_MAX
} ChannelType;

/* The range and the offset of L, a and b, where the file gives them. */
typedef struct LabEncoding {
    bool given;
    uint32_t range[3], offset[3];
} LabEncoding;

typedef struct Boxes {
    Arena arena;
    jet2k_container container;
    uint64_t codestream_start, codestream_end;
    ARRAY_OF(jet2k_box) list;

    bool has_colour_box;
    jet2k_colour colour;
    bool chroma_in_cmyk; /* YCCK */
    LabEncoding lab;
    const uint8_t *icc_profile;
    size_t icc_profile_size;
    double pixels_per_metre_x, pixels_per_metre_y;

    uint32_t palette_entries, palette_column_count, source_count, meaning_count;
    PaletteColumn *palette;
    ChannelSource *sources;
    ChannelMeaning *meanings;
    const char *fault; /* why there can be no picture, though the components are sound; or NULL */
} Boxes;

/* Also accepts a bare codestream, but not an empty source. Free the result whether or not this succeeds. */
jet2k_status jk_read_boxes(Boxes *boxes, Reader *reader, const Limits *limits, jet2k_report *report);
void jk_boxes_free(Boxes *boxes);

#endif
