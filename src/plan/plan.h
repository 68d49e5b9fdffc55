/* A plan: flat, validated data that says how to produce some pieces of some requests.
 *
 *     piece -> strips of rows -> tasks, one for each tile that a strip touches
 *     tile -> part -> sets of channels that are stored together -> levels -> rows of block jobs
 *     block jobs of any part -> groups, which are decoded together and shared by the tasks that need them */
#ifndef JK_PLAN_H
#define JK_PLAN_H

#include "base/profile.h"
#include "block/classic/classic.h"
#include "block/ht/ht.h"
#include "plan/request.h"
#include "transform/transform.h"

/* Some of a block's bytes in the source. */
typedef struct ByteRange {
    uint64_t offset;
    uint32_t length;
    bool ends_segment;
} ByteRange;

/* HT cleanup passes stream from cursors into the wavelet's rows; all else goes through a DecodedBlock. */
typedef enum { ROUTE_HT_CURSORS, ROUTE_HT_BUFFER, ROUTE_CLASSIC } Route;

/* Goes with the CodedBlock of the same index, whose pointers are left to whoever fetches the bytes. */
typedef struct BlockJob {
    Request *request;
    uint32_t x, y; /* in its band */
    uint32_t first_range, group;
    float half_step; /* of the band's lowest plane, with the wavelet's gain */
    uint16_t range_count;
    uint8_t lane, route, shift, roi_shift;
} BlockJob;

/* The coded blocks in one row of a level's bands. */
typedef struct BlockRow {
    uint32_t first_job, job_count;
    uint8_t gappy_bands; /* a bit, by orientation, for those that also have blocks without data */
} BlockRow;

/* One resolution of one component of a part. */
typedef struct Level {
    Rect rect, need;
    Rect cells; /* the blocks that the need takes, in any of its bands */
    BlockRow *rows;
    uint8_t index, block_log2_width, block_log2_height;
    bool low_rows_only; /* no block of LH or HH has data, so those bands are neither filled nor read */
} Level;

typedef struct SetInput {
    uint32_t component;
    int level_count;
    Level *levels; /* from the coarsest */
} SetInput;

enum { NO_TARGET = -1 };

/* Components of one size and coefficient type that go through the store kernel together. */
typedef struct ChannelSet {
    struct ChannelSet *next;
    int input_count, channel_count;
    SetInput inputs[MAX_STORED_CHANNELS];
    struct {
        int input, target;
    } channels[MAX_STORED_CHANNELS];
    const Target *sample_target; /* any of them: they agree on geometry */
    bool transform, has_all_targets;
    CoefficientType type;
} ChannelSet;

typedef struct Task {
    uint32_t strip;
    const ChannelSet *sets;
} Task;

typedef struct Strip {
    Request *request;
    Rect grid;
    uint32_t task_count;
} Strip;

typedef struct Group {
    uint32_t first; /* in the plan's order */
    uint32_t users; /* summed over its blocks */
    uint8_t count;
    bool is_classic;
} Group;

typedef struct Plan {
    Arena arena;
    ARRAY_OF(Strip) strips;
    ARRAY_OF(Task) tasks;
    ARRAY_OF(BlockJob) jobs;
    ARRAY_OF(CodedBlock) blocks;
    ARRAY_OF(ByteRange) ranges;
    ARRAY_OF(Group) groups;  /* roughly in the order of need */
    uint32_t *order;         /* job indices, group by group */
    const uint8_t **fetched; /* by range: its bytes, if they were read for the whole plan */
} Plan;

/* A part of a request's window that lies in one row of tiles. */
typedef struct Piece {
    Request *request;
    Rect grid;
    int64_t strip_height;
    unsigned finishers; /* if it is the call's last piece, the threads that should finish it together */
} Piece;

typedef struct Grouping {
    const HtKernels *ht;
    const ClassicKernels *classic;
    unsigned parallelism;
    bool every_job; /* in the order of the list; else only those that a task needs */
} Grouping;

/* A piece that fails tells its own request and is left out. Free the plan whether or not this succeeds. */
jet2k_status jk_make_plan(Plan *plan, const Piece *pieces, size_t count, const Grouping *grouping,
                          Memory *memory, Stopwatch *watch, jet2k_report *report);
void jk_free_plan(Plan *plan);

/* ---- What a window of a level takes from its bands */

/* In any of the three bands, whose origins differ by up to one. `lag` is half the lifting steps. */
static inline Rect bands_needed(const Level *level, Rect need, int lag)
{
    if (!level->index || rect_is_empty(need)) return need;
    Rect pairs = rect_cells(need, 1, 1),
         margins = {pairs.x0 - lag, pairs.y0 - lag, pairs.x1 + lag, pairs.y1 + lag};
    return rect_intersection(margins, rect_cells(level->rect, 1, 1));
}

/* In one band. Low-pass samples reach one less far back. */
static inline Rect band_needed(const Level *level, Rect need, int lag, Orientation orientation)
{
    if (!level->index || rect_is_empty(need)) return need;
    Rect pairs = rect_cells(need, 1, 1);
    Rect margins = {pairs.x0 - lag + !(orientation & BAND_HL), pairs.y0 - lag + !(orientation & BAND_LH),
                    pairs.x1 + lag, pairs.y1 + lag};
    return rect_intersection(margins, deinterleaved(level->rect, orientation));
}

static inline const Level *finest_level(const SetInput *input)
{
    return &input->levels[input->level_count - 1];
}

/* The samples that one strip takes from a set. */
static inline Rect set_needed(const ChannelSet *set, const Strip *strip)
{
    Rect wanted = jk_target_rect(strip->request, set->sample_target, strip->grid);
    return rect_intersection(wanted, finest_level(set->inputs)->need);
}

/* ---- The steps of jk_make_plan */

/* Plans one tile's share of a piece. *sets is NULL if it has none. */
jet2k_status jk_plan_part(Plan *plan, const Piece *piece, uint32_t tile_index, Reader *reader,
                          Stopwatch *watch, ChannelSet **sets, jet2k_report *report);

/* Adds the jobs of a set whose packets are read, and chooses its coefficient type. */
jet2k_status jk_plan_blocks(Plan *plan, Request *request, const Tile *tile, ChannelSet *set,
                            jet2k_report *report);

jet2k_status jk_form_groups(Plan *plan, const Grouping *grouping, jet2k_report *report);

#endif
