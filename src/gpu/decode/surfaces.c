/* Where samples go on a device: into the caller's surface there, or into the workspace's, to be downloaded.
 */
#include "gpu/decode/wave.h"

_Static_assert((int)JOB_CHANNELS == MAX_STORED_CHANNELS, "a set is one job");

static Place place_in_surface(const Wave *wave, const Request *request, uint32_t channel)
{
    const Raster *raster = &request->rasters[channel];
    void *memory = wave->decoding->flat_base ? wave->decoding->flat_base
                                             : memory_of_channel(request->on_device, channel);
    return (Place){memory, (int64_t)((uintptr_t)raster->data - (uintptr_t)memory), raster->pitch,
                   raster->rect};
}

/* Rows have no padding. The places have their rects. */
static void claim_places(atomic_uint_least64_t *size, Place *places, uint32_t count, Packing packing)
{
    for (uint32_t i = 0; i < count; i++) {
        places[i].pitch = (uint64_t)rect_width(places[i].rect) * packing.stride;
        places[i].offset =
            i && packing.interleaved
                ? places[i - 1].offset + packing.sample_size
                : (int64_t)claim(size, saturating_product(rect_area(places[i].rect), packing.stride));
    }
}

static Destination destination_at(const Place *place, size_t stride, Rect rect, SampleRange range, int source)
{
    return (Destination){place->offset + (rect.y0 - place->rect.y0) * (int64_t)place->pitch +
                             (rect.x0 - place->rect.x0) * (int64_t)stride,
                         place->pitch, range, source};
}

/* ---- Rendering */

typedef struct Rendering {
    Wave *wave;
    Share *share;
    const Request *request;
    const Place *planes;
    Rect pixels;
    jet2k_report *report;
} Rendering;

static jet2k_status describe_source(const Rendering *r, const Channel *channel, RenderSource *source)
{
    uint32_t index = r->request->target_of_component[channel->component];
    const Target *target = &r->request->targets[index];
    const Place *plane = &r->planes[index];
    *source = (RenderSource){(uint32_t)plane->offset,
                             (uint32_t)plane->pitch,
                             (int32_t)(r->pixels.x0 - plane->rect.x0 * target->ratio_x),
                             (int32_t)(r->pixels.y0 - plane->rect.y0 * target->ratio_y),
                             target->ratio_x,
                             target->ratio_y};
    if (!channel->palette) return JET2K_OK;
    source->rule = jk_palette_rule(r->request->file, channel);
    uint32_t size = (uint32_t)source->rule.entry_count * (uint32_t)sizeof(int32_t);
    source->palette = (uint32_t)claim(&r->wave->upload_size, size);
    ARRAY_RESERVE(r->share->palettes, 1, wave_memory(r->wave), r->report);
    r->share->palettes.items[r->share->palettes.count++] =
        (PaletteUpload){channel->palette->entries, source->palette, size};
    return JET2K_OK;
}

static jet2k_status add_render_jobs(const Rendering *r, const Place *channels)
{
    const Request *request = r->request;
    const View *view = &request->view;
    enum { MOST_COLUMNS = 1 << 30 }; /* so that a column and its phase fit the kernel's int32_t */
    REQUIRE(rect_width(r->pixels) <= MOST_COLUMNS, r->report, JET2K_ERROR_LIMIT,
            "a device renders at most 2^30 columns at once; decode narrower regions");
    RenderJob job = {.width = (uint32_t)rect_width(r->pixels),
                     .height = (uint32_t)rect_height(r->pixels),
                     .plane_sample_size = (uint32_t)request->target_packing.sample_size,
                     .sample_size = (uint32_t)request->packing.sample_size,
                     .stride = (uint32_t)request->packing.stride};
    uint64_t warps = ceil_div(job.width, RENDER_WARP_COLUMNS) * ceil_div(job.height, RENDER_WARP_ROWS);
    if (view->conversions) job.colour_count = view->converted_count, job.conversion = jk_colour_rule(view);
    for (uint32_t c = 0; c < job.colour_count; c++)
        TRY(describe_source(r, &view->picture->channels[c], &job.colours[c]));

    for (uint32_t i = 0, count = view->shape.channel_count; i < count; i++) {
        const ViewChannel *channel = &view->channels[i];
        if (channel->converted == NOT_CONVERTED)
            TRY(describe_source(r, &channel->from, &job.others[job.channel_count]));
        job.channels[job.channel_count++] = destination_at(&channels[i], job.stride, r->pixels,
                                                           view_channel_range(channel), channel->converted);
        if (i + 1 < count && job.channel_count < JOB_CHANNELS && channels[i + 1].memory == channels[i].memory)
            continue;
        TRY(jk_add_job(&r->share->lists[LIST_RENDER], &job, sizeof job, warps, channels[i].memory,
                       wave_memory(r->wave), r->report));
        job.channel_count = 0;
    }
    return JET2K_OK;
}

jet2k_status jk_place_strip(Wave *wave, Share *share, const Strip *strip, StripLayout *layout, Place **planes,
                            jet2k_report *report)
{
    const Request *request = strip->request;
    uint32_t count = request->view.shape.channel_count;
    ARENA_NEW(layout->channels, &share->plan.arena, count, report);
    for (uint32_t i = 0; i < count; i++)
        layout->channels[i] = request->on_device ? place_in_surface(wave, request, i)
                                                 : (Place){.rect = channel_rect(request, i, strip->grid)};
    if (!request->on_device) claim_places(&wave->surface_size, layout->channels, count, request->packing);
    *planes = layout->channels;
    Rect pixels = channel_rect(request, 0, strip->grid);
    if (!request->rendered || rect_is_empty(pixels)) return JET2K_OK;

    ARENA_NEW(*planes, &share->plan.arena, request->target_count, report);
    for (uint32_t i = 0; i < request->target_count; i++)
        (*planes)[i].rect = jk_target_rect(request, &request->targets[i], strip->grid);
    claim_places(&wave->work_size, *planes, request->target_count, request->target_packing);
    return add_render_jobs(&(Rendering){wave, share, request, *planes, pixels, report}, layout->channels);
}

/* A launch has one surface, so channels in separate buffers take a job each. */
jet2k_status jk_add_store_jobs(Wave *wave, Share *share, const Request *request, const ChannelSet *set,
                               StoreJob *job, uint64_t warps, const Place *targets, jet2k_report *report)
{
    JobList *list = &share->lists[request->rendered ? LIST_STORE_PLANES : LIST_STORE];
    job->sample_size = (uint32_t)request->target_packing.sample_size;
    job->stride = (uint32_t)request->target_packing.stride;
    unsigned left = 0;
    for (int c = 0; c < set->channel_count; c++)
        left |= (unsigned)(set->channels[c].target != NO_TARGET) << c;
    while (left) {
        void *memory = targets[set->channels[__builtin_ctz(left)].target].memory;
        for (int c = 0; c < JOB_CHANNELS; c++) {
            int target = set->channels[c].target;
            job->channels[c].source = -1;
            if (!(left >> c & 1) || targets[target].memory != memory) continue;
            job->channels[c] = destination_at(&targets[target], job->stride, finest_level(set->inputs)->need,
                                              request->targets[target].range, set->channels[c].input);
            left &= ~(1U << c);
        }
        TRY(jk_add_job(list, job, sizeof *job, warps, memory, wave_memory(wave), report));
    }
    return JET2K_OK;
}
