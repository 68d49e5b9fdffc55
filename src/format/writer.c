#include "format/writer.h"

#include "base/cancel.h"

void jk_flush(Writer *writer)
{
    if (!writer->write) return;
    if (writer->used && !writer->status) writer->status = check_cancel(writer->report);
    if (writer->used && !writer->status && writer->write(writer->user, writer->buffer, writer->used))
        writer->status = FAIL(writer->report, JET2K_ERROR_IO, "the write callback failed");
    writer->used = 0;
}

/* Where the next bytes go, or NULL if nowhere. */
static uint8_t *claim(Writer *writer, size_t size)
{
    enum { BYTES_BETWEEN_LOOKS = 256 << 10 };
    if (writer->report && !writer->status)
        writer->status = check_cancel_every(BYTES_BETWEEN_LOOKS, writer->size, size, writer->report);
    writer->size += size;
    if (writer->used + size > writer->capacity) jk_flush(writer);
    if (!writer->buffer || writer->status || writer->used + size > writer->capacity) return NULL;
    writer->used += size;
    return writer->buffer + writer->used - size;
}

void jk_put_bytes(Writer *writer, const void *data, size_t size)
{
    for (size_t done = 0, piece; done < size; done += piece) {
        piece = writer->write ? MIN(size - done, writer->capacity) : size;
        uint8_t *to = claim(writer, piece);
        if (to) memcpy(to, (const uint8_t *)data + done, piece);
    }
}

void jk_put_spooled(Writer *writer, const Spool *spool, uint64_t address, size_t size)
{
    uint8_t *to = size ? claim(writer, size) : NULL;
    if (to) writer->status = jk_spool_read(spool, address, to, size, writer->report);
}

void jk_put_copied(Writer *writer, uint64_t offset, uint64_t size)
{
    enum { LARGEST_PIECE = 128 << 10 };
    for (size_t piece; size && !writer->status; offset += piece, size -= piece) {
        piece = MIN(size, LARGEST_PIECE);
        const uint8_t *bytes = peek(writer->source, offset, piece, writer->report);
        if (bytes)
            jk_put_bytes(writer, bytes, piece);
        else
            writer->status = failure_of(writer->report);
    }
}
