/* The formats that are bare samples after at most a few words: PNM, PAM, PGX and raw. */
#include "app/console.h"
#include "picture/format.h"
#include "picture/samples.h"

typedef struct Writer {
    const Picture *picture;
    Output *outputs;
} Writer;

static bool write_netpbm_rows(void *user, uint32_t plane, void *samples, uint32_t row_count)
{
    const Writer *writer = user;
    const jet2k_shape *shape = &writer->picture->shape;
    size_t count = samples_per_row(shape) * row_count, size = jet2k_sample_size(shape->type);
    deepen_rows(writer->picture, samples, row_count, shape->bits);
    make_big_endian(samples, count, size, size);
    return output_write(&writer->outputs[plane], samples, count * size);
}

static bool write_netpbm_samples(const Picture *picture, Output *output)
{
    if (!all_channels_have(picture, picture->shape.bits))
        job_warn(picture->job, "the channels differ in depth, and are all scaled to %u bits",
                 picture->shape.bits);
    return picture->stream(picture, write_netpbm_rows, &(Writer){picture, output});
}

bool write_pnm(const Picture *picture, Output *output)
{
    const jet2k_shape *shape = &picture->shape;
    return output_print(output, "%s\n%u %u\n%u\n", shape->channel_count == 1 ? "P5" : "P6", shape->width,
                        shape->height, (1U << shape->bits) - 1) &&
           write_netpbm_samples(picture, output);
}

/* PAM allows more channels than its tuple type names. */
bool write_pam(const Picture *picture, Output *output)
{
    static const char *const tuple_types[] = {[1] = "GRAYSCALE", [3] = "RGB", [4] = "CMYK"};
    const jet2k_shape *shape = &picture->shape;
    return output_print(output, "P7\nWIDTH %u\nHEIGHT %u\nDEPTH %u\nMAXVAL %u\nTUPLTYPE %s%s\nENDHDR\n",
                        shape->width, shape->height, shape->channel_count, (1U << shape->bits) - 1,
                        tuple_types[colour_channel_count(shape)], shape->has_alpha ? "_ALPHA" : "") &&
           write_netpbm_samples(picture, output);
}

static bool write_pgx_rows(void *user, uint32_t plane, void *samples, uint32_t row_count)
{
    const Writer *writer = user;
    const jet2k_channel *channel = &writer->picture->channels[plane];
    size_t count = (size_t)channel->width * row_count;
    size_t size = bytes_for(channel->bits);
    make_big_endian(samples, count, jet2k_sample_size(writer->picture->shape.type), size);
    return output_write(&writer->outputs[plane], samples, count * size);
}

bool write_pgx(const Picture *picture, Output *outputs)
{
    for (uint32_t i = 0; i < picture->shape.channel_count; i++) {
        const jet2k_channel *channel = &picture->channels[i];
        if (!output_print(&outputs[i], "PG ML %c%u %u %u\n", channel->is_signed ? '-' : '+', channel->bits,
                          channel->width, channel->height))
            return false;
    }
    return picture->stream(picture, write_pgx_rows, &(Writer){picture, outputs});
}

static bool write_raw_rows(void *user, uint32_t plane, void *samples, uint32_t row_count)
{
    const Writer *writer = user;
    return output_write(&writer->outputs[plane], samples, bytes_per_row(&writer->picture->shape) * row_count);
}

bool write_raw(const Picture *picture, Output *output)
{
    const jet2k_shape *shape = &picture->shape;
    if (!picture->stream(picture, write_raw_rows, &(Writer){picture, output})) return false;
    /* The file cannot say it. */
    if (!GIVEN(picture->job->options, QUIET))
        print_message("%s: %ux%u, %u channel%s, interleaved little-endian %sint%zu", output->name,
                      shape->width, shape->height, shape->channel_count, plural(shape->channel_count),
                      shape->is_signed ? "" : "u", 8 * jet2k_sample_size(shape->type));
    return true;
}
