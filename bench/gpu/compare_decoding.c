/* Each route must give the CPU's samples, for pictures alone and in one batch of unlike ones. */
#include "batch.h"
#include "check.h"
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
    {"every style", SAMPLES(1, 12), {.block_style = 0x3F}, true},
    {"layers, bypass", SAMPLES(3, 8), {.layers = 3, .block_style = JET2K_STYLE_BYPASS}, true},
    {"region of interest", SAMPLES(1, 8), {.region_of_interest = {9, 7, 30, 20}}, true},
};

typedef enum { WHOLE, WINDOW, DAMAGED, USE_COUNT } Use;
enum { CODERS = 2 };

static void flip_bits(uint8_t *data, size_t size)
{
    for (size_t i = size / 2; i < size; i += size / 16 + 1) data[i] ^= 1 << i % 8;
}

static Coded code_variant(jet2k_context *context, const Variant *variant, const jet2k_picture *picture,
                          const jet2k_surface *scene, bool is_classic, Use use)
{
    static const char *const uses[USE_COUNT] = {"whole", "window", "damaged"};
    jet2k_encode_options options = variant->options;
    options.format = is_classic ? JET2K_FORMAT_JP2 : JET2K_FORMAT_JPH;
    Coded coded = {.file = encode_scene(context, picture, scene, &options), .is_damaged = use == DAMAGED};
    snprintf(coded.name, sizeof coded.name, "%s %s, %s", is_classic ? "classic" : "HT", variant->name,
             uses[use]);
    if (use == DAMAGED) flip_bits((uint8_t *)coded.file.data, coded.file.size);
    if (use == WINDOW)
        coded.options = (jet2k_decode_options){
            {picture->width / 5, picture->height / 3, picture->width / 2, picture->height / 2},
            .reduce = !options.has_levels && is_classic == picture->channel_count % 2};
    return coded;
}

static size_t generate(const Check *check, jet2k_context *context, Coded *files)
{
    size_t count = 0;
    for (uint32_t i = 0; i < COUNT_OF(variants); i++) {
        jet2k_picture picture = variants[i].picture;
        picture.width = (check->quick ? 70 : 1100) + 7 * i, picture.height = (check->quick ? 66 : 700) + i;
        jet2k_surface scene = draw_scene(&picture, i);
        for (int is_classic = variants[i].is_classic_only; is_classic < CODERS; is_classic++)
            for (Use use = 0; use < USE_COUNT; use++) {
                files[count] = code_variant(context, &variants[i], &picture, &scene, is_classic, use);
                if (!is_wanted(check, files[count].name))
                    coded_free(&files[count]);
                else if (coded_prepare(&files[count], context))
                    count++;
                else if (use != DAMAGED)
                    die("the CPU refuses a generated picture");
            }
        free(scene.data);
    }
    return count;
}

static bool check_together(jet2k_context *context, const Route *route, const Coded *files, size_t count)
{
    Batch batch = batch_create(context, files, count, count);
    bool is_right = batch_check(&batch, context, route);
    batch_free(&batch);
    return is_right;
}

void compare_decoding(Check *check)
{
    jet2k_context *cpu = create_context_for(&routes[CPU_TO_HOST], false);
    Coded *files =
        allocate((check->files.gl_pathc + COUNT_OF(variants) * CODERS * USE_COUNT) * sizeof *files);
    size_t count = check->files.gl_pathc ? 0 : generate(check, cpu, files);
    for (size_t i = 0; i < check->files.gl_pathc; i++)
        count += is_wanted(check, check->files.gl_pathv[i]) &&
                 coded_load(&files[count], cpu, check->files.gl_pathv[i]);
    jet2k_context_destroy(cpu);
    if (!count) die("there is nothing to compare");

    printf("\n## Decoding, compared with the CPU\n\n");
    for (const Route *route = routes + CPU_TO_DEVICE; route < routes + ROUTE_COUNT; route++) {
        jet2k_context *context = create_context_for(route, false);
        bool is_right = check_together(context, route, files, count);
        for (size_t i = 0; i < count && !check->together; i++)
            is_right &= check_together(context, route, &files[i], 1);
        printf("- %s: %s on %zu pictures\n", route->name, is_right ? "right" : "WRONG", count);
        check->wrong |= !is_right;
        jet2k_context_destroy(context);
    }
    while (count) coded_free(&files[--count]);
    free(files);
}
