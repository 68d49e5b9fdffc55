#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LEAST_READ = 2 << 10, MOST_READ_AHEAD = 128 << 10 };

static jet2k_status open_file(Source *source, const char *path, jet2k_report *report)
{
    /* Without O_NONBLOCK, a pipe that has no writer would hang here. */
    source->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat facts;
    REQUIRE(source->descriptor >= 0 && !fstat(source->descriptor, &facts), report, JET2K_ERROR_IO,
            "cannot open the file: %s", strerror(errno));
    REQUIRE(!S_ISDIR(facts.st_mode), report, JET2K_ERROR_IO, "cannot open the file: %s", strerror(EISDIR));
    off_t size = S_ISREG(facts.st_mode) ? facts.st_size : lseek(source->descriptor, 0, SEEK_END);
    REQUIRE(size >= 0, report, JET2K_ERROR_IO, "cannot seek in the file: %s", strerror(errno));
    source->size = (uint64_t)size;
    return JET2K_OK;
}

jet2k_status jk_source_open(Source *source, const jet2k_source *given, jet2k_report *report)
{
    *source = (Source){given->data, given->size, given->read, given->user, .descriptor = -1};
    REQUIRE_ARGUMENT(!!given->data + !!given->path + !!given->read == 1, report,
                     "a source needs exactly one of data, path and read");
    REQUIRE_ARGUMENT(given->size <= INT64_MAX / 2, report, "the source's size is impossibly large");
    return given->path ? open_file(source, given->path, report) : JET2K_OK;
}

void jk_source_close(Source *source)
{
    if (source->descriptor >= 0) close(source->descriptor);
    source->descriptor = -1;
}

static jet2k_status read_file(int descriptor, uint64_t offset, uint8_t *buffer, size_t size,
                              jet2k_report *report)
{
    while (size) {
        ssize_t got = pread(descriptor, buffer, size, (off_t)offset);
        if (got < 0 && errno == EINTR) continue;
        REQUIRE(got > 0, report, JET2K_ERROR_IO, "cannot read the file at byte %" PRIu64 ": %s", offset,
                got ? strerror(errno) : "it has shrunk since it was opened");
        buffer += got, offset += (size_t)got, size -= (size_t)got;
    }
    return JET2K_OK;
}

jet2k_status jk_source_read(const Source *source, uint64_t offset, void *buffer, size_t size,
                            jet2k_report *report)
{
    if (!size) return JET2K_OK;
    if (source->descriptor >= 0) return read_file(source->descriptor, offset, buffer, size, report);
    if (source->data)
        memcpy(buffer, source->data + offset, size);
    else if (source->read(source->user, offset, buffer, size))
        return FAIL(report, JET2K_ERROR_IO, "the read callback failed at byte %" PRIu64, offset);
    return JET2K_OK;
}

const uint8_t *jk_reader_fill(Reader *reader, uint64_t offset, size_t size, jet2k_report *report)
{
    bool in_order = offset >= reader->start && offset <= reader->end + LEAST_READ;
    uint64_t ahead = CLAMP(in_order ? 2 * (reader->end - reader->start) : 0, LEAST_READ, MOST_READ_AHEAD);
    size = MIN(MAX(size, ahead), reader->source->size - offset);
    reader->start = reader->end = 0;
    uint8_t *bytes = jk_scratch(&reader->buffer, reader->memory, size, report);
    if (!bytes || jk_source_read(reader->source, offset, bytes, size, report)) return NULL;
    reader->start = offset, reader->end = offset + size;
    return reader->bytes = bytes;
}
