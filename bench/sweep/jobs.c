/* Work that Python has repeated in C, on one thread and in the same buffers, by jet2k or by a peer. */
#include "bench.h"
#include "peer.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const Peer *peer; /* NULL: jet2k */
    Bytes file, written;
    size_t copies; /* several make one batch for us, and one call each for a peer */
    Picture *pictures;
    jet2k_batch_item *items;
    jet2k_encode_options coding;
    jet2k_size precinct;
    jet2k_output output;
} Job;

static jet2k_context *context;

/* The file must outlive the job. Its picture is what the job encodes. */
JET2K_API Job *job_create(const char *tool, const uint8_t *file, size_t size, const jet2k_region *region,
                          size_t copies)
{
    if (!context) prepare_process(), context = create_context(NULL, 1);
    Job *job = allocate(sizeof *job);
    *job = (Job){.file = {file, size},
                 .copies = copies,
                 .pictures = allocate(copies * sizeof(Picture)),
                 .items = allocate(copies * sizeof(jet2k_batch_item))};
    if (!strcmp(tool, openjpeg.name)) job->peer = &openjpeg;
    if (!strcmp(tool, openjph.name)) job->peer = &openjph;

    jet2k_image *image = open_or_die(context, source_of(job->file));
    jet2k_decode_options options = {
        *region, .view = jet2k_get_info(image)->palette_entries ? JET2K_VIEW_PICTURE : JET2K_VIEW_COMPONENTS};
    for (size_t i = 0; i < copies; i++) {
        jet2k_report report;
        if (picture_create(&job->pictures[i], image, &options, &report)) die("%s", report.message);
        job->items[i] =
            (jet2k_batch_item){NULL, source_of(job->file), options, picture_surface(&job->pictures[i])};
    }
    jet2k_close(image);
    return job;
}

JET2K_API void job_destroy(Job *job)
{
    while (job->copies) picture_free(&job->pictures[--job->copies]);
    free(job->pictures);
    free(job->items);
    free(job->output.data);
    free(job);
}

typedef struct {
    double qstep, ratio;
    uint64_t size;
    const double *layer_ratios;
    uint32_t layers, block_style, levels;
    jet2k_size tile, block, precinct;
    bool ht;
} Coding;

/* For encoding and recoding. The layers' ratios must outlive the job. */
JET2K_API void job_set_coding(Job *job, const Coding *coding)
{
    if (jet2k_decode_batch(context, job->items, 1)) die("%s", job->items->report.message);
    job->precinct = coding->precinct;
    job->coding = (jet2k_encode_options){.format = coding->ht ? JET2K_FORMAT_JHC : JET2K_FORMAT_J2K,
                                         .qstep = coding->qstep,
                                         .size = coding->size,
                                         .ratio = coding->ratio,
                                         .layers = coding->layers,
                                         .layer_ratios = coding->layers ? coding->layer_ratios : NULL,
                                         .tile = coding->tile,
                                         .block = coding->block,
                                         .has_levels = true,
                                         .levels = coding->levels,
                                         .precinct_count = coding->precinct.width != 0,
                                         .precincts = &job->precinct,
                                         .block_style = coding->block_style};
    size_t capacity = 2 * (job->pictures->shape.size + job->file.size);
    job->output = (jet2k_output){.data = allocate(capacity), .capacity = capacity};
}

static bool open_and(Job *job, jet2k_status (*work)(Job *job, jet2k_image *image))
{
    jet2k_image *image;
    if (jet2k_open(context, &job->items->source, &image, NULL)) return false;
    jet2k_status status = work ? work(job, image) : JET2K_OK;
    jet2k_close(image);
    return !status;
}

static bool inspect(Job *job) { return job->peer ? job->peer->read_header(job->file) : open_and(job, NULL); }

static jet2k_status decode_opened(Job *job, jet2k_image *image)
{
    return jet2k_decode(image, &job->items->options, &job->items->surface, NULL);
}

static bool decode_window_in_openjpeg(Job *job)
{
    OpenjpegFile *file = openjpeg_open(job->file, 0);
    if (!file) return false;
    bool decoded = openjpeg_decode_window(file, job->items->options.region, job->pictures);
    openjpeg_close(file);
    return decoded;
}

static bool decode(Job *job)
{
    if (!job->peer)
        return job->copies == 1 ? open_and(job, decode_opened)
                                : !jet2k_decode_batch(context, job->items, job->copies);
    if (job->items->options.region.width) return decode_window_in_openjpeg(job);
    for (size_t i = 0; i < job->copies; i++)
        if (!job->peer->decode(job->file, 0, &job->pictures[i])) return false;
    return true;
}

static bool encode(Job *job)
{
    if (job->peer) {
        job->written = job->peer->encode(job->pictures, &job->coding);
        return job->written.size != 0;
    }
    jet2k_picture picture = picture_description(job->pictures);
    return !jet2k_encode(context, &picture, &job->items->surface, &job->coding, &job->output, NULL);
}

static jet2k_status recode_opened(Job *job, jet2k_image *image)
{
    return jet2k_recode(image, &(jet2k_recode_options){.file.format = job->coding.format}, &job->output,
                        NULL);
}

static bool recode(Job *job) { return open_and(job, recode_opened); }

/* False if the tool refuses. */
static bool repeat(Job *job, int count, bool (*once)(Job *job))
{
    while (count--)
        if (!once(job)) return false;
    return true;
}

JET2K_API bool job_inspect(Job *job, int count) { return repeat(job, count, inspect); }
JET2K_API bool job_decode(Job *job, int count) { return repeat(job, count, decode); }
JET2K_API bool job_encode(Job *job, int count) { return repeat(job, count, encode); }
JET2K_API bool job_recode(Job *job, int count) { return repeat(job, count, recode); }

JET2K_API Bytes job_samples(const Job *job, size_t copy)
{
    return (Bytes){job->pictures[copy].data, job->pictures[copy].shape.size};
}

JET2K_API Bytes job_file(const Job *job)
{
    return job->peer ? job->written : (Bytes){job->output.data, job->output.size};
}
