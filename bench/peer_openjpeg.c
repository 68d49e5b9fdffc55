#include "bench.h"
#include "peer.h"

#include <openjpeg.h>
#include <stdlib.h>
#include <string.h>

/* Reads larger than the stream's buffer bypass it, so a small one saves OpenJPEG a copy. */
enum { STREAM_BUFFER_SIZE = 4096 };

struct OpenjpegFile {
    Bytes bytes;
    size_t position;
    opj_stream_t *stream;
    opj_codec_t *codec;
    opj_image_t *image;
};

static OPJ_SIZE_T read_bytes(void *buffer, OPJ_SIZE_T size, void *user)
{
    OpenjpegFile *file = user;
    if (file->position >= file->bytes.size) return (OPJ_SIZE_T)-1;
    if (size > file->bytes.size - file->position) size = file->bytes.size - file->position;
    memcpy(buffer, file->bytes.data + file->position, size);
    file->position += size;
    return size;
}

static OPJ_OFF_T skip_bytes(OPJ_OFF_T count, void *user)
{
    ((OpenjpegFile *)user)->position += (size_t)count;
    return count;
}

static OPJ_BOOL seek(OPJ_OFF_T position, void *user)
{
    ((OpenjpegFile *)user)->position = (size_t)position;
    return OPJ_TRUE;
}

OpenjpegFile *openjpeg_open(Bytes codestream, uint32_t reduce)
{
    OpenjpegFile *file = allocate(sizeof *file);
    file->bytes = codestream;
    file->stream = opj_stream_create(STREAM_BUFFER_SIZE, OPJ_TRUE);
    opj_stream_set_user_data(file->stream, file, NULL);
    opj_stream_set_user_data_length(file->stream, codestream.size);
    opj_stream_set_read_function(file->stream, read_bytes);
    opj_stream_set_skip_function(file->stream, skip_bytes);
    opj_stream_set_seek_function(file->stream, seek);

    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    parameters.cp_reduce = reduce;
    file->codec = opj_create_decompress(codestream.data[0] ? OPJ_CODEC_J2K : OPJ_CODEC_JP2);
    if (opj_setup_decoder(file->codec, &parameters) && opj_decoder_set_strict_mode(file->codec, OPJ_FALSE) &&
        opj_read_header(file->stream, file->codec, &file->image))
        return file;
    openjpeg_close(file);
    return NULL;
}

void openjpeg_close(OpenjpegFile *file)
{
    opj_image_destroy(file->image);
    opj_destroy_codec(file->codec);
    opj_stream_destroy(file->stream);
    free(file);
}

static bool read_header(Bytes codestream)
{
    OpenjpegFile *file = openjpeg_open(codestream, 0);
    if (file) openjpeg_close(file);
    return file != NULL;
}

static bool fits(const opj_image_t *image, const Picture *picture)
{
    if (image->numcomps != picture->shape.channel_count) return false;
    for (uint32_t c = 0; c < image->numcomps; c++) {
        const opj_image_comp_t *component = &image->comps[c];
        const jet2k_channel *channel = &picture->channels[c];
        if (!component->data || component->w != channel->width || component->h != channel->height)
            return false;
    }
    return true;
}

static bool decode_area(OpenjpegFile *file, Picture *picture)
{
    if (!opj_decode(file->codec, file->stream, file->image) || !fits(file->image, picture)) return false;
    const opj_image_comp_t *components = file->image->comps;
    uint32_t count = file->image->numcomps;
    const int32_t **rows = allocate(count * sizeof *rows);
    for (uint32_t y = 0; y < picture->shape.height; y++) {
        for (uint32_t c = 0; c < count; c++) {
            if (y >= components[c].h) continue;
            rows[c] = components[c].data + (size_t)y * components[c].w;
            if (picture->shape.subsampled) picture_store_plane_row(picture, c, y, rows[c]);
        }
        if (!picture->shape.subsampled) picture_store_pixels(picture, y, rows);
    }
    free(rows);
    return true;
}

bool openjpeg_decode_window(OpenjpegFile *file, jet2k_region region, Picture *picture)
{
    return opj_set_decode_area(file->codec, file->image, (int32_t)region.x, (int32_t)region.y,
                               (int32_t)(region.x + region.width), (int32_t)(region.y + region.height)) &&
           decode_area(file, picture);
}

static bool decode(Bytes codestream, uint32_t reduce, Picture *picture)
{
    OpenjpegFile *file = openjpeg_open(codestream, reduce);
    if (!file) return false;
    bool decoded = decode_area(file, picture);
    openjpeg_close(file);
    return decoded;
}

typedef struct {
    uint8_t *data;
    size_t size, capacity;
} Written;

static OPJ_SIZE_T write_bytes(void *buffer, OPJ_SIZE_T size, void *user)
{
    Written *written = user;
    if (size > written->capacity - written->size) {
        written->capacity = 2 * (written->size + size);
        written->data = realloc(written->data, written->capacity);
        if (!written->data) die("no memory for OpenJPEG's output");
    }
    memcpy(written->data + written->size, buffer, size);
    written->size += size;
    return size;
}

static opj_image_t *image_of(const Picture *picture)
{
    const jet2k_shape *shape = &picture->shape;
    opj_image_cmptparm_t *components = allocate(shape->channel_count * sizeof *components);
    for (uint32_t c = 0; c < shape->channel_count; c++) {
        const jet2k_channel *channel = &picture->channels[c];
        components[c] =
            (opj_image_cmptparm_t){channel->step_x, channel->step_y,       channel->width,
                                   channel->height, .prec = channel->bits, .sgnd = channel->is_signed};
    }
    opj_image_t *image = opj_image_create(shape->channel_count, components, OPJ_CLRSPC_UNSPECIFIED);
    free(components);
    if (!image) die("no memory for OpenJPEG's picture");
    image->x1 = shape->width;
    image->y1 = shape->height;
    for (uint32_t y = 0; y < shape->height; y++)
        for (uint32_t c = 0; c < shape->channel_count; c++)
            if (y < image->comps[c].h)
                picture_load_row(picture, c, y, image->comps[c].data + (size_t)y * image->comps[c].w);
    return image;
}

static void set_geometry(opj_cparameters_t *parameters, const jet2k_encode_options *options)
{
    if (options->has_levels) parameters->numresolution = (int)options->levels + 1;
    parameters->tile_size_on = options->tile.width != 0;
    parameters->cp_tdx = (int)options->tile.width;
    parameters->cp_tdy = (int)options->tile.height;
    if (options->block.width) {
        parameters->cblockw_init = (int)options->block.width;
        parameters->cblockh_init = (int)options->block.height;
    }
    if (!options->precinct_count) return;
    parameters->csty |= 1;
    parameters->res_spec = parameters->numresolution;
    for (int i = 0; i < parameters->res_spec; i++) {
        parameters->prcw_init[i] = (int)options->precincts->width;
        parameters->prch_init[i] = (int)options->precincts->height;
    }
}

static Bytes encode(const Picture *picture, const jet2k_encode_options *options)
{
    static Written written;
    written.size = 0;
    opj_cparameters_t parameters;
    opj_set_default_encoder_parameters(&parameters);
    set_geometry(&parameters, options);
    uint32_t last = options->layers ? options->layers - 1 : 0;
    parameters.tcp_numlayers = (int)last + 1;
    parameters.cp_disto_alloc = 1;
    for (uint32_t i = 0; i < last; i++) parameters.tcp_rates[i] = (float)options->layer_ratios[i];
    parameters.tcp_rates[last] = (float)options->ratio;
    parameters.irreversible = options->ratio > 0;
    parameters.mode = (int)options->block_style;
    parameters.tcp_mct = (char)picture_is_rgb(picture);

    opj_image_t *image = image_of(picture);
    opj_codec_t *codec = opj_create_compress(OPJ_CODEC_J2K);
    opj_stream_t *stream = opj_stream_create(OPJ_J2K_STREAM_CHUNK_SIZE, OPJ_FALSE);
    opj_stream_set_user_data(stream, &written, NULL);
    opj_stream_set_write_function(stream, write_bytes);
    if (!opj_setup_encoder(codec, &parameters, image) || !opj_start_compress(codec, image, stream) ||
        !opj_encode(codec, stream) || !opj_end_compress(codec, stream))
        written.size = 0;
    opj_stream_destroy(stream);
    opj_destroy_codec(codec);
    opj_image_destroy(image);
    return (Bytes){written.data, written.size};
}

const Peer openjpeg = {"OpenJPEG", "OpenJPEG ms", opj_version, read_header, decode, encode, true};
