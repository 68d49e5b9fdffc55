#include "gpu/encode/steps.h"

DeviceSource *jk_reach_source(DeviceEncoder *e)
{
    const Input *input = &e->encoder.input;
    const jet2k_surface *surface = &e->item->surface;
    const uint32_t count = e->encoder.needs.channel_count;
    DeviceSource *sources = jk_round_memory(&e->device, count * sizeof *sources);
    if (is_on_device(surface)) jk_follow(&e->device, surface->stream);
    for (uint32_t c = 0; sources && c < count; c++) {
        const Raster *raster = &input->rasters[c];
        DeviceSource *source = &sources[c];
        uint64_t row_size = (uint64_t)rect_width(raster->rect) * input->packing.stride;
        if (is_on_device(surface)) {
            uint8_t *memory = memory_of_channel(surface, c);
            *source =
                (DeviceSource){NULL, (int64_t)((uintptr_t)raster->data - (uintptr_t)memory), raster->pitch};
            source->surface = jk_reach(&e->device, memory, &source->first);
        } else if (c && input->packing.interleaved) {
            *source = source[-1], source->first += input->packing.sample_size;
        } else {
            uint64_t first = jk_send_rows(&e->device, raster->data, row_size,
                                          (uint64_t)rect_height(raster->rect), raster->pitch);
            *source = (DeviceSource){&jk_upload_as_surface, (int64_t)first, row_size};
        }
    }
    return sources;
}

SourceFormat jk_source_format(const DeviceEncoder *e)
{
    const Input *input = &e->encoder.input;
    return (SourceFormat){(uint32_t)input->packing.sample_size, (uint32_t)input->packing.stride,
                          input->signed_type};
}
