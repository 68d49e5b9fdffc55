/* The error of a draft as a reader will see it. The wavelet is not quite orthogonal, and samples are rounded
 * and clamped, so the coefficients' error can be 0.7 dB off; this decodes the file and compares. */
#include "encode/encoder.h"
#include "rate/portable_math.h"

typedef struct Comparison {
    Encoder *encoder;
    __uint128_t *squares; /* by channel */
    jet2k_report *report;
} Comparison;

INLINE __uint128_t row_error(const Input *input, const int32_t *decoded, const uint8_t *source, size_t width,
                             int size)
{
    __uint128_t sum = 0;
    for (size_t x = 0; x < width; x++) {
        int64_t error = decoded[x] - input_sample(input, source + x * input->packing.stride, size);
        sum += (uint64_t)(error * error);
    }
    return sum;
}

static int compare_rows(void *user, const jet2k_rows *planes, uint32_t count)
{
    const Comparison *comparison = user;
    const Input *input = &comparison->encoder->input;

    for (uint32_t c = 0; c < count; c++)
        for (uint32_t y = 0; y < planes[c].row_count && !rect_is_empty(input->rasters[c].rect); y++) {
            const uint8_t *source =
                jk_source_row(comparison->encoder, c, planes[c].first_row + y, comparison->report);
            if (!source) return 1;
            const int32_t *decoded =
                (const int32_t *)((const uint8_t *)planes[c].data + y * planes[c].row_pitch);
            size_t width = (size_t)rect_width(input->rasters[c].rect);
            int size = input->packing.sample_size;
            comparison->squares[c] += size == 1   ? row_error(input, decoded, source, width, 1)
                                      : size == 2 ? row_error(input, decoded, source, width, 2)
                                                  : row_error(input, decoded, source, width, 4);
        }
    return 0;
}

static void compare(Request *request, void *argument)
{
    const Comparison *comparison = argument;
    jet2k_sink sink = {compare_rows, argument, JET2K_SAMPLE_I32, .layout = JET2K_PLANAR};
    if (!jk_bind_sink(request, &sink))
        jk_run_requests(comparison->encoder->engine, request, 1, comparison->encoder->threads, NULL);
}

jet2k_status jk_decode_own_file(const Encoder *encoder, const uint8_t *bytes, RequestRunner *run,
                                void *argument, jet2k_report *report)
{
    const Draft *draft = &encoder->draft;
    static const Limits as_written = {
        {[LIMIT_MEMORY] = UINT64_MAX, [LIMIT_PIXELS] = UINT64_MAX, [LIMIT_PACKETS] = UINT64_MAX}};
    File file;
    Picture picture;
    Request request;
    jk_start_request(&request, draft_memory(draft));
    if (!jk_open_file(&file, &(jet2k_source){bytes, .size = draft->file_size}, draft_memory(draft),
                      &as_written, report) &&
        !jk_compose_picture(&picture, &file, &request.arena, report) &&
        !jk_choose_window(&request, &file, &picture, &(jet2k_decode_options){.view = JET2K_VIEW_COMPONENTS}))
        run(&request, argument);
    jk_merge_report(report, &request.report);
    jk_finish_request(&request, NULL);
    jk_close_file(&file);
    report->warnings = 0;
    return report->status;
}

jet2k_status jk_sum_squares(Encoder *encoder, __uint128_t *squares, jet2k_report *report)
{
    const Draft *draft = &encoder->draft;
    Writer writer = {jk_allocate(draft_memory(draft), draft->file_size, report), draft->file_size,
                     .report = report};
    if (!writer.buffer) return failure_of(report);
    jk_write_file(draft, &writer, jk_write_packets);
    if (!writer.status)
        jk_decode_own_file(encoder, writer.buffer, compare, &(Comparison){encoder, squares, report}, report);
    jk_release(draft_memory(draft), writer.buffer);
    return report->status;
}

static double sample_levels(const Codestream *codestream, uint32_t component)
{
    return (double)((uint64_t)1 << codestream->components[component].bits);
}

jet2k_status jk_measure_error(Encoder *encoder, double *error, jet2k_report *report)
{
    Draft *draft = &encoder->draft;
    size_t size = encoder->needs.channel_count * sizeof(__uint128_t);
    __uint128_t *squares = jk_allocate(draft_memory(draft), size, report);
    if (!squares) return failure_of(report);
    jet2k_status status = encoder->sample_ops->sum_squares(encoder, memset(squares, 0, size), report);
    *error = 0;
    for (uint32_t c = 0; c < encoder->needs.channel_count; c++)
        *error += (double)squares[c] /
                  (sample_levels(&draft->codestream, c) * sample_levels(&draft->codestream, c));
    jk_release(draft_memory(draft), squares);
    return status;
}

double jk_allowed_error(const Encoder *encoder, double psnr, bool of_coefficients)
{
    const double log2_of_a_decibel = 0.33219280948873623;
    const Codestream *codestream = &encoder->draft.codestream;
    double total = 0, relative = portable_exp2(-psnr * log2_of_a_decibel);
    for (uint32_t c = 0; c < encoder->needs.channel_count; c++) {
        double levels = sample_levels(codestream, c), error = relative * (levels - 1) * (levels - 1);
        /* Rounding to whole samples adds a twelfth, unless the error is so small that it rounds away. */
        if (of_coefficients) error = MAX(error - 1.0 / 12, error * 0.75);
        total +=
            error / (levels * levels) * (double)rect_area(component_rect(codestream, c, codestream->canvas));
    }
    return total;
}
