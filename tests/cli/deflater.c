#include "picture/deflater.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include <cmocka.h>

enum { MOST_BYTES = 600 << 10 };

typedef struct Stream {
    size_t size;
    uint8_t data[2 * MOST_BYTES];
} Stream;

static bool append(void *user, const uint8_t *data, size_t size)
{
    Stream *stream = user;
    assert_true(size <= sizeof stream->data - stream->size);
    memcpy(stream->data + stream->size, data, size);
    stream->size += size;
    return true;
}

static void compress_into(Stream *stream, const uint8_t *data, size_t size)
{
    stream->size = 0;
    Deflater *deflater = deflater_create(&(Job){.threads = 1}, append, stream);
    assert_true(deflater && deflater_write(deflater, data, size) && deflater_finish(deflater));
    deflater_destroy(deflater);
}

static void zlib_reads_pieces_of_any_size_and_content(void **state)
{
    (void)state;
    static const size_t sizes[] = {1, 2, 3, 9, 300, 65536, 256 << 10, (256 << 10) + 1, MOST_BYTES};
    static uint8_t data[MOST_BYTES], read_back[MOST_BYTES];
    static Stream stream;
    for (unsigned mask = 0; mask < 256; mask = 2 * mask + 1) {
        for (size_t i = 0; i < MOST_BYTES; i++) data[i] = (uint8_t)(random() & mask);
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            compress_into(&stream, data, sizes[i]);
            uLongf size = sizeof read_back;
            assert_int_equal(uncompress(read_back, &size, stream.data, stream.size), Z_OK);
            assert_int_equal(size, sizes[i]);
            assert_memory_equal(read_back, data, size);
        }
    }
}

/* Each spacer moves the next deflater. ISA-L's fault shows at one address in 8192. */
static void the_bytes_are_the_same_at_any_address(void **state)
{
    (void)state;
    static void *spacers[2 * 8192];
    static uint8_t rows[8 << 10];
    static Stream first, again;
    for (size_t i = 0; i < sizeof rows; i += 512) rows[i] = 4;
    compress_into(&first, rows, sizeof rows);
    for (size_t i = 0; i < COUNT_OF(spacers); i++) {
        spacers[i] = malloc(64 << 10);
        compress_into(&again, rows, sizeof rows);
        assert_int_equal(again.size, first.size);
        assert_memory_equal(again.data, first.data, first.size);
    }
    for (size_t i = 0; i < COUNT_OF(spacers); i++) free(spacers[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zlib_reads_pieces_of_any_size_and_content),
        cmocka_unit_test(the_bytes_are_the_same_at_any_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
