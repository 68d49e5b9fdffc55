/* The classic block encoders against each other, the decoder, a plain encoder and true squared errors. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "../support/classic_encoder.h"
#include "classic_jobs.h"

/* ---- What a job's results must be ---- */

static int plane_of(const ClassicJob *job, int pass) { return job->planes - 1 - (pass + 2) / 3; }

/* Whether the passes up to `pass`, cut at `size`, decode to `expected`. */
static bool decodes_to(const ClassicJob *job, int pass, uint32_t size, const int64_t *expected)
{
    uint32_t lengths[MAX_CLASSIC_PASSES];
    CodedBlock block = block_up_to(job, pass, lengths);
    for (int k = 0; k <= pass; k++) {
        if (k < pass && !ends_segment(job, k)) continue;
        uint32_t end = MIN(job->coded_passes[k].end, size);
        lengths[block.segment_count++] = end - block.size;
        block.size = end;
    }
    block.planes = (uint8_t)classic_coded_planes(&block); /* so that its last segmentation symbol counts */
    int64_t decoded[MAX_BLOCK_AREA];
    return decode(block, job->data, decoded) &&
           memcmp(decoded, expected, area_of(job) * sizeof *decoded) == 0;
}

/* Returns the size of the plain encoder's block, and what a decoder must make of it. */
static uint32_t encode_plainly(const ClassicJob *job, int pass, int64_t *expected)
{
    int64_t coefficients[MAX_BLOCK_AREA];
    uint32_t lengths[MAX_CLASSIC_PASSES];
    for (int i = 0; i < area_of(job); i++) coefficients[i] = sample_of(job, i);
    CodedBlock block = block_up_to(job, pass, lengths);
    uint8_t *bytes = malloc(classic_encoded_bound(&block));
    classic_encode(&block, coefficients, bytes, lengths, expected);
    free(bytes);
    return block.size;
}

/* `errors` holds twice each sample's error before the pass, and gets that after it. */
static void check_gain(const ClassicJob *job, int pass, const int64_t *decoded, int64_t *errors)
{
    int plane = plane_of(job, pass);
    bool refines = pass % 3 == 2;
    double gain = 0, tolerance = 0;
    for (int i = 0; i < area_of(job); i++) {
        int64_t error = 2 * llabs(sample_of(job, i)) + !job->exact - (llabs(decoded[i]) << plane);
        if (job->exact && plane == 0 && decoded[i] % 2) error = 0;
        if (error == errors[i]) continue;
        gain += ldexp((double)(errors[i] - error) * ((double)errors[i] + (double)error), -2 * plane - 2);
        /* Four bits below the plane are all that there is of a low one. */
        if (plane > 4) tolerance += refines ? 1.0 / 32 : 3.0 / 32;
        errors[i] = error;
    }
    double claimed = ldexp(job->coded_passes[pass].gain, -GAIN_FRACTION_BITS);
    if (fabs(claimed - gain) > tolerance + 1e-9)
        fail_msg("pass %d of %d planes gains %f, not %f", pass, job->planes, gain, claimed);
}

static void check_ends_and_gains(const ClassicJob *job)
{
    int64_t expected[MAX_BLOCK_AREA], errors[MAX_BLOCK_AREA];
    for (int i = 0; i < area_of(job); i++) errors[i] = 2 * llabs(sample_of(job, i)) + !job->exact;

    uint32_t last_end = 0, segment_start = 0, segments = 1;
    for (int pass = 0; pass < job->passes; pass++) {
        if (!has_end(job, pass)) continue;
        uint32_t end = job->coded_passes[pass].end, plain_size = encode_plainly(job, pass, expected);
        assert_true(end >= last_end);
        assert_true(end == 0 || job->data[end - 1] != 0xFF);
        if (!decodes_to(job, pass, end, expected))
            fail_msg("pass %d of a %dx%d block in style %#x decodes wrongly", pass, job->in.width,
                     job->in.height, job->style);
        if (job->measured) check_gain(job, pass, expected, errors);

        /* Raw bits and predictable endings are what they are; any other cut is as early as can be. */
        bool raw = job->style & STYLE_BYPASS && pass >= FIRST_BYPASS_PASS && pass % 3;
        if (!raw && !(job->style & STYLE_PREDICTABLE) && end > segment_start)
            assert_false(decodes_to(job, pass, end - 1, expected));
        if (ends_segment(job, pass)) {
            if (!(job->style & (STYLE_BYPASS | STYLE_PREDICTABLE)))
                assert_true(end <= plain_size + segments++);
            segment_start = end;
        }
        last_end = end;
    }
    for (uint32_t i = 1; i < last_end; i++) assert_true(job->data[i - 1] != 0xFF || job->data[i] < 0x80);
}

static void check_same(const ClassicJob *job, const ClassicJob *other)
{
    for (int pass = 0; pass < job->passes; pass++) {
        if (has_end(job, pass)) assert_int_equal(job->coded_passes[pass].end, other->coded_passes[pass].end);
        if (job->measured) assert_int_equal(job->coded_passes[pass].gain, other->coded_passes[pass].gain);
    }
    assert_memory_equal(job->data, other->data, job->coded_passes[job->passes - 1].end);
}

/* Every block must be the same everywhere, and every `sampling`th is checked in depth. Frees the samples. */
static void check_jobs(ClassicJob *jobs, int count, int sampling)
{
    void *scratch = encode(ISA_PORTABLE, jobs, count);
    for (Isa isa = 0; isa < ISA_COUNT; isa++) {
        if (!jk_isa_usable(isa)) continue;
        /* The whole group, and then a part of it. */
        for (int part = isa == ISA_PORTABLE; part < 2; part++) {
            int first = part ? random_between(0, count - 1) : 0;
            ClassicJob others[GROUP_BLOCKS];
            memcpy(others, jobs, count * sizeof *jobs);
            void *other_scratch = encode(isa, others + first, count - first);
            for (int i = first; i < count; i++) check_same(&jobs[i], &others[i]);
            free(other_scratch);
        }
    }
    for (int i = 0; i < count; i += sampling) check_ends_and_gains(&jobs[i]);
    for (int i = 0; i < count; i++) free((void *)jobs[i].in.samples);
    free(scratch);
}

static void check_recipe(Recipe recipe, int sampling)
{
    ClassicJob jobs[GROUP_BLOCKS];
    for (int i = 0; i < recipe.count; i++) jobs[i] = draw_job(recipe);
    check_jobs(jobs, recipe.count, sampling);
}

/* ---- Tests ---- */

static void every_style(void **state)
{
    (void)state;
    for (int style = 0; style < STYLES; style++)
        check_recipe(
            (Recipe){random_between(8, GROUP_BLOCKS), random_between(8, 24), random_between(8, 20), 9, style},
            3);
}

static void every_group_size_with_mixed_styles(void **state)
{
    (void)state;
    for (int count = 1; count <= GROUP_BLOCKS; count++)
        check_recipe(
            (Recipe){count, random_between(1, 50), random_between(1, 16), random_between(1, 14), ANY}, 4);
}

static void every_shape(void **state)
{
    (void)state;
    for (int width = 4; width <= MAX_BLOCK_SIDE; width *= 2)
        check_recipe((Recipe){12, width, MIN(MAX_BLOCK_AREA / width, MAX_BLOCK_SIDE), 6, ANY}, 2);
    for (int shape = 0; shape < 25; shape++)
        check_recipe((Recipe){GROUP_BLOCKS, 1 + shape % 5, 1 + shape / 5, 8, ANY}, 1);
    check_recipe((Recipe){GROUP_BLOCKS, 64, 64, 8, 0}, 8);
    check_recipe((Recipe){8, MAX_BLOCK_SIDE, MAX_BLOCK_SIDE, 3, ANY}, 1);
}

static void every_depth(void **state)
{
    (void)state;
    for (int planes = 1; planes <= MAX_PLANES; planes++)
        check_recipe((Recipe){random_between(1, 24), random_between(1, 20), 6, planes, planes % 2 ? 0 : ANY},
                     8);
}

/* The most symbols and the most bytes, where a sanitizer would see the scratch overflow. */
static void full_blocks_of_noise_fit(void **state)
{
    (void)state;
    static const uint8_t styles[] = {0, STYLE_BYPASS, STYLES - 1 - STYLE_BYPASS, STYLES - 1};
    for (size_t k = 0; k < COUNT_OF(styles); k++) {
        ClassicJob jobs[8];
        for (ClassicJob *job = jobs; job < jobs + COUNT_OF(jobs); job++) {
            int64_t *samples = noisy_buffer(MAX_BLOCK_AREA * sizeof *samples + SAMPLES_SLACK);
            for (int i = 0; i < MAX_BLOCK_AREA; i++) samples[i] %= (int64_t)1 << MAX_PLANES;
            *job = (ClassicJob){.in = {samples, 64 * sizeof *samples, 64, 64, sizeof *samples},
                                .style = styles[k],
                                .planes = MAX_PLANES,
                                .passes = styles[k] ? 16 : MAX_CLASSIC_PASSES};
        }
        check_jobs(jobs, COUNT_OF(jobs), COUNT_OF(jobs));
    }
}

static void significance_runs_along_thin_lines(void **state)
{
    (void)state;
    for (int width = 16; width <= MAX_BLOCK_SIDE; width *= 2) {
        ClassicJob jobs[16];
        for (size_t i = 0; i < COUNT_OF(jobs); i++) jobs[i] = thin_line_job(width);
        check_jobs(jobs, COUNT_OF(jobs), 1);
    }
}

static void carries_cross_long_runs_of_ones(void **state)
{
    (void)state;
    ClassicJob jobs[GROUP_BLOCKS];
    for (int i = 0; i < GROUP_BLOCKS; i++) jobs[i] = long_carry_job();
    check_jobs(jobs, GROUP_BLOCKS, 4);
}

/* T.800 D.4.2 leaves no choice. OpenJPEG 2.5.4 makes the same bytes of these samples. */
static void predictable_termination_gives_the_known_bytes(void **state)
{
    (void)state;
    static const struct {
        int style;
        const char *bytes;
    } cases[] = {
        {STYLE_PREDICTABLE, "\x11\x83\x60\xFE\xF0\x38\x0E\x6B\xCB\xE9\xA1\x56\xD5\x74\x83\xC5\x5B\xB5\xD5"},
        {STYLE_PREDICTABLE | STYLE_TERMINATE_ALL | STYLE_BYPASS,
         "\x11\x83\x60\xFE\x15\x8B\xFA\xC6\x02\x15\xA7\xEF\xBE\x66\xB4\xA3\x8A\xF1\xCD\x95\xA9\x6E\xD6\xBE"},
    };
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        ClassicJob job = plain_job(4, 4, 7, cases[k].style);
        for (int i = 0; i < 16; i++)
            store_integer(address_of(&job, i), 0, sizeof(int16_t), i * i * 37 % 255 - 127);
        void *scratch = encode(ISA_PORTABLE, &job, 1);
        assert_int_equal(job.coded_passes[job.passes - 1].end, strlen(cases[k].bytes));
        assert_memory_equal(job.data, cases[k].bytes, strlen(cases[k].bytes));
        free(scratch);
        free((void *)job.in.samples);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_style, seed_random),
        cmocka_unit_test_setup(every_group_size_with_mixed_styles, seed_random),
        cmocka_unit_test_setup(every_shape, seed_random),
        cmocka_unit_test_setup(every_depth, seed_random),
        cmocka_unit_test_setup(full_blocks_of_noise_fit, seed_random),
        cmocka_unit_test_setup(significance_runs_along_thin_lines, seed_random),
        cmocka_unit_test_setup(carries_cross_long_runs_of_ones, seed_random),
        cmocka_unit_test_setup(predictable_termination_gives_the_known_bytes, seed_random),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
