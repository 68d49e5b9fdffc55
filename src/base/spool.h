/* An append-only store for several threads. It lives in memory up to a budget, and beyond that in an unlinked
 * temporary file. Nothing may be read while anything is appended. */
#ifndef JK_SPOOL_H
#define JK_SPOOL_H

#include "base/source.h"

enum { SPOOL_CHUNK = 512 << 10, SPOOL_SLACK = 256 };

typedef struct Spool {
    Monitor monitor;
    Memory *memory;
    uint64_t budget, held;
    ARRAY_OF(uint8_t *) chunks; /* NULL for those in the file */
    Source file;
} Spool;

/* One thread's place in a spool. Zeroed, it has none yet. */
typedef struct SpoolWriter {
    uint8_t *chunk;
    size_t index, used;
} SpoolWriter;

void jk_spool_init(Spool *spool, Memory *memory, uint64_t budget);
/* Forgets everything. The writers must be zeroed too. */
void jk_spool_clear(Spool *spool);
void jk_spool_destroy(Spool *spool);

jet2k_status jk_spool_next_chunk(Spool *spool, SpoolWriter *writer, jet2k_report *report);

/* Room for up to SPOOL_CHUNK bytes, or NULL. */
static inline uint8_t *spool_room(Spool *spool, SpoolWriter *writer, size_t size, jet2k_report *report)
{
    bool fits = writer->chunk && writer->used + size <= SPOOL_CHUNK;
    return fits || !jk_spool_next_chunk(spool, writer, report) ? writer->chunk + writer->used : NULL;
}

/* Keeps the first bytes of that room, and returns their address. */
static inline uint64_t spool_commit(SpoolWriter *writer, size_t size)
{
    uint64_t address = writer->index * SPOOL_CHUNK + writer->used;
    writer->used += size;
    return address;
}

/* Any number of bytes, in a spool that has one writer. They may run on into the next chunks. */
jet2k_status jk_spool_append(Spool *spool, SpoolWriter *writer, const uint8_t *data, size_t size,
                             uint64_t *address, jet2k_report *report);

/* The bytes at an address, followed by SPOOL_SLACK readable ones; NULL if they are in the file. */
static inline const uint8_t *spool_bytes(const Spool *spool, uint64_t address)
{
    const uint8_t *chunk = spool->chunks.items[address / SPOOL_CHUNK];
    return chunk ? chunk + address % SPOOL_CHUNK : NULL;
}

jet2k_status jk_spool_read(const Spool *spool, uint64_t address, void *buffer, size_t size,
                           jet2k_report *report);

#endif
