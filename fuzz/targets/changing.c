/* A file that is rewritten while it is read. Any result will do, so long as it is a safe one. */
#include "support/encoding.h"

enum { MOST_CHANGES = 3, MOST_CALLS = 4 };

typedef struct ChangingFile {
    const uint8_t *data;
    _Atomic uint32_t reads;
    uint32_t changed_reads; /* a bit for each of the first reads; the others see the change */
    uint32_t offsets[MOST_CHANGES];
    uint8_t flips[MOST_CHANGES];
} ChangingFile;

static int read_changing(void *user, uint64_t offset, void *buffer, size_t size)
{
    ChangingFile *file = user;
    memcpy(buffer, file->data + offset, size);
    uint32_t turn = file->reads++;
    if (turn < 8 && !(file->changed_reads >> turn & 1)) return 0;
    for (int i = 0; i < MOST_CHANGES; i++)
        if (file->offsets[i] - offset < size)
            ((uint8_t *)buffer)[file->offsets[i] - offset] ^= file->flips[i];
    return 0;
}

static void make_a_call(jet2k_image *image)
{
    const jet2k_info *info = jet2k_get_info(image);
    uint32_t call = choose(3);
    if (call == 0) {
        Request request;
        Canvas canvas;
        choose_request(&request, info);
        decode(&canvas, image, &request.options);
        canvas_free(&canvas);
    } else if (call == 1 && is_small(info, MOST_SAMPLES)) {
        Settings settings;
        jet2k_output output = {0};
        choose_syntax(&settings);
        jet2k_recode(image, &(jet2k_recode_options){settings.options, maybe()}, &output, NULL);
        free(output.data);
    } else {
        jet2k_inspect(image, NULL, NULL, NULL);
    }
}

void fuzz(const uint8_t *data, size_t size)
{
    if (!size) return;
    ChangingFile file = {data, .changed_reads = choose(256)};
    for (int i = 0; i < MOST_CHANGES; i++) {
        file.offsets[i] = choose(maybe() ? (uint32_t)size : 256);
        file.flips[i] = (uint8_t)choose(256);
    }
    jet2k_context *context = choose_context();
    jet2k_image *image = NULL;
    jet2k_open(context, &(jet2k_source){.size = size, .read = read_changing, .user = &file}, &image, NULL);
    for (uint32_t calls = 1 + choose(MOST_CALLS); image && calls; calls--) make_a_call(image);
    jet2k_close(image);
    jet2k_context_destroy(context);
}
