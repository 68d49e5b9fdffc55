/* The caller's samples: a whole surface is read in place, and pushed rows through a ring. */
#include "base/cancel.h"
#include "encode/encoder.h"

#include <inttypes.h>

static void shape_rasters(const Codestream *codestream, Raster *rasters, int64_t y0, int64_t y1)
{
    for (uint32_t c = 0; c < codestream->parameters.component_count; c++)
        rasters[c].rect =
            component_rect(codestream, c, (Rect){codestream->canvas.x0, y0, codestream->canvas.x1, y1});
}

/* Checks a surface that holds the next `count` rows. */
static jet2k_status bind_rows(Encoder *encoder, const jet2k_surface *surface, int64_t count, Raster *rasters,
                              jet2k_report *report)
{
    Input *input = &encoder->input;
    const SampleNeeds *needs = &encoder->needs;
    Packing packing;
    TRY(jk_choose_packing(&packing, needs, surface->type, surface_layout(surface), report));
    bool signed_type = is_signed_type(surface->type ? surface->type : jk_smallest_type(needs));
    REQUIRE_ARGUMENT(!input->rasters || (packing.stride == input->packing.stride &&
                                         packing.sample_size == input->packing.sample_size &&
                                         signed_type == input->signed_type),
                     report, "the rows differ in type or layout from those before");
    input->packing = packing, input->signed_type = signed_type;
    shape_rasters(&encoder->draft.codestream, rasters, input->end_row, input->end_row + count);
    for (uint32_t c = 0; c < needs->channel_count; c++)
        encoder->workers->watch.figures.of[COUNT_INPUT_BYTES] +=
            rect_area(rasters[c].rect) * (size_t)packing.sample_size;
    return jk_bind_rasters(rasters, needs->channel_count, packing, surface, report);
}

jet2k_status jk_bind_input(Encoder *encoder, const jet2k_surface *surface, jet2k_report *report)
{
    Codestream *codestream = &encoder->draft.codestream;
    Input *input = &encoder->input;
    Raster *rasters;
    ARENA_NEW(rasters, &codestream->arena, encoder->needs.channel_count, report);
    TRY(bind_rows(encoder, surface, rect_height(codestream->canvas), rasters, report));
    input->rasters = rasters;
    input->capacity = rect_height(codestream->canvas), input->end_row = codestream->canvas.y1;
    return JET2K_OK;
}

jet2k_status jk_encode_surface(Encoder *encoder, const jet2k_surface *surface, jet2k_report *report)
{
    TRY(jk_bind_input(encoder, surface, report));
    return jk_transform_input(encoder, report);
}

jet2k_status jk_refuse_sample(const Encoder *encoder, int64_t value, int64_t x, int64_t y, uint32_t channel,
                              jet2k_report *report)
{
    const jet2k_channel *c = &encoder->draft.codestream.components[channel];
    return FAIL(report, JET2K_ERROR_ARGUMENT,
                "the sample %" PRId64 " at %" PRId64 ",%" PRId64
                " of channel %u is outside the range of %u %s bits",
                value, x, y, channel, c->bits, c->is_signed ? "signed" : "unsigned");
}

static uint32_t plane_count(const Encoder *encoder)
{
    return raster_count(encoder->input.packing, encoder->needs.channel_count);
}

static uint64_t *source_address(const Encoder *encoder, uint32_t plane, int64_t y)
{
    return &encoder->source_rows[plane * rect_height(encoder->draft.codestream.canvas) + y];
}

static jet2k_status make_ring(Encoder *encoder, jet2k_report *report)
{
    Codestream *codestream = &encoder->draft.codestream;
    Input *input = &encoder->input;
    uint32_t count = encoder->needs.channel_count;
    const int64_t height = rect_height(codestream->canvas);
    input->capacity = MIN(jk_rows_held(encoder) + jk_rows_in_a_wave(encoder), height);
    if (input->is_collected) input->capacity = height;
    if (goal_needs_source(&encoder->goal) && input->capacity < height)
        ARENA_NEW(encoder->source_rows, &codestream->arena, plane_count(encoder) * height, report);
    ARENA_NEW(input->rasters, &codestream->arena, count, report);
    shape_rasters(codestream, input->rasters, codestream->canvas.y0, codestream->canvas.y1);
    for (uint32_t c = 0; c < count; c++)
        input->rasters[c].rect.y1 =
            MIN(input->rasters[c].rect.y1, input->rasters[c].rect.y0 + input->capacity);
    return jk_allocate_rasters(input->rasters, count, input->packing, &codestream->arena, report);
}

static jet2k_status copy_rows(Encoder *encoder, const Raster *given, int64_t end_row, jet2k_report *report)
{
    const Input *input = &encoder->input;
    for (uint32_t c = 0; c < plane_count(encoder); c++) {
        Rect rows = component_rect(&encoder->draft.codestream, c, (Rect){0, input->end_row, 0, end_row});
        const Raster *ring = &input->rasters[c];
        for (int64_t y = rows.y0; y < rows.y1 && !rect_is_empty(ring->rect); y++) {
            const uint8_t *row =
                memcpy(input_at(input, c, ring->rect.x0, y), raster_at(&given[c], 0, 0, y), ring->pitch);
            if (encoder->source_rows)
                TRY(jk_spool_append(&encoder->source, &encoder->source_end, row, ring->pitch,
                                    source_address(encoder, c, y - ring->rect.y0), report));
        }
    }
    return JET2K_OK;
}

jet2k_status jk_encode_rows(Encoder *encoder, const jet2k_surface *rows, uint32_t count, jet2k_report *report)
{
    Input *input = &encoder->input;
    EncodeWorker *worker = encoder->workers;
    const Rect canvas = encoder->draft.codestream.canvas;
    int64_t end = input->end_row + count, wave = jk_rows_in_a_wave(encoder);
    REQUIRE_ARGUMENT(end <= canvas.y1, report, "%" PRId64 " rows were given for a picture of %" PRId64,
                     end - canvas.y0, rect_height(canvas));
    if (!count) return JET2K_OK;
    if (!encoder->pushed)
        ARENA_NEW(encoder->pushed, &encoder->draft.codestream.arena, encoder->needs.channel_count, report);
    TRY(bind_rows(encoder, rows, count, encoder->pushed, report));
    if (!input->rasters) TRY(make_ring(encoder, report));
    while (input->end_row < end) {
        int64_t stop = MIN((input->end_row / wave + 1) * wave, end);
        TRY(check_cancel(report));
        enter_stage(&worker->watch, TIME_COPY_ROWS);
        TRY(copy_rows(encoder, encoder->pushed, stop, report));
        enter_stage(&worker->watch, TIME_IDLE);
        input->end_row = stop;
        if (!input->is_collected && (stop % wave == 0 || stop == canvas.y1))
            TRY(jk_transform_input(encoder, report));
    }
    return JET2K_OK;
}

/* The ring has done its work, so a kept row is read back into its first. */
const uint8_t *jk_source_row(Encoder *encoder, uint32_t channel, int64_t y, jet2k_report *report)
{
    const Raster *rasters = encoder->input.rasters;
    if (!encoder->source_rows) return raster_at(&rasters[channel], 0, 0, rasters[channel].rect.y0 + y);
    uint32_t plane = encoder->input.packing.interleaved ? 0 : channel;
    if (jk_spool_read(&encoder->source, *source_address(encoder, plane, y), rasters[plane].data,
                      rasters[plane].pitch, report))
        return NULL;
    return rasters[channel].data;
}
