#include "format/markers.h"

#include <inttypes.h>

static const char *part2_tool(uint32_t marker)
{
    switch (marker) {
    case 0xFF5A:
    case 0xFF5B: return "trellis-coded quantisation or precinct quantisers (QPD, QPC)";
    case 0xFF70: return "a variable DC offset (DCO)";
    case 0xFF71: return "visual masking (VMS)";
    case 0xFF72: return "downsampling factor styles (DFS)";
    case 0xFF73: return "arbitrary decompositions (ADS)";
    case 0xFF74:
    case 0xFF75:
    case 0xFF77:
    case 0xFF78: return "a multiple component transform (MCT, MCC, MCO, CBD)";
    case 0xFF76: return "a non-linear point transform (NLT)";
    case 0xFF79: return "arbitrary wavelet kernels (ATK)";
    default: return NULL;
    }
}

jet2k_status jk_read_segment(Reader *reader, uint64_t *offset, uint64_t end, uint32_t last, Segment *segment,
                             jet2k_report *report)
{
    uint64_t at = *offset;
    REQUIRE_VALID(at + 2 <= end, report, "a header is cut short at byte %" PRIu64, end);
    PEEK(code, reader, at, MIN(end - at, 4), report);
    uint32_t marker = load_be16(code);
    *segment = (Segment){.marker = marker};
    if (marker == last) return JET2K_OK;
    bool misplaced =
        marker == MARKER_SOC || marker == MARKER_EOC || (marker >= MARKER_SOT && marker <= MARKER_SOD);
    REQUIRE_VALID(marker >= 0xFF30 && !misplaced, report,
                  "expected a header marker at byte %" PRIu64 ", found %04X", at, marker);
    REQUIRE(!part2_tool(marker), report, JET2K_ERROR_UNSUPPORTED,
            "the file uses %s, a JPEG 2000 Part 2 tool that is not supported", part2_tool(marker));
    *offset += 2;
    if (marker < 0xFF40) return JET2K_OK; /* these have no segment */

    uint32_t length = at + 4 <= end ? load_be16(code + 2) : 2;
    REQUIRE_VALID(at + 2 + length <= end, report, "a header is cut short at byte %" PRIu64, end);
    REQUIRE_VALID(length >= 2, report, "marker %04X at byte %" PRIu64 " has an impossible length", marker,
                  at);
    PEEK(bytes, reader, at + 2, length, report);
    segment->next = bytes + 2, segment->left = length - 2;
    *offset += length;
    return JET2K_OK;
}

jet2k_status jk_add_note(Notes *notes, const Segment *segment, Arena *arena, jet2k_report *report)
{
    Note *note = arena_take(arena, sizeof *note + segment->left, report);
    if (!note) return failure_of(report);
    *note = (Note){NULL, segment->marker, (uint32_t)segment->left};
    memcpy(note->bytes, segment->next, segment->left);
    *(notes->last ? &notes->last->next : &notes->first) = note;
    notes->last = note;
    return JET2K_OK;
}

typedef struct SeriesPart {
    struct SeriesPart *next;
    uint32_t index, size;
    uint8_t bytes[];
} SeriesPart;

jet2k_status jk_series_add(Series *series, Segment *segment, Arena *arena, jet2k_report *report)
{
    uint32_t index = take(segment, 1);
    SeriesPart *part = arena_take(arena, sizeof *part + segment->left, report);
    if (!part) return failure_of(report);
    /* Some writers need more than 256 segments and let the index wrap, or never advance it. */
    if (++series->count > UINT8_MAX + 1) index = UINT8_MAX;
    part->index = index, part->size = (uint32_t)segment->left;
    memcpy(part->bytes, segment->next, segment->left);
    series->size += segment->left;

    SeriesPart **link = series->last && index >= series->last->index ? &series->last->next : &series->first;
    while (*link && (*link)->index <= index) link = &(*link)->next;
    part->next = *link;
    *link = part;
    if (!part->next) series->last = part;
    return JET2K_OK;
}

bool jk_series_next(const SeriesPart **cursor, Segment *contents)
{
    const SeriesPart *part = *cursor;
    if (!part) return false;
    *contents = (Segment){.next = part->bytes, .left = part->size};
    *cursor = part->next;
    return true;
}

jet2k_status jk_series_join(const Series *series, Bytes *to, Memory *memory, jet2k_report *report)
{
    if (!series->first) return JET2K_OK;
    ARRAY_RESERVE(*to, series->size, memory, report);
    for (const SeriesPart *part = series->first; part; part = part->next) {
        memcpy(to->items + to->count, part->bytes, part->size);
        to->count += part->size;
    }
    return JET2K_OK;
}
