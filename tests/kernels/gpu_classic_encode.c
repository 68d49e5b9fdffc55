/* The classic encoder's kernels, on each back end, against the CPU's encoder. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "classic_jobs.h"
#include "gpu/kernels/classic_encode_jobs.h"
#include "support/backends.h"
#include "support/device_draft.h"

/* ---- A cohort of made-up pictures, in which each block has a band of its own ---- */

enum { MOST_PICTURES = 5, GUARD = 0xA5, GUARD_BYTES = 128 };

typedef struct {
    DevicePicture device;
    Stopwatch watch;
    ClassicCoding coding;
    int count;
    int missing_planes; /* from the bands' most_planes, to make the room too small */
    ClassicJob jobs[GROUP_BLOCKS];
    DraftBlock blocks[GROUP_BLOCKS];
    DeviceBand bands[GROUP_BLOCKS];
    uint8_t guarded[MAX_BLOCK_AREA * 12];
    uint64_t bytes;
    jet2k_report report;
} TestPicture;

static uint32_t room_of(const TestPicture *p, int i)
{
    return jk_classic_room_on_device(&p->blocks[i], &p->bands[i]);
}

static void place_block(TestPicture *p, int i)
{
    const ClassicJob *job = &p->jobs[i];
    const BlockSamples in = job->in;
    p->bands[i] = (DeviceBand){.pitch = in.pitch,
                               .orientation = job->orientation,
                               .style = job->style,
                               .most_planes = (uint8_t)(job->planes - p->missing_planes)};
    DraftBlock *block = &p->blocks[i];
    *block = (DraftBlock){
        .kept = jk_store(&p->device, in.samples, (in.height - 1) * in.pitch + in.width * in.sample_size),
        .band = i,
        .width = in.width,
        .height = in.height,
        .sample_size = in.sample_size,
        .planes = job->planes};
    block->coded = jk_store(&p->device, p->guarded, align_up(room_of(p, i) + GUARD_BYTES, 4));
    if (p->coding.measured || job->style & (STYLE_BYPASS | STYLE_TERMINATE_ALL))
        block->truncations = jk_claim_work(&p->device, 3 * job->planes * sizeof(Truncation));
}

static void code_picture(void *argument)
{
    TestPicture *p = argument;
    memset(p->guarded, GUARD, sizeof p->guarded);
    for (int i = 0; i < p->count; i++) place_block(p, i);
    p->device.draft =
        (DeviceDraft){jk_store(&p->device, p->blocks, p->count * sizeof *p->blocks),
                      jk_store(&p->device, p->bands, p->count * sizeof *p->bands), p->count, p->count};
    jk_code_classic_on_device(&p->device, p->coding, &p->bytes, &p->report);
}

/* Returns a copy of the work buffer. */
static uint8_t *run_cohort(TestPicture *pictures, int count)
{
    Memory *memory = &context->engine.memory;
    Cohort cohort = {&context->engine, &gpu, .threads = 1, .arena.memory = memory};
    for (TestPicture *p = pictures; p < pictures + count; p++)
        p->device = (DevicePicture){&cohort, .fiber = jk_new_fiber(code_picture, p, memory, &p->report),
                                    .watch = &p->watch};
    for (bool waiting = true; waiting; jk_run_round(&cohort))
        for (int i = 0; i < count; i++) waiting = jk_resume_fiber(pictures[i].device.fiber);
    for (int i = 0; i < count; i++) jk_free_fiber(pictures[i].device.fiber, memory);
    assert_int_equal(cohort.report.status, JET2K_OK);

    uint8_t *work = malloc(cohort.work_size);
    Workspace *workspace = cohort.workspace;
    driver->download(workspace->queue,
                     &(Copy){workspace->work.memory, .host = work, .row_size = cohort.work_size, .rows = 1});
    assert_int_equal(driver->wait(workspace->queue, &(Figures){0}, &cohort.report), JET2K_OK);
    jk_close_cohort(&cohort);
    return work;
}

/* ---- What must come of them ---- */

static const DraftBlock *coded_block(const TestPicture *p, int i, const uint8_t *work)
{
    const DraftBlock *block = (const DraftBlock *)(work + p->device.draft.blocks) + i;
    assert_in_range(block->size, 0, room_of(p, i));
    assert_memory_equal(work + block->coded + room_of(p, i), p->guarded, GUARD_BYTES);
    return block;
}

/* Returns its size. */
static uint32_t check_block(const TestPicture *p, int i, const uint8_t *work, uint64_t *counts)
{
    const DraftBlock *block = coded_block(p, i, work);
    ClassicJob job = p->jobs[i];
    job.passes = (uint8_t)MAX(3 * job.planes - 2 - (int)p->coding.skipped, 0);
    job.exact = p->coding.exact, job.measured = p->coding.measured;
    job.counts = p->coding.counted ? counts : NULL;
    assert_int_equal(block->passes, job.passes);
    assert_int_equal(block->included_passes, job.passes);
    if (!job.passes) return 0;

    void *scratch = encode(ISA_PORTABLE, &job, 1);
    if (block->size != job.coded_passes[job.passes - 1].end ||
        memcmp(work + block->coded, job.data, block->size) != 0)
        fail_msg("block %d (%dx%d, style %#x, %d passes) is wrong", i, job.in.width, job.in.height, job.style,
                 job.passes);
    const Truncation *truncations = (const Truncation *)(work + block->truncations);
    for (int pass = 0; block->truncations && pass < job.passes; pass++) {
        if (has_end(&job, pass)) assert_int_equal(truncations[pass].end, job.coded_passes[pass].end);
        assert_true(truncations[pass].distortion == (float)job.coded_passes[pass].gain);
    }
    free(scratch);
    return block->size;
}

static void free_pictures(TestPicture *pictures, int count)
{
    for (TestPicture *p = pictures; p < pictures + count; p++)
        for (int i = 0; i < p->count; i++) free((void *)p->jobs[i].in.samples);
    free(pictures);
}

/* Frees them. */
static void check_pictures(TestPicture *pictures, int count)
{
    uint8_t *work = run_cohort(pictures, count);
    for (TestPicture *p = pictures; p < pictures + count; p++) {
        assert_int_equal(p->report.status, JET2K_OK);
        uint64_t bytes = 0, counts[CLASSIC_COUNTERS] = {0};
        for (int i = 0; i < p->count; i++) bytes += check_block(p, i, work, counts);
        assert_int_equal(p->bytes, bytes);
        assert_memory_equal(p->watch.figures.of + COUNT_CODED_SAMPLES, counts, sizeof counts);
    }
    free(work);
    free_pictures(pictures, count);
}

/* A device has no samples of two bytes. */
static void widen_samples(ClassicJob *job)
{
    if (job->in.sample_size > 2) return;
    int32_t *wide = noisy_buffer(area_of(job) * sizeof *wide + SAMPLES_SLACK);
    for (int i = 0; i < area_of(job); i++) wide[i] = (int32_t)sample_of(job, i);
    free((void *)job->in.samples);
    job->in = (BlockSamples){wide, job->in.width * sizeof *wide, job->in.width, job->in.height, sizeof *wide};
}

/* Frees the jobs' samples. */
static void check_jobs(const ClassicJob *jobs, int count, bool measured)
{
    TestPicture *p = calloc(1, sizeof *p);
    *p = (TestPicture){.coding = {.exact = true, .measured = measured}, .count = count};
    memcpy(p->jobs, jobs, count * sizeof *jobs);
    for (int i = 0; i < count; i++) widen_samples(&p->jobs[i]);
    check_pictures(p, 1);
}

/* The recipe's sides must fit a block's cell. */
static void check_recipe(Recipe recipe, int count)
{
    TestPicture *pictures = calloc(count, sizeof *pictures);
    for (TestPicture *p = pictures; p < pictures + count; p++) {
        p->coding = (ClassicCoding){random_between(0, 1) * random_between(0, 2 * recipe.planes),
                                    random_between(0, 1), random_between(0, 1), random_between(0, 1)};
        p->count = often_the_limit(recipe.count);
        for (int i = 0; i < p->count; i++) p->jobs[i] = draw_job(recipe), widen_samples(&p->jobs[i]);
    }
    check_pictures(pictures, count);
}

/* ---- Tests ---- */

static void every_style(void **state)
{
    (void)state;
    for (int style = 0; style < STYLES; style++)
        check_recipe((Recipe){8, random_between(8, 40), random_between(5, 32), 9, style}, 3);
}

static void every_shape(void **state)
{
    (void)state;
    for (int width = 4; width <= MAX_BLOCK_SIDE; width *= 2)
        check_recipe((Recipe){8, width, MAX_BLOCK_AREA / width, 7, ANY}, 2);
    for (int width = 1; width <= 25; width++) check_recipe((Recipe){12, width, 1 + width % 9, 8, ANY}, 1);
}

static void every_depth(void **state)
{
    (void)state;
    for (int planes = 1; planes <= MAX_PLANES; planes++)
        check_recipe((Recipe){4, random_between(1, 20), 6, planes, planes % 2 ? 0 : ANY}, 2);
}

static void pictures_share_warps(void **state)
{
    (void)state;
    for (int count = 1; count <= GROUP_BLOCKS; count += 7)
        check_recipe((Recipe){count, 16, 8, 7, ANY}, MOST_PICTURES);
}

static ClassicJob noisy_job(int side, int planes, int style)
{
    int64_t *samples = noisy_buffer(side * side * sizeof *samples + SAMPLES_SLACK);
    for (int i = 0; i < side * side; i++) samples[i] %= (int64_t)1 << planes;
    return (ClassicJob){.in = {samples, side * sizeof *samples, side, side, sizeof *samples},
                        .style = style,
                        .planes = planes};
}

/* Their bands allow no more planes than they have. */
static void noise_fits_its_room(void **state)
{
    (void)state;
    static const int depths[] = {1, 2, 3, 5, 8, 16, MAX_PLANES};
    for (int side = 1; side <= 64; side *= 2)
        for (size_t k = 0; k < COUNT_OF(depths); k++) {
            const int styles[] = {0, STYLE_BYPASS, STYLES - 1 - STYLE_BYPASS, STYLES - 1};
            ClassicJob jobs[COUNT_OF(styles)];
            for (size_t i = 0; i < COUNT_OF(jobs); i++) jobs[i] = noisy_job(side, depths[k], styles[i]);
            check_jobs(jobs, COUNT_OF(jobs), k % 2);
        }
}

static void a_block_that_outgrows_its_room_is_refused(void **state)
{
    (void)state;
    TestPicture *p = calloc(1, sizeof *p);
    *p = (TestPicture){.coding.measured = true, .count = 8, .missing_planes = 15};
    for (int i = 0; i < p->count; i++) p->jobs[i] = noisy_job(24 + i, 20, i % 2 * STYLE_BYPASS);
    uint8_t *work = run_cohort(p, 1);
    assert_int_equal(p->report.status, JET2K_ERROR_LIMIT);
    assert_non_null(strstr(p->report.message, "outgrows its room"));
    for (int i = 0; i < p->count; i++) assert_int_equal(coded_block(p, i, work)->size, room_of(p, i));
    free(work);
    free_pictures(p, 1);
}

static void significance_runs_along_thin_lines(void **state)
{
    (void)state;
    for (int width = 4; width <= MAX_BLOCK_SIDE; width *= 2) {
        ClassicJob jobs[8];
        for (size_t i = 0; i < COUNT_OF(jobs); i++) jobs[i] = thin_line_job(width);
        check_jobs(jobs, COUNT_OF(jobs), true);
    }
}

static void carries_cross_long_runs_of_ones(void **state)
{
    (void)state;
    ClassicJob jobs[GROUP_BLOCKS];
    for (int i = 0; i < GROUP_BLOCKS; i++) jobs[i] = long_carry_job();
    check_jobs(jobs, GROUP_BLOCKS, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_style, seed_random),
        cmocka_unit_test_setup(every_shape, seed_random),
        cmocka_unit_test_setup(every_depth, seed_random),
        cmocka_unit_test_setup(pictures_share_warps, seed_random),
        cmocka_unit_test_setup(noise_fits_its_room, seed_random),
        cmocka_unit_test_setup(a_block_that_outgrows_its_room_is_refused, seed_random),
        cmocka_unit_test_setup(significance_runs_along_thin_lines, seed_random),
        cmocka_unit_test_setup(carries_cross_long_runs_of_ones, seed_random),
    };
    return run_on_each_backend(tests, COUNT_OF(tests), &driver, open_device, close_device);
}
