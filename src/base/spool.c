#include "base/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void jk_spool_init(Spool *spool, Memory *memory, uint64_t budget)
{
    *spool = (Spool){.memory = memory, .budget = budget, .file.descriptor = -1};
    jk_monitor_init(&spool->monitor);
}

void jk_spool_clear(Spool *spool)
{
    while (spool->chunks.count) jk_release(spool->memory, spool->chunks.items[--spool->chunks.count]);
    spool->held = 0;
}

void jk_spool_destroy(Spool *spool)
{
    jk_spool_clear(spool);
    jk_release(spool->memory, spool->chunks.items);
    jk_source_close(&spool->file);
    jk_monitor_destroy(&spool->monitor);
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static jet2k_status open_file(Spool *spool, jet2k_report *report)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/jet2k-XXXXXX", temporary_folder());
    spool->file.descriptor = mkostemp(path, O_CLOEXEC);
    REQUIRE(spool->file.descriptor >= 0, report, JET2K_ERROR_IO, "cannot make a temporary file in %s: %s",
            temporary_folder(), strerror(errno));
    unlink(path);
    return JET2K_OK;
}

static jet2k_status write_chunk(const Spool *spool, const SpoolWriter *writer, jet2k_report *report)
{
    for (size_t done = 0; done < writer->used;) {
        ssize_t written = pwrite(spool->file.descriptor, writer->chunk + done, writer->used - done,
                                 (off_t)(writer->index * SPOOL_CHUNK + done));
        REQUIRE(written > 0 || errno == EINTR, report, JET2K_ERROR_IO,
                "cannot write a temporary file in %s: %s", temporary_folder(), strerror(errno));
        done += (size_t)MAX(written, 0);
    }
    return JET2K_OK;
}

/* Over the budget, the writer's full chunk goes to the file and its memory serves the next. */
static jet2k_status replace_chunk(Spool *spool, SpoolWriter *writer, SpoolWriter *spilled,
                                  jet2k_report *report)
{
    ARRAY_RESERVE(spool->chunks, 1, spool->memory, report);
    uint8_t *chunk = writer->chunk;
    if (chunk && spool->held >= spool->budget) {
        if (spool->file.descriptor < 0) TRY(open_file(spool, report));
        *spilled = *writer;
        spool->chunks.items[writer->index] = NULL;
    } else {
        chunk = jk_allocate(spool->memory, SPOOL_CHUNK + SPOOL_SLACK, report);
        if (!chunk) return failure_of(report);
        spool->held += SPOOL_CHUNK;
    }
    *writer = (SpoolWriter){chunk, .index = spool->chunks.count};
    spool->chunks.items[spool->chunks.count++] = chunk;
    return JET2K_OK;
}

jet2k_status jk_spool_next_chunk(Spool *spool, SpoolWriter *writer, jet2k_report *report)
{
    SpoolWriter spilled = {0};
    jk_lock(&spool->monitor);
    jet2k_status status = replace_chunk(spool, writer, &spilled, report);
    jk_unlock(&spool->monitor);
    return status || !spilled.chunk ? status : write_chunk(spool, &spilled, report);
}

jet2k_status jk_spool_append(Spool *spool, SpoolWriter *writer, const uint8_t *data, size_t size,
                             uint64_t *address, jet2k_report *report)
{
    *address = spool_commit(writer, 0);
    for (size_t piece; size; data += piece, size -= piece) {
        uint8_t *room = spool_room(spool, writer, 1, report);
        if (!room) return failure_of(report);
        piece = MIN(size, SPOOL_CHUNK - writer->used);
        memcpy(room, data, piece);
        spool_commit(writer, piece);
    }
    return JET2K_OK;
}

jet2k_status jk_spool_read(const Spool *spool, uint64_t address, void *buffer, size_t size,
                           jet2k_report *report)
{
    uint8_t *to = buffer;
    for (size_t piece; size; address += piece, to += piece, size -= piece) {
        const uint8_t *bytes = spool_bytes(spool, address);
        piece = MIN(size, SPOOL_CHUNK - address % SPOOL_CHUNK);
        if (bytes)
            memcpy(to, bytes, piece);
        else
            REQUIRE(!jk_source_read(&spool->file, address, to, piece, report), report, JET2K_ERROR_IO,
                    "cannot read back a temporary file in %s: %s", temporary_folder(), strerror(errno));
    }
    return JET2K_OK;
}
