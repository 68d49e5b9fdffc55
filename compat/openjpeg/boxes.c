/* The JP2 boxes as OpenJPEG's callers expect them applied: nothing is converted or resampled. */
#include "decoder.h"

#include <arpa/inet.h>

enum { ENUMERATED = 1, RESTRICTED_ICC, COLOUR_HEADER_SIZE = 3, ENUMERATED_LAB = 14 };

static bool read_bytes(const Decoder *decoder, uint64_t offset, void *buffer, size_t size)
{
    jet2k_report report;
    jet2k_read_bytes(decoder->input.image, offset, buffer, size, &report);
    return succeeded(&decoder->codec, &report);
}

static OPJ_COLOR_SPACE enumerated_space(uint32_t code)
{
    switch (code) {
    case 12: return OPJ_CLRSPC_CMYK;
    case 16: return OPJ_CLRSPC_SRGB;
    case 17: return OPJ_CLRSPC_GRAY;
    case 18: return OPJ_CLRSPC_SYCC;
    case 24: return OPJ_CLRSPC_EYCC;
    default: return OPJ_CLRSPC_UNKNOWN;
    }
}

/* Lab's parameters travel as a profile of no length: the code, "DEF" if there are none, and the seven. */
static bool give_lab(const Decoder *decoder, uint64_t offset, uint64_t size, opj_image_t *image)
{
    enum { PARAMETERS = 7, DEFAULTS = 0x44454600, D50 = 0x00443530 };
    uint32_t *words = calloc(2 + PARAMETERS, sizeof *words);
    REQUIRE(words, &decoder->codec, "there is not enough memory");
    image->icc_profile_buf = (OPJ_BYTE *)words;
    const bool given = size == PARAMETERS * sizeof *words;
    words[0] = ENUMERATED_LAB, words[1] = given ? 0 : DEFAULTS, words[1 + PARAMETERS] = htonl(D50);
    if (given && !read_bytes(decoder, offset, words + 2, size)) return false;
    for (int i = 2; i < 2 + PARAMETERS; i++) words[i] = ntohl(words[i]);
    return true;
}

static bool give_profile(const Decoder *decoder, uint64_t offset, uint64_t size, opj_image_t *image)
{
    image->icc_profile_buf = malloc(size);
    REQUIRE(image->icc_profile_buf, &decoder->codec, "there is not enough memory for the ICC profile");
    image->icc_profile_len = (OPJ_UINT32)size;
    return read_bytes(decoder, offset, image->icc_profile_buf, size);
}

/* The first colour box with one of JP2's own two methods counts. */
static bool give_colour(const Decoder *decoder, opj_image_t *image)
{
    const jet2k_info *info = info_of(decoder);
    free(image->icc_profile_buf);
    image->color_space = OPJ_CLRSPC_UNKNOWN, image->icc_profile_buf = NULL, image->icc_profile_len = 0;
    for (const jet2k_box *box = info->boxes; box < info->boxes + info->box_count; box++) {
        uint8_t method;
        uint32_t code;
        if (strcmp(box->type, "colr") != 0 || box->size < COLOUR_HEADER_SIZE + sizeof code) continue;
        const uint64_t offset = box->offset + COLOUR_HEADER_SIZE, size = box->size - COLOUR_HEADER_SIZE;
        if (!read_bytes(decoder, box->offset, &method, 1)) return false;
        if (method == RESTRICTED_ICC) return give_profile(decoder, offset, size, image);
        if (method != ENUMERATED) continue;
        if (!read_bytes(decoder, offset, &code, sizeof code)) return false;
        image->color_space = enumerated_space(ntohl(code));
        return ntohl(code) != ENUMERATED_LAB ||
               give_lab(decoder, offset + sizeof code, size - sizeof code, image);
    }
    return true;
}

static bool map_channel(const Decoder *decoder, const opj_image_t *image, jet2k_channel_source source,
                        opj_image_comp_t *channel)
{
    const jet2k_info *info = info_of(decoder);
    REQUIRE(source.component < image->numcomps && source.palette_column < (int)info->palette_column_count,
            &decoder->codec,
            "the component mapping box names a component or palette column that does not exist");
    const OPJ_INT32 *from = image->comps[source.component].data;
    *channel = image->comps[source.component];
    const size_t count = sample_count(channel);
    OPJ_INT32 *to = channel->data = opj_image_data_alloc(MAX(count, 1) * sizeof *to);
    REQUIRE(to, &decoder->codec, "there is not enough memory to apply the palette");
    if (source.palette_column < 0) return memcpy(to, from, count * sizeof *to), true;
    const jet2k_palette_column *column = &info->palette[source.palette_column];
    const int32_t last = (int32_t)info->palette_entries - 1;
    channel->prec = column->bits, channel->sgnd = column->is_signed;
    for (size_t i = 0; i < count; i++) to[i] = column->entries[MIN(MAX(from[i], 0), last)];
    return true;
}

static bool apply_palette(const Decoder *decoder, opj_image_t *image)
{
    const jet2k_info *info = info_of(decoder);
    const uint32_t count = info->channel_source_count;
    if (!info->palette || !count) return true;
    opj_image_comp_t *channels = calloc(count, sizeof *channels);
    REQUIRE(channels, &decoder->codec, "there is not enough memory");
    bool mapped = true;
    for (uint32_t c = 0; mapped && c < count; c++)
        mapped = map_channel(decoder, image, info->channel_sources[c], &channels[c]);
    free_samples(image), free(image->comps);
    image->comps = channels, image->numcomps = count;
    return mapped;
}

/* Each colour changes places with the channel that is where it belongs. */
static bool order_channels(const Decoder *decoder, opj_image_t *image)
{
    const jet2k_info *info = info_of(decoder);
    const uint32_t count = image->numcomps;
    if (!info->channel_meaning_count) return true;
    uint32_t *origins = calloc(2 * (size_t)count, sizeof *origins);
    REQUIRE(origins, &decoder->codec, "there is not enough memory");
    uint32_t *places = origins + count; /* the inverse */
    for (uint32_t c = 0; c < count; c++) origins[c] = places[c] = c;
    for (uint32_t i = 0; i < info->channel_meaning_count; i++) {
        const jet2k_channel_meaning *meaning = &info->channel_meanings[i];
        if (meaning->channel >= count) continue;
        const uint32_t from = places[meaning->channel], to = meaning->colour - 1;
        image->comps[from].alpha = (OPJ_UINT16)meaning->type;
        if (meaning->type || to >= count) continue;
        opj_image_comp_t displaced = image->comps[to];
        image->comps[to] = image->comps[from], image->comps[from] = displaced;
        origins[from] = origins[to], origins[to] = meaning->channel;
        places[origins[from]] = from, places[meaning->channel] = to;
    }
    free(origins);
    return true;
}

bool apply_boxes(const Decoder *decoder, opj_image_t *image)
{
    return give_colour(decoder, image) && apply_palette(decoder, image) && order_channels(decoder, image);
}
