/* Puts a plan's blocks in the order in which its tasks will need them, and cuts that into groups. */
#include "base/cancel.h"
#include "plan/plan.h"

/* Blocks are regrouped only within a pool. A larger one fills lanes better, and holds more memory. */
enum { POOL_BLOCKS = 4096, POOL_SAMPLES = 4 << 20, ORDER_STEP = 128 };

typedef struct Orderer {
    Plan *plan;
    uint32_t *users; /* by job */
    size_t count;    /* of the jobs in order so far */
} Orderer;

static void append_row(Orderer *orderer, const BlockRow *row)
{
    for (uint32_t i = row->first_job; i < row->first_job + row->job_count; i++)
        orderer->plan->order[orderer->count++] = i;
}

/* Visits the block rows that `need` takes beyond what `before` did. */
static void use_rows(Orderer *orderer, const SetInput *input, Rect need, Rect before, int lag)
{
    for (int r = input->level_count; r-- && !rect_is_empty(need);) {
        const Level *level = &input->levels[r];
        Rect cells = rect_cells(bands_needed(level, need, lag), 0, level->block_log2_height);
        Rect seen = rect_cells(bands_needed(level, before, lag), 0, level->block_log2_height);
        for (int64_t y = MAX(cells.y0, seen.y1); y < cells.y1; y++) {
            const BlockRow *row = &level->rows[y - level->cells.y0];
            if (row->job_count && !orderer->users[row->first_job]) append_row(orderer, row);
            for (uint32_t i = 0; i < row->job_count; i++) orderer->users[row->first_job + i]++;
        }
        need = band_needed(level, need, lag, BAND_LL);
        before = band_needed(level, before, lag, BAND_LL);
    }
}

static void order_task(Orderer *orderer, const Task *task)
{
    for (const ChannelSet *set = task->sets; set; set = set->next) {
        Rect need = set_needed(set, &orderer->plan->strips.items[task->strip]), before = {0};
        if (rect_is_empty(need)) continue;
        for (Rect so_far = {need.x0, need.y0, need.x1, need.y0}; so_far.y1 < need.y1; before = so_far) {
            so_far.y1 = MIN(so_far.y1 + ORDER_STEP, need.y1);
            for (int i = 0; i < set->input_count; i++)
                use_rows(orderer, &set->inputs[i], so_far, before, lifting_steps(set->type) / 2);
        }
    }
}

typedef struct Pool {
    uint32_t *indices;
    size_t count;
    uint64_t *scratch;
    uint8_t *group_sizes;
} Pool;

static jet2k_status add_groups(Plan *plan, Pool pool, bool is_classic, const Grouping *grouping,
                               const uint32_t *users, jet2k_report *report)
{
    if (!pool.count) return JET2K_OK;
    const CodedBlock *blocks = plan->blocks.items;
    size_t count = is_classic ? jk_classic_form_groups(grouping->classic, blocks, pool.indices, pool.count,
                                                       grouping->parallelism, pool.scratch, pool.group_sizes)
                              : jk_ht_form_groups(grouping->ht, blocks, pool.indices, pool.count,
                                                  pool.scratch, pool.group_sizes);
    ARRAY_RESERVE(plan->groups, count, plan->arena.memory, report);
    const uint32_t *next = pool.indices;
    for (size_t i = 0; i < count; i++) {
        Group group = {(uint32_t)(next - plan->order), 0, pool.group_sizes[i], is_classic};
        for (uint8_t lane = 0; lane < group.count; lane++, next++) {
            plan->jobs.items[*next].group = (uint32_t)plan->groups.count;
            plan->jobs.items[*next].lane = lane;
            group.users += users[*next];
        }
        plan->groups.items[plan->groups.count++] = group;
    }
    return JET2K_OK;
}

/* Moves the classic blocks to the end, keeping both orders, and returns how many are left before them. */
static size_t split_by_coder(const Plan *plan, Pool pool)
{
    size_t ht = 0, classic = 0;
    for (size_t i = 0; i < pool.count; i++)
        if (plan->jobs.items[pool.indices[i]].route == ROUTE_CLASSIC)
            pool.scratch[classic++] = pool.indices[i];
        else
            pool.indices[ht++] = pool.indices[i];
    for (size_t i = 0; i < classic; i++) pool.indices[ht + i] = (uint32_t)pool.scratch[i];
    return ht;
}

/* Whole groups, and no small pool at the end. */
static size_t pool_size(const Plan *plan, const uint32_t *indices, size_t left)
{
    size_t count = 0;
    for (size_t samples = 0;
         count < left && (count % GROUP_BLOCKS || (count < POOL_BLOCKS && samples < POOL_SAMPLES));) {
        const CodedBlock *block = &plan->blocks.items[indices[count++]];
        samples += (size_t)block->width * block->height;
    }
    return left - count < count / 2 ? left : count;
}

jet2k_status jk_form_groups(Plan *plan, const Grouping *grouping, jet2k_report *report)
{
    size_t most = MIN(plan->jobs.count, 2 * (size_t)POOL_BLOCKS);
    Orderer orderer = {.plan = plan};
    Pool pool;
    ARENA_NEW(plan->order, &plan->arena, plan->jobs.count, report);
    ARENA_NEW(orderer.users, &plan->arena, plan->jobs.count, report);
    pool.scratch =
        arena_take(&plan->arena, most * (2 * sizeof *pool.scratch + sizeof *pool.group_sizes), report);
    if (!pool.scratch) return failure_of(report);
    pool.group_sizes = (uint8_t *)(pool.scratch + 2 * most);
    for (size_t i = 0; i < plan->tasks.count; i++) order_task(&orderer, &plan->tasks.items[i]);
    for (; grouping->every_job && orderer.count < plan->jobs.count; orderer.count++)
        plan->order[orderer.count] = (uint32_t)orderer.count;

    for (size_t first = 0, size; first < orderer.count; first += size) {
        if (first) TRY(check_cancel(report));
        pool.indices = plan->order + first;
        pool.count = size = pool_size(plan, pool.indices, orderer.count - first);
        pool.count = split_by_coder(plan, pool);
        TRY(add_groups(plan, pool, false, grouping, orderer.users, report));
        pool.indices += pool.count, pool.count = size - pool.count;
        TRY(add_groups(plan, pool, true, grouping, orderer.users, report));
    }
    return JET2K_OK;
}
