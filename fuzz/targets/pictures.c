/* The command's readers of PNM, PAM and PGX. A second pass, in other steps, must give the same rows. */
#include "picture/reader.h"
#include "support/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MOST_BYTES = 1 << 20 };

static bool read_plane(Reader *reader, uint8_t *samples, uint32_t step)
{
    uint32_t height = reader->shape.height;
    for (uint32_t top = 0; top < height; top += step)
        if (!reader->read(reader, 0, top, MIN(step, height - top),
                          samples + top * reader_row_size(reader, 0)))
            return false;
    return true;
}

static bool read_twice(Reader *reader)
{
    size_t row_size = reader_row_size(reader, 0);
    if (reader->shape.height > MOST_BYTES / row_size) return true;
    size_t size = reader->shape.height * row_size;
    uint8_t *first = allocate(size), *second = memset(allocate(size), 1, size);
    bool read = read_plane(reader, first, reader->shape.height);
    EXPECT(read_plane(reader, second, 1 + choose(8)) == read && (!read || !memcmp(first, second, size)),
           "the second pass differs");
    free(first), free(second);
    return read;
}

void fuzz(const uint8_t *data, size_t size)
{
    if (!size || data[0] != 'P') return;
    int file = memfd_create("picture", 0);
    EXPECT(file >= 0 && write(file, data, size) == (ssize_t)size, "cannot make a file");
    Options options = {.given = OPTION(QUIET), .bits = rarely() ? choose(32) : 0};
    Job job = {.input = text_format("/proc/self/fd/%d", file), .options = &options};
    Reader reader;
    bool read = reader_open(&reader, &job) && read_twice(&reader);
    EXPECT(read == !job.cause, "a failure and its cause do not go together");
    reader_close(&reader);
    job_free(&job);
    close(file);
}
