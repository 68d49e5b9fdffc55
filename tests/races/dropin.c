/* The drop-in libopenjp2, whose codecs share one context. */
#include "races.h"

#include <openjpeg.h>
#include <stdlib.h>

typedef struct Cursor {
    const jet2k_source *file;
    size_t at;
} Cursor;

static OPJ_SIZE_T read_on(void *buffer, OPJ_SIZE_T size, void *user)
{
    Cursor *cursor = user;
    size = MIN(size, cursor->file->size - cursor->at);
    memcpy(buffer, (const uint8_t *)cursor->file->data + cursor->at, size);
    cursor->at += size;
    return size ? size : (OPJ_SIZE_T)-1;
}

static OPJ_BOOL seek(OPJ_OFF_T to, void *cursor)
{
    ((Cursor *)cursor)->at = (size_t)to;
    return true;
}

typedef struct Reading {
    jet2k_source file;
    int threads;
} Reading;

/* A stream that can seek is read in place, by the caller on behalf of the other threads. */
static Digest decode_area(void *argument, unsigned number)
{
    const Reading *reading = argument;
    Cursor cursor = {&reading->file};
    opj_stream_t *stream = opj_stream_create(256, OPJ_STREAM_READ);
    opj_stream_set_read_function(stream, read_on);
    if (number % 2) opj_stream_set_seek_function(stream, seek);
    opj_stream_set_user_data(stream, &cursor, NULL);
    opj_stream_set_user_data_length(stream, reading->file.size);
    opj_codec_t *codec = opj_create_decompress(OPJ_CODEC_J2K);
    opj_image_t *image = NULL;
    Digest digest = FAILED;
    if (opj_codec_set_threads(codec, reading->threads) && opj_read_header(stream, codec, &image) &&
        opj_set_decode_area(codec, image, 9 * (int)number, 0, WIDTH, 90) && opj_decode(codec, stream, image))
        digest = digest_of(image->comps->data, sizeof(OPJ_INT32) * image->comps->w * image->comps->h);
    opj_image_destroy(image), opj_destroy_codec(codec), opj_stream_destroy(stream);
    return digest;
}

void threads_use_the_drop_in(void **state)
{
    (void)state;
    Reading reading = {new_file(100, (jet2k_encode_options){JET2K_FORMAT_JHC, .tile = {32, 32}}),
                       POOL_THREADS + 1};
    Crowd crowd = {decode_area, 4, 2};
    run_crowd(&crowd, &reading);
    reading.threads = 1;
    assert_crowd_agrees(&crowd, &reading);
    free((void *)reading.file.data);
}
