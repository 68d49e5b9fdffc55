#include "format/tile.h"

#include <inttypes.h>

/* Whether the lengths fill exactly `size` bytes. Each is in groups of seven bits, the last unflagged. */
static bool lengths_add_up(const uint8_t *bytes, size_t count, uint64_t size)
{
    uint64_t length = 0;
    for (size_t i = 0; i < count; i++) {
        length = length << 7 | (bytes[i] & 0x7F);
        if (length > MIN(size, UINT32_MAX) || !(length || bytes[i])) return false;
        if (bytes[i] < 0x80) size -= length, length = 0;
    }
    return !size && (!count || bytes[count - 1] < 0x80);
}

static jet2k_status add_packet_lengths(Tile *tile, const Series *lengths, const Body *body,
                                       jet2k_report *report)
{
    Bytes *all = &tile->packet_lengths;
    size_t before = all->count;
    uint64_t size = body->end - body->position;
    TRY(jk_series_join(lengths, all, tile->arena.memory, report));
    if (lengths->first ? lengths_add_up(all->items + before, all->count - before, size) : !size)
        return JET2K_OK;
    tile->uses_lengths = false;
    /* With packed headers, writers disagree on what the lengths count. */
    if (lengths->first && tile->may_end_early && !tile->packed_headers.items)
        tile->findings.warnings |= JET2K_WARNING_LENGTH_MARKERS;
    return JET2K_OK;
}

static jet2k_status add_packed_headers(Tile *tile, const TilePart *part, const Series *own,
                                       jet2k_report *report)
{
    Bytes *all = &tile->packed_headers;
    if (tile->codestream->packed_headers.items) {
        ARRAY_RESERVE(*all, part->packed_headers.left, tile->arena.memory, report);
        memcpy(all->items + all->count, part->packed_headers.next, part->packed_headers.left);
        all->count += part->packed_headers.left;
    }
    return jk_series_join(own, all, tile->arena.memory, report);
}

static jet2k_status read_part_header(Tile *tile, const TilePart *part, Body *body, Reader *reader,
                                     jet2k_report *report)
{
    Series packed_headers = {0}, lengths = {0};
    uint64_t offset = part->start + SOT_SIZE;
    /* Some writers leave out the SOD marker of an empty tile-part. */
    for (Segment segment = {0}; segment.marker != MARKER_SOD && part->end > part->start + SOT_SIZE;) {
        TRY(jk_read_segment(reader, &offset, part->end, MARKER_SOD, &segment, report));
        switch (segment.marker) {
        case MARKER_SOD: offset += 2; break;
        case MARKER_PPT: TRY(jk_series_add(&packed_headers, &segment, &tile->arena, report)); break;
        case MARKER_PLT: TRY(jk_series_add(&lengths, &segment, &tile->arena, report)); break;
        case MARKER_COM: TRY(jk_add_note(&tile->notes, &segment, &tile->arena, report)); break;
        default: TRY(jk_apply_marker(&tile->parameters, &segment, &tile->arena, report));
        }
    }
    *body = (Body){.position = offset, .end = part->end};
    TRY(add_packed_headers(tile, part, &packed_headers, report));
    return add_packet_lengths(tile, &lengths, body, report);
}

/* A damaged header loses its tile-part and those after it, but not the picture. */
static jet2k_status read_part_headers(Tile *tile, const TileParts *parts, Reader *reader,
                                      jet2k_report *report)
{
    Body **link = &tile->body;
    unsigned index = 0;
    for (const TilePart *part = parts->first; part; part = part->next) {
        Body *body;
        ARENA_NEW(body, &tile->arena, 1, report);
        Parameters before = tile->parameters;
        jet2k_report trouble;
        clear_report(&trouble);
        jet2k_status status = read_part_header(tile, part, body, reader, &trouble);
        if (status == JET2K_ERROR_DAMAGED) {
            jk_describe(&tile->findings, JET2K_PARTIAL, "tile %u: %s", tile->index, trouble.message);
            tile->parameters = before;
            if (before.last_own_volume) before.last_own_volume->next = NULL;
            break;
        }
        jk_merge_report(report, &trouble);
        TRY(status);
        body->index = (uint8_t)MIN(index, UINT8_MAX - 1), index++;
        *link = body, link = &body->next;
    }
    tile->uses_lengths &= tile->packet_lengths.count && !tile->packed_headers.items;
    return jk_check_parameters(&tile->parameters, report);
}

static void lay_out_resolution(Resolution *resolution, const CodingStyle *style, Rect component)
{
    resolution->rect = rect_reduced(component, style->levels - resolution->index);
    resolution->block_style = style->block_style;
    resolution->precinct_log2_width = style->precinct_log2[resolution->index] & 15;
    resolution->precinct_log2_height = style->precinct_log2[resolution->index] >> 4;
    resolution->block_log2_width =
        (uint8_t)MIN(style->block_log2_width, band_precinct_log2_width(resolution));
    resolution->block_log2_height =
        (uint8_t)MIN(style->block_log2_height, band_precinct_log2_height(resolution));
    resolution->precinct_cells =
        rect_cells(resolution->rect, resolution->precinct_log2_width, resolution->precinct_log2_height);
}

jet2k_status jk_lay_out_tile(Tile *tile, jet2k_report *report)
{
    const Parameters *parameters = &tile->parameters;
    tile->component_transform = jk_component_transform_applies(tile->codestream, parameters);
    for (uint32_t c = 0; c < parameters->component_count; c++)
        tile->resolution_count += parameters->components[c].style->levels + 1u;
    Resolution *resolution;
    ARENA_NEW(resolution, &tile->arena, tile->resolution_count, report);
    ARENA_NEW(tile->resolutions, &tile->arena, parameters->component_count, report);
    for (uint32_t c = 0; c < parameters->component_count; c++) {
        const CodingStyle *style = parameters->components[c].style;
        Rect rect = component_rect(tile->codestream, c, tile->rect);
        tile->resolutions[c] = resolution;
        for (int r = 0; r <= style->levels; r++, resolution++) {
            resolution->component = (uint16_t)c, resolution->index = (uint8_t)r;
            lay_out_resolution(resolution, style, rect);
            resolution->first_precinct = tile->precinct_count;
            tile->precinct_count =
                saturating_sum(tile->precinct_count, rect_area(resolution->precinct_cells));
        }
    }
    return JET2K_OK;
}

jet2k_status jk_add_precincts(Tile *tile, jet2k_report *report)
{
    Precinct *precincts;
    TRY(jk_check_bookkeeping(tile->codestream, tile->arena.size + tile->precinct_count * sizeof *precincts,
                             report));
    ARENA_NEW(precincts, &tile->arena, tile->precinct_count, report);
    for (size_t i = 0; i < tile->resolution_count; i++)
        tile->resolutions[0][i].precincts = precincts + tile->resolutions[0][i].first_precinct;
    return JET2K_OK;
}

jet2k_status jk_read_tile_headers(Tile *tile, const Directory *directory, bool trust_lengths, Reader *reader,
                                  jet2k_report *report)
{
    const TileParts *parts = &directory->tiles[tile->index];
    tile->uses_lengths = trust_lengths;
    tile->may_end_early = directory->has_end_marker && parts->count >= MAX(parts->declared_count, 1);
    if (!trust_lengths) tile->findings.warnings = JET2K_WARNING_LENGTH_MARKERS;
    Parameters *parameters = &tile->parameters;
    parameters->of_tile = true;
    parameters->owns_components = false;
    parameters->own_style = NULL, parameters->own_quantisation = NULL, parameters->last_own_volume = NULL;
    TRY(read_part_headers(tile, parts, reader, report));
    TRY(jk_lay_out_tile(tile, report));
    TRY(jk_check_limit(tile->codestream->limits, LIMIT_PACKETS, "a tile declares", declared_packets(tile),
                       report));
    if (parameters->component_transform && !tile->component_transform)
        tile->findings.warnings |= JET2K_WARNING_COMPONENT_TRANSFORM;
    return JET2K_OK;
}

jet2k_status jk_new_tile(Tile **tile, const Codestream *codestream, uint32_t index, jet2k_report *report)
{
    Arena arena = {.memory = codestream->arena.memory};
    ARENA_NEW(*tile, &arena, 1, report);
    Tile *made = *tile;
    made->arena = arena;
    made->codestream = codestream;
    made->index = index;
    made->rect = indexed_tile_rect(codestream, index);
    made->parameters = codestream->parameters;
    return JET2K_OK;
}

/* After a damaged packet header, the rest is noise that often reads as packets too short for the data. */
jet2k_status jk_check_leftover(Tile *tile, Reader *reader, jet2k_report *report)
{
    enum { LONGEST_ODD_PADDING = 16 };
    if (tile->exhausted || tile->packet_count < declared_packets(tile)) return JET2K_OK;
    tile->exhausted = true;
    for (const Body *body = tile->body; body && !tile->findings.status; body = body->next) {
        uint64_t left = body->end - body->position;
        if (left) tile->findings.warnings |= JET2K_WARNING_TRAILING_BYTES;
        /* Markers that agree with the packet headers vouch for them. */
        if (left <= LONGEST_ODD_PADDING || tile->uses_lengths || tile->seen_end_of_header) continue;
        PEEK(bytes, reader, body->position, LONGEST_ODD_PADDING, report);
        bool padding = load_be16(bytes) == MARKER_EOC || !memcmp(bytes, bytes + 2, LONGEST_ODD_PADDING - 2);
        if (!padding)
            jk_describe(&tile->findings, JET2K_PARTIAL,
                        "a header is damaged: tile %u has %" PRIu64 " bytes that no packet accounts for",
                        tile->index, left);
    }
    return JET2K_OK;
}

void jk_close_tile(Tile *tile)
{
    if (!tile) return;
    jk_release(tile->arena.memory, tile->packed_headers.items);
    jk_release(tile->arena.memory, tile->packet_lengths.items);
    jk_arena_free(&tile->arena);
}
