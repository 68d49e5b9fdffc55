/* A reduction rounds each tile's edges up, and a header can only declare edges that are evenly spaced. */
#include "recode/headers.h"

#include <inttypes.h>

/* The canvas and its tiles along one direction. */
typedef struct Axis {
    int64_t start, end, origin, size;
    uint32_t count;
} Axis;

/* Lists the tiles that keep any samples, and returns whether they still make a grid. */
static bool reduce_axis(Axis *axis, uint32_t reduce, uint32_t *kept)
{
    const Axis whole = *axis;
    const int64_t start = shift_up(whole.start, reduce), end = shift_up(whole.end, reduce);
    int64_t edge = start, first_end = end, last_start = start, spacing = 0;
    uint32_t count = 0;
    for (uint32_t i = 0; edge < end; i++) {
        const int64_t next = MIN(shift_up(whole.origin + (i + 1) * whole.size, reduce), end);
        if (next == edge) continue;
        if (!count) first_end = next;
        if (count && next < end) {
            if (spacing && spacing != next - edge) return false;
            spacing = next - edge;
        }
        kept[count++] = i, last_start = edge, edge = next;
    }
    const int64_t least = MAX(first_end - start, end - last_start), usual = shift_up(whole.size, reduce);
    *axis = (Axis){start, end, .size = spacing ? spacing : MAX(least, usual), .count = count};
    if (count == 1) {
        axis->origin = shift_up(whole.origin + *kept * whole.size, reduce);
        axis->size = MAX(axis->size, end - axis->origin);
        return true;
    }
    if (!spacing) axis->size = MIN(axis->size, first_end);
    axis->origin = first_end - axis->size;
    return axis->origin >= 0 && axis->size >= least;
}

jet2k_status jk_reduce_tile_grid(Recoding *recoding, jet2k_report *report)
{
    const Codestream *s = source_of(recoding);
    const uint32_t reduce = recoding->request.reduce;
    Codestream *result = &recoding->draft.codestream;
    Axis x = {s->canvas.x0, s->canvas.x1, s->tile_x0, s->tile_width, s->tiles_across};
    Axis y = {s->canvas.y0, s->canvas.y1, s->tile_y0, s->tile_height, s->tiles_down};
    ARENA_NEW(recoding->source_columns, &result->arena, x.count, report);
    ARENA_NEW(recoding->source_rows, &result->arena, y.count, report);
    REQUIRE_ARGUMENT(reduce_axis(&x, reduce, recoding->source_columns) &&
                         reduce_axis(&y, reduce, recoding->source_rows),
                     report,
                     "cannot reduce %u times: tiles of %" PRId64 "x%" PRId64
                     " would differ in size, which no header can declare",
                     reduce, s->tile_width, s->tile_height);
    result->canvas = (Rect){x.start, y.start, x.end, y.end};
    result->tile_x0 = x.origin, result->tile_width = x.size, result->tiles_across = x.count;
    result->tile_y0 = y.origin, result->tile_height = y.size, result->tiles_down = y.count;
    return JET2K_OK;
}
