#include "cpu/stage.h"

enum {
    LEFT_MARGIN = 32, /* samples: a vector of the narrowest type, which the wavelet reads before a row */
    RING_BYTES = 24 << 10,
    LEAST_RING_ROWS = 4,
    MOST_RING_ROWS = 32,
};

static int lag_of(const TaskContext *task) { return lifting_steps(task->type) / 2; }

static size_t ring_size(const Stage *stage) { return (size_t)stage->ring.capacity * stage->ring.pitch; }

static size_t history_size(const TaskContext *task, const Stage *stage)
{
    size_t columns = stage->level->index ? align_up(2 * (size_t)rect_width(stage->pairs), KERNEL_OVERRUN) : 0;
    return columns * (size_t)(lifting_steps(task->type) * coefficient_size(task->type));
}

static size_t cursor_count(const Stage *stage)
{
    return stage->details.most_cursors + stage->base.most_cursors;
}

static void shape_ring(const TaskContext *task, Stage *stage)
{
    size_t size = (size_t)coefficient_size(task->type), band_count = stage->level->index ? 4 : 1;
    int64_t x0 = MIN(stage->details.x0, stage->base.x0), x1 = MAX(stage->details.x1, stage->base.x1);
    RowRing *ring = &stage->ring;
    ring->origin = (x0 & -(int64_t)(CACHE_LINE / size)) - LEFT_MARGIN;
    /* The right margin takes what cursors and the coarser stage write past their ends. */
    size_t columns = (size_t)(x1 - ring->origin) + KERNEL_OVERRUN + 2;
    stage->half_size = align_up(columns * size, CACHE_LINE) | CACHE_LINE; /* odd, to spread over cache sets */
    ring->pitch = band_count * stage->half_size;
    size_t used = band_count * align_up((size_t)(x1 - x0) * size, CACHE_LINE);
    ring->capacity = LEAST_RING_ROWS;
    while (ring->capacity < MOST_RING_ROWS && 2 * (size_t)ring->capacity * used <= RING_BYTES)
        ring->capacity *= 2;
}

/* Where a column of the output comes from, in bytes from the start of a row of LL and HL, or LH and HH. */
static ptrdiff_t column_offset(const TaskContext *task, const Stage *stage, int64_t x)
{
    return ((x >> 1) - stage->ring.origin) * coefficient_size(task->type) +
           (x & 1) * (ptrdiff_t)stage->half_size;
}

/* With the edges mirrored into the margins, lifting across has no special cases. */
static void list_mirrors(const TaskContext *task, Stage *stage)
{
    int64_t first = stage->level->rect.x0, last = stage->level->rect.x1 - 1;
    int steps = lifting_steps(task->type);
    stage->mirror_count = 0;
    for (int i = 0; i < 2 * steps && first < last; i++) {
        int64_t x = i < steps ? first - 1 - i : last + 1 + i - steps;
        if (x < stage->need.x0 - steps || x >= stage->need.x1 + steps) continue;
        stage->mirrors[stage->mirror_count].to = column_offset(task, stage, x);
        stage->mirrors[stage->mirror_count++].from =
            column_offset(task, stage, mirrored_place(x, first, last));
    }
}

size_t jk_shape_stages(const TaskContext *task, Stage *stage, const SetInput *input, Rect need)
{
    size_t size = 0;
    for (const Level *level = finest_level(input); stage; stage = stage->coarser, level--) {
        Rect bands = bands_needed(level, need, lag_of(task)),
             low = band_needed(level, need, lag_of(task), BAND_LL);
        stage->level = level;
        stage->need = need, stage->pairs = rect_cells(need, 1, 1);
        shape_reader(&stage->details, level, level->index ? bands : (Rect){0});
        shape_reader(&stage->base, input->levels, level->index <= 1 ? low : (Rect){0});
        stage->coarser = level->index > 1 && !rect_is_empty(low) ? stage + 1 : NULL;
        stage->filled = stage->next = level->index ? bands.y0 : bands.y0 & ~(int64_t)1;
        shape_ring(task, stage);
        if (level->index) list_mirrors(task, stage);
        size += ring_size(stage) + history_size(task, stage) + cursor_count(stage) * sizeof(HtCursor);
        need = low;
        if (!stage->coarser) break;
    }
    return size;
}

uint8_t *jk_place_stages(const TaskContext *task, Stage *stage, uint8_t *memory)
{
    for (; stage; stage = stage->coarser) {
        for (size_t band = BAND_LL; band <= (stage->level->index ? BAND_HH : BAND_LL); band++)
            stage->ring.bands[band] = memory + band * stage->half_size;
        stage->history = memory += ring_size(stage);
        stage->details.cursors = (HtCursor *)(memory += history_size(task, stage));
        stage->base.cursors = stage->details.cursors + stage->details.most_cursors;
        memory += cursor_count(stage) * sizeof(HtCursor);
    }
    return memory;
}

void jk_close_stages(const TaskContext *task, Stage *stage)
{
    for (; stage; stage = stage->coarser) {
        jk_close_block_row(task, &stage->details);
        jk_close_block_row(task, &stage->base);
    }
}

static uint8_t *ring_row(const Stage *stage, int64_t y)
{
    return stage->ring.bands[BAND_LL] + (size_t)(y & (stage->ring.capacity - 1)) * stage->ring.pitch;
}

INLINE void mirror_rows(const Stage *stage, int64_t y0, int64_t y1, size_t size)
{
    y1 = CLAMP(shift_up(stage->level->rect.y1, 1), y0, y1); /* later rows are not lifted across */
    uint8_t *first = ring_row(stage, y0), *end = first + (size_t)(y1 - y0) * stage->ring.pitch;
    const size_t step = stage->level->low_rows_only ? stage->ring.pitch : stage->ring.pitch / 2;
    for (int i = 0; i < stage->mirror_count; i++) {
        ptrdiff_t to = stage->mirrors[i].to, from = stage->mirrors[i].from;
        _Pragma("GCC unroll 2") for (uint8_t *row = first; row < end; row += step)
            memcpy(row + to, row + from, size);
    }
}

Patch jk_lift_stage(const TaskContext *task, const Stage *stage, int row_pairs, int64_t first_pair,
                    int64_t pairs, Patch to)
{
    const int64_t size = coefficient_size(task->type), column = stage->pairs.x0 + first_pair;
    uint8_t *row = ring_row(stage, stage->next);
    if (!stage->level->index)
        return (Patch){row + (2 * column - stage->ring.origin) * size, stage->ring.pitch};
    const Rect *rect = &stage->level->rect;
    Synthesis job = {.bands = row + (column - stage->ring.origin) * size,
                     .pitch = 2 * stage->half_size,
                     .high_half = stage->half_size,
                     .history = stage->history + 2 * first_pair * size * lifting_steps(task->type),
                     .out = to.data,
                     .out_pitch = to.pitch,
                     .pairs = pairs,
                     .rows = row_pairs,
                     .top = rect->y0 - 2 * stage->next,
                     .bottom = rect->y1 - 1 - 2 * stage->next,
                     .one_column = rect_width(*rect) == 1,
                     .low_rows_only = stage->level->low_rows_only};
    enter_stage(&task->worker->watch, TIME_WAVELET);
    task->worker->engine->transform->synthesise(&job, task->type);
    return to;
}

/* Lifts whole rows until band row `end` is next. The recursion is as deep as there are levels. */
// NOLINTBEGIN(misc-no-recursion)
static void lift_until(const TaskContext *task, Stage *stage, int64_t end, Patch to)
{
    while (stage->next < end) {
        int ready = jk_fill_stage(task, stage), row_pairs = (int)MIN(ready, end - stage->next);
        jk_lift_stage(task, stage, row_pairs, 0, rect_width(stage->pairs), to);
        advance_stage(stage, row_pairs);
        if (to.data) to.data += 2 * (size_t)row_pairs * to.pitch;
    }
}

void jk_prime_stage(const TaskContext *task, Stage *stage)
{
    if (stage->level->index) lift_until(task, stage, stage->pairs.y0 + lag_of(task), (Patch){0});
}

static void pull_low_band(const TaskContext *task, const Stage *stage, int64_t y0, int64_t y1)
{
    Stage *coarser = stage->coarser;
    int64_t first = MAX(y0 / 2, coarser->pairs.y0), end = MIN((y1 + 1) / 2, coarser->pairs.y1);
    if (first >= end) return;
    Patch to = {ring_row(stage, 2 * first) +
                    (2 * coarser->pairs.x0 - stage->ring.origin) * coefficient_size(task->type),
                stage->ring.pitch};
    jk_prime_stage(task, coarser);
    lift_until(task, coarser, end + lag_of(task), to);
}

int jk_fill_stage(const TaskContext *task, Stage *stage)
{
    bool lifts = stage->level->index;
    if (stage->next == stage->filled) {
        int64_t y0 = stage->next & ~(int64_t)1,
                end = lifts ? stage->pairs.y1 + lag_of(task) : 2 * stage->pairs.y1;
        int64_t y1 = stage->filled = MIN((y0 | (stage->ring.capacity - 1)) + 1, end);
        if (stage->coarser) pull_low_band(task, stage, y0, y1);
        jk_read_bands(task, &stage->base, &stage->ring, y0, y1);
        jk_read_bands(task, &stage->details, &stage->ring, y0, y1);
        switch (lifts ? coefficient_size(task->type) : 0) {
        case 2: mirror_rows(stage, y0, y1, 2); break;
        case 4: mirror_rows(stage, y0, y1, 4); break;
        case 8: mirror_rows(stage, y0, y1, 8); break;
        default: break;
        }
    }
    return (int)(stage->filled - stage->next) / (lifts ? 1 : 2);
}
// NOLINTEND(misc-no-recursion)
