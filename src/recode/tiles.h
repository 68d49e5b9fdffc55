/* Reads a tile of the source, and lays out the draft's. */
#ifndef JK_RECODE_TILES_H
#define JK_RECODE_TILES_H

#include "recode/recoding.h"

typedef struct TilePair {
    Recoding *recoding;
    DraftTile *result;
    Tile *source; /* while its blocks are needed, which they are not if its packets are copied */
    jet2k_report report;
} TilePair;

/* Takes the pair's report. Close the source whether or not this succeeds. */
jet2k_status jk_read_tile_pair(TilePair *pair);

static inline uint32_t source_tile_index(const Recoding *recoding, uint32_t index)
{
    const uint32_t across = recoding->draft.codestream.tiles_across;
    return recoding->source_rows[index / across] * source_of(recoding)->tiles_across +
           recoding->source_columns[index % across];
}

static inline const Resolution *source_resolution(const TilePair *pair, const Resolution *resolution)
{
    return &pair->source->resolutions[resolution->component][resolution->index];
}

#endif
