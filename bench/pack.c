/* Converts between our samples and the peers' 32-bit rows. It counts towards their time, so it is compiled
 * with -O3 for this CPU, in a form that compilers vectorise. */
#include "picture.h"

#define INLINE static inline __attribute__((always_inline))

enum { GROUP = 4 }; /* the most channels that one pass over a row writes */

/* Writes `count` of the `stride` samples of each pixel. */
INLINE void pack_group(void *restrict out, const int32_t *const *rows, const jet2k_channel *channels,
                       size_t count, size_t stride, size_t sample_size)
{
    const int32_t *in[GROUP];
    int32_t low[GROUP], high[GROUP];
    for (size_t c = 0; c < count; c++) {
        in[c] = rows[c];
        high[c] = (int32_t)((1U << (channels[c].bits - channels[c].is_signed)) - 1);
        low[c] = channels[c].is_signed ? -high[c] - 1 : 0;
    }
    for (size_t x = 0, width = channels->width; x < width; x++)
        for (size_t c = 0; c < count; c++) {
            int32_t value = in[c][x] < low[c] ? low[c] : in[c][x];
            value = value > high[c] ? high[c] : value;
            switch (sample_size) {
            case 1: ((uint8_t *)out)[x * stride + c] = (uint8_t)value; break;
            case 2: ((uint16_t *)out)[x * stride + c] = (uint16_t)value; break;
            default: ((int32_t *)out)[x * stride + c] = value;
            }
        }
}

INLINE void pack_sized(uint8_t *out, const int32_t *const *rows, const jet2k_channel *channels, size_t count,
                       size_t sample_size)
{
    switch (count) {
    case 1: pack_group(out, rows, channels, 1, 1, sample_size); break;
    case 2: pack_group(out, rows, channels, 2, 2, sample_size); break;
    case 3: pack_group(out, rows, channels, 3, 3, sample_size); break;
    case 4: pack_group(out, rows, channels, 4, 4, sample_size); break;
    default:
        for (size_t c = 0; c < count; c++)
            pack_group(out + c * sample_size, rows + c, channels + c, 1, count, sample_size);
    }
}

static void pack(Picture *picture, size_t first_sample, const int32_t *const *rows, size_t first_channel,
                 size_t count)
{
    size_t sample_size = jet2k_sample_size(picture->shape.type);
    uint8_t *out = picture->data + first_sample * sample_size;
    const jet2k_channel *channels = picture->channels + first_channel;
    switch (sample_size) {
    case 1: pack_sized(out, rows, channels, count, 1); break;
    case 2: pack_sized(out, rows, channels, count, 2); break;
    default: pack_sized(out, rows, channels, count, 4);
    }
}

void picture_store_pixels(Picture *picture, uint32_t y, const int32_t *const *rows)
{
    size_t count = picture->shape.channel_count;
    pack(picture, (size_t)y * picture->shape.width * count, rows, 0, count);
}

static size_t start_of_plane_row(const Picture *picture, uint32_t channel, uint32_t y)
{
    size_t first_sample = (size_t)y * picture->channels[channel].width;
    for (uint32_t c = 0; c < channel; c++)
        first_sample += (size_t)picture->channels[c].width * picture->channels[c].height;
    return first_sample;
}

void picture_store_plane_row(Picture *picture, uint32_t channel, uint32_t y, const int32_t *row)
{
    pack(picture, start_of_plane_row(picture, channel, y), &row, channel, 1);
}

INLINE void widen(int32_t *restrict row, const uint8_t *in, size_t width, size_t stride,
                  jet2k_sample_type type)
{
    for (size_t x = 0; x < width; x++) row[x] = sample_at(in, type, x * stride);
}

INLINE void widen_typed(int32_t *row, const uint8_t *in, size_t width, size_t stride, jet2k_sample_type type)
{
    switch (stride) {
    case 1: widen(row, in, width, 1, type); break;
    case 2: widen(row, in, width, 2, type); break;
    case 3: widen(row, in, width, 3, type); break;
    case 4: widen(row, in, width, 4, type); break;
    default: widen(row, in, width, stride, type);
    }
}

void picture_load_row(const Picture *picture, uint32_t channel, uint32_t y, int32_t *row)
{
    bool planar = picture->shape.subsampled;
    size_t width = picture->channels[channel].width, stride = planar ? 1 : picture->shape.channel_count;
    size_t first = planar ? start_of_plane_row(picture, channel, y) : y * width * stride + channel;
    const uint8_t *in = picture->data;
    switch (picture->shape.type) {
    case JET2K_SAMPLE_U8: widen_typed(row, in + first, width, stride, JET2K_SAMPLE_U8); break;
    case JET2K_SAMPLE_I8: widen_typed(row, in + first, width, stride, JET2K_SAMPLE_I8); break;
    case JET2K_SAMPLE_U16: widen_typed(row, in + 2 * first, width, stride, JET2K_SAMPLE_U16); break;
    case JET2K_SAMPLE_I16: widen_typed(row, in + 2 * first, width, stride, JET2K_SAMPLE_I16); break;
    default: widen_typed(row, in + 4 * first, width, stride, JET2K_SAMPLE_I32);
    }
}
