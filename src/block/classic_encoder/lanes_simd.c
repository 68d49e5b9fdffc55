/* One MQ encoder in each lane. A lane takes a block, and the next one that waits when that is coded. */
#include "simd/lanes.h"

#if HAVE_LANES
#include "block/classic_encoder/lane_coder.h"

/* With no more blocks than this, they are coded sooner one after another. */
enum { FEW_BLOCKS = 4 };

typedef struct {
    LaneState state;
    const uint8_t *next[LANES];
    BlockWork *blocks[LANES];
    uint64_t active;
} Lanes;

#define EACH_LANE_OF(set, lane) \
    for (uint64_t rest = (set), lane; rest && ((lane) = __builtin_ctzll(rest), true); rest &= rest - 1)

/* ---- Between blocks and lanes ---- */

INLINE void load_registers(Lanes *lanes, size_t lane)
{
    const BlockWork *block = lanes->blocks[lane];
    lanes->next[lane] = block->next;
    lanes->state.a.each[word_of(lane)] = block->a;
    lanes->state.c.each[word_of(lane)] = block->c;
}

INLINE void save_registers(const Lanes *lanes, size_t lane)
{
    BlockWork *block = lanes->blocks[lane];
    block->next = lanes->next[lane];
    block->a = lanes->state.a.each[word_of(lane)];
    block->c = lanes->state.c.each[word_of(lane)];
}

static void load_contexts(Lanes *lanes, size_t lane)
{
    for (int k = 0; k < CONTEXT_COUNT; k++) lanes->state.contexts[k][lane] = lanes->blocks[lane]->contexts[k];
}

static void save_contexts(const Lanes *lanes, size_t lane)
{
    for (int k = 0; k < CONTEXT_COUNT; k++) lanes->blocks[lane]->contexts[k] = lanes->state.contexts[k][lane];
}

/* Null leaves the lane idle. */
static void give_block(Lanes *lanes, size_t lane, BlockWork *block)
{
    static const uint8_t nothing[CHUNK];
    lanes->blocks[lane] = block;
    if (block) {
        lanes->active |= (uint64_t)1 << lane;
        load_registers(lanes, lane);
        load_contexts(lanes, lane);
    } else {
        lanes->active &= ~((uint64_t)1 << lane);
        lanes->next[lane] = nothing;
        lanes->state.a.each[word_of(lane)] = MQ_START_INTERVAL;
    }
}

/* ---- Chunks ---- */

/* Makes a vector of each of the next symbols. */
static NOINLINE void transpose_chunk(const Lanes *lanes, Vec *symbols)
{
    unrolled_for (int first = 0; first < CHUNK; first += 16) {
        Vec rows[16], mixed[16];
        unrolled_for (int k = 0; k < 16; k++) rows[k] = load_pieces(lanes->next + k, first);
        unrolled_for (int round = 0; round < 4; round++) {
            unrolled_for (int k = 0; k < 16; k++)
                mixed[k] = lanes_interleave(rows[k / 2], rows[k / 2 + 8], 1, k % 2);
            unrolled_for (int k = 0; k < 16; k++) rows[k] = mixed[k];
        }
        unrolled_for (int k = 0; k < 16; k++) symbols[first + k] = rows[k];
    }
}

INLINE void append_output(const Lanes *lanes, const LaneOutput *output, size_t lane)
{
    append_code_bits(&lanes->blocks[lane]->code, output->bits.each[quad_of(lane)], output->counts[lane]);
}

/* Returns the lanes that have reached a stop. */
static uint64_t code_chunk(Lanes *lanes, const LaneTables *tables)
{
    Vec symbols[CHUNK + 1];
    CodeStep steps[CHUNK];
    transpose_chunk(lanes, symbols);
    symbols[CHUNK] = zeros();
    narrow_intervals(&lanes->state, tables, symbols, steps);

    LaneOutput output;
    for (int done = 0; (done = add_up_steps(&lanes->state, steps, done, &output)) < CHUNK;)
        EACH_LANE_OF(lanes->active, lane) append_output(lanes, &output, lane);

    uint64_t stopped = 0;
    EACH_LANE_OF(lanes->active, lane)
    {
        const uint8_t *next = lanes->next[lane] += CHUNK;
        __builtin_prefetch(next + 2 * CACHE_LINE);
        stopped |= (uint64_t)(next >= lanes->blocks[lane]->pause) << lane;
        append_output(lanes, &output, lane);
    }
    return stopped;
}

void FOR_THIS_ISA(jk_classic_code_in_lanes)(BlockWork *const *blocks, int count)
{
    if (count <= FEW_BLOCKS) return;
    const LaneTables tables = make_encoder_tables();
    Lanes lanes = {0};
    int taken = 0;
    for (int lane = 0; lane < LANES; lane++) give_block(&lanes, lane, taken < count ? blocks[taken++] : NULL);

    while (__builtin_popcountll(lanes.active) > FEW_BLOCKS) {
        EACH_LANE_OF(code_chunk(&lanes, &tables), lane)
        {
            BlockWork *block = lanes.blocks[lane];
            save_registers(&lanes, lane);
            bool reset = false;
            do reset |= jk_classic_pass_stop(block);
            while (!block_is_coded(block) && !block->stop->symbols);

            if (block_is_coded(block)) {
                give_block(&lanes, lane, taken < count ? blocks[taken++] : NULL);
                continue;
            }
            load_registers(&lanes, lane);
            if (reset) load_contexts(&lanes, lane);
        }
    }

    EACH_LANE_OF(lanes.active, lane)
    {
        save_registers(&lanes, lane);
        save_contexts(&lanes, lane);
    }
}
#endif
