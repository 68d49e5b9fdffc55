/* Decides whether a request is one for nvJPEG, and gives it a file that needs nothing else to be understood.
 */
#include "jpeg/nvidia/state.h"

enum { MARKER_SIZE = 2, RESTART = 0xD0, RESTART_KINDS = 8 };

const JpegSampling jk_nvjpeg_samplings[SAMPLING_COUNT] = {
    {1, false, 1, 1}, {3, false, 1, 1}, {3, true, 1, 1}, {3, true, 2, 1},
    {3, true, 2, 2},  {3, true, 1, 2},  {3, true, 4, 1},
};

/* Adobe's segment for "no transform". Three components that say nothing are YCbCr to nvJPEG. */
static const uint8_t rgb_segment[] = {0xFF, 0xEE, 0, 14, 'A', 'd', 'o', 'b', 'e', 0, 100, 0, 0, 0, 0, 0};

/* As the request takes the components; it does not matter to one that wants them as they are. */
static bool is_ycbcr(const Request *request)
{
    return request->view.ycbcr || request->file->boxes.colour == JET2K_COLOUR_YCBCR;
}

static bool needs_rgb_segment(const Request *request)
{
    return request->file->codestream.parameters.component_count == 3 && !is_ycbcr(request) &&
           !request->file->jpeg->adobe;
}

static bool choose_sampling(JobKind *kind, const Request *request)
{
    const JpegHeader *header = request->file->jpeg;
    const Codestream *codestream = &request->file->codestream;
    const jet2k_channel *luma = codestream->components;
    const uint32_t count = codestream->parameters.component_count;
    const jet2k_channel *chroma = &luma[count - 1];
    if (is_ycbcr(request) && (header->adobe == ADOBE_PLAIN || !memcmp(header->ids, "RGB", 3))) return false;
    if (luma->step_x * luma->step_y > 1 || !same_sampling(&luma[count / 2], chroma)) return false;
    if (header->mcu_width != 8 * chroma->step_x || header->mcu_height != 8 * chroma->step_y) return false;
    for (kind->sampling = 0; kind->sampling < SAMPLING_COUNT; kind->sampling++) {
        const JpegSampling *known = &jk_nvjpeg_samplings[kind->sampling];
        if (known->component_count == count && known->ycbcr == is_ycbcr(request) &&
            known->step_x == chroma->step_x && known->step_y == chroma->step_y)
            return true;
    }
    return false;
}

static bool choose_format(JobKind *kind, const Request *request)
{
    static const int rgb[] = {0, 1, 2}, bgr[] = {2, 1, 0}, gray[] = {0, 0, 0};
    const View *view = &request->view;
    const JpegRecipe recipe = jk_choose_jpeg_recipe(request);
    const bool interleaved = request->packing.interleaved;
    const bool is_gray = request->file->codestream.parameters.component_count == 1;
    if (recipe.conversions) return false;
    if ((is_gray || recipe.job.output == JPEG_LUMA) && has_sources(view, gray, 1))
        kind->format = NVJPEG_OUTPUT_Y;
    else if (view->kind == JET2K_VIEW_COMPONENTS && is_ycbcr(request))
        kind->format = NVJPEG_OUTPUT_UNCHANGED;
    else if (has_sources(view, is_gray ? gray : rgb, 3))
        kind->format = interleaved ? NVJPEG_OUTPUT_RGBI : NVJPEG_OUTPUT_RGB;
    else if (has_sources(view, bgr, 3))
        kind->format = interleaved ? NVJPEG_OUTPUT_BGRI : NVJPEG_OUTPUT_BGR;
    else
        return false;
    return kind->format != NVJPEG_OUTPUT_UNCHANGED ||
           (!interleaved && has_sources(view, rgb, 3) && !(kind->cropped && view->shape.subsampled));
}

/* Returns why it cannot, or NULL. */
static const char *choose_kind(JobKind *kind, const Request *request)
{
    const JpegHeader *header = request->file->jpeg;
    const Codestream *codestream = &request->file->codestream;
    kind->cropped = rect_area(request->window) != rect_area(codestream->canvas);
    if (request->strict) return "strict";
    /* It would decode their codes on the CPU too, and say less about damage. */
    if (header->several_scans) return "several_scans";
    if (header->lossless || header->arithmetic || codestream->components->bits != 8) return "jpeg_process";
    if (!choose_sampling(kind, request)) return "jpeg_components";
    if (request->reduce) return "reduction";
    if (request->packing.sample_size != 1) return "sample_type";
    return choose_format(kind, request) ? NULL : "view";
}

/* The tables are a file of their own, between a start marker and an end marker. */
static bool has_plain_tables(const JpegHeader *header)
{
    const uint8_t *end = header->tables + header->tables_size;
    return header->tables_size >= 2 * (size_t)MARKER_SIZE &&
           starts_as_jpeg(header->tables, header->tables_size) && end[-2] == 0xFF && end[-1] == JPEG_END;
}

static size_t added_size(const Request *request)
{
    const JpegHeader *header = request->file->jpeg;
    return (needs_rgb_segment(request) ? sizeof rgb_segment : 0) +
           (header->tables_size && has_plain_tables(header) ? header->tables_size - 2 * (size_t)MARKER_SIZE
                                                            : 0);
}

uint64_t jk_nvjpeg_copy_size(const Request *request)
{
    const Source *source = &request->file->source;
    return source->data && !added_size(request) ? 0 : source->size + added_size(request);
}

/* Tables go into each file, and not to the batch, so that tiles of any number of TIFF files share one. */
static jet2k_status gather_bytes(Job *job, jet2k_report *report)
{
    const Request *request = job->request;
    const File *file = request->file;
    const size_t added = added_size(request), marking = needs_rgb_segment(request) ? sizeof rgb_segment : 0;
    job->data = file->source.data, job->size = file->source.size + added;
    if (!jk_nvjpeg_copy_size(request)) return JET2K_OK;
    uint8_t *bytes = job->copy = jk_allocate(file->memory, job->size, report);
    if (!bytes) return failure_of(report);
    job->data = bytes;
    TRY(jk_source_read(&file->source, 0, bytes + added, file->source.size, report));
    memmove(bytes, bytes + added, MARKER_SIZE);
    memcpy(bytes + MARKER_SIZE, rgb_segment, marking);
    if (added > marking)
        memcpy(bytes + MARKER_SIZE + marking, file->jpeg->tables + MARKER_SIZE, added - marking);
    return JET2K_OK;
}

/* nvJPEG writes as much as its bytes declare. The source may have changed since it was opened, and the tables
 * may hold a frame of their own. */
static jet2k_status confirm_frame(const Job *job, bool *same, jet2k_report *report)
{
    const File *file = job->request->file;
    const uint32_t count = file->codestream.parameters.component_count;
    const Source source = {job->data, job->size, .descriptor = -1};
    Reader reader = open_reader(&source, file->memory);
    JpegHeader header = {0};
    Boxes boxes;
    Codestream found;
    const jet2k_status status = jk_read_jpeg_header(&header, &boxes, &found, &reader, report);
    *same = !status && header.scan_start == file->jpeg->scan_start + added_size(job->request) &&
            !header.several_scans && found.parameters.component_count == count &&
            !memcmp(found.components, file->codestream.components, count * sizeof *found.components);
    jk_codestream_free(&found), jk_boxes_free(&boxes);
    return status == JET2K_ERROR_MEMORY || status == JET2K_ERROR_LIMIT ? status : JET2K_OK;
}

/* All that can be seen without decoding: enough bytes, each restart marker in its turn, and then the end. */
static bool scan_looks_whole(Job *job)
{
    const File *file = job->request->file;
    const JpegHeader *header = file->jpeg;
    const Rect canvas = file->codestream.canvas;
    const uint8_t *end = job->data + job->size, *start = end - (file->source.size - header->scan_start);
    const uint64_t mcus =
        (uint64_t)(divide_up(canvas.x1, header->mcu_width) * divide_up(canvas.y1, header->mcu_height));
    uint64_t restarts = 0;
    const uint8_t *next = start;
    for (; (next = memchr(next, 0xFF, (size_t)(end - next))) && end - next >= MARKER_SIZE;
         next += MARKER_SIZE) {
        if (next[1] == RESTART + restarts % RESTART_KINDS)
            restarts++;
        else if (next[1])
            break;
    }
    if (!next || end - next < MARKER_SIZE || next[1] != JPEG_END) return false;
    if (end - next > MARKER_SIZE && !expects_trailing_bytes(&file->boxes))
        job->warnings = JET2K_WARNING_TRAILING_BYTES;
    enum { MOST_SAMPLES_A_BYTE = 4 * 64 }; /* a block has at least two codes */
    return restarts == (header->restart_interval ? (mcus - 1) / header->restart_interval : 0) &&
           (uint64_t)(next - start) * MOST_SAMPLES_A_BYTE >= jpeg_sample_count(&file->codestream);
}

void jk_prepare_nvjpeg_job(Job *job)
{
    const JpegHeader *header = job->request->file->jpeg;
    jet2k_report report = {0};
    if ((job->verdict->reason = choose_kind(&job->kind, job->request))) return;
    bool same_frame = false;
    if (gather_bytes(job, &report) || confirm_frame(job, &same_frame, &report))
        jk_tell_request(job->request, &report);
    else if (same_frame && (!header->tables_size || has_plain_tables(header)) && scan_looks_whole(job))
        return;
    else
        job->verdict->reason = "irregular_file";
    job->data = NULL;
}
