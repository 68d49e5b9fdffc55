/* From a strip's component planes to the view's channels: upsampling, palette, colour and interleaving. All
 * values in between are int32, centred on zero. */
#include "cpu/run.h"

enum { RUN_PIXELS = 512 };
typedef struct Values {
    _Alignas(CACHE_LINE) int32_t of[RUN_PIXELS + KERNEL_OVERRUN];
} Values;

typedef struct Renderer {
    const TransformKernels *kernels;
    const Request *request;
    const StripRun *state;
    int64_t x, y;
    int width;
    Values colours[4], others[MAX_STORED_CHANNELS];
} Renderer;

static void apply_palette(const Renderer *r, const Channel *channel, int32_t *values)
{
    PaletteRule rule = jk_palette_rule(r->request->file, channel);
    for (int i = 0; i < r->width; i++) values[i] = palette_value(channel->palette->entries, rule, values[i]);
}

static int32_t *load_channel(const Renderer *r, const Channel *channel, Values *to)
{
    uint32_t index = r->request->target_of_component[channel->component];
    const Target *target = &r->request->targets[index];
    const Raster *plane = &r->state->targets[index];
    size_t stride = r->request->target_packing.stride;
    int64_t y = MAX(r->y / target->ratio_y, plane->rect.y0), x = MAX(r->x, plane->rect.x0 * target->ratio_x);
    const uint8_t *first = raster_at(plane, stride, x / target->ratio_x, y);
    int before_first = (int)MIN(x - r->x, r->width);
    for (int i = 0; i < before_first; i++) to->of[i] = (int32_t)load_integer(first, 0, (int)stride);
    r->kernels->upsample(&(Upsampling){first, to->of + before_first, (int)stride, target->ratio_x,
                                       (int)(x % target->ratio_x), r->width - before_first});
    if (channel->palette) apply_palette(r, channel, to->of);
    return to->of;
}

static void convert_colours(Renderer *r)
{
    const View *view = &r->request->view;
    int32_t *const rows[4] = {r->colours[0].of, r->colours[1].of, r->colours[2].of, r->colours[3].of};
    for (uint32_t c = 0; c < view->converted_count; c++)
        load_channel(r, &view->picture->channels[c], &r->colours[c]);
    if (view->conversions & CONVERT_YCBCR) r->kernels->ycbcr_to_rgb(rows, r->width);
    if (view->conversions == CONVERT_YCBCR) return;
    const ColourRule rule = jk_colour_rule(view);
    r->kernels->convert_colours(&rule, rows, r->width);
}

INLINE void spread(uint8_t *to, size_t stride, const uint8_t *from, size_t size, int count)
{
    for (; count; count--, to += stride, from += size) memcpy(to, from, size);
}

/* A pixel has more channels than the kernel interleaves, so it gets them a few at a time. */
static void store_among_others(const Renderer *r, Store *store)
{
    _Alignas(CACHE_LINE) uint8_t packed[RUN_PIXELS * MAX_STORED_CHANNELS * sizeof(int32_t)];
    uint8_t *to = store->channels[0].out;
    size_t stride = store->stride, size = (size_t)store->channel_count * (size_t)store->sample_size;
    for (int c = 0; c < store->channel_count; c++)
        store->channels[c].out = packed + (ptrdiff_t)c * store->sample_size;
    store->interleaved = true, store->stride = size;
    r->kernels->store(store, COEFFICIENT_I32);
    switch (size) {
    case 1: spread(to, stride, packed, 1, r->width); break;
    case 2: spread(to, stride, packed, 2, r->width); break;
    case 4: spread(to, stride, packed, 4, r->width); break;
    case 8: spread(to, stride, packed, 8, r->width); break;
    default: spread(to, stride, packed, 16, r->width);
    }
}

static void store_channels(Renderer *r, uint32_t first, uint32_t count)
{
    const Request *request = r->request;
    const Packing *packing = &request->packing;
    Store store = {.channel_count = (int)count,
                   .sample_size = packing->sample_size,
                   .stride = packing->stride,
                   .interleaved = packing->interleaved && count == request->view.shape.channel_count,
                   .width = r->width,
                   .rows = 1};
    for (uint32_t c = 0; c < count; c++) {
        const ViewChannel *channel = &request->view.channels[first + c];
        const int32_t *values = channel->converted != NOT_CONVERTED
                                    ? r->colours[channel->converted].of
                                    : load_channel(r, &channel->from, &r->others[c]);
        SampleRange range = view_channel_range(channel);
        store.channels[c] =
            (StoredChannel){.in = (const uint8_t *)values,
                            .out = raster_at(&r->state->channels[first + c], packing->stride, r->x, r->y),
                            .low = range.low,
                            .high = range.high,
                            .offset = range.offset};
    }
    if (packing->interleaved && !store.interleaved)
        store_among_others(r, &store);
    else
        r->kernels->store(&store, COEFFICIENT_I32);
}

void jk_render_strip(Worker *worker, const Strip *strip, const StripRun *state)
{
    uint64_t span = begin_span(&worker->engine->trace);
    uint32_t float_mode = jk_enter_float_mode();
    enter_stage(&worker->watch, TIME_RENDER);
    Renderer r = {worker->engine->transform, strip->request, .state = state};
    uint32_t channels = strip->request->view.shape.channel_count;
    Rect pixels = channel_rect(strip->request, 0, strip->grid);
    for (r.y = pixels.y0; r.y < pixels.y1; r.y++)
        for (r.x = pixels.x0; r.x < pixels.x1; r.x += r.width) {
            r.width = (int)MIN(pixels.x1 - r.x, RUN_PIXELS);
            if (strip->request->view.conversions) convert_colours(&r);
            for (uint32_t c = 0, count; c < channels; c += count) {
                count = MIN(channels - c, MAX_STORED_CHANNELS);
                if (count == 3 && c) count = 2; /* so that it spreads in one move */
                store_channels(&r, c, count);
            }
        }
    enter_stage(&worker->watch, TIME_IDLE);
    jk_leave_float_mode(float_mode);
    end_span(&worker->engine->trace, "render", span);
}
