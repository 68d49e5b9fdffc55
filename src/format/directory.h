/* Where each tile's tile-parts lie. */
#ifndef JK_DIRECTORY_H
#define JK_DIRECTORY_H

#include "format/codestream.h"

typedef struct TilePart {
    struct TilePart *next;
    uint64_t start, end;    /* from its SOT marker */
    Segment packed_headers; /* its share of the PPM markers */
} TilePart;

typedef struct TileParts {
    TilePart *first, *last;
    uint32_t count, declared_count;
} TileParts;

typedef struct Directory {
    TileParts *tiles; /* NULL until it is made */
    uint64_t tile_part_count;
    uint64_t end; /* of the last tile-part and the end marker; 0 if damage hides it */
    bool has_end_marker;
    jet2k_report findings; /* warnings, and JET2K_PARTIAL if tile-parts are cut short or absent */
} Directory;

/* Follows the SOT markers through the whole codestream. */
jet2k_status jk_scan_tile_parts(Directory *directory, const Codestream *codestream, Reader *reader,
                                Arena *arena, jet2k_report *report);

/* Takes the TLM markers' word for it. Leaves the directory unmade if they do not lead to the end marker. */
jet2k_status jk_list_tile_parts(Directory *directory, const Codestream *codestream, Reader *reader,
                                Arena *arena, jet2k_report *report);

/* Whether a listed tile's SOT markers agree with the list, and say that it has no other parts. */
jet2k_status jk_confirm_tile_parts(const TileParts *parts, uint32_t tile, Reader *reader, bool *confirmed,
                                   jet2k_report *report);

#endif
