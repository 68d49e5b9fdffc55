/* What reading and writing packet headers share: the shape of a precinct's two tag trees. A device runs the
 * same code. */
#ifndef JK_TAG_TREE_H
#define JK_TAG_TREE_H

#include "base/dialect.h"

enum { FIRST_LENGTH_BITS = 3 }; /* Lblock */

typedef enum { TREE_INCLUSION, TREE_ZERO_PLANES } Tree;

/* Level 0 has the leaves. A precinct is at most 2^13 blocks on a side. */
typedef struct TreeShape {
    unsigned root;
    struct {
        uint32_t first, columns;
    } levels[16];
} TreeShape;

/* Returns the number of nodes. */
INLINE uint32_t shape_tree(LOCAL TreeShape *shape, uint32_t columns, uint32_t rows)
{
    uint32_t nodes = 0;
    for (shape->root = 0;; shape->root++, columns = (columns + 1) / 2, rows = (rows + 1) / 2) {
        shape->levels[shape->root].first = nodes, shape->levels[shape->root].columns = columns;
        nodes += columns * rows;
        if (columns * rows <= 1) return nodes;
    }
}

/* The index of a leaf's ancestor. */
INLINE uint32_t tree_node(LOCAL const TreeShape *shape, unsigned level, uint32_t x, uint32_t y)
{
    return shape->levels[level].first + (y >> level) * shape->levels[level].columns + (x >> level);
}

#endif
