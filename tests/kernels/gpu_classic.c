/* The kernel classic_blocks, on the stand-in CUDA driver, against the CPU's decoder. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#ifdef STANDIN_PATH
#include <dlfcn.h>

#include "block/classic/kernels.h"
#include "block/classic/streams.h"
#include "classic_blocks.h"
#include "gpu/gpu.h"
#include "gpu/kernels/classic_mq.h"
#include "gpu/kernels/classic_scratch.h"

static const Driver *const driver = &jk_cuda_driver;
static Gpu gpu;
static Queue *queue;
static jet2k_report report;

static int open_device(void **state)
{
    (void)state;
    return !dlopen(STANDIN_PATH, RTLD_NOW) || jk_open_gpu(&gpu, driver, 0, NULL, &report) ||
           driver->open_queue(gpu.device, &queue, &report);
}

static int close_device(void **state)
{
    (void)state;
    driver->close_queue(queue);
    jk_close_gpu(&gpu);
    return 0;
}

/* ---- One launch ---- */

/* The work buffer has the status words, the samples, and last the scratch, so that a sanitizer sees excess.
 */
typedef struct {
    DeviceBlock jobs[GROUP_BLOCKS];
    uint32_t upload_size, results_size, work_size;
} Layout;

/* Half of the blocks are wanted whole. */
static void choose_range(uint16_t size, bool whole, uint16_t *first, uint16_t *end)
{
    *first = (uint16_t)(whole ? 0 : random_between(0, size - 1));
    *end = (uint16_t)(whole ? size : random_between(*first + 1, size));
}

/* Each job has a row and a column to spare, which must stay as they are. */
static Layout lay_out(const TestGroup *group)
{
    Layout layout = {.upload_size = sizeof layout.jobs, .results_size = 4 * GROUP_BLOCKS};
    for (int i = 0; i < group->count; i++) {
        const CodedBlock *block = &group->blocks[i];
        DeviceBlock *job = &layout.jobs[i];
        *job = (DeviceBlock){.data = (uint32_t)align_up(layout.upload_size, 4),
                             .status = 4 * i,
                             .out = layout.results_size,
                             .type = COEFFICIENT_I64,
                             .shift = 1, /* which keeps the half bit */
                             .segment_count = block->segment_count,
                             .planes = block->planes,
                             .passes = block->passes,
                             .style = block->style,
                             .orientation = block->orientation,
                             .doubtful_passes = block->doubtful_passes,
                             .width = block->width,
                             .height = block->height};
        bool whole = random_between(0, 1);
        choose_range(block->width, whole, &job->x0, &job->x1);
        choose_range(block->height, whole, &job->y0, &job->y1);
        job->pitch = 8 * (job->x1 - job->x0 + 1);
        layout.results_size += job->pitch * (job->y1 - job->y0 + 1);
        layout.upload_size = job->data + 4 * block->segment_count + block->size;
    }
    layout.upload_size += UPLOAD_PADDING;
    layout.work_size = (uint32_t)align_up(layout.results_size, 128);
    for (int first = 0; first < group->count; first += WARP_LANES) {
        int count = MIN(group->count - first, WARP_LANES);
        for (int i = first; i < first + count; i++) layout.jobs[i].scratch = layout.work_size;
        layout.work_size += classic_scratch_size(layout.jobs + first, count);
    }
    return layout;
}

/* `results` is the start of the work buffer, before and after. */
static void run_kernel(const TestGroup *group, const Layout *layout, uint8_t *results)
{
    uint8_t *upload = memcpy(noisy_buffer(layout->upload_size), layout->jobs, sizeof layout->jobs);
    for (int i = 0; i < group->count; i++) {
        const CodedBlock *block = &group->blocks[i];
        size_t lengths = 4 * block->segment_count;
        memcpy(upload + layout->jobs[i].data, block->segment_lengths, lengths);
        memcpy(upload + layout->jobs[i].data + lengths, block->data, block->size);
    }
    Bindings bindings = {.tables = gpu.tables};
    assert_int_equal(driver->allocate(gpu.device, layout->upload_size, &bindings.upload, &report), JET2K_OK);
    assert_int_equal(driver->allocate(gpu.device, layout->work_size, &bindings.work, &report), JET2K_OK);
    Copy work = {.memory = bindings.work, .host = results, .row_size = layout->results_size, .rows = 1};
    driver->upload(
        queue,
        &(Copy){.memory = bindings.upload, .host = upload, .row_size = layout->upload_size, .rows = 1});
    driver->upload(queue, &work);
    driver->launch(queue, KERNEL_classic_blocks, &bindings,
                   &(Launch){.job_count = group->count, .warp_count = ceil_div(group->count, WARP_LANES)});
    driver->download(queue, &work);
    assert_int_equal(driver->wait(queue, &(Figures){0}, &report), JET2K_OK);
    driver->release(gpu.device, bindings.upload);
    driver->release(gpu.device, bindings.work);
    free(upload);
}

/* Writes what the job should, and returns whether the block is damaged. */
static bool decode_on_cpu(const CodedBlock *block, const DeviceBlock *job, uint8_t *results)
{
    const ClassicDecoder *decoder = jk_classic_kernels_portable.scalar;
    int64_t samples[MAX_BLOCK_AREA + DECODED_BLOCK_SLACK];
    DecodedBlock out = {samples, jk_classic_pitch(block, sizeof *samples), sizeof *samples};
    void *scratch = noisy_buffer(decoder->scratch_size(block, 1));
    decoder->decode(block, 1, &out, scratch);
    free(scratch);
    for (int y = job->y0; y < job->y1; y++)
        memcpy(results + job->out + (y - job->y0) * job->pitch, samples + y * block->width + job->x0,
               (job->x1 - job->x0) * sizeof *samples);
    memcpy(results + job->status, &(uint32_t){out.damaged}, sizeof(uint32_t));
    return out.damaged;
}

/* Frees the group, and returns how many of its blocks are damaged. */
static int check_group(TestGroup *group)
{
    Layout layout = lay_out(group);
    uint8_t *results = memset(noisy_buffer(layout.results_size), 0, 4 * GROUP_BLOCKS);
    uint8_t *expected = memcpy(malloc(layout.results_size), results, layout.results_size);
    run_kernel(group, &layout, results);
    int damaged = 0;
    for (int i = 0; i < group->count; i++) {
        const DeviceBlock *job = &layout.jobs[i];
        damaged += decode_on_cpu(&group->blocks[i], job, expected);
        if (memcmp(results + job->out, expected + job->out, job->pitch * (job->y1 - job->y0 + 1)) != 0)
            fail_msg("block %d (%dx%d, style %#x, %d passes, %d doubtful) is wrong", i, job->width,
                     job->height, job->style, job->passes, job->doubtful_passes);
    }
    assert_memory_equal(results, expected, 4 * GROUP_BLOCKS);
    free(results);
    free(expected);
    free_group(group);
    return damaged;
}

static void check_recipe(Recipe recipe) { assert_int_equal(check_group(make_group(recipe)), 0); }

/* ---- Tests ---- */

static void every_style(void **state)
{
    (void)state;
    for (int style = 0; style < STYLES; style++)
        check_recipe((Recipe){1 + style, random_between(8, 36), random_between(5, 12), 9, style});
}

static void every_shape_beside_any_other(void **state)
{
    (void)state;
    for (int width = 1; width <= MAX_BLOCK_SIDE; width *= 2)
        check_recipe((Recipe){12, width, MAX_BLOCK_SIDE, 6, ANY});
    for (int width = 1; width <= 25; width++)
        check_recipe((Recipe){WARP_LANES, width, 1 + width % 9, 8, ANY});
    for (int round = 0; round < 8; round++) check_recipe((Recipe){GROUP_BLOCKS, 64, 64, 5, 0});
}

static void every_depth(void **state)
{
    (void)state;
    for (int planes = 1; planes <= MAX_PLANES; planes++)
        check_recipe((Recipe){WARP_LANES + 1, random_between(1, 36), 6, planes, planes % 2 ? 0 : ANY});
}

/* As the end of a file does. Raw passes, which count their bits differently, get a good share of the doubt.
 */
static void cut_short(TestGroup *group, int i)
{
    CodedBlock *block = &group->blocks[i];
    uint32_t left = block->size = (uint32_t)often_the_limit((int)block->size + 1) - 1;
    for (int k = 0; k < block->segment_count; k++)
        left -= group->segment_lengths[i][k] = MIN(block->segment_lengths[k], left);
    bool from_raw_pass = block->passes > FIRST_BYPASS_PASS && random_between(0, 1);
    block->doubtful_passes =
        (uint8_t)(from_raw_pass ? block->passes - FIRST_BYPASS_PASS : often_the_limit(block->passes));
}

static void doubtful_passes_are_dropped_as_on_the_cpu(void **state)
{
    (void)state;
    for (int round = 0; round < 192; round++) {
        TestGroup *group =
            make_group((Recipe){GROUP_BLOCKS, random_between(1, 20), 8, 12, round % 2 ? ANY : STYLE_BYPASS});
        for (int i = 0; i < group->count; i++) cut_short(group, i);
        check_group(group);
    }
}

/* A carry that no encoder could have made reaches further on the CPU, which unstuffs a segment beforehand. */
static void remove_carries(TestGroup *group)
{
    for (int i = 0; i < group->count; i++) {
        uint8_t *bytes = group->data[i] + BLOCK_PADDING;
        for (uint32_t k = 1; k < group->blocks[i].size; k++)
            if (bytes[k - 1] == 0xFF && bytes[k] >> 4 == 8) bytes[k] &= 0x7F;
    }
}

static void damage_gives_the_samples_and_the_verdict_of_the_cpu(void **state)
{
    (void)state;
    int damaged = 0;
    for (int round = 0; round < 48; round++) {
        TestGroup *group = make_group((Recipe){WARP_LANES, random_between(1, 24), 12, 14, ANY});
        damage_group(group, round % 3);
        remove_carries(group);
        damaged += check_group(group);
    }
    assert_in_range(damaged, 48, 48 * WARP_LANES / 2);
}

static void false_carries_leave_samples_in_range(void **state)
{
    (void)state;
    for (int round = 0; round < 16; round++) {
        TestGroup *group = make_group((Recipe){WARP_LANES, 24, 12, 14, ANY});
        damage_group(group, true);
        Layout layout = lay_out(group);
        int64_t *results = calloc(layout.results_size, 1);
        run_kernel(group, &layout, (uint8_t *)results);
        for (int i = 0; i < group->count; i++) {
            const DeviceBlock *job = &layout.jobs[i];
            for (uint32_t k = 0; k < job->pitch / 8 * (job->y1 - job->y0); k++)
                assert_true(llabs(results[job->out / 8 + k]) < (int64_t)2 << planes_reached(job->passes));
        }
        free(results);
        free_group(group);
    }
}

/* Encoders make too few carries for blocks to put one at each place of the register. */
static void the_register_gets_the_unstuffed_bits_whenever_it_is_topped_up(void **state)
{
    (void)state;
    enum { SIZE = 3 * 4096, CARRY_REACH = 8 };
    _Alignas(4) uint8_t bytes[SIZE + BLOCK_PADDING] = {0}, bits[SIZE + BLOCK_PADDING];
    for (int i = 0; i < SIZE; i += 3)
        bytes[i] = random_between(0, 0xFE), bytes[i + 1] = 0xFF, bytes[i + 2] = random_between(0x70, 0x8F);
    CodedBlock block = {bytes, &(uint32_t){SIZE}, SIZE, 64, 64, .segment_count = 1, .passes = 1};
    Segments segments = first_segment(&block);
    size_t count = 8 * (jk_classic_unstuff_next(&segments, bits) + STREAM_TAIL - bits);

    MqDecoder mq = mq_start(bytes, 0, SIZE);
    for (size_t i = 0; i < count; i++) {
        if (mq.vacant >= MQ_SPARE_BITS - CARRY_REACH || !random_between(0, 40)) mq_top_up(&mq);
        assert_int_equal(mq_read_raw(&mq, true), bits[i / 8] >> (7 - i % 8) & 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_register_gets_the_unstuffed_bits_whenever_it_is_topped_up, seed_random),
        cmocka_unit_test_setup(every_style, seed_random),
        cmocka_unit_test_setup(every_shape_beside_any_other, seed_random),
        cmocka_unit_test_setup(every_depth, seed_random),
        cmocka_unit_test_setup(doubtful_passes_are_dropped_as_on_the_cpu, seed_random),
        cmocka_unit_test_setup(damage_gives_the_samples_and_the_verdict_of_the_cpu, seed_random),
        cmocka_unit_test_setup(false_carries_leave_samples_in_range, seed_random),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
#else
static void needs_the_stand_in_driver(void **state)
{
    (void)state;
    skip();
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(needs_the_stand_in_driver)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#endif
