/* JPEG to the card, by nvJPEG and by the CPU with an upload. */
#include "batch.h"
#include "check.h"
#include "jpeg/sample.h"
#include "rows.h"
#include "scenes.h"

#include <stdlib.h>

#ifdef JK_HAVE_JPEG
/* As in the library's known-answer test. */
enum { PLANE_TOLERANCE = 2, CONVERTED_TOLERANCE = 4 };

static const Route routes[] = {{"CPU>card", JET2K_BACKEND_CPU, ON_HOST, ON_CARD},
                               {"auto", JET2K_BACKEND_AUTO, ON_HOST, ON_CARD}};

typedef struct {
    const char *name;
    JpegSampling sampling;
    jet2k_decode_options options;
} Kind;

static const Kind kinds[] = {
    {"4:2:0", {3, true, 2, 2}},
    {"4:4:4", {3, true, 1, 1}},
    {"4:2:2", {3, true, 2, 1}},
    {"4:4:0", {3, true, 1, 2}},
    {"4:1:1", {3, true, 4, 1}},
    {"gray", {1, false, 1, 1}},
    {"RGB", {3, false, 1, 1}},
    {"4:2:0 planes", {3, true, 2, 2}, {.view = JET2K_VIEW_COMPONENTS}},
    {"4:2:0 luma", {3, true, 2, 2}, {.view = JET2K_VIEW_GRAY}},
    {"4:2:0 region", {3, true, 2, 2}, {.region = {17, 9, 40, 33}}},
    {"4:2:0 halved", {3, true, 2, 2}, {.reduce = 1}},
};

static Coded make_file(jet2k_context *context, const Kind *kind, jet2k_size size, uint32_t seed)
{
    Picture scene = draw_scene(context, &(jet2k_picture){size.width, size.height, 3, 8}, seed);
    size_t length = 2 * scene.shape.size;
    uint8_t *bytes = allocate(length);
    jet2k_report report = {0};
    if (jk_write_sample_jpeg(scene.data, size, kind->sampling, bytes, &length, &report))
        die("%s", report.message);
    picture_free(&scene);
    Coded coded = {.file = {bytes, length}, kind->options};
    snprintf(coded.name, sizeof coded.name, "JPEG %ux%u %s", size.width, size.height, kind->name);
    if (!coded_prepare(&coded, context)) die("the CPU refuses a generated JPEG file");
    return coded;
}

typedef struct {
    const Direction *direction;
    Batch *batch;
    jet2k_context *context;
    const Route *route;
} Runner;

static void run_route(void *job)
{
    const Runner *runner = job;
    if (!runner->direction->run(runner->batch, runner->context, runner->route)) return;
    const jet2k_batch_item *item = runner->batch->decodings;
    while (!item->report.status) item++;
    die("%s, by %s: %s", runner->batch->files->name, runner->route->name, item->report.message);
}

static bool check_route(Runner *runner, const Kind *kind)
{
    bool converts = kind->sampling.ycbcr && !kind->options.view;
    int64_t tolerance = runner->route->backend ? 0 : converts ? CONVERTED_TOLERANCE : PLANE_TOLERANCE;
    mirror_clear(&runner->batch->samples);
    run_route(runner);
    return samples_are_right(runner->batch, ON_CARD, tolerance, runner->route->name);
}

/* The route rows say who decoded. Without nvJPEG, both routes are the CPU's. */
static void run_case(Check *check, const Direction *direction, const Kind *kind, jet2k_size size,
                     size_t count, Rows *times)
{
    if (!is_wanted(check, kind->name) || !has_time_left(check)) return;
    setenv("J2K_GPU_ROUTE_PROFILE", times ? "" : "summary", true);
    jet2k_context *context = create_context(NULL, 0);
    unsetenv("J2K_GPU_ROUTE_PROFILE");
    jet2k_context *maker = create_context(NULL, 0);
    Coded files[] = {make_file(maker, kind, size, 0), make_file(maker, kind, size, 1)};
    jet2k_context_destroy(maker);
    Batch batch = batch_create(direction, context, files, COUNT_OF(files), count);
    Runner runners[COUNT_OF(routes)];
    Contender contenders[COUNT_OF(routes)];
    bool is_right = true;
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        runners[i] = (Runner){direction, &batch, context, &routes[i]};
        contenders[i] = (Contender){run_route, &runners[i]};
        if (times || !routes[i].backend) is_right &= check_route(&runners[i], kind);
    }
    check->wrong |= !is_right;
    char name[128];
    snprintf(name, sizeof name, "%s x%zu", files->name, count);
    if (times) {
        race(contenders, COUNT_OF(contenders), CLOCK_MONOTONIC, check->seconds);
        Row row = {0};
        for (size_t i = 0; i < COUNT_OF(routes); i++)
            add_cell(&row, routes[i].name, contenders[i].best * 1e3);
        add_cell(&row, "ratio", contenders[0].best / contenders[1].best);
        print_row(times, name, &row);
    } else {
        printf("%s: %s\n", name, is_right ? "within tolerance" : "WRONG");
    }
    batch_free(&batch);
    for (size_t i = 0; i < COUNT_OF(files); i++) coded_free(&files[i]);
    jet2k_context_destroy(context);
}

/* The hybrid back end decodes Huffman codes on the card only in a large batch. */
void compare_jpeg(Check *check, const Direction *direction)
{
    const jet2k_size size = check->quick ? (jet2k_size){75, 53} : (jet2k_size){501, 379};
    for (const Kind *kind = kinds; kind < kinds + (check->together ? 1 : COUNT_OF(kinds)); kind++) {
        run_case(check, direction, kind, size, 2, NULL);
        if (!check->quick) run_case(check, direction, kind, size, 128, NULL);
    }
}

void time_jpeg(Check *check, const Direction *direction)
{
    static const struct {
        jet2k_size size;
        size_t count;
    } cases[] = {
        {{64, 64}, 20}, {{256, 256}, 2048}, {{1920, 1080}, 1}, {{1920, 1080}, 128}, {{3840, 2160}, 32}};
    Rows times = {stdout};
    printf("\n## JPEG to the card, in ms\n\n");
    for (size_t i = 0; i < (check->quick ? 1 : COUNT_OF(cases)); i++)
        run_case(check, direction, kinds, cases[i].size, cases[i].count, &times);
}
#else
void compare_jpeg(Check *check, const Direction *direction)
{
    (void)check, (void)direction;
    puts("JPEG is left out: this build has no libjpeg-turbo.");
}

void time_jpeg(Check *check, const Direction *direction) { compare_jpeg(check, direction); }
#endif
