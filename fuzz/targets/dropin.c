/* The drop-in libopenjp2 under any sequence of calls, in order or not. */
#include "support/fuzz.h"

#include <openjpeg.h>

enum { MOST_SAMPLES = 1 << 17, MOST_STEPS = 8 };

typedef struct Session {
    File file;
    size_t position, read_size;
    opj_codec_t *codec;
    opj_stream_t *stream;
    opj_image_t *image;
    opj_dparameters_t parameters;
} Session;

static OPJ_SIZE_T read_some(void *buffer, OPJ_SIZE_T size, void *user)
{
    Session *session = user;
    if (session->position >= session->file.size) return (OPJ_SIZE_T)-1;
    size = MIN(size, MIN(session->read_size, session->file.size - session->position));
    memcpy(buffer, session->file.data + session->position, size);
    session->position += size;
    return size;
}

static OPJ_BOOL seek(OPJ_OFF_T to, void *user)
{
    ((Session *)user)->position = (size_t)to;
    return true;
}

static OPJ_SIZE_T discard(void *data, OPJ_SIZE_T size, void *user)
{
    (void)user;
    touch(data, size);
    return size;
}

static void listen(const char *message, void *user)
{
    (void)user;
    EXPECT(strlen(message) > strlen("jet2k: \n"), "a message is empty");
}

static void touch_image(const opj_image_t *image)
{
    touch(image->icc_profile_buf, image->icc_profile_len);
    for (const opj_image_comp_t *c = image->comps; c < image->comps + image->numcomps; c++)
        if (c->data) touch(c->data, (size_t)c->w * c->h * sizeof *c->data);
}

static void decode_next_tile(Session *session)
{
    OPJ_UINT32 index, size, count;
    OPJ_INT32 e[4];
    OPJ_BOOL more;
    if (!opj_read_tile_header(session->codec, session->stream, &index, &size, e, e + 1, e + 2, e + 3, &count,
                              &more) ||
        !more)
        return;
    size -= size && rarely();
    OPJ_BYTE *data = allocate(size);
    opj_decode_tile_data(session->codec, index, data, size, session->stream);
    free(data);
}

static void choose_parameters(opj_cparameters_t *parameters)
{
    opj_set_default_encoder_parameters(parameters);
    parameters->numresolution = (int)choose(8);
    parameters->irreversible = maybe();
    parameters->tcp_mct = (char)choose(3);
    parameters->prog_order = choose(6);
    parameters->mode = (int)choose(64);
    parameters->csty = (int)choose(8);
    parameters->res_spec = (int)choose(3);
    for (int i = 0; i < parameters->res_spec; i++)
        parameters->prcw_init[i] = parameters->prch_init[i] = (int)choose(256);
    parameters->tcp_numlayers = (int)choose(4);
    *(maybe() ? &parameters->cp_fixed_quality : &parameters->cp_disto_alloc) = 1;
    for (int i = 0; i < parameters->tcp_numlayers; i++)
        parameters->tcp_rates[i] = parameters->tcp_distoratio[i] = (float)choose(100);
    parameters->tile_size_on = rarely();
    parameters->cp_tdx = parameters->cp_tdy = 16 * (int)choose(8);
    if (rarely()) parameters->cblockw_init = 1 << choose(12);
    if (rarely()) parameters->tp_on = 1, parameters->tp_flag = "RLC"[choose(3)];
}

/* What was decoded goes back through the encoder, as in a converter. */
static void encode(opj_image_t *image)
{
    opj_cparameters_t parameters;
    choose_parameters(&parameters);
    opj_codec_t *codec = opj_create_compress(maybe() ? OPJ_CODEC_JP2 : OPJ_CODEC_J2K);
    opj_stream_t *stream = opj_stream_create(1024, OPJ_STREAM_WRITE);
    opj_stream_set_write_function(stream, discard);
    opj_set_error_handler(codec, listen, NULL);
    if (opj_setup_encoder(codec, &parameters, image) && opj_start_compress(codec, image, stream) &&
        opj_encode(codec, stream))
        opj_end_compress(codec, stream);
    opj_stream_destroy(stream);
    opj_destroy_codec(codec);
}

static void take_step(Session *session)
{
    opj_codec_t *codec = session->codec;
    opj_image_t *image = session->image;
    OPJ_UINT32 n[4];
    uint32_t step = choose(10);
    for (size_t i = 0; i < COUNT_OF(n); i++) n[i] = choose(256);
    switch (step) {
    case 0: opj_decode(codec, session->stream, image); break;
    case 1: opj_get_decoded_tile(codec, session->stream, image, n[0] % 8); break;
    case 2: decode_next_tile(session); break;
    case 3: opj_set_decode_area(codec, image, (int)n[0] % 64, (int)n[1] % 64, (int)n[2], (int)n[3]); break;
    case 4: opj_set_decoded_resolution_factor(codec, n[0] % 8); break;
    case 5:
        opj_set_decoded_components(codec, n[0] % 3, (OPJ_UINT32[]){n[1] % 4, n[2] % 4}, n[3] > 250);
        break;
    case 6: opj_destroy_cstr_info(&(opj_codestream_info_v2_t *){opj_get_cstr_info(codec)}); break;
    case 7: opj_end_decompress(codec, session->stream); break;
    case 8: opj_codec_set_threads(codec, (int)n[0] % 3); break;
    default: encode(image);
    }
    touch_image(image);
}

static void begin(Session *session)
{
    bool boxed = session->file.size && !session->file.data[0];
    session->codec = opj_create_decompress(boxed != rarely() ? OPJ_CODEC_JP2 : OPJ_CODEC_J2K);
    opj_set_error_handler(session->codec, listen, NULL);
    opj_set_warning_handler(session->codec, listen, NULL);
    opj_set_default_decoder_parameters(&session->parameters);
    session->parameters.cp_reduce = rarely() ? choose(4) : 0;
    session->parameters.cp_layer = rarely() ? choose(4) : 0;
    session->parameters.flags = rarely() ? OPJ_DPARAMETERS_IGNORE_PCLR_CMAP_CDEF_FLAG : 0;
    opj_setup_decoder(session->codec, &session->parameters);
    opj_decoder_set_strict_mode(session->codec, maybe());

    session->read_size = maybe() ? 1 + choose(256) : SIZE_MAX;
    session->stream = opj_stream_create(maybe() ? 64 : 1 << 16, OPJ_STREAM_READ);
    opj_stream_set_user_data(session->stream, session, NULL);
    opj_stream_set_read_function(session->stream, read_some);
    if (maybe()) opj_stream_set_seek_function(session->stream, seek);
    uint32_t size = (uint32_t)session->file.size;
    opj_stream_set_user_data_length(session->stream, CHOOSE_FROM(size, size, size, size + 100, UINT32_MAX));
}

void fuzz(const uint8_t *data, size_t size)
{
    Session session = {{data, size}};
    begin(&session);
    if (opj_read_header(session.stream, session.codec, &session.image)) {
        const opj_image_t *image = session.image;
        touch_image(image);
        /* As a careful program does, it looks before it decodes. */
        bool small =
            (uint64_t)(image->x1 - image->x0) * (image->y1 - image->y0) <= MOST_SAMPLES / image->numcomps;
        for (uint32_t steps = 1 + choose(MOST_STEPS); small && steps; steps--) take_step(&session);
    }
    opj_image_destroy(session.image);
    opj_stream_destroy(session.stream);
    opj_destroy_codec(session.codec);
}
