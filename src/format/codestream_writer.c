/* Puts packets into tile-parts, and tile-parts into a file. */
#include "base/cancel.h"
#include "format/draft.h"

#include <stdlib.h>

enum {
    MOST_TILE_PARTS = 255,
    SOD_SIZE = 2,
    PLT_HEADER_SIZE = 5,
    PLT_CONTENTS = UINT16_MAX - 3,
    MOST_PLT_SEGMENTS = 256,
};

/* A length is written in groups of seven bits, and never straddles two PLT segments. */
static unsigned length_size(uint64_t length) { return ((unsigned)bit_length(length) + 6) / 7; }

static bool starts_new_part(const Draft *draft, const DraftPart *part)
{
    const DraftTile *tile = part->tile;
    const Packet *packet = &tile->order[part->end];
    if (draft->keeps_parts)
        return packet_of(tile, packet)->part > packet_of(tile, &tile->order[part->first])->part;
    const Packet *before = packet - 1;
    uint32_t changes =
        (packet->resolution->index != before->resolution->index ? JET2K_BY_RESOLUTION : 0) |
        (packet->resolution->component != before->resolution->component ? JET2K_BY_COMPONENT : 0) |
        (packet->layer != before->layer ? JET2K_BY_LAYER : 0);
    return changes & draft->divisions;
}

/* Takes packets until the next division, or until the tile-part's length or its PLT markers are full. */
static DraftPart next_part(Draft *draft, const DraftTile *tile, size_t first)
{
    Writer header = {0};
    if (!first) jk_write_tile_header(tile->tile, &header);
    DraftPart part = {tile, first, first, .size = (uint32_t)(SOT_SIZE + header.size + SOD_SIZE)};
    unsigned segments = 0, room = 0;
    for (; part.end < tile->packet_count; part.end++) {
        if (part.end > first && starts_new_part(draft, &part)) break;
        const uint64_t packet = packet_size(tile, part.end);
        uint64_t size = packet;
        unsigned listed = draft->packet_lengths ? length_size(size) : 0;
        if (listed > room) segments++, room = PLT_CONTENTS, size += PLT_HEADER_SIZE;
        if (part.size + size + listed > UINT32_MAX || segments > MOST_PLT_SEGMENTS) break;
        part.size += (uint32_t)(size + listed), room -= listed;
        draft->packets_size += packet;
    }
    return part;
}

static jet2k_status form_tile(Draft *draft, const DraftTile *tile, jet2k_report *report)
{
    size_t first_part = draft->parts.count, next = 0;
    TRY(check_cancel(report));
    do {
        ARRAY_RESERVE(draft->parts, 1, draft_memory(draft), report);
        DraftPart part = next_part(draft, tile, next);
        REQUIRE_ARGUMENT(part.end > next || !tile->packet_count, report,
                         "a packet is over 4 GB; use precincts or tiles");
        REQUIRE_ARGUMENT(
            draft->parts.count - first_part < MOST_TILE_PARTS, report,
            "a tile would have more than 255 tile-parts; divide by what the progression changes least often");
        part.index = (uint8_t)(draft->parts.count - first_part);
        draft->parts.items[draft->parts.count++] = part;
        draft->codestream_size += part.size;
        next = part.end;
    } while (next < tile->packet_count);
    for (size_t i = first_part; i < draft->parts.count; i++)
        draft->parts.items[i].count = (uint8_t)(draft->parts.count - first_part);
    return JET2K_OK;
}

static int compare_ranks(const void *first, const void *second)
{
    const DraftPart *a = first, *b = second;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return a->tile != b->tile ? (a->tile < b->tile ? -1 : 1) : a->index - b->index;
}

/* A tile-part that has nothing from the source stays behind the one before it. */
static void restore_order(DraftPart *parts, size_t count)
{
    for (DraftPart *part = parts; part < parts + count; part++) {
        const DraftTile *tile = part->tile;
        part->rank = tile->packet_count ? packet_of(tile, &tile->order[part->first])->body : 0;
        if (part > parts && (part->index || !part->rank)) part->rank = MAX(part->rank, part[-1].rank);
    }
    qsort(parts, count, sizeof *parts, compare_ranks);
}

static void write_boxes(const Draft *draft, Writer *writer)
{
    if (!draft->boxes.count) return;
    jk_put_bytes(writer, draft->boxes.items, draft->boxes.count);
    jk_write_box_header(writer, "jp2c", draft->codestream_size);
}

jet2k_status jk_form_packets(Draft *draft, jet2k_report *report)
{
    if (draft->size_packets) TRY(draft->size_packets(draft, report));
    draft->packets_size = draft->parts.count = 0;
    draft->codestream_size = 2; /* EOC */
    for (uint32_t i = 0; i < tile_count(&draft->codestream); i++)
        TRY(form_tile(draft, &draft->tiles[i], report));
    if (draft->keeps_parts) restore_order(draft->parts.items, draft->parts.count);
    REQUIRE_ARGUMENT(!draft->tile_part_lengths || draft->parts.count <= MOST_LISTED_TILE_PARTS, report,
                     "there are more tile-parts than TLM markers can list");
    Writer header = {0}, boxes = {0};
    jk_write_main_header(draft, &header);
    draft->codestream_size += header.size;
    write_boxes(draft, &boxes);
    draft->file_size = boxes.size + draft->codestream_size + draft->trailing_boxes.count;
    return JET2K_OK;
}

static void write_packet_lengths(const DraftPart *part, Writer *writer)
{
    for (size_t first = part->first, end, index = 0; first < part->end; first = end) {
        unsigned size = 0;
        for (end = first; end < part->end; end++) {
            unsigned more = length_size(packet_size(part->tile, end));
            if (size + more > PLT_CONTENTS) break;
            size += more;
        }
        put(writer, 2, MARKER_PLT), put(writer, 2, size + 3), put(writer, 1, index++);
        for (size_t i = first; i < end; i++) {
            uint64_t length = packet_size(part->tile, i);
            for (unsigned group = length_size(length); group--;)
                put(writer, 1, (length >> 7 * group & 0x7F) | (group ? 0x80 : 0));
        }
    }
}

static void write_part_header(const Draft *draft, const DraftPart *part, Writer *writer)
{
    put(writer, 2, MARKER_SOT), put(writer, 2, SOT_SIZE - 2), put(writer, 2, part->tile->tile->index);
    put(writer, 4, part->size), put(writer, 1, part->index), put(writer, 1, part->count);
    if (!part->first) jk_write_tile_header(part->tile->tile, writer);
    if (draft->packet_lengths) write_packet_lengths(part, writer);
    put(writer, 2, MARKER_SOD);
}

void jk_write_file(const Draft *draft, Writer *writer, PacketsWriter *write_packets)
{
    write_boxes(draft, writer);
    jk_write_main_header(draft, writer);
    for (size_t i = 0; i < draft->parts.count; i++) {
        write_part_header(draft, &draft->parts.items[i], writer);
        write_packets(draft, &draft->parts.items[i], writer);
    }
    put(writer, 2, MARKER_EOC);
    jk_put_bytes(writer, draft->trailing_boxes.items, draft->trailing_boxes.count);
    jk_flush(writer);
}
