/* Every way to encode a picture gives the same file, which is sound, keeps its cap, and loses only if asked
 * to. */
#include "support/encoding.h"

enum { LONGEST_SIDE = 100 };

static uint32_t rows_above(const jet2k_picture *picture, const jet2k_channel *channel, uint32_t y)
{
    uint32_t step = channel->step_y;
    return (picture->origin_y + y + step - 1) / step - (picture->origin_y + step - 1) / step;
}

static jet2k_status push_rows(jet2k_encoder *encoder, const Encoding *encoding, uint32_t top, uint32_t count,
                              jet2k_report *report)
{
    const Canvas *canvas = &encoding->canvas;
    jet2k_plane *planes = copy_of(canvas->planes, canvas->plane_count * sizeof *planes);
    for (uint32_t i = 0; i < canvas->plane_count; i++) {
        size_t skipped = rows_above(&encoding->picture, &canvas->channels[i], top) * planes[i].row_pitch;
        skipped = MIN(skipped, planes[i].size);
        planes[i].data = (uint8_t *)planes[i].data + skipped, planes[i].size -= skipped;
    }
    jet2k_surface rows = canvas->surface;
    if (rows.planes)
        rows.planes = planes;
    else
        rows.data = planes->data, rows.size = planes->size;
    jet2k_status status = jet2k_encoder_push(encoder, &rows, count, report);
    free(planes);
    return status;
}

static jet2k_status encode_by_rows(Encoded *encoded, jet2k_context *context, const Encoding *encoding)
{
    jet2k_report *report = &encoded->report;
    jet2k_encoder *encoder = NULL;
    encoded->output = (jet2k_output){0};
    jet2k_status status =
        jet2k_encoder_create(context, &encoding->picture, &encoding->settings.options, &encoder, report);
    for (uint32_t top = 0, height = encoding->picture.height, count = 1 + choose(height);
         top < height && !status; top += count)
        status = push_rows(encoder, encoding, top, MIN(count, height - top), report);
    if (!status) status = jet2k_encoder_finish(encoder, &encoded->output, report);
    jet2k_encoder_destroy(encoder);
    return checked(status, report);
}

static void check_file(const Encoded *encoded, jet2k_context *context, const Encoding *encoding)
{
    const jet2k_encode_options *options = &encoding->settings.options;
    EXPECT(!options->size || options->least_data || encoded->output.size <= options->size,
           "the cap is broken");
    File file = {encoded->output.data, encoded->output.size};
    jet2k_image *image = open_image(context, &file);
    EXPECT(image, "our own file does not open");
    Canvas decoded;
    jet2k_status status =
        decode(&decoded, image, &(jet2k_decode_options){.view = JET2K_VIEW_COMPONENTS, .strict = true});
    /* Subsampling may leave a tiny picture no sample to decode. */
    if (status != JET2K_ERROR_ARGUMENT && !hit_a_limit(status)) {
        EXPECT(!status, "our own file is at fault: %s", decoded.report.message);
        if (encoding->lossless) expect_same_samples(&decoded, &encoding->canvas);
    }
    canvas_free(&decoded);
    jet2k_close(image);
}

void fuzz(const uint8_t *data, size_t size)
{
    jet2k_context *context = choose_context();
    Encoding encoding;
    choose_encoding(&encoding, data, size, LONGEST_SIDE);
    Encoded first, second;
    encode(&first, context, &encoding);
    jet2k_context_destroy(context);

    context = choose_context();
    (maybe() ? encode_by_rows : encode)(&second, context, &encoding);
    expect_same_file(&first, &second);
    if (!first.report.status) check_file(&first, context, &encoding);
    free(first.output.data), free(second.output.data);
    canvas_free(&encoding.canvas);
    jet2k_context_destroy(context);
}
