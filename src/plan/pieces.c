#include "plan/pieces.h"

enum {
    MOST_PLAN_SAMPLES = 4 << 20,    /* enough blocks to fill lanes well, when tiles are small */
    MOST_HT_PLAN_SAMPLES = 1 << 20, /* HT's lanes need no sorting by cost, and gain more from a warm cache */
    LEAST_PLAN_SAMPLES = 256 << 10,
    SAMPLES_FOR_A_TILE = 16 << 10, /* a tiny tile takes as much planning as this many samples */
    MOST_PIECE_SAMPLES = 1 << 30,  /* bounds the plan of one huge tile; the seams are decoded twice */
    LEAST_PIECE_ROWS = 8192,
    MOST_PIECE_LINES = 1 << 22, /* rows of a target in a tile, which take records however short they are */
    STAGED_STRIP_SAMPLES = 1 << 20,
    LEAST_STAGED_ROWS = 256,
    LEAST_STRIP_ROWS = 128,
    LEAST_DEVICE_ROWS = 16,
    NANOSECONDS_FOR_A_THREAD = 50000,
};

static uint64_t samples_in(const Request *request, Rect grid)
{
    return saturating_product(rect_area(grid), request->target_count);
}

/* Rough: it only decides how many threads to wake. */
static double estimated_nanoseconds(const Request *request)
{
    const Codestream *codestream = &request->file->codestream;
    double share = (double)rect_area(request->window) / (double)rect_area(codestream->canvas);
    return 0.3 * (double)samples_in(request, request->window) +
           share * ((uses_ht(codestream) ? 0.3 : 20) * (double)request->file->source.size +
                    5000.0 * tile_count(codestream));
}

static void start_request(Cutter *cutter)
{
    while (has_more_pieces(cutter) && cutter->request->failed) cutter->request++;
    if (has_more_pieces(cutter))
        cutter->x = cutter->request->window.x0, cutter->y = cutter->request->window.y0;
}

void jk_pass_failed_requests(Cutter *cutter)
{
    if (has_more_pieces(cutter) && cutter->request->failed) start_request(cutter);
}

void jk_start_cutting(Cutter *cutter, Request *requests, size_t count, unsigned most_threads)
{
    *cutter = (Cutter){.request = requests, .end = requests + count};
    double work = 0;
    for (const Request *request = requests; request < requests + count; request++) {
        if (request->failed) continue;
        cutter->samples_left = saturating_sum(cutter->samples_left, samples_in(request, request->window));
        work += estimated_nanoseconds(request);
    }
    cutter->threads = (unsigned)CLAMP(work / NANOSECONDS_FOR_A_THREAD, 1, most_threads);
    cutter->strip_samples = cutter->samples_left / cutter->threads;
    start_request(cutter);
}

/* Where the tile that holds `at` ends, or a later one. Both places are on the reduced grid. */
static int64_t tile_end(int64_t at, int64_t later_tiles, int64_t origin, int64_t size, unsigned reduce)
{
    return shift_up(origin + (((at << reduce) - origin) / size + 1 + later_tiles) * size, reduce);
}

/* Returns the piece's cost, which is about `budget` if its tiles allow. */
static uint64_t cut_piece(Cutter *cutter, uint64_t budget, Piece *piece)
{
    Request *request = cutter->request;
    const Codestream *c = &request->file->codestream;
    Rect window = request->window, grid = {cutter->x, cutter->y, window.x1, window.y1};
    int64_t tile_width = MIN(shift_up(c->tile_width, request->reduce), rect_width(window));
    const uint32_t channels = MAX(request->target_count, request->view.shape.channel_count);
    uint64_t tile_row = (uint64_t)tile_width * request->target_count;
    grid.y1 = MIN(grid.y1, tile_end(grid.y0, 0, c->tile_y0, c->tile_height, request->reduce));
    grid.y1 = MIN(grid.y1, grid.y0 + MAX((int64_t)(MOST_PIECE_SAMPLES / tile_row), LEAST_PIECE_ROWS));
    int64_t tiles = request->sink ? MIN(divide_up(rect_width(window), tile_width), c->tiles_across) : 1;
    grid.y1 =
        MIN(grid.y1, grid.y0 + MAX(MOST_PIECE_LINES / (tiles * request->target_count), LEAST_STAGED_ROWS));
    if (cutter->device_piece_samples) {
        uint64_t width = (uint64_t)(request->sink ? rect_width(window) : tile_width);
        uint64_t row = width * channels;
        grid.y1 =
            MIN(grid.y1, grid.y0 + MAX((int64_t)(cutter->device_piece_samples / row), LEAST_DEVICE_ROWS));
    }
    uint64_t tile_cost = MAX(tile_row * (uint64_t)rect_height(grid), SAMPLES_FOR_A_TILE);

    *piece = (Piece){request, .strip_height = (int64_t)MIN(cutter->strip_samples / tile_row, UINT32_MAX)};
    piece->strip_height = MAX(piece->strip_height, LEAST_STRIP_ROWS);
    if (request_is_staged(request)) {
        int64_t rows = STAGED_STRIP_SAMPLES / rect_width(window) / channels;
        piece->strip_height = MIN(piece->strip_height, MAX(rows, LEAST_STAGED_ROWS));
    }
    if (!request->sink) {
        int64_t later_tiles = (int64_t)MIN((budget - 1) / tile_cost, c->tiles_across);
        grid.x1 = MIN(grid.x1, tile_end(grid.x0, later_tiles, c->tile_x0, c->tile_width, request->reduce));
    }
    piece->grid = grid;
    cutter->samples_left -= MIN(cutter->samples_left, samples_in(request, grid));
    if (!cutter->samples_left && rect_width(grid) <= tile_width) piece->finishers = cutter->threads;
    if (cutter->device_piece_samples) piece->strip_height = UINT32_MAX, piece->finishers = 0;
    cutter->x = grid.x1;
    if (cutter->x == window.x1) cutter->x = window.x0, cutter->y = grid.y1;
    if (cutter->y == window.y1 || request->failed) cutter->request++, start_request(cutter);
    return saturating_product(tile_cost, (uint64_t)divide_up(rect_width(grid), tile_width));
}

size_t jk_cut_pieces(Cutter *cutter, Piece pieces[MOST_PIECES], unsigned *parallelism)
{
    /* Plans shrink towards the end, so that the threads finish together. */
    uint64_t before = cutter->samples_left,
             budget = cutter->threads > 1 ? before / cutter->threads : UINT64_MAX;
    bool is_ht = has_more_pieces(cutter) && uses_ht(&cutter->request->file->codestream);
    budget = CLAMP(budget, LEAST_PLAN_SAMPLES, is_ht ? MOST_HT_PLAN_SAMPLES : MOST_PLAN_SAMPLES);
    if (cutter->device_piece_samples) budget = MIN(budget, cutter->device_piece_samples);
    size_t count = 0;
    while (budget && count < MOST_PIECES && has_more_pieces(cutter)) {
        uint64_t cost = cut_piece(cutter, budget, &pieces[count++]);
        budget -= MIN(budget, cost);
    }
    uint64_t shares = ceil_div(before - cutter->samples_left, MAX(cutter->strip_samples, 1));
    *parallelism = (unsigned)CLAMP(shares, 1, cutter->threads);
    return count;
}
