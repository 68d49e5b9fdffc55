/* A program's callbacks for reading or writing. They may only run on the thread that called us. */
#ifndef DROPIN_STREAM_H
#define DROPIN_STREAM_H

#include "codec.h"

typedef struct Stream {
    bool is_input;
    size_t buffer_size;
    opj_stream_read_fn read;
    opj_stream_write_fn write;
    opj_stream_seek_fn seek;
    opj_stream_free_user_data_fn free_user;
    void *user;
    uint64_t length; /* 0 if it is not known; it may be more than there is */
    uint64_t position;
    int error; /* the errno of the last read; a program's callback cannot tell a failure from an end */
} Stream;

/* Returns how many bytes there were. */
size_t read_stream(Stream *stream, void *buffer, size_t size);

/* A jet2k_write_callback. */
int write_stream(void *stream, const void *data, size_t size);

#endif
