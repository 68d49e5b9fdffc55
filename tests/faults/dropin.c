/* The drop-in libopenjp2 under faults: a call that fails tells the error handler, and one that succeeds is
 * right, also on a codec that has failed before. */
#include "sweep.h"

#include <openjpeg.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The file that is decoded must be longer than stdio's buffer. */
enum { SMALL_SIDE = 16, LARGE_SIDE = 96, CHANNELS = 3, STREAM_BUFFER = 256 };

typedef struct Setting {
    bool by_tiles, from_file, lenient;
    int side; /* of a picture to encode, which is two tiles high */
} Setting;

static char path[] = P_tmpdir "/jet2k-XXXXXX";
static Trial made; /* its result is the file that is decoded */

static void keep_error(const char *message, void *report)
{
    *(jet2k_report *)report = (jet2k_report){JET2K_ERROR_IO};
    snprintf(((jet2k_report *)report)->message, sizeof(jet2k_report){0}.message, "%s", message);
}

/* These have no handler to tell. */
static bool were_created(const void *codec, const void *stream, Result *result)
{
    if (!codec || !stream) keep_error("a constructor gave NULL", &result->report);
    return codec && stream;
}

static void conclude(bool succeeded, Result *result)
{
    if (succeeded == !result->report.status) return;
    result->report = (jet2k_report){JET2K_PARTIAL, .message = "the result and the error handler disagree"};
}

/* ---- Encoding */

static OPJ_SIZE_T write_bytes(void *data, OPJ_SIZE_T size, void *result)
{
    size = MIN(size, 2000);
    return append_to_result(result, data, size) ? (OPJ_SIZE_T)-1 : size;
}

static uint8_t sample_at(size_t index) { return (uint8_t)(index * index >> 3); }

static bool write_samples(const Setting *setting, opj_codec_t *codec, opj_image_t *image,
                          opj_stream_t *stream)
{
    uint8_t tile[SMALL_SIDE * SMALL_SIDE / 2 * CHANNELS];
    for (size_t i = 0; i < sizeof tile; i++) tile[i] = sample_at(i);
    for (int c = 0; c < CHANNELS; c++)
        for (int i = 0; i < setting->side * setting->side; i++)
            image->comps[c].data[i] = sample_at(i + 7 * c);
    if (!opj_start_compress(codec, image, stream)) return false;
    if (!setting->by_tiles) return opj_encode(codec, stream);
    return opj_write_tile(codec, 0, tile, sizeof tile, stream) &&
           opj_write_tile(codec, 1, tile, sizeof tile, stream);
}

static void encode(Trial *trial)
{
    Result *result = trial->results;
    const Setting *setting = trial->setting;
    const int side = setting->side;
    opj_image_cmptparm_t components[CHANNELS];
    for (int c = 0; c < CHANNELS; c++) components[c] = (opj_image_cmptparm_t){1, 1, side, side, .prec = 8};
    opj_image_t *image = opj_image_create(CHANNELS, components, OPJ_CLRSPC_SRGB);
    opj_codec_t *codec = image ? opj_create_compress(OPJ_CODEC_JP2) : NULL;
    opj_stream_t *stream = opj_stream_default_create(OPJ_STREAM_WRITE);
    if (were_created(codec, stream, result)) {
        opj_cparameters_t parameters;
        opj_set_default_encoder_parameters(&parameters);
        parameters.numresolution = 2, parameters.cp_comment = "a comment";
        parameters.tile_size_on = true, parameters.cp_tdx = side, parameters.cp_tdy = side / 2;
        image->x1 = image->y1 = side;
        opj_stream_set_write_function(stream, write_bytes);
        opj_stream_set_user_data(stream, result, NULL);
        opj_set_error_handler(codec, keep_error, &result->report);
        opj_codec_set_threads(codec, (int)trial->threads);
        conclude(opj_setup_encoder(codec, &parameters, image) &&
                     write_samples(setting, codec, image, stream) && opj_end_compress(codec, stream),
                 result);
    }
    opj_stream_destroy(stream), opj_destroy_codec(codec), opj_image_destroy(image);
}

/* ---- Decoding */

static OPJ_SIZE_T read_bytes(void *buffer, OPJ_SIZE_T size, void *user)
{
    size_t *position = user;
    size = MIN(size, made.results->size - *position);
    if (!size || FAULT_STRIKES(FAULT_READ)) return (OPJ_SIZE_T)-1;
    memcpy(buffer, made.results->bytes + *position, size);
    *position += size;
    return size;
}

/* One that fails may have moved all the same. */
static OPJ_BOOL seek(OPJ_OFF_T offset, void *position)
{
    *(size_t *)position = (size_t)offset;
    return !FAULT_STRIKES(FAULT_OPEN);
}

static opj_stream_t *open_stream(const Setting *setting, size_t *position)
{
    if (setting->from_file)
        return opj_stream_create_file_stream(path, setting->by_tiles ? STREAM_BUFFER : 1 << 20,
                                             OPJ_STREAM_READ);
    opj_stream_t *stream = opj_stream_create(STREAM_BUFFER, OPJ_STREAM_READ);
    opj_stream_set_read_function(stream, read_bytes);
    opj_stream_set_seek_function(stream, seek);
    opj_stream_set_user_data(stream, position, NULL);
    opj_stream_set_user_data_length(stream, made.results->size);
    return stream;
}

static bool read_samples(const Setting *setting, opj_codec_t *codec, opj_image_t *image, opj_stream_t *stream,
                         Result *result)
{
    if (!(setting->by_tiles ? opj_get_decoded_tile(codec, stream, image, 1)
                            : opj_decode(codec, stream, image)))
        return false;
    for (const opj_image_comp_t *c = image->comps; c < image->comps + image->numcomps; c++)
        for (size_t i = 0; i < (size_t)c->w * c->h; i++) result->bytes[result->size++] = (uint8_t)c->data[i];
    return true;
}

static void decode(Trial *trial)
{
    const Setting *setting = trial->setting;
    Result *result = trial->results;
    size_t position = 0;
    opj_image_t *image = NULL;
    opj_codec_t *codec = opj_create_decompress(OPJ_CODEC_JP2);
    opj_stream_t *stream = open_stream(setting, &position);
    if (were_created(codec, stream, result)) {
        opj_set_error_handler(codec, keep_error, &result->report);
        opj_codec_set_threads(codec, (int)trial->threads);
        opj_set_decoded_resolution_factor(codec, 1); /* which is quicker */
        opj_decoder_set_strict_mode(codec, !setting->lenient);
        bool succeeded = opj_read_header(stream, codec, &image);
        if (succeeded && !read_samples(setting, codec, image, stream, result)) {
            jet2k_report first = result->report;
            result->report.status = JET2K_OK;
            succeeded = first.status && read_samples(setting, codec, image, stream, result);
        }
        conclude(succeeded, result);
    }
    opj_stream_destroy(stream), opj_destroy_codec(codec), opj_image_destroy(image);
}

static const Exercise exercises[] = {
    {"encode", encode, &(const Setting){.side = SMALL_SIDE}, OWN_CONTEXT | LONG},
    {"encode_tiles", encode, &(const Setting){.by_tiles = true, .side = SMALL_SIDE}, OWN_CONTEXT | LONG},
    {"decode", decode, &(const Setting){0}, OWN_CONTEXT | LONG},
    {"decode_file", decode, &(const Setting){.from_file = true, .lenient = true}, OWN_CONTEXT | LONG},
    {"decode_tile", decode, &(const Setting){true, true, true}, OWN_CONTEXT | LONG},
};

/* The process's one context is made by the first call that has the memory for it. */
static bool make_file(void)
{
    made.setting = &(const Setting){.side = LARGE_SIDE}, made.threads = 1;
    for (unsigned turn = 0, struck = true; struck; turn++) {
        made.results->size = 0, made.results->report = (jet2k_report){0};
        arm_fault((Fault){FAULT_HEAP, turn});
        encode(&made);
        struck = disarm_fault();
    }
    int file = made.results->report.status ? -1 : mkstemp(path);
    return file >= 0 && write(file, made.results->bytes, made.results->size) > 0 && !close(file);
}

int main(int argc, char **argv)
{
    (void)argc;
    if (!make_file()) return puts(made.results->report.message), EXIT_FAILURE;
    int status = sweep_exercises(exercises, COUNT_OF(exercises), argv + 1);
    unlink(path);
    return status;
}
