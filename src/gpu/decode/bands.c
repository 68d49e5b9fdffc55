/* Gives each level's bands a place in the work buffer, and lists the jobs that fill and lift them. */
#include "gpu/decode/wave.h"

typedef struct Layouter {
    Wave *wave;
    Share *share;
    uint32_t status;
    CoefficientType type;
    jet2k_report *report;
} Layouter;

/* Some planes of one rect, one after another. */
typedef struct Planes {
    Rect rect;
    Bands bands;
} Planes;

static Planes claim_planes(const Layouter *l, Rect rect, unsigned count)
{
    uint64_t pitch = align_up((uint64_t)rect_width(rect) * coefficient_size(l->type), 32);
    uint64_t size = pitch * (uint64_t)rect_height(rect);
    return (Planes){rect,
                    {(uint32_t)claim(&l->wave->work_size, count * size), (uint32_t)pitch,
                     count > 1 ? (uint32_t)size : 0}};
}

static uint32_t place_in(const Layouter *l, const Planes *planes, unsigned orientation, int64_t x, int64_t y)
{
    return planes->bands.first + orientation * planes->bands.band_size +
           (uint32_t)(y - planes->rect.y0) * planes->bands.pitch +
           (uint32_t)((x - planes->rect.x0) * coefficient_size(l->type));
}

static void place_block(const Layouter *l, const Planes *planes, uint32_t index)
{
    const BlockJob *job = &l->share->plan.jobs.items[index];
    const CodedBlock *block = &l->share->plan.blocks.items[index];
    Rect whole = {job->x, job->y, (int64_t)job->x + block->width, (int64_t)job->y + block->height};
    Rect wanted = rect_intersection(whole, planes->rect);
    l->share->blocks[index] = (DeviceBlock){
        .status = l->status,
        .out = place_in(l, planes, block->orientation, wanted.x0, wanted.y0),
        .pitch = planes->bands.pitch,
        .x0 = (uint16_t)(wanted.x0 - whole.x0),
        .y0 = (uint16_t)(wanted.y0 - whole.y0),
        .x1 = (uint16_t)(wanted.x1 - whole.x0),
        .y1 = (uint16_t)(wanted.y1 - whole.y0),
        .half_step = job->half_step,
        .type = (uint8_t)l->type,
        .shift = job->shift,
        .roi_shift = job->roi_shift,
        .segment_count = block->segment_count,
        .planes = block->planes,
        .passes = block->passes,
        .style = block->style,
        .orientation = block->orientation,
        .doubtful_passes = block->doubtful_passes,
        .sample_size = (uint8_t)decoded_sample_size(job->route == ROUTE_CLASSIC ? classic_coded_planes(block)
                                                                                : ht_decoded_planes(block)),
        .width = block->width,
        .height = block->height,
    };
}

static jet2k_status add_gap(const Layouter *l, const Planes *planes, unsigned orientation, Rect rows)
{
    rows = rect_intersection(rows, planes->rect);
    if (rect_is_empty(rows)) return JET2K_OK;
    GapJob job = {.start = place_in(l, planes, orientation, planes->rect.x0, rows.y0),
                  .words = (uint32_t)rect_height(rows) * (planes->bands.pitch / 4)};
    return jk_add_job(&l->share->lists[LIST_GAPS], &job, sizeof job, ceil_div(job.words, GAP_WARP_WORDS),
                      NULL, wave_memory(l->wave), l->report);
}

static jet2k_status place_blocks(const Layouter *l, const Level *level, const Planes *planes)
{
    const unsigned unread = level->low_rows_only ? 1 << BAND_LH | 1 << BAND_HH : 0;
    for (int64_t y = level->cells.y0; y < level->cells.y1; y++) {
        const BlockRow *row = &level->rows[y - level->cells.y0];
        Rect rows = {planes->rect.x0, y << level->block_log2_height, planes->rect.x1,
                     (y + 1) << level->block_log2_height};
        for (unsigned bands = row->gappy_bands | unread; bands; bands &= bands - 1)
            TRY(add_gap(l, planes, (unsigned)__builtin_ctz(bands), rows));
        for (uint32_t i = 0; i < row->job_count; i++) place_block(l, planes, row->first_job + i);
    }
    return JET2K_OK;
}

/* Returns the number of warps. */
static uint64_t shape_level(const Layouter *l, const Level *level, Rect bands, int depth, LevelShape *shape)
{
    enum { WELL_OUTSIDE = 16 };
    int64_t x = 2 * bands.x0, y = 2 * bands.y0;
    Rect pairs = rect_cells(level->need, 1, 1);
    *shape = (LevelShape){
        (int32_t)(level->need.x0 - x),
        (int32_t)(level->need.y0 - y),
        (int32_t)(level->need.x1 - x),
        (int32_t)(level->need.y1 - y),
        (int32_t)MAX(level->rect.x0 - x, -WELL_OUTSIDE),
        (int32_t)MAX(level->rect.y0 - y, -WELL_OUTSIDE),
        (int32_t)(MIN(level->rect.x1 - 1, 2 * bands.x1 + WELL_OUTSIDE) - x),
        (int32_t)(MIN(level->rect.y1 - 1, 2 * bands.y1 + WELL_OUTSIDE) - y),
        (uint32_t)rect_width(bands),
        (uint32_t)rect_height(bands),
        .warps_across = (uint32_t)ceil_div((uint64_t)rect_width(pairs), warp_column_pairs(l->type)),
        .warp_row_pairs = warp_row_pairs(depth),
        .type = l->type,
    };
    return shape->warps_across * ceil_div((uint64_t)rect_height(pairs), shape->warp_row_pairs);
}

/* Gives the planes of the finest level. */
static jet2k_status lay_out_input(const Layouter *l, const SetInput *input, Planes *finest)
{
    Planes finer = {0};
    for (int depth = 0; depth < input->level_count; depth++) {
        const Level *level = finest_level(input) - depth;
        if (rect_is_empty(level->need)) break;
        Rect rect = bands_needed(level, level->need, lifting_steps(l->type) / 2);
        Planes planes = depth && !level->index ? finer : claim_planes(l, rect, level->index ? 4 : 1);
        TRY(place_blocks(l, level, &planes));
        if (!depth) *finest = planes;
        if (depth && level->index) {
            LiftJob job = {.bands = planes.bands,
                           .out = place_in(l, &finer, BAND_LL, level->need.x0, level->need.y0),
                           .out_pitch = finer.bands.pitch};
            uint64_t warps = shape_level(l, level, rect, depth, &job.shape);
            TRY(jk_add_job(&l->share->lists[LIST_STORE_PLANES - depth], &job, sizeof job, warps, NULL,
                           wave_memory(l->wave), l->report));
        }
        finer = planes;
    }
    return JET2K_OK;
}

static jet2k_status lay_out_set(Layouter *l, const Request *request, const ChannelSet *set,
                                const Place *targets)
{
    const Level *level = finest_level(set->inputs);
    if (rect_is_empty(level->need)) return JET2K_OK;
    l->type = device_type(set->type);
    StoreJob job = {.input_count = (uint32_t)set->input_count, .transform = set->transform};
    Rect bands = rect_cells(level->need, 1, 1);
    for (int i = 0; i < set->input_count; i++) {
        Planes planes = {0};
        TRY(lay_out_input(l, &set->inputs[i], &planes));
        job.inputs[i] = planes.bands;
        if (set->inputs[i].level_count > 1) bands = planes.rect;
    }
    uint64_t warps = shape_level(l, level, bands, 0, &job.shape);
    return jk_add_store_jobs(l->wave, l->share, request, set, &job, warps, targets, l->report);
}

jet2k_status jk_lay_out_share(Wave *wave, Share *share, jet2k_report *report)
{
    Plan *plan = &share->plan;
    ARENA_NEW(share->strips, &plan->arena, plan->strips.count, report);
    share->blocks = arena_take(&plan->arena, plan->jobs.count * sizeof *share->blocks, report);
    if (!share->blocks) return failure_of(report);
    const Task *task = plan->tasks.items;
    for (uint32_t i = 0; i < plan->strips.count; i++) {
        const Strip *strip = &plan->strips.items[i];
        StripLayout *layout = &share->strips[i];
        layout->status = (share->first_strip + i) * (uint32_t)sizeof(uint32_t);
        Place *targets;
        TRY(jk_place_strip(wave, share, strip, layout, &targets, report));
        Layouter l = {wave, share, layout->status, .report = report};
        for (const Task *end = task + strip->task_count; task < end; task++)
            for (const ChannelSet *set = task->sets; set; set = set->next)
                TRY(lay_out_set(&l, strip->request, set, targets));
    }
    jk_place_block_data(wave, share);
    return JET2K_OK;
}
