/* Times each route, and nvJPEG2000, on single pictures and on batches. */
#include "batch.h"
#include "check.h"
#include "peer_nvjpeg2k.h"
#include "race.h"
#include "scenes.h"

#include <stdio.h>
#include <stdlib.h>

enum { NAME_WIDTH = 30, CELL_WIDTH = 9, FEW_PEER_THREADS = 4, MOST_FIGURES = 64 };
enum { PEER_FEW_THREADS = ROUTE_COUNT, PEER_ALL_THREADS, RUNNER_COUNT };

typedef struct {
    const char *name;
    uint32_t width, height;
    size_t scenes, batch;
} Size;

static const Size sizes[] = {
    {"4K", 3840, 2160, 2, 32}, {"2K", 1920, 1080, 4, 128}, {"tile", 256, 256, 128, 2048}};
static const Size quick_sizes[] = {{"192x108", 192, 108, 2, 3}, {"64x64", 64, 64, 5, 20}};
static const size_t FILE_BATCH_SAMPLES = 400 << 20, MOST_FILE_COPIES = 2048, QUICK_FILE_COPIES = 2;

static const struct {
    const char *name;
    jet2k_encode_options options;
} codings[] = {
    {"HT lossless", {.format = JET2K_FORMAT_JPH}},
    {"HT lossy", {.format = JET2K_FORMAT_JPH, .qstep = 0.02}},
    {"classic lossless", {.format = JET2K_FORMAT_JP2}},
    {"classic lossy", {.format = JET2K_FORMAT_JP2, .ratio = 16}},
};

/* A column of the second table is the sum of these figures. */
static const struct {
    const char *heading, *figures;
} stages[] = {
    {"host", " parse_us plan_us read_us flatten_us "},
    {"upload", " h2d_us "},
    {"blocks", " ht_cleanup_us ht_refine_us classic_tier1_us dequant_us "},
    {"wavelet", " idwt_us "},
    {"store", " store_us render_us "},
    {"download", " status_d2h_us output_d2h_us "},
    {"launches", " dispatch_count "},
};

typedef struct {
    Check *check;
    jet2k_context *contexts[ROUTE_COUNT];
    FILE *stage_rows; /* printed last */
} Timing;

typedef struct {
    Batch *batch;
    jet2k_context *context;
    const Route *route;
    Nvjpeg2k *peer;
} Runner;

static void print_heading(FILE *out, const char *title, const char *const *columns, size_t count)
{
    fprintf(out, "\n## %s\n\n| %-*s |", title, NAME_WIDTH, "case");
    for (size_t i = 0; i < count; i++) fprintf(out, " %*s |", CELL_WIDTH, columns[i]);
    fputs("\n| --- |", out);
    while (count--) fputs(" ---: |", out);
    fputc('\n', out);
}

static void print_row(FILE *out, const char *name, const double *cells, size_t count)
{
    fprintf(out, "| %-*s |", NAME_WIDTH, name);
    for (size_t i = 0; i < count; i++)
        if (cells[i] > 0)
            fprintf(out, " %*.4g |", CELL_WIDTH, cells[i]);
        else
            fprintf(out, " %*s |", CELL_WIDTH, "");
    fputc('\n', out);
}

static void print_headings(const Timing *timing)
{
    const char *columns[ROUTE_COUNT + 4] = {"bit/smp", [ROUTE_COUNT + 1] = "nvJPEG2k", "ratio", "Gsample/s"};
    for (RouteName i = 0; i < ROUTE_COUNT; i++) columns[1 + i] = routes[i].name;
    print_heading(stdout, "Decoding, in ms", columns, COUNT_OF(columns));
    for (size_t i = 0; i < COUNT_OF(stages); i++) columns[i] = stages[i].heading;
    print_heading(timing->stage_rows, "Stages of decoding to the card, in ms", columns, COUNT_OF(stages));
}

static void profile(const Timing *timing, Batch *batch, const char *name, const Route *route)
{
    jet2k_context *context = create_context_for(route, true);
    jet2k_figure figures[MOST_FIGURES];
    size_t count = 0;
    for (int run = 0; run < 3; run++) {
        batch_decode(batch, context, route);
        count = jet2k_take_profile(context, figures, MOST_FIGURES);
    }
    double cells[COUNT_OF(stages)] = {0};
    for (size_t i = 0; i < MIN(count, MOST_FIGURES); i++) {
        char word[64];
        snprintf(word, sizeof word, " %s ", figures[i].name);
        for (size_t stage = 0; stage < COUNT_OF(stages); stage++)
            if (strstr(stages[stage].figures, word))
                cells[stage] += (double)figures[i].value / (strstr(word, "_us ") ? 1e3 : 1);
    }
    print_row(timing->stage_rows, name, cells, COUNT_OF(cells));
    jet2k_context_destroy(context);
}

static void run_route(void *job)
{
    const Runner *runner = job;
    jet2k_status status = batch_decode(runner->batch, runner->context, runner->route);
    if (status) die("%s failed while it was timed: %s", runner->route->name, jet2k_status_text(status));
}

#ifdef HAVE_NVJPEG2K
static void run_peer(void *job)
{
    const Runner *runner = job;
    if (!nvjpeg2k_decode(runner->peer, runner->batch)) die("nvJPEG2000 failed while it was timed");
}

/* If its samples are off, it says so and is timed all the same: that is no fault of ours. */
static Contender enter_peer(Runner *runner, size_t threads)
{
    runner->peer = nvjpeg2k_create(MIN(threads, runner->batch->count));
    batch_clear(runner->batch);
    if (!nvjpeg2k_decode(runner->peer, runner->batch)) return (Contender){0};
    batch_is_right(runner->batch, JET2K_BACKEND_CUDA, 1, "nvJPEG2000");
    return (Contender){run_peer, runner};
}
#endif

/* Fills in the seconds of each runner that works. */
static void race_runners(const Timing *timing, Batch *batch, bool has_hybrid, double *seconds)
{
    Runner runners[RUNNER_COUNT];
    Contender contenders[RUNNER_COUNT];
    size_t count = 0;
    for (int i = 0; i < RUNNER_COUNT; i++) runners[i] = (Runner){batch};
    for (RouteName i = 0; i < ROUTE_COUNT; i++) {
        if (i >= HYBRID_TO_DEVICE && !has_hybrid) break;
        runners[i].context = timing->contexts[i], runners[i].route = &routes[i];
        if (batch_check(batch, runners[i].context, &routes[i]))
            contenders[count++] = (Contender){run_route, &runners[i]};
        else
            timing->check->wrong = true;
    }
#ifdef HAVE_NVJPEG2K
    for (int i = PEER_FEW_THREADS; i <= (batch->count > 1 ? PEER_ALL_THREADS : PEER_FEW_THREADS); i++) {
        size_t threads =
            i == PEER_FEW_THREADS ? FEW_PEER_THREADS : jet2k_context_threads(timing->contexts[0]);
        contenders[count] = enter_peer(&runners[i], threads);
        count += contenders[count].run != NULL;
    }
#endif
    race(contenders, count, CLOCK_MONOTONIC, timing->check->seconds);
    for (size_t i = 0; i < count; i++) seconds[(Runner *)contenders[i].job - runners] = contenders[i].best;
#ifdef HAVE_NVJPEG2K
    for (int i = PEER_FEW_THREADS; i < RUNNER_COUNT; i++)
        if (runners[i].peer) nvjpeg2k_free(runners[i].peer);
#endif
}

static void time_batch(const Timing *timing, const Coded *files, size_t file_count, size_t count)
{
    char name[128];
    snprintf(name, sizeof name, "%s x%zu", files->name, count);
    Batch batch = batch_create(timing->contexts[CUDA_TO_DEVICE], files, file_count, count);
    jet2k_image *image = open_or_die(timing->contexts[0], source_of(files->file));
    bool has_hybrid = jet2k_get_info(image)->coder != JET2K_CODER_HT;
    jet2k_close(image);

    double seconds[RUNNER_COUNT] = {0}, bits = 0;
    race_runners(timing, &batch, has_hybrid, seconds);
    for (size_t i = 0; i < count; i++) bits += 8.0 * (double)coded_of(&batch, i)->file.size;
    double few = seconds[PEER_FEW_THREADS], all = seconds[PEER_ALL_THREADS];
    double peer = few > 0 && all > 0 ? MIN(few, all) : few + all;
    double ours = seconds[has_hybrid ? AUTO_TO_DEVICE : CUDA_TO_DEVICE], samples = (double)batch.samples;
    double cells[ROUTE_COUNT + 4] = {bits / samples, [ROUTE_COUNT + 1] = peer * 1e3,
                                     ours > 0 ? peer / ours : 0, ours > 0 ? samples / ours / 1e9 : 0};
    for (RouteName i = 0; i < ROUTE_COUNT; i++) cells[1 + i] = seconds[i] * 1e3;
    print_row(stdout, name, cells, COUNT_OF(cells));

    if (seconds[CUDA_TO_DEVICE] > 0) profile(timing, &batch, name, &routes[CUDA_TO_DEVICE]);
    if (seconds[HYBRID_TO_DEVICE] > 0) profile(timing, &batch, "  hybrid", &routes[HYBRID_TO_DEVICE]);
    batch_free(&batch);
}

static void time_size(const Timing *timing, const Size *size)
{
    jet2k_context *cpu = timing->contexts[CPU_TO_HOST];
    jet2k_picture picture = {size->width, size->height, 3, 8};
    jet2k_surface *scenes = allocate(size->scenes * sizeof *scenes);
    Coded *files = allocate(size->scenes * sizeof *files);
    for (size_t coding = 0; coding < COUNT_OF(codings); coding++) {
        Coded model = {0};
        snprintf(model.name, sizeof model.name, "%s %s", size->name, codings[coding].name);
        if (!is_wanted(timing->check, model.name) || !has_time_left(timing->check)) continue;
        for (uint32_t i = 0; i < size->scenes; i++) {
            if (!scenes[i].data) scenes[i] = draw_scene(&picture, i);
            files[i] = model;
            files[i].file = encode_scene(cpu, &picture, &scenes[i], &codings[coding].options);
            if (!coded_prepare(&files[i], cpu)) die("the CPU refuses a generated picture");
        }
        time_batch(timing, files, 1, 1);
        time_batch(timing, files, size->scenes, size->batch);
        for (size_t i = 0; i < size->scenes; i++) coded_free(&files[i]);
    }
    for (size_t i = 0; i < size->scenes; i++) free(scenes[i].data);
    free(scenes);
    free(files);
}

static void time_file(const Timing *timing, const char *path)
{
    Coded coded;
    if (!is_wanted(timing->check, path) || !coded_load(&coded, timing->contexts[CPU_TO_HOST], path)) return;
    if (!coded.is_damaged) {
        size_t copies = FILE_BATCH_SAMPLES / MAX(picture_samples(&coded.expected), 1);
        copies = MIN(copies, timing->check->quick ? QUICK_FILE_COPIES : MOST_FILE_COPIES);
        time_batch(timing, &coded, 1, 1);
        if (copies > 1) time_batch(timing, &coded, 1, copies);
    }
    coded_free(&coded);
}

void time_decoding(Check *check)
{
    char *stage_table;
    size_t stage_table_size;
    Timing timing = {check, .stage_rows = open_memstream(&stage_table, &stage_table_size)};
    if (!timing.stage_rows) die("no memory for a table");
    for (RouteName i = 0; i < ROUTE_COUNT; i++) timing.contexts[i] = create_context_for(&routes[i], false);
    print_headings(&timing);
    for (size_t i = 0; i < check->files.gl_pathc && has_time_left(check); i++)
        time_file(&timing, check->files.gl_pathv[i]);
    size_t size_count = check->files.gl_pathc ? 0 : check->quick ? COUNT_OF(quick_sizes) : COUNT_OF(sizes);
    for (size_t i = 0; i < size_count; i++) time_size(&timing, (check->quick ? quick_sizes : sizes) + i);
    fclose(timing.stage_rows);
    fputs(stage_table, stdout);
    free(stage_table);
    if (!has_time_left(check)) puts("\nTime ran out, so some cases may be missing.");
    for (RouteName i = 0; i < ROUTE_COUNT; i++) jet2k_context_destroy(timing.contexts[i]);
}
