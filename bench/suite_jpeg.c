/* JPEG input against libjpeg-turbo, called directly. */
#include "file.h"
#include "picture.h"
#include "race.h"
#include "table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

enum { HEADER_ROOM = 64 << 10 };

typedef struct {
    Bytes file;
    uint32_t reduce;
    const jet2k_recode_options *recoding; /* NULL to decode */
    jet2k_shape shape;
    uint8_t *pixels;
    jet2k_context *context;
    struct jpeg_decompress_struct *jpeg;
} Job;

static void decode_with_jet2k(const Job *job)
{
    jet2k_image *image = open_or_die(job->context, source_of(job->file));
    jet2k_report report;
    if (jet2k_decode(image, &(jet2k_decode_options){.reduce = job->reduce},
                     &(jet2k_surface){job->pixels, job->shape.size}, &report))
        die("%s", report.message);
    jet2k_close(image);
}

static void decode_directly(const Job *job)
{
    static JSAMPROW rows[JPEG_MAX_DIMENSION];
    struct jpeg_decompress_struct *jpeg = job->jpeg;
    jpeg_mem_src(jpeg, job->file.data, job->file.size);
    jpeg_read_header(jpeg, TRUE);
    jpeg->scale_num = 1, jpeg->scale_denom = 1u << job->reduce;
    jpeg_start_decompress(jpeg);
    size_t height = jpeg->output_height, pitch = job->shape.size / height;
    for (size_t y = 0; y < height; y++) rows[y] = job->pixels + y * pitch;
    while (jpeg->output_scanline < height)
        jpeg_read_scanlines(jpeg, rows + jpeg->output_scanline, height - jpeg->output_scanline);
    jpeg_finish_decompress(jpeg);
}

static jet2k_output recode(const Job *job)
{
    jet2k_image *image = open_or_die(job->context, source_of(job->file));
    jet2k_output output = {job->pixels, job->shape.size + HEADER_ROOM};
    jet2k_report report;
    if (jet2k_recode(image, job->recoding, &output, &report)) die("%s", report.message);
    jet2k_close(image);
    return output;
}

/* The best of many runs of a few microseconds would be a slip of the clock. */
static size_t repeats_of(const Job *job) { return 1 + (2 << 20) / job->shape.size; }

static void run_jet2k(void *argument)
{
    Job *job = argument;
    for (size_t i = repeats_of(job); i; i--) job->recoding ? (void)recode(job) : decode_with_jet2k(job);
}

static void run_directly(void *job)
{
    for (size_t i = repeats_of(job); i; i--) decode_directly(job);
}

static void check_outputs(Bench *bench, Job *job, const char *name)
{
    Job theirs = *job;
    theirs.pixels = allocate(job->shape.size);
    decode_with_jet2k(job), decode_directly(&theirs);
    if (memcmp(job->pixels, theirs.pixels, job->shape.size) != 0) {
        printf("%s: the pictures differ\n", name);
        bench->wrong = true;
    }
    free(theirs.pixels);
}

static Picture decode_components(jet2k_context *context, Bytes file)
{
    const jet2k_decode_options options = {.view = JET2K_VIEW_COMPONENTS};
    jet2k_image *image = open_or_die(context, source_of(file));
    jet2k_report report;
    Picture picture;
    if (picture_create(&picture, image, &options, &report)) die("%s", report.message);
    jet2k_surface surface = picture_surface(&picture);
    if (jet2k_decode(image, &options, &surface, &report)) die("%s", report.message);
    jet2k_close(image);
    return picture;
}

/* Gives the growth of the file. */
static double check_recoding(Bench *bench, const Job *job, const char *name)
{
    jet2k_output output = recode(job);
    Picture before = decode_components(job->context, job->file);
    Picture after = decode_components(job->context, (Bytes){output.data, output.size});
    if (!job->recoding->file.quality && picture_peak_difference(&before, &after)) {
        printf("%s: the planes differ\n", name);
        bench->wrong = true;
    }
    picture_free(&before), picture_free(&after);
    return (double)output.size / (double)job->file.size;
}

static void time_case(Bench *bench, Table *table, const char *name, Bytes file, uint32_t reduce,
                      const jet2k_recode_options *recoding)
{
    if (!is_selected(bench, name)) return;
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_decompress(&jpeg);
    Job job = {file, reduce, recoding, .context = bench->contexts[0], .jpeg = &jpeg};
    jet2k_image *image = open_or_die(job.context, source_of(file));
    if (jet2k_get_shape(image, &(jet2k_decode_options){.reduce = reduce}, &job.shape, NULL))
        die("%s has no picture", name);
    jet2k_close(image);
    job.pixels = allocate(job.shape.size + HEADER_ROOM);
    double growth = recoding ? check_recoding(bench, &job, name) : NAN;
    if (!bench->alone && !recoding) check_outputs(bench, &job, name);

    Contender contenders[] = {{run_jet2k, &job}, {run_directly, &job}};
    race(contenders, bench->alone ? 1 : 2, CLOCK_THREAD_CPUTIME_ID, bench->seconds);
    double repeats = (double)repeats_of(&job);
    table_add(table, &(Row){name,
                            (double)job.shape.size,
                            {contenders[1].best / repeats},
                            .ours = {contenders[0].best / repeats},
                            {growth}});
    jpeg_destroy_decompress(&jpeg);
    free(job.pixels);
}

/* A square from the middle of a colour picture, at quality 80 in 4:2:0. */
static Bytes cut_tile(jet2k_context *context, Bytes file, uint32_t side)
{
    jet2k_image *image = open_or_die(context, source_of(file));
    const jet2k_info *info = jet2k_get_info(image);
    size_t pitch = 3 * (size_t)side;
    uint8_t *pixels = allocate(pitch * side), *data = NULL;
    jet2k_decode_options middle = {.region = {info->width / 2, info->height / 2, side, side}};
    if (jet2k_decode(image, &middle, &(jet2k_surface){pixels, pitch * side}, NULL)) die("cannot cut a tile");
    jet2k_close(image);

    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr errors;
    unsigned long size = 0;
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &data, &size);
    jpeg.image_width = jpeg.image_height = side;
    jpeg.input_components = 3, jpeg.in_color_space = JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, 80, TRUE);
    jpeg_start_compress(&jpeg, TRUE);
    for (size_t y = 0; y < side; y++) jpeg_write_scanlines(&jpeg, &(JSAMPROW){pixels + y * pitch}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    free(pixels);
    return (Bytes){data, size};
}

static void run_table(Bench *bench, const char *title, const jet2k_recode_options *recoding)
{
    Bench one = *bench; /* libjpeg chooses its own instruction set */
    one.context_count = 1;
    Table table = {&one, title, "libjpeg-turbo", .ratio_is_cost = true, {recoding ? "growth" : NULL}};
    glob_t found = find_inputs(bench, "jpeg/*.jpg");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        Bytes file = load_file(found.gl_pathv[i]);
        char name[256];
        for (uint32_t reduce = 0; reduce < (recoding ? 1 : 2); reduce++) {
            snprintf(name, sizeof name, "%s%s", strrchr(found.gl_pathv[i], '/') + 1,
                     reduce ? ", halved" : "");
            time_case(bench, &table, name, file, reduce, recoding);
        }
        for (uint32_t side = 256; side >= 64 && !i; side /= 2) {
            Bytes tile = cut_tile(bench->contexts[0], file, side);
            snprintf(name, sizeof name, "a %ux%u tile of it", side, side);
            time_case(bench, &table, name, tile, 0, recoding);
            free((void *)tile.data);
        }
        free((void *)file.data);
    }
    table_finish(&table);
    globfree(&found);
}

void bench_jpeg(Bench *bench)
{
    run_table(bench, "JPEG input", NULL);
    run_table(bench, "JPEG to lossless HT", &(jet2k_recode_options){0});
    run_table(bench, "JPEG to HT at quality 85", &(jet2k_recode_options){.file.quality = 85});
}
