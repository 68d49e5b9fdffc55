/* Sorts blocks so that neighbours work alike, and cuts them into groups. */
#include "base/sort.h"
#include "block/classic/cost.h"

#include <stdlib.h>

/* ---- Sorting ---- */

enum { KEY_SHIFT = 40, KEY_LIMIT = (1 << 24) - 1 }; /* an item is its key above what it stands for */

/* Grows with x, by 2^precision for each doubling. */
static uint32_t logarithm(uint32_t x, int precision)
{
    float value = (float)x + 1;
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits >> (23 - precision)) - (127u << precision);
}

/* First the sample positions that the block makes lanes walk, then how busy it keeps them. A block at the
 * edge of a band counts as a whole one unless it is a sliver. Very wide and very tall blocks stay apart. */
static uint32_t block_key(const CodedBlock *block)
{
    int across = bit_length(block->width - 1u), down = bit_length(block->height - 1u);
    int area_bits = abs(across - down) < 2 ? 2 * MAX(across, down) : across + down;
    uint32_t elongated = (block->width > 64) * 2 + (block->height > 64);
    return elongated << 20 | logarithm((block->passes + 2u) << area_bits, 5) << 8 |
           MIN(logarithm(block->size, 4), 255);
}

/* ---- Cutting ---- */

typedef struct {
    const ClassicKernels *kernels;
    const CodedBlock *blocks;
    const uint32_t *indices;
} Pool;

/* A group is an item: its cost, the position of its first block, and its size. */
enum { COST_UNIT = 64, WORTH_CUTTING = 20000 };

static uint64_t make_group(float cost, size_t first, int size)
{
    return (uint64_t)MIN(cost / COST_UNIT + 1, KEY_LIMIT) << KEY_SHIFT | first << 8 | (unsigned)size;
}

static float group_cost(uint64_t group) { return (float)(group >> KEY_SHIFT) * COST_UNIT; }
static size_t group_first(uint64_t group) { return (uint32_t)(group >> 8); }
static int group_size(uint64_t group) { return (uint8_t)group; }

/* costs[n] is that of n blocks, taken from `start` in the direction of `step`. */
static void accumulate_costs(const Pool *pool, const uint32_t *start, ptrdiff_t step, int count, float *costs)
{
    Estimate estimate;
    clear_estimate(&estimate);
    for (int n = 0; n < count; n++) {
        add_to_estimate(&estimate, &pool->blocks[start[n * step]]);
        costs[n + 1] = best_cost(pool->kernels, &estimate);
    }
}

typedef enum { ONE_AFTER_THE_OTHER, SIDE_BY_SIDE } Running;

/* Cuts a group where its two parts finish soonest, and returns the second. Returns 0 and leaves the group
 * whole unless they take under `share` of its time. */
static uint64_t cut_group(const Pool *pool, uint64_t *group, Running running, float share)
{
    size_t first = group_first(*group);
    int count = group_size(*group), size = 0;
    float head[GROUP_BLOCKS] = {0}, tail[GROUP_BLOCKS] = {0};
    accumulate_costs(pool, pool->indices + first, 1, count - 1, head);
    accumulate_costs(pool, pool->indices + first + count - 1, -1, count - 1, tail);
    float least = group_cost(*group) * share;
    for (int n = 1; n < count; n++) {
        float cost = running == SIDE_BY_SIDE ? MAX(head[n], tail[count - n]) : head[n] + tail[count - n];
        if (cost < least) least = cost, size = n;
    }
    if (!size) return 0;
    *group = make_group(head[size], first, size);
    return make_group(tail[count - size], first + size, count - size);
}

/* Takes a full group, unless its first blocks would hold up the others by more than they cost alone. */
static uint64_t take_group(const Pool *pool, size_t first, size_t left)
{
    int count = (int)MIN(left, (size_t)pool->kernels->group_blocks);
    Estimate estimate;
    clear_estimate(&estimate);
    for (int i = 0; i < count; i++) add_to_estimate(&estimate, &pool->blocks[pool->indices[first + i]]);
    uint64_t group = make_group(best_cost(pool->kernels, &estimate), first, count);

    /* Lanes share more steps than the estimate says, so breaking them up must promise a clear gain. */
    float share = lanes_are_faster(pool->kernels, &estimate) ? 0.85f : 0.99f;
    if (group_cost(group) > WORTH_CUTTING) cut_group(pool, &group, ONE_AFTER_THE_OTHER, share);
    return group;
}

/* Halves the slowest group for as long as it would keep the other threads waiting. Returns the new count. */
static size_t balance(const Pool *pool, uint64_t *groups, size_t count, unsigned parallelism)
{
    for (;; count++) {
        size_t slowest = 0;
        float total = 0;
        for (size_t i = 0; i < count; i++) {
            total += group_cost(groups[i]);
            if (groups[i] > groups[slowest]) slowest = i;
        }
        /* Halves cost more than the whole, up to twice as much, so there must be room for one more. */
        float cost = group_cost(groups[slowest]);
        if (cost * (float)parallelism <= total + 0.5f * cost) return count;
        uint64_t second = cost > WORTH_CUTTING ? cut_group(pool, &groups[slowest], SIDE_BY_SIDE, 0.95f) : 0;
        if (!second) return count;
        groups[count] = second;
    }
}

size_t jk_classic_form_groups(const ClassicKernels *kernels, const CodedBlock *blocks, uint32_t *indices,
                              size_t count, unsigned parallelism, uint64_t *scratch, uint8_t *group_sizes)
{
    if (!count) return 0;
    uint64_t *items = scratch, *spare = scratch + count;
    for (size_t i = 0; i < count; i++)
        items[i] = (uint64_t)block_key(&blocks[indices[i]]) << KEY_SHIFT | indices[i];
    jk_sort_falling(items, spare, count, KEY_SHIFT);
    for (size_t i = 0; i < count; i++) indices[i] = (uint32_t)items[i];

    Pool pool = {kernels, blocks, indices};
    size_t groups = 0;
    for (size_t first = 0; first < count; first += group_size(items[groups++]))
        items[groups] = take_group(&pool, first, count - first);
    if (parallelism > 1) groups = balance(&pool, items, groups, parallelism);
    jk_sort_falling(items, spare, groups, KEY_SHIFT);

    const uint32_t *sorted = memcpy(spare, indices, count * sizeof *indices);
    for (size_t i = 0; i < groups; i++) {
        group_sizes[i] = (uint8_t)group_size(items[i]);
        memcpy(indices, sorted + group_first(items[i]), group_sizes[i] * sizeof *indices);
        indices += group_sizes[i];
    }
    return groups;
}
