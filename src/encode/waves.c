/* Runs cells in waves. A wave has every coarse cell whose rows are ready and enough new ones to occupy the
 * threads, so levels, tiles and channels overlap, and no cell of a wave depends on another. */
#include "encode/pyramid.h"

enum { WAVE_SAMPLES_A_THREAD = 1 << 20, LONE_WAVE_SAMPLES = 1 << 17, CLASSIC_POOL_SAMPLES = 2 << 20 };

static uint64_t wave_samples(const Encoder *encoder)
{
    return encoder->threads > 1 ? (uint64_t)encoder->threads * WAVE_SAMPLES_A_THREAD : LONE_WAVE_SAMPLES;
}

static int64_t cell_height(const Encoder *encoder)
{
    unsigned block_log2_height = encoder->draft.codestream.parameters.components->style->block_log2_height;
    return (int64_t)2 << MAX(block_log2_height, LEAST_CELL_LOG2_HEIGHT);
}

static int64_t cell_rows_in_a_wave(const Encoder *encoder)
{
    /* The rings hold a wave, and have margins however narrow the picture is. */
    int64_t width = MAX(rect_width(encoder->draft.codestream.canvas), 2 * KERNEL_OVERRUN);
    uint64_t row = (uint64_t)(width * cell_height(encoder)) * encoder->needs.channel_count;
    return (int64_t)ceil_div(wave_samples(encoder), row);
}

int64_t jk_rows_in_a_wave(const Encoder *encoder)
{
    return cell_rows_in_a_wave(encoder) * cell_height(encoder);
}
int64_t jk_rows_held(const Encoder *encoder)
{
    return cell_height(encoder) + 4 * (int64_t)lifting_steps(COEFFICIENT_F32);
}

/* The end of a tier's input that is there. */
static int64_t rows_ready(const Encoder *encoder, const Pyramid *pyramid, const Tier *tier)
{
    if (tier > pyramid->tiers) return tier[-1].done_row << tier[-1].log2_height;
    return divide_up(encoder->input.end_row,
                     encoder->draft.codestream.components[pyramid->first_component].step_y);
}

static bool row_can_run(const Encoder *encoder, const Pyramid *pyramid, const Tier *tier)
{
    if (tier->next_row == tier->cells.y1) return false;
    Rect pairs = cell_pairs(tier, tier->cells.x0, tier->next_row);
    if (MIN(rows_read(pyramid, pairs).y1, tier->rect.y1) > rows_ready(encoder, pyramid, tier)) return false;
    const Tier *coarser = tier + 1;
    if (coarser == pyramid->tiers + pyramid->tier_count || coarser->done_row == coarser->cells.y1)
        return true;
    int64_t oldest = rows_read(pyramid, cell_pairs(coarser, coarser->cells.x0, coarser->done_row)).y0;
    return pairs.y1 + (pairs.y1 - pairs.y0) % 2 - MAX(oldest, tier->pairs.y0) <= coarser->capacity;
}

/* *budget is the samples of new input that the wave still wants. */
static jet2k_status add_cells(Encoder *encoder, Pyramid *pyramid, uint64_t *budget, jet2k_report *report)
{
    for (int t = 0; t < pyramid->tier_count; t++)
        for (Tier *tier = &pyramid->tiers[t]; (t || *budget) && row_can_run(encoder, pyramid, tier);
             tier->next_row++) {
            ARRAY_RESERVE(encoder->cells, rect_width(tier->cells), &encoder->engine->memory, report);
            for (int64_t x = tier->cells.x0; x < tier->cells.x1; x++) {
                uint64_t samples =
                    4 * rect_area(cell_pairs(tier, x, tier->next_row)) * (uint64_t)pyramid->channel_count;
                encoder->cells.items[encoder->cells.count++] = (Cell){pyramid, t, x, tier->next_row};
                if (!t) *budget -= MIN(*budget, samples);
            }
        }
    return JET2K_OK;
}

static jet2k_status gather_wave(Encoder *encoder, jet2k_report *report)
{
    const Draft *draft = &encoder->draft;
    uint64_t budget = wave_samples(encoder);
    Pyramid **link = &encoder->pyramids;
    encoder->cells.count = 0;
    for (; *link; link = &(*link)->next) TRY(add_cells(encoder, *link, &budget, report));
    for (; budget && encoder->next_tile < tile_count(&draft->codestream); link = &(*link)->next) {
        const DraftTile *tile = &draft->tiles[encoder->next_tile];
        if (tile->tile->rect.y0 >= encoder->input.end_row) break;
        TRY(jk_make_pyramid(link, encoder, tile, encoder->next_component, cell_rows_in_a_wave(encoder),
                            report));
        if (!*link) return failure_of(report);
        encoder->next_component += (uint32_t)(*link)->channel_count;
        if (encoder->next_component == encoder->needs.channel_count)
            encoder->next_component = 0, encoder->next_tile++;
        TRY(add_cells(encoder, *link, &budget, report));
    }
    return JET2K_OK;
}

static void free_pyramid(Pyramid **link)
{
    Pyramid *pyramid = *link;
    *link = pyramid->next;
    jk_arena_free(&pyramid->arena);
}

static void end_wave(Encoder *encoder)
{
    for (Pyramid **link = &encoder->pyramids; *link;) {
        bool done = true;
        for (Tier *tier = (*link)->tiers; tier < (*link)->tiers + (*link)->tier_count; tier++) {
            tier->done_row = tier->next_row;
            done &= tier->done_row == tier->cells.y1;
        }
        if (done)
            free_pyramid(link);
        else
            link = &(*link)->next;
    }
}

static jet2k_status run_cell(Encoder *encoder, EncodeWorker *worker, void *argument, size_t index)
{
    (void)argument;
    return jk_run_cell(encoder, worker, &encoder->cells.items[index]);
}

jet2k_status jk_transform_input(Encoder *encoder, jet2k_report *report)
{
    Figure stage = enter_stage(&encoder->workers->watch, TIME_PLAN);
    do {
        TRY(gather_wave(encoder, report));
        TRY(jk_run_steps(encoder, "cell", encoder->cells.count, run_cell, NULL, report));
        end_wave(encoder);
        if (!encoder->keeps_all &&
            encoder->waiting_samples >= MAX(CLASSIC_POOL_SAMPLES, wave_samples(encoder)))
            TRY(jk_code_waiting_blocks(encoder, 0, report));
    } while (encoder->cells.count);
    enter_stage(&encoder->workers->watch, stage);
    return JET2K_OK;
}

void jk_free_pyramids(Encoder *encoder)
{
    while (encoder->pyramids) free_pyramid(&encoder->pyramids);
}
