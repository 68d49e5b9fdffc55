#include "stream.h"

#include <errno.h>
#include <sys/stat.h>

opj_stream_t *opj_stream_create(OPJ_SIZE_T p_buffer_size, OPJ_BOOL p_is_input)
{
    Stream *stream = malloc(sizeof *stream);
    if (stream) *stream = (Stream){p_is_input, p_buffer_size};
    return (opj_stream_t *)stream;
}

opj_stream_t *opj_stream_default_create(OPJ_BOOL p_is_input)
{
    return opj_stream_create(OPJ_J2K_STREAM_CHUNK_SIZE, p_is_input);
}

void opj_stream_destroy(opj_stream_t *p_stream)
{
    Stream *stream = (Stream *)p_stream;
    if (stream && stream->free_user) stream->free_user(stream->user);
    free(stream);
}

void opj_stream_set_read_function(opj_stream_t *p_stream, opj_stream_read_fn p_function)
{
    if (p_stream) ((Stream *)p_stream)->read = p_function;
}

void opj_stream_set_write_function(opj_stream_t *p_stream, opj_stream_write_fn p_function)
{
    if (p_stream) ((Stream *)p_stream)->write = p_function;
}

void opj_stream_set_seek_function(opj_stream_t *p_stream, opj_stream_seek_fn p_function)
{
    if (p_stream) ((Stream *)p_stream)->seek = p_function;
}

/* Input is read by seeking, or else all of it; output is written in order. So nothing is ever skipped. */
void opj_stream_set_skip_function(opj_stream_t *p_stream, opj_stream_skip_fn p_function)
{
    (void)p_stream, (void)p_function;
}

void opj_stream_set_user_data(opj_stream_t *p_stream, void *p_data, opj_stream_free_user_data_fn p_function)
{
    Stream *stream = (Stream *)p_stream;
    if (stream) stream->user = p_data, stream->free_user = p_function;
}

void opj_stream_set_user_data_length(opj_stream_t *p_stream, OPJ_UINT64 data_length)
{
    if (p_stream) ((Stream *)p_stream)->length = data_length;
}

static OPJ_SIZE_T read_file(void *buffer, OPJ_SIZE_T size, void *file)
{
    clearerr(file);
    return fread(buffer, 1, size, file);
}

/* Callbacks end with 0 or with (size_t)-1. */
size_t read_stream(Stream *stream, void *buffer, size_t size)
{
    size_t done = 0;
    while (done < size) {
        size_t count = stream->read((uint8_t *)buffer + done, size - done, stream->user);
        if (!count || count > size - done) break;
        done += count;
    }
    stream->error = done < size && stream->read == read_file && ferror(stream->user) ? errno : 0;
    stream->position += done;
    return done;
}

int write_stream(void *stream, const void *data, size_t size)
{
    const Stream *output = stream;
    for (size_t done = 0, count; done < size; done += count) {
        count = output->write((uint8_t *)data + done, size - done, output->user);
        if (!count || count > size - done) return -1;
    }
    return 0;
}

/* ---- Files */

/* A full disk could not be reported when the file is closed. */
static OPJ_SIZE_T write_file(void *data, OPJ_SIZE_T size, void *file)
{
    return fwrite(data, 1, size, file) == size && !fflush(file) ? size : 0;
}

static OPJ_BOOL seek_file(OPJ_OFF_T offset, void *file) { return !fseeko(file, offset, SEEK_SET); }

static void close_file(void *file) { fclose(file); }

opj_stream_t *opj_stream_create_file_stream(const char *fname, OPJ_SIZE_T p_buffer_size,
                                            OPJ_BOOL p_is_read_stream)
{
    FILE *file = fname ? fopen(fname, p_is_read_stream ? "rb" : "wb") : NULL;
    if (!file) return NULL;
    struct stat facts;
    Stream *stream = fstat(fileno(file), &facts) ? NULL : malloc(sizeof *stream);
    if (!stream) return fclose(file), NULL;
    *stream = (Stream){p_is_read_stream, p_buffer_size, read_file, write_file,
                       seek_file,        close_file,    file,      .length = (uint64_t)facts.st_size};
    return (opj_stream_t *)stream;
}

opj_stream_t *opj_stream_create_default_file_stream(const char *fname, OPJ_BOOL p_is_read_stream)
{
    return opj_stream_create_file_stream(fname, OPJ_J2K_STREAM_CHUNK_SIZE, p_is_read_stream);
}
