/* Makes the calls that its arguments name, on whichever libopenjp2 is loaded.
 *
 *     openjpeg_steps FILE SAMPLES STEP...
 *
 * What the calls say is printed, and what they decode goes to SAMPLES as int32. What they encode
 * goes to the file "copy", in the same format. */
#include <openjpeg.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static FILE *input, *samples;
static pthread_t caller;
static size_t bytes_read;
static OPJ_CODEC_FORMAT format;
static opj_codec_t *codec, *encoder;
static opj_stream_t *stream, *output;
static opj_image_t *image;
static opj_dparameters_t parameters;

static FILE *on_calling_thread(void *file)
{
    if (!pthread_equal(caller, pthread_self())) abort();
    return file;
}

/* Short reads are allowed. */
static OPJ_SIZE_T read_some(void *buffer, OPJ_SIZE_T size, void *file)
{
    size = fread(buffer, 1, size < 5000 ? size : 5000, on_calling_thread(file));
    bytes_read += size;
    return size ? size : (OPJ_SIZE_T)-1;
}

static OPJ_BOOL seek(OPJ_OFF_T to, void *file) { return !fseek(on_calling_thread(file), to, SEEK_SET); }
static OPJ_OFF_T skip(OPJ_OFF_T by, void *file)
{
    return fseek(on_calling_thread(file), by, SEEK_CUR) ? -1 : by;
}
static void complain(const char *message, void *kind) { fprintf(stderr, "%s: %s", (char *)kind, message); }

static bool show_image(bool decoded)
{
    printf("image %u,%u,%u,%u colour %d profile %u", image->x0, image->y0, image->x1, image->y1,
           image->color_space, image->icc_profile_len);
    for (int i = 0; image->icc_profile_buf && i < 36; i++) printf(" %x", image->icc_profile_buf[i]);
    puts("");
    for (const opj_image_comp_t *c = image->comps; c < image->comps + image->numcomps; c++) {
        printf("  %ux%u at %u,%u step %u,%u bits %u signed %u factor %u resolution %u alpha %u\n", c->w, c->h,
               c->x0, c->y0, c->dx, c->dy, c->prec, c->sgnd, c->factor, decoded ? c->resno_decoded : 0,
               c->alpha);
        if (decoded) fwrite(c->data, sizeof *c->data, (size_t)c->w * c->h, samples);
    }
    return true;
}

static bool show_coding(void)
{
    opj_codestream_info_v2_t *info = opj_get_cstr_info(codec);
    if (!info) return false;
    const opj_tile_info_v2_t *tile = &info->m_default_tile_info;
    printf("tiles %ux%u of %ux%u at %u,%u style %u order %d layers %u transform %u\n", info->tw, info->th,
           info->tdx, info->tdy, info->tx0, info->ty0, tile->csty, tile->prg, tile->numlayers, tile->mct);
    for (const opj_tccp_info_t *c = tile->tccp_info; c < tile->tccp_info + info->nbcomps; c++) {
        printf(
            "  style %u resolutions %u blocks %u,%u,%u wavelet %u guard %u shift %d precinct %u,%u steps %u",
            c->csty, c->numresolutions, c->cblkw, c->cblkh, c->cblksty, c->qmfbid, c->numgbits, c->roishift,
            c->prcw[0], c->prch[0], c->qntsty);
        for (int i = 0; i < OPJ_J2K_MAXBANDS && c->stepsizes_expn[i]; i++)
            printf(" %u/%u", c->stepsizes_mant[i], c->stepsizes_expn[i]);
        puts("");
    }
    opj_destroy_cstr_info(&info);
    return !info;
}

static uint32_t reduced(OPJ_INT32 edge, uint32_t step, uint32_t factor)
{
    return (uint32_t)((edge + ((int64_t)step << factor) - 1) / ((int64_t)step << factor));
}

static void write_tile_samples(const uint8_t *data, const OPJ_INT32 edges[4])
{
    for (const opj_image_comp_t *c = image->comps; c < image->comps + image->numcomps; c++) {
        size_t count = (size_t)(reduced(edges[2], c->dx, c->factor) - reduced(edges[0], c->dx, c->factor)) *
                       (reduced(edges[3], c->dy, c->factor) - reduced(edges[1], c->dy, c->factor));
        for (size_t size = c->prec <= 8 ? 1 : c->prec <= 16 ? 2 : 4; count--; data += size) {
            uint32_t value = 0, sign = c->sgnd ? 1u << (8 * size - 1) : 0;
            memcpy(&value, data, size);
            value = (value ^ sign) - sign;
            fwrite(&value, sizeof value, 1, samples);
        }
    }
}

static bool read_tiles(void)
{
    for (;;) {
        OPJ_UINT32 index, size, count;
        OPJ_INT32 e[4];
        OPJ_BOOL more;
        if (!opj_read_tile_header(codec, stream, &index, &size, e, e + 1, e + 2, e + 3, &count, &more))
            return false;
        if (!more) return true;
        printf("tile %u of %u bytes %d,%d,%d,%d components %u\n", index, size, e[0], e[1], e[2], e[3], count);
        uint8_t *data = malloc(size + !size);
        bool decoded = opj_decode_tile_data(codec, index, data, size, stream);
        if (decoded) write_tile_samples(data, e);
        if (decoded && encoder) decoded = opj_write_tile(encoder, index, data, size, output);
        free(data);
        if (!decoded) return false;
    }
}

static OPJ_SIZE_T write_some(void *data, OPJ_SIZE_T size, void *file)
{
    return fwrite(data, 1, size < 5000 ? size : 5000, on_calling_thread(file));
}

static void close_file(void *file) { fclose(file); }

/* With the input's tiles, and room for so many bytes. */
static bool start_encoding(size_t room)
{
    opj_codestream_info_v2_t *info = opj_get_cstr_info(codec);
    opj_cparameters_t settings;
    opj_set_default_encoder_parameters(&settings);
    settings.tile_size_on = true, settings.numresolution = 2;
    settings.cp_tx0 = info->tx0, settings.cp_ty0 = info->ty0, settings.cp_tdx = info->tdx,
    settings.cp_tdy = info->tdy;
    opj_destroy_cstr_info(&info);
    output = opj_stream_default_create(OPJ_STREAM_WRITE);
    opj_stream_set_write_function(output, write_some);
    FILE *file = room ? fmemopen(NULL, room, "w+") : fopen("copy", "wb");
    setbuf(file, NULL);
    opj_stream_set_user_data(output, file, close_file);
    encoder = opj_create_compress(format);
    opj_set_error_handler(encoder, complain, "error");
    return opj_setup_encoder(encoder, &settings, image) && opj_codec_set_threads(encoder, 2) &&
           opj_start_compress(encoder, image, output);
}

static bool take_step(const char *name, const OPJ_UINT32 *n, uint32_t count)
{
#define IS(text) !strcmp(name, text)
    if (IS("reduce")) return parameters.cp_reduce = n[0], opj_setup_decoder(codec, &parameters);
    if (IS("layers")) return parameters.cp_layer = n[0], opj_setup_decoder(codec, &parameters);
    if (IS("flags")) return parameters.flags = n[0], opj_setup_decoder(codec, &parameters);
    if (IS("strict")) return opj_decoder_set_strict_mode(codec, (int)n[0]);
    if (IS("threads")) return opj_codec_set_threads(codec, (int)n[0]);
    if (IS("length")) return opj_stream_set_user_data_length(stream, n[0]), true;
    if (IS("rewrite")) return freopen("rewritten", "rb", input);
    if (IS("seekable"))
        return opj_stream_set_seek_function(stream, seek), opj_stream_set_skip_function(stream, skip), true;
    if (IS("header")) return opj_read_header(stream, codec, &image) && show_image(false);
    if (IS("coding")) return show_coding();
    if (IS("factor")) return opj_set_decoded_resolution_factor(codec, n[0]);
    if (IS("components")) return opj_set_decoded_components(codec, count, n, OPJ_FALSE);
    if (IS("area")) return opj_set_decode_area(codec, image, n[0], n[1], n[2], n[3]) && show_image(false);
    if (IS("decode")) return opj_decode(codec, stream, image) && show_image(true);
    if (IS("tile")) return opj_get_decoded_tile(codec, stream, image, n[0]) && show_image(true);
    if (IS("tiles")) return read_tiles();
    if (IS("end")) return opj_end_decompress(codec, stream);
    if (IS("start")) return start_encoding(n[0]);
    if (IS("encode")) return opj_encode(encoder, output);
    if (IS("write")) return opj_write_tile(encoder, n[0], (OPJ_BYTE *)&parameters, n[1], output);
    if (IS("finish")) return opj_end_compress(encoder, output);
    if (IS("bytes")) return printf("read %zu\n", bytes_read);
    abort();
}

int main(int argc, char **argv)
{
    if (argc < 3 || !(input = fopen(argv[1], "rb")) || !(samples = fopen(argv[2], "wb"))) return 2;
    caller = pthread_self();
    const char *suffix = strrchr(argv[1], '.');
    format = suffix && !strncmp(suffix, ".jp", 3) ? OPJ_CODEC_JP2 : OPJ_CODEC_J2K;
    codec = opj_create_decompress(format);
    opj_set_error_handler(codec, complain, "error");
    opj_set_warning_handler(codec, complain, "warning");
    opj_set_default_decoder_parameters(&parameters);
    opj_setup_decoder(codec, &parameters);
    stream = opj_stream_create(1024, OPJ_STREAM_READ);
    opj_stream_set_read_function(stream, read_some);
    opj_stream_set_user_data(stream, input, NULL);
    fseek(input, 0, SEEK_END);
    opj_stream_set_user_data_length(stream, ftell(input));
    rewind(input);

    bool succeeded = true;
    for (int i = 3; i < argc && succeeded; i++) {
        OPJ_UINT32 numbers[4] = {0}, count = 0;
        const char *name = strtok(argv[i], "=");
        for (const char *text; count < 4 && (text = strtok(NULL, ","));)
            numbers[count++] = (OPJ_UINT32)strtol(text, NULL, 10);
        succeeded = take_step(name, numbers, count);
        if (!succeeded) printf("%s failed\n", name);
    }
    opj_stream_destroy(stream), opj_stream_destroy(output);
    opj_destroy_codec(codec), opj_destroy_codec(encoder);
    opj_image_destroy(image);
    fclose(input), fclose(samples);
    return !succeeded;
}
