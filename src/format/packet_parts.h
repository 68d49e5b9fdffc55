/* What packet headers are written from: what each block adds to each layer, and the values of the tag trees.
 * A device runs the same code. */
#ifndef JK_PACKET_PARTS_H
#define JK_PACKET_PARTS_H

#include "format/draft_block.h"
#include "format/tag_tree.h"

enum { NO_LAYER = 0xFFFF };

/* The last is a packet's, and those before it had empty packets. */
typedef struct LayerSpan {
    uint32_t first, last;
} LayerSpan;

typedef struct BlockView {
    GLOBAL uint8_t *work; /* as for truncations_of */
    GLOBAL const DraftBlock *block;
    unsigned style;
} BlockView;

/* ---- Additions */

/* The passes that a block adds to a layer. After its last comes one of none, in NO_LAYER. */
typedef struct Addition {
    uint16_t layer;
    uint8_t first_pass, end_pass;
    uint8_t length_bits, more_bits; /* Lblock, and by how much it has grown */
} Addition;

/* One of the lengths in a header. It takes `extra_bits` more than Lblock. */
typedef struct LengthField {
    unsigned end_pass, extra_bits;
    uint32_t length;
} LengthField;

/* Placeholder passes share a length with the cleanup pass that follows them. */
INLINE unsigned end_of_ht_field(BlockView view, unsigned pass, unsigned end)
{
    if (size_of_passes(view.work, view.block, pass)) return pass % 3 == 1 ? MIN(pass + 2, end) : pass + 1;
    return size_of_passes(view.work, view.block, end) ? end - (end - 1) % 3 : end;
}

INLINE unsigned end_of_classic_field(unsigned style, unsigned pass, unsigned end)
{
    unsigned next = style & (STYLE_BYPASS | STYLE_TERMINATE_ALL) ? pass + 1 : end;
    while (next < end && !classic_pass_ends_segment(style, next - 1)) next++;
    return next;
}

/* The one that starts at `pass`, in an addition that stops at `end`. */
INLINE LengthField length_field(BlockView view, unsigned pass, unsigned end)
{
    const unsigned next = view.style & STYLE_HT ? end_of_ht_field(view, pass, end)
                                                : end_of_classic_field(view.style, pass, end);
    LengthField field = {next, (unsigned)bit_length32(next - pass) - 1,
                         size_of_passes(view.work, view.block, next) -
                             size_of_passes(view.work, view.block, pass)};
    return field;
}

INLINE uint32_t size_of_addition(BlockView view, Addition addition)
{
    return size_of_passes(view.work, view.block, addition.end_pass) -
           size_of_passes(view.work, view.block, addition.first_pass);
}

INLINE uint32_t layer_of_pass(BlockView view, Layers layers, unsigned pass)
{
    uint32_t low = 0, high = view.block->truncations ? layers.count - 1 : 0;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (truncations_of(view.work, view.block)[pass].slope >= layers.slopes[middle])
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

INLINE Addition next_addition(BlockView view, Layers layers, Addition before)
{
    Addition addition = {NO_LAYER, before.end_pass, before.end_pass, before.length_bits, 0};
    if (before.end_pass == view.block->included_passes) return addition;
    const uint32_t layer = layer_of_pass(view, layers, before.end_pass);
    const unsigned end = passes_in_layers(view.work, view.block, layers, layer + 1);
    int length_bits = before.length_bits;
    for (unsigned pass = before.end_pass; pass < end;) {
        LengthField field = length_field(view, pass, end);
        length_bits = MAX(length_bits, bit_length32(field.length) - (int)field.extra_bits);
        pass = field.end_pass;
    }
    addition.layer = (uint16_t)layer, addition.end_pass = (uint8_t)end;
    addition.length_bits = (uint8_t)length_bits;
    addition.more_bits = (uint8_t)(length_bits - before.length_bits);
    return addition;
}

INLINE Addition first_addition(BlockView view, Layers layers)
{
    Addition none = {0, 0, 0, FIRST_LENGTH_BITS, 0};
    return next_addition(view, layers, none);
}

/* ---- Tag trees */

/* Of the included blocks under a node: the first to appear, its layer, and the fewest zero planes of any. */
typedef struct TreeNode {
    uint32_t leaf;
    uint16_t layer, zero_planes;
} TreeNode;

/* Those of one band in one precinct. */
typedef struct TagTrees {
    LOCAL const TreeShape *shape;
    GLOBAL TreeNode *nodes;
    uint32_t columns, rows;
} TagTrees;

/* `band_planes` is what the headers declare. */
INLINE void plant_leaf(TagTrees trees, uint32_t leaf, BlockView view, uint16_t first_layer, int band_planes)
{
    /* An HT block skips to the plane of its first cleanup pass, a classic one to its first. */
    int skipped = band_planes - (view.style & STYLE_HT ? view.block->shift + 1 : view.block->planes);
    TreeNode node = {leaf, first_layer, (uint16_t)(first_layer == NO_LAYER ? 0xFFFF : skipped)};
    trees.nodes[leaf] = node;
}

/* Makes the node whose top-left leaf is given, from the level below. */
INLINE void plant_parent(TagTrees trees, unsigned level, uint32_t x, uint32_t y)
{
    TreeNode node = trees.nodes[tree_node(trees.shape, level - 1, x, y)];
    for (uint32_t i = 1; i < 4; i++) {
        uint32_t child_x = x + ((i & 1) << (level - 1)), child_y = y + ((i >> 1) << (level - 1));
        if (child_x >= trees.columns || child_y >= trees.rows) continue;
        TreeNode child = trees.nodes[tree_node(trees.shape, level - 1, child_x, child_y)];
        if (child.layer < node.layer || (child.layer == node.layer && child.leaf < node.leaf))
            node.layer = child.layer, node.leaf = child.leaf;
        node.zero_planes = MIN(node.zero_planes, child.zero_planes);
    }
    trees.nodes[tree_node(trees.shape, level, x, y)] = node;
}

#endif
