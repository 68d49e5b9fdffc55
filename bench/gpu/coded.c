#include "coded.h"

#include "check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static bool leave_out(Coded *coded, const jet2k_report *report)
{
    printf("Left out %s: %s\n", coded->name, report->message);
    coded_free(coded);
    return false;
}

bool coded_prepare(Coded *coded, jet2k_context *context)
{
    jet2k_source source = source_of(coded->file);
    jet2k_image *image = NULL;
    jet2k_report report;
    coded->expected = (Picture){0};
    bool works = jet2k_open(context, &source, &image, &report) <= JET2K_PARTIAL &&
                 picture_create(&coded->expected, image, &coded->options, &report) <= JET2K_PARTIAL;
    if (works) {
        jet2k_surface surface = picture_surface(&coded->expected);
        works = jet2k_decode(image, &coded->options, &surface, &report) <= JET2K_PARTIAL;
        coded->is_damaged |= report.status == JET2K_PARTIAL;
        coded->reversible = jet2k_get_info(image)->reversible;
    }
    jet2k_close(image);
    return works || leave_out(coded, &report);
}

bool coded_load(Coded *coded, jet2k_context *context, const char *path)
{
    *coded = (Coded){.file = load_file(path), .options.view = JET2K_VIEW_COMPONENTS};
    snprintf(coded->name, sizeof coded->name, "%s", basename(path));
    return coded_prepare(coded, context);
}

bool coded_encode(Coded *coded, jet2k_context *context)
{
    jet2k_picture picture = describe(coded->original);
    jet2k_surface surface = picture_surface(coded->original);
    jet2k_output output = {0};
    jet2k_report report;
    if (jet2k_encode(context, &picture, &surface, &coded->recipe, &output, &report))
        return leave_out(coded, &report);
    coded->file = (Bytes){output.data, output.size};
    return coded_prepare(coded, context);
}

void coded_free(Coded *coded)
{
    free((void *)coded->file.data);
    picture_free(&coded->expected);
}

jet2k_picture describe(const Picture *original)
{
    const jet2k_shape *shape = &original->shape;
    jet2k_picture picture = {0, 0, shape->channel_count, shape->bits, shape->is_signed, original->channels};
    /* The shape is too small if every channel is subsampled. */
    for (const jet2k_channel *c = picture.channels; c < picture.channels + picture.channel_count; c++) {
        if (!c->width || !c->height) continue;
        picture.width = MAX(picture.width, (c->width - 1) * c->step_x + 1);
        picture.height = MAX(picture.height, (c->height - 1) * c->step_y + 1);
    }
    return picture;
}

double psnr_of(const Coded *coded, const Picture *decoded)
{
    return decoded->shape.size == coded->original->shape.size ? picture_psnr(coded->original, decoded) : NAN;
}
