/* The kernels that code and try HT blocks, on each back end, against the CPU's coder. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/plain.h"
#include "block/ht_encoder/ht_encoder.h"
#include "gpu/encode/steps.h"
#include "gpu/kernels/ht_encode_jobs.h"
#include "ht_textures.h"
#include "support/backends.h"

#include <math.h>

/* ---- Some blocks, each in a band of its own ---- */

enum { BATCH = 48, MOST_BLOCK_BYTES = 2 * MAX_BLOCK_AREA * 8 + HT_ENCODED_ROOM };

typedef struct Work {
    DraftBlock blocks[BATCH];
    DeviceBand bands[BATCH];
    uint8_t data[BATCH * MOST_BLOCK_BYTES];
} Work;

typedef struct Upload {
    HtJob job;
    float factors[BATCH];
} Upload;

typedef union Reply {
    WideSum sums[BATCH];
    Coarsening walk;
} Reply;

static Work work, expected;
static Upload upload;
static Reply reply;
static uint32_t count;
static size_t work_size;

static void start_batch(void) { count = 0, work_size = offsetof(Work, data); }

static uint8_t *claim_noise(size_t size)
{
    uint8_t *start = (uint8_t *)&work + work_size;
    fill_with_noise(start, align_up(size, 8));
    work_size += align_up(size, 8);
    return start;
}

/* Its room is for just the planes that it has. */
static void add_block(int sample_size, float factor)
{
    const int planes = planes_of_block(), offset = sample_size * random_between(0, 1);
    DeviceBand *band = &work.bands[count];
    DraftBlock *kept = &work.blocks[count];
    *band = (DeviceBand){.pitch = sample_size * (block.width + random_between(0, 3)),
                         .finer_levels = random_between(0, 3),
                         .most_planes = planes};
    *kept = (DraftBlock){.kept = work_size + offset,
                         .band = count,
                         .width = block.width,
                         .height = block.height,
                         .sample_size = sample_size,
                         .kept_planes = planes,
                         .planes = planes};
    uint8_t *rows = claim_noise(offset + band->pitch * block.height) + offset;
    for (int i = 0; i < block.width * block.height; i++)
        store_integer(rows + i / block.width * band->pitch, i % block.width, sample_size, block.samples[i]);
    kept->coded = work_size;
    claim_noise(jk_ht_room_on_device(kept, band));
    upload.factors[count++] = factor;
}

/* ---- The CPU's side, which works on `expected` ---- */

static Requantisation rows_of(uint32_t index, TrialSlice slice, float factor)
{
    const DraftBlock *kept = &work.blocks[index];
    const uint32_t pitch = work.bands[index].pitch;
    return (Requantisation){{(uint8_t *)&work + kept->kept + slice.first_row * pitch, pitch, kept->width,
                             slice.rows, kept->sample_size},
                            factor};
}

static uint32_t encode_on_cpu(Requantisation job, uint8_t *out, int *planes)
{
    static _Alignas(CACHE_LINE) uint8_t scratch[HT_ENCODER_SCRATCH], requantised[MOST_BLOCK_BYTES];
    if (job.factor > 0) {
        job.out = requantised;
        jk_requantise_plain(&job);
        job.in.samples = requantised;
    }
    return jk_ht_encode(&jk_ht_encoder_kernels_portable, &job.in, out, planes, scratch);
}

static void expect_coding(uint32_t index, float factor, int shift)
{
    static uint8_t bytes[HT_ENCODED_ROOM];
    DraftBlock *coded = &expected.blocks[index];
    int planes;
    uint32_t size =
        encode_on_cpu(rows_of(index, (TrialSlice){0, coded->height}, ldexpf(factor, -shift)), bytes, &planes);
    assert_in_range(size, 0, jk_ht_room_on_device(coded, &work.bands[index]));
    memcpy((uint8_t *)&expected + coded->coded, bytes, size);
    record_ht_coding(coded, size, planes, shift);
}

/* ---- The device's side ---- */

static const Driver *driver;
static Gpu gpu;
static Queue *queue;
static Bindings bindings;
static jet2k_report refusal;

static int open_device(void **state)
{
    (void)state;
    return jk_open_gpu(&gpu, driver, 0, NULL, &refusal) || driver->open_queue(gpu.device, &queue, &refusal);
}

static int close_device(void **state)
{
    (void)state;
    driver->close_queue(queue);
    jk_close_gpu(&gpu);
    return 0;
}

static void copy(void (*transfer)(Queue *, const Copy *), void *memory, void *host, size_t size)
{
    transfer(queue, &(Copy){.memory = memory, .host = host, .row_size = size, .rows = 1});
    assert_int_equal(driver->wait(queue, &(Figures){0}, &refusal), JET2K_OK);
}

static void send_batch(void)
{
    void **buffers[] = {&bindings.upload, &bindings.work, &bindings.scratch, &bindings.replies};
    size_t sizes[] = {sizeof upload, work_size, count * sizeof(uint32_t), sizeof reply};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        assert_int_equal(driver->allocate(gpu.device, sizes[i], buffers[i], &refusal), JET2K_OK);
    bindings.tables = gpu.tables;
    copy(driver->upload, bindings.work, &work, work_size);
    memcpy(&expected, &work, work_size);
}

static void run_job(Kernel kernel, HtJob job, uint32_t warps)
{
    job.draft = (DeviceDraft){offsetof(Work, blocks), offsetof(Work, bands), count, count};
    job.factors = offsetof(Upload, factors);
    upload.job = job;
    copy(driver->upload, bindings.upload, &upload, sizeof upload);
    driver->zero(queue, bindings.replies, 0, sizeof reply);
    driver->launch(queue, kernel, &bindings, &(Launch){.job_count = 1, .warp_count = warps});
    copy(driver->download, bindings.replies, &reply, sizeof reply);
}

/* No byte may change but those of the segments and their records. */
static void finish_batch(void)
{
    copy(driver->download, bindings.work, &work, work_size);
    for (const DraftBlock *b = expected.blocks; b < expected.blocks + count; b++)
        if (work.blocks[b->band].size != b->size ||
            memcmp((uint8_t *)&work + b->coded, (uint8_t *)&expected + b->coded, b->size) != 0)
            fail_msg("a %dx%d block of %d planes is wrong: it has %u bytes for %u", b->width, b->height,
                     b->kept_planes, work.blocks[b->band].size, b->size);
    assert_memory_equal(&work, &expected, work_size);
    void *buffers[] = {bindings.upload, bindings.work, bindings.scratch, bindings.replies};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) driver->release(gpu.device, buffers[i]);
}

/* ---- Blocks as they are kept ---- */

static void check_as_kept(int sample_size)
{
    add_block(sample_size, 0);
    send_batch();
    run_job(sample_size == 8 ? KERNEL_ht_encode_deep : KERNEL_ht_encode, (HtJob){.task = HT_AS_KEPT}, count);
    expect_coding(0, 0, 0);
    finish_batch();
}

static void check_block(void)
{
    start_batch();
    check_as_kept(planes_of_block() > 31 || !random_between(0, 7) ? 8 : 4);
}

static void fill_any_block(int most_area, int planes)
{
    int width = 4 << random_between(0, bit_length(most_area) - 5), height = most_area / width;
    fill_random_block(random_between(0, 1) ? width : random_between(1, width),
                      random_between(0, 1) ? height : random_between(1, height), planes);
}

static void every_shape(void **state)
{
    (void)state;
    for (int i = 0; i < 1500; i++)
        fill_any_block(MAX_BLOCK_AREA, random_between(1, 8 << i % 3)), check_block();
}

/* These have the least room to spare, and end their streams in every way. */
static void every_small_size(void **state)
{
    (void)state;
    for (int round = 0; round < 8; round++)
        for (int height = 1; height <= 8; height++)
            for (int width = 1; width <= 72; width++)
                fill_random_block(width, height, random_between(1, round % 2 ? 8 : MAX_PLANES)),
                    check_block();
}

static void every_depth_and_texture(void **state)
{
    (void)state;
    for (int planes = 1; planes <= MAX_PLANES; planes++)
        for (Texture texture = 0; texture < TEXTURES; texture++) {
            int width = 4 << random_between(0, 8);
            fill_block(width, MAX_BLOCK_AREA / width, texture, planes, 1);
            check_block();
        }
}

/* MagSgn is all ones, and ends at every place around the end of a window. */
static void ones_of_every_length(void **state)
{
    (void)state;
    for (int planes = 1; planes <= 8; planes++)
        for (int samples = 1; samples <= 1100 / planes + 8; samples++) {
            block = (PlainBlock){.width = 64, .height = (int)ceil_div(samples, 64)};
            for (int i = 0; i < samples; i++) block.samples[i] = -(1 << (planes - 1));
            check_block();
        }
}

/* MEL then has runs of every length, and is all ones after them. */
static void lone_samples_and_none(void **state)
{
    (void)state;
    for (int at = 0; at <= MAX_BLOCK_AREA; at += 7) {
        block = (PlainBlock){.width = 64, .height = 64};
        block.samples[at] = at % 5;
        check_block();
    }
}

/* ---- Trials ---- */

static void send_lossy_batch(int most_area)
{
    start_batch();
    while (count < BATCH) {
        fill_any_block(most_area, random_between(1, 8 << count % 3) - (count % 3 == 2));
        add_block(4, ldexpf((float)random_between(1 << 20, 1 << 21), -22 - random_between(0, 6)));
    }
    send_batch();
}

static uint64_t sum_on_cpu(TrialScope scope, uint32_t i)
{
    static uint8_t bytes[HT_ENCODED_ROOM];
    const DraftBlock *kept = &expected.blocks[i];
    if (scope.kind == TRIAL_RESPONSE) return block_response(kept);
    TrialSlice slice =
        choose_trial_slice(scope, kept, i, count, work.bands[i].finer_levels, upload.factors[i]);
    Requantisation job = rows_of(i, slice, upload.factors[i]);
    if (!slice.rows) return 0;
    if (scope.kind == TRIAL_ERROR) return represented_error(slice, jk_requantisation_error_plain(&job));
    return represented_size(slice, kept->height, encode_on_cpu(job, bytes, &(int){0}));
}

static void check_trial(Kernel kernel, TrialScope scope, uint32_t warps)
{
    run_job(kernel, (HtJob){.task = HT_TRIAL, .scope = scope}, warps);
    for (uint32_t i = 0; i < count; i++)
        if (scope.kind != TRIAL_CODING)
            assert_int_equal((uint64_t)value_of_sum(&reply.sums[i]), sum_on_cpu(scope, i));
        else if (work.bands[i].finer_levels >= scope.kept_levels)
            expect_coding(i, upload.factors[i], 0);
}

static void trials_give_the_sums_and_the_bytes_of_the_cpu(void **state)
{
    (void)state;
    for (uint32_t round = 0; round < 6; round++) {
        send_lossy_batch(MAX_BLOCK_AREA);
        check_trial(KERNEL_ht_encode, (TrialScope){TRIAL_SIZE, .sampled = round % 2}, count);
        check_trial(KERNEL_ht_errors, (TrialScope){TRIAL_ERROR, .sampled = round % 2}, count);
        check_trial(KERNEL_ht_encode, (TrialScope){TRIAL_CODING, round % 3}, count);
        check_trial(KERNEL_ht_responses, (TrialScope){TRIAL_RESPONSE}, ceil_div(count, WARP_LANES));
        finish_batch();
    }
}

static Coarsening check_walk(Coarsening walk, uint32_t visits)
{
    HtJob job = {.task = HT_CANDIDATES, .visit_count = visits, .walk = walk};
    run_job(KERNEL_ht_encode, job, visits);
    run_job(KERNEL_ht_choose, job, 1);
    for (uint32_t i = 0; i < visits && walk.excess; i++, walk.visits++) {
        const uint32_t index = visited_block(walk.visits, count), before = expected.blocks[index].size;
        if (!may_coarsen(walk, before)) continue;
        expect_coding(index, upload.factors[index], expected.blocks[index].shift + 1);
        count_coarsened(&walk, before, expected.blocks[index].size);
    }
    assert_memory_equal(&reply.walk, &walk, sizeof walk);
    job.task = HT_CHOSEN;
    run_job(KERNEL_ht_encode, job, visits);
    return walk;
}

static void walks_coarsen_the_blocks_that_a_serial_one_does(void **state)
{
    (void)state;
    for (int round = 0; round < 8; round++) {
        send_lossy_batch(256);
        check_trial(KERNEL_ht_encode, (TrialScope){TRIAL_CODING}, count);
        Coarsening walk = {0};
        for (int i = 0; i < 12; i++) {
            walk.excess = 1 + (random_between(0, 2000) >> random_between(0, 8));
            walk.tolerance = random_between(0, 20);
            walk = check_walk(walk, random_between(1, BATCH));
        }
        assert_true(walk.coarsened > 12);
        finish_batch();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_shape, seed_random),
        cmocka_unit_test_setup(every_small_size, seed_random),
        cmocka_unit_test_setup(every_depth_and_texture, seed_random),
        cmocka_unit_test_setup(ones_of_every_length, seed_random),
        cmocka_unit_test_setup(lone_samples_and_none, seed_random),
        cmocka_unit_test_setup(trials_give_the_sums_and_the_bytes_of_the_cpu, seed_random),
        cmocka_unit_test_setup(walks_coarsen_the_blocks_that_a_serial_one_does, seed_random),
    };
    return run_on_each_backend(tests, COUNT_OF(tests), &driver, open_device, close_device);
}
