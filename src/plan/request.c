#include "plan/request.h"

#include "base/cancel.h"

#include <inttypes.h>

void jk_start_request(Request *request, Memory *memory)
{
    *request = (Request){.arena = {memory}};
    jk_monitor_init(&request->monitor);
}

static jet2k_status choose_region(Request *request, const jet2k_region *region, jet2k_report *report)
{
    const Codestream *codestream = &request->file->codestream;
    Rect canvas = codestream->canvas, grid = canvas;
    if (region->x || region->y || region->width || region->height) {
        int64_t x = canvas.x0 + region->x, y = canvas.y0 + region->y;
        grid = (Rect){x, y, x + region->width, y + region->height};
        REQUIRE_ARGUMENT(!rect_is_empty(grid), report, "the region has no width or no height");
        REQUIRE_ARGUMENT(grid.x1 <= canvas.x1 && grid.y1 <= canvas.y1, report,
                         "the region %u,%u,%u,%u reaches outside the picture of %" PRId64 "x%" PRId64,
                         region->x, region->y, region->width, region->height, rect_width(canvas),
                         rect_height(canvas));
    }
    unsigned levels = fewest_levels(&codestream->parameters);
    REQUIRE_ARGUMENT(request->reduce <= levels || !request->file->jpeg, report,
                     "cannot reduce %u times: for %sJPEG the limit is %u", request->reduce,
                     levels ? "" : "lossless ", levels);
    REQUIRE_ARGUMENT(request->reduce <= levels, report,
                     "cannot reduce %u times: the file has %u wavelet levels, so the limit is %u",
                     request->reduce, levels, levels);
    request->window = rect_reduced(grid, request->reduce);
    return jk_check_tiles_within(request->file, grid, report);
}

/* Returns the number of samples. */
static uint64_t measure_shape(Request *request)
{
    jet2k_shape *shape = &request->view.shape;
    uint64_t samples = 0;
    for (uint32_t i = 0; i < shape->channel_count; i++) {
        Rect rect = channel_rect(request, i, request->window);
        shape->width = MAX(shape->width, (uint32_t)rect_width(rect));
        shape->height = MAX(shape->height, (uint32_t)rect_height(rect));
        samples = saturating_sum(samples, rect_area(rect));
    }
    shape->size = saturating_product(samples, jet2k_sample_size(shape->type));
    return samples;
}

static jet2k_status survey_for_damage(File *file, jet2k_report *survey)
{
    if (!file->jpeg) return jk_survey_file(file, &(jet2k_structure){0}, survey);
    if (is_out_of_proportion(&file->source, jpeg_sample_count(&file->codestream)))
        jk_describe(survey, JET2K_PARTIAL, "it is far too short for its size");
    return JET2K_OK;
}

static jet2k_status check_proportion(Request *request, uint64_t samples, jet2k_report *report)
{
    uint64_t bytes = request->file->source.size;
    if (!is_out_of_proportion(&request->file->source, samples)) return JET2K_OK;
    jet2k_report survey = *report;
    jet2k_status status = report->status ? JET2K_OK : survey_for_damage(request->file, &survey);
    if (status) jk_merge_report(report, &survey);
    TRY(status);
    REQUIRE_VALID(!survey.status, report,
                  "refusing to make %" PRIu64 " samples from a damaged file of %" PRIu64
                  " bytes; ask for a region or a reduction (%.110s)",
                  samples, bytes, survey.message);
    return JET2K_OK;
}

/* An unknown colour space is no fault of syntax. */
static jet2k_status apply_strictness(const Request *request, jet2k_report *report)
{
    uint32_t faults = report->warnings & ~(uint32_t)JET2K_WARNING_COLOUR_SPACE;
    if (!request->strict || is_error(report->status)) return report->status;
    if (report->status) return report->status = JET2K_ERROR_DAMAGED;
    REQUIRE_VALID(!faults, report, "%s", jet2k_warning_text((jet2k_warning)(faults & -faults)));
    return JET2K_OK;
}

jet2k_status jk_choose_window(Request *request, File *file, const Picture *picture,
                              const jet2k_decode_options *options)
{
    jet2k_report *report = &request->report;
    request->file = file;
    request->reduce = options->reduce;
    request->layers = options->layers ? options->layers : UINT32_MAX;
    request->strict = options->strict, request->keep_transformed = options->keep_transformed;
    REQUIRE_ARGUMENT(!options->keep_transformed || options->view == JET2K_VIEW_COMPONENTS, report,
                     "only the view of the components can leave them transformed");
    TRY(choose_region(request, &options->region, report));
    TRY(jk_choose_view(&request->view, picture, file, options, &request->arena, report));
    uint64_t samples = measure_shape(request);
    REQUIRE_ARGUMENT(samples, report, "the region shrinks to nothing when it is reduced %u times",
                     request->reduce);

    Rect whole = rect_reduced(file->codestream.canvas, request->reduce);
    if (!file->jpeg)
        TRY(jk_locate_tiles(file, options->strict || rect_area(request->window) == rect_area(whole), report));
    TRY(check_proportion(request, samples, report));
    /* Each tile that is decoded reports for itself. */
    if (options->ignore_other_tiles) report->status = JET2K_OK, report->message[0] = '\0';
    return is_error(apply_strictness(request, report)) ? report->status : JET2K_OK;
}

jet2k_status jk_bind_surface(Request *request, const jet2k_surface *surface)
{
    jet2k_report *report = &request->report;
    uint32_t count = request->view.shape.channel_count;
    TRY(jk_choose_packing(&request->packing, &request->view.needs, surface->type, surface_layout(surface),
                          report));
    ARENA_NEW(request->rasters, &request->arena, count, report);
    for (uint32_t i = 0; i < count; i++) request->rasters[i].rect = channel_rect(request, i, request->window);
    TRY(jk_bind_rasters(request->rasters, count, request->packing, surface, report));
    if (is_on_device(surface)) {
        jet2k_surface *copy;
        ARENA_NEW(copy, &request->arena, 1, report);
        *copy = *surface, request->on_device = copy;
    }
    return jk_choose_targets(request);
}

jet2k_status jk_bind_sink(Request *request, const jet2k_sink *sink)
{
    REQUIRE_ARGUMENT(sink->write, &request->report, "the sink has no callback");
    request->sink = sink;
    TRY(jk_choose_packing(&request->packing, &request->view.needs, sink->type, sink->layout,
                          &request->report));
    return jk_choose_targets(request);
}

void jk_tell_request(Request *request, const jet2k_report *finding)
{
    if (!finding->status && !finding->warnings) return;
    jk_lock(&request->monitor);
    jk_merge_report(&request->report, finding);
    request->failed = is_error(apply_strictness(request, &request->report));
    jk_unlock(&request->monitor);
}

void jk_report_damaged_block(Request *request)
{
    jk_tell_request(request, &(jet2k_report){JET2K_PARTIAL, 0, "the data of a code-block is damaged"});
}

bool jk_request_stops(Request *request)
{
    if (!request->failed && jk_is_cancelled()) {
        jet2k_report report = {0};
        fail_as_cancelled(&report);
        jk_tell_request(request, &report);
    }
    return request->failed;
}

jet2k_status jk_finish_request(Request *request, jet2k_report *report)
{
    if (report) *report = request->report;
    jk_arena_free(&request->arena);
    jk_monitor_destroy(&request->monitor);
    return request->report.status;
}
