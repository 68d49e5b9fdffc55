/* Gives a finished file to the caller. */
#include "base/cancel.h"
#include "format/draft.h"

#include <inttypes.h>
#include <stdlib.h>

jet2k_status jk_check_room(const jet2k_output *output, jet2k_report *report)
{
    size_t room = output->capacity - MIN(output->offset, output->capacity);
    REQUIRE_ARGUMENT(output->size <= room, report,
                     "the output is too small: it has %zu bytes and needs %" PRIu64, room, output->size);
    return JET2K_OK;
}

jet2k_status jk_fill_output(Draft *draft, FileWriter *write_file, void *argument, jet2k_output *output,
                            jet2k_report *report)
{
    TRY(check_cancel(report));
    size_t offset = output->data ? MIN(output->offset, output->capacity) : 0;
    Writer writer = {offset ? (uint8_t *)output->data + offset : output->data, output->capacity - offset,
                     .write = output->write, .user = output->user, .report = report};
    output->size = draft->file_size;
    if (output->write) {
        writer.capacity = SPOOL_CHUNK;
        writer.buffer = jk_scratch(&draft->scratch, draft_memory(draft), writer.capacity, report);
        if (!writer.buffer) return failure_of(report);
    } else if (!output->data) {
        writer.capacity = draft->file_size;
        writer.buffer =
            output->allocate ? output->allocate(output->user, writer.capacity) : malloc(writer.capacity);
        REQUIRE(writer.buffer, report, JET2K_ERROR_MEMORY, "cannot allocate %zu bytes", writer.capacity);
    } else {
        TRY(jk_check_room(output, report));
    }
    write_file(argument, &writer);
    if (output->write || output->data) return writer.status;
    if (!writer.status)
        output->data = writer.buffer;
    else if (!output->allocate)
        free(writer.buffer);
    return writer.status;
}
