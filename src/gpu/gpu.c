/* Opening a device, and single copies to and from it. */
#include "gpu/kernels/tables.h"
#include "gpu/workspace.h"

#include <stdlib.h>

static jet2k_status upload_tables(Gpu *gpu, jet2k_report *report)
{
    void *memory;
    TRY(gpu->device->driver->allocate(gpu->device, sizeof(DeviceTables), &memory, report));
    gpu->tables = memory;
    DeviceTables *tables = calloc(1, sizeof *tables);
    REQUIRE(tables, report, JET2K_ERROR_MEMORY, "cannot allocate a device's tables");
    jk_fill_device_tables(tables);
    Copy copy = {memory, .host = tables, .row_size = sizeof *tables, .rows = 1};
    jet2k_status status = jk_gpu_upload(gpu, NULL, &copy, 1, report);
    free(tables);
    return status;
}

jet2k_status jk_open_gpu(Gpu *gpu, const Driver *driver, uint32_t index, void *owner, jet2k_report *report)
{
    *gpu = (Gpu){0};
    TRY(driver->open(index, owner, &gpu->device, report));
    jk_monitor_init(&gpu->monitor);
    jet2k_status status = upload_tables(gpu, report);
    if (status) jk_close_gpu(gpu);
    return status;
}

void jk_close_gpu(Gpu *gpu)
{
    const Driver *driver = gpu->device->driver;
    jk_free_spare_workspaces(gpu);
    if (gpu->tables) driver->release(gpu->device, gpu->tables);
    driver->close(gpu->device);
    jk_monitor_destroy(&gpu->monitor);
}

typedef void Transfer(Queue *queue, const Copy *copy);

static jet2k_status transfer(Gpu *gpu, void *stream, Transfer *each, const Copy *copies, size_t count,
                             jet2k_report *report)
{
    Workspace *workspace = jk_borrow_workspace(gpu, report);
    if (!workspace) return failure_of(report);
    Figures untimed = {0};
    driver_of(workspace)->follow(workspace->queue, stream);
    for (size_t i = 0; i < count; i++)
        if (copies[i].row_size && copies[i].rows) each(workspace->queue, &copies[i]);
    jet2k_status status = driver_of(workspace)->wait(workspace->queue, &untimed, report);
    jk_return_workspace(gpu, workspace);
    return status;
}

jet2k_status jk_gpu_upload(Gpu *gpu, void *stream, const Copy *copies, size_t count, jet2k_report *report)
{
    return transfer(gpu, stream, gpu->device->driver->upload, copies, count, report);
}

jet2k_status jk_gpu_download(Gpu *gpu, void *stream, const Copy *copies, size_t count, jet2k_report *report)
{
    return transfer(gpu, stream, gpu->device->driver->download, copies, count, report);
}

static void zero_row(Queue *queue, const Copy *row)
{
    queue->device->driver->zero(queue, row->memory, row->offset, row->row_size);
}

jet2k_status jk_gpu_zero(Gpu *gpu, void *stream, void *memory, uint64_t offset, uint64_t size,
                         jet2k_report *report)
{
    return transfer(gpu, stream, zero_row, &(Copy){memory, offset, .row_size = size, .rows = 1}, 1, report);
}
