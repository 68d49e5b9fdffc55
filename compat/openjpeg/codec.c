#include "codec.h"

#include <stdarg.h>
#include <stdatomic.h>

/* A failure is not kept, since memory may be free the next time. */
jet2k_context *shared_context(const Codec *codec)
{
    static _Atomic(jet2k_context *) shared;
    if (shared) return shared;
    jet2k_context *created;
    jet2k_report report;
    jet2k_context_create(NULL, &created, &report);
    if (!succeeded(codec, &report)) return NULL;
    if (!atomic_compare_exchange_strong(&shared, &(jet2k_context *){NULL}, created))
        jet2k_context_destroy(created);
    return shared;
}

void tell(const Handler *handler, const char *format, ...)
{
    if (!handler->call) return;
    char text[400], line[sizeof text + 16];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    snprintf(line, sizeof line, "jet2k: %s\n", text);
    handler->call(line, handler->user);
}

/* Programs choose their calls by it, so it is that of the header. */
const char *opj_version(void) { return OPENJPEG_VERSION; }

OPJ_BOOL opj_has_thread_support(void) { return true; }

int opj_get_num_cpus(void)
{
    const jet2k_context *context = shared_context(&(Codec){0});
    return context ? (int)jet2k_context_threads(context) : 1;
}

static long default_threads(void)
{
    const char *text = getenv("OPJ_NUM_THREADS");
    return !text ? 1 : !strcmp(text, "ALL_CPUS") ? opj_get_num_cpus() : strtol(text, NULL, 10);
}

void *create_codec(size_t size, OPJ_CODEC_FORMAT format, void (*release)(Codec *codec))
{
    Codec *codec = format == OPJ_CODEC_J2K || format == OPJ_CODEC_JP2 ? calloc(1, size) : NULL;
    if (!codec) return NULL;
    *codec = (Codec){release, format == OPJ_CODEC_JP2, .threads = 1};
    opj_codec_set_threads((opj_codec_t *)codec, (int)default_threads());
    return codec;
}

void *codec_of_kind(opj_codec_t *handle, void (*release)(Codec *codec), const char *kind)
{
    Codec *codec = (Codec *)handle;
    return codec && (codec->release == release || FAIL(codec, "the codec is not %s", kind)) ? codec : NULL;
}

void opj_destroy_codec(opj_codec_t *p_codec)
{
    Codec *codec = (Codec *)p_codec;
    if (codec) codec->release(codec);
    free(codec);
}

OPJ_BOOL opj_codec_set_threads(opj_codec_t *p_codec, int num_threads)
{
    if (!p_codec || num_threads < 0) return false;
    ((Codec *)p_codec)->threads = (uint32_t)MAX(num_threads, 1);
    return true;
}

OPJ_BOOL opj_set_error_handler(opj_codec_t *p_codec, opj_msg_callback p_callback, void *p_user_data)
{
    if (p_codec) ((Codec *)p_codec)->on_error = (Handler){p_callback, p_user_data};
    return p_codec != NULL;
}

OPJ_BOOL opj_set_warning_handler(opj_codec_t *p_codec, opj_msg_callback p_callback, void *p_user_data)
{
    if (p_codec) ((Codec *)p_codec)->on_warning = (Handler){p_callback, p_user_data};
    return p_codec != NULL;
}

/* There are no messages of progress. */
OPJ_BOOL opj_set_info_handler(opj_codec_t *p_codec, opj_msg_callback p_callback, void *p_user_data)
{
    (void)p_callback, (void)p_user_data;
    return p_codec != NULL;
}
