/* Input bytes: in memory, in a file or behind a callback. Files are read, never mapped, since a mapped file
 * that shrinks would kill the process. */
#ifndef JK_SOURCE_H
#define JK_SOURCE_H

#include "base/memory.h"

typedef struct Source {
    const uint8_t *data; /* if in memory */
    uint64_t size;
    jet2k_read_callback read;
    void *user;
    int descriptor; /* or -1 */
} Source;

jet2k_status jk_source_open(Source *source, const jet2k_source *given, jet2k_report *report);
void jk_source_close(Source *source);

/* The range must lie inside the source. */
jet2k_status jk_source_read(const Source *source, uint64_t offset, void *buffer, size_t size,
                            jet2k_report *report);

/* One thread's view of a source, for parsing. It reads further ahead the longer the reading stays in order.
 */
typedef struct Reader {
    const Source *source;
    Memory *memory;
    Scratch buffer;
    const uint8_t *bytes; /* those from `start` to `end` */
    uint64_t start, end;
} Reader;

static inline Reader open_reader(const Source *source, Memory *memory)
{
    return (Reader){source, memory, .bytes = source->data, .end = source->data ? source->size : 0};
}

static inline void close_reader(Reader *reader) { jk_release(reader->memory, reader->buffer.data); }

const uint8_t *jk_reader_fill(Reader *reader, uint64_t offset, size_t size, jet2k_report *report);

/* The bytes of a non-empty range inside the source, valid until the next peek; NULL if reading failed. */
static inline const uint8_t *peek(Reader *reader, uint64_t offset, size_t size, jet2k_report *report)
{
    if (offset >= reader->start && offset + size <= reader->end)
        return reader->bytes + (offset - reader->start);
    return jk_reader_fill(reader, offset, size, report);
}

/* Declares `name` as such bytes, or returns from the calling function. */
#define PEEK(name, reader, offset, size, report)              \
    const uint8_t *name = peek(reader, offset, size, report); \
    if (UNLIKELY(!(name))) return failure_of(report)

#endif
