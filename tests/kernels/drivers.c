/* The contract of gpu/device.h, on each back end that is built in. CUDA runs on the stand-in driver. */
#include "gpu/driver_support.h"
#include "gpu/kernels/sample_jobs.h"
#include "support/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

#include "support/backends.h"

enum { SIZE = 1 << 20, THREADS = 4 };

static const Driver *driver;
static Device *device;
static Queue *queue;
static void *memory;
static uint8_t *contents; /* what `memory` should hold */
static jet2k_report report;

static void succeed(jet2k_status status)
{
    if (status) fail_msg("%s", report.message);
}

static Copy whole(void *on_device, void *host)
{
    return (Copy){on_device, .host = host, .row_size = SIZE, .rows = 1};
}

static void assert_contents(void)
{
    uint8_t *found = noisy_buffer(SIZE);
    Copy copy = whole(memory, found);
    driver->download(queue, &copy);
    succeed(driver->wait(queue, NULL, &report));
    assert_int_equal(memcmp(found, contents, SIZE), 0);
    free(found);
}

static int open_device(void **state)
{
    succeed(driver->open(0, NULL, &device, &report));
    succeed(driver->open_queue(device, &queue, &report));
    succeed(driver->allocate(device, SIZE, &memory, &report));
    contents = noisy_buffer(SIZE);
    return seed_random(state);
}

static int close_device(void **state)
{
    (void)state;
    free(contents);
    driver->release(device, memory);
    driver->close_queue(queue);
    driver->close(device);
    return 0;
}

static int refill(void **state)
{
    (void)state;
    fill_with_noise(contents, SIZE);
    Copy copy = whole(memory, contents);
    driver->upload(queue, &copy);
    return (int)driver->wait(queue, NULL, &report);
}

static void devices_are_counted_and_described(void **state)
{
    (void)state;
    uint32_t count;
    DeviceFacts facts;
    succeed(driver->count(&count, &report));
    succeed(driver->describe(0, &facts, &report));
    assert_string_equal(facts.name, device->facts.name);
    assert_true(*facts.name && facts.multiprocessors && facts.largest_buffer >= SIZE);
    assert_ptr_equal(device->driver, driver);
    assert_int_not_equal(driver->describe(count, &facts, &report), JET2K_OK);
    assert_int_not_equal(driver->open(count, NULL, &(Device *){NULL}, &report), JET2K_OK);
}

static void memory_is_located(void **state)
{
    (void)state;
    Whereabouts found;
    succeed(driver->locate(memory, &found, &report));
    assert_true(found.index == device->index && found.owner == device->owner && found.size == SIZE);
    if (!driver->has_flat_addresses) return;
    succeed(driver->locate((uint8_t *)memory + 100, &found, &report));
    assert_int_equal(found.size, SIZE - 100);
}

/* The rows end where the host's buffer does, and often where the device's does. */
static void rows_are_copied_at_any_pitch(void **state)
{
    (void)state;
    for (int trial = 0; trial < 200; trial++) {
        Copy copy = {memory, .row_size = random_between(1, 300), .rows = random_between(1, 4)};
        if (copy.rows > 1) {
            copy.device_pitch = copy.row_size + random_between(0, 1) * random_between(1, 999);
            copy.host_pitch = copy.row_size + random_between(0, 1) * random_between(1, 999);
        }
        size_t host_size = (copy.rows - 1) * copy.host_pitch + copy.row_size;
        copy.offset = SIZE - (copy.rows - 1) * copy.device_pitch - copy.row_size;
        copy.offset -= random_between(0, 1) * random_between(1, SIZE / 2);
        uint8_t *host = copy.host = noisy_buffer(host_size),
                *expected = memcpy(malloc(host_size), host, host_size);
        bool is_upload = trial % 2;
        for (size_t row = 0; row < copy.rows; row++) {
            uint8_t *there = contents + copy.offset + row * copy.device_pitch,
                    *here = expected + row * copy.host_pitch;
            memcpy(is_upload ? there : here, is_upload ? here : there, copy.row_size);
        }
        (is_upload ? driver->upload : driver->download)(queue, &copy);
        assert_contents();
        assert_memory_equal(host, expected, host_size);
        free(host), free(expected);
    }
}

static void work_runs_in_order_through_pinned_memory(void **state)
{
    (void)state;
    Pinned *from, *to;
    succeed(driver->pin(device, SIZE, &from, &report));
    succeed(driver->pin(device, SIZE, &to, &report));
    fill_with_noise(contents, SIZE);
    Copy up = whole(memory, memcpy(from->data, contents, SIZE)), down = whole(memory, to->data);
    driver->begin_range(queue, "test");
    driver->follow(queue, NULL);
    driver->upload(queue, &up);
    driver->zero(queue, memory, 3, 1001);
    driver->flush(queue);
    driver->download(queue, &down);
    driver->zero(queue, memory, SIZE - 7, 7);
    driver->end_range(queue);
    succeed(driver->wait(queue, NULL, &report));
    memset(contents + 3, 0, 1001);
    assert_int_equal(memcmp(to->data, contents, SIZE), 0);
    memset(contents + SIZE - 7, 0, 7);
    assert_contents();
    driver->unpin(device, from);
    driver->unpin(device, to);
}

/* Each warp clears its own words. Further jobs follow, which only a warp too many would reach. */
static void a_launch_runs_each_warp_and_no_other(void **state)
{
    enum { JOBS = 128, WORDS = 33, SPACING = 256, START = 64 };
    static const uint32_t warp_counts[] = {1, 2, 5, 9, 17, 26, 101};
    GapJob jobs[JOBS];
    for (uint32_t i = 0; i < JOBS; i++) jobs[i] = (GapJob){i, i * SPACING, WORDS};
    Bindings bindings = {.work = memory};
    succeed(driver->allocate(device, START + sizeof jobs, &bindings.upload, &report));
    driver->upload(queue, &(Copy){bindings.upload, START, .host = jobs, .row_size = sizeof jobs, .rows = 1});
    for (size_t i = 0; i < COUNT_OF(warp_counts); i++) {
        assert_int_equal(refill(state), JET2K_OK);
        driver->launch(queue, KERNEL_clear_gaps, &bindings, &(Launch){START, JOBS, warp_counts[i]});
        for (uint32_t warp = 0; warp < warp_counts[i]; warp++)
            memset(contents + warp * SPACING, 0, WORDS * sizeof(uint32_t));
        assert_contents();
    }
    driver->release(device, bindings.upload);
}

static void time_goes_to_the_marked_stages_once(void **state)
{
    (void)state;
    Copy copy = whole(memory, contents);
    Figures figures = {0};
    uint64_t start = jk_now();
    for (int i = 0; i < 50; i++) {
        driver->mark(queue, i % 2 ? TIME_OUTPUT_DOWNLOAD : TIME_UPLOAD);
        (i % 2 ? driver->download : driver->upload)(queue, &copy);
    }
    succeed(driver->wait(queue, &figures, &report));
    assert_in_range(figures.of[TIME_UPLOAD] + figures.of[TIME_OUTPUT_DOWNLOAD], 2, jk_now() - start);
    for (Figure i = 0; i < FIGURE_COUNT; i++)
        assert_int_equal(figures.of[i] > 0, i == TIME_UPLOAD || i == TIME_OUTPUT_DOWNLOAD);

    Figures before = figures;
    driver->upload(queue, &copy);
    succeed(driver->wait(queue, &figures, &report));
    assert_memory_equal(&figures, &before, sizeof figures);
}

static void too_large_an_allocation_is_out_of_memory(void **state)
{
    (void)state;
    assert_int_equal(driver->allocate(device, 1ULL << 50, &(void *){NULL}, &report), JET2K_ERROR_MEMORY);
    assert_contents();
}

static void a_failure_stops_the_queue_until_the_wait(void **state)
{
    (void)state;
    driver->zero(queue, memory, 0, 16);
    driver->upload(queue, &(Copy){memory, SIZE - 1, .host = contents, .row_size = 2, .rows = 1});
    driver->mark(queue, TIME_STORE);
    driver->zero(queue, memory, 16, 16);
    assert_int_equal(driver->wait(queue, &(Figures){0}, &report), JET2K_ERROR_DEVICE);
    assert_int_not_equal(*report.message, 0);
    memset(contents, 0, 16);
    assert_contents();
}

/* Returns NULL if it fails, since only the main thread may assert. */
static void *copy_on_own_queue(void *part)
{
    enum { PART = SIZE / THREADS };
    jet2k_report own_report;
    Queue *own;
    if (driver->open_queue(device, &own, &own_report)) return NULL;
    jet2k_status status = JET2K_OK;
    for (int i = 0; i < 20 && !status; i++) {
        driver->upload(
            own, &(Copy){memory, (uint8_t *)part - contents, .host = part, .row_size = PART, .rows = 1});
        status = driver->wait(own, NULL, &own_report);
    }
    driver->close_queue(own);
    return status ? NULL : part;
}

static void threads_share_a_device(void **state)
{
    (void)state;
    fill_with_noise(contents, SIZE);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(
            pthread_create(&threads[i], NULL, copy_on_own_queue, contents + i * (SIZE / THREADS)), 0);
    for (int i = 0; i < THREADS; i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
    assert_contents();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devices_are_counted_and_described),
        cmocka_unit_test(memory_is_located),
        cmocka_unit_test_setup(rows_are_copied_at_any_pitch, refill),
        cmocka_unit_test(work_runs_in_order_through_pinned_memory),
        cmocka_unit_test(a_launch_runs_each_warp_and_no_other),
        cmocka_unit_test(time_goes_to_the_marked_stages_once),
        cmocka_unit_test_setup(too_large_an_allocation_is_out_of_memory, refill),
        cmocka_unit_test_setup(a_failure_stops_the_queue_until_the_wait, refill),
        cmocka_unit_test(threads_share_a_device),
    };
    return run_on_each_backend(tests, COUNT_OF(tests), &driver, open_device, close_device);
}
