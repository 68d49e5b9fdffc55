#include "mirror.h"

#include "check.h"

#include <stdlib.h>

enum { ALIGNMENT = 256 };

Mirror mirror_create(jet2k_context *context, size_t *sizes, size_t count)
{
    Mirror mirror = {sizes};
    for (size_t i = 0; i < count; i++) {
        size_t size = align_up(sizes[i], ALIGNMENT);
        sizes[i] = mirror.size;
        mirror.size += size;
    }
    mirror.host = allocate(mirror.size);
    jet2k_report report;
    if (jet2k_buffer_create(context, JET2K_BACKEND_CUDA, 0, MAX(mirror.size, 1), &mirror.device, &report))
        die("%s", report.message);
    return mirror;
}

void mirror_free(Mirror *mirror)
{
    free(mirror->offsets);
    free(mirror->host);
    jet2k_buffer_destroy(mirror->device);
}

uint8_t *mirror_at(const Mirror *mirror, jet2k_backend residency, size_t item)
{
    uint8_t *start = residency == JET2K_BACKEND_CUDA ? jet2k_buffer_data(mirror->device) : mirror->host;
    return start + mirror->offsets[item];
}

void mirror_upload(const Mirror *mirror)
{
    jet2k_report report;
    if (jet2k_buffer_write(mirror->device, 0, mirror->host, mirror->size, &report)) die("%s", report.message);
}

void mirror_fetch(const Mirror *mirror, jet2k_backend residency)
{
    jet2k_report report;
    if (residency == JET2K_BACKEND_CUDA &&
        jet2k_buffer_read(mirror->device, 0, mirror->host, mirror->size, &report))
        die("%s", report.message);
}

void mirror_clear(const Mirror *mirror)
{
    memset(mirror->host, 0x55, mirror->size);
    mirror_upload(mirror);
}
