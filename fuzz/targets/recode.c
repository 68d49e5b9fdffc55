/* Whatever comes out has sound headers and packets, and from a sound file it has the same samples. */
#include "support/encoding.h"

/* Adobe's CMYK stores light, which recoding turns into ink. */
static void follow_inversion(Canvas *before, const Canvas *after)
{
    if (canvas_get(before, 0, 0, 0) == canvas_get(after, 0, 0, 0)) return;
    for (uint32_t c = 0; c < before->channel_count; c++) {
        const jet2k_channel *channel = &before->channels[c];
        for (uint32_t y = 0; y < channel->height; y++)
            for (uint32_t x = 0; x < channel->width; x++)
                canvas_set(before, c, x, y, (1 << channel->bits) - 1 - canvas_get(before, c, x, y));
    }
}

static void check_result(jet2k_context *context, jet2k_image *source, const jet2k_recode_options *options,
                         const Encoded *recoded)
{
    File file = {recoded->output.data, recoded->output.size};
    jet2k_image *result = open_image(context, &file);
    EXPECT(result, "the recoded file does not open");
    jet2k_report report;
    EXPECT(!jet2k_inspect(result, NULL, NULL, &report) || hit_a_limit(report.status),
           "the recoded file is at fault: %s", report.message);
    Canvas before, after;
    jet2k_decode_options request = {.view = JET2K_VIEW_COMPONENTS};
    jet2k_status status = decode(&after, result, &request);
    request.reduce = options->reduce, request.layers = options->layers;
    if (!decode(&before, source, &request) && !hit_a_limit(status)) {
        EXPECT(!status, "only the recoded file is at fault: %s", after.report.message);
        EXPECT(before.channel_count == after.channel_count, "the number of components has changed");
        const jet2k_info *info = jet2k_get_info(source);
        if (info->container == JET2K_CONTAINER_JPEG && info->colour == JET2K_COLOUR_CMYK)
            follow_inversion(&before, &after);
        for (uint32_t c = 0; c < before.channel_count; c++) expect_same_channel(&before, &after, c, 0, 0);
    }
    canvas_free(&before), canvas_free(&after);
    jet2k_close(result);
}

static void recode(jet2k_context *context, jet2k_image *image)
{
    Settings settings;
    choose_syntax(&settings);
    jet2k_recode_options options = {settings.options, maybe()};
    options.drop_packet_markers = rarely();
    options.ycbcr = rarely();
    options.layers = rarely() ? choose(4) : 0;
    options.reduce = maybe() ? choose(3) : 0;
    Encoded recoded = {0};
    if (checked(jet2k_recode(image, &options, &recoded.output, &recoded.report), &recoded.report) <=
        JET2K_PARTIAL)
        check_result(context, image, &options, &recoded);
    free(recoded.output.data);
}

void fuzz(const uint8_t *data, size_t size)
{
    File file = {data, size};
    jet2k_context *context = choose_context();
    jet2k_image *image = open_image(context, &file);
    const jet2k_info *info = image ? jet2k_get_info(image) : NULL;
    if (info && is_small(info, 8 * MOST_SAMPLES)) recode(context, image);
    jet2k_close(image);
    jet2k_context_destroy(context);
}
