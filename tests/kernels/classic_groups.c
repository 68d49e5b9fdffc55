/* How classic blocks are cut into groups. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "block/classic/cost.h"
#include "simd/isa.h"

/* Forming groups runs no kernel, so every table can be tried on any CPU. */
static const ClassicKernels *const kernel_tables[ISA_COUNT] = {EACH_ISA(jk_classic_kernels)};
enum { MAX_POOL = 3000 };

typedef struct {
    CodedBlock blocks[MAX_POOL];
    uint32_t indices[MAX_POOL];
    uint8_t sizes[MAX_POOL];
    size_t count, groups;
} Pool;

static Pool pool;

static void add_blocks(int count, int width, int height, int passes, uint32_t size)
{
    for (int i = 0; i < count; i++)
        pool.blocks[pool.count++] = (CodedBlock){
            .size = size, .width = (uint16_t)width, .height = (uint16_t)height, .passes = (uint8_t)passes};
}

static Estimate estimate_group(size_t first, int size)
{
    Estimate estimate;
    clear_estimate(&estimate);
    for (int i = 0; i < size; i++) add_to_estimate(&estimate, &pool.blocks[pool.indices[first + i]]);
    return estimate;
}

/* Also checks that each block is in exactly one group, and that the slowest come first. */
static void form_groups(const ClassicKernels *kernels, unsigned parallelism)
{
    uint64_t *scratch = malloc(2 * pool.count * sizeof *scratch + 1);
    for (size_t i = 0; i < pool.count; i++) pool.indices[i] = (uint32_t)(pool.count - 1 - i);
    pool.groups = jk_classic_form_groups(kernels, pool.blocks, pool.indices, pool.count, parallelism, scratch,
                                         pool.sizes);
    free(scratch);

    size_t first = 0;
    float previous = 1e30f;
    for (size_t group = 0; group < pool.groups; first += pool.sizes[group++]) {
        assert_in_range(pool.sizes[group], 1, MIN(GROUP_BLOCKS, pool.count - first));
        Estimate estimate = estimate_group(first, pool.sizes[group]);
        float cost = best_cost(kernels, &estimate);
        assert_true(cost < previous + 100); /* costs are sorted in units of 64 ns */
        previous = cost;
    }
    assert_int_equal(first, pool.count);
    bool seen[MAX_POOL] = {0};
    for (size_t i = 0; i < pool.count; i++) {
        assert_true(pool.indices[i] < pool.count && !seen[pool.indices[i]]);
        seen[pool.indices[i]] = true;
    }
}

static void any_pool_is_covered(void **state)
{
    (void)state;
    static const size_t counts[] = {0, 1, 2, 31, 32, 33, 64, 65, 500, MAX_POOL};
    for (size_t k = 0; k < COUNT_OF(counts); k++) {
        for (pool.count = 0; pool.count < counts[k];) {
            uint32_t bits = (uint32_t)(pool.count + k) * 2654435761u;
            int width = 1 << bits % 11,
                height = 1 + (int)(bits >> 8) % MIN(MAX_BLOCK_AREA / width, MAX_BLOCK_SIDE);
            add_blocks(1, width, height, 1 + (int)(bits >> 12) % 178, bits >> (20 + bits % 12));
        }
        for (int isa = 0; isa < ISA_COUNT && kernel_tables[isa]; isa++)
            for (unsigned parallelism = 1; parallelism <= 256; parallelism *= 4)
                form_groups(kernel_tables[isa], parallelism);
    }
}

static void for_each_table_with_lanes(void (*check)(const ClassicKernels *))
{
    if (!kernel_tables[ISA_PORTABLE + 1]) skip();
    for (int isa = ISA_PORTABLE + 1; isa < ISA_COUNT && kernel_tables[isa]; isa++) {
        pool.count = 0;
        check(kernel_tables[isa]);
    }
}

static void check_like_with_like(const ClassicKernels *kernels)
{
    for (int i = 0; i < GROUP_BLOCKS; i++) {
        add_blocks(1, 64, 64, 22, 2500);
        add_blocks(1, 64, 64, 7, 500);
        add_blocks(1, 4, 1024, 22, 2500);
        add_blocks(1, 1024, 4, 22, 2500);
        add_blocks(1, 4, 4, 22, 12);
    }
    form_groups(kernels, 1);
    assert_int_equal(pool.groups, pool.count / kernels->group_blocks);
    for (size_t i = 0; i < pool.count; i++) {
        const CodedBlock *block = &pool.blocks[pool.indices[i]];
        const CodedBlock *leader = &pool.blocks[pool.indices[i - i % kernels->group_blocks]];
        assert_true(block->width == leader->width && block->passes == leader->passes);
    }
}

static void check_straggler(const ClassicKernels *kernels)
{
    add_blocks(kernels->group_blocks, 64, 64, 4, 400);
    add_blocks(1, 64, 64, 100, 4000);
    form_groups(kernels, 1);
    assert_int_equal(pool.groups, 2);
    for (size_t group = 0, first = 0; group < 2; first += pool.sizes[group++]) {
        Estimate estimate = estimate_group(first, pool.sizes[group]);
        bool alone = pool.indices[first] == pool.count - 1;
        assert_int_equal(pool.sizes[group], alone ? 1 : kernels->group_blocks);
        assert_int_equal(lanes_are_faster(kernels, &estimate), !alone);
    }
}

static void check_idle_threads(const ClassicKernels *kernels)
{
    const unsigned count = MIN(kernels->group_blocks, 32);
    add_blocks(count, 64, 64, 13, 400);
    for (unsigned parallelism = 1; parallelism <= count; parallelism *= 2) {
        form_groups(kernels, parallelism);
        assert_in_range(pool.groups, parallelism, 2 * parallelism - 1);
    }
}

static void like_blocks_fill_groups_together(void **state)
{
    (void)state;
    for_each_table_with_lanes(check_like_with_like);
}
static void a_straggler_goes_to_the_scalar_decoder(void **state)
{
    (void)state;
    for_each_table_with_lanes(check_straggler);
}
static void idle_threads_get_a_share(void **state)
{
    (void)state;
    for_each_table_with_lanes(check_idle_threads);
}

static void mixed_shapes_need_little_scratch(void **state)
{
    (void)state;
    pool.count = 0;
    for (int i = 0; i < GROUP_BLOCKS / 2; i++) {
        add_blocks(1, 4, MAX_BLOCK_SIDE, 100, 2000000);
        add_blocks(1, MAX_BLOCK_SIDE, 4, 100, 2000000);
    }
    for (int isa = 0; isa < ISA_COUNT; isa++)
        if (jk_isa_usable(isa))
            assert_in_range(jk_classic_scratch_size(kernel_tables[isa], pool.blocks, GROUP_BLOCKS), 1,
                            4 << 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_pool_is_covered),
        cmocka_unit_test(like_blocks_fill_groups_together),
        cmocka_unit_test(a_straggler_goes_to_the_scalar_decoder),
        cmocka_unit_test(idle_threads_get_a_share),
        cmocka_unit_test(mixed_shapes_need_little_scratch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
