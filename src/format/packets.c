/* Walks a tile's packets, and gives each block the places of its bytes. */
#include "base/cancel.h"
#include "format/packet_header.h"

#include <inttypes.h>

enum { PACKETS_BETWEEN_LOOKS = 256, BYTES_BETWEEN_LOOKS = 32 << 10 };

/* A packet whose place PLT has given, and whose header nobody has needed yet. */
typedef struct Unread {
    struct Unread *next;
    uint64_t position;
    uint32_t length, layer;
} Unread;

static void note_damage(Tile *tile, const Packet *packet, uint64_t position, const char *cause)
{
    tile->exhausted = true;
    if (tile->uses_lengths) tile->lengths_misled = true; /* they get the blame until reading on confirms it */
    if (tile->findings.status) return;
    jk_describe(&tile->findings, JET2K_PARTIAL,
                "%s (tile %u, component %u, resolution %u, layer %u, at byte %" PRIu64 ")", cause,
                tile->index, packet->resolution->component, packet->resolution->index, packet->layer,
                position);
}

/* Moves past `size` bytes if they start with the marker. */
static jet2k_status skip_marker(Reader *reader, Body *in, uint32_t marker, size_t size, bool *found,
                                jet2k_report *report)
{
    *found = false;
    if (in->position + size > in->end) return JET2K_OK;
    PEEK(bytes, reader, in->position, 2, report);
    *found = load_be16(bytes) == marker;
    if (*found) in->position += size;
    return JET2K_OK;
}

static jet2k_status read_header(Tile *tile, const Packet *packet, Reader *reader, Body *in,
                                PacketHeader *header, jet2k_report *report)
{
    TRY(jk_read_packet_header(tile, packet, reader, in->position, in->end, header, report));
    in->position = header->end;
    if (header->end > in->end) header->fault = "the data ends inside a packet header";
    if (header->fault || !tile->parameters.end_of_header_markers) return JET2K_OK;
    bool found;
    TRY(skip_marker(reader, in, MARKER_EPH, 2, &found, report));
    if (!found && (tile->seen_end_of_header || (header->first && in->position + 2 > in->end)))
        header->fault = "a packet header does not end at its EPH marker";
    else if (!found)
        tile->findings.warnings |= JET2K_WARNING_PACKET_MARKERS;
    tile->seen_end_of_header |= found;
    return JET2K_OK;
}

static jet2k_status read_packed_header(Tile *tile, const Packet *packet, PacketHeader *header,
                                       jet2k_report *report)
{
    Source source = {tile->packed_headers.items, tile->packed_headers.count, .descriptor = -1};
    Reader reader = open_reader(&source, tile->arena.memory);
    Body in = {.position = tile->packed_position, .end = source.size};
    TRY(read_header(tile, packet, &reader, &in, header, report));
    tile->packed_position = in.position;
    return JET2K_OK;
}

static void note_place(const Tile *tile, const Packet *packet, const PacketHeader *header, uint64_t body,
                       uint64_t end)
{
    size_t precinct = precinct_index(packet->resolution, packet->x, packet->y);
    packet->resolution->places[precinct * tile->placed_layers + packet->layer] = (PacketSpan){
        header->start, body, end - body, (uint32_t)(header->end - header->start), tile->body->index};
}

static jet2k_status read_packet(Tile *tile, const Packet *packet, Reader *reader, Body *body,
                                jet2k_report *report)
{
    uint64_t start = body->position;
    PacketHeader header;
    bool found;
    TRY(skip_marker(reader, body, MARKER_SOP, SOP_SIZE, &found, report));
    if (tile->packed_headers.items)
        TRY(read_packed_header(tile, packet, &header, report));
    else
        TRY(read_header(tile, packet, reader, body, &header, report));

    const uint64_t body_start = body->position;
    for (Contribution *added = header.first, *next; added && !header.fault; added = next) {
        Block *block = added->block;
        next = added->older;
        if (added->length > body->end - body->position) {
            header.fault = "the data ends inside a packet";
            /* A classic block's first passes need only its first bytes, if the end of the file is to blame.
             */
            if (block->coder != CODER_CLASSIC || body->end != tile->codestream->end) break;
            added->length = (uint32_t)(body->end - body->position);
            block->is_cut = true;
        }
        added->offset = body->position;
        added->older = block->newest, block->newest = added;
        body->position += added->length;
    }
    if (header.fault) note_damage(tile, packet, start, header.fault);
    if (packet->layer < tile->placed_layers && packet->resolution->places)
        note_place(tile, packet, &header, body_start, body->position);
    return check_cancel_every(BYTES_BETWEEN_LOOKS, start, body->position - start, report);
}

static jet2k_status read_measured_packet(Tile *tile, const Packet *packet, Reader *reader, uint64_t position,
                                         uint32_t length, jet2k_report *report)
{
    Body body = {.position = position, .end = position + length};
    TRY(read_packet(tile, packet, reader, &body, report));
    tile->lengths_misled |= body.position != body.end;
    return JET2K_OK;
}

/* The lengths were checked against the tile-parts when the tile was opened. */
static uint32_t next_length(Tile *tile)
{
    uint32_t length = 0, byte;
    do {
        byte = tile->packet_lengths.items[tile->lengths_position++];
        length = length << 7 | (byte & 0x7F);
    } while (byte >= 0x80);
    return length;
}

static jet2k_status pass_measured_packet(Tile *tile, const Packet *packet, bool wanted, Reader *reader,
                                         jet2k_report *report)
{
    uint64_t position = tile->body->position;
    uint32_t length = next_length(tile);
    tile->body->position += length;
    if (wanted) return read_measured_packet(tile, packet, reader, position, length, report);

    Precinct *precinct = precinct_at(packet->resolution, packet->x, packet->y);
    Unread *unread;
    ARENA_NEW(unread, &tile->arena, 1, report);
    *unread = (Unread){NULL, position, length, packet->layer};
    *(precinct->first_unread ? &precinct->last_unread->next : &precinct->first_unread) = unread;
    precinct->last_unread = unread;
    return JET2K_OK;
}

/* Moves to the tile-part that has the next packet, if there is one. */
static bool has_more_packets(Tile *tile)
{
    if (!tile->body) return false;
    while (tile->body->position == tile->body->end && tile->body->next) tile->body = tile->body->next;
    if (tile->packed_headers.items) return tile->packed_position < tile->packed_headers.count;
    return tile->body->position < tile->body->end;
}

static jet2k_status find_packets(Tile *tile, uint32_t layers, uint64_t missing, Reader *reader,
                                 jet2k_report *report)
{
    if (!tile->order.cursors) TRY(jk_start_packet_order(tile, report));
    while (missing && !tile->exhausted && !tile->lengths_misled) {
        Packet packet;
        if (!jk_next_packet(tile, &packet)) break;
        if (!has_more_packets(tile)) {
            tile->exhausted = true;
            if (!tile->may_end_early && !tile->findings.status)
                jk_describe(&tile->findings, JET2K_PARTIAL,
                            "the file is cut short: tile %u ends after %" PRIu64 " packets", tile->index,
                            tile->packet_count);
            break;
        }
        bool wanted = packet.layer < layers && rect_contains(packet.resolution->wanted, packet.x, packet.y);
        precinct_at(packet.resolution, packet.x, packet.y)->layers_found++;
        TRY(check_cancel_every(PACKETS_BETWEEN_LOOKS, tile->packet_count++, 1, report));
        missing -= wanted;
        if (tile->uses_lengths)
            TRY(pass_measured_packet(tile, &packet, wanted, reader, report));
        else
            TRY(read_packet(tile, &packet, reader, tile->body, report));
    }
    return JET2K_OK;
}

/* Reads the wanted packets that were passed over before, and counts those still to be found. */
static jet2k_status catch_up(Tile *tile, Resolution *resolution, uint32_t layers, uint64_t *missing,
                             Reader *reader, jet2k_report *report)
{
    const Rect *cells = &resolution->wanted;
    for (uint32_t y = (uint32_t)cells->y0; y < cells->y1; y++)
        for (uint32_t x = (uint32_t)cells->x0; x < cells->x1; x++) {
            Precinct *precinct = precinct_at(resolution, x, y);
            *missing += layers - MIN(layers, precinct->layers_found);
            for (Unread *unread; (unread = precinct->first_unread) && unread->layer < layers;) {
                precinct->first_unread = unread->next;
                Packet packet = {resolution, x, y, unread->layer};
                TRY(read_measured_packet(tile, &packet, reader, unread->position, unread->length, report));
                if (tile->lengths_misled) return JET2K_OK;
            }
        }
    return JET2K_OK;
}

jet2k_status jk_read_packets(Tile *tile, uint32_t layers, Reader *reader, jet2k_report *report)
{
    uint64_t missing = 0;
    layers = MIN(layers, tile->parameters.layers);
    for (Resolution *resolution = tile->wanted; resolution; resolution = resolution->next_wanted)
        TRY(catch_up(tile, resolution, layers, &missing, reader, report));
    TRY(find_packets(tile, layers, missing, reader, report));
    for (; tile->wanted; tile->wanted = tile->wanted->next_wanted) tile->wanted->wanted = (Rect){0};
    return JET2K_OK;
}
