/* What a piece needs of one tile: which components, together with which, and which precincts. */
#include "plan/plan.h"

typedef struct PartPlanner {
    Plan *plan;
    const Piece *piece;
    ChannelSet *first, **last;
} PartPlanner;

static void add_channel(ChannelSet *set, uint32_t component, int target)
{
    int input = 0;
    while (input < set->input_count && set->inputs[input].component != component) input++;
    set->input_count = MAX(set->input_count, input + 1);
    set->inputs[input].component = component;
    set->channels[set->channel_count].input = input;
    set->channels[set->channel_count++].target = target;
}

static jet2k_status add_levels(PartPlanner *planner, Tile *tile, SetInput *input, Rect wanted, int lag,
                               jet2k_report *report)
{
    uint32_t reduce = planner->piece->request->reduce;
    unsigned levels = tile->parameters.components[input->component].style->levels;
    TRY(check_reduction(tile, levels, reduce, report));
    input->level_count = (int)(levels - reduce) + 1;
    input->levels = arena_take(&planner->plan->arena, (size_t)input->level_count * sizeof(Level), report);
    if (!input->levels) return failure_of(report);
    for (int r = input->level_count; r--;) {
        Resolution *resolution = &tile->resolutions[input->component][r];
        Level *level = &input->levels[r];
        *level = (Level){.rect = resolution->rect,
                         .need = rect_intersection(wanted, resolution->rect),
                         .index = (uint8_t)r,
                         .block_log2_width = resolution->block_log2_width,
                         .block_log2_height = resolution->block_log2_height};
        Rect bands = bands_needed(level, level->need, lag);
        level->cells = rect_cells(bands, level->block_log2_width, level->block_log2_height);
        want_precincts(
            tile, resolution,
            rect_cells(bands, band_precinct_log2_width(resolution), band_precinct_log2_height(resolution)));
        wanted = band_needed(level, level->need, lag, BAND_LL);
    }
    return JET2K_OK;
}

static jet2k_status add_set(PartPlanner *planner, Tile *tile, const ChannelSet *draft, jet2k_report *report)
{
    const Request *request = planner->piece->request;
    uint32_t component = draft->inputs[0].component;
    Rect in_tile = component_rect(tile->codestream, component, rect_reduced(tile->rect, request->reduce));
    Rect wanted =
        rect_intersection(jk_target_rect(request, draft->sample_target, planner->piece->grid), in_tile);
    if (rect_is_empty(wanted)) return JET2K_OK;
    ChannelSet *set = arena_take(&planner->plan->arena, sizeof *set, report);
    if (!set) return failure_of(report);
    *set = *draft;
    set->type = tile->parameters.components[component].style->reversible ? COEFFICIENT_I16 : COEFFICIENT_F32;
    for (int i = 0; i < set->input_count; i++)
        TRY(add_levels(planner, tile, &set->inputs[i], wanted, lifting_steps(set->type) / 2, report));
    *planner->last = set, planner->last = &set->next;
    return JET2K_OK;
}

static bool is_transformed(const Request *request, const Tile *tile, uint32_t component)
{
    return tile->component_transform && component < 3 && !request->keep_transformed;
}

static bool fits_one_set(const Request *request, const Tile *tile)
{
    if (request->target_count > MAX_STORED_CHANNELS) return false;
    const jet2k_channel *sizes = tile->codestream->components;
    const ComponentParameters *codings = tile->parameters.components;
    uint32_t first = request->targets[0].component;
    bool in_order = request->target_count >= 3, transformed = false;
    for (uint32_t i = 0; i < request->target_count; i++) {
        uint32_t c = request->targets[i].component;
        if (!same_sampling(&sizes[c], &sizes[first]) ||
            codings[c].style->reversible != codings[first].style->reversible)
            return false;
        transformed |= is_transformed(request, tile, c);
        /* A fourth channel may repeat one of the three only as a constant. */
        const SampleRange *range = &request->targets[i].range;
        in_order &= i < 3 ? c == i : c >= 3 || range->low == range->high;
    }
    return in_order || !transformed;
}

/* The transform gives all three components, whichever are wanted. */
static jet2k_status add_separate_sets(PartPlanner *planner, Tile *tile, jet2k_report *report)
{
    const Request *request = planner->piece->request;
    ChannelSet triple = {0};
    for (int i = 0; i < (int)request->target_count; i++) {
        const Target *target = &request->targets[i];
        if (!is_transformed(request, tile, target->component)) {
            ChannelSet single = {.sample_target = target};
            add_channel(&single, target->component, i);
            TRY(add_set(planner, tile, &single, report));
            continue;
        }
        bool taken = triple.transform && triple.channels[target->component].target != NO_TARGET;
        if (taken) TRY(add_set(planner, tile, &triple, report));
        if (taken || !triple.transform) {
            triple = (ChannelSet){.sample_target = target, .transform = true};
            for (uint32_t c = 0; c < 3; c++) add_channel(&triple, c, NO_TARGET);
        }
        triple.channels[target->component].target = i;
    }
    return triple.transform ? add_set(planner, tile, &triple, report) : JET2K_OK;
}

static jet2k_status choose_sets(void *visitor, Tile *tile, jet2k_report *report)
{
    PartPlanner *planner = visitor;
    const Request *request = planner->piece->request;
    planner->first = NULL, planner->last = &planner->first;
    if (!fits_one_set(request, tile)) return add_separate_sets(planner, tile, report);
    ChannelSet all = {.sample_target = request->targets,
                      .has_all_targets = true,
                      .transform = is_transformed(request, tile, request->targets[0].component)};
    for (int i = 0; i < (int)request->target_count; i++) add_channel(&all, request->targets[i].component, i);
    return add_set(planner, tile, &all, report);
}

jet2k_status jk_plan_part(Plan *plan, const Piece *piece, uint32_t tile_index, Reader *reader,
                          Stopwatch *watch, ChannelSet **sets, jet2k_report *report)
{
    Request *request = piece->request;
    PartPlanner planner = {.plan = plan, .piece = piece};
    Tile *tile;
    enter_stage(watch, TIME_PARSE);
    TRY(jk_borrow_tile(request->file, tile_index, request->layers, choose_sets, &planner, reader, &tile,
                       report));
    enter_stage(watch, TIME_PLAN);
    jet2k_status status = JET2K_OK;
    for (ChannelSet *set = planner.first; set && !status; set = set->next)
        status = jk_plan_blocks(plan, request, tile, set, report);
    /* A tile that was decoded whole is the least likely to be asked for again. */
    Rect whole = rect_reduced(tile->rect, request->reduce);
    jk_return_tile(request->file, tile, rect_area(rect_intersection(whole, piece->grid)) < rect_area(whole));
    *sets = planner.first;
    return status;
}
