/* A request goes down its window in bands: from libjpeg, by way of a buffer if need be, to the caller. */
#include "cpu/run.h"
#include "jpeg/jpeg.h"

/* A band in a buffer is still in the cache when it is read. */
enum { BAND_PIXELS = 32 << 10 };

typedef struct Pass {
    Engine *engine;
    Request *request;
    JpegRecipe recipe;
    JpegDecoder *decoder;
    Stopwatch watch;
    jet2k_report findings;
} Pass;

static jet2k_status read_samples(Pass *pass, const Raster *rasters)
{
    enter_stage(&pass->watch, TIME_JPEG);
    return pass->recipe.job.output == JPEG_PLANES ? jk_read_jpeg_planes(pass->decoder, rasters)
                                                  : jk_read_jpeg_pixels(pass->decoder, rasters);
}

static jet2k_status read_and_arrange(Pass *pass, Rect grid, StripRun *state)
{
    const File *file = pass->request->file;
    uint32_t count = pass->recipe.given;
    bool planes = pass->recipe.job.output == JPEG_PLANES;
    int size = jpeg_sample_size(file);
    Raster given[JPEG_MAX_COMPONENTS];
    for (uint32_t c = 0; c < count; c++)
        given[c].rect = planes ? component_rect(&file->codestream, c, grid) : grid;
    TRY(jk_allocate_rasters(given, count, (Packing){size, !planes, (size_t)size * (planes ? 1 : count)},
                            &state->storage, &pass->findings));
    TRY(read_samples(pass, given));
    enter_stage(&pass->watch, TIME_RENDER);
    jk_arrange_jpeg_samples(pass->engine, pass->request, &pass->recipe, given, state->channels);
    return JET2K_OK;
}

static jet2k_status run_band(Pass *pass, Rect grid)
{
    Strip strip = {pass->request, grid};
    StripRun state = {.storage = {&pass->engine->memory}};
    jet2k_status status = jk_open_strip(&strip, &state, &pass->engine->memory, &pass->findings);
    if (!status)
        status =
            pass->recipe.direct ? read_samples(pass, state.channels) : read_and_arrange(pass, grid, &state);
    jk_tell_request(pass->request, &pass->findings);
    if (pass->request->sink) {
        enter_stage(&pass->watch, TIME_CALLBACK);
        jk_deliver_strip(&strip, &state);
    }
    jk_arena_free(&state.storage);
    return status;
}

static jet2k_status run_bands(Pass *pass)
{
    Request *request = pass->request;
    TRY(jk_open_jpeg(&pass->decoder, &pass->recipe.job, &pass->findings));
    Rect window = request->window, grid = window;
    int64_t unit = jk_jpeg_band_height(pass->decoder);
    int64_t height = pass->recipe.direct && !request->sink
                         ? window.y1
                         : divide_up(BAND_PIXELS, unit * rect_width(window)) * unit;
    for (; grid.y0 < window.y1 && !request->failed; grid.y0 = grid.y1) {
        grid.y1 = MIN((grid.y0 / height + 1) * height, window.y1);
        TRY(run_band(pass, grid));
    }
    enter_stage(&pass->watch, TIME_JPEG);
    bool at_bottom = window.y1 == rect_reduced(request->file->codestream.canvas, request->reduce).y1;
    return !request->failed && (at_bottom || request->strict) ? jk_finish_jpeg(pass->decoder) : JET2K_OK;
}

typedef struct Passes {
    Engine *engine;
    Request *requests;
    Figures *figures; /* or NULL */
    Monitor monitor;
} Passes;

static void run_request(void *argument, unsigned slot, size_t index)
{
    (void)slot;
    Passes *passes = argument;
    Request *request = &passes->requests[index];
    if (jk_request_stops(request)) return;
    uint64_t span = begin_span(&passes->engine->trace);
    Pass pass = {passes->engine, request, .recipe = jk_choose_jpeg_recipe(request)};
    start_stopwatch(&pass.watch, passes->figures, TIME_JPEG);
    run_bands(&pass);
    jk_close_jpeg(pass.decoder);
    jk_tell_request(request, &pass.findings);
    end_span(&passes->engine->trace, "jpeg", span);
    if (!passes->figures) return;
    enter_stage(&pass.watch, TIME_IDLE);
    jk_lock(&passes->monitor);
    jk_add_figures(passes->figures, &pass.watch.figures);
    jk_unlock(&passes->monitor);
}

void jk_run_jpeg_requests(Engine *engine, Request *requests, size_t count, unsigned most_threads,
                          Figures *figures)
{
    Passes passes = {engine, requests, .figures = figures};
    jk_monitor_init(&passes.monitor);
    jk_parallel_for(&engine->pool, most_threads, count, run_request, &passes);
    jk_monitor_destroy(&passes.monitor);
}

jet2k_status jk_survey_jpeg(const File *file, jet2k_structure *structure, jet2k_report *report)
{
    const JpegHeader *header = file->jpeg;
    JpegJob least = {
        file, JPEG_COMPONENTS, .reduce = header->lossless ? 0 : JPEG_MOST_REDUCTIONS, {0, 0, 1, 1}};
    JpegDecoder *decoder;
    *structure = (jet2k_structure){0};
    jet2k_status status = jk_open_jpeg(&decoder, &least, report);
    if (!status) status = jk_finish_jpeg(decoder);
    if (!status) structure->scans = jk_jpeg_scan_count(decoder);
    structure->lossless = header->lossless && !header->point_transform && !report->status;
    jk_close_jpeg(decoder);
    return status;
}
