/* The components at their own sizes, from libjpeg's raw data. Lossless files have none, so their samples are
 * picked from pixels that repeat them. */
#include "jpeg/turbo/state.h"

#if JPEG_LIB_VERSION >= 70
#define DCT_scaled_size DCT_v_scaled_size
#endif

static PlaneBand raw_band(JpegDecoder *decoder, const jpeg_component_info *component)
{
    int block = DCTSIZE >> decoder->job.reduce, step = component->DCT_scaled_size / block;
    int64_t width = (int64_t)component->width_in_blocks * block, height = component->v_samp_factor * block;
    size_t size = (size_t)decoder->sample_size, pitch = align_up((size_t)(width * step) * size, CACHE_LINE);
    uint8_t *data = jk_take_for_jpeg(decoder, pitch * (size_t)(height * step));
    return (PlaneBand){data, pitch, size, width, height, step, step, step};
}

void jk_start_jpeg_planes(JpegDecoder *decoder)
{
    const struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    if (!jpeg->raw_data_out) jk_start_jpeg_pixels(decoder);
    for (int c = 0; c < jpeg->num_components; c++) {
        const jet2k_channel *plane = &decoder->job.file->codestream.components[c];
        decoder->bands[c] = jpeg->raw_data_out
                                ? raw_band(decoder, &jpeg->comp_info[c])
                                : (PlaneBand){decoder->spare_rows + c * decoder->sample_size,
                                              decoder->spare_pitch,
                                              (size_t)(jpeg->num_components * decoder->sample_size),
                                              plane->width,
                                              jpeg->comp_info[c].v_samp_factor,
                                              plane->step_x,
                                              plane->step_y,
                                              1};
    }
}

/* Each component goes to its own band, or else to that of `direct` which has memory. */
static void read_band(JpegDecoder *decoder, const Raster *direct)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    JDIMENSION height = (JDIMENSION)jk_jpeg_band_height(decoder);
    decoder->bands_read++;
    if (!jpeg->raw_data_out) {
        jk_read_jpeg_rows(decoder, decoder->spare_rows, decoder->spare_pitch,
                          MIN(height, jpeg->output_height - jpeg->output_scanline));
        return;
    }
    JSAMPROW rows[JPEG_MAX_COMPONENTS][MOST_BAND_ROWS];
    JSAMPARRAY planes[JPEG_MAX_COMPONENTS];
    for (int c = 0; c < jpeg->num_components; c++) {
        const PlaneBand *band = &decoder->bands[c];
        planes[c] = rows[c];
        for (int64_t y = 0; y < band->height * band->step_y; y++)
            rows[c][y] = y < rect_height(direct[c].rect) ? direct[c].data + (size_t)y * direct[c].pitch
                                                         : band->data + (size_t)y * band->pitch;
    }
#if HAS_DEEP_AND_LOSSLESS
    if (jpeg->data_precision > 8) {
        jpeg12_read_raw_data(jpeg, (J12SAMPIMAGE)planes, height);
        return;
    }
#endif
    jpeg_read_raw_data(jpeg, planes, height);
}

void jk_skip_jpeg_band(JpegDecoder *decoder) { read_band(decoder, (Raster[JPEG_MAX_COMPONENTS]){0}); }

INLINE void shrink_row(const PlaneBand *band, const uint8_t *from, uint8_t *to, int64_t width, int size,
                       int averaged)
{
    size_t stride = band->stride, pitch = band->pitch, step = stride * (size_t)band->step_x;
    uint32_t count = (uint32_t)(averaged * averaged);
    for (int64_t x = 0; x < width; x++, from += step) {
        uint32_t sum = count / 2;
        for (int i = 0; i < averaged; i++)
            for (int j = 0; j < averaged; j++) sum += load_level(from + i * pitch + j * stride, 0, size);
        store_integer(to, x, size, sum / count);
    }
}

/* The part of `plane` that lies in band `index`. */
static Raster part_in_band(const JpegDecoder *decoder, const PlaneBand *band, const Raster *plane,
                           int64_t index)
{
    Rect rect = rect_intersection(plane->rect,
                                  (Rect){0, index * band->height, INT32_MAX, (index + 1) * band->height});
    if (rect_is_empty(rect)) return (Raster){0};
    return (Raster){raster_at(plane, (size_t)decoder->sample_size, rect.x0, rect.y0), plane->pitch, rect};
}

static void copy_from_band(const PlaneBand *band, const Raster *part, int size)
{
    int64_t width = rect_width(part->rect);
    for (int64_t y = part->rect.y0; y < part->rect.y1; y++) {
        const uint8_t *from = band->data + (size_t)(y % band->height * band->step_y) * band->pitch +
                              (size_t)(part->rect.x0 * band->step_x) * band->stride;
        uint8_t *to = raster_at(part, (size_t)size, part->rect.x0, y);
        if (band->step_x == 1 && band->stride == (size_t)size)
            memcpy(to, from, (size_t)(width * size));
        else if (size == 1 && band->averaged == 2) /* the chroma of reduced 4:2:0 */
            shrink_row(band, from, to, width, 1, 2);
        else
            shrink_row(band, from, to, width, size, band->averaged);
    }
}

/* Nothing of the band may be wanted later, since it is not kept. */
static bool takes_band_directly(const JpegDecoder *decoder, int c, Rect part)
{
    const PlaneBand *band = &decoder->bands[c];
    const Codestream *codestream = &decoder->job.file->codestream;
    Rect whole =
        component_rect(codestream, (uint32_t)c, rect_reduced(codestream->canvas, decoder->job.reduce));
    int64_t top = decoder->bands_read * band->height;
    return decoder->jpeg.raw_data_out && band->step_x == 1 && part.x0 == 0 && part.y0 == top &&
           part.x1 >= band->padded_width && part.y1 == MIN(top + band->height, whole.y1);
}

static void read_planes(JpegDecoder *decoder, const Raster *planes)
{
    int count = decoder->jpeg.num_components;
    int64_t end = 0;
    for (int c = 0; c < count; c++)
        if (!rect_is_empty(planes[c].rect))
            end = MAX(end, divide_up(planes[c].rect.y1, decoder->bands[c].height));
    for (int64_t index = MAX(decoder->bands_read - 1, 0); index < end; index++) {
        bool is_new = index == decoder->bands_read;
        Raster parts[JPEG_MAX_COMPONENTS], direct[JPEG_MAX_COMPONENTS] = {0};
        for (int c = 0; c < count; c++) {
            parts[c] = part_in_band(decoder, &decoder->bands[c], &planes[c], index);
            if (is_new && takes_band_directly(decoder, c, parts[c].rect)) direct[c] = parts[c];
        }
        if (is_new) read_band(decoder, direct);
        for (int c = 0; c < count; c++)
            if (!direct[c].data) copy_from_band(&decoder->bands[c], &parts[c], decoder->sample_size);
    }
}

jet2k_status jk_read_jpeg_planes(JpegDecoder *decoder, const Raster *planes)
{
    CATCH_FAILURE(decoder);
    read_planes(decoder, planes);
    return JET2K_OK;
}
