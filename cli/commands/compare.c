#include "commands/compare.h"

#include "app/console.h"
#include "picture/samples.h"

#include <math.h>
#include <string.h>

typedef struct Comparison {
    Reader *reader;
    bool lossless, inverts;
    Bytes original;
    double error, count; /* of squares, as fractions of each channel's range, and of samples */
} Comparison;

static void invert(const Reader *reader, uint8_t *samples, size_t size)
{
    const unsigned full = (1u << reader->shape.bits) - 1;
    if (reader->shape.type == JET2K_SAMPLE_U8)
        for (size_t i = 0; i < size; i++) samples[i] ^= full;
    else
        for (size_t i = 0; i < size / 2; i++) ((uint16_t *)samples)[i] ^= full;
}

static bool compare_plane(Comparison *comparison, uint32_t plane, const jet2k_rows *rows)
{
    Reader *reader = comparison->reader;
    size_t row_size = reader_row_size(reader, plane), size = jet2k_sample_size(reader->shape.type);
    if (!reserve(reader, &comparison->original, rows->row_count, row_size)) return false;
    const uint8_t *decoded = rows->data;
    uint8_t *original = comparison->original.data;
    if (!reader->read(reader, plane, rows->first_row, rows->row_count, original))
        return job_fail(reader->job, "verification failed: the input has changed");
    if (comparison->inverts) invert(reader, original, rows->row_count * row_size);

    size_t pixels = (size_t)reader->channels[plane].width * rows->row_count,
           stride = reader_channels_per_plane(reader);
    comparison->count += (double)(pixels * stride);
    if (comparison->lossless)
        return memcmp(original, decoded, rows->row_count * row_size) == 0 ||
               job_fail(reader->job,
                        "verification failed: the result differs from the input in rows %u to %u",
                        rows->first_row, rows->first_row + rows->row_count - 1);
    for (size_t i = 0; i < stride; i++) {
        double peak = ldexp(1, reader->channels[plane + i].bits) - 1;
        comparison->error +=
            squared_error(original + i * size, decoded + i * size, pixels, stride, reader->shape.type) /
            (peak * peak);
    }
    return true;
}

static int compare_rows(void *user, const jet2k_rows *planes, uint32_t plane_count)
{
    for (uint32_t i = 0; i < plane_count; i++)
        if (has_samples(&planes[i]) && !compare_plane(user, i, &planes[i])) return 1;
    return 0;
}

static bool has_same_channels(const jet2k_info *info, const Reader *reader)
{
    _Static_assert(sizeof(jet2k_channel) == 2 * sizeof(uint32_t) + 4, "it has no padding");
    return info->component_count == reader->shape.channel_count &&
           memcmp(info->components, reader->channels, info->component_count * sizeof(jet2k_channel)) == 0;
}

static bool compare_image(Comparison *comparison, const jet2k_source *source)
{
    const Reader *reader = comparison->reader;
    Job *job = reader->job;
    /* What is irregular in a recoded source's boxes or main header is copied with them. */
    uint32_t inherited = job->warnings & (JET2K_WARNING_BOXES | JET2K_WARNING_COMPONENT_TRANSFORM);
    jet2k_decode_options request = {
        .view = JET2K_VIEW_COMPONENTS, .strict = !inherited, .threads = job->threads};
    jet2k_sink sink = {
        .write = compare_rows, .user = comparison, .type = reader->shape.type, .layout = reader->layout};
    jet2k_image *image = NULL;
    jet2k_report report;
    if (jet2k_open(job->context, source, &image, &report) == JET2K_OK) {
        comparison->inverts = reader->stores_light && !jet2k_get_info(image)->palette_entries;
        if (has_same_channels(jet2k_get_info(image), reader))
            jet2k_decode_rows(image, &request, &sink, &report);
        else
            job_fail(job, "verification failed: the result has other channels than the input");
    }
    jet2k_close(image);
    if (report.status) job_fail(job, "verification failed: %s", report.message);
    uint32_t fresh = report.warnings & ~(inherited | JET2K_WARNING_COLOUR_SPACE);
    if (fresh) job_fail(job, "verification failed: %s", jet2k_warning_text((jet2k_warning)(fresh & -fresh)));
    return job->outcome != OUTCOME_FAILED;
}

void compare_source_with_input(const jet2k_source *result, Reader *reader, bool lossless)
{
    const Job *job = reader->job;
    Comparison comparison = {.reader = reader, .lossless = lossless};
    if (compare_image(&comparison, result) && !GIVEN(job->options, QUIET)) {
        if (comparison.error > 0)
            print_message("%s: verified: PSNR %.2f dB", job_name(job),
                          10 * log10(comparison.count / comparison.error));
        else
            print_message("%s: verified: exact", job_name(job));
    }
    unreserve(reader, &comparison.original);
}

void compare_with_input(Output *output, Reader *reader, bool lossless)
{
    if (fflush(output->file) != 0) {
        output_fail(output);
        return;
    }
    Input result = {.job = output->job, .name = "the result back"};
    input_use_file(&result, output->file, 0, ftello(output->file));
    compare_source_with_input(&result.source, reader, lossless);
}
