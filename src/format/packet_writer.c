/* Packet headers and bodies. A precinct's headers are made together, since its tag trees run through them. */
#include "format/draft.h"
#include "format/tag_tree.h"

typedef struct BitWriter {
    uint8_t *next;
    uint64_t pending;
    unsigned count, room; /* bits: pending, and that the next byte holds */
} BitWriter;

/* Up to 32. */
INLINE void put_bits(BitWriter *bits, unsigned count, uint64_t value)
{
    bits->pending = bits->pending << count | value;
    for (bits->count += count; bits->count >= bits->room;) {
        bits->count -= bits->room;
        unsigned byte = (unsigned)(bits->pending >> bits->count) & ((1u << bits->room) - 1);
        *bits->next++ = (uint8_t)byte;
        bits->room = byte == 0xFF ? 7 : 8;
    }
}

/* ---- Tag trees */

enum { NEVER = UINT16_MAX };

typedef struct Node {
    struct {
        uint16_t value, sent; /* the second is the lower bound that a reader has */
        bool known;
    } trees[2];
} Node;

typedef struct BlockState {
    uint8_t passes, length_bits;
} BlockState;

typedef struct Grid {
    const DraftBand *band;
    Rect cells;
    TreeShape shape;
    Node *nodes;
    BlockState *states;
} Grid;

INLINE void put_tag(BitWriter *bits, const Grid *grid, Tree tree, uint32_t x, uint32_t y, unsigned limit)
{
    unsigned low = 0;
    for (unsigned level = grid->shape.root + 1; level-- && low < limit;) {
        __auto_type node = &grid->nodes[tree_node(&grid->shape, level, x, y)].trees[tree];
        low = MAX(low, node->sent);
        if (node->known) continue;
        unsigned reached = MIN(node->value, limit);
        for (; low + 16 < reached; low += 16) put_bits(bits, 16, 0);
        node->known = node->value < limit;
        if (low < limit) put_bits(bits, reached - low + node->known, node->known);
        low = node->sent = (uint16_t)MAX(low, reached);
    }
}

static unsigned first_layer(const Draft *draft, const DraftBlock *block)
{
    uint32_t low = 0, high = draft->codestream.parameters.layers - 1;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (passes_in_layers(NULL, block, layers_of(draft), middle + 1))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void plant_trees(const Draft *draft, Grid *grid, uint32_t node_count)
{
    const Resolution *resolution = grid->band->resolution;
    int planes = band_quantiser(&draft->codestream.parameters.components[resolution->component],
                                resolution->index, grid->band->orientation)
                     .planes;
    for (uint32_t i = 0; i < node_count; i++) grid->nodes[i] = (Node){{{.value = NEVER}, {.value = NEVER}}};
    BlockState *state = grid->states;
    for (uint32_t y = 0; y < rect_height(grid->cells); y++)
        for (uint32_t x = 0; x < rect_width(grid->cells); x++) {
            const DraftBlock *block = block_at(grid->band, grid->cells.x0 + x, grid->cells.y0 + y);
            *state++ = (BlockState){0, FIRST_LENGTH_BITS};
            if (!block->included_passes) continue;
            /* An HT block skips to the plane of its cleanup pass, a classic one to its first. */
            int skipped = planes - (resolution->block_style & STYLE_HT ? block->shift + 1 : block->planes);
            uint16_t values[2] = {(uint16_t)first_layer(draft, block), (uint16_t)skipped};
            for (int tree = 0; tree < 2; tree++)
                for (unsigned level = 0; level <= grid->shape.root; level++) {
                    uint16_t *value = &grid->nodes[tree_node(&grid->shape, level, x, y)].trees[tree].value;
                    if (*value <= values[tree]) break;
                    *value = values[tree];
                }
        }
}

/* ---- Passes and lengths */

INLINE void put_pass_count(BitWriter *bits, unsigned passes)
{
    if (passes <= 2)
        put_bits(bits, passes, passes == 2 ? 2 : 0);
    else if (passes <= 5)
        put_bits(bits, 4, 0xC | (passes - 3));
    else if (passes <= 36)
        put_bits(bits, 9, 0x1E0 | (passes - 6));
    else
        put_bits(bits, 16, 0xFF80 | (passes - 37));
}

INLINE unsigned segment_end(unsigned style, unsigned pass, unsigned end)
{
    if (!(style & (STYLE_BYPASS | STYLE_TERMINATE_ALL))) return end;
    while (pass + 1 < end && !classic_pass_ends_segment(style, pass)) pass++;
    return pass + 1;
}

INLINE void put_lengths(BitWriter *bits, const DraftBlock *block, unsigned style, BlockState *state,
                        unsigned end)
{
    int needed = state->length_bits;
    for (unsigned pass = state->passes, next; pass < end; pass = next) {
        next = segment_end(style, pass, end);
        int width = bit_length(size_of_passes(NULL, block, next) - size_of_passes(NULL, block, pass)) -
                    bit_length(next - pass) + 1;
        needed = MAX(needed, width);
    }
    unsigned more = (unsigned)needed - state->length_bits;
    put_pass_count(bits, end - state->passes);
    put_bits(bits, more + 1, (2ull << more) - 2);
    for (unsigned pass = state->passes, next; pass < end; pass = next) {
        next = segment_end(style, pass, end);
        put_bits(bits, (unsigned)(needed + bit_length(next - pass) - 1),
                 size_of_passes(NULL, block, next) - size_of_passes(NULL, block, pass));
    }
    *state = (BlockState){(uint8_t)end, (uint8_t)needed};
}

/* Returns the bytes that it adds to the body. */
static uint64_t put_grid(BitWriter *writer, const Draft *draft, const Grid *grid, uint32_t layer)
{
    BitWriter bits = *writer;
    BlockState *state = grid->states;
    uint64_t size = 0;
    for (uint32_t y = 0; y < rect_height(grid->cells); y++) {
        const DraftBlock *block = block_at(grid->band, grid->cells.x0, grid->cells.y0 + y);
        for (uint32_t x = 0; x < rect_width(grid->cells); x++, block++, state++) {
            unsigned end = passes_in_layers(NULL, block, layers_of(draft), layer + 1);
            if (state->passes)
                put_bits(&bits, 1, end > state->passes);
            else
                put_tag(&bits, grid, TREE_INCLUSION, x, y, layer + 1);
            if (end == state->passes) continue;
            if (!state->passes) put_tag(&bits, grid, TREE_ZERO_PLANES, x, y, NEVER);
            size += size_of_passes(NULL, block, end) - size_of_passes(NULL, block, state->passes);
            put_lengths(&bits, block, grid->band->resolution->block_style, state, end);
        }
    }
    *writer = bits;
    return size;
}

/* The most that a layer's header can take, or 0 if it adds nothing. */
static size_t header_bound(const Draft *draft, const Grid *grids, int count, uint32_t layer)
{
    size_t bound = 0, added = 0;
    for (const Grid *grid = grids; grid < grids + count; grid++) {
        const BlockState *state = grid->states;
        for (int64_t y = grid->cells.y0; y < grid->cells.y1; y++)
            for (int64_t x = grid->cells.x0; x < grid->cells.x1; x++, state++) {
                unsigned passes =
                    passes_in_layers(NULL, block_at(grid->band, x, y), layers_of(draft), layer + 1) -
                    state->passes;
                added += passes;
                bound += 4 + layer / 2 + (passes ? 64 + 5 * passes : 0);
            }
    }
    return added ? bound : 0;
}

static jet2k_status make_grids(Draft *draft, const DraftTile *tile, const Packet *packet, Grid *grids,
                               jet2k_report *report)
{
    int count = band_count(packet->resolution);
    uint32_t node_counts[3];
    size_t nodes = 0;
    for (int b = 0; b < count; b++) {
        Grid *grid = &grids[b];
        grid->band = &bands_of(tile, packet->resolution)[b];
        grid->cells = precinct_blocks(packet->resolution, b, packet->x, packet->y);
        nodes += node_counts[b] =
            shape_tree(&grid->shape, (uint32_t)rect_width(grid->cells), (uint32_t)rect_height(grid->cells));
    }
    Node *node =
        jk_scratch(&draft->scratch, draft_memory(draft), nodes * (sizeof(Node) + sizeof(BlockState)), report);
    if (!node) return failure_of(report);
    BlockState *state = (BlockState *)(node + nodes);
    for (int b = 0; b < count; node += node_counts[b], state += node_counts[b], b++) {
        grids[b].nodes = node, grids[b].states = state;
        plant_trees(draft, &grids[b], node_counts[b]);
    }
    return JET2K_OK;
}

jet2k_status jk_write_packet_headers(Draft *draft, const DraftTile *tile, const Packet *packet,
                                     jet2k_report *report)
{
    int count = band_count(packet->resolution);
    Grid grids[3];
    TRY(make_grids(draft, tile, packet, grids, report));
    Bytes *headers = &draft->packet_headers;
    DraftPacket *out = packet_of(tile, packet);
    for (uint32_t layer = 0; layer < draft->codestream.parameters.layers; layer++, out++) {
        size_t bound = header_bound(draft, grids, count, layer);
        ARRAY_RESERVE(*headers, bound + 2, draft_memory(draft), report);
        BitWriter bits = {headers->items + headers->count, .room = 8};
        *out = (DraftPacket){.header = headers->count};
        put_bits(&bits, 1, bound > 0);
        for (int b = 0; b < count && bound; b++) out->body_size += put_grid(&bits, draft, &grids[b], layer);
        if (bits.count || bits.room == 7) put_bits(&bits, bits.room - bits.count, 0);
        headers->count = (size_t)(bits.next - headers->items);
        out->header_size = (uint32_t)(headers->count - out->header);
    }
    return JET2K_OK;
}

void jk_write_packet_body(const Draft *draft, const DraftTile *tile, const Packet *packet, Writer *writer)
{
    for (int b = 0; b < band_count(packet->resolution); b++) {
        const DraftBand *band = &bands_of(tile, packet->resolution)[b];
        Rect cells = precinct_blocks(packet->resolution, b, packet->x, packet->y);
        for (int64_t y = cells.y0; y < cells.y1; y++)
            for (int64_t x = cells.x0; x < cells.x1; x++) {
                const DraftBlock *block = block_at(band, x, y);
                uint32_t start = size_of_passes(
                    NULL, block, passes_in_layers(NULL, block, layers_of(draft), packet->layer));
                uint32_t end = size_of_passes(
                    NULL, block, passes_in_layers(NULL, block, layers_of(draft), packet->layer + 1));
                jk_put_spooled(writer, &draft->coded, block->coded + start, end - start);
            }
    }
}
