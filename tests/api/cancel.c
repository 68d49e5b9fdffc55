/* Every long call is cancelled at each of its questions in turn. */
#include "api/objects.h"

#include <dlfcn.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#ifdef JK_HAVE_JPEG
#undef GLOBAL /* libjpeg has its own */
#undef LOCAL
#include <jpeglib.h>
#endif

enum { CHANNELS = 3, ROOM = 320 * 288 * CHANNELS * 2, ITEMS = 3, SECONDS_FOR_A_HANG = 300 };

/* Enough for two threads with HT blocks, and with classic ones; and little enough for the stand-in. */
/* clang-format off */
#define LARGE {320, 288}
#define SMALL {128, 96}
#define TINY {24, 20}
/* clang-format on */

static uint8_t pixels[ROOM];

typedef struct Run Run;

typedef struct Result {
    Run *run;
    jet2k_status status;
    size_t size;
    uint8_t bytes[ROOM];
} Result;

typedef struct Case {
    const char *name;
    void (*operate)(Run *run);
    jet2k_size size;
    jet2k_encode_options coding; /* of what is encoded, or of what is read */
    unsigned least_questions;
    jet2k_format recoded;
    jet2k_backend backend;
    bool jpeg, progressive, many;
} Case;

struct Run {
    const Case *of;
    jet2k_context *context;
    jet2k_source source;
    jet2k_image *image;
    jet2k_cancel cancel;
    pthread_t caller;
    atomic_uint asked;
    unsigned stop_at;
    atomic_bool misbehaved; /* cmocka cannot fail inside a callback */
    Result results[ITEMS];
};

static size_t item_count(const Run *run) { return run->of->many ? ITEMS : 1; }
static size_t sample_count(const Case *c) { return (size_t)c->size.width * c->size.height * CHANNELS; }
static bool is_caller(const Run *run) { return pthread_equal(pthread_self(), run->caller); }
static bool has_stopped(const Run *run) { return run->stop_at && run->asked >= run->stop_at; }

static int answer(void *user)
{
    Run *run = user;
    if (!is_caller(run) || has_stopped(run)) run->misbehaved = true;
    return ++run->asked == run->stop_at;
}

/* Another thread may have begun a write just before the answer. */
static int append(void *user, const void *data, size_t size)
{
    Result *result = user;
    if (is_caller(result->run) && has_stopped(result->run)) result->run->misbehaved = true;
    if (size > ROOM - result->size) return 1;
    memcpy(result->bytes + result->size, data, size);
    result->size += size;
    return 0;
}

static int append_rows(void *user, const jet2k_rows *rows, uint32_t plane_count)
{
    (void)plane_count;
    return append(user, rows->data, rows->row_pitch * rows->row_count);
}

/* ---- The operations */

static jet2k_decode_options decoding(const Run *run)
{
    return (jet2k_decode_options){.backend = run->of->backend, .cancel = run->cancel};
}

static jet2k_surface surface_for(Result *result)
{
    return (jet2k_surface){result->bytes, result->size = sample_count(result->run->of)};
}

static void decode(Run *run)
{
    jet2k_decode_options options = decoding(run);
    jet2k_surface surface = surface_for(run->results);
    run->results->status = jet2k_decode(run->image, &options, &surface, NULL);
}

static void decode_rows(Run *run)
{
    jet2k_decode_options options = decoding(run);
    run->results->status =
        jet2k_decode_rows(run->image, &options, &(jet2k_sink){append_rows, run->results}, NULL);
}

#ifdef STANDIN_PATH
static void decode_onto_device(Run *run)
{
    jet2k_decode_options options = decoding(run);
    jet2k_surface surface = surface_for(run->results);
    jet2k_buffer *buffer;
    assert_int_equal(jet2k_buffer_create(run->context, options.backend, 0, surface.size, &buffer, NULL), 0);
    surface.data = jet2k_buffer_data(buffer), surface.residency = options.backend;
    run->results->status = jet2k_decode(run->image, &options, &surface, NULL);
    assert_int_equal(jet2k_buffer_read(buffer, 0, run->results->bytes, surface.size, NULL), 0);
    jet2k_buffer_destroy(buffer);
}
#endif

static void assert_first_failure(const Run *run, jet2k_status status)
{
    size_t i = 0;
    while (i + 1 < item_count(run) && !run->results[i].status) i++;
    assert_int_equal(status, run->results[i].status);
}

static void decode_items(Run *run, const jet2k_tensor *tensor)
{
    jet2k_batch_item items[ITEMS];
    for (size_t i = 0; i < ITEMS; i++)
        items[i] = (jet2k_batch_item){i ? NULL : run->image, run->source, decoding(run),
                                      surface_for(&run->results[i])};
    jet2k_status status = tensor ? jet2k_decode_tensor(run->context, items, ITEMS, tensor)
                                 : jet2k_decode_batch(run->context, items, ITEMS);
    for (size_t i = 0; i < ITEMS; i++) run->results[i].status = items[i].report.status;
    assert_first_failure(run, status);
}

static void decode_batch(Run *run) { decode_items(run, NULL); }

static void decode_tensor(Run *run)
{
    static uint8_t all[ROOM], zeros[ROOM];
    const size_t size = sample_count(run->of);
    memset(all, 1, ITEMS * size);
    decode_items(run, &(jet2k_tensor){all, sizeof all, run->of->size.width, run->of->size.height, CHANNELS,
                                      JET2K_SAMPLE_U8});
    for (size_t i = 0; i < ITEMS; i++) {
        memcpy(run->results[i].bytes, all + i * size, size);
        if (run->results[i].status) assert_false(memcmp(all + i * size, zeros, size));
    }
}

static void inspect(Run *run)
{
    jet2k_structure found = {0};
    run->results->status = jet2k_inspect(run->image, &run->cancel, &found, NULL);
    const uint64_t counts[] = {found.tile_parts, found.packets, found.ht_blocks, found.scans, found.lossless};
    memcpy(run->results->bytes, counts, run->results->size = sizeof counts);
}

static jet2k_encode_item encoding(Run *run, size_t index)
{
    const Case *c = run->of;
    jet2k_encode_item item = {{c->size.width, c->size.height, CHANNELS, 8},
                              {pixels, sample_count(c)},
                              c->coding,
                              {.write = append, .user = &run->results[index]}};
    item.options.backend = c->backend, item.options.cancel = run->cancel;
    return item;
}

/* Into memory from the library, which it must keep if it is cancelled. */
static void encode(Run *run)
{
    jet2k_encode_item item = encoding(run, 0);
    jet2k_output file = {0};
    run->results->status =
        jet2k_encode(run->context, &item.picture, &item.surface, &item.options, &file, NULL);
    assert_int_equal(!file.data, run->results->status != JET2K_OK);
    if (file.data) memcpy(run->results->bytes, file.data, run->results->size = file.size);
    free(file.data);
}

static void encode_batch(Run *run)
{
    jet2k_encode_item items[ITEMS];
    for (size_t i = 0; i < ITEMS; i++) items[i] = encoding(run, i);
    jet2k_status status = jet2k_encode_batch(run->context, items, ITEMS);
    for (size_t i = 0; i < ITEMS; i++) run->results[i].status = items[i].report.status;
    assert_first_failure(run, status);
}

static void encode_rows(Run *run)
{
    jet2k_encode_item item = encoding(run, 0);
    jet2k_encoder *encoder;
    run->results->status = jet2k_encoder_create(run->context, &item.picture, &item.options, &encoder, NULL);
    if (run->results->status) return;
    const size_t half = item.surface.size / 2;
    for (size_t at = 0; at < item.surface.size; at += half) {
        jet2k_status status =
            jet2k_encoder_push(encoder, &(jet2k_surface){pixels + at, half}, item.picture.height / 2, NULL);
        assert_int_equal(status, has_stopped(run) ? JET2K_ERROR_CANCELLED : JET2K_OK);
        if (status) break;
    }
    /* A cancelled encoder repeats its failure. */
    run->results->status = jet2k_encoder_finish(encoder, &item.output, NULL);
    jet2k_encoder_destroy(encoder);
}

static void recode(Run *run)
{
    jet2k_recode_item items[ITEMS];
    for (size_t i = 0; i < ITEMS; i++)
        items[i] =
            (jet2k_recode_item){i ? NULL : run->image,
                                run->source,
                                {{run->of->recoded, .backend = run->of->backend, .cancel = run->cancel}},
                                {.write = append, .user = &run->results[i]}};
    jet2k_status status = run->of->many
                              ? jet2k_recode_batch(run->context, items, ITEMS)
                              : jet2k_recode(run->image, &items->options, &items->output, &items->report);
    for (size_t i = 0; i < item_count(run); i++) run->results[i].status = items[i].report.status;
    assert_first_failure(run, status);
}

#define JP2 JET2K_FORMAT_JP2
#define JPH JET2K_FORMAT_JPH
#define CUDA .backend = JET2K_BACKEND_CUDA
/* clang-format off */
#define MANY_PACKETS {.precinct_count = 1, .precincts = (const jet2k_size[]){{8, 8}}}
/* clang-format on */

static const Case cases[] = {
    {"decode HT", decode, LARGE, {JPH}, 10},
    {"decode classic tiles", decode, SMALL, {JP2, .tile = {64, 64}}, 10},
    {"decode a plan of many blocks", decode, LARGE, {JPH, .block = {4, 8}, .quality = 95}, 100},
    {"decode rows", decode_rows, LARGE, {JPH, .tile = {128, 128}}, 10},
    {"decode a batch", decode_batch, SMALL, {JPH}, 10, .many = true},
    {"decode a tensor", decode_tensor, SMALL, {JPH, .quality = 50}, 10, .many = true},
    {"inspect many packets", inspect, LARGE, MANY_PACKETS, 20},
    {"inspect many tiles", inspect, SMALL, {JPH, .tile = {8, 12}}, 130},
    {"encode HT", encode, LARGE, {JPH}, 5},
    {"encode HT to a size", encode, SMALL, {JPH, .ratio = 10}, 10},
    {"encode HT to a PSNR", encode, SMALL, {JPH, .psnr = 40}, 10},
    {"encode classic", encode, SMALL, {JP2}, 5},
    {"encode classic to a size", encode, SMALL, {JP2, .ratio = 20, .layers = 2}, 10},
    {"encode classic to a PSNR", encode, SMALL, {JP2, .psnr = 30}, 10},
    {"encode a region of interest", encode, TINY, {JP2, .region_of_interest = {4, 4, 8, 8}}, 5},
    {"encode many packets", encode, SMALL, MANY_PACKETS, 5},
    {"encode rows", encode_rows, LARGE, {JPH}, 10},
    {"encode a batch", encode_batch, SMALL, {JPH}, 10, .many = true},
    {"recode to HT", recode, SMALL, {JP2}, 10, JPH},
    {"recode to classic", recode, SMALL, {JPH}, 10, JP2},
    {"recode packets", recode, LARGE, {JPH, .tile = {128, 128}}, 10, JPH},
    {"recode a batch", recode, TINY, {JP2}, 10, JPH, .many = true},
#ifdef JK_HAVE_JPEG
    {"decode JPEG", decode, LARGE, .least_questions = 5, .jpeg = true},
    {"decode progressive JPEG", decode, SMALL, .least_questions = 50, .jpeg = true, .progressive = true},
    {"decode JPEG rows", decode_rows, LARGE, .least_questions = 5, .jpeg = true},
    {"decode a batch of JPEG", decode_batch, SMALL, .least_questions = 10, .jpeg = true, .many = true},
    {"inspect JPEG", inspect, LARGE, .least_questions = 3, .jpeg = true},
    {"recode JPEG", recode, LARGE, .least_questions = 10, .jpeg = true},
    {"recode a batch of JPEG", recode, TINY, .least_questions = 10, .jpeg = true, .many = true},
#endif
#ifdef STANDIN_PATH
    {"decode on a GPU", decode, TINY, {JPH}, 5, CUDA},
    {"decode rows on a GPU", decode_rows, TINY, {JP2}, 5, CUDA},
    {"decode onto a GPU", decode_onto_device, TINY, {JPH}, 5, CUDA},
    {"decode a batch on a GPU", decode_batch, TINY, {JPH}, 10, CUDA, .many = true},
    {"encode to a PSNR on a GPU", encode, TINY, {JPH, .psnr = 30}, 10, CUDA},
    {"encode rows on a GPU", encode_rows, TINY, {JPH}, 5, CUDA},
    {"encode a batch on a GPU", encode_batch, TINY, {JP2, .ratio = 4}, 5, CUDA, .many = true},
#ifdef JK_HAVE_JPEG
    {"decode JPEG onto a GPU", decode_onto_device, TINY, .least_questions = 3, CUDA, .jpeg = true},
    {"recode JPEG on a GPU", recode, TINY, .least_questions = 10, CUDA, .jpeg = true, .many = true},
#endif
#endif
};

/* ---- Running them */

static Run run;

static void operate(void (*operation)(Run *), unsigned stop_at)
{
    run.stop_at = stop_at, run.asked = 0;
    for (size_t i = 0; i < ITEMS; i++) {
        run.results[i].run = &run, run.results[i].size = 0;
        memset(run.results[i].bytes, 0, sample_count(run.of));
    }
    operation(&run);
}

static void start_context(uint32_t threads)
{
    jet2k_context_destroy(run.context);
    assert_int_equal(jet2k_context_create(&(jet2k_context_options){threads}, &run.context, NULL), 0);
}

static void open_image(void) { assert_int_equal(jet2k_open(run.context, &run.source, &run.image, NULL), 0); }

#ifdef JK_HAVE_JPEG
static void make_jpeg(const Case *c, Result *file)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    file->size = ROOM;
    jpeg_mem_dest(&jpeg, &(uint8_t *){file->bytes}, &file->size);
    jpeg.image_width = c->size.width, jpeg.image_height = c->size.height;
    jpeg.input_components = CHANNELS, jpeg.in_color_space = JCS_RGB;
    jpeg_set_defaults(&jpeg);
    if (c->progressive) jpeg_simple_progression(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    for (size_t y = 0; y < c->size.height; y++)
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){pixels + y * c->size.width * CHANNELS}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
}
#endif

/* Makes the file that the case reads, and gives what the case yields with no callback. */
static const Result *prepare(const Case *c)
{
    static Result file, expected;
    alarm(SECONDS_FOR_A_HANG);
    run.of = c, run.cancel = (jet2k_cancel){0}, run.caller = pthread_self(), run.misbehaved = false;
    start_context(1);
    operate(encode, 0);
    file = *run.results;
#ifdef JK_HAVE_JPEG
    if (c->jpeg) make_jpeg(c, &file);
#endif
    run.source = (jet2k_source){file.bytes, file.size};
    open_image();
    operate(c->operate, 0);
    jet2k_close(run.image);
    expected = *run.results;
    assert_int_equal(expected.status, JET2K_OK);
    run.cancel = (jet2k_cancel){answer, &run};
    return &expected;
}

/* Returns how many items were finished. */
static size_t check_results(const Result *expected)
{
    size_t finished = 0;
    assert_false(run.misbehaved);
    for (const Result *result = run.results; result < run.results + item_count(&run); result++) {
        if (has_stopped(&run) && result->status == JET2K_ERROR_CANCELLED) continue;
        assert_int_equal(result->status, JET2K_OK);
        assert_int_equal(result->size, expected->size);
        assert_false(memcmp(result->bytes, expected->bytes, expected->size));
        finished++;
    }
    return finished;
}

static void cancel_at_every_question(const Case *c, const Result *expected, uint32_t threads)
{
    start_context(threads);
    bool kept_some = false;
    unsigned question = 0;
    for (bool stopped = true; stopped;) {
        open_image();
        operate(c->operate, ++question);
        stopped = has_stopped(&run);
        size_t finished = check_results(expected);
        /* Other threads may finish a batch while its caller asks. */
        if (stopped && (!c->many || threads == 1)) assert_true(finished < item_count(&run));
        if (question == 1) assert_int_equal(finished, 0);
        kept_some |= stopped && finished;
        operate(c->operate, 0);
        assert_int_equal(check_results(expected), item_count(&run));
        jet2k_close(run.image);
        assert_int_equal(run.context->engine.memory.in_use, 0);
    }
    if (threads > 1) return;
    assert_in_range(question - 1, c->least_questions, UINT_MAX);
    if (c->many && !c->backend) assert_true(kept_some);
}

static void test_case(void **state)
{
    const Case *c = *state;
    const Result *expected = prepare(c);
    cancel_at_every_question(c, expected, 1);
    if (!c->backend) cancel_at_every_question(c, expected, 3);
}

/* ---- Waiting */

static atomic_bool guest_is_writing;

/* The caller finishes its item, and the other thread is held in its own until the call is cancelled. */
static int write_in_turn(void *user, const void *data, size_t size)
{
    enum { QUESTIONS_WHILE_WAITING = 10 };
    (void)user, (void)data, (void)size;
    if (is_caller(&run)) {
        while (!guest_is_writing) usleep(100);
        run.stop_at = run.asked + QUESTIONS_WHILE_WAITING;
        return 0;
    }
    guest_is_writing = true;
    while (run.asked < UINT_MAX) usleep(100);
    return 0;
}

static int answer_and_release(void *user)
{
    int stops = answer(user);
    if (stops) run.asked = UINT_MAX;
    return stops;
}

static void a_caller_that_waits_for_another_thread_keeps_asking(void **state)
{
    (void)state;
    static const Case c = {"", encode, SMALL};
    prepare(&c);
    start_context(2);
    run.cancel.requested = answer_and_release, run.stop_at = 0, run.asked = 0;
    jet2k_encode_item items[] = {encoding(&run, 0), encoding(&run, 1)};
    items[0].output.write = items[1].output.write = write_in_turn;
    jet2k_encode_batch(run.context, items, COUNT_OF(items));
    assert_int_equal(run.asked, UINT_MAX);
    assert_false(run.misbehaved);
}

static int count_down(void *left) { return !--*(int *)left; }

/* By its tenth question, the outer call is reading the only tile. */
static int decode_meanwhile(void *status)
{
    int questions = 20;
    jet2k_surface surface = surface_for(run.results);
    if (++run.asked == 10)
        *(jet2k_status *)status = jet2k_decode(
            run.image, &(jet2k_decode_options){.cancel = {count_down, &questions}}, &surface, NULL);
    return 0;
}

static void a_call_that_waits_for_anothers_tile_is_cancelled_alone(void **state)
{
    (void)state;
    const Case c = {"", inspect, LARGE, MANY_PACKETS};
    const Result *expected = prepare(&c);
    jet2k_status inner = JET2K_OK;
    run.cancel = (jet2k_cancel){decode_meanwhile, &inner};
    open_image();
    operate(inspect, 0);
    jet2k_close(run.image);
    assert_int_equal(inner, JET2K_ERROR_CANCELLED);
    assert_int_equal(check_results(expected), 1);
}

int main(void)
{
#ifdef STANDIN_PATH
    if (!dlopen(STANDIN_PATH, RTLD_NOW)) return puts(dlerror()), EXIT_FAILURE;
#endif
#ifdef STANDIN_NVJPEG_PATH
    if (!dlopen(STANDIN_NVJPEG_PATH, RTLD_NOW)) return puts(dlerror()), EXIT_FAILURE;
#endif
    jk_question_interval = 0;
    for (uint32_t i = 0; i < ROOM; i++)
        pixels[i] = (uint8_t)(i / CHANNELS % 61 + (i * i * 2654435761u >> 27));
    struct CMUnitTest tests[COUNT_OF(cases) + 2] = {
        cmocka_unit_test(a_caller_that_waits_for_another_thread_keeps_asking),
        cmocka_unit_test(a_call_that_waits_for_anothers_tile_is_cancelled_alone),
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        tests[2 + i] = (struct CMUnitTest){cases[i].name, test_case, .initial_state = (void *)&cases[i]};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    jet2k_context_destroy(run.context);
    return failures;
}
