#include "plan/jobs.h"
#include "recode/blocks.h"

/* A copy that keeps its layers takes every HT set, since each may be some layer's last. */
static void take_all_sets(BlockCoding *coding, const Block *block, uint32_t layers)
{
    coding->newest = block->newest;
    while (coding->newest->layer >= layers) coding->newest = coding->newest->older;
    coding->contributions = 0;
    for (const Contribution *c = coding->newest; c; c = c->older) coding->contributions++;
}

jet2k_status jk_add_block_row(Wave *wave, TilePair *pair, const DraftBand *band, int64_t y)
{
    Plan *plan = &wave->plan;
    Recoding *recoding = pair->recoding;
    jet2k_report *report = &pair->report;
    const Parameters *parameters = &pair->result->tile->parameters;
    const Resolution *resolution = source_resolution(pair, band->resolution);
    const int index = band->orientation - (resolution->index > 0), planes = planes_by(parameters, band);
    const uint32_t layers = recoding->request.layers;
    ARRAY_RESERVE(plan->jobs, rect_width(band->cells), plan->arena.memory, report);
    ARRAY_RESERVE(plan->blocks, rect_width(band->cells), plan->arena.memory, report);
    ARRAY_RESERVE(wave->destinations, rect_width(band->cells), plan->arena.memory, report);
    for (int64_t x = band->cells.x0; x < band->cells.x1; x++) {
        const BlockGrid *grid = find_grid(resolution, index, x, y);
        BlockCoding coding = coding_in_grid(grid, x, y, planes, layers);
        if (UNLIKELY(coding.impossible)) note_impossible_block(pair->source, report);
        if (!coding.newest) continue;
        const int64_t place = index_in_grid(grid, x, y);
        const Block *source = &grid->blocks[place];
        const bool is_ht = source->coder == CODER_HT, layered = parameters->layers > 1;
        TRY(check_depth(is_ht || recoding->to_ht ? planes : coding.planes, report));
        if (is_ht && recoding->to_ht && layered) take_all_sets(&coding, source, layers);

        DraftBlock *result = block_at(band, x, y);
        const BlockJob job = {&recoding->request, .route = is_ht ? ROUTE_HT_BUFFER : ROUTE_CLASSIC};
        const CodedBlock block = {.width = result->width,
                                  .height = result->height,
                                  .style = resolution->block_style,
                                  .orientation = band->orientation};
        TRY(append_job(plan, pair->source, job, block, &coding, report));
        wave->destinations.items[wave->destinations.count++] =
            (Destination){recoding,
                          result,
                          coding.newest,
                          is_ht && layered ? grid->placeholders[place] : NULL,
                          band->resolution->block_style,
                          source->zero_planes,
                          (uint16_t)planes,
                          layered};
    }
    return JET2K_OK;
}
