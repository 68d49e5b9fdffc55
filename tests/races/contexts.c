/* Contexts that several threads make, use and end. */
#include "races.h"

#include <stdlib.h>

static Digest use_own_context(void *unused, unsigned number)
{
    (void)unused;
    jet2k_context *context;
    if (jet2k_context_create(&(jet2k_context_options){.threads = 1}, &context, NULL)) return FAILED;
    const jet2k_encode_options options = {(jet2k_format)number, .quality = number % 2 * 80};
    Digest digest = encoded_and_decoded(context, encoding_of(40, options));
    jet2k_context_destroy(context);
    return digest;
}

/* The process builds its tables on their first use, so no call may come before this test. */
void threads_make_the_first_contexts(void **state)
{
    (void)state;
    Crowd crowd = {use_own_context, 4, 4};
    run_crowd(&crowd, NULL);
    assert_crowd_agrees(&crowd, NULL);
}

static Digest encode_somehow(void *context, unsigned number)
{
    typedef jet2k_encode_options Options;
    enum { CLASSIC_HEIGHT = 70 }; /* enough for all the threads */
    jet2k_figure figures[8];
    if (!jet2k_take_profile(context, figures, COUNT_OF(figures))) return FAILED;
    if (jet2k_context_set_limits(context, number % 2 ? "memory=1G,tiles=99" : "memory=0,tiles=0", NULL))
        return FAILED;
    switch (number) {
    case 0: return encoded_and_decoded(context, encoding_of(HEIGHT, (Options){.tile = {200, 150}}));
    case 1:
        return encoded(context,
                       encoding_of(CLASSIC_HEIGHT, (Options){JET2K_FORMAT_JP2, .ratio = 30, .layers = 3}));
    case 2: return encoded_by_rows(context, encoding_of(HEIGHT, (Options){.ratio = 40}));
    case 3: return encoded_in_batch(context);
    case 4: return encoded(context, encoding_of(CLASSIC_HEIGHT, (Options){JET2K_FORMAT_J2K, .psnr = 40}));
    case 5: return encoded(context, encoding_of(HEIGHT, (Options){.psnr = 40}));
    case 6: return encoded_by_rows(context, encoding_of(CLASSIC_HEIGHT, (Options){JET2K_FORMAT_JP2}));
    default:
        return encoded(context, encoding_of(CLASSIC_HEIGHT, (Options){JET2K_FORMAT_J2K,
                                                                      .region_of_interest = {9, 9, 50, 50}}));
    }
}

/* It has started no thread yet. */
void threads_encode_on_one_context(void **state)
{
    (void)state;
    jet2k_context *shared = new_context(POOL_THREADS + 1, 0), *own = new_context(1, 0);
    Crowd crowd = {encode_somehow, 8, 2};
    expose_races(shared);
    run_crowd(&crowd, shared);
    jet2k_context_destroy(shared);
    expose_races(NULL);
    assert_crowd_agrees(&crowd, own);
    jet2k_context_destroy(own);
}

static Digest decode_and_close(void *images, unsigned number)
{
    jet2k_image *image = ((jet2k_image **)images)[number];
    Digest digest = decoded(image, (jet2k_decode_options){.region = {number, 0, 200, 100}});
    jet2k_close(image);
    return digest;
}

static void open_images_and_end_context(jet2k_image *images[CALLERS], const jet2k_source *file,
                                        uint32_t threads)
{
    jet2k_context *context = new_context(threads, 0);
    for (unsigned i = 0; i < CALLERS; i++)
        assert_int_equal(jet2k_open(context, file, &images[i], NULL), JET2K_OK);
    jet2k_context_destroy(context);
}

/* Whichever thread closes the last one ends the context and its threads. */
void images_outlive_their_context(void **state)
{
    (void)state;
    const jet2k_source file = new_file(100, (jet2k_encode_options){.tile = {32, 32}});
    jet2k_image *images[CALLERS];
    Crowd crowd = {decode_and_close, CALLERS, 1};
    open_images_and_end_context(images, &file, POOL_THREADS + 1);
    run_crowd(&crowd, images);
    open_images_and_end_context(images, &file, 1);
    assert_crowd_agrees(&crowd, images);
    free((void *)file.data);
}
