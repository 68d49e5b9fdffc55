/* The error of a draft as a reader will see it. The wavelet is not quite orthogonal, and samples are rounded
 * and clamped, so the coefficients' error can be 0.7 dB off; this decodes the file and compares. */
#include "encode/encoder.h"
#include "rate/portable_math.h"

typedef struct Comparison {
    Encoder *encoder;
    double *squares; /* by channel */
    jet2k_report *report;
} Comparison;

INLINE double row_error(const Input *input, const int32_t *decoded, const uint8_t *source, size_t width,
                        int size)
{
    __uint128_t sum = 0;
    for (size_t x = 0; x < width; x++) {
        int64_t error = decoded[x] - input_sample(input, source + x * input->packing.stride, size);
        sum += (uint64_t)(error * error);
    }
    return (double)sum;
}

static int compare_rows(void *user, const jet2k_rows *planes, uint32_t count)
{
    const Comparison *comparison = user;
    const Input *input = &comparison->encoder->input;

    for (uint32_t c = 0; c < count; c++)
        for (uint32_t y = 0; y < planes[c].row_count; y++) {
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

static jet2k_status compare_file(Comparison *comparison, File *file, Request *request, jet2k_report *report)
{
    Encoder *encoder = comparison->encoder;
    Picture picture;
    jet2k_sink sink = {compare_rows, comparison, JET2K_SAMPLE_I32, .layout = JET2K_PLANAR};
    TRY(jk_compose_picture(&picture, file, &request->arena, report));
    if (!jk_choose_window(request, file, &picture, &(jet2k_decode_options){.view = JET2K_VIEW_COMPONENTS}) &&
        !jk_bind_sink(request, &sink))
        jk_run_requests(encoder->engine, request, 1, encoder->threads, NULL);
    jk_merge_report(report, &request->report);
    return report->status;
}

static jet2k_status compare_draft(Comparison *comparison, uint8_t *bytes, jet2k_report *report)
{
    const Draft *draft = &comparison->encoder->draft;
    Writer writer = {bytes, draft->file_size, .report = report};
    jk_write_file(draft, &writer);
    TRY(writer.status);
    File file;
    Request request;
    jk_start_request(&request, draft_memory(draft));
    if (!jk_open_file(&file, &(jet2k_source){bytes, .size = draft->file_size}, draft_memory(draft), report))
        compare_file(comparison, &file, &request, report);
    jk_finish_request(&request, NULL);
    jk_close_file(&file);
    report->warnings = 0;
    return report->status;
}

static double sample_levels(const Codestream *codestream, uint32_t component)
{
    return (double)((uint64_t)1 << codestream->components[component].bits);
}

jet2k_status jk_measure_error(Encoder *encoder, double *error, jet2k_report *report)
{
    Draft *draft = &encoder->draft;
    Comparison comparison = {encoder, .report = report};
    ARENA_NEW(comparison.squares, &draft->codestream.arena, encoder->needs.channel_count, report);
    uint8_t *bytes = jk_allocate(draft_memory(draft), draft->file_size, report);
    if (!bytes) return failure_of(report);
    jet2k_status status = compare_draft(&comparison, bytes, report);
    jk_release(draft_memory(draft), bytes);
    *error = 0;
    for (uint32_t c = 0; c < encoder->needs.channel_count; c++)
        *error += comparison.squares[c] /
                  (sample_levels(&draft->codestream, c) * sample_levels(&draft->codestream, c));
    return status;
}

double jk_allowed_error(const Encoder *encoder, bool of_coefficients)
{
    const double log2_of_a_decibel = 0.33219280948873623;
    const Codestream *codestream = &encoder->draft.codestream;
    double total = 0, relative = portable_exp2(-encoder->goal.psnr * log2_of_a_decibel);
    for (uint32_t c = 0; c < encoder->needs.channel_count; c++) {
        double levels = sample_levels(codestream, c), error = relative * (levels - 1) * (levels - 1);
        /* Rounding to whole samples adds a twelfth, unless the error is so small that it rounds away. */
        if (of_coefficients) error = MAX(error - 1.0 / 12, error * 0.75);
        total +=
            error / (levels * levels) * (double)rect_area(component_rect(codestream, c, codestream->canvas));
    }
    return total;
}
