#include "api/objects.h"

#include <stdlib.h>

struct jet2k_buffer {
    jet2k_context *context;
    int process; /* that the memory belongs to */
    Gpu *gpu;
    void *memory;
    size_t size;
};

jet2k_status jet2k_buffer_create(jet2k_context *context, jet2k_backend backend, uint32_t device, size_t size,
                                 jet2k_buffer **created, jet2k_report *report)
{
    if (created) *created = NULL;
    if (!context || !created) return refuse_null(report);
    jet2k_report own;
    report = begin_report(report, &own);
    REQUIRE_ARGUMENT(size, report, "a buffer cannot be empty");
    jk_enter_context(context);
    const Driver *driver;
    jet2k_buffer buffer = {context, context->process, .size = size};
    TRY(jk_find_driver(backend, &driver, report));
    TRY(jk_get_gpu(context, driver, device, NULL, &buffer.gpu, report));
    TRY(driver->allocate(buffer.gpu->device, size, &buffer.memory, report));
    *created = malloc(sizeof buffer);
    if (!*created) driver->release(buffer.gpu->device, buffer.memory);
    REQUIRE(*created, report, JET2K_ERROR_MEMORY, "cannot allocate a buffer");
    **created = buffer;
    context->references++;
    return JET2K_OK;
}

static bool is_inherited(const jet2k_buffer *buffer)
{
    jk_enter_context(buffer->context);
    return buffer->process != buffer->context->process;
}

void jet2k_buffer_destroy(jet2k_buffer *buffer)
{
    if (!buffer) return;
    if (!is_inherited(buffer)) buffer->gpu->device->driver->release(buffer->gpu->device, buffer->memory);
    jet2k_context_destroy(buffer->context);
    free(buffer);
}

void *jet2k_buffer_data(const jet2k_buffer *buffer) { return buffer->memory; }

typedef jet2k_status Transfer(Gpu *gpu, void *stream, const Copy *copies, size_t count, jet2k_report *report);

static jet2k_status copy(Transfer *transfer, const jet2k_buffer *buffer, size_t offset, void *host,
                         size_t size, jet2k_report *report)
{
    if (!buffer || (size && !host)) return refuse_null(report);
    jet2k_report own;
    report = begin_report(report, &own);
    REQUIRE(!is_inherited(buffer), report, JET2K_ERROR_DEVICE,
            "the buffer was made before fork(), so the child cannot use it");
    REQUIRE_ARGUMENT(saturating_sum(offset, size) <= buffer->size, report,
                     "%zu bytes at %zu reach past the end of a buffer of %zu", size, offset, buffer->size);
    if (!size) return JET2K_OK;
    return transfer(buffer->gpu, NULL, &(Copy){buffer->memory, offset, size, host, size, size, 1}, 1, report);
}

jet2k_status jet2k_buffer_read(const jet2k_buffer *buffer, size_t offset, void *to, size_t size,
                               jet2k_report *report)
{
    return copy(jk_gpu_download, buffer, offset, to, size, report);
}

jet2k_status jet2k_buffer_write(jet2k_buffer *buffer, size_t offset, const void *from, size_t size,
                                jet2k_report *report)
{
    return copy(jk_gpu_upload, buffer, offset, (void *)from, size, report);
}
