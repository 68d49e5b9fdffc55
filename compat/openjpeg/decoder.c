/* Reading the header, and decoding into an image struct. */
#include "decoder.h"

static void release_decoder(Codec *codec)
{
    Decoder *decoder = (Decoder *)codec;
    close_input(&decoder->input);
    free(decoder->chosen);
}

opj_codec_t *opj_create_decompress(OPJ_CODEC_FORMAT format)
{
    return create_codec(sizeof(Decoder), format, release_decoder);
}

static Decoder *as_decoder(opj_codec_t *handle)
{
    return codec_of_kind(handle, release_decoder, "a decoder");
}

Decoder *opened_decoder(opj_codec_t *codec, opj_stream_t *stream)
{
    Decoder *decoder = as_decoder(codec);
    if (!decoder || !(decoder->input.image || FAIL(&decoder->codec, "no header has been read"))) return NULL;
    if (stream) decoder->input.stream = (Stream *)stream;
    return decoder;
}

/* ---- Settings */

void opj_set_default_decoder_parameters(opj_dparameters_t *parameters)
{
    if (parameters) *parameters = (opj_dparameters_t){.decod_format = -1, .cod_format = -1};
}

static bool set_reduction(Decoder *decoder, uint32_t reduce)
{
    uint32_t levels = decoder->input.image ? info_of(decoder)->levels : UINT32_MAX;
    REQUIRE(reduce <= levels, &decoder->codec, "cannot reduce %u times: the file has %u wavelet levels",
            reduce, levels);
    decoder->reduce = reduce;
    return true;
}

OPJ_BOOL opj_setup_decoder(opj_codec_t *p_codec, opj_dparameters_t *parameters)
{
    Decoder *decoder = as_decoder(p_codec);
    if (!decoder || !parameters) return false;
    decoder->layers = parameters->cp_layer;
    decoder->ignores_boxes = parameters->flags & OPJ_DPARAMETERS_IGNORE_PCLR_CMAP_CDEF_FLAG;
    return set_reduction(decoder, parameters->cp_reduce);
}

OPJ_BOOL opj_set_decoded_resolution_factor(opj_codec_t *p_codec, OPJ_UINT32 res_factor)
{
    Decoder *decoder = as_decoder(p_codec);
    return decoder && set_reduction(decoder, res_factor);
}

OPJ_BOOL opj_decoder_set_strict_mode(opj_codec_t *p_codec, OPJ_BOOL strict)
{
    Decoder *decoder = as_decoder(p_codec);
    if (decoder) decoder->lenient = !strict;
    return decoder != NULL;
}

OPJ_BOOL opj_set_decoded_components(opj_codec_t *p_codec, OPJ_UINT32 numcomps,
                                    const OPJ_UINT32 *comps_indices, OPJ_BOOL apply_color_transforms)
{
    Decoder *decoder = opened_decoder(p_codec, NULL);
    if (!decoder) return false;
    const Codec *codec = &decoder->codec;
    REQUIRE(!apply_color_transforms, codec, "apply_color_transforms is not supported");
    for (uint32_t i = 0; i < numcomps; i++) {
        uint32_t index = comps_indices[i];
        REQUIRE(index < info_of(decoder)->component_count, codec, "there is no component %u", index);
        for (uint32_t k = 0; k < i; k++)
            REQUIRE(comps_indices[k] != index, codec, "component %u is asked for twice", index);
    }
    uint32_t *chosen = reallocarray(decoder->chosen, numcomps + 1, sizeof *chosen);
    REQUIRE(chosen, codec, "there is not enough memory");
    for (uint32_t i = 0; i < numcomps; i++) chosen[i] = comps_indices[i];
    decoder->chosen = chosen, decoder->chosen_count = numcomps;
    return true;
}

/* ---- Geometry */

static Area whole_area(const jet2k_info *info)
{
    return (Area){info->origin_x, info->origin_y, info->origin_x + info->width,
                  info->origin_y + info->height};
}

bool find_tile(const Decoder *decoder, uint32_t index, Area *area)
{
    jet2k_region tile = {0};
    jet2k_report report;
    jet2k_get_tile_region(decoder->input.image, index, &tile, &report);
    uint32_t x = info_of(decoder)->origin_x + tile.x, y = info_of(decoder)->origin_y + tile.y;
    *area = (Area){x, y, x + tile.width, y + tile.height};
    return succeeded(&decoder->codec, &report);
}

static void place_image(opj_image_t *image, Area area, uint32_t reduce)
{
    image->x0 = area.x0, image->y0 = area.y0, image->x1 = area.x1, image->y1 = area.y1;
    for (opj_image_comp_t *c = image->comps; c < image->comps + image->numcomps; c++) {
        c->x0 = divide_up(area.x0, c->dx), c->w = samples_between(area.x0, area.x1, c->dx, reduce);
        c->y0 = divide_up(area.y0, c->dy), c->h = samples_between(area.y0, area.y1, c->dy, reduce);
        c->factor = reduce;
    }
}

/* Starts afresh, since a palette or the program may have changed the components. They have no samples yet. */
static bool describe_components(const Decoder *decoder, opj_image_t *image, Area area)
{
    const jet2k_info *info = info_of(decoder);
    const uint32_t count = decoder->chosen_count ? decoder->chosen_count : info->component_count;
    free_samples(image);
    if (count > image->numcomps) {
        opj_image_comp_t *components = reallocarray(image->comps, count, sizeof *components);
        REQUIRE(components, &decoder->codec, "there is not enough memory");
        image->comps = components;
    }
    image->numcomps = count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = decoder->chosen_count ? decoder->chosen[i] : i;
        const jet2k_channel *c = &info->components[index];
        jet2k_coding coding;
        jet2k_get_coding(decoder->input.image, index, &coding, NULL);
        image->comps[i] = (opj_image_comp_t){c->step_x, c->step_y, .prec = c->bits, .sgnd = c->is_signed,
                                             .resno_decoded = coding.levels - decoder->reduce};
    }
    place_image(image, area, decoder->reduce);
    return true;
}

/* Programs try one format after the other, so the wrong one must fail. */
static bool check_header(Decoder *decoder)
{
    const jet2k_container container = info_of(decoder)->container;
    const bool has_boxes = decoder->codec.has_boxes;
    REQUIRE(container != JET2K_CONTAINER_JPEG, &decoder->codec, "the input is JPEG, not JPEG 2000");
    REQUIRE(has_boxes == (container != JET2K_CONTAINER_NONE), &decoder->codec, "the input is %s",
            has_boxes ? "a bare codestream, not a JP2 file" : "a JP2 file, not a bare codestream");
    return set_reduction(decoder, decoder->reduce);
}

OPJ_BOOL opj_read_header(opj_stream_t *p_stream, opj_codec_t *p_codec, opj_image_t **p_image)
{
    Decoder *decoder = as_decoder(p_codec);
    if (!decoder || !p_image) return false;
    *p_image = NULL;
    close_input(&decoder->input);
    if (!open_input(&decoder->input, &decoder->codec, (Stream *)p_stream) || !check_header(decoder))
        return close_input(&decoder->input), false;
    decoder->area = whole_area(info_of(decoder));
    decoder->chosen_count = decoder->next_tile = decoder->told_warnings = 0;
    opj_image_t *image = calloc(1, sizeof *image);
    REQUIRE(image, &decoder->codec, "there is not enough memory");
    if (!describe_components(decoder, image, decoder->area)) return free(image), false;
    *p_image = image;
    return true;
}

OPJ_BOOL opj_set_decode_area(opj_codec_t *p_codec, opj_image_t *p_image, OPJ_INT32 p_start_x,
                             OPJ_INT32 p_start_y, OPJ_INT32 p_end_x, OPJ_INT32 p_end_y)
{
    Decoder *decoder = opened_decoder(p_codec, NULL);
    if (!decoder || !p_image) return false;
    Area area = whole_area(info_of(decoder));
    if (p_start_x || p_start_y || p_end_x || p_end_y) {
        const Area asked = {p_start_x, p_start_y, p_end_x, p_end_y};
        area = (Area){MAX(area.x0, asked.x0), MAX(area.y0, asked.y0), MIN(area.x1, asked.x1),
                      MIN(area.y1, asked.y1)};
        REQUIRE((p_start_x | p_start_y | p_end_x | p_end_y) >= 0 && area.x0 < area.x1 && area.y0 < area.y1,
                &decoder->codec, "the area %d,%d,%d,%d is empty, negative or outside the picture", p_start_x,
                p_start_y, p_end_x, p_end_y);
        if (memcmp(&area, &asked, sizeof area) != 0)
            tell(&decoder->codec.on_warning, "the area reaches outside the picture, and is cut to it");
    }
    place_image(p_image, decoder->area = area, decoder->reduce);
    return true;
}

/* ---- Decoding */

static jet2k_decode_options options_for(const Decoder *decoder, Area area)
{
    const jet2k_info *info = info_of(decoder);
    return (jet2k_decode_options){
        {area.x0 - info->origin_x, area.y0 - info->origin_y, area.x1 - area.x0, area.y1 - area.y0},
        decoder->reduce,
        decoder->layers,
        JET2K_VIEW_COMPONENTS,
        decoder->chosen_count,
        decoder->chosen_count ? decoder->chosen : NULL,
        .ignore_other_tiles = true,
        .keep_transformed = decoder->chosen_count > 0,
        .threads = decoder->codec.threads};
}

bool decode_area(Decoder *decoder, Area area, const jet2k_plane *planes, jet2k_sample_type type)
{
    const Codec *codec = &decoder->codec;
    const jet2k_decode_options options = options_for(decoder, area);
    jet2k_report report;
    decode_input(&decoder->input, codec, &options, &(jet2k_surface){.type = type, .planes = planes}, &report);
    /* No box is jet2k's to apply here, and an open tile-part length is valid. */
    const uint32_t harmless = JET2K_WARNING_COLOUR_SPACE | JET2K_WARNING_OPEN_TILE_PART_LENGTH;
    for (uint32_t bits = report.warnings & ~harmless & ~decoder->told_warnings; bits; bits &= bits - 1)
        tell(&codec->on_warning, "%s", jet2k_warning_text((jet2k_warning)(bits & -bits)));
    decoder->told_warnings |= report.warnings;
    if (report.status != JET2K_PARTIAL || !decoder->lenient) return succeeded(codec, &report);
    tell(&codec->on_warning, "%s", report.message);
    return true;
}

static bool decode_samples(Decoder *decoder, opj_image_t *image, Area area, jet2k_plane *planes)
{
    bool is_empty = true;
    for (uint32_t c = 0; c < image->numcomps; c++) {
        size_t count = sample_count(&image->comps[c]), size = count * sizeof(OPJ_INT32);
        image->comps[c].data =
            count < SIZE_MAX / sizeof(OPJ_INT32) ? opj_image_data_alloc(MAX(size, 1)) : NULL;
        REQUIRE(image->comps[c].data, &decoder->codec, "there is not enough memory for %zu samples", count);
        planes[c] = (jet2k_plane){image->comps[c].data, size};
        is_empty &= !count;
    }
    return is_empty || decode_area(decoder, area, planes, JET2K_SAMPLE_I32);
}

static bool decode_image(Decoder *decoder, opj_image_t *image, Area area)
{
    if (!image || !describe_components(decoder, image, area)) return false;
    jet2k_plane *planes = calloc(image->numcomps, sizeof *planes);
    REQUIRE(planes, &decoder->codec, "there is not enough memory");
    bool applies_boxes = decoder->codec.has_boxes && !decoder->ignores_boxes && !decoder->chosen_count;
    bool decoded =
        decode_samples(decoder, image, area, planes) && (!applies_boxes || apply_boxes(decoder, image));
    free(planes);
    if (!decoded) free_samples(image);
    return decoded;
}

OPJ_BOOL opj_decode(opj_codec_t *p_decompressor, opj_stream_t *p_stream, opj_image_t *p_image)
{
    Decoder *decoder = opened_decoder(p_decompressor, p_stream);
    return decoder && decode_image(decoder, p_image, decoder->area);
}

OPJ_BOOL opj_get_decoded_tile(opj_codec_t *p_codec, opj_stream_t *p_stream, opj_image_t *p_image,
                              OPJ_UINT32 tile_index)
{
    Decoder *decoder = opened_decoder(p_codec, p_stream);
    Area tile;
    return decoder && find_tile(decoder, tile_index, &tile) && decode_image(decoder, p_image, tile);
}

/* The boxes after the codestream were read with the header. */
OPJ_BOOL opj_end_decompress(opj_codec_t *p_codec, opj_stream_t *p_stream)
{
    return p_stream && as_decoder(p_codec);
}
