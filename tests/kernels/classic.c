/* The classic block decoders against coefficients that a plain encoder has coded. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "block/classic/kernels.h"
#include "classic_blocks.h"
#include "simd/isa.h"

static const ClassicKernels *const kernel_tables[ISA_COUNT] = {EACH_ISA(jk_classic_kernels)};

/* ---- Decoding in every way ---- */

typedef enum { BY_SCALAR, BY_LANES, BY_CHOICE, WAYS } Way;

static bool can_decode(Isa isa, Way way)
{
    return jk_isa_usable(isa) && (way != BY_LANES || kernel_tables[isa]->lanes);
}

static void decode_group(const TestGroup *group, Isa isa, Way way, DecodedBlock *out)
{
    const ClassicKernels *kernels = kernel_tables[isa];
    const ClassicDecoder *decoder = way == BY_SCALAR ? kernels->scalar : kernels->lanes;
    for (int i = 0; i < group->count; i++) {
        const CodedBlock *block = &group->blocks[i];
        int size = decoded_sample_size(classic_coded_planes(block));
        uint32_t pitch = jk_classic_pitch(block, size);
        out[i] = (DecodedBlock){noisy_buffer(pitch * block->height + DECODED_BLOCK_SLACK), pitch,
                                (uint8_t)size, random_between(0, 1)};
    }
    int step = way == BY_CHOICE ? GROUP_BLOCKS : kernels->group_blocks;
    for (int first = 0; first < group->count; first += step) {
        const CodedBlock *blocks = group->blocks + first;
        int count = MIN(group->count - first, step);
        void *scratch = noisy_buffer(way == BY_CHOICE ? jk_classic_scratch_size(kernels, blocks, count)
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
static void check_group(const TestGroup *group, uint64_t damaged)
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
    TestGroup *group = make_group(recipe);
    check_group(group, 0);
    free_group(group);
}

/* ---- Valid blocks ---- */

static void every_style(void **state)
{
    (void)state;
    for (int style = 0; style < STYLES; style++)
        check_recipe((Recipe){random_between(1, GROUP_BLOCKS), random_between(8, 20), random_between(8, 20),
                              9, style});
}

static void every_group_size_with_mixed_styles(void **state)
{
    (void)state;
    for (int count = 1; count <= GROUP_BLOCKS; count++)
        check_recipe(
            (Recipe){count, random_between(1, 40), random_between(1, 16), random_between(1, 14), ANY});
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
        check_recipe((Recipe){random_between(1, 40), random_between(1, 36), 6, planes, planes % 2 ? 0 : ANY});
}

/* ---- Damaged blocks ---- */

/* Makes the portable scalar decoder's answer the expected one, and returns which blocks it found damaged. */
static uint64_t expect_best_guess(TestGroup *group)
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

/* Scratch, padding and output start as different noise each time, so agreement also shows that none is read.
 */
static void damaged_bytes_give_one_answer_in_range(void **state)
{
    (void)state;
    for (int round = 0; round < 48; round++) {
        TestGroup *group =
            make_group((Recipe){random_between(1, GROUP_BLOCKS), random_between(1, 24), random_between(1, 16),
                                random_between(1, 18), round % 2 ? 0 : ANY});
        damage_group(group, round % 3);
        check_group(group, expect_best_guess(group));
        free_group(group);
    }
}

static void a_truncated_segment_continues_with_ff(void **state)
{
    (void)state;
    TestGroup *group = make_group((Recipe){GROUP_BLOCKS, 12, 12, 9, ANY});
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
    TestGroup *group = make_group((Recipe){GROUP_BLOCKS, 8, 8, 6, STYLE_SEGMENTATION_SYMBOLS});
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
