#include "format/packet_header.h"

#include "format/header_bits.h"
#include "format/tag_tree.h"

enum { MOST_LENGTH_BITS = 32, MOST_PASSES = UINT8_MAX, MOST_ZERO_PLANES = UINT8_MAX };

/* ---- Tag trees */

/* For each tree: twice a lower bound, plus 1 once that is known to be the value. */
typedef struct TagNode {
    uint32_t state[2];
} TagNode;

typedef struct Tag {
    uint32_t value;  /* or at least the limit */
    uint32_t shared; /* in that case, so is every leaf whose place differs only in these bits */
} Tag;

/* It climbs from the leaf only as far as the first node with nothing more to say. */
INLINE Tag read_tag(HeaderBits *bits, TagNode *nodes, const TreeShape *shape, Tree tree, uint32_t x,
                    uint32_t y, uint32_t limit)
{
    uint32_t *path[COUNT_OF(shape->levels)], low = 0;
    unsigned open = 0;
    for (; open <= shape->root; open++) {
        path[open] = &nodes[tree_node(shape, open, x, y)].state[tree];
        if (*path[open] & 1 || *path[open] / 2 >= limit) {
            low = *path[open] / 2;
            break;
        }
    }
    while (open && low < limit) {
        open--;
        low = MAX(low, *path[open] / 2);
        low += read_run(bits, 0, limit - low);
        *path[open] = 2 * low + (low < limit);
    }
    return (Tag){low, (1u << open) - 1};
}

static jet2k_status make_grids(Tile *tile, const Packet *packet, Precinct *precinct, jet2k_report *report)
{
    Arena *arena = &tile->arena;
    const Resolution *resolution = packet->resolution;
    BlockGrid *grids = arena_take(arena, (size_t)band_count(resolution) * sizeof *grids, report);
    if (!grids) return failure_of(report);
    for (int band = 0; band < band_count(resolution); band++) {
        Rect blocks = precinct_blocks(resolution, band, packet->x, packet->y);
        BlockGrid *grid = &grids[band];
        *grid = (BlockGrid){.x0 = (uint32_t)blocks.x0,
                            .y0 = (uint32_t)blocks.y0,
                            .columns = (uint32_t)rect_width(blocks),
                            .rows = (uint32_t)rect_height(blocks)};
        TreeShape shape;
        size_t size = rect_area(blocks) * sizeof(Block) +
                      shape_tree(&shape, grid->columns, grid->rows) * sizeof(TagNode);
        TRY(jk_check_bookkeeping(tile->codestream, arena->size + size, report));
        grid->blocks = arena_zeroed(arena, size, 1, report);
        if (!grid->blocks) return failure_of(report);
        grid->nodes = (TagNode *)(grid->blocks + rect_area(blocks));
        if (tile->lists_placeholders && resolution->block_style & STYLE_HT)
            ARENA_NEW(grid->placeholders, arena, rect_area(blocks), report);
    }
    precinct->grids = grids;
    return JET2K_OK;
}

/* ---- Passes and lengths */

typedef struct Parser {
    HeaderBits bits;
    Arena *arena;
    jet2k_report *report;
    Contribution **last;
    const char *fault;
    uint32_t layer, style;
    const BlockGrid *grid;
} Parser;

INLINE unsigned read_pass_count(HeaderBits *bits)
{
    if (!read_bits(bits, 1)) return 1;
    if (!read_bits(bits, 1)) return 2;
    unsigned more = read_bits(bits, 2);
    if (more < 3) return 3 + more;
    more = read_bits(bits, 5);
    return more < 31 ? 6 + more : 37 + read_bits(bits, 7);
}

INLINE unsigned length_width(const Block *block, unsigned passes)
{
    return block->length_bits + (unsigned)bit_length(passes) - 1;
}

INLINE jet2k_status contribute(Parser *parser, Block *block, unsigned passes, uint32_t length)
{
    Contribution *added = arena_take(parser->arena, sizeof *added, parser->report);
    if (!added) return failure_of(parser->report);
    *added = (Contribution){NULL,          {.block = block}, length, (uint16_t)parser->layer,
                            block->passes, (uint8_t)passes};
    *parser->last = added, parser->last = &added->older;
    block->passes += passes;
    return JET2K_OK;
}

INLINE jet2k_status add_placeholders(Parser *parser, Block *block, unsigned passes)
{
    if (UNLIKELY(parser->grid->placeholders)) {
        Contribution **newest = &parser->grid->placeholders[block - parser->grid->blocks];
        Contribution *added = arena_take(parser->arena, sizeof *added, parser->report);
        if (!added) return failure_of(parser->report);
        *added = (Contribution){*newest, {0}, 0, (uint16_t)parser->layer, block->passes, (uint8_t)passes};
        *newest = added;
    }
    block->passes += passes;
    return JET2K_OK;
}

INLINE bool pass_ends_segment(const Block *block, unsigned style, unsigned pass)
{
    return block->coder == CODER_HT ? pass % 3 != 1 : classic_pass_ends_segment(style, pass);
}

/* Until a block has bytes, a zero length stands for placeholder passes, and in mixed mode the first other
 * length tells the coder. Returns in *passes how many of the packet's passes are still to be read. */
INLINE jet2k_status read_first_length(Parser *parser, Block *block, unsigned *passes)
{
    unsigned after_cleanup = (block->passes + *passes - 1) % 3;
    unsigned to_cleanup = *passes > after_cleanup ? *passes - after_cleanup : 0;
    unsigned width = to_cleanup ? length_width(block, to_cleanup) : 0;
    uint64_t length = read_bits(&parser->bits, width);
    bool mixed = parser->style & STYLE_MIXED;
    if (length >= 2 && (!mixed || (block->length_bits > FIRST_LENGTH_BITS && !(length >> (width - 1))))) {
        block->coder = CODER_HT;
        *passes = after_cleanup;
        return contribute(parser, block, to_cleanup, (uint32_t)length);
    }
    unsigned all = *passes, rest = length_width(block, all) - width;
    length = length << rest | read_bits(&parser->bits, rest);
    *passes = 0;
    if (length && mixed) {
        block->coder = CODER_CLASSIC;
        return contribute(parser, block, all, (uint32_t)length);
    }
    if (length) parser->fault = "an HT block has bytes but no cleanup pass";
    return add_placeholders(parser, block, all);
}

INLINE jet2k_status read_lengths(Parser *parser, Block *block)
{
    unsigned passes = read_pass_count(&parser->bits);
    block->length_bits += read_run(&parser->bits, 1, MOST_LENGTH_BITS);
    if (UNLIKELY(length_width(block, passes) > MOST_LENGTH_BITS || block->passes + passes > MOST_PASSES)) {
        parser->fault = "a block has too many passes or bytes";
        return JET2K_OK;
    }
    if (block->coder == CODER_UNDECIDED) TRY(read_first_length(parser, block, &passes));
    bool one_segment =
        block->coder == CODER_CLASSIC && !(parser->style & (STYLE_BYPASS | STYLE_TERMINATE_ALL));
    for (unsigned piece; passes; passes -= piece) {
        piece = one_segment ? passes : 1;
        while (piece < passes && !pass_ends_segment(block, parser->style, block->passes + piece - 1)) piece++;
        TRY(contribute(parser, block, piece, read_bits(&parser->bits, length_width(block, piece))));
    }
    return JET2K_OK;
}

/* Blocks that one node leaves out are passed over together, so that time follows the header's length. */
INLINE jet2k_status read_grid(Parser *parser, const BlockGrid *grid)
{
    TreeShape shape;
    shape_tree(&shape, grid->columns, grid->rows);
    HeaderBits *bits = &parser->bits;
    parser->grid = grid;
    for (uint32_t y = 0; y < grid->rows && bits->bytes->position <= bits->bytes->end + 16; y++) {
        uint32_t rows_left_out = UINT16_MAX;
        for (uint32_t x = 0; x < grid->columns; x++) {
            Block *block = &grid->blocks[(size_t)y * grid->columns + x];
            if (block->length_bits) {
                rows_left_out = 0;
                if (!read_bits(bits, 1)) continue;
            } else {
                Tag inclusion = read_tag(bits, grid->nodes, &shape, TREE_INCLUSION, x, y, parser->layer + 1);
                x |= inclusion.shared, rows_left_out &= inclusion.shared;
                if (inclusion.value > parser->layer) continue;
                Tag zero_planes =
                    read_tag(bits, grid->nodes, &shape, TREE_ZERO_PLANES, x, y, MOST_ZERO_PLANES);
                block->zero_planes = (uint8_t)zero_planes.value;
                block->length_bits = FIRST_LENGTH_BITS;
                block->coder = parser->style & STYLE_HT ? CODER_UNDECIDED : CODER_CLASSIC;
            }
            TRY(read_lengths(parser, block));
            if (UNLIKELY(parser->fault)) return JET2K_OK;
        }
        y |= rows_left_out;
    }
    return JET2K_OK;
}

jet2k_status jk_read_packet_header(Tile *tile, const Packet *packet, Reader *reader, uint64_t position,
                                   uint64_t limit, PacketHeader *header, jet2k_report *report)
{
    const Resolution *resolution = packet->resolution;
    HeaderBytes bytes = {reader, report, position, .end = limit};
    Parser parser = {{.bytes = &bytes}, &tile->arena,           report, &header->first, NULL,
                     packet->layer,     resolution->block_style};
    header->first = NULL;
    if (read_bits(&parser.bits, 1)) {
        Precinct *precinct = precinct_at(resolution, packet->x, packet->y);
        if (!precinct->grids) TRY(make_grids(tile, packet, precinct, report));
        for (int band = 0; band < band_count(resolution) && !parser.fault; band++)
            TRY(read_grid(&parser, &precinct->grids[band]));
    }
    finish_header(&parser.bits);
    header->start = position, header->end = bytes.position;
    const bool has_marker = bytes.marker_end && bytes.marker_end <= bytes.position;
    header->fault = has_marker ? "a packet header runs into a marker" : parser.fault;
    return bytes.failed ? failure_of(report) : JET2K_OK;
}
