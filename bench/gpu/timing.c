/* Times each route, and nvJPEG2000, on single pictures and on batches. */
#include "batch.h"
#include "check.h"
#include "codings.h"
#include "peer_nvjpeg2k.h"
#include "race.h"
#include "rows.h"
#include "scenes.h"

#include <stdlib.h>

enum { FEW_PEER_THREADS = 4, MOST_FIGURES = 128 };
enum { PEER_FEW_THREADS = ROUTE_COUNT, PEER_ALL_THREADS, RUNNER_COUNT };

typedef struct {
    const char *name;
    uint32_t width, height;
    size_t scenes, decoded, encoded; /* the last two in a batch */
} Size;

static const Size sizes[] = {
    {"4K", 3840, 2160, 2, 32, 16}, {"2K", 1920, 1080, 4, 128, 64}, {"tile", 256, 256, 128, 2048, 1024}};
static const Size quick_sizes[] = {{"192x108", 192, 108, 2, 3, 2}, {"64x64", 64, 64, 5, 20, 9}};
static const size_t FILE_BATCH_SAMPLES = 400 << 20, MOST_FILE_COPIES = 2048, QUICK_FILE_COPIES = 2;

typedef struct {
    Check *check;
    const Direction *direction;
    jet2k_context *contexts[ROUTE_COUNT]; /* the first is the CPU's */
    Rows times, stages;
} Timing;

typedef struct {
    const Direction *direction;
    Batch *batch;
    jet2k_context *context;
    const Route *route;
    Nvjpeg2k *peer;
} Runner;

static void profile(Timing *timing, Batch *batch, const char *name, const Route *route)
{
    jet2k_context *context = create_context_for(route, true);
    jet2k_figure figures[MOST_FIGURES];
    size_t count = 0;
    for (int run = 0; run < (timing->check->quick ? 1 : 3); run++) {
        timing->direction->run(batch, context, route);
        count = jet2k_take_profile(context, figures, MOST_FIGURES);
    }
    Row row = {0};
    const Stage *stages = timing->direction->stages;
    for (const Stage *stage = stages; stage < stages + MOST_STAGES && stage->heading; stage++) {
        double sum = 0;
        for (size_t i = 0; i < MIN(count, MOST_FIGURES); i++) {
            char word[64];
            snprintf(word, sizeof word, " %s ", figures[i].name);
            if (strstr(stage->figures, word))
                sum += (double)figures[i].value / (strstr(word, "_us ") ? 1e3 : 1);
        }
        add_cell(&row, stage->heading, sum);
    }
    print_row(&timing->stages, name, &row);
    jet2k_context_destroy(context);
}

static void run_route(void *job)
{
    const Runner *runner = job;
    jet2k_status status = runner->direction->run(runner->batch, runner->context, runner->route);
    if (status) die("%s failed while it was timed: %s", runner->route->name, jet2k_status_text(status));
}

#ifdef HAVE_NVJPEG2K
static void run_peer(void *job)
{
    const Runner *runner = job;
    if (!nvjpeg2k_run(runner->peer)) die("nvJPEG2000 failed while it was timed");
}
#endif

static bool is_ht(const Timing *timing, const Coded *coded)
{
    jet2k_image *image = open_or_die(timing->contexts[0], source_of(coded->file));
    jet2k_coder coder = jet2k_get_info(image)->coder;
    jet2k_close(image);
    return coder == JET2K_CODER_HT;
}

/* Fills in the seconds of each runner that works. */
static void race_runners(const Timing *timing, Batch *batch, double *seconds)
{
    const Direction *direction = timing->direction;
    Runner runners[RUNNER_COUNT] = {0};
    Contender contenders[RUNNER_COUNT];
    size_t count = 0;
    for (int i = 0; i < ROUTE_COUNT; i++) {
        const Route *route = &direction->routes[i];
        if (!(route->uses & TIMED) || (route->uses & CLASSIC_ONLY && is_ht(timing, batch->files))) continue;
        runners[i] = (Runner){direction, batch, timing->contexts[i], route};
        if (direction->check(batch, runners[i].context, route))
            contenders[count++] = (Contender){run_route, &runners[i]};
        else
            timing->check->wrong = true;
    }
#ifdef HAVE_NVJPEG2K
    for (int i = PEER_FEW_THREADS; i <= (batch->count > 1 ? PEER_ALL_THREADS : PEER_FEW_THREADS); i++) {
        size_t threads =
            i == PEER_FEW_THREADS ? FEW_PEER_THREADS : jet2k_context_threads(timing->contexts[0]);
        runners[i].peer = nvjpeg2k_create(direction, batch, MIN(threads, batch->count));
        if (nvjpeg2k_try(runners[i].peer, timing->contexts[0]))
            contenders[count++] = (Contender){run_peer, &runners[i]};
    }
#endif
    race(contenders, count, CLOCK_MONOTONIC, timing->check->seconds);
    for (size_t i = 0; i < count; i++) seconds[(Runner *)contenders[i].job - runners] = contenders[i].best;
#ifdef HAVE_NVJPEG2K
    for (int i = PEER_FEW_THREADS; i < RUNNER_COUNT; i++)
        if (runners[i].peer) nvjpeg2k_free(runners[i].peer);
#endif
}

static void print_times(Timing *timing, const Batch *batch, const char *name, const double *seconds)
{
    double bits = 0, samples = 0, ours = 0;
    for (size_t i = 0; i < batch->count; i++) {
        bits += 8.0 * (double)coded_of(batch, i)->file.size;
        samples += (double)picture_samples(&coded_of(batch, i)->expected);
    }
    Row row = {0};
    add_cell(&row, "bit/smp", bits / samples);
    for (int i = 0; i < ROUTE_COUNT; i++) {
        const Route *route = &timing->direction->routes[i];
        if (route->uses & TIMED) add_cell(&row, route->name, seconds[i] * 1e3);
        if (route->uses & RATED && seconds[i] > 0) ours = seconds[i];
    }
    double few = seconds[PEER_FEW_THREADS], all = seconds[PEER_ALL_THREADS];
    double peer = few > 0 && all > 0 ? MIN(few, all) : few + all;
    add_cell(&row, "nvJPEG2k", peer * 1e3);
    add_cell(&row, "ratio", ours > 0 ? peer / ours : 0);
    add_cell(&row, "Gsample/s", ours > 0 ? samples / ours / 1e9 : 0);
    if (timing->direction->encodes) {
        add_cell(&row, "dB", batch->psnr);
        add_cell(&row, "its dB", batch->peer_psnr);
        add_cell(&row, "its size %", 100 * batch->peer_size_ratio);
    }
    print_row(&timing->times, name, &row);
}

static void time_batch(Timing *timing, const Coded *files, size_t file_count, size_t count)
{
    char name[128];
    snprintf(name, sizeof name, "%s x%zu", files->name, count);
    Batch batch = batch_create(timing->direction, timing->contexts[0], files, file_count, count);
    for (size_t i = 0; i < file_count && timing->direction->encodes; i++)
        batch.psnr += psnr_of(&files[i], &files[i].expected) / (double)file_count;
    double seconds[RUNNER_COUNT] = {0};
    race_runners(timing, &batch, seconds);
    print_times(timing, &batch, name, seconds);
    for (int i = 0; i < ROUTE_COUNT; i++) {
        const Route *route = &timing->direction->routes[i];
        if (!(route->uses & PROFILED) || seconds[i] == 0) continue;
        if (!(route->uses & RATED)) snprintf(name, sizeof name, "  %s", route->name);
        profile(timing, &batch, name, route);
    }
    batch_free(&batch);
}

static void time_alone_and_batched(Timing *timing, const Coded *files, size_t file_count, size_t count)
{
    time_batch(timing, files, 1, 1);
    if (count > 1 && has_time_left(timing->check)) time_batch(timing, files, file_count, count);
}

static void time_size(Timing *timing, const Size *size)
{
    bool encodes = timing->direction->encodes;
    jet2k_picture picture = {size->width, size->height, 3, 8};
    size_t count = encodes ? size->encoded : size->decoded;
    Picture *scenes = allocate(size->scenes * sizeof *scenes);
    Coded *files = allocate(size->scenes * sizeof *files);
    for (const Coding *coding = codings; coding < codings + COUNT_OF(codings); coding++) {
        if ((coding->is_encoding_only && !encodes) || !has_time_left(timing->check) ||
            !is_wanted(timing->check, plan_coding(coding, size->name, NULL).name))
            continue;
        for (uint32_t i = 0; i < size->scenes; i++) {
            if (!scenes[i].data) scenes[i] = draw_scene(timing->contexts[0], &picture, i);
            files[i] = plan_coding(coding, size->name, &scenes[i]);
            if (!coded_encode(&files[i], timing->contexts[0])) die("the CPU refuses a generated picture");
        }
        time_alone_and_batched(timing, files, size->scenes, count);
        for (size_t i = 0; i < size->scenes; i++) coded_free(&files[i]);
    }
    for (size_t i = 0; i < size->scenes; i++) picture_free(&scenes[i]);
    free(scenes);
    free(files);
}

static void time_file(Timing *timing, const char *path)
{
    Coded loaded;
    if (!is_wanted(timing->check, path) || !coded_load(&loaded, timing->contexts[0], path)) return;
    size_t copies = FILE_BATCH_SAMPLES / MAX(picture_samples(&loaded.expected), 1);
    copies = MIN(copies, timing->check->quick ? QUICK_FILE_COPIES : MOST_FILE_COPIES);
    if (timing->direction->encodes)
        for (size_t i = 0; i < COUNT_OF(codings) && has_time_left(timing->check); i++) {
            Coded coded = plan_coding(&codings[i], loaded.name, &loaded.expected);
            if (!coded_encode(&coded, timing->contexts[0])) continue;
            time_alone_and_batched(timing, &coded, 1, copies);
            coded_free(&coded);
        }
    else if (!loaded.is_damaged)
        time_alone_and_batched(timing, &loaded, 1, copies);
    coded_free(&loaded);
}

void time_routes(Check *check, const Direction *direction)
{
    char *stage_table;
    size_t stage_table_size;
    Timing timing = {check, direction, .times = {stdout}, {open_memstream(&stage_table, &stage_table_size)}};
    if (!timing.stages.out) die("no memory for a table");
    for (int i = 0; i < ROUTE_COUNT; i++)
        timing.contexts[i] = create_context_for(&direction->routes[i], false);
    printf("\n## %s, in ms\n\n", direction->name);
    for (size_t i = 0; i < check->files.gl_pathc && has_time_left(check); i++)
        time_file(&timing, check->files.gl_pathv[i]);
    size_t size_count = check->files.gl_pathc ? 0 : check->quick ? COUNT_OF(quick_sizes) : COUNT_OF(sizes);
    for (size_t i = 0; i < size_count; i++) time_size(&timing, (check->quick ? quick_sizes : sizes) + i);
    fclose(timing.stages.out);
    printf("\n## %s by stage, in ms\n\n%s", direction->name, stage_table);
    free(stage_table);
    if (!has_time_left(check)) puts("\nTime ran out, so some cases may be missing.");
    for (int i = 0; i < ROUTE_COUNT; i++) jet2k_context_destroy(timing.contexts[i]);
}
