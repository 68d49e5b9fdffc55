/* A window must be the crop of a larger one, whichever is decoded first. */
#include "support/canvas.h"

/* How many of a channel's samples lie between two edges on the reference grid. */
static uint32_t samples_between(uint64_t from, uint64_t to, uint64_t step)
{
    return (uint32_t)((to + step - 1) / step - (from + step - 1) / step);
}

static void expect_crop(const Canvas *part, const Canvas *whole, const jet2k_info *info,
                        const jet2k_decode_options *inner, jet2k_region outer)
{
    for (uint32_t c = 0; c < part->channel_count; c++) {
        const jet2k_channel *channel = &part->channels[c];
        uint64_t x = info->origin_x, y = info->origin_y;
        expect_same_channel(
            part, whole, c,
            samples_between(x + outer.x, x + inner->region.x, (uint64_t)channel->step_x << inner->reduce),
            samples_between(y + outer.y, y + inner->region.y, (uint64_t)channel->step_y << inner->reduce));
    }
}

static void compare(jet2k_image *image)
{
    const jet2k_info *info = jet2k_get_info(image);
    Request request;
    choose_request(&request, info);
    jet2k_decode_options outer = request.options, inner = request.options;
    if (!outer.region.width) outer.region = (jet2k_region){0, 0, info->width, info->height};
    inner.region = choose_region(outer.region);

    Canvas whole, part;
    bool part_first = maybe();
    if (part_first) decode(&part, image, &inner);
    decode(&whole, image, &outer);
    if (!part_first) decode(&part, image, &inner);
    jet2k_status status = part.report.status;
    if (!whole.report.status && status != JET2K_ERROR_ARGUMENT && !hit_a_limit(status)) {
        EXPECT(!status, "only the window is at fault: %s", part.report.message);
        expect_crop(&part, &whole, info, &inner, outer.region);
    }
    canvas_free(&whole);
    canvas_free(&part);
}

void fuzz(const uint8_t *data, size_t size)
{
    File file = {data, size};
    jet2k_context *context = choose_context();
    jet2k_image *image = open_image(context, &file);
    if (image) compare(image);
    jet2k_close(image);
    jet2k_context_destroy(context);
}
