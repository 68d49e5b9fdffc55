/* What decoders and encoders share: the context, the threads and the messages. */
#ifndef DROPIN_CODEC_H
#define DROPIN_CODEC_H

#include <jet2k.h>
#include <openjpeg.h>

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The flags of the COD marker. */
enum { HAS_PRECINCTS = 1, HAS_SOP = 2, HAS_EPH = 4 };

typedef struct Handler {
    opj_msg_callback call;
    void *user;
} Handler;

/* The first member of a decoder or an encoder. */
typedef struct Codec {
    void (*release)(struct Codec *codec); /* which also tells the two apart */
    bool has_boxes;
    uint32_t threads;
    Handler on_error, on_warning;
} Codec;

/* A zeroed struct of `size` bytes that starts with a Codec, or NULL. */
void *create_codec(size_t size, OPJ_CODEC_FORMAT format, void (*release)(Codec *codec));

/* NULL unless the handle was created with this `release`. */
void *codec_of_kind(opj_codec_t *handle, void (*release)(Codec *codec), const char *kind);

/* One for the process, since programs make a codec for every tile. NULL after an error message. */
jet2k_context *shared_context(const Codec *codec);

__attribute__((format(printf, 2, 3))) void tell(const Handler *handler, const char *format, ...);
#define FAIL(codec, ...) (tell(&(codec)->on_error, __VA_ARGS__), false)
#define REQUIRE(condition, codec, ...)                     \
    do {                                                   \
        if (!(condition)) return FAIL(codec, __VA_ARGS__); \
    } while (0)

/* Passes on the message of a call that failed. */
static inline bool succeeded(const Codec *codec, const jet2k_report *report)
{
    return !report->status || FAIL(codec, "%s", report->message);
}

#endif
