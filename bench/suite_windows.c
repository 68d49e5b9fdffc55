/* Windows of an opened 16384x16384 file, against small files and against OpenJPEG. */
#include "race.h"
#include "versus.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A run visits several places, since a decoder may keep the blocks of its last window. */
enum { REDUCTIONS = 6, PLACES = 4 };

typedef struct {
    jet2k_decode_options options;
    Input file; /* the same part of the picture as a file of its own */
} Window;

typedef struct {
    Window *windows;
    jet2k_context *context;
    jet2k_image *image;
    OpenjpegFile *openjpeg;
} Job;

static void decode_window(jet2k_image *image, const Window *window)
{
    jet2k_surface surface = picture_surface(&window->file.picture);
    jet2k_report report;
    if (jet2k_decode(image, &window->options, &surface, &report)) die("%s", report.message);
}

static void run_windows(void *argument)
{
    const Job *job = argument;
    for (int i = 0; i < PLACES; i++) decode_window(job->image, &job->windows[i]);
}

static void run_small_files(void *argument)
{
    const Job *job = argument;
    for (const Window *window = job->windows; window < job->windows + PLACES; window++)
        run_whole(&(WholeJob){job->context, &window->file, &window->file.picture});
}

static void run_openjpeg(void *argument)
{
    const Job *job = argument;
    for (Window *window = job->windows; window < job->windows + PLACES; window++)
        if (!openjpeg_decode_window(job->openjpeg, window->options.region, &window->file.picture))
            die("OpenJPEG refuses a window");
}

/* The small files are named REDUCTION-PLACE-X-Y.j2c, with the corner in reduced pixels. */
static void load_windows(const Bench *bench, bool is_ht, uint32_t reduce, Window windows[PLACES])
{
    for (int i = 0; i < PLACES; i++) {
        glob_t path = find_inputs(bench, "huge/windows/%s/%u-%d-*.j2c", is_ht ? "ht" : "classic", reduce, i);
        char *rest = basename(path.gl_pathv[0]) + strlen("0-0-");
        uint32_t x = (uint32_t)strtoul(rest, &rest, 10), y = (uint32_t)strtoul(rest + 1, NULL, 10);
        windows[i].file = input_or_die(bench, path.gl_pathv[0]);
        const jet2k_shape *shape = &windows[i].file.picture.shape;
        windows[i].options = (jet2k_decode_options){
            .region = {x << reduce, y << reduce, shape->width << reduce, shape->height << reduce},
            .reduce = reduce};
        globfree(&path);
    }
}

static void free_windows(Window windows[PLACES])
{
    for (int i = 0; i < PLACES; i++) input_free(&windows[i].file);
}

/* OpenJPEG's windows of HT files can be wrong, so the right ones are cut from OpenJPH's whole picture. */
static void crop_openjph(const Input *huge, const Job *job)
{
    uint32_t reduce = job->windows->options.reduce;
    Picture whole;
    jet2k_report report;
    if (picture_create(&whole, job->image, &(jet2k_decode_options){.reduce = reduce}, &report))
        die("%s", report.message);
    if (!openjph.decode(huge->codestream, reduce, &whole)) die("OpenJPH refuses the huge file");
    for (const Window *window = job->windows; window < job->windows + PLACES; window++) {
        const Picture *crop = &window->file.picture;
        size_t left = window->options.region.x >> reduce, top = window->options.region.y >> reduce;
        for (size_t y = 0; y < crop->shape.height; y++)
            memcpy(crop->data + y * crop->shape.width, whole.data + (top + y) * whole.shape.width + left,
                   crop->shape.width);
    }
    picture_free(&whole);
}

static void check_windows(const Bench *bench, const char *name, const Input *huge, Job *jobs)
{
    if (huge->is_ht)
        crop_openjph(huge, jobs);
    else
        run_openjpeg(jobs);
    for (const Window *window = jobs->windows; window < jobs->windows + PLACES; window++) {
        const Picture *picture = &window->file.picture;
        Picture expected = picture_like(picture);
        memcpy(expected.data, picture->data, picture->shape.size);
        for (size_t set = 0; set < bench->context_count; set++) {
            picture_clear(picture);
            decode_window(jobs[set].image, window);
            if (picture_peak_difference(picture, &expected))
                die("%s: %s gives a wrong window", name, jet2k_context_instruction_set(jobs[set].context));
        }
        picture_free(&expected);
    }
}

typedef struct {
    char name[48];
    Row against_openjpeg, against_file;
} Result;

static void measure(const Bench *bench, const Input *huge, uint32_t reduce, Result *result)
{
    Window windows[PLACES];
    load_windows(bench, huge->is_ht, reduce, windows);
    OpenjpegFile *peer = bench->alone ? NULL : openjpeg_open(huge->codestream, reduce);
    if (!peer && !bench->alone) die("OpenJPEG refuses the huge file");

    Job jobs[MAX_INSTRUCTION_SETS] = {{.windows = windows}};
    Contender contenders[2 * MAX_INSTRUCTION_SETS + 1];
    size_t count = 0;
    for (size_t set = 0; set < bench->context_count; set++) {
        jet2k_context *context = bench->contexts[set];
        jobs[set] = (Job){windows, context, open_or_die(context, source_of(huge->file)), peer};
        contenders[count++] = (Contender){.run = run_windows, .job = &jobs[set]};
        contenders[count++] = (Contender){.run = run_small_files, .job = &jobs[set]};
    }
    if (peer) {
        check_windows(bench, result->name, huge, jobs);
        contenders[count++] = (Contender){.run = run_openjpeg, .job = jobs};
    }
    race(contenders, count, CLOCK_THREAD_CPUTIME_ID, bench->seconds);

    Row row = {.name = result->name, .samples = (double)picture_samples(&windows->file.picture)};
    for (size_t set = 0; set < bench->context_count; set++) {
        row.ours[set] = contenders[2 * set].best / PLACES;
        row.baseline[set] = contenders[2 * set + 1].best / PLACES;
        jet2k_close(jobs[set].image);
    }
    result->against_file = result->against_openjpeg = row;
    if (peer) {
        result->against_openjpeg.baseline[0] = contenders[count - 1].best / PLACES;
        openjpeg_close(peer);
    }
    free_windows(windows);
}

void bench_windows(Bench *bench)
{
    Table against_file = {.bench = bench,
                          .title = "huge-windows: against a file of the window's size (lower is better)",
                          .baseline = "file ms",
                          .baseline_is_ours = true,
                          .ratio_is_cost = true};
    glob_t paths = find_inputs(bench, "huge/*.j2c");
    Result *results = allocate(paths.gl_pathc * REDUCTIONS * sizeof *results), *next = results;
    for (char **path = paths.gl_pathv; *path; path++) {
        Input huge = {0};
        for (uint32_t reduce = 0; reduce < REDUCTIONS; reduce++) {
            snprintf(next->name, sizeof next->name, "%s reduce %u", basename(*path), reduce);
            if (!is_selected(bench, next->name)) continue;
            if (!huge.file.data) huge = input_or_die(bench, *path);
            measure(bench, &huge, reduce, next);
            table_add(&against_file, &next++->against_file);
        }
        input_free(&huge);
    }
    table_finish(&against_file);

    Table against_openjpeg =
        versus_table(bench, "huge-windows: against OpenJPEG's, also kept open", &openjpeg);
    for (const Result *result = results; result < next && !bench->alone; result++)
        table_add(&against_openjpeg, &result->against_openjpeg);
    table_finish(&against_openjpeg);
    free(results);
    globfree(&paths);
}
