/* Bare little-endian samples, as the options describe them. */
#include "picture/reader.h"

#include <inttypes.h>

static bool read_rows(Reader *reader, uint32_t plane, uint32_t first_row, uint32_t row_count, void *samples)
{
    const uint64_t *starts = reader->state;
    size_t row_size = reader_row_size(reader, plane);
    return read_exactly(reader->job, &reader->input, starts[plane] + first_row * row_size, samples,
                        row_count * row_size);
}

static bool subsample_chroma(Reader *reader, jet2k_size step)
{
    if (reader->shape.channel_count < 3)
        return job_fail(reader->job, "--subsample needs three channels or more");
    for (jet2k_channel *channel = reader->channels + 1; channel < reader->channels + 3; channel++) {
        channel->step_x = (uint8_t)step.width;
        channel->step_y = (uint8_t)step.height;
        channel->width = divide_up(channel->width, step.width);
        channel->height = divide_up(channel->height, step.height);
    }
    return true;
}

bool open_raw(Reader *reader)
{
    const Options *options = reader->job->options;
    jet2k_shape shape = {.width = options->raw[0],
                         .height = options->raw[1],
                         .channel_count = options->raw[2],
                         .bits = options->bits ? options->bits : 8,
                         .is_signed = GIVEN(options, SIGNED)};
    if (!reader_set_shape(reader, shape)) return false;
    if (GIVEN(options, SUBSAMPLE) && !subsample_chroma(reader, options->subsample)) return false;
    if (GIVEN(options, SUBSAMPLE) || GIVEN(options, PLANAR)) reader->layout = JET2K_PLANAR;

    uint64_t *starts = reader->state = allocated(calloc(shape.channel_count, sizeof *starts)), end = 0;
    for (uint32_t plane = 0; plane < reader_plane_count(reader); plane++) {
        starts[plane] = end;
        if (__builtin_mul_overflow(reader_row_size(reader, plane), reader->channels[plane].height, &end) ||
            __builtin_add_overflow(end, starts[plane], &end))
            return job_fail(reader->job, "--raw describes more bytes than a file can have");
    }
    reader->read = read_rows;
    return end == reader->input.source.size ||
           job_fail(reader->job, "it has %" PRIu64 " bytes, but --raw with %u bits describes %" PRIu64,
                    reader->input.source.size, shape.bits, end);
}
