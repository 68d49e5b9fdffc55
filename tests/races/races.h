/* Threads only compute digests, since cmocka's assertions belong to the main thread. */
#ifndef JK_TESTS_RACES_H
#define JK_TESTS_RACES_H

#include "base/memory.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* ---- crowd.c */

enum { CALLERS = 4, POOL_THREADS = 3, MOST_JOBS = 32 };

/* Of all that a job gave, and odd; or one of these. */
typedef uint64_t Digest;
enum { FAILED = 0, CANCELLED = 2 };

typedef Digest Job(void *subject, unsigned number);

Digest digest_of(const void *data, size_t size);

typedef struct Result {
    unsigned number;
    Digest digest;
} Result;

/* CALLERS threads start together. Each runs `each` of the `count` jobs, from a place of its own. */
typedef struct Crowd {
    Job *job;
    unsigned count, each;
    Result results[CALLERS][MOST_JOBS];
} Crowd;

void run_crowd(Crowd *crowd, void *subject);
/* Runs each job alone, on an equal subject. */
void assert_crowd_agrees(const Crowd *crowd, void *subject);

jet2k_context *new_context(uint32_t threads, uint64_t memory_limit);

/* The memory pool hides races from ThreadSanitizer: its lock orders nearly all that threads do, and it keeps
 * what is released. Under that sanitizer, this context's pool does neither. NULL ends that. */
void expose_races(jet2k_context *context);

/* ---- calls.c */

enum { WIDTH = 330, HEIGHT = 400, CHANNELS = 3, PICTURE_SIZE = WIDTH * HEIGHT * CHANNELS };

extern uint8_t pixels[PICTURE_SIZE];
void draw_pixels(void);

/* The top rows of the pixels. */
jet2k_encode_item encoding_of(uint32_t height, jet2k_encode_options options);
/* The caller frees its data. */
jet2k_source new_file(uint32_t height, jet2k_encode_options options);

Digest decoded(jet2k_image *image, jet2k_decode_options options);
Digest decoded_by_rows(jet2k_image *image, jet2k_decode_options options);
Digest decoded_in_batch(jet2k_context *context, jet2k_image *image, const jet2k_source *source);
Digest inspected(jet2k_image *image, const jet2k_cancel *cancel);
Digest recoded(jet2k_image *image, jet2k_recode_options options);
Digest encoded(jet2k_context *context, jet2k_encode_item item);
Digest encoded_by_rows(jet2k_context *context, jet2k_encode_item item);
Digest encoded_in_batch(jet2k_context *context);
Digest encoded_and_decoded(jet2k_context *context, jet2k_encode_item item);

/* ---- The tests */

void callers_share_a_pool(void **state);
void a_pool_ends_while_its_threads_start(void **state);
void threads_share_working_memory(void **state);

void threads_make_the_first_contexts(void **state);
void threads_encode_on_one_context(void **state);
void images_outlive_their_context(void **state);

void threads_share_an_image(void **state);
void threads_share_an_image_that_forgets_tiles(void **state);
void threads_cancel_calls_beside_others(void **state);
void threads_share_a_jpeg_image(void **state);

void threads_use_the_drop_in(void **state);

#endif
