/* SigProp and MagRef, which need a block's records but none of its samples.
 *
 * A sample that SigProp finds makes later ones members, which moves their bits. That is serial, so it is done
 * with a block in each lane, and gives only the members and the found samples of each tile. With those known,
 * a deposit puts every bit of both passes in its place. */
#include "block/ht/tiles.h"
#include "block/ht/word_lanes.h"

enum {
    /* SigProp has two bits a sample and MagRef one, and no byte holds fewer than seven. */
    SIGPROP_LONGEST = 2 * MAX_BLOCK_AREA / 7 + 1,
    MAGREF_LONGEST = MAX_BLOCK_AREA / 7 + 1,
    MOST_TILES = MAX_BLOCK_SIDE / TILE_COLUMNS,
    PIECE_COLUMNS = PIECE_WORDS * TILE_COLUMNS,
    /* Of lanes, run side by side, since one alone leaves the processor waiting for each result. */
    MOST_SETS = MIN(GROUP_BLOCKS / WORD_LANES, 4),
};

typedef struct Lane {
    _Alignas(CACHE_LINE) uint8_t sigprop[SIGPROP_LONGEST + UNSTUFFED_SLACK];
    uint8_t magref[MAGREF_LONGEST + UNSTUFFED_SLACK];
    size_t sigprop_position, magref_position;
    const HtPrepared *block;
    uint8_t *refinement;
} Lane;

/* The arrays have bitmaps for each tile of a stripe. */
typedef struct LaneSet {
    VecU16 heights, sees_below;
    VecU16 position, window_start, window[PIECE_WORDS];  /* in SigProp's bits, and some of them */
    VecU16 columns[MOST_TILES];                          /* those inside the block */
    VecU16 above[MOST_TILES + 1];                        /* what was significant in the end */
    VecU16 significant[2][MOST_TILES + 2 * PIECE_WORDS]; /* after the cleanup, in even and odd stripes */
    VecU16 results[2 * MOST_TILES];                      /* the members, and what is significant in the end */
    Lane lanes[WORD_LANES];
    unsigned count;
} LaneSet;

typedef struct Batch {
    LaneSet sets[MOST_SETS];
    int count, width, height; /* the largest */
} Batch;

_Static_assert(sizeof(Batch) <= REFINING_SCRATCH_SIZE, "a batch lives in the scratch");

/* ---- Streams ---- */

/* So that reading needs no checks. */
static void pad_with_zeros(uint8_t *stream, size_t bits, size_t most_bits)
{
    size_t filled = ceil_div(bits, 8), needed = most_bits / 8 + PIECE_BYTES;
    if (needed > filled) memset(stream + filled, 0, needed - filled);
}

static void unstuff_streams(Lane *lane, const CodedBlock *block)
{
    const uint8_t *data = block->data + block->segment_lengths[0];
    size_t size = block->size - block->segment_lengths[0], area = (size_t)block->width * block->height;
    lane->sigprop_position = lane->magref_position = 0;
    pad_with_zeros(lane->sigprop, jk_ht_unstuff_sigprop(lane->sigprop, data, MIN(size, SIGPROP_LONGEST)),
                   2 * area);
    if (block->passes > 2)
        pad_with_zeros(lane->magref,
                       jk_ht_unstuff_backward(lane->magref, data + size, MIN(size, MAGREF_LONGEST), 0), area);
}

static NOINLINE void move_window(LaneSet *set)
{
    set->window_start = set->position & (uint16_t)~7;
    VecU16 bytes = set->position / 8;
    unrolled_for (unsigned i = 0; i < WORD_LANES; i++)
        memcpy(piece_of(set->window, i), set->lanes[i].sigprop + bytes[i], PIECE_BYTES);
    transpose_pieces(set->window);
}

/* The next 16 bits of each lane. */
INLINE VecU16 peek_bits(LaneSet *set)
{
    enum { BEYOND_WINDOW = 16 * PIECE_WORDS };
    if (UNLIKELY(any_lane((set->position - set->window_start + each_word(16)) & each_word(BEYOND_WINDOW))))
        move_window(set);
    VecU16 at = set->position - set->window_start, words[PIECE_WORDS];
    unrolled_for (int i = 0; i < PIECE_WORDS; i++) words[i] = set->window[i];
    unrolled_for (int step = PIECE_WORDS / 2; step; step /= 2) {
        unrolled_for (int i = 0; i <= step; i++) {
            if (i + step < PIECE_WORDS)
                words[i] = pick_by_bit(at, each_word(16 * step), words[i + step], words[i]);
        }
    }
    return funnel_right(words[0], words[1], at);
}

/* ---- From records to lanes ---- */

/* A byte for each pair of columns from x on. */
INLINE VecU16 significance_of(const HtPrepared *block, int x, int y)
{
    if (y >= block->height || x >= block->width) return (VecU16){0};
    const uint8_t *records = block->records + (size_t)(y / 2) * block->record_pitch + x;
    VecU16 states = (VecU16)load(records) & each_word(0xFF);
    if (y + 2 < block->height) states |= (VecU16)load(records + block->record_pitch) << 8;
    states = (states | states >> 1) & each_word(0x5555);
    states = (states | states >> 1) & each_word(0x3333);
    return (states | states >> 6) & (VecU16)first_bytes(block->width - x);
}

static void find_significant(LaneSet *set, int width, int y)
{
    typedef uint8_t Pairs __attribute__((vector_size(WORD_LANES)));
    enum { STEP_BYTES = MIN(sizeof(Pairs), PIECE_BYTES) };
    VecU16 *tiles = set->significant[y / STRIPE_ROWS % 2];
    size_t columns = align_up(width, PIECE_COLUMNS);
    for (size_t x = 0; x < columns; x += VECTOR_BYTES) {
        for (unsigned i = 0; i < set->count; i++) {
            Pairs pairs = __builtin_convertvector(significance_of(set->lanes[i].block, (int)x, y), Pairs);
            unrolled_for (size_t at = 0; at < sizeof pairs; at += STEP_BYTES)
                memcpy(piece_of(tiles + (x + 2 * at) / PIECE_COLUMNS * PIECE_WORDS, i) +
                           x % PIECE_COLUMNS / 2,
                       (const uint8_t *)&pairs + at, STEP_BYTES);
        }
    }
    for (size_t tile = 0; tile < columns / TILE_COLUMNS; tile += PIECE_WORDS) transpose_pieces(tiles + tile);
    tiles[columns / TILE_COLUMNS] = (VecU16){0};
}

/* ---- SigProp in lanes ---- */

/* A tile's bitmaps while it is being read. */
typedef struct Scan {
    VecU16 vacant;  /* in the block, and not significant */
    VecU16 reached; /* next to something significant */
    VecU16 found;
    VecU16 bits; /* moved up past every sample that was no member, so each sample's bit is in its place */
} Scan;

INLINE void scan_sample(Scan *scan, int sample)
{
    enum { BELOW = 1 << 1, RIGHT_ABOVE = 1 << 3, RIGHT = 1 << 4, RIGHT_BELOW = 1 << 5 };
    int row = sample % STRIPE_ROWS;
    VecU16 own = scan->vacant & each_word(1 << sample), found = scan->reached & own & scan->bits;
    scan->bits = double_unless(scan->reached, own, scan->bits);
    scan->found |= found;
    int later = RIGHT | (row ? RIGHT_ABOVE : 0) | (row < 3 ? BELOW | RIGHT_BELOW : 0);
    scan->reached |= found * each_word(later);
}

INLINE VecU16 spread_at(const LaneSet *set, int parity, int tile)
{
    return spread_vertically(set->above[tile], set->significant[parity][tile],
                             set->significant[!parity][tile] & set->sees_below);
}

INLINE void scan_stripe(LaneSet *sets, int count, int tiles, int y)
{
    int parity = y / STRIPE_ROWS % 2;
    VecU16 rows[MOST_SETS], spread[MOST_SETS], spread_before[MOST_SETS];
    Scan scans[MOST_SETS];
    unrolled_for (int i = 0; i < count; i++) {
        rows[i] = spread_before[i] = scans[i].found = (VecU16){0};
        unrolled_for (int row = 0; row < STRIPE_ROWS; row++)
            rows[i] |= (VecU16)((VecI16)sets[i].heights > (int16_t)(y + row)) & (uint16_t)(TILE_TOP << row);
        spread[i] = spread_at(&sets[i], parity, 0);
    }
    for (int tile = 0; tile < tiles; tile++) {
        VecU16 certain = {0};
        unrolled_for (int i = 0; i < count; i++) {
            VecU16 spread_after = spread_at(&sets[i], parity, tile + 1);
            scans[i] = (Scan){rows[i] & sets[i].columns[tile] & ~sets[i].significant[parity][tile],
                              spread_sideways(spread_before[i], spread[i], spread_after) |
                                  next_column_neighbours(scans[i].found, (VecU16){0})};
            spread_before[i] = spread[i], spread[i] = spread_after;
            certain |= scans[i].vacant & scans[i].reached;
        }
        if (any_lane(certain)) {
            unrolled_for (int i = 0; i < count; i++) scans[i].bits = peek_bits(&sets[i]);
            unrolled_for (int sample = 0; sample < TILE_SAMPLES; sample++) {
                unrolled_for (int i = 0; i < count; i++) scan_sample(&scans[i], sample);
            }
        }
        unrolled_for (int i = 0; i < count; i++) {
            LaneSet *set = &sets[i];
            VecU16 members = scans[i].vacant & scans[i].reached;
            set->position += count_ones16(members) + count_ones16(scans[i].found);
            set->results[2 * tile] = members;
            set->results[2 * tile + 1] = set->above[tile] = set->significant[parity][tile] | scans[i].found;
        }
    }
}

/* ---- From lanes to each block's refinement ---- */

INLINE unsigned count_ones64(uint64_t x)
{
#ifndef JK_ISA_PORTABLE
    return count_ones(x);
#else
    VecU16 counts = count_ones16((VecU16)(VecU64){x});
    return (unsigned)(((VecU64)counts)[0] * 0x0001000100010001 >> 48);
#endif
}

/* Takes two tiles at a time. */
INLINE void place_bits(Lane *lane, const uint8_t *results, bool has_magref)
{
    enum { PAIR_COLUMNS = 2 * TILE_COLUMNS, WINDOW_BITS = 57 };
    const uint64_t second_bitmaps = 0xFFFF0000FFFF0000;
    size_t sigprop = lane->sigprop_position, magref = lane->magref_position;
    uint8_t *out = lane->refinement;
    for (const uint8_t *end = out + lane->block->width; out < end; results += PIECE_WORDS * VECTOR_BYTES) {
        unrolled_for (size_t at = 0; at < PIECE_BYTES; at += sizeof(uint64_t), out += PAIR_COLUMNS) {
            uint64_t bitmaps = load_le64(results + at), old = bitmaps & ~(bitmaps << 16) & second_bitmaps;
            uint64_t bits = bits_at(lane->sigprop, sigprop), count = count_ones64(bitmaps ^ old);
            if (UNLIKELY(count > WINDOW_BITS)) bits |= bits_at(lane->sigprop, sigprop + 8) << 8;
            uint64_t tiles = deposit(bits, bitmaps ^ old);
            sigprop += count;
            if (has_magref) {
                tiles |= deposit(bits_at(lane->magref, magref), old);
                magref += count_ones64(old);
            }
            memcpy(out, &tiles, sizeof tiles);
        }
    }
    lane->sigprop_position = sigprop, lane->magref_position = magref;
    lane->refinement += lane->block->record_pitch;
}

static NOINLINE void write_stripe(LaneSet *set, int tiles, int y)
{
    for (int i = 0; i < 2 * tiles; i += PIECE_WORDS) transpose_pieces(set->results + i);
    for (unsigned i = 0; i < set->count; i++) {
        Lane *lane = &set->lanes[i];
        if (y >= lane->block->height) continue;
        if (lane->block->has_magref)
            place_bits(lane, piece_of(set->results, i), true);
        else
            place_bits(lane, piece_of(set->results, i), false);
    }
}

/* ---- Batches ---- */

/* A lane without a block has no columns, so it reads no bits, and reaches nothing. */
static void start_set(LaneSet *set, int width, int tiles)
{
    VecI16 widths = {0};
    for (unsigned i = 0; i < set->count; i++) widths[i] = (int16_t)set->lanes[i].block->width;
    for (int tile = 0; tile < tiles; tile++, widths -= TILE_COLUMNS) {
        set->columns[tile] = (VecU16){0};
        unrolled_for (int x = 0; x < TILE_COLUMNS; x++)
            set->columns[tile] |= (VecU16)(widths > (int16_t)x) & (uint16_t)(0xF << STRIPE_ROWS * x);
    }
    memset(set->above, 0, (tiles + 1) * sizeof *set->above);
    set->position = (VecU16){0};
    move_window(set);
    find_significant(set, width, 0);
}

static void run_batch(Batch *batch)
{
    int tiles = (int)align_up(batch->width, RECORD_STEP) / TILE_COLUMNS;
    LaneSet *sets = batch->sets, *end = sets + ceil_div(batch->count, WORD_LANES);
    for (LaneSet *set = sets; set < end; set++) start_set(set, batch->width, tiles);
    for (int y = 0; y < batch->height; y += STRIPE_ROWS) {
        for (LaneSet *set = sets; set < end; set++) find_significant(set, batch->width, y + STRIPE_ROWS);
        unrolled_for (int count = 1; count <= MOST_SETS; count++) {
            if (end == sets + count) scan_stripe(sets, count, tiles, y);
        }
        for (LaneSet *set = sets; set < end; set++) write_stripe(set, tiles, y);
    }
    batch->count = batch->width = batch->height = 0;
}

static void add_to_batch(Batch *batch, const CodedBlock *coded, HtPrepared *block, uint8_t *refinement)
{
    LaneSet *set = &batch->sets[batch->count / WORD_LANES];
    unsigned i = batch->count++ % WORD_LANES;
    batch->width = MAX(batch->width, block->width);
    batch->height = MAX(batch->height, block->height);
    set->count = i + 1;
    set->heights[i] = block->height;
    set->sees_below[i] = coded->style & STYLE_CAUSAL ? 0 : UINT16_MAX;
    set->lanes[i].block = block;
    block->refinement = set->lanes[i].refinement = refinement;
    block->has_magref = coded->passes > 2;
    unstuff_streams(&set->lanes[i], coded);
}

void jk_ht_refine_blocks(const CodedBlock *blocks, int count, HtPrepared *prepared, void *storage,
                         void *scratch)
{
    RecordLayout layout = record_layout(blocks, count);
    Batch *batch = scratch;
    batch->count = batch->width = batch->height = 0;
    for (int i = 0; i < count; i++) {
        if (blocks[i].passes == 1 || prepared[i].damaged) continue;
        add_to_batch(batch, &blocks[i], &prepared[i], (uint8_t *)storage + i * layout.stride);
        if (batch->count == MOST_SETS * WORD_LANES) run_batch(batch);
    }
    if (batch->count) run_batch(batch);
}
