#include "api/objects.h"

#include <inttypes.h>
#include <stdlib.h>

jet2k_status jk_read_forced_blocks(BlockRoute *blocks, jet2k_report *report)
{
    const char *setting = getenv("JET2K_GPU_BLOCKS");
    *blocks = BLOCKS_WHERE_FASTER;
    if (!setting || !*setting) return JET2K_OK;
    REQUIRE_ARGUMENT(!strcmp(setting, "device") || !strcmp(setting, "cpu"), report,
                     "JET2K_GPU_BLOCKS is \"%.40s\"; use device or cpu", setting);
    *blocks = strcmp(setting, "cpu") ? BLOCKS_ON_DEVICE : BLOCKS_ON_CPU;
    return JET2K_OK;
}

/* No card has been measured to gain on the CPU once the samples have come back, so `auto` follows the
 * surface. */
Routing jk_choose_route(const jet2k_context *context, jet2k_backend backend, uint32_t device,
                        jet2k_backend residency)
{
    residency = names_a_gpu(residency) ? residency : JET2K_BACKEND_CPU;
    Routing route = {backend, device, backend ? backend : residency, residency, BLOCKS_ON_CPU};
    route.reason = backend ? "named_backend" : names_a_gpu(residency) ? "device_surface" : "host_output";
    if (!names_a_gpu(route.path)) return route;
    route.blocks = backend ? BLOCKS_ON_DEVICE : BLOCKS_WHERE_FASTER;
    if (context->forced_blocks != BLOCKS_WHERE_FASTER)
        route.blocks = context->forced_blocks, route.reason = "forced_blocks";
    return route;
}

void jk_route_file(Routing *route, const File *file)
{
    route->jpeg = file->jpeg;
    if (!route->jpeg || !names_a_gpu(route->path) || route->path != route->residency) return;
    route->tries_nvjpeg = route->path == JET2K_BACKEND_CUDA;
    route->path = JET2K_BACKEND_CPU, route->blocks = BLOCKS_ON_CPU, route->reason = "jpeg_on_cpu";
}

static jet2k_status locate(Router *router, const Driver *driver, void *memory, Whereabouts *where,
                           jet2k_report *report)
{
    for (size_t i = 0; i < COUNT_OF(router->located); i++) {
        const Located *known = &router->located[i];
        uint64_t offset = (uintptr_t)memory - known->memory;
        if (known->driver != driver || offset >= (driver->has_flat_addresses ? known->where.size : 1))
            continue;
        *where = known->where, where->size -= offset;
        return JET2K_OK;
    }
    TRY(driver->locate(memory, where, report));
    router->located[router->locates++ % COUNT_OF(router->located)] =
        (Located){driver, (uintptr_t)memory, *where};
    return JET2K_OK;
}

static bool is_same_place(const Whereabouts *a, const Whereabouts *b)
{
    return a->index == b->index && a->owner == b->owner;
}

static jet2k_status locate_surface(Router *router, const Driver *driver, const jet2k_surface *surface,
                                   uint32_t channel_count, Whereabouts *place, jet2k_report *report)
{
    bool found = false;
    for (uint32_t i = 0; i < (surface->planes ? channel_count : 1); i++) {
        void *memory = memory_of_channel(surface, i);
        size_t size = surface->planes ? surface->planes[i].size : surface->size;
        Whereabouts where;
        if (!memory) continue; /* a plane that has no samples needs none */
        TRY(locate(router, driver, memory, &where, report));
        REQUIRE_ARGUMENT(size <= where.size, report,
                         "the surface claims %zu bytes, but its allocation on the device has only %" PRIu64,
                         size, where.size);
        REQUIRE_ARGUMENT(!found || is_same_place(place, &where), report,
                         "the surface's planes are not all on the same device");
        *place = where, found = true;
    }
    REQUIRE_ARGUMENT(found, report, "the surface has no memory");
    return JET2K_OK;
}

static jet2k_status find_gpu(Router *router, jet2k_context *context, Routing *route,
                             const jet2k_surface *surface, uint32_t channel_count, const char **fault,
                             jet2k_report *report)
{
    bool resident = names_a_gpu(route->residency);
    jet2k_backend backend = resident ? route->residency : route->path;
    *fault = "wrong_backend";
    REQUIRE_ARGUMENT(jet2k_backend_name(route->requested), report, "unknown back end %d",
                     (int)route->requested);
    REQUIRE_ARGUMENT(jet2k_backend_name(backend), report, "unknown residency %d", (int)backend);
    REQUIRE_ARGUMENT(!names_a_gpu(route->path) || route->path == backend, report,
                     "the back end is %s, but the surface is in %s memory", jet2k_backend_name(route->path),
                     jet2k_backend_name(backend));

    *fault = "no_jpeg_decoder";
    REQUIRE(!route->jpeg || !names_a_gpu(route->path), report, JET2K_ERROR_UNSUPPORTED,
            "the %s back end cannot decode JPEG to host memory; use auto or cpu",
            jet2k_backend_name(backend));

    *fault = "no_device";
    if (!router->drivers[backend]) {
        const Driver *found;
        TRY(jk_find_driver(backend, &found, report));
        router->drivers[backend] = found;
    }
    const Driver *driver = router->drivers[backend];
    Whereabouts place = {route->device};
    jet2k_status status =
        resident ? locate_surface(router, driver, surface, channel_count, &place, report) : JET2K_OK;
    if (status == JET2K_ERROR_ARGUMENT) *fault = "wrong_surface";
    TRY(status);

    if (router->opened.driver != driver || !is_same_place(&router->opened.where, &place)) {
        router->opened = (Located){driver, .where = place};
        router->gpu = NULL;
        clear_report(&router->refusal);
        jk_get_gpu(context, driver, place.index, place.owner, &router->gpu, &router->refusal);
    }
    route->gpu = router->gpu;
    if (!route->gpu) jk_merge_report(report, &router->refusal);
    return router->refusal.status;
}

jet2k_status jk_open_route(Router *router, jet2k_context *context, Routing *route,
                           const jet2k_surface *surface, uint32_t channel_count, jet2k_report *report)
{
    const char *fault;
    jet2k_status status = find_gpu(router, context, route, surface, channel_count, &fault, report);
    if (status) route->refused = true, route->reason = fault;
    return status;
}
