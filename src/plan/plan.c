#include "plan/plan.h"

/* A strip that starts just below a row of the finest blocks needs nothing of the row above, and the strip
 * before it only the first lines of this one. */
enum { SEAM_SPACING = 128, SEAM_OFFSET = 4 };

static int64_t strip_end(const Piece *piece, int64_t start)
{
    int64_t left = piece->grid.y1 - start;
    int64_t height = piece->strip_height;
    /* Rows differ in cost, so the last strips shrink and go to whoever is free. */
    if (piece->finishers > 1) height = MIN(height, MAX(left * 7 / 8 / piece->finishers, SEAM_SPACING));
    int64_t share = left < height + height / 2 ? left : height;
    int64_t seam = (start + share + SEAM_SPACING / 2) / SEAM_SPACING * SEAM_SPACING + SEAM_OFFSET;
    return share == left || seam <= start || seam >= piece->grid.y1 ? piece->grid.y1 : seam;
}

/* Every strip gets at least one task, so that it is delivered even if it has no samples. */
static jet2k_status add_strips(Plan *plan, const Piece *piece, ChannelSet *const *parts, size_t part_count,
                               jet2k_report *report)
{
    for (Rect grid = piece->grid; grid.y0 < piece->grid.y1; grid.y0 = grid.y1) {
        grid.y1 = strip_end(piece, grid.y0);
        ARRAY_RESERVE(plan->strips, 1, plan->arena.memory, report);
        ARRAY_RESERVE(plan->tasks, part_count, plan->arena.memory, report);
        for (size_t i = 0; i < part_count; i++)
            plan->tasks.items[plan->tasks.count++] = (Task){(uint32_t)plan->strips.count, parts[i]};
        plan->strips.items[plan->strips.count++] = (Strip){piece->request, grid, (uint32_t)part_count};
    }
    return JET2K_OK;
}

static jet2k_status add_piece(Plan *plan, const Piece *piece, Reader *reader, Stopwatch *watch,
                              jet2k_report *report)
{
    Rect tiles = jk_tiles_needed(piece->request, piece->grid);
    ChannelSet **parts;
    size_t count = 0;
    ARENA_NEW(parts, &plan->arena, rect_area(tiles) + 1, report);
    for (int64_t y = tiles.y0; y < tiles.y1; y++)
        for (int64_t x = tiles.x0; x < tiles.x1; x++) {
            uint32_t index = (uint32_t)(y * piece->request->file->codestream.tiles_across + x);
            TRY(jk_plan_part(plan, piece, index, reader, watch, &parts[count], report));
            count += parts[count] != NULL;
        }
    return add_strips(plan, piece, parts, MAX(count, 1), report);
}

/* A batch's files are seldom in the cache, and parsing would wait for their lines one by one. */
INLINE void prefetch_small_file(const Source *source)
{
    enum { SMALL_FILE = 64 << 10 };
    if (!source->data || source->size > SMALL_FILE) return;
    for (size_t at = 0; at < source->size; at += CACHE_LINE) __builtin_prefetch(source->data + at, 0, 2);
}

jet2k_status jk_make_plan(Plan *plan, const Piece *pieces, size_t count, const Grouping *grouping,
                          Memory *memory, Stopwatch *watch, jet2k_report *report)
{
    *plan = (Plan){.arena = {memory}};
    for (const Piece *piece = pieces; piece < pieces + count; piece++) {
        if (piece->request->failed) continue;
        Reader reader = open_reader(&piece->request->file->source, memory);
        jet2k_report findings;
        clear_report(&findings);
        if (piece == pieces || piece->request != piece[-1].request)
            prefetch_small_file(&piece->request->file->source);
        add_piece(plan, piece, &reader, watch, &findings);
        close_reader(&reader);
        jk_tell_request(piece->request, &findings);
    }
    enter_stage(watch, TIME_PLAN);
    return jk_form_groups(plan, grouping, report);
}

void jk_free_plan(Plan *plan)
{
    Memory *memory = plan->arena.memory;
    void *arrays[] = {plan->strips.items, plan->tasks.items,  plan->jobs.items,
                      plan->blocks.items, plan->ranges.items, plan->groups.items};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) jk_release(memory, arrays[i]);
    jk_arena_free(&plan->arena);
    *plan = (Plan){.arena = {memory}};
}
