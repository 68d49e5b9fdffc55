/* A driver compiles our kernels on the user's machine, and may get them wrong. So a device first decodes a
 * few tiny files, which the CPU has just made, and must give the CPU's samples; and before it encodes, it
 * must make the same files. */
#include "api/objects.h"
#include "encode/encoder.h"

#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 43, HEIGHT = 22, CHANNELS = 3, SAMPLES = WIDTH * HEIGHT * CHANNELS };

static const jet2k_channel ycbcr_420[CHANNELS] = {
    {0, 0, 8, false, 1, 1}, {0, 0, 8, false, 2, 2}, {0, 0, 8, false, 2, 2}};

static const struct {
    const char *name;
    jet2k_format format;
    double qstep, ratio;
    const jet2k_channel *channels;
} recipes[] = {
    {"HT", JET2K_FORMAT_JHC},
    {"lossy HT", JET2K_FORMAT_JHC, .qstep = 0.01},
    {"classic", JET2K_FORMAT_J2K},
    {"lossy classic", JET2K_FORMAT_J2K, .ratio = 3},
    {"HT 4:2:0", JET2K_FORMAT_JPH, .channels = ycbcr_420},
};

enum { FILES = COUNT_OF(recipes) };

typedef struct Test {
    jet2k_output files[FILES];
    jet2k_image *images[FILES];
    uint8_t picture[SAMPLES], expected[FILES][SAMPLES], found[FILES][SAMPLES];
    bool is_wrong[FILES];
} Test;

static jet2k_encode_item item_for(Test *test, size_t index)
{
    return (jet2k_encode_item){{WIDTH, HEIGHT, CHANNELS, 8, .channels = recipes[index].channels},
                               {test->picture, SAMPLES},
                               {recipes[index].format, .qstep = recipes[index].qstep,
                                .ratio = recipes[index].ratio, .has_levels = true, .levels = 2}};
}

static jet2k_status make_file(jet2k_context *context, Test *test, size_t index, jet2k_report *report)
{
    const jet2k_encode_item item = item_for(test, index);
    jet2k_output *file = &test->files[index];
    Encoder encoder;
    Figures unwanted = {0};
    uint32_t float_mode = jk_enter_float_mode();
    bool failed =
        jk_open_encoder(&encoder, &context->engine, 1, false, false, &item.picture, &item.options, report) ||
        jk_encode_surface(&encoder, &item.surface, report) || jk_finish_encoding(&encoder, file, report);
    jk_close_encoder(&encoder, &unwanted);
    jk_leave_float_mode(float_mode);
    if (failed) return failure_of(report);
    return jk_open_image(context, &(jet2k_source){file->data, file->size}, &jk_default_limits,
                         &test->images[index], report);
}

/* With no `gpu`, on the CPU. */
static void decode_files(Engine *engine, Gpu *gpu, Test *test, jet2k_report *report)
{
    Request requests[FILES];
    for (size_t i = 0; i < FILES; i++) {
        jet2k_surface surface = {gpu ? test->found[i] : test->expected[i], SAMPLES};
        jk_start_request(&requests[i], &engine->memory);
        requests[i].failed =
            jk_request_window(&requests[i], test->images[i], NULL) || jk_bind_surface(&requests[i], &surface);
    }
    if (gpu)
        jk_run_requests_on_gpu(engine, gpu, BLOCKS_ON_DEVICE, requests, FILES, 1, NULL);
    else
        jk_run_requests(engine, requests, FILES, 1, NULL);
    for (size_t i = 0; i < FILES; i++) {
        jet2k_status status = requests[i].report.status;
        if (is_error(status) && status != JET2K_ERROR_DAMAGED) jk_merge_report(report, &requests[i].report);
        test->is_wrong[i] |= status != JET2K_OK; /* to find damage in these files is a wrong answer */
        jk_finish_request(&requests[i], NULL);
    }
}

static void check_decoding(Engine *engine, Gpu *gpu, Test *test, jet2k_report *report)
{
    decode_files(engine, NULL, test, report);
    if (!report->status) decode_files(engine, gpu, test, report);
    for (size_t i = 0; i < FILES; i++)
        test->is_wrong[i] |= memcmp(test->expected[i], test->found[i], SAMPLES) != 0;
}

static void check_encoding(Engine *engine, Gpu *gpu, Test *test, jet2k_report *report)
{
    jet2k_encode_item items[FILES], *all[FILES];
    for (size_t i = 0; i < FILES; i++) items[i] = item_for(test, i), all[i] = &items[i];
    jk_encode_on_gpu(engine, gpu, all, FILES, 1, NULL);
    for (size_t i = 0; i < FILES; i++) {
        const jet2k_output *made = &items[i].output, *expected = &test->files[i];
        jet2k_status status = items[i].report.status;
        if (status == JET2K_ERROR_MEMORY || status == JET2K_ERROR_DEVICE || status == JET2K_ERROR_LIMIT)
            jk_merge_report(report, &items[i].report);
        test->is_wrong[i] =
            status || made->size != expected->size || memcmp(made->data, expected->data, made->size) != 0;
        free(made->data);
    }
}

typedef void Check(Engine *engine, Gpu *gpu, Test *test, jet2k_report *report);

static jet2k_status run_test(jet2k_context *context, Gpu *gpu, Check *check, WrongAnswers *wrong,
                             jet2k_report *report)
{
    Test *test = calloc(1, sizeof *test);
    REQUIRE(test, report, JET2K_ERROR_MEMORY, "cannot allocate the known-answer test");
    for (uint32_t i = 0; i < SAMPLES; i++) /* a ramp, with noise in its second half */
        test->picture[i] = (uint8_t)(i / 7 + (i > SAMPLES / 2 ? i * i * 2654435761u >> 24 : 0));
    jet2k_report own = {0};
    CancelScope shield; /* a test that is cut short would look like a wrong answer */
    jk_enter_cancel_scope(&shield, NULL);
    for (size_t i = 0; i < FILES && !own.status; i++) make_file(context, test, i, &own);
    if (!own.status) check(&context->engine, gpu, test, &own);
    jk_leave_cancel_scope(&shield);
    *wrong = (WrongAnswers){0};
    for (size_t i = 0, used = 0; i < FILES; i++) {
        if (test->is_wrong[i])
            used += (size_t)snprintf(wrong->names + used, sizeof wrong->names - used, "%s%s",
                                     used ? ", " : "", recipes[i].name);
        jet2k_close(test->images[i]);
        free(test->files[i].data);
    }
    free(test);
    REQUIRE(!own.status, report, own.status, "%.200s (in the device's known-answer test)", own.message);
    return JET2K_OK;
}

jet2k_status jk_test_known_answers(jet2k_context *context, Gpu *gpu, WrongAnswers *wrong,
                                   jet2k_report *report)
{
    return run_test(context, gpu, check_decoding, wrong, report);
}

/* Threads that come here together each run the test, which does no harm. */
jet2k_status jk_test_encoder(jet2k_context *context, Gpu *gpu, jet2k_report *report)
{
    WrongAnswers wrong = {"as found before"};
    if (!gpu->encoder_is_right && !gpu->encoder_is_wrong) {
        TRY(run_test(context, gpu, check_encoding, &wrong, report));
        *(*wrong.names ? &gpu->encoder_is_wrong : &gpu->encoder_is_right) = true;
    }
    REQUIRE(!gpu->encoder_is_wrong, report, JET2K_ERROR_DEVICE,
            "device %u failed the known-answer test: its files differ from the CPU's (%s)",
            gpu->device->index, wrong.names);
    return JET2K_OK;
}
