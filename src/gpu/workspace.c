#include "gpu/workspace.h"

#include <stdlib.h>

static Workspace *take_spare(Gpu *gpu)
{
    jk_lock(&gpu->monitor);
    Workspace *workspace = gpu->spare;
    if (workspace) gpu->spare = workspace->next;
    jk_unlock(&gpu->monitor);
    return workspace;
}

Workspace *jk_borrow_workspace(Gpu *gpu, jet2k_report *report)
{
    Workspace *workspace = take_spare(gpu);
    if (workspace) return workspace;
    workspace = calloc(1, sizeof *workspace);
    if (!workspace) jk_describe(report, JET2K_ERROR_MEMORY, "cannot allocate a device's workspace");
    if (workspace && !gpu->device->driver->open_queue(gpu->device, &workspace->queue, report))
        return workspace;
    free(workspace);
    return NULL;
}

void jk_return_workspace(Gpu *gpu, Workspace *workspace)
{
    jk_lock(&gpu->monitor);
    workspace->next = gpu->spare, gpu->spare = workspace;
    jk_unlock(&gpu->monitor);
}

static void release_on_device(Device *device, DeviceArray *array)
{
    if (array->size) device->driver->release(device, array->memory);
    *array = (DeviceArray){0};
}

static void release_pinned(Device *device, PinnedArray *array)
{
    if (array->size) device->driver->unpin(device, array->memory);
    *array = (PinnedArray){0};
}

void jk_free_spare_workspaces(Gpu *gpu)
{
    Device *device = gpu->device;
    for (Workspace *workspace; (workspace = take_spare(gpu)); free(workspace)) {
        release_on_device(device, &workspace->upload);
        release_on_device(device, &workspace->work);
        release_on_device(device, &workspace->scratch);
        release_on_device(device, &workspace->replies);
        release_pinned(device, &workspace->sent);
        release_pinned(device, &workspace->received);
        device->driver->close_queue(workspace->queue);
    }
}

/* The first size is exact. One that has to grow will probably vary again. */
static uint64_t with_headroom(const Gpu *gpu, uint64_t old_size, uint64_t size)
{
    return MAX(size, MIN(old_size ? size + size / 4 : size, gpu->device->facts.largest_buffer));
}

jet2k_status jk_reserve_on_device(Gpu *gpu, DeviceArray *array, uint64_t size, jet2k_report *report)
{
    if (size <= array->size) return JET2K_OK;
    size = with_headroom(gpu, array->size, size);
    release_on_device(gpu->device, array);
    TRY(gpu->device->driver->allocate(gpu->device, size, &array->memory, report));
    array->size = size;
    return JET2K_OK;
}

jet2k_status jk_reserve_pinned(Gpu *gpu, PinnedArray *array, uint64_t size, jet2k_report *report)
{
    if (size <= array->size) return JET2K_OK;
    size = with_headroom(gpu, array->size, size);
    release_pinned(gpu->device, array);
    TRY(gpu->device->driver->pin(gpu->device, size, &array->memory, report));
    array->size = size;
    return JET2K_OK;
}
