/* Chooses which blocks share a vector's lanes. A group takes as long as a block with its largest width and
 * its largest height would, so small blocks ride free in spare lanes but must not set the pace for others. */
#include "block/ht/kernels.h"

enum { SIDE_CLASSES = 11, SHAPES = SIDE_CLASSES * SIDE_CLASSES };
_Static_assert(MAX_BLOCK_SIDE == 1 << (SIDE_CLASSES - 1), "a class for each power of two");

static int side_class(int side) { return bit_length(2 * side - 1) - 1; }

/* Counts from the widest, and among those from the tallest. */
static int shape_of(const CodedBlock *block)
{
    int width = side_class(MAX(block->width, RECORD_STEP)), height = side_class(MAX(block->height, 2));
    return SHAPES - 1 - (width * SIDE_CLASSES + height);
}

static int shape_width(int shape) { return 1 << (SHAPES - 1 - shape) / SIDE_CLASSES; }
static int shape_quad_rows(int shape) { return quads_in(1 << (SHAPES - 1 - shape) % SIDE_CLASSES); }

/* A counting sort, which keeps the order within a shape. Leaves in `ends` where each shape ends. */
static void sort_by_shape(const CodedBlock *blocks, uint32_t *indices, size_t count, uint64_t *scratch,
                          uint32_t ends[SHAPES])
{
    for (size_t i = 0; i < count; i++) {
        int shape = shape_of(&blocks[indices[i]]);
        scratch[i] = (uint64_t)shape << 32 | indices[i];
        ends[shape]++;
    }
    for (uint32_t shape = 0, start = 0; shape < SHAPES; shape++) {
        uint32_t size = ends[shape];
        ends[shape] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++) indices[ends[scratch[i] >> 32]++] = (uint32_t)scratch[i];
}

typedef struct Group {
    int count, width, quad_rows;
    size_t quads;
} Group;

static Group joined(Group group, int shape, int count)
{
    int width = shape_width(shape), quad_rows = shape_quad_rows(shape);
    return (Group){group.count + count, MAX(group.width, width), MAX(group.quad_rows, quad_rows),
                   group.quads + (size_t)count * quads_in(width) * quad_rows};
}

static size_t lanes_cost(const HtKernels *kernels, Group group)
{
    return cost_in_lanes(kernels, group.count, group.width, group.quad_rows);
}

/* Mixing shapes is judged by its cost in lanes even where scalar code would do it, as storage grows with it.
 */
static bool better_apart(const HtKernels *kernels, Group group, int shape, int count)
{
    size_t apart =
        MIN(lanes_cost(kernels, group), group.quads) + lanes_cost(kernels, joined((Group){0}, shape, count));
    return apart < lanes_cost(kernels, joined(group, shape, count));
}

size_t jk_ht_form_groups(const HtKernels *kernels, const CodedBlock *blocks, uint32_t *indices, size_t count,
                         uint64_t *scratch, uint8_t *group_sizes)
{
    uint32_t ends[SHAPES] = {0};
    sort_by_shape(blocks, indices, count, scratch, ends);

    size_t groups = 0, placed = 0;
    Group group = {0};
    for (int shape = 0; placed < count; shape++) {
        while (placed < ends[shape]) {
            /* Up to the end of a set of lanes, one more block of a shape costs nothing. */
            int run = (int)MIN(ends[shape] - placed, (size_t)(kernels->lanes - group.count % kernels->lanes));
            if (group.count == GROUP_BLOCKS || (group.count && better_apart(kernels, group, shape, run))) {
                group_sizes[groups++] = (uint8_t)group.count;
                group = (Group){0};
                continue;
            }
            group = joined(group, shape, run);
            placed += run;
        }
    }
    if (group.count) group_sizes[groups++] = (uint8_t)group.count;
    return groups;
}
