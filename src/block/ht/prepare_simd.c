/* Turns a group's cleanup segments into records and unstuffed MagSgn bits. */
#include "block/ht/stages.h"
#include "simd/lanewise.h"

#include <pthread.h>

#if defined JK_ISA_AVX512
enum { LANES = 64, BREAK_EVEN = 3 };
#elif defined JK_ISA_AVX2
enum { LANES = 16, BREAK_EVEN = 5 };
#elif defined JK_ISA_NEON
enum { LANES = 8, BREAK_EVEN = 4 };
#else
enum { LANES = GROUP_BLOCKS, BREAK_EVEN = GROUP_BLOCKS };
#endif

static Cleanup split_cleanup(const CodedBlock *block)
{
    uint32_t size = block->segment_lengths[0], suffix = cleanup_suffix_size(block->data, size);
    if (!suffix) return (Cleanup){.data = block->data};
    return (Cleanup){block->data, size - suffix, suffix - 1, quads_in(block->width), quads_in(block->height)};
}

/* Whether a sample is significant that only fills up the quads along an odd side. */
static bool overhangs(const HtPrepared *block)
{
    size_t quad_rows = quads_in(block->height), pitch = block->record_pitch;
    unsigned right = 0, bottom = 0;
    if (block->width % 2)
        for (size_t y = 0; y < quad_rows; y++) right |= block->records[y * pitch + block->width - 1];
    if (block->height % 2)
        for (size_t x = 0; x < block->width; x += 2) bottom |= block->records[(quad_rows - 1) * pitch + x];
    return (right & STATE_RIGHT_COLUMN) || (bottom & STATE_BOTTOM_ROW);
}

#ifndef JK_ISA_PORTABLE
static bool lanes_pay(const Cleanup *cleanups, int count, RecordLayout layout)
{
    size_t scalar_cost = 0;
    for (int i = 0; i < count; i++) {
        /* Scalar code is five times as quick over empty quads, which take no VLC bytes. */
        size_t quads = (size_t)cleanups[i].quad_columns * cleanups[i].quad_rows;
        scalar_cost += MIN(quads, quads / 5 + 3 * cleanups[i].suffix_size);
    }
    return scalar_cost > cost_in_lanes(&FOR_THIS_ISA(jk_ht_kernels), count, layout.columns, layout.quad_rows);
}
#endif

static bool needs_extensions(const Cleanup *block, const uint8_t *records, size_t pitch)
{
    enum { U_BITS = (RECORD_GAMMA - 1) << 8 };
    const size_t columns = 2 * (size_t)block->quad_columns;
    Vec found = zeros();
    for (int y = 0; y < block->quad_rows; y++, records += pitch)
        for (size_t x = 0; x < columns; x += VECTOR_BYTES)
            found |= (Vec)(((VecI16)load(records + x) & U_BITS) > FIRST_EXTENDED_U << 8) &
                     first_bytes(columns - x);
    return merged_lanes(found, 2);
}

static void decode_records(const CodedBlock *blocks, const Cleanup *cleanups, int count, RecordLayout layout,
                           uint8_t *records, void *scratch)
{
    bool in_lanes = false;
#ifndef JK_ISA_PORTABLE
    in_lanes = lanes_pay(cleanups, count, layout);
    if (in_lanes) jk_ht_lane_records(cleanups, count, layout, records, scratch);
#endif
    for (int i = 0; i < count; i++, records += layout.stride) {
        bool done = in_lanes && (blocks[i].planes <= LANE_PLANES ||
                                 !needs_extensions(&cleanups[i], records, layout.pitch));
        if (!done && cleanups[i].quad_rows)
            jk_ht_scalar_records(&cleanups[i], records, layout.pitch, scratch);
    }
}

static void prepare(const CodedBlock *blocks, int count, HtPrepared *prepared, void *storage, void *scratch)
{
    RecordLayout layout = record_layout(blocks, count);
    uint8_t *records = storage, *magsgn = records + layout.quad_rows * layout.pitch;
    Cleanup cleanups[GROUP_BLOCKS];
    for (int i = 0; i < count; i++) cleanups[i] = split_cleanup(&blocks[i]);
    decode_records(blocks, cleanups, count, layout, records, scratch);

    for (int i = 0; i < count; i++) {
        size_t bits =
            jk_ht_unstuff_magsgn(magsgn, cleanups[i].data, MIN(cleanups[i].magsgn_size, MAGSGN_LONGEST));
        prepared[i] = (HtPrepared){
            .records = records + i * layout.stride,
            .magsgn = magsgn,
            .record_pitch = (uint32_t)layout.pitch,
            .magsgn_bits = (uint32_t)bits,
            .width = blocks[i].width,
            .height = blocks[i].height,
            .planes = blocks[i].planes,
        };
        prepared[i].damaged = !cleanups[i].quad_rows || overhangs(&prepared[i]);
        magsgn += ceil_div(bits, 8) + MAGSGN_ONES;
    }
}

static void initialise(void)
{
#ifndef JK_ISA_PORTABLE
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, jk_ht_build_lane_tables);
#endif
}

const HtKernels FOR_THIS_ISA(jk_ht_kernels) = {
    .initialise = initialise,
    .prepare = prepare,
    .refine = jk_ht_refine_blocks,
    .read_rows = jk_ht_magsgn_rows,
    .decode = jk_ht_decode_buffered,
    .lanes = LANES,
    .break_even = BREAK_EVEN,
};
