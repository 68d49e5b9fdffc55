/* What python_bench.py holds the package against: the same work on one thread, repeated in C with the same
 * buffers. Each call returns the size of its result, or 0 on failure. */
#include <jet2k.h>

static jet2k_context *context;

JET2K_API size_t repeat_decode(int count, const void *file, size_t file_size, void *samples, size_t size)
{
    jet2k_status status = context ? JET2K_OK : jet2k_context_create(NULL, &context, NULL);
    const jet2k_decode_options options = {.threads = 1};
    jet2k_shape shape = {0};
    while (!status && count--) {
        jet2k_image *image = NULL;
        status = jet2k_open(context, &(jet2k_source){file, file_size}, &image, NULL);
        if (!status) status = jet2k_get_shape(image, &options, &shape, NULL);
        if (!status) status = jet2k_decode(image, &options, &(jet2k_surface){samples, size}, NULL);
        jet2k_close(image);
    }
    return status ? 0 : shape.size;
}

/* `picture` is height, width, channels and bits. */
JET2K_API size_t repeat_encode(int count, void *file, size_t capacity, void *samples, size_t size,
                               const uint32_t picture[4], bool ht, double qstep, double ratio)
{
    jet2k_status status = context ? JET2K_OK : jet2k_context_create(NULL, &context, NULL);
    const jet2k_encode_options options = {ht ? JET2K_FORMAT_JHC : JET2K_FORMAT_J2K, .qstep = qstep,
                                          .ratio = ratio, .threads = 1};
    jet2k_output output = {file, capacity};
    while (!status && count--)
        status = jet2k_encode(context, &(jet2k_picture){picture[1], picture[0], picture[2], picture[3]},
                              &(jet2k_surface){samples, size}, &options, &output, NULL);
    return status ? 0 : output.size;
}
