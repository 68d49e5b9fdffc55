/* Leaves as much of a view to libjpeg as it can do, and does the rest. */
#include "jpeg/channels.h"
#include "jpeg/jpeg.h"

/* Of gray, YCbCr and RGB, libjpeg makes four orders of bytes. */
static bool choose_byte_order(JpegRecipe *recipe, const Request *request)
{
    static const struct {
        JpegOutput output;
        uint32_t count, components;
        int sources[4];
    } orders[] = {{JPEG_BGR, 3, 3, {2, 1, 0}},
                  {JPEG_RGBA, 4, 3, {0, 1, 2, OPAQUE}},
                  {JPEG_BGRA, 4, 3, {2, 1, 0, OPAQUE}},
                  {JPEG_RGB, 3, 1, {0, 0, 0}},
                  {JPEG_RGBA, 4, 1, {0, 0, 0, OPAQUE}}};
    if (recipe->conversions || !request->packing.interleaved || jpeg_sample_size(request->file) > 1)
        return false;
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        if (orders[i].components != recipe->given ||
            !has_sources(&request->view, orders[i].sources, orders[i].count))
            continue;
        recipe->job.output = orders[i].output, recipe->given = orders[i].count;
        return true;
    }
    return false;
}

/* Returns whether libjpeg also puts the channels in the order wanted. */
static bool choose_colours(JpegRecipe *recipe, const Request *request)
{
    const View *view = &request->view;
    if (recipe->given == 4) recipe->job.output = JPEG_INKS;
    if (request->file->jpeg->lossless || recipe->given % 2 == 0) return false;
    if (view->ycbcr && view->kind == JET2K_VIEW_GRAY) {
        recipe->job.output = JPEG_LUMA, recipe->given = 1;
        return false;
    }
    if (recipe->given == 3) recipe->job.output = JPEG_RGB, recipe->conversions &= ~(unsigned)CONVERT_YCBCR;
    return choose_byte_order(recipe, request);
}

JpegRecipe jk_choose_jpeg_recipe(const Request *request)
{
    static const int in_order[JPEG_MAX_COMPONENTS] = {0, 1, 2, 3};
    const View *view = &request->view;
    const Codestream *codestream = &request->file->codestream;
    JpegRecipe recipe = {{request->file, JPEG_COMPONENTS, view->ycbcr, request->reduce, request->window},
                         codestream->parameters.component_count,
                         .conversions = view->conversions};
    bool interleaved = request->packing.interleaved || view->shape.channel_count == 1, subsampled = false;
    for (uint32_t c = 0; c < recipe.given; c++)
        subsampled |= !same_sampling(&codestream->components[c], codestream->components);
    if (view->kind != JET2K_VIEW_COMPONENTS)
        recipe.in_order = choose_colours(&recipe, request);
    else if (subsampled || !interleaved)
        recipe.job.output = JPEG_PLANES;
    recipe.in_order |= has_sources(view, in_order, recipe.given);
    bool same_layout = recipe.job.output == JPEG_PLANES ? !request->packing.interleaved : interleaved;
    recipe.in_order &= same_layout;
    recipe.direct = recipe.in_order && !recipe.conversions &&
                    request->packing.sample_size == jpeg_sample_size(request->file);
    return recipe;
}

INLINE void convert_row(const ColourRule *rule, uint32_t steps, uint8_t *row, int64_t width, int count,
                        int size)
{
    for (int64_t x = 0; x < width; x++, row += count * size) {
        int32_t values[JPEG_MAX_COMPONENTS] = {0};
        for (int c = 0; c < count; c++)
            values[c] = (int32_t)load_level(row, c, size) - (1 << (rule->result_bits - 1));
        if (steps & CONVERT_YCBCR) rgb_from_ycbcr(values);
        convert_colour(rule, steps, values);
        for (int c = 0; c < 3; c++)
            store_integer(row, c, size, (int64_t)uncentred(values[c], rule->result_bits));
    }
}

static void convert_colours(const Request *request, const JpegRecipe *recipe, const Raster *pixels)
{
    ColourRule rule = jk_colour_rule(&request->view);
    int size = jpeg_sample_size(request->file), count = (int)recipe->given;
    uint32_t float_mode = jk_enter_float_mode();
    for (int64_t y = 0, width = rect_width(pixels->rect); y < rect_height(pixels->rect); y++) {
        uint8_t *row = pixels->data + (size_t)y * pixels->pitch;
        if (size == 1 && recipe->conversions == CONVERT_CMYK)
            convert_row(&rule, CONVERT_CMYK, row, width, 4, 1);
        else if (size == 1 && recipe->conversions == CONVERT_TO_GRAY)
            convert_row(&rule, CONVERT_TO_GRAY, row, width, 3, 1);
        else
            convert_row(&rule, recipe->conversions, row, width, count, size);
    }
    jk_leave_float_mode(float_mode);
}

void jk_arrange_jpeg_samples(const Engine *engine, const Request *request, const JpegRecipe *recipe,
                             const Raster *given, const Raster *channels)
{
    static ChannelMover *const movers[ISA_COUNT] = {EACH_ISA(jk_move_channel)};
    if (recipe->conversions) convert_colours(request, recipe, given);
    const Packing *packing = &request->packing;
    bool planes = recipe->job.output == JPEG_PLANES;
    bool whole_pixels = recipe->in_order && !planes; /* so a row is one run of samples */
    uint16_t opaque = (uint16_t)full_scale((int)request->view.shape.bits);
    for (uint32_t i = 0; i < (whole_pixels ? 1 : request->view.shape.channel_count); i++) {
        int source = whole_pixels ? 0 : pixel_value_of(&request->view.channels[i]);
        const Raster *from = &given[MAX(source, 0)], *to = &channels[i];
        ChannelMove move = {.from_size = jpeg_sample_size(request->file),
                            .to_size = packing->sample_size,
                            .from_step = source == OPAQUE         ? 0
                                         : planes || whole_pixels ? 1
                                                                  : (int)recipe->given,
                            .to_step = whole_pixels ? 1 : (int)packing->stride / packing->sample_size,
                            .count = rect_width(from->rect) * (whole_pixels ? recipe->given : 1)};
        for (int64_t y = from->rect.y0; y < from->rect.y1 && move.count; y++) {
            move.from = source == OPAQUE ? (const void *)&opaque : raster_at(from, 0, from->rect.x0, y);
            move.to = raster_at(to, 0, to->rect.x0, y);
            movers[engine->isa](&move);
        }
    }
}
