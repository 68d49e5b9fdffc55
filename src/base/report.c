#include "base/report.h"

#include <stdarg.h>
#include <stdio.h>

void jk_describe(jet2k_report *report, jet2k_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(report->message, sizeof report->message, format, arguments);
    va_end(arguments);
    for (char *c = report->message; *c; c++)
        if (*c < ' ' || *c > '~') *c = '?';
    report->status = status;
}

void jk_merge_report(jet2k_report *into, const jet2k_report *from)
{
    into->warnings |= from->warnings;
    if (!from->status || is_error(into->status) || into->status == from->status) return;
    into->status = from->status;
    memcpy(into->message, from->message, sizeof into->message);
}

const char *jet2k_backend_name(jet2k_backend backend)
{
    static const char *const names[] = {"auto", "cpu", "cuda", "opencl", "metal"};
    return (unsigned)backend < COUNT_OF(names) ? names[backend] : NULL;
}

const char *jet2k_status_text(jet2k_status status)
{
    switch (status) {
    case JET2K_OK: return "success";
    case JET2K_PARTIAL: return "partial picture from a damaged file";
    case JET2K_ERROR_ARGUMENT: return "invalid argument";
    case JET2K_ERROR_FORMAT: return "not a JPEG 2000 or JPEG file";
    case JET2K_ERROR_DAMAGED: return "damaged file";
    case JET2K_ERROR_UNSUPPORTED: return "unsupported feature";
    case JET2K_ERROR_LIMIT: return "limit exceeded";
    case JET2K_ERROR_MEMORY: return "out of memory";
    case JET2K_ERROR_IO: return "reading or writing failed";
    case JET2K_ERROR_CANCELLED: return "cancelled";
    case JET2K_ERROR_DEVICE: return "device failure";
    }
    return "unknown status";
}

const char *jet2k_warning_text(jet2k_warning warning)
{
    switch (warning) {
    case JET2K_WARNING_NO_END_MARKER: return "the codestream has no end marker (EOC or EOI)";
    case JET2K_WARNING_TRAILING_BYTES:
        return "bytes follow the end marker (EOC or EOI) or a tile's last packet";
    case JET2K_WARNING_OPEN_TILE_PART_LENGTH: return "a tile-part does not give its length (Psot is 0)";
    case JET2K_WARNING_TILE_PART_COUNT: return "a tile's count of tile-parts (TNsot) is missing or wrong";
    case JET2K_WARNING_TILE_PART_INDEX: return "a tile-part has the wrong index (TPsot)";
    case JET2K_WARNING_LENGTH_MARKERS: return "the length markers (TLM or PLT) are wrong and were ignored";
    case JET2K_WARNING_COMPONENT_TRANSFORM:
        return "a component transform is flagged without three like components and was ignored";
    case JET2K_WARNING_COLOUR_SPACE: return "the colour space is unknown or does not fit the channels";
    case JET2K_WARNING_BOXES: return "a box is malformed, missing or misplaced";
    case JET2K_WARNING_PACKET_MARKERS: return "packet headers lack the end markers (EPH) that are announced";
    case JET2K_WARNING_COLOUR_UNMARKED:
        return "a bare codestream cannot say what colours its components are, so readers must be told";
    case JET2K_WARNING_METADATA_LEFT_OUT:
        return "some of the JPEG file's metadata has no place in the output";
    case JET2K_WARNING_JPEG_MARKERS:
        return "a JPEG marker segment is irregular, or has stray bytes before it";
    case JET2K_WARNING_BOXES_DROPPED:
        return "an index or a description that would no longer be true was left out of the boxes";
    case JET2K_WARNING_GEOREFERENCING_DROPPED:
        return "a box of georeferencing that cannot be reduced was left out";
    case JET2K_WARNING_FURTHER_CODESTREAMS:
        return "only the first codestream was recoded; the others were copied";
    }
    return "unknown warning";
}
