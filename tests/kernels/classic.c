/* The classic block decoders against coefficients that a plain encoder has coded. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "../support/classic_encoder.h"
#include "block/classic/kernels.h"
#include "simd/isa.h"

static const ClassicKernels *const kernel_tables[ISA_COUNT] = {EACH_ISA(jk_classic_kernels)};
enum { STYLES = 64, MAX_PASSES = 3 * MAX_PLANES - 2, ANY = -1 };

/* ---- Random blocks ---- */

static uint64_t random_state;

static uint64_t random_bits(void)
{
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (random_state ^ random_state >> 29) * 0xBF58476D1CE4E5B9u ^ random_state >> 32;
}

static int random_in(int low, int high)
{
    return low + (int)((random_bits() >> 20) % (unsigned)(high - low + 1));
}

static int seed_random(void **state)
{
    (void)state;
    random_state = 2000;
    return 0;
}

static void *random_bytes(size_t size)
{
    void *bytes = NULL;
    assert_int_equal(posix_memalign(&bytes, CACHE_LINE, size), 0);
    for (size_t i = 0; i < size; i += 8) {
        uint64_t bits = random_bits();
        memcpy((uint8_t *)bytes + i, &bits, MIN(size - i, 8));
    }
    return bytes;
}

/* The most that a group's blocks may have; about half of them reach each limit. */
typedef struct {
    int count, width, height, planes, style;
} Recipe;

/* Every buffer is as small as the interface allows, so that a sanitizer sees any excess. */
typedef struct {
    int count;
    CodedBlock blocks[GROUP_BLOCKS];
    uint8_t *data[GROUP_BLOCKS];
    uint32_t segment_lengths[GROUP_BLOCKS][MAX_PASSES];
    int64_t *expected[GROUP_BLOCKS];
} Group;

static int often_the_limit(int limit) { return random_in(0, 1) ? limit : random_in(1, limit); }

/* Dense noise, lone peaks, or long stretches of nothing, which drive contexts to their extreme states. */
static void draw_coefficients(const CodedBlock *block, int64_t *coefficients)
{
    int rarity = 1 << random_in(0, 3) * random_in(0, 4), spread = random_in(0, block->planes - 1);
    int signs = random_in(0, 7), saturated = random_in(0, 15) == 0;
    for (int i = 0; i < block->width * block->height; i++) {
        uint64_t bits = saturated ? UINT64_MAX : random_bits();
        int64_t magnitude = (int64_t)(bits >> (64 - block->planes + random_in(0, spread)));
        bool negative = signs < 2 ? signs : random_in(0, 1);
        coefficients[i] = random_in(1, rarity) > 1 ? 0 : negative ? -magnitude : magnitude;
    }
}

static void set_data(Group *group, int i, const uint8_t *bytes)
{
    CodedBlock *block = &group->blocks[i];
    uint8_t *padded = random_bytes(BLOCK_PADDING + block->size + BLOCK_PADDING);
    block->data = memcpy(padded + BLOCK_PADDING, bytes, block->size);
    free(group->data[i]);
    group->data[i] = padded;
}

static Group *make_group(Recipe recipe)
{
    Group *group = calloc(1, sizeof *group);
    group->count = recipe.count;
    for (int i = 0; i < recipe.count; i++) {
        CodedBlock *block = &group->blocks[i];
        block->width = (uint16_t)often_the_limit(recipe.width);
        block->height = (uint16_t)often_the_limit(MIN(recipe.height, MAX_BLOCK_AREA / block->width));
        block->planes = (uint8_t)often_the_limit(recipe.planes);
        block->passes = (uint8_t)often_the_limit(3 * block->planes - 2);
        block->style = (uint8_t)(recipe.style == ANY ? random_in(0, STYLES - 1) : recipe.style);
        block->orientation = (uint8_t)random_in(BAND_LL, BAND_HH);
        block->segment_lengths = group->segment_lengths[i];

        int64_t coefficients[MAX_BLOCK_AREA];
        uint8_t *bytes = malloc(classic_encoded_bound(block));
        group->expected[i] = malloc(sizeof(int64_t) * block->width * block->height);
        draw_coefficients(block, coefficients);
        classic_encode(block, coefficients, bytes, group->segment_lengths[i], group->expected[i]);
        set_data(group, i, bytes);
        free(bytes);
    }
    return group;
}

static void free_group(Group *group)
{
    for (int i = 0; i < group->count; i++) {
        free(group->data[i]);
        free(group->expected[i]);
    }
    free(group);
}

/* ---- Decoding in every way ---- */

typedef enum { BY_SCALAR, BY_LANES, BY_CHOICE, WAYS } Way;

static bool can_decode(Isa isa, Way way)
{
    return jk_isa_usable(isa) && (way != BY_LANES || kernel_tables[isa]->lanes);
}

static void decode_group(const Group *group, Isa isa, Way way, DecodedBlock *out)
{
    const ClassicKernels *kernels = kernel_tables[isa];
    const ClassicDecoder *decoder = way == BY_SCALAR ? kernels->scalar : kernels->lanes;
    for (int i = 0; i < group->count; i++) {
        const CodedBlock *block = &group->blocks[i];
        int size = decoded_sample_size(classic_coded_planes(block));
        uint32_t pitch = jk_classic_pitch(block, size);
        out[i] = (DecodedBlock){random_bytes(pitch * block->height + DECODED_BLOCK_SLACK), pitch,
                                (uint8_t)size, random_in(0, 1)};
    }
    int step = way == BY_CHOICE ? GROUP_BLOCKS : kernels->group_blocks;
    for (int first = 0; first < group->count; first += step) {
        const CodedBlock *blocks = group->blocks + first;
        int count = MIN(group->count - first, step);
        void *scratch = random_bytes(way == BY_CHOICE ? jk_classic_scratch_size(kernels, blocks, count)
                                                      : decoder->scratch_size(blocks, count));
        if (way == BY_CHOICE)
            jk_classic_decode(kernels, blocks, count, out, scratch);
        else
            decoder->decode(blocks, count, out + first, scratch);
        free(scratch);
    }
}

static int64_t decoded_sample(const CodedBlock *block, const DecodedBlock *out, int i)
{
    const uint8_t *row = (const uint8_t *)out->samples + (size_t)(i / block->width) * out->pitch;
    return load_integer(row, i % block->width, out->sample_size);
}

/* `damaged` has a bit for each block. */
static void check_group(const Group *group, uint64_t damaged)
{
    for (int variant = 0; variant < ISA_COUNT * WAYS; variant++) {
        DecodedBlock out[GROUP_BLOCKS] = {0};
        if (!can_decode(variant / WAYS, variant % WAYS)) continue;
        decode_group(group, variant / WAYS, variant % WAYS, out);
        for (int i = 0; i < group->count; i++) {
            const CodedBlock *block = &group->blocks[i];
            for (int k = 0; k < block->width * block->height; k++)
                if (decoded_sample(block, &out[i], k) != group->expected[i][k])
                    fail_msg("%s, way %d: sample %d of block %d (%dx%d, style %#x, %d passes) is wrong",
                             jk_isa_name(variant / WAYS), variant % WAYS, k, i, block->width, block->height,
                             block->style, block->passes);
            assert_int_equal(out[i].damaged, damaged >> i & 1);
            free(out[i].samples);
        }
    }
}

static void check_recipe(Recipe recipe)
{
    Group *group = make_group(recipe);
    check_group(group, 0);
    free_group(group);
}

/* ---- Valid blocks ---- */

static void every_style(void **state)
{
    (void)state;
    for (int style = 0; style < STYLES; style++)
        check_recipe((Recipe){random_in(1, GROUP_BLOCKS), random_in(8, 20), random_in(8, 20), 9, style});
}

static void every_group_size_with_mixed_styles(void **state)
{
    (void)state;
    for (int count = 1; count <= GROUP_BLOCKS; count++)
        check_recipe((Recipe){count, random_in(1, 40), random_in(1, 16), random_in(1, 14), ANY});
}

static void every_shape(void **state)
{
    (void)state;
    for (int width = 4; width <= MAX_BLOCK_SIDE; width *= 2)
        check_recipe((Recipe){12, width, MAX_BLOCK_AREA / width, 6, width % 3 == 1 ? 0 : ANY});
    for (int shape = 0; shape < 25; shape++)
        check_recipe((Recipe){GROUP_BLOCKS, 1 + shape % 5, 1 + shape / 5, 8, ANY});
    check_recipe((Recipe){GROUP_BLOCKS, 64, 64, 5, 0});
    check_recipe((Recipe){8, MAX_BLOCK_SIDE, MAX_BLOCK_SIDE, 3, ANY});
}

static void every_depth(void **state)
{
    (void)state;
    for (int planes = 1; planes <= MAX_PLANES; planes++)
        check_recipe((Recipe){random_in(1, 40), random_in(1, 36), 6, planes, planes % 2 ? 0 : ANY});
}

/* ---- Damaged blocks ---- */

/* Makes the portable scalar decoder's answer the expected one, and returns which blocks it found damaged. */
static uint64_t expect_best_guess(Group *group)
{
    DecodedBlock out[GROUP_BLOCKS] = {0};
    uint64_t damaged = 0;
    decode_group(group, ISA_PORTABLE, BY_SCALAR, out);
    for (int i = 0; i < group->count; i++) {
        const CodedBlock *block = &group->blocks[i];
        for (int k = 0; k < block->width * block->height; k++) {
            group->expected[i][k] = decoded_sample(block, &out[i], k);
            assert_true(llabs(group->expected[i][k]) < (int64_t)2 << classic_coded_planes(block));
        }
        damaged |= (uint64_t)out[i].damaged << i;
        free(out[i].samples);
    }
    return damaged;
}

static void truncate_segments(Group *group, int i)
{
    CodedBlock *block = &group->blocks[i];
    block->size = 0;
    for (int k = 0; k < block->segment_count; k++)
        block->size += group->segment_lengths[i][k] =
            random_in(0, 2) ? random_in(0, (int)block->segment_lengths[k]) : 0;
    set_data(group, i, block->data);
}

/* Scratch, padding and output start as different noise each time, so agreement also shows that none is read.
 */
static void damaged_bytes_give_one_answer_in_range(void **state)
{
    (void)state;
    static const uint8_t awkward[] = {0xFF, 0xFF, 0xFF, 0x7F, 0x80, 0x8F, 0x90, 0x00};
    for (int round = 0; round < 48; round++) {
        Group *group = make_group((Recipe){random_in(1, GROUP_BLOCKS), random_in(1, 24), random_in(1, 16),
                                           random_in(1, 18), round % 2 ? 0 : ANY});
        for (int i = 0; i < group->count; i++) {
            if (random_in(0, 1)) truncate_segments(group, i);
            int rarity = 1 << random_in(0, 6);
            for (uint32_t k = 0; k < group->blocks[i].size; k++)
                if (random_in(1, rarity) == 1)
                    group->data[i][BLOCK_PADDING + k] =
                        round % 3 ? awkward[random_in(0, 7)] : (uint8_t)random_in(0, 255);
        }
        check_group(group, expect_best_guess(group));
        free_group(group);
    }
}

static void a_truncated_segment_continues_with_ff(void **state)
{
    (void)state;
    Group *group = make_group((Recipe){GROUP_BLOCKS, 12, 12, 9, ANY});
    for (int i = 0; i < group->count; i++) truncate_segments(group, i);
    uint64_t damaged = expect_best_guess(group);

    enum { EXTRA = 3 };
    for (int i = 0; i < group->count; i++) {
        CodedBlock *block = &group->blocks[i];
        const uint8_t *in = block->data;
        block->size += EXTRA * block->segment_count;
        uint8_t *bytes = memset(malloc(block->size), 0xFF, block->size), *out = bytes;
        for (int k = 0; k < block->segment_count; k++) {
            memcpy(out, in, block->segment_lengths[k]);
            in += block->segment_lengths[k];
            out += group->segment_lengths[i][k] += EXTRA;
        }
        set_data(group, i, bytes);
        free(bytes);
    }
    check_group(group, damaged);
    free_group(group);
}

static void a_wrong_segmentation_symbol_marks_only_its_block(void **state)
{
    (void)state;
    Group *group = make_group((Recipe){GROUP_BLOCKS, 8, 8, 6, STYLE_SEGMENTATION_SYMBOLS});
    uint64_t emptied = random_bits();
    for (int i = 0; i < group->count; i++) {
        if (!(emptied >> i & 1)) continue;
        /* A code value of zero stays at the bottom of every interval, which cannot spell 1010. */
        static const uint8_t zeros[4096];
        group->blocks[i].size = group->segment_lengths[i][0] = sizeof zeros;
        /* A lone pass must be all there is, or its symbol could have been cut off. */
        group->blocks[i].planes = (uint8_t)classic_coded_planes(&group->blocks[i]);
        set_data(group, i, zeros);
    }
    assert_int_equal(expect_best_guess(group), emptied);
    check_group(group, emptied);
    free_group(group);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_style, seed_random),
        cmocka_unit_test_setup(every_group_size_with_mixed_styles, seed_random),
        cmocka_unit_test_setup(every_shape, seed_random),
        cmocka_unit_test_setup(every_depth, seed_random),
        cmocka_unit_test_setup(damaged_bytes_give_one_answer_in_range, seed_random),
        cmocka_unit_test_setup(a_truncated_segment_continues_with_ff, seed_random),
        cmocka_unit_test_setup(a_wrong_segmentation_symbol_marks_only_its_block, seed_random),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
