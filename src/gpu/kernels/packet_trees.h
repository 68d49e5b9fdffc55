/* Prepares all that makes the blocks of a packet, and the packets of a precinct, independent. */
#ifndef JK_KERNELS_PACKET_TREES_H
#define JK_KERNELS_PACKET_TREES_H

#include "gpu/kernels/packet_jobs.h"

INLINE GLOBAL PlacedAddition *additions_of(Warp w, DevicePackets packets, uint32_t block)
{
    return (GLOBAL PlacedAddition *)(w.work + packets.additions) + (uint64_t)block * packets.block_additions;
}

INLINE GLOBAL uint32_t *filled_word(Warp w, DevicePackets packets, uint32_t packet)
{
    return (GLOBAL uint32_t *)(w.work + packets.filled) + packet / 32;
}

INLINE BlockView view_of_block(Warp w, DeviceDraft draft, uint32_t index)
{
    GLOBAL const DraftBlock *block = blocks_of(w, draft) + index;
    BlockView view = {w.work, block, band_of(w, draft, block)->style};
    return view;
}

/* A lane for each block, and for each word of `filled`. */
INLINE void list_additions(Warp w, LOCAL NoShared *shared)
{
    (void)shared;
    const SizingJob job = JOBS_OF(w, SizingJob)[find_job(w, sizeof(SizingJob))];
    const uint32_t index = (w.index - job.first_warp) * WARP_LANES + w.lane;
    if (index < (job.packets.precinct_count * job.packets.layers + 31) / 32)
        *filled_word(w, job.packets, index * 32) = 0;
    if (index >= job.draft.block_count) return;
    const BlockView view = view_of_block(w, job.draft, index);
    const Layers layers = {(GLOBAL const uint32_t *)(w.upload + job.slopes), job.packets.layers};
    GLOBAL PlacedAddition *placed = additions_of(w, job.packets, index);
    for (Addition next = first_addition(view, layers);; next = next_addition(view, layers, next), placed++) {
        placed->addition = next;
        if (next.layer == NO_LAYER) break;
    }
}

/* ---- Grids */

typedef struct OpenGrid {
    TagTrees trees;
    uint32_t band, first_block, pitch, style;
} OpenGrid;

/* By the whole warp, which must have finished with `shape`. */
INLINE OpenGrid open_grid(Warp w, DeviceDraft draft, DevicePackets packets, uint32_t index,
                          LOCAL TreeShape *shape)
{
    const DeviceGrid grid = ((GLOBAL const DeviceGrid *)(w.work + packets.grids))[index];
    GLOBAL const DeviceBand *band = (GLOBAL const DeviceBand *)(w.work + draft.bands) + grid.band;
    if (w.lane == 0) shape_tree(shape, grid.columns, grid.rows);
    warp_sync();
    OpenGrid open = {
        {shape, (GLOBAL TreeNode *)(w.work + packets.nodes) + grid.first_node, grid.columns, grid.rows},
        grid.band,
        grid.first_block,
        band->columns,
        band->style};
    return open;
}

typedef struct GridBlock {
    uint32_t x, y;
    BlockView view;
    GLOBAL PlacedAddition *placed;
} GridBlock;

INLINE GridBlock block_at_leaf(Warp w, DeviceDraft draft, DevicePackets packets, OpenGrid grid, uint32_t leaf)
{
    const uint32_t x = leaf % grid.trees.columns, y = leaf / grid.trees.columns;
    const uint32_t index = grid.first_block + y * grid.pitch + x;
    GridBlock block = {
        x, y, {w.work, blocks_of(w, draft) + index, grid.style}, additions_of(w, packets, index)};
    return block;
}

/* A warp for each grid. */
INLINE void plant_trees(Warp w, LOCAL TreeShape *shape)
{
    const SizingJob job = JOBS_OF(w, SizingJob)[find_job(w, sizeof(SizingJob))];
    const uint32_t index = w.index - job.first_warp,
                   first_packet = index / PRECINCT_GRIDS * job.packets.layers;
    const OpenGrid grid = open_grid(w, job.draft, job.packets, index, shape);
    const TagTrees trees = grid.trees;
    const int band_planes = ((GLOBAL const int32_t *)(w.upload + job.band_planes))[grid.band];
    for (uint32_t leaf = w.lane; leaf < trees.columns * trees.rows; leaf += WARP_LANES) {
        GridBlock block = block_at_leaf(w, job.draft, job.packets, grid, leaf);
        plant_leaf(trees, leaf, block.view, block.placed->addition.layer, band_planes);
        for (; block.placed->addition.layer != NO_LAYER; block.placed++) {
            uint32_t packet = block.placed->packet = first_packet + block.placed->addition.layer;
            global_or(filled_word(w, job.packets, packet), 1u << packet % 32);
        }
    }
    for (uint32_t level = 1; level <= shape->root; level++) {
        warp_sync_global();
        const uint32_t columns = shape->levels[level].columns, rows = ((trees.rows - 1) >> level) + 1;
        for (uint32_t i = w.lane; i < columns * rows; i += WARP_LANES)
            plant_parent(trees, level, i % columns << level, i / columns << level);
    }
}

#endif
