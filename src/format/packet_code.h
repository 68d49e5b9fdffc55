/* What a packet's header says about one block. The tag trees are in a closed form that keeps no state, so
 * that a device, which runs the same code, can write any block of any layer by itself. */
#ifndef JK_PACKET_CODE_H
#define JK_PACKET_CODE_H

#include "format/packet_parts.h"

/* The includer defines these. `count` is up to 32. */
typedef struct HeaderWriter HeaderWriter;
INLINE void put_header_bits(PRIVATE HeaderWriter *writer, unsigned count, uint32_t value);

/* ---- Tag trees */

INLINE void put_zeros(PRIVATE HeaderWriter *writer, unsigned zeros, bool then_one)
{
    for (; zeros >= 32; zeros -= 32) put_header_bits(writer, 32, 0);
    put_header_bits(writer, zeros + then_one, then_one);
}

/* The root's parent is all zeros. */
INLINE TreeNode ancestor_of(TagTrees trees, unsigned level, uint32_t x, uint32_t y)
{
    TreeNode none = {0, 0, 0};
    if (level > trees.shape->root) return none;
    return trees.nodes[tree_node(trees.shape, level, x, y)];
}

/* A node is written by its top-left leaf, and in every packet that is not empty, until it is known. */
INLINE void put_inclusion(PRIVATE HeaderWriter *writer, TagTrees trees, uint32_t x, uint32_t y,
                          LayerSpan span)
{
    unsigned level = 1;
    while (level <= trees.shape->root && !low_bits(x | y, level)) level++;
    for (uint32_t above = ancestor_of(trees, level, x, y).layer; level-- && above <= span.last;) {
        uint32_t layer = ancestor_of(trees, level, x, y).layer;
        if (layer >= span.first)
            put_zeros(writer, MIN(layer, span.last + 1) - MAX(above, span.first), layer <= span.last);
        above = layer;
    }
}

/* A node is written whole, by the first of its leaves to be included. */
INLINE void put_zero_planes(PRIVATE HeaderWriter *writer, TagTrees trees, uint32_t x, uint32_t y)
{
    unsigned level = 1;
    while (level <= trees.shape->root && ancestor_of(trees, level, x, y).leaf == y * trees.columns + x)
        level++;
    for (uint32_t above = ancestor_of(trees, level, x, y).zero_planes; level--;) {
        uint32_t zero_planes = ancestor_of(trees, level, x, y).zero_planes;
        put_zeros(writer, zero_planes - above, true);
        above = zero_planes;
    }
}

/* ---- Passes and lengths */

INLINE void put_pass_count(PRIVATE HeaderWriter *writer, unsigned passes)
{
    if (passes <= 2)
        put_header_bits(writer, passes, passes == 2 ? 2 : 0);
    else if (passes <= 5)
        put_header_bits(writer, 4, 0xC | (passes - 3));
    else if (passes <= 36)
        put_header_bits(writer, 9, 0x1E0 | (passes - 6));
    else
        put_header_bits(writer, 16, 0xFF80 | (passes - 37));
}

INLINE void put_lengths(PRIVATE HeaderWriter *writer, BlockView view, Addition addition)
{
    put_pass_count(writer, (unsigned)(addition.end_pass - addition.first_pass));
    put_header_bits(writer, addition.more_bits + 1u, (2u << addition.more_bits) - 2);
    for (unsigned pass = addition.first_pass; pass < addition.end_pass;) {
        LengthField field = length_field(view, pass, addition.end_pass);
        put_header_bits(writer, addition.length_bits + field.extra_bits, field.length);
        pass = field.end_pass;
    }
}

/* For the block at a leaf. `next` is its first addition in this layer or a later one. */
INLINE void put_block_header(PRIVATE HeaderWriter *writer, TagTrees trees, uint32_t x, uint32_t y,
                             LayerSpan span, BlockView view, Addition next)
{
    if (next.first_pass)
        put_header_bits(writer, 1, next.layer == span.last);
    else
        put_inclusion(writer, trees, x, y, span);
    if (next.layer != span.last) return;
    if (!next.first_pass) put_zero_planes(writer, trees, x, y);
    put_lengths(writer, view, next);
}

#endif
