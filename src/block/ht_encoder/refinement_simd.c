/* An encoder knows which samples SigProp will find, so bitmaps give it all members at once. */
#include "block/ht_encoder/refinement.h"

#include "block/ht/stages.h"
#include "block/ht/tiles.h"
#include "simd/lanewise.h"

/* Four bitmaps of one tile. */
typedef uint64_t Tile;
enum { SIGNIFICANT = 0, LOW_BIT = 16, NEGATIVE = 32, INSIDE = 48, BITMAP = 0xFFFF };

enum {
    VECTOR_TILES = VECTOR_BYTES / sizeof(Tile),
    /* Each stripe is followed by an empty tile, and empty stripes lie above and below the block. */
    TILE_ROOM = MAX_BLOCK_AREA / TILE_SAMPLES + 3 * (MAX_BLOCK_SIDE / TILE_COLUMNS + 1) + 4 * VECTOR_TILES,
};

typedef struct Scratch {
    Streams streams;
    int16_t narrowed[MAX_BLOCK_AREA + VECTOR_BYTES];
    Tile tiles[TILE_ROOM];
    uint64_t sigprop[TILE_ROOM]; /* for each tile: which of 32 bits it sends, and above them the bits */
} Scratch;
_Static_assert(sizeof(Scratch) <= HT_ENCODER_SCRATCH, "the scratch is too small");

/* Keeps of each sample its sign, its refined bit, and whether it has any above that. */
static BlockSamples narrow_samples(const BlockSamples *wide, int16_t *out)
{
    for (size_t y = 0; y < wide->height; y++) {
        for (int x = 0; x < wide->width; x++) {
            int64_t half =
                load_integer((const uint8_t *)wide->samples + y * wide->pitch, x, wide->sample_size);
            out[y * wide->width + x] = (int16_t)(half % 4 + 4 * CLAMP(half / 4, -1, 1));
        }
    }
    return (BlockSamples){out, wide->width * sizeof *out, wide->width, wide->height, sizeof *out};
}

/* Each word gets a nibble of each bitmap for its column, and a transposition sorts them. */
INLINE Vec read_tiles(const uint8_t *samples, size_t pitch, int rows, int columns)
{
    VecU16 nibbles = {0};
    for (int row = 0; row < rows; row++) {
        VecI16 halves = (VecI16)load(samples + row * pitch),
               magnitudes = (VecI16)absolute_lanes((Vec)halves, 2);
        VecI16 bits = ((magnitudes > 3) & 1) | (magnitudes & 2) << 3 | (halves >> 15 & 0x100) | 0x1000;
        nibbles |= (VecU16)bits << row;
    }
    VecU64 tiles = (VecU64)((Vec)nibbles & first_bytes(columns * sizeof(int16_t)));
    return (Vec)swap_bits(swap_bits(tiles, 0x0000F0F00000F0F0, 12), 0x00000000FF00FF00, 24);
}

INLINE void read_stripe(const BlockSamples *block, int y, int rows, Tile *tiles)
{
    const uint8_t *samples = (const uint8_t *)block->samples + (size_t)y * block->pitch;
    for (int x = 0; x < block->width; x += VECTOR_TILES * TILE_COLUMNS, tiles += VECTOR_TILES)
        store(tiles, read_tiles(samples + x * sizeof(int16_t), block->pitch, rows, block->width - x));
    store(tiles, zeros());
}

INLINE VecU64 bitmaps_at(const Tile *tiles, int which) { return (VecU64)load(tiles) >> which & BITMAP; }
INLINE VecU64 found_at(const Tile *tiles) { return bitmaps_at(tiles, LOW_BIT) & ~(VecU64)load(tiles); }

INLINE VecU16 spread_at(const Tile *tiles, ptrdiff_t pitch, uint16_t sees_below)
{
    VecU64 above = (VecU64)load(tiles - pitch);
    return spread_vertically((VecU16)(above | above >> LOW_BIT), (VecU16)load(tiles),
                             (VecU16)load(tiles + pitch) & sees_below);
}

/* A tile sends the bits of its members, and then the signs of those that are found significant. */
INLINE Vec plan_sigprop(const Tile *tiles, ptrdiff_t pitch, uint16_t sees_below)
{
    VecU64 found = found_at(tiles);
    VecU16 near =
        spread_sideways(spread_at(tiles - 1, pitch, sees_below), spread_at(tiles, pitch, sees_below),
                        spread_at(tiles + 1, pitch, sees_below)) |
        tile_moved_down((VecU16)found) | next_column_neighbours((VecU16)found_at(tiles - 1), (VecU16)found);
    VecU64 members = (VecU64)near & bitmaps_at(tiles, INSIDE) & ~(VecU64)load(tiles);
    return (Vec)(members | found << 16 | found << 32 | bitmaps_at(tiles, NEGATIVE) << 48);
}

/* Packs the bits that the low `width` bits of each item choose from the next `width`. Returns their number.
 */
INLINE size_t pack_chosen(const uint64_t *items, size_t count, int width, uint8_t *out)
{
    BitWriter writer = {.next = out};
    for (size_t i = 0; i < count; i++) {
        uint64_t chosen = low_bits(items[i], width);
        put_bits(&writer, extract(items[i] >> width, chosen), count_ones32((uint32_t)chosen));
    }
    return close_bits(&writer, out);
}

size_t jk_ht_refinement(const BlockSamples *halves, int passes, bool causal, uint8_t *out, void *memory)
{
    Scratch *scratch = memory;
    Streams *streams = &scratch->streams;
    const BlockSamples block = halves->sample_size == 2 ? *halves : narrow_samples(halves, scratch->narrowed);
    size_t pitch = ceil_div(block.width, TILE_COLUMNS) + 1,
           count = ceil_div(block.height, STRIPE_ROWS) * pitch;
    Tile *tiles = scratch->tiles + pitch + 1;
    memset(scratch->tiles, 0, (pitch + 1) * sizeof *tiles);
    for (int y = 0; y < block.height; y += STRIPE_ROWS) {
        Tile *stripe = tiles + y / STRIPE_ROWS * pitch;
        if (block.height - y >= STRIPE_ROWS)
            read_stripe(&block, y, STRIPE_ROWS, stripe);
        else
            read_stripe(&block, y, block.height - y, stripe);
    }
    memset(tiles + count, 0, (pitch + VECTOR_TILES) * sizeof *tiles);

    for (size_t i = 0; i < count; i += VECTOR_TILES)
        store(scratch->sigprop + i, plan_sigprop(tiles + i, (ptrdiff_t)pitch, causal ? 0 : BITMAP));
    streams->magsgn_bits = pack_chosen(scratch->sigprop, count, 2 * TILE_SAMPLES, streams->magsgn);
    streams->vlc_bits = passes > 2 ? pack_chosen(tiles, count, TILE_SAMPLES, streams->vlc) : 0;
    return jk_ht_write_refinement(streams, out);
}
