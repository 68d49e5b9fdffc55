/* Writing bytes in order. A failure stays in `status` and later bytes are dropped, so writers check once. */
#ifndef JK_WRITER_H
#define JK_WRITER_H

#include "base/spool.h"

/* Zeroed, it only counts. With a buffer and no callback, the buffer must hold everything. */
typedef struct Writer {
    uint8_t *buffer;
    size_t capacity, used;
    uint64_t size; /* of all that it was given */
    jet2k_write_callback write;
    void *user;
    jet2k_report *report;
    jet2k_status status;
    Reader *source; /* for jk_put_copied */
} Writer;

void jk_flush(Writer *writer);
void jk_put_bytes(Writer *writer, const void *data, size_t size);
/* A callback's buffer must be no smaller than `size`. */
void jk_put_spooled(Writer *writer, const Spool *spool, uint64_t address, size_t size);
void jk_put_copied(Writer *writer, uint64_t offset, uint64_t size);

/* A big-endian number of up to eight bytes. */
static inline void put(Writer *writer, size_t bytes, uint64_t value)
{
    uint64_t big = __builtin_bswap64(value);
    jk_put_bytes(writer, (const uint8_t *)&big + sizeof big - bytes, bytes);
}

#endif
