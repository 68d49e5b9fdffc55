/* One opened image, on which several threads make different calls at once. */
#include "races.h"

#include "base/cancel.h"
#include "jpeg/sample.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct Subject {
    jet2k_context *context;
    jet2k_source source;
    jet2k_image *image;
} Subject;

typedef enum { FROM_MEMORY, FROM_PATH, FROM_CALLBACK } SourceKind;

/* Relaxed, so that counting orders nothing. */
static atomic_uint reads;

static int read_memory(void *data, uint64_t offset, void *buffer, size_t size)
{
    atomic_fetch_add_explicit(&reads, 1, memory_order_relaxed);
    memcpy(buffer, (const uint8_t *)data + offset, size);
    return 0;
}

enum { REWRITE = 2, INSPECT = 4, CHANGE_CODER = 7, CALL_COUNT = 12 };

/* Every caller starts with a window, so that the tiles are found and read under contention. */
static Digest make_call(void *argument, unsigned number)
{
    typedef jet2k_decode_options Options;
    const Subject *subject = argument;
    jet2k_image *image = subject->image;
    const jet2k_coder coder = jet2k_get_info(image)->coder;
    const jet2k_format same = coder == JET2K_CODER_CLASSIC ? JET2K_FORMAT_JP2 : JET2K_FORMAT_JPH;
    const jet2k_format other = coder == JET2K_CODER_HT ? JET2K_FORMAT_J2K : JET2K_FORMAT_JHC;
    const uint32_t reduce = coder == JET2K_CODER_HUFFMAN ? 0 : 1;
    switch (number) {
    case 0: return decoded(image, (Options){.region = {100, 90, 70, 130}});
    case 1: return decoded(image, (Options){0});
    case REWRITE:
        return recoded(image,
                       (jet2k_recode_options){{same, .has_progression = true, .progression = JET2K_CPRL}});
    case 3: return decoded(image, (Options){.region = {60, 60, 200, 200}, .reduce = 1, .layers = 1});
    case INSPECT: return inspected(image, NULL);
    case 5: return decoded_by_rows(image, (Options){.region = {130, 0, 200, HEIGHT}});
    case 6: return decoded_by_rows(image, (Options){.region = {90, 30, 64, 300}, .view = JET2K_VIEW_GRAY});
    case CHANGE_CODER: return recoded(image, (jet2k_recode_options){{other}, .reduce = reduce});
    case 8: return decoded(image, (Options){.reduce = 2});
    case 9: return decoded_in_batch(subject->context, image, &subject->source);
    case 10: return decoded(image, (Options){.view = JET2K_VIEW_GRAY, .region = {0, 0, 150, HEIGHT}});
    default:
        return decoded(image, (Options){.component_count = 1, .components = (uint32_t[]){2}, .reduce = 1});
    }
}

/* Recoding remembers no tiles, and needs more memory than a small limit leaves. */
static Digest make_lean_call(void *subject, unsigned number)
{
    return make_call(subject, number == REWRITE || number == CHANGE_CODER ? INSPECT : number);
}

typedef struct Patience {
    unsigned questions; /* not atomic, since only the caller may be asked */
    bool has_ended;
} Patience;

static int has_run_out(void *argument)
{
    Patience *patience = argument;
    return patience->has_ended = !patience->questions--;
}

static Digest make_cancellable_call(const Subject *subject, unsigned kind, jet2k_cancel cancel)
{
    const jet2k_encode_options file = {JET2K_FORMAT_JHC, .cancel = cancel};
    switch (kind) {
    case 0: return decoded(subject->image, (jet2k_decode_options){.cancel = cancel});
    case 1: return decoded_by_rows(subject->image, (jet2k_decode_options){.cancel = cancel});
    case 2: return inspected(subject->image, &cancel);
    case 3: return recoded(subject->image, (jet2k_recode_options){file});
    default: return encoded(subject->context, encoding_of(HEIGHT, file));
    }
}

/* How often the caller is asked depends on the other threads, so a call may also finish. */
static Digest cancel_then_call(void *subject, unsigned number)
{
    Patience patience = {1 + number};
    Digest digest = make_cancellable_call(subject, number % 5, (jet2k_cancel){has_run_out, &patience});
    return digest == FAILED || (digest == CANCELLED) != patience.has_ended ? FAILED
                                                                           : make_call(subject, number);
}

static Subject open_subject(jet2k_source source, uint32_t threads, uint64_t memory_limit)
{
    Subject subject = {new_context(threads, memory_limit), source};
    if (threads > 1) expose_races(subject.context);
    assert_int_equal(jet2k_open(subject.context, &source, &subject.image, NULL), JET2K_OK);
    return subject;
}

static void close_subject(const Subject *subject)
{
    jet2k_close(subject->image);
    jet2k_context_destroy(subject->context);
    expose_races(NULL);
}

static bool has_forgotten_tiles(jet2k_image *image)
{
    inspected(image, NULL);
    reads = 0;
    inspected(image, NULL);
    return reads;
}

/* Frees the file. With a memory limit, the image must be too large to be remembered. */
static void share(Job *job, jet2k_source file, SourceKind kind, uint64_t memory_limit)
{
    char path[] = P_tmpdir "/jet2k-XXXXXX";
    const jet2k_source sources[] = {
        file, {.path = path}, {NULL, file.size, NULL, read_memory, (void *)file.data}};
    if (kind == FROM_PATH) {
        int descriptor = mkstemp(path);
        assert_int_equal(write(descriptor, file.data, file.size), file.size);
        close(descriptor);
    }
    Crowd crowd = {job, CALL_COUNT, CALL_COUNT / CALLERS + 1};
    Subject subject = open_subject(sources[kind], POOL_THREADS + 1, memory_limit);
    run_crowd(&crowd, &subject);
    if (memory_limit) assert_true(has_forgotten_tiles(subject.image));
    close_subject(&subject);
    if (kind == FROM_PATH) unlink(path);

    subject = open_subject(file, 1, 0);
    assert_crowd_agrees(&crowd, &subject);
    close_subject(&subject);
    free((void *)file.data);
}

void threads_share_an_image(void **state)
{
    (void)state;
    jet2k_encode_options options = {
        .precinct_count = 1, .precincts = &(jet2k_size){64, 64}, .packet_lengths = JET2K_ON};
    share(make_call, new_file(HEIGHT, options), FROM_CALLBACK, 0);

    options.format = JET2K_FORMAT_JP2, options.ratio = 40, options.layers = 3,
    options.tile = (jet2k_size){170, 280};
    options.tile_part_lengths = JET2K_ON, options.tile_parts = JET2K_BY_RESOLUTION;
    share(make_call, new_file(HEIGHT, options), FROM_PATH, 0);

    jet2k_source cut_short = new_file(HEIGHT, (jet2k_encode_options){JET2K_FORMAT_JHC, .tile = {128, 128}});
    cut_short.size -= cut_short.size / 3;
    share(make_call, cut_short, FROM_MEMORY, 0);
}

void threads_share_an_image_that_forgets_tiles(void **state)
{
    (void)state;
    const jet2k_encode_options options = {
        .tile = {12, 12}, .has_levels = true, .levels = 2, .tile_part_lengths = JET2K_ON};
    share(make_lean_call, new_file(HEIGHT, options), FROM_CALLBACK, 24 << 20);
}

void threads_cancel_calls_beside_others(void **state)
{
    (void)state;
    const uint64_t usual_interval = jk_question_interval;
    const jet2k_encode_options options = {JET2K_FORMAT_J2K, .ratio = 40, .tile = {120, 280}};
    jk_question_interval = 0;
    share(cancel_then_call, new_file(HEIGHT, options), FROM_CALLBACK, 0);
    jk_question_interval = usual_interval;
}

#ifdef JK_HAVE_JPEG
void threads_share_a_jpeg_image(void **state)
{
    (void)state;
    jet2k_report report;
    size_t size = PICTURE_SIZE;
    uint8_t *data = malloc(size);
    assert_false(jk_write_sample_jpeg(pixels, (jet2k_size){WIDTH, HEIGHT},
                                      (JpegSampling){CHANNELS, true, 2, 2}, data, &size, &report));
    share(make_call, (jet2k_source){data, size}, FROM_CALLBACK, 0);
}
#endif
