/* The picture that the boxes make of the components, and the views of it that a caller can ask for. */
#ifndef JK_PICTURE_H
#define JK_PICTURE_H

#include "format/file.h"
#include "plan/surface.h"
#include "transform/colour.h"

static inline SampleRange sample_range(unsigned bits, bool is_signed)
{
    int32_t half = 1 << (bits - 1);
    return (SampleRange){-half, half - 1, is_signed ? 0 : half};
}

typedef struct Channel {
    uint32_t component;
    const PaletteColumn *palette; /* or NULL */
    uint8_t bits;
    bool is_signed;
} Channel;

typedef struct Picture {
    Channel *channels; /* the colours in order, then alpha, then the rest */
    uint32_t channel_count, colour_count;
    jet2k_colour colour;
    bool chroma_in_cmyk, has_alpha, premultiplied, has_profile;
    LabEncoding lab;
    const char *fault;      /* NULL unless the boxes make no picture */
    uint8_t step_x, step_y; /* of its pixels on the reference grid */
} Picture;

jet2k_status jk_compose_picture(Picture *picture, const File *file, Arena *arena, jet2k_report *report);

enum { NOT_CONVERTED = -1 };

typedef struct ViewChannel {
    Channel from;  /* with the depth and sign of the result */
    int converted; /* which of the converted colours it is */
    bool opaque;   /* an alpha that the file does not have */
    uint8_t step_x, step_y;
} ViewChannel;

typedef struct View {
    const Picture *picture;
    jet2k_view kind;
    bool ycbcr; /* the colours are, as the file or the caller says */
    ViewChannel *channels;
    unsigned conversions;     /* CONVERT_ bits */
    uint32_t converted_count; /* the picture's channels that go into them */
    uint8_t converted_bits;
    SampleNeeds needs;
    jet2k_shape shape; /* but for its sizes */
} View;

jet2k_status jk_choose_view(View *view, const Picture *picture, const File *file,
                            const jet2k_decode_options *options, Arena *arena, jet2k_report *report);

ColourRule jk_colour_rule(const View *view);
PaletteRule jk_palette_rule(const File *file, const Channel *channel);

#endif
