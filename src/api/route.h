/* Where a call's work is done, given the back end that it names and where its surface is. */
#ifndef JK_ROUTE_H
#define JK_ROUTE_H

#include "api/devices.h"

typedef struct Routing {
    jet2k_backend requested;
    uint32_t device;         /* as requested */
    jet2k_backend path;      /* that does the work */
    jet2k_backend residency; /* of the surface: JET2K_BACKEND_CPU for the host */
    BlockRoute blocks;
    const char *reason;
    bool jpeg, tries_nvjpeg, refused;
    Gpu *gpu; /* that does the work or holds the surface, once the route is open */
} Routing;

/* Memory whose device is known. */
typedef struct Located {
    const Driver *driver;
    uintptr_t memory;
    Whereabouts where;
} Located;

/* What one call has learnt, so that its other items need not ask a driver again. Zeroed, it knows nothing. */
typedef struct Router {
    const Driver *drivers[JET2K_BACKEND_METAL + 1];
    Located located[4];
    unsigned locates;
    Located opened; /* the last device that was asked for, */
    Gpu *gpu;       /* and the answer: this, or else `refusal` */
    jet2k_report refusal;
} Router;

/* $JET2K_GPU_BLOCKS, or else BLOCKS_WHERE_FASTER. */
jet2k_status jk_read_forced_blocks(BlockRoute *blocks, jet2k_report *report);

/* Decides from the arguments alone. */
Routing jk_choose_route(const jet2k_context *context, jet2k_backend backend, uint32_t device,
                        jet2k_backend residency);

/* Changes such a route to suit the file. */
void jk_route_file(Routing *route, const File *file);

static inline bool needs_a_gpu(const Routing *route)
{
    return names_a_gpu(route->path) || names_a_gpu(route->residency);
}

/* For a route that needs a GPU: checks the surface if it is on a device, and finds the device. */
jet2k_status jk_open_route(Router *router, jet2k_context *context, Routing *route,
                           const jet2k_surface *surface, uint32_t channel_count, jet2k_report *report);

static inline Processing processing_of(const Routing *route, bool blocks_on_cpu)
{
    if (names_a_gpu(route->path)) return blocks_on_cpu ? PROCESSING_HYBRID : PROCESSING_DEVICE;
    return names_a_gpu(route->residency) ? PROCESSING_UPLOAD : PROCESSING_CPU;
}

/* Between a plane of a surface on a device and the same samples on the host. */
static inline Copy copy_of_plane(const jet2k_surface *surface, uint32_t plane, const Raster *on_device,
                                 const Raster *on_host, Packing packing)
{
    uint8_t *handle = memory_of_channel(surface, plane);
    return (Copy){.memory = handle,
                  .offset = (uintptr_t)on_device->data - (uintptr_t)handle,
                  .device_pitch = on_device->pitch,
                  .host = on_host->data,
                  .host_pitch = on_host->pitch,
                  .row_size = (uint64_t)rect_width(on_host->rect) * packing.stride,
                  .rows = (uint64_t)rect_height(on_host->rect)};
}

static inline bool is_same_route(const Routing *a, const Routing *b)
{
    return a->gpu == b->gpu && a->path == b->path && a->residency == b->residency && a->blocks == b->blocks &&
           a->tries_nvjpeg == b->tries_nvjpeg;
}

#endif
