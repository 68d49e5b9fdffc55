/* What only the CUDA back end does, and how it fails. Most of it needs the stand-in's faults. */
#include "gpu/device.h"
#include "standin.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { SIZE = 64 };

static const Driver *const driver = &jk_cuda_driver;
static jet2k_report report;

static void assert_failure(jet2k_status status, jet2k_status expected, const char *words)
{
    assert_int_equal(status, expected);
    if (!strstr(report.message, words)) fail_msg("\"%s\" lacks \"%s\"", report.message, words);
}

static void *pointer_to(CUdeviceptr address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static int nothing_is_left(void **state)
{
    (void)state;
    static const char *const counts[] = {"live_allocations", "live_streams",  "live_events",
                                         "live_modules",     "live_contexts", "queued"};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (standin_get(counts[i])) fail_msg("%s is not 0", counts[i]);
    CUcontext current;
    cuCtxGetCurrent(&current);
    assert_null(current);
    standin_reset();
    return 0;
}

/* Ours, and a caller who has the same device's context current. */
typedef struct Session {
    Device *device;
    Queue *queue;
    CUdeviceptr memory;
} Session;

static Session begin_session(CUdevice index)
{
    Session session;
    CUcontext context;
    assert_int_equal(driver->open(index, NULL, &session.device, &report), JET2K_OK);
    assert_int_equal(driver->open_queue(session.device, &session.queue, &report), JET2K_OK);
    assert_false(cuDevicePrimaryCtxRetain(&context, index) || cuCtxPushCurrent(context) ||
                 cuMemAlloc(&session.memory, SIZE));
    return session;
}

static void end_session(const Session *session)
{
    assert_false(cuMemFree(session->memory) || cuCtxPopCurrent(NULL) ||
                 cuDevicePrimaryCtxRelease(session->device->index));
    driver->close_queue(session->queue);
    driver->close(session->device);
}

static uint8_t first_byte(const Session *session)
{
    uint8_t byte = 0;
    driver->download(session->queue,
                     &(Copy){pointer_to(session->memory), .host = &byte, .row_size = 1, .rows = 1});
    assert_int_equal(driver->wait(session->queue, NULL, &report), JET2K_OK);
    return byte;
}

/* It runs first, since a driver that has started is not asked again. */
static void an_unfit_driver_is_named(void **state)
{
    (void)state;
    uint32_t count;
    standin_set("driver_version", 11080);
    assert_failure(driver->count(&count, &report), JET2K_ERROR_DEVICE, "too old: it is for CUDA 11.8");
    standin_reset();
    standin_set("devices", 0);
    assert_failure(driver->count(&count, &report), JET2K_ERROR_DEVICE, "CUDA_ERROR_NO_DEVICE");
    standin_reset();
    assert_int_equal(driver->count(&count, &report), JET2K_OK);
    assert_int_equal(count, 2);
}

static void an_old_card_is_named(void **state)
{
    (void)state;
    standin_set("capability", 70);
    assert_failure(driver->open(1, NULL, &(Device *){NULL}, &report), JET2K_ERROR_DEVICE,
                   "Stand-in 1 has compute capability 7.0");
}

static void each_kind_of_pointer_is_told_apart(void **state)
{
    (void)state;
    Session session = begin_session(1);
    CUdeviceptr usable[2] = {0}, foreign = 0;
    void *pinned = NULL;
    assert_false(cuMemAllocAsync(&usable[0], SIZE, NULL) ||
                 cuMemAllocManaged(&usable[1], SIZE, CU_MEM_ATTACH_GLOBAL) ||
                 cuMemHostAlloc(&pinned, SIZE, 0));
    Whereabouts found;
    for (size_t i = 0; i < COUNT_OF(usable); i++) {
        assert_int_equal(driver->locate(pointer_to(usable[i] + 4), &found, &report), JET2K_OK);
        assert_true(found.index == 1 && found.size == SIZE - 4);
        cuMemFree(usable[i]);
    }
    assert_failure(driver->locate(pointer_to(usable[0]), &found, &report), JET2K_ERROR_ARGUMENT, "freed");
    assert_failure(driver->locate(pinned, &found, &report), JET2K_ERROR_ARGUMENT, "host memory");
    assert_failure(driver->locate(&found, &found, &report), JET2K_ERROR_ARGUMENT, "host memory");
    standin_set("foreign_context", 1);
    assert_false(cuMemAlloc(&foreign, SIZE));
    assert_failure(driver->locate(pointer_to(foreign), &found, &report), JET2K_ERROR_ARGUMENT, "primary");
    assert_false(cuMemFree(foreign) || cuMemFreeHost(pinned));
    end_session(&session);
}

static void work_waits_for_a_stream_only_if_it_follows(void **state)
{
    (void)state;
    Session session = begin_session(0);
    CUstream streams[] = {NULL, NULL, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD};
    assert_false(cuStreamCreate(&streams[0], CU_STREAM_NON_BLOCKING));
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        assert_false(cuMemsetD8Async(session.memory, i, SIZE, streams[i]));
        assert_int_not_equal(first_byte(&session), i);
        driver->follow(session.queue, streams[i]);
        assert_int_equal(first_byte(&session), i);
    }
    assert_false(cuStreamDestroy(streams[0]));
    end_session(&session);
}

static void another_devices_context_stays_current_and_its_stream_is_refused(void **state)
{
    (void)state;
    Session ours = begin_session(0), other = begin_session(1);
    CUcontext before, after;
    CUstream stream = NULL;
    assert_false(cuCtxGetCurrent(&before) || cuStreamCreate(&stream, 0));
    driver->zero(ours.queue, pointer_to(ours.memory), 0, SIZE);
    assert_int_equal(first_byte(&ours), 0);
    driver->follow(ours.queue, stream);
    assert_failure(driver->wait(ours.queue, NULL, &report), JET2K_ERROR_DEVICE, "the surface's stream");
    assert_false(cuCtxGetCurrent(&after) || cuStreamDestroy(stream));
    assert_ptr_equal(before, after);
    end_session(&other);
    end_session(&ours);
}

static void rows_past_the_largest_pitch_go_one_by_one(void **state)
{
    (void)state;
    standin_set("largest_pitch", 3);
    Session session = begin_session(0);
    char rows[] = "ab.cd.ef", found[11] = "";
    assert_false(cuMemsetD8(session.memory, '-', SIZE) || cuCtxSynchronize());
    driver->upload(session.queue, &(Copy){pointer_to(session.memory), 0, 4, rows, 3, 2, 3});
    driver->download(session.queue, &(Copy){pointer_to(session.memory), 0, 0, found, 0, 10, 1});
    assert_int_equal(driver->wait(session.queue, NULL, &report), JET2K_OK);
    assert_string_equal(found, "ab--cd--ef");
    end_session(&session);
}

static jet2k_status use_everything(void)
{
    Device *device;
    Queue *queue = NULL;
    Pinned *pinned = NULL;
    void *memory = NULL;
    TRY(driver->open(0, NULL, &device, &report));
    jet2k_status status = driver->open_queue(device, &queue, &report);
    if (!status) status = driver->allocate(device, SIZE, &memory, &report);
    if (!status) status = driver->pin(device, SIZE, &pinned, &report);
    if (!status) {
        driver->follow(queue, NULL);
        driver->mark(queue, TIME_STORE);
        driver->zero(queue, memory, 0, SIZE);
        driver->launch(queue, KERNEL_clear_gaps, &(Bindings){.upload = memory, .work = memory},
                       &(Launch){0, 1, 1});
        driver->download(queue, &(Copy){memory, 0, 4, pinned->data, 3, 2, 3});
        status = driver->wait(queue, &(Figures){0}, &report);
    }
    standin_set("lose_device", 0);
    driver->unpin(device, pinned);
    driver->release(device, memory);
    if (queue) driver->close_queue(queue);
    driver->close(device);
    return status;
}

static void each_fault_is_reported_and_leaks_nothing(void **state)
{
    for (int n = 1; n <= 2; n++) {
        standin_set("fail_allocation", n);
        assert_failure(use_everything(), JET2K_ERROR_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY");
        nothing_is_left(state);
    }
    int n = 1;
    for (;; n++) {
        standin_set("lose_device", n);
        jet2k_status status = use_everything();
        assert_int_equal(status != JET2K_OK, standin_get("lost"));
        if (!status) break;
        assert_failure(status, JET2K_ERROR_DEVICE, "CUDA_ERROR_LAUNCH_FAILED");
        nothing_is_left(state);
    }
    assert_true(n > 2 * KERNEL_COUNT);
}

static void a_child_is_refused_and_can_close_what_it_inherits(void **state)
{
    (void)state;
    Session session = begin_session(0);
    pid_t child = fork();
    if (!child) {
        int64_t calls = standin_get("calls");
        driver->zero(session.queue, pointer_to(session.memory), 0, SIZE);
        bool is_refused = driver->wait(session.queue, NULL, &report) == JET2K_ERROR_DEVICE &&
                          strstr(report.message, "fork()");
        driver->close_queue(session.queue);
        driver->close(session.device);
        _exit(!is_refused || standin_get("calls") != calls);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    end_session(&session);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(an_unfit_driver_is_named, nothing_is_left),
        cmocka_unit_test_teardown(an_old_card_is_named, nothing_is_left),
        cmocka_unit_test_teardown(each_kind_of_pointer_is_told_apart, nothing_is_left),
        cmocka_unit_test_teardown(work_waits_for_a_stream_only_if_it_follows, nothing_is_left),
        cmocka_unit_test_teardown(another_devices_context_stays_current_and_its_stream_is_refused,
                                  nothing_is_left),
        cmocka_unit_test_teardown(rows_past_the_largest_pitch_go_one_by_one, nothing_is_left),
        cmocka_unit_test_teardown(each_fault_is_reported_and_leaks_nothing, nothing_is_left),
        cmocka_unit_test_teardown(a_child_is_refused_and_can_close_what_it_inherits, nothing_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
