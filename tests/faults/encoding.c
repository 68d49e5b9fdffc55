/* Every way to encode, under faults.
 *
 *     faults_encoding [EXERCISE]... */
#include "sweep.h"

enum { CHANNELS = 3, WIDTH = 40, HEIGHT = 28, LARGE_WIDTH = 2048, LARGE_HEIGHT = 96 };

typedef struct Setting {
    jet2k_encode_options options;
    bool is_large; /* more than a chunk of a spool */
} Setting;

static uint8_t noise[LARGE_WIDTH * LARGE_HEIGHT * CHANNELS];

static jet2k_encode_item item_for(const Setting *setting)
{
    static const jet2k_metadata box = {"xml ", "<a/>", 4};
    jet2k_picture picture = {WIDTH, HEIGHT, CHANNELS, 8};
    if (setting->is_large) picture.width = LARGE_WIDTH, picture.height = LARGE_HEIGHT;
    picture.metadata_count = 1, picture.metadata = &box;
    return (jet2k_encode_item){picture, {noise, sizeof noise}, setting->options};
}

static void encode(Trial *trial)
{
    jet2k_encode_item item = item_for(trial->setting);
    jet2k_encode(trial->context, &item.picture, &item.surface, &item.options, &item.output,
                 &trial->results->report);
    keep_output(trial->results, &item.output);
}

/* The CPU fetches the samples, unless the options name the device. */
static void encode_from_device(Trial *trial)
{
    jet2k_encode_item item = item_for(trial->setting);
    jet2k_report *report = &trial->results->report;
    const size_t size = WIDTH * HEIGHT * CHANNELS;
    jet2k_buffer *buffer;
    if (jet2k_buffer_create(trial->context, JET2K_BACKEND_CUDA, 0, size, &buffer, report)) return;
    item.surface = (jet2k_surface){jet2k_buffer_data(buffer), size, .residency = JET2K_BACKEND_CUDA};
    item.output = output_to(trial->results);
    if (!jet2k_buffer_write(buffer, 0, noise, size, report))
        jet2k_encode(trial->context, &item.picture, &item.surface, &item.options, &item.output, report);
    jet2k_buffer_destroy(buffer);
}

/* It goes on after a failure, since every later call must repeat that. */
static void push_rows(Trial *trial)
{
    enum { PUSHES = 4 };
    jet2k_encode_item item = item_for(trial->setting);
    Result *result = trial->results;
    jet2k_encoder *encoder;
    if (jet2k_encoder_create(trial->context, &item.picture, &item.options, &encoder, &result->report)) return;
    const uint32_t rows = item.picture.height / PUSHES;
    const size_t size = (size_t)rows * item.picture.width * CHANNELS;
    for (int i = 0; i < PUSHES; i++)
        jet2k_encoder_push(encoder, &(jet2k_surface){noise + i * size, size}, rows, NULL);
    item.output = output_to(result);
    jet2k_encoder_finish(encoder, &item.output, &result->report);
    jet2k_encoder_destroy(encoder);
}

static void encode_batch(Trial *trial)
{
    jet2k_encode_item items[MOST_ITEMS];
    for (int i = 0; i < MOST_ITEMS; i++) {
        items[i] = item_for(trial->setting);
        items[i].output = output_to(&trial->results[i]);
    }
    items[1].options.format = JET2K_FORMAT_JP2;
    items[2].options.ratio = 3;
    jet2k_encode_batch(trial->context, items, MOST_ITEMS);
    for (int i = 0; i < MOST_ITEMS; i++) trial->results[i].report = items[i].report;
}

/* clang-format off */
#define HT(...) &(const Setting){{JET2K_FORMAT_JPH, .has_levels = true, .levels = 2, __VA_ARGS__}}
#define CLASSIC(...) &(const Setting){{JET2K_FORMAT_JP2, .has_levels = true, .levels = 2, __VA_ARGS__}}
#define LARGE(...) &(const Setting){{__VA_ARGS__}, true}
/* clang-format on */

static const Exercise exercises[] = {
    {"ht", encode, HT(), COLD},
    {"ht_capped", encode, HT(.ratio = 3)},
    {"ht_psnr", encode, HT(.psnr = 30)},
    {"ht_tiles", encode,
     HT(.quality = 80, .tile = {32, 32}, .tile_part_lengths = JET2K_ON, .packet_lengths = JET2K_ON,
        .tile_parts = JET2K_BY_RESOLUTION, .comment = "a comment")},
    {"classic", encode, CLASSIC(.region_of_interest = {4, 4, 8, 8})},
    {"classic_capped", encode, CLASSIC(.ratio = 3, .layers = 2)},
    {"classic_ratios", encode, CLASSIC(.layers = 2, .layer_ratios = (const double[]){4}), LONG},
    {"classic_doubling", encode, CLASSIC(.layers = 2), LONG},
    {"classic_psnr", encode, CLASSIC(.psnr = 30, .layers = 2, .layer_psnrs = (const double[]){20}), LONG},
    {"rows", push_rows, HT()},
    {"rows_capped", push_rows, CLASSIC(.ratio = 3)},
    {"rows_psnr", push_rows, HT(.psnr = 30)},
    {"rows_spilled", push_rows, LARGE(JET2K_FORMAT_JPH), SPILLS},
    {"rows_psnr_spilled", push_rows, LARGE(JET2K_FORMAT_JPH, .psnr = 30), SPILLS},
    {"batch", encode_batch, HT()},
    {"from_cuda", encode_from_device, HT(.backend = JET2K_BACKEND_CPU), ON_DEVICE | LONG},
    {"on_cuda", encode_from_device, HT(), ON_DEVICE | LONG},
    {"cuda_batch", encode_batch, HT(.backend = JET2K_BACKEND_CUDA), ON_DEVICE | LONG},
};

int main(int argc, char **argv)
{
    (void)argc;
    for (uint32_t i = 0; i < sizeof noise; i++) noise[i] = (uint8_t)(i * i * 2654435761u >> 24);
    return sweep_exercises(exercises, COUNT_OF(exercises), argv + 1);
}
