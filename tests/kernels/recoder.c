/* Blocks from the plain encoders are recoded there and back on every instruction set, and must decode to the
 * same samples each time. Scratch has its exact size and starts with noise. */
#include "block/recoder/recoder.h"

#include "classic_blocks.h"
#include "simd/isa.h"
#include "support/ht_encoder.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static Recoders coders_of(Isa isa)
{
    static const HtKernels *const ht[ISA_COUNT] = {EACH_ISA(jk_ht_kernels)};
    static const ClassicKernels *const classic[ISA_COUNT] = {EACH_ISA(jk_classic_kernels)};
    static const HtEncoderKernels *const ht_encoder[ISA_COUNT] = {EACH_ISA(jk_ht_encoder_kernels)};
    static const ClassicEncoderKernels *const encoder[ISA_COUNT] = {EACH_ISA(jk_classic_encoder_kernels)};
    jk_ht_initialise(ht[isa]);
    jk_ht_encoder_initialise(ht_encoder[isa]);
    return (Recoders){ht[isa], classic[isa], ht_encoder[isa], encoder[isa]};
}

static int area_of(const CodedBlock *block) { return block->width * block->height; }

/* Returns whether the block is damaged. */
static bool decode_alone(const Recoders *coders, const CodedBlock *block, int64_t *halves)
{
    bool is_ht = block->style & STYLE_HT;
    int size = decoded_sample_size(is_ht ? ht_decoded_planes(block) : classic_coded_planes(block));
    DecodedBlock out = {noisy_buffer(area_of(block) * size + DECODED_BLOCK_SLACK), block->width * size, size};
    void *scratch = noisy_buffer(is_ht ? jk_ht_scratch_size(block, 1)
                                       : jk_classic_scratch_size(coders->classic, block, 1));
    if (is_ht) {
        HtPrepared prepared;
        void *storage = noisy_buffer(jk_ht_storage_size(block, 1));
        jk_ht_prepare(coders->ht, block, 1, &prepared, storage, scratch);
        void *refinement = noisy_buffer(jk_ht_refinement_size(block, 1));
        jk_ht_refine(coders->ht, block, 1, &prepared, refinement, scratch);
        jk_ht_decode(coders->ht, &prepared, 1, &out, scratch);
        free(storage), free(refinement);
    } else {
        jk_classic_decode(coders->classic, block, 1, &out, scratch);
    }
    for (int i = 0; i < area_of(block); i++) halves[i] = load_integer(out.samples, i, size);
    free(scratch), free(out.samples);
    return out.damaged;
}

static void add_result(TestGroup *group, const CodedBlock *source, const RecodedBlock *result, uint8_t style)
{
    int i = group->count++;
    bool is_ht = style & STYLE_HT;
    CodedBlock *block = &group->blocks[i];
    *block = (CodedBlock){.segment_lengths = group->segment_lengths[i],
                          .width = source->width,
                          .height = source->height,
                          .planes = is_ht ? result->planes : planes_reached(result->passes),
                          .passes = result->passes,
                          .style = style,
                          .orientation = source->orientation};
    for (int pass = 0; pass < result->passes; pass++) {
        if (pass + 1 < result->passes && (is_ht ? pass : !classic_pass_ends_segment(style, pass))) continue;
        uint32_t length = result->ends[pass] - block->size;
        if (is_ht) assert_true(length > 0 && result->data[result->ends[pass] - 1] != 0xFF);
        block->size += group->segment_lengths[i][block->segment_count++] = length;
    }
    for (uint32_t at = 1; at < block->size; at++)
        assert_false(result->data[at - 1] == 0xFF && result->data[at] > 0x8F);
    set_data(group, i, result->data);
}

static int passes_in_last_plane(const CodedBlock *block, int dropped)
{
    return (block->passes - dropped - 1) % 3;
}

static void check_result(const Recoders *coders, const CodedBlock *source, const RecodedBlock *result,
                         const CodedBlock *recoded)
{
    static int64_t before[MAX_BLOCK_AREA], after[MAX_BLOCK_AREA];
    bool damaged = decode_alone(coders, source, before), from_ht = source->style & STYLE_HT;
    assert_int_equal(result->damaged, damaged);
    memset(after, 0, sizeof after);
    int dropped_planes = 0;
    if (recoded) {
        assert_false(decode_alone(coders, recoded, after));
        assert_int_equal(passes_in_last_plane(recoded, 0),
                         passes_in_last_plane(source, result->dropped_passes));
        dropped_planes =
            planes_reached(source->passes) - planes_reached(source->passes - result->dropped_passes);
    }
    if (damaged && from_ht) return; /* no passes give what is left of it */
    uint64_t all = 0;
    for (int i = 0; i < area_of(source); i++) {
        if (before[i] != after[i] * ((int64_t)1 << dropped_planes))
            fail_msg("%dx%d, %d passes, style %#x: sample %d is %lld, not %lld", source->width,
                     source->height, source->passes, source->style, i, (long long)after[i],
                     (long long)before[i]);
        all |= llabs(after[i]);
    }
    if (recoded) assert_int_equal(result->planes, bit_length(all) - 1 - !!passes_in_last_plane(recoded, 0));
}

static int shortened_blocks;

/* Returns the blocks that are not empty. */
static TestGroup *recode(const Recoders *coders, const TestGroup *group, uint8_t style)
{
    RecodingJob job = {group->blocks, group->count, style & STYLE_HT, style, random_between(0, 1)};
    RecodedBlock results[GROUP_BLOCKS];
    void *scratch = noisy_buffer(jk_recoder_scratch_size(coders, &job));
    jk_recode_blocks(coders, &job, results, scratch);
    TestGroup *recoded = calloc(1, sizeof *recoded);
    for (int i = 0; i < group->count; i++) {
        if (results[i].passes) add_result(recoded, &group->blocks[i], &results[i], style);
        check_result(coders, &group->blocks[i], &results[i],
                     results[i].passes ? &recoded->blocks[recoded->count - 1] : NULL);
        shortened_blocks += results[i].passes && results[i].dropped_passes;
    }
    free(scratch);
    return recoded;
}

static uint8_t other_style(uint8_t style)
{
    return (style & STYLE_CAUSAL) |
           (style & STYLE_HT ? random_between(0, STYLES - 1) & ~STYLE_CAUSAL : STYLE_HT);
}

static void recode_there_and_back(TestGroup *group)
{
    for (Isa isa = 0; isa < ISA_COUNT; isa++) {
        if (!jk_isa_usable(isa)) continue;
        Recoders coders = coders_of(isa);
        uint8_t style = other_style(group->blocks[0].style);
        TestGroup *there = recode(&coders, group, style);
        if (there->count) free_group(recode(&coders, there, other_style(style)));
        free_group(there);
    }
    free_group(group);
}

static int random_style(void) { return random_between(0, STYLES - 1); }

static void every_style_recodes(void **state)
{
    (void)state;
    for (int style = 0; style < STYLES; style++)
        recode_there_and_back(make_group((Recipe){style + 1, 20, 12, 6, style}));
}

static void every_shape_recodes(void **state)
{
    (void)state;
    for (int width = 4; width <= MAX_BLOCK_SIDE; width *= 2)
        for (int height = 4; width * height <= MAX_BLOCK_AREA; height *= 2)
            recode_there_and_back(make_group((Recipe){12, width, height, 4, random_style()}));
}

static void every_depth_recodes(void **state)
{
    (void)state;
    for (int planes = 1; planes <= MAX_PLANES; planes++)
        recode_there_and_back(make_group((Recipe){12, 12, 8, planes, random_style()}));
}

static void damaged_classic_blocks_keep_their_samples(void **state)
{
    (void)state;
    for (int round = 0; round < 16; round++) {
        TestGroup *group = make_group((Recipe){24, 32, 16, 2 + round, random_style()});
        damage_group(group, round % 2);
        recode_there_and_back(group);
    }
}

static void cut_blocks_lose_the_passes_that_decoding_drops(void **state)
{
    (void)state;
    shortened_blocks = 0;
    for (int round = 0; round < 8; round++) {
        TestGroup *group = make_group((Recipe){16, 16, 16, 3 + 5 * round, round % 2 * STYLE_CAUSAL});
        for (int i = 0; i < group->count; i++) {
            truncate_segments(group, i);
            group->blocks[i].doubtful_passes = random_between(1, group->blocks[i].passes);
        }
        recode_there_and_back(group);
    }
    assert_true(shortened_blocks > 20);
}

/* Some are empty, and some have magnitudes of 2^planes. */
static TestGroup *make_ht_group(int count, int planes, int passes, uint8_t style)
{
    static HtEncoded encoded;
    static int64_t samples[MAX_BLOCK_AREA];
    TestGroup *group = calloc(1, sizeof *group);
    for (int i = 0; i < count; i++) {
        CodedBlock block = {.width = random_between(1, 24), .height = random_between(1, 12)};
        block.planes = planes + (passes > 1);
        draw_coefficients(&block, samples);
        if (i % 4 == 0) samples[0] = -((int64_t)1 << block.planes);
        for (int at = 0; i % 4 == 1 && at < area_of(&block); at++) samples[at] %= passes > 1 ? 2 : 1;
        ht_encode_block(&encoded, samples, block.width, block.height, passes, style & STYLE_CAUSAL);
        uint32_t size = encoded.lengths[0] + encoded.lengths[1];
        add_result(
            group, &block,
            &(RecodedBlock){encoded.data, (uint32_t[]){encoded.lengths[0], size, size}, passes, planes},
            style);
    }
    return group;
}

static void ht_blocks_of_every_depth_recode(void **state)
{
    (void)state;
    for (int planes = 1; planes < MAX_PLANES - 1; planes++)
        for (int passes = 1; passes <= 3; passes++)
            recode_there_and_back(make_ht_group(6, planes, passes, STYLE_HT | planes % 2 * STYLE_CAUSAL));
}

static void damaged_ht_blocks_become_sound(void **state)
{
    (void)state;
    for (int round = 0; round < 24; round++) {
        TestGroup *group = make_ht_group(20, 2 + round, 1 + round % 3, STYLE_HT);
        for (int i = 0; i < group->count; i++)
            group->data[i][BLOCK_PADDING + random_between(0, (int)group->blocks[i].size - 1)] =
                random_bits() >> 56;
        recode_there_and_back(group);
    }
}

static void a_magnitude_beyond_classic_planes_is_refused(void **state)
{
    (void)state;
    Recoders coders = coders_of(ISA_PORTABLE);
    for (int passes = 1; passes <= 3; passes++) {
        TestGroup *group = make_ht_group(3, MAX_PLANES - (passes > 1), passes, STYLE_HT);
        RecodingJob job = {group->blocks, group->count};
        RecodedBlock results[3];
        void *scratch = noisy_buffer(jk_recoder_scratch_size(&coders, &job));
        jk_recode_blocks(&coders, &job, results, scratch);
        assert_true(results[0].too_deep && !results[0].passes);
        assert_false(results[1].too_deep || results[2].too_deep);
        free(scratch), free_group(group);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_style_recodes, seed_random),
        cmocka_unit_test_setup(every_shape_recodes, seed_random),
        cmocka_unit_test_setup(every_depth_recodes, seed_random),
        cmocka_unit_test_setup(damaged_classic_blocks_keep_their_samples, seed_random),
        cmocka_unit_test_setup(cut_blocks_lose_the_passes_that_decoding_drops, seed_random),
        cmocka_unit_test_setup(ht_blocks_of_every_depth_recode, seed_random),
        cmocka_unit_test_setup(damaged_ht_blocks_become_sound, seed_random),
        cmocka_unit_test_setup(a_magnitude_beyond_classic_planes_is_refused, seed_random),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
