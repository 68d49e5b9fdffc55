/* Encoding an image struct, or tile after tile. The file is written in order, once all of it is known. */
#include "settings.h"
#include "stream.h"

typedef struct Encoder {
    Codec codec;
    Settings settings;
    jet2k_plane *planes; /* once started: the image's samples, or one row of tiles */
    jet2k_encoder *rows; /* if the tiles come one by one */
    uint32_t next_tile;
    bool is_written;
} Encoder;

static void stop_encoding(Encoder *encoder)
{
    for (uint32_t c = 0; encoder->planes && c < encoder->settings.picture.channel_count; c++)
        free(encoder->planes[c].data);
    free(encoder->planes);
    jet2k_encoder_destroy(encoder->rows);
    encoder->planes = NULL, encoder->rows = NULL, encoder->next_tile = 0;
}

static void release_encoder(Codec *codec)
{
    stop_encoding((Encoder *)codec);
    free_settings(&((Encoder *)codec)->settings);
}

opj_codec_t *opj_create_compress(OPJ_CODEC_FORMAT format)
{
    return create_codec(sizeof(Encoder), format, release_encoder);
}

static Encoder *as_encoder(opj_codec_t *handle)
{
    return codec_of_kind(handle, release_encoder, "an encoder");
}

static bool is_set_up(const Encoder *encoder)
{
    return encoder &&
           (encoder->settings.channels || FAIL(&encoder->codec, "the encoder has not been set up"));
}

static bool is_started(const Encoder *encoder)
{
    return encoder && (encoder->planes || FAIL(&encoder->codec, "no compression is under way"));
}

static bool is_output(const Encoder *encoder, const Stream *stream)
{
    return (stream && !stream->is_input && stream->write) ||
           FAIL(&encoder->codec, "the stream is not one for writing");
}

/* ---- Settings */

void opj_set_default_encoder_parameters(opj_cparameters_t *parameters)
{
    if (!parameters) return;
    *parameters = (opj_cparameters_t){.numresolution = 6,
                                      .cblockw_init = 64,
                                      .cblockh_init = 64,
                                      .roi_compno = -1,
                                      .subsampling_dx = 1,
                                      .subsampling_dy = 1,
                                      .decod_format = -1,
                                      .cod_format = -1};
}

/* This call has no error callback, so it only marks the parameters, for opj_setup_encoder to refuse. */
OPJ_BOOL opj_set_MCT(opj_cparameters_t *parameters, OPJ_FLOAT32 *pEncodingMatrix, OPJ_INT32 *p_dc_shift,
                     OPJ_UINT32 pNbComp)
{
    (void)pEncodingMatrix, (void)p_dc_shift, (void)pNbComp;
    if (parameters) parameters->tcp_mct = CUSTOM_TRANSFORM;
    return false;
}

OPJ_BOOL opj_setup_encoder(opj_codec_t *p_codec, opj_cparameters_t *parameters, opj_image_t *image)
{
    Encoder *encoder = as_encoder(p_codec);
    if (!encoder || !parameters || !image) return false;
    release_encoder(&encoder->codec);
    if (choose_settings(&encoder->settings, &encoder->codec, parameters, image)) return true;
    free_settings(&encoder->settings);
    return false;
}

OPJ_BOOL opj_encoder_set_extra_options(opj_codec_t *p_codec, const char *const *p_options)
{
    Encoder *encoder = as_encoder(p_codec);
    if (!is_set_up(encoder)) return false;
    for (; p_options && *p_options; p_options++)
        if (!add_extra_option(&encoder->settings, &encoder->codec, *p_options)) return false;
    return true;
}

/* As in OpenJPEG, the samples become the codec's, so the image may be destroyed straight away. */
OPJ_BOOL opj_start_compress(opj_codec_t *p_codec, opj_image_t *p_image, opj_stream_t *p_stream)
{
    Encoder *encoder = as_encoder(p_codec);
    if (!is_set_up(encoder) || !p_image || !is_output(encoder, (Stream *)p_stream)) return false;
    const jet2k_picture *picture = &encoder->settings.picture;
    REQUIRE(p_image->numcomps == picture->channel_count, &encoder->codec,
            "the image is not the one that was set up");
    stop_encoding(encoder);
    encoder->is_written = false, encoder->settings.options.threads = encoder->codec.threads;
    encoder->planes = calloc(picture->channel_count, sizeof *encoder->planes);
    REQUIRE(encoder->planes, &encoder->codec, "there is not enough memory");
    for (uint32_t i = 0; i < picture->channel_count; i++) {
        opj_image_comp_t *c = &p_image->comps[i];
        encoder->planes[i] =
            (jet2k_plane){c->data, sample_count(c) * sizeof *c->data, c->w * sizeof *c->data};
        c->data = NULL;
    }
    return true;
}

/* ---- The whole image */

static jet2k_output output_to(opj_stream_t *stream)
{
    return (jet2k_output){.write = write_stream, .user = stream};
}

OPJ_BOOL opj_encode(opj_codec_t *p_codec, opj_stream_t *p_stream)
{
    Encoder *encoder = as_encoder(p_codec);
    if (!is_started(encoder) || !is_output(encoder, (Stream *)p_stream)) return false;
    const Settings *settings = &encoder->settings;
    REQUIRE(!encoder->rows, &encoder->codec, "some tiles have been written already");
    for (uint32_t c = 0; c < settings->picture.channel_count; c++)
        REQUIRE(encoder->planes[c].data || !encoder->planes[c].size, &encoder->codec,
                "component %u has no samples", c);
    jet2k_context *context = shared_context(&encoder->codec);
    if (!context) return false;
    jet2k_output output = output_to(p_stream);
    jet2k_report report;
    jet2k_encode(context, &settings->picture,
                 &(jet2k_surface){.type = JET2K_SAMPLE_I32, .planes = encoder->planes}, &settings->options,
                 &output, &report);
    stop_encoding(encoder);
    return encoder->is_written = succeeded(&encoder->codec, &report);
}

/* ---- Tile after tile */

/* Empty past the last. */
static Area find_tile_area(const Settings *settings, uint32_t index)
{
    const jet2k_encode_options *o = &settings->options;
    const Area whole = area_of_picture(&settings->picture);
    if (!o->tile.width) return index ? (Area){0} : whole;
    const uint32_t across = divide_up(whole.x1 - o->tile_origin_x, o->tile.width);
    const uint64_t x = o->tile_origin_x + (uint64_t)(index % across) * o->tile.width;
    const uint64_t y = o->tile_origin_y + (uint64_t)(index / across) * o->tile.height;
    if (y >= whole.y1) return (Area){0};
    return (Area){(uint32_t)MAX(x, whole.x0), (uint32_t)MAX(y, whole.y0),
                  (uint32_t)MIN(x + o->tile.width, whole.x1), (uint32_t)MIN(y + o->tile.height, whole.y1)};
}

static bool start_rows(Encoder *encoder, jet2k_sample_type type)
{
    const Settings *settings = &encoder->settings;
    jet2k_context *context = shared_context(&encoder->codec);
    if (!context) return false;
    const uint32_t tile_height = settings->options.tile.height ? settings->options.tile.height : UINT32_MAX;
    for (uint32_t i = 0; i < settings->picture.channel_count; i++) {
        const jet2k_channel *c = &settings->channels[i];
        const size_t pitch = c->width * jet2k_sample_size(type);
        const size_t rows = MIN(divide_up(tile_height, c->step_y), c->height);
        free(encoder->planes[i].data);
        encoder->planes[i] = (jet2k_plane){calloc(MAX(rows, 1), MAX(pitch, 1)), rows * pitch, pitch};
        REQUIRE(encoder->planes[i].data, &encoder->codec, "there is not enough memory for a row of tiles");
    }
    jet2k_report report;
    jet2k_encoder_create(context, &settings->picture, &settings->options, &encoder->rows, &report);
    return succeeded(&encoder->codec, &report);
}

static void widen(int32_t *to, const uint8_t *from, size_t count, const jet2k_channel *channel)
{
    for (size_t i = 0; i < count; i++) {
        uint16_t value = from[i];
        if (channel->bits > 8) memcpy(&value, from + i * sizeof value, sizeof value);
        to[i] = !channel->is_signed ? value : channel->bits > 8 ? (int16_t)value : (int8_t)value;
    }
}

static void place_tile(const Encoder *encoder, Area tile, const uint8_t *data, size_t sample_size)
{
    const jet2k_picture *picture = &encoder->settings.picture;
    for (uint32_t i = 0; i < picture->channel_count; i++) {
        const jet2k_channel *c = &picture->channels[i];
        const jet2k_plane *plane = &encoder->planes[i];
        const size_t left = samples_between(picture->origin_x, tile.x0, c->step_x, 0) * sample_size;
        const size_t width = samples_between(tile.x0, tile.x1, c->step_x, 0), size = packed_size(c);
        const size_t height = samples_between(tile.y0, tile.y1, c->step_y, 0);
        for (size_t y = 0; y < height; y++, data += width * size) {
            void *row = (uint8_t *)plane->data + y * plane->row_pitch + left;
            if (size == sample_size)
                memcpy(row, data, width * size);
            else
                widen(row, data, width, c);
        }
    }
}

OPJ_BOOL opj_write_tile(opj_codec_t *p_codec, OPJ_UINT32 p_tile_index, OPJ_BYTE *p_data,
                        OPJ_UINT32 p_data_size, opj_stream_t *p_stream)
{
    Encoder *encoder = as_encoder(p_codec);
    if (!is_started(encoder) || !p_data || !is_output(encoder, (Stream *)p_stream)) return false;
    const Codec *codec = &encoder->codec;
    const jet2k_picture *picture = &encoder->settings.picture;
    const jet2k_sample_type type = common_packed_type(picture->channels, picture->channel_count);
    if (!encoder->rows && !start_rows(encoder, type)) return stop_encoding(encoder), false;
    const Area tile = find_tile_area(&encoder->settings, p_tile_index);
    REQUIRE(tile.y1, codec, "there is no tile %u", p_tile_index);
    REQUIRE(p_tile_index == encoder->next_tile, codec, "tiles go in order: %u is next, not %u",
            encoder->next_tile, p_tile_index);
    const uint64_t size = packed_tile_size(picture->channels, picture->channel_count, tile, 0);
    REQUIRE(size == p_data_size, codec, "tile %u needs %.0f bytes, not %u", p_tile_index, (double)size,
            p_data_size);
    place_tile(encoder, tile, p_data, jet2k_sample_size(type));
    encoder->next_tile++;
    if (tile.x1 < area_of_picture(picture).x1) return true;
    jet2k_report report;
    jet2k_encoder_push(encoder->rows, &(jet2k_surface){.type = type, .planes = encoder->planes},
                       tile.y1 - tile.y0, &report);
    return succeeded(codec, &report);
}

OPJ_BOOL opj_end_compress(opj_codec_t *p_codec, opj_stream_t *p_stream)
{
    Encoder *encoder = as_encoder(p_codec);
    if (!encoder || !is_output(encoder, (Stream *)p_stream)) return false;
    if (!encoder->rows) return encoder->is_written || FAIL(&encoder->codec, "nothing has been encoded");
    jet2k_output output = output_to(p_stream);
    jet2k_report report;
    jet2k_encoder_finish(encoder->rows, &output, &report);
    stop_encoding(encoder);
    return encoder->is_written = succeeded(&encoder->codec, &report);
}
