/* Random blocks must give the same bytes on every instruction set and at every sample size, and come back
 * exactly through the decoder. All buffers have their exact sizes and start with noise. */
#include "../support/ht_encoder.h"
#include "../support/random.h"
#include "block/ht/ht.h"
#include "block/ht_encoder/ht_encoder.h"
#include "ht_textures.h"
#include "simd/isa.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const HtEncoderKernels *const encoders[ISA_COUNT] = {EACH_ISA(jk_ht_encoder_kernels)};

typedef struct Segment {
    uint8_t *bytes;
    size_t size;
    int planes;
} Segment;

static Segment encode(Isa isa, int size)
{
    size_t pitch = size * (block.width + random_between(0, 40)), offset = size * random_between(0, 31);
    uint8_t *rows = noisy_buffer(offset + (block.height - 1) * pitch + size * block.width + SAMPLES_SLACK);
    for (int y = 0; y < block.height; y++)
        for (int x = 0; x < block.width; x++)
            store_integer(rows + offset + y * pitch, x, size, block.samples[y * block.width + x]);
    BlockSamples samples = {rows + offset, pitch, block.width, block.height, size};
    Segment segment = {.bytes = noisy_buffer(HT_ENCODED_ROOM), .planes = -1};
    void *scratch = noisy_buffer(HT_ENCODER_SCRATCH);
    jk_ht_encoder_initialise(encoders[isa]);
    segment.size = jk_ht_encode(encoders[isa], &samples, segment.bytes, &segment.planes, scratch);
    free(scratch);
    free(rows);
    return segment;
}

static void check_decodes(Segment segment)
{
    static int64_t halves[MAX_BLOCK_AREA + DECODED_BLOCK_SLACK / sizeof(int64_t)];
    uint8_t *padded = noisy_buffer(segment.size + 2 * BLOCK_PADDING);
    uint32_t length = segment.size;
    CodedBlock coded = {.data = memcpy(padded + BLOCK_PADDING, segment.bytes, length),
                        .segment_lengths = &length,
                        .size = length,
                        .width = block.width,
                        .height = block.height,
                        .segment_count = 1,
                        .planes = segment.planes,
                        .passes = 1,
                        .style = STYLE_HT};
    void *storage = noisy_buffer(jk_ht_storage_size(&coded, 1));
    void *scratch = noisy_buffer(jk_ht_scratch_size(&coded, 1));
    int size = decoded_sample_size(ht_decoded_planes(&coded));
    DecodedBlock decoded = {halves, jk_ht_pitch(&coded, size), size, true};
    HtPrepared prepared;
    jk_ht_initialise(&jk_ht_kernels_portable);
    jk_ht_prepare(&jk_ht_kernels_portable, &coded, 1, &prepared, storage, scratch);
    jk_ht_decode(&jk_ht_kernels_portable, &prepared, 1, &decoded, scratch);
    assert_false(decoded.damaged);
    for (int i = 0; i < block.width * block.height; i++)
        if (load_integer(halves, i, size) / 2 != block.samples[i])
            fail_msg("sample %d of a %dx%d block of %d planes is wrong", i, block.width, block.height,
                     segment.planes);
    free(scratch);
    free(storage);
    free(padded);
}

/* A lenient decoder would not notice these, but a search for markers would. */
static void check_no_markers(Segment segment)
{
    for (size_t i = 0; i < segment.size; i++)
        if (segment.bytes[i] == 0xFF) assert_true(i + 1 < segment.size && segment.bytes[i + 1] <= 0x8F);
}

/* Returns the segment's size. */
static size_t check_block(void)
{
    Segment wanted = encode(ISA_PORTABLE, sizeof(int64_t));
    assert_int_equal(wanted.planes, planes_of_block());
    assert_int_equal(wanted.size == 0, wanted.planes == 0);
    check_no_markers(wanted);
    if (wanted.size) check_decodes(wanted);
    for (Isa isa = 0; isa < ISA_COUNT; isa++) {
        for (int size = 2; size <= 8 && jk_isa_usable(isa); size *= 2) {
            if (wanted.planes >= 8 * size) continue;
            Segment got = encode(isa, size);
            if (got.planes != wanted.planes || got.size != wanted.size ||
                memcmp(got.bytes, wanted.bytes, got.size) != 0)
                fail_msg("%s differs on a %dx%d block of %d planes in samples of %d bytes", jk_isa_name(isa),
                         block.width, block.height, wanted.planes, size);
            free(got.bytes);
        }
    }
    free(wanted.bytes);
    return wanted.size;
}

/* ---- Making blocks */

static void check_random_block(int width, int height, int planes)
{
    fill_random_block(width, height, planes);
    check_block();
}

/* The kernels narrow blocks to 1, 2 or 4 bytes a sample; each gets its share. */
static int random_planes(void) { return random_between(1, 8 << random_between(0, 2)); }

static void check_lone_sample(int width, int height, int at, int64_t value)
{
    block = (PlainBlock){.width = width, .height = height};
    block.samples[at] = value;
    check_block();
}

/* ---- The tests */

static void every_shape(void **state)
{
    (void)state;
    for (int width = 4; width <= MAX_BLOCK_SIDE; width *= 2)
        for (int height = 4; width * height <= MAX_BLOCK_AREA; height *= 2)
            for (int i = 0; i < 48; i++)
                check_random_block(i & 1 ? random_between(1, width) : width,
                                   i & 2 ? random_between(1, height) : height, random_planes());
}

static void every_small_size(void **state)
{
    (void)state;
    for (int height = 1; height <= 8; height++)
        for (int width = 1; width <= 260; width++) check_random_block(width, height, random_planes());
}

static void every_depth_and_texture(void **state)
{
    (void)state;
    for (int planes = 1; planes <= MAX_PLANES; planes++) {
        for (Texture texture = 0; texture < TEXTURES; texture++) {
            int width = 4 << random_between(0, 8);
            fill_block(width, MAX_BLOCK_AREA / width, texture, planes, 1);
            check_block();
        }
    }
}

static void magnitudes_around_powers_of_two(void **state)
{
    (void)state;
    for (int bit = 1; bit < MAX_PLANES; bit++) {
        for (int64_t value = ((int64_t)1 << bit) - 2; value <= ((int64_t)1 << bit) + 1; value++) {
            check_lone_sample(7, 5, random_between(0, 34), value);
            check_lone_sample(7, 5, random_between(0, 34), -value);
        }
    }
}

/* The kernels skip empty stretches, but must still code the contexts that a sample gives its neighbours. */
static void lone_samples_at_the_ends_of_stretches(void **state)
{
    (void)state;
    for (int width = 32; width <= MAX_BLOCK_SIDE; width *= 2)
        for (int y = 1; y <= 3; y += 2)
            for (int x = 0; x < width; x += x % 64 ? 1 : 63)
                check_lone_sample(width, MAX_BLOCK_AREA / width, y * width + x, -3);
}

static void zeros_have_no_segment(void **state)
{
    (void)state;
    for (int width = 1; width <= MAX_BLOCK_SIDE; width += width / 2 + 1) {
        block = (PlainBlock){.width = width, .height = 3};
        assert_int_equal(check_block(), 0);
    }
}

/* The plain encoder takes the first codeword that fits, which is often not the cheapest. */
static void codewords_are_chosen_well(void **state)
{
    (void)state;
    static HtEncoded plain;
    for (int planes = 2; planes <= 16; planes++) {
        fill_block(64, 64, ANY_EXPONENT, planes, 1);
        ht_encode_block(&plain, block.samples, block.width, block.height, 1, false);
        assert_in_range(check_block(), 1, plain.lengths[0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_shape, seed_random),
        cmocka_unit_test_setup(every_small_size, seed_random),
        cmocka_unit_test_setup(every_depth_and_texture, seed_random),
        cmocka_unit_test_setup(magnitudes_around_powers_of_two, seed_random),
        cmocka_unit_test_setup(lone_samples_at_the_ends_of_stretches, seed_random),
        cmocka_unit_test_setup(zeros_have_no_segment, seed_random),
        cmocka_unit_test_setup(codewords_are_chosen_well, seed_random),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
