/* Each route must give what the CPU gives, for pictures alone and in one batch of unlike ones. */
#include "batch.h"
#include "check.h"
#include "codings.h"
#include "scenes.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    jet2k_picture picture; /* but for its size */
    jet2k_encode_options options;
    bool is_classic_only;
} Variant;

static const jet2k_channel CHROMA_420[] = {{.bits = 10}, {0, 0, 10, false, 2, 2}, {0, 0, 10, false, 2, 2}};

#define SAMPLES(channels, depth)                     \
    {                                                \
        .channel_count = (channels), .bits = (depth) \
    }

static const Variant variants[] = {
    {"RGB lossless", SAMPLES(3, 8)},
    {"RGB lossy", SAMPLES(3, 8), {.qstep = 0.02}},
    {"RGBA capped", SAMPLES(4, 8), {.ratio = 6}},
    {"12 bits lossy", SAMPLES(3, 12), {.qstep = 0.0005, .block = {32, 32}}},
    {"16 bits signed", {.channel_count = 1, .bits = 16, .is_signed = true}, {.block = {256, 16}}},
    {"24 bits", SAMPLES(1, 24), {.block = {4, 128}}},
    {"4:2:0", {.channel_count = 3, .bits = 10, .channels = CHROMA_420}, {.qstep = 0.004}},
    {"odd tiles", SAMPLES(3, 8), {.tile = {51, 37}, .block = {16, 8}, .block_style = JET2K_STYLE_CAUSAL}},
    {"no levels", SAMPLES(2, 8), {.has_levels = true}},
    {"size in bytes", SAMPLES(1, 8), {.size = 1500, .packet_lengths = JET2K_ON}},
    {"PSNR", SAMPLES(1, 8), {.psnr = 40}},
    {"every style", SAMPLES(1, 12), {.block_style = 0x3F}, true},
    {"layers, bypass", SAMPLES(3, 8), {.layers = 3, .block_style = JET2K_STYLE_BYPASS}, true},
    {"layers, capped", SAMPLES(1, 10), {.ratio = 5, .layers = 4, .block_style = JET2K_STYLE_BYPASS}, true},
    {"region of interest", SAMPLES(1, 8), {.region_of_interest = {9, 7, 30, 20}}, true},
};

typedef enum { WHOLE, WINDOW, DAMAGED, USE_COUNT } Use;
enum { CODERS = 2 };

static void flip_bits(uint8_t *data, size_t size)
{
    for (size_t i = size / 2; i < size; i += size / 16 + 1) data[i] ^= 1 << i % 8;
}

typedef struct {
    const Check *check;
    const Direction *direction;
    jet2k_context *cpu;
    Coded *files;
    Picture *originals;
    size_t file_count, original_count;
} Cases;

static void add_variant(Cases *cases, const Variant *variant, const Picture *scene, bool is_classic, Use use)
{
    static const char *const uses[USE_COUNT] = {"whole", "window", "damaged"};
    const jet2k_shape *shape = &scene->shape;
    Coded coded = {.original = scene, .recipe = variant->options};
    coded.recipe.format = is_classic ? JET2K_FORMAT_JP2 : JET2K_FORMAT_JPH;
    snprintf(coded.name, sizeof coded.name, "%s %s, %s", is_classic ? "classic" : "HT", variant->name,
             uses[use]);
    if (!is_wanted(cases->check, coded.name)) return;
    if (use == WINDOW)
        coded.options = (jet2k_decode_options){
            {shape->width / 5, shape->height / 3, shape->width / 2, shape->height / 2},
            .reduce = !coded.recipe.has_levels && is_classic == shape->channel_count % 2};
    if (!coded_encode(&coded, cases->cpu)) die("the CPU refuses a generated picture");
    if (use == DAMAGED) {
        coded.is_damaged = true;
        flip_bits((uint8_t *)coded.file.data, coded.file.size);
        picture_free(&coded.expected);
        if (!coded_prepare(&coded, cases->cpu)) return;
    }
    cases->files[cases->file_count++] = coded;
}

static void add_variants(Cases *cases)
{
    bool quick = cases->check->quick;
    for (uint32_t i = 0; i < COUNT_OF(variants); i++) {
        jet2k_picture picture = variants[i].picture;
        picture.width = (quick ? 70 : 1100) + 7 * i, picture.height = (quick ? 66 : 700) + i;
        Picture *scene = &cases->originals[cases->original_count++];
        *scene = draw_scene(cases->cpu, &picture, i);
        for (int is_classic = variants[i].is_classic_only; is_classic < CODERS; is_classic++)
            for (Use use = 0; use <= (cases->direction->encodes ? WHOLE : DAMAGED); use++)
                add_variant(cases, &variants[i], scene, is_classic, use);
    }
}

/* For encoding, its samples are coded again in each way. */
static void add_file(Cases *cases, const char *path)
{
    Coded loaded;
    if (!is_wanted(cases->check, path) || !coded_load(&loaded, cases->cpu, path)) return;
    if (!cases->direction->encodes) {
        cases->files[cases->file_count++] = loaded;
        return;
    }
    free((void *)loaded.file.data);
    Picture *original = &cases->originals[cases->original_count++];
    *original = loaded.expected;
    for (size_t i = 0; i < COUNT_OF(codings); i++) {
        Coded coded = plan_coding(&codings[i], loaded.name, original);
        if (coded_encode(&coded, cases->cpu)) cases->files[cases->file_count++] = coded;
    }
}

static bool check_together(const Direction *direction, jet2k_context *context, const Route *route,
                           const Coded *files, size_t count)
{
    Batch batch = batch_create(direction, context, files, count, count);
    bool is_right = direction->check(&batch, context, route);
    batch_free(&batch);
    return is_right;
}

void compare_routes(Check *check, const Direction *direction)
{
    size_t paths = check->files.gl_pathc, most_originals = paths + COUNT_OF(variants);
    Cases cases = {
        check, direction, create_context_for(direction->routes, false),
        allocate(most_originals * MAX(COUNT_OF(codings), (size_t)CODERS * USE_COUNT) * sizeof(Coded)),
        allocate(most_originals * sizeof(Picture))};
    if (!paths) add_variants(&cases);
    for (size_t i = 0; i < paths; i++) add_file(&cases, check->files.gl_pathv[i]);
    jet2k_context_destroy(cases.cpu);
    if (!cases.file_count) die("there is nothing to compare");

    printf("\n## %s, compared with the CPU\n\n", direction->name);
    for (const Route *route = direction->routes + 1; route < direction->routes + ROUTE_COUNT; route++) {
        jet2k_context *context = create_context_for(route, false);
        bool is_right = check_together(direction, context, route, cases.files, cases.file_count);
        for (size_t i = 0; i < cases.file_count && !check->together; i++)
            is_right &= check_together(direction, context, route, &cases.files[i], 1);
        printf("- %s: %s on %zu pictures\n", route->name, is_right ? "right" : "WRONG", cases.file_count);
        check->wrong |= !is_right;
        jet2k_context_destroy(context);
    }
    while (cases.file_count) coded_free(&cases.files[--cases.file_count]);
    while (cases.original_count) picture_free(&cases.originals[--cases.original_count]);
    free(cases.files);
    free(cases.originals);
}
