/* The patches of block/classic_encoder/patches.h on a device: 8 columns in a word, and one in each lane. */
#ifndef JK_CLASSIC_ENCODE_PATCHES_H
#define JK_CLASSIC_ENCODE_PATCHES_H

#include "gpu/kernels/classic_encode_jobs.h"

enum { PATCH_COLUMNS = 8 };
#define TOP_SAMPLES 0x11111111U
#define BOTTOM_SAMPLES (TOP_SAMPLES << 3)

typedef uint32_t PatchWord, Patches;
typedef uint64_t Tally;

INLINE Patches patches_at(LOCAL const PatchWord *slice) { return *slice; }
INLINE Patches plane_at(GLOBAL const PatchWord *slice) { return *slice; }
INLINE Patches count_bits(Patches bits) { return (uint32_t)count_ones32(bits); }
INLINE void set_symbol_bits(PRIVATE PatchWord *symbols, int slice, Patches bits) { symbols[slice] = bits; }

#include "block/classic_encoder/gains.h"
#include "block/classic_encoder/pass_symbols.h"

/* In each square of `side` words and bits, bit j of word i changes places with bit i of word j. */
INLINE void transpose_bits(PRIVATE uint32_t *words, int side)
{
    unrolled_for (int level = 4; level >= 0; level--) {
        const int step = 1 << level;
        const uint32_t low = 0xFFFFFFFFU / ((1U << step) + 1);
        unrolled_for (int i = 0; i < side; i++) {
            if (step >= side || i & step) continue;
            uint32_t first = words[i], second = words[i + step];
            words[i] = merge(low, first, second << step);
            words[i + step] = merge(low, first >> step, second);
        }
    }
}

INLINE uint32_t patches_in_stripe(uint32_t width) { return (width + PATCH_COLUMNS - 1) / PATCH_COLUMNS; }

/* Up to a whole warp of them. */
INLINE uint32_t patches_in_block(uint32_t width, uint32_t height)
{
    return (patches_in_stripe(width) * ((height + 3) / 4) + WARP_LANES - 1) / WARP_LANES * WARP_LANES;
}

/* Where the parts of a block's room start, after the slices of its planes. */
typedef struct TokenLayout {
    uint32_t code, stops, raw, units;
} TokenLayout;

INLINE TokenLayout lay_out_tokens(GLOBAL const DraftBlock *block, uint32_t style, bool measured)
{
    const uint32_t area = (uint32_t)block->width * block->height, passes = block->passes;
    TokenLayout layout;
    layout.code = 4 * patches_in_block(block->width, block->height) *
                  (uint32_t)sliced_planes(block->planes, passes, measured);
    /* Each stop fills its chunk, and the coder reads one ahead. */
    layout.stops =
        layout.code + code_lead(passes) + (most_symbols(area, passes) / CHUNK + passes + 2) * CHUNK;
    layout.raw = layout.stops + passes * (uint32_t)sizeof(Stop);
    layout.units = passes ? (layout.raw + raw_room(style, area, passes)) / ROOM_UNIT + 1 : 0;
    return layout;
}

#endif
