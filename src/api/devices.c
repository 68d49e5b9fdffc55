#include "api/objects.h"
#include "jpeg/on_gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BACKEND_COUNT = JET2K_BACKEND_METAL + 1 };

typedef enum { DEVICE_CLOSED, DEVICE_OPENING, DEVICE_READY, DEVICE_WRONG } DeviceState;

typedef struct OpenedDevice {
    struct OpenedDevice *next;
    const Driver *driver;
    uint32_t index;
    void *owner;
    DeviceState state;
    WrongAnswers wrong;
    Gpu gpu;
} OpenedDevice;

jet2k_status jk_find_driver(jet2k_backend backend, const Driver **driver, jet2k_report *report)
{
    static const Driver *const drivers[BACKEND_COUNT] = {
        [JET2K_BACKEND_CPU] = NULL,
#ifdef JK_HAVE_CUDA
        [JET2K_BACKEND_CUDA] = &jk_cuda_driver,
#endif
#ifdef JK_HAVE_OPENCL
        [JET2K_BACKEND_OPENCL] = &jk_opencl_driver,
#endif
#ifdef JK_HAVE_METAL
        [JET2K_BACKEND_METAL] = &jk_metal_driver,
#endif
    };
    /* A driver belongs to the process, and its threads do not survive fork(): a child would hang in it. */
    static atomic_int loaded_by[BACKEND_COUNT];

    const char *name = jet2k_backend_name(backend);
    REQUIRE_ARGUMENT(name, report, "unknown back end %d", (int)backend);
    REQUIRE_ARGUMENT(names_a_gpu(backend), report, "%s is not a GPU back end; use cuda, opencl or metal",
                     name);
    *driver = drivers[backend];
    REQUIRE(*driver, report, JET2K_ERROR_DEVICE, "this build of jet2k has no %s back end", name);
    int self = getpid(), loader = 0;
    REQUIRE(atomic_compare_exchange_strong(&loaded_by[backend], &loader, self) || loader == self, report,
            JET2K_ERROR_DEVICE, "the %s driver was loaded before fork(), so the child cannot use it", name);
    return JET2K_OK;
}

void jk_devices_init(Devices *devices)
{
    devices->list = NULL;
    jk_monitor_init(&devices->monitor);
}

void jk_devices_close(Devices *devices)
{
    for (OpenedDevice *opened = devices->list, *next; opened; opened = next) {
        next = opened->next;
        if (opened->state == DEVICE_READY) jk_close_nvjpeg(&opened->gpu), jk_close_gpu(&opened->gpu);
        free(opened);
    }
    jk_monitor_destroy(&devices->monitor);
}

/* A device that was opened with no owner has made its own, which is what its buffers then name. */
static bool is_same_device(const OpenedDevice *opened, const Driver *driver, uint32_t index, void *owner)
{
    return opened->driver == driver && opened->index == index &&
           (opened->owner == owner || (opened->state == DEVICE_READY && opened->gpu.device->owner == owner));
}

/* Needs the lock. */
static OpenedDevice *list_device(Devices *devices, const Driver *driver, uint32_t index, void *owner)
{
    OpenedDevice **link = &devices->list;
    while (*link && !is_same_device(*link, driver, index, owner)) link = &(*link)->next;
    if (!*link && (*link = malloc(sizeof **link))) **link = (OpenedDevice){NULL, driver, index, owner};
    return *link;
}

/* Only wrong answers are final: memory may be free the next time. */
static DeviceState open_device(jet2k_context *context, OpenedDevice *opened, jet2k_report *report)
{
    if (jk_open_gpu(&opened->gpu, opened->driver, opened->index, opened->owner, report)) return DEVICE_CLOSED;
    jet2k_status status = jk_test_known_answers(context, &opened->gpu, &opened->wrong, report);
    if (!status && !*opened->wrong.names) return DEVICE_READY;
    jk_close_gpu(&opened->gpu);
    return status ? DEVICE_CLOSED : DEVICE_WRONG;
}

jet2k_status jk_get_gpu(jet2k_context *context, const Driver *driver, uint32_t index, void *owner, Gpu **gpu,
                        jet2k_report *report)
{
    Monitor *monitor = &context->devices.monitor;
    jk_lock(monitor);
    OpenedDevice *opened = list_device(&context->devices, driver, index, owner);
    while (opened && opened->state == DEVICE_OPENING) jk_wait(monitor);
    DeviceState state = opened ? opened->state : DEVICE_CLOSED;
    if (opened && state == DEVICE_CLOSED) opened->state = DEVICE_OPENING;
    jk_unlock(monitor);
    REQUIRE(opened, report, JET2K_ERROR_MEMORY, "cannot allocate a device");

    if (state == DEVICE_CLOSED) {
        state = open_device(context, opened, report);
        jk_lock(monitor);
        opened->state = state;
        jk_notify(monitor);
        jk_unlock(monitor);
    }
    if (state == DEVICE_CLOSED) return failure_of(report);
    REQUIRE(state == DEVICE_READY, report, JET2K_ERROR_DEVICE,
            "device %u failed the known-answer test: its samples differ from the CPU's (%s)", index,
            opened->wrong.names);
    *gpu = &opened->gpu;
    return JET2K_OK;
}

jet2k_status jet2k_count_devices(jet2k_backend backend, uint32_t *count, jet2k_report *report)
{
    if (!count) return refuse_null(report);
    jet2k_report own;
    report = begin_report(report, &own);
    const Driver *driver;
    *count = 0;
    TRY(jk_find_driver(backend, &driver, report));
    return driver->count(count, report);
}

jet2k_status jet2k_check_device(jet2k_context *context, jet2k_backend backend, uint32_t device,
                                jet2k_device_info *info, jet2k_report *report)
{
    if (info) *info = (jet2k_device_info){0};
    if (!context) return refuse_null(report);
    jet2k_report own;
    report = begin_report(report, &own);
    jk_enter_context(context);
    const Driver *driver;
    DeviceFacts facts = {0};
    Gpu *gpu;
    TRY(jk_find_driver(backend, &driver, report));
    jet2k_status status = driver->describe(device, &facts, report);
    if (info) {
        (void)snprintf(info->name, sizeof info->name, "%s", facts.name);
        info->memory = facts.memory;
    }
    return status ? status : jk_get_gpu(context, driver, device, NULL, &gpu, report);
}
