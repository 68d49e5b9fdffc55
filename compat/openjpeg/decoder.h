#ifndef DROPIN_DECODER_H
#define DROPIN_DECODER_H

#include "image.h"
#include "input.h"

typedef struct Decoder {
    Codec codec;
    Input input;
    uint32_t reduce, layers;
    bool lenient, ignores_boxes;
    Area area;
    uint32_t *chosen, chosen_count; /* components; 0: all */
    uint32_t next_tile;             /* for opj_read_tile_header */
    uint32_t told_warnings;
} Decoder;

/* NULL unless this is a decoder that has read a header. A stream, if given, replaces the one before. */
Decoder *opened_decoder(opj_codec_t *codec, opj_stream_t *stream);

static inline const jet2k_info *info_of(const Decoder *decoder)
{
    return jet2k_get_info(decoder->input.image);
}

bool find_tile(const Decoder *decoder, uint32_t index, Area *area);

/* Into one plane for each chosen component. */
bool decode_area(Decoder *decoder, Area area, const jet2k_plane *planes, jet2k_sample_type type);

/* boxes.c. Gives a decoded image its colour space, profile, palette and order of channels. */
bool apply_boxes(const Decoder *decoder, opj_image_t *image);

#endif
