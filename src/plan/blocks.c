/* From what the packets say about a set's blocks to jobs that the kernels can trust. */
#include "base/cancel.h"
#include "plan/jobs.h"

/* The 9/7 scales low-pass samples by this and high-pass samples by its inverse. */
static const double low_pass_gain = 1.230174104914001;

typedef struct Band {
    Orientation orientation;
    Rect rect, need, cells;
    int planes;
    float half_step;
    int deepest; /* no magnitude exceeds 2^deepest; -1 if all are zero */
} Band;

typedef struct BlockPlanner {
    Plan *plan;
    Request *request;
    const Tile *tile;
    const ComponentParameters *component;
    const Resolution *resolution;
    jet2k_report *report;
} BlockPlanner;

static jet2k_status add_job(BlockPlanner *planner, Band *band, Rect rect, const BlockCoding *coding,
                            bool is_ht)
{
    int depth = is_ht ? band->planes : coding->planes;
    TRY(check_depth(depth, planner->report));
    band->deepest = MAX(band->deepest, depth);

    bool exact = planner->component->style->reversible;
    bool streams = is_ht && !planner->component->roi_shift && rect.y0 % 2 == 0 &&
                   !(exact && (coding->shift || coding->passes > 1));
    if (streams && coding->passes == 1) rect.y1 = MIN(rect.y1, (band->need.y1 + 1) & ~(int64_t)1);
    CodedBlock block = {.width = (uint16_t)rect_width(rect),
                        .height = (uint16_t)rect_height(rect),
                        .style = planner->resolution->block_style,
                        .orientation = (uint8_t)band->orientation};
    BlockJob job = {.request = planner->request,
                    .x = (uint32_t)rect.x0,
                    .y = (uint32_t)rect.y0,
                    .half_step = band->half_step,
                    .roi_shift = planner->component->roi_shift,
                    .route = streams ? ROUTE_HT_CURSORS
                             : is_ht ? ROUTE_HT_BUFFER
                                     : ROUTE_CLASSIC};
    return append_job(planner->plan, planner->tile, job, block, coding, planner->report);
}

static jet2k_status add_band_row(BlockPlanner *planner, Band *bands, int index, int64_t y, BlockRow *row)
{
    const Resolution *resolution = planner->resolution;
    Band *band = &bands[index];
    for (int64_t x = band->cells.x0; x < band->cells.x1; x++) {
        const BlockGrid *grid = find_grid(resolution, index, x, y);
        BlockCoding coding = coding_in_grid(grid, x, y, band->planes, planner->request->layers);
        if (UNLIKELY(coding.impossible)) note_impossible_block(planner->tile, planner->report);
        if (!coding.newest) {
            row->gappy_bands |= 1 << band->orientation;
            continue;
        }
        bool is_ht = grid->blocks[index_in_grid(grid, x, y)].coder == CODER_HT;
        Rect cell = cell_rect(x, y, resolution->block_log2_width, resolution->block_log2_height);
        TRY(add_job(planner, band, rect_intersection(cell, band->rect), &coding, is_ht));
    }
    return JET2K_OK;
}

static jet2k_status add_rows(BlockPlanner *planner, Level *level, Band *bands)
{
    enum { JOBS_BETWEEN_LOOKS = 4096 };
    Plan *plan = planner->plan;
    int count = band_count(planner->resolution);
    ARENA_NEW(level->rows, &plan->arena, rect_height(level->cells), planner->report);
    for (int64_t y = level->cells.y0; y < level->cells.y1; y++) {
        BlockRow *row = &level->rows[y - level->cells.y0];
        ARRAY_RESERVE(plan->jobs, count * rect_width(level->cells), plan->arena.memory, planner->report);
        ARRAY_RESERVE(plan->blocks, count * rect_width(level->cells), plan->arena.memory, planner->report);
        row->first_job = (uint32_t)plan->jobs.count;
        for (int i = 0; i < count; i++)
            if (y >= bands[i].cells.y0 && y < bands[i].cells.y1) TRY(add_band_row(planner, bands, i, y, row));
        row->job_count = (uint32_t)plan->jobs.count - row->first_job;
        TRY(check_cancel_every(JOBS_BETWEEN_LOOKS, row->first_job, row->job_count, planner->report));
        REQUIRE(plan->ranges.count <= INT32_MAX, planner->report, JET2K_ERROR_LIMIT,
                "a row of tiles has more pieces of blocks than the limit of 2^31");
    }
    return JET2K_OK;
}

static void drop_high_rows(Level *level)
{
    level->low_rows_only = true;
    for (int64_t i = 0; i < rect_height(level->cells); i++) level->rows[i].gappy_bands &= 1 << BAND_HL;
}

/* A lone sample is not filtered, but is halved if it is high-pass. */
static double gain_along(int64_t length, bool high)
{
    return length == 1 ? (high ? 0.5 : 1) : high ? 1 / low_pass_gain : low_pass_gain;
}

static double band_gain(const Level *level, Orientation orientation)
{
    if (!level->index) return 1;
    return gain_along(rect_width(level->rect), orientation & BAND_HL) *
           gain_along(rect_height(level->rect), orientation & BAND_LH);
}

static double power_of_two(int exponent)
{
    const union {
        uint64_t bits;
        double value;
    } power = {(uint64_t)(1023 + exponent) << 52};
    return power.value;
}

static void describe_band(const BlockPlanner *planner, const Level *level, int index, double finer_gain,
                          Band *band)
{
    const Resolution *resolution = planner->resolution;
    bool exact = planner->component->style->reversible;
    band->orientation = band_orientation(resolution, index);
    band->rect = band_rect(resolution, index);
    band->need = band_needed(level, level->need, exact ? 1 : 2, band->orientation);
    band->cells = rect_cells(band->need, level->block_log2_width, level->block_log2_height);
    band->deepest = -1;
    BandQuantiser quantiser = band_quantiser(planner->component, level->index, band->orientation);
    band->planes = quantiser.planes;
    band->half_step = 0;
    if (exact) return;
    unsigned range =
        planner->tile->codestream->components[resolution->component].bits + band_gain_bits(band->orientation);
    double step = (2048 + quantiser.mantissa) * power_of_two((int)range - 11 - (int)quantiser.exponent);
    band->half_step = (float)(step * finer_gain * band_gain(level, band->orientation) / 2);
}

/* The 5/3 passes each band on with a gain of at most one, so no value exceeds the sum of their bounds and a
 * little rounding. The update step also adds two high-pass values before it shifts. */
static jet2k_status plan_input(BlockPlanner *planner, SetInput *input, double *bound)
{
    enum { ROUNDING = 4 };
    double finer_gain = 1, total = 0;
    for (int r = input->level_count; r--;) {
        Level *level = &input->levels[r];
        if (rect_is_empty(level->need)) break;
        planner->resolution = &planner->tile->resolutions[input->component][r];
        Band bands[3];
        for (int i = 0; i < band_count(planner->resolution); i++)
            describe_band(planner, level, i, finer_gain, &bands[i]);
        TRY(add_rows(planner, level, bands));
        double largest[4] = {0};
        for (int i = 0; i < band_count(planner->resolution); i++)
            if (bands[i].deepest >= 0) largest[bands[i].orientation] = power_of_two(bands[i].deepest);
        double high_rows = largest[BAND_LH] + largest[BAND_HH];
        if (r && high_rows == 0) drop_high_rows(level);
        total += largest[BAND_LL] + largest[BAND_HL] + high_rows + ROUNDING;
        *bound = MAX(*bound, MAX(total, 2 * (MAX(largest[BAND_HL], high_rows) + ROUNDING)));
        finer_gain *= band_gain(level, BAND_LL);
    }
    return JET2K_OK;
}

/* Growing by doubling would leave a huge tile's arrays behind in every smaller size. */
static jet2k_status reserve_jobs(Plan *plan, const ChannelSet *set, jet2k_report *report)
{
    enum { MOST_RESERVED = 1 << 20 };
    uint64_t count = 0;
    for (const SetInput *input = set->inputs; input < set->inputs + set->input_count; input++)
        for (int r = 0; r < input->level_count; r++) count += 3 * rect_area(input->levels[r].cells);
    count = MIN(count, MOST_RESERVED);
    ARRAY_RESERVE(plan->jobs, count, plan->arena.memory, report);
    ARRAY_RESERVE(plan->blocks, count, plan->arena.memory, report);
    ARRAY_RESERVE(plan->ranges, count, plan->arena.memory, report);
    return JET2K_OK;
}

jet2k_status jk_plan_blocks(Plan *plan, Request *request, const Tile *tile, ChannelSet *set,
                            jet2k_report *report)
{
    TRY(reserve_jobs(plan, set, report));
    BlockPlanner planner = {plan, request, tile, .report = report};
    double bound = 0;
    for (SetInput *input = set->inputs; input < set->inputs + set->input_count; input++) {
        planner.component = &tile->parameters.components[input->component];
        TRY(plan_input(&planner, input, &bound));
    }
    /* Only the 16-bit kernels take the trouble to average and to transform colours without a spare bit. */
    if (set->type != COEFFICIENT_F32)
        set->type = bound <= INT16_MAX       ? COEFFICIENT_I16
                    : 2 * bound <= INT32_MAX ? COEFFICIENT_I32
                                             : COEFFICIENT_I64;
    return JET2K_OK;
}
