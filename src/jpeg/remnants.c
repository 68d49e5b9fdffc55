#include "jpeg/remnants.h"

static const char uuid[] = "JpgRemnants->JP2";

typedef struct Walk {
    const File *file;
    JpegSegmentTest *is_kept;
    const void *user;
    Reader reader;
    uint8_t *out; /* NULL while it only counts */
    uint64_t size, capacity;
} Walk;

static jet2k_status copy_range(Walk *walk, uint64_t start, uint64_t end, jet2k_report *report)
{
    const uint64_t at = walk->size;
    walk->size += end - start;
    if (!walk->out || walk->size > walk->capacity) return JET2K_OK;
    return jk_source_read(&walk->file->source, start, walk->out + at, end - start, report);
}

static jet2k_status walk_segments(Walk *walk, jet2k_report *report)
{
    enum { MARKER_SIZE = 2, LENGTH_SIZE = 2 };
    const File *file = walk->file;
    size_t listed = 0;
    for (uint64_t offset = MARKER_SIZE;;) {
        Segment segment;
        TRY(jk_read_jpeg_segment(&walk->reader, &offset, &segment, report));
        if (segment.marker == JPEG_END)
            return offset < file->source.size
                       ? copy_range(walk, offset - MARKER_SIZE, file->source.size, report)
                       : JET2K_OK;
        const bool is_comment = segment.marker == JPEG_COMMENT;
        if (!is_comment && !is_jpeg_application(segment.marker)) continue;
        const bool is_known = is_comment ? offset < file->jpeg->scan_start : listed < file->boxes.list.count;
        if (!is_known ||
            !walk->is_kept(walk->user, is_comment ? NULL : &file->boxes.list.items[listed++], segment))
            TRY(copy_range(walk, offset - segment.left - LENGTH_SIZE - MARKER_SIZE, offset, report));
    }
}

/* Damage only ends the walk, since it is the decoder's to judge. */
static jet2k_status walk_file(Walk *walk, jet2k_report *report)
{
    jet2k_report findings;
    clear_report(&findings);
    walk->size = sizeof uuid - 1;
    walk->reader = open_reader(&walk->file->source, walk->file->memory);
    jet2k_status status = walk_segments(walk, &findings);
    close_reader(&walk->reader);
    if (!status || status == JET2K_ERROR_DAMAGED) return JET2K_OK;
    findings.warnings = 0;
    jk_merge_report(report, &findings);
    return status;
}

jet2k_status jk_gather_jpeg_remnants(jet2k_metadata *box, const File *file, JpegSegmentTest *is_kept,
                                     const void *user, Arena *arena, jet2k_report *report)
{
    Walk walk = {file, is_kept, .user = user};
    TRY(walk_file(&walk, report));
    if (walk.size == sizeof uuid - 1) return JET2K_OK;
    walk.capacity = walk.size;
    ARENA_NEW(walk.out, arena, walk.capacity, report);
    *box = (jet2k_metadata){"uuid", memcpy(walk.out, uuid, sizeof uuid - 1), walk.capacity};
    TRY(walk_file(&walk, report));
    REQUIRE(walk.size == walk.capacity, report, JET2K_ERROR_IO,
            "the JPEG file has changed since it was opened");
    return JET2K_OK;
}
