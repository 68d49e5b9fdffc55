#include "picture/samples.h"

#include <string.h>

void make_big_endian(void *samples, size_t count, size_t size, size_t new_size)
{
    uint8_t *bytes = samples;
    uint16_t *halves = samples;
    uint32_t *words = samples;
    if (new_size < size)
        for (size_t i = 0; i < count; i++) memmove(bytes + i * new_size, bytes + i * size, new_size);
    if (new_size == sizeof *halves)
        for (size_t i = 0; i < count; i++) halves[i] = (uint16_t)(halves[i] << 8 | halves[i] >> 8);
    if (new_size == sizeof *words)
        for (size_t i = 0; i < count; i++) words[i] = __builtin_bswap32(words[i]);
}

void deepen_rows(const Picture *picture, void *samples, uint32_t row_count, unsigned bits)
{
    size_t stride = picture->shape.channel_count, count = samples_per_row(&picture->shape) * row_count;
    uint8_t *bytes = samples;
    uint16_t *halves = samples;
    for (size_t channel = 0; channel < stride; channel++) {
        unsigned own_bits = picture->channels[channel].bits, filled = 0;
        if (own_bits == bits) continue;
        uint32_t repeat = 0;
        for (; filled < bits; filled += own_bits) repeat |= 1U << filled;
        unsigned excess = filled - bits;
        if (bits <= 8)
            for (size_t i = channel; i < count; i += stride)
                bytes[i] = (uint8_t)(bytes[i] * repeat >> excess);
        else
            for (size_t i = channel; i < count; i += stride)
                halves[i] = (uint16_t)(halves[i] * repeat >> excess);
    }
}

void normalise(uint16_t *plane, const void *samples, size_t count, size_t stride, jet2k_sample_type type,
               const jet2k_channel *channel)
{
    double range = (double)(UINT64_C(1) << channel->bits), scale = UINT16_MAX / (range - 1);
    double offset = (channel->is_signed ? range / 2 * scale : 0) + 0.5;
#define NORMALISE(Sample)              \
    for (size_t i = 0; i < count; i++) \
    plane[i] = (uint16_t)(((const Sample *)samples)[i * stride] * scale + offset)
    switch (type) {
    case JET2K_SAMPLE_U8: NORMALISE(uint8_t); break;
    case JET2K_SAMPLE_I8: NORMALISE(int8_t); break;
    case JET2K_SAMPLE_U16: NORMALISE(uint16_t); break;
    case JET2K_SAMPLE_I16: NORMALISE(int16_t); break;
    default: NORMALISE(int32_t);
    }
#undef NORMALISE
}

static uint32_t scale_to(uint32_t maximum, uint16_t value)
{
    return (value * maximum + UINT16_MAX / 2) / UINT16_MAX;
}

void denormalise(const uint16_t *plane, void *samples, size_t count, size_t stride, unsigned bits)
{
    uint32_t maximum = (1U << bits) - 1;
    if (bits <= 8)
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)samples)[i * stride] = (uint8_t)scale_to(maximum, plane[i]);
    else
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)samples)[i * stride] = (uint16_t)scale_to(maximum, plane[i]);
}
