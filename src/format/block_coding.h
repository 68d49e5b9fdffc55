/* What a block's contributions amount to, up to some layer. */
#ifndef JK_BLOCK_CODING_H
#define JK_BLOCK_CODING_H

#include "format/tile.h"

typedef struct BlockCoding {
    const Contribution *newest; /* NULL if there is nothing to decode */
    unsigned contributions;     /* from `newest` back */
    int planes, passes;         /* as in CodedBlock */
    int doubtful_passes;
    int shift;       /* the band's planes below the lowest that the passes reach */
    bool whole;      /* the passes reach the band's last plane for every sample */
    bool impossible; /* more planes are skipped than the band has */
} BlockCoding;

static inline unsigned last_pass(const Contribution *c) { return c->first_pass + c->passes - 1u; }

static inline BlockCoding classic_coding(const Contribution *newest, int planes)
{
    int most = 3 * planes - 2;
    while (newest->older && newest->first_pass >= most) newest = newest->older;
    BlockCoding coding = {newest, .planes = planes, .passes = MIN((int)last_pass(newest) + 1, most)};
    for (const Contribution *c = newest; c; c = c->older) coding.contributions++;
    coding.shift = planes - (coding.passes + 4) / 3;
    coding.whole = coding.passes == most;
    return coding;
}

/* Each HT set stands alone, so only the last one with a cleanup segment counts. */
static inline BlockCoding ht_coding(const Contribution *newest, int band_planes, int zero_planes)
{
    const Contribution *cleanup = newest;
    while (cleanup->older && (last_pass(cleanup) % 3 || !cleanup->length)) cleanup = cleanup->older;
    unsigned cleanup_pass = last_pass(cleanup);
    BlockCoding coding = {cleanup, 1, .planes = zero_planes + (int)cleanup_pass / 3 + 1, .passes = 1};
    coding.shift = band_planes - coding.planes;

    while (newest != cleanup && last_pass(newest) > cleanup_pass + 2) newest = newest->older;
    unsigned refinements = 0;
    bool refined = false;
    for (const Contribution *c = newest; c != cleanup; c = c->older) refinements++, refined |= c->length;
    coding.whole = !coding.shift;
    if (refined && coding.shift > 0) {
        coding.newest = newest, coding.contributions += refinements;
        coding.passes = (int)(last_pass(newest) - cleanup_pass) + 1;
        coding.shift--;
    }
    return coding;
}

static inline BlockCoding block_coding(const Block *block, int band_planes, uint32_t layers)
{
    const Contribution *newest = block->newest;
    while (newest && newest->layer >= layers) newest = newest->older;
    if (!newest) return (BlockCoding){.whole = true};
    BlockCoding coding = block->coder == CODER_HT ? ht_coding(newest, band_planes, block->zero_planes)
                                                  : classic_coding(newest, band_planes - block->zero_planes);
    if (block->is_cut && coding.newest == block->newest)
        coding.doubtful_passes = coding.passes - coding.newest->first_pass;
    return coding.planes < 1 || coding.shift < 0 ? (BlockCoding){.impossible = true} : coding;
}

/* For the block in a cell, whose grid may be NULL. */
static inline BlockCoding coding_in_grid(const BlockGrid *grid, int64_t x, int64_t y, int band_planes,
                                         uint32_t layers)
{
    return grid ? block_coding(&grid->blocks[index_in_grid(grid, x, y)], band_planes, layers)
                : (BlockCoding){0};
}

#endif
