/* Prints hashes of what the library makes of the files that are named, and of some pictures of its own, for
 * scripts/test-arm to compare between machines. */
#include "jet2k.h"
#include "random.h"

#include <inttypes.h>
#include <stdio.h>

static jet2k_context *context;
static jet2k_report report;

static void require(jet2k_status status, const char *name)
{
    if (status == JET2K_OK) return;
    fprintf(stderr, "%s: %s\n", name, report.message);
    exit(EXIT_FAILURE);
}

static void print_hash(const char *name, const char *what, const uint8_t *data, size_t size)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        if (size - at >= sizeof word)
            word = load_le64(data + at);
        else
            memcpy(&word, data + at, size - at);
        hash = (hash ^ hash >> 29 ^ word) * 0x9E3779B97F4A7C15U;
    }
    printf("%s, %s: %zu bytes, %016" PRIx64 "\n", name, what, size, hash);
}

static void decode(const char *name, jet2k_source source)
{
    jet2k_image *image;
    jet2k_shape shape;
    require(jet2k_open(context, &source, &image, &report), name);
    const jet2k_decode_options options = {.view = jet2k_get_info(image)->container == JET2K_CONTAINER_NONE
                                                      ? JET2K_VIEW_COMPONENTS
                                                      : JET2K_VIEW_PICTURE};
    require(jet2k_get_shape(image, &options, &shape, &report), name);
    const jet2k_surface surface = {noisy_buffer(shape.size), shape.size};
    require(jet2k_decode(image, &options, &surface, &report), name);
    print_hash(name, "samples", surface.data, shape.size);
    free(surface.data);
    jet2k_close(image);
}

static void print_file(const char *name, jet2k_output output)
{
    print_hash(name, "file", output.data, output.size);
    decode(name, (jet2k_source){output.data, output.size});
    free(output.data);
}

/* Ramps, under noise that grows from nothing at the top. */
static jet2k_surface draw(const jet2k_picture *picture)
{
    const size_t size = picture->bits > 16 ? 4 : picture->bits > 8 ? 2 : 1;
    const size_t row = (size_t)picture->width * picture->channel_count, count = row * picture->height;
    const jet2k_surface surface = {noisy_buffer(count * size), count * size};
    for (size_t i = 0; i < count; i++) {
        const uint64_t y = i / row,
                       ramp = (i % row + y * (i % picture->channel_count)) << picture->bits >> 10;
        const uint64_t noise = low_bits(random_bits() >> 32, y * picture->bits / picture->height);
        store_integer(surface.data, (int64_t)i, (int)size, (int64_t)low_bits(ramp + noise, picture->bits));
    }
    return surface;
}

static void recode(const char *name, const jet2k_output *file, jet2k_format format)
{
    jet2k_image *image;
    jet2k_output output = {0};
    require(jet2k_open(context, &(jet2k_source){file->data, file->size}, &image, &report), name);
    require(jet2k_recode(image, &(jet2k_recode_options){{format}}, &output, &report), name);
    jet2k_close(image);
    print_file(name, output);
}

static void encode(const jet2k_picture *picture)
{
    static const jet2k_encode_options goals[] = {{0}, {.quality = 70}, {.ratio = 12}, {.psnr = 38}};
    const jet2k_surface surface = draw(picture);
    for (size_t i = 0; i < 2 * COUNT_OF(goals); i++) {
        char name[64];
        jet2k_output output = {0};
        jet2k_encode_options options = goals[i / 2];
        options.format = i % 2 ? JET2K_FORMAT_JP2 : JET2K_FORMAT_JPH;
        options.block = (jet2k_size){32, 32}; /* enough of them to fill lanes */
        snprintf(name, sizeof name, "%u bits, goal %zu, %s", picture->bits, i / 2, i % 2 ? "classic" : "HT");
        require(jet2k_encode(context, picture, &surface, &options, &output, &report), name);
        if (options.ratio) recode(name, &output, i % 2 ? JET2K_FORMAT_JPH : JET2K_FORMAT_JP2);
        print_file(name, output);
    }
    free(surface.data);
}

int main(int argc, char **argv)
{
    static const jet2k_picture pictures[] = {{173, 131, 3, 8}, {201, 150, 1, 16}, {97, 70, 2, 22}};
    require(jet2k_context_create(&(jet2k_context_options){.threads = 2}, &context, &report), "the context");
    for (size_t i = 0; i < COUNT_OF(pictures); i++) encode(&pictures[i]);
    for (int i = 1; i < argc; i++) decode(argv[i], (jet2k_source){.path = argv[i]});
    jet2k_context_destroy(context);
    return 0;
}
