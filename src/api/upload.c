/* The CPU decodes for a surface on a device: into host memory, from which the samples alone are copied. */
#include "api/objects.h"

enum { STAGED_BYTES = 64 << 20, STAGED_REQUESTS = 256 };

/* What a request had before it was pointed at host memory. */
typedef struct Destination {
    Raster *rasters;
    const jet2k_surface *surface;
} Destination;

static jet2k_status stage_request(Request *request, Arena *arena)
{
    uint32_t count = request->view.shape.channel_count;
    Raster *rasters;
    ARENA_NEW(rasters, arena, count, &request->report);
    memcpy(rasters, request->rasters, count * sizeof *rasters);
    request->rasters = rasters, request->on_device = NULL;
    return jk_allocate_rasters(rasters, count, request->packing, arena, &request->report);
}

typedef ARRAY_OF(Copy) Copies;

static jet2k_status list_copies(Copies *copies, const Request *request, Destination to, Memory *memory,
                                jet2k_report *report)
{
    uint32_t planes = raster_count(request->packing, request->view.shape.channel_count);
    ARRAY_RESERVE(*copies, planes, memory, report);
    for (uint32_t i = 0; i < planes; i++) {
        const Raster *from = &request->rasters[i];
        if (!rect_is_empty(from->rect))
            copies->items[copies->count++] =
                copy_of_plane(to.surface, i, &to.rasters[i], from, request->packing);
    }
    return JET2K_OK;
}

static jet2k_status upload(Engine *engine, Gpu *gpu, void *stream, const Request *requests,
                           const Destination *destinations, size_t count, Figures *figures,
                           jet2k_report *report)
{
    Copies copies = {0};
    uint64_t start = figures ? jk_now() : 0;
    for (size_t i = 0; i < count && !report->status; i++)
        if (!requests[i].failed) list_copies(&copies, &requests[i], destinations[i], &engine->memory, report);
    if (!report->status && copies.count && !jk_gpu_upload(gpu, stream, copies.items, copies.count, report))
        for (size_t i = 0; figures && i < copies.count; i++)
            figures->of[COUNT_UPLOADED_BYTES] += copies.items[i].row_size * copies.items[i].rows;
    if (figures) figures->of[TIME_UPLOAD] += jk_now() - start;
    jk_release(&engine->memory, copies.items);
    return report->status;
}

/* Takes requests that share a stream until the staged samples are many, and returns how many it took. */
static size_t run_some(Engine *engine, const Routing *route, Request *requests, size_t most, unsigned threads,
                       Figures *figures)
{
    Destination destinations[STAGED_REQUESTS];
    Arena arena = {.memory = &engine->memory};
    uint64_t room = MIN(STAGED_BYTES, engine->memory.limit / 8);
    void *stream = NULL;
    size_t count = 0;
    for (; count < MIN(most, STAGED_REQUESTS) && arena.size <= room; count++) {
        Request *request = &requests[count];
        if (arena.size && !request->failed && request->on_device->stream != stream) break;
        destinations[count] = (Destination){request->rasters, request->on_device};
        if (request->failed) continue;
        stream = request->on_device->stream;
        request->failed = stage_request(request, &arena) != JET2K_OK;
    }
    run_on_cpu(engine, route, requests, count, threads, figures);

    jet2k_report report = {0};
    upload(engine, route->gpu, stream, requests, destinations, count, figures, &report);
    for (size_t i = 0; i < count; i++) {
        requests[i].rasters = destinations[i].rasters, requests[i].on_device = destinations[i].surface;
        if (!requests[i].failed) jk_tell_request(&requests[i], &report);
    }
    jk_arena_free(&arena);
    return count;
}

void jk_run_requests_and_upload(Engine *engine, const Routing *route, Request *requests, size_t count,
                                unsigned threads, Figures *figures)
{
    for (size_t done = 0; done < count;)
        done += run_some(engine, route, requests + done, count - done, threads, figures);
}
