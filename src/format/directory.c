#include "format/directory.h"

#include "base/cancel.h"

#include <inttypes.h>

enum { SHORTEST_TILE_PART = SOT_SIZE, END_MARKER_SEARCH = 4096, PARTS_BETWEEN_LOOKS = 64 };

typedef struct PartHeader {
    bool valid;
    uint32_t tile, length, index, count;
} PartHeader;

static PartHeader parse_sot(const uint8_t *sot)
{
    bool valid = load_be16(sot) == MARKER_SOT && load_be16(sot + 2) == SOT_SIZE - 2;
    return (PartHeader){valid, load_be16(sot + 4), load_be32(sot + 6), sot[10], sot[11]};
}

static jet2k_status add_part(Directory *directory, uint32_t tile, TilePart found, Arena *arena,
                             jet2k_report *report)
{
    TileParts *parts = &directory->tiles[tile];
    TilePart *part;
    ARENA_NEW(part, arena, 1, report);
    *part = found;
    *(parts->last ? &parts->last->next : &parts->first) = part;
    parts->last = part;
    parts->count++;
    directory->tile_part_count++;
    return JET2K_OK;
}

/* ---- TLM */

typedef struct Listing {
    const struct SeriesPart *next_segment;
    Segment entries;
    uint32_t format, position;
} Listing;

/* Returns false after the last entry. A malformed one gives a length of 0. */
static bool next_listed(Listing *listing, uint32_t *tile, uint32_t *length)
{
    while (!listing->entries.left) {
        if (!jk_series_next(&listing->next_segment, &listing->entries)) return false;
        listing->format = take(&listing->entries, 1);
    }
    size_t tile_bytes = listing->format >> 4 & 3;
    *tile = tile_bytes ? take(&listing->entries, tile_bytes) : listing->position;
    *length = take(&listing->entries, listing->format & 0x40 ? 4 : 2);
    listing->position++;
    return true;
}

/* What follows the last tile-part. */
static jet2k_status read_ending(Directory *directory, const Codestream *codestream, Reader *reader,
                                uint64_t offset, jet2k_report *report)
{
    if (offset + 2 <= codestream->end) {
        PEEK(marker, reader, offset, 2, report);
        directory->has_end_marker = load_be16(marker) == MARKER_EOC;
    }
    if (directory->has_end_marker || !directory->findings.status)
        directory->end = offset + (directory->has_end_marker ? 2 : 0);
    if (!directory->has_end_marker)
        directory->findings.warnings |= JET2K_WARNING_NO_END_MARKER;
    else if (offset + 2 < codestream->end)
        directory->findings.warnings |= JET2K_WARNING_TRAILING_BYTES;
    return JET2K_OK;
}

jet2k_status jk_list_tile_parts(Directory *directory, const Codestream *codestream, Reader *reader,
                                Arena *arena, jet2k_report *report)
{
    if (!codestream->tile_part_lengths.first || codestream->packed_headers.items) return JET2K_OK;
    Directory listed = {0};
    ARENA_NEW(listed.tiles, arena, tile_count(codestream), report);
    Listing listing = {.next_segment = codestream->tile_part_lengths.first};
    uint64_t offset = codestream->first_tile_part;
    for (uint32_t tile, length; next_listed(&listing, &tile, &length); offset += length) {
        if (tile >= tile_count(codestream) || length < SHORTEST_TILE_PART ||
            length > codestream->end - offset)
            return JET2K_OK;
        TRY(add_part(&listed, tile, (TilePart){.start = offset, .end = offset + length}, arena, report));
    }
    TRY(read_ending(&listed, codestream, reader, offset, report));
    if (listed.has_end_marker) *directory = listed;
    return JET2K_OK;
}

jet2k_status jk_confirm_tile_parts(const TileParts *parts, uint32_t tile, Reader *reader, bool *confirmed,
                                   jet2k_report *report)
{
    uint32_t index = 0, declared_count = 0;
    *confirmed = false;
    for (const TilePart *part = parts->first; part; part = part->next, index++) {
        PEEK(sot, reader, part->start, SOT_SIZE, report);
        PartHeader header = parse_sot(sot);
        if (!header.valid || header.tile != tile || header.length != part->end - part->start ||
            header.index != index)
            return JET2K_OK;
        declared_count = MAX(declared_count, header.count);
    }
    *confirmed = index && declared_count == index;
    return JET2K_OK;
}

/* ---- Scanning */

/* A tile-part of open length runs to the end marker, which packets cannot contain. */
static jet2k_status find_open_end(const Codestream *codestream, Reader *reader, uint64_t start, uint64_t *end,
                                  jet2k_report *report)
{
    size_t size = MIN(codestream->end - start, END_MARKER_SEARCH);
    PEEK(tail, reader, codestream->end - size, size, report);
    *end = codestream->end;
    for (size_t back = 2; back <= size && *end == codestream->end; back++)
        if (load_be16(tail + size - back) == MARKER_EOC) *end -= back;
    *end = MAX(*end, start + SOT_SIZE);
    return JET2K_OK;
}

static Segment next_packed_headers(Segment *all)
{
    size_t size = take(all, 4);
    Segment share = {.next = all->next, .left = MIN(size, all->left)};
    if (share.left) all->next += share.left, all->left -= share.left;
    return share;
}

static void check_counts(Directory *directory, const Codestream *codestream)
{
    jet2k_report *findings = &directory->findings;
    for (uint32_t tile = 0; tile < tile_count(codestream); tile++) {
        const TileParts *parts = &directory->tiles[tile];
        if (parts->count != parts->declared_count) findings->warnings |= JET2K_WARNING_TILE_PART_COUNT;
        if (!parts->count && !findings->status)
            jk_describe(findings, JET2K_PARTIAL, "%s: tile %u of %u is missing",
                        directory->has_end_marker ? "the file is incomplete" : "the file is cut short", tile,
                        tile_count(codestream));
    }
}

jet2k_status jk_scan_tile_parts(Directory *directory, const Codestream *codestream, Reader *reader,
                                Arena *arena, jet2k_report *report)
{
    Directory scanned = {0};
    jet2k_report *findings = &scanned.findings;
    ARENA_NEW(scanned.tiles, arena, tile_count(codestream), report);
    Listing listing = {.next_segment = codestream->tile_part_lengths.first};
    Segment packed = {.next = codestream->packed_headers.items, .left = codestream->packed_headers.count};
    uint64_t offset = codestream->first_tile_part;
    while (offset + SOT_SIZE <= codestream->end) {
        TRY(check_cancel_every(PARTS_BETWEEN_LOOKS, scanned.tile_part_count, 1, report));
        PEEK(sot, reader, offset, SOT_SIZE, report);
        PartHeader header = parse_sot(sot);
        if (load_be16(sot) != MARKER_SOT) break;
        if (!header.valid || header.tile >= tile_count(codestream) ||
            (header.length && header.length < SHORTEST_TILE_PART)) {
            jk_describe(findings, JET2K_PARTIAL, "the tile-part header at byte %" PRIu64 " is damaged",
                        offset);
            break;
        }
        uint64_t end = offset + header.length;
        if (!header.length) {
            findings->warnings |= JET2K_WARNING_OPEN_TILE_PART_LENGTH;
            TRY(find_open_end(codestream, reader, offset, &end, report));
        }
        uint32_t listed_tile, listed_length;
        if (codestream->tile_part_lengths.first &&
            (!next_listed(&listing, &listed_tile, &listed_length) || listed_tile != header.tile ||
             listed_length != end - offset))
            findings->warnings |= JET2K_WARNING_LENGTH_MARKERS;
        if (end > codestream->end) {
            jk_describe(findings, JET2K_PARTIAL, "the file is cut short: tile %u lacks %" PRIu64 " bytes",
                        header.tile, end - codestream->end);
            end = codestream->end;
        }
        TileParts *parts = &scanned.tiles[header.tile];
        if (header.index != parts->count) findings->warnings |= JET2K_WARNING_TILE_PART_INDEX;
        parts->declared_count = MAX(parts->declared_count, header.count);
        TRY(add_part(&scanned, header.tile, (TilePart){NULL, offset, end, next_packed_headers(&packed)},
                     arena, report));
        offset = end;
    }
    TRY(read_ending(&scanned, codestream, reader, offset, report));
    check_counts(&scanned, codestream);
    /* The other irregularities of a file that is cut short are only symptoms. */
    if (findings->status)
        findings->warnings &= ~(JET2K_WARNING_TILE_PART_COUNT | JET2K_WARNING_NO_END_MARKER);
    *directory = scanned;
    return JET2K_OK;
}
