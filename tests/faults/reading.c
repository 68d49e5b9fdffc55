/* Every call that reads a file, under faults. test_library.py makes the files.
 *
 *     faults_reading FILE [EXERCISE]... */
#include "sweep.h"

#include <stdio.h>

static const char *path;
static uint8_t contents[RESULT_CAPACITY];
static size_t file_size;

static int read_contents(void *user, uint64_t offset, void *buffer, size_t size)
{
    if (FAULT_STRIKES(FAULT_READ)) return -1;
    memcpy(buffer, (const uint8_t *)user + offset, size);
    return 0;
}

enum { BY_CALLBACK, BY_PATH, IN_MEMORY };

static jet2k_source source_of(int way)
{
    if (way == BY_PATH) return (jet2k_source){.path = path};
    if (way == IN_MEMORY) return (jet2k_source){contents, file_size};
    return (jet2k_source){.size = file_size, .read = read_contents, .user = contents};
}

static bool has_image(Trial *trial, int way)
{
    const jet2k_source source = source_of(way);
    return trial->image || !jet2k_open(trial->context, &source, &trial->image, &trial->results->report);
}

static void inspect(Trial *trial)
{
    Result *result = trial->results;
    if (!has_image(trial, BY_PATH)) return;
    jet2k_structure found = {0};
    jet2k_inspect(trial->image, NULL, &found, &result->report);
    const jet2k_info *info = jet2k_get_info(trial->image);
    const uint64_t facts[] = {found.tile_parts, found.packets,        found.classic_blocks,
                              found.ht_blocks,  found.packet_lengths, found.lossless,
                              found.scans,      info->box_count,      info->icc_profile_size,
                              info->colour,     info->comment_count,  info->palette_entries};
    memcpy(result->bytes, facts, result->size = sizeof facts);
}

/* ---- Decoding */

static void decode(Trial *trial)
{
    Result *result = trial->results;
    jet2k_shape shape;
    if (!has_image(trial, BY_CALLBACK) ||
        jet2k_get_shape(trial->image, trial->setting, &shape, &result->report))
        return;
    result->size = shape.size;
    jet2k_decode(trial->image, trial->setting, &(jet2k_surface){result->bytes, shape.size}, &result->report);
}

static void decode_to_device(Trial *trial)
{
    Result *result = trial->results;
    jet2k_shape shape;
    jet2k_buffer *buffer;
    if (!has_image(trial, IN_MEMORY) || jet2k_get_shape(trial->image, NULL, &shape, &result->report) ||
        jet2k_buffer_create(trial->context, JET2K_BACKEND_CUDA, 0, shape.size, &buffer, &result->report))
        return;
    const jet2k_surface surface = {jet2k_buffer_data(buffer), shape.size, .residency = JET2K_BACKEND_CUDA};
    if (!jet2k_decode(trial->image, trial->setting, &surface, &result->report))
        jet2k_buffer_read(buffer, 0, result->bytes, result->size = shape.size, &result->report);
    jet2k_buffer_destroy(buffer);
}

static int keep_rows(void *user, const jet2k_rows *rows, uint32_t plane_count)
{
    (void)plane_count;
    Result *result = user;
    memcpy(result->bytes + result->size, rows->data, rows->row_count * rows->row_pitch);
    result->size += rows->row_count * rows->row_pitch;
    return 0;
}

static void decode_rows(Trial *trial)
{
    if (has_image(trial, BY_PATH))
        jet2k_decode_rows(trial->image, trial->setting, &(jet2k_sink){keep_rows, trial->results},
                          &trial->results->report);
}

enum { SIDE = 16, WINDOW_SIZE = SIDE * SIDE * 3 };

static void list_windows(Trial *trial, jet2k_batch_item *items)
{
    for (int i = 0; i < MOST_ITEMS; i++) {
        Result *result = &trial->results[i];
        items[i] = (jet2k_batch_item){.source = source_of(i),
                                      .options = {{5 * i, 3, SIDE, SIDE}, .view = JET2K_VIEW_RGB},
                                      .surface = {result->bytes, result->size = WINDOW_SIZE}};
    }
}

static void decode_batch(Trial *trial)
{
    jet2k_batch_item items[MOST_ITEMS];
    list_windows(trial, items);
    jet2k_decode_batch(trial->context, items, MOST_ITEMS);
    for (int i = 0; i < MOST_ITEMS; i++) trial->results[i].report = items[i].report;
}

/* Its items share an image. The place of one that fails must hold zeros. */
static void decode_tensor(Trial *trial)
{
    static const uint8_t zeros[WINDOW_SIZE];
    uint8_t samples[MOST_ITEMS][WINDOW_SIZE];
    jet2k_batch_item items[MOST_ITEMS];
    bool is_open = has_image(trial, BY_CALLBACK);
    list_windows(trial, items);
    for (int i = 0; i < MOST_ITEMS && is_open; i++)
        items[i].image = trial->image, items[i].source = (jet2k_source){0};
    memset(samples, 1, sizeof samples);
    jet2k_decode_tensor(trial->context, items, MOST_ITEMS,
                        &(jet2k_tensor){samples, sizeof samples, SIDE, SIDE, 3, JET2K_SAMPLE_U8});
    for (int i = 0; i < MOST_ITEMS; i++) {
        Result *result = &trial->results[i];
        memcpy(result->bytes, samples[i], WINDOW_SIZE);
        result->report = items[i].report;
        if (result->report.status > JET2K_PARTIAL && memcmp(samples[i], zeros, WINDOW_SIZE) != 0)
            result->report = (jet2k_report){JET2K_OK, .message = "it failed, and is not cleared"};
    }
}

/* ---- Recoding */

static void recode(Trial *trial)
{
    jet2k_output output = output_to(trial->results);
    if (has_image(trial, BY_CALLBACK))
        jet2k_recode(trial->image, trial->setting, &output, &trial->results->report);
}

static void recode_batch(Trial *trial)
{
    jet2k_recode_item items[MOST_ITEMS];
    for (int i = 0; i < MOST_ITEMS; i++)
        items[i] = (jet2k_recode_item){.source = source_of(i), .options.file.format = (jet2k_format)i};
    jet2k_recode_batch(trial->context, items, MOST_ITEMS);
    for (int i = 0; i < MOST_ITEMS; i++) {
        trial->results[i].report = items[i].report;
        keep_output(&trial->results[i], &items[i].output);
    }
}

static const jet2k_decode_options on_cuda = {.backend = JET2K_BACKEND_CUDA};

static const Exercise exercises[] = {
    {"inspect", inspect},
    {"decode", decode},
    {"window", decode, &(const jet2k_decode_options){{18, 6, 20, 20}, .reduce = 1, .view = JET2K_VIEW_GRAY}},
    {"rows", decode_rows},
    {"batch", decode_batch},
    {"tensor", decode_tensor},
    {"long_rows", decode_rows, NULL, LONG},
    {"first_decode", decode, NULL, COLD},

    {"cuda", decode, &on_cuda, ON_DEVICE},
    {"to_cuda", decode_to_device, &(const jet2k_decode_options){.backend = JET2K_BACKEND_CPU}, ON_DEVICE},
    {"cuda_rows", decode_rows, &on_cuda, ON_DEVICE | LONG},
    {"first_cuda", decode, &on_cuda, ON_DEVICE | COLD | LONG},
    {"to_ht", recode, &(const jet2k_recode_options){{JET2K_FORMAT_JPH}}},
    {"to_classic", recode, &(const jet2k_recode_options){{JET2K_FORMAT_JP2}}},
    {"to_layered_ht", recode, &(const jet2k_recode_options){{JET2K_FORMAT_JHC}, .keep_layers = true}},
    {"to_layered_classic", recode, &(const jet2k_recode_options){{JET2K_FORMAT_J2K}, .keep_layers = true}},
    {"to_smaller", recode,
     &(const jet2k_recode_options){{JET2K_FORMAT_JPH, .packet_lengths = JET2K_ON}, .reduce = 1}},
    {"to_spilled_ht", recode, &(const jet2k_recode_options){{JET2K_FORMAT_JPH}}, SPILLS},
    {"recode_batch", recode_batch, NULL, LONG},
};

int main(int argc, char **argv)
{
    FILE *file = argc > 1 ? fopen(path = argv[1], "rb") : NULL;
    if (!file) return 2;
    file_size = fread(contents, 1, sizeof contents, file);
    fclose(file);
    return sweep_exercises(exercises, COUNT_OF(exercises), argv + 2);
}
