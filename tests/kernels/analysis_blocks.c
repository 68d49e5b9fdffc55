/* The block kernels of rate control, against their formulae and across instruction sets. */
#include "../support/analysis_fixture.h"

static BlockSamples random_block(int size)
{
    const int width = (int)(one_in(2) ? 1 << random_between(0, 10) : random_between(1, 130)),
              most = MIN(MAX_BLOCK_AREA / width, MAX_BLOCK_SIDE),
              height = one_in(2) ? most : random_between(1, most),
              bits = random_between(0, MIN(8 * size - 1, 47));
    const size_t bytes = (size_t)width * size, pitch = bytes + (size_t)size * random_between(0, 9);
    uint8_t *samples = pooled_buffer((size_t)(height - 1) * pitch + bytes + SAMPLES_SLACK);
    const bool extreme = one_in(5);
    for (size_t y = 0; y < (size_t)height; y++)
        for (int x = 0; x < width; x++) {
            const int64_t largest = ((int64_t)1 << bits) - 1,
                          magnitude = extreme ? largest : wide_between(0, largest) >> random_between(0, bits);
            store_integer(samples + y * pitch, x, size, one_in(2) ? magnitude : -magnitude);
        }
    return (BlockSamples){samples, (uint32_t)pitch, (uint16_t)width, (uint16_t)height, (uint8_t)size};
}

static int64_t block_sample(const BlockSamples *block, const void *samples, int i)
{
    return load_integer((const uint8_t *)samples + (size_t)(i / block->width) * block->pitch,
                        i % block->width, block->sample_size);
}

static void planes_are_counted(void **state)
{
    (void)state;
    for (int round = 0; round < 1000; round++, free_buffers_from(0)) {
        const BlockSamples block = random_block(2 << round % 3);
        uint16_t expected[64] = {0};
        int planes = 0;
        for (int i = 0; i < block.width * block.height; i++)
            for (int p = 0; llabs(block_sample(&block, block.samples, i)) >> p; p++)
                expected[p]++, planes = MAX(planes, p + 1);
        for (int k = 0; k < kernel_count(); k++) {
            const AnalysisKernels *kernels = all_kernels[k];
            uint16_t counts[64] = {0};
            assert_int_equal(kernels->count_planes(&block, NULL), planes);
            assert_int_equal(kernels->count_planes(&block, counts), planes);
            assert_memory_equal(counts, expected, sizeof counts);
        }
    }
}

/* Floats hold 24 bits, so the formula is met that closely. */
static void assert_requantised(const Requantisation *job, uint64_t error)
{
    double expected = 0, tolerance = 0;
    for (int i = 0; i < job->in.width * job->in.height; i++) {
        const int64_t before = block_sample(&job->in, job->in.samples, i),
                      after = block_sample(&job->in, job->out, i);
        const double steps = ((double)llabs(before) + 0.5) * job->factor, slack = ldexp(steps, -22),
                     magnitude = (double)(before < 0 ? -after : after);
        assert_true(magnitude >= floor(steps - slack) && magnitude <= floor(steps + slack));
        expected += ldexp(pow(magnitude > 0 ? steps - magnitude - 0.5 : steps, 2), ERROR_FRACTION_BITS);
        tolerance += 0.5 + ldexp(slack * (2 + slack), ERROR_FRACTION_BITS);
    }
    assert_true(fabs((double)error - expected) <= tolerance);
}

static void blocks_are_requantised(void **state)
{
    (void)state;
    for (int round = 0; round < 1000; round++, free_buffers_from(0)) {
        const BlockSamples block = random_block(2 << round % 2);
        const size_t bytes = (size_t)block.height * block.pitch + SAMPLES_SLACK;
        const float factor = ldexpf(one_in(4) ? 1 : (float)random_between(5000, 10000) / 10000,
                                    -random_between(1, 8 * block.sample_size));
        const Requantisation plain = {block, factor, pooled_buffer(bytes)};
        void *untouched = memcpy(pooled_buffer(bytes), plain.out, bytes);
        const uint64_t error = jk_requantisation_error_plain(&plain);
        jk_requantise_plain(&plain);
        assert_requantised(&plain, error);
        for (int k = 1; k < kernel_count(); k++) {
            const Requantisation job = {block, factor, memcpy(pooled_buffer(bytes), untouched, bytes)};
            all_kernels[k]->requantise(&job);
            assert_int_equal(memcmp(job.out, plain.out, bytes), 0);
            assert_int_equal(all_kernels[k]->requantisation_error(&(Requantisation){block, factor, NULL}),
                             error);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(planes_are_counted, seed_random),
        cmocka_unit_test_setup(blocks_are_requantised, seed_random),
    };
    jk_enter_float_mode();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
