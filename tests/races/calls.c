/* The public calls, each giving a digest. */
#include "races.h"

#include <stdlib.h>

uint8_t pixels[PICTURE_SIZE];

/* Mostly smooth, since coded bytes are what takes time under a sanitizer. */
void draw_pixels(void)
{
    for (unsigned i = 0; i < PICTURE_SIZE; i++) {
        unsigned x = i / CHANNELS % WIDTH, y = i / CHANNELS / WIDTH;
        bool is_speck = (x * 7 + y * y) % 509 == 0;
        pixels[i] = (uint8_t)(is_speck ? i * i : 40 * (i % CHANNELS) + x / 64 * 16 + y / 48 * 8);
    }
}

jet2k_encode_item encoding_of(uint32_t height, jet2k_encode_options options)
{
    return (jet2k_encode_item){{WIDTH, height, CHANNELS, 8}, {pixels, sizeof pixels}, options};
}

static Digest joined(Digest a, Digest b)
{
    return a && b ? digest_of((Digest[]){a, b}, 2 * sizeof a) : FAILED;
}

static Digest digest_of_result(jet2k_status status, const void *data, size_t size)
{
    if (status == JET2K_ERROR_CANCELLED) return CANCELLED;
    return is_error(status) ? FAILED : joined(1 + status, digest_of(data, size));
}

static Digest digest_of_output(jet2k_status status, jet2k_output *output)
{
    Digest digest = digest_of_result(status, output->data, output->size);
    free(output->data);
    return digest;
}

Digest decoded(jet2k_image *image, jet2k_decode_options options)
{
    jet2k_shape shape;
    jet2k_status status = jet2k_get_shape(image, &options, &shape, NULL);
    if (is_error(status)) return digest_of_result(status, NULL, 0);
    const jet2k_surface surface = {malloc(shape.size), shape.size};
    Digest digest = digest_of_result(jet2k_decode(image, &options, &surface, NULL), surface.data, shape.size);
    free(surface.data);
    return digest;
}

/* Row by row, since the thread count decides how many come in a call. */
static int add_rows(void *user, const jet2k_rows *rows, uint32_t plane_count)
{
    Digest *digest = user;
    for (size_t y = 0; y < rows->row_count; y++)
        *digest = joined(*digest, digest_of((uint8_t *)rows->data + y * rows->row_pitch, rows->row_pitch));
    return plane_count != 1;
}

Digest decoded_by_rows(jet2k_image *image, jet2k_decode_options options)
{
    Digest digest = 1;
    jet2k_status status = jet2k_decode_rows(image, &options, &(jet2k_sink){add_rows, &digest}, NULL);
    return digest_of_result(status, &digest, sizeof digest);
}

Digest decoded_in_batch(jet2k_context *context, jet2k_image *image, const jet2k_source *source)
{
    enum { SIDE = 96, COUNT = 4, SIZE = COUNT * SIDE * SIDE * CHANNELS };
    jet2k_batch_item items[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        items[i] = (jet2k_batch_item){i ? image : NULL, *source, {.region = {70 * i, 90 * i, SIDE, SIDE}}};
    const jet2k_tensor tensor = {malloc(SIZE), SIZE, SIDE, SIDE, CHANNELS, JET2K_SAMPLE_U8, JET2K_PLANAR};
    Digest digest = digest_of_result(jet2k_decode_tensor(context, items, COUNT, &tensor), tensor.data, SIZE);
    free(tensor.data);
    return digest;
}

Digest inspected(jet2k_image *image, const jet2k_cancel *cancel)
{
    jet2k_structure s;
    jet2k_status status = jet2k_inspect(image, cancel, &s, NULL);
    const uint64_t facts[] = {s.tile_parts, s.packets, s.classic_blocks, s.ht_blocks, s.lossless, s.scans};
    return digest_of_result(status, facts, sizeof facts);
}

Digest recoded(jet2k_image *image, jet2k_recode_options options)
{
    jet2k_output output = {0};
    return digest_of_output(jet2k_recode(image, &options, &output, NULL), &output);
}

static jet2k_status encode(jet2k_context *context, jet2k_encode_item *item)
{
    return jet2k_encode(context, &item->picture, &item->surface, &item->options, &item->output, NULL);
}

jet2k_source new_file(uint32_t height, jet2k_encode_options options)
{
    jet2k_context *context = new_context(1, 0);
    jet2k_encode_item item = encoding_of(height, options);
    assert_int_equal(encode(context, &item), JET2K_OK);
    jet2k_context_destroy(context);
    return (jet2k_source){item.output.data, item.output.size};
}

Digest encoded(jet2k_context *context, jet2k_encode_item item)
{
    return digest_of_output(encode(context, &item), &item.output);
}

Digest encoded_by_rows(jet2k_context *context, jet2k_encode_item item)
{
    enum { ROWS = 150, PITCH = WIDTH * CHANNELS };
    jet2k_encoder *encoder;
    if (jet2k_encoder_create(context, &item.picture, &item.options, &encoder, NULL)) return FAILED;
    for (uint32_t y = 0; y < item.picture.height; y += ROWS) {
        item.surface.offset = (size_t)y * PITCH;
        jet2k_encoder_push(encoder, &item.surface, MIN(ROWS, item.picture.height - y), NULL);
    }
    jet2k_status status = jet2k_encoder_finish(encoder, &item.output, NULL); /* which repeats a failure */
    jet2k_encoder_destroy(encoder);
    return digest_of_output(status, &item.output);
}

Digest encoded_in_batch(jet2k_context *context)
{
    jet2k_encode_item items[4];
    for (unsigned i = 0; i < COUNT_OF(items); i++)
        items[i] = encoding_of(20 + 9 * i, (jet2k_encode_options){(jet2k_format)i, .quality = 25 * i});
    jet2k_encode_batch(context, items, COUNT_OF(items));
    Digest digest = 1;
    for (unsigned i = 0; i < COUNT_OF(items); i++)
        digest = joined(digest, digest_of_output(items[i].report.status, &items[i].output));
    return digest;
}

Digest encoded_and_decoded(jet2k_context *context, jet2k_encode_item item)
{
    jet2k_image *image = NULL;
    jet2k_status status = encode(context, &item);
    if (!status)
        status = jet2k_open(context, &(jet2k_source){item.output.data, item.output.size}, &image, NULL);
    Digest samples = status ? FAILED : decoded(image, (jet2k_decode_options){0});
    jet2k_close(image);
    return joined(samples, digest_of_output(status, &item.output));
}
