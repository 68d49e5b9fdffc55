/* Decodes up to LANES blocks in lockstep, one in each byte of a vector. They walk pass, stripe, column and
 * row together, aligned so that they end in the same bit-plane, where most of their work is. */
#include "block/classic/kernels.h"
#include "simd/lanes.h"

#if HAVE_LANES
#include "block/classic/lane_output.h"

/* ---- Scratch ---- */

enum { STATE_ARRAYS = 4 };

typedef struct {
    int width, stripes, planes; /* the most that any block has */
    size_t array_size, vectors, size;
} Layout;

static int plane_arrays(int planes) { return planes / 2 + 1; }

static Layout lay_out(const CodedBlock *blocks, int count)
{
    int width = 0, height = 0, planes = 0;
    size_t stream_size = STREAM_TAIL; /* for the lanes without a block */
    for (int lane = 0; lane < count; lane++) {
        width = MAX(width, blocks[lane].width);
        height = MAX(height, blocks[lane].height);
        planes = MAX(planes, classic_coded_planes(&blocks[lane]));
        stream_size += stream_capacity(&blocks[lane]);
    }
    /* Arrays share the borders between them. */
    Layout layout = {.width = width, .stripes = (height + 3) / 4, .planes = planes};
    layout.array_size = (size_t)(layout.stripes + 1) * (width + 1);
    layout.vectors =
        width + layout.stripes + (width + 2) + (STATE_ARRAYS + plane_arrays(planes)) * layout.array_size;
    layout.size = layout.vectors * sizeof(Vec) + stream_size;
    return layout;
}

static void place_arrays(Lanes *lanes, const Layout *layout, Vec *scratch)
{
    memset(scratch, 0, layout->vectors * sizeof(Vec));
    lanes->has_column = scratch;
    lanes->has_rows = lanes->has_column + layout->width;
    ptrdiff_t pitch = layout->width + 1, size = (ptrdiff_t)layout->array_size;
    Vec *first = lanes->has_rows + layout->stripes + pitch + 1;
    lanes->grid = (LaneGrid){
        pitch, first, first + size, first + 2 * size, first + 3 * size, first + STATE_ARRAYS * size, size};
    lanes->streams.bytes = (uint8_t *)(scratch + layout->vectors);
}

/* ---- The blocks of a group ---- */

/* Time is counted in turns: the passes of the deepest block. */
typedef struct {
    const CodedBlock *blocks;
    Segments segments[LANES];
    uint32_t stream_start[LANES];
    uint8_t first_turn[LANES], passes[LANES], style[LANES], orientation[LANES];
    struct {
        uint16_t width, height;
    } joining[MAX_PLANES]; /* the largest of the blocks that start in each plane, from the top */
    int turns;
} Schedule;

INLINE Vec has_style(const Schedule *schedule, int style)
{
    return (Vec)((VecU8)(load(schedule->style) & splat8(style)) != 0);
}

static void schedule_blocks(Schedule *schedule, const CodedBlock *blocks, int count, int planes)
{
    schedule->blocks = blocks;
    schedule->turns = 0;
    store(schedule->first_turn, zeros());
    store(schedule->passes, zeros());
    store(schedule->style, zeros());
    store(schedule->orientation, zeros());
    memset(schedule->joining, 0, sizeof schedule->joining);
    for (int lane = 0; lane < count; lane++) {
        const CodedBlock *block = &blocks[lane];
        int first_plane = planes - classic_coded_planes(block);
        schedule->first_turn[lane] = (uint8_t)(3 * first_plane);
        schedule->passes[lane] = block->passes;
        schedule->style[lane] = block->style;
        schedule->orientation[lane] = block->orientation;
        schedule->joining[first_plane].width = MAX(schedule->joining[first_plane].width, block->width);
        schedule->joining[first_plane].height = MAX(schedule->joining[first_plane].height, block->height);
        schedule->turns = MAX(schedule->turns, 3 * first_plane + block->passes);
    }
}

static void describe_blocks(Lanes *lanes, const Schedule *schedule, int count, const Layout *layout)
{
    /* Mark where each block ends, then fill towards the origin. */
    Vec *has_column = lanes->has_column, *has_rows = lanes->has_rows;
    for (int lane = 0; lane < count; lane++) {
        unsigned last_x = schedule->blocks[lane].width - 1, last_y = schedule->blocks[lane].height - 1;
        ((uint8_t *)&has_column[last_x])[lane] = 0xFF;
        ((uint8_t *)&has_rows[last_y / 4])[lane] = 0xFF >> 2 * (3 - last_y % 4);
    }
    for (int x = layout->width - 1; x > 0; x--) has_column[x - 1] |= has_column[x];
    for (int stripe = layout->stripes - 1; stripe > 0; stripe--)
        has_rows[stripe - 1] |= (Vec)((VecU8)has_rows[stripe] != 0);

    lanes->is_hl = (Vec)((VecU8)load(schedule->orientation) == BAND_HL);
    lanes->is_hh = (Vec)((VecU8)load(schedule->orientation) == BAND_HH);
    lanes->sees_below = ~(has_style(schedule, STYLE_CAUSAL) & row_pair(3));
}

static void start_coders(Lanes *lanes, Schedule *schedule, int count)
{
    LaneStreams *streams = &lanes->streams;
    memset(streams->bytes, 0xFF, STREAM_TAIL);
    memset(streams->position, 0, sizeof streams->position);
    memset(streams->tail, 0, sizeof streams->tail);
    streams->used = zeros();
    uint32_t start = STREAM_TAIL;
    for (int lane = 0; lane < count; lane++) {
        schedule->segments[lane] = first_segment(&schedule->blocks[lane]);
        schedule->stream_start[lane] = start;
        open_segment(streams, lane, &schedule->segments[lane], start);
        start += (uint32_t)stream_capacity(&schedule->blocks[lane]);
    }
    make_tables(&lanes->tables);
    lanes->coder = (LaneCoder){.streams = streams, .tables = &lanes->tables};
    restart_coders(&lanes->coder, splat8(-1));
}

/* ---- Block styles ---- */

enum { CONTEXT_COUNT = sizeof(LaneContexts) / sizeof(Vec) };

/* In the lanes of a mask. */
static void replace_contexts(LaneContexts *contexts, Vec mask, const LaneContexts *with)
{
    for (int i = 0; i < CONTEXT_COUNT; i++)
        ((Vec *)contexts)[i] = lanes_pick(mask, ((const Vec *)with)[i], ((Vec *)contexts)[i]);
}

static LaneContexts fresh_contexts(void)
{
    LaneContexts contexts;
    memset(&contexts, MPS_IS_0, sizeof contexts);
    contexts.zero[0] = splat8(MPS_IS_0 | MQ_START_ISOLATED);
    contexts.run = splat8(MPS_IS_0 | MQ_START_RUN);
    return contexts;
}

/* Restarts the lanes whose next pass opens a segment other than their first. Returns the mask of raw lanes.
 */
static Vec start_segments(Lanes *lanes, Schedule *schedule, Vec live, int turn)
{
    uint64_t segmented = lanes_signs(live & has_style(schedule, STYLE_BYPASS | STYLE_TERMINATE_ALL));
    if (!segmented) return zeros();
    top_up(&lanes->coder);
    uint8_t restarted[LANES] = {0}, raw[LANES] = {0};
    for (; segmented; segmented &= segmented - 1) {
        int lane = __builtin_ctzll(segmented);
        unsigned pass = turn - schedule->first_turn[lane];
        if (pass_is_raw(schedule->style[lane], pass)) raw[lane] = 0xFF;
        if (pass == 0 || !pass_starts_segment(schedule->style[lane], pass)) continue;
        open_segment(&lanes->streams, lane, &schedule->segments[lane], schedule->stream_start[lane]);
        restarted[lane] = 0xFF;
    }
    if (lanes_any(load(restarted))) restart_coders(&lanes->coder, load(restarted));
    return load(raw);
}

static void decode_pass(Lanes *lanes, const LanePass *pass, PassType type, Vec raw)
{
    static void (*const passes[])(Lanes *, const LanePass *) = {
        [PASS_PROPAGATION] = propagate, [PASS_REFINEMENT] = refine, [PASS_CLEANUP] = clean_up};
    if (!lanes_any(raw)) {
        passes[type](lanes, pass);
        return;
    }
    LaneContexts kept = lanes->contexts, raw_contexts;
    memset(&raw_contexts, RAW_CONTEXT, sizeof raw_contexts);
    replace_contexts(&lanes->contexts, raw, &raw_contexts);
    passes[type](lanes, pass);
    replace_contexts(&lanes->contexts, raw, &kept);
}

/* Returns a bit for each lane whose symbol is wrong. */
static uint64_t check_segmentation_symbols(LaneCoder *coder, Vec mask)
{
    Vec wrong = zeros();
    for (int bit = 3; bit >= 0; bit--)
        wrong |= decide_uniform(coder, mask) ^ splat8(-(SEGMENTATION_SYMBOL >> bit & 1));
    return lanes_signs(wrong & mask);
}

/* ---- Groups ---- */

static void decode(const CodedBlock *blocks, int count, DecodedBlock *out, void *scratch)
{
    Layout layout = lay_out(blocks, count);
    Schedule schedule;
    Lanes lanes;
    schedule_blocks(&schedule, blocks, count, layout.planes);
    place_arrays(&lanes, &layout, scratch);
    describe_blocks(&lanes, &schedule, count, &layout);
    start_coders(&lanes, &schedule, count);
    const LaneContexts fresh = lanes.contexts = fresh_contexts();

    Vec resets = has_style(&schedule, STYLE_RESET),
        has_symbols = has_style(&schedule, STYLE_SEGMENTATION_SYMBOLS);
    Vec unrefined = zeros();
    uint64_t damaged = 0, suspect = 0;
    LanePass pass = {0};
    for (int turn = 0; turn < schedule.turns; turn++) {
        PassType type = PASS_TYPE(turn);
        int plane = layout.planes - (turn + 2) / 3; /* the half bit is plane 0 */
        VecU8 first_turn = (VecU8)load(schedule.first_turn), now = (VecU8)splat8(turn);
        pass.live = (Vec)(now >= first_turn) & (Vec)(now < first_turn + (VecU8)load(schedule.passes));
        pass.bits = lanes.grid.planes + plane / 2 * lanes.grid.array_size;
        pass.plane_bits = splat8(plane % 2 ? HIGH_BITS : LOW_BITS);
        pass.width = MAX(pass.width, schedule.joining[turn / 3].width);
        pass.stripes = MAX(pass.stripes, (schedule.joining[turn / 3].height + 3) / 4);
        Vec raw = start_segments(&lanes, &schedule, pass.live, turn);
        pass.flip_bit = ~raw & splat8(0x80);

        decode_pass(&lanes, &pass, type, raw);
        damaged |= suspect & lanes_signs(pass.live); /* it was not their last pass */
        if (type == PASS_CLEANUP && lanes_any(pass.live & has_symbols))
            suspect |= check_segmentation_symbols(&lanes.coder, pass.live & has_symbols);
        if (lanes_any(resets)) replace_contexts(&lanes.contexts, resets, &fresh);
        unrefined = lanes_pick(pass.live, splat8(type == PASS_PROPAGATION ? -1 : 0), unrefined);
    }

    write_blocks(&lanes.grid, plane_arrays(layout.planes), unrefined, blocks, count, out);
    for (int lane = 0; lane < count; lane++)
        out[lane].damaged = (classic_last_symbol_is_whole(&blocks[lane]) ? suspect : damaged) >> lane & 1;
}

static size_t scratch_size(const CodedBlock *blocks, int count) { return lay_out(blocks, count).size; }

const ClassicDecoder FOR_THIS_ISA(jk_classic_lanes) = {scratch_size, decode};

#endif
