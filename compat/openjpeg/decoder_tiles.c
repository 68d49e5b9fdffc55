/* Decoding tile after tile into the program's bytes, with no box applied. */
#include "decoder.h"

static bool measure_tile(const Decoder *decoder, Area tile, uint32_t *size)
{
    const jet2k_info *info = info_of(decoder);
    REQUIRE(!decoder->chosen_count, &decoder->codec, "tile data cannot be read for a choice of components");
    const uint64_t bytes = packed_tile_size(info->components, info->component_count, tile, decoder->reduce);
    REQUIRE(bytes <= UINT32_MAX, &decoder->codec, "the tile has over 4 GB of samples");
    *size = (uint32_t)bytes;
    return true;
}

static bool overlap(Area a, Area b) { return a.x0 < b.x1 && b.x0 < a.x1 && a.y0 < b.y1 && b.y0 < a.y1; }

OPJ_BOOL opj_read_tile_header(opj_codec_t *p_codec, opj_stream_t *p_stream, OPJ_UINT32 *p_tile_index,
                              OPJ_UINT32 *p_data_size, OPJ_INT32 *p_tile_x0, OPJ_INT32 *p_tile_y0,
                              OPJ_INT32 *p_tile_x1, OPJ_INT32 *p_tile_y1, OPJ_UINT32 *p_nb_comps,
                              OPJ_BOOL *p_should_go_on)
{
    Decoder *decoder = opened_decoder(p_codec, p_stream);
    if (!decoder || !p_tile_index || !p_data_size) return false;
    const jet2k_info *info = info_of(decoder);
    for (Area tile; decoder->next_tile < info->tiles_across * info->tiles_down; decoder->next_tile++) {
        if (!find_tile(decoder, decoder->next_tile, &tile)) return false;
        if (!overlap(tile, decoder->area)) continue;
        *p_tile_index = decoder->next_tile, *p_nb_comps = info->component_count, *p_should_go_on = true;
        *p_tile_x0 = tile.x0, *p_tile_y0 = tile.y0, *p_tile_x1 = tile.x1, *p_tile_y1 = tile.y1;
        return measure_tile(decoder, tile, p_data_size);
    }
    *p_should_go_on = false;
    return true;
}

static uint8_t *narrow(uint8_t *to, const jet2k_plane *from, size_t size)
{
    const int32_t *samples = from->data;
    if (size == sizeof *samples) return mempcpy(to, samples, from->size);
    for (size_t i = 0; i < from->size / sizeof *samples; i++)
        if (size == 1)
            *to++ = (uint8_t)samples[i];
        else
            to = mempcpy(to, &(uint16_t){(uint16_t)samples[i]}, sizeof(uint16_t));
    return to;
}

/* Components of one type are decoded in place, and the others by way of 32 bits. */
static bool decode_packed(Decoder *decoder, Area tile, uint8_t *data, jet2k_plane *planes)
{
    const jet2k_info *info = info_of(decoder);
    const uint32_t count = info->component_count;
    jet2k_sample_type type = common_packed_type(info->components, count);
    bool in_place = (uintptr_t)data % jet2k_sample_size(type) == 0;
    for (uint32_t c = 0; c < count; c++)
        in_place &= packed_size(&info->components[c]) == jet2k_sample_size(type);
    if (!in_place) type = JET2K_SAMPLE_I32;

    size_t total = 0;
    for (uint32_t c = 0; c < count; c++)
        total += planes[c].size =
            samples_in(&info->components[c], tile, decoder->reduce) * jet2k_sample_size(type);
    uint8_t *wide = in_place ? NULL : malloc(MAX(total, 1)), *next = in_place ? data : wide;
    REQUIRE(next, &decoder->codec, "there is not enough memory for the tile");
    for (uint32_t c = 0; c < count; next += planes[c++].size) planes[c].data = next;
    bool decoded = decode_area(decoder, tile, planes, type);
    for (uint32_t c = 0; decoded && wide && c < count; c++)
        data = narrow(data, &planes[c], packed_size(&info_of(decoder)->components[c]));
    free(wide);
    return decoded;
}

OPJ_BOOL opj_decode_tile_data(opj_codec_t *p_codec, OPJ_UINT32 p_tile_index, OPJ_BYTE *p_data,
                              OPJ_UINT32 p_data_size, opj_stream_t *p_stream)
{
    Decoder *decoder = opened_decoder(p_codec, p_stream);
    Area tile;
    uint32_t size;
    if (!decoder || !find_tile(decoder, p_tile_index, &tile) || !measure_tile(decoder, tile, &size))
        return false;
    REQUIRE(size <= (p_data ? p_data_size : 0), &decoder->codec, "tile %u needs a buffer of %u bytes",
            p_tile_index, size);
    decoder->next_tile = p_tile_index + 1;
    if (!size) return true;
    jet2k_plane *planes = calloc(info_of(decoder)->component_count, sizeof *planes);
    REQUIRE(planes, &decoder->codec, "there is not enough memory");
    bool decoded = decode_packed(decoder, tile, p_data, planes);
    free(planes);
    return decoded;
}
